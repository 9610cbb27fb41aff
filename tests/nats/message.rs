//! An action that is bound to a message.

use std::collections::BTreeMap;
use std::fs;
use std::sync::mpsc;

use adp_respond::{Binding, Job, Outcome, Responder, Setting};
use adp_tests::daemon::certify;
use async_nats::jetstream::stream::{Config, DiscardPolicy};
use futures_util::StreamExt;
use serde_json::{Value, json};

use crate::server::Server;

fn job(key: &str) -> Job {
    let job = json!({
        "key": key, "spacecraft": "sat-1", "action": "cut", "args": [3], "event": {}, "values": {}, "attempt": 1
    });
    serde_json::from_value(job).unwrap()
}

/// One attempt, as the user in `login`, which is empty or ends in `@`.
fn publish(server: &Server, login: &str, subject: &str, key: &str, ca: Option<&str>) -> Outcome {
    fs::write(server.folder.path().join("url"), format!("nats://{login}127.0.0.1:{}/{subject}", server.port)).unwrap();
    let url = Setting::File { file: "url".into(), prefix: String::new() };
    let binding = Binding { message: Some(url), ca: ca.map(Into::into), ..Binding::default() };
    let responder = Responder::new(&BTreeMap::from([("cut".into(), binding)]), &BTreeMap::new(), server.folder.path());
    let (sender, outcome) = mpsc::channel();
    responder.unwrap().start(job(key), Box::new(move |outcome| sender.send(outcome).unwrap()));
    outcome.recv().unwrap()
}

fn configured(configuration: &str) -> Server {
    let mut server = Server::stopped();
    fs::write(server.folder.path().join("nats.conf"), configuration).unwrap();
    server.spawn("-c nats.conf");
    server
}

#[test]
fn a_stream_stores_each_key_once() {
    let server = Server::new();
    let send = |key| publish(&server, "", "tm.{spacecraft}.{0}", key, None);
    assert_eq!(send("a"), Outcome::Done("it is message 1 of the stream TM".into()));
    assert_eq!(send("a"), Outcome::Done("it was already message 1 of the stream TM".into()));
    assert_eq!(send("b"), Outcome::Done("it is message 2 of the stream TM".into()));
    let stored = server.with(async |context| context.get_stream("TM").await.unwrap().get_raw_message(1).await);
    assert_eq!(stored.subject.as_str(), "tm.sat-1.3");
    assert_eq!(serde_json::from_slice::<Value>(&stored.payload).unwrap(), json!(job("a")));
}

#[test]
fn a_stream_that_is_full_is_not_success() {
    let server = Server::new();
    let config = Config { name: "FULL".into(), max_messages: 1, discard: DiscardPolicy::New, ..Config::default() };
    server.with(async |context| context.create_stream(config).await);
    assert!(matches!(publish(&server, "", "FULL", "a", None), Outcome::Done(_)));
    let outcome = publish(&server, "", "FULL", "b", None);
    assert!(matches!(&outcome, Outcome::Unknown(why) if why.contains("maximum messages")), "{outcome:?}");
}

#[test]
fn without_a_stream_somebody_must_listen() {
    let server = Server::new();
    let outcome = publish(&server, "", "ops.cut", "a", None);
    assert!(matches!(&outcome, Outcome::NotSent(why) if why.contains("nobody listens")), "{outcome:?}");

    let heard = server.with(async |context| {
        let mut subscriber = context.client().subscribe("ops.>").await.unwrap();
        // The answer to this shows that the server has the subscription.
        context.get_stream("TM").await.unwrap();
        assert!(matches!(publish(&server, "", "ops.cut", "b", None), Outcome::Done(_)));
        subscriber.next().await.ok_or("no message")
    });
    assert_eq!(heard.headers.unwrap().get("Nats-Msg-Id").unwrap().as_str(), "b");
}

#[test]
fn permissions_decide_the_outcome() {
    let mut server = configured(
        r#"no_auth_user: wide
        authorization { users: [
            { user: narrow, password: "s3/cr3t", permissions: { publish: ["ops.allowed"] } }
            { user: wide, password: "s3/cr3t", permissions: { publish: { deny: ["ops.barred"] } } }
        ] }"#,
    );
    for login in ["narrow:s3%2Fcr3t@", "wide:s3%2Fcr3t@"] {
        for _ in 0..20 {
            let outcome = publish(&server, login, "ops.barred", "a", None);
            assert!(matches!(&outcome, Outcome::Refused(why) if why.contains("Permissions")), "{outcome:?}");
            let outcome = publish(&server, login, "ops.allowed", "a", None);
            assert!(matches!(&outcome, Outcome::NotSent(why) if why.contains("nobody listens")), "{outcome:?}");
        }
    }
    let outcome = publish(&server, "wide:wr0ng@", "ops.allowed", "a", None);
    assert!(matches!(&outcome, Outcome::NotSent(why) if why.contains("authorization") && !why.contains("wr0ng")));

    // A user who may not ask for streams can still publish to one.
    server.connect();
    server.with(async |context| context.create_stream(Config { subjects: vec!["ops.>".into()], .."OPS".into() }).await);
    assert!(matches!(publish(&server, "narrow:s3%2Fcr3t@", "ops.allowed", "a", None), Outcome::Done(_)));
    assert_eq!(
        publish(&server, "wide:s3%2Fcr3t@", "ops.allowed", "a", None),
        Outcome::Done("it was already message 1 of the stream OPS".into())
    );
}

#[test]
fn tls_needs_a_certificate_that_is_trusted() {
    let mut server = Server::stopped();
    certify(server.folder.path());
    server.spawn("--tls --tlscert server.pem --tlskey server.key --auth t0ken");
    for (ca, words) in [(None, "certificate"), (Some("ca.pem"), "nobody listens")] {
        let outcome = publish(&server, "t0ken@", "ops.cut", "a", ca);
        assert!(matches!(&outcome, Outcome::NotSent(why) if why.contains(words)), "{outcome:?}");
    }
}
