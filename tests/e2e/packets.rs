//! Space packets, by small databases and with values worked out by hand.

use adp_tests::command::{Outcome, Shell};
use fastrand::Rng;

use crate::shell;

const HEADER: [(&str, u32); 6] =
    [("ID", 5), ("APID", 11), ("FLAGS", 2), ("COUNT", 14), ("LENGTH", 16), ("SHCOARSE", 8)];

/// A database, in which each parameter has a type of its own.
#[derive(Clone, Default)]
struct Xtce {
    types: String,
    parameters: String,
    containers: String,
}

impl Xtce {
    fn new() -> Self {
        let mut xtce = HEADER.iter().fold(Self::default(), |xtce, (name, bits)| xtce.uint(name, *bits));
        let entries = entries(&HEADER.map(|field| field.0).join(" "));
        xtce.containers = format!(
            "<SequenceContainer name='Header' abstract='true'><EntryList>{entries}</EntryList></SequenceContainer>"
        );
        xtce
    }

    /// `kind` may have attributes after it.
    fn parameter(mut self, name: &str, kind: &str, body: &str) -> Self {
        let (kind, attributes) = kind.split_once(' ').unwrap_or((kind, ""));
        self.types += &format!("<{kind}ParameterType name='{name}' {attributes}>{body}</{kind}ParameterType>\n");
        self.parameters += &format!("<Parameter name='{name}' parameterTypeRef='{name}'/>");
        self
    }

    fn uint(self, name: &str, bits: u32) -> Self {
        self.parameter(name, "Integer", &format!("<IntegerDataEncoding sizeInBits='{bits}'/>"))
    }

    fn container(mut self, name: &str, criteria: &str, entries: &str) -> Self {
        let base = format!(
            "<BaseContainer containerRef='Header'><RestrictionCriteria>{criteria}</RestrictionCriteria></BaseContainer>"
        );
        let base = if criteria.is_empty() { "" } else { &base };
        self.containers +=
            &format!("<SequenceContainer name='{name}'><EntryList>{entries}</EntryList>{base}</SequenceContainer>");
        self
    }

    fn packet(self, apid: u16, entries: &str) -> Self {
        self.container(&format!("P{apid}"), &is("APID", &apid.to_string()), entries)
    }

    fn text(&self) -> String {
        let Self { types, parameters, containers } = self;
        format!(
            "<SpaceSystem name='Sat'><TelemetryMetaData><ParameterTypeSet>{types}</ParameterTypeSet><ParameterSet>{parameters}\
             </ParameterSet><ContainerSet>{containers}</ContainerSet></TelemetryMetaData></SpaceSystem>"
        )
    }

    fn with(&self, capture: &[u8]) -> Shell {
        let shell = shell();
        shell.write("d.xml", self.text()).write("c.bin", capture);
        shell
    }

    fn decode(&self, capture: &[u8], options: &str) -> Outcome {
        self.with(capture).adpc(format!("decode c.bin --xtce d.xml {options}").trim())
    }
}

fn entries(names: &str) -> String {
    names.split(' ').map(|name| entry(name, "")).collect()
}

fn entry(name: &str, body: &str) -> String {
    format!("<ParameterRefEntry parameterRef='{name}'>{body}</ParameterRefEntry>")
}

fn is(name: &str, value: &str) -> String {
    format!("<Comparison parameterRef='{name}' value='{value}'/>")
}

fn dynamic(name: &str, adjustment: &str) -> String {
    format!(
        "<DynamicValue><ParameterInstanceRef parameterRef='{name}'/><LinearAdjustment {adjustment}/></DynamicValue>"
    )
}

fn line(slope: f64) -> String {
    format!("<PolynomialCalibrator><Term exponent='1' coefficient='{slope}'/></PolynomialCalibrator>")
}

/// Its sequence count is its time.
fn packet(apid: u16, second: u8, hex: &str) -> Vec<u8> {
    let hex = hex.replace(' ', "");
    let data = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
    let header = [0x800 | apid, 0xc000 | u16::from(second), hex.len() as u16 / 2].map(u16::to_be_bytes);
    header.into_iter().flatten().chain([second]).chain(data).collect()
}

fn packets(apid: u16, bodies: &[&str]) -> Vec<u8> {
    (0..).zip(bodies).flat_map(|(second, hex)| packet(apid, second, hex)).collect()
}

/// The lines of a decoding that succeeded, without the time and the header.
fn rows(outcome: &Outcome) -> Vec<&str> {
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    outcome.stdout.lines().map(|line| line.splitn(HEADER.len() + 2, ',').last().unwrap()).collect()
}

#[track_caller]
fn says(outcome: &Outcome, status: i32, words: &str) {
    assert!(outcome.status == status && outcome.stderr.contains(words), "{}", outcome.transcript());
}

#[test]
fn every_encoding_gives_its_value() {
    let int = |attributes: &str| ("Integer", format!("<IntegerDataEncoding {attributes}/>"));
    let float = |attributes: &str| ("Float", format!("<FloatDataEncoding {attributes}/>"));
    let text = |charset: &str, size: &str| {
        (
            "String",
            format!("<StringDataEncoding encoding='{charset}'><SizeInBits>{size}</SizeInBits></StringDataEncoding>"),
        )
    };
    let curve = |body: &str| {
        ("Float", format!("<IntegerDataEncoding><DefaultCalibrator>{body}</DefaultCalibrator></IntegerDataEncoding>"))
    };
    let spline = |attributes| {
        curve(&format!(
            "<SplineCalibrator {attributes}><SplinePoint raw='2' calibrated='10'/><SplinePoint raw='6' calibrated='30'/></SplineCalibrator>"
        ))
    };
    let formula = "<MathOperationCalibrator><ValueOperand>20</ValueOperand><ThisParameterOperand/><Operator>dup</Operator>\
        <Operator>*</Operator><Operator>-</Operator></MathOperationCalibrator>";
    let time =
        "<Encoding scale='0.5'><IntegerDataEncoding/></Encoding><ReferenceTime><Epoch>GPS</Epoch></ReferenceTime>";
    for ((kind, body), hex, value) in [
        (int("sizeInBits='64'"), "ffffffffffffffff", "18446744073709551615"),
        (int("sizeInBits='12' encoding='twosComplement'"), "ffe0", "-2"),
        (int("encoding='onesComplement'"), "fd", "-2"),
        (int("encoding='signMagnitude'"), "82", "-2"),
        (int("sizeInBits='16' encoding='BCD'"), "0402", "42"),
        (int("sizeInBits='16' encoding='packedBCD'"), "123d", "-123"),
        (int("sizeInBits='16' encoding='packedBCD'"), "1a34", "NaN"),
        (int("sizeInBits='24' byteOrder='leastSignificantByteFirst'"), "010200", "513"),
        (int("sizeInBits='32' byteOrder='1,0,3,2'"), "00020001", "65538"),
        (int("bitOrder='leastSignificantBitFirst'"), "c0", "3"),
        (float("sizeInBits='16'"), "c100", "-2.5"),
        (float("byteOrder='leastSignificantByteFirst'"), "0000c03f", "1.5"),
        (float("sizeInBits='64'"), "3fb999999999999a", "0.1"),
        (float("encoding='MILSTD_1750A'"), "a0000004", "-12.0"),
        (float("encoding='MILSTD_1750A' sizeInBits='48'"), "40000027 0001", "274877906945.0"),
        (text("UTF-8", "<Fixed><FixedValue>32</FixedValue></Fixed>"), "3d413100", "'=A1"),
        (text("UTF-16", "<TerminationChar>0000</TerminationChar>"), "0100 0041 0000", "ĀA"),
        (text("ISO-8859-1", "<LeadingSize sizeInBitsOfSizeTag='8'/>"), "02b043", "°C"),
        (curve(&line(0.25)), "0a", "2.5"),
        (curve(formula), "03", "11.0"),
        (spline(""), "03", "15.0"),
        (spline(""), "06", "30.0"),
        (spline(""), "07", "NaN"),
        (spline("extrapolate='true'"), "07", "35.0"),
        (spline("order='0'"), "05", "10.0"),
        (("Boolean oneStringValue='OPEN'", "<IntegerDataEncoding/>".into()), "07", "OPEN"),
        (("Integer baseType='LENGTH'", String::new()), "0100", "256"),
        (("AbsoluteTime", time.into()), "03", "1980-01-06T00:00:01.5Z"),
    ] {
        let outcome = Xtce::new().parameter("X", kind, &body).packet(1, &entries("X")).decode(&packet(1, 0, hex), "");
        assert_eq!((rows(&outcome), &*outcome.stderr), (vec!["X", value], ""), "{body}");
    }
}

fn layouts() -> (Xtce, Vec<u8>) {
    let place = |from, bits| {
        format!(
            "<LocationInContainerInBits referenceLocation='{from}'><FixedValue>{bits}</FixedValue></LocationInContainerInBits>"
        )
    };
    let blob =
        format!("<BinaryDataEncoding><SizeInBits>{}</SizeInBits></BinaryDataEncoding>", dynamic("N", "slope='8'"));
    let last = dynamic("N", "intercept='-1'");
    let size = format!(
        "<DimensionList><Dimension><StartingIndex><FixedValue>0</FixedValue></StartingIndex><EndingIndex>{last}</EndingIndex></Dimension></DimensionList>"
    );
    let all = [
        entries("N Blob List"),
        entry("Extra", &format!("<IncludeCondition>{}</IncludeCondition>", is("N", "2"))),
        "<ContainerRefEntry containerRef='Inner'/>".into(),
        entry("Twice", "<RepeatEntry><Count><FixedValue>2</FixedValue></Count></RepeatEntry>"),
        entry("Sum", &place("containerEnd", 0)),
    ];
    let xtce = ["N", "Extra", "Deep", "Twice", "Sum"].iter().fold(Xtce::new(), |xtce, name| xtce.uint(name, 8));
    let xtce = xtce
        .uint("Half", 4)
        .parameter("Blob", "Binary", &blob)
        .parameter(
            "Pair",
            "Aggregate",
            "<MemberList><Member name='a' typeRef='Half'/><Member name='b' typeRef='Half'/></MemberList>",
        )
        .parameter("List", "Array arrayTypeRef='Pair'", &size)
        .container("Inner", "", &entry("Deep", &place("containerStart", 8)))
        .packet(1, &all.concat());
    (xtce, packets(1, &["02 aabb 1234 09 ff07 0506 63", "01 cc 56 ff08 0102 64"]))
}

#[test]
fn fields_are_found_after_whatever_varies() {
    let (xtce, capture) = layouts();
    let expected = [
        "N,Blob,List[0].a,List[0].b,List[1].a,List[1].b,Extra,Deep,Twice[0],Twice[1],Sum",
        "2,0xaabb,1,2,3,4,9,7,5,6,99",
        "1,0xcc,5,6,,,,8,1,2,100",
    ];
    assert_eq!(rows(&xtce.decode(&capture, "")), expected);
    let policy = |from| format!("channel x: int from \"{from}\" every 1 s\nlimit high on x {{ warning > 5 }}");
    for (from, event) in [("List[0].b", "1"), ("/Sat/Deep", "0"), ("Twice[1]", "0")] {
        let events = xtce.with(&capture).write("p.adp", policy(from)).events("p.adp c.bin --xtce d.xml");
        assert_eq!(events[0], format!("{event} high alarm nominal -> warning"), "{from}");
    }
    for (from, words) in
        [("Twice", "such as `Twice[0]`"), ("Depe", "the nearest: `Deep`"), ("Half", "no packet carries")]
    {
        says(&xtce.with(&capture).write("p.adp", policy(from)).adpc("run p.adp c.bin --xtce d.xml"), 2, words);
    }
}

#[test]
fn a_boolean_expression_chooses_the_container() {
    let condition = |name, operator, value| {
        format!(
            "<Condition><ParameterInstanceRef parameterRef='{name}'/><ComparisonOperator>{operator}</ComparisonOperator><Value>{value}</Value></Condition>"
        )
    };
    let (low, high, late) = (condition("APID", "&lt;", 2), condition("APID", "==", 9), condition("SHCOARSE", ">=", 5));
    let criteria = format!(
        "<BooleanExpression><ORedConditions>{low}<ANDedConditions>{high}{late}</ANDedConditions></ORedConditions></BooleanExpression>"
    );
    let capture = [packet(1, 0, "01"), packet(2, 0, "02"), packet(9, 4, "03"), packet(9, 5, "04")].concat();
    assert_eq!(
        rows(&Xtce::new().uint("X", 8).container("P", &criteria, &entries("X")).decode(&capture, "")),
        ["X", "1", "4"]
    );
}

#[test]
fn whatever_is_not_used_is_counted_with_its_place() {
    let xtce = Xtce::new().uint("X", 16).packet(1, &entries("X"));
    let all = [
        packet(1, 0, "0001"),
        packet(0x7ff, 0, ""),
        packet(5, 0, ""),
        packet(1, 3, "0002"),
        packet(1, 4, "03"),
        vec![8, 1, 0],
    ];
    let capture: Vec<_> = all.iter().flat_map(|packet| [&[0xff, 0xff][..], packet].concat()).collect();
    let outcome = xtce.decode(&capture, "--packet-prefix 2");
    assert_eq!(rows(&outcome), ["X", "1", "2"]);
    for words in [
        "1 idle packet",
        "unknown to the database (APID 5: 1 at byte 22)",
        "1 sequence gap, 2 packets missing (APID 1: 1 at byte 31)",
        "shorter than the container (APID 1: 1 at byte 42)",
        "cut off, and was not used (5 bytes from byte 50)",
    ] {
        says(&outcome, 0, words);
    }
    says(&xtce.decode(&capture, ""), 2, "byte 0: no space packet starts here");
    says(&xtce.decode(&all[0], "--apid 2"), 2, "no packet has an APID that was asked for");
}

#[test]
fn the_time_comes_from_codes_and_fields() {
    let xtce = Xtce::new().uint("A", 16).uint("B", 32).packet(1, &entries("A B"));
    for (options, time) in [
        ("", "7"),
        ("--packet-time cuc1.2", "7.00390625"),
        ("--packet-time cds@7", "1958-09-14T00:00:01.5Z"),
        ("--packet-time SHCOARSE+A:fine --epoch 2010-01-01", "2010-01-01T00:00:07.00390625Z"),
        ("--packet-time A+B:us", "256.0015"),
        ("--packet-time B --time-unit ms", "1.5"),
        ("--packet-time index", "0"),
    ] {
        let outcome = xtce.decode(&packet(1, 7, "0100 000005dc"), options);
        assert!(outcome.stdout.contains(&format!("\n{time},")), "{options}: {}", outcome.transcript());
    }
    says(&xtce.decode(&[], "--packet-time A+B"), 2, "say what `B` counts");
    let shell = xtce.with(&packet(1, 7, "0100 000005dc"));
    shell
        .write("d.xml", xtce.text().replace("SHCOARSE", "T0"))
        .write("p.adp", "channel A: int every 1 s\nlimit a on A { warning > 5 }");
    says(&shell.adpc("run p.adp c.bin --xtce d.xml"), 2, "--packet-time");
    shell.write("c.csv", shell.adpc("decode c.bin --xtce d.xml").stdout);
    assert_eq!(shell.events("p.adp c.csv"), ["0 a alarm nominal -> warning"]);
}

fn power() -> (Xtce, Vec<u8>) {
    let labels = "<IntegerDataEncoding/><EnumerationList><Enumeration value='0' label='LOW'/><Enumeration value='1' label='HIGH'/></EnumerationList>";
    let volts = |context: &str| {
        let default = line(10.0);
        format!(
            "<UnitSet><Unit>mV</Unit></UnitSet><IntegerDataEncoding><DefaultCalibrator>{default}</DefaultCalibrator>{context}\
             </IntegerDataEncoding><ValidRange maxInclusive='2000'/>"
        )
    };
    let (high, steep) = (is("Gain", "HIGH"), line(100.0));
    let context = format!(
        "<ContextCalibratorList><ContextCalibrator><ContextMatch>{high}</ContextMatch><Calibrator>{steep}</Calibrator></ContextCalibrator></ContextCalibratorList>"
    );
    let xtce = Xtce::new().parameter("Gain", "Enumerated", labels).parameter("Bus", "Float", &volts(&context));
    let xtce = xtce.parameter("Cell", "Float", &volts("")).packet(1, &entries("Bus Cell")).packet(2, &entries("Gain"));
    let capture =
        [packet(1, 0, "0f0f"), packet(2, 1, "00"), packet(1, 2, "0fff"), packet(2, 3, "01"), packet(1, 4, "0f96")];
    (xtce, capture.concat())
}

#[test]
fn a_context_comes_from_an_earlier_packet() {
    let (xtce, capture) = power();
    assert_eq!(rows(&xtce.decode(&capture, "--apid 1")), ["Bus,Cell", "NaN,150.0", "150.0,2550.0", "1500.0,1500.0"]);
    assert_eq!(rows(&xtce.decode(&capture, "--apid 1 --set Gain=HIGH"))[1], "1500.0,150.0");
    assert_eq!(rows(&xtce.decode(&capture, "--raw"))[1..3], ["15,15,", ",,0"]);
}

#[test]
fn channels_take_units_raw_counts_labels_and_valid_ranges() {
    let (xtce, capture) = power();
    let shell = xtce.with(&capture);
    for (channel, bound, time) in [
        ("V from \"Bus\"", "> 1 V", 4),
        // At 2 s it is 2.55 V, which is not valid.
        ("V from \"Cell\"", "> 1 V", 4),
        ("int from \"Cell\" raw u8", "== 15", 0),
        ("int from \"Cell (raw)\"", "== 15", 0),
        // The labels decide, though the numbers are the other way round.
        ("Level from \"Gain\"", "== HIGH", 3),
    ] {
        let policy = format!(
            "enum Level {{ HIGH = 0, LOW = 1 }}\nchannel x: {channel} every 2 s\nrule r {{ warning when x {bound} }}"
        );
        let events = shell.write("p.adp", policy).events("p.adp c.bin --xtce d.xml");
        assert_eq!(
            events.iter().find(|it| it.contains("alarm")),
            Some(&format!("{time} r alarm nominal -> warning")),
            "{channel}"
        );
    }
    for (channel, status, words) in
        [("A from \"Bus\"", 2, "is in mV"), ("A from \"COUNT\"", 0, "raw counts are taken as A")]
    {
        shell.write("p.adp", format!("channel x: {channel} every 2 s\nlimit r on x {{ warning > 9 A }}"));
        says(&shell.adpc("run p.adp c.bin --xtce d.xml"), status, words);
    }
}

#[test]
fn what_is_broken_stops_only_what_needs_it() {
    let odd = Xtce::new().uint("A", 8).uint("B", 8).uint("C", 8).parameter(
        "Vax",
        "Float",
        "<FloatDataEncoding encoding='DEC'/>",
    );
    let xtce = odd
        .packet(1, &entries("Vax A Nowhere B"))
        .packet(2, &(entries("C") + "<ContainerRefEntry containerRef='P2'/>" + &entries("B")));
    let shell = xtce.with(&packet(1, 0, "00000000 09 0000"));
    let run = |name| {
        shell.write("p.adp", format!("channel {name}: number every 1 s\nlimit r on {name} {{ warning > 8 }}"));
        shell.adpc("run p.adp c.bin --xtce d.xml --fail-on warning")
    };
    says(&run("A"), 1, "a monitor reached warning");
    says(&run("B"), 2, "line 11: the parameter `Nowhere` is not defined");
    says(&run("Vax"), 2, "line 10: `encoding` is `DEC`");
    says(&xtce.decode(&packet(2, 0, "0000"), ""), 2, "`P2` contains itself");
    says(&shell.write("d.xml", "<a>".repeat(100_000)).adpc("decode c.bin --xtce d.xml"), 2, "nest more than 64 deep");
}

#[test]
fn names_resolve_across_systems_in_any_namespace_and_encoding() {
    let inner = "<SpaceSystem name='Eps'><TelemetryMetaData><ParameterSet><Parameter name='X' parameterTypeRef='../X'/>\
        <Parameter name='T°' parameterTypeRef='X'/></ParameterSet></TelemetryMetaData></SpaceSystem></SpaceSystem>";
    let text =
        Xtce::new().uint("X", 8).packet(1, &entries("X Eps/X /Sat/Eps/T°")).text().replace("</SpaceSystem>", inner);
    let prefixed = text.replace('<', "<x:").replace("<x:/", "</x:").replacen(" name", " xmlns:x='urn:x' name", 1);
    let latin = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{prefixed}").chars().map(|c| c as u8).collect();
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [latin, wide] {
        let outcome =
            shell().write("d.xml", bytes).write("c.bin", packet(1, 0, "010203")).adpc("decode c.bin --xtce d.xml");
        assert_eq!(rows(&outcome), ["/Sat/X,/Sat/Eps/X,T°", "1,2,3"]);
    }
}

#[test]
fn mangled_databases_and_captures_never_crash() {
    const VALUES: [&str; 12] =
        ["0", "-1", "65", "4294967295", "9223372036854775807", "1e308", "", "N", "List", "Header", "Inner", "Bus"];
    let (mut random, mut statuses) = (Rng::with_seed(5), [0; 3]);
    for ((xtce, capture), name) in [(layouts(), "Deep"), (power(), "Bus")] {
        let (shell, text) = (xtce.with(&capture), xtce.text());
        shell.write("p.adp", format!("channel {name}: mV every 1 s\nlimit r on {name} {{ warning > 1 V }}"));
        for _ in 0..100 {
            let (mut parts, mut capture): (Vec<_>, _) = (text.split('\'').collect(), capture.clone());
            for _ in 0..random.usize(..3) {
                let (part, byte) = (random.usize(..parts.len() / 2), random.usize(..capture.len()));
                (parts[2 * part + 1], capture[byte]) = (VALUES[random.usize(..VALUES.len())], random.u8(..));
            }
            shell.write("d.xml", parts.join("'")).write("c.bin", capture);
            for command in ["decode", "run p.adp"] {
                statuses[shell.adpc(&format!("{command} c.bin --xtce d.xml")).status as usize] += 1;
            }
        }
    }
    assert!(statuses[0] > 50 && statuses[2] > 50, "{statuses:?}");
}

/// A database with the parameter `current`, and packets in which that is ten times their time.
pub fn rising_current() -> (String, Vec<Vec<u8>>) {
    let xtce = Xtce::new().uint("current", 16).packet(5, &entries("current"));
    (xtce.text(), (0..40).map(|at| packet(5, at, &format!("{:04x}", 10 * u16::from(at)))).collect())
}
