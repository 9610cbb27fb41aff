//! `adpc check` on a service's configuration, and on a script.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use adp_lang::{Code, Diagnostic, FileId, Sources, Span};
use adp_respond::{Fault, Place, Responder};
use adp_runtime::Artefact;
use adp_serve::Spacecraft;
use adp_serve::config::{self, Config, UNNAMED};
use toml::de::DeTable;

use super::{Checker, Programs};
use crate::args::Models;
use crate::{Failure, serve};

/// A file that is not a policy, and what has been found in it.
struct File {
    sources: Sources,
    found: Vec<Diagnostic>,
}

impl File {
    fn read(path: &Path) -> Result<Self, Failure> {
        let text = adp_project::read_text(path, &adp_project::read(path)?)?;
        Ok(Self { sources: Sources::single(path.display().to_string(), text), found: Vec::new() })
    }

    fn text(&self) -> &str {
        self.sources.text(FileId::ROOT)
    }

    fn add(&mut self, code: Code, bytes: Range<usize>, message: String) {
        let span = Span { file: FileId::ROOT, start: bytes.start as u32, end: bytes.end as u32 };
        // The spacecraft of a fleet often share a mistake.
        if !self.found.iter().any(|it| it.span == span && it.message == message) {
            self.found.push(Diagnostic::new(code, span, message));
        }
    }

    /// Adds a finding at as much of a TOML path as the file has.
    fn add_at(&mut self, code: Code, keys: &[&str], message: String) {
        let (root, mut bytes) = (DeTable::parse_recoverable(self.text()).0, 0..0);
        let mut table = Some(root.get_ref());
        for key in keys {
            let Some((key, value)) = table.and_then(|table| table.get_key_value(*key)) else { break };
            (bytes, table) = (key.span(), value.get_ref().as_table());
        }
        drop(root);
        self.add(code, bytes, message);
    }

    /// Adds an error at the word that starts at a line and a column of a script.
    fn add_in_script(&mut self, line: usize, column: usize, message: String) {
        let text = self.text();
        let line = self.sources.line_span(FileId::ROOT, line as u32).map_or(text.len()..text.len(), Span::range);
        let start =
            text[line.clone()].char_indices().nth(column.saturating_sub(1)).map_or(line.end, |it| line.start + it.0);
        let length = text[start..].chars().take_while(|&c| c.is_ascii_alphanumeric() || "_\"".contains(c)).count();
        self.add(Code::BadScript, start..start + length, message);
    }
}

impl Checker {
    pub(super) fn script(&mut self, path: &Path) -> Result<(), Failure> {
        self.script_with(path, &adp_respond::check_script(path).map_err(Failure::Input)?)
    }

    fn script_with(&mut self, path: &Path, faults: &[Fault]) -> Result<(), Failure> {
        let mut script = File::read(path)?;
        for Fault { place, message } in faults {
            if let Place::Script { file, line, column } = place
                && file == path
            {
                script.add_in_script(*line, *column, message.clone());
            }
        }
        self.checked.push((script.found, script.sources));
        Ok(())
    }

    pub(super) fn service(&mut self, path: &Path) -> Result<(), Failure> {
        let (mut file, folder) = (File::read(path)?, path.parent().unwrap_or(path));
        let outcome = match (Config::parse(file.text(), folder), toml::from_str::<Config>(file.text())) {
            (Ok(config), _) => self.configuration(&config, folder, &mut file),
            (_, Err(error)) => {
                file.add(Code::BadService, error.span().unwrap_or_default(), error.message().into());
                Ok(())
            }
            (Err(why), _) => {
                file.add_at(Code::BadService, &["spacecraft"], why);
                Ok(())
            }
        };
        self.checked.push((file.found, file.sources));
        outcome
    }

    fn configuration(&mut self, config: &Config, folder: &Path, file: &mut File) -> Result<(), Failure> {
        if let Err(error) = config.console.clone().unwrap_or_default().try_into::<adp_console::Settings>() {
            file.add_at(Code::BadService, &["console"], error.message().into());
        }
        let (fleet, is_whole) = self.fleet(config, folder, file);
        if let Err(why) = config::check_sources(fleet.iter().map(|it| &it.settings)) {
            file.add_at(Code::BadService, &["source"], why);
        }

        let adp_respond::Review { responder, mut faults } = Responder::review(&config.action, &config.endpoint, folder);
        faults.extend(fleet.iter().flat_map(|it| responder.faults_against(&it.program)));
        for Fault { place, message } in &faults {
            match place {
                Place::Action(name) => file.add_at(Code::BadService, &["action", name], message.clone()),
                Place::Endpoint(name) => file.add_at(Code::BadService, &["endpoint", name], message.clone()),
                Place::Script { .. } => {}
            }
        }
        let called = serve::fleet::called(&fleet);
        for name in config.action.keys().filter(|name| is_whole && !called.contains(name)) {
            file.add_at(Code::Unbound, &["action", name], format!("no policy asks for `{name}`"));
        }
        // A service that binds nothing is meant only to watch.
        for name in called.iter().filter(|name| !config.action.is_empty() && !config.action.contains_key(**name)) {
            let message = format!("there is no [action.{name}], so that action is journalled and not performed");
            file.add_at(Code::Unbound, &["policy"], message);
        }

        // One that cannot be read has been reported at its binding.
        let scripts = config.action.values().filter_map(|binding| Some(folder.join(binding.script.as_ref()?)));
        scripts
            .filter(|path| path.is_file())
            .collect::<BTreeSet<_>>()
            .iter()
            .try_for_each(|it| self.script_with(it, &faults))
    }

    /// The spacecraft that are sound, and whether that is all of them.
    fn fleet(&mut self, config: &Config, folder: &Path, file: &mut File) -> (Vec<Spacecraft>, bool) {
        let mut names: Vec<_> = config.spacecraft.keys().cloned().collect();
        if let Some(policy) = config.policy.as_ref().filter(|_| names.is_empty()) {
            names.extend(self.programs_of(policy, &config.models).into_iter().flatten().filter_map(|it| it.0));
        }
        names.extend(names.is_empty().then(|| UNNAMED.to_owned()));
        let mut fleet = Vec::new();
        for name in &names {
            let own = config.spacecraft.get(name);
            // Where the spacecraft's own table sets a key, or else the top.
            let mut add = |code, key: &str, is_own: bool, why| {
                file.add_at(code, &["spacecraft", name, key][if is_own { 0 } else { 2 }..], why);
            };
            // The command line may supply these two.
            let has_policy = own.is_some_and(|it| it.policy.is_some());
            let lacks_policy = !has_policy && config.policy.is_none();
            let lacks_source = own.is_none_or(|it| it.source.is_none()) && config.source.is_none();
            let source = lacks_source.then(|| "file:{spacecraft}".into());
            let given = Config { source, policy: lacks_policy.then(Default::default), ..Config::default() };
            let settings =
                config.settings(name, &given, folder).map_err(|why| add(Code::BadService, "", own.is_some(), why));
            let Ok(settings) = settings else { continue };
            let options = serve::fleet::reading(&settings.reading).map_err(|why| {
                add(Code::BadService, "reading", own.is_some_and(|it| it.reading.is_some()), words(why))
            });
            if lacks_policy {
                add(Code::Unbound, "policy", own.is_some(), "it names no `policy`, so none is checked with it".into());
                continue;
            }
            let program = self.programs_of(&settings.policy, &settings.models).map_err(words).and_then(|programs| {
                let found = programs.into_iter().find(|(own, _)| own.as_ref().is_none_or(|own| own == name));
                found
                    .map(|it| it.1)
                    .ok_or_else(|| format!("{} declares no spacecraft `{name}`", settings.policy.display()))
            });
            match (program, options) {
                (Ok(Some(program)), Ok(options)) => fleet.push(Spacecraft { settings, program, options }),
                (Err(why), _) => add(Code::BadService, "policy", has_policy, why),
                _ => {}
            }
        }
        let is_whole = fleet.len() == names.len();
        (fleet, is_whole)
    }

    /// A policy's programs, or an artefact's. A policy's findings are reported only once.
    fn programs_of(&mut self, path: &Path, models: &Option<std::path::PathBuf>) -> Result<Programs, Failure> {
        if let Some(known) = self.programs.get(&super::identity(path, models)) {
            return Ok(known.clone());
        }
        let bytes = adp_jobs::read_policy(path)?;
        if !bytes.is_empty() && Artefact::is_meant(&bytes) {
            let artefact = Artefact::from_bytes(&bytes).map_err(|error| Failure::at(path, error))?;
            return Ok(vec![(None, Some(artefact.shared()))]);
        }
        self.policy(path, None, &Models { folder: models.clone() })
    }
}

fn words(failure: Failure) -> String {
    if let Failure::Input(why) = failure { why } else { "it cannot be used".into() }
}
