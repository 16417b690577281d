//! The MAC check that rides on a window's exchanges once too much is unchecked, with that limit lowered to one opening.

use std::num::Wrapping;

use mpcc_abi::Binary;
use mpcc_algebra::shares::Shares;
use mpcc_graph::Graph;
use mpcc_protocol::{Agreed, Error, Integers, Result, Session, Tasks};

use super::parties::{self, input, reveal};
use super::{FIRST_INPUT, TO_FIRST, flip, rounds_saved, tap};

/// 3 to the power `depth` + 1, by products that each take a level and open 32 bytes.
fn power(graph: &mut Graph, depth: usize, flushes: bool) -> Result<Vec<u64>> {
    graph.session().limit_unchecked(1);
    let x = input(graph, 0, 64, &[3]);
    let power = (0..depth).fold(x.clone(), |power, _| power.binary(graph, Binary::Mul, &x));
    if flushes {
        graph.flush()?;
    }
    reveal(graph, &power)
}

/// The depths put the end of the window at each exchange of a check that might start.
#[test]
fn every_opening_is_checked_wherever_the_window_ends() {
    for (depth, flushes) in (1..=10).flat_map(|depth| [(depth, false), (depth, true)]) {
        let program = |graph: &mut Graph, _| power(graph, depth, flushes);
        for outcome in parties::run(2 + depth % 2, |_, _, link| link, program) {
            assert_eq!(outcome.unwrap(), [3u64.pow(depth as u32 + 1)]);
        }
        for level in 0..depth {
            // After the comparison, party 1 sends one message for each level. It is a product's openings, then a check's
            // commitment if one starts there; and else what the check has to say, then the openings.
            let wire = |from, to, link| {
                let mut sent = 0;
                tap(link, move |_, bytes| {
                    if (from, to) == TO_FIRST && sent == 2 + level {
                        let at = if level % 4 == 1 { 0 } else { bytes.len() - 32 };
                        bytes[at] ^= 1;
                    }
                    sent += 1;
                })
            };
            let outcome = parties::run(2, wire, program).remove(0);
            assert!(matches!(outcome, Err(Error::MacCheck)), "{level} of {depth}: {outcome:?}");
        }
    }
}

#[test]
fn tampering_is_caught_in_the_middle_of_a_window() {
    // The check takes the first opening along with the second, and has its verdict with the fifth.
    let later = 20 - 5 + 3 + super::REVEAL_ROUNDS;
    assert_eq!(rounds_saved(FIRST_INPUT, |graph| power(graph, 20, false)), later);
}

/// Makes one product, and then that many exchanges of a check, as a scheduler would that counted on more to come.
fn miscounted(session: &Session, exchanges: usize) -> Result<Agreed> {
    session.limit_unchecked(1);
    let (agreed, x) = (session.agree(&[0; 32])?, Shares { values: vec![Wrapping(0)], macs: vec![Wrapping(0)] });
    let mut tasks = Tasks::new(session);
    tasks.spawn(async { session.multiply(Integers { width: 64 }, x.borrow(), x.borrow()).await.map(drop) })?;
    (0..=exchanges).try_for_each(|_| tasks.exchange(usize::MAX))?;
    Ok(agreed)
}

type Step = fn(&mut Session, Agreed) -> Result<()>;

const NEXT_STEPS: [Step; 4] = [
    |session, agreed| session.settle(agreed).map(drop),
    |session, agreed| session.carry_on(agreed),
    |session, _| session.agree(&[0; 32]).map(drop),
    |session, _| session.close(),
];

#[test]
fn nothing_follows_a_check_that_was_dropped() {
    for (exchanges, step) in (1..4).flat_map(|exchanges| NEXT_STEPS.map(|step| (exchanges, step))) {
        let program = |graph: &mut Graph, _| {
            let agreed = miscounted(graph.session(), exchanges)?;
            let outcome = step(graph.session_mut(), agreed);
            assert!(matches!(outcome, Err(Error::Unfinished)), "{exchanges}: {outcome:?}");
            outcome
        };
        parties::run(2, flip(FIRST_INPUT, |from, to| (from, to) == TO_FIRST), program);
    }
}

#[test]
fn a_check_that_gets_all_its_exchanges_gives_its_verdict() {
    for tampered in [false, true] {
        let program = |graph: &mut Graph, _| {
            miscounted(graph.session(), 4).and_then(|agreed| graph.session_mut().settle(agreed).map(drop))
        };
        let outcome =
            parties::run(2, flip(FIRST_INPUT, |from, to| tampered && (from, to) == TO_FIRST), program).remove(0);
        assert!(matches!((tampered, &outcome), (false, Ok(())) | (true, Err(Error::MacCheck))), "{outcome:?}");
    }
}

#[test]
fn nothing_follows_a_check_that_failed() {
    let program = |graph: &mut Graph, _| {
        assert!(matches!(power(graph, 1, false), Err(Error::MacCheck)));
        graph.publish(0, 0, &mut [1])
    };
    let outcomes = parties::run(2, flip(FIRST_INPUT, |from, to| (from, to) == TO_FIRST), program);
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Unfinished))), "{outcomes:?}");
}
