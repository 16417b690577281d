//! A hash of everything that decides what a window does, for the parties to compare before they run it.
//!
//! It covers operations, shapes, operands' serial numbers and public operands. Addresses never get this far. An
//! operand may be one party's own data, which trying values would recover from the hash, so the hash is never sent.

use std::hash::{Hash, Hasher};

use crate::Node;
use crate::op::Pending;
use crate::schedule::Window;

impl Window {
    /// Drops the operations whose results nothing refers to. It gives how many exchanges the others take, and their
    /// hash, from the same pass because a window is far larger than a cache.
    pub(crate) fn prune(&mut self, program: &[u8; 32], purpose: impl Hash) -> (usize, [u8; 32]) {
        let mut state = Digest { hasher: blake3::Hasher::new_derive_key("mpcc 1 operations"), buffer: Vec::new() };
        (program, purpose, self.levels.len()).hash(&mut state);
        let mut depth = 0;
        for level in self.levels.iter_mut().rev() {
            let mut any_dead = false;
            for Pending { op, operands, result, .. } in level.pending.iter_mut().rev() {
                if result.is_unused() {
                    operands.clear();
                    any_dead = true;
                } else {
                    depth = depth.max(result.level());
                    (true, &op, &operands, result.serial(), result.len()).hash(&mut state);
                }
            }
            false.hash(&mut state);
            if any_dead {
                level.pending.retain(|pending| !pending.result.is_unused());
            }
        }
        self.tapes.retain(|tape| !tape.result.is_unused());
        for tape in &self.tapes {
            (tape.owner, tape.width, &tape.result, tape.result.len()).hash(&mut state);
        }
        (depth.max(u32::from(!self.tapes.is_empty())) as usize, state.hasher.update(&state.buffer).finalize().into())
    }
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.serial().hash(state);
        if let Some(words) = self.words() {
            words.hash(state);
        }
    }
}

/// Gathers small writes, since BLAKE3 is only fast on many kilobytes at once.
struct Digest {
    hasher: blake3::Hasher,
    buffer: Vec<u8>,
}

impl Hasher for Digest {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= 64 << 10 {
            self.hasher.update(&self.buffer);
            self.buffer.clear();
        }
    }

    /// Seven bits to a byte, since most numbers are small.
    #[inline]
    fn write_usize(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.buffer.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.buffer.push(number as u8);
    }

    fn finish(&self) -> u64 {
        unreachable!("the whole digest is read instead")
    }
}
