//! What the board is wired to, from a file of the host that may change at any time. Each line is
//! `sensor INDEX MILLIVOLTS MILLIAMPERES` or `input INDEX 0|1`. A sensor that has no line does not answer.

use adp_board::sensor_model::Bus;

use crate::chip::Pins;
use crate::host::{self, File};
use crate::{BOARD, INPUTS};

const PERIOD_US: u64 = 50_000;

pub struct Bench {
    pub bus: Bus,
    /// When the file is next read.
    due: u64,
}

/// The nearest multiple of 1.25 that a register holds.
fn counts(thousandths: i32) -> i16 {
    thousandths.saturating_mul(4).saturating_add(2).div_euclid(5).clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

impl Bench {
    pub fn new(has_file: bool) -> Self {
        Self { bus: Bus::default(), due: if has_file { 0 } else { u64::MAX } }
    }

    /// Reads the file again, if that is due.
    pub fn follow(&mut self, micros: u64) {
        if micros >= self.due {
            self.due = micros + PERIOD_US;
            self.bus.0.iter_mut().for_each(|sensor| sensor.answers = false);
            if self.read().is_none() {
                host::exit(Some(
                    c"adp-emulator: each line of a bench is `sensor INDEX MILLIVOLTS MILLIAMPERES` or `input INDEX 0|1`\n",
                ));
            }
        }
    }

    /// Gives `None` for a line that makes no sense. Without a file, nothing is wired.
    #[inline(never)]
    fn read(&mut self) -> Option<()> {
        let Some(file) = host::command_line(&mut [0; 128]).and_then(|name| File::open(name, false)) else {
            return Some(());
        };
        let (mut line, mut length, mut byte) = ([0; 40], 0, [0]);
        loop {
            let is_end = file.read(&mut byte) == 0;
            if is_end || byte == *b"\n" {
                self.take(line.get(..core::mem::take(&mut length))?)?;
            } else {
                (*line.get_mut(length)?, length) = (byte[0], length + 1);
            }
            if is_end {
                return Some(());
            }
        }
    }

    fn take(&mut self, line: &[u8]) -> Option<()> {
        let mut words = str::from_utf8(line).ok()?.split_ascii_whitespace();
        let Some(kind) = words.next() else { return Some(()) };
        let mut number = || words.next()?.parse::<i32>().ok();
        let (index, first) = (usize::try_from(number()?).ok()?, number()?);
        match kind {
            "input" => Pins::pull(*INPUTS.get(index)?, first != 0),
            "sensor" => {
                let sensor = self.bus.0.get_mut(usize::from(BOARD.sensors.get(index)?.address % 16))?;
                sensor.convert(counts(number()?), counts(first).max(0) as u16);
                sensor.answers = true;
            }
            _ => return None,
        }
        words.next().is_none().then_some(())
    }
}
