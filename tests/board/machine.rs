//! A live board in QEMU: its UART on a local socket, its sensors in a file, and its pins and RAM through QEMU's monitor.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use adp_board::link::Status;
use adp_link::{Client, Stream};
use adp_qemu::Emulator;
use adp_tests::command::Shell;
use serde_json::{Value, json};

const RAM: u32 = 0x2000_0000;
const GPIO_OUT: u32 = 0x5000_0504;
const GPIO_DIR: u32 = 0x5000_0514;
/// What cortex-m-rt fills the stack with.
const PAINT: u8 = 0xcc;

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(90);
    loop {
        match look() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "waited in vain until {what}"),
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub struct Machine {
    pub shell: Shell,
    /// For `--port`.
    pub port: String,
    qemu: Child,
}

impl Machine {
    pub fn start(emulator: &Emulator, shell: Shell, bench: &str) -> Self {
        let mut command = emulator.command("bench");
        command.current_dir(shell.write("bench", bench).path(""));
        // 32 ns an instruction is close to a SAMD21's pace, and does not depend on how busy this computer is.
        command.args([
            "-icount",
            "shift=5",
            "-qmp",
            "stdio",
            "-serial",
            "tcp:127.0.0.1:0,server=on,wait=off,nodelay=on",
        ]);
        let qemu = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut machine = Self { shell, port: String::new(), qemu };
        machine.ask("qmp_capabilities", json!({}));
        let devices = machine.ask("query-chardev", json!({})).to_string();
        let number = devices.split("127.0.0.1:").nth(1).and_then(|rest| rest.split(',').next()).unwrap();
        machine.port = format!("tcp:127.0.0.1:{number}");
        machine
    }

    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        let request = json!({"execute": command, "arguments": arguments});
        writeln!(self.qemu.stdin.as_mut().unwrap(), "{request}").expect("QEMU has ended");
        // It reads a byte at a time, so that nothing of a later message is lost with it.
        let lines = BufReader::with_capacity(1, self.qemu.stdout.as_mut().unwrap()).lines();
        let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        let mut answer = messages.find(|it| it.get("return").or(it.get("error")).is_some()).expect("QEMU has ended");
        assert!(answer.get("error").is_none(), "{answer}");
        answer["return"].take()
    }

    fn memory(&mut self, address: u32, size: u32) -> Vec<u8> {
        self.ask("memsave", json!({"val": address, "size": size, "filename": "memory"}));
        fs::read(self.shell.path("memory")).unwrap()
    }

    fn word(&mut self, address: u32) -> u32 {
        u32::from_le_bytes(self.memory(address, 4).try_into().unwrap())
    }

    /// The level of a pin, if it is driven.
    pub fn pin(&mut self, pin: u8) -> Option<bool> {
        (self.word(GPIO_DIR) >> pin & 1 != 0).then(|| self.word(GPIO_OUT) >> pin & 1 != 0)
    }

    /// The most bytes of stack that have been in use since the reset, and how many there are.
    pub fn stack(&mut self) -> (usize, usize) {
        let room = self.word(0) - RAM;
        let stack = self.memory(RAM, room);
        (stack.iter().skip_while(|&&byte| byte == PAINT).count(), stack.len())
    }

    pub fn reset(&mut self) {
        self.ask("system_reset", json!({}));
    }

    /// Replaces the file at once, so that the firmware never reads half of it.
    pub fn set_bench(&self, bench: &str) {
        fs::rename(self.shell.write("next", bench).path("next"), self.shell.path("bench")).unwrap();
    }

    /// The UART takes one client at a time.
    pub fn client(&self) -> Client<Box<dyn Stream>> {
        let mut client = Client::new(adp_link::open(&self.port, 0).unwrap());
        client.patience.attempts = 30;
        client
    }

    #[track_caller]
    pub fn status_when(&self, what: &str, holds: impl Fn(&Status) -> bool) -> Status {
        let mut client = self.client();
        eventually(what, || Some(client.status().unwrap()).filter(&holds))
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        _ = self.qemu.kill().and_then(|()| self.qemu.wait());
    }
}
