//! The kernels of `precision: int8`. Weights have 8 bits, and values are whole numbers of [`ONE`]ths in 32.
//!
//! A vector has one exponent, which is 0 unless it is too large for that. A dense layer holds its inputs within its
//! limit and multiplies their top [`INPUT_BITS`], so no sum overflows. One with [`NO_LIMIT`] counts those bits from its
//! largest input, and so scales a wild one down with the rest.

use super::network::{MAX_DEVIATIONS, MAX_WIDTH};

/// The value that stands for 1. A million deviations still fit in 31 bits.
pub const ONE: i32 = 1 << FRACTION_BITS;
/// The bits of an input's magnitude that a dense layer multiplies.
pub const INPUT_BITS: u32 = 11;
/// The inputs that a dense layer takes at once while it has that many left.
pub const BLOCK: usize = 16;
/// Those that it takes at once after that. Their weights for one output share a word.
pub const GROUP: usize = 4;
/// What is added to a weight to store it, since Thumb-1 loads an unsigned byte in fewer instructions.
pub const WEIGHT_ZERO: i32 = 128;
/// The low bits of an output's word that hold its multiplier. The rest hold its bias.
pub const MULTIPLIER_BITS: u32 = 8;
/// The low bits that a sum is rounded off by, to make room for its multiplier.
pub const SUM_SHIFT: u32 = 8;
/// The limit of a layer that cuts off no input.
pub const NO_LIMIT: u32 = i32::MAX as u32;
/// The largest exponent of a vector.
pub const MAX_EXPONENT: u32 = 31 - MULTIPLIER_BITS;

const FRACTION_BITS: u32 = 10;
const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
const EXPONENT_ZERO: u32 = 127;

// The largest output, with its bias and less the largest input, fits in 31 bits.
const _: () = {
    let product = (MAX_WIDTH as u64 * WEIGHT_ZERO as u64) << (INPUT_BITS - SUM_SHIFT + MULTIPLIER_BITS);
    assert!(product + (1 << (31 - MULTIPLIER_BITS)) + MAX_DEVIATIONS as u64 * (ONE as u64) < 1 << 31);
};

/// A standardised input, rounded away from zero so that the least change in a constant one shows.
#[inline]
pub fn from_real(x: f32) -> i32 {
    let magnitude = x.abs().to_bits();
    // With the mantissa's top bit at bit 30, every shift is to the right.
    let mantissa = (magnitude << 8 | 1 << 31) >> 1;
    let shift = (EXPONENT_ZERO + 30 - FRACTION_BITS).saturating_sub(magnitude >> MANTISSA_BITS).min(31);
    let whole = if magnitude == 0 { 0 } else { ((mantissa - 1) >> shift) as i32 + 1 };
    // The sign of a NaN differs between processors.
    if x.is_sign_negative() && magnitude <= f32::INFINITY.to_bits() { -whole } else { whole }
}

/// The reals that a vector stands for.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn to_reals(from: &[i32], to: &mut [f32], exponent: u32) {
    let unit = f32::from_bits((EXPONENT_ZERO - FRACTION_BITS + exponent) << MANTISSA_BITS);
    to.iter_mut().zip(from).for_each(|(to, &x)| *to = x as f32 * unit);
}

/// `max(bias + (x * weights >> SUM_SHIFT) * multiplier >> shift, least)`. Updates the exponent.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn dense(data: &[u32], from: &mut [i32], to: &mut [i32], exponent: &mut u32, least: i32) -> Option<()> {
    let (&[shift, limit], data) = data.split_first_chunk()?;
    let (outputs, weights) = data.split_at_checked(to.len())?;
    let (dropped, total) = narrow(from, scaled_limit(limit, *exponent));
    let (blocks, mut rest) = from.as_chunks::<BLOCK>();
    let mut weights: &[u8] = bytemuck::try_cast_slice(weights).ok()?;
    // Each sum starts with the half that rounds it, less what the weights' zero will add.
    to.fill((1 << (SUM_SHIFT - 1)) - total * WEIGHT_ZERO);
    for block in blocks {
        add_block(to, weights.split_off(..BLOCK * to.len())?, block);
    }
    while !rest.is_empty() {
        add_group(to, weights.split_off(..GROUP * to.len())?, rest);
        rest = rest.get(GROUP..).unwrap_or_default();
    }
    let shift = next_shift(shift, dropped, exponent);
    rescale(to, outputs, shift, MULTIPLIER_BITS + *exponent, least);
    Some(())
}

/// A dense layer's limit, for inputs of some exponent.
#[inline(always)]
pub fn scaled_limit(limit: u32, exponent: u32) -> u32 {
    if limit < NO_LIMIT { limit >> exponent } else { NO_LIMIT }
}

/// The top bit that differs from the one below it is just above the magnitude, whatever the sign.
#[inline(always)]
pub fn edges(x: i32) -> i32 {
    x ^ x << 1
}

/// The low bits that inputs must drop to fit [`INPUT_BITS`]. Without a limit, it asks for the union of their [`edges`].
#[inline(always)]
pub fn excess(limit: u32, edges: impl FnOnce() -> i32) -> u32 {
    let bits = if limit < NO_LIMIT { limit << 1 } else { edges() as u32 };
    (u32::BITS - 1 - INPUT_BITS).saturating_sub((bits | 1).leading_zeros())
}

/// An input as a dense layer multiplies it.
#[inline(always)]
pub fn narrowed(x: i32, limit: u32, dropped: u32) -> i32 {
    // From `-1 - limit` to `limit`, in one comparison.
    let sign = x >> 31;
    ((x ^ sign).min(limit as i32) ^ sign) >> dropped
}

/// What is left of a dense layer's shift once its inputs have dropped some bits. Gives the exponent what is lacking.
#[inline(always)]
pub fn next_shift(shift: u32, dropped: u32, exponent: &mut u32) -> u32 {
    let shift = i32::from(shift as i8) - (dropped + *exponent) as i32;
    *exponent = ((-shift).max(0) as u32).min(MAX_EXPONENT);
    (shift.max(0) as u32).min(31)
}

/// An output, from its sum and the word of its bias and multiplier.
#[inline(always)]
pub fn rescaled(sum: i32, word: u32, shift: u32, bias_shift: u32, least: i32) -> i32 {
    let product = (sum >> SUM_SHIFT) * (word % (1 << MULTIPLIER_BITS)) as i32;
    ((product >> shift) + (word as i32 >> bias_shift)).max(least)
}

/// Holds values within a limit, and drops low bits until they fit [`INPUT_BITS`]. Gives that count, and their total.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
fn narrow(values: &mut [i32], limit: u32) -> (u32, i32) {
    let dropped = excess(limit, || values.iter().fold(0, |bits, &x| bits | edges(x)));
    let mut total = 0;
    for x in values {
        *x = narrowed(*x, limit, dropped);
        total += *x;
    }
    (dropped, total)
}

/// Written out, as the board's build unrolls nothing; and on its own there, so that it has all of the few registers.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
fn add_block(sums: &mut [i32], weights: &[u8], block: &[i32; BLOCK]) {
    let [a, b, c, d]: [[i32; GROUP]; 4] = bytemuck::cast(*block);
    for (sum, [p, q, r, s]) in sums.iter_mut().zip(weights.as_chunks().0.as_chunks().0) {
        *sum += dot(a, p) + dot(b, q) + dot(c, r) + dot(d, s);
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
fn add_group(sums: &mut [i32], weights: &[u8], group: &[i32]) {
    let input = |place| group.get(place).copied().unwrap_or(0);
    let inputs = [input(0), input(1), input(2), input(3)];
    sums.iter_mut().zip(weights.as_chunks().0).for_each(|(sum, weights)| *sum += dot(inputs, weights));
}

#[inline(always)]
fn dot([a, b, c, d]: [i32; GROUP], &[p, q, r, s]: &[u8; GROUP]) -> i32 {
    a * p as i32 + b * q as i32 + c * r as i32 + d * s as i32
}

#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
fn rescale(sums: &mut [i32], outputs: &[u32], shift: u32, bias_shift: u32, least: i32) {
    for (sum, &word) in sums.iter_mut().zip(outputs) {
        *sum = rescaled(*sum, word, shift, bias_shift, least);
    }
}

#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn subtract(values: &mut [i32], exponent: u32, seen: &[i32]) {
    values.iter_mut().zip(seen).for_each(|(x, &seen)| *x = x.wrapping_sub(seen >> exponent));
}

/// The sum of magnitudes.
#[cfg_attr(not(target_os = "none"), inline(always))]
#[cfg_attr(target_os = "none", inline(never))]
pub(super) fn magnitudes(values: &[i32]) -> u64 {
    values.iter().map(|x| u64::from(x.unsigned_abs())).sum()
}

/// The sum of squares, saturating.
#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn squares(values: &[i32]) -> u64 {
    values.iter().fold(0, |total: u64, &x| total.saturating_add((i64::from(x) * i64::from(x)) as u64))
}

/// Whether these are the bits of a factor for [`score`]: from 2⁻⁶³ to 1, so that no score is subnormal or infinite.
pub(super) fn is_factor(bits: u32) -> bool {
    ((EXPONENT_ZERO - 63) << MANTISSA_BITS..=1f32.to_bits()).contains(&bits)
}

/// `total * factor << exponent`
#[inline]
pub fn score(total: u64, factor: u32, exponent: u32) -> f32 {
    total as f32 * f32::from_bits(factor.wrapping_add(exponent << MANTISSA_BITS))
}
