//! Compiling a policy for one spacecraft, and saying what is wrong with it.

use adp_compiler::{Build, Compiled, Target};
use adp_lang::{FileId, Options, Sources};

use crate::{Failure, Voice};

/// Compiles a policy for one spacecraft, which must be named if the policy has any.
pub fn compile(
    sources: &Sources,
    target: Target,
    spacecraft: Option<&str>,
    voice: &dyn Voice,
) -> Result<Build, Failure> {
    let compiled = adp_compiler::compile(sources, target, &Options { spacecraft, index: false });
    let names = compiled.spacecraft.clone();
    let build = built(sources, compiled, voice)?;
    check_spacecraft(sources, &names, spacecraft).map(|()| build)
}

/// The result of compiling, once its diagnostics have been said.
pub fn built(sources: &Sources, compiled: Compiled, voice: &dyn Voice) -> Result<Build, Failure> {
    voice.diagnostics(sources, &compiled.diagnostics);
    // A mistake in an expression to trace is bad usage, and not the policy's.
    let has_error = |file: &_| compiled.diagnostics.iter().any(|it| it.is_error() && it.span.file == *file);
    if let Some(file) = sources.traced().find(has_error) {
        return Err(Failure::Input(format!(
            "{} `{}`: this cannot be computed",
            sources.name(file),
            sources.text(file)
        )));
    }
    compiled.build.ok_or(Failure::Check)
}

/// The one that is `chosen` must be among the `names` that the policy declares, and none only if there are none.
pub fn check_spacecraft(sources: &Sources, names: &[String], chosen: Option<&str>) -> Result<(), Failure> {
    let name = sources.name(FileId::ROOT);
    match chosen {
        Some(_) if names.is_empty() => Err(Failure::Input(format!("{name} declares no spacecraft"))),
        own if own.map_or(names.is_empty(), |own| names.iter().any(|name| name == own)) => Ok(()),
        _ => {
            Err(Failure::Input(format!("{name}: say with --spacecraft which of these it is for: {}", names.join(", "))))
        }
    }
}
