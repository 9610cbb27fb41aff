//! A simulated board with the lysis motor on its first sensor, behind a loopback socket of its own.

use std::io::{ErrorKind, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use adp_board::keys::Keys;
use adp_board::sim::Bench;
use adp_board::{Access, Description, LogSettings, Region};
use adp_board_file::{BoardFile, BoardKeys};

use crate::lysis;

const POLL_US: u64 = 10_000;

/// What the motor does while its rail is on.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub enum Motor {
    Wet,
    Dry,
    Jammed,
}

/// The board and all around it. Its time passes only while a client is connected, and in [`Self::run`].
pub struct World {
    /// The board.
    pub bench: Bench,
    /// The motor.
    pub motor: Motor,
    /// The connection is dropped once the board has been sent so many more bytes.
    pub drop_after: Option<usize>,
    /// All that the board has said.
    pub downlink: Vec<u8>,
    /// The counts of current and voltage in a wet run and in a dry one.
    runs: [Vec<(i16, u16)>; 2],
}

impl World {
    fn new(file: &BoardFile, keys: Option<BoardKeys>) -> Self {
        let region = |start: u32, length: u32| Region { start: start << 10, length: length << 10 };
        let description = adp_wiring::described(file, |it| Description {
            access: keys
                .map_or(Access::Open, |it| Access::Keyed(Keys { public: it.public_key, command: it.command_key })),
            sensors: it.sensors.to_vec().leak(),
            outputs: it.outputs.to_vec().leak(),
            slots: [region(0, 16), region(16, 16)],
            journal: region(32, 8),
            log: LogSettings { region: region(40, 128), ..it.log },
            ..it
        });
        let run = |wet_seconds, rows| {
            let counts = |row: &str| {
                let cells: Vec<f64> = row.rsplit(',').take(2).map(|cell| cell.parse().unwrap()).collect();
                ((cells[0] / 1.25).round() as i16, (cells[1] * 800.0).round() as u16)
            };
            lysis::dry_run(1, 9.0, wet_seconds).lines().skip(40).take(rows).map(counts).collect()
        };
        let (bench, runs) = (Bench::new(description, (14 << 10, file.ram_bytes)), [run(62, 600), run(0, 250)]);
        Self { bench, motor: Motor::Wet, drop_after: None, downlink: Vec::new(), runs }
    }

    /// Whether the motor's rail is on.
    pub fn is_powered(&mut self) -> bool {
        self.bench.hardware().outputs[0].level() == Some(true)
    }

    /// Lets so many seconds pass.
    pub fn run(&mut self, seconds: u64) {
        (0..seconds * 1_000_000 / POLL_US).for_each(|_| drop(self.poll()));
    }

    fn poll(&mut self) -> Vec<u8> {
        let tick = (self.bench.hardware().uptime_us / 100_000) as usize;
        let (current, voltage) = match (self.is_powered(), self.motor) {
            (false, _) => (0, 0),
            (true, Motor::Jammed) => (400, 7000),
            (true, motor) => self.runs[motor as usize][tick % self.runs[motor as usize].len()],
        };
        self.bench.hardware().bus.0[0].convert(current, voltage);
        self.bench.hardware().wait(POLL_US);
        (0..100).find(|_| !self.bench.board.poll());
        if let Some(check) = self.bench.board.check() {
            self.bench.board.checked(check.run());
        }
        let said = std::mem::take(&mut self.bench.hardware().wire.down);
        self.downlink.extend(&said);
        said
    }

    /// Polls once for a client, and gives whether it is still there.
    fn serve(&mut self, socket: &mut TcpStream) -> bool {
        let mut bytes = [0; 512];
        let count = match socket.read(&mut bytes) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
            Ok(count @ 1..) => count,
            _ => return false,
        };
        self.drop_after = self.drop_after.map(|left| left.saturating_sub(count));
        if self.drop_after.take_if(|left| *left == 0).is_some() {
            return false;
        }
        self.bench.hardware().wire.up.extend(&bytes[..count]);
        socket.write_all(&self.poll()).is_ok()
    }
}

type Job = Box<dyn FnOnce(&mut World) + Send>;

/// The thread that runs a [`World`]. It ends when this is dropped.
pub struct Served {
    /// What `--port` takes.
    pub port: String,
    jobs: Sender<Job>,
}

impl Served {
    /// A board that was built from this file, with the keys in that text if there is one.
    pub fn new(file: &str, keys: Option<&str>) -> Self {
        let (file, keys) = (BoardFile::parse(file).unwrap(), keys.map(|text| BoardKeys::parse(text).unwrap()));
        let (listener, (jobs, inbox)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let port = format!("tcp:{}", listener.local_addr().unwrap());
        listener.set_nonblocking(true).unwrap();
        std::thread::spawn(move || serve(World::new(&file, keys), &listener, &inbox));
        Self { port, jobs }
    }

    /// Does something to the world, between two polls.
    pub fn with<T: Send + 'static>(&self, job: impl FnOnce(&mut World) -> T + Send + 'static) -> T {
        let (result, done) = mpsc::channel();
        self.jobs.send(Box::new(move |world| _ = result.send(job(world)))).unwrap();
        done.recv().unwrap()
    }
}

fn serve(mut world: World, listener: &TcpListener, jobs: &Receiver<Job>) {
    let mut client = None;
    loop {
        match jobs.recv_timeout(Duration::from_micros(if client.is_some() { 100 } else { 2_000 })) {
            Ok(job) => job(&mut world),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        client = client.or_else(|| {
            let (socket, _) = listener.accept().ok()?;
            socket.set_nonblocking(true).and_then(|()| socket.set_nodelay(true)).unwrap();
            Some(socket)
        });
        client.take_if(|socket| !world.serve(socket));
    }
}
