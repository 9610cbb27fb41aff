//! Semihosting: what QEMU does for the firmware on its host.

use core::ffi::CStr;

const OPEN: u32 = 0x01;
const CLOSE: u32 = 0x02;
const WRITE_TEXT: u32 = 0x04;
const WRITE: u32 = 0x05;
const READ: u32 = 0x06;
const COMMAND_LINE: u32 = 0x15;
const EXIT: u32 = 0x18;

/// # Safety
/// The argument is what the operation takes, and what it points to may be read or written accordingly.
unsafe fn call(operation: u32, argument: usize) -> usize {
    let result;
    // SAFETY: the caller vouches for the memory that QEMU touches.
    unsafe { core::arch::asm!("bkpt 0xab", inout("r0") operation as usize => result, in("r1") argument) };
    result
}

/// What follows `arg=` in QEMU's `-semihosting-config`, or else the name of the firmware.
pub fn command_line(room: &mut [u8]) -> Option<&CStr> {
    let mut block = [room.as_mut_ptr() as usize, room.len()];
    // SAFETY: it writes to the block, and no more than that many bytes.
    let status = unsafe { call(COMMAND_LINE, block.as_mut_ptr() as usize) };
    CStr::from_bytes_until_nul(room).ok().filter(|_| status == 0)
}

/// Ends QEMU, with a complaint on its standard error if there is one.
pub fn exit(complaint: Option<&CStr>) -> ! {
    let [done, failed] = [0x20026, 0x20023];
    // SAFETY: the text ends in a zero, and an exit takes a plain number.
    unsafe {
        complaint.map(|text| call(WRITE_TEXT, text.as_ptr() as usize));
        call(EXIT, if complaint.is_some() { failed } else { done });
    }
    cortex_m::asm::udf()
}

/// A file of the host. `:tt` is standard input or output.
pub struct File(usize);

impl File {
    pub fn open(name: &CStr, to_write: bool) -> Option<Self> {
        let block = [name.as_ptr() as usize, if to_write { 4 } else { 0 }, name.count_bytes()];
        // SAFETY: it reads the block and the name.
        let handle = unsafe { call(OPEN, block.as_ptr() as usize) };
        (handle != usize::MAX).then(|| Self(handle))
    }

    /// Stops the processor until there are some bytes. There are none at the end.
    pub fn read(&self, room: &mut [u8]) -> usize {
        let block = [self.0, room.as_mut_ptr() as usize, room.len()];
        // SAFETY: it writes no more than that many bytes, and gives how many it did not.
        room.len().saturating_sub(unsafe { call(READ, block.as_ptr() as usize) })
    }

    /// Gives how many bytes were written.
    pub fn write(&self, bytes: &[u8]) -> usize {
        let block = [self.0, bytes.as_ptr() as usize, bytes.len()];
        // SAFETY: it reads that many bytes.
        bytes.len().saturating_sub(unsafe { call(WRITE, block.as_ptr() as usize) })
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: it reads the handle.
        unsafe { call(CLOSE, &raw const self.0 as usize) };
    }
}
