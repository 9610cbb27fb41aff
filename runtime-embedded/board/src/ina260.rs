//! The INA260's registers (TI SBOS656).

use embedded_hal::i2c::I2c;

use crate::Sensor;
use crate::image::Alert;

/// The configuration at reset: continuous, 1.1 ms a conversion, no averaging.
pub const DEFAULT_CONFIGURATION: u16 = 0x6127;

pub(crate) const CONFIGURATION: u8 = 0x00;
pub(crate) const MASK: u8 = 0x06;
pub(crate) const LIMIT: u8 = 0x07;
pub(crate) const IDENTITY: [(u8, u16); 2] = [(0xfe, 0x5449), (0xff, 0x2270)];
/// The bits of the configuration that are settings.
pub(crate) const SETTINGS: u16 = 0x0fff;
pub(crate) const LATCH: u16 = 1;

/// A measurement, by its register's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// Signed, 1.25 mA a count.
    Current = 1,
    /// 1.25 mV a count.
    Voltage = 2,
    /// 10 mW a count.
    Power = 3,
}

impl Register {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Current, Self::Voltage, Self::Power];

    /// The number that its bits stand for.
    pub const fn counts(self, bits: u16) -> i32 {
        if matches!(self, Self::Current) { bits as i16 as i32 } else { bits as i32 }
    }
}

/// What asserts the ALERT pin, by its bit in the mask register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Function {
    OverCurrent = 15,
    UnderCurrent = 14,
    OverVoltage = 13,
    UnderVoltage = 12,
    OverPower = 11,
}

impl Function {
    /// All of them, the one that takes precedence first.
    pub const ALL: [Self; 5] =
        [Self::OverCurrent, Self::UnderCurrent, Self::OverVoltage, Self::UnderVoltage, Self::OverPower];
}

impl Sensor {
    /// A register, if the sensor answers.
    pub fn read(&self, bus: &mut impl I2c, register: u8) -> Option<u16> {
        let mut bytes = [0; 2];
        bus.write_read(self.address, &[register], &mut bytes).ok()?;
        Some(u16::from_be_bytes(bytes))
    }

    fn write(&self, bus: &mut impl I2c, register: u8, bits: u16) -> Option<()> {
        let [high, low] = bits.to_be_bytes();
        bus.write(self.address, &[register, high, low]).ok()
    }

    /// How long it takes to give a new current and a new voltage, with a tenth more for its clock.
    pub fn conversion_us(&self) -> u32 {
        let field = |shift: u16, table: [u32; 8]| table.get(usize::from(self.configuration >> shift & 7)).copied();
        let time = |shift| field(shift, [140, 204, 332, 588, 1100, 2116, 4156, 8244]).unwrap_or(0);
        (time(3) + time(6)) * field(9, [1, 4, 16, 64, 128, 256, 512, 1024]).unwrap_or(0) * 11 / 10
    }

    /// Checks that it is an INA260 and puts its settings right. Gives whether its configuration had to be written.
    /// It never reads the mask, which would clear a latch.
    pub fn set_up(&self, bus: &mut impl I2c, alert: Option<Alert>) -> Option<bool> {
        // The lowest four bits are the die's revision.
        let is_ina260 = |&(register, bits): &(u8, u16)| self.read(bus, register).is_some_and(|it| it >> 4 == bits >> 4);
        IDENTITY.iter().all(is_ina260).then_some(())?;
        // A write restarts the conversion, so it is made only when needed.
        let is_changed = (self.read(bus, CONFIGURATION)? ^ self.configuration) & SETTINGS != 0;
        if is_changed {
            self.write(bus, CONFIGURATION, self.configuration & SETTINGS)?;
        }
        self.set_alert(bus, alert).map(|()| is_changed)
    }

    fn set_alert(&self, bus: &mut impl I2c, alert: Option<Alert>) -> Option<()> {
        let Some(alert) = alert else { return self.write(bus, MASK, 0) };
        if self.read(bus, LIMIT)? != alert.limit {
            // The old function must not meet the new limit.
            self.write(bus, MASK, 0)?;
            self.write(bus, LIMIT, alert.limit)?;
        }
        self.write(bus, MASK, 1 << alert.function as u16 | if alert.latch { LATCH } else { 0 })
    }
}
