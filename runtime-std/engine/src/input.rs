//! What goes into an engine: samples, frames and batches.

use std::ops::Range;

use adp_embedded::{NEVER, Raw, Time, Value};
use adp_program::{Program, Type};

use crate::formula::Slot;

/// One sample, in its channel's unit.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Sample {
    /// For any channel but an `int`: a quantity, an enum's number, or 0 or 1 for a `bool`.
    /// NaN is an invalid sample, on any channel.
    Real(f64),
    /// For an `int` channel, or one with a `raw` integer type, which it must fit.
    Int(i64),
}

impl Sample {
    /// A sample that arrived but cannot be believed. It makes its channel unknown.
    pub const INVALID: Self = Self::Real(f64::NAN);

    /// Whether it has the value of another, and so is a duplicate if it also has its time.
    #[inline]
    pub fn repeats(self, other: Self) -> bool {
        self == other || self.value() == other.value()
    }

    #[inline(always)]
    pub(crate) fn slot(self) -> Slot {
        match self {
            Self::Real(real) => Slot { real, int: 0 },
            Self::Int(int) => Slot { real: int as f64, int },
        }
    }

    /// Its 64 bits, whichever kind it is.
    #[inline(always)]
    pub(crate) fn bits(self) -> u64 {
        match self {
            Self::Real(real) => real.to_bits(),
            Self::Int(int) => int as u64,
        }
    }

    /// As the shared logic holds it.
    #[inline]
    pub fn value(self) -> Value {
        match self {
            Self::Real(x) => Value::real(x),
            Self::Int(n) => Value::int(n),
        }
    }
}

impl From<f64> for Sample {
    fn from(x: f64) -> Self {
        Self::Real(x)
    }
}

impl From<i64> for Sample {
    fn from(n: i64) -> Self {
        Self::Int(n)
    }
}

impl From<bool> for Sample {
    fn from(holds: bool) -> Self {
        Self::Real(holds.into())
    }
}

/// A column of samples of one channel.
#[derive(Clone, Copy, Debug)]
pub enum Samples<'a> {
    /// As [`Sample::Real`].
    Real(&'a [f64]),
    /// As [`Sample::Int`].
    Int {
        /// The samples.
        values: &'a [i64],
        /// Which of them are valid; `None` if all are.
        valid: Option<&'a [bool]>,
    },
}

impl Samples<'_> {
    #[inline]
    pub(crate) fn get(&self, row: usize) -> Sample {
        match *self {
            Self::Real(values) => Sample::Real(values[row]),
            Self::Int { valid: Some(valid), .. } if !valid[row] => Sample::INVALID,
            Self::Int { values, .. } => Sample::Int(values[row]),
        }
    }
}

/// Many frames, as columns.
#[derive(Clone, Debug, Default)]
pub struct Batch<'a> {
    /// The time of each frame, never falling. Equal times are separate frames.
    pub times: &'a [Time],
    /// The channels, in groups that are sampled together. A channel may be in one group at most.
    pub groups: Vec<Group<'a>>,
}

/// Channels that have their samples in the same frames.
#[derive(Clone, Debug)]
pub struct Group<'a> {
    /// Those frames, as rising indices into [`Batch::times`]; `None` for all of them.
    pub frames: Option<&'a [u32]>,
    /// Each channel's index, and its sample in each of those frames.
    pub columns: Vec<(u32, Samples<'a>)>,
}

/// Why a frame or a batch was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum InputError {
    #[error("the frame or order at {0} ns is older than the one before it, or past the end of time")]
    Time(Time),
    #[error("there is no channel {0}")]
    NoSuchChannel(u32),
    #[error("there is no monitor {0}")]
    NoSuchMonitor(u32),
    #[error("the batch does not have those frames")]
    NoSuchFrames,
    #[error("channel {0} was given an integer where it takes a real, or the reverse")]
    WrongType(u32),
    #[error("channel {0} was given {1}, which its raw type cannot hold")]
    OutOfRange(u32, i64),
    #[error("channel {0} is in the frame or the batch twice")]
    Repeated(u32),
    #[error("the column of channel {0} is not as long as its group")]
    BadColumn(u32),
    #[error("the frames of group {0} do not rise, or are not in the batch")]
    BadFrames(usize),
    /// An engine that runs elsewhere has failed, perhaps part of the way, and takes no more.
    #[error("{0}")]
    Engine(String),
}

#[inline]
pub(crate) fn check_time(last: Option<Time>, time: Time) -> Result<(), InputError> {
    if time == NEVER || last.is_some_and(|last| time < last) { Err(InputError::Time(time)) } else { Ok(()) }
}

/// Checks an integer against a channel's type on the wire. Any 64 bits are a `u64`.
#[inline]
fn check_raw(channel: u32, raw: Option<Raw>, int: i64) -> Result<(), InputError> {
    let fits = raw.is_none_or(|raw| raw == Raw::Unsigned(64) || raw.int(int.into()).is_some());
    if fits { Ok(()) } else { Err(InputError::OutOfRange(channel, int)) }
}

/// Checks an order against the time of the last frame or order.
pub fn check_order(program: &Program, last: Option<Time>, time: Time, monitor: u32) -> Result<(), InputError> {
    program.monitors.get(monitor as usize).ok_or(InputError::NoSuchMonitor(monitor))?;
    check_time(last, time)
}

/// Whether some samples are reals of consecutive channels that take reals, as a row's or a packet's mostly are. Such
/// samples need no other check.
#[inline]
pub(crate) fn is_run(is_int: &[bool], samples: &[(u32, Sample)]) -> bool {
    let (Some(&(first, _)), Some(&(last, _))) = (samples.first(), samples.last()) else { return false };
    let Some(ints) = is_int.get(first as usize..=last as usize).filter(|ints| ints.len() == samples.len()) else {
        return false;
    };
    let mut due = first.wrapping_sub(1);
    let mut follows = |&(channel, sample): &(u32, Sample)| {
        due = due.wrapping_add(1);
        channel == due && matches!(sample, Sample::Real(_))
    };
    // Four at a time, so that the loop itself costs little.
    let (fours, rest) = samples.as_chunks::<4>();
    !ints.iter().fold(false, |any, int| any | int)
        && fours.iter().all(|four| four.iter().all(&mut follows))
        && rest.iter().all(follows)
}

/// Checks a frame against the time of the last one. `is_int` has an entry for each channel.
#[inline]
pub fn check_frame(
    program: &Program,
    is_int: &[bool],
    last: Option<Time>,
    time: Time,
    samples: &[(u32, Sample)],
) -> Result<(), InputError> {
    check_time(last, time)?;
    if is_run(is_int, samples) {
        return Ok(());
    }
    let (mut least, mut rising) = (0, true);
    for &(channel, sample) in samples {
        match is_int.get(channel as usize) {
            Some(&int) if int == matches!(sample, Sample::Int(_)) || !sample.value().is_known() => {}
            Some(_) => return Err(InputError::WrongType(channel)),
            None => return Err(InputError::NoSuchChannel(channel)),
        }
        if let Sample::Int(int) = sample {
            check_raw(channel, program.channels[channel as usize].raw, int)?;
        }
        (rising, least) = (rising & (channel >= least), channel + 1);
    }
    if rising {
        return Ok(());
    }
    let mut channels: Vec<_> = samples.iter().map(|(channel, _)| *channel).collect();
    channels.sort_unstable();
    channels.windows(2).find(|pair| pair[0] == pair[1]).map_or(Ok(()), |pair| Err(InputError::Repeated(pair[0])))
}

/// The least and the greatest of some rows' valid samples and 0, which every raw type holds.
fn extremes(values: &[i64], valid: Option<&[bool]>, rows: Range<usize>) -> (i64, i64) {
    let widen = |(low, high): (i64, i64), int: i64| (low.min(int), high.max(int));
    let values = || values[rows.clone()].iter().copied();
    crate::simd::wide(
        #[inline(always)]
        || match valid {
            None => values().fold((0, 0), widen),
            Some(valid) => {
                values().zip(&valid[rows.clone()]).map(|(int, &valid)| if valid { int } else { 0 }).fold((0, 0), widen)
            }
        },
    )
}

impl<'a> Group<'a> {
    /// The group's rows that belong to these frames.
    pub(crate) fn rows(&self, frames: &Range<usize>) -> Range<usize> {
        let row = |frame: usize| self.frames.map_or(frame, |own| own.partition_point(|&own| (own as usize) < frame));
        row(frames.start)..row(frames.end)
    }
}

impl<'a> Batch<'a> {
    /// A batch in which every one of the channels has a sample in every frame.
    pub fn dense(times: &'a [Time], columns: impl IntoIterator<Item = (u32, &'a [f64])>) -> Self {
        let columns = columns.into_iter().map(|(channel, values)| (channel, Samples::Real(values))).collect();
        Self { times, groups: vec![Group { frames: None, columns }] }
    }

    /// Checks it against a program, and some of its frames against the time of the frame before them.
    pub fn check(&self, program: &Program, frames: Range<usize>, last: Option<Time>) -> Result<(), InputError> {
        let times = self.times.get(frames.clone()).ok_or(InputError::NoSuchFrames)?;
        if let Some(pair) = times.windows(2).find(|pair| pair[1] < pair[0]) {
            return Err(InputError::Time(pair[1]));
        }
        times.first().into_iter().chain(times.last()).try_for_each(|&time| check_time(last, time))?;
        let mut seen = vec![false; program.channels.len()];
        for (index, group) in self.groups.iter().enumerate() {
            if let Some(frames) = group.frames
                && !(frames.is_sorted_by(|a, b| a < b)
                    && frames.last().is_none_or(|&last| (last as usize) < self.times.len()))
            {
                return Err(InputError::BadFrames(index));
            }
            let rows = group.frames.map_or(self.times.len(), <[u32]>::len);
            for &(channel, samples) in &group.columns {
                let declared = program.channels.get(channel as usize).ok_or(InputError::NoSuchChannel(channel))?;
                let (int, fits) = match samples {
                    Samples::Real(values) => (false, values.len() == rows),
                    Samples::Int { values, valid } => {
                        (true, values.len() == rows && valid.is_none_or(|it| it.len() == rows))
                    }
                };
                if int != (declared.ty == Type::Int) {
                    return Err(InputError::WrongType(channel));
                }
                if std::mem::replace(&mut seen[channel as usize], true) {
                    return Err(InputError::Repeated(channel));
                }
                if !fits {
                    return Err(InputError::BadColumn(channel));
                }
                if let (Samples::Int { values, valid }, Some(_)) = (samples, declared.raw) {
                    let (low, high) = extremes(values, valid, group.rows(&frames));
                    check_raw(channel, declared.raw, low).and(check_raw(channel, declared.raw, high))?;
                }
            }
        }
        Ok(())
    }

    /// Some frames of a batch that has passed [`Self::check`], one at a time.
    pub fn frames(&self, range: Range<usize>) -> Frames<'_> {
        Frames {
            rows: self.groups.iter().map(|group| group.rows(&range).start).collect(),
            batch: self,
            range,
            samples: Vec::new(),
        }
    }
}

/// See [`Batch::frames`].
#[derive(Debug)]
pub struct Frames<'a> {
    batch: &'a Batch<'a>,
    range: Range<usize>,
    /// The next row of each group.
    rows: Vec<usize>,
    samples: Vec<(u32, Sample)>,
}

impl Frames<'_> {
    /// The time and the samples of the next frame.
    pub fn take(&mut self) -> Option<(Time, &[(u32, Sample)])> {
        let frame = self.range.next()?;
        self.samples.clear();
        for (group, row) in self.batch.groups.iter().zip(&mut self.rows) {
            if group.frames.is_none_or(|frames| frames.get(*row) == Some(&(frame as u32))) {
                self.samples.extend(group.columns.iter().map(|(channel, samples)| (*channel, samples.get(*row))));
                *row += 1;
            }
        }
        Some((self.batch.times[frame], &self.samples))
    }
}
