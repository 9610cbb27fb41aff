//! Checks an Ed25519 signature (RFC 8032) in little stack. The libraries' own checks keep tables of points there,
//! 6 KiB in all, and a board must step its table on top of that. Nothing here is secret, so time may vary.

use curve25519_dalek::constants::ED25519_BASEPOINT_POINT;
use curve25519_dalek::edwards::{CompressedEdwardsY, EdwardsPoint};
use curve25519_dalek::scalar::Scalar;
use curve25519_dalek::traits::Identity;

/// Whether `[s]B - [k]A` is encoded as `R`.
pub fn holds(public: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> bool {
    let ([r, s], _) = signature.as_chunks::<32>() else { return false };
    let (k, mut a) = (challenge(r, public, message), EdwardsPoint::identity());
    let Some(s) = Scalar::from_canonical_bytes(*s).into_option() else { return false };
    decode_negated(public, &mut a) && !is_weak(&a) && combines_to(&s, &k, &a, r)
}

// These are not inlined, so that each takes stack only while it runs.

#[inline(never)]
fn combines_to(s: &Scalar, k: &Scalar, a: &EdwardsPoint, r: &[u8; 32]) -> bool {
    let mut sum = EdwardsPoint::identity();
    for index in (0..256).rev() {
        let is_set = |scalar: &Scalar| scalar.as_bytes().get(index / 8).is_some_and(|it| it >> (index % 8) & 1 != 0);
        add(&mut sum, None);
        if is_set(s) {
            add(&mut sum, Some(&ED25519_BASEPOINT_POINT));
        }
        if is_set(k) {
            add(&mut sum, Some(a));
        }
    }
    is_encoded(&sum, r)
}

#[inline(never)]
fn challenge(r: &[u8], public: &[u8], message: &[u8]) -> Scalar {
    let mut hash = hmac_sha512::Hash::new();
    [r, public, message].iter().for_each(|part| hash.update(part));
    Scalar::from_bytes_mod_order_wide(&hash.finalize())
}

#[inline(never)]
fn decode_negated(bytes: &[u8; 32], point: &mut EdwardsPoint) -> bool {
    // The top bit is the sign of x.
    let mut negated = CompressedEdwardsY(*bytes);
    negated.0[31] ^= 0x80;
    negated.decompress().map(|decoded| *point = decoded).is_some()
}

/// Anybody can sign for a key of small order, such as one of all zeros.
#[inline(never)]
fn is_weak(point: &EdwardsPoint) -> bool {
    point.is_small_order()
}

/// Adds a point, or else doubles. The curve's addition is complete, so it serves for both.
#[inline(never)]
#[expect(clippy::op_ref, reason = "by value, both points would be copied to the stack")]
fn add(sum: &mut EdwardsPoint, point: Option<&EdwardsPoint>) {
    *sum = &*sum + point.unwrap_or(sum);
}

#[inline(never)]
fn is_encoded(point: &EdwardsPoint, bytes: &[u8; 32]) -> bool {
    point.compress().as_bytes() == bytes
}

#[cfg(test)]
mod tests {
    use ed25519_compact::{KeyPair, Seed};

    use super::*;

    #[test]
    fn it_takes_another_library_s_signatures_and_no_flipped_bit() {
        for seed in 1..=32 {
            let (pair, message) = (KeyPair::from_seed(Seed::new([seed; 32])), [seed ^ 0x5a; 32]);
            let signature = *pair.sk.sign(message, None);
            assert!(holds(&pair.pk, &message, &signature));
            for bit in (usize::from(seed) - 1..1024).step_by(32) {
                let (mut public, mut message, mut signature) = (*pair.pk, message, signature);
                *public.iter_mut().chain(&mut message).chain(&mut signature).nth(bit / 8).unwrap() ^= 1 << (bit % 8);
                assert!(!holds(&public, &message, &signature), "bit {bit}");
            }
        }
    }

    #[test]
    fn it_refuses_a_weak_key_and_an_unreduced_scalar() {
        // With the identity as key, R = B and s = 1 would sign anything.
        let mut forged = [0; 64];
        forged[..32].copy_from_slice(ED25519_BASEPOINT_POINT.compress().as_bytes());
        forged[32] = 1;
        assert!(!holds(EdwardsPoint::identity().compress().as_bytes(), b"table", &forged));

        // Adding the group's order, which is one more than -1, gives another s for the same point.
        let pair = KeyPair::from_seed(Seed::new([1; 32]));
        let (mut signature, mut carry) = (*pair.sk.sign(b"table", None), 1);
        for (byte, order) in signature[32..].iter_mut().zip((-Scalar::ONE).to_bytes()) {
            carry += u16::from(*byte) + u16::from(order);
            (*byte, carry) = (carry as u8, carry >> 8);
        }
        assert!(!holds(&pair.pk, b"table", &signature));
    }
}
