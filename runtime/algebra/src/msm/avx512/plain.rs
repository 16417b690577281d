//! Montgomery products on fourteen limbs of 28 bits, for processors without IFMA.
//!
//! A column takes at most 14 products of two limbs from the operands, 13 from the multiple of p and one carry below
//! 2^33, so it stays below 2^61.

use std::arch::x86_64::*;

use crate::curve::Fq;
use ark_ff::PrimeField;
use bytemuck::must_cast;

use super::field::{limbs, splat};

pub(crate) const LIMBS: usize = 14;
pub(super) const BITS: usize = 28;

const MASK: u64 = (1 << BITS) - 1;
const P: [u64; LIMBS] = limbs(Fq::MODULUS.0, BITS);

/// So -1/p is -1, and a reduction needs no product to find its factor.
const _: () = assert!(P[0] == 1);

type Limbs = [__m512i; LIMBS];
type Columns = [__m512i; 2 * LIMBS];

#[inline(never)]
#[target_feature(enable = "avx512f")]
pub(super) fn mul(left: &Limbs, right: &Limbs) -> Limbs {
    let mut columns = [_mm512_setzero_si512(); _];
    unroll!(i in [0 1 2 3 4 5 6 7 8 9 10 11 12 13] {
        unroll!(j in [0 1 2 3 4 5 6 7 8 9 10 11 12 13] { multiply_add(&mut columns, i + j, left[j], right[i]); });
        clear_column(&mut columns, i);
    });
    must_cast::<Columns, [Limbs; 2]>(columns)[1]
}

#[inline(never)]
#[target_feature(enable = "avx512f")]
pub(super) fn square(value: &Limbs) -> Limbs {
    let mut columns = [_mm512_setzero_si512(); _];
    unroll!(i in [0 1 2 3 4 5 6 7 8 9 10 11 12 13] {
        multiply_add(&mut columns, 2 * i, value[i], value[i]);
        let twice = _mm512_add_epi64(value[i], value[i]);
        unroll!(j in [1 2 3 4 5 6 7 8 9 10 11 12 13] {
            if i < j {
                multiply_add(&mut columns, i + j, twice, value[j]);
            }
        });
        clear_column(&mut columns, i);
    });
    must_cast::<Columns, [Limbs; 2]>(columns)[1]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn multiply_add(columns: &mut Columns, at: usize, a: __m512i, b: __m512i) {
    let mut sum = _mm512_add_epi64(columns[at], _mm512_mul_epu32(a, b));
    // SAFETY: there is no instruction. This keeps the optimiser from regrouping the sums by column, for which it would
    // hold all products at once and run out of registers.
    unsafe { std::arch::asm!("/* {0} */", inout(zmm_reg) sum, options(nomem, nostack, preserves_flags)) };
    columns[at] = sum;
}

/// Adds the multiple of p that makes column `i` a multiple of 2^28, and carries that column into the next.
#[inline]
#[target_feature(enable = "avx512f")]
fn clear_column(columns: &mut Columns, i: usize) {
    let factor = _mm512_and_si512(_mm512_sub_epi64(_mm512_setzero_si512(), columns[i]), splat(MASK));
    columns[i + 1] = _mm512_add_epi64(columns[i + 1], _mm512_srli_epi64::<28>(_mm512_add_epi64(columns[i], factor)));
    unroll!(j in [1 2 3 4 5 6 7 8 9 10 11 12 13] { multiply_add(columns, i + j, factor, splat(P[j])); });
}
