//! Parameters from a processor of Yamcs, as JSON Lines, and alarms back to it.

mod events;
mod http;
mod names;
mod subscription;
mod values;

use std::sync::{Arc, Mutex};

use adp_program::Program;
use events::Events;
use http::Http;

use crate::outlet::{Outlet, Running, lock};
use crate::policies::Policies;
use crate::server::Server;
use crate::{Setup, Source};

/// What is to be subscribed to.
#[derive(Clone)]
struct Wishes {
    names: Vec<String>,
    policies: Policies,
    are_new: bool,
}

struct Yamcs {
    wishes: Arc<Mutex<Wishes>>,
    events: Events,
    _running: Running,
}

impl Source for Yamcs {
    fn learn(&self, program: &Arc<Program>) {
        let mut wishes = lock(&self.wishes);
        wishes.policies.add(program);
        wishes.are_new = true;
    }

    fn want(&self, names: &[String]) {
        let mut wishes = lock(&self.wishes);
        (wishes.names, wishes.are_new) = (names.into(), true);
    }

    fn tell(&self, event: &str) {
        self.events.tell(event);
    }
}

pub fn start(
    server: &Server,
    [instance, processor]: [String; 2],
    setup: Setup,
    outlet: Outlet,
    running: Running,
) -> Result<Box<dyn Source>, String> {
    server.check()?;
    let http = Http::new(server)?;
    let events = Events::start(http.clone(), &instance, &setup.spacecraft, &outlet)?;
    let wishes = Wishes { names: setup.wanted, policies: Policies::new(&setup.program), are_new: true };
    let wishes = Arc::new(Mutex::new(wishes));
    let shared = wishes.clone();
    outlet.spawn(move |outlet| {
        outlet.keep_trying(|| subscription::follow(&http, &instance, &processor, &shared, outlet));
    })?;
    Ok(Box::new(Yamcs { wishes, events, _running: running }))
}
