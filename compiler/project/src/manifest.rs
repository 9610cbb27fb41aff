//! `adp.toml`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{FileError, read, read_text};

/// The name of a project's file.
pub const MANIFEST: &str = "adp.toml";

/// A project's policies.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    /// The folder of its `adp.toml`.
    #[serde(skip)]
    pub folder: PathBuf,
    /// What fails a check or a build of its policies, besides errors.
    pub deny: Option<Denied>,
    /// The configurations of its services, from the present folder once the project has been read.
    #[serde(default)]
    pub serve: Vec<PathBuf>,
    /// Each `[[policy]]`.
    #[serde(rename = "policy")]
    pub policies: Vec<Entry>,
}

/// The value of `deny`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Denied {
    /// Any warning.
    Warnings,
}

/// A policy of a project.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// Its file, from the present folder once the project has been read.
    pub path: PathBuf,
    /// Where it runs.
    #[serde(default = "ground_only")]
    pub targets: Vec<Target>,
    /// The file of the board that it must fit, or the name of a built-in one.
    pub board: Option<PathBuf>,
}

fn ground_only() -> Vec<Target> {
    vec![Target::Ground]
}

/// Where a policy runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// The ground engine.
    Ground,
    /// The Cortex-M0+ monitor board.
    Samd21,
}

impl Target {
    /// All of them.
    pub const ALL: [Self; 2] = [Self::Ground, Self::Samd21];

    /// The word for it.
    pub fn name(self) -> &'static str {
        ["ground", "samd21"][self as usize]
    }
}

impl From<Target> for adp_compiler::Target {
    fn from(target: Target) -> Self {
        [Self::Ground, Self::Samd21][target as usize]
    }
}

impl Project {
    /// The project in a folder or the nearest above it. An empty path is the present folder.
    pub fn find(start: &Path) -> Result<Option<Self>, FileError> {
        let depth = std::path::absolute(start.join(".")).map_or(0, |path| path.ancestors().count());
        let up = |folder: &PathBuf| {
            Some(if folder.file_name().is_some() { folder.with_file_name("") } else { folder.join("..") })
        };
        let Some(folder) = std::iter::successors(Some(start.to_owned()), up)
            .take(depth)
            .find(|folder| folder.join(MANIFEST).is_file())
        else {
            return Ok(None);
        };
        let path = folder.join(MANIFEST);
        let mut project: Self = toml::from_str(&read_text(&path, &read(&path)?)?)
            .map_err(|error| FileError::new(&path, error.to_string().trim_end()))?;
        if project.policies.is_empty()
            || project.policies.iter().any(|entry| entry.targets.is_empty() || entry.path == *"")
        {
            return Err(FileError::new(
                &path,
                "it needs at least one `[[policy]]`, and each of those a path and a target",
            ));
        }
        for entry in &mut project.policies {
            if entry.board.is_some() && !entry.targets.contains(&Target::Samd21) {
                let cause = format!("{} has a `board`, so its `targets` must include \"samd21\"", entry.path.display());
                return Err(FileError::new(&path, cause));
            }
            entry.path = folder.join(&entry.path);
            entry
                .board
                .iter_mut()
                .filter(|it| crate::board::built_in(it).is_none())
                .for_each(|it| *it = folder.join(&it));
        }
        project.serve.iter_mut().for_each(|path| *path = folder.join(&path));
        Ok(Some(Self { folder, ..project }))
    }
}

/// Starts a project in a folder, and gives the files that it wrote. It replaces nothing.
pub fn init(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let files = [(MANIFEST, include_str!("../starter/adp.toml")), ("main.adp", include_str!("../starter/main.adp"))];
    let files = files.map(|(name, text)| (folder.join(name), text));
    if let Some((path, _)) = files.iter().find(|(path, _)| fs::symlink_metadata(path).is_ok()) {
        return Err(FileError::new(path, "it exists already"));
    }
    fs::create_dir_all(folder).map_err(|error| FileError::new(folder, error))?;
    let write = |(path, text): (PathBuf, &str)| match File::create_new(&path)
        .and_then(|mut file| file.write_all(text.as_bytes()))
    {
        Ok(()) => Ok(path),
        Err(error) => Err(FileError::new(&path, error)),
    };
    files.into_iter().map(write).collect()
}
