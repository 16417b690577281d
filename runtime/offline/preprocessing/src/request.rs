//! What parties ask for, and the columns in which the answer comes.

use std::ops::Range;

use ark_bls12_377::Fr;
use mpcc_algebra::shares::{Dimensions, Ring};
use serde::{Deserialize, Serialize};

use crate::{MaskKind, MaskView, Sample};

/// The most items of a stock that one request may ask for.
pub(crate) const MAX_STOCK: usize = 1 << 20;

/// Material that depends on no particular operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Stock {
    /// a, b and c with c = ab modulo 2^64; a and b are uniform in all 128 bits.
    RingTriple,
    /// Words a, b and c = a AND b. Each bit of c has a MAC. a and b only mask what is opened, so each has just one, as
    /// an element of GF(2^64).
    BitTriples,
    /// That many random bits, and exactly the number that they spell in the ring. With one bit it is a daBit.
    EdaBit(u8),
    /// A uniform multiple of 2^width, whose shares are uniform in all 128 bits.
    Blind(u8),
    FieldTriple,
    FieldRandom,
    /// A fresh sharing of zero.
    FieldZero,
    /// A random bit, and the same in the field.
    FieldDaBit,
    /// The four limbs of a uniform scalar as bits, and that scalar.
    FieldEdaBit,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Request {
    Stock {
        stock: Stock,
        count: usize,
    },
    /// Fresh shares of the MACs of a mask's elements at `positions`.
    Macs {
        of: MaskView,
        positions: Range<usize>,
    },
    /// The matrix product of two masks, modulo 2^32 if `narrow` and else modulo 2^64.
    Product {
        left: MaskView,
        right: MaskView,
        dimensions: Dimensions,
        narrow: bool,
    },
}

/// An authenticated part of each item of an answer. Part `p` has its values in column `2p` and its MACs in the next.
#[derive(Clone, Copy)]
pub struct Part {
    pub value_bytes: usize,
    pub mac_bytes: usize,
    /// Whether the values are uniform and independent of the other parts, so that any shares will do.
    pub free: bool,
}

impl Part {
    const RING: Self = Self { value_bytes: Ring::SIZE, mac_bytes: Ring::SIZE, free: false };
    const FIELD: Self = Self { value_bytes: Fr::SIZE, mac_bytes: Fr::SIZE, free: false };
    const BINARY: Self = Self { value_bytes: 8, mac_bytes: 8, free: true };

    /// The bytes of an item that cannot come from a seed at every party.
    pub fn dependent_bytes(parts: &[Self]) -> usize {
        parts.iter().map(|part| part.mac_bytes + if part.free { 0 } else { part.value_bytes }).sum()
    }

    fn words(count: usize, width: u8) -> Self {
        Self { value_bytes: 8 * count, mac_bytes: 8 * count * usize::from(width), free: false }
    }

    fn free(self) -> Self {
        Self { free: true, ..self }
    }
}

impl Stock {
    /// What users are told that the items are.
    pub fn name(self) -> &'static str {
        match self {
            Self::RingTriple => "ring triples",
            Self::BitTriples => "bit triples",
            Self::FieldTriple => "field triples",
            Self::EdaBit(1) | Self::FieldDaBit => "daBits",
            Self::EdaBit(_) | Self::FieldEdaBit => "edaBits",
            Self::Blind(_) | Self::FieldRandom | Self::FieldZero => "random values",
        }
    }

    pub fn parts(self) -> Vec<Part> {
        let triple = |part: Part| vec![part.free(), part.free(), part];
        match self {
            Self::RingTriple => triple(Part::RING),
            Self::BitTriples => vec![Part::BINARY, Part::BINARY, Part::words(1, 64)],
            Self::FieldTriple => triple(Part::FIELD),
            Self::EdaBit(width) => vec![Part::words(1, width).free(), Part::RING],
            Self::Blind(_) => vec![Part::RING],
            Self::FieldRandom => vec![Part::FIELD.free()],
            Self::FieldZero => vec![Part::FIELD],
            Self::FieldDaBit => vec![Part::words(1, 1).free(), Part::FIELD],
            Self::FieldEdaBit => vec![Part::words(4, 64), Part::FIELD.free()],
        }
    }
}

impl Request {
    /// How many items the answer has.
    pub fn count(&self) -> usize {
        match self {
            Self::Stock { count, .. } => *count,
            Self::Macs { positions, .. } => positions.len(),
            Self::Product { dimensions, .. } => dimensions.out_len(),
        }
    }

    pub fn parts(&self) -> Vec<Part> {
        match self {
            Self::Stock { stock, .. } => stock.parts(),
            Self::Macs { of, .. } => {
                let part = if matches!(of.mask.kind, MaskKind::Field { .. }) { Part::FIELD } else { Part::RING };
                vec![Part { value_bytes: 0, ..part.free() }]
            }
            Self::Product { .. } => vec![Part::RING],
        }
    }

    /// Whether a run of that many parties could make this request.
    pub fn is_valid(&self, parties: usize) -> bool {
        let len = |of: &MaskView| {
            let held = (0..parties).any(|party| of.mask.kind.is_held_by(party));
            let inside = of.view.checked_span().is_some_and(|span| span.end <= of.mask.len);
            (held && inside && of.mask.first.max(of.mask.len) <= u32::MAX as usize).then(|| of.view.len())
        };
        match self {
            Self::Stock { stock: Stock::EdaBit(0 | 65..) | Stock::Blind(65..), .. } => false,
            Self::Stock { count, .. } => (1..=MAX_STOCK).contains(count),
            Self::Macs { of, positions } => !positions.is_empty() && len(of).is_some_and(|len| positions.end <= len),
            Self::Product { left, right, dimensions, .. } => {
                let integers = |of: &MaskView| len(of).filter(|_| !matches!(of.mask.kind, MaskKind::Field { .. }));
                let fits = |[a, b, _]: [usize; 3]| integers(left) == Some(a) && integers(right) == Some(b);
                dimensions.checked_lens().is_some_and(fits)
            }
        }
    }
}
