//! Whether an image suits a board. The ground and the board ask the same question.

use adp_embedded::table::Table;

use super::{Image, ImageError, Source};
use crate::{Description, MAX_OUTPUTS, MAX_SENSORS};

/// The most distinct sampling periods.
pub const MAX_PERIODS: usize = 8;
/// The shortest sampling period.
pub const MIN_PERIOD_US: u32 = 1000;
/// The room for what is carried over: a word for each latching monitor, and for each command one more than its own.
pub const KEPT_WORDS: usize = 112;

/// The least room for records on their way to the log.
const MIN_HISTORY_WORDS: usize = 32;

fn are_distinct<T: PartialEq>(mut items: impl Iterator<Item = T> + Clone) -> bool {
    while let Some(item) = items.next() {
        if items.clone().any(|other| other == item) {
            return false;
        }
    }
    true
}

impl Image<'_> {
    /// The distinct periods of the feeds that the board samples.
    pub(crate) fn periods(&self) -> Result<heapless::Vec<u32, MAX_PERIODS>, ImageError> {
        let mut periods = heapless::Vec::new();
        for feed in self.feeds().filter(|feed| !matches!(feed.source, Source::Link { .. })) {
            if feed.period_us < MIN_PERIOD_US
                || !periods.contains(&feed.period_us) && periods.push(feed.period_us).is_err()
            {
                return Err(ImageError::Periods);
            }
        }
        Ok(periods)
    }

    /// The words in which a frame is gathered: one for a count or an unknown, and two for a value.
    pub(crate) fn frame_words(&self) -> usize {
        self.feeds().map(|feed| if matches!(feed.source, Source::Counts { .. }) { 1 } else { 2 }).sum()
    }

    /// The least [`crate::Memory::work`] in which it runs, given its verified table.
    pub fn work_words(&self, table: &Table<impl AsRef<[u32]>>) -> usize {
        table.memory_words() + self.frame_words() + MIN_HISTORY_WORDS
    }

    /// Checks the bindings against the board and against its verified table.
    pub fn fit(&self, board: &Description, table: &Table<impl AsRef<[u32]>>) -> Result<(), ImageError> {
        if self.board != board.identity {
            return Err(ImageError::Board);
        }
        let header = table.header();
        let has_sensor = |sensor: u8| usize::from(sensor) < board.sensors.len().min(MAX_SENSORS);
        let has_source = |source| match source {
            Source::Counts { sensor, .. } | Source::Scaled { sensor, .. } => has_sensor(sensor),
            Source::Input { input, .. } => input < board.inputs,
            Source::Link { .. } => true,
        };
        let is_bound = self.feeds().all(|feed| usize::from(feed.channel) < table.channels() && has_source(feed.source))
            && self.drives().all(|drive| board.may_drive(drive.output) && drive.pulse_us <= i32::MAX as u32)
            && self.alerts().all(|alert| has_sensor(alert.sensor))
            && self.monitors().all(|kept| kept.monitor < header.monitors)
            && self.commands().all(|kept| u32::from(kept.place) + u32::from(kept.words) <= header.command_words)
            && are_distinct(self.feeds.iter().map(|&[head, ..]| head as u16))
            && are_distinct(self.alerts().map(|alert| alert.sensor))
            && are_distinct(self.monitors.iter().map(|[identity, _]| identity))
            && are_distinct(self.commands.iter().map(|[identity, _]| identity));
        if !is_bound {
            return Err(ImageError::Binding);
        }
        self.periods()?;
        let commands: usize = self.commands().map(|kept| 1 + usize::from(kept.words)).sum();
        let kept = commands + self.monitors().filter(|kept| kept.latches).count();
        if kept > KEPT_WORDS { Err(ImageError::Kept) } else { Ok(()) }
    }
}

impl Description<'_> {
    /// Whether an action or an operator may drive this output.
    pub fn may_drive(&self, output: u8) -> bool {
        usize::from(output) < self.outputs.len().min(MAX_OUTPUTS) && self.healthy != Some(output)
    }
}
