//! `--vectorize-straight-lines`: the same steps, written out for neighbouring elements, become steps on one vector.
//!
//! ```text
//! y[%k, 0] = x[%k, 0] * %g    y[%k, 2] = x[%k, 2] * %g     =>     y[%k, 0..4] = x[%k, 0..4] * broadcast(%g)
//! y[%k, 1] = x[%k, 1] * %g    y[%k, 3] = x[%k, 3] * %g
//! ```
//!
//! This is superword-level parallelism. It starts from a run of stores, and follows their values back for as long as
//! all lanes do the same, through the values that a loop carries too.

mod emit;
mod plan;

use hashbrown::{HashMap, HashSet};
use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::dialect::{LoopHints, memref};
use tightloop_ir::{Block, Diagnostic, Module, Op, Value};

use self::plan::Tree;
use crate::rewrite::carried::remove_dead_results;
use crate::{Pass, PassContext, Target};

/// Narrower vectors gain too little.
const LEAST_BITS: u32 = 128;

/// Vectorizes code that does the same for several neighbouring elements, where no loop over them is left.
#[derive(Clone, Copy, Debug)]
pub struct VectorizeStraightLines {
    target: Target,
}

impl VectorizeStraightLines {
    /// The pass, for vectors of this processor.
    pub fn new(target: Target) -> Self {
        Self { target }
    }

    /// Takes the longest pieces of `run` that pay, and says whether the loop around them now carries a vector.
    fn take(self, cx: &mut PassContext<'_>, mut run: &[Op]) -> bool {
        let (bits, mut carries) = (element_bits(cx, run[0]).unwrap_or(LEAST_BITS), false);
        while run.len() >= (LEAST_BITS / bits) as usize {
            let most = run.len().min((self.target.vector_bits() / bits) as usize);
            let widths = ((LEAST_BITS / bits).ilog2()..=most.ilog2()).rev().map(|log| 1 << log);
            let tree = widths.into_iter().find_map(|lanes| Tree::plan(cx, &run[..lanes], self.target));
            run = &run[tree.as_ref().map_or((LEAST_BITS / bits) as usize, |tree| tree.stores.len())..];
            if let Some(tree) = tree {
                cx.remark(
                    tree.stores[0],
                    format_args!("vectorized with the {} stores beside it", tree.stores.len() - 1),
                );
                carries |= emit::apply(cx, &tree);
            }
        }
        carries
    }
}

impl Pass for VectorizeStraightLines {
    fn name(&self) -> &str {
        "vectorize-straight-lines"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let holders = cx.post_order(cx.root()).into_iter().filter(|&op| !cx.regions(op).is_empty());
        for holder in Vec::from_iter(holders.filter(|&op| !LoopHints::of(cx, op).stays_scalar)) {
            let runs = Vec::from_iter(cx.child_blocks(holder).flat_map(|block| runs(cx, block)));
            if runs.iter().fold(false, |carries, run| self.take(cx, run) | carries) {
                remove_dead_results(cx, holder);
            }
        }
        Ok(())
    }
}

/// The size of what a scalar load or store moves, if its neighbour in the row is its neighbour in memory.
fn element_bits(module: &Module, access: Op) -> Option<u32> {
    let ty = module.as_memref(module.ty(module.operand(access, usize::from(module.kind(access) == memref::STORE))))?;
    let is_number = module.as_vector(ty.element).is_none() && ty.strided()?.strides.last() == Some(&1);
    module.width(ty.element).filter(|bits| is_number && matches!(bits, 8 | 16 | 32 | 64))
}

/// The row of a scalar load or store, with all but the constant part of its column, and that constant.
fn place(module: &Module, access: Op) -> Option<((Value, Vec<AffineForm>), i64)> {
    let (&base, indices) =
        module.operands(access)[usize::from(module.kind(access) == memref::STORE)..].split_first()?;
    let mut indices = Vec::from_iter(indices.iter().map(|&index| AffineForm::of(module, index)));
    let column = indices
        .pop()
        .filter(|column| column.constant().unsigned_abs() < 1 << 40 && element_bits(module, access).is_some())?;
    let constant = column.constant();
    indices.push(column.offset(-constant));
    Some(((base, indices), constant))
}

/// The stores of `block` to consecutive elements, each run from left to right.
fn runs(module: &Module, block: Block) -> Vec<Vec<Op>> {
    let stores = Vec::from_iter(module.ops(block).filter(|&op| module.kind(op) == memref::STORE));
    let (mut rows, mut open, mut seen) = (Vec::<Vec<(i64, Op)>>::new(), HashMap::new(), HashSet::new());
    for (store, (row, column)) in
        stores.iter().filter(|_| stores.len() > 1).filter_map(|&op| Some((op, place(module, op)?)))
    {
        let at = open.entry(row).or_insert(rows.len());
        // A second store to an element starts the row anew.
        if !seen.insert((*at, column)) {
            *at = rows.len();
            seen.insert((*at, column));
        }
        rows.resize_with(rows.len().max(*at + 1), Vec::new);
        rows[*at].push((column, store));
    }
    rows.iter_mut().for_each(|row| row.sort_by_key(|&(column, _)| column));
    let runs = rows.iter().flat_map(|row| row.chunk_by(|a, b| a.0 + 1 == b.0)).filter(|run| run.len() > 1);
    runs.map(|run| run.iter().map(|&(_, store)| store).collect()).collect()
}
