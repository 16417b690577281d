//! Scalars and points. The runtime holds private ones whole, and can neither show their bytes nor build them from bytes.

use mpcc_abi::Element;
use mpcc_ir::Value;

use super::{
    Analysis, Site,
    body::Step,
    fact::{Fact, Target, Targets},
    finding::{Finding, HopKind, Rule},
    memory::{Contents, Form},
    span::UNBOUNDED,
    stray::Check,
};

/// The size of a scalar, which divides that of a point.
const SCALAR: i64 = Element::Fr.size() as i64;

impl<'c> Analysis<'_, 'c> {
    /// The result is private if an operand is. Operands and results other than integers are passed in memory.
    pub(super) fn call_curve(&mut self, site: Site, step: &Step<'c>, callee: Value<'c>) -> Fact {
        let result = step.value.struct_result().map(|ty| self.layout.size(ty) as i64);
        let (arguments, is_sum) = (step.value.arguments(), callee.name() == "mpcc_g1_msm");
        let (mut private, mut checks) = (None, Vec::new());
        for (index, argument) in arguments.iter().enumerate().skip(result.is_some().into()) {
            if !argument.ty().is_pointer() {
                if is_sum {
                    self.require_public(site, index, Rule::Argument("count"));
                } else {
                    private = private.or(self.operand(site, index).trail());
                }
                continue;
            }
            let array = self.operand(site, index).targets.map(|position| position.enter_first(|_, _| true));
            let operand = match self.copied_by_value(site, index) {
                Some(copied) => copied.trail(),
                None => self.private_in(site, &array, None),
            };
            private = private.or(operand.filter(|_| self.has_form(site, &array, Some(SCALAR), Form::Curve)));
            let is_factor = index == 2 && (is_sum || callee.name() == "mpcc_g1_mul");
            let size =
                if is_factor || callee.name().starts_with("mpcc_fr") { SCALAR } else { Element::G1.size() as i64 };
            checks.extend(operand.is_none().then(|| Check::bytes(index, size, if is_sum { &[3] } else { &[] })));
        }
        if let Some(trail) = private.take_if(|_| callee.name() == "mpcc_g1_eq") {
            self.violate(site, Rule::ComparedPoints, trail);
        }
        match private {
            Some(_) => self.record(site, Finding::TouchesPrivate),
            None => checks.into_iter().for_each(|check| self.check(site, check)),
        }
        if result.is_none() {
            return Fact { secret: private.map(|trail| self.derive(site, HopKind::Computed, trail)), ..Fact::public() };
        }
        let to = self.operand(site, 0).targets.clone();
        let secret = private.map(|trail| self.hop(site, HopKind::Computed, Some(trail)));
        self.overwrite(site, 0, &to, result);
        self.fill(site, &to, result, &Contents::of(secret, Form::Curve));
        Fact::public()
    }

    /// Reports a read that, wherever it goes, meets private bytes which never have this form. Memory that serves for
    /// both in turn is left to the runtime.
    pub(super) fn has_form(&mut self, site: Site, from: &Targets, size: Option<i64>, form: Form) -> bool {
        let misread = |target: &Target| {
            let (object, span) = (&self.memory[target.object], target.position.span(size));
            let is_other = |forms: u8| forms != 0 && forms & form as u8 == 0;
            let mut cells = object.cells.iter().filter(|(cell, held)| is_other(held.forms) && cell.overlaps(&span));
            cells.find(|(cell, _)| is_other(object.read(cell).forms))?.1.secret
        };
        let trails: Option<Vec<_>> = from.iter().filter(|target| !self.is_stray(target)).map(misread).collect();
        let Some(&trail) = trails.as_ref().and_then(|trails| trails.first()) else { return true };
        self.violate(site, Rule::CurveBytes, trail);
        false
    }

    /// Reports a copy that cuts a scalar or a point.
    pub(super) fn copies_whole(&mut self, site: Site, from: &Targets, size: Option<i64>) -> bool {
        let size = size.unwrap_or(UNBOUNDED);
        let is_inside = |target: &Target| {
            let mut cells = self.memory[target.object].cells.iter();
            cells.any(|(cell, held)| held.forms == Form::Curve as u8 && cell.covers(&target.position.span(Some(size))))
        };
        let cuts = size % SCALAR != 0 && (size < SCALAR || from.iter().all(is_inside));
        !cuts || self.has_form(site, from, Some(size), Form::Number)
    }
}
