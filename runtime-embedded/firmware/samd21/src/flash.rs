//! The flash controller. The processor stalls while it works, interrupts included.

use adp_firmware::Controller;
use atsamd_hal::pac::Nvmctrl;
use atsamd_hal::pac::nvmctrl::ctrla::Cmdselect;

/// The clock's set-up has made its writes manual.
pub struct Nvm(pub Nvmctrl);

impl Nvm {
    fn command(&mut self, command: Cmdselect, address: u32) -> bool {
        self.0.status().write(|it| it.proge().set_bit().locke().set_bit().nvme().set_bit());
        // SAFETY: the register takes any address, in 16-bit words.
        self.0.addr().write(|it| unsafe { it.addr().bits(address / 2) });
        self.0.ctrla().write(|it| it.cmd().variant(command).cmdex().key());
        while self.0.intflag().read().ready().bit_is_clear() {}
        let status = self.0.status().read();
        !(status.proge().bit() || status.locke().bit() || status.nvme().bit())
    }
}

impl Controller for Nvm {
    const SECTOR_BYTES: usize = 256;

    unsafe fn erase(&mut self, address: u32) -> bool {
        self.command(Cmdselect::Er, address) & self.command(Cmdselect::Invall, address)
    }

    unsafe fn write(&mut self, address: u32, words: impl Iterator<Item = u32>) -> bool {
        let is_clear = self.command(Cmdselect::Pbc, address);
        for (index, word) in words.enumerate() {
            // SAFETY: the caller vouches for the page. This fills the page buffer, which takes no single bytes.
            unsafe { (address as *mut u32).add(index).write_volatile(word) };
        }
        is_clear && self.command(Cmdselect::Wp, address) & self.command(Cmdselect::Invall, address)
    }
}
