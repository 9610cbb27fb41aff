//! The fields that packets have, and the making of a decoder for some of them.

use std::io::Read;
use std::sync::Arc;

use adp_xtce::{Database, ParameterId, Part, Type};

use crate::codec::{self, Codec};
use crate::compile::Compiler;
use crate::condition::constant;
use crate::layout::{Node, Run};
use crate::memory::{Memory, Slot};
use crate::names::{self, Index};
use crate::survey::Survey;
use crate::time::Timer;
use crate::{Capture, Decoder, Error, Field, MAX_STEPS, Timing, Value};

/// What a user can say about packets. The default suits most captures.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The bytes before each packet.
    pub prefix: u16,
    /// The only APIDs to use, unless it is empty.
    pub apids: Vec<u16>,
    /// The container to read packets as, if not the one that starts with a primary header.
    pub container: Option<String>,
    /// Names and values of parameters that no packet carries.
    pub given: Vec<(String, String)>,
    /// Where the time is.
    pub timing: Timing,
}

/// A database, surveyed for its packets.
#[derive(Clone, Debug)]
pub struct Catalogue {
    pub(crate) database: Arc<Database>,
    pub(crate) survey: Survey,
    pub(crate) index: Index,
    options: Options,
}

impl Catalogue {
    /// Finds the containers that describe packets.
    pub fn new(database: Arc<Database>, options: Options) -> Result<Self, Error> {
        let survey = Survey::new(&database, options.container.as_deref())?;
        Ok(Self { index: Index::new(&database), database, survey, options })
    }

    /// The database.
    pub fn database(&self) -> &Database {
        &self.database
    }

    /// The field with this name, path or alias; or else a sentence that says why packets have none.
    pub fn field(&self, name: &str) -> Result<Result<Field, String>, Error> {
        Ok(match self.index.field(&self.database, &self.survey, name)? {
            Some(field) if self.survey.carries(field.parameter) => Ok(field),
            Some(field) => {
                Err(format!("no packet carries `{name}` (the database, line {})", self.database[field.parameter].line))
            }
            None => Err(format!("the database has no parameter `{name}`")),
        })
    }

    /// The carried parameters whose names are most like this one, for a message.
    pub fn nearest(&self, name: &str) -> String {
        let name = name.to_lowercase();
        let mut labels: Vec<_> =
            self.carried().map(|id| self.database[id].label()).filter(|it| it.len() < 200).collect();
        labels.sort_by_cached_key(|label| strsim::osa_distance(&label.to_lowercase(), &name));
        names::some(labels.into_iter().take(3))
    }

    /// Every parameter that some packet carries.
    pub fn carried(&self) -> impl Iterator<Item = ParameterId> {
        (0..self.database.parameters.len()).map(ParameterId).filter(|&id| self.survey.carries(id))
    }

    /// The type of a field, which for an array is that of its elements.
    pub fn type_of(&self, field: Field) -> Part<&Type> {
        codec::element_type(&self.database, field.parameter)
    }

    /// Compiles a decoder that reads these parameters, and whatever it takes to find and to calibrate them.
    pub fn decoder(&self, parameters: impl IntoIterator<Item = ParameterId>) -> Result<Decoder, Error> {
        let (database, survey) = (&*self.database, &self.survey);
        let mut wanted = vec![false; database.parameters.len()];
        parameters.into_iter().for_each(|id| wanted[id.0] = true);
        let timer = Timer::new(self, &self.options.timing)?;
        let mut compiler = Compiler {
            database,
            survey,
            wanted: &wanted,
            runs: Vec::new(),
            reads: Vec::new(),
            within: Vec::new(),
            including: 0,
            spent: 0,
        };
        let roots = survey.roots.iter().map(|&root| compiler.node(root, false, true)).collect::<Part<Vec<_>>>()?;
        if compiler.spent > MAX_STEPS {
            return Err(Error::Usage(format!("the containers have more than {MAX_STEPS} fields in all")));
        }
        let Compiler { mut runs, mut reads, .. } = compiler;

        let mut memory =
            Memory { codecs: vec![None; wanted.len()], slots: vec![Slot::Empty; wanted.len()], ..Memory::default() };
        let mut prepare = |id: ParameterId, reads: &mut Vec<_>| {
            let new = || Box::new(Codec::new(database, id).inspect(|codec| codec.reads(reads)));
            memory.codecs[id.0].get_or_insert_with(new);
        };
        (0..wanted.len()).filter(|&id| wanted[id]).for_each(|id| prepare(ParameterId(id), &mut reads));
        timer.reads().for_each(|id| prepare(id, &mut reads));
        let mut kept = vec![false; wanted.len()];
        while let Some(id) = reads.pop() {
            kept[id.0] = true;
            prepare(id, &mut reads);
        }
        memory.is_context = kept.clone();
        timer.reads().for_each(|id| kept[id.0] = true);
        runs.iter_mut().for_each(|run| run.kept.retain(|place| kept[place.parameter.0]));
        for id in (0..kept.len()).filter(|&id| kept[id]).map(ParameterId).filter(|&id| !survey.carries(id)) {
            let initial = database[id].initial.as_deref().and_then(|text| constant(database, id, text).ok());
            memory.slots[id.0] = initial.map_or(Slot::Empty, Slot::Initial);
        }
        for (name, text) in &self.options.given {
            let (id, value) = self.given(name, text)?;
            memory.slots[id.0] = Slot::Given(value);
        }
        let record = (!survey.has_header).then(|| self.record_size(&roots[0], &runs)).transpose()?;
        Ok(Decoder::new(self.database.clone(), roots, runs, memory, timer, record, self.options.apids.clone()))
    }

    fn given(&self, name: &str, text: &str) -> Result<(ParameterId, Value), Error> {
        let field = self.index.field(&self.database, &self.survey, name)?;
        let field = field.ok_or_else(|| Error::Usage(format!("--set: the database has no parameter `{name}`")))?;
        let value =
            constant(&self.database, field.parameter, text).map_err(|cause| Error::Usage(format!("--set: {cause}")))?;
        Ok((field.parameter, value))
    }

    fn record_size(&self, root: &Node, runs: &[Run]) -> Result<usize, Error> {
        let size = root.extent(runs).map(|bits| bits.div_ceil(8)).filter(|size| (1..=1 << 16).contains(size));
        let name = &self.database[root.container].name;
        size.ok_or_else(|| {
            Error::Usage(format!("`{name}` has neither a space packet's header nor a fixed size of up to 64 KiB"))
        })
    }

    /// Cuts a stream into the packets that a decoder takes.
    pub fn capture<R: Read>(&self, source: R, decoder: &Decoder) -> Capture<R> {
        Capture::new(source, self.options.prefix, decoder.record)
    }
}
