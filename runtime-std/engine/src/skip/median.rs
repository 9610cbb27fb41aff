//! A short median's window, while each sample pushes one out. Rewriting all of it with vectors is quicker than
//! searching it, since no branch depends on the samples.

use adp_embedded::Node;
use adp_embedded::past::window;
use adp_embedded::value::{key_real, real_key};

use super::past::Run;
use super::slide;
use crate::simd::wide;

/// The most samples for which that holds.
const LONGEST: usize = 256;
/// Words that are rewritten at once.
const STEP: usize = 8;

/// Takes rows from `start` on, as far as the window keeps its length. Gives the next row.
pub(super) fn run(node: &Node, state: &mut [u64], run: &mut Run, start: usize, memory: &mut Vec<f64>) -> Option<usize> {
    let (header, planes) = window::parts(node, state)?;
    let (capacity, len, mut head) = (planes.len() / window::planes(node), header.len as usize, header.head as usize);
    if !(1..=LONGEST.min(capacity)).contains(&len) || head >= capacity {
        return None;
    }
    let rows = match node.imm {
        0 if len == capacity => run.samples.len() - start,
        1.. if start >= len && run.times[start - 1] >= header.known_from() => {
            slide::steady(node, (len, capacity), run.times, start..run.samples.len())
        }
        _ => 0,
    };
    if rows == 0 {
        return None;
    }
    let (leaves, rest) = planes.split_at_mut(if node.imm == 0 { 0 } else { capacity });
    let (sorted, keys) = rest.split_at_mut(capacity);

    // The samples in order, between infinities, in two copies that take turns.
    let words = len.next_multiple_of(STEP) + 2;
    memory.clear();
    memory.resize(2 * words, f64::INFINITY);
    let (old, new) = memory.split_at_mut(words);
    (old[0], new[0]) = (f64::NEG_INFINITY, f64::NEG_INFINITY);
    old[1..].iter_mut().zip(&sorted[..len]).for_each(|(real, &key)| *real = key_real(key as i64));
    wide(
        #[inline(always)]
        || {
            let (mut old, mut new) = (&mut *old, &mut *new);
            let (mut slot, after) = ((head + len) % capacity, |slot| if slot + 1 == capacity { 0 } else { slot + 1 });
            for row in start..start + rows {
                let key = real_key(f64::from_bits(run.samples[row]));
                replace(old, key_real(keys[head] as i64), key_real(key), new);
                (old, new, keys[slot]) = (new, old, key as u64);
                if let Some(leaves) = leaves.get_mut(slot) {
                    *leaves = run.times[row].saturating_add(node.imm) as u64;
                }
                (head, slot) = (after(head), after(slot));
                run.outputs[0][row] = window::middle(len, |index| Some(old[1 + index])).unwrap_or(f64::NAN);
            }
            sorted[..len].iter_mut().zip(&old[1..]).for_each(|(key, &real)| *key = real_key(real) as u64);
        },
    );
    header.head = head as u32;
    Some(start + rows)
}

/// Copies rising values, with one taken out and another put in. The first and the last are no part of them.
#[inline(always)]
fn replace(old: &[f64], out: f64, incoming: f64, new: &mut [f64]) {
    let kept = |here: f64, next: f64| if here < out { here } else { next };
    for (index, new) in new[1..].as_chunks_mut::<STEP>().0.iter_mut().enumerate() {
        let old = &old[index * STEP..][..STEP + 2];
        for at in 0..STEP {
            let (below, own) = (kept(old[at], old[at + 1]), kept(old[at + 1], old[at + 2]));
            let least = if own < incoming { own } else { incoming };
            new[at] = if below > least { below } else { least };
        }
    }
}
