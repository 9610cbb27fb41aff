//! Actions from telemetry to their targets, which are mocks on loopback.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use adp_tests::command::Shell;
use adp_tests::service::{Service, free_port, until};
use adp_tests::webhook::{Answer, Closed, Webhook, status};
use serde_json::{Value, json};

/// `x` asks for `cut`, and `y` for `fire`.
const POLICY: &str = r#"
channel x: V stale after 1 h
channel y: V stale after 1 h
action cut(rail: int) id 1 { allow W0708 "a test" }
action fire() id 2 { irreversible }
limit high on x { critical > 5 V persist 2 samples on critical do cut(3) }
limit hot on y { critical > 5 V persist 2 samples on critical do fire() }
"#;

fn configured(bindings: &str) -> Shell {
    let shell = crate::shell();
    shell.write("p.adp", POLICY).write("d.csv", "time,x,y\n0,1,1\n");
    shell.write("s.toml", format!("policy = 'p.adp'\nsource = 'file:d.csv'\n{bindings}"));
    shell
}

/// Adds two rows, which is what a limit needs.
fn feed(shell: &Shell, time: u32, x: u32, y: u32) {
    shell.append("d.csv", format!("{time},{x},{y}\n{},{x},{y}\n", time + 1));
}

/// The journal's account of an action, as each change in its delivery.
fn changes(service: &Service, command: &str) -> Vec<Value> {
    let entries = service.get("/api/spacecraft/default/entries?kind=action&limit=1000");
    entries.as_array().unwrap().iter().map(|it| it["detail"].clone()).filter(|it| it["command"] == command).collect()
}

#[track_caller]
fn reaches(service: &Service, command: &str, state: &str, words: &str) -> Value {
    let is_it = |it: &Value| it["state"] == state && it["why"].as_str().unwrap().contains(words);
    until(&format!("{command} is {state}: {words}"), || changes(service, command).into_iter().find(is_it))
}

fn answer(service: &Service, command: &str, action: &Value) -> u16 {
    service.command(json!({ "command": command, "action": action["id"] })).0
}

#[test]
fn a_webhook_is_tried_again_with_the_same_key_and_a_replay_sends_nothing() {
    let hook = Webhook::new(&[status(503), Answer::Close, status(200)]);
    let secret = "headers.Authorization = { file = 'secret', prefix = 'Bearer ' }";
    let shell = configured(&format!("[action.cut]\nwebhook = '{}/{{spacecraft}}/{{0}}'\n{secret}", hook.url));
    let service = shell.write("secret", "s3cr3t").serve("s.toml");
    feed(&shell, 1, 7, 1);
    let done = reaches(&service, "cut(3)", "done", "200");
    let requests = hook.requests();
    assert_eq!(requests.iter().map(|it| it.body["attempt"].clone()).collect::<Value>(), json!([1, 2, 3]));
    assert!(requests.iter().all(|it| it.key() == done["key"] && it.line == "POST /default/3"));
    let (event, headers) = (&requests[0].body["event"], &requests[0].headers);
    assert_eq!(
        json!([event["monitor"], event["severity"], event["values"]]),
        json!(["high", "critical", { "x": 7.0 }])
    );
    assert_eq!(headers["authorization"], "Bearer s3cr3t");
    assert!(!format!("{}{:?}{}", service.log(), shell.entries(), service.status()).contains("s3cr3t"));

    feed(&shell, 3, 1, 1);
    feed(&shell, 5, 7, 1);
    assert_ne!(hook.request().key(), done["key"]);
    assert!(shell.adpc("run p.adp d.csv").stdout.contains("cut(3)"));
    assert_eq!(shell.adpc("journal state").status, 0);
    assert!(hook.requests().is_empty());
}

#[test]
fn a_program_and_a_message_are_given_the_job() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
    let program = "[action.cut]\nprogram = ['tee', 'rail {0}.json']\nvalues = true";
    let shell = configured(&format!("{program}\n[action.fire]\nmessage = 'udp://{}'", socket.local_addr().unwrap()));
    let service = shell.serve("s.toml");
    feed(&shell, 1, 7, 8);
    let (done, mut buffer) = (reaches(&service, "cut(3)", "done", "tee"), [0; 2048]);
    let job: Value = serde_json::from_str(&shell.read("rail 3.json")).unwrap();
    assert_eq!(json!([job["key"], job["args"], job["values"]]), json!([done["key"], [3], { "x": 7.0, "y": 8.0 }]));

    let length = socket.recv(&mut buffer).unwrap();
    let job: Value = serde_json::from_slice(&buffer[..length]).unwrap();
    assert_eq!(job["key"], reaches(&service, "fire()", "done", "UDP")["key"]);
}

#[test]
fn a_script_sees_the_event_and_the_values() {
    let hook = Webhook::new(&[Answer::With(200, r#"{"ticket": 41}"#.into())]);
    let shell = configured(&format!("[action.cut]\nscript = 'a.rhai'\n[endpoint.ops]\nurl = '{}'", hook.url));
    shell.write("a.rhai", r#"log(post("ops", "/t", [event.monitor, args[0], values.y]).json.ticket)"#);
    let service = shell.serve("s.toml");
    feed(&shell, 1, 7, 2);
    let (done, request) = (reaches(&service, "cut(3)", "done", "a.rhai finished: 41"), hook.request());
    assert_eq!(request.body, json!(["high", 3, 2.0]));
    assert!(request.key().starts_with(done["key"].as_str().unwrap()));
}

#[test]
fn a_dead_webhook_and_a_looping_script_are_visible_and_detection_goes_on() {
    let closed = Closed::default();
    let bindings = format!("[action.cut]\nscript = 'a.rhai'\n[action.fire]\nwebhook = 'http://{}'", closed.address);
    let shell = configured(&bindings);
    let service = shell.write("a.rhai", "loop { }").serve("s.toml");
    let shows = |words| service.status_when(words, |status| status["problems"].to_string().contains(words));
    feed(&shell, 1, 7, 1);
    reaches(&service, "cut(3)", "failed", "operations");
    shows("operations");

    feed(&shell, 3, 1, 7);
    // It was certainly not sent, so even an irreversible action is tried again.
    assert_eq!(reaches(&service, "fire()", "failed", "cannot connect")["attempts"], 3);
    assert_eq!(shows("cannot connect")["counters"]["actions_failed"], 2);
    feed(&shell, 5, 9, 1);
    shell.entry("x = 9 V");
}

#[test]
fn a_webhook_that_hangs_delays_neither_detection_nor_another_action() {
    let (dead, live) = (Webhook::new(&[Answer::Hang]), Webhook::new(&[status(200)]));
    let bindings =
        format!("[action.cut]\nwebhook = '{}'\ntimeout = '10min'\n[action.fire]\nwebhook = '{}'", dead.url, live.url);
    let shell = configured(&bindings);
    let service = shell.serve("s.toml");
    feed(&shell, 1, 7, 1);
    dead.request();
    feed(&shell, 3, 7, 7);
    reaches(&service, "fire()", "done", "200");
    assert_eq!(service.status()["actions"][0]["state"], "sending");
}

#[test]
fn an_action_expires_between_attempts_or_without_approval() {
    let (busy, idle) = (Webhook::new(&[status(503)]), Webhook::new(&[status(200)]));
    let cut = format!("[action.cut]\nwebhook = '{}'\nattempts = 100\nexpiry = '3s'", busy.url);
    let shell = configured(&format!("{cut}\n[action.fire]\nwebhook = '{}'\napproval = true\nexpiry = '1s'", idle.url));
    let service = shell.serve("s.toml");
    feed(&shell, 1, 7, 7);
    assert_eq!(reaches(&service, "cut(3)", "expired", "within 3 s")["attempts"], busy.requests().len());
    assert_eq!(answer(&service, "approve", &reaches(&service, "fire()", "expired", "nobody approved")), 404);
    assert!(idle.requests().is_empty());
}

#[test]
fn an_action_waits_for_approval_also_across_a_restart() {
    let hook = Webhook::new(&[status(200)]);
    let binding = format!("webhook = '{}'\napproval = true", hook.url);
    let shell = configured(&format!("[action.cut]\n{binding}\n[action.fire]\n{binding}"));
    let service = shell.serve("s.toml");
    feed(&shell, 1, 7, 7);
    let [cut, fire] = ["cut(3)", "fire()"].map(|command| reaches(&service, command, "held", "approval"));
    drop(service);

    let service = shell.serve("s.toml");
    assert_eq!(answer(&service, "reject", &fire), 200);
    reaches(&service, "fire()", "rejected", "");
    assert!(hook.requests().is_empty());
    assert_eq!(answer(&service, "approve", &cut), 200);
    reaches(&service, "cut(3)", "done", "");
    assert_eq!(answer(&service, "approve", &cut), 404);
    assert_eq!(hook.requests().iter().map(|it| it.key()).collect::<Value>(), json!([cut["key"]]));
}

#[test]
fn an_action_waits_for_contact() {
    let (hook, port, shell) = (Webhook::new(&[status(200)]), free_port(), crate::shell());
    let policy = "channel x: V stale after 2 s\naction cut(rail: int) id 1\n\
                  limit high on x { critical > 5 V on blind after 1 s do cut(3) }";
    let binding = format!("[action.cut]\nwebhook = '{}'\nwait_for_contact = true", hook.url);
    shell
        .write("p.adp", policy)
        .write("s.toml", format!("policy = 'p.adp'\nsource = 'udp://127.0.0.1:{port}'\n{binding}"));
    let (service, socket, start) = (shell.serve("s.toml"), UdpSocket::bind("127.0.0.1:0").unwrap(), Instant::now());
    let send = || {
        let row = json!({ "time": start.elapsed().as_secs_f64(), "x": 1 });
        socket.send_to(format!("{row}\n").as_bytes(), ("127.0.0.1", port)).unwrap();
    };
    service
        .status_when("there is contact", |status| (send(), status["contact"] == "yes" && status["blind_count"] == 0).1);
    let waiting = reaches(&service, "cut(3)", "waiting", "for contact");
    assert!(hook.requests().is_empty());
    let request = until("it is sent", || (send(), hook.requests().pop()).1);
    assert_eq!(request.key(), waiting["key"]);
    assert!(["why", "severity", "values"].iter().all(|key| request.body["event"].get(key) == Some(&Value::Null)));
}

#[test]
fn after_a_kill_in_flight_only_a_reversible_action_is_sent_again() {
    let [cut, fire] = [(); 2].map(|()| Webhook::new(&[Answer::Hang, status(200)]));
    let bind = |name, hook: &Webhook| format!("[action.{name}]\nwebhook = '{}'\ntimeout = '10min'\n", hook.url);
    let shell = configured(&format!("max_age = '10min'\n{}{}", bind("cut", &cut), bind("fire", &fire)));
    let service = shell.serve("s.toml");
    feed(&shell, 1, 7, 7);
    let [first_cut, first_fire] = [cut.request(), fire.request()];
    drop(service);

    let service = shell.serve("s.toml");
    reaches(&service, "cut(3)", "done", "");
    let again = cut.request();
    assert_eq!((again.key(), &again.body["attempt"]), (first_cut.key(), &json!(2)));
    let held = reaches(&service, "fire()", "held", "its outcome is unknown");
    drop(service);

    let service = shell.serve("s.toml");
    feed(&shell, 3, 1, 7);
    feed(&shell, 5, 9, 7);
    assert_ne!(cut.request().key(), first_cut.key());
    assert!(fire.requests().is_empty());
    assert_eq!(answer(&service, "approve", &held), 200);
    assert_eq!(fire.request().key(), first_fire.key());
}

#[test]
fn an_irreversible_action_that_ends_in_doubt_goes_to_an_operator() {
    let hook = Webhook::new(&[status(500)]);
    let shell = configured(&format!("[action.fire]\nwebhook = '{}'", hook.url));
    let service = shell.serve("s.toml");
    feed(&shell, 1, 7, 7);
    reaches(&service, "cut(3)", "withheld", "bound to nothing");
    assert_eq!(answer(&service, "reject", &reaches(&service, "fire()", "held", "500")), 200);
    assert_eq!(hook.requests().len(), 1);
}

#[test]
fn catching_up_fires_nothing_on_old_data() {
    let hook = Webhook::new(&[status(200)]);
    let shell = configured(&format!("[action.cut]\nwebhook = '{0}'\n[action.fire]\nwebhook = '{0}'", hook.url));
    feed(&shell, 1, 7, 7);
    (3..200).step_by(2).for_each(|time| feed(&shell, time, 1, 7));
    let service = shell.serve("s.toml");
    reaches(&service, "cut(3)", "withheld", "old");
    reaches(&service, "fire()", "held", "its cause still stands");
    feed(&shell, 201, 9, 7);
    reaches(&service, "cut(3)", "done", "");
    assert_eq!(
        hook.requests().iter().map(|it| it.body["event"]["values"].clone()).collect::<Value>(),
        json!([{ "x": 9.0 }])
    );
}

#[test]
fn data_with_an_old_date_fires_nothing() {
    let hook = Webhook::new(&[status(200)]);
    let shell = configured(&format!("[action.cut]\nwebhook = '{}'", hook.url));
    shell.write("d.csv", "time,x,y\n2020-01-01T00:00:00Z,7,1\n2020-01-01T00:00:01Z,7,1\n");
    reaches(&shell.serve("s.toml"), "cut(3)", "held", "old by its date");
    assert!(hook.requests().is_empty());
}
