//! Where telemetry comes from, as a user writes it.

use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::server::{Server, decoded};

const FORMS: &str = "file:PATH, udp://HOST:PORT, tcp://HOST:PORT, tcp-connect://HOST:PORT, board:PORT, \
                     nats://HOST:PORT/STREAM or yamcs://HOST:PORT/INSTANCE";

/// A source's address. It is shown without its password.
#[derive(Clone, PartialEq, Eq)]
pub struct Address(pub(crate) Kind);

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    File(PathBuf),
    Udp(String),
    Tcp(String),
    TcpConnect(String),
    Board(Board),
    Nats { server: Server, stream: String, subject: Option<String> },
    Yamcs { server: Server, instance: String, processor: String },
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Board {
    pub port: String,
    pub baud: u32,
    pub key: Option<PathBuf>,
    pub table: Option<PathBuf>,
}

impl Address {
    /// Whether it can be read again from a position.
    pub fn is_replayable(&self) -> bool {
        matches!(self.0, Kind::File(_) | Kind::Nats { .. })
    }

    /// Whether it is a file.
    pub fn is_file(&self) -> bool {
        matches!(self.0, Kind::File(_))
    }

    /// Whether it loses what it cannot hand over at once.
    pub fn is_lossy(&self) -> bool {
        matches!(self.0, Kind::Udp(_) | Kind::Board(_))
    }

    /// Whether it writes JSON Lines, whatever the framing.
    pub fn names_values(&self) -> bool {
        matches!(self.0, Kind::Board(_) | Kind::Yamcs { .. })
    }

    /// A file's name without its extension, or else nothing.
    pub fn stem(&self) -> String {
        let Kind::File(path) = &self.0 else { return String::new() };
        path.file_stem().unwrap_or_default().to_string_lossy().into()
    }

    /// The same, with its relative paths taken from a folder.
    pub fn within(mut self, folder: &Path) -> Self {
        let paths = match &mut self.0 {
            Kind::File(path) => vec![path],
            Kind::Board(board) => board.key.iter_mut().chain(&mut board.table).collect(),
            Kind::Nats { server, .. } | Kind::Yamcs { server, .. } => server.paths(),
            Kind::Udp(_) | Kind::Tcp(_) | Kind::TcpConnect(_) => Vec::new(),
        };
        paths.into_iter().for_each(|path| *path = folder.join(&*path));
        self
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = text.split_once(':').unwrap_or_default();
        Ok(Self(match scheme.to_ascii_lowercase().as_str() {
            "file" => match rest.strip_prefix("//") {
                None => file(rest)?,
                Some(path) if path.starts_with('/') => file(&decoded(path))?,
                Some(_) => return Err("write a file as file:PATH, or as file:///ABSOLUTE/PATH".into()),
            },
            "udp" => Kind::Udp(place(scheme, rest)?),
            "tcp" => Kind::Tcp(place(scheme, rest)?),
            "tcp-connect" => Kind::TcpConnect(place(scheme, rest)?),
            "board" => Kind::Board(board(rest)?),
            "nats" | "nats+tls" => nats(text)?,
            "yamcs" | "yamcs+tls" => yamcs(text)?,
            _ if rest.starts_with("//") => return Err(format!("`{scheme}` is not a kind of source; write {FORMS}")),
            _ if rest.parse::<u16>().is_ok() || text.parse::<SocketAddr>().is_ok() => {
                return Err(format!(
                    "a host and a port need their kind before them, as in udp://{text}; a source is {FORMS}"
                ));
            }
            _ => file(text)?,
        }))
    }
}

fn file(path: &str) -> Result<Kind, String> {
    match path {
        "" | "-" => Err(format!("a source is {FORMS}")),
        _ => Ok(Kind::File(path.into())),
    }
}

fn place(scheme: &str, rest: &str) -> Result<String, String> {
    let place = rest.strip_prefix("//").unwrap_or(rest).trim_end_matches('/');
    match place.rsplit_once(':') {
        Some((host, port)) if url::Host::parse(host).is_ok() && port.parse::<u16>().is_ok_and(|port| port > 0) => {
            Ok(place.into())
        }
        _ => Err(format!("write a host and a port from 1 to 65535, as in {scheme}://127.0.0.1:10015")),
    }
}

fn board(rest: &str) -> Result<Board, String> {
    let (port, query) = rest.split_once('?').unwrap_or((rest, ""));
    let port = match port.strip_prefix("//").unwrap_or(port) {
        "" => return Err("write a board as board:/dev/ttyACM0 or board:tcp:HOST:PORT".into()),
        port if let Some(rest) = port.strip_prefix("tcp:") => format!("tcp:{}", place("board:tcp", rest)?),
        port => port.into(),
    };
    let mut board = Board { port, baud: 115_200, key: None, table: None };
    for (name, value) in options(query) {
        match name {
            "baud" => {
                let baud = value.parse().ok().filter(|&baud| baud > 0);
                board.baud = baud.ok_or(format!("`{value}` is not a baud rate, such as 115200"))?;
            }
            "key" => board.key = Some(value.into()),
            "table" => board.table = Some(value.into()),
            _ => return Err(format!("a board has no option `{name}`; it has baud, key and table")),
        }
    }
    Ok(board)
}

/// Each `name=value` of a query. A plus stays a plus, since the values are paths.
pub(crate) fn options(query: &str) -> impl Iterator<Item = (&str, String)> {
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))).map(|(name, value)| (name, decoded(value)))
}

fn nats(text: &str) -> Result<Kind, String> {
    let (server, path) = Server::parse(text, [4222, 4222])?;
    let (stream, subject) = match &path[..] {
        [stream] => (stream.clone(), None),
        [stream, subject] => (stream.clone(), Some(subject.clone())),
        _ => return Err("write JetStream as nats://HOST:PORT/STREAM, or nats://HOST:PORT/STREAM/SUBJECT".into()),
    };
    let is_blank = |letter: char| letter.is_whitespace() || letter.is_control();
    if stream.contains(is_blank) || stream.contains(['.', '*', '>', '/', '\\']) {
        return Err(format!("{stream:?} cannot be a stream's name; a subject goes after it, as in /STREAM/SUBJECT"));
    }
    match subject {
        Some(subject) if subject.contains(is_blank) || subject.split('.').any(str::is_empty) => {
            Err(format!("{subject:?} cannot be a subject"))
        }
        _ => Ok(Kind::Nats { server, stream, subject }),
    }
}

fn yamcs(text: &str) -> Result<Kind, String> {
    let (server, path) = Server::parse(text, [8090, 443])?;
    let is_name = |name: &String| name.chars().all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it));
    match &path[..] {
        [instance, rest @ ..] if rest.len() < 2 && path.iter().all(is_name) => {
            let processor = rest.first().map_or("realtime", String::as_str).into();
            Ok(Kind::Yamcs { server, instance: instance.clone(), processor })
        }
        _ => Err("write Yamcs as yamcs://HOST:PORT/INSTANCE, or yamcs://HOST:PORT/INSTANCE/PROCESSOR".into()),
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tls = |server: &Server| if server.is_tls { "+tls" } else { "" };
        match &self.0 {
            Kind::File(path) => write!(f, "file:{}", path.display()),
            Kind::Udp(place) => write!(f, "udp://{place}"),
            Kind::Tcp(place) => write!(f, "tcp://{place}"),
            Kind::TcpConnect(place) => write!(f, "tcp-connect://{place}"),
            Kind::Board(board) => write!(f, "board:{}", board.port),
            Kind::Nats { server, stream, subject } => {
                write!(f, "nats{}://{}/{stream}", tls(server), server.place())?;
                subject.iter().try_for_each(|subject| write!(f, "/{subject}"))
            }
            Kind::Yamcs { server, instance, processor } => {
                write!(f, "yamcs{}://{}/{instance}/{processor}", tls(server), server.place())
            }
        }
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
