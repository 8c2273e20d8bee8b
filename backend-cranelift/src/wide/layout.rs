//! Puts encoded blocks in their places: cold ones last, inner loops aligned, the shortest jumps between them, and the
//! constants behind them.

use std::ops::Range;

use cranelift_codegen::binemit::Reloc;
use smallvec::SmallVec;

use super::machine::{Condition, Program};
use crate::lir::FunctionId;
use crate::object::Relocation;

/// What the processor fetches at once, and the alignment of the widest constant.
pub(super) const LINE_BYTES: usize = 64;
const LONGEST_JUMP: usize = 6;

/// The instructions that do nothing, as Intel's and AMD's manuals recommend them.
const NOPS: [&[u8]; 9] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

/// Every block but for its jumps.
pub(super) struct Assembled {
    pub(super) bytes: Vec<u8>,
    pub(super) patches: Vec<Patch>,
    pub(super) bodies: Vec<Body>,
    /// The bytes from here on are the thunk of cold calls.
    pub(super) thunk: usize,
}

pub(super) struct Body {
    pub(super) bytes: Range<usize>,
    pub(super) patches: Range<usize>,
    pub(super) ending: Ending,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    None,
    Jump(usize),
    Branch(Condition, [usize; 2]),
}

/// Four bytes that depend on where things end up.
pub(super) struct Patch {
    pub(super) at: usize,
    pub(super) target: Target,
}

pub(super) enum Target {
    /// The bytes are right for a pool that starts where the instruction does.
    Pool {
        instruction: usize,
    },
    Thunk,
    Function(FunctionId, Reloc),
}

/// A block in its place.
struct Placed {
    block: usize,
    jumps: SmallVec<[(Option<Condition>, usize); 2]>,
    /// Where the block would start and end if every jump were long and all padding needed. Distances only shrink.
    bounds: Range<usize>,
}

pub(super) fn lay_out(program: &Program, assembled: &Assembled) -> (Vec<u8>, Vec<Relocation>) {
    let placed = place(program, &assembled.bodies);
    let mut positions = vec![0; program.blocks.len()];
    for (position, block) in placed.iter().enumerate() {
        positions[block.block] = position;
    }
    // How far each block is from the last jump back to it.
    let mut loop_bytes = vec![0; placed.len()];
    for (last, block) in placed.iter().enumerate().filter(|(_, block)| !program.blocks[block.block].is_aside) {
        for first in block.jumps.iter().map(|&(_, to)| positions[to]).filter(|&first| first <= last) {
            loop_bytes[first] = block.bounds.end - placed[first].bounds.start;
        }
    }

    let mut code =
        Vec::with_capacity(placed.last().map_or(0, |last| last.bounds.end) + LINE_BYTES + program.pool.len());
    let (mut starts, mut jumps) = (Vec::with_capacity(placed.len()), Vec::with_capacity(2 * placed.len()));
    for (block, loop_bytes) in placed.iter().zip(loop_bytes) {
        let lines = |offset: usize| (offset + loop_bytes).div_ceil(LINE_BYTES);
        if is_aligned(program, block.block) && lines(code.len() % LINE_BYTES) > lines(0) {
            while let gap @ 1.. = code.len().wrapping_neg() % LINE_BYTES {
                code.extend_from_slice(NOPS[gap.min(NOPS.len()) - 1]);
            }
        }
        starts.push(code.len());
        code.extend_from_slice(&assembled.bytes[assembled.bodies[block.block].bytes.clone()]);
        for &(condition, to) in &block.jumps {
            let is_short = block.bounds.end.abs_diff(placed[positions[to]].bounds.start) + LONGEST_JUMP <= 127;
            match (condition, is_short) {
                (None, true) => code.extend([0xeb, 0]),
                (None, false) => code.extend([0xe9, 0, 0, 0, 0]),
                (Some(condition), true) => code.extend([0x70 + condition.0, 0]),
                (Some(condition), false) => code.extend([0x0f, 0x80 + condition.0, 0, 0, 0, 0]),
            }
            jumps.push((code.len(), if is_short { 1 } else { 4 }, positions[to]));
        }
    }
    for (end, size, to) in jumps {
        code[end - size..end].copy_from_slice(&starts[to].wrapping_sub(end).to_le_bytes()[..size]);
    }

    let thunk = code.len();
    code.extend_from_slice(&assembled.bytes[assembled.thunk..]);
    let (pool, mut relocations) = (code.len().next_multiple_of(LINE_BYTES), Vec::new());
    for (block, start) in placed.iter().zip(starts) {
        let body = &assembled.bodies[block.block];
        let moved = |offset: usize| offset - body.bytes.start + start;
        for patch in &assembled.patches[body.patches.clone()] {
            let field = code[moved(patch.at)..].first_chunk_mut().expect("the field lies within the code");
            match patch.target {
                Target::Pool { instruction } => {
                    *field = u32::from_le_bytes(*field).wrapping_add((pool - moved(instruction)) as u32).to_le_bytes();
                }
                Target::Thunk => *field = ((thunk - moved(patch.at + 4)) as u32).to_le_bytes(),
                Target::Function(target, kind) => {
                    relocations.push(Relocation { offset: moved(patch.at) as u32, kind, target, addend: -4 });
                }
            }
        }
    }
    code.resize(pool, 0);
    code.extend_from_slice(&program.pool);
    (code, relocations)
}

fn is_aligned(program: &Program, block: usize) -> bool {
    program.blocks[block].heads_inner_loop && !program.blocks[block].is_cold
}

/// Orders the blocks, leaves out those that only jump, and finds the jumps that falling through does not replace.
fn place(program: &Program, bodies: &[Body]) -> Vec<Placed> {
    // A jump back to an empty block stays, since that may be a cycle of nothing else.
    let mut destinations: Vec<usize> = (0..bodies.len()).collect();
    let forwards = |block: usize| match bodies[block].ending {
        Ending::Jump(to) if block != 0 && bodies[block].bytes.is_empty() => Some(to),
        _ => None,
    };
    for block in (0..bodies.len()).rev() {
        match forwards(block) {
            Some(to) if to > block => destinations[block] = destinations[to],
            Some(to) if forwards(to).is_none() => destinations[block] = to,
            _ => {}
        }
    }
    let kept = |is_aside: bool| (0..bodies.len()).filter(move |&block| program.blocks[block].is_aside == is_aside);
    let order: Vec<usize> = kept(false).chain(kept(true)).filter(|&block| destinations[block] == block).collect();

    let mut end = 0;
    let placed = order.iter().enumerate().map(|(position, &block)| {
        let next = order.get(position + 1).copied();
        let mut jumps = SmallVec::new();
        let last = match bodies[block].ending {
            Ending::None => None,
            Ending::Jump(to) => Some(destinations[to]),
            Ending::Branch(condition, targets) => {
                let [then, otherwise] = targets.map(|to| destinations[to]);
                let flips = Some(then) == next || (Some(otherwise) != next && otherwise <= block);
                jumps.push(if flips { (Some(!condition), otherwise) } else { (Some(condition), then) });
                Some(if flips { then } else { otherwise })
            }
        };
        jumps.extend(last.filter(|_| last != next).map(|to| (None, to)));
        let start = end + if is_aligned(program, block) { LINE_BYTES } else { 0 };
        end = start + bodies[block].bytes.len() + LONGEST_JUMP * jumps.len();
        Placed { block, jumps, bounds: start..end }
    });
    placed.collect()
}
