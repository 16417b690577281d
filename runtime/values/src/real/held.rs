//! Reals in the guise of integers, which is how compiled code and C's memory hold them.
//!
//! C code may read the bytes of a `float`, and may put public `float`s among private ones. So memory holds IEEE bits even
//! with `--float=fixed`, but only in name: a *packed* real is given back as it is on a load, and its bits are computed
//! only if something reads them, as an output does. A real that is not packed is an operand of the integers' operations.

use mpcc_abi::{Binary, Builtin, Rounding};
use mpcc_graph::Graph;
use mpcc_shares::{Dimensions, View, low_bits};

use super::fixed::Fixed;
use super::trial::Sample;
use super::{Mode, Picks, Real, from_bits, public, to_bits};
use crate::forms::Form;
use crate::int::Kind;
use crate::{Int, clear};

#[derive(Clone)]
pub(crate) struct Held {
    real: Real,
    is_packed: bool,
}

impl Held {
    /// Both arrays as one, if the second was input right after the first.
    pub fn followed_by(&self, next: &Self, width: u8) -> Option<Int> {
        let (Real::Fixed(first), Real::Fixed(second)) = (&self.real, &next.real) else { return None };
        Some(self.instead(Real::Fixed(first.followed_by(second)?), width))
    }

    pub fn at_indices(&self, graph: &mut Graph, indices: &[u32], width: u8) -> Int {
        self.instead(self.real.pick(graph, &Picks::Indices(indices.into())), width)
    }

    /// Other reals in the same guise.
    fn instead(&self, real: Real, width: u8) -> Int {
        Self { real, ..*self }.into_int(width)
    }

    fn into_int(self, width: u8) -> Int {
        match &self.real {
            Real::Fixed(fixed) if let Some(reals) = fixed.as_public().filter(|_| self.is_packed) => {
                to_bits(reals.iter().copied(), width)
            }
            _ => Int::new(width, self.real.len(), low_bits(width), Kind::Real(Box::new(self))),
        }
    }

    /// An operand beside these reals as reals. IEEE bits may be those of an integer, and so must come back unchanged.
    fn alike(&self, graph: &mut Graph, operand: &Int) -> Option<Real> {
        let mode = self.real.mode();
        if !self.is_packed || operand.held().is_some() {
            return Some(operand.to_real(graph, &mode));
        }
        let reals = from_bits(operand.words()?, operand.width());
        reals.iter().all(|&real| public::is_exact(real, mode.fixed.format)).then(|| mode.public(reals))
    }
}

impl Int {
    /// What an owner has input, packed in this width: counts of units, or in a trial the bits of `double`s.
    pub fn fixed_input(&self, graph: &mut Graph, mode: &Mode, width: u8) -> Self {
        let real = match &mode.trial {
            Some(trial) => {
                let reals = from_bits(&self.in_the_clear(graph), 64);
                mode.private(graph, trial, reals)
            }
            None => Real::Fixed(Fixed::input(graph, mode.fixed, self.clone())),
        };
        Held { real, is_packed: true }.into_int(width)
    }

    /// A builtin that [is about fixed point](Builtin::is_fixed). `None` if `other` names no way to round.
    pub fn fixed_builtin(&self, graph: &mut Graph, op: Builtin, mode: &Mode, other: &Self, width: u8) -> Option<Self> {
        let real = match op {
            Builtin::FixedUnpack if self.held().is_none() => mode.ieee(graph, self),
            Builtin::FixedFromSigned | Builtin::FixedFromUnsigned => {
                mode.integers(graph, self, op == Builtin::FixedFromSigned)
            }
            _ => self.to_real(graph, mode),
        };
        let real = match op {
            Builtin::FixedUnpack | Builtin::FixedPack | Builtin::FixedFromSigned | Builtin::FixedFromUnsigned => real,
            Builtin::FixedIsNumber => return Some(real.is_number(graph)),
            Builtin::FixedToSigned | Builtin::FixedToUnsigned => {
                return Some(real.to_integer(graph, op == Builtin::FixedToSigned, width));
            }
            Builtin::FixedRound => real.round(graph, Rounding::from_code(other.as_constant()? as u32)?),
            Builtin::FixedDiv => {
                let divisor = other.to_real(graph, mode);
                real.function(graph, op, &divisor)
            }
            _ => real.function(graph, op, &real),
        };
        Some(Held { real, is_packed: op == Builtin::FixedPack }.into_int(width))
    }

    /// The packed reals of a trial as an output has them, and their bits, if that is what these are.
    pub fn samples(&self, graph: &mut Graph) -> Option<(Self, Vec<Sample>)> {
        let mode = self.held()?.0.real.mode();
        let Real::Samples(_, samples) = self.to_real(graph, &mode) else { return None };
        let samples = samples.read(graph.site());
        Some((to_bits(samples.iter().map(|sample| sample.value), self.width()), samples))
    }

    /// The values in a trial, where one process plays every party and so no opening can fail.
    pub fn in_the_clear(&self, graph: &mut Graph) -> Vec<u64> {
        self.reveal(graph, None).ok().flatten().unwrap_or_else(|| vec![0; self.len()])
    }

    /// The reals that these are, and which of them.
    #[inline]
    fn held(&self) -> Option<(&Held, Option<&View>)> {
        match &self.0.kind {
            Kind::Real(held) => Some((held, None)),
            Kind::View { parent, view } if let Kind::Real(held) = &parent.0.kind => Some((held, Some(view))),
            _ => None,
        }
    }

    /// The mode of whichever operand is a real that is not packed.
    #[inline]
    fn mode_among(operands: [&Self; 2]) -> Option<Mode> {
        operands
            .into_iter()
            .find_map(|it| it.held().filter(|(held, _)| !held.is_packed))
            .map(|(held, _)| held.real.mode())
    }

    /// An integer is read as that number. The greatest and the least, with which a minimum and a maximum start, are the
    /// infinities.
    fn to_real(&self, graph: &mut Graph, mode: &Mode) -> Real {
        let real = |&word| match clear::signed(word, 64) {
            i64::MAX => f64::INFINITY,
            i64::MIN => f64::NEG_INFINITY,
            whole => whole as f64,
        };
        match (self.held(), self.words()) {
            (Some((held, Some(view))), _) => held.real.pick(graph, &Picks::View(view.clone())),
            (Some((held, None)), _) => held.real.clone(),
            (None, Some(words)) => mode.public(words.iter().map(real).collect()),
            (None, None) => mode.integers(graph, self, true),
        }
    }

    /// The IEEE bits, if these are packed reals.
    pub(crate) fn real_bits(&self, graph: &mut Graph) -> Option<mpcc_graph::Node> {
        let mode = self.held()?.0.real.mode();
        Some(self.to_real(graph, &mode).to_bits(graph, self.width()).form(graph, Form::Bits))
    }

    /// [`Self::binary`], if an operand is a real.
    #[inline]
    pub(crate) fn real_binary(&self, graph: &mut Graph, op: Binary, other: &Self) -> Option<Self> {
        let mode = Self::mode_among([self, other])?;
        let (left, right) = (self.to_real(graph, &mode), other.to_real(graph, &mode));
        Some(register(match op {
            Binary::Add => left.add(graph, &right),
            Binary::Sub if self.as_constant() == Some(0) => right.negate(graph),
            Binary::Sub => {
                let negated = right.negate(graph);
                left.add(graph, &negated)
            }
            Binary::Mul => left.multiply(graph, &right, masks([self, other]), None),
            _ => return Some(left.compare(graph, op, &right)),
        }))
    }

    /// [`Self::product`], if an operand is a real.
    pub(crate) fn real_product(&self, graph: &mut Graph, other: &Self, dimensions: Dimensions) -> Option<Self> {
        let mode = Self::mode_among([self, other])?;
        let (left, right) = (self.to_real(graph, &mode), other.to_real(graph, &mode));
        Some(register(left.multiply(graph, &right, masks([self, other]), Some(dimensions))))
    }

    /// The sum of each row, if these are reals.
    pub(crate) fn real_total(&self, graph: &mut Graph, rows: usize) -> Option<Self> {
        let mode = Self::mode_among([self; 2])?;
        Some(register(self.to_real(graph, &mode).total(graph, rows)))
    }

    /// [`Self::select`], if a side is a real. The side that is not chosen may be lost.
    #[inline]
    pub(crate) fn real_select(&self, graph: &mut Graph, yes: &Self, no: &Self) -> Option<Self> {
        let ((held, _), width) = (yes.held().or(no.held())?, yes.width());
        let [first, second] = [yes, no].map(|side| held.alike(graph, side));
        let zero = || held.real.mode().public(vec![0.0]);
        let chosen = Real::select(graph, self, first.as_ref().unwrap_or(&zero()), second.as_ref().unwrap_or(&zero()));
        let chosen = held.instead(chosen, width);
        if first.is_some() && second.is_some() {
            return Some(chosen);
        }
        let bits = Self::from_bits(chosen.form(graph, Form::Bits), width);
        Some(if first.is_some() { self.select(graph, &bits, no) } else { self.select(graph, yes, &bits) })
    }

    /// [`Self::pick`], if the table is of packed reals that can be computed with.
    pub(crate) fn real_pick(&self, graph: &mut Graph, table: &Self) -> Option<Self> {
        let (held, _) = table.held()?;
        let (mode, mask) = (held.real.mode(), self.extend(64, false));
        let all =
            Some(table.to_real(graph, &mode)).filter(|all| !matches!(all, Real::Fixed(all) if all.has_codes()))?;
        let row = Dimensions { batch: 1, m: 1, k: table.len(), n: 1 };
        let picked = mask.to_real(graph, &mode).multiply(graph, &all, [Some(&mask), None], Some(row));
        Some(held.instead(picked, table.width()))
    }

    /// [`Self::join`], if a part is a real and the others can be.
    pub(crate) fn real_join(graph: &mut Graph, parts: &[Self]) -> Option<Self> {
        let (held, _) = parts.iter().find_map(Self::held)?;
        let reals: Vec<Real> = parts.iter().map(|part| held.alike(graph, part)).collect::<Option<_>>()?;
        Some(held.instead(Real::join(graph, &reals), parts[0].width()))
    }
}

fn register(real: Real) -> Int {
    Held { real, is_packed: false }.into_int(64)
}

/// The operands that are integers.
fn masks(operands: [&Int; 2]) -> [Option<&Int>; 2] {
    operands.map(|operand| operand.held().is_none().then_some(operand))
}
