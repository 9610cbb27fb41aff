//! Commands as a file, for a board that only a spacecraft can reach: a frame a line, in hexadecimal.

use std::fmt::Write;
use std::path::Path;

use adp_board::keys::Credentials;
use adp_board::link::{Command, Deframer, Request};
use adp_link::{LinkError, Upload};

use crate::{Client, Error, Key, at, input};

/// What every such file starts with.
pub const START: &str = "# ADP telecommands.";

/// The file that asks for the status, and for the log from a block on. It needs no key.
pub fn of_log(first: u32) -> Result<String, Error> {
    write(&[Request::Status, Request::ReadLog { first, count: u32::MAX - first }], 0, None, None)
}

/// The requests of an upload, with all its chunks or with only some.
pub fn of_upload<'u>(upload: &'u Upload, only: &[usize]) -> Result<Vec<Request<'u>>, Error> {
    let all = upload.chunks();
    let pick = |&index: &usize| {
        all.get(index).cloned().ok_or_else(|| input(format_args!("the image has the chunks 0 to {}", all.len() - 1)))
    };
    let chunks = if only.is_empty() { all.clone() } else { only.iter().map(pick).collect::<Result<_, _>>()? };
    Ok([upload.begin()]
        .into_iter()
        .chain(chunks)
        .chain([Request::Progress, upload.commit(), Request::Status])
        .collect())
}

/// The file's text. `after` is the last counter that the board has taken; by default, counters are the time.
pub fn write(requests: &[Request], board: u64, key: Option<&Key>, after: Option<u64>) -> Result<String, Error> {
    let credentials = key.map(|key| Credentials { board, key: key.board.command_key });
    let mut counter = after.unwrap_or_else(adp_link::fresh_counter);
    let mut text = format!("{START} Send each line's bytes as they are, in this order.\n");
    for request in requests {
        counter = counter.checked_add(1).ok_or_else(|| input("the counter is too large"))?;
        let frame =
            Command { counter, request: request.clone() }.encode(credentials.as_ref().filter(|_| !request.is_query()));
        let what = match request {
            Request::Begin { image, length } => format!("begin {image:08x}, {length} bytes; wait while it erases"),
            Request::Chunk { index, .. } => format!("chunk {index}"),
            Request::Commit { image } => format!("commit {image:08x}; wait while it checks"),
            Request::Rollback { image } => format!("roll back to {image:08x}"),
            Request::Order { monitor, order, .. } => format!("{} monitor {monitor}", order.name()),
            other => format!("{other:?}"),
        };
        _ = writeln!(text, "# {counter}: {what}\n{}", hex::encode(frame.ok_or(LinkError::TooLong)?));
    }
    Ok(text)
}

/// One line of such a file.
#[derive(Debug)]
pub struct Telecommand {
    line: usize,
    counter: u64,
    frame: Vec<u8>,
}

/// Reads a whole file, so that nothing is sent of one that is damaged.
pub fn read(path: &Path) -> Result<Vec<Telecommand>, Error> {
    let text = adp_project::read_text(path, &adp_project::read(path)?)?;
    let decode = |line: usize, digits: &str| {
        let (frame, mut deframer) = (hex::decode(digits).ok()?, Deframer::default());
        let (&end, body) = frame.split_last()?;
        body.iter().all(|&byte| deframer.push(byte).is_none()).then_some(())?;
        Some(Telecommand { line, counter: Command::decode(deframer.push(end)?.ok()?)?.0.counter, frame })
    };
    let lines = (1..).zip(text.lines().map(str::trim)).filter(|(_, text)| !text.is_empty() && !text.starts_with('#'));
    let wrong = |line| at(path, format_args!("line {line}: this is not a whole telecommand"));
    let all: Vec<_> =
        lines.map(|(line, text)| decode(line, text).ok_or_else(|| wrong(line))).collect::<Result<_, _>>()?;
    if all.is_empty() { Err(at(path, "there is no telecommand in it")) } else { Ok(all) }
}

/// Sends them as a spacecraft would, up to the first that is refused.
pub fn send(client: &mut Client, telecommands: &[Telecommand]) -> Result<(), Error> {
    telecommands.iter().try_for_each(|Telecommand { line, counter, frame }| match client.forward(frame, *counter) {
        Err(error @ LinkError::Refused(_)) => Err(Error::Refused(format!("line {line}: {error}"))),
        outcome => outcome.map_err(|error| input(format_args!("line {line}: {error}"))),
    })
}
