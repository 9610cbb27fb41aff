//! `adpc test`

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use adp_compiler::Target;
use adp_lang::Sources;
use adp_testing::{Coverage, Outcome};
use clap::Args;

use crate::args::Models;
use crate::output::spare_other_kinds;
use crate::{Failure, complain, each, files, print_part, warn};

#[derive(Debug, Args)]
pub struct Test {
    /// The .adp files [default: those of the project's adp.toml]
    #[arg(value_name = "POLICY")]
    policies: Vec<PathBuf>,
    /// Run only the tests whose titles contain this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Fail if a severity or a response is reached by no test
    #[arg(long, conflicts_with = "filter")]
    require_coverage: bool,
    #[command(flatten)]
    models: Models,
}

/// More would bury the tests that have failed.
const MAX_GAPS: usize = 20;

pub fn run(args: &Test) -> Result<(), Failure> {
    args.junit.iter().try_for_each(|path| spare_other_kinds(path, "a JUnit report", &[adp_testing::JUNIT_START]))?;
    let mut outcomes = Vec::new();
    let mut done = BTreeSet::new();
    let ran = each(files::policies(&args.policies, None)?, |entry| {
        let sources = files::sources(&entry.path, &args.models)?;
        let imports = adp_lang::imports_with_tests(&sources).map(|file| PathBuf::from(sources.name(file)));
        let paths = [(entry.path, Some(&sources))].into_iter().chain(imports.map(|path| (path, None)));
        each(paths.filter(|(path, _)| done.insert(path.canonicalize().ok())), |(path, loaded)| match loaded {
            Some(sources) => policy(&path, sources, args, &mut outcomes),
            None => policy(&path, &files::sources(&path, &args.models)?, args, &mut outcomes),
        })
    });
    if let Some(path) = &args.junit {
        adp_project::replace(path, adp_testing::junit(&outcomes).as_bytes())?;
    }
    let failed = outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).count();
    print_part(&format!("{} passed, {failed} failed\n", outcomes.len() - failed))?;
    ran?;
    if outcomes.is_empty() {
        complain("no test was run");
    }
    if failed > 0 || outcomes.is_empty() { Err(Failure::Check) } else { Ok(()) }
}

fn policy(path: &Path, sources: &Sources, args: &Test, outcomes: &mut Vec<Outcome>) -> Result<(), Failure> {
    let mut coverage = Coverage::default();
    let open = |name: &str| adp_runtime::telemetry::Input::open(&path.with_file_name("").join(name));
    let mut text = format!("{}\n", path.display());
    let ran = each(adp_compiler::compile_fleet(sources, Target::Ground, false), |(spacecraft, compiled)| {
        let (build, filter) = (files::built(sources, compiled)?, args.filter.as_deref().unwrap_or_default());
        let report = adp_testing::run(sources, build, spacecraft.as_deref(), filter, &open, &mut coverage)
            .map_err(|cause| Failure::at(path, cause))?;
        report.no_table.iter().for_each(|why| _ = writeln!(text, "  (on the JIT alone: {why})"));
        for outcome in report.outcomes {
            let name = outcome.name.replace(char::is_control, " ");
            outcome.warnings.iter().for_each(|warning| warn(format_args!("{name}: {warning}")));
            _ = writeln!(text, "  {}  {name}", if outcome.failures.is_empty() { "ok    " } else { "FAILED" });
            outcome
                .failures
                .iter()
                .map(String::as_str)
                .chain(outcome.timeline.lines())
                .for_each(|line| _ = writeln!(text, "          {line}"));
            outcomes.push(outcome);
        }
        Ok(())
    });
    if let Err(failure) = ran {
        // A policy that cannot be tested must not look as if it had no failures.
        let failures = vec![format!("{}: the policy could not be compiled", path.display())];
        let (file, name) = (path.display().to_string(), "compiles".into());
        outcomes.push(Outcome {
            file,
            name,
            failures,
            warnings: Vec::new(),
            timeline: String::new(),
            took: Default::default(),
        });
        return Err(failure);
    }

    if args.filter.is_none() {
        let [severities, responses] = coverage.totals().map(|(reached, all)| format!("{reached} of {all}"));
        _ = writeln!(text, "  coverage: {severities} severities, {responses} responses");
        let listed = if args.require_coverage { usize::MAX } else { MAX_GAPS };
        for gap in coverage.gaps().take(listed) {
            let file = if gap.file.is_empty() { path.display().to_string() } else { gap.file };
            _ = writeln!(text, "    {file}:{}: {}", gap.line, gap.text);
        }
        if let more @ 1.. = coverage.gaps().count().saturating_sub(listed) {
            _ = writeln!(text, "    and {more} more, which --require-coverage lists");
        }
    }
    print_part(&text)?;
    if args.require_coverage && coverage.gaps().next().is_some() {
        complain(&format!("{}: the tests do not reach everything", path.display()));
        return Err(Failure::Check);
    }
    Ok(())
}
