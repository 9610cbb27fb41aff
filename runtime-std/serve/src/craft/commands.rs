//! Operators' commands, deployments among them.

use std::sync::Arc;

use adp_runtime::report::counted;
use adp_runtime::{Carry, Order};
use serde_json::{Value, json};

use super::Craft;
use crate::api::{Command, Kind, Refusal, Seen};
use crate::machine::Input;
use crate::policy::{self, Policy};
use crate::wall::{self, SECOND};
use crate::words::some;

const LONGEST_SHELF: u64 = 30 * 86_400;
const LONGEST_REASON: usize = 1000;
/// The most deployments that can be rolled back, one after the other.
const MAX_PREVIOUS: usize = 32;

/// An artefact that has been verified and compiled, so that detection does not wait for that.
pub struct Deployment {
    pub policy: Arc<Policy>,
    pub shadow: bool,
}

/// What a change of policy does to the monitors.
fn changes(old: &Policy, new: &Policy) -> String {
    let carry = Carry::new(&old.program, &new.program);
    let own = |kind: Option<bool>| -> Vec<_> {
        let monitors = new.program.monitors.iter().zip(carry.monitors());
        monitors.filter(|(_, from)| from.map(|(_, alike)| alike) == kind).map(|(it, _)| it.name.clone()).collect()
    };
    let mut gone: Vec<_> = old.program.monitors.iter().map(|monitor| Some(monitor.name.clone())).collect();
    carry.monitors().iter().flatten().for_each(|&(from, _)| gone[from] = None);
    let lists = [("changed", own(Some(false))), ("new", own(None)), ("removed", gone.into_iter().flatten().collect())];
    let lists =
        lists.iter().filter(|(_, names)| !names.is_empty()).map(|(what, names)| format!("; {what}: {}", some(names)));
    format!("{} unchanged{}", counted(own(Some(true)).len() as u64, "monitor"), lists.collect::<String>())
}

/// Refuses a command that was meant for another policy, as when a colleague has deployed meanwhile.
fn check_hash(what: &str, own: u64, seen: Option<String>) -> Result<(), Refusal> {
    let own = policy::name(own);
    let other = seen.filter(|seen| *seen != own);
    other.map_or(Ok(()), |other| {
        Err(Refusal::Invalid(format!("{what} is {own}, and not {other:?}; nothing was changed")))
    })
}

fn acknowledged(done: &[Seen], left: &[Seen]) -> Result<String, Refusal> {
    let list = |alarms: &[Seen]| {
        let names: Vec<_> = alarms.iter().map(|seen| seen.monitor.clone()).collect();
        format!("{} ({})", counted(names.len() as u64, "alarm"), some(&names))
    };
    match (done, left) {
        ([], []) => Err(Refusal::Invalid("it names no alarm".into())),
        ([], _) => Err(Refusal::Invalid(format!("nothing was acknowledged: {} changed or went meanwhile", list(left)))),
        (_, []) => Ok(format!("acknowledged {}", list(done))),
        _ => Ok(format!("acknowledged {}, but not {} that changed or went meanwhile", list(done), list(left))),
    }
}

impl Craft {
    pub(super) fn command(
        &mut self,
        who: &str,
        command: Command,
        deployment: Option<Deployment>,
    ) -> Result<String, Refusal> {
        let mut detail = match &deployment {
            Some(it) if matches!(command, Command::Deploy { .. }) => {
                json!({ "command": "deploy", "shadow": it.shadow })
            }
            _ => json!(command),
        };
        detail["by"] = who.into();
        let (monitor, place) = (detail["monitor"].as_str().map(str::to_owned), self.desk.journal.reserve());
        let text = match self.carry_out(who, command, deployment, &mut detail) {
            Ok(text) => text,
            Err(refusal) => {
                self.desk.journal.give_up(place);
                return Err(refusal);
            }
        };
        detail["policy"] = policy::name(self.machine.policy.hash()).into();
        self.desk.journal.fill(place, Kind::Command, monitor.as_deref(), format!("{who}: {text}"), detail);
        Ok(if self.commit(true) {
            text
        } else {
            format!("{text}; but the journal cannot be written, so a restart would undo it")
        })
    }

    /// A command that is refused changes nothing, and journals nothing.
    fn carry_out(
        &mut self,
        who: &str,
        command: Command,
        deployment: Option<Deployment>,
        detail: &mut Value,
    ) -> Result<String, Refusal> {
        let (program, desk) = (self.machine.policy.program.clone(), &mut self.desk);
        let index = |name: &str| {
            program.monitor(name).ok_or_else(|| Refusal::NotFound(format!("there is no monitor {name:?}")))
        };
        let invalid = |why: &str| Refusal::Invalid(why.into());
        let candidate = |seen: Option<String>| {
            let own = self.machine.candidate().cloned().ok_or_else(|| invalid("there is no candidate in shadow"))?;
            check_hash("the candidate", own.hash(), seen).map(|()| own)
        };
        match command {
            Command::Acknowledge(seen) => {
                desk.alarms.acknowledge(&seen, who, &mut desk.journal)?;
                Ok(format!("acknowledged {}{}", seen.monitor, if seen.past { ", in the past" } else { "" }))
            }
            Command::AcknowledgeMany { alarms } => {
                let (done, left): (Vec<_>, _) =
                    alarms.into_iter().partition(|seen| desk.alarms.acknowledge(seen, who, &mut desk.journal).is_ok());
                (detail["alarms"], detail["left"]) = (json!(done), json!(left));
                acknowledged(&done, &left)
            }
            Command::Shelve { monitor, seconds, reason } => {
                index(&monitor)?;
                if !(1..=LONGEST_SHELF).contains(&seconds) || !(1..=LONGEST_REASON).contains(&reason.trim().len()) {
                    return Err(invalid(
                        "a shelf lasts from 1 second to 30 days, and needs a reason of up to 1,000 bytes",
                    ));
                }
                let span = seconds as i64 * SECOND;
                desk.alarms.shelve(&monitor, who, reason.trim(), wall::now() + span, &mut desk.journal);
                Ok(format!("shelved {monitor} for {}: {}", wall::span(span), reason.trim()))
            }
            Command::Unshelve { monitor } => match desk.alarms.unshelve(&monitor, &mut desk.journal) {
                true => Ok(format!("took {monitor} off the shelf")),
                false => Err(Refusal::NotFound(format!("{monitor:?} is not shelved"))),
            },
            Command::Reset { monitor } => Ok(self.order(index(&monitor)?, Order::Reset)),
            Command::Enable { monitor } => Ok(self.order(index(&monitor)?, Order::Enable)),
            Command::Disable { monitor } => Ok(self.order(index(&monitor)?, Order::Disable)),
            Command::Approve { action } => {
                Ok(format!("approved {}", desk.outbox.answer(action, true, who, &mut desk.journal)?.command))
            }
            Command::Reject { action } => {
                Ok(format!("rejected {}", desk.outbox.answer(action, false, who, &mut desk.journal)?.command))
            }
            Command::Deploy { .. } => self.deploy(deployment.ok_or_else(|| invalid("there is no artefact"))?),
            Command::Promote { hash } => self.deploy(Deployment { policy: candidate(hash)?, shadow: false }),
            Command::Discard { hash } => {
                let name = policy::name(candidate(hash)?.hash());
                self.load(self.machine.policy.clone(), None).map(|_| format!("discarded the candidate {name}"))
            }
            Command::Rollback { hash: seen } => {
                let &hash =
                    self.cursor.previous.last().ok_or_else(|| invalid("there is no deployment to roll back"))?;
                check_hash("the policy to go back to", hash, seen)?;
                let policy = desk.journal.reader.policy(hash, &self.shared.policies).map_err(Refusal::Unavailable)?;
                let text = self.replace(policy)?;
                self.cursor.previous.pop();
                Ok(format!("rolled back to {text}"))
            }
        }
    }

    fn order(&mut self, monitor: u32, order: Order) -> String {
        self.feed(Input::Order(monitor, order as u8));
        let (own, status) =
            (&self.machine.policy.program.monitors[monitor as usize], self.machine.live.status(monitor as usize));
        match (order, status.state) {
            (Order::Reset, Some(state)) => {
                format!("reset {}, which is still {}: its cause is not known to be over", own.name, state.name())
            }
            (Order::Reset, None) => format!("reset {}", own.name),
            _ => format!("{}d {}", order.name(), own.name),
        }
    }

    pub(super) fn deploy(&mut self, Deployment { policy, shadow }: Deployment) -> Result<String, Refusal> {
        let (running, name) = (self.machine.policy.clone(), policy::name(policy.hash()));
        if shadow {
            let text = changes(&running, &policy);
            self.load(running, Some(policy))?;
            (self.cursor.differences, self.desk.differences) = (0, 0);
            return Ok(format!("started {name} in shadow: {text}"));
        }
        if running.hash() == policy.hash() {
            return Ok(format!("{name} runs already"));
        }
        let text = self.replace(policy)?;
        self.cursor.previous.push(running.hash());
        self.cursor.previous.drain(..self.cursor.previous.len().saturating_sub(MAX_PREVIOUS));
        Ok(format!("deployed {text}"))
    }

    fn replace(&mut self, policy: Arc<Policy>) -> Result<String, Refusal> {
        let text = format!("{}: {}", policy::name(policy.hash()), changes(&self.machine.policy, &policy));
        let candidate = self.machine.candidate().filter(|candidate| candidate.hash() != policy.hash()).cloned();
        let ended = self.load(policy, candidate)?;
        Ok(if ended.is_empty() { text } else { format!("{text}; that ends the alarms of {}", some(&ended)) })
    }

    /// Swaps policies between two frames, if the telemetry and the bindings fit them. Gives the alarms that this ends.
    fn load(&mut self, policy: Arc<Policy>, candidate: Option<Arc<Policy>>) -> Result<Vec<String>, Refusal> {
        let is_known = |it: &&Arc<Policy>| {
            [Some(&self.machine.policy), self.machine.candidate()].iter().flatten().any(|own| own.hash() == it.hash())
        };
        if policy.hash() != self.machine.policy.hash()
            && let Some(mismatch) = self.shared.responder.mismatches(&policy.program).pop()
        {
            return Err(Refusal::Invalid(mismatch));
        }
        for new in [&policy].into_iter().chain(&candidate).filter(|it| !is_known(it)) {
            for (index, intake) in self.intakes.iter().enumerate() {
                let missing = intake.decoder(&new.program).map_err(Refusal::Invalid)?.and_then(|it| it.missing());
                if let Some(missing) = missing.filter(|_| index == 0 && !intake.allows_missing()) {
                    return Err(Refusal::Invalid(format!("{}: {missing}", intake.status.url)));
                }
            }
        }
        let doubted = self.cursor.timeline.doubted_rows().collect();
        self.machine.load(policy.clone(), candidate.clone(), doubted).map_err(Refusal::Invalid)?;
        [&policy].into_iter().chain(&candidate).for_each(|it| self.desk.journal.store(&it.program));
        self.desk.journal.record(&Input::Load(policy.hash(), candidate.map(|it| it.hash())));
        self.tell_sources();
        let ended = self.desk.alarms.follow(&self.machine.live, &mut self.desk.journal);
        self.settle();
        Ok(ended)
    }
}
