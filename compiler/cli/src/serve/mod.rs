//! `adpc serve`

pub mod fleet;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use adp_console::Console;
use adp_respond::Responder;
use adp_serve::Service;
use adp_serve::api::Listener;
use adp_serve::config::{Config, Dates, Silence};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use humantime::parse_duration;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::args::Models;
use crate::data::Reading;
use crate::{Failure, journal, print, say, warn};

#[derive(Debug, Args)]
pub struct Serve {
    /// An .adp file or an artefact; or a .toml file that configures the service
    #[arg(value_name = "POLICY|ARTEFACT|CONFIG", required_unless_present = "config")]
    policy: Option<PathBuf>,
    /// Where telemetry comes from: file:PATH, udp://HOST:PORT, tcp://, tcp-connect://, board:, nats:// or yamcs://
    #[arg(long, value_name = "URL")]
    source: Option<String>,
    /// The folder for journals and tokens
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// A TOML file with more: actions' targets, a fleet, the console
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where stored dumps come from, if not with the live telemetry
    #[arg(long, value_name = "URL")]
    dumps: Option<String>,
    /// Where the console listens [default: 127.0.0.1:7878, or a free port]
    #[arg(long, value_name = "ADDRESS:PORT")]
    listen: Option<SocketAddr>,
    /// Serve this spacecraft; may be repeated [default: those of the configuration, or else of the policy]
    #[arg(long, value_name = "NAME")]
    spacecraft: Vec<String>,
    /// Serve the K-th of N shares of the fleet, as in 1/2
    #[arg(long, value_name = "K/N", value_parser = fleet::share)]
    share: Option<(usize, usize)>,
    /// How long rows wait to be put in order [default: 200ms]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    reorder: Option<Duration>,
    /// The age at which data is old, and fires no action [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    max_age: Option<Duration>,
    /// The longest loss of signal that is usual, such as 100min
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    expect_silence: Option<Duration>,
    /// Whether silence makes channels stale, or time waits for rows [default: wait for a file, else stale]
    #[arg(long, value_parser = PossibleValuesParser::new(["stale", "wait"]).map(|it| if it == "wait" { Silence::Wait } else { Silence::Stale }))]
    silence: Option<Silence>,
    /// Whether the telemetry's dates tell its age [default: utc]
    #[arg(long, value_parser = PossibleValuesParser::new(["utc", "simulated"]).map(|it| if it == "utc" { Dates::Utc } else { Dates::Simulated }))]
    dates: Option<Dates>,
    #[command(flatten)]
    models: Models,
    #[command(flatten)]
    reading: Reading,
}

/// A service's file, and the folder of its paths.
pub fn read_config(path: &Path) -> Result<(Config, &Path), Failure> {
    let (text, folder) = (adp_project::read_text(path, &adp_project::read(path)?)?, path.parent().unwrap_or(path));
    Ok((Config::parse(&text, folder).map_err(|error| Failure::at(path, error))?, folder))
}

/// Prints entries on a thread of its own, since nobody may be reading.
fn printer(names_spacecraft: bool) -> (Listener, mpsc::Receiver<()>) {
    let ((lines, waiting), (is_done, done)) = (mpsc::sync_channel::<String>(10_000), mpsc::channel());
    std::thread::spawn(move || {
        let _is_done = is_done;
        while let Ok(first) = waiting.recv() {
            _ = print(&waiting.try_iter().take(1000).fold(first, |text, line| text + line.as_str()));
            // A busy fleet must not wake this thread for each entry.
            std::thread::sleep(Duration::from_millis(10));
        }
    });
    let missed = AtomicU64::new(0);
    let listener = move |spacecraft: &str, entry: &adp_serve::api::Entry| {
        let (line, before) = (journal::line(names_spacecraft.then_some(spacecraft), entry), missed.swap(0, Relaxed));
        let line = if before > 0 { format!("({before} entries are only in the journal)\n{line}") } else { line };
        missed.fetch_add(if lines.try_send(line).is_ok() { 0 } else { before + 1 }, Relaxed);
        true
    };
    (Box::new(listener), done)
}

pub fn run(args: &Serve) -> Result<(), Failure> {
    let is_config = |path: &&PathBuf| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    let named = args.policy.as_ref().filter(is_config);
    if named.is_some() && args.config.is_some() {
        return Err(Failure::Input("give one configuration, not two".into()));
    }
    let path = named.or(args.config.as_ref());
    let (config, folder) = path.map_or(Ok((Config::default(), Path::new(""))), |path| read_config(path))?;
    let in_config = |cause: &str| Failure::at(path.map_or(Path::new("the configuration"), |it| it), cause.trim_end());
    let given = Config {
        policy: args.policy.clone().filter(|_| named.is_none()),
        models: args.models.folder.clone(),
        source: args.source.clone(),
        dumps: args.dumps.clone(),
        reorder: args.reorder,
        max_age: args.max_age,
        expect_silence: args.expect_silence,
        silence: args.silence,
        dates: args.dates,
        ..Config::default()
    };
    let state = args.state.as_ref().or(config.state.as_ref());
    let state = state.ok_or_else(|| Failure::Input("name a folder for the journal, with --state DIR".into()))?;
    let console = config.console.clone().unwrap_or_default().try_into::<adp_console::Settings>();
    let mut console = console.map_err(|error| in_config(&format!("[console]: {error}")))?;
    console.listen = args.listen.or(console.listen);

    let responder =
        Responder::new(&config.action, &config.endpoint, folder).map_err(|all| in_config(&all.join("\n")))?;
    let fleet = fleet::gather(args, &config, &given, folder)?;
    let (faults, warnings) =
        fleet::bindings(&fleet, &config, &responder, args.share.is_none() && args.spacecraft.is_empty());
    if !faults.is_empty() {
        return Err(in_config(&faults.join("\n")));
    }
    warnings.into_iter().for_each(warn);

    let stop = Arc::new(AtomicBool::new(false));
    let failed = |error: std::io::Error| Failure::Input(format!("cannot handle signals: {error}"));
    [SIGINT, SIGTERM]
        .into_iter()
        .try_for_each(|it| signal_hook::flag::register(it, stop.clone()).map(drop))
        .map_err(failed)?;
    // A limit on the size of files is then an error to write, like a full disk.
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).map_err(failed)?;

    let console = Console::bind(&console, state).map_err(Failure::Input)?;
    let (listener, printed) = printer(fleet.len() > 1);
    let service =
        Arc::new(Service::start(state, fleet, responder, args.share.is_some(), listener).map_err(Failure::Input)?);
    say(format_args!(
        "the console is at {}, and its first token is in {}\n",
        console.url(),
        state.join("token").display()
    ));
    let serving = console.serve(service.clone());
    while !stop.load(Relaxed) && !service.has_failed() {
        std::thread::sleep(Duration::from_millis(50));
    }
    let outcome = service.stop();
    drop((serving, service));
    _ = printed.recv_timeout(Duration::from_secs(1));
    outcome.map_err(Failure::Input)
}
