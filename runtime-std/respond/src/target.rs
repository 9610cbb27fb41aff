//! What an action is bound to.

use std::time::Duration;

use adp_script::{Endpoints, Reads};

use crate::http::{self, Http};
use crate::message::Bus;
use crate::program::Executable;
use crate::script::{self, Reaches, Scripted};
use crate::setup::Setup;
use crate::template::{Template, in_url};
use crate::{Binding, Fault, Job, Outcome};

pub(crate) enum Target {
    Webhook(Http, Template),
    Program(Executable),
    Message(Bus),
    Script(Scripted),
    /// In a review, one whose URL is a secret.
    Unread,
}

/// Why a binding has no target.
pub(crate) enum Unsound {
    Table(String),
    Script(Vec<Fault>),
}

impl From<String> for Unsound {
    fn from(why: String) -> Self {
        Self::Table(why)
    }
}

impl Target {
    pub fn new(
        binding: &Binding,
        endpoints: &Endpoints,
        reaches: &Reaches,
        setup: &mut Setup,
    ) -> Result<Self, Unsound> {
        let Binding { webhook, program, message, script, headers, ca, env, .. } = binding;
        for (key, is_misplaced, owner) in [
            ("headers", !headers.is_empty() && webhook.is_none(), "a webhook"),
            ("ca", ca.is_some() && webhook.is_none() && message.is_none(), "a webhook or a message"),
            ("env", !env.is_empty() && program.is_none(), "a program"),
        ] {
            if is_misplaced {
                return Err(format!("`{key}` is only for {owner}").into());
            }
        }
        match (webhook, program, message, script) {
            (Some(url), None, None, None) => {
                let headers = http::headers(headers, setup)?;
                let Some(address) = setup.address(url)? else { return Ok(Self::Unread) };
                Ok(Self::Webhook(Http::new(&address, headers, ca.as_deref(), setup)?, address.template()?))
            }
            (None, Some(words), None, None) => Ok(Self::Program(Executable::new(words, env, setup)?)),
            (None, None, Some(url), None) => {
                let Some(address) = setup.address(url)? else { return Ok(Self::Unread) };
                Ok(Self::Message(Bus::new(&address, ca.as_deref(), setup)?))
            }
            (None, None, None, Some(name)) => {
                let script = script::compile(&setup.folder.join(name), Some(endpoints))?.map_err(Unsound::Script)?;
                if script.reads().values && binding.values == Some(false) {
                    return Err(Unsound::Table("the script reads `values`, so `values` cannot be false".into()));
                }
                Ok(Self::Script(Scripted { name: name.clone(), script, reaches: reaches.clone() }))
            }
            _ => Err(Unsound::Table("it needs exactly one of `webhook`, `program`, `message` and `script`".into())),
        }
    }

    /// What it reads, if it is a script.
    pub fn reads(&self) -> Option<&Reads> {
        if let Self::Script(scripted) = self { Some(scripted.script.reads()) } else { None }
    }

    /// The last of the action's arguments that it names.
    pub fn last_argument(&self) -> Option<usize> {
        match self {
            Self::Webhook(_, path) => path.arguments().max(),
            Self::Program(program) => program.arguments.iter().flat_map(Template::arguments).max(),
            Self::Message(bus) => bus.last_argument(),
            Self::Script(scripted) => scripted.script.reads().last_argument,
            Self::Unread => None,
        }
    }

    pub fn attempt(&self, job: &Job, timeout: Duration) -> Result<Outcome, String> {
        let json = serde_json::to_vec(job).map_err(|error| error.to_string())?;
        Ok(match self {
            Self::Webhook(http, path) => match http.request(&path.fill(job, in_url)?, &job.key, Some(&json), timeout) {
                Ok(reply) => http.outcome(&reply),
                Err(outcome) => outcome,
            },
            Self::Program(program) => program.run(job, &json, timeout),
            Self::Message(bus) => bus.publish(job, &job.key, json, timeout),
            Self::Script(scripted) => scripted.run(job, timeout),
            Self::Unread => return Err("its URL was not read".into()),
        })
    }
}
