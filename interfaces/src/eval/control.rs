//! Branches, conditionals and the ends of regions. Counted loops are in `loops`.

use tightloop_ir::Op;
use tightloop_ir::dialect::cf::{self, Branch};
use tightloop_ir::dialect::{affine, scf};

use super::execution::{Execution, Flow};
use crate::{Trap, TrapKind};

impl Execution<'_> {
    pub(super) fn cf(&mut self, op: Op) -> Result<Flow, Trap> {
        let module = self.module;
        let Some(branch) = Branch::new(module, op) else { return self.assert(op) };
        let successor = match module.kind(op) {
            cf::BR => 0,
            cf::COND_BR => usize::from(self.unsigned(module.operand(op, 0))? == 0),
            _ => self.case(op, &branch.case_values(module))?,
        };
        let arguments = self.consume_all(op, branch.arguments(module, successor));
        Ok(self.enter(module.successors(op)[successor], arguments))
    }

    fn assert(&self, op: Op) -> Result<Flow, Trap> {
        if self.unsigned(self.module.operand(op, 0))? != 0 {
            return Ok(Flow::Next);
        }
        let found = match cf::shown_indices(self.module, op) {
            Some([lhs, rhs]) => format!(", found {} and {}", self.signed(lhs)?, self.signed(rhs)?),
            None => String::new(),
        };
        let message = cf::assertion_message(self.module, op);
        Err(Trap::new(TrapKind::Assertion, format!("assertion failed: {}{found}", message.escape_debug())))
    }

    /// The successor or region that a switch picks. The first is the default.
    fn case(&self, op: Op, cases: &[i64]) -> Result<usize, Trap> {
        let flag = self.signed(self.module.operand(op, 0))?;
        Ok(cases.iter().position(|&case| case == flag).map_or(0, |case| case + 1))
    }

    pub(super) fn scf(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, operands) = (self.module, self.module.operands(op));
        Ok(match module.kind(op) {
            scf::YIELD => self.yield_from(op)?,
            scf::FOR => self.start_for(op)?,
            scf::IF => self.enter_region(op, usize::from(self.unsigned(operands[0])? == 0)),
            scf::INDEX_SWITCH => {
                let cases = module.property(op, "cases").and_then(|cases| module.as_integers(cases));
                self.enter_region(op, self.case(op, cases.unwrap_or_default())?)
            }
            scf::EXECUTE_REGION => self.enter_region(op, 0),
            scf::WHILE => {
                let inits = self.consume_all(op, operands);
                self.enter(module.body(op, 0), inits)
            }
            scf::CONDITION => {
                let (goes_on, looped) = (self.unsigned(operands[0])? != 0, self.parent(op));
                let forwarded = self.consume_all(op, &operands[1..]);
                if goes_on { self.enter(module.body(looped, 1), forwarded) } else { self.finish(looped, forwarded) }
            }
            scf::PARALLEL => self.start_nest(op, module.segment(op, 3))?,
            scf::FORALL => self.start_forall(op)?,
            scf::REDUCE => self.reduce_from(op, 0)?,
            scf::REDUCE_RETURN => self.end_reduction(op)?,
            _ => self.commit_forall(op)?,
        })
    }

    /// An empty region, which only an `else` can be, is skipped.
    pub(super) fn enter_region(&self, op: Op, region: usize) -> Flow {
        self.module.entry(self.module.regions(op)[region]).map_or(Flow::Next, Flow::Enter)
    }

    /// Hands the operands of a terminator to the op around it.
    pub(super) fn yield_from(&mut self, op: Op) -> Result<Flow, Trap> {
        let (parent, yielded) = (self.parent(op), self.consume_all(op, self.module.operands(op)));
        Ok(match self.module.kind(parent) {
            scf::FOR | affine::FOR => self.continue_for(parent, yielded)?,
            scf::WHILE => self.enter(self.module.body(parent, 0), yielded),
            affine::PARALLEL => self.accumulate(parent, &yielded)?,
            kind if kind.builtin_def().is_some() => self.finish(parent, yielded),
            _ => Flow::Leave(yielded.into_vec()),
        })
    }

    pub(super) fn parent(&self, op: Op) -> Op {
        self.module.parent_op(op).expect("what runs is inside a function")
    }
}
