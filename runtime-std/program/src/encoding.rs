//! A program as bytes: magic, version, length and checksum, then the parts in postcard.

use crate::{Parts, Program, ProgramError};

/// The first four bytes.
pub const MAGIC: [u8; 4] = *b"ADPG";
/// The version of the format.
pub const VERSION: u32 = 1;

pub(crate) fn checksum(bytes: &[u8]) -> u64 {
    static CRC: crc::Crc<u64, crc::Table<16>> = crc::Crc::<u64, crc::Table<16>>::new(&crc::CRC_64_XZ);
    CRC.checksum(bytes)
}

pub(crate) fn payload(parts: &Parts) -> Vec<u8> {
    postcard::to_stdvec(parts).expect("the parts are plain data")
}

impl Program {
    /// The same program always gives the same bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let payload = payload(&self.parts);
        let length = payload.len() as u64;
        [&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &self.hash.to_le_bytes(), &payload].concat()
    }

    /// Checks version, length and checksum, and then verifies the parts.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self, ProgramError> {
        fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ProgramError> {
            bytes.split_off(..N).and_then(|head| head.try_into().ok()).ok_or(ProgramError::WrongLength)
        }
        if take(&mut bytes)? != MAGIC {
            return Err(ProgramError::NotAProgram);
        }
        let version = u32::from_le_bytes(take(&mut bytes)?);
        if version != VERSION {
            return Err(ProgramError::Version(version));
        }
        let (length, hash) = (u64::from_le_bytes(take(&mut bytes)?), u64::from_le_bytes(take(&mut bytes)?));
        if length != bytes.len() as u64 {
            return Err(ProgramError::WrongLength);
        }
        if hash != checksum(bytes) {
            return Err(ProgramError::Checksum);
        }
        let Ok((parts, [])) = postcard::take_from_bytes::<Parts>(bytes) else {
            return Err(ProgramError::Malformed("its encoding".into()));
        };
        parts.verify()?;
        Ok(Self { parts, hash })
    }
}
