//! Between arkworks' field elements and the limbs that tiles hold.

use ark_ff::{BigInt, Field, Fp, MontBackend, MontConfig};
use mpcc_aie_emit::limbs::Arithmetic;
use rayon::prelude::*;

/// Limbs that are summed as an `i128` before they meet the field.
const GROUP: usize = 4;

/// Rows for each task of a conversion, and for each inversion that it needs.
const GRAIN: usize = 512;

type Element<C, const N: usize> = Fp<MontBackend<C, N>, N>;

/// Rows of field elements, as limbs.
pub struct Table {
    limbs: Vec<i32>,
    /// Limbs in an element, and elements in a row.
    element: usize,
    row: usize,
}

impl Table {
    pub fn zeroed(arithmetic: &Arithmetic, rows: usize, row: usize) -> Self {
        Self { limbs: vec![0; rows * row * arithmetic.limbs], element: arithmetic.limbs, row }
    }

    pub fn get(&self, row: usize, column: usize) -> &[i32] {
        &self.limbs[(row * self.row + column) * self.element..][..self.element]
    }

    pub fn get_mut(&mut self, row: usize, column: usize) -> &mut [i32] {
        &mut self.limbs[(row * self.row + column) * self.element..][..self.element]
    }

    pub fn rows(&self) -> usize {
        self.limbs.len() / (self.row * self.element)
    }

    pub fn columns(&self) -> usize {
        self.row
    }
}

/// arkworks keeps an element times its own radix, and the tiles times theirs. One product turns either into the other.
pub struct Codec<'a, C: MontConfig<N>, const N: usize> {
    arithmetic: &'a Arithmetic,
    /// The tiles' radix over arkworks'.
    scale: Element<C, N>,
    /// The weight of each group of limbs, over `scale`.
    weights: Vec<Element<C, N>>,
}

pub type ScalarCodec<'a> = Codec<'a, ark_bls12_377::FrConfig, 4>;
pub type CoordinateCodec<'a> = Codec<'a, ark_bls12_377::FqConfig, 6>;

impl<'a, C: MontConfig<N>, const N: usize> Codec<'a, C, N> {
    pub fn new(arithmetic: &'a Arithmetic) -> Self {
        let scale = Element::from(arithmetic.radix()) * Self::raw(1);
        let step = Element::from(1u128 << (GROUP as u32 * arithmetic.limb_bits));
        let weights = std::iter::successors(scale.inverse(), |weight| Some(*weight * step));
        Self { arithmetic, scale, weights: weights.take(arithmetic.limbs.div_ceil(GROUP)).collect() }
    }

    /// One row for each item. `rows` turns some items into their rows.
    pub fn encode<T: Sync, const ROW: usize>(
        &self,
        items: &[T],
        rows: impl Fn(&[T]) -> Vec<[Element<C, N>; ROW]> + Sync,
    ) -> Table {
        let mut table = Table::zeroed(self.arithmetic, items.len(), ROW);
        table.limbs.par_chunks_mut(GRAIN * ROW * table.element).zip(items.par_chunks(GRAIN)).for_each(|(to, items)| {
            for (limbs, value) in to.chunks_mut(self.arithmetic.limbs).zip(rows(items).as_flattened()) {
                self.cut(&(*value * self.scale).0.0, limbs);
            }
        });
        table
    }

    /// One item for each row, from its elements from `first` on. `items` turns some rows into their items.
    pub fn decode<T: Send, const ROW: usize>(
        &self,
        table: &Table,
        first: usize,
        items: impl Fn(Vec<[Element<C, N>; ROW]>) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let row = |row| std::array::from_fn(|column| self.join(table.get(row, first + column)));
        let chunks = (0..table.rows()).into_par_iter().chunks(GRAIN);
        chunks.flat_map_iter(|rows| items(rows.into_iter().map(row).collect())).collect()
    }

    fn cut(&self, words: &[u64; N], limbs: &mut [i32]) {
        let bits = self.arithmetic.limb_bits as usize;
        let word = |index: usize| u128::from(words.get(index).copied().unwrap_or(0));
        for (limb, at) in limbs.iter_mut().zip((0..).step_by(bits)) {
            *limb = ((word(at / 64 + 1) << 64 | word(at / 64)) >> (at % 64)) as i32 & ((1 << bits) - 1);
        }
    }

    /// The limbs may have any sign and size.
    fn join(&self, limbs: &[i32]) -> Element<C, N> {
        let group =
            |limbs: &[i32]| limbs.iter().rfold(0, |sum, &limb| (sum << self.arithmetic.limb_bits) + i128::from(limb));
        limbs.chunks(GROUP).zip(&self.weights).map(|(limbs, weight)| Self::raw(group(limbs)) * weight).sum()
    }

    /// The element that arkworks holds as this integer.
    fn raw(value: i128) -> Element<C, N> {
        let mut words = [0; N];
        words[..2].copy_from_slice(&[value.unsigned_abs() as u64, (value.unsigned_abs() >> 64) as u64]);
        let magnitude = Element::new_unchecked(BigInt(words));
        if value < 0 { -magnitude } else { magnitude }
    }
}
