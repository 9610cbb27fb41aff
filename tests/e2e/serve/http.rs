//! The console's API and its guards, on a real service.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use adp_tests::command::Shell;
use adp_tests::service::{Service, until};
use serde_json::{Value, json};

const POLICY: &str = "channel x: V stale after 1 h\nlimit high on x { critical > 5 V }\n";
const COMMANDS: &str = "/api/spacecraft/default/commands";
const DEPLOY: &str = "/api/spacecraft/default/deploy";
const DISABLE: &str = r#"{"command": "disable", "monitor": "high"}"#;
const READS: [&str; 5] =
    ["/api/fleet", "/api/spacecraft/default", "/api/spacecraft/default/entries", "/metrics", "/health"];

/// A service whose monitor `high` has been critical since 2 s.
fn alarmed() -> (Shell, Service) {
    let shell = crate::shell();
    let service =
        shell.write("p.adp", POLICY).write("d.csv", "time,x\n0,1\n1,2\n2,7\n").serve("p.adp --source file:d.csv");
    shell.entry("critical");
    (shell, service)
}

fn bearer(token: &str) -> String {
    format!("Authorization: Bearer {}", token.trim())
}

fn commands(service: &Service) -> Vec<Value> {
    service.get("/api/spacecraft/default/entries?kind=command").as_array().unwrap().clone()
}

/// Sends a request as it is, and gives the lines of the answer as they come, up to a minute's heartbeats.
fn raw(service: &Service, request: &str) -> impl Iterator<Item = String> + use<> {
    let mut socket = TcpStream::connect(service.url().unwrap().trim_start_matches("http://")).unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket.write_all(request.as_bytes()).unwrap();
    let mut beats = 0;
    BufReader::new(socket).lines().map(Result::unwrap).inspect(move |line| {
        beats += u32::from(line == ": alive");
        assert!(beats < 12, "the stream goes on without what is awaited");
    })
}

/// The lines of a stream, once it is open.
fn stream(service: &Service, path: &str, header: &str) -> impl Iterator<Item = String> + use<> {
    let mut lines = raw(service, &format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n{header}\r\n\r\n"));
    assert!(lines.any(|line| line == ": open"));
    lines
}

fn data(lines: impl Iterator<Item = String>) -> impl Iterator<Item = Value> {
    lines.filter_map(|line| Some(serde_json::from_str(line.strip_prefix("data: ")?).unwrap()))
}

#[test]
fn an_alarm_is_in_the_fleet_the_plot_and_the_metrics() {
    let (_shell, service) = alarmed();
    let fleet = service.get("/api/fleet");
    assert_eq!(
        json!([fleet[0]["active"]["critical"], fleet[0]["worst"], fleet[0]["unacknowledged"]]),
        json!([1, "high", 1])
    );
    let plot = service.get(&format!("/api/spacecraft/default/entries/{}/plot", service.status()["alarms"][0]["entry"]));
    let series = &plot["series"][0];
    assert_eq!(json!([series["times"], series["values"]]), json!([[-2.0, -1.0, 0.0], [1.0, 2.0, 7.0]]));
    assert_eq!(series["bounds"], json!([{"severity": "critical", "value": 5.0}]));

    let metrics = service.http("GET", "/metrics", &[], "").1;
    for line in [
        r#"adp_up{spacecraft="default"} 1"#,
        r#"adp_samples_total{spacecraft="default"} 3"#,
        r#"adp_alarms{spacecraft="default",severity="critical"} 1"#,
        r#"adp_alarms{spacecraft="default",severity="warning"} 0"#,
        r#"adp_alarm_latency_seconds_count{spacecraft="default"} 1"#,
    ] {
        assert!(metrics.lines().any(|own| own == line), "{line}\n{metrics}");
    }
}

#[test]
fn health_fails_until_telemetry_comes() {
    let shell = crate::shell();
    let service = shell.write("p.adp", POLICY).write("d.csv", "time,x\n").serve("p.adp --source file:d.csv");
    let (status, body) = service.http("GET", "/health", &[], "");
    assert!(status == 503 && body.contains("default: no telemetry has come"), "{body}");
    shell.append("d.csv", "0,9\n1,9\n");
    until("it is healthy", || (service.http("GET", "/health", &[], "").0 == 200).then_some(()));
}

#[test]
fn a_change_needs_a_token_and_is_journalled_with_its_owner() {
    let (shell, service) = alarmed();
    let (first, alice) = (service.token(), shell.adpc("token state alice").stdout.trim().to_owned());
    assert_eq!(shell.path("state/token").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let hash = shell.read("state/console.tokens/alice");
    for header in ["Accept: */*", &bearer(""), &bearer(&first[1..]), &bearer(&hash), &format!("Cookie: token={first}")]
    {
        for path in [COMMANDS, DEPLOY, &format!("{COMMANDS}?token={first}")] {
            assert_eq!(service.http("POST", path, &[header], DISABLE).0, 401, "{header} {path}");
        }
    }
    assert_eq!(commands(&service).len(), 0);

    assert_eq!(service.http("POST", COMMANDS, &[&bearer(&alice)], DISABLE).0, 200);
    assert_eq!(service.command(json!({"command": "enable", "monitor": "high"})).0, 200);
    assert!(commands(&service).iter().map(|entry| &entry["detail"]["by"]).eq(["alice", "operator"]));
    let kept = format!("{hash}{}{:?}", service.log(), shell.entries());
    assert!(!kept.contains(&alice) && !kept.contains(&first), "{kept}");

    assert_eq!(shell.adpc("token state").stdout, "alice\noperator\n");
    for words in ["state alice", "state ../alice", "state bob --revoke", "nowhere alice"] {
        assert_eq!(shell.adpc(&format!("token {words}")).status, 2, "{words}");
    }
    let events = stream(&service, "/api/events", &bearer(&alice));
    for (name, token) in [("alice", &alice), ("operator", &first)] {
        assert_eq!(shell.adpc(&format!("token state {name} --revoke")).status, 0);
        assert_eq!(service.http("POST", COMMANDS, &[&bearer(token)], DISABLE).0, 401);
    }
    assert!(!events.collect::<String>().contains("disable"), "her stream ends");
    drop(service);
    let service = shell.serve("p.adp --source file:d.csv");
    assert_eq!((service.token(), service.http("POST", COMMANDS, &[&bearer("")], DISABLE).0), (String::new(), 401));
}

#[test]
fn other_hosts_and_origins_are_refused_even_with_a_token() {
    let (_shell, service) = alarmed();
    let token = bearer(&service.token());
    for header in [
        "Host: rebound.example",
        "Host: localhost.example:7878",
        "Host: 127.0.0.1.example",
        "Host: rebound.example@localhost",
        "Host: ",
        "Origin: http://other.example",
        "Origin: http://127.0.0.1:1",
        "Origin: null",
        "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site",
    ] {
        for (method, path) in [("GET", "/"), ("GET", READS[0]), ("OPTIONS", COMMANDS), ("POST", COMMANDS)] {
            assert_eq!(service.http(method, path, &[header, &token], DISABLE).0, 403, "{header} {method} {path}");
        }
    }
    assert_eq!(commands(&service).len(), 0);
    for header in ["Host: localhost:9000", "Host: [::1]:9000", &format!("Origin: {}", service.url().unwrap())] {
        assert_eq!(service.http("GET", READS[0], &[header], "").0, 200, "{header}");
    }
    for path in ["/", READS[0], "/nothing"] {
        let answer: String = raw(&service, &format!("GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n")).collect();
        assert!(answer.contains("frame-ancestors 'none'") && !answer.contains("access-control"), "{answer}");
    }
}

#[test]
fn reading_needs_a_token_where_others_could_reach_it() {
    for (console, header) in [
        ("private = true", "Accept: */*"),
        ("hosts = ['adp.example']", "Host: ADP.example"),
        ("", "X-Forwarded-For: unknown"),
    ] {
        let shell = crate::shell();
        shell.write("p.adp", POLICY).write("d.csv", "time,x\n");
        let service = shell
            .write("s.toml", format!("policy = 'p.adp'\nsource = 'file:d.csv'\n[console]\n{console}"))
            .serve("--config s.toml");
        for path in READS.into_iter().chain([
            "/api/events",
            "/api/spacecraft/default/events",
            "/api/spacecraft/default/entries/1/plot",
        ]) {
            assert_eq!(service.http("GET", path, &[header], "").0, 401, "{console} {path}");
        }
        assert_eq!(service.http("GET", READS[1], &[header, &bearer(&service.token())], "").0, 200);
        assert_eq!(["/", "/health/live"].map(|path| service.http("GET", path, &[header], "").0), [200; 2]);
    }
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let (_shell, service) = alarmed();
    let token = bearer(&service.token());
    for (method, path, body, status, cause) in [
        ("POST", COMMANDS, "{", 400, "line 1 column 1"),
        ("POST", COMMANDS, r#"{"command": "deploy"}"#, 400, "unknown variant"),
        ("POST", COMMANDS, r#"{"command": "reset", "monitor": "high", "by": "bob"}"#, 400, "unknown field `by`"),
        ("POST", COMMANDS, r#"{"command": "reset", "monitor": "low"}"#, 404, "no monitor"),
        ("POST", COMMANDS, r#"{"command": "rollback"}"#, 409, "no deployment"),
        ("POST", "/api/spacecraft/default/deploy?shadwo=true", "", 400, "unknown field `shadwo`"),
        ("GET", COMMANDS, "", 405, "method"),
        ("GET", "/api/spacecraft/..%2Fstate/entries", "", 404, "no spacecraft"),
        ("GET", "/api/spacecraft/other/events", "", 404, "no spacecraft"),
        ("GET", "/api/spacecraft/default/entries?limit=-1", "", 400, "limit"),
        ("GET", "/api/spacecraft/default/entries/x/plot", "", 400, "not the id"),
        ("GET", "/api/spacecraft/default/entries/-9223372036854775808/plot", "", 404, "no event"),
    ] {
        let (own, answer) = service.http(method, path, &[&token], body);
        let error = serde_json::from_str::<Value>(&answer).unwrap()["error"].to_string();
        assert!(own == status && error.contains(cause), "{path} {body}: {own} {answer}");
    }
    // No body is sent, so an answer shows that none was waited for.
    for (path, header, length, status) in
        [(COMMANDS, &*token, (4 << 20) + 1, "413"), (DEPLOY, &token, 1 << 30, "413"), (DEPLOY, "A: b", 1 << 20, "401")]
    {
        let request =
            format!("POST {path} HTTP/1.1\r\nHost: localhost\r\n{header}\r\nContent-Length: {length}\r\n\r\n");
        assert_eq!(&raw(&service, &request).next().unwrap()[9..12], status);
    }
    let head = format!("POST {COMMANDS} HTTP/1.1\r\nHost: localhost\r\n{token}\r\nTransfer-Encoding: chunked\r\n\r\n");
    assert_eq!(&raw(&service, &format!("{head}400001\r\n{}\r\n", " ".repeat(0x40_0001))).next().unwrap()[9..12], "413");
    assert_eq!(service.http("POST", DEPLOY, &[&token], vec![0; 40 << 20]).0, 409);
    assert_eq!(commands(&service).len(), 0);
}

#[test]
fn a_stream_resumes_with_no_entry_lost_or_doubled() {
    let (shell, service) = alarmed();
    let (path, alarm) = ("/api/spacecraft/default/events", service.status()["alarms"][0]["entry"].as_i64().unwrap());
    let resumed = stream(&service, path, &format!("Last-Event-ID: {}", alarm - 1));
    let [fresh, all] = [path, "/api/events"].map(|path| stream(&service, path, "Accept: text/event-stream"));
    shell.append("d.csv", "3,1\n4,8\n");
    let states = |lines, count| -> Vec<_> {
        let events = data(lines).filter(|entry| entry["kind"] == "event" && entry["spacecraft"] == "default");
        events
            .take(count)
            .map(|entry| format!("{} {}", entry["detail"]["time"], entry["detail"]["to"].as_str().unwrap()))
            .collect()
    };
    assert_eq!(states(resumed, 3), ["2 critical", "3 nominal", "4 critical"]);
    assert_eq!([states(fresh, 2), states(all, 2)], [["3 nominal", "4 critical"]; 2]);
    assert!(stream(&service, path, "Last-Event-ID: 1000000").any(|line| line == "event: missed"));
}
