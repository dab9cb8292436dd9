//! Compares a whole bucket, which is one cache line, with a value.
#![allow(unsafe_code)]

pub trait Scan {
    /// A bit for each word that equals its counterpart in the pair, repeated across the bucket.
    fn words(bucket: &[u64; 8], pair: [u64; 2]) -> u32;

    /// A bit for each half word that equals the value.
    fn halves(bucket: &[u32; 16], value: u32) -> u32;
}

/// Work that can be done with any way to scan.
pub trait Scanning {
    type Output;

    /// Must be inlined, so that it is compiled for the instructions that the scan needs.
    fn run<S: Scan>(self) -> Self::Output;
}

/// Does the work with the fastest scan that the processor has.
pub fn with_best_scan<W: Scanning>(work: W) -> W::Output {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
    {
        // SAFETY: the processor has these features.
        return unsafe { avx2::run(work) };
    }
    work.run::<Portable>()
}

pub struct Portable;

impl Scan for Portable {
    #[inline(always)]
    fn words(bucket: &[u64; 8], pair: [u64; 2]) -> u32 {
        (0..8).fold(0, |bits, at| {
            bits | u32::from(bucket[at] == pair[at % 2]) << at
        })
    }

    #[inline(always)]
    fn halves(bucket: &[u32; 16], value: u32) -> u32 {
        (0..16).fold(0, |bits, at| bits | u32::from(bucket[at] == value) << at)
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    use super::{Scan, Scanning};

    struct Avx2;

    #[target_feature(enable = "avx2,bmi1,bmi2")]
    pub fn run<W: Scanning>(work: W) -> W::Output {
        work.run::<Avx2>()
    }

    impl Scan for Avx2 {
        #[inline(always)]
        fn words(bucket: &[u64; 8], [first, second]: [u64; 2]) -> u32 {
            let ([low, high], wanted): ([__m256i; 2], __m256i) =
                (cast(*bucket), cast([first, second, first, second]));
            // SAFETY: this type is used only by `run`, which has AVX2.
            unsafe {
                (_mm256_movemask_pd(cast(_mm256_cmpeq_epi64(low, wanted)))
                    | _mm256_movemask_pd(cast(_mm256_cmpeq_epi64(high, wanted))) << 4)
                    as u32
            }
        }

        #[inline(always)]
        fn halves(bucket: &[u32; 16], value: u32) -> u32 {
            let ([low, high], wanted): ([__m256i; 2], __m256i) = (cast(*bucket), cast([value; 8]));
            // SAFETY: this type is used only by `run`, which has AVX2.
            unsafe {
                (_mm256_movemask_ps(cast(_mm256_cmpeq_epi32(low, wanted)))
                    | _mm256_movemask_ps(cast(_mm256_cmpeq_epi32(high, wanted))) << 8)
                    as u32
            }
        }
    }
}
