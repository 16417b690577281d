//! Pippenger's method with signed digits, in which the host sorts and the tiles add.
//!
//! The points of one bucket are one run of the kernel `accumulate`, so its sum stays in the tiles and no two additions
//! ever meet at a bucket. The kernel `aggregate` then weights runs of consecutive buckets. That leaves the host a few
//! additions for each such run, and the doublings between windows.

use std::ops::Range;

use ark_ff::{AdditiveGroup, PrimeField};
use mpcc_aie_emit::plan::MsmKernels;
use mpcc_aie_emit::timing::RUN_LENGTH;
use mpcc_algebra::curve::{Fq, Fr, Point, Scalar};
use rayon::prelude::*;
use zeroize::Zeroizing;

use crate::Error;
use crate::codec::{CoordinateCodec, Table};
use crate::edwards::{self, Extended};
use crate::tiles::Tiles;

/// A longer MSM is a sum of MSMs of this many points, whose limbs take about 60 MB.
const MOST_POINTS: usize = 1 << 18;

/// Windows go to the array together until they have about this many digits.
const DIGITS_AT_ONCE: usize = 1 << 20;

/// A fuller bucket is cut into several runs, so that equal scalars still spread over the array.
const LONGEST_RUN: usize = 8 * RUN_LENGTH;

/// The most buckets in a run of `aggregate`, as a power of two.
const SEGMENT_BITS: usize = 5;

pub fn run(tiles: &Tiles, kernels: MsmKernels, points: &[Point], scalars: &[Scalar]) -> Result<Point, Error> {
    let codec = CoordinateCodec::new(tiles.arithmetic(kernels.accumulate));
    let with_negative = |points: &[Point]| edwards::stored(points).into_iter().map(|[a, b, c]| [a, b, c, -c]).collect();
    let mut total = Extended::ZERO;
    for (points, scalars) in points.chunks(MOST_POINTS).zip(scalars.chunks(MOST_POINTS)) {
        let msm = Msm {
            tiles,
            kernels,
            codec: &codec,
            points: codec.encode(points, with_negative),
            width: (points.len() / RUN_LENGTH).max(2).ilog2() as usize + 1,
        };
        total += msm.sum(scalars)?;
    }
    Ok(edwards::weierstrass(&[total])[0])
}

struct Msm<'a> {
    tiles: &'a Tiles,
    kernels: MsmKernels,
    codec: &'a CoordinateCodec<'a>,
    /// The fields of `Stored` for each point, and the last of them negated.
    points: Table,
    /// The bits of a window.
    width: usize,
}

/// A point's index times two, plus one if it is negated.
type Term = u32;

impl Msm<'_> {
    fn sum(&self, scalars: &[Scalar]) -> Result<Extended, Error> {
        // The top window has a spare bit for the carry that a negative digit leaves.
        let windows = (Fr::MODULUS_BIT_SIZE as usize + 1).div_ceil(self.width);
        let mut digits = Zeroizing::new(vec![0; scalars.len() * windows]);
        digits.par_chunks_mut(windows).zip(scalars).for_each(|(digits, &scalar)| self.recode(scalar, digits));

        let together = (DIGITS_AT_ONCE / scalars.len()).max(1);
        let mut sums = Vec::new();
        for first in (0..windows).step_by(together) {
            let buckets = self.accumulate(&digits, windows, first..windows.min(first + together))?;
            sums.extend(self.aggregate(&buckets)?);
        }
        Ok(sums.into_iter().rfold(Extended::ZERO, |higher, sum| shifted(higher, self.width) + sum))
    }

    /// Buckets in a window. The first is for the digit ±1.
    fn buckets(&self) -> usize {
        1 << (self.width - 1)
    }

    fn recode(&self, scalar: Scalar, digits: &mut [i16]) {
        let mut rest = Fr::from(scalar).into_bigint();
        let mut carry = 0;
        for digit in digits {
            let window = (rest.0[0] & ((1 << self.width) - 1)) as i16 + carry;
            carry = i16::from(window as usize > self.buckets());
            *digit = window - (carry << self.width);
            rest >>= self.width as u32;
        }
    }

    /// The sum of each bucket of some windows. A scalar has `stride` digits.
    fn accumulate(&self, digits: &[i16], stride: usize, windows: Range<usize>) -> Result<Vec<Extended>, Error> {
        let terms = digits.chunks(stride).enumerate().flat_map(|(point, digits)| {
            let nonzero = digits[windows.clone()].iter().enumerate().filter(|&(_, &digit)| digit != 0);
            nonzero.map(move |(window, &digit)| {
                let bucket = window * self.buckets() + usize::from(digit.unsigned_abs()) - 1;
                (bucket, 2 * point as Term + Term::from(digit < 0))
            })
        });
        let (sorted, starts) = sort(terms, windows.len() * self.buckets());
        let runs: Vec<(usize, &[Term])> = (starts.windows(2).enumerate())
            .flat_map(|(bucket, ends)| sorted[ends[0]..ends[1]].chunks(LONGEST_RUN).map(move |run| (bucket, run)))
            .collect();

        let lengths: Vec<usize> = runs.iter().map(|(_, run)| run.len()).collect();
        let identity = self.codec.encode(&[Point::IDENTITY], edwards::stored);
        let sums = self.tiles.run(self.kernels.accumulate, &lengths, &identity, |run, step, input| {
            let term = runs[run].1[step] as usize;
            // Negating a point swaps y - x and y + x.
            self.points.get(term / 2, [[0, 1, 2], [1, 0, 3]][term % 2][input])
        })?;

        let mut buckets: Vec<Option<Extended>> = vec![None; starts.len() - 1];
        for (&(bucket, _), sum) in runs.iter().zip(self.results(&sums, 0)) {
            buckets[bucket] = Some(buckets[bucket].map_or(sum, |earlier| earlier + sum));
        }
        Ok(buckets.into_iter().map(Option::unwrap_or_default).collect())
    }

    /// For each window, the sum of its buckets times their digits.
    fn aggregate(&self, buckets: &[Extended]) -> Result<Vec<Extended>, Error> {
        let segment_bits = SEGMENT_BITS.min(self.width - 1);
        let segment = 1 << segment_bits;
        let fields = |points: &[Extended]| points.iter().map(edwards::fields).collect::<Vec<[Fq; 4]>>();
        let (table, identity) = (self.codec.encode(buckets, fields), self.codec.encode(&[Extended::ZERO], fields));
        let operand = |run: usize, step: usize, input| table.get((run + 1) * segment - 1 - step, input);
        let sums =
            self.tiles.run(self.kernels.aggregate, &vec![segment; buckets.len() / segment], &identity, operand)?;

        // The lowest bucket of a window's segment s has the digit 1 + s × segment, and `weighted` counts from there.
        let segments: Vec<_> = self.results(&sums, 0).into_iter().zip(self.results(&sums, 1)).collect();
        let window = |segments: &[(Extended, Extended)]| {
            let [mut plain, mut by_segment, mut within] = [Extended::ZERO; 3];
            for (sum, weighted) in segments.iter().rev() {
                by_segment += plain;
                plain += sum;
                within += weighted;
            }
            shifted(by_segment, segment_bits) + plain + within
        };
        Ok(segments.par_chunks(self.buckets() / segment).map(window).collect())
    }

    /// The `index`th point of each row.
    fn results(&self, table: &Table, index: usize) -> Vec<Extended> {
        self.codec.decode(table, 4 * index, |rows| rows.into_iter().map(edwards::from_fields).collect())
    }
}

/// A counting sort. It gives the terms bucket by bucket, and where each bucket starts and the last one ends.
fn sort(terms: impl Iterator<Item = (usize, Term)> + Clone, buckets: usize) -> (Zeroizing<Vec<Term>>, Vec<usize>) {
    let mut starts = vec![0; buckets + 1];
    terms.clone().for_each(|(bucket, _)| starts[bucket] += 1);
    (0..buckets).for_each(|bucket| starts[bucket + 1] += starts[bucket]);
    let mut sorted = Zeroizing::new(vec![0; starts[buckets]]);
    for (bucket, term) in terms {
        starts[bucket] -= 1;
        sorted[starts[bucket]] = term;
    }
    (sorted, starts)
}

fn shifted(point: Extended, bits: usize) -> Extended {
    (0..bits).fold(point, |point, _| point.double())
}
