//! A script's calls and its outcome. Its language and its limits are tested in its own crate.

use adp_respond::Job;
use serde_json::json;

use crate::webhook::{Answer, Closed, Webhook, status};
use crate::{Rig, assert_outcome, job};

fn rig(script: &str, url: &str) -> Rig {
    let toml = format!("script = 'a.rhai'\n[endpoint.ops]\nurl = '{url}'\nheaders.X-Token.file = 'token'");
    Rig::new(&toml, &[("a.rhai", script), ("token", "s3cr3t")])
}

#[test]
fn it_calls_below_an_endpoint() {
    let hook = Webhook::new(&[Answer::With(200, r#"{"on_call": "Ada", "token": "s3cr3t"}"#.into()), status(201)]);
    let script = r#"
        let rota = get("ops", "/rota", #{ team: "a&b" }).json;
        let reply = post("ops", `page/${rota.on_call} L:now`, #{ volts: values.voltage, why: event.monitor });
        log(`${reply.status} ${rota.token}`);
    "#;
    let rig = rig(script, &format!("{}/{{spacecraft}}/?v=2", hook.url));
    assert_eq!(rig.attempt(job()), "Done: a.rhai finished: 201 ***");
    let [get, post] = [hook.request(), hook.request()];
    assert_eq!([&get.line, &post.line], ["GET /sat-1/rota?v=2&team=a%26b", "POST /sat-1/page/Ada%20L:now?v=2"]);
    assert_eq!(post.body, json!({ "volts": 3.5, "why": "latch_up" }));
    assert_eq!(post.headers["x-token"], "s3cr3t");
}

#[test]
fn it_cannot_leave_an_endpoint() {
    let hook = Webhook::new(&[status(200)]);
    let url = format!("{}/api?v=2", hook.url);
    let by_argument = rig(r#"post("ops", args[0], 1)"#, &url);
    let with = |path: &str| by_argument.attempt(Job { args: vec![json!(path)], ..job() });
    for path in ["..", "/../x", "a/../..", "/.", "%2e%2e/x", "..\\x", "..;/x", "//x", "x?v=3", "x#", &"x".repeat(3000)]
    {
        assert_outcome(&with(path), "Refused", "line 1");
    }
    assert_outcome(&rig(r#"post("ops", "", 1, #{ v: 3 })"#, &url).attempt(job()), "Refused", "already sets `v`");
    assert_outcome(&rig(r#"get(spacecraft, "")"#, &url).attempt(job()), "Refused", "no endpoint `sat-1`");
    assert_outcome(&rig(r#"message("o" + "ps", 1)"#, &url).attempt(job()), "Refused", "not one for this call");
    assert!(hook.requests().is_empty());
    for (path, line) in
        [("-admin", "POST /api/-admin?v=2"), ("@x\r\ny", "POST /api/%40x%0D%0Ay?v=2"), ("", "POST /api?v=2")]
    {
        assert_outcome(&with(path), "Done", "");
        assert_eq!(hook.request().line, line);
    }
}

#[test]
fn a_call_keeps_its_key_when_a_later_attempt_takes_another_branch() {
    let hook = Webhook::new(&[status(200)]);
    let script = r#"if attempt == 2 { post("ops", "/b", 0); } post("ops", "/a", attempt); post("ops", "/a", attempt);"#;
    let rig = rig(script, &hook.url);
    let keys = |job| {
        assert_outcome(&rig.attempt(job), "Done", "");
        hook.requests().iter().map(|request| request.key().to_owned()).collect::<Vec<_>>()
    };
    let (first, second) = (keys(job()), keys(Job { attempt: 2, ..job() }));
    assert_eq!(first, second[1..]);
    assert!(first[0] != first[1] && !first.contains(&second[0]));
    assert!(keys(Job { key: "k-18".into(), ..job() }).iter().all(|key| !second.contains(key)));
}

#[test]
fn a_failure_after_a_possible_effect_is_unknown() {
    let (get, post) = (r#"get("ops", "/");"#, r#"post("ops", "/", 1);"#);
    let caught = format!("try {{ {post} }} catch {{ }}");
    for (answers, script, kind) in [
        (vec![status(503)], post.to_owned(), "NotSent"),
        (vec![status(400)], post.to_owned(), "Refused"),
        (vec![status(500)], post.to_owned(), "Unknown"),
        (vec![Answer::Close], post.to_owned(), "Unknown"),
        (vec![status(500)], get.to_owned(), "NotSent"),
        (vec![Answer::With(200, "x".repeat(70_000))], get.to_owned(), "NotSent"),
        (vec![status(200), status(503)], format!("{get}{post}"), "NotSent"),
        (vec![status(200), status(503)], format!("{post}{post}"), "Unknown"),
        (vec![status(200)], format!("{get} fail(1)"), "Refused"),
        (vec![status(200)], format!("{get} retry(1)"), "NotSent"),
        (vec![status(200)], format!("{post} fail(1)"), "Unknown"),
        (vec![status(200)], format!("{post} retry(1)"), "Unknown"),
        (vec![status(200)], format!("{post} loop {{ }}"), "Unknown"),
        (vec![status(200)], "loop { }".to_owned(), "Refused"),
        (vec![status(500)], format!("{caught} retry(1)"), "Unknown"),
        (vec![status(503)], format!("{caught} retry(1)"), "NotSent"),
        (vec![status(503), status(200)], format!("{caught}{post}"), "Done"),
    ] {
        let outcome = rig(&script, &Webhook::new(&answers).url).attempt(job());
        assert!(outcome.starts_with(kind), "{script} gave {outcome}");
    }
    let closed = Closed::default();
    assert_outcome(&rig(post, &format!("http://{}", closed.address)).attempt(job()), "NotSent", "ops: cannot connect");
}

#[test]
fn its_calls_share_its_timeout() {
    let hook = Webhook::new(&[Answer::Hang]);
    let toml = format!("script = 'a.rhai'\ntimeout = '1s'\n[endpoint.ops]\nurl = '{}'", hook.url);
    let rig = Rig::new(&toml, &[("a.rhai", r#"loop { try { post("ops", "/", 1) } catch { } }"#)]);
    assert_outcome(&rig.attempt(job()), "Unknown", "its time ran out");
}

#[test]
fn the_example_commands_safe_mode_even_if_nobody_can_be_paged() {
    let (mcs, pager) = (Webhook::new(&[status(200)]), Webhook::new(&[status(200), status(500)]));
    let toml =
        format!("script = 'a.rhai'\n[endpoint.mcs]\nurl = '{}'\n[endpoint.pager]\nurl = '{}'", mcs.url, pager.url);
    let rig = Rig::new(&toml, &[("a.rhai", include_str!("../../../../policies/serve/safe_mode.rhai"))]);
    let with = |manoeuvring: Option<bool>| {
        let values = json!({ "manoeuvring": manoeuvring, "voltage": 6.2 }).as_object().unwrap().clone();
        rig.attempt(Job { values, event: json!({ "why": "low" }), ..job() })
    };
    [None, Some(true)].into_iter().for_each(|it| assert_outcome(&with(it), "NotSent", "a manoeuvre"));
    assert!(mcs.requests().is_empty());
    assert_eq!(with(Some(false)), "Done: a.rhai finished");
    assert_eq!(mcs.request().body, json!({ "mode": "SAFE", "reason": "low" }));
    assert_eq!(pager.request().body["summary"], "sat-1 was put in safe mode; battery voltage: 6.2");
    assert_outcome(&with(Some(false)), "Done", "nobody was paged");
}
