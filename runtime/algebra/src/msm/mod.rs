//! Multi-scalar multiplication and other bulk work on BLS12-377 points.
//!
//! Everything here runs on the current `rayon` pool. [`mul_each`] and [`mul_base`] take constant time in their scalars,
//! and so suit keys and nonces. In [`msm`], memory accesses follow the scalars.

mod add;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod buckets;
mod multiply;
mod pippenger;
mod plan;
mod sums;
#[cfg(test)]
mod tests;
mod validate;

pub use multiply::{mul_base, mul_each};
pub use pippenger::msm;
pub use sums::add_each;
pub use validate::validate;

/// The arithmetic to use.
#[derive(Clone, Copy, Debug)]
enum Backend {
    /// arkworks' field, one element at a time.
    Portable,
    #[cfg(target_arch = "x86_64")]
    Plain(avx512::Vectors<{ avx512::plain::LIMBS }>),
    #[cfg(target_arch = "x86_64")]
    Ifma(avx512::Vectors<{ avx512::ifma::LIMBS }>),
}

impl Backend {
    /// Those that this processor can run, the fastest first.
    fn available() -> impl Iterator<Item = Self> {
        let backends = [
            #[cfg(target_arch = "x86_64")]
            avx512::Vectors::detect().map(Self::Ifma),
            #[cfg(target_arch = "x86_64")]
            avx512::Vectors::detect().map(Self::Plain),
            Some(Self::Portable),
        ];
        backends.into_iter().flatten()
    }

    fn best() -> Self {
        Self::available().next().unwrap_or(Self::Portable)
    }
}
