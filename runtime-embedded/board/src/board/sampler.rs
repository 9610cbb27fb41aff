//! Reads the sensors and the inputs when they are due, and keeps the sensors set up.

use adp_embedded::Value;
use embedded_hal::digital::InputPin;

use super::base::{Base, count};
use super::frame::Frame;
use super::outputs::{bit, bits};
use crate::image::{Image, MAX_PERIODS, Source};
use crate::ina260::Register;
use crate::{MAX_SENSORS, Notice, Port, Reading, Sample};

#[derive(Default)]
pub struct Sampler {
    /// Each period, and when it is next due, in microseconds of uptime.
    periods: heapless::Vec<(u32, u64), MAX_PERIODS>,
    /// Sets of sensors: those that the image uses, that are set up, that have been reported as silent, and whose
    /// registers may still hold the zeros of their own reset.
    used: u32,
    found: u32,
    pub silent: u32,
    settling: u32,
    /// When each of the last has converted, in wrapping microseconds.
    settled: [u32; MAX_SENSORS],
    turn: u8,
}

/// The periods that are due.
pub type Due = heapless::Vec<u32, MAX_PERIODS>;

impl Sampler {
    /// Sets every sensor up for an image, which also takes away the limits of the image before.
    pub fn start(&mut self, base: &mut Base<impl Port>, image: &Image) {
        let read = image.feeds().filter_map(|feed| match feed.source {
            Source::Counts { sensor, .. } | Source::Scaled { sensor, .. } => Some(sensor),
            Source::Input { .. } | Source::Link { .. } => None,
        });
        self.used = read.chain(image.alerts().map(|alert| alert.sensor)).fold(0, |used, sensor| used | bit(sensor));
        self.silent &= self.used;
        let mut wait = 0;
        for (index, sensor) in (0..MAX_SENSORS as u8).zip(base.description.sensors) {
            self.set_up(base, image, index);
            wait = wait.max(if self.used & self.settling & bit(index) != 0 { sensor.conversion_us() } else { 0 });
        }
        self.report(base);
        let now = base.port.micros();
        self.periods = image.periods().iter().flatten().map(|&it| (it, now + u64::from(it.min(wait)))).collect();
    }

    fn set_up(&mut self, base: &mut Base<impl Port>, image: &Image, index: u8) {
        let Some(sensor) = base.description.sensors.get(usize::from(index)) else { return };
        match sensor.set_up(base.port.bus(), image.alerts().find(|alert| alert.sensor == index)) {
            None => self.found &= !bit(index),
            Some(is_changed) if is_changed || self.found & bit(index) == 0 => {
                let end = (base.port.micros() as u32).wrapping_add(sensor.conversion_us());
                self.settled.get_mut(usize::from(index)).into_iter().for_each(|settled| *settled = end);
                self.found |= bit(index);
                self.settling |= bit(index);
            }
            Some(_) => {}
        }
    }

    /// Sets up the next sensor that works and the next that does not, in case they have been reset or have come back.
    pub fn scrub(&mut self, base: &mut Base<impl Port>, image: &Image) {
        self.settle(base);
        for ((period, _), bound) in self.periods.iter_mut().zip(image.periods().unwrap_or_default()) {
            *period = bound;
        }
        self.turn = self.turn.wrapping_add(1);
        for group in [self.used & self.found, self.used & !self.found] {
            let turn = u32::from(self.turn).checked_rem(group.count_ones());
            if let Some(index) = turn.and_then(|turn| bits(group).nth(turn as usize)) {
                self.set_up(base, image, index);
            }
        }
        self.report(base);
    }

    #[cfg(feature = "sim")]
    pub fn upset(&mut self, bit: usize) -> Option<()> {
        let (period, next) = self.periods.first_mut()?;
        match bit % 96 {
            bit @ ..64 => *next ^= 1 << bit,
            bit => *period ^= 1 << (bit - 64),
        }
        Some(())
    }

    fn settle(&mut self, base: &mut Base<impl Port>) {
        let now = base.port.micros() as u32;
        for index in bits(self.settling) {
            if self.settled.get(usize::from(index)).is_none_or(|&end| now.wrapping_sub(end) as i32 >= 0) {
                self.settling &= !bit(index);
            }
        }
    }

    /// Says which sensors have stopped answering, or answer again.
    pub fn report(&mut self, base: &mut Base<impl Port>) {
        let before = core::mem::replace(&mut self.silent, self.used & !self.found);
        for sensor in bits(before ^ self.silent) {
            base.notify(Notice::Sensor { sensor, answers: before & bit(sensor) != 0 });
        }
    }

    /// Takes the periods that are due. They keep their phase, unless a whole one was missed.
    pub fn due(&mut self, base: &mut Base<impl Port>) -> Due {
        let now = base.port.micros();
        // Only an upset can have put one further off than its period.
        self.periods.iter_mut().for_each(|(period, next)| *next = now.saturating_add((*period).into()).min(*next));
        let due = self.periods.iter_mut().filter(|(_, next)| now >= *next).map(|(period, next)| {
            *next = next.saturating_add((*period).into());
            if *next <= now {
                count(&mut base.counters.late_samples);
                *next = now.saturating_add((*period).into());
            }
            *period
        });
        due.collect()
    }

    pub fn sample(&mut self, base: &mut Base<impl Port>, image: &Image, due: &Due, frame: &mut Frame) {
        self.settle(base);
        for feed in image.feeds().filter(|feed| due.contains(&feed.period_us)) {
            let reading = match feed.source {
                Source::Counts { sensor, register } => self.read(base, sensor, register).map(Reading::Count),
                Source::Scaled { sensor, register, times, over } => self.read(base, sensor, register).map(|bits| {
                    Reading::Value(Value::real(f64::from(register.counts(bits)) * f64::from(times) / f64::from(over)))
                }),
                Source::Input { input, inverted } => {
                    let level = base.port.input(input).and_then(|pin| pin.is_high().ok());
                    if level.is_none() {
                        count(&mut base.counters.failed_readings);
                    }
                    level.map(|is_high| Reading::Value(Value::truth(is_high != inverted)))
                }
                Source::Link { .. } => continue,
            };
            frame.push(Sample { channel: feed.channel, reading: reading.unwrap_or(Reading::Value(Value::UNKNOWN)) });
        }
    }

    /// A sensor that fails twice running is left alone until it has been set up again, so it costs the others no time.
    fn read(&mut self, base: &mut Base<impl Port>, index: u8, register: Register) -> Option<u16> {
        let sensor = base.description.sensors.get(usize::from(index))?;
        if self.found & !self.settling & bit(index) == 0 {
            return None;
        }
        for _ in 0..2 {
            if let Some(bits) = sensor.read(base.port.bus(), register as u8) {
                return Some(bits);
            }
            count(&mut base.counters.failed_readings);
        }
        self.found &= !bit(index);
        None
    }
}
