//! Reading policies and artefacts.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use adp_compiler::{Build, Target};
use adp_lang::Sources;
use adp_runtime::Artefact;

use crate::{Failure, say};

/// No policy or artefact is larger, and a device such as `/dev/zero` must not fill the memory.
const MAX_BYTES: u64 = 256 << 20;

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Failure::at(path, error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Failure::at(path, format_args!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

pub fn sources(path: &Path, bytes: &[u8]) -> Result<Sources, Failure> {
    if Artefact::is_meant(bytes) {
        return Err(Failure::at(path, "it is not a policy's text; an artefact can only be run"));
    }
    let mut text = String::new();
    let decoded =
        encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes).read_to_string(&mut text);
    decoded.map_err(|_| {
        let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        Failure::at(
            path,
            format_args!("line {}: this is not UTF-8; save the file as UTF-8", valid.matches('\n').count() + 1),
        )
    })?;
    Ok(Sources::single(path.display().to_string(), text))
}

/// Compiles a policy, with its diagnostics on standard error.
pub fn compile(sources: &Sources, target: Target) -> Result<Build, Failure> {
    let compiled = adp_compiler::compile(sources, target);
    compiled.diagnostics.iter().for_each(|diagnostic| say(diagnostic.render(sources, true) + "\n\n"));
    compiled.build.ok_or(Failure::Check)
}
