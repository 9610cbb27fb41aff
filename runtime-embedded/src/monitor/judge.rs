//! Which severities are reached in one step. Sets of severities are bits.

use super::{Line, Range, Severity, Signals, Spec, Test};

/// Each severity is reached, unknown, or neither.
pub(super) struct Verdict {
    pub reached: u8,
    pub unknown: u8,
}

const ALL: u8 = 0x1f;

/// The severities up to the highest in `bits`: a condition also reaches those below its own.
#[inline]
fn and_below(bits: u8) -> u8 {
    let bits = bits | bits >> 1;
    let bits = bits | bits >> 2;
    bits | bits >> 4
}

/// Calls `each` with the index and the value of every line that applies. Gives `false` if a guard was unknown.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn applicable(
    spec: &impl Spec,
    signals: &impl Signals,
    raised: u8,
    mut each: impl FnMut(usize, Severity, Option<bool>),
) -> bool {
    let mut block = Some(1u8);
    for guard in spec.guards() {
        match signals.value(guard).as_truth() {
            Some(false) => block = block.map(|block| block.saturating_add(1)),
            decided => {
                block = decided.and(block);
                break;
            }
        }
    }
    let key = spec.subject().and_then(|subject| signals.value(subject.node).key(subject.int));
    for (index, Line { severity, block: own, test }) in spec.lines().enumerate() {
        if own == 0 || Some(own) == block {
            let holds = match test {
                Test::Holds([normal, wider]) => {
                    signals.value(if raised & severity.bit() != 0 { wider } else { normal }).as_truth()
                }
                Test::Bound { inside, normal, raised: wider } => {
                    let Range { low, high } = if raised & severity.bit() != 0 { wider } else { normal };
                    key.map(|key| ((low <= key) & (key <= high)) == inside)
                }
            };
            each(index, severity, holds);
        }
    }
    block.is_some()
}

#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn verdict(spec: &impl Spec, signals: &impl Signals, raised: u8) -> Verdict {
    let (mut holding, mut unknown, mut any_applies) = (0, 0, false);
    let guards_known = applicable(spec, signals, raised, |_, severity, holds| {
        any_applies = true;
        holding |= u8::from(holds == Some(true)) << severity as u8;
        unknown |= u8::from(holds.is_none()) << severity as u8;
    });
    if !guards_known || (any_applies && spec.subject().is_some_and(|subject| !signals.value(subject.node).is_known())) {
        unknown = ALL;
    }
    let reached = and_below(holding);
    Verdict { reached, unknown: and_below(unknown) & !reached }
}

/// The severities whose runs an unknown breaks instead of pausing.
pub(super) fn broken_by_staleness(spec: &impl Spec, signals: &impl Signals) -> u8 {
    if spec.subject().map(|subject| subject.node).into_iter().chain(spec.guards()).any(|node| signals.stale(node)) {
        return ALL;
    }
    let stale = spec.lines().filter(|line| matches!(line.test, Test::Holds([node, _]) if signals.stale(node)));
    and_below(stale.fold(0, |bits, line| bits | line.severity.bit()))
}

/// The line that best explains `state`: the first that holds, of the nearest severity that is not lower.
#[inline]
pub(super) fn cause(spec: &impl Spec, signals: &impl Signals, raised: u8, state: Severity) -> Option<u16> {
    let mut best = None;
    applicable(spec, signals, raised, |index, severity, holds| {
        if holds == Some(true) && severity >= state && best.is_none_or(|(nearest, _)| severity < nearest) {
            best = Some((severity, index as u16));
        }
    });
    best.map(|(_, index)| index)
}
