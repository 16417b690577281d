//! Turns sums of products into contractions, so that nothing is ever as large as the whole iteration space.
//!
//! Integers modulo 2^width are a commutative ring, and truncation is a homomorphism. So the operand of a sum can be
//! multiplied out into terms, each a plain product, and each term summed by contracting its factors two at a time,
//! smallest result first.

use std::{cmp::Reverse, collections::HashMap};

use mpcc_abi::{Binary, Cast, Reduction};

use super::{Axes, Graph, Id, Op};

/// A sum is not multiplied out beyond this many terms, or a product beyond this many factors.
const MAX_PARTS: usize = 32;

/// `coefficient × Σ factors[0] × factors[1] × ...`, summed along some axes.
#[derive(Clone)]
struct Term {
    coefficient: i64,
    summed: Axes,
    factors: Vec<Id>,
}

impl Graph<'_> {
    /// Equal expressions, with contractions in place of sums of products and of outer products.
    pub fn contract(&mut self, roots: &mut [&mut Id]) {
        let mut planner = Planner { graph: self, planned: HashMap::new(), expanded: HashMap::new() };
        for root in roots {
            **root = planner.plan(**root);
        }
    }
}

struct Planner<'g, 'c> {
    graph: &'g mut Graph<'c>,
    planned: HashMap<Id, Id>,
    expanded: HashMap<(Id, u32, bool), Vec<Term>>,
}

impl Planner<'_, '_> {
    fn plan(&mut self, id: Id) -> Id {
        if let Some(&planned) = self.planned.get(&id) {
            return planned;
        }
        let (mut op, width) = (self.graph[id].op.clone(), self.graph[id].width);
        let planned = if let Op::Reduce(Reduction::Sum, axes, operand) = op {
            self.sum(axes, operand, width)
        } else {
            op.for_each_operand(|operand| *operand = self.plan(*operand));
            match op {
                Op::Binary(Binary::Mul, a, b) => self.pair(Axes::NONE, a, b),
                _ => self.graph.node(op, width),
            }
        };
        self.planned.insert(id, planned);
        self.graph.inherit(planned, id)
    }

    fn sum(&mut self, axes: Axes, operand: Id, width: u32) -> Id {
        let mut terms: Vec<Term> = Vec::new();
        for term in self.expand(operand, width, false) {
            let mut term = self.summed_again(term, axes, width);
            term.factors.sort();
            // A real that has overflowed does not cancel.
            let may_join = |other: &Term| !self.graph.has_reals || (other.coefficient < 0) == (term.coefficient < 0);
            let is_like =
                |other: &&mut Term| (other.summed, &other.factors) == (term.summed, &term.factors) && may_join(other);
            match terms.iter_mut().find(is_like) {
                Some(like) => like.coefficient = like.coefficient.wrapping_add(term.coefficient),
                None => terms.push(term),
            }
        }
        let mut total = self.graph.constant(0, width);
        for term in terms.into_iter().filter(|term| term.coefficient != 0) {
            let (op, scale) = if term.coefficient == -1 { (Binary::Sub, 1) } else { (Binary::Add, term.coefficient) };
            let (value, scale) = (self.product(term, width), self.graph.constant(scale, width));
            let scaled = self.graph.binary(Binary::Mul, value, scale);
            total = self.graph.binary(op, total, scaled);
        }
        total
    }

    /// The low `width` bits of a node, as terms. `in_product` says that they will be multiplied by something.
    fn expand(&mut self, id: Id, width: u32, in_product: bool) -> Vec<Term> {
        if let Some(terms) = self.expanded.get(&(id, width, in_product)) {
            return terms.clone();
        }
        let modest =
            |terms: &Vec<Term>| terms.len() <= MAX_PARTS && terms.iter().all(|term| term.factors.len() <= MAX_PARTS);
        let terms = self.take_apart(id, width, in_product).filter(modest).unwrap_or_else(|| {
            let planned = self.plan(id);
            vec![Term {
                coefficient: 1,
                summed: Axes::NONE,
                factors: vec![self.graph.cast(Cast::Trunc, planned, width)],
            }]
        });
        self.expanded.insert((id, width, in_product), terms.clone());
        terms
    }

    fn take_apart(&mut self, id: Id, width: u32, in_product: bool) -> Option<Vec<Term>> {
        let (axes, own_width) = (self.graph[id].axes, self.graph[id].width);
        let smaller = |graph: &Graph, operand: Id| graph[operand].axes != axes;
        match self.graph[id].op {
            Op::Constant(coefficient) => Some(vec![Term { coefficient, summed: Axes::NONE, factors: Vec::new() }]),
            Op::Binary(op @ (Binary::Add | Binary::Sub), a, b) => {
                // Inside a product, more terms are more work, unless that saves spreading an operand over a matrix.
                if in_product && (axes.len() < 2 || !smaller(self.graph, a) && !smaller(self.graph, b)) {
                    return None;
                }
                let sign = if op == Binary::Sub { -1 } else { 1 };
                Some([self.expand(a, width, in_product), scaled(self.expand(b, width, in_product), sign)].concat())
            }
            Op::Binary(Binary::Mul, a, b) => Some(match (self.graph.as_constant(a), self.graph.as_constant(b)) {
                (Some(factor), _) => scaled(self.expand(b, width, in_product), factor),
                (_, Some(factor)) => scaled(self.expand(a, width, in_product), factor),
                _ => self.multiply(a, b, width),
            }),
            Op::Binary(Binary::Shl, a, amount) => {
                let amount = self.graph.as_constant(amount).filter(|amount| (0..own_width.into()).contains(amount))?;
                Some(scaled(self.expand(a, width, in_product), 1 << amount))
            }
            Op::Cast(_, a) if self.graph[a].width >= width => Some(self.expand(a, width, in_product)),
            Op::Cast(cast, a) => {
                let wide = self.widen_exactly(cast, a, own_width)?;
                Some(self.expand(wide, width, in_product))
            }
            // `test ? terms : 0`, with a test that is public or smaller than the terms, is each term times the test.
            Op::Select(test, yes, no)
                if (smaller(self.graph, test) || matches!(self.graph[test].op, Op::Table(..)))
                    && [yes, no].iter().any(|&it| self.graph.as_constant(it) == Some(0)) =>
            {
                let (test, kept) =
                    if self.graph.as_constant(no) == Some(0) { (test, yes) } else { (self.graph.not(test), no) };
                let (test, mut terms) = (self.plan(test), self.expand(kept, width, in_product));
                let mask = self.graph.cast(Cast::ZExt, test, width);
                terms.iter_mut().for_each(|term| term.factors.push(mask));
                Some(terms).filter(|terms| terms.iter().all(|term| (term.summed & self.graph[mask].axes).is_empty()))
            }
            // `test ? yes : no` is `no + test × (yes - no)`. A real that has overflowed would not cancel in that.
            Op::Select(test, yes, no) if [test, yes, no].into_iter().all(|operand| smaller(self.graph, operand)) => {
                if own_width == 64 && self.graph.has_reals {
                    let otherwise = self.graph.not(test);
                    let [test, otherwise] = [test, otherwise].map(|bit| self.graph.cast(Cast::ZExt, bit, own_width));
                    return Some([self.multiply(test, yes, width), self.multiply(otherwise, no, width)].concat());
                }
                let (test, change) =
                    (self.graph.cast(Cast::ZExt, test, own_width), self.graph.binary(Binary::Sub, yes, no));
                Some([self.expand(no, width, in_product), self.multiply(test, change, width)].concat())
            }
            Op::Reduce(Reduction::Sum, inner, a) if !in_product => {
                let terms = self.expand(a, width, false).into_iter();
                Some(terms.map(|term| self.summed_again(term, inner, width)).collect())
            }
            _ => None,
        }
    }

    /// A term summed along more axes. Unrolling can nest two sums along one axis, and the inner is then a constant.
    fn summed_again(&mut self, mut term: Term, axes: Axes, width: u32) -> Term {
        let again = term.summed & axes;
        term.factors.extend((!again.is_empty()).then(|| self.graph.node(Op::Count(again), width)));
        Term { summed: term.summed | axes, ..term }
    }

    fn multiply(&mut self, a: Id, b: Id, width: u32) -> Vec<Term> {
        let (left, right) = (self.expand(a, width, true), self.expand(b, width, true));
        let product = |a: &Term, b: &Term| Term {
            coefficient: a.coefficient.wrapping_mul(b.coefficient),
            summed: Axes::NONE,
            factors: [&a.factors[..], &b.factors].concat(),
        };
        left.iter().flat_map(|a| right.iter().map(move |b| product(a, b))).collect()
    }

    /// The sign extension of a product that cannot overflow, such as that of two `short`s, as a wide product.
    fn widen_exactly(&mut self, cast: Cast, product: Id, width: u32) -> Option<Id> {
        let Op::Binary(Binary::Mul, a, b) = self.graph[product].op else { return None };
        let signed_bits = |id: Id| match self.graph[id].op {
            Op::Cast(Cast::SExt, narrow) => self.graph[narrow].width,
            Op::Cast(Cast::ZExt, narrow) => self.graph[narrow].width + 1,
            _ => self.graph[id].width,
        };
        (cast == Cast::SExt && signed_bits(a) + signed_bits(b) <= self.graph[product].width).then(|| {
            let [a, b] = [a, b].map(|factor| self.graph.cast(Cast::SExt, factor, width));
            self.graph.binary(Binary::Mul, a, b)
        })
    }

    /// Sums one term, apart from its coefficient.
    fn product(&mut self, term: Term, width: u32) -> Id {
        let spanned =
            |graph: &Graph, factors: &[Id]| factors.iter().fold(Axes::NONE, |axes, &id| axes | graph[id].axes);
        let (mut inside, mut outside): (Vec<_>, Vec<_>) =
            term.factors.iter().partition(|&&factor| !(self.graph[factor].axes & term.summed).is_empty());
        let absent = term.summed - spanned(self.graph, &inside);
        if !absent.is_empty() {
            outside.push(self.graph.node(Op::Count(absent), width));
        }
        while inside.len() > 1 {
            let choices = (0..inside.len()).flat_map(|second| (0..second).map(move |first| (first, second)));
            let rank = |(first, second): (usize, usize)| {
                let mut rest = inside.clone();
                let pair = [rest.remove(second), rest.remove(first)];
                let both = spanned(self.graph, &pair);
                let summed = (both & term.summed) - spanned(self.graph, &rest);
                // Among equals, joining the larger factors leaves the smaller ones for a matrix product.
                let sizes: u32 = pair.iter().map(|&factor| self.graph[factor].axes.len()).sum();
                ((both - summed).len(), both.len(), Reverse(sizes), first, second, summed)
            };
            let Some((.., first, second, summed)) = choices.map(rank).min() else { break };
            // Joining the back of the queue makes a tree of like factors, and not a chain.
            let (second, first) = (inside.remove(second), inside.remove(first));
            inside.push(self.pair(summed, first, second));
        }
        outside.extend(inside.first().map(|&factor| self.summed(term.summed, factor)));
        while outside.len() > 1 {
            outside.sort_by_key(|&factor| self.graph[factor].axes.len());
            let (first, second) = (outside.remove(0), outside.remove(0));
            outside.push(self.pair(Axes::NONE, first, second));
        }
        outside.pop().unwrap_or_else(|| self.graph.constant(1, width))
    }

    /// The product of two nodes, summed along some of their axes.
    fn pair(&mut self, summed: Axes, a: Id, b: Id) -> Id {
        let (a, b) = (self.summed(summed - self.graph[b].axes, a), self.summed(summed - self.graph[a].axes, b));
        let (left, right) = (self.graph[a].axes, self.graph[b].axes);
        let shared = summed & left & right;
        if shared.is_empty() && ((left - right).is_empty() || (right - left).is_empty()) {
            return self.graph.binary(Binary::Mul, a, b);
        }
        self.graph.node(Op::Contract(shared, a, b), self.graph[a].width)
    }

    /// A node summed along those of some axes that it has.
    fn summed(&mut self, axes: Axes, a: Id) -> Id {
        let axes = axes & self.graph[a].axes;
        if axes.is_empty() { a } else { self.graph.node(Op::Reduce(Reduction::Sum, axes, a), self.graph[a].width) }
    }
}

fn scaled(mut terms: Vec<Term>, factor: i64) -> Vec<Term> {
    terms.iter_mut().for_each(|term| term.coefficient = term.coefficient.wrapping_mul(factor));
    terms
}
