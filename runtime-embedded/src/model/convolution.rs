//! [`Kernel::Convolution`](super::kernel::Kernel::Convolution), along a vector that holds each step's channels in turn.

use bytemuck::{Pod, Zeroable};

use super::network::MAX_WIDTH;
use super::real;

/// What follows the length in its data. Then come each filter's bias, and the weights by tap, channel and filter.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Convolution {
    /// The steps of its input.
    pub steps: u32,
    /// The values of each.
    pub channels: u32,
    /// The steps of its output.
    pub positions: u32,
    /// The values of each.
    pub filters: u32,
    /// The steps that a filter reads.
    pub taps: u32,
    /// The steps from one position to the next.
    pub stride: u32,
    /// The steps from one tap to the next.
    pub dilation: u32,
    /// The steps of zeros before the input. As many as are needed follow it.
    pub padding: u32,
}

impl Convolution {
    /// The words before the biases.
    pub const WORDS: usize = 1 + size_of::<Self>() / 4;

    /// The start of its data.
    pub fn head(self) -> impl Iterator<Item = u32> {
        [self.length()].into_iter().chain(bytemuck::cast::<_, [u32; Self::WORDS - 1]>(self))
    }

    /// From a layer's data.
    #[inline(always)]
    pub fn new(data: &[u32]) -> Option<&Self> {
        bytemuck::try_cast_slice(data.get(1..Self::WORDS)?).ok()?.first()
    }

    fn length(&self) -> u32 {
        Self::WORDS as u32 + (1 + self.taps * self.channels) * self.filters
    }
}

pub(super) fn is_well_formed(data: &[u32], inputs: usize, outputs: usize) -> bool {
    Convolution::new(data).is_some_and(|it| {
        data.iter().take(Convolution::WORDS).skip(1).all(|&number| number as usize <= MAX_WIDTH)
            && (1..=MAX_WIDTH as u32).contains(&(it.taps * it.channels))
            && it.stride * it.dilation != 0
            && (it.steps * it.channels, it.positions * it.filters) == (inputs as u32, outputs as u32)
            && it.length() as usize == data.len()
    })
}

#[cfg_attr(not(target_os = "none"), inline(always))]
pub(super) fn apply(data: &[u32], from: &[f32], mut to: &mut [f32]) -> Option<()> {
    let (it, reals) = (Convolution::new(data)?, bytemuck::try_cast_slice(data.get(Convolution::WORDS..)?).ok()?);
    let (channels, filters) = (it.channels as usize, it.filters as usize);
    let (biases, weights) = reals.split_at_checked(filters)?;
    for position in 0..it.positions {
        let sums = to.split_off_mut(..filters)?;
        real::copy(biases, sums);
        for tap in 0..it.taps {
            let step = (position * it.stride + tap * it.dilation).wrapping_sub(it.padding);
            if step < it.steps {
                let own = from.get(step as usize * channels..)?.get(..channels)?;
                real::add_products(own, weights.get(tap as usize * channels * filters..)?, sums);
            }
        }
    }
    Some(())
}
