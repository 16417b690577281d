//! The functions of `<mpcc/bls12_377.h>` on memory that may be private.

use mpcc_abi::{Arithmetic, CurveOp, Element};
use mpcc_values::{Curved, Int};

use crate::Machine;
use crate::failure::Result;
use crate::memory::{Address, Strided, Value};

/// The first of some elements, and the bytes from each to the next.
pub type Operand = (Address, isize);

impl Machine {
    pub fn curve(&mut self, op: CurveOp, to: Operand, left: Operand, right: Operand, count: usize) -> Result<()> {
        let (element, is_sum) = (op.element, op.arithmetic == Arithmetic::Msm);
        if count == 0 {
            let sum = if is_sum { vec![0; element.size()] } else { Vec::new() };
            return self.memory.write(&mut self.graph, to.0, &sum);
        }
        // One element stands for its repeats, except where the operands must have one length.
        let distinct = |operand: Operand| if operand.1 == 0 && !is_sum { 1 } else { count };
        let left = self.load_curved(left, element, distinct(left))?;
        let right = op.right().map(|element| self.load_curved(right, element, distinct(right))).transpose()?;
        let graph = &mut self.graph;
        let result = match (op.arithmetic, right) {
            (Arithmetic::Inv, _) => left.invert(graph),
            (_, None) => left.negate(graph),
            (Arithmetic::Sub, Some(right)) => left.subtract(graph, &right),
            (Arithmetic::Mul, Some(right)) => left.multiply(graph, &right),
            (Arithmetic::Msm, Some(right)) => left.combine(graph, &right)?,
            (Arithmetic::Add | Arithmetic::Neg, Some(right)) => left.add(graph, &right),
        };
        let axes = if is_sum { Vec::new() } else { vec![(count, to.1)] };
        self.memory.store_array(graph, &Strided::new(to.0, element.into(), axes)?, &Value::Curved(result))
    }

    pub fn scalar_from_int(&mut self, to: Address, value: &Int) -> Result<()> {
        let scalar = Value::Curved(Curved::from_int(&mut self.graph, value));
        self.memory.store(&mut self.graph, to, scalar)
    }

    pub fn scalars_equal(&mut self, left: Address, right: Address) -> Result<Int> {
        let (left, right) =
            (self.load_curved((left, 0), Element::Fr, 1)?, self.load_curved((right, 0), Element::Fr, 1)?);
        Ok(left.subtract(&mut self.graph, &right).is_zero(&mut self.graph))
    }

    fn load_curved(&mut self, (first, stride): Operand, element: Element, count: usize) -> Result<Curved> {
        self.memory
            .load_array(&mut self.graph, &Strided::new(first, element.into(), vec![(count, stride)])?)?
            .into_curved()
    }
}
