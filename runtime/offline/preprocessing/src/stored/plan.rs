//! What a run takes, as amounts that serve in any order.
//!
//! Stock and masks are counted by kind. Only the masks that are multiplied with each other keep their identity, since
//! a product is made for two particular ones.

use std::collections::HashSet;
use std::fs::File;
use std::hash::Hash;
use std::io::Read;
use std::path::Path;

use mpcc_algebra::shares::{Dimensions, View};
use serde::{Deserialize, Serialize};

use super::{Error, Flaw, Purpose};
use crate::{Mask, MaskKind, MaskView, Request, Stock};

const VERSION: u32 = 1;
/// Room for a million products.
pub(super) const MAX_SIZE: u64 = 1 << 28;
/// The most bytes of one stock, mask or product, so that no offset overflows.
const MAX_SECTION: u64 = 1 << 40;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    version: u32,
    /// The program's digest, in hexadecimal.
    program: String,
    parties: usize,
    pub(super) stock: Vec<(Stock, usize)>,
    /// The elements of each kind from which all other masks are cut.
    pub(super) pools: Vec<(MaskKind, usize)>,
    pub(super) factors: Vec<Factor>,
    pub(super) products: Vec<Product>,
}

/// A mask that is multiplied, as a run recognises it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Factor {
    pub kind: MaskKind,
    pub len: usize,
    /// How many masks of this kind and length come before it.
    pub ordinal: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Product {
    /// The number of a factor, and a view of it, for the left operand and the right one.
    pub operands: [(usize, View); 2],
    pub dimensions: Dimensions,
    pub narrow: bool,
}

impl Plan {
    pub(super) fn empty(Purpose { program, parties }: Purpose) -> Self {
        let (stock, pools, factors, products) = Default::default();
        Self { version: VERSION, program: hexadecimal(program), parties, stock, pools, factors, products }
    }

    /// Reads a plan for this program, with `margin` percent more of everything that is counted.
    pub fn read(path: &Path, program: [u8; 32], margin: u32) -> Result<Self, Error> {
        let read = || {
            let mut text = Vec::new();
            File::open(path)?.take(MAX_SIZE + 1).read_to_end(&mut text)?;
            let mut plan = Self::decode(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))?;
            for count in plan.stock.iter_mut().map(|(_, count)| count).chain(plan.pools.iter_mut().map(|(_, len)| len))
            {
                *count = count.saturating_add(count.saturating_mul(margin as usize).div_ceil(100));
            }
            plan.validate()?;
            plan.confirm(Purpose { program, parties: plan.parties })?;
            Ok(plan)
        };
        read().map_err(|flaw: Flaw| flaw.of(path))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a plan has no maps") + "\n"
    }

    pub fn digest(&self) -> [u8; 32] {
        blake3::derive_key("mpcc plan 1", self.to_json().as_bytes())
    }

    pub fn parties(&self) -> usize {
        self.parties
    }

    pub fn confirm(&self, purpose: Purpose) -> Result<(), Flaw> {
        if self.program != hexadecimal(purpose.program) {
            Err(Flaw::Program)
        } else if self.parties != purpose.parties {
            Err(Flaw::Parties { found: self.parties, expected: purpose.parties })
        } else {
            Ok(())
        }
    }

    pub(super) fn decode(text: &[u8]) -> Result<Self, Flaw> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        if text.len() as u64 > MAX_SIZE {
            return Err(Flaw::NoPlan(format!("it is larger than {MAX_SIZE} bytes")));
        }
        // The parser's own message would quote the file, which may be a party's input.
        let no_plan = |error: serde_json::Error| {
            Flaw::NoPlan(format!("unexpected text at line {}, column {}", error.line(), error.column()))
        };
        match serde_json::from_slice::<Versioned>(text).map_err(no_plan)?.version {
            VERSION => serde_json::from_slice(text).map_err(no_plan),
            found => Err(Flaw::Version { found, expected: VERSION }),
        }
    }

    pub(super) fn validate(&self) -> Result<(), Flaw> {
        let mut operands = self.products.iter().flat_map(|product| &product.operands);
        let fits = |section: Request| {
            let one_item = match section {
                Request::Stock { stock, count: 1.. } => Request::Stock { stock, count: 1 },
                _ => section.clone(),
            };
            one_item.is_valid(self.parties) && section.count() as u64 <= MAX_SECTION / item_bytes(&section)
        };
        let valid = (2..=u8::MAX.into()).contains(&self.parties)
            && distinct(self.stock.iter().map(|(stock, _)| stock))
            && distinct(self.pools.iter().map(|(kind, _)| kind))
            && distinct(self.factors.iter())
            && operands.all(|(factor, _)| *factor < self.factors.len())
            && self.masks().all(|mask| mask.len <= u32::MAX as usize)
            && self.sections().all(fits);
        if valid { Ok(()) } else { Err(Flaw::NoPlan("it asks for something impossible or too large".into())) }
    }

    /// The pools, and then the factors.
    pub(super) fn masks(&self) -> impl Iterator<Item = Mask> {
        (0..self.pools.len() + self.factors.len()).map(|index| self.mask(index))
    }

    /// Everything in a file, in order.
    pub(super) fn sections(&self) -> impl Iterator<Item = Request> {
        let macs = self.masks().map(|mask| Request::Macs { of: mask.whole(), positions: 0..mask.len });
        let stock = self.stock.iter().map(|&(stock, count)| Request::Stock { stock, count });
        let products = self.products.iter().map(|Product { operands, dimensions, narrow }| {
            let [left, right] =
                operands.clone().map(|(factor, view)| MaskView { mask: self.mask(self.pools.len() + factor), view });
            Request::Product { left, right, dimensions: *dimensions, narrow: *narrow }
        });
        macs.chain(stock).chain(products)
    }

    fn mask(&self, index: usize) -> Mask {
        let (kind, len) = match index.checked_sub(self.pools.len()) {
            None => self.pools[index],
            Some(factor) => (self.factors[factor].kind, self.factors[factor].len),
        };
        Mask { id: index as u32 + 1, first: 0, len, kind }
    }
}

/// What one item of an answer takes in a file.
pub(super) fn item_bytes(request: &Request) -> u64 {
    request.layout().shapes.iter().map(|shape| shape.bytes as u64).sum()
}

/// How many items of a stock or a mask are made, and stored, together. It is part of the format.
pub(super) fn chunk_items(request: &Request) -> usize {
    ((1 << 20) / item_bytes(request)).max(1) as usize
}

fn distinct<T: Hash + Eq>(mut items: impl Iterator<Item = T>) -> bool {
    let mut seen = HashSet::new();
    items.all(|item| seen.insert(item))
}

fn hexadecimal(digest: [u8; 32]) -> String {
    blake3::Hash::from(digest).to_string()
}
