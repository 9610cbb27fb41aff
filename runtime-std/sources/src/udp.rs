//! Datagrams, each of which stands alone.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::time::{Duration, Instant};

use adp_link::is_quiet;
use socket2::{Domain, Socket, Type};

use crate::Framing;
use crate::divide::append_message;
use crate::outlet::{ARRIVAL_BYTES, Outlet, WAKE};

/// What is asked for. The system may give less.
const BUFFER_BYTES: usize = 16 << 20;
const COUNT_DROPS: Duration = Duration::from_secs(1);

pub fn listen(place: &str, framing: Framing, outlet: Outlet) -> Result<(), String> {
    let socket = bind(place).map_err(|error| format!("cannot listen: {error}"))?;
    outlet.spawn(move |outlet| {
        let (mut datagram, mut drops) = (vec![0; 1 << 16], Drops { total: 0, counted: Instant::now(), is_due: false });
        outlet.up();
        outlet.keep_trying(|| {
            while outlet.is_open() {
                drops.is_due |= receive(&socket, &mut datagram, framing, outlet).map_err(|error| error.to_string())?;
                drops.report(&socket, outlet);
            }
            Ok(())
        });
    })
}

fn bind(place: &str) -> io::Result<UdpSocket> {
    let address: SocketAddr = place.to_socket_addrs()?.next().ok_or(io::Error::other("the host has no address"))?;
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    // Linux gives what it can, and others refuse what is too much.
    (0..8).find(|halvings| socket.set_recv_buffer_size(BUFFER_BYTES >> halvings).is_ok());
    socket.set_reuse_address(address.ip().is_multicast())?;
    socket.bind(&address.into())?;
    match address.ip() {
        IpAddr::V4(group) if group.is_multicast() => socket.join_multicast_v4(&group, &Ipv4Addr::UNSPECIFIED)?,
        IpAddr::V6(group) if group.is_multicast() => socket.join_multicast_v6(&group, 0)?,
        _ => {}
    }
    socket.set_read_timeout(Some(WAKE))?;
    Ok(socket.into())
}

/// Waits for a datagram, and gives it with those behind it. Says whether any came.
fn receive(socket: &UdpSocket, datagram: &mut [u8], framing: Framing, outlet: &Outlet) -> io::Result<bool> {
    let (mut bytes, mut taken) = (Vec::new(), 0);
    socket.set_nonblocking(false)?;
    while taken < ARRIVAL_BYTES {
        let (length, sender) = match socket.recv_from(datagram) {
            Ok(received) => received,
            Err(error) if is_quiet(&error) || taken > 0 => break,
            Err(error) => return Err(error),
        };
        if taken == 0 {
            socket.set_nonblocking(true)?;
        }
        taken += length.max(1);
        if let Err(cause) = append_message(&datagram[..length], framing, &mut bytes) {
            outlet.fault(format!("a datagram from {sender} was dropped: {cause}"));
        }
    }
    outlet.live(bytes, taken >= ARRIVAL_BYTES);
    Ok(taken > 0)
}

/// The datagrams for which the system had no room.
struct Drops {
    total: u64,
    counted: Instant,
    is_due: bool,
}

impl Drops {
    fn report(&mut self, socket: &UdpSocket, outlet: &Outlet) {
        if self.is_due && self.counted.elapsed() >= COUNT_DROPS {
            let total = dropped(socket).unwrap_or(self.total);
            if total > self.total {
                let count = total - self.total;
                outlet.say(crate::News::Fault(format!(
                    "the system's buffer was full, and it dropped {count} datagrams; raise net.core.rmem_max"
                )));
            }
            *self = Self { total, counted: Instant::now(), is_due: false };
        }
    }
}

#[cfg(target_os = "linux")]
fn dropped(socket: &UdpSocket) -> Option<u64> {
    use std::os::{fd::AsRawFd, unix::fs::MetadataExt};
    let inode = std::fs::metadata(format!("/proc/self/fd/{}", socket.as_raw_fd())).ok()?.ino().to_string();
    let table = if socket.local_addr().ok()?.is_ipv4() { "/proc/self/net/udp" } else { "/proc/self/net/udp6" };
    let table = std::fs::read_to_string(table).ok()?;
    let row = table.lines().find(|row| row.split_whitespace().nth(9) == Some(&inode))?;
    row.split_whitespace().nth(12)?.parse().ok()
}

#[cfg(not(target_os = "linux"))]
fn dropped(_: &UdpSocket) -> Option<u64> {
    None
}
