//! What feeds each channel.

use adp_board_file::{BoardFile, Register};
use adp_embedded::{Raw, Value};
use adp_program::{Channel, Program, Type};
use adp_units::{Ratio, Unit};
use num_traits::ToPrimitive;

use crate::Board;
use crate::misfit::{About, Misfit};
use crate::transfer::Transfer;

/// How far a calibration's gain may be from the datasheet's: room for a trim, and none for a wrong unit.
const TRIM: f64 = 0.05;

/// Where a channel's samples come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Feed {
    /// A register of the sensor with this index.
    Register { sensor: usize, register: Register, scale: Scale },
    /// The logic input with this index.
    Input(usize),
    /// Whoever is on the link.
    Link,
}

/// How a register's counts become a sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Scale {
    /// They are the sample, as an integer.
    Counts,
    /// A real, rounded once as a literal is: 2640 counts are exactly `3.3 V`.
    Real { times: u32, over: u32 },
}

impl Scale {
    /// The sample for some counts.
    pub fn sample(self, counts: i32) -> Value {
        match self {
            Self::Counts => Value::int(counts.into()),
            Self::Real { times, over } => Value::real(f64::from(counts) * f64::from(times) / f64::from(over)),
        }
    }
}

/// What is wrong, and what to do.
type Bound<T> = Result<T, (String, String)>;

pub(crate) fn bind(program: &Program, board: &Board, misfits: &mut Vec<Misfit>) -> Vec<Feed> {
    let each = (0..program.channels.len()).map(|index| {
        feed(program, board, index).unwrap_or_else(|(message, help)| {
            misfits.push(Misfit { about: About::Channel(index), message, help });
            Feed::Link
        })
    });
    each.collect()
}

fn feed(program: &Program, Board { file, strict }: &Board, index: usize) -> Bound<Feed> {
    let channel = &program.channels[index];
    let name = channel.from.as_ref().unwrap_or(&channel.name);
    let register = file.sensors.iter().enumerate().find_map(|(sensor, it)| {
        it.channels.iter().position(|own| own == name).map(|register| (sensor, Register::ALL[register]))
    });
    let feed = if let Some((sensor, register)) = register {
        Feed::Register { sensor, register, scale: scale(program, index, register)? }
    } else if let Some(input) = file.inputs.iter().position(|input| input.name == *name) {
        if !matches!((&channel.ty, channel.raw), (Type::Bool, None)) {
            return Err((format!("`{}` is a logic input", channel.name), "make it a `bool`, without `raw`".into()));
        }
        Feed::Input(input)
    } else if !strict || file.link_channels.contains(name) {
        return Ok(Feed::Link);
    } else {
        let sampled = file.sensors.iter().flat_map(|it| &it.channels).chain(file.inputs.iter().map(|it| &it.name));
        let nearest = sampled.min_by_key(|own| strsim::osa_distance(&own.to_lowercase(), &name.to_lowercase()));
        let example = nearest.map(|own| format!("name one that it samples, such as {own:?}, or ")).unwrap_or_default();
        let help = format!("{example}add {name:?} to the `channels` of the board's `[link]`");
        return Err((format!("nothing on the board `{}` feeds `{name}`", file.name), help));
    };
    timing(channel, program.nodes[index].imm, file).map(|()| feed)
}

/// Windows, models and `persist N samples` would mean something else at another period.
fn timing(channel: &Channel, stale_after: i64, board: &BoardFile) -> Bound<()> {
    let ms = |time: i64| format!("{} ms", time as f64 / 1e6);
    let fault = match channel.every {
        Some(every) if every != board.period => format!("expects a sample every {}", ms(every)),
        _ if (1..board.period).contains(&stale_after) => format!("goes stale after {}", ms(stale_after)),
        _ => return Ok(()),
    };
    let period = ms(board.period);
    Err((
        format!("`{}` {fault}, but the board `{}` samples every {period}", channel.name, board.name),
        format!("say `every {period}`, or change the board's `period`"),
    ))
}

/// The size of a count in a unit, if that measures the same thing as the register.
fn count_in(unit: &str, register: Register) -> Option<Ratio> {
    let (own, counts) = register.counts_in();
    let (own, unit) = (Unit::parse(own).ok()?, Unit::parse(unit).ok()?);
    (own.converts_to(&unit) && unit.has_true_zero()).then(|| own.size_in(&unit) / Ratio::from_integer(counts.into()))
}

fn scale(program: &Program, index: usize, register: Register) -> Bound<Scale> {
    let Channel { name, ty, raw, reading, .. } = &program.channels[index];
    let (what, (unit, counts)) = (register.name(), register.counts_in());
    let wire = if register == Register::Current { Raw::Signed(16) } else { Raw::Unsigned(16) };
    let wrong = |fault: String| {
        let step = 1000.0 / f64::from(counts);
        let help = format!(
            "declare it in `{unit}` or `m{unit}`, either without `raw`, or with `raw {wire} calibrate polynomial [0 {unit}, {step} m{unit}]`"
        );
        (format!("`{name}` is fed by an INA260's {what}, {fault}"), help)
    };
    let size = |unit: &str| count_in(unit, register).ok_or_else(|| wrong(format!("which is not in `{unit}`")));
    let Some(raw) = raw else {
        let unit = match ty {
            Type::Real(unit) if !unit.is_empty() => unit,
            _ => return Err(wrong("and has no unit".into())),
        };
        let size = size(unit)?;
        let parts = size.numer().to_u32().zip(size.denom().to_u32());
        let (times, over) = parts.ok_or_else(|| wrong(format!("for which `{unit}` is too large or too small")))?;
        return Ok(Scale::Real { times, over });
    };
    if *raw != wire && (register, *raw) != (Register::Voltage, Raw::Signed(16)) {
        return Err(wrong(format!("whose counts are `{wire}`, not `{raw}`")));
    }
    let calibrated = reading.as_ref().and_then(|term| match &term.ty {
        Type::Real(unit) if !["", "counts"].contains(&unit.as_str()) => Some((term.node, unit)),
        _ => None,
    });
    if let Some((node, unit)) = calibrated {
        let right = size(unit)?.to_f64().unwrap_or(f64::NAN);
        let Some(gain) = gain(Transfer::new(program, index as u32, node), register) else {
            return Err(wrong("of whose values it takes hardly any as valid".into()));
        };
        if !(1.0 - TRIM..=1.0 + TRIM).contains(&(gain / right)) {
            return Err(wrong(format!("where a count is {right} {unit}, not {} {unit}", gain as f32)));
        }
    }
    Ok(Scale::Counts)
}

/// The slope from the least valid count to the greatest.
fn gain(mut transfer: Transfer, register: Register) -> Option<f64> {
    let points = register.counts().map(|counts| (f64::from(counts), transfer.at(Value::int(counts.into())).as_real()));
    let mut valid = points.filter(|(_, value)| !value.is_nan());
    let (first, last) = (valid.next()?, valid.next_back()?);
    Some((last.1 - first.1) / (last.0 - first.0))
}
