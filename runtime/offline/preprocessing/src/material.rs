//! One party's part of an answer, which any thread can read.

use std::ops::Range;
use std::sync::Arc;

use mpcc_algebra::shares::{Bits, Shares, low_bits};
use mpcc_compute::Piece;

use crate::{Part, Request, Sample, Secrets};

/// Each request has this many streams of a party's generator, one for each column.
pub(crate) const COLUMNS: u64 = 8;

/// The columns of an answer. A column is stored, or else expanded from the party's seed whenever it is read.
pub struct Material {
    secrets: Arc<Secrets>,
    first_stream: u64,
    count: usize,
    /// The bytes of each item, and where the column starts in `stored`.
    columns: Vec<(usize, Option<usize>)>,
    stored: Vec<u8>,
}

impl Material {
    /// The answer to the request with this number, with every column taken from the seed.
    pub(crate) fn seeded(secrets: Arc<Secrets>, number: u64, request: &Request) -> Self {
        let columns =
            request.parts().iter().flat_map(|part| [(part.value_bytes, None), (part.mac_bytes, None)]).collect();
        Self { secrets, first_stream: number * COLUMNS, count: request.count(), columns, stored: Vec::new() }
    }

    /// The answer whose columns are `stored`, one after another.
    pub fn from_bytes(secrets: Arc<Secrets>, request: &Request, stored: Vec<u8>) -> Self {
        let (mut material, mut len) = (Self::seeded(secrets, 0, request), 0);
        for (size, start) in &mut material.columns {
            *start = Some(len);
            len += *size * material.count;
        }
        assert_eq!(len, stored.len(), "the columns are those of the request");
        Self { stored, ..material }
    }

    /// What [`Self::from_bytes`] takes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (column, (size, _)) in self.columns.iter().enumerate() {
            let start = bytes.len();
            bytes.resize(start + size * self.count, 0);
            self.read(column, 0, &mut bytes[start..]);
        }
        bytes
    }

    /// Makes room for the columns that are not free, one after another, for the caller to fill.
    pub(crate) fn store_dependent(&mut self, parts: &[Part]) -> &mut [u8] {
        let mut len = 0;
        for (index, (size, start)) in self.columns.iter_mut().enumerate() {
            if index % 2 == 1 || !parts[index / 2].free {
                *start = Some(len);
                len += *size * self.count;
            }
        }
        self.stored = vec![0; len];
        &mut self.stored
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    fn read(&self, column: usize, first: usize, into: &mut [u8]) {
        match self.piece(column, first..self.count) {
            Piece::Bytes(bytes) => into.copy_from_slice(&bytes[..into.len()]),
            Piece::Seeded { stream, offset, .. } => self.secrets.prg.fill(stream, offset, into),
        }
    }

    fn piece(&self, column: usize, items: Range<usize>) -> Piece<'_> {
        let (size, start) = self.columns[column];
        let (offset, bytes) = (items.start * size, items.len() * size);
        match start {
            Some(start) => Piece::Bytes(&self.stored[start + offset..][..bytes]),
            None => Piece::Seeded { stream: self.first_stream + column as u64, offset: offset as u64, bytes },
        }
    }
}

/// Items handed out for one use.
pub struct Lot {
    pub(crate) pieces: Vec<(Arc<Material>, Range<usize>)>,
}

impl Lot {
    pub fn values<T: Sample>(&self, part: usize) -> Vec<T> {
        self.column(2 * part)
    }

    pub fn macs<T: Sample>(&self, part: usize) -> Vec<T> {
        self.column(2 * part + 1)
    }

    pub fn shares<T: Sample>(&self, part: usize) -> Shares<T> {
        Shares { values: self.values(part), macs: self.macs(part) }
    }

    /// A part that consists of words of `width` bits.
    pub fn bits(&self, part: usize, width: u8) -> Bits {
        let mut values: Vec<u64> = self.values(part);
        values.iter_mut().for_each(|word| *word &= low_bits(width));
        Bits { width, values, macs: self.macs(part) }
    }

    /// A column, for an accelerator to expand.
    pub fn pieces(&self, column: usize) -> impl Iterator<Item = Piece<'_>> {
        self.pieces.iter().map(move |(material, items)| material.piece(column, items.clone()))
    }

    fn column<T: Sample>(&self, column: usize) -> Vec<T> {
        let size = |(material, items): &(Arc<Material>, Range<usize>)| material.columns[column].0 * items.len();
        T::collect(self.pieces.iter().map(size).sum::<usize>() / T::SIZE, |mut rest| {
            for piece in &self.pieces {
                let bytes;
                (bytes, rest) = rest.split_at_mut(size(piece));
                piece.0.read(column, piece.1.start, bytes);
            }
        })
    }
}
