//! Keeps constants in the registers that an innermost loop has to spare. Those that ask first get them, and the others
//! are read from memory wherever they are used.

use super::{Point, Selector};
use crate::legalize::Legalized;
use crate::lir::{Block, Op, Value};
use crate::target::Cpu;
use crate::wide::machine::{Bytes, Reg};
use crate::wide::registers::{VECTOR, class_of};

/// For the temporaries of one instruction, which the estimate does not see.
const RESERVE: u32 = 2;

pub(super) struct Budgets {
    /// For each loop, the vector registers that are left.
    spare: Vec<u32>,
    /// The constants that a preheader has yet to load.
    hoisted: Vec<(Block, Bytes, Reg)>,
}

/// The vector registers that the hot blocks of an innermost loop need.
#[derive(Clone, Default)]
struct Pressure {
    live: u32,
    peak: u32,
    invariants: u32,
    /// A call keeps no constant. A loop that masks its lanes by a count finishes another, too soon for them to pay.
    gains_nothing: bool,
}

impl Budgets {
    pub(super) fn new(legal: &Legalized, points: &[Point], cpu: Cpu) -> Budgets {
        let Legalized { function, cfg, .. } = legal;
        let mut pressures = vec![Pressure::default(); cfg.loops().len()];
        // Going backward, the loop in which each value is live.
        let mut live_in = vec![None; function.insts.len()];
        for &block in cfg.order().iter().rev().filter(|&&block| !cfg.is_cold(block)) {
            let Some(looped) = cfg.innermost_loop(block).filter(|&looped| cfg.is_innermost(looped)) else { continue };
            let (data, pressure) = (&function[block], &mut pressures[looped.index()]);
            pressure.gains_nothing |=
                data.insts.iter().any(|&it| matches!(function[it].op, Op::Call { .. } | Op::FirstLanes));
            let mut mark = |value: Value, lives: bool| {
                let inst = &function[value];
                let was_live = std::mem::replace(&mut live_in[value.index()], lives.then_some(looped)) == Some(looped);
                if was_live == lives || class_of(inst.ty) != VECTOR || inst.op.is_constant() {
                    return;
                }
                if cfg.innermost_loop(points[value.index()].block) == Some(looped) {
                    pressure.live = if lives { pressure.live + 1 } else { pressure.live - 1 };
                    pressure.peak = pressure.peak.max(pressure.live);
                } else {
                    pressure.invariants += 1;
                }
            };
            data.exit.edges().iter().flat_map(|edge| &edge.args).for_each(|&arg| mark(arg, true));
            for &value in data.params.iter().chain(&data.insts).rev() {
                mark(value, false);
                function.operands(&function[value]).for_each(|operand| mark(operand, true));
            }
        }
        let spare = |Pressure { peak, invariants, gains_nothing, .. }| {
            if gains_nothing { 0 } else { cpu.vector_registers().saturating_sub(peak + invariants + RESERVE) }
        };
        Budgets { spare: pressures.into_iter().map(spare).collect(), hoisted: Vec::new() }
    }
}

impl Selector<'_> {
    /// The register that the current loop keeps a vector constant in, if it does.
    pub(super) fn hoisted(&mut self, bytes: &Bytes) -> Option<Reg> {
        let (cfg, block, Budgets { spare, hoisted }) = (self.cfg, self.here.block, &mut self.budgets);
        let looped = cfg.innermost_loop(block).filter(|&looped| cfg.is_innermost(looped) && !cfg.is_cold(block))?;
        let preheader = cfg.preheader(looped);
        if let Some(&(.., reg)) = hoisted.iter().find(|(block, held, _)| *block == preheader && held == bytes) {
            return Some(reg);
        }
        spare[looped.index()] = spare[looped.index()].checked_sub(1)?;
        let reg = Reg { vreg: self.out.new_vreg(VECTOR), bytes: bytes.len() as u32 };
        hoisted.push((preheader, bytes.clone(), reg));
        Some(reg)
    }

    /// Ends a preheader with the constants that its loop relies on.
    pub(super) fn prepare_loop(&mut self, block: Block) {
        for (_, bytes, reg) in self.budgets.hoisted.extract_if(.., |entry| entry.0 == block).collect::<Vec<_>>() {
            self.load_vector_constant(reg, &bytes);
        }
    }
}
