//! INA260s behind embedded-hal, for the simulator and for an emulator that has none. Conversions take no time.

use embedded_hal::i2c::{ErrorKind, ErrorType, I2c, NoAcknowledgeSource, Operation};

use crate::ina260::{self, Function, Register};

/// One sensor.
#[derive(Clone, Copy, Debug)]
pub struct Ina260 {
    /// Whether it acknowledges its address.
    pub answers: bool,
    current: i16,
    voltage: u16,
    configuration: u16,
    mask: u16,
    limit: u16,
    pointer: u8,
    is_latched: bool,
}

impl Default for Ina260 {
    fn default() -> Self {
        let configuration = ina260::DEFAULT_CONFIGURATION;
        Self { answers: true, current: 0, voltage: 0, configuration, mask: 0, limit: 0, pointer: 0, is_latched: false }
    }
}

impl Ina260 {
    /// Makes a conversion that gives these counts.
    pub fn convert(&mut self, current: i16, voltage: u16) {
        (self.current, self.voltage) = (current, voltage);
        self.is_latched = self.mask & ina260::LATCH != 0 && self.is_alerting();
    }

    /// Whether its ALERT pin is asserted.
    pub fn is_alerting(&self) -> bool {
        let excess = |register: Register| register.counts(self.register(register as u8)) - register.counts(self.limit);
        let function = Function::ALL.into_iter().find(|&function| self.mask >> function as u16 & 1 != 0);
        self.is_latched
            || function.is_some_and(|function| match function {
                Function::OverCurrent => excess(Register::Current) > 0,
                Function::UnderCurrent => excess(Register::Current) < 0,
                Function::OverVoltage => excess(Register::Voltage) > 0,
                Function::UnderVoltage => excess(Register::Voltage) < 0,
                Function::OverPower => excess(Register::Power) > 0,
            })
    }

    /// A register's bits.
    pub fn register(&self, address: u8) -> u16 {
        match address {
            ina260::CONFIGURATION => self.configuration,
            1 => self.current as u16,
            2 => self.voltage,
            // 1.25 mA times 1.25 mV is a 6400th of 10 mW.
            3 => (u32::from(self.current.unsigned_abs()) * u32::from(self.voltage) / 6400).min(0xffff) as u16,
            ina260::MASK => self.mask,
            ina260::LIMIT => self.limit,
            _ => ina260::IDENTITY.iter().find(|(at, _)| *at == address).map_or(0, |&(_, bits)| bits),
        }
    }

    fn write(&mut self, bytes: &[u8]) {
        self.pointer = bytes.first().copied().unwrap_or(self.pointer);
        let &[_, high, low] = bytes else { return };
        let bits = u16::from_be_bytes([high, low]);
        match self.pointer {
            ina260::CONFIGURATION => {
                self.configuration = self.configuration & !ina260::SETTINGS | bits & ina260::SETTINGS
            }
            ina260::MASK => self.mask = bits,
            ina260::LIMIT => self.limit = bits,
            _ => {}
        }
    }
}

/// A bus with a sensor at each address from 0x40 to 0x4F.
#[derive(Clone, Debug, Default)]
pub struct Bus(pub [Ina260; 16]);

impl ErrorType for Bus {
    type Error = ErrorKind;
}

impl I2c for Bus {
    fn transaction(&mut self, address: u8, operations: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        let sensor = self.0.get_mut(usize::from(address.wrapping_sub(0x40))).filter(|sensor| sensor.answers);
        let sensor = sensor.ok_or(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Address))?;
        for operation in operations {
            match operation {
                Operation::Write(bytes) => sensor.write(bytes),
                Operation::Read(bytes) => {
                    let bits = sensor.register(sensor.pointer).to_be_bytes();
                    bytes.iter_mut().zip(bits).for_each(|(place, byte)| *place = byte);
                    sensor.is_latched &= sensor.pointer != ina260::MASK;
                }
            }
        }
        Ok(())
    }
}
