//! Random fixed-point programs on values around the limits of their format.
//!
//! The test works out each result itself, with the error that the manual allows for it. A run must never print anything
//! further off, and may stop only if a value that C computes is out of range, give or take that error.

use std::fmt::Write;

use rand::prelude::*;

use crate::sandbox::Sandbox;

/// The length of each array, which is enough for loops to be batched.
const N: usize = 5;
const KERNELS: usize = 6;
const RUNS: usize = 3;

enum Expression {
    /// `x[i]`, `y[j]`, `z[i][j]`, the public `w[j]`, or the integer `n[i]`.
    Variable(usize),
    Constant(f64),
    Binary(char, Box<[Expression; 2]>),
    Call(&'static str, Vec<Expression>),
    /// `a < b ? c : d`.
    Choice(Box<[Expression; 4]>),
}

/// A true value, and how far fixed point may be from it.
#[derive(Clone, Copy)]
struct Value {
    exact: f64,
    error: f64,
    is_public: bool,
}

/// What happens to the expression's values.
#[derive(Clone, Copy)]
enum Kernel {
    Scalar,
    Map,
    Sum,
    SumInMemory,
    Maximum,
    ConditionalSum,
}

/// One run, as the manual describes it.
struct Model {
    unit: f64,
    limit: f64,
    arrays: [Vec<f64>; 5],
    may_stop: bool,
}

fn expression(rng: &mut StdRng, depth: u32, limit: f64) -> Expression {
    let part = |rng: &mut StdRng| expression(rng, depth - 1, limit);
    let constants = [0.0, 1.0, 2.0, -3.0, 0.5, 0.1, 1e-6, -3.7e-9, 1000.5, limit / 4.0, limit.sqrt().floor()];
    match if depth == 0 { rng.random_range(0..3) } else { rng.random_range(1..16) } {
        0 | 1 => Expression::Variable(rng.random_range(0..5)),
        2 if rng.random() => Expression::Constant(*constants.choose(rng).unwrap()),
        2 => Expression::Variable(rng.random_range(0..3)),
        3..=11 => Expression::Binary(
            *['+', '+', '-', '-', '*', '*', '*', '*', '/'].choose(rng).unwrap(),
            [part(rng), part(rng)].into(),
        ),
        12 => Expression::Call(["fmax", "fmin"].choose(rng).unwrap(), vec![part(rng), part(rng)]),
        13 => Expression::Call(
            ["fabs", "sqrt", "exp", "log", "tanh", "floor", "(double)(long)"].choose(rng).unwrap(),
            vec![part(rng)],
        ),
        _ => Expression::Choice([expression(rng, 0, limit), expression(rng, 0, limit), part(rng), part(rng)].into()),
    }
}

impl Expression {
    fn text(&self) -> String {
        match self {
            Self::Variable(at) => ["x[i]", "y[j]", "z[i][j]", "w[j]", "(double)n[i]"][*at].into(),
            Self::Constant(real) => format!("({real:e})"),
            Self::Binary(op, sides) => format!("({} {op} {})", sides[0].text(), sides[1].text()),
            Self::Call(name, operands) => {
                format!("{name}({})", Vec::from_iter(operands.iter().map(Self::text)).join(", "))
            }
            Self::Choice(parts) => {
                let [a, b, yes, no] = parts.each_ref().map(Self::text);
                format!("({a} < {b} ? {yes} : {no})")
            }
        }
    }
}

impl Kernel {
    const ALL: [Self; 6] = [Self::Scalar, Self::Map, Self::Sum, Self::SumInMemory, Self::Maximum, Self::ConditionalSum];

    fn text(self, term: &str) -> String {
        let (rows, columns) = ("for (int i = 0; i < N; i++)", "for (int j = 0; j < N; j++)");
        match self {
            Self::Scalar => format!("{{ int i = 0, j = 0; r[0] = {term}; }}"),
            Self::Map => format!("{rows} {{ int j = i; r[i] = {term}; }}"),
            Self::Sum => format!("{rows} {{ double s = 0; {columns} s += {term}; r[i] = s; }}"),
            Self::SumInMemory => format!("{columns} {rows} r[i] += {term};"),
            Self::Maximum => format!("{rows} {{ double m = -INFINITY; {columns} m = fmax(m, {term}); r[i] = m; }}"),
            Self::ConditionalSum => format!("{rows} {columns} if (y[j] < x[i]) r[i] += {term};"),
        }
    }
}

impl Model {
    fn new(rng: &mut StdRng, fraction: i32) -> Self {
        let (unit, limit) = (2f64.powi(-fraction), 2f64.powi(63 - 2 * fraction));
        let scales =
            [limit, limit / 2.0, limit / N as f64, limit.sqrt(), (limit / N as f64).sqrt(), limit.cbrt(), 20.0, 1.0];
        let mut array = |len: usize, grain: f64| {
            let scale = *scales.choose(rng).unwrap();
            let mut real = |_| {
                let size = match rng.random_range(0..12) {
                    0 => scale * rng.random::<f64>().powi(12),
                    1 => scale.log2().floor().exp2(),
                    _ => scale * rng.random_range(0.6..1.1),
                };
                let size = size.min(limit * (1.0 - 1e-15));
                (if grain == 0.0 { size } else { (size / grain).floor() * grain })
                    * if rng.random_ratio(1, 3) { -1.0 } else { 1.0 }
            };
            (0..len).map(&mut real).collect::<Vec<_>>()
        };
        let mut arrays = [array(N, unit), array(N, unit), array(N * N, unit), array(N, 0.0), array(N, 1.0)];
        let (weight, whole) =
            (*[1.0, 1.0, unit / limit.sqrt()].choose(rng).unwrap(), *[1.0, 1.0, 1.0, 16.0].choose(rng).unwrap());
        arrays[3].iter_mut().for_each(|it| *it *= weight);
        arrays[4].iter_mut().for_each(|it| *it *= whole);
        Self { unit, limit, arrays, may_stop: false }
    }

    fn input(&self) -> String {
        let [x, y, z, w, n] = &self.arrays;
        let reals = [x, y, z, w].into_iter().flatten().map(|real| format!("{real:e}\n"));
        reals.chain(n.iter().map(|&whole| format!("{}\n", whole as i64))).collect()
    }

    /// A result of the program. `f64` has errors of its own, at most 2^-50 of `size`.
    fn note(&mut self, exact: f64, error: f64, size: f64, is_public: bool) -> Value {
        let error = if is_public { 0.0 } else { error + size.abs() * 2f64.powi(-50) };
        self.may_stop |= (exact + error).is_nan() || exact.abs() + error + self.unit >= self.limit;
        Value { exact, error, is_public }
    }

    /// The error once a private value has been rounded to units.
    fn rounded(&self, value: Value) -> f64 {
        if value.is_public { 0.0 } else { value.error + self.unit / 2.0 }
    }

    fn add(&mut self, a: Value, b: Value) -> Value {
        self.note(
            a.exact + b.exact,
            a.error + b.error + self.unit / 256.0,
            a.exact.abs() + b.exact.abs(),
            a.is_public && b.is_public,
        )
    }

    /// A function that only rises or only falls, and has the error that the manual gives for `sqrt` and its kin.
    fn function(&mut self, a: Value, function: fn(f64) -> f64) -> Value {
        let (exact, reach) = (function(a.exact), self.rounded(a));
        let moved = [-reach, reach].map(|step| (function(a.exact + step) - exact).abs());
        let spread = if moved.iter().any(|it| it.is_nan()) { f64::INFINITY } else { moved[0].max(moved[1]) };
        self.note(exact, spread + self.unit + 3e-8 * exact.abs().max(1.0), exact, a.is_public)
    }

    /// `None` if a comparison is too close to call.
    fn evaluate(&mut self, expression: &Expression, i: usize, j: usize) -> Option<Value> {
        Some(match expression {
            &Expression::Variable(at) => {
                let exact = self.arrays[at][[i, j, i * N + j, j, i][at]];
                Value { error: 0.0, ..self.note(exact, 0.0, 0.0, at == 3) }
            }
            &Expression::Constant(real) => self.note(real, 0.0, 0.0, true),
            Expression::Binary(op, sides) => {
                let (a, b) = (self.evaluate(&sides[0], i, j)?, self.evaluate(&sides[1], i, j)?);
                let (left, right, is_public) = (self.rounded(a), self.rounded(b), a.is_public && b.is_public);
                match op {
                    '+' => self.add(a, b),
                    '-' => self.add(a, Value { exact: -b.exact, ..b }),
                    '*' => {
                        let error = a.exact.abs() * right + b.exact.abs() * left + left * right + self.unit / 256.0;
                        self.note(a.exact * b.exact, error, a.exact * b.exact, is_public)
                    }
                    _ => {
                        let exact = a.exact / b.exact;
                        let error = (left + exact.abs() * right) / (b.exact.abs() - right).max(0.0);
                        let own = if b.is_public { self.unit / 256.0 } else { self.unit + 3e-8 * exact.abs().max(1.0) };
                        self.note(exact, error + own, exact, is_public)
                    }
                }
            }
            Expression::Call(name, operands) => {
                let all = operands.iter().map(|operand| self.evaluate(operand, i, j)).collect::<Option<Vec<_>>>()?;
                let (a, b) = (all[0], all[all.len() - 1]);
                let error = a.error.max(b.error) + self.unit / 2.0;
                match *name {
                    "fmax" => self.note(a.exact.max(b.exact), error, 0.0, a.is_public && b.is_public),
                    "fmin" => self.note(a.exact.min(b.exact), error, 0.0, a.is_public && b.is_public),
                    "fabs" => self.note(a.exact.abs(), error, 0.0, a.is_public),
                    "sqrt" => self.function(a, f64::sqrt),
                    "exp" => self.function(a, f64::exp),
                    "log" => self.function(a, f64::ln),
                    "tanh" => self.function(a, f64::tanh),
                    "floor" => self.function(a, f64::floor),
                    // Converting what is out of range of `long` is undefined.
                    _ if a.exact.is_nan() || a.exact.abs() > 9e18 => return None,
                    _ => self.function(a, f64::trunc),
                }
            }
            Expression::Choice(parts) => {
                let (a, b) = (self.evaluate(&parts[0], i, j)?, self.evaluate(&parts[1], i, j)?);
                let is_public = a.is_public && b.is_public;
                ((a.exact - b.exact).abs() > self.unit || a.exact == b.exact && a.is_public == b.is_public)
                    .then_some(())?;
                let chosen = self.evaluate(&parts[if a.exact < b.exact { 2 } else { 3 }], i, j)?;
                // The other side may make the result private.
                let stays_public = is_public && parts[2..].iter().all(Expression::is_public);
                self.note(chosen.exact, chosen.error + self.unit / 2.0, 0.0, stays_public)
            }
        })
    }

    fn results(&mut self, kernel: Kernel, term: &Expression) -> Option<Vec<Value>> {
        let zero = Value { exact: 0.0, error: 0.0, is_public: false };
        let mut row = |i: usize| match kernel {
            Kernel::Scalar if i > 0 => Some(zero),
            Kernel::Scalar | Kernel::Map => self.evaluate(term, i, i),
            Kernel::Maximum => (0..N).try_fold(Value { exact: f64::NEG_INFINITY, ..zero }, |most, j| {
                let next = self.evaluate(term, i, j)?;
                Some(Value { exact: most.exact.max(next.exact), error: most.error.max(next.error), ..zero })
            }),
            _ => (0..N).try_fold(zero, |sum, j| {
                if matches!(kernel, Kernel::ConditionalSum) && self.arrays[1][j] >= self.arrays[0][i] {
                    return Some(sum);
                }
                let next = self.evaluate(term, i, j)?;
                Some(self.add(sum, next))
            }),
        };
        (0..N).map(&mut row).collect()
    }
}

impl Expression {
    fn is_public(&self) -> bool {
        match self {
            Self::Variable(at) => *at == 3,
            Self::Constant(_) => true,
            Self::Binary(_, parts) => parts.iter().all(Self::is_public),
            Self::Call(_, parts) => parts.iter().all(Self::is_public),
            Self::Choice(parts) => parts.iter().all(Self::is_public),
        }
    }
}

fn source(kernels: &[(Kernel, Expression)]) -> String {
    let mut text = format!(
        "#include <math.h>
#include <mpcc.h>
#include <stdlib.h>
enum {{ N = {N} }};
int main(int argc, char **argv) {{
    double x[N], y[N], z[N][N], w[N], r[N] = {{0}};
    long n[N];
    mpcc_input(0, x, N), mpcc_input(0, y, N), mpcc_input(0, &z[0][0], N * N);
    mpcc_input_public(0, w, N), mpcc_input(0, n, N);\n"
    );
    for (at, (kernel, term)) in kernels.iter().enumerate() {
        writeln!(text, "    if (atoi(argv[1]) == {at}) {}", kernel.text(&term.text())).unwrap();
    }
    text + "    mpcc_output(0, r, N);\n}\n"
}

/// How many runs of one program printed results, and how many stopped.
fn check(seed: u64) -> [usize; 2] {
    let mut rng = StdRng::seed_from_u64(seed);
    let fraction = *[4, 9, 16, 16, 16, 22, 28].choose(&mut rng).unwrap();
    let mut kernel = |_| {
        let depth = rng.random_range(1..=3);
        (*Kernel::ALL.choose(&mut rng).unwrap(), expression(&mut rng, depth, 2f64.powi(63 - 2 * fraction)))
    };
    let (kernels, sandbox, mut counts) = (Vec::from_iter((0..KERNELS).map(&mut kernel)), Sandbox::new(), [0; 2]);
    sandbox
        .write("p.c", &source(&kernels))
        .output(&format!("mpcc p.c -o prog -O0 --oblivious --float=fixed:{fraction}"));
    for ((at, (kernel, term)), run) in kernels.iter().enumerate().flat_map(|it| (0..RUNS).map(move |run| (it, run))) {
        // Most values would overflow, so only the first run takes what comes.
        let mut draws = (0..50).filter_map(|_| {
            let mut model = Model::new(&mut rng, fraction);
            Some((model.results(*kernel, term)?, model))
        });
        let Some((expected, model)) = draws.find(|(_, model)| run == 0 || !model.may_stop) else { continue };
        let outcome = sandbox.write("in.txt", &model.input()).run(&format!("./prog local in.txt /dev/null -- {at}"));
        let context = format!("seed {seed}, F = {fraction}, kernel {at}: {outcome:?}");
        if outcome.status == Some(70) && outcome.stderr.contains("overflowed") {
            assert!(model.may_stop && outcome.stdout.is_empty(), "stopped with all values in range; {context}");
            counts[1] += 1;
            continue;
        }
        let printed: Vec<f64> = outcome.stdout.split_whitespace().map(|word| word.parse().unwrap()).collect();
        assert_eq!((outcome.status, printed.len()), (Some(0), N), "{context}");
        for (got, Value { exact, error, .. }) in printed.into_iter().zip(expected) {
            let allowed = error + model.unit / 2.0 + exact.abs() * 2f64.powi(-50);
            let is_same = got == exact || got.is_nan() && exact.is_nan();
            let is_unknown = error.is_infinite() && exact.is_finite();
            assert!(
                is_same || is_unknown || (got - exact).abs() <= allowed,
                "{got} is not {exact} ± {allowed}; {context}"
            );
        }
        counts[0] += 1;
    }
    counts
}

#[test]
fn results_are_right_or_the_run_stops_for_a_reason() {
    let number = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first = number("MPCC_TEST_SEED", 0);
    let counts = (first..first + number("MPCC_TEST_PROGRAMS", 4)).map(check);
    let [printed, stopped] = counts.fold([0; 2], |all, own| [all[0] + own[0], all[1] + own[1]]);
    println!("{printed} runs printed their results, and {stopped} stopped");
    assert!(printed > 0 && stopped > 0);
}
