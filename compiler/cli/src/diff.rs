//! `adpc diff`

use std::path::{Path, PathBuf};

use adp_compiler::{Build, Target};
use adp_diff::{Options, Version};
use adp_lang::Sources;
use adp_project::{ModelFolder, Origin};
use adp_report::{Data, Report};
use adp_runtime::telemetry::Telemetry;
use adp_runtime::{Artefact, Program};
use clap::{Args, ValueEnum};

use crate::args::Models;
use crate::data::{self, Reading};
use crate::report::{self, Page};
use crate::{Failure, files, print_part, warn};

#[derive(Debug, Args)]
#[command(
    override_usage = "adpc diff [OPTIONS] OLD NEW [DATA]...\n       adpc diff [OPTIONS] [--against REV] POLICY [DATA]..."
)]
pub struct Diff {
    /// The old and the new policy, each a file, an artefact or REV:PATH in git; then any telemetry to run both on. One
    /// policy alone is compared with HEAD
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Compare one policy with itself as of this git revision
    #[arg(long, value_name = "REV")]
    against: Option<String>,
    /// Exit with 1 if the meaning differs, or may
    #[arg(long)]
    check: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t = Format::Human)]
    format: Format,
    /// Also write one HTML page, with both policies' alarms side by side
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// For how many changed monitors to look for a witness
    #[arg(long, value_name = "N", default_value_t = Options::default().searches)]
    witnesses: usize,
    /// The board whose budget to show: its file, or `samd21` or `emulator`
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
    /// Whose constants to use, if a policy declares spacecraft
    #[arg(long, value_name = "NAME")]
    spacecraft: Option<String>,
    #[command(flatten)]
    models: Models,
    /// A folder on disk with the old policy's models, if they are not where the new one's are
    #[arg(long, value_name = "DIR")]
    old_models: Option<PathBuf>,
    /// Operators' commands to replay with the telemetry
    #[arg(long, value_name = "FILE")]
    commands: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Format {
    Human,
    Markdown,
    Json,
}

struct Loaded {
    name: String,
    form: Form,
    spacecraft: Option<String>,
}

enum Form {
    Source(Box<(Build, Sources)>),
    Built(Artefact),
}

impl Loaded {
    fn new(origin: &Origin, own_models: Option<&Path>, args: &Diff) -> Result<Self, Failure> {
        adp_jobs::expect_policy(&origin.name)?;
        let (name, bytes) = (origin.name.display().to_string(), origin.read()?);
        if Artefact::is_meant(&bytes) {
            let refused = |cause| Failure::at(&origin.name, format_args!("this artefact is refused: {cause}"));
            return Ok(Self {
                name,
                form: Form::Built(Artefact::from_bytes(&bytes).map_err(refused)?),
                spacecraft: None,
            });
        }
        let mut sources = origin.sources(&bytes, args.models.folder.as_deref())?;
        if own_models.is_some() {
            *sources.models_mut() = ModelFolder::of(&origin.name, own_models).load();
        }
        let options = adp_lang::Options { spacecraft: args.spacecraft.as_deref(), index: false };
        let compiled = adp_compiler::compile(&sources, Target::Ground, &options);
        // The change may be the one that first declares spacecraft.
        let (names, build) = (compiled.spacecraft.clone(), files::built(&sources, compiled)?);
        let spacecraft = args.spacecraft.clone().filter(|_| !names.is_empty());
        files::check_spacecraft(&sources, &names, spacecraft.as_deref())?;
        Ok(Self { name, form: Form::Source(Box::new((build, sources))), spacecraft })
    }

    fn source(&self) -> Option<(&Build, &Sources)> {
        if let Form::Source(both) = &self.form { Some((&both.0, &both.1)) } else { None }
    }

    fn sources(&self) -> Option<&Sources> {
        self.source().map(|(_, sources)| sources)
    }

    fn program(&self) -> &Program {
        match &self.form {
            Form::Source(both) => &both.0.program,
            Form::Built(artefact) => artefact.program(),
        }
    }

    fn version(&self) -> Version<'_> {
        Version {
            source: self.source(),
            spacecraft: self.spacecraft.as_deref(),
            ..Version::new(&self.name, self.program())
        }
    }
}

pub fn run(args: &Diff) -> Result<(), Failure> {
    let (origins, recordings) = match (&args.against, &args.files[..]) {
        (None, [old, _, ..]) if !old.exists() && !old.to_string_lossy().contains([':', '.']) => {
            return Err(Failure::at(old, "there is no such file; give a git revision with --against, or as REV:PATH"));
        }
        (None, [old, new, rest @ ..]) if !adp_jobs::is_telemetry(new) => {
            ([Origin::named(old)?, Origin::named(new)?], rest)
        }
        (revision, [own, rest @ ..]) => {
            adp_jobs::expect_policy(own)?;
            ([Origin::at(revision.as_deref().unwrap_or("HEAD"), own)?, Origin::file(own)], rest)
        }
        (_, []) => return Err(Failure::Input("name a policy".into())),
    };
    if recordings.is_empty() && args.commands.is_some() {
        return Err(Failure::Input("--commands needs telemetry to go with".into()));
    }
    let page = Page::new(args.report.as_deref(), args.files.iter().chain(&args.commands).chain(&args.board))?;
    let sides = [Loaded::new(&origins[0], args.old_models.as_deref(), args)?, Loaded::new(&origins[1], None, args)?];
    let mut reading = args.reading.options()?;
    reading.spacecraft.clone_from(&args.spacecraft);
    reading.must_name_spacecraft = sides.iter().all(|side| side.spacecraft.is_none());
    if args.spacecraft.is_some() && reading.must_name_spacecraft && recordings.is_empty() {
        return Err(Failure::Input("neither policy declares spacecraft, so --spacecraft cannot choose one".into()));
    }
    let board = args.board.as_deref().map(|path| adp_project::board(Some(path))).transpose()?;
    let options = Options { searches: args.witnesses, budget: board.and_then(|board| board.target().budget()) };
    let (inputs, commands) =
        (data::recording(recordings, &reading)?, data::commands(args.commands.as_deref(), &reading)?);
    let telemetry = Telemetry { inputs: &inputs, options: &reading };

    let mut diff = adp_diff::Diff::new(sides.each_ref().map(Loaded::version), &options).map_err(Failure::Input)?;
    if !inputs.is_empty() {
        diff.backtest(sides.each_ref().map(Loaded::program), telemetry, commands.as_ref(), |warning| warn(warning))?;
    }
    print_part(&match args.format {
        Format::Human => diff.text(),
        Format::Markdown => diff.markdown(),
        Format::Json => diff.json(),
    })?;
    if let Some(page) = page {
        let mut html = Report::new(&format!("From {} to {}", sides[0].name, sides[1].name), 1);
        html.text("What has changed", &diff.text());
        if !inputs.is_empty() {
            let [old, new] = sides.each_ref().map(|side| Artefact::new(side.program().clone(), None));
            let artefacts = old.and_then(|old| Ok([old, new?])).map_err(|error| Failure::Input(error.to_string()))?;
            let policies =
                [0, 1].map(|side| report::policy(["old", "new"][side], &artefacts[side], sides[side].sources()));
            html.replay(
                &policies,
                &Data { commands: commands.as_ref(), focus: &diff.changed(), ..Data::new(telemetry) },
            )?;
        }
        page.write(html)?;
    }
    if args.check && diff.differs() { Err(Failure::Check) } else { Ok(()) }
}
