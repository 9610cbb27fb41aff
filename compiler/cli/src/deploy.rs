//! `adpc deploy` and `adpc token`

use std::path::{Path, PathBuf};
use std::rc::Rc;

use adp_console::Command;
use adp_console::client::{Client, Spacecraft, read_token};
use adp_console::tokens::Tokens;
use adp_runtime::Artefact;
use adp_runtime::report::counted;
use clap::{ArgGroup, Args};

use crate::args::{Deny, Models};
use crate::{Failure, each, files, input, print, print_part};

const DIFFERENCES_SHOWN: u64 = 100;

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("job").required(true).args(["policy", "rollback", "promote", "discard", "differences"])))]
#[command(group(ArgGroup::new("service").required(true).args(["state", "url"])))]
pub struct Deploy {
    /// The .adp file, which must pass its review, or an artefact
    policy: Option<PathBuf>,
    /// Run it beside the present policy, taking no action, and journal how its events differ
    #[arg(long, conflicts_with_all = ["rollback", "promote", "discard", "differences"])]
    shadow: bool,
    /// Show how the events of the candidate in shadow have differed
    #[arg(long)]
    differences: bool,
    /// Run the candidate in place of the present policy
    #[arg(long)]
    promote: bool,
    /// Stop the candidate
    #[arg(long)]
    discard: bool,
    /// Go back to the policy before the last deployment
    #[arg(long)]
    rollback: bool,
    /// Refuse unless the candidate, or the policy to go back to, has this hash; may be repeated for a fleet
    #[arg(long, conflicts_with_all = ["policy", "differences"])]
    hash: Vec<String>,
    /// The state folder of a service on this machine
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// The URL of a service's console
    #[arg(long)]
    url: Option<String>,
    /// A file with your token [default: the variable ADP_TOKEN, or else DIR/token]
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// Send the token to another machine without TLS
    #[arg(long, conflicts_with = "state")]
    allow_http: bool,
    /// Only this spacecraft; may be repeated [default: all of the service's]
    #[arg(long, value_name = "NAME")]
    spacecraft: Vec<String>,
    #[command(flatten)]
    deny: Deny,
    #[command(flatten)]
    models: Models,
}

#[derive(Debug, Args)]
pub struct Token {
    /// The service's state folder
    #[arg(value_name = "DIR")]
    state: PathBuf,
    /// Whose token to make and print; without a name, all who have one are listed
    name: Option<String>,
    /// End their token instead
    #[arg(long, requires = "name")]
    revoke: bool,
}

pub fn token(args: &Token) -> Result<(), Failure> {
    let tokens = Tokens::of(&args.state);
    let lines = match &args.name {
        None => tokens.names(),
        Some(name) if args.revoke => tokens.revoke(name).map(|()| Vec::new()),
        Some(name) => tokens.add(name).map(|token| vec![token]),
    };
    lines.map_err(Failure::Input)?.iter().try_for_each(|line| print(&format!("{line}\n")))
}

pub fn run(args: &Deploy) -> Result<(), Failure> {
    let client = connect(args).map_err(Failure::Input)?;
    let mut fleet = client.spacecraft(&args.spacecraft).map_err(Failure::Input)?;
    if (args.promote || args.discard || args.differences) && args.spacecraft.is_empty() {
        fleet.retain(|it| it.candidate.is_some() || !it.answers);
        if fleet.is_empty() {
            return Err(Failure::Input("no spacecraft has a candidate; --shadow starts one".into()));
        }
    }
    if args.differences {
        return each(&fleet, |it| tell(it, differences(&client, it)));
    }
    client.user().map_err(Failure::Input)?;
    if let Some(path) = &args.policy {
        let jobs = fleet.iter().zip(artefacts(path, args, &fleet)?);
        return each(jobs, |(it, artefact)| tell(it, client.deploy(&it.name, &artefact, args.shadow)));
    }
    each(&fleet, |it| tell(it, client.command(&it.name, &command(args, it))))
}

/// It names the policy that the user means, or else the one that the service has just shown.
fn command(args: &Deploy, spacecraft: &Spacecraft) -> Command {
    let shown = if args.rollback { &spacecraft.previous } else { &spacecraft.candidate }.as_ref();
    let hash = shown.filter(|shown| args.hash.contains(shown)).or(args.hash.first()).or(shown).cloned();
    match (args.promote, args.discard) {
        (true, _) => Command::Promote { hash },
        (_, true) => Command::Discard { hash },
        _ => Command::Rollback { hash },
    }
}

fn connect(args: &Deploy) -> Result<Client, String> {
    let token = match (&args.token_file, std::env::var("ADP_TOKEN").ok().filter(|it| !it.is_empty())) {
        (Some(path), _) => Some(read_token(path)?),
        (None, given) => given.or_else(|| read_token(&Tokens::of(args.state.as_ref()?).first()).ok()),
    };
    match &args.state {
        Some(folder) => Client::local(folder, token.as_deref()),
        None => Client::new(args.url.as_deref().unwrap_or_default(), token.as_deref(), args.allow_http),
    }
}

fn tell(Spacecraft { name, .. }: &Spacecraft, outcome: Result<String, String>) -> Result<(), Failure> {
    print_part(&format!("{name}: {}\n", outcome.map_err(|why| Failure::Input(format!("{name}: {why}")))?))
}

fn differences(client: &Client, spacecraft: &Spacecraft) -> Result<String, String> {
    let Some(candidate) = &spacecraft.candidate else {
        return Err(if spacecraft.answers { "it has no candidate" } else { "it does not answer" }.into());
    };
    let lines = client.differences(spacecraft, DIFFERENCES_SHOWN)?;
    let mut text = format!("the candidate {candidate} has {}", counted(spacecraft.differences, "difference"));
    if (lines.len() as u64) < spacecraft.differences {
        text += &format!(", of which these are the last {}", lines.len());
    }
    text.extend(lines.iter().map(|line| format!("\n  {}", line.text)));
    Ok(text)
}

/// One for each spacecraft, or else none at all.
fn artefacts(path: &Path, args: &Deploy, fleet: &[Spacecraft]) -> Result<Vec<Rc<[u8]>>, Failure> {
    let bytes = adp_jobs::read_policy(path)?;
    if bytes.is_empty() || Artefact::is_meant(&bytes) {
        input::load(path, false, None, &args.models)?;
        return Ok(std::iter::repeat_n(bytes.into(), fleet.len()).collect());
    }
    let (sources, mut built) = (files::sources_of(path, &bytes, &args.models)?, Vec::new());
    let denies = files::denies_warnings(&args.deny, &[path.into()])?;
    each(files::fleet(&sources, None, denies).0, |(name, compiled)| {
        files::built(&sources, compiled).map(|build| built.push((name, Rc::<[u8]>::from(build.artefact()))))
    })?;
    let own = |Spacecraft { name, .. }: &Spacecraft| {
        let found = built.iter().find(|(declared, _)| declared.as_ref().is_none_or(|declared| declared == name));
        let missing =
            || Failure::at(path, format_args!("it declares spacecraft, but not {name}; nothing was deployed"));
        found.map(|(_, artefact)| artefact.clone()).ok_or_else(missing)
    };
    fleet.iter().map(own).collect()
}
