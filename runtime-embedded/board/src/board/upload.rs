//! Takes an image into the spare slot, and checks it a piece at a time while the old table goes on.

use embedded_storage::nor_flash::ReadNorFlash;
use hmac_sha256::Hash;

use super::{App, Outcome};
use crate::image::{self, ImageError, TRAILER_WORDS};
use crate::keys::{Check, Verdict};
use crate::link::{CHUNK_BYTES, Progress, Refusal};
use crate::saved::{Slot, Upload};
use crate::{Port, flash};

const TRAILER_BYTES: usize = 4 * TRAILER_WORDS;

/// Slow work, and the counter of the request that waits for it.
pub struct Job {
    counter: Option<u64>,
    stage: Stage,
}

enum Stage {
    /// The slot is ready for chunks up to this offset.
    Erasing(u32),
    Summing {
        at: u32,
        hash: Hash,
        checksum: crc::Digest<'static, u32>,
    },
    ToCheck(Check),
    /// The firmware is checking the signature of this digest.
    Checking([u8; 32]),
    Checked([u8; 32], Verdict),
}

impl Job {
    pub fn check(&mut self) -> Option<Check> {
        let Stage::ToCheck(check) = self.stage else { return None };
        self.stage = Stage::Checking(check.digest);
        Some(check)
    }

    pub fn checked(&mut self, verdict: Verdict) {
        if let Stage::Checking(digest) = self.stage {
            self.stage = Stage::Checked(digest, verdict);
        }
    }
}

impl Upload {
    pub fn progress(&self) -> Progress<'_> {
        let arrived = self.arrived.get(..(self.length as usize).div_ceil(8 * CHUNK_BYTES)).unwrap_or_default();
        Progress { image: self.image, length: self.length, arrived }
    }

    fn is_of(&self, image: u32) -> bool {
        self.length != 0 && self.image == image
    }

    fn has(&self, chunk: usize) -> bool {
        self.arrived.get(chunk / 8).is_some_and(|byte| byte >> (chunk % 8) & 1 != 0)
    }

    fn mark(&mut self, chunk: usize, has: bool) {
        let mask = 1 << (chunk % 8);
        self.arrived.get_mut(chunk / 8).into_iter().for_each(|it| *it = *it & !mask | if has { mask } else { 0 });
    }
}

impl<P: Port> App<'_, P> {
    fn spare_start(&self) -> u32 {
        self.region(self.base.saved().side(true)).start
    }

    /// A job is answered later. The one that it replaces is answered now.
    fn defer(&mut self, counter: u64, stage: Stage) -> Option<Outcome> {
        let old = self.job.replace(Job { counter: Some(counter), stage });
        old.and_then(|job| job.counter).into_iter().for_each(|old| self.base.answer(old, Err(Refusal::Busy)));
        None
    }

    fn is_checking(&self) -> bool {
        self.job.as_ref().is_some_and(|job| !matches!(job.stage, Stage::Erasing(_)))
    }

    /// A reset may have torn an erase or a chunk.
    pub(super) fn resume_upload(&mut self) {
        self.job = (self.base.saved().upload.length != 0).then_some(Job { counter: None, stage: Stage::Erasing(0) });
    }

    pub(super) fn begin(&mut self, counter: u64, image: u32, length: u32) -> Option<Outcome> {
        let (side, upload) = (self.base.saved().side(true), &self.base.saved().upload);
        let room = (self.region(side).length as usize).min(self.engine.image_bytes()).min(image::MAX_BYTES);
        if self.is_checking() {
            return Some(Err(Refusal::Busy));
        } else if length as usize <= TRAILER_BYTES || !length.is_multiple_of(4) {
            return Some(Err(Refusal::Image(ImageError::Format)));
        } else if length as usize > room {
            return Some(Err(Refusal::Image(ImageError::Memory)));
        }
        if (upload.image, upload.length) != (image, length) {
            self.base.journal.edit(|saved| {
                saved.set_slot(side, Slot::default());
                saved.upload = Upload { image, length, arrived: [0; _] };
            });
        }
        // The slot is disowned in flash before any of it is erased.
        self.base.save().err().map(Err).or_else(|| self.defer(counter, Stage::Erasing(0)))
    }

    #[inline(never)]
    pub(super) fn chunk(&mut self, image: u32, index: u16, bytes: &[u8]) -> Outcome {
        let (upload, offset) = (&self.base.saved().upload, usize::from(index) * CHUNK_BYTES);
        if !upload.is_of(image) {
            return Err(Refusal::Mismatch);
        } else if bytes.is_empty() || bytes.len() != (upload.length as usize).saturating_sub(offset).min(CHUNK_BYTES) {
            return Err(Refusal::Invalid);
        } else if self.job.as_ref().is_some_and(|job| !matches!(job.stage, Stage::Erasing(at) if at as usize > offset))
        {
            return Err(Refusal::Busy);
        }
        if !upload.has(index.into()) {
            let (mut padded, at) = ([0xff; CHUNK_BYTES], self.spare_start() + offset as u32);
            padded.iter_mut().zip(bytes).for_each(|(place, &byte)| *place = byte);
            if flash::write(self.base.port.flash(), at, &padded).is_none() {
                let counter = self.job.take().and_then(|job| job.counter);
                self.job = Some(Job { counter, stage: Stage::Erasing(0) });
                return Err(self.base.storage_fault());
            }
            self.base.journal.edit(|saved| saved.upload.mark(index.into(), true));
        }
        self.base.save()
    }

    pub(super) fn commit(&mut self, counter: u64, image: u32) -> Option<Outcome> {
        let saved = self.base.saved();
        if !saved.upload.is_of(image) {
            let runs = self.engine.is_loaded() && saved.slot(saved.side(false)).image == image;
            Some(if runs { Ok(()) } else { Err(Refusal::Mismatch) })
        } else if self.is_checking() {
            Some(Err(Refusal::Busy))
        } else if saved.upload.progress().missing().next().is_some() {
            Some(Err(Refusal::Incomplete))
        } else {
            self.defer(counter, Stage::Summing { at: 0, hash: Hash::new(), checksum: crate::CRC.digest() })
        }
    }

    /// Does one piece of the job, and gives whether there was one.
    #[inline(never)]
    pub(super) fn advance_upload(&mut self) -> bool {
        let is_ours = |job: &mut Job| !matches!(job.stage, Stage::ToCheck(_) | Stage::Checking(_));
        let Some(Job { counter, stage }) = self.job.take_if(is_ours) else { return false };
        let is_commit = !matches!(stage, Stage::Erasing(_));
        let next = match stage {
            Stage::Erasing(at) => self.erase(at),
            Stage::Summing { at, hash, checksum } => self.sum(at, hash, checksum),
            Stage::Checked(digest, verdict) if verdict.signed == Some(digest) => self.accept(),
            _ => Err(Refusal::Image(ImageError::Signature)),
        };
        if is_commit && next.is_err() {
            self.base.journal.edit(|saved| saved.upload.length = 0);
            self.base.save().ok();
        }
        match next {
            Ok(Some(stage)) => self.job = Some(Job { counter, stage }),
            done => counter
                .into_iter()
                .for_each(|counter| self.base.answer(counter, done.as_ref().map(drop).map_err(|it| *it))),
        }
        true
    }

    /// Erases a sector if a chunk that has yet to arrive could not be written to it.
    fn erase(&mut self, at: u32) -> Result<Option<Stage>, Refusal> {
        let (start, end) = (self.spare_start(), at + flash::sector_bytes(self.base.port.flash()));
        let upload = self.base.saved().upload;
        let chunks = at as usize / CHUNK_BYTES..(end.min(upload.length) as usize).div_ceil(CHUNK_BYTES);
        let mut missing = chunks.clone().filter(|&chunk| !upload.has(chunk));
        if missing.any(|it| !flash::is_blank(self.base.port.flash(), start + (it * CHUNK_BYTES) as u32, CHUNK_BYTES)) {
            if chunks.clone().any(|chunk| upload.has(chunk)) {
                self.base.journal.edit(|saved| chunks.for_each(|chunk| saved.upload.mark(chunk, false)));
                self.base.save()?;
            }
            flash::erase(self.base.port.flash(), start + at).ok_or_else(|| self.base.storage_fault())?;
        }
        Ok((end < upload.length).then_some(Stage::Erasing(end)))
    }

    #[inline(never)]
    fn sum(
        &mut self,
        at: u32,
        mut hash: Hash,
        mut checksum: crc::Digest<'static, u32>,
    ) -> Result<Option<Stage>, Refusal> {
        let (upload, start) = (&self.base.saved().upload, self.spare_start() + at);
        let (image, left) = (upload.image, (upload.length.saturating_sub(at) as usize).saturating_sub(TRAILER_BYTES));
        if left > 0 {
            let mut bytes = [0; CHUNK_BYTES];
            let bytes = bytes.get_mut(..left.min(CHUNK_BYTES)).unwrap_or_default();
            self.base.port.flash().read(start, bytes).map_err(|_| Refusal::Hardware)?;
            hash.update(&bytes);
            checksum.update(bytes);
            return Ok(Some(Stage::Summing { at: at + bytes.len() as u32, hash, checksum }));
        }
        let mut trailer = [0; TRAILER_BYTES];
        self.base.port.flash().read(start, &mut trailer).map_err(|_| Refusal::Hardware)?;
        let [a, b, c, d, signature @ ..] = trailer;
        if [checksum.finalize(), u32::from_le_bytes([a, b, c, d])] != [image; 2] {
            return Err(Refusal::Image(ImageError::Checksum));
        }
        let Some(keys) = self.base.description.access.keys() else { return self.accept() };
        hash.update([a, b, c, d]);
        Ok(Some(Stage::ToCheck(Check { public: keys.public, digest: hash.finalize(), signature })))
    }

    fn accept(&mut self) -> Result<Option<Stage>, Refusal> {
        let Upload { image, length, .. } = self.base.saved().upload;
        self.switch(Slot { policy: 0, image, length }).map(|()| None)
    }
}
