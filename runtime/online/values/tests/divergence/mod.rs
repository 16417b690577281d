//! A value that differs between the parties stops the run, and nothing that leaves a party shows what it was.

use std::collections::HashSet;

use mpcc_abi::Binary;
use mpcc_graph::Graph;
use mpcc_protocol::{Error, Result};
use mpcc_values::Int;

use super::parties::{self, End, input, reveal};
use super::{FIRST_INPUT, Traffic, assert_all_stop, tap};

type Program = fn(&mut Graph, u64) -> Result<Vec<u64>>;

/// The value decides an operand, a circuit or a size, before each kind of thing that runs a window.
const PROGRAMS: [Program; 5] = [
    |graph, own| {
        let sum = combine(graph, Binary::Add, own);
        reveal(graph, &sum)
    },
    |graph, own| Ok(combine(graph, Binary::UDiv, own).reveal(graph, Some(1))?.unwrap_or_default()),
    |graph, own| {
        let _kept = combine(graph, Binary::And, own);
        graph.flush().map(|()| Vec::new())
    },
    |graph, own| {
        let _kept = input(graph, 0, 32, &vec![1; own as usize]);
        graph.publish(0, 0, &mut [1]).map(|()| Vec::new())
    },
    |graph, own| graph.publish(0, 0, &mut vec![1; own as usize]).map(|()| Vec::new()),
];

fn combine(graph: &mut Graph, op: Binary, constant: u64) -> Int {
    input(graph, 0, 32, &[1]).binary(graph, op, &Int::constant(constant, 32))
}

/// All that party 0 sends to party 1 and to the dealer, if it has the value `own` and the others have another.
fn traffic(parties: usize, program: Program, own: u64) -> [Vec<u8>; 2] {
    let sent = [(); 2].map(|()| Traffic::default());
    let wire = |from, to, link| match [End::Party(1), End::Dealer].iter().position(|&end| end == to) {
        Some(index) if from == End::Party(0) => {
            let sent = sent[index].clone();
            tap(link, move |_, bytes| sent.lock().unwrap().extend_from_slice(bytes))
        }
        _ => link,
    };
    let outcomes = parties::run(parties, wire, |graph, party| program(graph, if party == 0 { own } else { 100 }));
    for (party, outcome) in outcomes.iter().enumerate() {
        assert!(matches!(outcome, Err(Error::Diverged(other)) if *other == usize::from(party == 0)), "{outcome:?}");
    }
    assert_all_stop(&outcomes, "a value");
    sent.map(|sent| sent.lock().unwrap().clone())
}

/// Whatever an observer could compute from a guess at the value would be the same in two runs.
#[test]
fn the_traffic_is_no_function_of_the_value() {
    let mut seen = HashSet::new();
    for (parties, program) in [2, 3].into_iter().flat_map(|parties| PROGRAMS.map(|program| (parties, program))) {
        for own in [7, 7, 1024, 52_000] {
            let [to_peer, to_dealer] = traffic(parties, program, own);
            assert_eq!((to_peer.len(), to_dealer.len()), (FIRST_INPUT, 0));
            assert!(to_peer.windows(8).all(|bytes| seen.insert(bytes.to_vec())), "eight bytes came twice");
        }
    }
}

#[test]
fn a_party_that_ends_early_is_told_so_and_so_are_the_others() {
    for parties in [2, 3] {
        let program = |graph: &mut Graph, party| if party == 1 { Ok(Vec::new()) } else { PROGRAMS[0](graph, 7) };
        let outcomes = parties::run(parties, |_, _, link| link, program);
        assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(Error::Diverged(_)))), "{outcomes:?}");
    }
}
