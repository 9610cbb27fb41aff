//! Searches in columns, with the widest vectors that the processor has.

use std::sync::LazyLock;

use adp_embedded::Time;
use pulp::Arch;

use crate::plan::Band;

pub(super) static ARCH: LazyLock<Arch> = LazyLock::new(Arch::new);

/// What ends a search.
#[derive(Clone, Copy, Debug)]
pub(super) enum Until {
    Outside(Band),
    OtherBits(u64),
    Known,
}

/// The index of the first value that ends the search, or the length.
#[inline]
pub(super) fn find(values: &[f64], until: Until) -> usize {
    match until {
        Until::Outside(band) => first(values, move |x| !band.contains(x)),
        Until::OtherBits(bits) => first(values, move |x| x.to_bits() != bits),
        Until::Known => first(values, |x| !x.is_nan()),
    }
}

/// Tests whole chunks without branching, which the compiler turns into vector code.
#[inline(always)]
fn first(values: &[f64], ends: impl Fn(f64) -> bool + Copy) -> usize {
    ARCH.dispatch(
        #[inline(always)]
        move || {
            let (chunks, rest) = values.as_chunks::<32>();
            for (index, chunk) in chunks.iter().enumerate() {
                let mask = chunk.iter().enumerate().fold(0u32, |mask, (bit, &x)| mask | u32::from(ends(x)) << bit);
                if mask != 0 {
                    return index * 32 + mask.trailing_zeros() as usize;
                }
            }
            chunks.len() * 32 + rest.iter().position(|&x| ends(x)).unwrap_or(rest.len())
        },
    )
}

/// The shortest and the longest time between neighbours, which must not fall.
pub(super) fn gaps(times: &[Time]) -> (u64, u64) {
    ARCH.dispatch(
        #[inline(always)]
        || {
            let gaps = times.iter().zip(times.get(1..).unwrap_or_default()).map(|(a, b)| b.wrapping_sub(*a) as u64);
            gaps.fold((u64::MAX, 0), |(least, most), gap| (least.min(gap), most.max(gap)))
        },
    )
}

/// How many times come before the first gap that is longer than `longest`.
pub(super) fn before_gap(times: &[Time], longest: u64) -> usize {
    let mut done = 1;
    while done < times.len() {
        let chunk = &times[done - 1..times.len().min(done + 128)];
        if gaps(chunk).1 > longest {
            return done + chunk.windows(2).take_while(|pair| pair[1].abs_diff(pair[0]) <= longest).count();
        }
        done += chunk.len() - 1;
    }
    times.len()
}
