//! Live telemetry as bytes. A source knows how to reach it and where it stands; it knows nothing of frames or time.

mod address;
mod board;
mod divide;
mod file;
mod nats;
mod outlet;
mod policies;
mod server;
mod tcp;
mod udp;
mod yamcs;

use std::sync::Arc;

pub use address::Address;
use address::Kind;
use adp_program::Program;
use outlet::{Outlet, Running};

/// What a source has to say, in order.
#[derive(Debug, PartialEq, Eq)]
pub enum News {
    /// Telemetry. It also shows that the source is up.
    Data(Arrival),
    /// It is connected or listening, and nothing is waiting.
    Up,
    /// It cannot be reached, for this reason, and keeps trying.
    Down(String),
    /// Another instance serves this spacecraft, so this one must neither move time on nor act.
    Standby(String),
    /// Something was dropped, or is wrong, and it goes on.
    Fault(String),
    /// What follows is a new text, with its own header: the file was replaced or cut.
    Anew,
}

/// Whole lines of UTF-8, or whole packets, or one datagram's worth of either.
#[derive(Debug, PartialEq, Eq)]
pub struct Arrival {
    /// The lines, each with its line feed, or the packets, each with its prefix.
    pub bytes: Vec<u8>,
    /// When they reached the ground, in nanoseconds from 1970. For a backlog, that is when they were stored.
    pub at: i64,
    /// Where to go on after them, in a source that can be read again.
    pub position: Option<String>,
    /// Whether more was already waiting behind them.
    pub has_more: bool,
}

/// How bytes are divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// Text, by line feeds.
    Lines,
    /// CCSDS space packets, each after so many other bytes.
    Packets {
        /// The bytes before each packet.
        prefix: u16,
    },
}

/// Takes news, and waits while there is no room for it. `false` means that nobody listens any more.
pub type Sink = Arc<dyn Fn(News) -> bool + Send + Sync>;

/// What a source needs to know.
#[derive(Clone)]
pub struct Setup {
    /// The spacecraft's name.
    pub spacecraft: String,
    /// What tells its journal from every other.
    pub journal: String,
    /// Whether other instances serve other parts of its fleet.
    pub is_shared: bool,
    /// How a file, a socket or a stream is divided. Sources that name their values write JSON Lines.
    pub framing: Framing,
    /// The position of the last arrival that was journalled.
    pub position: Option<String>,
    /// The policy that runs.
    pub program: Arc<Program>,
    /// The name in the telemetry of each channel that is wanted.
    pub wanted: Vec<String>,
}

/// A source that has been started. Dropping it stops it.
pub trait Source: Send {
    /// Tells it of a policy that is deployed or tried from now on, whose channels may be raw or have other units.
    fn learn(&self, _program: &Arc<Program>) {}

    /// Says that other channels are wanted from now on.
    fn want(&self, _names: &[String]) {}

    /// Offers it a journalled event, as the JSON of `adpc run`, to pass on to where the telemetry came from. It never waits.
    fn tell(&self, _event: &str) {}
}

/// Starts a source. It is an error only if that can never work; otherwise the source says [`News::Down`] and keeps trying.
pub fn start(address: &Address, setup: Setup, sink: Sink) -> Result<Box<dyn Source>, String> {
    let (outlet, running) = Outlet::new(sink);
    let plain = |started: Result<(), String>, running| started.map(|()| Box::new(running) as Box<dyn Source>);
    match &address.0 {
        Kind::File(path) => plain(file::start(path, &setup, outlet), running),
        Kind::Udp(place) => plain(udp::listen(place, setup.framing, outlet), running),
        Kind::Tcp(place) => plain(tcp::listen(place, setup.framing, outlet), running),
        Kind::TcpConnect(place) => plain(tcp::connect(place, setup.framing, outlet), running),
        Kind::Board(board) => board::start(board, &setup, outlet, running),
        Kind::Nats { server, stream, subject } => {
            plain(nats::start(server, stream, subject.as_deref(), setup, outlet), running)
        }
        Kind::Yamcs { server, instance, processor } => {
            yamcs::start(server, [instance.clone(), processor.clone()], setup, outlet, running)
        }
    }
    .map_err(|cause| format!("{address}: {cause}"))
}

impl Source for Running {}
