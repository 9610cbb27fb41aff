//! What is wrong with the service. Each kind is journalled at once, and then at most once a minute with a count.

use std::collections::BTreeMap;

use adp_runtime::Time;

use crate::api::Problem;
use crate::wall::{self, SECOND};

const REPEAT: Time = 60 * SECOND;
/// How long something that happened is still shown.
const SHOWN: Time = 300 * SECOND;

struct Known {
    problem: Problem,
    /// It lasts until it is ended.
    lasts: bool,
    at: Time,
    /// When it was last journalled, and its count then.
    told: Option<(Time, u64)>,
}

#[derive(Default)]
pub struct Problems {
    known: BTreeMap<&'static str, Known>,
    /// A topic and a text for each note that is due.
    notes: Vec<(&'static str, String)>,
}

impl Problems {
    /// Something has happened.
    pub fn happened(&mut self, topic: &'static str, text: String) {
        let at = wall::now();
        let (count, told) = self.known.get(topic).map_or((0, None), |it| (it.problem.count, it.told));
        let problem = Problem { topic: topic.into(), text, count: count + 1, wall: String::new(), is_serious: false };
        self.known.insert(topic, Known { problem, lasts: false, at, told });
        self.tell(at);
    }

    /// Something is wrong until it is ended.
    pub fn lasts(&mut self, topic: &'static str, text: String, is_serious: bool) {
        if self.known.get(topic).is_none_or(|it| !it.lasts || it.problem.text != text) {
            self.happened(topic, text);
        }
        self.known.entry(topic).and_modify(|it| (it.lasts, it.problem.is_serious) = (true, is_serious));
    }

    /// `news` is journalled if it was known to last.
    pub fn ended(&mut self, topic: &'static str, news: &str) {
        if let Some(known) = self.known.get_mut(topic).filter(|it| it.lasts) {
            (known.lasts, known.problem.is_serious, known.at) = (false, false, wall::now());
            known.problem.text += &format!("; now {news}");
            if known.told.is_some_and(|(_, count)| count == known.problem.count) {
                self.notes.push((topic, news.into()));
            }
        }
    }

    fn tell(&mut self, now: Time) {
        for (topic, Known { problem, told, .. }) in &mut self.known {
            let untold = problem.count - told.map_or(0, |(_, count)| count);
            if untold > 0 && told.is_none_or(|(at, _)| !(0..REPEAT).contains(&(now - at))) {
                let more = if untold > 1 { format!(" (the latest of {untold} like it)") } else { String::new() };
                self.notes.push((topic, format!("{}{more}", problem.text)));
                *told = Some((now, problem.count));
            }
        }
    }

    /// Gives the notes that are due, and forgets what is long over.
    pub fn take_notes(&mut self, now: Time) -> Vec<(&'static str, String)> {
        self.tell(now);
        self.known.retain(|_, it| it.lasts || now - it.at < SHOWN);
        std::mem::take(&mut self.notes)
    }

    pub fn list(&self) -> Vec<Problem> {
        self.known.values().map(|it| Problem { wall: wall::show(it.at), ..it.problem.clone() }).collect()
    }
}
