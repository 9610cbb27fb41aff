//! Actions that one sample is enough for, shown by running it among good ones.

use adp_embedded::monitor::{Change, Severity, Wait, operands};
use adp_embedded::op::Class;
use adp_embedded::{NodeId, Op, Time, Value};
use adp_lang::policy::Staleness;
use adp_lang::{Code, Diagnostic};
use adp_program::{Type, Walker};

use super::Case;
use crate::search::{Frame, Memory, Rig, Values, duration};

/// For each stage of a search: about how many operators and monitors it may step, and the most frames that it may run.
const WORK: usize = 300_000;
const MAX_FRAMES: usize = 50_000;
/// However large the cone, a stage may run so many steady stretches.
const MIN_STRETCHES: usize = 12;
/// The most rows of good values that are tried.
const MAX_BASES: usize = 8;

type Row = Vec<Option<Value>>;

/// How one sample comes to be enough.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    /// Among good ones.
    Alone,
    /// Its channel then falls silent.
    BeforeSilence,
    /// It was good when it came, and then this other channel changed.
    BeforeChange(usize),
}

struct Trial<'a> {
    rig: &'a Rig<'a>,
    response: (usize, usize),
    effort: usize,
}

impl Trial<'_> {
    /// Runs a row from frame number `first`. Gives the frames up to the action, if it is taken, and whether any alarm is.
    fn hold(&mut self, memory: &mut Memory, first: usize, count: usize, row: &Row) -> Option<(Option<usize>, bool)> {
        let mut alarms = false;
        for nth in 0..count {
            self.effort = self.effort.checked_sub(1)?;
            for step in self.rig.frame(memory, (first + nth) as Time * self.rig.period, row) {
                alarms |= step.events.iter().any(|(_, change)| matches!(change, Change::Alarm { .. }));
                if step.takes(self.response.0, self.response.1) {
                    return Some((Some(nth + 1), true));
                }
            }
        }
        Some((None, alarms))
    }

    /// The frames of a good row, an odd one and then others, if the action is taken in them.
    fn run(&mut self, (warm, base): &(Memory, Row), odd: &Row, after: &Row) -> Option<Option<Vec<Frame>>> {
        let (mut memory, start) = (warm.clone(), self.rig.horizon);
        let more = match self.hold(&mut memory, start, 1, odd)? {
            (Some(_), _) => Some(0),
            _ => self.hold(&mut memory, start + 1, start, after)?.0,
        };
        let rows = |more: usize| std::iter::repeat_n(base, start).chain([odd]).chain(std::iter::repeat_n(after, more));
        Some(more.map(|more| (0..).zip(rows(more)).map(|(nth, row)| (nth * self.rig.period, row.clone())).collect()))
    }
}

impl Case<'_> {
    /// Whether its `persist` is plainly enough, so that there is no need to try.
    fn outlasts_a_sample(&mut self, severity: Severity) -> bool {
        let (program, level) =
            (self.subject.program, self.monitor.levels.iter().find(|level| level.severity == severity));
        let (mut waiting, mut under) = (Vec::from_iter(operands(self.monitor)), Vec::new());
        while let Some(id) = waiting.pop().filter(|_| under.len() < 64) {
            if !under.contains(&id) {
                under.push(id);
                waiting.extend(program.nodes[id as usize].operands());
            }
        }
        let nodes = || under.iter().map(|&id| (id, &program.nodes[id as usize]));
        let is_plain = waiting.is_empty()
            && nodes()
                .all(|(_, node)| !node.op.class().is_kept() || node.op.class() == Class::Input || node.op.is_gate());
        let mut channels = nodes().filter(|(_, node)| node.op.class() == Class::Input);
        is_plain
            && match (level.map(|level| level.persist), self.monitor.subject) {
                (Some(Wait::Time(1..) | Wait::Samples { count: 2.., .. }), Some(own)) => {
                    let subject = self.logic.value(own.node);
                    self.channels(&[subject]).len() == 1
                }
                (Some(Wait::Time(persist)), None) => {
                    channels.all(|(id, node)| (1..=persist).contains(&node.imm) || node.imm == 0 && !self.is_real(id))
                }
                _ => false,
            }
    }

    fn is_real(&self, channel: u32) -> bool {
        let own = &self.subject.program.channels[channel as usize];
        matches!(own.read_type(), Type::Real(_))
    }

    pub(super) fn on_one_sample(&mut self, nth: usize, severity: Severity, is_irreversible: bool) {
        let (code, span) = (
            if is_irreversible { Code::IrreversibleOnOneSample } else { Code::OneSample },
            self.source.calls[nth].span,
        );
        if !self.findings.wants(code, span) || self.outlasts_a_sample(severity) {
            return;
        }
        let finding = self.witness(|rig| {
            let (frames, channel, way) = self.glitch(rig, nth)?;
            let (message, help) = self.told(rig, (nth, severity, is_irreversible), &frames, (channel, way));
            let (mut finding, title) = (
                Diagnostic::new(code, span, message).help(help),
                format!("one sample is enough for {} in {}", self.command(nth), self.source.name),
            );
            if is_irreversible || !rig.cone.is_whole {
                let Some(test) = self.subject.scribe.test(&title, rig, 0, &frames) else { return Some(None) };
                finding.witness = is_irreversible.then_some(test);
            }
            Some(Some(finding))
        });
        finding.into_iter().for_each(|finding| self.report(finding));
    }

    /// A finding's message and its help.
    fn told(
        &self,
        rig: &Rig,
        (nth, severity, is_irreversible): (usize, Severity, bool),
        frames: &[Frame],
        (channel, way): (usize, Way),
    ) -> (String, String) {
        let (program, channels) = (self.subject.program, &rig.cone.program.channels);
        let (name, what) = (
            &channels[channel].name,
            if is_irreversible { format!("{} cannot be undone, and", self.command(nth)) } else { self.command(nth) },
        );
        let (how, help) = match way {
            Way::Alone
                if self.monitor.levels.iter().all(|it| it.severity != severity || it.persist == Wait::Time(0)) =>
            {
                (String::new(), format!("ask for more with a `persist` for `{}`", severity.name()))
            }
            Way::Alone => (
                String::new(),
                format!(
                    "one sample keeps the condition true for all of its `persist`: count more `samples of {name}` than one can affect, or judge a `median`"
                ),
            ),
            Way::BeforeSilence => {
                let timeout = duration(rig.cone.program.nodes[channel].imm);
                (
                    " that silence follows".into(),
                    format!(
                        "`{name}` keeps its value for {timeout}: make `persist` at least that long, or count `samples of {name}`"
                    ),
                )
            }
            Way::BeforeChange(other) => (
                format!(" from before `{}` changed", channels[other].name),
                format!("count `samples of {name}`, which come after the change"),
            ),
        };
        let odd = frames[rig.horizon - usize::from(matches!(way, Way::BeforeChange(_)))].1[channel]
            .zip(program.channel(name));
        let example =
            odd.map(|(value, own)| format!(" ({})", self.subject.scribe.sample(own, value))).unwrap_or_default();
        (format!("{what} can be taken on one sample{how}{example}"), help)
    }

    /// Frames in which one sample of a channel is enough.
    fn glitch(&self, rig: &Rig, nth: usize) -> Option<(Vec<Frame>, usize, Way)> {
        let (values, program) = (Values::new(&rig.cone.program), self.subject.program);
        let size = rig.cone.program.nodes.len() + 4 * rig.cone.monitors.len();
        let effort = (WORK / size).min(MAX_FRAMES).max(MIN_STRETCHES * rig.horizon);
        let mut trial = Trial { rig, response: (rig.cone.monitor(0, self.index), nth), effort };
        // A sample that only a guard or a rival reads is not what the action is taken on.
        let nodes = &rig.cone.program.nodes;
        let under = Walker::new(nodes).under(operands(&rig.cone.program.monitors[trial.response.0])).to_vec();
        let reads_more =
            under.iter().map(|&id| nodes[id as usize].op).any(|op| op == Op::Model || op.class() == Class::Monitor);
        let channels: Vec<_> =
            rig.cone.program.channels.iter().map(|own| program.channel(&own.name)).collect::<Option<_>>()?;
        // A state that is sent only when it changes has no second sample to wait for.
        let is_periodic =
            |channel: usize| self.subject.policy.channels[channels[channel] as usize].staleness != Staleness::Never;
        let is_state = |channel: usize| !self.is_real(channels[channel]);
        let is_judged = |channel: usize| reads_more || under.contains(&(channel as NodeId));
        let (mut bases, mut modes) = (Vec::new(), Vec::new());
        let mut rows: Vec<_> =
            values.rows().into_iter().filter(|row| row.iter().all(|it| it.is_some_and(Value::is_known))).collect();
        // The plainest values come first, and each combination of states has its turn.
        let size = |(channel, value): (usize, &Option<Value>)| {
            value.filter(|_| !is_state(channel)).map_or(0.0, |it| match rig.cone.program.channels[channel].ty {
                Type::Int => it.as_int().unwrap_or(0).unsigned_abs() as f64,
                _ => it.as_real().abs(),
            })
        };
        rows.sort_by(|a, b| {
            a.iter().enumerate().map(size).sum::<f64>().total_cmp(&b.iter().enumerate().map(size).sum())
        });
        for row in rows.into_iter().take(40 * MAX_BASES) {
            let (mode, mut memory) =
                (Vec::from_iter((0..row.len()).filter(|&it| is_state(it)).map(|it| row[it])), rig.start());
            if bases.len() < MAX_BASES
                && modes.iter().filter(|own| **own == mode).count() < 3
                && trial.hold(&mut memory, 0, rig.horizon, &row).is_some_and(|(_, alarms)| !alarms)
            {
                bases.push((memory, row));
                modes.push(mode);
            }
        }
        let with = |row: &Row, channel: usize, sample: Option<Value>| {
            Vec::from_iter(row.iter().enumerate().map(|(own, it)| if own == channel { sample } else { *it }))
        };
        let changes = |base: &Row| {
            let all = values
                .of
                .iter()
                .enumerate()
                .flat_map(|(channel, own)| own.iter().map(move |&value| (channel, Some(value))));
            let mut all: Vec<_> = all.filter(|(channel, sample)| base[*channel] != *sample).collect();
            all.sort_by_cached_key(|&(channel, sample)| rig.oddness(channel, sample));
            all
        };
        [Way::Alone, Way::BeforeSilence, Way::BeforeChange(0)].into_iter().find_map(|way| {
            trial.effort = effort;
            for warm @ (_, base) in &bases {
                for (channel, sample) in changes(base) {
                    let odd = with(base, channel, sample);
                    let tries = match way {
                        Way::Alone if is_periodic(channel) => vec![(odd, base.clone(), channel, way)],
                        Way::BeforeSilence if is_periodic(channel) => {
                            vec![(odd, with(base, channel, None), channel, way)]
                        }
                        Way::BeforeChange(_) if is_state(channel) => {
                            let old = (0..base.len()).filter(|&other| !is_state(other) && is_judged(other));
                            old.map(|other| {
                                (with(&odd, other, None), with(&odd, other, None), other, Way::BeforeChange(channel))
                            })
                            .collect()
                        }
                        _ => Vec::new(),
                    };
                    for (odd, after, culprit, way) in tries {
                        let Some(frames) = trial.run(warm, &odd, &after)? else { continue };
                        // It is the sample's doing only if the same goes well without it.
                        let control = match way {
                            Way::Alone => None,
                            Way::BeforeSilence => trial.run(warm, base, &after)?,
                            Way::BeforeChange(_) => {
                                trial.run(warm, &with(&odd, culprit, Some(Value::UNKNOWN)), &after)?
                            }
                        };
                        if control.is_none() {
                            return Some((frames, culprit, way));
                        }
                    }
                }
            }
            None
        })
    }
}
