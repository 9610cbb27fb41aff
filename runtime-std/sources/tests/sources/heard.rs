//! What a source says. The suites with real servers use this too.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Duration;

use adp_program::{Parts, Program};
use adp_sources::{Arrival, Framing, News, Setup, Source};

/// For a policy without channels.
pub fn setup(framing: Framing, position: Option<String>) -> Setup {
    let program = Arc::new(Program::new(Parts::default()).unwrap());
    let (spacecraft, journal) = ("sat".into(), "journal".into());
    Setup { spacecraft, journal, is_shared: false, framing, position, program, wanted: Vec::new() }
}

/// A source, which waits for each piece of its news to be taken.
#[allow(missing_docs)]
pub struct Heard {
    pub source: Box<dyn Source>,
    pub news: Receiver<News>,
}

#[allow(missing_docs)]
impl Heard {
    pub fn start(address: &str, setup: Setup) -> Result<Self, String> {
        let (sink, news) = sync_channel(0);
        let source = adp_sources::start(&address.parse()?, setup, Arc::new(move |news| sink.send(news).is_ok()))?;
        Ok(Self { source, news })
    }

    pub fn next(&self) -> News {
        self.news.recv_timeout(Duration::from_secs(60)).expect("the source says nothing")
    }

    /// The next thing other than that it is up.
    pub fn said(&self) -> News {
        std::iter::repeat_with(|| self.next()).find(|news| *news != News::Up).unwrap()
    }

    #[track_caller]
    pub fn arrival(&self) -> Arrival {
        match self.said() {
            News::Data(arrival) => arrival,
            other => panic!("expected data, and got {other:?}"),
        }
    }

    /// Checks the next bytes, however they are divided, and gives the position after them.
    #[track_caller]
    pub fn gives(&self, expected: impl AsRef<[u8]>) -> Option<String> {
        let (expected, mut bytes, mut position) = (expected.as_ref(), Vec::new(), None);
        while bytes.len() < expected.len() {
            let arrival = self.arrival();
            bytes.extend(arrival.bytes);
            position = arrival.position;
        }
        assert!(bytes == expected, "got {}", bytes[..bytes.len().min(500)].escape_ascii());
        position
    }

    #[track_caller]
    pub fn complains(&self, expected: &str) {
        let news = self.said();
        assert!(matches!(&news, News::Fault(what) if what.contains(expected)), "{news:?}");
    }

    #[track_caller]
    pub fn is_down(&self, expected: &str) {
        let news = self.said();
        assert!(matches!(&news, News::Down(what) if what.contains(expected)), "{news:?}");
    }
}
