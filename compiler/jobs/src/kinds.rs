//! Telling a policy from the other files on a command line, by their names.

use std::path::Path;

use adp_project::MANIFEST;
use adp_runtime::telemetry::archive;

use crate::Failure;

/// Whether a path is a folder, or is named as telemetry is.
pub fn is_telemetry(path: &Path) -> bool {
    // A pipe such as `/dev/fd/63` is named like a part of a Hive table.
    let name = path.file_name().filter(|_| path.extension().is_some());
    path.is_dir() || name.is_some_and(|name| archive::is_data(&name.to_string_lossy()))
}

/// Whether a path is named as one of the files that people keep beside a policy, or has no extension to tell by.
pub fn may_be_input(path: &Path) -> bool {
    let kinds = ["adp", "toml", "lock", "onnx", "cases", "rhai", "key", "pub", "xml", "xtce", "dat", "txt", "md"];
    path.extension().is_none() || is_telemetry(path) || has_extension(path, &kinds)
}

fn has_extension(path: &Path, kinds: &[&str]) -> bool {
    path.extension().is_some_and(|own| kinds.iter().any(|it| own.eq_ignore_ascii_case(it)))
}

/// Refuses a path that is plainly neither a policy's nor an artefact's, since a syntax error would not say so.
pub fn expect_policy(path: &Path) -> Result<(), Failure> {
    let cause = match path {
        _ if path.ends_with(MANIFEST) || path.join(MANIFEST).is_file() => {
            "this is a project, not a policy; in its folder, `check`, `test`, `fmt` and `build` need no file"
        }
        _ if path.is_dir() => "this is a folder, not a policy; name an .adp file here",
        _ if is_telemetry(path) => "this is telemetry, not a policy; the policy comes before the data",
        _ if has_extension(path, &["toml"]) => "this is a configuration, not a policy; name an .adp file here",
        _ if has_extension(path, &["xml", "xtce"]) => {
            "this is XML, not a policy; `adpc import xtce` makes one from a database"
        }
        _ => return Ok(()),
    };
    Err(Failure::at(path, cause))
}

/// The bytes of a policy or an artefact.
pub fn read_policy(path: &Path) -> Result<Vec<u8>, Failure> {
    expect_policy(path)?;
    Ok(adp_project::read(path)?)
}
