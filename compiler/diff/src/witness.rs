//! Telemetry on which two monitors part ways.

use std::collections::BTreeSet;
use std::fmt::Write;

use adp_analysis::cone::{Cone, Part};
use adp_analysis::search::{Found, Frame, Rig, Scribe, Seen, Tour, Values, duration};
use adp_embedded::Time;
use adp_embedded::monitor::{Change, Severity, Status};

use crate::Witness;
use crate::side::Side;

/// About how many operators and monitors one search may step, and the most frames that it may run.
const WORK: usize = 5_000_000;
const MAX_FRAMES: usize = 100_000;
/// The most stretches of samples, and channels in each, that a sentence names.
const MAX_STRETCHES: usize = 3;
const MAX_CHANNELS: usize = 6;

/// How two monitors are to differ.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sought {
    /// The new state is lower.
    Loss,
    /// It is higher.
    Gain,
    /// An action is taken or withheld by only one.
    Action,
    /// They have any other events.
    Event,
}

/// Searches, until it has done so often enough.
pub(crate) struct Seeker<'a> {
    sides: &'a [Side<'a>; 2],
    /// For the old policy and the new.
    scribes: [Scribe<'a>; 2],
    pub left: usize,
    /// How often it has been asked when none were left.
    pub skipped: usize,
}

/// Two monitors on one rig.
struct Bench<'a> {
    rig: Rig<'a>,
    /// Their indices in its cone.
    places: [usize; 2],
    /// Their name in the new policy.
    name: &'a str,
}

impl<'a> Seeker<'a> {
    pub fn new(sides: &'a [Side<'a>; 2], scribes: [Scribe<'a>; 2], searches: usize) -> Self {
        Self { sides, scribes, left: searches, skipped: 0 }
    }

    /// A witness for each goal that has one, or else for any difference; `None` if there was no search.
    pub fn find(&mut self, monitors: [usize; 2], goals: &[Sought]) -> Option<Vec<Witness>> {
        self.skipped += usize::from(self.left == 0);
        self.left = self.left.checked_sub(1)?;
        let part = |which: usize| Part {
            program: &self.sides[which].program,
            monitors: &monitors[which..=which],
            condition: None,
        };
        let (parts, size) = ([part(0), part(1)], |cone: &Cone| cone.program.nodes.len() + 4 * cone.monitors.len());
        // Without its rivals a cone is small, but a witness is lost if one of them turns out to take an action first.
        let whole = Cone::new(&parts).filter(|cone| WORK / size(cone) >= MAX_FRAMES / 4);
        let cone = whole.or_else(|| Cone::without_rivals(&parts))?;
        let effort = (WORK / size(&cone)).min(MAX_FRAMES);
        // A cone that allows so few frames would take longer to prepare than to search.
        let rig = Some(&cone).filter(|_| effort >= 2_000).and_then(Rig::new)?;
        let places = [0, 1].map(|which| cone.monitor(which, monitors[which]));
        let (values, bench) =
            (Values::new(&cone.program), Bench { rig, places, name: &cone.program.monitors[places[1]].name });

        let tour = Tour::new(&bench.rig, &values, places[0]..places[0] + 1);
        let witness = |&sought: &Sought| {
            let goal = |step: &Seen, statuses: &[Status]| bench.meets(sought, step, statuses);
            let frames = tour.find(effort, &goal).or_else(|| match bench.rig.find(&values, effort / 4, &goal) {
                Found::Witness(frames) => Some(frames),
                Found::Nothing { .. } => None,
            });
            self.write(&bench, sought, &frames?)
        };
        let mut found: Vec<_> = goals.iter().filter_map(witness).collect();
        if found.is_empty() && goals != [Sought::Action] {
            found.extend(witness(&Sought::Event));
        }
        Some(found)
    }

    fn write(&self, bench: &Bench, sought: Sought, frames: &[Frame]) -> Option<Witness> {
        let mut memory = bench.rig.start();
        let steps: Vec<_> =
            frames.iter().flat_map(|(time, samples)| bench.rig.frame(&mut memory, *time, samples)).collect();
        let (statuses, samples) = (bench.rig.statuses(&mut memory), self.samples(bench, frames));
        let [old, new] = bench.places.map(|place| statuses[place].state);
        let (was, now) = (Severity::state_name(old), Severity::state_name(new));
        let is_alarm = |(place, change): &(usize, Change)| bench.places.contains(place) && change.kind() == "alarm";
        let last_alarm = steps.iter().rfind(|step| step.events.iter().any(is_alarm)).map(|step| duration(step.time));
        let summary = match sought {
            Sought::Loss | Sought::Gain => {
                let quiet = if statuses[bench.places[1]].blind { "blind and silent" } else { "silent" };
                let now = if new.is_none() { quiet } else { now };
                format!("now {now} for {samples}; was {was} at {}", last_alarm?)
            }
            _ => {
                let step = steps.iter().find(|step| bench.meets(sought, step, &statuses))?;
                let [was, now] =
                    bench.told(step, sought).map(|all| if all.is_empty() { "no event".into() } else { all.join(", ") });
                format!("now {now} for {samples}; was {was} at {}", duration(step.time))
            }
        };
        // In the whole of the old policy, another monitor may use up an action first.
        if matches!(sought, Sought::Action | Sought::Event) && !bench.rig.cone.is_whole {
            self.scribes[0].test("", &bench.rig, 0, frames)?;
        }
        let test = self.scribes[1].test(&format!("{}: {summary}", bench.name), &bench.rig, 1, frames)?;
        let test =
            format!("{}{}}}\n", test.strip_suffix("}\n")?, bench.expectations(&steps, statuses[bench.places[1]]));
        Some(Witness { summary, test })
    }

    /// The last changes of the samples, as in `x = 3 V, y = ON, then x = 1 V`.
    fn samples(&self, bench: &Bench, frames: &[Frame]) -> String {
        let channels = &bench.rig.cone.program.channels;
        let declared = |name: &str| self.sides.iter().rev().find_map(|side| Some((side, side.program.channel(name)?)));
        let (mut last, mut stretches) = (vec![None; channels.len()], Vec::new());
        for (_, samples) in frames {
            let mut news = Vec::new();
            for (index, value) in samples.iter().enumerate().filter_map(|(index, sample)| Some((index, (*sample)?))) {
                let own = &channels[index];
                let is_first = channels[..index].iter().all(|other| other.name != own.name);
                news.extend(
                    match declared(&own.name).filter(|_| last[index].replace(value) != Some(value) && is_first) {
                        Some((side, channel)) if std::ptr::eq(side, &self.sides[1]) => {
                            Some(self.scribes[1].sample(channel, value))
                        }
                        Some(_) => {
                            Some(format!("{} = {}", own.name, own.ty.show(value, &bench.rig.cone.program.enums)))
                        }
                        None => None,
                    },
                );
            }
            if news.len() > MAX_CHANNELS {
                news.splice(MAX_CHANNELS.., ["...".into()]);
            }
            stretches.extend((!news.is_empty()).then(|| news.join(", ")));
        }
        if stretches.len() > MAX_STRETCHES {
            stretches.splice(1..=stretches.len() - MAX_STRETCHES, ["...".into()]);
        }
        let has_lapsed = |&(index, _): &(usize, &adp_program::Channel)| {
            let (timeout, end) = (bench.rig.cone.program.nodes[index].imm, frames.last().map_or(0, |it| it.0));
            let last = frames.iter().rfind(|(_, samples)| samples[index].is_some());
            last.is_some_and(|(time, _)| timeout > 0 && end - time >= timeout)
        };
        let lapsed: BTreeSet<_> =
            channels.iter().enumerate().filter(has_lapsed).map(|(_, own)| &own.name[..]).collect();
        let lapsed = Vec::from_iter(lapsed.into_iter().take(MAX_CHANNELS)).join(" or ");
        stretches.extend((!lapsed.is_empty()).then(|| format!("no sample of {lapsed}")));
        stretches.extend(stretches.is_empty().then(|| "no samples".into()));
        stretches.join(", then ")
    }
}

impl Bench<'_> {
    /// An event as a test would expect it, but for the monitor's name.
    fn label(&self, place: usize, change: Change) -> String {
        let program = &self.rig.cone.program;
        let action = |response: u16| program.call_text(&program.monitors[place].calls[usize::from(response)]);
        match change {
            Change::Alarm { to, .. } => Severity::state_name(to).into(),
            Change::Action { response } => action(response),
            Change::Withheld { response, reason } => format!("{} withheld by {}", action(response), reason.name()),
            other => other.kind().into(),
        }
    }

    /// Each monitor's events of the sought kind in a step, in no order.
    fn told(&self, step: &Seen, sought: Sought) -> [Vec<String>; 2] {
        let is_sought = |change: &Change| {
            if sought == Sought::Action { change.response().is_some() } else { *change != Change::Enabled }
        };
        self.places.map(|place| {
            let own = step.events.iter().filter(|(own, change)| *own == place && is_sought(change));
            let mut labels: Vec<_> = own.map(|(_, change)| self.label(place, *change)).collect();
            labels.sort_unstable();
            labels
        })
    }

    fn meets(&self, sought: Sought, step: &Seen, statuses: &[Status]) -> bool {
        let [old, new] = self.places.map(|place| statuses[place].state);
        match sought {
            Sought::Loss => new < old,
            Sought::Gain => new > old,
            _ => {
                let [old, new] = self.told(step, sought);
                old != new
            }
        }
    }

    /// The lines that make a test of the new policy fail on the old, where its alarms and actions alone would not.
    fn expectations(&self, steps: &[Seen], status: Status) -> String {
        let events = |place: usize| {
            let all = steps.iter().flat_map(|step| step.events.iter().map(|(own, change)| (*own, step.time, *change)));
            let all = all.filter(|(own, _, change)| *own == place && *change != Change::Enabled);
            all.map(|(_, time, change)| ((time, self.label(place, change)), change)).collect::<Vec<((Time, _), _)>>()
        };
        let ([old, new], name, mut out) = (self.places.map(events), self.name, String::new());
        let lacks = |all: &[((Time, String), Change)], event: &(Time, String)| all.iter().all(|(own, _)| own != event);
        for ((time, label), change) in new.iter().filter(|(event, _)| lacks(&old, event)) {
            match change {
                Change::Alarm { .. } | Change::Action { .. } => {}
                Change::Withheld { .. } => _ = writeln!(out, "    expect {label} at {}", duration(*time)),
                _ => _ = writeln!(out, "    expect {name} {label} at {}", duration(*time)),
            }
        }
        let levels = &self.rig.cone.program.monitors[self.places[1]].levels;
        for ((time, label), change) in old.iter().filter(|(event, _)| lacks(&new, event)) {
            let can_be_said = match change {
                Change::Alarm { to, .. } => {
                    status.has_seen && to.is_none_or(|to| levels.iter().any(|it| it.severity == to))
                }
                other => other.response().is_none(),
            };
            if can_be_said {
                _ = writeln!(out, "    expect no {name} {label} at {}", duration(*time));
            }
        }
        if out.is_empty() && new.iter().all(|(_, change)| !matches!(change, Change::Alarm { .. })) {
            let nothing = if status.has_seen { levels[0].severity.name() } else { "sighted" };
            _ = writeln!(out, "    expect no {name} {nothing}");
        }
        out
    }
}
