//! Publishes one message, to NATS or by UDP.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use tokio::net::{UdpSocket, lookup_host};
use tokio::time::{Instant, sleep, timeout_at};

use crate::nats::Nats;
use crate::setup::{Address, Setup};
use crate::{Job, Outcome};

const MAX_DATAGRAM_BYTES: usize = 65_507;
/// How long a host has to say that its port is closed.
const REFUSAL_WAIT: Duration = Duration::from_millis(50);

pub(crate) enum Bus {
    Nats(Box<Nats>),
    /// A host and a port.
    Udp(String),
}

impl Bus {
    pub fn new(address: &Address, ca: Option<&Path>, setup: &Setup) -> Result<Self, String> {
        let Address { server, rest } = address;
        match server.scheme() {
            "nats" | "tls" => Ok(Self::Nats(Box::new(Nats::new(address, ca, setup)?))),
            "udp" if ca.is_some() => Err("UDP has no use for `ca`".into()),
            "udp" if server.port().unwrap_or(0) == 0 || rest.len() > 1 || server.authority().contains('@') => {
                Err("a UDP URL is udp://HOST:PORT".into())
            }
            "udp" => Ok(Self::Udp(address.name())),
            _ => Err("a message's URL must start with nats://, tls:// or udp://".into()),
        }
    }

    /// The last of the action's arguments that it names.
    pub fn last_argument(&self) -> Option<usize> {
        match self {
            Self::Nats(nats) => nats.subject.arguments().max(),
            Self::Udp(_) => None,
        }
    }

    pub fn publish(&self, job: &Job, key: &str, body: Vec<u8>, timeout: Duration) -> Outcome {
        let runtime = match tokio::runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => runtime,
            Err(error) => return Outcome::NotSent(format!("cannot start: {error}")),
        };
        let outcome = runtime.block_on(async {
            let deadline = Instant::now() + timeout;
            match self {
                Self::Nats(nats) => nats.publish(job, key, body, deadline).await,
                Self::Udp(name) => datagram(name, &body, deadline).await,
            }
        });
        // Nothing is sent after this, and a look-up of a name that hangs is not waited for.
        runtime.shutdown_background();
        outcome
    }
}

async fn datagram(name: &str, body: &[u8], deadline: Instant) -> Outcome {
    if body.len() > MAX_DATAGRAM_BYTES {
        return Outcome::Refused(format!("the message has {} bytes, and UDP takes {MAX_DATAGRAM_BYTES}", body.len()));
    }
    let mut why = io::Error::from(ErrorKind::NotFound);
    match timeout_at(deadline, lookup_host(name)).await.unwrap_or_else(|elapsed| Err(elapsed.into())) {
        Ok(addresses) => {
            for address in addresses {
                match send(address, body).await {
                    Ok(()) => return Outcome::Done(format!("sent to {name} by UDP, which does not confirm")),
                    Err(error) => why = error,
                }
            }
        }
        Err(error) => why = error,
    }
    Outcome::NotSent(format!("cannot send to {name}: {why}"))
}

async fn send(address: SocketAddr, body: &[u8]) -> io::Result<()> {
    let any: IpAddr = if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
    let socket = UdpSocket::bind((any, 0)).await?;
    socket.connect(address).await?;
    socket.send(body).await?;
    sleep(REFUSAL_WAIT).await;
    socket.take_error().ok().flatten().map_or(Ok(()), Err)
}
