//! Channels as they are on the wire.

use crate::shell;

/// The events of a limit on `subject`, without the monitor's name, for one cell a second.
fn events(channel: &str, subject: &str, bound: &str, cells: &str) -> Vec<String> {
    let rows: String = cells.split(' ').enumerate().map(|(time, cell)| format!("{time},{cell}\n")).collect();
    let shell = shell();
    shell.write("p.adp", format!("channel x: {channel}\nlimit m on {subject} {{ warning {bound} }}"));
    let events = shell.write("d.csv", format!("time,x\n{rows}")).events("p.adp d.csv");
    events
        .iter()
        .map(|event| format!("{} {}", event.split(' ').next().unwrap(), event.rsplit(' ').next().unwrap()))
        .collect()
}

#[test]
fn a_polynomial_gives_the_channels_unit() {
    let channel = "V raw i16 calibrate polynomial [1 V, 500 mV, 0.25 V]";
    assert_eq!(events(channel, "x", "> 3 V", "2 3 -4 -5"), ["1 warning", "2 nominal", "3 warning"]);
    assert_eq!(events(channel, "raw(x)", "< -4 counts", "2 3 -4 -5"), ["3 warning"]);
}

#[test]
fn a_count_that_the_raw_type_cannot_hold_is_invalid() {
    let channel = "V raw u8 calibrate polynomial [0 V, 1 V]";
    let expected = ["0 warning", "1 blind", "2 sighted", "3 blind", "4 sighted", "5 blind"];
    assert_eq!(events(channel, "x", "> 3 V", "255 256 4 -1 4 1.5"), expected);
}

#[test]
fn a_curve_is_not_extrapolated() {
    let channel = "degC raw u16 calibrate curve [100 counts: 80 degC, 200 counts: 40 degC, 400 counts: 0 degC]";
    assert_eq!(events(channel, "x", "> 50 degC", "400 175 174 100 99"), ["2 warning", "4 blind"]);
}

#[test]
fn a_value_beyond_the_sensors_range_is_not_good_news() {
    let expected = ["0 warning", "1 blind", "2 sighted", "2 nominal"];
    assert_eq!(events("degC range -55 degC .. 125 degC", "x", "> 50 degC", "125 -127 -55"), expected);
}

#[test]
fn bits_are_counted_from_the_least_significant() {
    assert_eq!(events("int raw u16", "bits(x, 4 .. 7)", "> 9", "65439 160 2560"), ["1 warning", "2 nominal"]);
}

#[test]
fn validity_packets_and_resampling() {
    shell().passes(
        r#"channel powered: bool stale never
        channel t: degC every 1 s valid when powered
        packet power every 1 s { channel volts: V channel amps: A }
        channel tick: int stale never
        limit hot on t { warning > 30 degC }
        rule surge { warning when delta(volts * amps) > 1 W }
        rule between_ticks { warning when delta(at(volts, tick)) > 2 V }
        test "a sensor that is off says nothing" {
            at 0 s: powered = true
            from 0 s to 5 s: t = 40 degC
            at 2 s: powered = false
            from 2 s to 5 s: t = 0 degC
            expect hot blind at 2 s
            expect no hot nominal
        }
        test "a slow clock sees what single steps hide" {
            from 0 s to 6 s: volts = time * 1 V/s, amps = 1 A
            from 0 s to 6 s every 3 s: tick = 0
            expect no surge warning
            expect between_ticks warning at 3 s
        }"#,
    );
}

#[test]
fn a_radix_reaches_the_program() {
    let radix = |channel: &str| {
        let text = format!("enum Mode {{ A, B }}\nchannel x: {channel}");
        let sources = adp_lang::Sources::single("radix.adp", text);
        let compiled = adp_compiler::compile(&sources, adp_compiler::Target::Ground, &Default::default());
        compiled.build.map(|it| it.program.channels[0].radix).ok_or_else(|| compiled.diagnostics[0].message.clone())
    };
    assert_eq!(radix("V"), Ok(None));
    assert_eq!(radix("V radix 16 every 1 s"), Ok(Some(16)));
    assert_eq!(radix("Mode radix 8"), Ok(Some(8)));
    assert_eq!(radix("number range 0 .. 9 radix 10"), Ok(Some(10)));
    assert_eq!(radix("bool raw u1 radix 2"), Ok(Some(2)));
    assert_eq!(radix("int radix 3").unwrap_err(), "a radix is 2, 8, 10 or 16");
    assert_eq!(radix("bool radix 2").unwrap_err(), "a `bool` has a radix only with a `raw` type");
    assert_eq!(radix("V raw f32 radix 16").unwrap_err(), "a raw `f32` or `f64` is written in decimal");
    assert!(radix("int radix 2 radix 8").unwrap_err().contains("one `radix`"));
}

#[test]
fn both_engines_refuse_an_integer_that_the_raw_type_cannot_hold() {
    use adp_runtime::{Batch, Events, Group, InputError, Runner, Samples};
    for (raw, fitting, others) in
        [("u8", [0, 255], &[-1, 256][..]), ("i4", [-8, 7], &[-9, 8]), ("u64", [i64::MIN, i64::MAX], &[])]
    {
        let policy = format!("channel x: int raw {raw}\nlimit l on x {{ warning > 1 }}");
        let artefact = adp_tests::drive::artefact(&policy, adp_compiler::Target::Table);
        let (mut jit, mut table) = (artefact.jit().unwrap().start(), artefact.table_engine().unwrap());
        for runner in [&mut jit as &mut dyn Runner, &mut table] {
            let events = &mut Events::default();
            let mut batch = |runner: &mut dyn Runner, values: &[i64], valid: Option<&[bool]>| {
                let groups = vec![Group { frames: None, columns: vec![(0, Samples::Int { values, valid })] }];
                runner.batch(&Batch { times: &[0, 0], groups }, events)
            };
            for &other in others {
                let refusal = Err(InputError::OutOfRange(0, other));
                assert_eq!(runner.frame(9, &[(0, other.into())], &mut Events::default()), refusal);
                assert_eq!(batch(runner, &[0, other], None), refusal);
                assert_eq!(batch(runner, &[0, other], Some(&[false, true])), refusal);
                assert_eq!(batch(runner, &[0, other], Some(&[true, false])), Ok(()));
            }
            assert_eq!(batch(runner, &fitting, None), Ok(()));
            assert_eq!(runner.frame(0, &[(0, fitting[0].into())], events), Ok(()));
        }
    }
}
