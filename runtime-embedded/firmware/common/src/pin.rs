//! Pins by number, since a board's file chooses them.

use core::convert::Infallible;
use core::marker::PhantomData;

use embedded_hal::digital::{ErrorType, InputPin, OutputPin};

/// A part's pins.
pub trait Gpio {
    /// Makes a pin an input.
    fn listen(pin: u8);
    /// Whether an input is high.
    fn is_high(pin: u8) -> bool;
    /// Sets a pin's level, and only then makes it an output, so that it never shows the other.
    fn drive(pin: u8, high: bool);
}

/// One of them.
pub struct Pin<G>(u8, PhantomData<G>);

impl<G: Gpio> Pin<G> {
    /// An input.
    pub fn input(pin: u8) -> Self {
        G::listen(pin);
        Self(pin, PhantomData)
    }

    /// An output, which floats until it is first set.
    pub fn output(pin: u8) -> Self {
        Self(pin, PhantomData)
    }
}

impl<G> ErrorType for Pin<G> {
    type Error = Infallible;
}

impl<G: Gpio> InputPin for Pin<G> {
    fn is_high(&mut self) -> Result<bool, Infallible> {
        Ok(G::is_high(self.0))
    }

    fn is_low(&mut self) -> Result<bool, Infallible> {
        Ok(!G::is_high(self.0))
    }
}

impl<G: Gpio> OutputPin for Pin<G> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        G::drive(self.0, false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        G::drive(self.0, true);
        Ok(())
    }
}
