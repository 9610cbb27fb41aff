//! Shortcuts and columns against a walk of each packet.

use std::sync::Arc;

use adp_xtce::{Database, Number};
use fastrand::Rng;

use crate::tick::Tick;
use crate::{Account, Catalogue, Chunk, Columns, Decoded, Decoder, Options, Request, Timing, Value};

/// Layouts that depend on their own packet, on earlier ones, on an initial value and on the end of a string.
fn database() -> Database {
    let bits = |bits: u32, more: &str| format!(r#"<IntegerDataEncoding sizeInBits="{bits}" {more}/>"#);
    let is = |name: &str, value: &str| format!(r#"<Comparison parameterRef="{name}" value="{value}"/>"#);
    let plain = |names: &str| -> String {
        names.split(' ').map(|name| format!(r#"<ParameterRefEntry parameterRef="{name}"/>"#)).collect()
    };
    let entry =
        |name: &str, body: &str| format!(r#"<ParameterRefEntry parameterRef="{name}">{body}</ParameterRefEntry>"#);
    let only = |name: &str, when: String| entry(name, &format!("<IncludeCondition>{when}</IncludeCondition>"));
    let time = |from: &str| format!("<Encoding>{}</Encoding><ReferenceTime>{from}</ReferenceTime>", bits(8, ""));
    let line = r#"<PolynomialCalibrator><Term exponent="1" coefficient="2"/></PolynomialCalibrator>"#;
    let scaled = format!(
        r#"<IntegerDataEncoding sizeInBits="8"><ContextCalibratorList><ContextCalibrator><ContextMatch>{}</ContextMatch>
        <Calibrator>{line}</Calibrator></ContextCalibrator></ContextCalibratorList></IntegerDataEncoding>"#,
        is("mode", "ON")
    );
    let labels =
        r#"<EnumerationList><Enumeration value="0" label="OFF"/><Enumeration value="1" label="ON"/></EnumerationList>"#;
    let text = r#"<StringDataEncoding><Variable maxSizeInBits="32"><TerminationChar>00</TerminationChar></Variable>
        </StringDataEncoding>"#;
    let all = [
        ("id", "Integer", bits(5, "")),
        ("apid", "Integer", bits(11, "")),
        ("sequence length", "Integer", bits(16, "")),
        ("seconds", "Integer", bits(16, r#"byteOrder="leastSignificantByteFirst""#)),
        ("fine kind n each extra spare first last", "Integer", bits(8, "")),
        ("base", "AbsoluteTime", time("<Epoch>GPS</Epoch>")),
        ("offset", "AbsoluteTime", time(r#"<OffsetFrom parameterRef="base"/>"#)),
        ("mode", "Enumerated", bits(8, "") + labels),
        ("flag", "Boolean", bits(8, "")),
        ("scaled", "Float", scaled),
        ("text", "String", text.into()),
    ];
    let (mut types, mut parameters) = (String::new(), String::new());
    for (names, kind, body) in all {
        for name in names.split(' ') {
            types += &format!(r#"<{kind}ParameterType name="{name}">{body}</{kind}ParameterType>"#);
            parameters += &format!(r#"<Parameter name="{name}" parameterTypeRef="{name}" initialValue="1"/>"#);
        }
    }
    let count = r#"<RepeatEntry><Count><DynamicValue><ParameterInstanceRef parameterRef="n"/></DynamicValue></Count></RepeatEntry>"#;
    let heirs = [
        ("State", "Header", is("apid", "0"), plain("mode base flag")),
        ("Report", "Header", is("apid", "1"), plain("kind")),
        ("Counted", "Report", is("kind", "0"), plain("n") + &entry("each", count) + &plain("offset")),
        ("Scaled", "Report", is("kind", "1"), plain("scaled") + &only("extra", is("scaled", "2"))),
        ("Worded", "Report", is("kind", "2"), plain("text first")),
        ("Modal", "Header", is("apid", "2"), only("extra", is("mode", "ON")) + &plain("last offset")),
        ("Guessed", "Header", is("apid", "3"), only("extra", is("spare", "1")) + &entry("each", count)),
    ];
    let heirs = heirs.map(|(name, base, when, entries)| {
        format!(
            r#"<SequenceContainer name="{name}"><EntryList>{entries}</EntryList><BaseContainer containerRef="{base}">
            <RestrictionCriteria>{when}</RestrictionCriteria></BaseContainer></SequenceContainer>"#
        )
    });
    let (header, heirs) = (plain("id apid sequence length seconds fine"), heirs.concat());
    let text = format!(
        r#"<SpaceSystem name="S"><TelemetryMetaData><ParameterTypeSet>{types}</ParameterTypeSet>
        <ParameterSet>{parameters}</ParameterSet><ContainerSet><SequenceContainer name="Header" abstract="true">
        <EntryList>{header}</EntryList></SequenceContainer>{heirs}</ContainerSet></TelemetryMetaData></SpaceSystem>"#
    );
    Database::parse(text.as_bytes()).unwrap()
}

fn packet(random: &mut Rng) -> Vec<u8> {
    let length = random.u8(2..9);
    let header = [8, random.u8(..5), 0xc0, random.u8(..3), 0, length, random.u8(..), random.u8(..), random.u8(..)];
    header.into_iter().chain((2..length).map(|_| random.u8(..3))).collect()
}

fn catalogue(time: &str) -> (Catalogue, Decoder) {
    let timing = Timing { place: Some(time.into()), ..Timing::default() };
    let catalogue = Catalogue::new(Arc::new(database()), Options { timing, ..Options::default() }).unwrap();
    let decoder = catalogue.decoder(catalogue.carried()).unwrap();
    (catalogue, decoder)
}

#[test]
fn a_shortcut_gives_what_a_walk_does() {
    let mut random = Rng::with_seed(1);
    let all = |packet: Decoded| {
        let fields = packet.fields().map(|(field, raw)| (field, raw.map(|it| (packet.calibrated(field, &it), it))));
        (packet.container, packet.time, Vec::from_iter(fields))
    };
    for time in ["seconds+fine:fine", "base", "offset", "scaled", "seconds+n:ms", "cuc2.2"] {
        let (mut quick, mut accounts) = (catalogue(time).1, [Account::default(), Account::default()]);
        let (mut slow, mut timed) = (quick.clone(), 0);
        for offset in 0..4000 {
            let packet = packet(&mut random);
            slow.shortcuts = Default::default();
            let expected = slow.decode(&packet, offset, &mut accounts[0]).map(all);
            assert_eq!(quick.decode(&packet, offset, &mut accounts[1]).map(all), expected, "{time}: {packet:?}");
            timed += usize::from(expected.is_some_and(|it| it.1.is_some()));
        }
        assert_eq!(format!("{:?}", accounts[1]), format!("{:?}", accounts[0]));
        assert!(timed > 20 && (40..400).contains(&quick.shortcuts.all.len()), "{time}: {timed}");
    }
}

#[test]
fn columns_have_the_values_of_their_packets() {
    let mut random = Rng::with_seed(1);
    for time in ["seconds+fine:fine", "cuc4.1", "index", "offset"] {
        let (catalogue, mut decoder) = catalogue(time);
        let fields = ["mode", "flag", "scaled", "last", "each[1]"].map(|name| catalogue.field(name).unwrap().unwrap());
        let requests = fields.map(|field| [false, true].map(|raw| Request { field, raw, real: true })).concat();
        let (mut bytes, mut places, mut last) = (Vec::new(), Vec::new(), packet(&mut random));
        for _ in 0..4000 {
            // Most differ from the one before in one byte.
            let at = random.usize(..last.len());
            last[at] = if at == 0 { last[at] } else { random.u8(..3) };
            last = if random.u8(..6) == 0 { packet(&mut random) } else { last };
            places.push(bytes.len()..bytes.len() + last.len());
            bytes.extend(&last);
        }

        let (mut slow, mut account) = (decoder.clone(), Account::default());
        let mut expected = (Vec::new(), vec![Vec::new(); requests.len()]);
        for place in &places {
            slow.shortcuts = Default::default();
            let packet = slow.decode(&bytes[place.clone()], place.start as u64, &mut account);
            let Some(packet) = packet.filter(|packet| packet.time.is_some()) else { continue };
            for (request, own) in requests.iter().zip(&mut expected.1) {
                let values = packet.fields().filter(|it| it.0 == request.field).map(|it| it.1.unwrap());
                let meant =
                    |raw: Value| if request.raw { raw } else { packet.calibrated(request.field, &raw).unwrap() };
                own.extend(values.map(|raw| (expected.0.len() as u32, meant(raw))));
            }
            expected.0.extend(packet.time);
        }
        let told = format!("{:?}", std::mem::take(&mut account));

        let (mut columns, mut found) =
            (Columns::new(&decoder, &requests), (Vec::new(), vec![Vec::new(); requests.len()]));
        let (mut next, mut repeats) = (0, 0);
        while let Some(place) = places.get(next) {
            let chunk = Chunk { bytes: &bytes, offset: 0, packets: &places[next..] };
            let packet = decoder.decode(&bytes[place.clone()], place.start as u64, &mut account);
            next += 1;
            let Some(packet) = packet.filter(|packet| packet.time.is_some()) else { continue };
            columns.push(&packet, place.start, found.0.len() as u32).unwrap();
            found.0.extend(packet.time);
            let alike = columns.repeat(&mut decoder, chunk, &mut account, &mut found.0);
            (next, repeats) = (next + alike, repeats + alike);
        }
        columns.drain(&decoder, &bytes, |column, rows, cells| {
            found.1[column] = rows.iter().enumerate().map(|(nth, &row)| (row, cells.value(nth))).collect();
        });
        assert!(found == expected, "{time}");
        assert_eq!(format!("{account:?}"), told);
        assert!(time == "offset" || repeats > 30 && found.1.iter().all(|column| column.len() > 5), "{time}: {repeats}");
    }
}

#[test]
fn small_counts_have_the_times_of_any() {
    let mut random = Rng::with_seed(1);
    for _ in 0..20_000 {
        let (count, size) = (random.u64(..) >> random.u32(..64), (random.u64(..) >> random.u32(..64)).max(1));
        for tick in [Tick::Nanoseconds(size as i64), Tick::PerSecond(size.into()), Tick::fraction(random.u32(..70))] {
            assert_eq!(tick.count(count), tick.nanoseconds(Number::Int(count.into())), "{tick:?}");
        }
    }
}
