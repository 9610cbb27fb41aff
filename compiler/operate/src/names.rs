//! Requests from the names that people use.

use adp_board::link::{Request, SAMPLES_BYTES, Status};
use adp_board::{Packer, Sample};
use adp_board_file::BoardFile;
use adp_runtime::program::{Channel, Type};
use adp_runtime::{Order, Program, Value};

use crate::{Client, Error, input};

/// The most names that an error lists.
const LISTED: usize = 12;

fn find<'a>(kind: &str, name: &str, names: impl Iterator<Item = &'a String> + Clone) -> Result<usize, Error> {
    names.clone().position(|own| own == name).ok_or_else(|| {
        let more = if names.clone().count() > LISTED { ", ..." } else { "" };
        let names: Vec<_> = names.take(LISTED).map(String::as_str).collect();
        let names = if names.is_empty() { "none".into() } else { names.join(", ") };
        input(format_args!("there is no {kind} `{name}`; there are: {names}{more}"))
    })
}

/// An order to a monitor.
pub fn order(program: &Program, monitor: &str, order: Order) -> Result<Request<'static>, Error> {
    let monitor = find("monitor", monitor, program.monitors.iter().map(|it| &it.name))? as u16;
    Ok(Request::Order { policy: program.hash(), monitor, order })
}

/// The request that sets an output's resting level.
pub fn set_output(board: &BoardFile, output: &str, is_high: bool) -> Result<Request<'static>, Error> {
    let output = find("output", output, board.outputs.iter().map(|it| &it.name))? as u8;
    Ok(Request::SetOutput { output, level: is_high })
}

/// The request that releases a sensor's ALERT pin.
pub fn clear_alert(board: &BoardFile, sensor: &str) -> Result<Request<'static>, Error> {
    Ok(Request::ClearAlert { sensor: find("sensor", sensor, board.sensors.iter().map(|it| &it.name))? as u8 })
}

/// Samples from texts such as `mode=LYSING`.
pub fn samples(program: &Program, texts: &[impl AsRef<str>]) -> Result<Vec<Sample>, Error> {
    let sample = |text: &str| {
        let (name, text) = text.split_once('=').ok_or_else(|| input(format_args!("`{text}` is not CHANNEL=VALUE")))?;
        let index = find("channel", name.trim(), program.channels.iter().map(|it| &it.name))?;
        let (channel, text) = (&program.channels[index], text.trim());
        let value = value(program, channel, text)
            .map_err(|wanted| input(format_args!("`{}` takes {wanted}, not `{text}`", channel.name)))?;
        Ok(Sample::value(index as u16, value))
    };
    texts.iter().map(|text| sample(text.as_ref())).collect()
}

/// A sample, or what it should have been.
fn value(program: &Program, channel: &Channel, text: &str) -> Result<Value, String> {
    let whole = |number: i64| match channel.ty {
        Type::Int => channel.raw.map_or(Some(number), |raw| raw.int(number.into())).map(Value::int),
        _ => Some(Value::real(number as f64)),
    };
    // A raw channel is sent as counts, but its variants and truths have their names.
    let named = channel.reading.as_ref().map(|term| &term.ty).filter(|ty| matches!(ty, Type::Enum(_) | Type::Bool));
    match named.unwrap_or(&channel.ty) {
        _ if text == "unknown" => Ok(Value::UNKNOWN),
        Type::Bool => text.parse::<bool>().ok().and_then(|it| whole(it.into())).ok_or("`true` or `false`".into()),
        Type::Int => text.parse().ok().and_then(whole).ok_or_else(|| match channel.raw {
            Some(raw) => format!("counts that fit `{raw}`"),
            None => "a whole number".into(),
        }),
        Type::Enum(index) => {
            let variants = &program.enums[*index as usize].variants;
            let found =
                variants.iter().find(|(name, number)| name.eq_ignore_ascii_case(text) || text.parse() == Ok(*number));
            let names: Vec<_> = variants.iter().map(|(name, _)| name.as_str()).collect();
            found.and_then(|(_, number)| whole(*number)).ok_or_else(|| format!("one of {}", names.join(", ")))
        }
        Type::Real(unit) => (text.strip_suffix(unit).unwrap_or(text).trim_end().parse().map(Value::real))
            .map_err(|_| if unit.is_empty() { "a number".into() } else { format!("a number of {unit}") }),
    }
}

/// Gives a board one frame of channels that its link feeds.
pub fn send(client: &mut Client, status: &Status, program: &Program, samples: &[Sample]) -> Result<(), Error> {
    let mut packer = Packer::<SAMPLES_BYTES>::default();
    if !samples.iter().all(|&sample| packer.push(sample)) {
        return Err(input("these are too many samples for one frame"));
    }
    match client.call(&Request::Samples { boot: status.boot, policy: program.hash(), samples: packer.samples() }) {
        Err(adp_link::LinkError::Refused(adp_board::link::Refusal::Invalid)) => {
            Err(Error::Refused("the board refused: it takes samples only of channels that the link feeds".into()))
        }
        outcome => Ok(outcome?),
    }
}
