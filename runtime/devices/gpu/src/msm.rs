//! Pippenger's method on the device.
//!
//! A counting sort puts the points in buckets. The host sees the buckets' sizes and cuts the full ones into runs, so
//! that no thread has much more to add than another, however skewed the scalars. Each part of the points has a stream
//! of its own, and travels while the one before is added.

use ark_ff::AdditiveGroup;
use mpcc_algebra::curve::{G1Affine, G1Projective, Point, Scalar};
use mpcc_algebra::shares::blocks;

use crate::circuit::PROJECTIVE;
use crate::device::{Array, Device, launch};
use crate::{Gpu, Result};

/// A scalar's bits, and one for the carry out of its signed digits.
const BITS: usize = 254;
/// More than all arrays of a part take for each of its points, buckets included.
const BYTES_PER_POINT: usize = 2048;
/// The most points that one thread adds, and the most buckets that one weighs.
const RUN: usize = 64;
const GROUP: usize = 8;

impl Gpu {
    pub(crate) fn pippenger(&self, points: &[Point], scalars: &[Scalar]) -> Result<Point> {
        assert_eq!(points.len(), scalars.len());
        let mut device = self.device()?;
        let size = (4 * self.options.tile).min(device.budget / BYTES_PER_POINT).max(1);
        let width = (size.min(points.len()).max(1).ilog2() as usize).saturating_sub(4).clamp(4, 16);
        let mut start = |part: std::ops::Range<usize>| {
            let stream = device.next_stream();
            Ok((stream, device.window_sums(stream, &points[part.clone()], &scalars[part], width)?))
        };
        let parts: Vec<_> = blocks(points.len(), size).map(&mut start).collect::<Result<_>>()?;
        let parts: Vec<Vec<Point>> =
            parts.iter().map(|(stream, sums)| device.download(*stream, sums)).collect::<Result<_>>()?;

        let mut sum = G1Projective::ZERO;
        for window in (0..BITS.div_ceil(width)).rev() {
            (0..width).for_each(|_| sum = sum.double());
            parts.iter().for_each(|sums| sum += G1Affine::from(sums[window]));
        }
        Ok(sum.into())
    }
}

impl Device {
    /// For each window of `width` bits, the sum of the points times their digits.
    fn window_sums(&mut self, stream: usize, points: &[Point], scalars: &[Scalar], width: usize) -> Result<Array> {
        let (len, windows) = (points.len(), BITS.div_ceil(width));
        let buckets = windows << (width - 1);
        let points = self.upload(stream, bytemuck::cast_slice(points))?;
        let scalars = self.upload(stream, bytemuck::cast_slice(scalars))?;
        let counts = self.array(buckets * size_of::<u32>());
        self.clear(stream, &counts)?;
        launch!(self, stream, SortDigits, len; &counts, 0, &points, &scalars, width, windows)?;
        let counts: Vec<u32> = self.download(stream, &counts)?;

        let starts: Vec<u32> =
            counts.iter().scan(0, |end, &count| Some(std::mem::replace(end, *end + count))).collect();
        let (cursors, entries) = (self.upload(stream, bytemuck::cast_slice(&starts))?, self.array(4 * len * windows));
        launch!(self, stream, SortDigits, len; &cursors, &entries, &points, &scalars, width, windows)?;
        let (borders, counts) = runs(&counts);
        let (threads, borders) = (borders.len() - 1, self.upload(stream, bytemuck::cast_slice(&borders))?);
        let sums = self.array(threads * PROJECTIVE);
        launch!(self, stream, SumEntries, threads; &sums, &borders, &entries, &points)?;
        let sums = self.sum_each(stream, sums, counts)?;

        let weighted = self.array(buckets / GROUP * PROJECTIVE);
        launch!(self, stream, WeighBuckets, buckets / GROUP; &weighted, &sums, width, GROUP)?;
        let totals = self.sum_each(stream, weighted, vec![(buckets / GROUP / windows) as u32; windows])?;
        self.flatten(stream, &totals, windows)
    }

    /// The sums of consecutive points, `counts` at a time.
    fn sum_each(&mut self, stream: usize, mut points: Array, mut counts: Vec<u32>) -> Result<Array> {
        while counts.iter().any(|&count| count > 1) {
            let borders;
            (borders, counts) = runs(&counts);
            let (threads, borders) = (borders.len() - 1, self.upload(stream, bytemuck::cast_slice(&borders))?);
            let sums = self.array(threads * PROJECTIVE);
            launch!(self, stream, SumPoints, threads; &sums, &borders, &points)?;
            points = sums;
        }
        Ok(points)
    }
}

/// Cuts lists of these lengths into even runs, at least one each. It gives their borders, and how many each list has.
fn runs(lengths: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let (mut borders, mut start) = (vec![0], 0);
    let cut = |&length: &u32| {
        let count = length.div_ceil(RUN as u32).max(1);
        borders.extend((1..=count).map(|run| start + (u64::from(length) * u64::from(run) / u64::from(count)) as u32));
        start += length;
        count
    };
    let counts = lengths.iter().map(cut).collect();
    (borders, counts)
}
