//! What the sources say, to the machine's inputs.

use adp_runtime::report::counted;
use adp_runtime::telemetry::{Decoder, Faults, Row};
use adp_runtime::{Program, Time};
use adp_sources::{Arrival, News};

use super::Craft;
use super::start::lesson_key;
use crate::api::SourceState;
use crate::intake::Harvest;
use crate::machine::Input;
use crate::timeline::{Turn, Verdict};
use crate::wall;

/// The topics of each source's problems.
const DOWN: [&str; 2] = ["source", "dump source"];
const UNREADABLE: [&str; 2] = ["reading", "reading dumps"];

impl Craft {
    /// A source's decoder for the channels that are wanted now.
    pub(super) fn decoder<'p>(&mut self, index: usize, feed: &'p Program) -> Option<Decoder<'p>> {
        let decoder = self.intakes[index].decoder(feed);
        let decoder = decoder.map_err(|error| self.desk.problems.lasts(UNREADABLE[index], error, true)).ok()??;
        self.adopt(index, &decoder);
        Some(decoder)
    }

    fn adopt(&mut self, index: usize, decoder: &Decoder) {
        let intake = &self.intakes[index];
        match decoder.missing().filter(|_| index == 0 && !intake.allows_missing()) {
            Some(missing) => self.unreadable(index, missing.to_string()),
            None => self.desk.problems.ended(UNREADABLE[index], "the telemetry is being read"),
        }
        if self.machine.clock != decoder.clock() && (index == 0 || self.cursor.timeline.newest().is_none()) {
            self.feed(Input::Clock(decoder.clock()));
        }
    }

    /// With nothing to watch yet and nothing else to serve, that is a mistake in how it was started.
    fn unreadable(&mut self, index: usize, cause: String) {
        let text = format!("{}: {cause}", self.intakes[index].status.url);
        let is_idle = self.cursor.timeline.newest().is_none() && !self.cursor.timeline.has_doubts();
        if is_idle && self.shared.is_alone && index == 0 {
            self.ending = Some(Err(text));
        } else {
            self.desk.problems.lasts(UNREADABLE[index], text, true);
        }
    }

    pub(super) fn hear<'p>(&mut self, index: usize, news: News, decoder: &mut Option<Decoder<'p>>, feed: &'p Program) {
        let (intake, problems) = (&mut self.intakes[index], &mut self.desk.problems);
        let url = &intake.status.url;
        let (state, detail) = match news {
            News::Fault(text) => {
                self.desk.counters.bad_input += 1;
                return problems.happened("link", format!("{url}: {text}"));
            }
            News::Anew => {
                intake.start_anew(decoder);
                let text = format!("{} starts anew, and is read from its start", intake.status.url);
                return self.desk.note(DOWN[index], text);
            }
            News::Down(why) => (SourceState::Down, why),
            News::Standby(why) => (SourceState::Standby, why),
            News::Up => (SourceState::Up, String::new()),
            News::Data(arrival) => {
                // A busy stream always has more, and is behind only if that has had to wait.
                let has_waited = intake.address.is_file() || wall::now() - arrival.at > self.settings.rules.reorder;
                let is_behind = arrival.has_more && intake.address.is_replayable() && has_waited;
                self.arrive(index, arrival, decoder, feed);
                (if is_behind { SourceState::CatchingUp } else { SourceState::Up }, String::new())
            }
        };
        let (status, problems) = (&mut self.intakes[index].status, &mut self.desk.problems);
        match state {
            SourceState::Down | SourceState::Standby => {
                problems.lasts(DOWN[index], format!("{}: {detail}", status.url), index == 0)
            }
            _ => problems.ended(DOWN[index], "the source is up"),
        }
        (status.state, status.detail) = (state, detail);
        self.shared_until = self.shared_until.map(|until| match state {
            SourceState::Standby if index == 0 => Time::MAX,
            SourceState::Up if index == 0 && until == Time::MAX => {
                self.cursor.timeline.newest().map_or(Time::MIN, |it| it.0)
            }
            _ => until,
        });
    }

    fn arrive<'p>(&mut self, index: usize, arrival: Arrival, decoder: &mut Option<Decoder<'p>>, feed: &'p Program) {
        let (at, intake) = (arrival.at, &mut self.intakes[index]);
        let before = decoder.is_none().then(|| intake.bookmark.clone());
        let Harvest { rows, faults, unreadable } = intake.read(decoder, feed, arrival);
        if let Some(decoder) = decoder.as_ref().filter(|_| std::mem::take(&mut intake.has_learnt)) {
            let kept = intake.address.is_replayable().then(|| intake.lesson.clone());
            self.desk.journal.keep(lesson_key(index), kept);
            decoder.notes().into_iter().for_each(|note| self.desk.note(UNREADABLE[index], note));
            self.adopt(index, decoder);
        }
        unreadable.into_iter().for_each(|cause| self.unreadable(index, cause));
        if let Some(before) = before.filter(|_| self.ending.is_some()) {
            // Nothing has been read, so a start with other options begins at the header.
            self.intakes[index].bookmark = before;
            return self.desk.journal.keep(lesson_key(index), None);
        }

        let (Faults { count, sentences, refusal }, url) = (faults, &self.intakes[index].status.url);
        sentences.into_iter().for_each(|text| self.desk.problems.happened("input", format!("{url}: {text}")));
        refusal.into_iter().for_each(|text| self.desk.problems.happened("refused", format!("{url}: {text}")));
        self.desk.counters.bad_input += count;
        self.has_moved |= self.intakes[index].address.is_replayable();
        for mut row in rows {
            self.desk.counters.samples += row.samples.len() as u64;
            row.time = row.time.saturating_add(self.machine.shift).min(Time::MAX - 1);
            match index {
                0 => self.judge(|timeline, turn| timeline.take(row, at, turn)),
                _ => self.store(row, true),
            }
        }
        // What can be read again has the time at which it was stored, which is not when it came here.
        let waited = if self.intakes[index].address.is_replayable() { 0 } else { wall::now().saturating_sub(at) };
        self.start_window(waited.max(0));
    }

    /// Has the timeline decide something, and carries that out.
    pub(super) fn judge(&mut self, decide: impl FnOnce(&mut crate::timeline::Timeline, &mut Turn)) {
        let (mut verdicts, floor) = (std::mem::take(&mut self.verdicts), self.machine.live.now().unwrap_or(Time::MIN));
        decide(&mut self.cursor.timeline, &mut Turn { rules: self.settings.rules, floor, verdicts: &mut verdicts });
        for verdict in verdicts.drain(..) {
            match verdict {
                Verdict::Live(row) => {
                    self.desk.counters.live_rows += 1;
                    if row.time == floor && !row.samples.is_empty() {
                        self.split(floor);
                    }
                    self.feed(Input::Live(row));
                }
                Verdict::Past(row) => self.late(row),
                Verdict::Wild(time, rows) => {
                    self.desk.counters.wild_rows += rows as u64;
                    let (rows, time) = (counted(rows as u64, "row"), self.machine.stage().instant(time));
                    let text = format!("{rows} set aside: no other row bears out a jump in time to {time}");
                    self.desk.problems.happened("time", text);
                }
                Verdict::SetBack(by) => {
                    self.release(Time::MAX);
                    self.run_past(Time::MAX);
                    self.feed(Input::Shift(self.machine.shift.saturating_add(by)));
                    let text = format!(
                        "the spacecraft's clock is {} behind; its rows are live again, and timers go on",
                        wall::span(by)
                    );
                    self.desk.note("time", text);
                }
            }
        }
        self.verdicts = verdicts;
    }

    fn split(&mut self, time: Time) {
        let time = self.machine.stage().instant(time);
        let text = format!("a row of {time} came after that time had been judged without it; `reorder` allows more");
        self.desk.problems.happened("late", text);
    }

    fn late(&mut self, row: Row) {
        let by = self.machine.live.now().map_or(Time::MAX, |now| now.saturating_sub(row.time));
        let is_dump = !(0..=self.settings.rules.max_age).contains(&by);
        if !is_dump && self.dump.is_none() {
            let (time, by) = (self.machine.stage().instant(row.time), wall::span(by));
            let text =
                format!("a row of {time} came {by} too late, and is run as past; `reorder` and `latency` allow more");
            self.desk.problems.happened("late", text);
        }
        self.store(row, is_dump);
    }
}
