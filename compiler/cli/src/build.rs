//! `adpc build`

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use adp_compiler::{SAMD21_FLASH_BYTES, SAMD21_RAM_BYTES};
use adp_runtime::report::counted;

use crate::args::Build;
use crate::{Failure, files, print};

pub fn run(args: &Build) -> Result<(), Failure> {
    let sources = files::sources(&args.policy, &files::read(&args.policy)?)?;
    let is_source = |path: &Path| {
        path.extension().is_some_and(|it| it == "adp") || fs::canonicalize(&args.policy).is_ok_and(|it| it == path)
    };
    if fs::canonicalize(&args.output).is_ok_and(|path| is_source(&path)) {
        return Err(Failure::at(&args.output, "the artefact would replace a policy; choose another name"));
    }
    let build = files::compile(&sources, args.target.into())?;
    let bytes = build.artefact();
    replace(&args.output, &bytes).map_err(|error| Failure::at(&args.output, error))?;

    let program = &build.program;
    let [monitors, channels] = [(program.monitors.len(), "monitor"), (program.channels.len(), "channel")]
        .map(|(count, noun)| counted(count as u64, noun));
    let mut text = format!(
        "{}: {monitors} on {channels}, {} bytes, policy {:016x}\n",
        args.output.display(),
        bytes.len(),
        program.hash()
    );
    if let Some(board) = &build.board {
        for (what, bytes, room) in
            [("flash", board.flash_bytes, SAMD21_FLASH_BYTES), ("RAM", board.ram_bytes, SAMD21_RAM_BYTES)]
        {
            text += &format!("  {what:5} {bytes:6} bytes of {room} ({:.1} %)\n", 100.0 * bytes as f64 / room as f64);
        }
    }
    print(&text)
}

/// Writes a file so that a failure leaves the old one whole.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if fs::metadata(&path).is_ok_and(|it| !it.is_file()) {
        return fs::write(path, bytes);
    }
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}
