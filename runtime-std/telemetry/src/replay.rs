//! The files of one recording to batches in time order.
//!
//! Rows go straight through for as long as they are in order, which for most files is to the end. From the first that
//! is not, they are held and sorted. If one belongs before what has gone through, the replay starts again.

use adp_embedded::Time;
use adp_engine::Batch;
use adp_program::Program;

use crate::block::Block;
use crate::fleet::pick::Picker;
use crate::quality::{Fault, Quality};
use crate::sort::Sorter;
use crate::source::{self, Source};
use crate::{Clock, Input, Options, ReadError, Recording, warnings};

/// The files of one recording, and how to read them.
#[derive(Clone, Copy)]
pub struct Telemetry<'a> {
    /// They are merged by time. Rows with equal times come in this order.
    pub inputs: &'a [Input],
    /// What has been said about them.
    pub options: &'a Options,
}

impl Telemetry<'_> {
    /// What its times count from, as its first rows show.
    pub fn clock(self, program: &Program) -> Result<Clock, ReadError> {
        let (_, inputs) = Picker::new(self.inputs, self.options)?;
        let first = inputs.first().ok_or(ReadError::NoRows)?;
        Ok(source::open(first, program, self.options).map_err(|error| error.within(first))?.clock())
    }

    /// Gives every frame, in time order, to something that `start` makes, and returns that.
    ///
    /// If the files turn out to need sorting, the first such thing is dropped and another is made, so it must keep
    /// its results to itself. `warn` is told once of whatever was not used as it stood.
    pub fn replay<'p, S, E: From<ReadError>>(
        self,
        program: &'p Program,
        mut start: impl FnMut(Clock) -> Result<S, E>,
        mut deliver: impl FnMut(&mut S, &Batch) -> Result<(), E>,
        mut warn: impl FnMut(&str),
    ) -> Result<(S, Recording<'p>), E> {
        let mut sorts = false;
        loop {
            let (picker, inputs) = Picker::new(self.inputs, self.options)?;
            let first = inputs.first().ok_or(ReadError::NoRows)?;
            let source = source::open(first, program, self.options).map_err(|error| error.within(first))?;
            let (mut state, mut failure) = (start(source.clock())?, None);
            // Files that share the channels out will overlap in time.
            sorts |= inputs.len() > 1 && !source.missing().is_empty();
            let mut pass = Pass {
                recording: Recording::new(program, source.clock()),
                sorter: sorts.then(|| Sorter::new(program)),
                qualities: Vec::new(),
                deliver: &mut |batch| {
                    deliver(&mut state, batch).map_err(|error| {
                        failure = Some(error);
                        ReadError::Stopped
                    })
                },
            };
            let outcome = pass.run(Telemetry { inputs: &inputs, ..self }, picker, source);
            let Pass { recording, qualities, .. } = pass;
            match (outcome, failure) {
                (_, Some(failure)) => return Err(failure),
                (Err(ReadError::Stopped), None) => sorts = true,
                (outcome, None) => {
                    for (input, quality) in inputs.iter().zip(&qualities) {
                        let name = input.name().display();
                        warnings::of_file(program, quality, &qualities)
                            .iter()
                            .for_each(|it| warn(&format!("{name}: {it}")));
                    }
                    outcome?;
                    let own =
                        if let [only] = &inputs[..] { format!("{}: ", only.name().display()) } else { String::new() };
                    warnings::of_recording(&recording, &qualities).iter().for_each(|it| warn(&format!("{own}{it}")));
                    return Ok((state, recording));
                }
            }
        }
    }
}

/// One reading of all the files. It ends with [`ReadError::Stopped`] if it must start again and sort.
struct Pass<'p, 'd> {
    recording: Recording<'p>,
    sorter: Option<Sorter>,
    qualities: Vec<Quality>,
    deliver: &'d mut dyn FnMut(&Batch) -> Result<(), ReadError>,
}

impl<'p> Pass<'p, '_> {
    fn run(&mut self, telemetry: Telemetry, mut picker: Picker, first: Box<dyn Source + 'p>) -> Result<(), ReadError> {
        let Telemetry { inputs, options } = telemetry;
        let (mut missing, mut first) = (first.missing().to_vec(), Some(first));
        for (index, input) in inputs.iter().enumerate() {
            let source = first.take().map_or_else(|| source::open(input, self.recording.program, options), Ok);
            let source = source.map_err(|error| error.within(input))?;
            missing.retain(|(channel, _)| source.missing().binary_search_by_key(channel, |it| it.0).is_ok());
            if index + 1 == inputs.len() && !missing.is_empty() && !options.allow_missing {
                let error = ReadError::Missing(missing.into_iter().map(|(_, problem)| problem).collect(), inputs.len());
                return Err(if inputs.len() == 1 { error.within(input) } else { error });
            }
            if !source.missing().is_empty() && source.missing().len() == self.recording.program.channels.len() {
                let lacks = source.missing().iter().map(|(channel, _)| *channel).collect();
                let notes =
                    vec![format!("it is not used, since it has no channel of the policy: {}", source.missing()[0].1)];
                self.qualities.push(Quality { lacks, notes, is_unused: true, ..Quality::default() });
                continue;
            }
            self.file(index, &mut picker, source).map_err(|error| error.within(input))?;
        }
        picker.finish()?;
        if let Some(sorter) = self.sorter.take() {
            sorter.finish(&mut |rows| self.recording.push(rows, self.deliver))?;
        }
        match self.recording.span() {
            Some(_) => self.recording.finish(self.deliver),
            None => Err(ReadError::NoRows.within(&inputs[0])),
        }
    }

    fn file(&mut self, index: usize, picker: &mut Picker, source: Box<dyn Source + 'p>) -> Result<(), ReadError> {
        let (clock, own) = (self.recording.clock(), source.clock());
        let mut order = Order { clock, wraps: source.has_times_of_day(), ..Order::default() };
        let mut quality = picker.read(source, self.recording.program, &mut |rows| {
            if rows.times.is_empty() {
                return Ok(());
            }
            if own != clock {
                let (own, theirs) = (own.form(), clock.form());
                return Err(ReadError::Other(format!("a time here is {own}, but in the first file it is {theirs}")));
            }
            let is_sorted = order.observe(rows)?;
            let earliest = if is_sorted { rows.times.first() } else { rows.times.iter().min() };
            if self.recording.span().is_some_and(|(_, last)| earliest < Some(&last)) {
                return Err(ReadError::Stopped);
            }
            if is_sorted && self.sorter.is_none() {
                return self.recording.push(rows, self.deliver);
            }
            let sorter = self.sorter.get_or_insert_with(|| Sorter::new(self.recording.program));
            sorter.push(rows, index, order.is_newest_first == Some(true))
        })?;
        quality.append(order.quality, 0);
        let verdict = quality.verdict();
        self.qualities.push(quality);
        verdict
    }
}

/// The order of the rows in one file.
#[derive(Default)]
struct Order {
    clock: Clock,
    wraps: bool,
    last: Option<Time>,
    /// Told from the first rows.
    is_newest_first: Option<bool>,
    quality: Quality,
}

impl Order {
    /// Notes each step against the file's direction, and tells whether these rows are oldest first.
    fn observe(&mut self, rows: &Block) -> Result<bool, ReadError> {
        let (times, clock) = (&rows.times[..], self.clock);
        let steps = || times.iter().zip(&times[1..]);
        let is_sorted = rows.all_steps(|before, after| before <= after);
        let is_newest_first = *self.is_newest_first.get_or_insert_with(|| {
            !is_sorted && steps().map(|(before, after)| before.cmp(after) as i64).sum::<i64>() > 0
        });
        let before = std::mem::replace(&mut self.last, times.last().copied()).unwrap_or(times[0]);
        if is_sorted && before <= times[0] && !is_newest_first {
            return Ok(true);
        }
        for ((&before, &time), &line) in [before].iter().chain(times).zip(times).zip(&rows.lines) {
            if time == before || (time < before) == is_newest_first {
                continue;
            }
            if self.wraps && time.abs_diff(before) > 12 * 3600 * crate::clock::SECOND {
                let what =
                    "the time of day passes midnight, so the order of the rows cannot be told; add a `date` column";
                return Err(ReadError::Line { line, what: what.into() });
            }
            self.quality.note(Fault::OutOfOrder, line, || format!("{} after {}", clock.show(time), clock.show(before)));
        }
        Ok(is_sorted && !is_newest_first)
    }
}
