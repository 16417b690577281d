//! Whole runs in which cheaters corrupt, drop, repeat, truncate or equivocate on messages of every kind.
//!
//! `MPCC_SWEEP_RUNS` sets the number of runs. A run's number is the seed of its tampering.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use mpcc_abi::{Binary, Cast, Reduction, Status};
use mpcc_algebra::shares::Dimensions;
use mpcc_graph::{Graph, Space};
use mpcc_net::Link;
use mpcc_preprocessing::Supply;
use mpcc_protocol::{Channel, Error, Result, Session, Tiles};
use mpcc_values::{Curved, Int};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::{KINDS, Links, connect, mesh, open_transfers, tap, tap_one, together, untouched};
use crate::network::Kind;
use crate::{OtSource, base};

type Program = fn(&mut Graph) -> Result<Vec<u64>>;

const PROGRAMS: [(Program, &[u64]); 3] =
    [(products, &[3 * 5 * 3 + 4 * 6 * 4]), (comparison, &[200 + 9]), (scalars, &[0; 4])];

fn input(graph: &mut Graph, owner: usize, words: [u32; 2]) -> Int {
    let fill = |storage: &mut [u8]| {
        storage.copy_from_slice(bytemuck::bytes_of(&words));
        Ok::<_, Infallible>(())
    };
    let Ok(place) = graph.input(owner, 8, words.len(), fill);
    Int::input(place, 8, words.len())
}

fn products(graph: &mut Graph) -> Result<Vec<u64>> {
    let (x, y) = (input(graph, 0, [3, 4]), input(graph, 1, [5, 6]));
    let sum = x.binary(graph, Binary::Mul, &y).product(graph, &x, Dimensions { batch: 1, m: 1, k: 2, n: 1 });
    Ok(sum.reveal(graph, None)?.unwrap())
}

fn comparison(graph: &mut Graph) -> Result<Vec<u64>> {
    let (x, y) = (input(graph, 0, [200, 4]), input(graph, 1, [5, 9]));
    let larger = x.binary(graph, Binary::Ugt, &y).select(graph, &x, &y);
    Ok(larger.cast(graph, Cast::ZExt, 64).reduce(graph, Reduction::Sum, 1).reveal(graph, None)?.unwrap())
}

fn scalars(graph: &mut Graph) -> Result<Vec<u64>> {
    let x = Curved::random(graph, Space::Scalars, 1);
    let (doubled, square) = (x.add(graph, &x), x.multiply(graph, &x));
    let zero = doubled.multiply(graph, &x).subtract(graph, &square).subtract(graph, &square);
    Ok(zero.reveal(graph, None)?.unwrap())
}

/// `wire` is for the links of preprocessing.
fn run(
    parties: usize,
    base: base::Protocol,
    wire: impl Fn(usize, usize, Link) -> Link,
    program: Program,
) -> Vec<Result<Vec<u64>>> {
    together(mesh(parties, untouched).into_iter().zip(mesh(parties, wire)), |party, (online, offline)| {
        let mut graph = start(party, online, offline, base)?;
        program(&mut graph).inspect_err(|error| graph.into_parts().0.abort(error.status()))
    })
}

fn start(party: usize, online: Links, offline: Links, base: base::Protocol) -> Result<Graph> {
    let source = OtSource::new(connect(party, offline, base).map_err(mpcc_preprocessing::Error::from)?);
    let (channel, supply) = (Channel::new(party, online), Supply::new(Box::new(source)));
    Ok(Graph::new(Session::new(channel, supply, Tiles::new(1, 1)?, mpcc_compute::cpu()), [0; 32], None))
}

/// How many messages of each kind a party sends to another in an honest run, which must give the right result.
fn census(parties: usize, (program, expected): (Program, &[u64])) -> Vec<usize> {
    let counts = Arc::new(Mutex::new(vec![0; KINDS.into()]));
    let wire = |from, to, link| {
        let counts = counts.clone();
        tap(link, move |message| counts.lock().unwrap()[usize::from(message[0])] += usize::from((from, to) == (1, 0)))
    };
    run(parties, open_transfers, wire, program).into_iter().for_each(|outcome| assert_eq!(outcome.unwrap(), expected));
    let mut counts = counts.lock().unwrap().clone();
    counts[Kind::BaseOt as usize] = 1;
    counts
}

/// What one cheater does.
#[derive(Clone, Copy)]
struct Attack {
    skipped: usize,
    action: u8,
    place: usize,
    /// The only party that gets the changed message, if not all do.
    victim: Option<usize>,
}

impl Attack {
    fn apply(self, message: &mut Vec<u8>) {
        let at = 1 + self.place / 8 % (message.len() - 1);
        match self.action {
            0 => message.clear(),
            1 => message.truncate(at),
            2 => message.extend_from_within(..),
            3 => StdRng::seed_from_u64(self.place as u64).fill(&mut message[1..]),
            _ => message[at] ^= 1 << (self.place % 8),
        }
    }
}

#[test]
fn no_tampering_gives_a_wrong_value_a_panic_or_a_hang() {
    const SIZES: [usize; 3] = [2, 3, 5];
    let runs = std::env::var("MPCC_SWEEP_RUNS").map_or(3 * u64::from(KINDS), |runs| runs.parse().unwrap());
    let censuses = SIZES.map(|parties| PROGRAMS.map(|program| census(parties, program)));
    let mut stopped = 0;
    for seed in 0..runs {
        let (mut random, kind) = (StdRng::seed_from_u64(seed), (seed % u64::from(KINDS)) as u8);
        let (size, program, messages) = loop {
            let (size, program) = ([0, 0, 0, 0, 1, 1, 1, 2][random.random_range(0..8)], random.random_range(0..3));
            match censuses[size][program][usize::from(kind)] {
                0 => continue,
                messages => break (size, program, messages),
            }
        };
        let (parties, (program, expected)) = (SIZES[size], PROGRAMS[program]);
        let honest = random.random_range(0..parties);
        let cheaters = random.random_range(1..parties);
        let attack = |party: usize| {
            let attack = Attack {
                skipped: random.random_range(0..messages),
                action: random.random_range(0..6),
                place: random.random_range(0..1 << 30),
                victim: random.random_bool(0.5).then_some(honest),
            };
            (1..=cheaters).contains(&((party + parties - honest) % parties)).then_some(attack)
        };
        let attacks: Vec<_> = (0..parties).map(attack).collect();
        let wire = |from: usize, to, link| match attacks[from] {
            Some(attack) if attack.victim.is_none_or(|victim| victim == to) => {
                tap_one(link, kind, attack.skipped, move |message| attack.apply(message))
            }
            _ => link,
        };
        let base = if kind == Kind::BaseOt as u8 { base::endemic } else { open_transfers as base::Protocol };
        let outcomes = run(parties, base, wire, program);
        stopped += u64::from(outcomes[honest].is_err());
        for (outcome, _) in outcomes.into_iter().zip(&attacks).filter(|(_, attack)| attack.is_none()) {
            match outcome {
                Ok(values) => assert_eq!(values, expected, "run {seed}"),
                Err(error) => {
                    assert!(matches!(error.status(), Status::Cheating | Status::PeerLost), "run {seed}: {error}");
                    assert!(!error.to_string().contains("in time"), "run {seed} hung");
                }
            }
        }
    }
    // The rest changed what the honest party never uses, such as the message of a transfer that it did not choose.
    assert!(stopped > runs / 2, "only {stopped} of {runs} runs stopped");
    println!("{stopped} of {runs} runs stopped, and the others gave the right result");
}

/// Other operations run in those exchanges, and would have material made under a key that the check has given away.
#[test]
fn an_online_check_fails_before_its_last_two_exchanges() {
    let outcome = |error: u8| {
        let wire = |from, _, link| {
            let mut sent = 0;
            tap(link, move |message| {
                sent += 1;
                // The first two exchanges only compare the operations.
                message[0] ^= if (from, sent) == (1, 3) { error } else { 0 };
            })
        };
        let mut outcomes = together(mesh(2, wire).into_iter().zip(mesh(2, untouched)), |party, (online, offline)| {
            let mut graph = start(party, online, offline, open_transfers).unwrap();
            let failure = Int::random(&mut graph, 32, 1).reveal(&mut graph, None).err();
            (matches!(failure, Some(Error::MacCheck)), graph.session().rounds())
        });
        outcomes.remove(0)
    };
    let (failed, rounds) = outcome(0);
    assert_eq!((failed, outcome(1)), (false, (true, rounds - 2)));
}
