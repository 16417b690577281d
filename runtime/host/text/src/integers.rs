//! Decimal integers.
//!
//! Reading a weight matrix can cost more than multiplying by it, so there are two paths. [`exact`] defines what is
//! accepted. [`read_buffered`] takes the ordinary words before it: it finds all words of 64 bytes at once, from a bit
//! mask of the white space, and converts eight digits at a time within a `u64`. It stops at any word that it cannot
//! convert, which then goes to `exact`.

use std::fmt;
use std::num::IntErrorKind;

use mpcc_abi::Element;

use crate::error::{Cause, Flaw};
use crate::scanner::{Scanner, is_space};
use crate::whole;
use crate::words::Words;

/// The bytes that one mask covers.
const WINDOW: usize = 64;

/// A window, and room to load eight bytes from anywhere in it.
type Padded = [u8; WINDOW + 8];

/// 1 in every byte.
const ONES: u64 = u64::MAX / 255;

/// The values of an integer type.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    /// The magnitude of the lowest value.
    below: u64,
    above: u64,
}

impl Range {
    pub(crate) fn of(element: Element) -> Self {
        let all = u64::MAX >> (64 - 8 * element.size());
        match element {
            Element::Bool => Self { below: 0, above: 1 },
            Element::I8 | Element::I16 | Element::I32 | Element::I64 => Self { below: all / 2 + 1, above: all / 2 },
            _ => Self { below: 0, above: all },
        }
    }

    /// The two's complement of a value, if it is in range.
    fn encode(self, negative: bool, magnitude: u64) -> Option<u64> {
        let sign = u64::from(negative).wrapping_neg();
        let limit = std::hint::select_unpredictable(negative, self.below, self.above);
        (magnitude <= limit).then_some((magnitude ^ sign).wrapping_sub(sign))
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} to {}", -i128::from(self.below), self.above)
    }
}

/// Fills `out` with integers of `SIZE` bytes.
pub(crate) fn read<const SIZE: usize>(scanner: &mut Scanner, element: Element, out: &mut [u8]) -> Result<(), Cause> {
    let mut slots = out.as_chunks_mut::<SIZE>().0;
    loop {
        let (bytes, words) = read_buffered(scanner.buffered(), Range::of(element), slots);
        scanner.consume(bytes, words);
        let Some((slot, rest)) = slots[words..].split_first_mut() else { return Ok(()) };
        store(slot, scanner.parse(|word| exact(word, element))?);
        slots = rest;
    }
}

pub(crate) fn exact(word: &[u8], element: Element) -> Result<u64, Flaw> {
    let word = whole::plain(word)?;
    let text = str::from_utf8(&word).map_err(|_| Flaw::NotNumber)?;
    match text.parse::<i128>() {
        Ok(value) => fit(value, element),
        Err(error) if matches!(error.kind(), IntErrorKind::PosOverflow | IntErrorKind::NegOverflow) => {
            Err(Flaw::OutOfRange(element))
        }
        Err(_) => Err(Flaw::NotInteger(element)),
    }
}

/// The two's complement of a value that must be of this type.
pub(crate) fn fit(value: i128, element: Element) -> Result<u64, Flaw> {
    let magnitude = u64::try_from(value.unsigned_abs()).ok();
    magnitude.and_then(|magnitude| Range::of(element).encode(value < 0, magnitude)).ok_or(Flaw::OutOfRange(element))
}

/// Converts leading words of `text` into `slots`, and returns how many bytes and words that took.
fn read_buffered<const SIZE: usize>(text: &[u8], range: Range, slots: &mut [[u8; SIZE]]) -> (usize, usize) {
    let (mut position, mut words) = (0, 0);
    while let Some(window) = text[position..].first_chunk()
        && words < slots.len()
    {
        let spaces = space_mask(window);
        let after_word_byte = !spaces << 1;
        let (mut starts, mut ends) = (!spaces & !after_word_byte, spaces & after_word_byte);
        if ends == 0 {
            break;
        }
        let next_position = position + ends.ilog2() as usize;
        while ends != 0 {
            let (start, end) = (starts.trailing_zeros() as usize % WINDOW, ends.trailing_zeros() as usize);
            let (Some(slot), Some(value)) = (slots.get_mut(words), convert(window, start, end, range)) else {
                return (position + start, words);
            };
            store(slot, value);
            words += 1;
            starts &= starts - 1;
            ends &= ends - 1;
        }
        position = next_position;
    }
    (position, words)
}

/// Bit `i` says whether byte `i` is white space.
#[inline(always)]
fn space_mask(window: &Padded) -> u64 {
    let flags: [u8; WINDOW] = std::array::from_fn(|i| is_space(window[i]).into());
    // The product moves the flag in byte `i` to bit `56 + i`, and no two of its terms meet.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rev().fold(0, |mask, eight| mask << 8 | gather(eight))
}

/// The value of `window[start..end]`, if that is digits after an optional minus and in range.
#[inline(always)]
fn convert(window: &Padded, start: usize, end: usize, range: Range) -> Option<u64> {
    let load = |at: usize| u64::from_le_bytes(*window[at..].first_chunk().expect("padding")) ^ (ONES * 0x30);
    let negative = window[start] == b'-';
    let first = start + usize::from(negative);
    if first == end {
        return None;
    }
    // The first group has one to eight digits; the shift drops what follows it and supplies leading zeros.
    let missing = first.wrapping_sub(end) % 8;
    let mut magnitude = eight_digits(load(first) << (8 * missing))?;
    let mut at = first + 8 - missing;
    while at < end {
        magnitude = magnitude.checked_mul(100_000_000)?.checked_add(eight_digits(load(at))?)?;
        at += 8;
    }
    range.encode(negative, magnitude)
}

/// The number whose digits are these bytes, the lowest byte first; `None` if one is above 9.
#[inline(always)]
fn eight_digits(digits: u64) -> Option<u64> {
    if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
}

#[inline(always)]
pub(crate) fn store(slot: &mut [u8], value: u64) {
    slot.copy_from_slice(&value.to_le_bytes()[..slot.len()]);
}
