//! Who may change things. `DIR/token` has the token of `operator`, and `DIR/console.tokens/NAME` the hash of another's.
//!
//! The files are read at each request. A token is 256 random bits, so a quick hash is enough.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tempfile::NamedTempFile;

use crate::at;

const OPERATOR: &str = "operator";
const SHORTEST: usize = 32;

/// The tokens of a state folder.
#[derive(Clone, Debug)]
pub struct Tokens {
    folder: PathBuf,
}

impl Tokens {
    /// Those in this state folder.
    pub fn of(state_dir: &Path) -> Self {
        Self { folder: state_dir.into() }
    }

    /// The file that has the token of `operator`. It is empty once that is revoked.
    pub fn first(&self) -> PathBuf {
        self.folder.join("token")
    }

    fn others(&self) -> PathBuf {
        self.folder.join("console.tokens")
    }

    /// Makes the token of `operator` if there has never been one, and refuses one that is not safe.
    pub(crate) fn prepare(&self) -> Result<(), String> {
        let path = self.first();
        let token = match fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return self.add(OPERATOR).map(drop),
            other => other.map_err(|error| at(&path, error))?,
        };
        let renew = "delete it, and a new one will be made";
        match token.trim().len() {
            0 => Ok(()),
            1..SHORTEST => Err(at(&path, format_args!("a token needs at least {SHORTEST} characters; {renew}"))),
            _ if is_public(&path) => Err(at(&path, format_args!("every user can read or write this token; {renew}"))),
            _ => Ok(()),
        }
    }

    /// Makes a token for someone who has none.
    pub fn add(&self, name: &str) -> Result<String, String> {
        if !is_name(name) {
            return Err(format!(
                "{name:?} cannot be a name: use up to 64 letters, digits and `._@-`, with a letter or a digit first"
            ));
        }
        if self.names()?.iter().any(|own| own == name) {
            return Err(format!("{name} has a token already; remove it first with --revoke"));
        }
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(|error| format!("there is no randomness for a token: {error}"))?;
        let token = format!("adp_{}", hex::encode(secret));
        let (path, line) = match name {
            OPERATOR => (self.first(), token.clone()),
            _ => (self.others().join(name), hash(&token)),
        };
        write_privately(&path, &(line + "\n")).map_err(|error| at(&path, error)).map(|()| token)
    }

    /// Ends someone's token.
    pub fn revoke(&self, name: &str) -> Result<(), String> {
        if !self.names()?.iter().any(|own| own == name) {
            return Err(format!("{name:?} has no token"));
        }
        match name {
            OPERATOR => fs::write(self.first(), "").map_err(|error| at(&self.first(), error)),
            _ => fs::remove_file(self.others().join(name)).map_err(|error| at(&self.others().join(name), error)),
        }
    }

    /// Everyone who has a token.
    pub fn names(&self) -> Result<Vec<String>, String> {
        let mut names: Vec<_> = self.hashes()?.into_iter().map(|(name, _)| name).collect();
        names.sort();
        Ok(names)
    }

    /// Whose token this is.
    pub(crate) fn owner(&self, token: &str) -> Result<Option<String>, String> {
        let given = hash(token);
        let found = self.hashes()?.into_iter().find(|(_, own)| own.as_bytes().ct_eq(given.as_bytes()).into());
        Ok(found.map(|(name, _)| name))
    }

    fn hashes(&self) -> Result<Vec<(String, String)>, String> {
        fs::metadata(&self.folder).map_err(|error| at(&self.folder, error))?;
        let read = |path: &Path| unless_missing(path, fs::read_to_string(path));
        let first = read(&self.first())?.filter(|token| token.trim().len() >= SHORTEST);
        let mut all = Vec::from_iter(first.map(|token| (OPERATOR.to_owned(), hash(token.trim()))));
        for file in unless_missing(&self.others(), fs::read_dir(self.others()))?.into_iter().flatten() {
            let file = file.map_err(|error| at(&self.others(), error))?;
            if let Some(name) = file.file_name().to_str().filter(|name| is_name(name)) {
                all.extend(read(&file.path())?.map(|hash| (name.to_owned(), hash.trim().to_owned())));
            }
        }
        Ok(all)
    }
}

fn unless_missing<T>(path: &Path, result: io::Result<T>) -> Result<Option<T>, String> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| at(path, error)),
    }
}

fn is_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._@-".contains(&byte))
}

fn hash(token: &str) -> String {
    hex::encode(Sha256::digest(token))
}

/// A temporary file has the mode 0600, and a name that is nobody's.
fn write_privately(path: &Path, text: &str) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn is_public(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o006 != 0)
}
