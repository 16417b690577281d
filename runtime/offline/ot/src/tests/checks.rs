//! For each check, a way of cheating that it is the one to catch. Party 1 cheats, and party 0 tells.

use ark_bls12_377::Fr;
use mpcc_abi::Status;
use mpcc_net::Link;
use mpcc_preprocessing::{Material, Request, Source, Stock};

use super::{connect, mesh, open_transfers, tap_one, together, untouched};
use crate::buckets::{self, CutAndChoose};
use crate::domain::Domain;
use crate::element::{Share, Wide};
use crate::network::Kind;
use crate::party::Party;
use crate::{Check, Error, OtSource, Result, base};

fn verdict<T>(
    parties: usize,
    base: base::Protocol,
    wire: impl Fn(usize, usize, Link) -> Link,
    play: impl Fn(&mut Party) -> Result<T> + Sync,
) -> Option<Check> {
    let outcomes = together(mesh(parties, wire), |party, links| play(&mut connect(party, links, base)?).map(drop));
    match outcomes.into_iter().next().unwrap() {
        Ok(()) => None,
        Err(Error::Caught(1, check) | Error::Failed(check)) => Some(check),
        Err(other) => panic!("{other}"),
    }
}

fn editing(
    kind: Kind,
    skipped: usize,
    edit: impl Fn(&mut Vec<u8>) + Copy + Send + 'static,
) -> impl Fn(usize, usize, Link) -> Link {
    move |from, to, link| if (from, to) == (1, 0) { tap_one(link, kind, skipped, edit) } else { link }
}

fn making(stock: Stock, count: usize) -> impl Fn(&mut Party) -> Result<()> {
    let request = Request::Stock { stock, count };
    move |party| party.stock(&mut Material::blank(party.secrets.clone(), &request), stock, count)
}

/// The verdict if one message of the making of a stock is edited.
fn edited(
    stock: Stock,
    kind: Kind,
    skipped: usize,
    edit: impl Fn(&mut Vec<u8>) + Copy + Send + 'static,
) -> Option<Check> {
    verdict(2, open_transfers, editing(kind, skipped, edit), making(stock, 8))
}

fn flip(at: usize) -> impl Fn(&mut Vec<u8>) + Copy {
    move |message| message[at] ^= 1
}

/// Changes many transfers, since each changed one goes unnoticed half the time.
fn flip_many(first: usize) -> impl Fn(&mut Vec<u8>) + Copy {
    move |message| message[first..].iter_mut().step_by(9).for_each(|byte| *byte ^= 1)
}

#[test]
fn a_message_out_of_turn() {
    for kind in [Kind::Challenge, Kind::Shares] {
        assert_eq!(edited(Stock::RingTriple, kind, 0, flip(0)), Some(Check::Turn));
    }
}

#[test]
fn an_invalid_point_scalar_or_bit() {
    let fill = |message: &mut Vec<u8>| message[1..].fill(0xff);
    let point = verdict(2, base::endemic, editing(Kind::BaseOt, 0, fill), making(Stock::Blind(0), 1));
    assert_eq!(point, Some(Check::Encoding));
    assert_eq!(edited(Stock::FieldRandom, Kind::Values, 0, fill), Some(Check::Encoding));
    assert_eq!(edited(Stock::BitTriples, Kind::Correlation, 0, fill), Some(Check::Encoding));
}

#[test]
fn a_broken_commitment() {
    assert_eq!(edited(Stock::Blind(0), Kind::Decommitment, 0, flip(20)), Some(Check::Commitment));
}

#[test]
fn a_broadcast_that_differs_between_listeners() {
    let outcome = verdict(3, open_transfers, editing(Kind::Shares, 0, flip(1)), making(Stock::Blind(0), 1));
    assert_eq!(outcome, Some(Check::Echo));
}

#[test]
fn an_inconsistent_tree() {
    let both_sums = |message: &mut Vec<u8>| [1, 17].into_iter().for_each(|at| message[at] ^= 1);
    assert_eq!(edited(Stock::Blind(0), Kind::Tree, 0, both_sums), Some(Check::Seeds));
}

#[test]
fn inconsistent_choices() {
    assert_eq!(edited(Stock::RingTriple, Kind::Choices, 0, flip_many(1)), Some(Check::Extension));
}

#[test]
fn values_that_differ_between_digits_of_the_key() {
    for stock in [Stock::Blind(0), Stock::RingTriple] {
        assert_eq!(edited(stock, Kind::Values, 0, flip_many(1)), Some(Check::Authentication));
    }
    let low_limbs = |message: &mut Vec<u8>| message[1..].iter_mut().step_by(32).for_each(|byte| *byte ^= 1);
    assert_eq!(edited(Stock::FieldRandom, Kind::Values, 0, low_limbs), Some(Check::Authentication));
}

#[test]
fn a_wrong_product() {
    assert_eq!(edited(Stock::RingTriple, Kind::Correlation, 0, flip_many(1)), Some(Check::Triple));
    let low_limbs = |message: &mut Vec<u8>| message[1..].iter_mut().step_by(32).for_each(|byte| *byte ^= 1);
    assert_eq!(edited(Stock::FieldTriple, Kind::Correlation, 0, low_limbs), Some(Check::Triple));
    for first in [1, 2] {
        assert_eq!(edited(Stock::BitTriples, Kind::Correlation, 0, flip_many(first)), Some(Check::And));
    }
}

/// An edaBit takes every kind of opening. In the ring the error is in the padding, where only a MAC can find it.
#[test]
fn a_wrong_opening() {
    let (bits, ring) = ((1, Check::BitOpening), (17, Check::Opening));
    let (of_bits, of_values) = ((1, Check::BitAuthentication), (1, Check::Authentication));
    let private = [of_bits, of_values, ring];
    let adder = [of_bits, bits, bits, bits, bits];
    let dabits = [of_bits, of_values, bits, of_values, ring, ring, ring, ring];
    for (skipped, (at, check)) in [&private[..], &adder, &dabits, &[bits]].concat().into_iter().enumerate() {
        assert_eq!(edited(Stock::EdaBit(3), Kind::Shares, skipped, flip(at)), Some(check), "opening {skipped}");
    }
}

/// The error is in the padding again. In turn: the sacrifice's two openings, the bucket's, and a product's.
#[test]
fn a_wrong_opening_for_a_triple() {
    for skipped in 1..=4 {
        let multiply = |party: &mut Party| party.multiply::<Wide>(&[Default::default()]);
        let outcome = verdict(2, open_transfers, editing(Kind::Shares, skipped, flip(17)), multiply);
        assert_eq!(outcome, Some(Check::Opening), "opening {skipped}");
    }
}

#[test]
fn a_wrong_opening_in_a_bucket_of_ands() {
    assert_eq!(edited(Stock::BitTriples, Kind::Shares, 1, flip(1)), Some(Check::BitOpening));
}

/// The openings for daBits and for triples of bits, and one for each bit of a scalar.
const BEFORE_VERDICT: usize = 7 + 2 + 253;

#[test]
fn a_wrong_verdict_on_a_scalar_that_is_too_large() {
    let flip = editing(Kind::Shares, BEFORE_VERDICT, flip(1));
    assert_eq!(verdict(2, open_transfers, flip, |party| party.field_edabits(1)), Some(Check::BitOpening));
}

/// The verdict would then tell the cheater a bit of the scalar, so party 0 must not send its share of it.
#[test]
fn a_wrong_opening_before_that_verdict() {
    let wire = |from, to, link| match from {
        0 => tap_one(link, Kind::Shares, BEFORE_VERDICT, |_| panic!("the verdict was opened")),
        _ => editing(Kind::Shares, BEFORE_VERDICT - 1, flip(1))(from, to, link),
    };
    assert_eq!(verdict(2, open_transfers, wire, |party| party.field_edabits(1)), Some(Check::BitOpening));
}

/// Party 1 adds 1 to the values that `wrong` picks.
fn shifted<D: Domain>(party: &Party, len: usize, value: D, wrong: impl Fn(usize) -> bool) -> Vec<D> {
    (0..len).map(|index| value + D::from(u64::from(party.net.party == 1 && wrong(index)))).collect()
}

/// Nothing, one kept item, one sacrificed item, and all items so that their errors cancel.
const CHEATS: [fn(usize) -> bool; 4] = [|_| false, |index| index == 3, |index| index == 30, |_| true];

#[test]
fn a_dabit_that_is_two_things() {
    fn verdicts<D: Domain>() -> [Option<Check>; 4] {
        let cut = CutAndChoose::new(10);
        let len = cut.kept + cut.sacrificed;
        CHEATS.map(|wrong| {
            verdict(2, open_transfers, untouched, |party| {
                let values = shifted(party, len, D::from(1), wrong);
                party.private_dabits(cut, &vec![u64::MAX; len.div_ceil(64)], &values)
            })
        })
    }
    let caught = Some(Check::DaBit);
    assert_eq!([verdicts::<Wide>(), verdicts::<Fr>()], [[None, caught, caught, caught]; 2]);
}

#[test]
fn an_edabit_that_its_bits_do_not_spell() {
    let cut = CutAndChoose::new(10);
    let len = cut.kept + cut.sacrificed;
    // The error lies just above the kept numbers' bits, and cancels in a sum.
    let error = |index: usize| if index < cut.kept { Wide::from(16) } else { Wide::default() - Wide::from(16) };
    let verdicts = CHEATS.map(|wrong| {
        verdict(2, open_transfers, untouched, |party| {
            let signs = shifted(party, len, Wide::default(), wrong).into_iter().enumerate();
            let values: Vec<Wide> = signs.map(|(index, sign)| Wide::from(11) + sign * error(index)).collect();
            party.private_edabits(cut, 4, &vec![11; len], &values)
        })
    });
    let caught = Some(Check::EdaBit);
    assert_eq!(verdicts, [None, caught, caught, caught]);
}

/// The cheater has learnt b in as many triples as are kept, which here means that it is zero.
#[test]
fn a_leaked_factor_does_not_survive_its_bucket() {
    let (count, size) = (16, buckets::leaky_triples(16));
    let outcome = verdict(2, open_transfers, untouched, |party| {
        let mut leaky = party.right_triples::<Wide>(count * size)?;
        leaky[..count].iter_mut().for_each(|triple| triple[1..].fill(Share::default()));
        let triples = party.combine(leaky, size)?;
        let (opened, _) = party.open(triples.as_flattened())?;
        let right = |&[a, b, c]: &[Wide; 3]| b != Wide::default() && (a * b).0[0] == c.0[0];
        assert!(triples.len() == count && opened.as_chunks().0.iter().all(right));
        Ok(())
    });
    assert_eq!(outcome, None);
}

#[test]
fn nothing_is_made_after_a_failure() {
    let outcomes = together(mesh(2, editing(Kind::Shares, 0, flip(1))), |party, links| {
        let mut source = OtSource::new(connect(party, links, open_transfers).unwrap());
        [Stock::Blind(0), Stock::FieldZero].map(|stock| {
            let ticket = source.order(Request::Stock { stock, count: 1 }).unwrap();
            source.take(ticket).err().map(|error| error.status())
        })
    });
    assert_eq!(outcomes, [[Some(Status::Cheating); 2]; 2]);
}
