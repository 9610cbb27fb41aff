//! What the language promises about values and units, which the random policies do not reach.

use crate::shell;

/// The value of a condition in each row, as `1`, `0` or `?`. The channels are `a`, `b` and `c`, of the given types.
fn truth(types: &[&str], condition: &str, rows: &[&str]) -> String {
    let names = &["a", "b", "c"][..types.len()];
    let channels: String =
        names.iter().zip(types).map(|(name, ty)| format!("channel {name}: {ty} every 1 s\n")).collect();
    let rules = format!("signal s = {condition}\nrule m {{ warning when known(s) critical when known(s) and s }}");
    let data: String = rows.iter().enumerate().map(|(time, row)| format!("{time},{row}\n")).collect();
    let shell = shell();
    shell.write("p.adp", format!("enum M {{ OFF = 1, ON = 5 }}\nenum N {{ ON, OFF }}\n{channels}{rules}"));
    let events = shell.write("d.csv", format!("time,{}\n{data}", names.join(","))).events("p.adp d.csv");
    let state =
        |time: usize| events.iter().rfind(|event| event.split(' ').next().unwrap().parse::<usize>().unwrap() <= time);
    let symbol = |time| match state(time).and_then(|event| event.rsplit(' ').next()) {
        Some("critical") => '1',
        Some("warning") => '0',
        _ => '?',
    };
    (0..rows.len()).map(symbol).collect()
}

#[test]
fn a_literal_is_converted_exactly_and_rounded_once() {
    assert_eq!(truth(&["mV"], "a > 3.3 V", &["3300", "3300.0000000000005"]), "01");
    // In binary64, 1.1 * 1000 is above 1100, and 0.1 + 0.2 above 0.3.
    assert_eq!(truth(&["mV"], "a >= 1.1 V", &["1100", "1099.9999999999998"]), "10");
    assert_eq!(truth(&["V"], "a == 0.1 V + 200 mV", &["0.3", "0.30000000000000004"]), "10");
    assert_eq!(truth(&["deg"], "a > 1 rad", &["57.29577951308232", "57.29577951308233"]), "01");
    assert_eq!(truth(&["rpm"], "a >= 360 deg/s", &["60", "59.99"]), "10");
}

#[test]
fn between_channels_the_smaller_unit_is_divided() {
    // 9 * 0.001 is not 0.009, and 1.001 * 1000 is not 1001.
    assert_eq!(truth(&["mV", "V"], "a == b and b == a", &["9,0.009", "1001,1.001", "9,0.01"]), "110");
    assert_eq!(truth(&["V", "mA", "W"], "a * b > c", &["5,200,1", "5,201,1"]), "01");
}

#[test]
fn products_and_quotients_keep_their_units() {
    assert_eq!(truth(&["V", "mA"], "a * b > 1 W and a / b < 25 ohm", &["5,200", "5,201"]), "01");
    assert_eq!(truth(&["mV", "V"], "a / b > 0.5", &["500,1", "501,1"]), "01");
    assert_eq!(truth(&["V", "V"], "a / b > 50 %", &["1,2", "1.1,2"]), "01");
    assert_eq!(truth(&["%", "Ah"], "a * b < 600 mAh", &["30,2", "29,2"]), "01");
    assert_eq!(truth(&["mV"], "rate(a) > 6 V/min", &["0", "100", "201"]), "?01");
}

#[test]
fn temperatures_and_their_differences_are_told_apart() {
    assert_eq!(truth(&["K"], "a > 20 degC", &["293.15", "293.16"]), "01");
    assert_eq!(truth(&["degC"], "a <= -40 degF", &["-40", "-39.9"]), "10");
    assert_eq!(truth(&["K", "K"], "a - b > 5 degC", &["305,300", "305.5,300"]), "01");
    assert_eq!(truth(&["degC", "degF"], "a - b > 9 degF", &["105,212", "106,212"]), "01");
    assert_eq!(truth(&["degC", "K"], "a > b", &["20,293", "20,294"]), "10");
    assert_eq!(truth(&["K", "K"], "a + 5 degC > b and a - 5 degC < b", &["300,304", "300,306", "300,294"]), "100");
    assert_eq!(truth(&["degC", "degC"], "a > b - 5 K", &["16,20", "14,20"]), "10");
    assert_eq!(truth(&["K"], "abs(a - 20 degC) > 5 degC", &["297", "299", "288"]), "011");
    assert_eq!(truth(&["degC", "degC"], "(a + b) / 2 > 300 K", &["20,33", "20,34"]), "01");
    assert_eq!(truth(&["K"], "a > 40 degC - 5 K and a < 5 delta_K + 40 degC", &["308", "309", "319"]), "010");
    assert_eq!(truth(&["degC", "%"], "a > 90 % * 80 degC and a > b * 80 degC", &["72,10", "73,10", "73,95"]), "010");
    assert_eq!(truth(&["mV"], "a * 100 degC/V > 30 degC", &["300", "301"]), "01");
    assert_eq!(
        truth(&["K"], "delta(a) > 1 degC and mean(a, 2 samples) > 0 degC", &["270", "272", "275", "275.5"]),
        "?010"
    );
    assert_eq!(truth(&["V", "degC"], "a > 4 V - 10 mV/degC * (b - 25 degC)", &["3.95,25", "3.95,35"]), "01");
    assert_eq!(truth(&["dBm", "dBW"], "a - b > 3 dB and a > -120 dBW", &["-60,-93", "-60,-94", "-95,-140"]), "010");
}

#[test]
fn hysteresis_on_a_temperature_is_a_difference() {
    let shell = shell();
    shell.write("p.adp", "channel t: K\nlimit m on t { warning > 30 degC hysteresis 1 degC }");
    shell.write("d.csv", "time,t\n0,304\n1,302.16\n2,302.15\n");
    assert_eq!(shell.events("p.adp d.csv"), ["0 m alarm nominal -> warning", "2 m alarm warning -> nominal"]);
}

#[test]
fn an_int_is_exact_and_its_overflow_is_unknown() {
    assert_eq!(truth(&["int"], "a > 9007199254740992", &["9007199254740992", "9007199254740993"]), "01");
    assert_eq!(
        truth(&["int"], "a + 1 > 0", &["9223372036854775806", "9223372036854775807", "-9223372036854775808"]),
        "1?0"
    );
    assert_eq!(truth(&["int"], "a / 2 == 3.5 and a != 7.5 and a == 0x7", &["7", "6"]), "10");
    let rows = ["9223372036854775807", "1", "-9223372036854775807", "9223372036854775807"];
    assert_eq!(truth(&["int"], "sum(a, 2 samples) >= 0", &rows), "??01");
}

#[test]
fn unknown_passes_on_unless_the_other_side_decides() {
    let rows = ["NaN,0", "NaN,1", "inf,1", "-inf,0"];
    assert_eq!(truth(&["V", "bool"], "a > 0 V and b", &rows), "0?10");
    assert_eq!(truth(&["V", "bool"], "a > 0 V or b", &rows), "?110");
    assert_eq!(truth(&["V", "V"], "a / b > 1", &["0,0", "1,0", "inf,inf"]), "?1?");
}

#[test]
fn precedence_is_as_the_reference_says() {
    assert_eq!(truth(&["int"], "not a - 1 - 1 > 2 * -a + 7 or a == 9 and false", &["3", "4", "9"]), "100");
}

#[test]
fn a_variant_takes_its_enum_from_the_other_side() {
    assert_eq!(truth(&["M", "N"], "a == ON and OFF != b", &["ON,ON", "5,0", "5,1", "OFF,ON"]), "1100");
}

#[test]
fn units_and_keywords_reserve_no_names() {
    let shell = shell();
    let channels =
        ["s", "min", "signal", "id", "rate", "on", "warning"].map(|name| format!("channel {name}: number\n")).concat();
    shell.write("p.adp", channels + "const K = 2\nrule limit {\n warning when 10 V / s > K * 1 V * min + 0 V * (signal + id + rate + on + warning)\n}");
    shell.write("d.csv", "time,s,min,signal,id,rate,on,warning\n0,5,1,0,0,0,0,0\n1,4,1,0,0,0,0,0\n");
    assert_eq!(shell.events("p.adp d.csv"), ["1 limit alarm nominal -> warning"]);
}

#[test]
fn a_window_of_equal_samples_has_exactly_their_mean() {
    assert_eq!(
        truth(
            &["V"],
            "mean(a, 3 samples) == 0.1 V and std(a, 3 samples) == 0 V",
            &["1e300", "0.1", "0.1", "0.1", "0.1"]
        ),
        "??011"
    );
}

#[test]
fn a_small_spread_on_a_large_value_is_not_lost() {
    let rows = ["1000000001", "1000000002", "1000000003", "1000000004"];
    assert_eq!(truth(&["V"], "std(a, 3 samples) == 1 V", &rows), "??11");
}

#[test]
fn a_choice_on_an_unknown_condition_is_unknown() {
    assert_eq!(
        truth(&["bool", "V", "mV"], "(if a then b else c) > 1 V", &["1,2,NaN", "0,2,999", "0,NaN,1001", "NaN,2,0"]),
        "101?"
    );
    assert_eq!(
        truth(&["M", "int"], "a in [ON] and b not in [1, 2, 4]", &["ON,3", "ON,4", "OFF,NaN", "ON,NaN"]),
        "100?"
    );
}

#[test]
fn maths_keeps_units_and_is_unknown_outside_its_domain() {
    assert_eq!(truth(&["deg"], "abs(sin(a) - 0.5) < 1e-12", &["30", "150", "0.5236"]), "110");
    assert_eq!(truth(&["mV", "V"], "abs(atan2(a, b) - 45 deg) < 1e-9 deg", &["1000,1", "1,1"]), "10");
    assert_eq!(truth(&["V", "V"], "sqrt(a * a + b * b) == 5000 mV", &["3,4", "3,5"]), "10");
    assert_eq!(truth(&["number"], "ln(a) > 1 or acos(a) > 90 deg", &["3", "1", "-2", "-0.5"]), "10?1");
    assert_eq!(truth(&["number"], "floor(a) == -2 and ceil(a) == -1 and mod(a, 2) == 0.5", &["-1.5", "-1.25"]), "10");
    assert_eq!(truth(&["mV"], "clamp(a, 1 V, 2 V) == 2 V", &["2500", "1999", "NaN"]), "10?");
}

#[test]
fn a_curve_is_linear_between_its_points() {
    let condition = "b == lookup(a, [0 degC: 3 V, 20 degC: 4 V, 40 degC: 3.5 V])";
    assert_eq!(truth(&["degC", "mV"], condition, &["10,3500", "20,4000", "30,3750", "30,3751", "NaN,1"]), "1110?");
}

#[test]
fn an_integral_is_a_charge() {
    assert_eq!(truth(&["A"], "integral(a) >= 2 mAh", &["3.6", "3.6", "3.7", "-20"]), "0010");
}
