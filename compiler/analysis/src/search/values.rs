//! The samples that a search tries.

use adp_embedded::{NodeId, Value};
use adp_program::{Program, Type};

use crate::logic::{Id, Logic, Origin};

/// The most rows that a search tries.
const MAX_ROWS: usize = 400;

/// For each channel of a program, a valid sample from each stretch of values that its monitors tell apart.
pub struct Values {
    /// By channel.
    pub of: Vec<Vec<Value>>,
    /// By channel: the first that has its name. They are always given the same samples.
    firsts: Vec<usize>,
    /// Rows in which some line holds, or none does.
    telling: Vec<Vec<Option<Value>>>,
}

impl Values {
    /// The program should be a cone.
    pub fn new(program: &Program) -> Self {
        let (mut logic, mut goals) = (Logic::new(program), Vec::new());
        for index in 0..program.monitors.len() {
            let judged = logic.judge(index);
            let lines = judged.lines.iter().map(|(_, [line, _])| *line);
            let any = logic.any(lines.clone());
            goals.extend(lines.chain([logic.not(any)]).take(40));
        }
        goals.extend(
            program
                .commands
                .iter()
                .filter_map(|it| it.safeguards.requires)
                .map(|node| logic.value(node))
                .collect::<Vec<Id>>(),
        );
        (0..program.channels.len() as NodeId).for_each(|channel| _ = logic.value(channel));
        let candidates = logic.candidates(&Vec::from_iter(0..logic.terms.len()), true);

        let channels = &program.channels;
        let is_twin =
            |a: &adp_program::Channel, b: &adp_program::Channel| a.name == b.name && a.ty.kind() == b.ty.kind();
        let firsts: Vec<_> =
            channels.iter().map(|own| channels.iter().position(|other| is_twin(own, other)).unwrap_or(0)).collect();
        let channel_of = |index: usize| {
            if let Origin::Sample(channel) = logic.variables[index].origin {
                Some(firsts[channel as usize])
            } else {
                None
            }
        };
        let owners: Vec<_> = (0..logic.variables.len()).map(channel_of).collect();
        // A test cannot write an infinity.
        let is_usable = |channel: usize, value: &Value| {
            value.is_known() && (channels[channel].ty == Type::Int || value.as_real().is_finite())
        };
        let mut of = vec![Vec::new(); channels.len()];
        for (channel, values) in
            owners.iter().zip(&candidates).filter_map(|(channel, values)| Some(((*channel)?, values)))
        {
            let new: Vec<_> =
                values.iter().filter(|value| is_usable(channel, value) && !of[channel].contains(*value)).collect();
            of[channel].extend(new);
        }
        let row = |goal: &Id| {
            let mut row: Vec<_> = of.iter().map(|values: &Vec<Value>| values.first().copied()).collect();
            for (channel, value) in
                owners.iter().zip(logic.solve([*goal]).values()?).filter_map(|(channel, value)| channel.zip(value))
            {
                row[channel] = Some(value).filter(|value| is_usable(channel, value));
            }
            Some(row)
        };
        let is_small = of
            .iter()
            .try_fold(1usize, |rows, values| rows.checked_mul(values.len() + 2))
            .is_some_and(|rows| rows <= MAX_ROWS);
        let telling = if is_small { Vec::new() } else { goals.iter().take(MAX_ROWS / 4).filter_map(row).collect() };
        Self { of, firsts, telling }
    }

    /// Gives channels of one name the sample of the first.
    pub fn spread(&self, row: &[Option<Value>]) -> Vec<Option<Value>> {
        self.firsts.iter().map(|&first| row[first]).collect()
    }

    /// Every combination of a value, no sample and an invalid one, those with values first; or if that is too many, a
    /// selection.
    pub fn rows(&self) -> Vec<Vec<Option<Value>>> {
        let options = |values: &Vec<Value>| {
            let others = [None, Some(Value::UNKNOWN)].into_iter().take(if values.is_empty() { 1 } else { 2 });
            values.iter().copied().map(Some).chain(others).collect()
        };
        let options: Vec<Vec<_>> = self.of.iter().map(options).collect();
        let count =
            options.iter().try_fold(1usize, |rows, own| rows.checked_mul(own.len())).filter(|&rows| rows <= MAX_ROWS);
        let mut random = fastrand::Rng::with_seed(1);
        let row = |mut number: usize| {
            let pick = |own: &Vec<Option<Value>>| match count {
                Some(_) => {
                    let digit = number % own.len();
                    number /= own.len();
                    own[digit]
                }
                // Channels that are alike, such as a majority's, often need alike values.
                None if number < 16 => own[number % own.len()],
                None => {
                    let among = if random.u8(..4) == 0 { own.len() } else { own.len().saturating_sub(2).max(1) };
                    own[random.u32(..among as u32) as usize]
                }
            };
            options.iter().map(pick).collect::<Vec<_>>()
        };
        let mut rows: Vec<_> = self
            .telling
            .iter()
            .cloned()
            .chain((0..count.unwrap_or(MAX_ROWS - self.telling.len())).map(row))
            .map(|row| self.spread(&row))
            .collect();
        rows.sort_by_key(|row| {
            row.iter().map(|sample| sample.map_or(1, |value| 2 * usize::from(!value.is_known()))).sum::<usize>()
        });
        let mut seen = rustc_hash::FxHashSet::default();
        rows.retain(|row| seen.insert(row.clone()));
        rows
    }
}
