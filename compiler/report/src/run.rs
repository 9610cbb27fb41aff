//! One policy on one recording: both readings, and the choice of what to show.

use std::cmp::Reverse;

use adp_runtime::report::{self, Kept, counted, instant};
use adp_runtime::telemetry::{Clock, Part, Playback, Seconds};
use adp_runtime::{Batch, Change, Engine, Event, Events, Program, Runner, Severity, Time};
use serde_json::{Value as Json, json};

use crate::history::{BLIND, History, Lane};
use crate::plots::{Column, Plot, Sheet};
use crate::series::Series;
use crate::stretches::{Stretch, Stretches};
use crate::{Axis, Data, Error, Policy, source};

/// The most points of one series, and the fewest that are worth a plot.
const SERIES_POINTS: (usize, usize) = (30_000, 1_500);
const MAX_CLAUSES: usize = 40;

/// How much of a page it may fill.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub points: usize,
    pub events: usize,
    pub lanes: usize,
}

pub(crate) struct Run<'a> {
    policy: Policy<'a>,
    pub clock: Clock,
    pub span: (Time, Time),
    pub frames: u64,
    history: History<'a>,
    /// The monitors that have a lane, with their plots if they have any.
    shown: Vec<(usize, Option<Vec<Json>>)>,
    scores: Vec<Json>,
    columns: Vec<(Column, Series)>,
    notes: Vec<String>,
}

fn playback(data: &Data, program: &Program, clock: Clock) -> Result<Playback, Error> {
    Ok(Playback::new(program, clock, data.period, data.commands, data.telemetry.options.date_order)?)
}

pub(crate) fn replay<'a>(policy: &Policy<'a>, data: &Data, room: Room) -> Result<Run<'a>, Error> {
    let program = policy.artefact.program();
    let jit = adp_why::Probe::new(program).finish()?.jit()?;
    let start = |clock| Ok((History::new(program, room.events), jit.start(), playback(data, program, clock)?));
    let deliver = |(history, engine, playback): &mut (History, Engine, Playback), batch: &Batch| {
        history.deliver(&jit, engine, playback, batch)
    };
    let ((mut history, _, playback), recording) = data.telemetry.replay(program, start, deliver, |_| {})?;
    let span = playback.end(&recording)?;
    history.end(span);

    let mut order: Vec<_> = (0..program.monitors.len()).collect();
    order.sort_by_cached_key(|&at| {
        let (lane, is_focus) = (&history.lanes[at], data.focus.contains(&program.monitors[at].name));
        Reverse((is_focus, lane.worst, lane.actions > 0, lane.seen.is_none(), lane.events > 0))
    });
    order.truncate(room.lanes);
    let mut is_shown = vec![false; program.monitors.len()];
    order.iter().for_each(|&at| is_shown[at] = true);
    history.kept.retain(|(.., kept)| is_shown[kept.event().monitor]);
    history.kept.truncate(room.events);

    let (mut sheet, mut notes) = (Sheet::new(program, (room.points / SERIES_POINTS.1).clamp(2, 128)), Vec::new());
    let traces = program.traces.iter().map(|term| sheet.add(vec![Plot::of_trace(term, policy.scores)], None));
    let scores: Vec<_> = traces.flatten().flatten().collect();
    let mut cut = 0;
    let plots = order.into_iter().map(|at| {
        let (plots, is_cut) = Plot::of_monitor(program, &program.monitors[at]);
        let plots = sheet.add(plots, Some(at));
        cut += usize::from(is_cut && plots.is_some());
        (at, plots)
    });
    let mut shown: Vec<_> = plots.collect();
    shown.sort_by_key(|(at, _)| *at);
    let events = history.lanes.iter().map(|lane| lane.events).sum::<u64>() as usize;
    for (what, count, noun, why) in [
        ("the plots of ", program.traces.len() - scores.len(), "score", ""),
        ("the plots of ", shown.iter().filter(|it| it.1.is_none()).count(), "listed monitor", ""),
        ("the last plots of ", cut, "monitor", ", which read many signals"),
        (
            "",
            events - history.kept.len(),
            "event",
            ". Each monitor's earliest and worst come first, and the timeline has every alarm",
        ),
    ] {
        notes.extend((count > 0).then(|| format!("Left out: {what}{}{why}.", counted(count as u64, noun))));
    }

    let columns = trace(sheet, &history, data, span, room.points)?;
    history.kept.sort_by_key(|(_, number, kept)| (kept.event().time, *number));
    let (clock, frames) = (recording.clock(), playback.frames());
    Ok(Run { policy: *policy, clock, span, frames, history, shown, scores, columns, notes })
}

/// The second reading.
fn trace(
    sheet: Sheet,
    history: &History,
    data: &Data,
    span: (Time, Time),
    room: usize,
) -> Result<Vec<(Column, Series)>, Error> {
    let Sheet { probe, columns, .. } = sheet;
    if columns.is_empty() {
        return Ok(Vec::new());
    }
    let room = (room / columns.len()).min(SERIES_POINTS.0);
    let alarms =
        || history.kept.iter().map(|(.., kept)| kept.event()).filter(|it| matches!(it.change, Change::Alarm { .. }));
    let empty = |column: &Column| {
        let own = alarms().filter(|it| column.monitors.is_empty() || column.monitors.contains(&it.monitor));
        Series::new(span, room, column.words.is_some(), own.map(|it| it.time).collect())
    };
    let traced = probe.finish()?;
    let (program, jit) = (traced.program(), traced.jit()?);
    // Each series has with it the value that stands when the period starts.
    type Filling = Vec<(Series, Option<f64>)>;
    let start = |clock| {
        Ok((columns.iter().map(|it| (empty(it), None)).collect(), jit.start(), playback(data, program, clock)?))
    };
    let deliver = |(all, engine, playback): &mut (Filling, Engine, Playback), batch: &Batch| {
        playback.run(engine, batch, &mut Events::default(), |part, runner: &mut dyn Runner, _| {
            let Some(traces) = runner.traces() else { return Ok::<_, Error>(()) };
            for ((series, standing), column) in all.iter_mut().zip(&traces.columns) {
                if part == Part::Before {
                    *standing = column.reals.last().copied().or(*standing);
                    continue;
                }
                standing.take().into_iter().for_each(|value| series.push(span.0, value));
                column
                    .rows
                    .iter()
                    .zip(&column.reals)
                    .for_each(|(&row, &value)| series.push(traces.times[row as usize], value));
            }
            traces.clear();
            Ok(())
        })
    };
    let ((mut all, ..), _) = data.telemetry.replay(program, start, deliver, |_| {})?;
    all.iter_mut().for_each(|(series, _)| series.end());
    Ok(columns.into_iter().zip(all.into_iter().map(|(series, _)| series)).collect())
}

impl Run<'_> {
    pub fn json(&self, axis: Axis) -> Json {
        let (program, all) = (self.policy.artefact.program(), &self.history.lanes);
        let lanes = self.shown.iter().map(|(at, plots)| {
            let monitor = &program.monitors[*at];
            let mut lane = lane(&monitor.name, &all[*at], axis);
            lane["doc"] = monitor.story.doc.as_str().into();
            lane["plots"] = json!(plots);
            lane["source"] = self.policy.sources.and_then(|sources| source::excerpt(sources, monitor)).into();
            lane["shadow"] = monitor.controls.shadow.into();
            lane
        });
        let (others, hidden) = (self.others(), all.len() - self.shown.len());
        let rest = (hidden > 0).then(|| lane(&counted(hidden as u64, "other monitor"), &others, axis));
        let series = self.columns.iter().map(|(column, series)| {
            json!({ "name": column.name, "unit": column.unit, "words": column.words, "points": series.json(axis) })
        });

        let gap =
            all.iter().chain([&others]).flat_map(|lane| &lane.stretches).map(|it| it.gap).max().filter(|&gap| gap > 0);
        let any = |test: fn(&Series) -> bool| self.columns.iter().any(|(_, series)| test(series));
        let notes = [
            (hidden > 0).then(|| {
                format!("{} share the last lane, and have no events or plots here.", counted(hidden as u64, "monitor"))
            }),
            gap.map(|gap| {
                format!(
                    "A pale stretch stands for many: gaps of up to {} s are closed.",
                    Seconds(gap.min(i64::MAX as u64) as i64)
                )
            }),
            any(Series::is_thinned).then(|| {
                "Away from alarms, the plots have the least and the greatest of many samples at a time.".into()
            }),
            any(Series::lacks_detail).then(|| "So they do around the later alarms, since there are many.".into()),
        ];
        json!({
            "policy": self.policy.name,
            "monitors": all.len(),
            "alarms": all.iter().map(|it| it.alarms).sum::<u64>(),
            "actions": all.iter().map(|it| it.actions).sum::<u64>(),
            "unseen": all.iter().filter(|it| it.seen.is_none()).count(),
            "worst": all.iter().filter_map(|it| it.worst).max().map(Severity::name),
            "lanes": lanes.chain(rest).collect::<Json>(),
            "scores": self.scores,
            "series": series.collect::<Json>(),
            "events": self.history.kept.iter().map(|(.., kept)| self.event(kept, axis)).collect::<Json>(),
            "notes": self.notes.iter().cloned().chain(notes.into_iter().flatten()).collect::<Json>(),
        })
    }

    fn lane_of(&self, monitor: usize) -> Option<usize> {
        self.shown.binary_search_by_key(&monitor, |(at, _)| *at).ok()
    }

    /// The monitors without a lane of their own, as one.
    fn others(&self) -> Lane {
        let hidden =
            || self.history.lanes.iter().enumerate().filter(|(at, _)| self.lane_of(*at).is_none()).map(|it| it.1);
        let mut lane = Lane::default();
        (lane.worst, lane.alarms) = (hidden().filter_map(|it| it.worst).max(), hidden().map(|it| it.alarms).sum());
        lane.seen = hidden().filter_map(|it| it.seen).min();
        for (kind, own) in lane.stretches.iter_mut().enumerate() {
            let mut all: Vec<_> = hidden().flat_map(|it| &it.stretches[kind].all).copied().collect();
            all.sort_unstable();
            all.into_iter().for_each(|it| own.push(it, 1_000));
        }
        lane
    }

    fn event(&self, kept: &Kept, axis: Axis) -> Json {
        let (program, event @ Event { time, monitor, change, .. }) = (self.policy.artefact.program(), kept.event());
        let (what, tone) = match change {
            Change::Alarm { from, to, .. } => {
                (format!("{} → {}", Severity::state_name(from), Severity::state_name(to)), Severity::state_name(to))
            }
            other => (other.kind().into(), other.kind()),
        };
        let clauses = adp_why::clauses_in(program, &event).map(|mut all| {
            // What made the alarm must not be what is cut.
            if all.len() > MAX_CLAUSES {
                all.retain(|it| it.verdict == adp_why::Verdict::True);
            }
            all.iter()
                .take(MAX_CLAUSES)
                .map(|it| json!([it.depth, it.line, it.verdict.name(), it.text, it.detail]))
                .collect::<Json>()
        });
        json!({
            "at": axis.place(time),
            "time": instant(self.clock, time),
            "lane": self.lane_of(monitor),
            "kind": change.kind(),
            "rises": matches!(change, Change::Alarm { from, to, .. } if to > from),
            "what": what,
            "tone": tone,
            "why": report::explain(program, &event),
            "line": report::source_line(&program.monitors[monitor], &event),
            "triage": adp_runtime::report::Triage::of(program, &event).lines(),
            "clauses": clauses,
        })
    }
}

fn lane(name: &str, lane: &Lane, axis: Axis) -> Json {
    let place = |&(start, end, has_gaps): &Stretch| match [start, end].map(|time| axis.place(time)) {
        [start, end] if has_gaps => json!([start, end, 1]),
        ends => json!(ends),
    };
    let places = |it: &Stretches| it.all.iter().map(place).collect::<Json>();
    let (states, blind) = lane.stretches.split_at(BLIND);
    json!({
        "name": name,
        "worst": lane.worst.map(Severity::name),
        "alarms": lane.alarms,
        "unseen": lane.seen.is_none(),
        "states": states.iter().map(places).collect::<Json>(),
        "blind": places(&blind[0]),
        "silenced": places(&blind[1]),
    })
}
