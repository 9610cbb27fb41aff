//! Every binding, checked and ready.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use adp_program::Program;

use crate::account::Secrets;
use crate::endpoint::Reach;
use crate::lane::Lane;
use crate::setup::Setup;
use crate::target::{Target, Unsound};
use crate::{Binding, Endpoint, Fault, Job, Outcome, Place, Terms};

const MAX_ATTEMPTS: u32 = 100;
const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// The most attempts at one action that are under way at once.
const THREADS: usize = 32;
/// Scripts take processor time, which detection needs.
const SCRIPT_THREADS: usize = 8;

/// Performs actions, for any number of spacecraft.
pub struct Responder {
    actions: BTreeMap<String, Bound>,
}

struct Bound {
    terms: Terms,
    target: Arc<Target>,
    lane: Arc<Lane>,
}

impl Responder {
    /// Checks the tables, reads their secrets and compiles their scripts. Paths are relative to `folder`.
    pub fn new(
        actions: &BTreeMap<String, Binding>,
        endpoints: &BTreeMap<String, Endpoint>,
        folder: &Path,
    ) -> Result<Self, Vec<String>> {
        Self::build(actions, endpoints, folder, false).or_faults()
    }

    /// As [`new`](Self::new), where secrets, certificates and programs may be absent. The result performs nothing.
    pub fn check(
        actions: &BTreeMap<String, Binding>,
        endpoints: &BTreeMap<String, Endpoint>,
        folder: &Path,
    ) -> Result<Self, Vec<String>> {
        Self::review(actions, endpoints, folder).or_faults()
    }

    /// As [`check`](Self::check), with the place of each fault, and with the bindings that have none.
    pub fn review(
        actions: &BTreeMap<String, Binding>,
        endpoints: &BTreeMap<String, Endpoint>,
        folder: &Path,
    ) -> Review {
        Self::build(actions, endpoints, folder, true)
    }

    fn build(
        actions: &BTreeMap<String, Binding>,
        endpoints: &BTreeMap<String, Endpoint>,
        folder: &Path,
        is_review: bool,
    ) -> Review {
        let mut setup = Setup { folder, is_review, secrets: Secrets::default() };
        let (mut sound, mut faults) = (Vec::new(), Vec::new());
        let (mut kinds, mut reaches) = (BTreeMap::new(), BTreeMap::new());
        for (name, endpoint) in endpoints {
            match Reach::new(endpoint, &mut setup) {
                Ok(reach) => reaches.extend([(name.clone(), reach)]),
                Err(message) => faults.push(Fault { place: Place::Endpoint(name.clone()), message }),
            }
            kinds.insert(name.clone(), reaches.get(name).and_then(Reach::kind));
        }
        let reaches = Arc::new(reaches);
        for (name, binding) in actions {
            let fault = |message| Fault { place: Place::Action(name.clone()), message };
            let terms = terms(binding).map_err(|why| faults.push(fault(why)));
            let target = Target::new(binding, &kinds, &reaches, &mut setup).map_err(|unsound| match unsound {
                Unsound::Table(why) => faults.push(fault(why)),
                // Several actions may share a script.
                Unsound::Script(found) if found.iter().all(|fault| faults.contains(fault)) => {}
                Unsound::Script(found) => faults.extend(found),
            });
            if let (Ok((mut terms, timeout)), Ok(target)) = (terms, target) {
                terms.wants_values |= target.reads().is_some_and(|reads| reads.values);
                sound.push((name.clone(), terms, timeout, Arc::new(target)));
            }
        }
        let secrets = Arc::new(setup.secrets);
        let actions = sound.into_iter().map(|(name, terms, timeout, target)| {
            let (secrets, shared) = (Arc::clone(&secrets), Arc::clone(&target));
            let threads = if target.reads().is_some() { SCRIPT_THREADS } else { THREADS };
            let lane = Lane::new(threads, timeout, move |job| {
                if is_review {
                    return Outcome::Refused("the bindings were only checked".into());
                }
                secrets.tidy(shared.attempt(job, timeout).unwrap_or_else(Outcome::Refused))
            });
            (name, Bound { terms, target, lane })
        });
        Review { responder: Self { actions: actions.collect() }, faults }
    }

    /// How an action is to be delivered, if it is bound.
    pub fn terms(&self, action: &str) -> Option<Terms> {
        self.actions.get(action).map(|bound| bound.terms)
    }

    /// Where the bindings ask for what a policy does not have. Actions that only one of the two has are passed over.
    pub fn mismatches(&self, program: &Program) -> Vec<String> {
        self.faults_against(program).iter().map(Fault::to_string).collect()
    }

    /// The [`mismatches`](Self::mismatches), with their places.
    pub fn faults_against(&self, program: &Program) -> Vec<Fault> {
        let mut faults = Vec::new();
        for action in &program.actions {
            let Some(bound) = self.actions.get(&action.name) else { continue };
            let mut fault = |message| faults.push(Fault { place: Place::Action(action.name.clone()), message });
            let count = action.parameters.len();
            if let Some(index) = bound.target.last_argument().filter(|index| *index >= count) {
                fault(format!("it uses argument {index}, counting from 0, and the action has only {count}"));
            }
            for name in bound.target.reads().into_iter().flat_map(|reads| &reads.channels) {
                if !program.channels.iter().any(|channel| channel.name == *name) {
                    fault(format!("its script reads the value of `{name}`, and the policy has no such channel"));
                }
            }
        }
        faults
    }

    /// Starts one attempt, and does not wait. `done` is called once, within about twice the binding's timeout: on
    /// another thread, or on this one if the attempt cannot even be queued.
    pub fn start(&self, job: Job, done: Box<dyn FnOnce(Outcome) + Send>) {
        match self.actions.get(&job.action) {
            Some(bound) => bound.lane.start(job, done),
            None => done(Outcome::Refused(format!("`{}` is bound to nothing", job.action))),
        }
    }
}

/// What a review of the tables found.
pub struct Review {
    /// The bindings that are sound.
    pub responder: Responder,
    /// What is wrong with the rest.
    pub faults: Vec<Fault>,
}

impl Review {
    fn or_faults(self) -> Result<Responder, Vec<String>> {
        if self.faults.is_empty() {
            Ok(self.responder)
        } else {
            Err(self.faults.iter().map(Fault::to_string).collect())
        }
    }
}

/// A binding's terms, and its timeout.
fn terms(binding: &Binding) -> Result<(Terms, Duration), String> {
    let Binding { approval, wait_for_contact, .. } = *binding;
    let attempts = binding.attempts.unwrap_or(3);
    let expiry = binding.expiry.unwrap_or(if approval || wait_for_contact { DAY } else { 5 * MINUTE });
    let timeout = binding.timeout.unwrap_or(Duration::from_secs(10));
    if !(1..=MAX_ATTEMPTS).contains(&attempts) {
        return Err(format!("`attempts` must be from 1 to {MAX_ATTEMPTS}"));
    }
    if expiry.is_zero() || expiry > 30 * DAY {
        return Err("`expiry` must be more than zero, and at most 30 days".into());
    }
    if timeout.is_zero() || timeout > 10 * MINUTE {
        return Err("`timeout` must be more than zero, and at most 10 minutes".into());
    }
    let wants_values = binding.values.unwrap_or(false);
    Ok((Terms { approval, wait_for_contact, attempts, expiry, wants_values }, timeout))
}
