//! Run-time choice of the widest vectors that the processor has.

use std::sync::LazyLock;

use pulp::{Arch, Simd, WithSimd};

pub(crate) static ARCH: LazyLock<Arch> = LazyLock::new(Arch::new);

/// Adding this to a real under 2^51 leaves the nearest integer in the low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// Runs `work`, which must be marked `#[inline(always)]`, compiled for this processor's widest vectors.
#[inline(always)]
pub fn wide<T>(work: impl FnMut() -> T) -> T {
    within(*ARCH, work)
}

/// The same for a chosen instruction set.
#[inline(always)]
pub(crate) fn within<T>(arch: Arch, work: impl FnMut() -> T) -> T {
    // A closure's own `WithSimd` goes through `FnOnce`, which is not inlined and so keeps the narrow vectors.
    struct Work<F>(F);
    impl<T, F: FnMut() -> T> WithSimd for Work<F> {
        type Output = T;

        #[inline(always)]
        fn with_simd<S: Simd>(mut self, _: S) -> T {
            (self.0)()
        }
    }
    arch.dispatch(Work(work))
}
