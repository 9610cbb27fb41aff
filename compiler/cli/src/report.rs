//! `--report FILE`, for every command that has it.

use std::path::{Path, PathBuf};

use adp_lang::Sources;
use adp_report::{Policy, Report};
use adp_runtime::Artefact;

use crate::output::{destination, is_taken};
use crate::{Failure, say};

/// Where a report goes.
pub struct Page<'a> {
    path: &'a Path,
    place: PathBuf,
}

impl<'a> Page<'a> {
    /// Checks the place before any work is done. It may be none of the `inputs`, and replaces only a web page.
    pub fn new<'i>(
        path: Option<&'a Path>,
        inputs: impl IntoIterator<Item = &'i PathBuf>,
    ) -> Result<Option<Self>, Failure> {
        let Some(path) = path else { return Ok(None) };
        let page = Self { path, place: destination(path)? };
        inputs.into_iter().try_for_each(|input| page.spare(input))?;
        // This spares whatever a policy names: its imports, its graphs and their weights, and its past cases.
        let is_page =
            page.place.extension().is_some_and(|it| ["html", "htm"].iter().any(|own| it.eq_ignore_ascii_case(own)));
        // A fit may be about to write these.
        let is_model = page.place.extension().is_some_and(|it| it == "onnx" || it == "cases")
            || page.place.ends_with(adp_models::LOCK);
        if is_model || !is_page && is_taken(&page.place) {
            return Err(page.refusal());
        }
        Ok(Some(page))
    }

    fn spare(&self, input: &Path) -> Result<(), Failure> {
        let input = (if input == "-" { Path::new("/dev/stdin") } else { input }).canonicalize();
        if input.is_ok_and(|input| input == self.place) { Err(self.refusal()) } else { Ok(()) }
    }

    fn refusal(&self) -> Failure {
        Failure::at(self.path, "an input is never overwritten; give --report another name, ending in .html")
    }

    pub fn write(self, report: Report) -> Result<(), Failure> {
        adp_project::replace(self.path, report.html().as_bytes())?;
        say(format_args!("wrote {}\n", self.path.display()));
        Ok(())
    }
}

/// A policy that has no scores to mark.
pub fn policy<'a>(name: &'a str, artefact: &'a Artefact, sources: Option<&'a Sources>) -> Policy<'a> {
    Policy { name, artefact, sources, scores: &[] }
}
