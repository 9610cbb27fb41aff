//! Connections, each of which is divided on its own.

use std::io::{self, Read};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use adp_link::is_quiet;
use socket2::{SockRef, TcpKeepalive};

use crate::Framing;
use crate::divide::{MAX_LINE, append_text, overlong, whole_lines, whole_packets};
use crate::outlet::{ARRIVAL_BYTES, Outlet, WAKE};

const MAX_SENDERS: usize = 64;
/// How long another computer may take to answer.
pub const PATIENCE: Duration = Duration::from_secs(5);

pub fn listen(place: &str, framing: Framing, outlet: Outlet) -> Result<(), String> {
    // The timeout also ends a wait for a connection.
    let listener = TcpListener::bind(place).and_then(|it| SockRef::from(&it).set_read_timeout(Some(WAKE)).map(|()| it));
    let listener = listener.map_err(|error| format!("cannot listen: {error}"))?;
    outlet.spawn(move |outlet| {
        let seats = Arc::new(());
        outlet.up();
        while outlet.is_open() {
            match listener.accept() {
                Ok((_, sender)) if Arc::strong_count(&seats) > MAX_SENDERS => {
                    outlet.fault(format!("{sender} was refused, since {MAX_SENDERS} senders are connected"));
                }
                Ok((socket, sender)) => {
                    let seat = seats.clone();
                    let started = outlet.spawn(move |outlet| {
                        if let Err(cause) = prepare(&socket).and_then(|()| read(&socket, framing, outlet)) {
                            outlet.fault(format!("the connection from {sender} has ended: {cause}"));
                        }
                        drop(seat);
                    });
                    started.unwrap_or_else(|cause| outlet.fault(format!("{sender} was refused: {cause}")));
                }
                Err(error) if is_quiet(&error) => {}
                Err(error) => {
                    outlet.fault(format!("a connection could not be taken: {error}"));
                    outlet.pause(WAKE);
                }
            }
        }
    })
}

pub fn connect(place: &str, framing: Framing, outlet: Outlet) -> Result<(), String> {
    let place = place.to_owned();
    outlet.spawn(move |outlet| {
        outlet.keep_trying(|| {
            let socket = dial(&place).map_err(|error| format!("cannot connect: {error}"))?;
            outlet.up();
            read(&socket, framing, outlet).map_err(|error| error.to_string())?;
            Err("the sender closed the connection".into())
        });
    })
}

pub fn dial(place: &str) -> io::Result<TcpStream> {
    let mut connected = Err(io::Error::other("the host has no address"));
    for address in place.to_socket_addrs()? {
        connected = connected.or_else(|_| TcpStream::connect_timeout(&address, PATIENCE));
    }
    connected.and_then(|socket| prepare(&socket).map(|()| socket))
}

/// Without the probes, a peer that lost its power would seem only quiet, for ever.
fn prepare(socket: &TcpStream) -> io::Result<()> {
    SockRef::from(socket).set_tcp_keepalive(&TcpKeepalive::new().with_time(3 * PATIENCE).with_interval(PATIENCE))?;
    socket.set_nonblocking(false)?;
    socket.set_read_timeout(Some(WAKE))
}

/// Reads until the sender closes.
fn read(mut socket: &TcpStream, framing: Framing, outlet: &Outlet) -> io::Result<()> {
    let (mut buffer, sender) = (vec![0; ARRIVAL_BYTES], socket.peer_addr());
    let sender = sender.map_or("a sender".into(), |address| address.to_string());
    let mut stream = Stream { framing, sender, rest: Vec::new(), is_skipping: false, outlet };
    while outlet.is_open() {
        match socket.read(&mut buffer) {
            Ok(0) => break,
            Ok(length) => stream.take(&buffer[..length], length == buffer.len())?,
            Err(error) if is_quiet(&error) => outlet.up(),
            Err(error) => {
                stream.end();
                return Err(error);
            }
        }
    }
    stream.end();
    Ok(())
}

struct Stream<'a> {
    framing: Framing,
    sender: String,
    /// The start of a line or a packet.
    rest: Vec<u8>,
    /// Whether it is within a line that was too long.
    is_skipping: bool,
    outlet: &'a Outlet,
}

impl Stream<'_> {
    fn take(&mut self, bytes: &[u8], has_more: bool) -> io::Result<()> {
        let Framing::Packets { prefix } = self.framing else {
            let lines = self.lines(bytes);
            self.outlet.live(lines, has_more);
            return Ok(());
        };
        self.rest.extend(bytes);
        let (end, is_sound) = whole_packets(&self.rest, prefix);
        self.outlet.live(self.rest.drain(..end).collect(), has_more && is_sound);
        // Nothing marks where the next packet starts, but a new connection does.
        is_sound.then_some(()).ok_or_else(|| io::Error::other("what it sent is not a space packet, so it was closed"))
    }

    fn lines(&mut self, mut bytes: &[u8]) -> Vec<u8> {
        let first = memchr::memchr2(b'\n', b'\r', bytes);
        if !self.is_skipping && self.rest.len() + first.unwrap_or(bytes.len()) > MAX_LINE {
            self.outlet.fault(format!("from {}, {}", self.sender, overlong()));
            (self.rest, self.is_skipping) = (Vec::new(), true);
        }
        if self.is_skipping {
            (bytes, self.is_skipping) = (&bytes[first.unwrap_or(bytes.len())..], first.is_none());
        }
        let ((whole, rest), mut out) = (bytes.split_at(whole_lines(bytes)), Vec::new());
        if !whole.is_empty() {
            self.rest.extend(whole);
            if append_text(&self.rest, &mut out).is_err() {
                for line in self.rest.split(|byte| matches!(byte, b'\n' | b'\r')) {
                    if let Err(cause) = append_text(line, &mut out) {
                        self.outlet.fault(format!("a line from {} was dropped: {cause}", self.sender));
                    }
                }
            }
            self.rest.clear();
        }
        self.rest.extend(rest);
        out
    }

    /// A row that is cut short would read as another number, but a JSON object shows by itself whether it is whole.
    fn end(&mut self) {
        let last = match (self.framing, self.rest.trim_ascii()) {
            (Framing::Lines, [] | [b'{', .., b'}']) => self.lines(b"\n"),
            _ => Vec::new(),
        };
        self.outlet.live(last, false);
        if !self.rest.is_empty() {
            let (sender, length) = (&self.sender, self.rest.len());
            self.outlet
                .fault(format!("{sender} stopped part of the way through, so its last {length} bytes were dropped"));
        }
    }
}
