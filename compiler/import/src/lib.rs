//! Limit databases to policies, and back. Each reader fills one model, and one writer prints that as a policy.

mod cosmos;
mod export;
mod files;
mod mib;
mod model;
mod number;
mod write;
mod xtce;

use std::fmt;
use std::path::Path;
use std::rc::Rc;

use adp_project::FileError;

pub use self::export::export_xtce;
pub use self::write::draft::draft;

/// A kind of database.
#[derive(Clone, Copy, Debug)]
pub enum Format {
    /// An XTCE file.
    Xtce,
    /// A file of OpenC3 COSMOS definitions, or a folder with such files.
    Cosmos,
    /// A folder of SCOS-2000 tables.
    Mib,
}

/// What to write.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Also declare the channels that no limit needs.
    pub all_channels: bool,
    /// Name every parameter by its whole path, and not only those whose own names clash.
    pub full_names: bool,
}

/// The result of an import or an export.
#[derive(Debug)]
pub struct Converted {
    /// The policy or the database.
    pub text: String,
    /// How many monitors it has.
    pub monitors: usize,
    /// What was left out or means something else now, in the order of the source.
    pub notes: Vec<Note>,
}

/// A line of a source file.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    file: Rc<str>,
    line: u32,
}

/// One thing that could not be carried over as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    place: Place,
    text: String,
}

impl Place {
    fn note(&self, about: &str, text: impl fmt::Display) -> Note {
        Note { place: self.clone(), text: format!("{about}: {text}") }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&one_line(&format!("{}:{}: {}", self.place.file, self.place.line, self.text)))
    }
}

/// Text from a database, made unable to end a comment or to steer a terminal.
fn one_line(text: &str) -> String {
    let is_direction = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let words = text.split(|c: char| c.is_whitespace() || c.is_control() || is_direction(c));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Adds the findings of a review to a compiled policy. The caller brings it, since it takes an engine.
pub type Review = fn(&mut [(Option<String>, adp_compiler::Compiled)]);

/// The database at `path` as a formatted policy without errors, which allows what `review` finds.
pub fn import(format: Format, path: &Path, options: Options, review: Review) -> Result<Converted, FileError> {
    let (system, database) = match format {
        Format::Xtce => ("XTCE", xtce::read(path)?),
        Format::Cosmos => ("OpenC3 COSMOS", cosmos::read(path)?),
        Format::Mib => ("SCOS-2000", mib::read(path)?),
    };
    let name = path.file_name().unwrap_or(path.as_os_str()).display();
    write::policy(database, &format!("the {system} database {name}"), options, review)
        .map_err(|cause| FileError::new(path, cause))
}
