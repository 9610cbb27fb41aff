//! What compiling catches, and what stops a run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use adp_script::{Call, End, Endpoints, Failure, Host, Kind, Reply, Request, Run, Script};
use serde_json::json;

/// Answers with the body that it is posted, and fails a call without one.
struct Echo;

impl Host for Echo {
    fn call(&self, call: Call) -> Result<Reply, Failure> {
        match call.request {
            Request::Http { body: Some(body), .. } => Ok(Reply { status: 200, text: body.to_string() }),
            _ => Err(Failure { status: Some(503), message: "busy".into(), may_pass: true }),
        }
    }
}

fn compile(text: &str) -> Result<Script, Vec<String>> {
    let endpoints = Endpoints::from([("ops".into(), Some(Kind::Http)), ("secret".into(), None)]);
    let shown = |error: adp_script::Error| format!("{}:{}: {}", error.line, error.column, error.message);
    Script::compile(text, Some(&endpoints)).map_err(|errors| errors.into_iter().map(shown).collect())
}

fn run_for(text: &str, time: Duration) -> Run {
    let job = json!({
        "key": "k", "spacecraft": "sat", "action": "cut", "args": [3], "attempt": 1,
        "event": { "monitor": "hot" }, "values": { "volts": 3.5, "amps": null },
    });
    compile(text).unwrap().run(&job, Arc::new(Echo), Instant::now() + time)
}

fn run(text: &str) -> Run {
    run_for(text, Duration::from_secs(120))
}

#[test]
fn a_script_sees_its_job_also_in_functions() {
    let Run { end, log } = run(r#"
        fn describe(unit) { `${event.monitor} on ${spacecraft}: ${values.volts} ${unit}` }
        log(describe("V"));
        log(values.volts);
        log(values.amps ?? "unknown");
        for name in values.keys() { if name in ["volts"] && !name.is_empty() { log(name.to_upper()); } }
        log(post("ops", "/", #{ a: [args[0], 0.0 / 0.0, 'c'] }).text);
        log(post("ops", "/", #{ a: 1 }).json.a + 1);
        try { get("ops", "/"); } catch (failure) { log(failure.status); }
        return;
        log("never");
    "#);
    assert_eq!(end, End::Finished);
    assert_eq!(log, ["hot on sat: 3.5 V", "3.5", "unknown", "VOLTS", r#"{"a":[3,null,"c"]}"#, "2", "503"]);
}

#[test]
fn compiling_finds_mistakes_in_branches_that_never_run() {
    for (text, wanted) in [
        ("let a = ;", "1:9: "),
        ("if false {\n  log(volts)\n}", "2:7: Undefined variable: volts"),
        ("if false { lgo(1) }", "1:12: there is no function `lgo`"),
        ("fn f() { [#{ a: `${key.shout()}` }] }", "no function `shout`"),
        ("switch attempt { 1 => 2, _ => nope() }", "no function `nope`"),
        ("fn f(a) { } f()", "`f` must be 1, and is 0"),
        (r#"post("ops", "/")"#, "`post` must be 3 or 4"),
        (r#"let a = get("opz", "/").json;"#, "1:13: there is no [endpoint.opz]"),
        (r#"message("ops", 1)"#, "not one for `message`"),
        (r#"eval("1")"#, "`eval` is not available"),
        ("sleep(1)", "use `retry`"),
        ("print(1)", "use `log`"),
        ("debug(1)", "use `log`"),
        (r#"import "a" as a;"#, "import"),
        ("timestamp()", "no function"),
        (r#"Fn("log").call(1)"#, "function pointers"),
        ("args.filter(|a| a > 1)", "closures"),
        ("fn f() { this }", "this"),
        ("let values = 1;", "given to every script"),
        ("key = 1;", "constant"),
        ("event.a.b += 1;", "constant"),
        (&format!("{}1{}", "(".repeat(5000), ")".repeat(5000)), "complexity"),
        (&format!("1{}", "+1".repeat(20_000)), "complexity"),
        (&format!("args{}", "[0]".repeat(20_000)), "complexity"),
        (&format!("args{}", ".a".repeat(20_000)), "complexity"),
        (&" ".repeat(70_000), "larger than 64 KiB"),
    ] {
        let errors = compile(text).err().unwrap_or_default();
        assert!(errors.first().is_some_and(|error| error.contains(wanted)), "{text:.60} gave {errors:?}");
    }
    assert_eq!(compile("a(); b();").err().unwrap().len(), 2);
    assert!(compile("\u{feff}message(\"secret\", type_of(1))").is_ok());
    assert!(Script::compile(r#"get("any", "/")"#, None).is_ok());
}

#[test]
fn its_text_shows_what_it_reads() {
    let script =
        compile(r#"log(values.a + values["b"] + values.c.abs() + values.len() + args[2].d + args[-1])"#).unwrap();
    let reads = script.reads();
    assert_eq!(Vec::from_iter(&reads.channels), ["a", "b", "c"]);
    assert_eq!((reads.values, reads.last_argument), (true, Some(2)));
    assert!(!compile("log(event.values)").unwrap().reads().values);
}

#[test]
fn limits_and_errors_end_a_run() {
    let big = r#"let s = ""; s.pad(200000, 'x');"#;
    let many: String = (0..30).map(|n| format!("let v{n} = s + {n};")).collect();
    for (text, wanted) in [
        ("loop { }", "1000000 operations"),
        ("loop { try { loop { } } catch { } }", "1000000 operations"),
        ("fn f(n) { f(n + 1) } f(0)", "nested more than 16"),
        (&format!("fn f(n) {{ {}f(n){} }} f(0)", "-(".repeat(12), ")".repeat(12)), "nested more than 16"),
        (r#"let s = "x"; loop { s += s; }"#, "too large"),
        ("let a = [1]; loop { a += a; }", "too large"),
        (&format!("{big} s.replace('x', s)"), "too large"),
        (&format!("{big} s.replace(\"x\", s)"), "too large"),
        (&format!("{big} {many}"), "more than 4 MiB"),
        ("let a = []; a.pad(60000, 0); let b = a; let c = a; let d = a; let e = a; log(1 + e[0])", "more than 4 MiB"),
        (&format!("fn f() {{ {big} let a = s + 1; let b = a + 1; s.len() + f() }} f()"), "more than 4 MiB"),
        (&format!("{big} let m = #{{}}; m[s] = 1; m.len()"), "key is longer"),
        ("let a = []; loop { try { a = [a]; } catch { } }", "nested more than 64"),
        (r#"loop { try { get("ops", "/") } catch { } }"#, "more than 32 calls"),
        (r#"try { fail("no") } catch { }"#, "no"),
        (r#"fn f() { fail("no") } try { f() } catch { }"#, "no"),
        ("fn f() { 1 } let g = f;", "f"),
        ("\nthrow \"up\"", "line 2: up"),
        ("event.monitr", "monitr"),
        ("1 / 0", "Division by zero"),
    ] {
        let Run { end, .. } = run(text);
        assert!(matches!(&end, End::Failed(why) if why.contains(wanted)), "{text:.90} gave {end:?}");
    }
}

#[test]
fn what_may_pass_asks_for_another_attempt() {
    assert_eq!(run(r#"try { retry("later") } catch { }"#).end, End::Retry("later".into()));
    assert_eq!(run("fn f() {\nget(\"ops\", \"/\") } f()").end, End::Retry("line 2: busy".into()));
    assert_eq!(run_for("log(1)", Duration::ZERO).end, End::Retry("its time ran out".into()));
}

#[test]
fn lines_past_the_limit_of_the_log_are_counted() {
    let Run { log, .. } = run("for n in 0..100 { log(n) }");
    assert_eq!(log[31..], ["31", "and 68 more lines"]);
}
