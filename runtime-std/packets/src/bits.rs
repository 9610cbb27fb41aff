//! Bits to numbers and bytes.

use adp_xtce::{ByteOrder, Encoding, Format, Number, Part, Problem};

/// `count` bits, 1 to 64, from bit `start`. Bits past the end are zeros.
#[inline(always)]
pub fn read(bytes: &[u8], start: usize, count: u32) -> u64 {
    let (rest, skip) = (bytes.get(start / 8..).unwrap_or_default(), (start % 8) as u32);
    match rest.first_chunk() {
        Some(&word) if skip + count <= 64 => u64::from_be_bytes(word) << skip >> (64 - count),
        _ => read_wide(rest, skip, count),
    }
}

#[cold]
fn read_wide(rest: &[u8], skip: u32, count: u32) -> u64 {
    let (mut word, length) = ([0; 16], rest.len().min(16));
    word[..length].copy_from_slice(&rest[..length]);
    (u128::from_be_bytes(word) << skip >> (128 - count)) as u64
}

/// `count` bits from bit `start`, with zeros in front to fill the first byte.
pub fn bytes(bytes: &[u8], start: usize, count: usize) -> Vec<u8> {
    let odd = count % 8;
    let first = (odd > 0).then(|| read(bytes, start, odd as u32) as u8);
    first.into_iter().chain((0..count / 8).map(|byte| read(bytes, start + odd + 8 * byte, 8) as u8)).collect()
}

/// How a number is laid out.
#[derive(Clone, Debug)]
pub struct Numeric {
    pub bits: u32,
    pub format: Format,
    pub order: ByteOrder,
    pub reversed: bool,
}

impl Numeric {
    pub fn new(bits: u32, format: Format, encoding: &Encoding) -> Part<Self> {
        let order = if bits <= 8 { ByteOrder::Big } else { encoding.order.clone() };
        let fits = match &order {
            ByteOrder::Big => true,
            ByteOrder::Little => bits.is_multiple_of(8),
            ByteOrder::Listed(list) => list.len() * 8 == bits as usize,
        };
        if !fits {
            return Err(Problem::new(encoding.line, format!("this byte order is not supported in {bits} bits")));
        }
        Ok(Self { bits, format, order, reversed: encoding.reversed_bits })
    }

    /// Its bits from bit `start`, in their order of worth.
    #[inline(always)]
    pub fn word(&self, bytes: &[u8], start: usize) -> u64 {
        let word = read(bytes, start, self.bits);
        if matches!(self.order, ByteOrder::Big) && !self.reversed { word } else { self.reordered(word) }
    }

    fn reordered(&self, word: u64) -> u64 {
        let spare = 64 - self.bits;
        let word = match &self.order {
            ByteOrder::Big => word,
            ByteOrder::Little => word.swap_bytes() >> spare,
            ByteOrder::Listed(list) => {
                let sent = (word << spare).to_be_bytes();
                list.iter().zip(sent).map(|(&place, byte)| u64::from(byte) << (8 * place)).sum()
            }
        };
        if self.reversed { word.reverse_bits() >> spare } else { word }
    }

    /// The number at bit `start`, unless the bits are not one.
    #[inline]
    pub fn read(&self, bytes: &[u8], start: usize) -> Option<Number> {
        let (word, spare) = (self.word(bytes, start), 64 - self.bits);
        let (signed, sign) = ((word << spare) as i64 >> spare, 1 << (self.bits - 1));
        Some(match self.format {
            Format::Unsigned => Number::Int(word.into()),
            Format::TwosComplement => Number::Int(signed.into()),
            Format::OnesComplement => Number::Int((signed + i64::from(signed < 0)).into()),
            Format::SignMagnitude => Number::Int(i128::from(word & !sign) * if signed < 0 { -1 } else { 1 }),
            Format::Bcd => Number::Int(decimal(word, self.bits, 8)?),
            Format::PackedBcd => Number::Int(match word & 0xf {
                0xb | 0xd => -decimal(word >> 4, self.bits - 4, 4)?,
                0xa.. => decimal(word >> 4, self.bits - 4, 4)?,
                _ => decimal(word, self.bits, 4)?,
            }),
            Format::Ieee => Number::Float(match self.bits {
                16 => half(word),
                32 => f32::from_bits(word as u32).into(),
                _ => f64::from_bits(word),
            }),
            Format::Mil1750 => Number::Float(mil_1750(word << spare)),
        })
    }
}

fn decimal(word: u64, bits: u32, width: u32) -> Option<i128> {
    let mut digits = (0..bits / width).rev().map(|place| word >> (place * width) & ((1 << width) - 1));
    digits.try_fold(0, |sum, digit| (digit < 10).then(|| sum * 10 + i128::from(digit)))
}

fn half(word: u64) -> f64 {
    let (exponent, fraction) = ((word >> 10 & 0x1f) as i32, (word & 0x3ff) as f64);
    let size = match exponent {
        0 => libm::ldexp(fraction, -24),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        _ => libm::ldexp(fraction + 1024.0, exponent - 25),
    };
    if word >> 15 == 1 { -size } else { size }
}

/// From the top of `word`: 24 bits of mantissa, 8 of exponent, and 16 more of mantissa.
fn mil_1750(word: u64) -> f64 {
    let mantissa = (word as i64 >> 40) << 16 | (word >> 16 & 0xffff) as i64;
    libm::ldexp(mantissa as f64, i32::from((word >> 32) as i8) - 39)
}
