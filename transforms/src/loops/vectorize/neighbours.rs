//! Finds the loads that read neighbouring elements, so that they can share vector loads.

use hashbrown::HashMap;
use tightloop_interfaces::internal::AffineForm;
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::memref;
use tightloop_ir::{Block, Module, Op, Value};

use super::transpose;
use crate::analysis::layout::unit_dim;
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::Uniformity;

/// The runs of loads in `block` that read neighbours from left to right, with no store between them: the columns of a
/// square that is transposed, or fields of one record.
pub(super) fn groups(module: &Module, uniformity: &Uniformity, block: Block) -> Vec<Vec<Op>> {
    // Each run, with the fewest loads that are of use.
    let mut runs: Vec<(Vec<Op>, i64)> = Vec::new();
    // The runs that can still grow, by the load that each waits for.
    let mut open: HashMap<(AccessPattern, Value, Vec<AffineForm>), usize> = HashMap::new();
    for op in module.ops(block) {
        if module.kind(op) != memref::LOAD {
            if !open.is_empty() && !is_effect_free(module, op) {
                open.clear();
            }
            continue;
        }
        let (base, indices) = (module.operand(op, 0), &module.operands(op)[1..]);
        let pattern = AccessPattern::of(module, uniformity, op);
        let sizes = match pattern {
            AccessPattern::Across => transpose::side(module, base).map(|side| [side, side]),
            AccessPattern::Spread(by) => Some([2, by]),
            _ => None,
        };
        let Some(([fewest, most], unit)) = sizes.zip(unit_dim(module, base)) else { continue };
        let mut load = (pattern, base, indices.iter().map(|&index| AffineForm::of(module, index)).collect::<Vec<_>>());
        let at = open.remove(&load).unwrap_or_else(|| {
            runs.push((Vec::new(), fewest));
            runs.len() - 1
        });
        runs[at].0.push(op);
        if (runs[at].0.len() as i64) < most {
            load.2[unit] = load.2[unit].clone().plus(1, &1.into());
            open.insert(load, at);
        }
    }
    runs.into_iter().filter(|(run, fewest)| run.len() as i64 >= *fewest).map(|(run, _)| run).collect()
}
