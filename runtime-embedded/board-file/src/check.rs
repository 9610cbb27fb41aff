//! From what is written to a board that can exist.

use std::collections::HashSet;

use toml::Spanned;

use crate::quantity::{BYTES, CONVERSION, HERTZ, MICROSECONDS, Measure};
use crate::written::{self, Feature, Text};
use crate::{
    AVERAGES, Action, BoardFile, CONVERSION_MICROS, Drive, Effect, Input, Level, MAX_PINS, Output, Register, Sensor,
};

/// A mistake is an offset in the text, and a message.
type Checked<T> = Result<T, (usize, String)>;

fn wrong<T, U>(place: &Spanned<U>, message: String) -> Checked<T> {
    Err((place.span().start, message))
}

fn measured(text: &Text, measure: &Measure) -> Checked<u64> {
    measure.read(text.get_ref()).or_else(|message| wrong(text, message))
}

fn micros(text: &Option<Text>, default: u32) -> Checked<u32> {
    text.as_ref().map_or(Ok(default), |text| Ok(measured(text, &MICROSECONDS)? as u32))
}

fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|it| it.to_string()).collect::<Vec<_>>().join(", ")
}

/// What may be used only once, with its kind.
#[derive(Default)]
struct Taken(HashSet<(&'static str, String)>);

impl Taken {
    fn claim<U>(&mut self, kind: &'static str, name: String, place: &Spanned<U>) -> Checked<String> {
        if name.is_empty() || name.trim() != name || name.contains(char::is_control) {
            return wrong(place, format!("{name:?} cannot be the name of a {kind}"));
        }
        if !self.0.insert((kind, name.clone())) {
            return wrong(place, format!("the {kind} `{name}` is used twice"));
        }
        Ok(name)
    }

    fn name(&mut self, kind: &'static str, text: &Text) -> Checked<String> {
        self.claim(kind, text.get_ref().clone(), text)
    }

    fn pin(&mut self, text: &Text) -> Checked<String> {
        self.claim("pin", text.get_ref().to_uppercase(), text)
    }
}

pub fn board(file: written::Board) -> Checked<BoardFile> {
    let mut taken = Taken::default();
    let (extra_input, extra_output) = (file.input.get(MAX_PINS), file.output.get(MAX_PINS));
    if let Some(name) = extra_input.map(|it| &it.name).or(extra_output.map(|it| &it.name)) {
        return wrong(name, format!("a board has at most {MAX_PINS} inputs and as many outputs"));
    }
    let period = 1_000 * measured(&file.period, &MICROSECONDS)? as i64;
    let input = |it: &written::Input| {
        let active = it.active.unwrap_or(Level::High);
        Ok(Input { name: taken.name("channel", &it.name)?, pin: taken.pin(&it.pin)?, active })
    };
    let inputs = file.input.iter().map(input).collect::<Checked<_>>()?;
    let output = |it: &written::Output| {
        let safe = it.safe.unwrap_or(if it.boot == Level::High { Level::Low } else { Level::High });
        Ok(Output { name: taken.name("output", &it.name)?, pin: taken.pin(&it.pin)?, boot: it.boot, safe })
    };
    let outputs: Vec<_> = file.output.iter().map(output).collect::<Checked<_>>()?;
    let healthy = file.healthy.as_ref().map(|name| effect(name, Level::High, &outputs)).transpose()?;
    let mut driven = file.action.iter().flat_map(|it| &it.drives).map(|it| &it.output);
    if let Some(name) = driven.find(|&name| Some(name) == file.healthy.as_ref()) {
        return wrong(name, format!("`{}` shows that the board is healthy, so no action may drive it", name.get_ref()));
    }
    Ok(BoardFile {
        healthy: healthy.map(|it| it.output),
        heartbeat_ms: micros(&file.link.heartbeat, 1_000_000)? / 1_000,
        log_after_ms: micros(&file.log.after, 2_000_000)? / 1_000,
        log_continuous: file.log.continuous,
        name: taken.name("board", &file.name)?,
        public_key: file.public_key.as_ref().map(public_key).transpose()?,
        flash_bytes: measured(&file.memory.flash, &BYTES)? as usize,
        ram_bytes: measured(&file.memory.ram, &BYTES)? as usize,
        clock_hz: measured(&file.clock, &HERTZ)? as u32,
        period,
        models: file.features.contains(&Feature::Models),
        networks: file.features.contains(&Feature::Networks),
        transcendental: file.features.contains(&Feature::Transcendental),
        sensors: file.sensor.iter().map(|it| sensor(it, period, &outputs, &mut taken)).collect::<Checked<_>>()?,
        actions: file.action.iter().map(|it| action(it, &outputs, &mut taken)).collect::<Checked<_>>()?,
        link_channels: file.link.channels.iter().map(|it| taken.name("channel", it)).collect::<Checked<_>>()?,
        inputs,
        outputs,
    })
}

fn public_key(text: &Text) -> Checked<[u8; 32]> {
    hex::FromHex::from_hex(text.get_ref().trim())
        .or_else(|_| wrong(text, "a public key is the 64 hexadecimal digits that `adpc board keygen` prints".into()))
}

fn effect(name: &Text, level: Level, outputs: &[Output]) -> Checked<Effect> {
    match outputs.iter().position(|output| output.name == *name.get_ref()) {
        Some(output) => Ok(Effect { output, level, pulse_us: 0 }),
        None => wrong(name, format!("no `[[output]]` is named `{}`", name.get_ref())),
    }
}

fn sensor(it: &written::Sensor, period: i64, outputs: &[Output], taken: &mut Taken) -> Checked<Sensor> {
    let name = taken.name("sensor", &it.name)?;
    let address @ 0x40..=0x4f = *it.address.get_ref() else {
        return wrong(&it.address, "an INA260's address is from 0x40 to 0x4F".into());
    };
    taken.claim("address", format!("{address:#04X}"), &it.address)?;
    let conversion = |text: &Text| {
        let time = CONVERSION.read(text.get_ref()).ok();
        let code = CONVERSION_MICROS.iter().position(|&micros| time == Some(micros.into()));
        code.map_or_else(|| wrong(text, format!("an INA260 converts in {} us", listed(CONVERSION_MICROS))), Ok)
    };
    let averaging = |count: &Spanned<i64>| {
        let code = AVERAGES.iter().position(|&own| i64::from(own) == *count.get_ref());
        code.map_or_else(|| wrong(count, format!("an INA260 averages {} conversions", listed(AVERAGES))), Ok)
    };
    let [current, voltage, power] =
        Register::ALL.map(|register| match [&it.current, &it.voltage, &it.power][register as usize] {
            Some(channel) => taken.name("channel", channel),
            None => taken.claim("channel", format!("{name}/{}", register.name()), &it.name),
        });
    let sensor = Sensor {
        address: address as u8,
        // The defaults are the part's own at reset.
        conversion: it.conversion.as_ref().map_or(Ok(4), conversion)? as u8,
        averaging: it.averaging.as_ref().map_or(Ok(0), averaging)? as u8,
        channels: [current?, voltage?, power?],
        alert: it.alert.as_ref().map(|alert| effect(&alert.output, alert.level, outputs)).transpose()?,
        name,
    };
    if sensor.cycle() > period {
        let [cycle, period] = [sensor.cycle(), period].map(|time| time as f64 / 1e6);
        let message = format!(
            "`{}` has a new result only every {cycle} ms, so samples every {period} ms would repeat; \
             lower its `averaging` or its `conversion`",
            sensor.name
        );
        return wrong(&it.name, message);
    }
    Ok(sensor)
}

fn action(it: &written::Action, outputs: &[Output], taken: &mut Taken) -> Checked<Action> {
    let (name, id) = (taken.name("action", &it.name)?, *it.id.get_ref());
    taken.claim("action id", id.to_string(), &it.id)?;
    let mut drives: Vec<Drive> = Vec::new();
    for written::Drive { args, pulse, output, level } in &it.drives {
        let effect = Effect { pulse_us: micros(pulse, 0)?, ..effect(output, *level, outputs)? };
        let overlaps = |other: &Drive| other.args.is_none() || args.is_none() || other.args == *args;
        if drives.iter().any(|other| other.effect.output == effect.output && overlaps(other)) {
            return wrong(output, format!("one call of `{name}` would drive `{}` twice", output.get_ref()));
        }
        drives.push(Drive { args: args.clone(), effect });
    }
    Ok(Action { name, id, drives })
}
