//! Signatures of images, and authentication of commands.
//!
//! The ground keeps a secret seed. A board holds the public half of the signing key, so reading a board out does not
//! let anyone sign, and a secret for commands, because a signature on each would take it about a second.

use ed25519_compact::{KeyPair, Seed};
use hmac_sha256::HMAC;

/// The length of a command's tag.
pub const TAG_BYTES: usize = 32;
/// The length of an image's signature.
pub const SIGNATURE_BYTES: usize = 64;

/// What a board holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Keys {
    /// The Ed25519 key that checks images.
    pub public: [u8; 32],
    /// The HMAC-SHA-256 key of commands and samples. It is secret.
    pub command: [u8; 32],
}

fn pair(seed: &[u8; 32]) -> KeyPair {
    KeyPair::from_seed(Seed::new(HMAC::mac(b"ADP image", seed)))
}

impl Keys {
    /// The keys of a seed, which must be random.
    pub fn of(seed: &[u8; 32]) -> Self {
        Self { public: *pair(seed).pk, command: HMAC::mac(b"ADP command", seed) }
    }
}

/// Signs an encoded image in place. Gives `None` if it is too short to be one.
pub fn sign(image: &mut [u8], seed: &[u8; 32]) -> Option<()> {
    let (body, signature) = image.split_last_chunk_mut::<SIGNATURE_BYTES>()?;
    *signature = *pair(seed).sk.sign(hmac_sha256::Hash::hash(body), None);
    Some(())
}

/// What authenticates commands for one board.
#[derive(Clone, Copy)]
pub struct Credentials {
    /// Its [`crate::Description::identity`].
    pub board: u64,
    /// Its [`Keys::command`].
    pub key: [u8; 32],
}

impl Credentials {
    pub(crate) fn mac(&self, body: &[u8]) -> HMAC {
        let mut mac = HMAC::new(self.key);
        mac.update(self.board.to_le_bytes());
        mac.update(body);
        mac
    }
}

/// A signature that waits to be checked. It borrows nothing, so the board can be polled while it [runs](Self::run).
#[derive(Clone, Copy)]
pub struct Check {
    pub(crate) public: [u8; 32],
    pub(crate) digest: [u8; 32],
    pub(crate) signature: [u8; SIGNATURE_BYTES],
}

/// The outcome of a [`Check`].
#[derive(Clone, Copy)]
pub struct Verdict {
    /// What was found to be signed. A flipped bit cannot make this, as it could a `bool`.
    pub(crate) signed: Option<[u8; 32]>,
}

impl Check {
    /// The check of an encoded image.
    pub fn of(image: &[u8], public: [u8; 32]) -> Option<Self> {
        let (body, &signature) = image.split_last_chunk()?;
        Some(Self { public, digest: hmac_sha256::Hash::hash(body), signature })
    }

    /// Takes about a second on a Cortex-M0, and under 3 KiB of stack.
    #[inline(never)] // or its caller would keep that stack for good
    pub fn run(&self) -> Verdict {
        let is_signed = crate::signature::holds(&self.public, &self.digest, &self.signature);
        Verdict { signed: is_signed.then_some(self.digest) }
    }
}

impl Verdict {
    /// Whether the signature is right.
    pub fn is_signed(&self) -> bool {
        self.signed.is_some()
    }
}
