//! The service's TOML file. The command line makes one too.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use adp_respond::{Binding, Endpoint};
use adp_sources::Address;
use serde::Deserialize;

use crate::journal::Retention;
use crate::timeline::Rules;
use crate::wall::nanoseconds;

/// The name of a spacecraft that has been given none.
pub const UNNAMED: &str = "default";
/// The most spacecraft in one service.
pub const MAX_SPACECRAFT: usize = 2000;

/// Whether time goes on while nothing arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Silence {
    /// It does, and channels go stale.
    Stale,
    /// It moves only with rows.
    Wait,
}

/// What dates in the telemetry can be compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dates {
    /// The ground's clock, so data with an old date is old.
    Utc,
    /// Only each other, as in a simulation.
    Simulated,
}

/// The whole file, or a spacecraft's table in it. `docs/serve.md` describes the keys.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs)]
pub struct Config {
    pub policy: Option<PathBuf>,
    pub models: Option<PathBuf>,
    pub source: Option<String>,
    pub dumps: Option<String>,
    #[serde(with = "humantime_serde")]
    pub reorder: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub latency: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub max_age: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub expect_silence: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub dump_wait: Option<Duration>,
    #[serde(with = "humantime_serde")]
    pub retention: Option<Duration>,
    pub retention_mib: Option<u32>,
    pub silence: Option<Silence>,
    pub dates: Option<Dates>,
    /// The options of `adpc run` for reading telemetry.
    pub reading: Option<toml::Table>,

    // The rest is for the whole service.
    pub state: Option<PathBuf>,
    pub console: Option<toml::Table>,
    pub action: BTreeMap<String, Binding>,
    pub endpoint: BTreeMap<String, Endpoint>,
    pub spacecraft: BTreeMap<String, Config>,
}

/// How one spacecraft is served.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Its name, which is also its folder's.
    pub name: String,
    /// Its policy or artefact.
    pub policy: PathBuf,
    /// Where the policy's models are.
    pub models: Option<PathBuf>,
    /// The options for reading its telemetry.
    pub reading: toml::Table,
    /// Its live source, and then that of its dumps if they come apart.
    pub sources: Vec<Address>,
    pub(crate) rules: Rules,
    pub(crate) expect_silence: Option<i64>,
    pub(crate) dump_wait: Duration,
    pub(crate) retention: Retention,
    pub(crate) dates: Dates,
}

/// Refuses a fleet in which two would read one source.
pub fn check_sources<'a>(fleet: impl Iterator<Item = &'a Settings>) -> Result<(), String> {
    let mut urls = BTreeMap::new();
    for (own, url) in fleet.flat_map(|it| it.sources.iter().map(|url| (&it.name, url.to_string()))) {
        if let Some(other) = urls.insert(url.clone(), own) {
            let advice = "give each its own source, perhaps with {spacecraft} in it";
            return Err(format!("{other} and {own} would both read {url}; {advice}"));
        }
    }
    Ok(())
}

impl Config {
    /// Reads a file's text. Its paths are relative to `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let mut config: Self = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        for (name, own) in &mut config.spacecraft {
            let has_tables = !(own.action.is_empty() && own.endpoint.is_empty() && own.spacecraft.is_empty());
            if has_tables || own.state.is_some() || own.console.is_some() {
                let keys = "`state`, `console`, `action`, `endpoint` and `spacecraft`";
                return Err(format!("[spacecraft.{name}]: {keys} are for the whole service, and go at the top"));
            }
            own.place_in(folder);
        }
        config.place_in(folder);
        Ok(config)
    }

    fn place_in(&mut self, folder: &Path) {
        [&mut self.policy, &mut self.models, &mut self.state]
            .into_iter()
            .flatten()
            .for_each(|it| *it = folder.join(&it));
        if let Some(toml::Value::String(path)) = self.reading.as_mut().and_then(|it| it.get_mut("xtce")) {
            *path = folder.join(&path).display().to_string();
        }
    }

    /// Its keys, and another's where it has none. The tables for the whole service are the other's.
    pub fn over(self, other: &Self) -> Self {
        let other = other.clone();
        Self {
            policy: self.policy.or(other.policy),
            models: self.models.or(other.models),
            source: self.source.or(other.source),
            dumps: self.dumps.or(other.dumps),
            reorder: self.reorder.or(other.reorder),
            latency: self.latency.or(other.latency),
            max_age: self.max_age.or(other.max_age),
            expect_silence: self.expect_silence.or(other.expect_silence),
            dump_wait: self.dump_wait.or(other.dump_wait),
            retention: self.retention.or(other.retention),
            retention_mib: self.retention_mib.or(other.retention_mib),
            silence: self.silence.or(other.silence),
            dates: self.dates.or(other.dates),
            reading: Some(other.reading.into_iter().chain(self.reading).flatten().collect()),
            state: self.state.or(other.state),
            ..other
        }
    }

    /// One spacecraft's settings: `given` on the command line, else in its table, else at the top. The files among the
    /// sources that are not `given` are relative to `folder`.
    pub fn settings(&self, name: &str, given: &Self, folder: &Path) -> Result<Settings, String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_plain) || name.eq_ignore_ascii_case("token") {
            return Err(format!(
                "{name:?} cannot name a spacecraft: use up to 64 letters, digits, `_` and `-`, other than `token`"
            ));
        }
        let top = Self { spacecraft: BTreeMap::new(), action: BTreeMap::new(), ..self.clone() };
        let own = given.clone().over(&self.spacecraft.get(name).cloned().unwrap_or_default().over(&top));
        let failed = |what: String| if name == UNNAMED { what } else { format!("{name}: {what}") };
        let sources =
            [
                (
                    Some(own.source.ok_or_else(|| {
                        failed("say where its telemetry comes from, with `source` or --source".into())
                    })?),
                    &given.source,
                ),
                (own.dumps, &given.dumps),
            ];
        let sources = sources.into_iter().filter_map(|(url, given)| {
            let address = url?.replace("{spacecraft}", name).parse::<Address>();
            Some(address.map(|it| if given.is_some() { it } else { it.within(folder) }).map_err(failed))
        });
        let sources: Vec<_> = sources.collect::<Result<_, _>>()?;
        let time = |given: Option<Duration>, usual: f64| nanoseconds(given.unwrap_or(Duration::from_secs_f64(usual)));
        let dump_wait = own.dump_wait.unwrap_or(Duration::from_secs(3)).min(Duration::from_secs(3600));
        let rules = Rules {
            reorder: time(own.reorder, 0.2),
            latency: time(own.latency, 1.0),
            max_age: time(own.max_age, 30.0),
            dump_wait: nanoseconds(dump_wait),
            ticks: own.silence.map_or(!sources[0].is_file(), |silence| silence == Silence::Stale),
        };
        let delay = rules.reorder.saturating_add(if rules.ticks { rules.latency } else { 0 });
        if rules.max_age <= delay || rules.reorder > 3600 * crate::wall::SECOND {
            let what = "`max_age` must be longer than `reorder` and `latency` together, or all data would be old; and `reorder` at most an hour";
            return Err(failed(what.into()));
        }
        Ok(Settings {
            name: name.into(),
            policy: own.policy.ok_or_else(|| failed("name its policy, with `policy` or on the command line".into()))?,
            models: own.models,
            reading: own.reading.unwrap_or_default(),
            sources,
            rules,
            expect_silence: own.expect_silence.map(nanoseconds),
            dump_wait,
            retention: Retention {
                age: time(own.retention, 7.0 * 86_400.0),
                bytes: i64::from(own.retention_mib.unwrap_or(1024)) << 20,
            },
            dates: own.dates.unwrap_or(Dates::Utc),
        })
    }
}
