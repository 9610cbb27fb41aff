//! Files and folders to independent recordings: one for each argument, or for each spacecraft.

mod folder;
pub(crate) mod owners;
pub(crate) mod pick;
pub(crate) mod split;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use adp_program::Program;

use self::folder::Found;
pub use self::folder::Seen;
use self::split::{Share, Split};
use crate::archive::{self, SPACECRAFT};
use crate::error::quoted;
use crate::{Input, Options, ReadError};

/// The most spacecraft that a column may name.
pub const MAX_SPACECRAFT: usize = 100_000;
/// The most names in a message.
const MAX_LISTED: usize = 10;
/// One spacecraft's rows are given in blocks of about this many words, however thinly they are spread.
const BLOCK_WORDS: usize = 1 << 15;

fn listed<'a>(names: impl Iterator<Item = &'a String>) -> String {
    let mut names: Vec<_> = names.take(MAX_LISTED + 1).map(quoted).collect();
    names.iter_mut().skip(MAX_LISTED).for_each(|more| *more = "and more".into());
    names.join(", ")
}

pub(crate) fn absent<'a>(chosen: &str, names: impl Iterator<Item = &'a String>) -> ReadError {
    ReadError::Other(format!("the data has no spacecraft {}; it has {}", quoted(chosen), listed(names)))
}

/// The files that some paths stand for.
pub struct Files<'a> {
    found: Vec<Found>,
    options: &'a Options,
}

impl<'a> Files<'a> {
    /// Looks through any folders. `warn` is told of what is passed over.
    pub fn list(paths: &[PathBuf], options: &'a Options, mut warn: impl FnMut(&str)) -> Result<Self, ReadError> {
        let found = paths.iter().map(|path| folder::list(path, options, &mut warn));
        Ok(Self { found: found.collect::<Result<Vec<_>, _>>()?.concat(), options })
    }

    fn all(&self) -> impl Iterator<Item = &Found> {
        self.found.iter()
    }

    /// The path of each.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.all().map(|file| &file.path)
    }

    /// All of them, as one recording.
    pub fn open(&self, warn: impl FnMut(&str)) -> Result<Vec<Input>, ReadError> {
        self.open_after(&mut Seen::default(), warn)
    }

    /// The same, as the next part of a recording that is opened in parts.
    pub fn open_after(&self, seen: &mut Seen, mut warn: impl FnMut(&str)) -> Result<Vec<Input>, ReadError> {
        folder::open(self.all(), seen, &mut warn)
    }

    /// A recording for each partition `by=NAME`, if there are such. Without `by`, the key is `spacecraft`, and paths
    /// that all lead into one spacecraft's folder are no fleet.
    pub fn partitioned(&self, by: Option<&str>) -> Result<Option<Fleet>, ReadError> {
        let (key, path) = (by.unwrap_or(SPACECRAFT), |file: &Found| file.path.to_string_lossy().into_owned());
        if by.is_none() && self.all().all(|file| archive::partition(&file.relative, key) == Ok(None)) {
            let mut names = self.all().filter_map(|file| archive::partition(&path(file), key).transpose());
            if names.next().is_none_or(|first| names.all(|name| name == first)) {
                return Ok(None);
            }
        }
        let groups = archive::partitions(self.all().cloned(), path, key).map_err(ReadError::Other)?;
        groups.map(|groups| self.fleet(groups)).transpose()
    }

    /// A recording for each value of the column `by`, which is read for `program`, or else for each subfolder.
    pub fn by(&self, by: &str, program: Arc<Program>, mut warn: impl FnMut(&str)) -> Result<Fleet, ReadError> {
        let options = Options { by: Some(by.into()), ..self.options.clone() };
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let in_subfolders = self.all().try_for_each(|file| {
            groups.entry(archive::subfolder(&file.relative)?.to_owned()).or_default().push(file.clone());
            Ok::<_, String>(())
        });
        let mut warnings = Vec::new();
        let (inputs, opened) = match self.open(|warning| warnings.push(warning.to_owned())) {
            Ok(inputs) => (inputs, Ok(())),
            Err(error) if in_subfolders.is_err() => return Err(error),
            Err(error) => (self.paths().filter_map(|path| Input::open(path).ok()).collect(), Err(error)),
        };
        match (split::has_column(&inputs, &program, &options), in_subfolders) {
            (Ok(true), _) => {}
            (_, Ok(())) => return Ok(Fleet { lacks: options.by, ..self.fleet(groups)? }),
            (Err(error), _) => return Err(error),
            (_, Err(why)) => {
                return Err(ReadError::Other(format!("there is no partition or column {}, and {why}", quoted(by))));
            }
        }
        // The rows of a file that cannot be opened could be any spacecraft's.
        opened?;
        warnings.iter().for_each(|warning| warn(warning));
        let split = Arc::new(Split::new(&inputs, program, &options, &mut warn)?);
        let groups = self.chosen(split.names.iter().map(|(name, &key)| (name.clone(), Group::Rows(key))).collect())?;
        Ok(Fleet { groups, options, split: Some((split, inputs)), lacks: None })
    }

    fn fleet(&self, groups: BTreeMap<String, Vec<Found>>) -> Result<Fleet, ReadError> {
        let groups = self.chosen(groups.into_iter().map(|(name, files)| (name, Group::Files(files))).collect())?;
        Ok(Fleet { groups, options: Options { spacecraft: None, ..self.options.clone() }, split: None, lacks: None })
    }

    fn chosen(&self, mut groups: BTreeMap<String, Group>) -> Result<BTreeMap<String, Group>, ReadError> {
        match &self.options.spacecraft {
            _ if groups.is_empty() => Err(ReadError::NoRows),
            Some(name) => groups.remove_entry(name).map(|own| [own].into()).ok_or_else(|| absent(name, groups.keys())),
            None => Ok(groups),
        }
    }
}

enum Group {
    /// A file or a folder that has not been looked at.
    Argument(PathBuf),
    Files(Vec<Found>),
    /// Its key in the split.
    Rows(u32),
}

/// Independent recordings, by name.
pub struct Fleet {
    groups: BTreeMap<String, Group>,
    options: Options,
    split: Option<(Arc<Split>, Vec<Input>)>,
    /// A column that the first file does not have, so that subfolders stand in for it.
    lacks: Option<String>,
}

impl Fleet {
    /// A recording for each file or folder, named by its path.
    pub fn each(paths: &[PathBuf], options: &Options) -> Self {
        let groups = paths.iter().map(|path| (path.display().to_string(), Group::Argument(path.clone())));
        Self { groups: groups.collect(), options: options.clone(), split: None, lacks: None }
    }

    /// In order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> + Send {
        self.groups.keys().map(String::as_str)
    }

    /// The files of one, and how to read them for `program`.
    pub fn open(
        &self,
        name: &str,
        program: &Program,
        mut warn: impl FnMut(&str),
    ) -> Result<(Vec<Input>, Options), ReadError> {
        let options = self.options.clone();
        Ok(match (self.groups.get(name), &self.split) {
            (Some(Group::Argument(path)), _) => {
                (Files::list(std::slice::from_ref(path), &options, &mut warn)?.open(warn)?, options)
            }
            (Some(Group::Files(files)), _) => {
                let inputs = folder::open(files.iter(), &mut Seen::default(), &mut warn)?;
                self.lacks.iter().try_for_each(|by| split::check_absent(by, &inputs, program, &options))?;
                (inputs, options)
            }
            (Some(&Group::Rows(spacecraft)), Some((split, inputs))) if split.suits(program) => {
                let share =
                    |(file, input): (usize, &Input)| input.shared(Share { split: split.clone(), spacecraft, file });
                (inputs.iter().enumerate().map(share).collect(), Options { by: None, spacecraft: None, ..options })
            }
            (Some(_), Some((_, inputs))) => (inputs.clone(), Options { spacecraft: Some(name.into()), ..options }),
            _ => return Err(absent(name, self.groups.keys())),
        })
    }
}

/// Whose part of a file an [`Input`] stands for.
#[derive(Clone, Default)]
pub(crate) struct Whose {
    pub spacecraft: Option<String>,
    /// Its rows, if they have been read already.
    pub share: Option<Share>,
}

impl Input {
    /// The same file of commands, with only those for a spacecraft if it has a column that names them.
    pub fn of(mut self, spacecraft: Option<&str>) -> Self {
        self.whose.spacecraft = spacecraft.map(Into::into);
        self
    }

    fn shared(&self, share: Share) -> Self {
        let mut own = self.clone();
        own.whose.share = Some(share);
        own
    }
}
