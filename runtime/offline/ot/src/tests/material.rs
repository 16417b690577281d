//! What honest parties make is what a dealer would.

use std::collections::HashSet;
use std::num::Wrapping;
use std::sync::Arc;

use ark_bls12_377::Fr;
use ark_ff::{BigInt, PrimeField};
use mpcc_algebra::shares::{Dimensions, Ring, View};
use mpcc_preprocessing::{Lot, MaskKind, MaskView, Request, Sample, Secrets, Stock, Supply};

use super::{mesh, together, untouched};
use crate::OtSource;
use crate::element::{Binary, Wide};

/// Every party's part of an answer. Its methods give the values of a part, once its MACs have been checked.
struct Answer(Vec<(Arc<Secrets>, Lot)>);

impl Answer {
    fn sum<T: Sample>(&self, read: impl Fn(&Secrets, &Lot) -> Vec<T>) -> Vec<T> {
        let add = |sums: Vec<T>, terms: Vec<T>| sums.into_iter().zip(terms).map(|(a, b)| a.plus(b)).collect();
        self.0.iter().map(|(secrets, lot)| read(secrets, lot)).reduce(add).unwrap()
    }

    fn check_ring(&self, part: usize, values: &[Ring]) {
        let key = self.sum(|secrets, _| vec![Wrapping(u128::from(secrets.keys.ring))])[0];
        assert!(values.iter().map(|value| value * key).eq(self.sum::<Ring>(|_, lot| lot.macs(part))));
    }

    fn check_field(&self, part: usize, values: &[Fr]) {
        let key = self.sum(|secrets, _| vec![secrets.keys.field])[0];
        assert!(values.iter().map(|value| key * value).eq(self.sum::<Fr>(|_, lot| lot.macs(part))));
    }

    fn check_bits(&self, part: usize, words: &[u64], width: u8) {
        let key = self.sum(|secrets, _| vec![secrets.keys.bits])[0];
        let macs = words.iter().flat_map(|word| (0..width).map(move |bit| (word >> bit & 1) * key));
        assert!(macs.eq(self.sum::<u64>(|_, lot| lot.macs(part))));
    }

    fn ring(&self, part: usize) -> Vec<Ring> {
        let values = self.sum(|_, lot| lot.values(part));
        self.check_ring(part, &values);
        values
    }

    fn field(&self, part: usize) -> Vec<Fr> {
        let values = self.sum(|_, lot| lot.values(part));
        self.check_field(part, &values);
        values
    }

    fn words(&self, part: usize, width: u8) -> Vec<u64> {
        let words = self.sum(|_, lot| lot.bits(part, width).values);
        self.check_bits(part, &words, width);
        words
    }

    fn binary(&self, part: usize) -> Vec<u64> {
        let (words, key) = (self.sum(|_, lot| lot.values(part)), self.sum(|secrets, _| vec![secrets.keys.bits])[0]);
        assert!(words.iter().map(|&word| (Binary(word) * Binary(key)).0).eq(self.sum::<u64>(|_, lot| lot.macs(part))));
        words
    }

    /// A mask's values at all positions of a view.
    fn mask(&self, of: &MaskView) -> Vec<Ring> {
        let holders = self.0.iter().enumerate().filter(|(party, _)| of.mask.kind.is_held_by(*party));
        let shares: Vec<_> = holders.map(|(_, (secrets, _))| of.ring(secrets, 0..of.view.len())).collect();
        (0..of.view.len()).map(|at| shares.iter().map(|shares| shares[at]).sum()).collect()
    }
}

/// The requests that `ask` makes, with their answers.
fn answers(parties: usize, ask: impl Fn(&mut Supply) -> Vec<Request> + Sync) -> Vec<(Request, Answer)> {
    let mut all = together(mesh(parties, untouched), |party, links| {
        let mut supply = Supply::new(Box::new(OtSource::connect(party, links).unwrap()));
        let requests = ask(&mut supply);
        let answer = |request: Request| {
            let ticket = supply.order(request.clone()).unwrap();
            (request, (supply.secrets(), supply.take(ticket).unwrap()))
        };
        requests.into_iter().map(answer).collect::<Vec<_>>().into_iter()
    });
    let mut next = || all.iter_mut().map(Iterator::next).collect::<Option<(Vec<_>, Vec<_>)>>();
    std::iter::from_fn(|| next().map(|(mut requests, parts)| (requests.remove(0), Answer(parts)))).collect()
}

fn low(values: Vec<Ring>) -> Vec<u64> {
    values.into_iter().map(|value| value.0 as u64).collect()
}

/// Each of these bits takes both values, which fails by chance less than once in 2^40.
fn assert_varied(values: impl IntoIterator<Item = u128>, bits: u128) {
    let (ones, zeros) = values.into_iter().fold((0, 0), |(ones, zeros), value| (ones | value, zeros | !value));
    assert_eq!((ones, zeros & bits), (bits, bits));
}

fn assert_distinct(values: &[Fr]) {
    assert_eq!(values.iter().collect::<HashSet<_>>().len(), values.len());
}

fn verify(stock: Stock, count: usize, answer: &Answer) {
    let wide = |words: &[u64]| words.iter().map(|&word| u128::from(word)).collect::<Vec<_>>();
    match stock {
        Stock::RingTriple => {
            let [a, b, c] = [0, 1, 2].map(|part| answer.ring(part));
            assert_eq!(low(a.iter().zip(&b).map(|(a, b)| a * b).collect()), low(c));
            [a, b].into_iter().for_each(|values| assert_varied(values.iter().map(|value| value.0), u128::MAX));
        }
        Stock::BitTriples => {
            let [a, b, c] = [answer.binary(0), answer.binary(1), answer.words(2, 64)];
            assert!(c.len() == count && a.iter().zip(&b).map(|(a, b)| a & b).eq(c));
            [a, b].into_iter().for_each(|lanes| assert_varied(wide(&lanes), u64::MAX.into()));
        }
        Stock::EdaBit(width) => {
            let words = answer.words(0, width);
            assert_eq!((words.len(), &words), (count, &low(answer.ring(1))));
            assert_varied(wide(&words), (1 << width) - 1);
        }
        Stock::Blind(width) => {
            assert_varied(answer.ring(0).iter().map(|value| value.0), u128::MAX << width);
            assert_varied(answer.0[0].1.values::<Ring>(0).iter().map(|share| share.0), u128::MAX);
        }
        Stock::FieldTriple => {
            let [a, b, c] = [0, 1, 2].map(|part| answer.field(part));
            assert!(c.len() == count && a.iter().zip(&b).map(|(a, b)| a * b).eq(c));
            assert_distinct(&[a, b].concat());
        }
        Stock::FieldRandom => assert_distinct(&answer.field(0)),
        Stock::FieldZero => {
            assert_eq!(answer.field(0), vec![Fr::from(0); count]);
            assert_distinct(&answer.0[0].1.values(0));
        }
        Stock::FieldDaBit => {
            let bits = answer.words(0, 1);
            assert!(bits.iter().map(|&bit| Fr::from(bit)).eq(answer.field(1)));
            assert_varied(wide(&bits), 1);
        }
        Stock::FieldEdaBit => {
            let (limbs, values) = (answer.words(0, 64), answer.field(1));
            assert!(limbs.as_chunks().0.iter().map(|&limbs| BigInt(limbs)).eq(values.iter().map(|x| x.into_bigint())));
            assert_eq!(values.len(), count);
            assert_distinct(&values);
        }
    }
}

fn check_stocks(parties: usize, stocks: &[(Stock, usize)]) {
    let ask = |_: &mut Supply| stocks.iter().map(|&(stock, count)| Request::Stock { stock, count }).collect();
    let answers = answers(parties, ask);
    assert_eq!(answers.len(), stocks.len());
    stocks.iter().zip(answers).for_each(|(&(stock, count), (_, answer))| verify(stock, count, &answer));
}

#[test]
fn every_stock_is_right() {
    use Stock::*;
    let stocks =
        [RingTriple, BitTriples, Blind(0), Blind(9), Blind(64), FieldTriple, FieldRandom, FieldZero, FieldDaBit];
    let stocks = stocks.into_iter().chain([1, 2, 32, 63, 64].map(EdaBit)).map(|stock| (stock, 51)).collect::<Vec<_>>();
    check_stocks(2, &stocks);
    check_stocks(3, &[(EdaBit(63), 51), (Blind(9), 51), (FieldDaBit, 51), (FieldZero, 51)]);
    check_stocks(5, &[(EdaBit(64), 51), (BitTriples, 51)]);
}

#[test]
fn scalars_come_with_their_bits() {
    check_stocks(2, &[(Stock::FieldEdaBit, 2)]);
}

#[test]
fn large_requests_span_batches() {
    check_stocks(2, &[(Stock::RingTriple, 300), (Stock::BitTriples, 560), (Stock::EdaBit(64), 2100)]);
}

#[test]
fn masks_keep_their_macs_and_multiply() {
    let ask = |supply: &mut Supply| {
        let kinds = [MaskKind::Words { owner: 1, narrow: true }, MaskKind::Shared, MaskKind::Field { owner: 2 }];
        let [owned, shared, field] = kinds.map(|kind| supply.mask(kind, 300).unwrap());
        let left = MaskView { mask: owned, view: View::new(290, [(4, -1), (3, -20)]) };
        let right = MaskView { mask: shared, view: View::range(7..31) };
        let macs = [left.clone(), owned.whole(), shared.whole(), field.whole()];
        let macs = macs.map(|of| Request::Macs { positions: 0..of.view.len(), of });
        let dimensions = Dimensions { batch: 2, m: 2, k: 3, n: 4 };
        [&macs[..], &[Request::Product { left, right, dimensions, narrow: false }]].concat()
    };
    for (request, answer) in answers(3, ask) {
        match request {
            Request::Macs { of, positions } if matches!(of.mask.kind, MaskKind::Field { .. }) => {
                answer.check_field(0, &of.read(&answer.0[2].0, positions));
            }
            Request::Macs { of, .. } => answer.check_ring(0, &answer.mask(&of)),
            Request::Product { left, right, .. } => {
                let (left, right) = (answer.mask(&left), answer.mask(&right));
                let entry =
                    |at: usize| (0..3).map(|l| left[at / 4 * 3 + l] * right[at / 8 * 12 + l * 4 + at % 4]).sum();
                assert_eq!(low(answer.ring(0)), low((0..16).map(entry).collect()));
            }
            Request::Stock { .. } => unreachable!("none was asked for"),
        }
    }
}

#[test]
fn wide_arithmetic_carries_through_every_limb() {
    let (one, all) = (Wide::from(1), Wide([u64::MAX; 3]));
    assert!(all + one == Wide::default() && Wide::default() - one == all && all * all == one);
    assert!(Wide([u64::MAX, 0, 0]) * Wide([u64::MAX, u64::MAX, 0]) == Wide([1, u64::MAX, u64::MAX - 1]));
}
