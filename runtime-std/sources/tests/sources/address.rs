use std::path::Path;

use adp_sources::Address;

fn parse(text: &str) -> Address {
    text.parse().unwrap()
}

#[test]
fn each_form_is_read_and_shown_without_secrets() {
    for (text, shown, is_replayable, names_values) in [
        ("a b.csv", "file:a b.csv", true, false),
        ("10:15.csv", "file:10:15.csv", true, false),
        ("file:a%20b.csv", "file:a%20b.csv", true, false),
        ("file:///data/a%20b.csv", "file:/data/a b.csv", true, false),
        ("udp:localhost:10015", "udp://localhost:10015", false, false),
        ("tcp://[::1]:7", "tcp://[::1]:7", false, false),
        ("tcp-connect:127.0.0.1:7", "tcp-connect://127.0.0.1:7", false, false),
        ("board:/dev/ttyACM0?baud=9600&key=k", "board:/dev/ttyACM0", false, true),
        ("board:tcp://localhost:7", "board:tcp:localhost:7", false, true),
        ("nats://ops:hunter2@localhost/TM/sat.*.>", "nats://localhost:4222/TM/sat.*.>", true, false),
        ("yamcs+tls://localhost/sat?token-env=T", "yamcs+tls://localhost:443/sat/realtime", false, true),
    ] {
        let address = parse(text);
        assert_eq!((address.to_string(), format!("{address:?}")), (shown.into(), shown.into()));
        assert_eq!((address.is_replayable(), address.names_values()), (is_replayable, names_values), "{text}");
        assert_eq!(address.is_file(), shown.starts_with("file:"));
    }
}

#[test]
fn paths_are_taken_from_a_folder() {
    let within = |text| parse(text).within(Path::new("/etc/adp"));
    assert_eq!(within("file:tm/volts.csv"), parse("/etc/adp/tm/volts.csv"));
    assert_eq!(within("/tm/volts.csv"), parse("/tm/volts.csv"));
    assert_eq!(within("board:COM3?key=k&table=t"), parse("board:COM3?key=/etc/adp/k&table=/etc/adp/t"));
    assert_eq!(within("nats://localhost/S?token-file=t"), parse("nats://localhost/S?token-file=/etc/adp/t"));
    assert_eq!((parse("tm/volts.csv").stem(), parse("udp:localhost:1").stem()), ("volts".into(), String::new()));
}

#[test]
fn a_wrong_address_is_explained_without_its_password() {
    for (text, expected) in [
        ("", "a source is file:PATH"),
        ("http://ops:hunter2@localhost/", "`http` is not a kind of source"),
        ("localhost:10015", "as in udp://localhost:10015"),
        ("[::1]:7", "as in udp://[::1]:7"),
        ("file://tm.csv", "file:///ABSOLUTE/PATH"),
        ("udp://10015", "as in udp://127.0.0.1:10015"),
        ("tcp://localhost:70000", "from 1 to 65535"),
        ("tcp://ops:hunter2@localhost:7", "a host and a port"),
        ("board:", "write a board as"),
        ("board:COM3?baud=fast", "`fast` is not a baud rate"),
        ("board:COM3?speed=1", "no option `speed`"),
        ("nats://ops:hunter2@localhost", "nats://HOST:PORT/STREAM"),
        ("nats://ops:12/hunter2@localhost/S", "%2F"),
        ("nats://ops:hunter2#@localhost/S", "%23"),
        ("nats://localhost/sat.tm", "cannot be a stream's name"),
        ("nats://localhost/S/a%0d%0ab", "cannot be a subject"),
        ("nats://hunter2@localhost/S", "a user needs a password"),
        ("yamcs://localhost/sat?token=hunter2", "no option `token`"),
        ("yamcs://localhost/sat?ca=ca.pem", "yamcs+tls://"),
        ("yamcs://localhost/a%2Fb", "yamcs://HOST:PORT/INSTANCE"),
    ] {
        let error = text.parse::<Address>().unwrap_err();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{text}: {error}");
    }
}
