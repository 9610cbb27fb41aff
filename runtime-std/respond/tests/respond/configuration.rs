use std::time::Duration;

use adp_respond::{Job, Responder, Terms};

use crate::{Rig, Tables, assert_outcome, folder, job, tables};

#[test]
fn terms_have_their_defaults() {
    let files = [("reads.rhai", "log(values)"), ("other.rhai", "log(args)")];
    let terms = |toml| Rig::new(toml, &files).responder.terms("cut").unwrap();
    let (minutes, day) = (Duration::from_secs(300), Duration::from_secs(86_400));
    let plain = Terms { approval: false, wait_for_contact: false, attempts: 3, expiry: minutes, wants_values: false };
    assert_eq!(terms("script = 'other.rhai'"), plain);
    assert_eq!(terms("script = 'reads.rhai'"), Terms { wants_values: true, ..plain });
    assert_eq!(terms("program = ['true']\napproval = true"), Terms { approval: true, expiry: day, ..plain });
    let waits = Terms { wait_for_contact: true, expiry: day, ..plain };
    assert_eq!(terms("program = ['true']\nwait_for_contact = true"), waits);
    assert_eq!(
        terms("program = ['true']\nwait_for_contact = true\nexpiry = '5min'\nattempts = 9\nvalues = true"),
        Terms { expiry: minutes, attempts: 9, wants_values: true, ..waits }
    );
}

#[test]
fn an_action_that_is_not_bound_is_refused() {
    let rig = Rig::new("program = ['true']", &[]);
    assert_eq!(rig.responder.terms("other"), None);
    assert_outcome(&rig.attempt(Job { action: "other".into(), ..job() }), "Refused", "bound to nothing");
}

#[test]
fn each_mistake_has_its_place_and_shows_no_secret() {
    let files = [("a.rhai", "log(values);\n  post(\"ops\", \"/\", 1)"), ("lines", "s3cr3t\nmore"), ("empty", "\n")];
    let hook = "webhook = 'http://127.0.0.1'";
    for (toml, words) in [
        ("", "[action.cut]: it needs exactly one"),
        (&format!("{hook}\nprogram = ['true']"), "exactly one"),
        (&format!("{hook}\nattempts = 0"), "from 1 to 100"),
        (&format!("{hook}\ntimeout = '1h'"), "at most 10 minutes"),
        (&format!("{hook}\nexpiry = '0s'"), "more than zero"),
        (&format!("{hook}\nenv.A = 'b'"), "`env` is only for a program"),
        (&format!("{hook}\nca = 'empty'"), "needs an https"),
        (&format!("{hook}\nheaders.Authorization = 's3cr3t'"), "is a secret"),
        (&format!("{hook}\nheaders.A.file = 'lines'"), "line break"),
        (&format!("{hook}\nheaders.A.file = 'empty'"), "is empty"),
        (&format!("{hook}\nheaders.A.env = 'ADP_TEST_UNSET'"), "ADP_TEST_UNSET is not set"),
        (&format!("{hook}\nheaders.Idempotency-Key = 'a'"), "set by the service"),
        ("webhook = 'https://127.0.0.1'\nca = 'lines'", "no certificate"),
        ("webhook = 'http://me:s3cr3t@127.0.0.1'", "is a secret"),
        ("webhook = 'http://{spacecraft}/'", "only after its host"),
        ("webhook = 'http://127.0.0.1/s3cr3t{craft}'", "starts no placeholder"),
        ("webhook = 'http://127.0.0.1:99999'", "port"),
        ("webhook = 'ftp://127.0.0.1'", "must start with http"),
        ("webhook.file = 'lines'", "must start with a scheme"),
        ("program = []", "is empty"),
        ("program = ['{0}']", "cannot have placeholders"),
        ("program = ['true', 'a', '{']", "argument 2"),
        ("program = ['a.rhai']", "`./a.rhai`"),
        ("program = ['true']\nenv.ADP_KEY = 'a'", "cannot be set"),
        ("message = 'nats://127.0.0.1'", "SUBJECT"),
        ("message = 'nats://127.0.0.1/a.*'", "SUBJECT"),
        ("message = 'udp://127.0.0.1'", "udp://HOST:PORT"),
        ("script = 'none.rhai'", "cannot read"),
        ("script = 'a.rhai'", "a.rhai:2:8: there is no [endpoint.ops]"),
        ("script = 'a.rhai'\n[action.too]\nscript = 'a.rhai'", "a.rhai:2:8"),
        ("script = 'a.rhai'\n[endpoint.ops]\nurl = 'udp://127.0.0.1:1'", "not one for `post`"),
        ("script = 'a.rhai'\n[endpoint.ops]\nurl = 'http://127.0.0.1/{0}'", "[endpoint.ops]: "),
        ("script = 'a.rhai'\nvalues = false\n[endpoint.ops]\nurl = 'http://127.0.0.1'", "cannot be false"),
    ] {
        let faults = Rig::try_new(toml, &files).err().unwrap_or_default();
        assert!(matches!(&faults[..], [fault] if fault.contains(words)), "{toml} gave {faults:?}");
        assert!(!format!("{faults:?} {:?}", tables(toml)).contains("s3cr3t"), "{toml}");
    }
    for toml in ["[action.a]\nwebhok = ''", "[action.a]\nwebhook = { env = 'A', file = 'b' }", "[endpoint.a]"] {
        assert!(toml::from_str::<Tables>(toml).is_err(), "{toml}");
    }
}

#[test]
fn a_review_needs_no_secret_or_program_and_performs_nothing() {
    let tables = tables(
        "program = ['touch', 'ran']\nenv.A.file = 'none'\n[action.b]\nprogram = ['./none']\n\
         [action.c]\nwebhook.env = 'ADP_TEST_UNSET'\n[endpoint.d]\nurl = 'https://127.0.0.1'\nca = 'none'",
    );
    let folder = folder(&[]);
    assert_eq!(Responder::new(&tables.action, &tables.endpoint, folder.path()).err().unwrap().len(), 4);
    let rig = Rig { responder: Responder::check(&tables.action, &tables.endpoint, folder.path()).unwrap(), folder };
    assert_outcome(&rig.attempt(job()), "Refused", "only checked");
    assert!(!rig.folder.path().join("ran").exists());
}
