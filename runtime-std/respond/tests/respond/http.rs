use std::sync::Arc;

use adp_respond::Job;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::json;

use crate::webhook::{Answer, Closed, Webhook, status};
use crate::{Rig, assert_outcome, attempt, job, shown};

#[test]
fn the_job_is_posted_with_its_key() {
    let hook = Webhook::new(&[Answer::With(200, "queued\n\u{1b}as 7".into())]);
    let rig =
        Rig::new(&format!("webhook = '{}/{{spacecraft}}/{{1}}?rail={{0}}'\nheaders.X-Team = 'power'", hook.url), &[]);
    let job = Job { args: vec![json!(3), json!("a/b?c d")], ..job() };
    assert_outcome(&rig.attempt(job.clone()), "Done", "200 OK: queued as 7");
    let request = hook.request();
    assert_eq!(request.line, "POST /sat-1/a%2Fb%3Fc%20d?rail=3");
    assert_eq!((request.key(), &request.body), ("k-17", &json!(job)));
    assert_eq!([&request.headers["x-team"], &request.headers["content-type"]], ["power", "application/json"]);

    assert_outcome(&rig.attempt(Job { spacecraft: "..".into(), ..job.clone() }), "Refused", "cannot be part");
    assert_outcome(&rig.attempt(Job { args: vec![], ..job }), "Refused", "no argument {1}");
    assert!(hook.requests().is_empty());
}

#[test]
fn a_status_decides_the_outcome_and_no_redirect_is_followed() {
    for (kind, codes) in [
        ("Done", &[200, 202, 204][..]),
        ("NotSent", &[408, 425, 429, 503]),
        ("Refused", &[301, 307, 308, 400, 401, 404, 422]),
        ("Unknown", &[302, 303, 409, 500, 502, 504]),
    ] {
        for &code in codes {
            let hook = Webhook::new(&[status(code)]);
            assert_outcome(&attempt(&format!("webhook = '{}'", hook.url)), kind, &format!("answered {code}"));
            assert_eq!(hook.requests().len(), 1);
        }
    }
}

#[test]
fn only_a_request_that_never_left_is_not_sent() {
    let closed = Closed::default();
    assert_outcome(&attempt(&format!("webhook = 'http://{}'", closed.address)), "NotSent", "refused");
    for (answer, words) in [(Answer::Close, "no answer"), (Answer::Hang, "the time ran out")] {
        let hook = Webhook::new(&[answer]);
        assert_outcome(&attempt(&format!("webhook = '{}'\ntimeout = '1s'", hook.url)), "Unknown", words);
        assert_eq!(hook.request().key(), "k-17");
    }
}

#[test]
fn a_long_reply_gives_a_short_account() {
    let hook = Webhook::new(&[Answer::With(200, "é ".repeat(1 << 20))]);
    let outcome = attempt(&format!("webhook = '{}'", hook.url));
    assert_outcome(&outcome, "Done", " ... ");
    assert!(outcome.chars().count() < 1000);
}

#[test]
fn secrets_are_sent_and_never_shown() {
    let hook = Webhook::new(&[Answer::With(401, "no s3cr3t at /in/t0ken-in-path".into())]);
    let url = format!("{}/in/t0ken-in-path\n", hook.url);
    let toml = "webhook.file = 'url'\nheaders.Authorization = { file = 'token', prefix = 'Bearer ' }";
    let rig = Rig::new(toml, &[("url", &url), ("token", "s3cr3t\n")]);
    assert_outcome(&rig.attempt(job()), "Refused", "no *** at /in/***");
    let request = hook.request();
    assert_eq!([&request.line, &request.headers["authorization"]], ["POST /in/t0ken-in-path", "Bearer s3cr3t"]);
}

#[test]
#[allow(deprecated, reason = "the provider is ring, as in the client")]
fn https_needs_a_certificate_that_is_trusted() {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    let config =
        ServerConfig::builder().with_no_client_auth().with_single_cert(vec![made.cert.der().clone()], key.into());
    let config = Arc::new(config.unwrap());
    let hook = Webhook::through(&[status(200)], move |stream| {
        StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream)
    });
    let toml = format!("webhook = '{}'", hook.url.replace("http", "https"));
    assert_outcome(&attempt(&toml), "NotSent", "certificate");
    assert!(hook.requests().is_empty());
    assert_outcome(
        &Rig::new(&(toml + "\nca = 'ca.pem'"), &[("ca.pem", &made.cert.pem())]).attempt(job()),
        "Done",
        "200",
    );
    assert_eq!(hook.request().key(), "k-17");
}

#[test]
fn a_target_that_hangs_has_bounded_threads_and_delays_no_other() {
    let (dead, live) = (Webhook::new(&[Answer::Hang]), Webhook::new(&[status(200)]));
    let toml = format!("webhook = '{}'\ntimeout = '5s'\n[action.page]\nwebhook = '{}'", dead.url, live.url);
    let rig = Rig::new(&toml, &[]);
    let under_way: Vec<_> = (0..32).map(|_| (rig.start(job()), dead.request())).collect();
    let waiting: Vec<_> = (0..1024).map(|_| rig.start(job())).collect();
    assert_outcome(&rig.attempt(job()), "NotSent", "waiting already");
    assert_outcome(&rig.attempt(Job { action: "page".into(), ..job() }), "Done", "200");
    assert!(under_way.iter().all(|(outcome, _)| outcome.try_recv().is_err()) && dead.requests().is_empty());

    // Every attempt ends, and those that are said not to have been sent were not.
    under_way.iter().for_each(|(outcome, _)| assert_outcome(&shown(outcome), "Unknown", "the time ran out"));
    let sent = waiting.iter().map(shown).filter(|outcome| !outcome.starts_with("NotSent")).count();
    assert!(sent <= 32);
    assert_eq!(dead.requests().len(), sent);
}
