//! What needs a real NATS server is in `tests/nats`.

use std::net::{TcpListener, UdpSocket};

use adp_respond::Job;
use serde_json::{Value, json};

use crate::webhook::Closed;
use crate::{Rig, assert_outcome, attempt, job};

fn datagram(socket: &UdpSocket) -> Value {
    let mut buffer = [0; 2048];
    socket.set_nonblocking(true).unwrap();
    let length = socket.recv(&mut buffer).unwrap();
    serde_json::from_slice(&buffer[..length]).unwrap()
}

#[test]
fn a_datagram_carries_the_job() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let rig = Rig::new(&format!("message = 'udp://{}'", socket.local_addr().unwrap()), &[]);
    assert_outcome(&rig.attempt(job()), "Done", "does not confirm");
    assert_eq!(datagram(&socket), json!(job()));
    assert_outcome(&rig.attempt(Job { event: json!("x".repeat(70_000)), ..job() }), "Refused", "UDP takes");

    // A socket that is connected takes nothing from anyone else, so its port is as good as closed.
    socket.connect(socket.local_addr().unwrap()).unwrap();
    assert_outcome(&rig.attempt(job()), "NotSent", "refused");
}

#[test]
fn a_scripts_datagram_carries_a_key() {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let toml = format!("script = 'a.rhai'\n[endpoint.bus]\nurl = 'udp://{}'", socket.local_addr().unwrap());
    let rig = Rig::new(&toml, &[("a.rhai", r#"message("bus", #{ rail: args[0] }); retry("no")"#)]);
    assert_outcome(&rig.attempt(job()), "Unknown", "may have acted");
    let message = datagram(&socket);
    assert_eq!(message["body"], json!({ "rail": 3 }));
    assert!(message["key"].as_str().unwrap().starts_with("k-17-"));
}

#[test]
fn nothing_is_sent_without_a_nats_server() {
    let (closed, silent) = (Closed::default(), TcpListener::bind("127.0.0.1:0").unwrap());
    assert_outcome(&attempt(&format!("message = 'nats://{}/a'", closed.address)), "NotSent", "refused");
    let toml = format!("message = 'nats://{}/a.{{1}}'\ntimeout = '200ms'", silent.local_addr().unwrap());
    assert_outcome(&attempt(&toml), "NotSent", "the time ran out");
    let wild = Job { args: vec![json!(0), json!("b.>")], ..job() };
    assert_outcome(&Rig::new(&toml, &[]).attempt(wild), "Refused", "cannot be a word");
}
