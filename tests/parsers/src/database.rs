//! Databases of limits and of packets. Where an input is several files, a zero parts them.

use std::sync::Arc;

use adp_import::{Format, Options};
use adp_packets::xtce::Database;
use adp_packets::{Account, Catalogue};
use adp_telemetry::{Input, Packets};

use crate::{contents, read, telemetry};

const MIB: [&str; 5] = ["pcf.dat", "ocf.dat", "ocp.dat", "txp.dat", "cur.dat"];
const PACKETS: &str = include_str!("../seeds/packets.xml");

/// What is imported must compile. It is not reviewed, since that takes the JIT.
fn import(format: Format, names: &[&str], bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in names.iter().zip(bytes.splitn(names.len(), |&byte| byte == 0)) {
        std::fs::write(folder.path().join(name), content).unwrap();
    }
    let path = folder.path().join(if let [only] = names { only } else { "" });
    let options = Options { all_channels: true, full_names: false };
    let compiles = |fleet: &mut [(_, adp_compiler::Compiled)]| assert!(fleet.iter().all(|(_, it)| it.build.is_some()));
    match adp_import::import(format, &path, options, compiles) {
        Ok(imported) => imported.notes.iter().for_each(|note| _ = note.to_string()),
        Err(error) => {
            assert!(!error.to_string().contains("policy"), "a small database gives no policy: {error}");
            return false;
        }
    }
    true
}

pub fn xtce(bytes: &[u8]) -> bool {
    import(Format::Xtce, &["d.xml"], bytes)
}

pub fn xtce_seeds() -> Vec<Vec<u8>> {
    vec![read("tests/e2e/databases/sat.xml"), read("tests/yamcs/etc/sat.xml"), PACKETS.into()]
}

pub fn cosmos(bytes: &[u8]) -> bool {
    import(Format::Cosmos, &["tlm.txt"], bytes)
}

pub fn cosmos_seeds() -> Vec<Vec<u8>> {
    let files = contents("tests/e2e/databases/cosmos", "txt");
    [vec![files.concat()], files].concat()
}

pub fn mib(bytes: &[u8]) -> bool {
    import(Format::Mib, &MIB, bytes)
}

pub fn mib_seeds() -> Vec<Vec<u8>> {
    vec![MIB[..4].iter().map(|name| read(&format!("tests/e2e/databases/mib/{name}"))).collect::<Vec<_>>().join(&0)]
}

/// A database, which is the seed's if it is empty, and a capture. They are read by packet, and by column.
pub fn packets(bytes: &[u8]) -> bool {
    thread_local!(static SEED: Arc<Database> = Database::parse(PACKETS.as_bytes()).unwrap().into());
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let (text, capture) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let database = if text.is_empty() { Ok(SEED.with(Arc::clone)) } else { Database::parse(text).map(Arc::new) };
    let Ok(database) = database else { return false };
    let packets = Packets { database: database.clone(), options: Default::default() };
    let options = adp_telemetry::Options { packets: Some(packets), ..telemetry::options(0) };
    let by_column = telemetry::replay(Input::memory("c.bin", capture), &options);
    Catalogue::new(database, Default::default()).and_then(|it| by_packet(&it, capture)).is_ok() && by_column
}

fn by_packet(catalogue: &Catalogue, capture: &[u8]) -> Result<(), adp_packets::Error> {
    let (mut decoder, mut account) = (catalogue.decoder(catalogue.carried())?, Account::default());
    let mut capture = catalogue.capture(capture, &decoder);
    while let Some(chunk) = capture.chunk(&mut account)? {
        for place in chunk.packets {
            let Some(packet) = decoder.decode(&chunk.bytes[place.clone()], 0, &mut account) else { continue };
            for (field, raw) in packet.fields() {
                _ = field.name(catalogue.database());
                _ = raw.map(|raw| (packet.calibrated(field, &raw), packet.is_valid(field, &raw)));
            }
        }
    }
    _ = account.sentences();
    account.verdict()
}

pub fn captures() -> Vec<Vec<u8>> {
    let packet = |apid: u8, second: u8, body: &[u8]| {
        [&[0x08, apid, 0xc0, second, 0, body.len() as u8 + 3, 0, 0, 0, second], body].concat()
    };
    let health = [1, 0x12, 0x34, 0x40, 0xa0, 0, 0, 0x80, 0, 0, 0, 0, 0, 0, 0, 9];
    let varying = b"\x02\x01\x02\x03\x04\x05\x06ok\0\x07\x08\x12\x34\x40\0\0\x01";
    let capture = [packet(1, 1, &health), packet(2, 2, varying), packet(1, 3, &health)].concat();
    ["", PACKETS].map(|text| [text.as_bytes(), &[0], &capture].concat()).into()
}
