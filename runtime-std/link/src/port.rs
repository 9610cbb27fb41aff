//! Serial ports and sockets.

use std::io::{self, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

/// How long a read waits for its first byte.
const POLL: Duration = Duration::from_millis(50);
const STALL: Duration = Duration::from_secs(5);

/// A way to a board.
pub trait Stream: Read + Write + Send {}

impl<S: Read + Write + Send> Stream for S {}

/// Opens `tcp:HOST:PORT`, or else the serial port of this name, with 8 bits and no parity.
pub fn open(address: &str, baud: u32) -> io::Result<Box<dyn Stream>> {
    let Some(host) = address.strip_prefix("tcp://").or(address.strip_prefix("tcp:")) else {
        if address.split_once(':').is_some_and(|(host, port)| !host.contains('/') && port.parse::<u16>().is_ok()) {
            return Err(io::Error::other(format!("this is no serial port; for a socket, write tcp:{address}")));
        }
        // Some USB ports send nothing until DTR is set. One timeout serves writes too, so the client repeats those.
        return Ok(Box::new(serialport::new(address, baud).timeout(POLL).dtr_on_open(true).open()?));
    };
    let mut connected = Err(io::Error::other("the host has no address"));
    for address in host.to_socket_addrs()? {
        connected = connected.or_else(|_| TcpStream::connect_timeout(&address, STALL));
    }
    let socket = connected?;
    socket.set_nodelay(true)?;
    socket.set_read_timeout(Some(POLL))?;
    socket.set_write_timeout(Some(STALL))?;
    Ok(Box::new(socket))
}
