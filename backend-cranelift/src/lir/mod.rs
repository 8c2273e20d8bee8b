//! The low-level IR: what both code generators read. Knows nothing of MLIR, memrefs or safety checks.
//!
//! A [`Function`] is a graph of blocks with parameters, in SSA form. An instruction is the value that it defines.
//! Constants belong to no block and may be used anywhere.
//!
//! The contract is total: every well-typed function whose vectors fit one register of the [`Cpu`](crate::target::Cpu)
//! compiles for that CPU, and no instruction traps. What a generator lacks is synthesized, at worst lane by lane. An
//! access to memory is the one thing that can go wrong, so whoever emits one has checked its address.
//!
//! Whoever builds a function need not be tidy. Before code is generated, constants are folded, equal computations are
//! merged, unused values and unreachable blocks are dropped, and invariant arithmetic leaves its loops, including the
//! invariant terms of an address. The product of a counter and a stride becomes a counter. Loads stay in their
//! blocks and never pass a write, and loops are not rotated.

mod builder;
mod cfg;
mod display;
mod op;
#[cfg(test)]
pub(crate) mod random;
mod types;

pub(crate) use builder::{Address, Builder, Sink};
pub(crate) use cfg::{Cfg, Loop};
pub(crate) use op::{Binary, Cast, FloatCond, IntCond, Op, Unary};
pub(crate) use types::{Lane, Type};

use smallvec::SmallVec;

/// The most integer parameters of a function. With [`MAX_FLOAT_PARAMS`], this keeps all of them in registers,
/// except on Windows.
pub(crate) const MAX_INT_PARAMS: usize = 6;
/// The most floating-point parameters of a function.
pub(crate) const MAX_FLOAT_PARAMS: usize = 8;

/// An instruction, and the value that it defines.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(crate) struct Value(pub(crate) u32);

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Block(pub(crate) u32);

/// The position of a function in the list that is compiled together.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct FunctionId(pub(crate) u32);

impl Value {
    /// Stands in for an operand that an instruction does not have.
    pub(crate) const NONE: Value = Value(u32::MAX);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }

    pub(crate) fn is_some(self) -> bool {
        self != Value::NONE
    }
}

impl Block {
    /// Where a function starts. Its parameters are the function's, and nothing branches to it.
    pub(crate) const ENTRY: Block = Block(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A function of the host's C calling convention, with scalar parameters and at most one scalar result.
#[derive(Clone, Default)]
pub(crate) struct Function {
    pub(crate) name: String,
    pub(crate) result: Option<Type>,
    pub(crate) insts: Vec<Inst>,
    pub(crate) blocks: Vec<BlockData>,
    /// The size of the area that [`Op::StackAddress`] points into.
    pub(crate) stack_bytes: u64,
    /// The lanes of each [`Op::Lanes`] and the picks of each [`Op::Shuffle`].
    pub(crate) lane_pool: Vec<u64>,
    /// The arguments of each [`Op::Call`].
    pub(crate) arg_pool: Vec<Value>,
}

/// One instruction. [`Op`] says what `args` and `imm` hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Inst {
    pub(crate) op: Op,
    pub(crate) ty: Type,
    pub(crate) args: [Value; 4],
    pub(crate) imm: i64,
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    pub(crate) params: SmallVec<[Value; 4]>,
    pub(crate) insts: Vec<Value>,
    pub(crate) exit: Exit,
    /// Rarely run, so laid out after everything else.
    pub(crate) cold: bool,
}

/// How a block ends.
#[derive(Clone, Default)]
pub(crate) enum Exit {
    /// Not yet, which is allowed only in a block that nothing reaches.
    #[default]
    Open,
    Jump(Edge),
    /// Takes the first edge if the boolean is true.
    Branch(Value, [Edge; 2]),
    Return(Option<Value>),
}

#[derive(Clone)]
pub(crate) struct Edge {
    pub(crate) to: Block,
    pub(crate) args: SmallVec<[Value; 4]>,
}

impl Function {
    pub(crate) fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// The bits of a scalar constant, of each lane of a uniform vector constant, or of a whole constant mask.
    pub(crate) fn constant(&self, value: Value) -> Option<u64> {
        let inst = &self[value];
        (inst.op == Op::Const).then_some(inst.imm as u64)
    }

    /// Like [`Function::constant`], extended by its sign.
    pub(crate) fn signed_constant(&self, value: Value) -> Option<i64> {
        self.constant(value).map(|bits| self.ty(value).lane().sign_extend(bits))
    }

    /// Whether every lane is known to be the same.
    pub(crate) fn is_uniform(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const | Op::Splat)
    }

    pub(crate) fn is_all_ones(&self, value: Value) -> bool {
        self.constant(value) == Some(self.ty(value).ones())
    }

    /// The operands of `value`, if `op` defines it.
    pub(crate) fn as_binary(&self, op: Binary, value: Value) -> Option<(Value, Value)> {
        let inst = &self[value];
        (inst.op == Op::Binary(op)).then_some((inst.args[0], inst.args[1]))
    }

    /// The lanes of an [`Op::Lanes`] or the picks of an [`Op::Shuffle`].
    pub(crate) fn lanes(&self, inst: &Inst) -> &[u64] {
        &self.lane_pool[inst.imm as usize..][..inst.ty.lanes() as usize]
    }

    /// The first `size` bytes of a register that holds copies of an [`Op::Const`] or an [`Op::Lanes`].
    pub(crate) fn constant_bytes(&self, inst: &Inst, size: usize) -> SmallVec<[u8; 64]> {
        let lanes = if inst.op == Op::Lanes { self.lanes(inst) } else { &[inst.imm as u64] };
        let (mut bytes, width) = ([0; 64 + 8], inst.ty.lane().bytes() as usize);
        for (start, lane) in (0..size).step_by(width).zip(lanes.iter().cycle()) {
            bytes[start..start + 8].copy_from_slice(&lane.to_le_bytes());
        }
        SmallVec::from_slice(&bytes[..size])
    }

    /// The arguments of an [`Op::Call`]. Other instructions have none.
    pub(crate) fn call_args(&self, inst: &Inst) -> &[Value] {
        match inst.op {
            Op::Call { args } => &self.arg_pool[inst.imm as usize..][..usize::from(args)],
            _ => &[],
        }
    }

    /// Every value that an instruction reads.
    pub(crate) fn operands<'f>(&'f self, inst: &'f Inst) -> impl Iterator<Item = Value> + 'f {
        inst.args.iter().filter(|arg| arg.is_some()).chain(self.call_args(inst)).copied()
    }
}

impl Inst {
    pub(crate) fn new(op: Op, ty: Type, operands: &[Value], imm: i64) -> Inst {
        let args = std::array::from_fn(|i| operands.get(i).copied().unwrap_or(Value::NONE));
        Inst { op, ty, args, imm }
    }
}

impl Exit {
    pub(crate) fn edges(&self) -> &[Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_ref(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Open | Exit::Return(_) => &[],
        }
    }

    pub(crate) fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Exit::Jump(edge) => std::slice::from_mut(edge),
            Exit::Branch(_, edges) => edges,
            Exit::Open | Exit::Return(_) => &mut [],
        }
    }

    /// The condition or the returned value.
    pub(crate) fn operand(&self) -> Option<Value> {
        match *self {
            Exit::Branch(value, _) | Exit::Return(Some(value)) => Some(value),
            _ => None,
        }
    }
}

impl std::ops::Index<Value> for Function {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl std::ops::Index<Block> for Function {
    type Output = BlockData;

    fn index(&self, block: Block) -> &BlockData {
        &self.blocks[block.index()]
    }
}
