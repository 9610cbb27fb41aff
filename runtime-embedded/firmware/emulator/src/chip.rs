//! The nRF51's timer, UART, pins and flash controller, as far as QEMU has them.

use adp_firmware::{Controller, Gpio};

/// The rate of SysTick and of the timer.
pub const TICK_HZ: u32 = 16_000_000;

/// A register. Only this module makes one, and none of its registers can write to RAM.
#[derive(Clone, Copy)]
struct Register(usize);

impl Register {
    fn get(self) -> u32 {
        // SAFETY: it is the address of a register.
        unsafe { (self.0 as *const u32).read_volatile() }
    }

    fn set(self, value: u32) {
        // SAFETY: likewise.
        unsafe { (self.0 as *mut u32).write_volatile(value) }
    }
}

pub struct Timer(());

impl Timer {
    const START: Register = Register(0x4000_8000);
    const CAPTURE: Register = Register(0x4000_8040);
    const BITMODE: Register = Register(0x4000_8508);
    const PRESCALER: Register = Register(0x4000_8510);
    const CAPTURED: Register = Register(0x4000_8540);

    pub fn start() -> Self {
        const THIRTY_TWO_BITS: u32 = 3;
        Self::BITMODE.set(THIRTY_TWO_BITS);
        Self::PRESCALER.set(0);
        Self::START.set(1);
        Self(())
    }

    pub fn count(&self) -> u32 {
        Self::CAPTURE.set(1);
        Self::CAPTURED.get()
    }
}

pub struct Uart {
    has_sent: bool,
}

impl Uart {
    const START_RX: Register = Register(0x4000_2000);
    const START_TX: Register = Register(0x4000_2008);
    const RX_READY: Register = Register(0x4000_2108);
    const TX_READY: Register = Register(0x4000_211c);
    const ENABLE: Register = Register(0x4000_2500);
    const RXD: Register = Register(0x4000_2518);
    const TXD: Register = Register(0x4000_251c);

    pub fn start() -> Self {
        const ENABLED: u32 = 4;
        Self::ENABLE.set(ENABLED);
        Self::START_RX.set(1);
        Self::START_TX.set(1);
        Self { has_sent: false }
    }

    pub fn can_take(&self) -> bool {
        Self::RX_READY.get() != 0
    }

    pub fn take(&mut self) -> Option<u8> {
        self.can_take().then(|| {
            Self::RX_READY.set(0);
            Self::RXD.get() as u8
        })
    }

    pub fn can_send(&self) -> bool {
        !self.has_sent || Self::TX_READY.get() != 0
    }

    pub fn send(&mut self, byte: u8) -> bool {
        let can_send = self.can_send();
        if can_send {
            Self::TX_READY.set(0);
            Self::TXD.set(byte.into());
            self.has_sent = true;
        }
        can_send
    }
}

pub struct Pins;

impl Pins {
    const OUT_SET: Register = Register(0x5000_0508);
    const OUT_CLEAR: Register = Register(0x5000_050c);
    const IN: Register = Register(0x5000_0510);
    const DIR_SET: Register = Register(0x5000_0518);

    /// Nothing is wired to an emulated input, so its resistor decides its level.
    pub fn pull(pin: u8, high: bool) {
        let [down, up] = [1 << 2, 3 << 2];
        Register(0x5000_0700 + 4 * usize::from(pin % 32)).set(if high { up } else { down });
    }
}

impl Gpio for Pins {
    fn listen(pin: u8) {
        Self::pull(pin, false);
    }

    fn is_high(pin: u8) -> bool {
        Self::IN.get() >> pin & 1 != 0
    }

    fn drive(pin: u8, high: bool) {
        if high { Self::OUT_SET } else { Self::OUT_CLEAR }.set(1 << pin);
        Self::DIR_SET.set(1 << pin);
    }
}

/// QEMU's flash is never busy, and never fails.
pub struct Nvmc;

impl Nvmc {
    const CONFIG: Register = Register(0x4001_e504);
    const ERASE_PAGE: Register = Register(0x4001_e508);
    const READ: u32 = 0;
    const WRITE: u32 = 1;
    const ERASE: u32 = 2;
}

impl Controller for Nvmc {
    const SECTOR_BYTES: usize = 1024;

    unsafe fn erase(&mut self, address: u32) -> bool {
        Self::CONFIG.set(Self::ERASE);
        Self::ERASE_PAGE.set(address);
        Self::CONFIG.set(Self::READ);
        true
    }

    unsafe fn write(&mut self, address: u32, words: impl Iterator<Item = u32>) -> bool {
        Self::CONFIG.set(Self::WRITE);
        for (index, word) in words.enumerate() {
            // SAFETY: the caller vouches for the page.
            unsafe { (address as *mut u32).add(index).write_volatile(word) };
        }
        Self::CONFIG.set(Self::READ);
        true
    }
}
