//! A running QEMU as a stream of bytes.

use std::io::{self, Read, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::{Emulator, EmulatorError};

const POLL: Duration = Duration::from_millis(20);
const LAST_WORDS: Duration = Duration::from_millis(500);

/// QEMU. It is killed when this is dropped; if this process is killed first, the firmware ends it when its input ends.
#[derive(Debug)]
pub struct Process {
    child: Child,
    errors: Receiver<Vec<u8>>,
}

/// Its standard input and output. Reads time out.
#[derive(Debug)]
pub struct Pipe {
    input: ChildStdin,
    output: Receiver<Vec<u8>>,
    unread: io::Cursor<Vec<u8>>,
}

/// A pipe has no timeout, and a channel does.
fn drain(mut from: impl Read + Send + 'static) -> io::Result<Receiver<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut bytes = [0; 4096];
        while from.read(&mut bytes).is_ok_and(|count| count > 0 && sender.send(bytes[..count].to_vec()).is_ok()) {}
    })?;
    Ok(receiver)
}

pub fn start(emulator: &Emulator) -> Result<(Process, Pipe), EmulatorError> {
    let spawn = || {
        let ((output, stdout), (errors, stderr)) = (io::pipe()?, io::pipe()?);
        let (output, errors) = (drain(output)?, drain(errors)?);
        let child = emulator.command("pipe").stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn()?;
        let mut process = Process { child, errors };
        let input = process.child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        Ok((process, Pipe { input, output, unread: io::Cursor::default() }))
    };
    spawn().map_err(|error| EmulatorError::Qemu(emulator.qemu.clone(), error))
}

impl Process {
    fn stop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }

    /// Ends it, and gives what it wrote to its standard error.
    pub fn last_words(&mut self) -> String {
        self.stop();
        let bytes: Vec<_> =
            std::iter::from_fn(|| self.errors.recv_timeout(LAST_WORDS).ok()).take(4).flatten().collect();
        String::from_utf8_lossy(&bytes).trim_end().into()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Read for Pipe {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            match self.output.recv_timeout(POLL) {
                Ok(more) => self.unread = io::Cursor::new(more),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
                // An idle firmware stands still until it has input. A zero between frames means nothing, but has it
                // look at its clock again.
                Err(RecvTimeoutError::Timeout) => {
                    return self.input.write_all(&[0]).and(Err(io::ErrorKind::TimedOut.into()));
                }
            }
        }
        self.unread.read(bytes)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.input.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.input.flush()
    }
}
