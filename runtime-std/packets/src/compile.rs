//! Containers to layouts.

use adp_xtce::{
    Anchor, ContainerId, Database, Entry, Form, Integer, Item, Kind, MAX_DEPTH, ParameterId, Part, Problem, Type,
};
use rustc_hash::FxHashMap;

use crate::codec::encoding;
use crate::condition::{Condition, Count};
use crate::layout::{Node, Place, Run, Step, Switch, fixed_size};
use crate::survey::Survey;
use crate::text::Characters;

/// The most fields and containers in all layouts together, once inclusions are written out.
pub const MAX_STEPS: usize = 4_000_000;
/// How many fields a container or a broken entry counts as, for the memory that it takes.
const HEAVY: usize = 16;

pub struct Compiler<'a> {
    pub database: &'a Database,
    pub survey: &'a Survey,
    pub wanted: &'a [bool],
    /// Until it is known what is depended on, `kept` lists every field.
    pub runs: Vec<Run>,
    /// The parameters that the layouts depend on.
    pub reads: Vec<ParameterId>,
    pub within: Vec<ContainerId>,
    /// How many of those are included, and not inherited.
    pub including: usize,
    pub spent: usize,
}

impl Compiler<'_> {
    pub fn node(&mut self, id: ContainerId, repeated: bool, with_heirs: bool) -> Part<Node> {
        let (container, first_run) = (&self.database[id], self.runs.len());
        self.spend(HEAVY, container.line)?;
        if self.within.contains(&id) || self.within.len() >= MAX_DEPTH {
            return Err(Problem::new(
                container.line,
                format!("`{}` contains itself, or nests too deep", container.name),
            ));
        }
        let bits = container.bits.clone().transpose()?.map(|bits| self.count(&bits, container.line)).transpose()?;
        // An included container brings the entries of its bases, except those that the packet is already in.
        let bases = std::iter::successors(Some(id), |&it| self.database[it].base.clone()?.ok());
        let lineage: Vec<_> = bases.take_while(|base| !self.within.contains(base)).collect();
        let depth = self.within.len();
        self.within.extend(&lineage);
        let mut steps = Vec::new();
        for &part in lineage.iter().rev() {
            steps.extend(self.database[part].base.clone().and_then(Result::err).map(Step::Broken));
            for entry in &self.database[part].entries {
                let done =
                    entry.as_ref().map_err(Clone::clone).and_then(|entry| self.entry(entry, repeated, &mut steps));
                steps.extend(done.err().map(|problem| self.broken(problem)));
            }
        }
        let heirs = self.survey.heirs[id.0].iter().filter(|_| with_heirs);
        let heirs: Part<Vec<_>> = heirs.map(|&heir| self.node(heir, repeated, true)).collect();
        self.within.truncate(depth);
        let mut heirs = heirs?;
        heirs.sort_by_key(|heir| heir.restriction.is_none());

        let mut tested = Vec::new();
        heirs.iter().filter_map(|heir| heir.restriction.as_ref()).for_each(|it| it.reads(&mut tested));
        self.reads.extend(&tested);
        let by_apid = tested.iter().any(|it| self.survey.apids.contains(it));
        let (switch, others) = switch(&heirs);
        Ok(Node {
            container: id,
            restriction: container.restriction.as_ref().map(|it| Condition::of_part(self.database, it)),
            steps,
            bits,
            is_abstract: container.is_abstract && (!heirs.is_empty() || self.including == 0 && self.survey.has_header),
            is_header: by_apid || depth == 0 && !heirs.is_empty() && self.survey.has_header,
            heirs,
            switch,
            others,
            is_wanted: self.runs[first_run..].iter().any(|run| !run.wanted.is_empty()),
        })
    }

    fn spend(&mut self, fields: usize, line: u32) -> Part<()> {
        self.spent += fields;
        let too_many = || Problem::new(line, format!("the containers have more than {MAX_STEPS} fields in all"));
        if self.spent > MAX_STEPS { Err(too_many()) } else { Ok(()) }
    }

    fn broken(&mut self, problem: Problem) -> Step {
        self.spent += HEAVY;
        Step::Broken(problem)
    }

    fn count(&mut self, integer: &Integer, line: u32) -> Part<Count> {
        Count::new(self.database, integer, line).inspect(|count| count.reads(&mut self.reads))
    }

    fn entry(&mut self, entry: &Entry, repeated: bool, steps: &mut Vec<Step>) -> Part<()> {
        let Some(criteria) = &entry.condition else { return self.located(entry, repeated, steps) };
        let (condition, mut body) = (Condition::new(self.database, criteria), Vec::new());
        condition.reads(&mut self.reads);
        let done = self.located(entry, repeated, &mut body);
        body.extend(done.err().map(|problem| self.broken(problem)));
        steps.push(Step::If(condition, body));
        Ok(())
    }

    fn located(&mut self, entry: &Entry, repeated: bool, steps: &mut Vec<Step>) -> Part<()> {
        match &entry.location {
            None | Some((Anchor::Previous, Integer::Fixed(0))) => {}
            Some((Anchor::End, before)) => {
                let mut body = Vec::new();
                self.repeats(entry, repeated, &mut body)?;
                let varies = || Problem::new(entry.line, "an entry at `containerEnd` must have a fixed size");
                let bits = fixed_size(&self.runs, &body).ok_or_else(varies)?;
                steps.push(Step::Trailer(self.count(before, entry.line)?, bits, body));
                return Ok(());
            }
            Some((anchor, place)) => steps.push(Step::Seek(*anchor, self.count(place, entry.line)?)),
        }
        self.repeats(entry, repeated, steps)
    }

    fn repeats(&mut self, entry: &Entry, repeated: bool, steps: &mut Vec<Step>) -> Part<()> {
        let Some((count, gap)) = &entry.repeat else { return self.item(entry, repeated, steps) };
        let mut body = Vec::new();
        self.item(entry, true, &mut body)?;
        steps.push(Step::Repeat(self.count(count, entry.line)?, self.count(gap, entry.line)?, body));
        Ok(())
    }

    fn item(&mut self, entry: &Entry, repeated: bool, steps: &mut Vec<Step>) -> Part<()> {
        match entry.item {
            Item::Parameter(id, ref lengths) => self.field(id, self.database.type_of(id)?, lengths, repeated, steps),
            Item::Container(id) => {
                // Only an abstract container stands for its heirs, and not in one of them.
                let is_ancestor = self.within.iter().any(|it| self.survey.heirs[id.0].contains(it));
                self.including += 1;
                let node = self.node(id, repeated, self.database[id].is_abstract && !is_ancestor);
                self.including -= 1;
                steps.push(Step::Include(Box::new(node?)));
                Ok(())
            }
        }
    }

    fn field(
        &mut self,
        id: ParameterId,
        ty: &Type,
        lengths: &[Integer],
        repeated: bool,
        steps: &mut Vec<Step>,
    ) -> Part<()> {
        self.spend(1, ty.line)?;
        match &ty.kind {
            Ok(Kind::Aggregate(_)) => self.database[id]
                .members
                .iter()
                .try_for_each(|&member| self.field(member, self.database.type_of(member)?, &[], repeated, steps)),
            Ok(Kind::Array(element, own)) => {
                crate::codec::element_type(self.database, id)?;
                let lengths = if lengths.is_empty() { own } else { lengths };
                if !(1..=8).contains(&lengths.len()) {
                    return Err(Problem::new(ty.line, format!("the array `{}` needs 1 to 8 dimensions", ty.name)));
                }
                let mut body = Vec::new();
                self.field(id, &self.database[*element], &[], true, &mut body)?;
                for length in lengths.iter().rev() {
                    body = vec![Step::Repeat(self.count(length, ty.line)?, Count::Fixed(0), body)];
                }
                steps.append(&mut body);
                Ok(())
            }
            _ => self.scalar(id, ty, repeated, steps),
        }
    }

    fn scalar(&mut self, parameter: ParameterId, ty: &Type, repeated: bool, steps: &mut Vec<Step>) -> Part<()> {
        let (encoding, next) = (encoding(ty)?, self.runs.len());
        let size = match &encoding.form {
            Form::Number(bits, _) => Ok(Count::Fixed((*bits).into())),
            Form::Binary(bits) | Form::Text(adp_xtce::Text { bits: Some(bits), .. }) => Ok(self.count(bits, ty.line)?),
            Form::Text(text) => Err(Characters::new(text, encoding)?),
        };
        let (step, bits) = match size {
            Ok(Count::Fixed(bits @ 0..0x1_0000_0000)) => (Step::Fixed(next), Some(bits as usize)),
            Ok(count) => (Step::Sized(next, count), None),
            Err(characters) => (Step::Delimited(next, characters), None),
        };
        let run = match steps.last() {
            Some(&Step::Fixed(run)) if bits.is_some() => &mut self.runs[run],
            _ => {
                steps.push(step);
                self.runs.push(Run { repeated, ..Run::default() });
                &mut self.runs[next]
            }
        };
        let place = Place { parameter, offset: run.bits, bits };
        run.bits += bits.unwrap_or(0);
        run.kept.push(place);
        run.wanted.extend(self.wanted[parameter.0].then_some(place));
        Ok(())
    }
}

fn switch(heirs: &[Node]) -> (Switch, Vec<usize>) {
    let mut tables = FxHashMap::<ParameterId, FxHashMap<i128, Vec<usize>>>::default();
    for (index, heir) in heirs.iter().enumerate() {
        for (parameter, value) in heir.restriction.iter().flat_map(Condition::demands) {
            tables.entry(parameter).or_default().entry(value).or_default().push(index);
        }
    }
    let best =
        tables.into_iter().max_by_key(|(parameter, table)| (table.len(), *parameter)).filter(|it| it.1.len() > 2);
    let mut in_switch = vec![false; heirs.len()];
    best.iter().flat_map(|it| it.1.values().flatten()).for_each(|&heir| in_switch[heir] = true);
    (best, (0..heirs.len()).filter(|&heir| !in_switch[heir]).collect())
}
