//! Whether an action may go now.

use adp_respond::Terms;
use adp_runtime::{Time, Trigger};

use super::{DOUBT, Open};
use crate::api::ActionState::{self, Expired, Held, Sending, Waiting, Withheld};
use crate::api::Contact;
use crate::wall::{self, SECOND, nanoseconds};

/// How long an action waits for the end of a backlog before that is said.
const UNTOLD_WAIT: Time = 5 * SECOND;

/// How things stand.
#[derive(Clone, Copy, Debug)]
pub struct Scene {
    pub wall: Time,
    /// The spacecraft's time as the engine counts, and the ground's date if the telemetry's can be compared with it.
    pub now: Time,
    pub today: Option<Time>,
    pub max_age: Time,
    /// Nothing newer than what the engine has seen is known to be on its way.
    pub is_current: bool,
    /// Another instance may have sent what was asked for until this time.
    pub shared_until: Option<Time>,
    pub contact: Contact,
    /// Telemetry is coming at its usual pace.
    pub is_heard: bool,
}

impl Open {
    /// How old its data is, if that is too old.
    fn staleness(&self, scene: &Scene) -> Option<String> {
        let (age, by_date) = (scene.now.saturating_sub(self.time), scene.today.map(|it| it.saturating_sub(self.date)));
        match by_date.filter(|&by_date| by_date > scene.max_age) {
            Some(by_date) => Some(format!("its data is {} old by its date", wall::span(by_date))),
            None => (age > scene.max_age).then(|| format!("its data is {} old", wall::span(age))),
        }
    }

    /// Its next state and the reason, unless it stays as it is. `is_blocked`: what it undoes is still on its way.
    pub(super) fn judge(
        &mut self,
        scene: &Scene,
        terms: Option<Terms>,
        is_blocked: bool,
    ) -> Option<(ActionState, String)> {
        let is_overdue = |terms: Terms| scene.wall.saturating_sub(self.asked) > nanoseconds(terms.expiry);
        let doubt = if self.may_have_acted { DOUBT } else { "" };
        let to = |state, why: &str| Some((state, format!("{why}{doubt}")));
        match self.shown.state {
            Waiting => {}
            Held if self.is_moot_when_over && self.is_over => return to(Withheld, "its cause is over"),
            Held if self.awaits_approval && terms.is_some_and(is_overdue) => {
                return to(Expired, "nobody approved it in time");
            }
            Held if self.awaits_approval && self.is_over => {
                return to(Held, "it needs approval, and its cause is over");
            }
            _ => return None,
        }

        if !self.is_cleared {
            match self.staleness(scene) {
                Some(old) if self.is_over || terms.is_none() => return to(Withheld, &old),
                _ if !scene.is_current && scene.wall.saturating_sub(self.asked) < UNTOLD_WAIT => return None,
                _ if !scene.is_current => return to(Waiting, "it waits for rows that come faster than life to end"),
                Some(old) => {
                    self.is_moot_when_over = true;
                    return to(Held, &format!("{old}, and its cause still stands"));
                }
                None if self.shown.irreversible && scene.shared_until.is_some_and(|until| self.time <= until) => {
                    return to(Held, "it cannot be undone, and another instance may have sent it");
                }
                None => self.is_cleared = true,
            }
        }
        let Some(terms) = terms else { return to(Withheld, "it is bound to nothing") };
        if terms.approval && !self.is_approved {
            self.awaits_approval = true;
            return to(Held, "it needs approval");
        }
        let is_blind = self.trigger == Trigger::Blind;
        if self.is_moot_when_over && self.is_over && !self.is_approved {
            return to(Withheld, "its cause is over");
        }
        if is_blind && scene.contact == Contact::Between && !terms.wait_for_contact && !self.is_approved {
            (self.asked, self.is_moot_when_over) = (scene.wall, true);
            return to(Waiting, "the loss of signal is expected");
        }
        if is_overdue(terms) {
            return to(Expired, &format!("it was not sent within {}", wall::span(nanoseconds(terms.expiry))));
        }
        if terms.wait_for_contact && !(scene.is_heard && scene.is_current) {
            // Contact itself ends blindness.
            self.is_moot_when_over |= !is_blind;
            return to(Waiting, "it waits for contact");
        }
        let is_resting = self.rests_until.is_some_and(|until| std::time::Instant::now() < until);
        (!is_blocked && !is_resting).then(|| (Sending, format!("attempt {}", self.shown.attempts + 1)))
    }
}
