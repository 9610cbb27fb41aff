//! A board's file, and what passes over its link: frames, images and blocks of its log.

use std::cell::RefCell;
use std::sync::LazyLock;

use adp_board::image::Image;
use adp_board::keys::SIGNATURE_BYTES;
use adp_board::link::{Command, Deframer, Message, Replay, Report, Request, Wanted};
use adp_board::log::{Block, Record};
use adp_board::sim::{Bench, Flash, Hardware, Pin};
use adp_board::{Board, Description, LogSettings, Memory, Packer, Region, Sample, Samples};
use adp_board_file::BoardFile;
use adp_embedded::Value;
use adp_embedded::monitor::Order;
use adp_program::Program;
use adp_wiring::Wiring;

use crate::artefact::{sealed, words};
use crate::{contents, policy, read, repo};

const BOARD_FILE: &str = "policies/lysis_motor.board.toml";
/// How many polls a request may take.
const PATIENCE: usize = 100;

/// The example of the lysis motor.
struct Example {
    program: Program,
    table: Vec<u32>,
    file: BoardFile,
}

static EXAMPLE: LazyLock<Example> = LazyLock::new(|| {
    let program = policy::build(&repo("policies/lysis_motor.adp")).unwrap().program;
    let file = BoardFile::parse(str::from_utf8(&read(BOARD_FILE)).unwrap()).unwrap();
    Example { table: adp_compiler::table(&program).unwrap().table, program, file }
});
static IMAGE: LazyLock<Vec<u32>> = LazyLock::new(|| words(&wire(EXAMPLE.file.clone()).unwrap()));

/// The example's image for a board.
fn wire(file: BoardFile) -> Option<Vec<u8>> {
    let (Example { program, table, .. }, board) = (&*EXAMPLE, adp_wiring::Board { file, strict: false });
    let wiring = Wiring::new(program, &board).ok()?;
    _ = (board.file.step_instructions(), wiring.describe(program, &board.file));
    wiring.image(program, table, &board.file).ok()
}

pub fn file(bytes: &[u8]) -> bool {
    BoardFile::parse(&String::from_utf8_lossy(bytes)).map(wire).map_err(|error| error.to_string()).is_ok()
}

pub fn files() -> Vec<Vec<u8>> {
    [vec![read(BOARD_FILE)], contents("runtime-embedded/board-file/boards", "toml")].concat()
}

/// Uploads an image to a new simulated board, and makes some requests. Gives the payloads that it sends.
fn converse(image: &[u32], requests: Vec<Request>) -> Vec<Vec<u8>> {
    adp_wiring::described(&EXAMPLE.file, |bare| {
        let region = |start: u32, length: u32| Region { start: start << 10, length: length << 10 };
        let (slots, log) = ([region(0, 8), region(8, 8)], LogSettings { region: region(20, 8), ..bare.log });
        let description = Description { slots, journal: region(16, 4), log, ..bare };
        let hardware = Hardware {
            flash: Flash { bytes: vec![0xff; 28 << 10], ..Flash::default() },
            outputs: vec![Pin::default(); description.outputs.len()],
            ..Hardware::default()
        };
        let (ram, mut work) = (RefCell::new([0; 2048]), [0; 1024]);
        let mut board = Board::new(hardware, &description, Memory { image: &ram, work: &mut work });
        let (mut deframer, mut heard) = (Deframer::default(), Vec::new());
        let uploading = Bench::uploading(image);
        let uploads = uploading.len() as u64;
        for (counter, request) in (1..).zip(uploading.into_iter().chain(requests)) {
            board.port().wire.up.extend(Command { counter, request }.encode(None).unwrap_or_default());
            board.port().bus.0[0].convert(if counter % 16 < 4 { 80 } else { 800 }, 4000);
            let mut is_answered = false;
            for _ in 0..PATIENCE {
                board.port().wait(if counter > uploads { 50_000 } else { 100 });
                board.poll();
                for byte in std::mem::take(&mut board.port().wire.down) {
                    let Some(payload) = deframer.push(byte).map(Result::unwrap) else { continue };
                    is_answered |= matches!(Message::decode(payload).unwrap().report, Report::Answer { .. });
                    heard.push(payload.to_vec());
                }
                if is_answered {
                    break;
                }
            }
        }
        heard
    })
}

fn reports(payloads: &[Vec<u8>]) -> impl Iterator<Item = Report<'_>> {
    payloads.iter().map(|payload| Message::decode(payload).unwrap().report)
}

/// One request of each kind. The motor is on, and draws too much.
fn requests(samples: Samples<'_>) -> Vec<Request<'_>> {
    let (policy, order) = (EXAMPLE.program.hash(), Order::Reset);
    let mut requests = vec![Request::SetTime(1 << 60), Request::Watch(true)];
    requests.extend((0..3).map(|boot| Request::Samples { boot, policy, samples }));
    requests.extend(vec![Request::Progress; 12]);
    requests.extend([
        Request::Order { policy, monitor: 0, order },
        Request::Monitors { first: 0 },
        Request::SetOutput { output: 0, level: true },
        Request::ClearAlert { sensor: 0 },
        Request::Status,
        Request::ReadLog { first: 0, count: 32 },
        Request::Replay(Replay::Start(Wanted::Kept)),
        Request::Replay(Replay::Frame { time: 1, samples, more: false }),
        Request::Replay(Replay::Order { time: 2, monitor: 1, order }),
        Request::Replay(Replay::Stop),
        Request::Rollback { image: 0 },
    ]);
    requests
}

fn lysing() -> Packer<16> {
    let mut packer = Packer::default();
    assert!(packer.push(Sample::value(0, Value::real(2.0))));
    packer
}

/// The bytes are tried as a stream, and as payloads that each follow their length. Requests go to a board.
pub fn link(mut bytes: &[u8]) -> bool {
    let (mut deframer, mut requests) = (Deframer::default(), Vec::new());
    bytes.iter().for_each(|&byte| _ = deframer.push(byte));
    while let Some(payload) = bytes.split_off_first().and_then(|&length| bytes.split_off(..length.into())) {
        requests.extend(Command::decode(payload).map(|(command, _)| command.request));
        match Message::decode(payload).map(|message| message.report) {
            Some(Report::Progress(progress)) => progress.missing().for_each(drop),
            Some(Report::Frame { samples, .. } | Report::Values(samples)) => samples.iter().for_each(drop),
            _ => {}
        }
    }
    !requests.is_empty() && !converse(&IMAGE, requests).is_empty()
}

pub fn conversations() -> Vec<Vec<u8>> {
    let counted = |payload: &[u8]| [&[payload.len() as u8], payload].concat();
    let sent = |request| {
        let (frame, mut deframer) = (Command { counter: 1, request }.encode(None).unwrap(), Deframer::default());
        frame.iter().find_map(|&byte| deframer.push(byte).map(|payload| counted(payload.unwrap()))).unwrap()
    };
    let samples = lysing();
    let heard = converse(&IMAGE, requests(samples.samples()));
    let mut seeds = [requests(samples.samples()), Bench::uploading(&IMAGE)]
        .map(|requests| requests.into_iter().flat_map(sent).collect())
        .to_vec();
    seeds.extend(heard.iter().map(|payload| counted(payload)));
    seeds
}

/// Whether a board switches to an image, once both of its checksums are mended.
pub fn image(bytes: &[u8]) -> bool {
    let signature = SIGNATURE_BYTES / 4;
    let mut image = sealed(words(bytes), signature);
    let Ok(table) = Image::decode(&image).map(|it| sealed(it.table.into(), 0)) else { return false };
    let end = image.len() - signature - 1;
    image[end - table.len()..end].copy_from_slice(&table);
    let heard = converse(&sealed(image, signature), requests(lysing().samples()));
    reports(&heard).any(|report| matches!(report, Report::Status(status) if status.active.is_some()))
}

pub fn images() -> Vec<Vec<u8>> {
    vec![bytemuck::cast_slice(&IMAGE).into()]
}

/// A block without its length and its checksum.
pub fn log(bytes: &[u8]) -> bool {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    let Some((numbers, records)) = bytes.split_first_chunk::<8>() else { return false };
    let mut bytes = [numbers, &[records.len() as u8][..], records].concat();
    bytes.extend(CRC.checksum(&bytes).to_le_bytes());
    let Some(block) = Block::decode(&bytes) else { return false };
    for (_, record) in block.records() {
        if let Record::State { words: samples, .. } | Record::Frame { samples, .. } = record {
            // What is read can be packed again, and is then read the same.
            let mut again = Vec::new();
            Packer::<100>::split(samples.iter(), |part, _| again.extend(part.iter()));
            assert_eq!(again, Vec::from_iter(samples.iter()));
        }
    }
    block.records().next().is_some()
}

pub fn blocks() -> Vec<Vec<u8>> {
    let heard = converse(&IMAGE, requests(lysing().samples()));
    let blocks = reports(&heard).filter_map(|it| if let Report::Log(bytes) = it { Block::decode(bytes) } else { None });
    blocks.map(|Block { bytes, .. }| [&bytes[..8], &bytes[9..bytes.len() - 4]].concat()).collect()
}
