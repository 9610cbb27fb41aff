//! Which column is the time, and in what form, as the names and the first rows show.

use adp_embedded::Time;
use adp_units::Unit;

use super::names::{self, plain};
use super::time::{BadTime, TimeForm, Times, UNIX_SECONDS};
use super::{Head, Headers, Style, date, number};
use crate::clock::SECOND;
use crate::error::quoted;
use crate::{DateOrder, Epoch, Options, Seconds, TimeUnit};

/// Names for a time column, best first, as [`plain`] leaves them. A number in one of these may be a Unix time.
const TIME_NAMES: &[&str] = &[
    "time",
    "timestamp",
    "datetime",
    "timeutc",
    "utctime",
    "utc",
    "generationtime",
    "scet",
    "ts",
    "unixtime",
    "unix",
    "epoch",
    "date",
    "t",
];
/// In these, it never is.
const ELAPSED_NAMES: &[&str] = &["elapsedtime", "elapsed", "uptime", "met", "obt", "seconds"];
const INDEX_NAMES: &[&str] = &["sampleindex", "samplenumber", "sample", "index", "idx"];
/// Notes after the name of a time column that change nothing.
const PLAIN_NOTES: &[&str] =
    &["", "-", "utc", "gmt", "z", "unix", "epoch", "iso", "iso8601", "hh:mm:ss", "yyyy-mm-ddhh:mm:ss"];

const DAY: u64 = 86_400 * SECOND;
/// The days from a spreadsheet's day 0 to 1970.
const SERIAL_1970: i128 = 25_569;

/// The name of a time column without its unit, and the note that may be that.
fn name_and_note(header: &str) -> (String, Option<&str>) {
    let suffixed = || {
        names::split_last_word(header)
            .filter(|(_, word)| ["s", "sec", "ms", "us", "ns"].contains(&&*word.to_lowercase()))
    };
    names::split(header)
        .or_else(suffixed)
        .map_or_else(|| (plain(header), None), |(name, note)| (plain(name), Some(note)))
}

pub fn is_time_name(header: &str) -> bool {
    [TIME_NAMES, ELAPSED_NAMES, INDEX_NAMES].concat().contains(&&*name_and_note(header).0)
}

/// What is known when the times of a table are looked for.
pub struct Clues<'a> {
    pub head: &'a Head,
    pub headers: &'a Headers<'a>,
    pub options: &'a Options,
    /// The columns of channels.
    pub taken: &'a [usize],
    /// The different periods that the channels declare.
    pub periods: &'a [Time],
}

impl Clues<'_> {
    /// The times, and what a user should be told of them.
    pub fn times(&self) -> Result<(Times, Option<String>), String> {
        let Self { head, options, .. } = *self;
        let column = if options.row_index { None } else { self.column()? };
        let Some(column) = column.filter(|&column| !INDEX_NAMES.contains(&&*plain(&head.names[column]))) else {
            let period = if let [only] = self.periods { *only as u64 } else { SECOND };
            let unit = options.time_unit.map_or(period, |unit| unit.0);
            let note = format!(
                "the time is a sample index, taken as one every {} s; --time-unit changes that",
                Seconds(unit as Time)
            );
            let form = self.number(unit, options.epoch.unwrap_or(Epoch::None), Style::MACHINE);
            return Ok((Times { column, dates: None, form }, options.time_unit.is_none().then_some(note)));
        };
        let mostly = |test: &dyn Fn(&[u8]) -> bool| self.mostly(column, test);
        let times = if mostly(&is_date) {
            self.unit(column)?;
            Times { column: Some(column), dates: None, form: self.dates(column)? }
        } else if mostly(&|cell| date::of_day(cell).is_some()) {
            self.unit(column)?;
            let dates = ["date", "day", "dateutc", "utcdate"].iter().find_map(|name| self.headers.called(name).next());
            Times { column: Some(column), dates, form: dates.map_or(Ok(TimeForm::OfDay), |dates| self.dates(dates))? }
        } else {
            Times { column: Some(column), dates: None, form: self.numbers(column)? }
        };
        Ok((times, None))
    }

    fn mostly(&self, column: usize, test: &dyn Fn(&[u8]) -> bool) -> bool {
        self.head.cells(column).take(100).map(|cell| if test(cell.as_bytes()) { 1 } else { -1 }).sum::<i32>() > 0
    }

    fn column(&self) -> Result<Option<usize>, String> {
        let Self { head, headers, taken, .. } = *self;
        let own: Vec<_> = head.names.iter().map(|name| name_and_note(name).0).collect();
        let only = |columns: Vec<usize>| match columns[..] {
            [first, second, ..] => Some(Err(headers.both(first, second, "the time") + "; choose with --time-column")),
            _ => columns.first().map(|&column| Ok(Some(column))),
        };
        if let Some(name) = &self.options.time_column {
            let exact = head.names.iter().position(|own| own == name).map(|column| Ok(Some(column)));
            let absent = || Err(format!("there is no column {} for the time{}", quoted(name), headers.nearest(name)));
            return exact.or_else(|| only(headers.called(&plain(name)).collect())).unwrap_or_else(absent);
        }
        let all = || (0..own.len()).filter(|column| !taken.contains(column) || own[*column] == "time");
        let named = |name: &&str| {
            // `T` is more often a temperature, so only a first column named `t` or `t (ms)` is the time.
            let is_weak =
                |column: usize| *name == "t" && (column > 0 && !head.is_open || !head.names[column].starts_with('t'));
            only(
                (0..own.len())
                    .filter(|&column| {
                        own[column] == *name && !is_weak(column) && (*name == "time" || !taken.contains(&column))
                    })
                    .collect(),
            )
        };
        let found = TIME_NAMES.iter().chain(ELAPSED_NAMES).find_map(named);
        let found = found.or_else(|| only(all().filter(|&column| self.mostly(column, &is_date)).collect()));
        found.or_else(|| INDEX_NAMES.iter().find_map(named)).or(head.is_series.then_some(Ok(None))).unwrap_or_else(|| {
            let nearest = headers.nearest("time");
            Err(format!("no column is named `time` or `timestamp`{nearest}; choose one with --time-column, or number the rows with --row-index"))
        })
    }

    /// The unit that the name or the row of units gives a time column.
    fn unit(&self, column: usize) -> Result<Option<TimeUnit>, String> {
        let (header, second) = (&self.head.names[column], Unit::second());
        let read = |note: &str| {
            names::stated_unit(note.trim_matches(['(', ')', '[', ']']), &second).and_then(|it| TimeUnit::of(&it))
        };
        let note = name_and_note(header).1;
        let is_harmless = note.is_none_or(|note| PLAIN_NOTES.contains(&plain(note).as_str()))
            || self.options.time_column.as_ref() == Some(header)
            || self.options.time_unit.is_some();
        match note.and_then(read).or_else(|| read(self.head.units.get(column)?)) {
            None if !is_harmless => Err(format!(
                "the time column {} is not in a known unit or in UTC; if it holds seconds or dates in UTC, say so with --time-column, or give --time-unit",
                quoted(header)
            )),
            unit => Ok(unit),
        }
    }

    fn dates(&self, column: usize) -> Result<TimeForm, String> {
        let doubtful: Vec<_> = self
            .head
            .cells(column)
            .filter(|cell| date::parse(cell.as_bytes(), None) == Err(BadTime::NeedsOrder))
            .collect();
        let (None, Some(first)) = (self.options.date_order, doubtful.first()) else {
            return Ok(TimeForm::Date(self.options.date_order));
        };
        let fits = |order: &DateOrder| doubtful.iter().all(|cell| date::parse(cell.as_bytes(), Some(*order)).is_ok());
        let has_year = first.split(|c: char| !c.is_ascii_digit()).nth(2).is_some_and(|year| year.len() == 4);
        let orders = [DateOrder::Dmy, DateOrder::Mdy].into_iter().chain((!has_year).then_some(DateOrder::Ymd));
        match orders.filter(fits).collect::<Vec<_>>()[..] {
            [only] => Ok(TimeForm::Date(Some(only))),
            _ => Err(format!(
                "in the date {}, the day cannot be told from the month; say --date-order dmy or --date-order mdy",
                quoted(first)
            )),
        }
    }

    fn number(&self, unit: u64, epoch: Epoch, style: Style) -> TimeForm {
        let (unit, origin, grain) = match epoch {
            Epoch::None => (unit, None, 1),
            Epoch::Unix => (unit, Some(0), 1),
            Epoch::At(origin) => (unit, Some(origin.into()), 1),
            Epoch::Excel => (DAY, Some(-SERIAL_1970 * i128::from(DAY)), SECOND / 1000),
        };
        TimeForm::Number { unit, origin, grain, style }
    }

    fn numbers(&self, column: usize) -> Result<TimeForm, String> {
        let Self { head, options, periods, .. } = *self;
        let style = Style::of_times(head, column, options);
        let plain = |cell: &str| style.plain(cell.as_bytes()).map(|text| text.and_then(|text| number::real(&text)));
        let mut values: Vec<_> =
            head.cells(column).filter_map(|cell| plain(cell).transpose()).collect::<Result<_, _>>()?;
        values.sort_by(f64::total_cmp);
        values.dedup();
        let mut steps: Vec<_> = values.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_by(f64::total_cmp);
        let (usual, step) = (values.get(values.len() / 2).copied().unwrap_or(0.0), steps.get(steps.len() / 2).copied());
        // Whether the usual step, in a unit, is near a period that the policy declares.
        let keeps_pace = |unit: u64, within: f64| {
            step.is_some_and(|step| {
                periods.iter().any(|&period| (1.0 / within..within).contains(&(step * unit as f64 / period as f64)))
            })
        };
        let is_unix = |unit: &u64| UNIX_SECONDS.contains(&(usual * *unit as f64 / 1e9));
        let may_be_unix = options
            .epoch
            .map_or(!ELAPSED_NAMES.contains(&&*name_and_note(&head.names[column]).0), |it| it == Epoch::Unix);
        let units = [(SECOND, "s"), (SECOND / 1000, "ms"), (1000, "us"), (1, "ns")];

        let unit = match options.time_unit.or(self.unit(column)?) {
            Some(unit) => unit.0,
            None if options.epoch == Some(Epoch::Excel) => DAY,
            None => {
                let unit = units.iter().map(|(unit, _)| *unit).find(is_unix).filter(|_| may_be_unix).unwrap_or(SECOND);
                let rival = units.iter().find(|(other, _)| *other < unit && keeps_pace(*other, 1.25));
                let is_serial = (36_526.0..55_000.0).contains(&usual)
                    && options.epoch.is_none()
                    && step.is_some_and(|step| step < 0.5 && (step * 1e4 - (step * 1e4).round()).abs() > 1e-3);
                if let Some((_, name)) = rival.filter(|_| steps.len() >= 3 && !keeps_pace(unit, 30.0)) {
                    let step = step.unwrap_or(0.0);
                    return Err(format!(
                        "the times go up by {step}, which fits the policy's `every` if they are in {name}, but nothing says so; give --time-unit {name}, or --time-unit s if they are seconds"
                    ));
                } else if is_serial && !keeps_pace(SECOND, 3.0) {
                    return Err(format!(
                        "the time {usual} looks like a spreadsheet's serial number for a date; give --epoch excel if it is, or --time-unit s if it is in seconds"
                    ));
                } else if usual.abs() * unit as f64 > Time::MAX as f64 {
                    return Err(format!(
                        "the time {usual} is too large for seconds; say whether it is in milliseconds or a smaller unit with --time-unit ms, us or ns"
                    ));
                }
                unit
            }
        };
        Ok(self.number(
            unit,
            options.epoch.unwrap_or(if may_be_unix && is_unix(&unit) { Epoch::Unix } else { Epoch::None }),
            style,
        ))
    }
}

fn is_date(cell: &[u8]) -> bool {
    date::parse(cell, None) != Err(BadTime::Unreadable)
}
