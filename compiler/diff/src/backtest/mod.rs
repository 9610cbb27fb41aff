//! Both policies on one reading of a recording.

mod ledger;

use adp_program::Feed;
use adp_runtime::telemetry::{Clock, Input, Orders, ReadError, Telemetry};
use adp_runtime::{Artefact, Batch, Engine, Events, Group, Program, Runner, Time};

use self::ledger::Ledger;

/// How two policies differ on a recording.
#[derive(Clone, Debug)]
pub struct Backtest {
    /// How to write its times.
    pub clock: Clock,
    /// How many frames it has.
    pub frames: u64,
    /// How many alarms, and how many actions, are the same with both.
    pub same: [u64; 2],
    /// The others, by time.
    pub shifts: Vec<Shift>,
    /// The monitors that had the data to judge in the old policy, and never have it in the new.
    pub blinded: Vec<String>,
}

/// An alarm or an action that is not the same with both.
#[derive(Clone, Debug)]
pub struct Shift {
    /// The monitor, by its new name if it has one.
    pub monitor: String,
    /// The severity that was raised, or the action that was taken.
    pub what: String,
    /// Which of those it is.
    pub is_action: bool,
    /// When, with the old policy and with the new; and for an alarm that was released, until when.
    pub times: [Option<(Time, Option<Time>)>; 2],
}

impl Shift {
    /// `gained`, `lost` or `moved`.
    pub fn outcome(&self) -> &'static str {
        match self.times {
            [None, _] => "gained",
            [_, None] => "lost",
            _ => "moved",
        }
    }
}

struct Run<'p> {
    engine: Engine,
    orders: Orders,
    ledger: Ledger<'p>,
}

fn failure(cause: impl ToString) -> ReadError {
    ReadError::Other(cause.to_string())
}

/// `monitors` has each monitor's index in the old policy and in the new.
pub(crate) fn run(
    programs: [&Program; 2],
    monitors: &[[Option<usize>; 2]],
    telemetry: Telemetry,
    commands: Option<&Input>,
    warn: impl FnMut(&str),
) -> Result<Backtest, ReadError> {
    let feed = Feed::new(programs).map_err(failure)?;
    let [old, new] =
        programs.map(|program| Artefact::new(program.clone(), None).map_err(failure)?.jit().map_err(failure));
    let (jits, mut events) = ([old?, new?], Events::default());
    let start = |clock| {
        let [old, new] = [0, 1].map(|which| {
            let orders = Orders::read_if(commands, programs[which], clock, telemetry.options.date_order)?;
            Ok::<_, ReadError>(Run { engine: jits[which].start(), orders, ledger: Ledger::new(programs[which]) })
        });
        Ok([old?, new?])
    };
    let deliver = |runs: &mut [Run; 2], batch: &Batch| {
        for (which, run) in runs.iter_mut().enumerate() {
            events.clear();
            run.orders.run(&mut run.engine, &share(&feed, which, batch), &mut events).map_err(failure)?;
            events.iter().for_each(|event| run.ledger.add(&event));
        }
        Ok::<_, ReadError>(())
    };
    let (runs, recording) = telemetry.replay(&feed.program, start, deliver, warn)?;
    let mut out = Backtest {
        clock: recording.clock(),
        frames: recording.frames(),
        same: [0; 2],
        shifts: Vec::new(),
        blinded: Vec::new(),
    };
    let statuses = runs.each_ref().map(|run| run.engine.statuses());
    for &pair in monitors {
        ledger::compare([&runs[0].ledger, &runs[1].ledger], pair, &mut out);
        if let [Some(old), Some(new)] = pair
            && statuses[0][old].has_seen
            && !statuses[1][new].has_seen
        {
            out.blinded.push(programs[1].monitors[new].name.clone());
        }
    }
    out.shifts.sort_by_key(|shift| shift.times.iter().flatten().map(|(start, _)| *start).min());
    Ok(out)
}

/// One policy's part of a batch.
fn share<'a>(feed: &Feed, which: usize, batch: &Batch<'a>) -> Batch<'a> {
    let groups = batch.groups.iter().map(|group| {
        let own = group
            .columns
            .iter()
            .filter_map(|(channel, samples)| Some((feed.owners[*channel as usize][which]?, *samples)));
        let mut columns: Vec<_> = own.collect();
        columns.sort_unstable_by_key(|(channel, _)| *channel);
        Group { frames: group.frames, columns }
    });
    Batch { times: batch.times, groups: groups.filter(|group| !group.columns.is_empty()).collect() }
}
