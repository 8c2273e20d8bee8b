//! A condition on rows, in steps. Each step adds columns or costly work, which it can spare the rows that are out.

use arrow_array::RecordBatch;
use arrow_buffer::BooleanBuffer;
use arrow_schema::Schema;

use crate::emit::interface::{Goal, Results};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::op::Op;
use crate::program::{Checker, MAX_OPERATIONS};
use crate::run::Step;
use crate::run::selection::Selection;

/// Each step costs a compile, and a call for each batch.
const MAX_STEPS: usize = 4;
/// The nanoseconds for a row that make a condition worth a step of its own, though it reads no new column.
const COSTLY: f32 = 1.5;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Filter {
    steps: Vec<Step>,
}

impl Filter {
    pub(crate) fn new(schema: &Schema, condition: Option<Expr>) -> Result<Self> {
        let (mut whole, mut parts): (_, Vec<Vec<Expr>>) = (Checker::new(schema), Vec::new());
        for conjunct in conjuncts(condition)? {
            let (columns, time) = (whole.program().columns.len(), whole.program().time_per_row());
            whole.condition(&conjunct)?;
            let adds_much = whole.program().columns.len() > columns || whole.program().time_per_row() > time + COSTLY;
            if parts.is_empty() || adds_much && parts.len() < MAX_STEPS {
                parts.push(Vec::new());
            }
            parts.last_mut().into_iter().for_each(|part| part.push(conjunct.clone()));
        }
        let step = |part: Vec<Expr>| {
            let mut checker = Checker::new(schema);
            let conditions = part.iter().map(|conjunct| checker.condition(conjunct)).collect::<Result<_>>()?;
            Ok(Step::new(checker.finish(), Goal::Keep(conditions)))
        };
        Ok(Self { steps: parts.into_iter().map(step).collect::<Result<_>>()? })
    }

    pub(crate) fn operations(&self) -> usize {
        self.steps.iter().map(|step| step.program.operations()).sum()
    }

    pub(crate) fn select(&self, batch: &RecordBatch) -> Result<Selection> {
        self.steps.iter().try_fold(Selection::All, |selection, step| {
            let ran = step.run(batch, selection)?;
            let Results::Kept(kept) = ran.compiled.results else { unreachable!("that is its goal") };
            Ok(ran.selection.narrowed(BooleanBuffer::new(ran.buffers[kept].clone(), 0, ran.rows)))
        })
    }
}

/// What `AND` joins at the top of `condition`, from left to right.
fn conjuncts(condition: Option<Expr>) -> Result<Vec<Expr>> {
    let (mut pending, mut found) = (Vec::from_iter(condition), Vec::new());
    while let Some(expr) = pending.pop() {
        match expr.op() {
            Op::And => pending.extend(expr.operands().iter().rev().cloned()),
            _ if found.len() < MAX_OPERATIONS => found.push(expr),
            _ => {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    format!("expected at most {MAX_OPERATIONS} conditions, found more"),
                ));
            }
        }
    }
    Ok(found)
}
