//! What an action is bound to.

use std::time::Duration;

use crate::http::{self, Http};
use crate::program::Executable;
use crate::setup::Setup;
use crate::template::{Template, in_url};
use crate::{Binding, Job, Outcome};

pub(crate) enum Target {
    Webhook(Http, Template),
    Program(Executable),
    /// In a review, one whose URL is a secret.
    Unread,
}

impl Target {
    pub fn new(binding: &Binding, setup: &mut Setup) -> Result<Self, String> {
        let Binding { webhook, program, message, script, headers, ca, env, .. } = binding;
        for (key, is_misplaced, owner) in [
            ("headers", !headers.is_empty() && webhook.is_none(), "a webhook"),
            ("ca", ca.is_some() && webhook.is_none() && message.is_none(), "a webhook or a message"),
            ("env", !env.is_empty() && program.is_none(), "a program"),
        ] {
            if is_misplaced {
                return Err(format!("`{key}` is only for {owner}"));
            }
        }
        match (webhook, program, message, script) {
            (Some(url), None, None, None) => {
                let headers = http::headers(headers, setup)?;
                let Some(address) = setup.address(url)? else { return Ok(Self::Unread) };
                Ok(Self::Webhook(Http::new(&address, headers, ca.as_deref(), setup)?, address.template()?))
            }
            (None, Some(words), None, None) => Ok(Self::Program(Executable::new(words, env, setup)?)),
            _ => Err("it needs exactly one of `webhook`, `program`, `message` and `script`".into()),
        }
    }

    /// The last of the action's arguments that it names.
    pub fn last_argument(&self) -> Option<usize> {
        match self {
            Self::Webhook(_, path) => path.arguments().max(),
            Self::Program(program) => program.arguments.iter().flat_map(Template::arguments).max(),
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
            Self::Unread => return Err("its URL was not read".into()),
        })
    }
}
