//! Shifts a shared integer to the right, without taking it apart into bits.
//!
//! This is the truncation of Dalskov, Escudero and Keller (ePrint 2019/131) with edaBits as its mask (ePrint 2020/338).
//! The magnitude of x is below 2^62, so y = x + 2^62 is in [0, 2^63). The mask r = r₀ + 2^by r₁ + 2^63 r₂ is three edaBits
//! and uniform, and c = y + r is opened modulo 2^64. Without r₂ that sum cannot wrap, and its top bit is that of c, XOR
//! r₂. So its high part is linear in r₂, and ⌊y / 2^by⌋ is that part less r₁, less 1 if c mod 2^by < r₀.
//!
//! A larger x gives a result that means nothing, but c is uniform all the same.

use std::ops::Range;

use mpcc_algebra::shares::{Ring, Shares, SharesRef, blocks, low_bits};
use mpcc_circuits::Circuit;
use mpcc_preprocessing::kinds::EdaBit;
use mpcc_preprocessing::kinds::edabit::WithBits;

use super::widen::borrow;
use crate::binary::LANES;
use crate::domain::opening;
use crate::joint::{Joint, Operands, Outcome};
use crate::tasks::exchange;
use crate::wires::Wires;
use crate::{BitOperand, Domain, Integers, Local, Result, Session};

const WORDS: Integers = Integers { width: 64 };
const OFFSET: u64 = 1 << 62;

/// r₀, r₁ and r₂.
type Mask = [WithBits<Ring>; 3];

impl Session {
    /// ⌊x / 2^`by`⌋ for signed 64-bit integers, where `by` is 1 to 62. `borrow` is the circuit for c < r on `by` bits,
    /// and the shift takes two exchanges more than that. Without it there is one exchange, and a result may be 1 too high.
    async fn shift_right(&self, by: u8, borrow: Option<&Circuit>, x: SharesRef<'_, Ring>) -> Result<Shares<Ring>> {
        let local = &self.local;
        let supply = |range: Range<usize>| {
            let [low, high, top] = [by, 63 - by, 1].map(|bits| self.stock(EdaBit(bits), range.len()));
            Ok(([low?, high?, top?], self.stock(WORDS.blind_stock(), range.len())?, range))
        };
        let sent = self.send_all(blocks(x.len(), LANES).map(supply), |(mask, blinds, range): (Mask, _, _)| {
            let mut masked = Integers::blinds(&blinds);
            masked.add_at(0, x.slice(range));
            for (part, place) in mask.iter().zip([0, usize::from(by), 63]) {
                let placed = part.value.shares().borrow().map(|all| all.iter().map(|&it| it << place).collect());
                masked.add_at(0, placed.borrow());
            }
            Integers::add_public(local, &mut masked.values, &mut masked.macs, &[OFFSET]);
            (mask, [opening(WORDS, masked)])
        })?;
        exchange().await;

        let (mut shifted, mut loaded) = (Shares::with_capacity(x.len()), Vec::new());
        let unmask = |mask: Mask, [opened]: [Vec<u64>; 1]| {
            let wires = borrow.map(|circuit| {
                let low: Vec<u64> = opened.iter().map(|word| word & low_bits(by)).collect();
                let operands = [BitOperand::Public(&low), BitOperand::Secret(&mask[0].bits.shares())];
                Wires::load(circuit, &operands, 0..low.len())
            });
            (high_part(local, by, &opened, &mask), wires)
        };
        self.receive_all(WORDS, sent.into_iter().map(Ok), unmask, |(part, wires): (Shares<Ring>, _)| {
            shifted.append(part.borrow(), part.values.len());
            loaded.extend(wires);
            Ok(())
        })?;
        let Some(circuit) = borrow else { return Ok(shifted) };
        let borrows = self.compose::<Integers>(&self.run_layers(circuit, loaded).await?).await?;
        Ok(shifted.borrow().zip(borrows.borrow(), |high, borrow| high - borrow))
    }
}

/// The result, apart from what the low bits borrow.
fn high_part(local: &Local, by: u8, opened: &[u64], [_, high, top]: &Mask) -> Shares<Ring> {
    let (high, top, place) = (high.value.shares(), top.value.shares(), usize::from(63 - by));
    let combine = |high: &[Ring], top: &[Ring]| {
        let each = opened.iter().zip(high).zip(top);
        each.map(|((word, &high), &top)| ((if word >> 63 == 1 { -top } else { top }) << place) - high).collect()
    };
    let mut part = Shares { values: combine(&high.values, &top.values), macs: combine(&high.macs, &top.macs) };
    let public: Vec<u64> = opened.iter().map(|word| (word >> by).wrapping_sub(OFFSET >> by)).collect();
    Integers::add_public(local, &mut part.values, &mut part.macs, &public);
    part
}

/// Signed 64-bit integers below 2^62 in magnitude, shifted right. One that is not exact may be 1 too high.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShiftRight {
    pub by: u8,
    pub is_exact: bool,
}

impl Joint for ShiftRight {
    async fn run(self, session: &Session, operands: &(impl Operands + ?Sized)) -> Result<Outcome> {
        let borrow = self.is_exact.then(|| session.circuit(borrow(self.by)));
        session.shift_right(self.by, borrow.as_deref(), operands.shares(0).borrow()).await.map(Outcome::Shares)
    }

    fn bytes(self, session: &Session) -> usize {
        768 + if self.is_exact { session.lane_bytes(borrow(self.by)) } else { 0 }
    }
}
