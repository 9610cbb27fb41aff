//! The pins that a board's file names: port A's, and from 32 port B's.

use adp_firmware::Gpio;
use atsamd_hal::pac;

pub struct Pins;

/// The registers, and the pin's group and bit in them.
fn place(pin: u8) -> (pac::Port, usize, u32) {
    // SAFETY: each access touches one pin alone, and the build script allows none that a peripheral has.
    (unsafe { pac::Port::steal() }, usize::from(pin / 32 % 2), 1 << (pin % 32))
}

impl Gpio for Pins {
    fn listen(pin: u8) {
        let ((port, group, _), index) = (place(pin), usize::from(pin % 32));
        match group {
            0 => port.pincfg0_(index).write(|it| it.inen().set_bit()),
            _ => port.pincfg1_0(index).write(|it| it.inen().set_bit()),
        };
    }

    fn is_high(pin: u8) -> bool {
        let (port, group, bit) = place(pin);
        port.in_(group).read().bits() & bit != 0
    }

    fn drive(pin: u8, high: bool) {
        let (port, group, bit) = place(pin);
        // SAFETY: these registers take any mask.
        unsafe {
            match high {
                true => port.outset(group).write(|it| it.bits(bit)),
                false => port.outclr(group).write(|it| it.bits(bit)),
            };
            port.dirset(group).write(|it| it.bits(bit));
        }
    }
}
