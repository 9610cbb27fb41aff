//! Files as of a git revision. Nothing is checked out, and no shell is involved.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use crate::files::MAX_BYTES;

/// One tree of a repository.
#[derive(Debug)]
pub(crate) struct Tree {
    root: PathBuf,
    id: String,
}

fn git(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.args(args).current_dir(folder).stdin(Stdio::null());
    command
}

/// The line that git prints, or its complaint.
fn answer(folder: &Path, args: &[&str]) -> Result<String, String> {
    let output = git(folder, args).output().map_err(|error| format!("cannot run git: {error}"))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).lines().next().unwrap_or_default().to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr).replace("fatal: ", "")) }
}

/// A path from the root of the file system, with the links in as many of its folders as still exist followed.
fn real(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let found = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(found).unwrap_or(path)
}

/// A path within a tree as git spells it, unless it leads out.
pub(crate) fn within(path: &Path) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = parts.pop()?,
            Component::Normal(name) => parts.push(OsStr::to_str(name).filter(|name| !name.contains(['\n', '\r']))?),
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

impl Tree {
    /// A revision of the repository that a file is in, or would be.
    pub fn around(file: &Path, revision: &str) -> Result<Self, String> {
        let file = real(file);
        let folder = file.ancestors().skip(1).find(|it| it.is_dir()).unwrap_or(Path::new("."));
        let root = PathBuf::from(answer(folder, &["rev-parse", "--show-toplevel"])?);
        let wanted = format!("{revision}^{{tree}}");
        let id = answer(&root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]);
        Ok(Self {
            id: id.map_err(|_| format!("git knows no revision `{revision}`"))?,
            root: root.canonicalize().unwrap_or(root),
        })
    }

    /// A path on disk as a path in the tree.
    pub fn path_of(&self, path: &Path) -> Result<String, String> {
        real(path).strip_prefix(&self.root).ok().and_then(within).ok_or_else(|| "it is outside the repository".into())
    }

    /// A file's bytes, or `None` if the tree has no such file. Links within the tree are followed.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        self.cat(path, &["cat-file", "--batch", "--follow-symlinks"])
    }

    /// The same, but a link is refused, since it could lead anywhere in the tree.
    pub fn read_without_links(&self, path: &str) -> Result<Option<Vec<u8>>, String> {
        let bytes = self.read(path)?;
        if bytes == self.cat(path, &["cat-file", "--batch"])? { Ok(bytes) } else { Err("it is a link".into()) }
    }

    fn cat(&self, path: &str, args: &[&str]) -> Result<Option<Vec<u8>>, String> {
        let (mut command, mut bytes) = (git(&self.root, args), Vec::new());
        let mut ask = || {
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
            let asked = child.stdin.take().map(|mut pipe| writeln!(pipe, "{}:{path}", self.id));
            let read = child.stdout.take().map(|pipe| pipe.take(MAX_BYTES).read_to_end(&mut bytes));
            child.wait().and(asked.transpose()).and(read.transpose())
        };
        ask().map_err(|error| format!("cannot run git: {error}"))?;
        let end = bytes.iter().position(|&byte| byte == b'\n').ok_or("git cannot read it")?;
        let head = String::from_utf8_lossy(&bytes[..end]).into_owned();
        match head.split(' ').collect::<Vec<_>>()[..] {
            [.., "missing"] => Ok(None),
            [_, "blob", size] => match size.parse().ok().and_then(|size: usize| bytes[end + 1..].get(..size)) {
                Some(content) => Ok(Some(content.into())),
                None => Err(format!("it is damaged, or larger than {} MiB", MAX_BYTES >> 20)),
            },
            _ => Err("in that revision it is not a file, or is a link that leads to none of the repository's".into()),
        }
    }
}
