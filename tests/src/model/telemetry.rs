//! Random telemetry: several rates, gaps, invalid samples, infinities, repeated times, and values on the bounds.

use std::fmt::Write;

use adp_runtime::Sample;
use fastrand::Rng;

use super::generate::usual;
use super::{MODES, Order, Policy, Row, TICK, Type, Value};
use crate::drive::Frame;

/// Rows for a policy. Each kind of trouble is absent from some recordings, since the clean ones take the fast paths.
pub fn rows(random: &mut Rng, policy: &Policy) -> Vec<Row> {
    let mut rate = |rates: &[f64]| rates[random.usize(..rates.len())];
    let (invalid, odd, lost) = (rate(&[0.0, 0.0, 0.005, 0.15]), rate(&[0.0, 0.02, 0.5]), rate(&[0.0, 0.0, 0.01, 0.3]));
    let (gaps, repeats, changes) = (rate(&[0.0, 0.005, 0.05]), rate(&[0.0, 0.0, 0.1]), rate(&[0.03, 0.3, 0.3, 1.0]));
    let packets: Vec<i64> = (0..random.usize(1..=3)).map(|_| [1, 1, 2, 3, 4][random.usize(..5)]).collect();
    let types = policy.exprs.iter().take(policy.timeouts.len()).map(|expr| expr.ty);
    let mut channels: Vec<_> = types.map(|ty| (ty, random.usize(..packets.len()), usual(random, ty))).collect();
    let silent = (random.u8(..8) == 0).then(|| random.usize(..channels.len()));

    let (mut rows, mut tick) = (Vec::new(), random.i64(-20..20));
    for _ in 0..[20, 150, 700][random.usize(..3)] {
        let arrives: Vec<_> = packets.iter().map(|period| tick % period == 0 && random.f64() >= lost).collect();
        let mut samples = Vec::new();
        for (index, (ty, packet, value)) in channels.iter_mut().enumerate() {
            if arrives[*packet] && silent != Some(index) && random.f64() >= lost / 4.0 {
                if random.f64() < changes {
                    *value = if random.f64() < odd { unusual(random, *ty) } else { usual(random, *ty) };
                }
                samples.push((index, (random.f64() >= invalid).then_some(*value)));
            }
        }
        rows.push((tick, samples));
        tick += if random.f64() < gaps { random.i64(2..50) } else { i64::from(random.f64() >= repeats) };
    }
    rows
}

fn unusual(random: &mut Rng, ty: Type) -> Value {
    match (ty, usual(random, ty), random.u8(..16)) {
        (Type::Int, _, 0..4) => {
            Value::Int([i64::MAX, i64::MIN, i64::MAX - 1, 1 << 53, (1 << 53) + 1, -(1 << 62)][random.usize(..6)])
        }
        (_, Value::Real(_), 0) => {
            Value::Real([f64::INFINITY, f64::NEG_INFINITY, 1e18, -1e200, 1e308, -0.0, 5e-324][random.usize(..7)])
        }
        (_, Value::Real(x), 1..4) => Value::Real(if random.bool() { x.next_up() } else { x.next_down() }),
        (_, Value::Real(x), _) => Value::Real(x + random.f64()),
        (_, value, _) => value,
    }
}

/// Rows with equal times as frames: duplicates dropped, and each channel's k-th sample in the k-th frame.
pub fn merge(rows: &[Row]) -> Vec<Row> {
    let mut frames = Vec::new();
    for same_time in rows.chunk_by(|a, b| a.0 == b.0) {
        let mut merged: Vec<Row> = vec![(same_time[0].0, Vec::new())];
        for &(channel, value) in same_time.iter().flat_map(|(_, samples)| samples) {
            let earlier: Vec<_> =
                merged.iter().flat_map(|(_, samples)| samples).filter(|(other, _)| *other == channel).collect();
            if earlier.last().is_none_or(|(_, before)| *before != value) {
                let k = earlier.len();
                merged.resize(merged.len().max(k + 1), (same_time[0].0, Vec::new()));
                merged[k].1.push((channel, value));
            }
        }
        frames.extend(merged);
    }
    frames
}

/// Frames as the engines take them.
pub fn for_engines(policy: &Policy, frames: &[Row]) -> Vec<Frame> {
    let sample = |&(channel, value): &(usize, Option<Value>)| match value {
        None => Sample::INVALID,
        Some(Value::Int(mode)) if policy.exprs[channel].ty == Type::Mode => Sample::Real(mode as f64),
        Some(Value::Int(n)) => n.into(),
        Some(Value::Real(x)) => x.into(),
        Some(Value::Bool(holds)) => holds.into(),
    };
    frames
        .iter()
        .map(|(tick, samples)| (tick * TICK, samples.iter().map(|it| (it.0 as u32, sample(it))).collect()))
        .collect()
}

/// Rows as a CSV file.
pub fn csv(policy: &Policy, rows: &[Row]) -> String {
    let channels = 0..policy.timeouts.len();
    let mut text = channels.clone().fold("time".to_owned(), |text, channel| format!("{text},c{channel}"));
    for (tick, samples) in rows {
        _ = write!(text, "\n{}", *tick as f64 / 4.0);
        for channel in channels.clone() {
            _ = match samples.iter().find(|(own, _)| *own == channel).map(|(_, value)| value) {
                None => write!(text, ","),
                Some(None) => write!(text, ",NaN"),
                Some(Some(Value::Int(mode))) if policy.exprs[channel].ty == Type::Mode => {
                    write!(text, ",{}", MODES[*mode as usize])
                }
                Some(Some(Value::Int(n))) => write!(text, ",{n}"),
                Some(Some(Value::Real(x))) => write!(text, ",{x:?}"),
                Some(Some(Value::Bool(holds))) => write!(text, ",{holds}"),
            };
        }
    }
    text
}

/// Operators' orders from a little before the rows to their end, in order of time.
pub fn orders(random: &mut Rng, policy: &Policy, rows: &[Row]) -> Vec<Order> {
    let ticks = rows[0].0 - 2..=rows[rows.len() - 1].0;
    let count = [0, 0, 3, rows.len() / 5][random.usize(..4)];
    let order = |_| {
        (
            random.i64(ticks.clone()),
            random.usize(..policy.monitors.len()),
            ["enable", "enable", "disable", "reset", "reset"][random.usize(..5)],
        )
    };
    let mut orders: Vec<Order> = (0..count).map(order).collect();
    orders.sort_by_key(|(tick, ..)| *tick);
    orders
}
