//! The parts of a program in operators' words and units. None needs the source, so artefacts can be told too.

use std::collections::BTreeSet;

use adp_embedded::monitor::{Range, Response, Test, Trigger, Wait};
use adp_embedded::value::key_real;
use adp_embedded::{NEVER, NodeId, Raw, Time, Value};
use adp_program::{Call, Monitor, Program, Type};
use adp_runtime::report;
use adp_runtime::telemetry::Seconds;
use rustc_hash::FxHashMap;

/// A duration in the largest unit that suits it.
pub fn duration(time: Time) -> String {
    const SECOND: Time = 1_000_000_000;
    match time {
        1..SECOND => format!("{} ms", Seconds(time * 1000)),
        1.. if time % (3600 * SECOND) == 0 => format!("{} h", time / (3600 * SECOND)),
        _ if time > 60 * SECOND && time % (60 * SECOND) == 0 => format!("{} min", time / (60 * SECOND)),
        _ => format!("{} s", Seconds(time)),
    }
}

/// When a response fires, as in `on critical after 5 s`.
pub fn trigger(Response { on, delay }: Response) -> String {
    let on = match on {
        Trigger::Raised(severity) => severity.name().into(),
        Trigger::Released(severity) => format!("{} released", severity.name()),
        Trigger::Nominal => "nominal".into(),
        Trigger::Blind => "blind".into(),
    };
    if delay > 0 { format!("on {on} after {}", duration(delay)) } else { format!("on {on}") }
}

/// Tells of one program.
pub struct Words<'a> {
    /// The program.
    pub program: &'a Program,
    /// The channel whose name stands for each node.
    readings: FxHashMap<NodeId, usize>,
    /// By command: a call of it.
    calls: Vec<Option<&'a Call>>,
}

impl<'a> Words<'a> {
    /// For this program.
    pub fn new(program: &'a Program) -> Self {
        let channels = program.channels.iter().enumerate();
        let readings = channels.map(|(index, own)| (own.reading.as_ref().map_or(index as NodeId, |it| it.node), index));
        let mut calls = vec![None; program.commands.len()];
        for call in program.monitors.iter().flat_map(|monitor| &monitor.calls) {
            call.command.into_iter().for_each(|command| calls[command as usize] = Some(call));
        }
        Self { program, readings: readings.collect(), calls }
    }

    /// The name and the type of the channel that a node is the reading of.
    pub(crate) fn reading(&self, node: NodeId) -> Option<(&'a str, &'a Type)> {
        let own = &self.program.channels[*self.readings.get(&node)?];
        Some((&own.name, own.read_type()))
    }

    /// Some nodes and all under them, rising.
    pub fn under(&self, roots: impl IntoIterator<Item = NodeId>) -> BTreeSet<NodeId> {
        let (mut waiting, mut found) = (Vec::from_iter(roots), BTreeSet::new());
        while let Some(id) = waiting.pop() {
            if found.insert(id) {
                waiting.extend(self.program.nodes[id as usize].operands());
            }
        }
        found
    }

    /// The names of the parts of [`Self::channel`].
    pub const CHANNEL: [&'static str; 8] =
        ["type", "values", "from", "every", "stale", "raw", "calibration", "valid when"];

    /// A channel's declaration. What it does not say is empty.
    pub fn channel(&self, index: usize) -> [String; 8] {
        let (own, nodes) = (&self.program.channels[index], &self.program.nodes);
        let (ty, reading) = own.reading.as_ref().map_or((&own.ty, index as NodeId), |it| (&it.ty, it.node));
        let variants = if let Type::Enum(index) = ty { &self.program.enums[*index as usize].variants[..] } else { &[] };
        let variants: Vec<_> = variants.iter().map(|(name, number)| format!("{name} = {number}")).collect();
        let raw = own.raw.map(|raw| match raw {
            Raw::Unsigned(bits) => format!("u{bits}"),
            Raw::Signed(bits) => format!("i{bits}"),
            Raw::Single => "f32".into(),
            Raw::Double => "f64".into(),
        });
        let raw: Vec<_> = raw.into_iter().chain(own.radix.map(|radix| format!("radix {radix}"))).collect();
        let gate = Some(nodes[reading as usize]).filter(|node| node.op.is_gate());
        // Under its gate, the channel's name stands for the sample that is being judged.
        let value = gate.map_or(reading, |gate| gate.args[0]);
        let named = |node: Option<NodeId>| {
            let readings = node.map(|node| (node, index)).into_iter().collect();
            Words { program: self.program, readings, calls: Vec::new() }
        };
        let is_calibrated = matches!(ty, Type::Real(_)) && nodes[value as usize].operands().len() > 1;
        let valid = gate.map(|gate| {
            let mut words = named(Some(value));
            words.readings.extend(self.under([gate.args[2]]).iter().filter_map(|it| self.readings.get_key_value(it)));
            words.resolved(None, gate.args[2])
        });
        [
            ty.name(&self.program.enums).into(),
            variants.join(", "),
            own.from.clone().unwrap_or_default(),
            own.every.map(duration).unwrap_or_default(),
            Some(nodes[index].imm).filter(|&it| it > 0).map_or("never".into(), |it| format!("after {}", duration(it))),
            raw.join(", "),
            if is_calibrated { named(None).resolved(None, value) } else { String::new() },
            valid.unwrap_or_default(),
        ]
    }

    /// Where a block of a limit applies: `in LYSING`, `when x > 3 V` or `otherwise`; empty outside any block.
    pub fn block(&self, monitor: &Monitor, block: u8) -> String {
        let Some(index) = usize::from(block).checked_sub(1) else { return String::new() };
        let Some(text) = monitor.story.guards.get(index) else { return "otherwise".into() };
        let mode = text.split_once(" == ").filter(|(name, variant)| {
            let is_variant = |own: &adp_program::Enum| own.variants.iter().any(|(own, _)| own == variant);
            name.ends_with("mode") && !name.contains(' ') && self.program.enums.iter().any(is_variant)
        });
        mode.map_or_else(|| format!("when {text}"), |(_, variant)| format!("in {variant}"))
    }

    /// A line's bound, such as `> 250 mA`, or its condition.
    pub fn line(&self, monitor: &Monitor, index: usize) -> String {
        match monitor.lines[index].test {
            Test::Holds([node, _]) => self.condition(monitor, node),
            Test::Bound { .. } => monitor.story.lines[index].bound.clone(),
        }
    }

    /// How far hysteresis moves a line's edges; for one that follows a signal, the condition that keeps it raised.
    pub fn hysteresis(&self, monitor: &Monitor, index: usize) -> Option<String> {
        let (normal, raised): (Range, Range) = match monitor.lines[index].test {
            Test::Holds([normal, raised]) => {
                return (normal != raised).then(|| format!("stays while {}", self.resolved(Some(monitor), raised)));
            }
            Test::Bound { normal, raised, .. } => (normal, raised),
        };
        let (a, b) = [(normal.low, raised.low), (normal.high, raised.high)].into_iter().find(|(a, b)| a != b)?;
        let ty = &monitor.story.subject.as_ref()?.ty;
        if *ty == Type::Int {
            return Some(a.abs_diff(b).to_string());
        }
        // The edges are rounded, so digits that are small beside them are noise.
        let (a, b) = (key_real(a), key_real(b));
        let digits = (13.0 - (a.abs().max(b.abs()) / (a - b).abs()).log10()).clamp(1.0, 12.0) as usize;
        Some(format!("{:.digits$}", ty.show(Value::real((a - b).abs()), &self.program.enums)))
    }

    /// The length of one of a monitor's runs.
    pub fn wait(&self, monitor: &Monitor, wait: Wait) -> String {
        match wait {
            Wait::Time(0) => "at once".into(),
            Wait::Time(time) => duration(time),
            Wait::Samples { count, .. } if monitor.subject.is_some() => report::counted(count.into(), "sample"),
            Wait::Samples { count, of } => {
                format!("{} of {}", report::counted(count.into(), "sample"), self.resolved(Some(monitor), of))
            }
        }
    }

    /// The action and the arguments of a command that something calls.
    pub fn command(&self, command: u32) -> Option<String> {
        self.calls[command as usize].map(|call| self.program.call_text(call))
    }

    /// The names of the parts of [`Self::safeguards`].
    pub const SAFEGUARDS: [&'static str; 4] = ["requires", "cooldown", "budget", "conflicts with"];

    /// What can hold a call back. What it does not have is empty.
    pub fn safeguards(&self, call: &Call) -> [String; 4] {
        let Some(command) = call.command.map(|it| &self.program.commands[it as usize]) else {
            return Default::default();
        };
        let mut conflicts: Vec<_> = command.conflicts.iter().filter_map(|&other| self.command(other)).collect();
        conflicts.sort_unstable();
        conflicts.dedup();
        let budget = match (command.safeguards.budget, command.safeguards.period) {
            (0, _) => String::new(),
            (_, NEVER) => "once only".into(),
            (count, period) => format!("at most {count} in {}", duration(period)),
        };
        let cooldown = Some(command.safeguards.cooldown).filter(|&it| it > 0).map(duration);
        [command.requires.clone(), cooldown.unwrap_or_default(), budget, conflicts.join(", ")]
    }
}
