//! What has changed in the help that goes with a monitor's alarms. It is no change of meaning.

use std::collections::BTreeMap;

use adp_doc::by_severity;
use adp_program::{Advice, Library, Monitor, Program};

use crate::declarations::by_name;
use crate::facets::change;
use crate::{Entry, Kind};

fn advice(monitor: &Monitor, horizon: usize) -> String {
    by_severity(monitor, |level| {
        let own = monitor.story.advice.iter().find(|it| it.severity == level.severity);
        own.map(|it| &it.texts[horizon]).filter(|it| !it.is_empty()).map(|it| format!("\"{it}\"")).unwrap_or_default()
    })
}

/// The texts that differ under some labels.
fn differences(labels: &[&str], [old, new]: [Vec<String>; 2]) -> Vec<String> {
    let all = labels.iter().zip(old.iter().zip(&new));
    all.filter(|(_, (old, new))| old != new).map(|(label, (old, new))| change(label, old, new)).collect()
}

/// Each monitor is given by its program and its index there, if it is in that.
pub(crate) fn changes(monitors: [(&Program, Option<usize>); 2]) -> Vec<String> {
    let texts = monitors.map(|(program, index)| {
        let Some(own) = index.map(|index| &program.monitors[index]) else { return vec![String::new(); 4] };
        let library = own.story.library.map(|index| program.libraries[index as usize].name.clone());
        (0..Advice::HORIZONS.len()).map(|horizon| advice(own, horizon)).chain([library.unwrap_or_default()]).collect()
    });
    differences(&["immediate advice", "short-term advice", "long-term advice", "compared with"], texts)
}

pub(crate) fn libraries(programs: [&Program; 2]) -> Vec<Entry> {
    let all = programs.map(|program| program.libraries.iter().map(|own| (own.name.clone(), own)).collect());
    by_name(Kind::Cases, all, |old: &Library, new| {
        let settings = [old, new].map(|own| {
            let mut signals = own.signals.clone();
            signals.dedup();
            vec![signals.join(", "), own.within.to_string(), own.nearest.to_string()]
        });
        let mut changes = differences(&["signals", "within", "nearest"], settings);
        let cases = [old, new].map(|own| BTreeMap::from_iter(own.built.cases.iter().map(|it| (it.name.clone(), it))));
        let cases = by_name(Kind::Cases, cases, |old, new| {
            let texts = [old, new].map(|own| vec![own.tag.clone(), own.done.clone(), own.source.clone()]);
            differences(&["tag", "done", "source"], texts)
        });
        for Entry { name, verdict, changes: own, .. } in cases {
            let what = if own.is_empty() { verdict.name().into() } else { own.join("; ") };
            changes.push(format!("{name}: {what}"));
        }
        if changes.is_empty() && old.built != new.built {
            changes.push("rebuilt: its features have other values".into());
        }
        changes
    })
}
