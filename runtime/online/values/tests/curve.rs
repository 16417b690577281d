//! Private scalars and points agree with arkworks.

mod parties;

use ark_ff::Field;
use mpcc_algebra::curve::{Fr, G1Projective};
use mpcc_graph::{Graph, Space};
use mpcc_protocol::{Result, Vector};
use mpcc_values::Curved;

fn words<V: Vector>(values: &[V]) -> Vec<u64> {
    bytemuck::pod_collect_to_vec(&V::flatten(values))
}

/// The values as `owner`'s input, and as public ones.
fn both<V: Vector>(graph: &mut Graph, space: Space, owner: usize, values: &[V]) -> [Curved; 2] {
    let own = if graph.session().plays(owner) { words(values) } else { Vec::new() };
    [Curved::input(graph, space, owner, own, values.len()), Curved::public(space, words(values))]
}

fn check<V: Vector>(graph: &mut Graph, value: Curved, expected: impl IntoIterator<Item = V>) -> Result<()> {
    assert_eq!(value.reveal(graph, None)?, Some(words(&expected.into_iter().collect::<Vec<_>>())));
    Ok(())
}

fn scalars() -> Vec<Fr> {
    vec![Fr::from(0), Fr::from(1), -Fr::from(1), Fr::from(3).pow([500]), Fr::from(1u128 << 64)]
}

fn honestly(program: impl Fn(&mut Graph) -> Result<()> + Sync) {
    parties::run(3, |_, _, link| link, |graph, _| program(graph)).into_iter().for_each(Result::unwrap);
}

#[test]
fn scalars_agree() {
    honestly(|graph| {
        let (a, b): (_, Vec<Fr>) = (scalars(), scalars().into_iter().rev().collect());
        let pairs = || a.iter().zip(&b);
        let ([x, _], ys) = (both(graph, Space::Scalars, 0, &a), both(graph, Space::Scalars, 2, &b));
        for y in &ys {
            let results = [x.add(graph, y), y.subtract(graph, &x), x.multiply(graph, y), y.combine(graph, &x)?];
            let all = Curved::concat(graph, &results);
            let sums = pairs().map(|(a, b)| a + b).chain(pairs().map(|(a, b)| b - a));
            check(graph, all, sums.chain(pairs().map(|(a, b)| a * b)).chain([pairs().map(|(a, b)| a * b).sum()]))?;
        }
        let (inverses, is_zero) = (x.invert(graph), x.is_zero(graph));
        check(graph, inverses, a.iter().map(|a| a.inverse().unwrap_or_default()))?;
        assert_eq!(parties::reveal(graph, &is_zero)?, [1, 0, 0, 0, 0]);
        let integers = parties::input(graph, 1, 64, &[0, 77, u64::MAX]);
        let converted = Curved::from_int(graph, &integers);
        check(graph, converted, [0, 77, u64::MAX].map(Fr::from))
    });
}

#[test]
fn points_agree() {
    honestly(|graph| {
        let k: Vec<Fr> = scalars().into_iter().rev().collect();
        let p = G1Projective::embed(&scalars());
        let products = || p.iter().zip(&k).map(|(p, k)| *p * k);
        let (points, scalars) = (both(graph, Space::Points, 1, &p), both(graph, Space::Scalars, 2, &k));
        for (x, y) in [(0, 0), (0, 1), (1, 0)].map(|(x, y)| (&points[x], &scalars[y])) {
            let results = [x.multiply(graph, y), x.combine(graph, y)?, points[0].add(graph, x), x.negate(graph)];
            let all = Curved::concat(graph, &results);
            check(
                graph,
                all,
                products().chain([products().sum()]).chain(p.iter().map(|p| p + p)).chain(p.iter().map(|p| -*p)),
            )?;
        }
        let seen = points[0].reveal(graph, Some(2))?;
        assert_eq!(seen, graph.session().plays(2).then(|| words(&p)));
        Ok(())
    });
}
