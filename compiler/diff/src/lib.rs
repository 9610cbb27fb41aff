//! What a change to a policy means.
//!
//! Most monitors are found alike by their `canon`ical form. Of the others, `proof` tries to show that they are the same,
//! stricter or looser, and `witness` looks for telemetry on which they differ.
//!
//! ```
//! use adp_diff::{Diff, Options, Verdict, Version};
//!
//! let [old, new] = ["250 mA", "0.3 A"].map(|bound| {
//!     let text = format!("channel i: mA\nlimit high on i {{ critical > {bound} }}");
//!     let sources = adp_lang::Sources::single("p.adp", text);
//!     adp_compiler::compile(&sources, adp_compiler::Target::Ground, &Default::default()).build.unwrap().program
//! });
//! let diff = Diff::new([Version::new("old", &old), Version::new("new", &new)], &Options::default()).unwrap();
//! assert_eq!(diff.entries[0].verdict, Verdict::Looser);
//! assert_eq!(diff.entries[0].changes, ["critical upper bound: 250 mA to 300 mA"]);
//! ```

mod actions;
mod backtest;
mod budget;
mod declarations;
mod entry;
mod facets;
mod monitors;
mod output;
mod pairing;
mod proof;
mod side;
mod triage;
mod witness;

use std::borrow::Cow;

use adp_analysis::search::Scribe;
use adp_compiler::{Budget, Build};
use adp_lang::{Policy, Sources};
use adp_program::Program;
use adp_program::canon::Canon;
use adp_runtime::telemetry::{Input, ReadError, Telemetry};

pub use self::backtest::{Backtest, Shift};
pub use self::budget::Needs;
pub use self::entry::{Entry, Kind, Verdict, Witness};
use self::side::Side;
use self::witness::Seeker;

/// One of the two policies.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    /// What to call it.
    pub name: &'a str,
    /// Its program.
    pub program: &'a Program,
    /// What that was made from, unless it comes from an artefact.
    pub source: Option<(&'a Build, &'a Sources)>,
    /// Whose constants it has.
    pub spacecraft: Option<&'a str>,
}

impl<'a> Version<'a> {
    /// A program without its source.
    pub fn new(name: &'a str, program: &'a Program) -> Self {
        Self { name, program, source: None, spacecraft: None }
    }
}

/// How to compare.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// For how many monitors, and how many actions, to look for witnesses.
    pub searches: usize,
    /// What the board has, if it is not the usual one.
    pub budget: Option<Budget>,
}

impl Default for Options {
    fn default() -> Self {
        Self { searches: 50, budget: None }
    }
}

/// How two policies differ.
#[derive(Clone, Debug)]
pub struct Diff {
    names: [String; 2],
    /// Every monitor, and then all else that has changed.
    pub entries: Vec<Entry>,
    /// What was not compared or not searched.
    pub notes: Vec<String>,
    /// What they take of a board.
    pub board: Option<Needs>,
    /// What they do with a recording, after [`Self::backtest`].
    pub backtest: Option<Backtest>,
    /// Each monitor's index in the old policy and in the new.
    monitors: Vec<[Option<usize>; 2]>,
}

impl Diff {
    /// Compares an old policy with a new one.
    pub fn new([old, new]: [Version; 2], options: &Options) -> Result<Self, String> {
        let (programs, mut canon) = ([old.program, new.program], Canon::default());
        let channel_pairs = side::channel_pairs(old.program, new.program);
        let aligned = side::aligned(old.program, new.program, &channel_pairs)?;
        let mut sides = [Side::new(old, aligned), Side::new(new, Cow::Borrowed(new.program))];
        let pairs = pairing::pairs(&mut sides, &mut canon);

        let mut rewired = vec![false; new.program.channels.len()];
        for (own, pair) in
            old.program.channels.iter().zip(&channel_pairs).filter_map(|(own, pair)| Some((own, (*pair)?)))
        {
            rewired[pair] = !side::are_twins(programs, own, &new.program.channels[pair]);
        }
        let (channels, channel_changes) = declarations::channels(&sides, &channel_pairs);
        let no_policy = Policy::default();
        let scribe = Scribe::new(new.program, new.source.map_or(&no_policy, |(build, _)| &build.policy));
        let mut seeker = Seeker::new(&sides, [Scribe::new(&sides[0].program, &no_policy), scribe], options.searches);
        let mut entries = monitors::compare(&sides, &pairs, &channel_changes, &rewired, &mut seeker);
        seeker.left = options.searches;
        let actions = actions::compare(&sides, &pairs, &entries, &mut canon, &mut seeker);
        entries.extend(actions.into_iter().chain(channels).chain(declarations::models(&sides)));
        entries.extend(triage::libraries(programs));
        entries.extend(declarations::assertions(&sides, &channel_pairs, &mut canon)?);
        entries.iter_mut().for_each(|entry| entry.matters &= entry.verdict != Verdict::Unchanged);

        let mut notes = Vec::new();
        if old.source.is_none() || new.source.is_none() {
            notes.push("An artefact keeps no assertions, so those are not compared.".into());
        }
        if seeker.skipped > 0 {
            notes.push(format!(
                "No witness was looked for in {} more cases; --witnesses sets how many.",
                seeker.skipped
            ));
        }
        let mut monitors: Vec<_> = (0..new.program.monitors.len()).map(|index| [None, Some(index)]).collect();
        let mut lost: Vec<_> = (0..old.program.monitors.len()).map(Some).collect();
        pairs.iter().for_each(|pair| monitors[pair.monitors[1]][0] = lost[pair.monitors[0]].take());
        monitors.extend(lost.into_iter().filter(Option::is_some).map(|index| [index, None]));
        for (entry, pair) in entries.iter_mut().zip(&monitors).filter(|(_, [_, new])| new.is_some()) {
            entry.changes.extend(triage::changes([0, 1].map(|which| (programs[which], pair[which]))));
        }
        let (names, board) = ([old, new].map(|own| own.name.into()), Needs::new(programs, options.budget));
        Ok(Self { names, entries, notes, board, backtest: None, monitors })
    }

    /// Whether the meaning differs, or may.
    pub fn differs(&self) -> bool {
        self.entries.iter().any(|entry| entry.matters)
    }

    /// The old and new names of the monitors that have changed.
    pub fn changed(&self) -> Vec<String> {
        let changed = self.entries.iter().filter(|entry| entry.kind == Kind::Monitor && entry.matters);
        changed.flat_map(|entry| entry.was.iter().chain([&entry.name])).cloned().collect()
    }

    /// Runs the two programs that were compared over one reading of a recording, with the operators' `commands`.
    pub fn backtest(
        &mut self,
        programs: [&Program; 2],
        telemetry: Telemetry,
        commands: Option<&Input>,
        warn: impl FnMut(&str),
    ) -> Result<(), ReadError> {
        self.backtest = Some(self.replay(programs, telemetry, commands, warn)?);
        Ok(())
    }

    /// The same, for one of many recordings: the result is not kept.
    pub fn replay(
        &self,
        programs: [&Program; 2],
        telemetry: Telemetry,
        commands: Option<&Input>,
        warn: impl FnMut(&str),
    ) -> Result<Backtest, ReadError> {
        backtest::run(programs, &self.monitors, telemetry, commands, warn)
    }
}
