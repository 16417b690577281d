//! How to cut an MSM into windows and tasks.

use std::ops::Range;

use crate::msm::add::Operand;

/// The widest window. Its buckets take 6 MB.
const MAX_WIDTH: u32 = 17;

/// Windows share a task up to about this many buckets, so that its batches are full.
const TASK_BUCKETS: usize = 1 << 13;

/// What a bucket costs beyond the additions of its points, in additions: it saves one and needs two, and some upkeep.
const BUCKET_COST: usize = 2;

/// Windows of nearly equal width over the scalars' bits, and parts of nearly equal length over the points.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    points: usize,
    bits: u32,
    windows: u32,
    parts: usize,
    threads: usize,
}

/// Work for one thread.
pub(crate) struct Task {
    pub points: Range<usize>,
    pub windows: Range<u32>,
}

impl Plan {
    /// The plan with the fewest additions on the busiest thread.
    pub(crate) fn new(points: usize, bits: u32, threads: usize) -> Self {
        let fewest_parts = points.div_ceil(Operand::LIMIT);
        let with_windows = |windows| {
            (fewest_parts..fewest_parts + threads).map(move |parts| Self { points, bits, windows, parts, threads })
        };
        (bits.div_ceil(MAX_WIDTH)..=bits)
            .flat_map(with_windows)
            .min_by_key(Self::cost)
            .expect("there is at least one bit")
    }

    pub(crate) fn windows(&self) -> u32 {
        self.windows
    }

    /// The bits of a scalar that make this window's digit.
    pub(crate) fn bits_of(&self, window: u32) -> Range<u32> {
        window * self.bits / self.windows..(window + 1) * self.bits / self.windows
    }

    pub(crate) fn tasks(&self) -> Vec<Task> {
        let windows = self.windows as usize;
        let groups =
            (self.buckets() / TASK_BUCKETS).max(1).next_multiple_of(self.threads.div_ceil(self.parts)).min(windows);
        let task = |index: usize| {
            let (part, group) = (index / groups, index % groups);
            Task {
                points: part * self.points / self.parts..(part + 1) * self.points / self.parts,
                windows: (group * windows / groups) as u32..((group + 1) * windows / groups) as u32,
            }
        };
        (0..self.parts * groups).map(task).collect()
    }

    /// Signed digits halve a window's buckets.
    fn buckets(&self) -> usize {
        ((self.windows + self.bits % self.windows) as usize) << (self.bits / self.windows - 1)
    }

    fn cost(&self) -> usize {
        let windows = self.windows as usize;
        (windows * self.parts).div_ceil(self.threads)
            * (self.points / self.parts + BUCKET_COST * self.buckets() / windows)
    }
}
