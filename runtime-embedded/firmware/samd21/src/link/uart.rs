//! The link as a UART: 115,200 baud, 8N1.

use atsamd_hal::clock::GenericClockController;
use atsamd_hal::fugit::RateExtU32;
use atsamd_hal::gpio::{PA10, PA11, Pin, Reset};
use atsamd_hal::pac::{self, Interrupt, NVIC, interrupt};
use atsamd_hal::sercom::uart::{BaudMode, Config, Flags, Oversampling, Pads};

use super::{Link, RECEIVED, TO_SEND};

pub fn start(
    sercom: pac::Sercom0,
    (rx, tx): (Pin<PA11, Reset>, Pin<PA10, Reset>),
    clocks: &mut GenericClockController,
    pm: &pac::Pm,
) -> Option<Link> {
    let main = clocks.gclk0();
    let (clock, pads) = (clocks.sercom0_core(&main)?.freq(), Pads::<pac::Sercom0>::default().rx(rx).tx(tx));
    let config = Config::new(pm, sercom, pads, clock).baud(115_200.Hz(), BaudMode::Fractional(Oversampling::Bits16));
    config.enable().enable_interrupts(Flags::RXC);
    // SAFETY: the handler shares only the queues.
    unsafe { NVIC::unmask(Interrupt::SERCOM0) };
    Some(Link(()))
}

/// Has the handler look for something to send.
pub fn wake() {
    NVIC::pend(Interrupt::SERCOM0);
}

#[interrupt]
fn SERCOM0() {
    // SAFETY: `start` has dropped its handle, so only this handler has one.
    let sercom = unsafe { pac::Sercom0::steal() };
    let (uart, flags) = (sercom.usart(), sercom.usart().intflag().read());
    if flags.rxc().bit() {
        uart.status().write(|it| it.ferr().set_bit().bufovf().set_bit());
        RECEIVED.push(uart.data().read().bits() as u8, true);
    }
    if let Some(byte) = flags.dre().bit().then(|| TO_SEND.pop()).flatten() {
        // SAFETY: it takes any byte.
        uart.data().write(|it| unsafe { it.bits(byte.into()) });
    }
    match TO_SEND.has_bytes() {
        true => uart.intenset().write(|it| it.dre().set_bit()),
        false => uart.intenclr().write(|it| it.dre().set_bit()),
    };
}
