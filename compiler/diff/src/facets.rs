//! What has been changed in a monitor, in its own words. No verdict depends on this.

use std::collections::BTreeSet;

use adp_doc::{by_severity, trigger};
use adp_embedded::monitor::{self, Test};
use adp_embedded::{NodeId, Op};

use crate::side::Side;

/// One thing that a monitor says.
struct Facet {
    label: String,
    text: String,
    /// The same with its names replaced by their values.
    resolved: String,
    /// Equal for two that mean the same.
    identity: String,
}

/// `old to new`, of which either may be nothing.
pub(crate) fn change(label: &str, old: &str, new: &str) -> String {
    match (old, new) {
        ("", new) => format!("{label}: added {new}"),
        (old, "") => format!("{label}: removed {old}"),
        _ if old.len().max(new.len()) > 24 || old.contains(" to ") => format!("{label}: was {old}; now {new}"),
        _ => format!("{label}: {old} to {new}"),
    }
}

fn facets(side: &Side, index: usize) -> Vec<Facet> {
    let (words, mut out) = (&side.words, Vec::new());
    let (own, key) = (&words.program.monitors[index], |node: NodeId| side.keys.nodes[node as usize]);
    let mut read = |label: &str, text: String, nodes: &[NodeId]| {
        let resolved: Vec<_> = nodes.iter().map(|&node| words.resolved(Some(own), node)).collect();
        let identity = format!("{label} {:?}", Vec::from_iter(nodes.iter().copied().map(key)));
        out.extend((!nodes.is_empty()).then(|| Facet {
            label: label.into(),
            text,
            resolved: resolved.join(", "),
            identity,
        }));
    };
    own.story.subject.iter().for_each(|subject| read("subject", subject.text.clone(), &[subject.node]));
    read("guards", own.story.guards.join(", "), &own.guards);
    read("inhibited by", own.story.inhibit.clone(), own.controls.inhibit.as_slice());
    for (number, line) in own.lines.iter().enumerate() {
        let (severity, text) = (line.severity.name(), words.line(own, number));
        let guard = usize::from(line.block).checked_sub(1).map(|block| own.guards.get(block).copied().map(key));
        let (resolved, test) = match line.test {
            Test::Holds([node, _]) => (words.resolved(Some(own), node), key(node).to_string()),
            Test::Bound { inside, normal, .. } => (text.clone(), format!("{inside} {normal:?}")),
        };
        let label = format!("{severity} {}", words.block(own, line.block)).trim_end().into();
        out.push(Facet { label, text, resolved, identity: format!("{severity} {guard:?} {test}") });
    }
    let mut plain = |label: &str, text: String| {
        out.push(Facet { label: label.into(), resolved: text.clone(), identity: format!("{label}: {text}"), text });
    };
    let width = |level: &monitor::Level| {
        let mut lines = (0..own.lines.len()).filter(|&line| own.lines[line].severity == level.severity);
        lines.find_map(|line| words.hysteresis(own, line)).unwrap_or_default()
    };
    plain("persist", by_severity(own, |level| words.wait(own, level.persist)));
    plain("clear after", by_severity(own, |level| words.wait(own, level.clear)));
    plain("hysteresis", by_severity(own, width));
    let latch = by_severity(own, |level| if level.latch { "latch".into() } else { String::new() });
    let controls =
        [(!latch.is_empty(), &latch[..]), (own.controls.shadow, "shadow"), (own.controls.starts_disabled, "disabled")];
    controls.into_iter().filter(|(is_set, _)| *is_set).for_each(|(_, word)| plain("control", word.into()));
    own.calls.iter().for_each(|call| plain(&trigger(call.response), words.program.call_text(call)));
    out.retain(|facet| !facet.text.is_empty());
    out
}

/// All that a monitor says, for one that has no counterpart.
pub(crate) fn outline(side: &Side, index: usize) -> Vec<String> {
    let facets = facets(side, index).into_iter().filter(|it| it.text != "at once" && it.label != "guards");
    facets.map(|it| format!("{}: {}", it.label, it.text)).collect()
}

/// A bound that has only moved is told by its edge.
fn moved(old: &Facet, new: &Facet) -> Option<String> {
    let ((sign, from), (other, to)) = (old.text.split_once(' ')?, new.text.split_once(' ')?);
    let edge = match sign {
        _ if sign != other => return None,
        ">" | ">=" => "upper bound",
        "<" | "<=" => "lower bound",
        _ => return None,
    };
    let (severity, block) = new.label.split_once(' ').unwrap_or((&new.label, ""));
    Some(change(format!("{severity} {edge} {block}").trim_end(), from, to))
}

/// `channels` has what has changed in each new channel.
pub(crate) fn changes(sides: &[Side; 2], monitors: [usize; 2], channels: &[Vec<String>]) -> Vec<String> {
    let [mut old, mut new] = [0, 1].map(|which| facets(&sides[which], monitors[which]));
    new.retain(|own| old.iter().position(|it| it.identity == own.identity).map(|same| old.remove(same)).is_none());
    let mut out = Vec::new();
    for own in new {
        let alike = old.iter().position(|it| (&it.label, &it.text) == (&own.label, &own.text));
        let alike = alike.or_else(|| old.iter().position(|it| it.label == own.label && it.label != "control"));
        out.extend(match alike.map(|index| old.remove(index)) {
            None => Some(change(&own.label, "", &own.text)),
            Some(was) if was.resolved == own.resolved => None,
            Some(was) if was.text == own.text => Some(change(&own.label, &was.resolved, &own.resolved)),
            Some(was) => moved(&was, &own).or_else(|| Some(change(&own.label, &was.text, &own.text))),
        });
    }
    out.extend(old.iter().map(|was| change(&was.label, &was.text, "")));
    out.extend(beneath(sides, monitors, channels));
    out
}

/// The changes to the channels, models and monitors that it reads.
fn beneath(sides: &[Side; 2], monitors: [usize; 2], channels: &[Vec<String>]) -> Vec<String> {
    let [old, new] = [0, 1].map(|which| &sides[which].words.program.monitors[monitors[which]]);
    let before = sides[0].words.under(monitor::operands(old));
    let keys: BTreeSet<_> = before.iter().map(|&id| sides[0].keys.nodes[id as usize]).collect();
    let has_read = |op: Op| before.iter().any(|&id| sides[0].program.nodes[id as usize].op == op);
    let (words, mut out) = (&sides[1].words, Vec::new());
    for id in words.under(monitor::operands(new)) {
        let (node, is_new) = (&words.program.nodes[id as usize], !keys.contains(&sides[1].keys.nodes[id as usize]));
        match (channels.get(id as usize), node.op) {
            (Some(changes), _) => out
                .extend(changes.iter().map(|it| format!("channel {}, {it}", words.program.channels[id as usize].name))),
            (_, Op::Model) if is_new && has_read(Op::Model) => {
                out.push(format!("{} comes from another model than before", words.resolved(Some(new), id)))
            }
            (_, Op::State) if is_new && has_read(Op::State) => out.push(format!(
                "it reads {}, which is not what it read before",
                words.program.monitors[node.imm as usize].name
            )),
            _ => {}
        }
    }
    out
}
