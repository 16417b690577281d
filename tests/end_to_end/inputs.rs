//! A party's input file, from a line such as `7 -2 100*i32 5*0..99`.

use ark_bls12_377::{Fr, G1Projective};
use ark_ec::PrimeGroup;
use mpcc_algebra::curve::{Point, Scalar};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// One value to a line. `COUNT*KIND` stands for random values; any other word stands for itself.
pub fn generate(description: &str, seed: u64) -> String {
    let mut rng = StdRng::seed_from_u64(seed);
    let expand = |word: &str| match word.split_once('*') {
        Some((count, kind)) => random(kind, count.parse().unwrap(), &mut rng),
        None => vec![word.to_owned()],
    };
    description.split_whitespace().flat_map(expand).map(|value| value + "\n").collect()
}

fn random(kind: &str, count: usize, rng: &mut StdRng) -> Vec<String> {
    if kind == "g1" {
        let step = G1Projective::generator() * scalar(rng);
        let walk: Vec<_> = std::iter::successors(Some(step * scalar(rng)), |at| Some(*at + step)).take(count).collect();
        return Point::from_projective(&walk).iter().map(Point::to_string).collect();
    }
    let mut one = || match kind {
        "fr" => Scalar::from(scalar(rng)).to_string(),
        "f32" => format!("{:e}", f32::from_bits(rng.random())),
        "f64" => format!("{:e}", f64::from_bits(rng.random())),
        _ if let Some((low, high)) = real_range(kind) => format!("{:.6}", rng.random_range::<f64, _>(low..=high)),
        _ => integer(kind, rng).to_string(),
    };
    (0..count).map(|_| one()).collect()
}

/// A range whose ends have decimal points.
fn real_range(kind: &str) -> Option<(f64, f64)> {
    let (low, high) = kind.split_once("..").filter(|(low, _)| low.contains('.'))?;
    Some((low.parse().ok()?, high.parse().ok()?))
}

/// From `LOW..HIGH`, both included, or from a type such as `i32`. The ends of the range come up often.
fn integer(kind: &str, rng: &mut StdRng) -> i128 {
    let (low, high) = match kind.split_once("..") {
        Some((low, high)) => (low.parse().unwrap(), high.parse().unwrap()),
        None => {
            let size = 1i128 << kind[1..].parse::<u32>().unwrap();
            if kind.starts_with('i') { (-size / 2, size / 2 - 1) } else { (0, size - 1) }
        }
    };
    let edge = *[low, high, high - 1, -1, 0, 1].choose(rng).unwrap();
    if rng.random_ratio(1, 10) { edge.clamp(low, high) } else { rng.random_range(low..=high) }
}

fn scalar(rng: &mut StdRng) -> Fr {
    Fr::from(rng.random::<u128>()) * Fr::from(rng.random::<u128>())
}
