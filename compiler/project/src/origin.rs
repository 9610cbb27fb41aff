//! Where a policy or an artefact is: on disk, or in a git revision.

use std::path::{Path, PathBuf};

use adp_lang::{Loaded, Sources};
use adp_models::{LOCK, Lock};

use crate::git::{Tree, within};
use crate::{FileError, ModelFolder, load, read, read_text};

/// A file, perhaps as of a revision.
#[derive(Debug)]
pub struct Origin {
    /// What to call it. For a file on disk, that is its path.
    pub name: PathBuf,
    revision: Option<Revision>,
}

#[derive(Debug)]
struct Revision {
    tree: Tree,
    /// What the names of its files start with.
    prefix: String,
    /// The file's path in the tree.
    path: String,
}

impl Revision {
    fn name(&self, path: &str) -> PathBuf {
        format!("{}{path}", self.prefix).into()
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, FileError> {
        let bytes = self.tree.read(path).and_then(|bytes| bytes.ok_or("that revision has no such file".into()));
        bytes.map_err(|cause| FileError::new(&self.name(path), cause))
    }

    fn loaded(&self, path: &str, text: String) -> Loaded {
        Loaded { identity: format!("git:{path}"), name: self.name(path).display().to_string(), text }
    }

    fn lock(&self, folder: &str) -> Result<Lock, FileError> {
        let path = Path::new(folder).join(LOCK);
        let path = within(&path).unwrap_or_default();
        let name = self.name(&path);
        let Some(bytes) = self.tree.read(&path).map_err(|cause| FileError::new(&name, cause))? else {
            return Err(FileError::new(&name, "that revision has no such file; --old-models names a folder on disk"));
        };
        Lock::parse(&read_text(&name, &bytes)?).map_err(|cause| FileError::new(&name, cause))
    }
}

impl Origin {
    /// A file on disk.
    pub fn file(path: &Path) -> Self {
        Self { name: path.into(), revision: None }
    }

    /// A file on disk, as a revision has it.
    pub fn at(revision: &str, file: &Path) -> Result<Self, FileError> {
        let tree = Tree::around(file, revision).map_err(|cause| FileError::new(file, cause))?;
        let path = tree.path_of(file).map_err(|cause| FileError::new(file, cause))?;
        Ok(Self::of(tree, revision, path))
    }

    fn of(tree: Tree, revision: &str, path: String) -> Self {
        let revision = Revision { tree, prefix: format!("{revision}:"), path };
        Self { name: revision.name(&revision.path), revision: Some(revision) }
    }

    /// The file with this name, or if there is none, `REVISION:PATH`. As in git, that path is from the repository's
    /// root unless it starts with a dot; but one that is not there is tried from the present folder.
    pub fn named(name: &Path) -> Result<Self, FileError> {
        let text = name.to_str().filter(|_| !name.exists()).unwrap_or_default();
        // A date in braces can have colons too.
        let start = text.find("@{").and_then(|_| text.find('}')).unwrap_or(0);
        let Some((revision, path)) =
            text[start..].find(':').map(|at| (&text[..start + at], Path::new(&text[start + at + 1..])))
        else {
            return Ok(Self::file(name));
        };
        let failure = |cause: String| FileError::new(name, format_args!("there is no such file, and {cause}"));
        let tree = Tree::around(Path::new("file"), revision).map_err(failure)?;
        let from_root = within(path).filter(|_| !path.starts_with("."));
        let from_root = from_root.filter(|path| tree.read(path).is_ok_and(|bytes| bytes.is_some()));
        let path = from_root.map_or_else(|| tree.path_of(path), Ok).map_err(|cause| FileError::new(name, cause))?;
        Ok(Self::of(tree, revision, path))
    }

    /// Its bytes.
    pub fn read(&self) -> Result<Vec<u8>, FileError> {
        self.revision.as_ref().map_or_else(|| read(&self.name), |own| own.read(&own.path))
    }

    /// The policy with these bytes. Its imports, and its models beside it or in a folder, are of the same revision.
    pub fn sources(&self, bytes: &[u8], models: Option<&Path>) -> Result<Sources, FileError> {
        let text = read_text(&self.name, bytes)?;
        let Some(own) = &self.revision else { return Ok(load(&self.name, text, models, |_| None)) };
        let beside = |importer: &str, written: &str| {
            let importer = Path::new(importer.strip_prefix(&own.prefix).unwrap_or(importer));
            within(&importer.with_file_name(written)).ok_or("it is outside the repository")
        };
        let mut sources = Sources::load(own.loaded(&own.path, text), |importer, written| {
            let path = beside(importer, written)?;
            let text = own.read(&path).and_then(|bytes| read_text(&own.name(&path), &bytes));
            text.map(|text| own.loaded(&path, text)).map_err(|error| error.to_string())
        });
        sources.load_onnx(|file, written| {
            let path = beside(file, written)?;
            let bytes = own.read(&path).map_err(|error| error.to_string())?;
            let external = |location: &str| {
                let bytes = own.tree.read_without_links(beside(&path, location)?.as_str())?;
                bytes.ok_or("that revision has no such file".into())
            };
            crate::onnx::from_bytes(&bytes, external)
                .map_err(|cause| FileError::new(&own.name(&path), cause).to_string())
        });
        let usual = ModelFolder::of(Path::new(&own.path), None);
        let folder = match models {
            Some(folder) => own.tree.path_of(folder).map_err(|cause| FileError::new(folder, cause)),
            None => Ok(within(&usual.path).unwrap_or_default()),
        };
        let path = folder.as_ref().map(PathBuf::from).unwrap_or_default();
        let lock = folder.and_then(|folder| own.lock(&folder));
        *sources.models_mut() = usual.pinned(lock, |file| own.read(&within(&path.join(file)).unwrap_or_default()));
        let beside = |file: &str| within(&Path::new(&own.path).with_file_name("").join(file)).unwrap_or_default();
        crate::cases::spoil_stale(sources.models_mut(), |file| own.read(&beside(file)));
        Ok(sources)
    }
}
