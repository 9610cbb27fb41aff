//! A simulated board, and the other end of its link.

use core::cell::RefCell;
use std::boxed::Box;
use std::vec;
use std::vec::Vec;

use super::{Flash, Hardware, Pin};
use crate::image::Image;
use crate::keys::Credentials;
use crate::link::{CHUNK_BYTES, Command, Deframer, Message, Refusal, Report, Request, Status};
use crate::{Board, Description, Memory, ResetCause};

/// How many polls a request may take.
const PATIENCE: usize = 5000;

/// A board on the bench. Its RAM is leaked at each boot, which suits a test.
pub struct Bench {
    /// The board.
    pub board: Board<'static, Hardware>,
    /// What commands are authenticated with; at first, the board's own.
    pub credentials: Option<Credentials>,
    /// The counter of the last command.
    pub counter: u64,
    /// The payloads that the board has sent.
    pub heard: Vec<Vec<u8>>,
    /// The time from one poll to the next.
    pub poll_us: u64,
    /// Whether a signature is checked as soon as the board asks.
    pub checks: bool,
    description: &'static Description<'static>,
    ram_bytes: (usize, usize),
    deframer: Deframer,
}

impl Bench {
    /// A new board with so many bytes for the image and for work. Its flash has never been erased.
    pub fn new(description: Description<'static>, ram_bytes: (usize, usize)) -> Self {
        let regions = description.slots.into_iter().chain([description.journal, description.log.region]);
        let length = regions.map(|region| (region.start + region.length) as usize).max().unwrap_or(0);
        let hardware = Hardware {
            flash: Flash { bytes: vec![0; length], ..Flash::default() },
            inputs: vec![Pin::default(); description.inputs.into()],
            outputs: vec![Pin::default(); description.outputs.len()],
            ..Hardware::default()
        };
        Self::boot(Box::leak(Box::new(description)), ram_bytes, hardware)
    }

    fn boot(description: &'static Description<'static>, ram_bytes: (usize, usize), hardware: Hardware) -> Self {
        fn image<const WORDS: usize>() -> &'static RefCell<[u32]> {
            Box::leak(Box::new(RefCell::new([0xdead_beef; WORDS])))
        }
        // Only an array can go in a `RefCell`, so the size is the greatest of these that is no more than was asked.
        let image = match ram_bytes.0 >> 10 {
            ..4 => image::<512>(),
            4..14 => image::<1024>(),
            14..64 => image::<3584>(),
            _ => image::<16384>(),
        };
        let memory = Memory { image, work: vec![u64::MAX / 3; ram_bytes.1 / 8].leak() };
        Self {
            board: Board::new(hardware, description, memory),
            credentials: description
                .access
                .keys()
                .map(|keys| Credentials { board: description.identity, key: keys.command }),
            counter: 0,
            heard: Vec::new(),
            poll_us: 1000,
            checks: true,
            description,
            ram_bytes,
            deframer: Deframer::default(),
        }
    }

    /// The hardware.
    pub fn hardware(&mut self) -> &mut Hardware {
        self.board.port()
    }

    /// A copy of this board after a reset, with its power back.
    pub fn reset(&mut self, cause: ResetCause) -> Self {
        let mut hardware = Hardware { cause: Some(cause), uptime_us: 0, ..self.hardware().clone() };
        hardware.flash.cut = None;
        hardware.wire.up.clear();
        Self { counter: self.counter, poll_us: self.poll_us, ..Self::boot(self.description, self.ram_bytes, hardware) }
    }

    /// Polls once, unless the power is cut.
    pub fn poll(&mut self) {
        self.board.port().wait(self.poll_us);
        if self.hardware().flash.is_cut() {
            return;
        }
        self.board.poll();
        if let Some(check) = self.checks.then(|| self.board.check()).flatten() {
            self.board.checked(check.run());
        }
        for byte in core::mem::take(&mut self.hardware().wire.down) {
            self.heard.extend(self.deframer.push(byte).and_then(Result::ok).map(<[u8]>::to_vec));
        }
    }

    /// Polls for so long.
    pub fn run(&mut self, milliseconds: u64) {
        let end = self.hardware().uptime_us + 1000 * milliseconds;
        while self.hardware().uptime_us < end {
            self.poll();
        }
    }

    /// What the board has said.
    pub fn reports(&self) -> impl DoubleEndedIterator<Item = Report<'_>> {
        self.heard.iter().filter_map(|payload| Some(Message::decode(payload)?.report))
    }

    /// Sends a request, and gives its frame.
    pub fn send(&mut self, request: Request) -> Vec<u8> {
        self.counter += 1;
        let frame = Command { counter: self.counter, request }.encode(self.credentials.as_ref()).unwrap_or_default();
        self.hardware().wire.up.extend(&frame);
        frame.to_vec()
    }

    /// Polls until a request is answered. Gives `None` if it is not.
    pub fn answer(&mut self, to: u64) -> Option<Result<(), Refusal>> {
        for _ in 0..PATIENCE {
            let before = self.heard.len();
            self.poll();
            let answer = self.reports().rev().take(self.heard.len() - before).find_map(|report| match report {
                Report::Answer { counter, outcome } if counter == to => Some(outcome),
                _ => None,
            });
            if answer.is_some() || self.hardware().flash.is_cut() {
                return answer;
            }
        }
        None
    }

    /// Sends a request, and waits for the answer.
    pub fn ask(&mut self, request: Request) -> Option<Result<(), Refusal>> {
        self.send(request);
        self.answer(self.counter)
    }

    /// Asks for the status.
    pub fn status(&mut self) -> Option<Status> {
        self.ask(Request::Status)?.ok()?;
        self.reports().rev().find_map(|report| if let Report::Status(status) = report { Some(status) } else { None })
    }

    /// The requests that upload an image: `Begin`, each `Chunk`, and `Commit`.
    pub fn uploading(words: &[u32]) -> Vec<Request<'_>> {
        let (image, bytes) = (Image::split(words).map_or(0, |image| image.id), bytemuck::cast_slice::<_, u8>(words));
        let chunks = (0..).zip(bytes.chunks(CHUNK_BYTES)).map(|(index, bytes)| Request::Chunk { image, index, bytes });
        let begin = Request::Begin { image, length: bytes.len() as u32 };
        [begin].into_iter().chain(chunks).chain([Request::Commit { image }]).collect()
    }

    /// Uploads an image and switches to it.
    pub fn upload(&mut self, words: &[u32]) -> Option<Result<(), Refusal>> {
        let mut answers = Self::uploading(words).into_iter().map(|request| self.ask(request));
        answers.find(|answer| *answer != Some(Ok(()))).unwrap_or(Some(Ok(())))
    }
}
