//! One policy for many spacecraft or recordings.

mod pool;

use std::sync::{Arc, OnceLock};

use adp_runtime::telemetry::Options;
use adp_runtime::{Artefact, Jit, JitError};

pub use self::pool::in_order;
use crate::{Failure, Named, Voice};

impl Named {
    /// The spacecraft that it declares, unless it comes from a pipe, which can be read only once.
    fn fleet(&self, voice: &dyn Voice) -> Result<Vec<String>, Failure> {
        if self.path.is_file() { self.declared_spacecraft(voice) } else { Ok(Vec::new()) }
    }

    /// Makes its spacecraft the one whose rows are read. If the policy declares none, it is no longer compiled for one.
    pub fn choose(&mut self, options: Options, voice: &dyn Voice) -> Result<Options, Failure> {
        if self.spacecraft.is_none() {
            return Ok(options);
        }
        let declares_any = !self.path.is_file() || !self.fleet(voice)?.is_empty();
        Ok(self.choose_known(options, declares_any))
    }

    /// The same, if it is known whether the policy declares any.
    pub fn choose_known(&mut self, options: Options, declares_any: bool) -> Options {
        let spacecraft = self.spacecraft.clone();
        let must_name_spacecraft = self.spacecraft.take_if(|_| !declares_any).is_some();
        Options { spacecraft, must_name_spacecraft, ..options }
    }
}

/// An artefact, and its native code once that has been asked for.
pub struct Loaded {
    /// The compiled policy.
    pub artefact: Artefact,
    jit: OnceLock<Result<Jit, JitError>>,
}

impl Loaded {
    /// Nothing is compiled yet.
    pub fn new(artefact: Artefact) -> Self {
        Self { artefact, jit: OnceLock::new() }
    }

    /// It is compiled once, however many threads ask.
    pub fn jit(&self) -> Result<&Jit, &JitError> {
        self.jit.get_or_init(|| self.artefact.jit()).as_ref()
    }
}

/// A policy as it is for each spacecraft.
pub struct Policies {
    named: Named,
    needs_table: bool,
    declared: Vec<String>,
    /// The one compilation that serves all, unless each has constants of its own.
    shared: Option<Arc<Loaded>>,
}

impl Policies {
    /// One compilation, for recordings that are not told apart by spacecraft.
    pub fn one(named: Named, needs_table: bool, voice: &dyn Voice) -> Result<Self, Failure> {
        let shared = Some(Arc::new(Loaded::new(named.load(needs_table, voice)?.0)));
        Ok(Self { named, needs_table, declared: Vec::new(), shared })
    }

    /// One for each spacecraft, if the policy declares any and none has been chosen.
    pub fn new(named: Named, needs_table: bool, voice: &dyn Voice) -> Result<Self, Failure> {
        match if named.spacecraft.is_none() { named.fleet(voice)? } else { Vec::new() } {
            declared if declared.is_empty() => Self::one(named, needs_table, voice),
            declared => Ok(Self { named, needs_table, declared, shared: None }),
        }
    }

    /// The policy for one spacecraft, which it must declare if it declares any.
    pub fn of(&self, spacecraft: &str, voice: &dyn Voice) -> Result<Arc<Loaded>, Failure> {
        if let Some(shared) = &self.shared {
            return Ok(shared.clone());
        }
        if !self.declared.iter().any(|name| name == spacecraft) {
            let names = self.declared.join(", ");
            return Err(self.named.failure(format_args!("it does not declare this spacecraft, only {names}")));
        }
        let named = Named { spacecraft: Some(spacecraft.into()), ..self.named.clone() };
        Ok(Arc::new(Loaded::new(named.load(self.needs_table, voice)?.0)))
    }

    /// The policy for the first spacecraft for which it compiles, to read files before their spacecraft are known.
    pub fn any(&self, voice: &dyn Voice) -> Result<Arc<Loaded>, Failure> {
        let mut compiled = self.declared.iter().filter_map(|name| self.of(name, voice).ok());
        self.shared.clone().or_else(|| compiled.next()).ok_or(Failure::Check)
    }
}
