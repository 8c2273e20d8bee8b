//! The `affine` dialect.

use tightloop_ir::dialect::{Mixed, affine};
use tightloop_ir::{AffineExpr, AffineMap, Constraint, Op, Value};

use super::array::Dims;
use super::datum::Datum;
use super::execution::{Execution, Flow};
use crate::{Trap, TrapKind};

impl Execution<'_> {
    pub(super) fn affine(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, kind) = (self.module, self.module.kind(op));
        let Some(map) = affine::map_operands(module, op) else {
            return match kind {
                affine::YIELD => self.yield_from(op),
                affine::FOR => self.start_for(op),
                affine::PARALLEL => self.start_affine_parallel(op),
                affine::IF => Ok(self.enter_region(op, usize::from(!self.condition_holds(op)?))),
                affine::LINEARIZE_INDEX => self.linearize(op),
                _ => self.delinearize(op),
            };
        };
        if let affine::APPLY | affine::MIN | affine::MAX = kind {
            let pick = if kind == affine::MIN { i64::min } else { i64::max };
            return self.give(op, Datum::index(self.extreme(map.0.results(), map, pick)?));
        }
        let indices = self.evaluate(map.0.results(), map.0.dims(), map.1)?;
        let array = self.array(module.operand(op, usize::from(module.results(op).is_empty())))?;
        match kind {
            affine::LOAD => self.give(op, array.load(array.position(&indices)?)?),
            affine::STORE => array.store(array.position(&indices)?, self.operand(op, 0)).map(|()| Flow::Next),
            _ => self.whole_vector_access(op, &array, &indices),
        }
    }

    /// The one of `exprs` that `pick` prefers. They are results of `map`.
    pub(super) fn extreme(
        &self,
        exprs: &[AffineExpr],
        (map, operands): (&AffineMap, &[Value]),
        pick: fn(i64, i64) -> i64,
    ) -> Result<i64, Trap> {
        let extreme = self.evaluate(exprs, map.dims(), operands)?.into_iter().reduce(pick);
        extreme.ok_or_else(|| Trap::new(TrapKind::Unsupported, "an affine map without results has no value"))
    }

    fn evaluate<'e>(
        &self,
        exprs: impl IntoIterator<Item = &'e AffineExpr>,
        dims: usize,
        operands: &[Value],
    ) -> Result<Dims, Trap> {
        let inputs = self.indices(operands)?;
        let (dims, symbols) = inputs.split_at(dims);
        exprs.into_iter().map(|expr| expr.evaluate(dims, symbols).ok_or_else(bad_divisor)).collect()
    }

    fn condition_holds(&self, op: Op) -> Result<bool, Trap> {
        let set = affine::condition(self.module, op).ok_or_else(|| self.unsupported(op))?;
        let values =
            self.evaluate(set.constraints().iter().map(Constraint::expr), set.dims(), self.module.operands(op))?;
        let holds =
            |(constraint, value): (&_, i64)| value == 0 || value > 0 && !matches!(constraint, &Constraint::Zero(_));
        Ok(set.constraints().iter().zip(values).all(holds))
    }

    /// The sizes of all but the outermost of `rank` dimensions.
    fn inner_basis(&self, op: Op, dynamic: &[Value], rank: usize) -> Result<Dims, Trap> {
        let basis = self.mixed(&Mixed::list(self.module, op, "static_basis", dynamic))?;
        Ok(basis[basis.len() + 1 - rank.max(1)..].into())
    }

    fn linearize(&mut self, op: Op) -> Result<Flow, Trap> {
        let indices = self.indices(self.module.segment(op, 0))?;
        let basis = self.inner_basis(op, self.module.segment(op, 1), indices.len())?;
        let sizes = std::iter::once(0).chain(basis);
        let linear =
            indices.iter().zip(sizes).fold(0_i64, |sum, (&index, size)| sum.wrapping_mul(size).wrapping_add(index));
        self.give(op, Datum::index(linear))
    }

    fn delinearize(&mut self, op: Op) -> Result<Flow, Trap> {
        let (operands, results) = (self.module.operands(op), self.module.results(op));
        let mut rest = self.signed(operands[0])?;
        for (&size, &result) in
            self.inner_basis(op, &operands[1..], results.len())?.iter().rev().zip(results.iter().rev())
        {
            if size <= 0 {
                return Err(bad_divisor());
            }
            self.values[result] = Datum::index(rest.rem_euclid(size));
            rest = rest.div_euclid(size);
        }
        Ok(self.finish(op, [Datum::index(rest)]))
    }
}

fn bad_divisor() -> Trap {
    Trap::new(TrapKind::DivisionByZero, "an affine divisor must be positive")
}
