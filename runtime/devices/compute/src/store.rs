//! Arithmetic on shares, on a device whose arrays stay there from one operation to the next.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use mpcc_algebra::shares::Shape;

use crate::DeviceError;

/// Numbers modulo 2^128 in a [`Store`]; there is at least one.
pub type Resident = Arc<dyn Any + Send + Sync>;

/// Consecutive elements, as their little-endian bytes.
#[derive(Clone, Copy)]
pub enum Piece<'a> {
    Bytes(&'a [u8]),
    /// Those of a stream of the loader's seed, which the device expands.
    Seeded {
        stream: u64,
        offset: u64,
        bytes: usize,
    },
}

/// `batch` products of a matrix of words and one of shares, as in [`Words`](mpcc_algebra::shares::Words).
#[derive(Clone, Copy)]
pub struct Product {
    pub batch: usize,
    pub shape: Shape,
    /// Whether the words are the low 32 bits of their elements, and not the low 64.
    pub narrow: bool,
    pub words_left: bool,
}

/// An array that is being filled.
pub trait Loader {
    fn push(&mut self, piece: Piece);

    /// The array, which must be full.
    fn finish(self: Box<Self>) -> Resident;
}

/// A device's arrays. Only [`Store::read`] reports a failure, and after one it gives nothing else.
pub trait Store: Send + Sync {
    /// Whether an operation on that many elements is worth its transfers.
    fn takes(&self, elements: usize) -> bool;

    /// An operand that stands for any number of copies of a value.
    fn constant(&self, value: u128) -> Resident;

    /// Starts an array of `len` elements, which come as `size` bytes each: 4, 8 or 16.
    fn loader(&self, len: usize, size: usize, seed: &[u8; 16]) -> Box<dyn Loader + '_>;

    /// `sum` plus `right` times the low `bits` of `left`, element by element.
    fn multiply_add(&self, sum: &Resident, left: &Resident, bits: u32, right: &Resident) -> Resident;

    fn slice(&self, of: &Resident, range: Range<usize>) -> Resident;

    fn product(&self, left: &Resident, right: &Resident, product: Product) -> Resident;

    /// The elements, part by part.
    fn read<'a>(&'a self, of: &'a Resident) -> Box<dyn Iterator<Item = Result<Vec<u128>, DeviceError>> + 'a>;
}
