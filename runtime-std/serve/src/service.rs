//! The spacecraft's threads, and the way to them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use adp_respond::Responder;
use adp_runtime::Program;
use adp_runtime::telemetry::Options;

use crate::api::{Command, Control, Entry, Listener, Plot, Query, Refusal, Status};
use crate::config::{MAX_SPACECRAFT, Settings};
use crate::craft::{Craft, Deployment, Inbox, Message, inbox};
use crate::journal::{Reader, Record};
use crate::policy::Policies;

/// How long a spacecraft's thread may take to look at a request.
const PATIENCE: Duration = Duration::from_secs(5);

/// A spacecraft to serve.
pub struct Spacecraft {
    /// How.
    pub settings: Settings,
    /// Its policy.
    pub program: Arc<Program>,
    /// How its telemetry is read.
    pub options: Options,
}

/// What the spacecraft have in common.
pub(crate) struct Shared {
    pub state: PathBuf,
    pub policies: Policies,
    pub responder: Arc<Responder>,
    /// Other instances serve the rest of the fleet.
    pub is_shared: bool,
    /// There is only one spacecraft.
    pub is_alone: bool,
    listeners: RwLock<Vec<Arc<Listener>>>,
}

impl Shared {
    pub fn announce(&self, spacecraft: &str, record: &Record) {
        let (entry, listeners) = (record.entry(), self.listeners.read().unwrap_or_else(PoisonError::into_inner));
        let gone: Vec<_> = listeners.iter().filter(|listener| !listener(spacecraft, &entry)).cloned().collect();
        drop(listeners);
        if !gone.is_empty() {
            let mut listeners = self.listeners.write().unwrap_or_else(PoisonError::into_inner);
            listeners.retain(|listener| !gone.iter().any(|own| Arc::ptr_eq(own, listener)));
        }
    }
}

type Thread = JoinHandle<Result<(), String>>;

/// A running service.
pub struct Service {
    shared: Arc<Shared>,
    inboxes: BTreeMap<String, Inbox>,
    threads: Mutex<Vec<Thread>>,
    /// Plots are drawn one at a time, so that they cannot crowd detection out.
    plotting: Mutex<()>,
}

impl Service {
    /// Opens each journal in `state`, goes on from it, and starts its sources. `listener` hears every entry.
    pub fn start(
        state: &Path,
        fleet: Vec<Spacecraft>,
        responder: Responder,
        is_shared: bool,
        listener: Listener,
    ) -> Result<Self, String> {
        if !(1..=MAX_SPACECRAFT).contains(&fleet.len()) {
            return Err(format!(
                "a service has from 1 to {MAX_SPACECRAFT} spacecraft, and this one would have {}",
                fleet.len()
            ));
        }
        crate::config::check_sources(fleet.iter().map(|it| &it.settings))?;
        // Each spacecraft has four files open, and its sources'.
        _ = rlimit::increase_nofile_limit(1024 + 16 * fleet.len() as u64);
        let shared = Arc::new(Shared {
            state: state.into(),
            policies: Policies::default(),
            responder: responder.into(),
            is_shared,
            is_alone: fleet.len() == 1,
            listeners: RwLock::new(vec![Arc::new(listener)]),
        });
        let crafts = fleet.into_iter().map(|Spacecraft { settings, program, options }| {
            let (name, (sender, receiver)) = (settings.name.clone(), inbox());
            let mut craft =
                Craft::new(settings, shared.policies.compile(&program)?, &options, shared.clone(), sender.clone())?;
            craft.connect().map(|()| (name, craft, sender, receiver))
        });
        let crafts = crafts.collect::<Result<Vec<_>, String>>()?;
        let mut service =
            Self { shared, inboxes: BTreeMap::new(), threads: Mutex::default(), plotting: Mutex::default() };
        for (name, craft, sender, receiver) in crafts {
            let thread = thread::Builder::new().name(name.clone()).spawn(move || craft.run(&receiver));
            service
                .threads
                .get_mut()
                .unwrap_or_else(PoisonError::into_inner)
                .push(thread.map_err(|error| error.to_string())?);
            service.inboxes.insert(name, sender);
        }
        Ok(service)
    }

    /// Whether a spacecraft's thread has ended by itself. The service should then stop, and be started again.
    pub fn has_failed(&self) -> bool {
        self.threads.lock().unwrap_or_else(PoisonError::into_inner).iter().any(JoinHandle::is_finished)
    }

    /// Commits what is left and ends every thread. Gives the first failure of one.
    pub fn stop(&self) -> Result<(), String> {
        self.inboxes.values().for_each(|inbox| _ = inbox.send(Message::Stop, Duration::MAX));
        let threads = std::mem::take(&mut *self.threads.lock().unwrap_or_else(PoisonError::into_inner));
        let outcomes: Vec<_> =
            threads.into_iter().map(|it| it.join().unwrap_or(Err("a spacecraft's thread crashed".into()))).collect();
        outcomes.into_iter().collect()
    }

    fn inbox(&self, spacecraft: &str) -> Result<&Inbox, Refusal> {
        self.inboxes
            .get(spacecraft)
            .ok_or_else(|| Refusal::NotFound(format!("there is no spacecraft {spacecraft:?} here")))
    }

    fn ask<T>(&self, spacecraft: &str, request: impl FnOnce(Sender<T>) -> Message) -> Result<T, Refusal> {
        let (inbox, (reply, answer)) = (self.inbox(spacecraft)?, mpsc::channel());
        let answer = inbox.send(request(reply), PATIENCE).then(|| answer.recv_timeout(PATIENCE).ok()).flatten();
        answer.ok_or_else(|| Refusal::Unavailable(format!("{spacecraft} does not answer")))
    }

    fn journal(&self, spacecraft: &str) -> Result<Reader, Refusal> {
        self.inbox(spacecraft)?;
        Reader::open(&self.shared.state.join(spacecraft)).map_err(Refusal::Unavailable)
    }
}

impl Control for Service {
    fn spacecraft(&self) -> Vec<String> {
        self.inboxes.keys().cloned().collect()
    }

    fn status(&self, spacecraft: &str) -> Result<Status, Refusal> {
        self.ask(spacecraft, Message::Status)
    }

    fn command(&self, spacecraft: &str, who: &str, command: Command) -> Result<String, Refusal> {
        self.inbox(spacecraft)?;
        let deployment = match &command {
            Command::Deploy { artefact, shadow } => Some(Deployment {
                policy: self.shared.policies.load(artefact).map_err(Refusal::Invalid)?,
                shadow: *shadow,
            }),
            _ => None,
        };
        // What a rollback needs is compiled here too, and is then at hand.
        let previous =
            matches!(command, Command::Rollback { .. }).then(|| self.status(spacecraft).ok()?.previous).flatten();
        let previous = previous.and_then(|name| u64::from_str_radix(&name, 16).ok());
        let _ready = previous.map(|hash| self.journal(spacecraft).map(|it| it.policy(hash, &self.shared.policies)));
        let answer = self.ask(spacecraft, |reply| Message::Command(who.into(), command, deployment, reply));
        answer.map_err(|why| Refusal::Unavailable(format!("{why}; the journal will show whether it was done")))?
    }

    fn entries(&self, spacecraft: &str, query: &Query) -> Result<Vec<Entry>, Refusal> {
        Ok(self.journal(spacecraft)?.entries(query).map_err(Refusal::Unavailable)?.iter().map(Record::entry).collect())
    }

    fn plot(&self, spacecraft: &str, entry: i64) -> Result<Plot, Refusal> {
        let _turn = self.plotting.lock();
        crate::plot::plot(&self.journal(spacecraft)?, &self.shared.policies, entry)
    }

    fn listen(&self, listener: Listener) {
        self.shared.listeners.write().unwrap_or_else(PoisonError::into_inner).push(Arc::new(listener));
    }
}
