//! A Yamcs on loopback, and the simulated spacecraft that sends it packets.

use std::io::Write;
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::time::UNIX_EPOCH;

use adp_tests::daemon::{Daemon, certify};
use adp_tests::repo;
use adp_tests::service::{free_port, until};
use serde_json::Value;
use tempfile::TempDir;

pub const PASSWORD: &str = "only-for-this-test";

pub struct Yamcs {
    daemon: Option<Daemon>,
    pub folder: TempDir,
    pub http: u16,
    pub https: u16,
    listener: TcpListener,
    link: Option<TcpStream>,
    count: u32,
}

/// The fields of a `Health` packet. The bus and the panel are in counts of 50 mV.
pub fn health(bus: u8, mode: u8, spin: f32) -> Vec<u8> {
    [&[0, bus, mode, 100, 1, 11, 12][..], &spin.to_be_bytes()].concat()
}

pub fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

impl Yamcs {
    pub fn start() -> Self {
        let (folder, listener) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
        let (http, https, packets) = (free_port(), free_port(), listener.local_addr().unwrap().port());
        std::fs::create_dir(folder.path().join("etc")).unwrap();
        // These put the others on the second page of a listing.
        let spares: String = (0..1200).map(|n| format!(r#"<Parameter name="A{n}" parameterTypeRef="U8"/>"#)).collect();
        for file in repo("tests/yamcs/etc").read_dir().unwrap().map(Result::unwrap) {
            let ports = [("@HTTP@", http), ("@HTTPS@", https), ("@PACKETS@", packets)];
            let text = std::fs::read_to_string(file.path()).unwrap().replace("<!-- @SPARES@ -->", &spares);
            let text = ports.iter().fold(text, |text, (mark, port)| text.replace(mark, &port.to_string()));
            std::fs::write(folder.path().join("etc").join(file.file_name()), text).unwrap();
        }
        certify(folder.path());
        listener.set_nonblocking(true).unwrap();
        let mut yamcs = Self { daemon: None, folder, http, https, listener, link: None, count: 0 };
        yamcs.spawn();
        yamcs
    }

    pub fn spawn(&mut self) {
        let jars = std::env::var("ADP_YAMCS_JARS").expect("run this by tests/yamcs/run");
        let mut java = Command::new("java");
        java.args(["-Xmx512m", "-XX:TieredStopAtLevel=1", "-Djava.io.tmpdir=.", "-cp", &format!("{jars}/*")]);
        java.args(["org.yamcs.YamcsServer", "--no-color", "--etc-dir", "etc"]).current_dir(self.folder.path());
        self.daemon = Some(Daemon::start(&mut java, self.folder.path().join("log")).listening(self.http));
        self.accept();
    }

    pub fn kill(&mut self) {
        self.daemon = None;
    }

    pub fn restart_instance(&mut self) {
        self.request("api/instances/sat:restart", Some("")).unwrap();
        self.accept();
    }

    fn accept(&mut self) {
        let link = until("Yamcs asks for packets", || {
            self.daemon.as_mut().unwrap().assert_running();
            self.listener.accept().ok()
        });
        self.link = Some(link.0);
        until("the instance runs", || self.request("api/instances/sat", None).filter(|it| it["state"] == "RUNNING"));
    }

    pub fn address(&self) -> String {
        format!("yamcs://ops:{PASSWORD}@127.0.0.1:{}/sat", self.http)
    }

    pub fn send(&mut self, date_ms: u64, fields: &[u8]) {
        self.count += 1;
        let mut packet = [&date_ms.to_be_bytes()[..], &self.count.to_be_bytes(), fields].concat();
        packet.resize(23, 0);
        self.link.as_mut().unwrap().write_all(&packet).unwrap();
    }

    /// Posts a form, or without one gets.
    pub fn request(&self, path: &str, form: Option<&str>) -> Option<Value> {
        let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
        let url = format!("http://ops:{PASSWORD}@127.0.0.1:{}/{path}", self.http);
        let reply = match form {
            Some("") => agent.post(url).send_empty(),
            Some(form) => agent.post(url).content_type("application/x-www-form-urlencoded").send(form),
            None => agent.get(url).call(),
        };
        serde_json::from_str(&reply.ok()?.body_mut().read_to_string().ok()?).ok()
    }

    /// The first events of a monitor in the archive, once it has so many.
    pub fn events(&self, monitor: &str, count: usize) -> Vec<Value> {
        until("Yamcs has the events", || {
            let all = self.request("api/archive/sat/events?source=ADP&order=asc", None)?;
            let own = all["events"].as_array()?.iter().filter(|event| event["type"] == monitor);
            Some(own.cloned().collect::<Vec<_>>()).filter(|own| own.len() >= count)
        })
    }
}
