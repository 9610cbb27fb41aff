//! The file of an interpreter's state: `ADPS`, the policy's hash, the words, and a CRC-32 of all that.

use std::path::Path;

use adp_runtime::{Artefact, TableEngine};

use crate::{Error, at};

const MAGIC: &[u8] = b"ADPS";
const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);

pub(super) fn encode(policy: u64, words: &[u64]) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    bytes.extend([policy].iter().chain(words).flat_map(|word| word.to_le_bytes()));
    bytes.extend(CRC.checksum(&bytes).to_le_bytes());
    bytes
}

fn decode(bytes: &[u8]) -> Option<(u64, Vec<u64>)> {
    let (body, _) = bytes.split_last_chunk().filter(|(body, sum)| CRC.checksum(body).to_le_bytes() == **sum)?;
    let mut words = body.strip_prefix(MAGIC)?.as_chunks().0.iter().map(|word| u64::from_le_bytes(*word));
    Some((words.next()?, words.collect()))
}

/// The table engine, as the board's was at a checkpoint.
pub fn resume(artefact: &Artefact, path: &Path) -> Result<TableEngine, Error> {
    let (policy, words) = decode(&adp_project::read(path)?)
        .ok_or_else(|| at(path, "this is not a checkpoint that `adpc board log` wrote, or it is damaged"))?;
    let own = artefact.program().hash();
    let engine = artefact.table_engine().filter(|_| policy == own).and_then(|engine| engine.resume(&words));
    engine.ok_or_else(|| {
        at(path, format_args!("it is of a table of the policy {policy:016x}, and this one is {own:016x}"))
    })
}
