//! The spacecraft of a service, each with its policy and its way of reading.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use adp_jobs::Named;
use adp_respond::Responder;
use adp_runtime::Program;
use adp_runtime::telemetry::Options;
use adp_serve::Spacecraft;
use adp_serve::config::{Config, UNNAMED};
use clap::Parser;

use super::Serve;
use crate::data::Reading;
use crate::{Failure, Stderr, files};

pub fn share(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(own, all)| own.parse().ok().zip(all.parse().ok()));
    numbers
        .filter(|(own, all)| (1..=*all).contains(own))
        .ok_or("give this instance's number from 1, and how many there are, as in 1/2")
}

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Table {
    #[command(flatten)]
    reading: Reading,
}

/// The table `[reading]`, whose keys are the options of `adpc run`.
pub fn reading(table: &toml::Table) -> Result<Options, Failure> {
    let words = table.iter().flat_map(|(key, value)| {
        let (key, values) = (key.replace('_', "-"), value.as_array().map_or(std::slice::from_ref(value), |it| it));
        values.iter().filter_map(move |value| match value {
            toml::Value::Boolean(is_on) => is_on.then(|| format!("--{key}")),
            toml::Value::String(text) => Some(format!("--{key}={text}")),
            other => Some(format!("--{key}={other}")),
        })
    });
    let table = Table::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Failure::Input(format!("[reading] takes the options of `adpc run` for reading telemetry: {cause}"))
    })?;
    table.reading.options()
}

/// A policy, and the folder of its models.
type Files = (PathBuf, Option<PathBuf>);

/// Compiles each policy once, or once for each spacecraft that it declares.
#[derive(Default)]
struct Programs {
    declared: HashMap<Files, Vec<String>>,
    compiled: HashMap<(Files, Option<String>), Arc<Program>>,
}

impl Programs {
    /// The spacecraft that a policy declares.
    fn declared(&mut self, own: &Files) -> Result<&[String], Failure> {
        if !self.declared.contains_key(own) {
            let names =
                Named { path: own.0.clone(), spacecraft: None, models: own.1.clone() }.declared_spacecraft(&Stderr)?;
            self.declared.insert(own.clone(), names);
        }
        Ok(&self.declared[own])
    }

    fn get(&mut self, own: Files, name: &str) -> Result<Arc<Program>, Failure> {
        let spacecraft = (!self.declared(&own)?.is_empty()).then(|| name.to_owned());
        let (policy, key) =
            (Named { path: own.0.clone(), spacecraft: spacecraft.clone(), models: own.1.clone() }, (own, spacecraft));
        if !self.compiled.contains_key(&key) {
            let (artefact, _) = policy.load_by(false, files::compile_reviewed)?;
            self.compiled.insert(key.clone(), artefact.shared());
        }
        Ok(self.compiled[&key].clone())
    }
}

fn names(args: &Serve, config: &Config, given: &Config, programs: &mut Programs) -> Result<Vec<String>, Failure> {
    let mut names: BTreeSet<_> = config.spacecraft.keys().cloned().collect();
    if let Some(stranger) = args.spacecraft.iter().find(|name| !names.is_empty() && !names.contains(*name)) {
        return Err(Failure::Input(format!("the configuration has no [spacecraft.{stranger}]")));
    }
    if !args.spacecraft.is_empty() {
        names = args.spacecraft.iter().cloned().collect();
    } else if let Some(policy) = given.policy.as_ref().or(config.policy.as_ref()).filter(|_| names.is_empty()) {
        names.extend(programs.declared(&(policy.clone(), given.models.clone().or(config.models.clone())))?.to_vec());
    }
    names.extend(names.is_empty().then(|| UNNAMED.to_owned()));
    // A spacecraft's share follows from its name alone, so adding another moves none away from its journal.
    let (own, all) = args.share.unwrap_or((1, 1));
    Ok(names.into_iter().filter(|name| name.bytes().map(usize::from).sum::<usize>() % all == own - 1).collect())
}

pub fn gather(args: &Serve, config: &Config, given: &Config, folder: &Path) -> Result<Vec<Spacecraft>, Failure> {
    let (mut programs, mut readings) = (Programs::default(), HashMap::from([(String::new(), args.reading.options()?)]));
    let fleet = names(args, config, given, &mut programs)?.into_iter().map(|name| {
        let settings = config.settings(&name, given, folder).map_err(Failure::Input)?;
        let key = settings.reading.to_string();
        if !key.is_empty() && args.reading != Table::parse_from([""; 0]).reading {
            return Err(Failure::Input(
                "say how to read telemetry in [reading] or on the command line, not in both".into(),
            ));
        }
        let options = readings.get(&key).cloned().map_or_else(|| reading(&settings.reading), Ok)?;
        readings.insert(key, options.clone());
        Ok(Spacecraft {
            program: programs.get((settings.policy.clone(), settings.models.clone()), &name)?,
            settings,
            options,
        })
    });
    fleet.collect()
}

/// The actions that the fleet's policies ask for.
pub fn called(fleet: &[Spacecraft]) -> BTreeSet<&String> {
    let each = fleet.iter().flat_map(|Spacecraft { program, .. }| {
        program.monitors.iter().flat_map(|it| &it.calls).map(|call| &program.actions[call.action as usize].name)
    });
    each.collect()
}

/// What is wrong between the policies and the bindings, and what a user should know. `is_whole`: this is all of the fleet.
pub fn bindings(
    fleet: &[Spacecraft],
    config: &Config,
    responder: &Responder,
    is_whole: bool,
) -> (Vec<String>, Vec<String>) {
    let programs: HashMap<_, _> = fleet.iter().map(|it| (it.program.hash(), &it.program)).collect();
    let faults: BTreeSet<_> = programs.values().flat_map(|program| responder.mismatches(program)).collect();
    let called = called(fleet);
    let list = |names: Vec<&String>| {
        Some(names.iter().map(|it| it.as_str()).collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())
    };
    let unbound = list(called.iter().copied().filter(|name| !config.action.contains_key(*name)).collect());
    let unused = list(config.action.keys().filter(|name| is_whole && !called.contains(name)).collect());
    let warnings = [
        unbound.map(|names| format!("with no [action.NAME] table, these are journalled and not performed: {names}")),
        unused.map(|names| format!("no policy asks for these actions, which are bound: {names}")),
    ];
    (faults.into_iter().collect(), warnings.into_iter().flatten().collect())
}
