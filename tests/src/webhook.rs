//! An HTTP server on loopback that answers as it is told to, and keeps what it is sent.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::Value;

/// What is done with a request.
#[derive(Clone, Debug)]
pub enum Answer {
    /// A status and a body. Every answer also has a `Location`.
    With(u16, String),
    /// Nothing, until the client gives up.
    Hang,
    /// The connection is closed.
    Close,
}

/// An answer without a body.
pub fn status(code: u16) -> Answer {
    Answer::With(code, String::new())
}

/// A request that came.
#[derive(Clone, Debug)]
pub struct Request {
    /// The method and the target, such as `POST /hook`.
    pub line: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    /// Null if there is none.
    pub body: Value,
}

impl Request {
    /// Its idempotency key.
    pub fn key(&self) -> &str {
        &self.headers["idempotency-key"]
    }
}

/// The server.
pub struct Webhook {
    /// `http://127.0.0.1:PORT`
    pub url: String,
    requests: Receiver<Request>,
}

impl Webhook {
    /// Gives these answers in turn, and the last one from then on.
    pub fn new(answers: &[Answer]) -> Self {
        Self::through(answers, |stream| stream)
    }

    /// The same behind a layer such as TLS.
    pub fn through<S: Read + Write + Send + 'static>(
        answers: &[Answer],
        layer: impl Fn(TcpStream) -> S + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        let answers = Vec::from(answers).into_iter().chain(std::iter::repeat(answers.last().unwrap().clone()));
        thread::spawn(move || {
            for (stream, answer) in listener.incoming().flatten().zip(answers) {
                let (stream, sender) = (layer(stream), sender.clone());
                thread::spawn(move || serve(stream, &answer, &sender));
            }
        });
        Self { url, requests }
    }

    /// Waits for the next request.
    pub fn request(&self) -> Request {
        self.requests.recv_timeout(Duration::from_secs(60)).expect("no request came")
    }

    /// The requests that have come and have not been taken.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

fn serve(stream: impl Read + Write, answer: &Answer, requests: &mpsc::Sender<Request>) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    let mut lines = (&mut stream).lines();
    let line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)??.replace(" HTTP/1.1", "");
    let header = |line: io::Result<String>| line.ok()?.split_once(": ").map(|(k, v)| (k.to_lowercase(), v.to_owned()));
    let headers: BTreeMap<_, _> = lines.map_while(header).collect();
    let mut body = vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body)?;
    let _ = requests.send(Request { line, headers, body: serde_json::from_slice(&body).unwrap_or_default() });
    match answer {
        Answer::With(status, body) => {
            let head = format!("HTTP/1.1 {status} X\r\nlocation: /moved\r\ncontent-length: {}", body.len());
            write!(stream.get_mut(), "{head}\r\n\r\n{body}")?;
            stream.get_mut().flush()
        }
        Answer::Hang => stream.read_to_end(&mut body).map(drop),
        Answer::Close => Ok(()),
    }
}

/// A port of loopback that refuses connections. While this lives, no other test can be given it.
pub struct Closed {
    /// `127.0.0.1:PORT`
    pub address: String,
    _ends: (TcpStream, TcpListener),
}

impl Default for Closed {
    fn default() -> Self {
        // The near end of a connection holds a port, and does not listen.
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let near = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
        Self { address: near.local_addr().unwrap().to_string(), _ends: (near, listener) }
    }
}
