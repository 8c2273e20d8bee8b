//! Writes a legalized function as CLIF, one instruction for one. A short vector lies in the low lanes of a full one.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self, AbiParam, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, FunctionBuilderContext};
use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::legalize::Legalized;
use crate::lir::{
    Binary, Block, Cast, Cfg, Edge, Exit, FloatCond, Function, Inst, IntCond, Lane, Op, Type, Unary, Value,
};
use crate::target::{Arch, Convention, Cpu, Level};

/// Not `trusted`, which would promise alignment too.
pub(super) const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

pub(super) fn translate(
    legal: &Legalized,
    cpu: Cpu,
    isa: &dyn TargetIsa,
    out: &mut ir::Function,
    context: &mut FunctionBuilderContext,
) {
    let Legalized { function, cfg, uses, is_short } = legal;
    let params = function[Block::ENTRY].params.iter().map(|&param| function.ty(param));
    let convention = match (cpu.arch(), cpu.convention()) {
        (Arch::X86_64, Convention::SystemV) => CallConv::SystemV,
        (Arch::X86_64, Convention::Windows) => CallConv::WindowsFastcall,
        (Arch::Aarch64, _) => isa.default_call_conv(),
    };
    out.signature = signature(convention, params, function.result.unwrap_or(Type::VOID));
    let mut builder = FunctionBuilder::new(out, context);
    let stack = ir::StackSlotData::new(ir::StackSlotKind::ExplicitSlot, function.stack_bytes as u32, 4);
    let mut translator = Translator {
        stack: builder.create_sized_stack_slot(stack),
        blocks: function.blocks.iter().map(|_| builder.create_block()).collect(),
        builder,
        cpu,
        function,
        cfg,
        uses,
        is_short,
        values: vec![None; function.insts.len()],
        constants: HashMap::new(),
        constant_home: Block::ENTRY,
        addresses: HashMap::new(),
    };
    for &block in cfg.order() {
        for &param in &function[block].params {
            let ty = clif_type(function.ty(param));
            translator.values[param.index()] =
                Some(translator.builder.append_block_param(translator.blocks[block.index()], ty));
        }
    }
    for &block in cfg.order() {
        translator.block(block);
    }
    translator.builder.seal_all_blocks();
    translator.builder.finalize(isa.frontend_config());
}

pub(super) struct Translator<'a> {
    pub(super) builder: FunctionBuilder<'a>,
    pub(super) cpu: Cpu,
    pub(super) function: &'a Function,
    cfg: &'a Cfg,
    uses: &'a [u32],
    is_short: &'a [bool],
    stack: ir::StackSlot,
    blocks: Vec<ir::Block>,
    values: Vec<Option<ir::Value>>,
    /// The constants that each block has loaded into vector registers.
    constants: HashMap<(Block, Value), ir::Value>,
    /// Where the current block gets such constants from: itself, or the preheader of its loop.
    constant_home: Block,
    /// Each `base + index * scale` that the current block has computed.
    addresses: HashMap<(Value, Value, u8), ir::Value>,
}

impl<'a> Translator<'a> {
    pub(super) fn ins(&mut self) -> FuncInstBuilder<'_, 'a> {
        self.builder.ins()
    }

    fn block(&mut self, block: Block) {
        let (function, cfg, target) = (self.function, self.cfg, self.blocks[block.index()]);
        self.builder.switch_to_block(target);
        self.builder.ensure_inserted_block();
        self.addresses = HashMap::new();
        if cfg.is_cold(block) {
            self.builder.set_cold_block(target);
        }
        let looped = cfg.innermost_loop(block).filter(|looped| self.is_short[looped.index()] && !cfg.is_cold(block));
        self.constant_home = looped.map_or(block, |looped| cfg.preheader(looped));
        let mut insts = function[block].insts.iter().copied().peekable();
        while let Some(value) = insts.next() {
            match insts.next_if(|&next| self.is_only_extended(value, &function[next])) {
                Some(next) => self.values[next.index()] = Some(self.extending_load(&function[value], &function[next])),
                None => self.values[value.index()] = self.inst(&function[value]),
            }
        }
        match &function[block].exit {
            Exit::Open => unreachable!("a block that is reached has an exit"),
            Exit::Jump(edge) => {
                let (to, args) = self.edge(edge);
                self.ins().jump(to, &args)
            }
            Exit::Branch(condition, edges) => {
                let condition = self.value(*condition);
                let [then, otherwise] = edges.each_ref().map(|edge| self.edge(edge));
                self.ins().brif(condition, then.0, &then.1, otherwise.0, &otherwise.1)
            }
            Exit::Return(value) => {
                let value = value.map(|value| self.value(value));
                self.ins().return_(value.as_slice())
            }
        };
    }

    /// Whether `value` is a loaded scalar that nothing but the extension `next` uses.
    fn is_only_extended(&self, value: Value, next: &Inst) -> bool {
        let load = &self.function[value];
        matches!((load.op, next.op), (Op::Load { .. }, Op::Cast(Cast::SignExtend | Cast::ZeroExtend)))
            && matches!(load.ty, Type::I8 | Type::I16 | Type::I32)
            && next.args[0] == value
            && self.uses[value.index()] == 1
    }

    /// Cranelift would keep the two apart if the result has several uses, as an index with a range check does.
    fn extending_load(&mut self, load: &Inst, extension: &Inst) -> ir::Value {
        let (address, offset, ty) = (self.address(load), load.imm as i32, clif_type(extension.ty));
        match (load.ty, extension.op == Op::Cast(Cast::SignExtend)) {
            (Type::I8, true) => self.ins().sload8(ty, ACCESS, address, offset),
            (Type::I8, false) => self.ins().uload8(ty, ACCESS, address, offset),
            (Type::I16, true) => self.ins().sload16(ty, ACCESS, address, offset),
            (Type::I16, false) => self.ins().uload16(ty, ACCESS, address, offset),
            (_, true) => self.ins().sload32(ACCESS, address, offset),
            (_, false) => self.ins().uload32(ACCESS, address, offset),
        }
    }

    fn edge(&mut self, edge: &Edge) -> (ir::Block, SmallVec<[BlockArg; 8]>) {
        (self.blocks[edge.to.index()], edge.args.iter().map(|&arg| self.value(arg).into()).collect())
    }

    pub(super) fn value(&mut self, value: Value) -> ir::Value {
        if let Some(known) = self.values[value.index()] {
            return known;
        }
        let inst = &self.function[value];
        match inst.op {
            Op::StackAddress => {
                let stack = self.stack;
                self.ins().stack_addr(types::I64, stack, inst.imm as i32)
            }
            Op::FunctionAddress => {
                let signature = self.import_signature(&[], Type::VOID);
                let function = self.import_function(inst.imm, signature, false);
                self.ins().func_addr(types::I64, function)
            }
            _ if inst.ty.is_int() && !inst.ty.is_vector() => self.ins().iconst(clif_type(inst.ty), inst.imm),
            _ => self.register_constant(value),
        }
    }

    fn register_constant(&mut self, value: Value) -> ir::Value {
        let (function, inst) = (self.function, &self.function[value]);
        let home = self.blocks[self.constant_home.index()];
        *self.constants.entry((self.constant_home, value)).or_insert_with(|| {
            let is_finished = self.builder.current_block() != Some(home);
            let cursor = FuncCursor::new(self.builder.func);
            let mut cursor = if is_finished { cursor.at_last_inst(home) } else { cursor.at_bottom(home) };
            match inst.ty {
                Type::F32 => cursor.ins().f32const(Ieee32::with_bits(inst.imm as u32)),
                Type::F64 => cursor.ins().f64const(Ieee64::with_bits(inst.imm as u64)),
                ty => {
                    let bytes = cursor.func.dfg.constants.insert(function.constant_bytes(inst, 16).as_slice().into());
                    cursor.ins().vconst(clif_type(ty), bytes)
                }
            }
        })
    }

    fn inst(&mut self, inst: &Inst) -> Option<ir::Value> {
        let (ty, [a, b, c, _]) = (inst.ty, inst.args);
        Some(match inst.op {
            Op::Unary(op) => self.unary(op, a),
            Op::Binary(op) => self.binary(op, ty, a, b),
            Op::Fma => {
                // On x86-64 the first factor is overwritten, so that should be one that nothing else needs.
                let is_spare = |value: Value| self.uses[value.index()] == 1 && !self.function[value].op.is_constant();
                let operands = if is_spare(b) && !is_spare(a) { [b, a, c] } else { [a, b, c] };
                let [a, b, c] = operands.map(|operand| self.value(operand));
                self.ins().fma(a, b, c)
            }
            Op::IntCompare(cond) => {
                let (a, b) = (self.value(a), self.value(b));
                self.ins().icmp(int_cc(cond), a, b)
            }
            Op::FloatCompare(cond) => {
                let (a, b) = (self.value(a), self.value(b));
                self.ins().fcmp(float_cc(cond), a, b)
            }
            Op::Select => self.select(inst),
            Op::Cast(op) => self.cast(op, ty, a),
            Op::Load { .. } => {
                let address = self.address(inst);
                self.load(ty, address, inst.imm as i32)
            }
            Op::Store { .. } => {
                let (value, address) = (self.storable(c), self.address(inst));
                self.ins().store(ACCESS, value, address, inst.imm as i32);
                return None;
            }
            Op::CompareAndSwap => {
                let [address, expected, new] = [a, b, c].map(|operand| self.value(operand));
                self.ins().atomic_cas(ACCESS, address, expected, new)
            }
            Op::StackPointer => self.ins().get_stack_pointer(types::I64),
            Op::Call { .. } => return self.call(inst),
            _ => self.move_lanes(inst),
        })
    }

    fn unary(&mut self, op: Unary, a: Value) -> ir::Value {
        let a = self.value(a);
        let ins = self.ins();
        match op {
            Unary::Neg => ins.ineg(a),
            Unary::Not => ins.bnot(a),
            Unary::Abs => ins.iabs(a),
            Unary::Clz => ins.clz(a),
            Unary::Ctz => ins.ctz(a),
            Unary::Popcnt => ins.popcnt(a),
            Unary::FNeg => ins.fneg(a),
            Unary::FAbs => ins.fabs(a),
            Unary::Sqrt => ins.sqrt(a),
            Unary::Floor => ins.floor(a),
            Unary::Ceil => ins.ceil(a),
            Unary::Trunc => ins.trunc(a),
            Unary::RoundEven => ins.nearest(a),
        }
    }

    fn binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> ir::Value {
        let (a, second) = (self.value(a), &self.function[b]);
        let b = match second.op {
            Op::Const if op.is_shift() => self.ins().iconst(types::I32, second.imm),
            Op::Splat if op.is_shift() => self.value(second.args[0]),
            _ => self.value(b),
        };
        let ins = self.ins();
        match op {
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::SMulHigh => ins.smulhi(a, b),
            Binary::UMulHigh => ins.umulhi(a, b),
            Binary::SMulHalves | Binary::UMulHalves => self.multiply_halves(op == Binary::SMulHalves, a, b),
            Binary::SAddSaturating => ins.sadd_sat(a, b),
            Binary::UAddSaturating => ins.uadd_sat(a, b),
            Binary::SSubSaturating => ins.ssub_sat(a, b),
            Binary::USubSaturating => ins.usub_sat(a, b),
            Binary::SDiv => ins.sdiv(a, b),
            Binary::UDiv => ins.udiv(a, b),
            Binary::SRem => ins.srem(a, b),
            Binary::URem => ins.urem(a, b),
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::AndNot => ins.band_not(b, a),
            Binary::Shl => ins.ishl(a, b),
            Binary::UShr => ins.ushr(a, b),
            Binary::SShr => ins.sshr(a, b),
            Binary::SMin => ins.smin(a, b),
            Binary::SMax => ins.smax(a, b),
            Binary::UMin => ins.umin(a, b),
            Binary::UMax => ins.umax(a, b),
            Binary::FAdd => ins.fadd(a, b),
            Binary::FSub => ins.fsub(a, b),
            Binary::FMul => ins.fmul(a, b),
            Binary::FDiv => ins.fdiv(a, b),
            Binary::CopySign => ins.fcopysign(a, b),
            Binary::Minimum => ins.fmin(a, b),
            Binary::Maximum => ins.fmax(a, b),
            // In exactly this form, Cranelift finds `minps` and its kin.
            Binary::Lesser | Binary::Greater => {
                let (low, high) = if op == Binary::Lesser { (a, b) } else { (b, a) };
                let keeps_first = ins.fcmp(FloatCC::LessThan, low, high);
                if !ty.is_vector() {
                    return self.ins().select(keeps_first, a, b);
                }
                let mask = self.bitcast(clif_type(ty), keeps_first);
                self.ins().bitselect(mask, a, b)
            }
            Binary::MinNum | Binary::MaxNum => unreachable!("{op:?} is not covered"),
        }
    }

    fn select(&mut self, inst: &Inst) -> ir::Value {
        let [condition, a, b] = [0, 1, 2].map(|i| self.value(inst.args[i]));
        if !self.function.ty(inst.args[0]).is_vector() {
            return self.ins().select(condition, a, b);
        }
        let ty = clif_type(inst.ty);
        if !self.cpu.has(Level::V2) {
            let mask = self.bitcast(ty, condition);
            return self.ins().bitselect(mask, a, b);
        }
        let blended = if ty == types::I16X8 { types::I8X16 } else { ty.as_int() };
        let [mask, a, b] = [condition, a, b].map(|operand| self.bitcast(blended, operand));
        let result = self.ins().blendv(mask, a, b);
        self.bitcast(ty, result)
    }

    /// On x86-64 each access absorbs the sum. On aarch64 one with an offset cannot, so those of a block share it.
    fn address(&mut self, inst: &Inst) -> ir::Value {
        let ([base, index, ..], scale) = (inst.args, inst.op.scale().unwrap_or(1));
        if !index.is_some() {
            return self.value(base);
        }
        if let Some(&known) = self.addresses.get(&(base, index, scale)) {
            return known;
        }
        let (start, mut distance) = (self.value(base), self.value(index));
        if scale > 1 {
            distance = self.ins().ishl_imm_u(distance, i64::from(scale.ilog2()));
        }
        let sum = self.ins().iadd(start, distance);
        self.addresses.insert((base, index, scale), sum);
        sum
    }

    fn call(&mut self, inst: &Inst) -> Option<ir::Value> {
        let (args, callee) = (self.function.call_args(inst), &self.function[inst.args[0]]);
        let signature = self.import_signature(args, inst.ty);
        let args: SmallVec<[_; 8]> = args.iter().map(|&arg| self.value(arg)).collect();
        let call = if callee.op == Op::FunctionAddress {
            let callee = self.import_function(callee.imm, signature, true);
            self.ins().call(callee, &args)
        } else {
            let callee = self.value(inst.args[0]);
            self.ins().call_indirect(signature, callee, &args)
        };
        self.builder.inst_results(call).first().copied()
    }

    fn import_signature(&mut self, args: &[Value], result: Type) -> ir::SigRef {
        let params = args.iter().map(|&arg| self.function.ty(arg));
        self.builder.import_signature(signature(self.builder.func.signature.call_conv, params, result))
    }

    fn import_function(&mut self, id: i64, signature: ir::SigRef, colocated: bool) -> ir::FuncRef {
        let name = self.builder.func.declare_imported_user_function(ir::UserExternalName::new(0, id as u32));
        self.builder.import_function(ir::ExtFuncData {
            name: ir::ExternalName::user(name),
            signature,
            colocated,
            patchable: false,
        })
    }
}

pub(super) fn clif_type(ty: Type) -> ir::Type {
    let (scalar, vector) = match ty.lane() {
        Lane::I8 => (types::I8, types::I8X16),
        Lane::I16 => (types::I16, types::I16X8),
        Lane::I32 => (types::I32, types::I32X4),
        Lane::I64 => (types::I64, types::I64X2),
        Lane::F32 => (types::F32, types::F32X4),
        Lane::F64 => (types::F64, types::F64X2),
        Lane::Bit | Lane::Void => unreachable!("no value has type {ty} here"),
    };
    if ty.is_vector() { vector } else { scalar }
}

fn signature(convention: CallConv, params: impl Iterator<Item = Type>, result: Type) -> ir::Signature {
    let param = |ty| AbiParam::new(clif_type(ty));
    let returns = (result != Type::VOID).then(|| param(result)).into_iter().collect();
    ir::Signature { params: params.map(param).collect(), returns, call_conv: convention }
}

fn int_cc(cond: IntCond) -> IntCC {
    match cond {
        IntCond::Eq => IntCC::Equal,
        IntCond::Ne => IntCC::NotEqual,
        IntCond::Slt => IntCC::SignedLessThan,
        IntCond::Sle => IntCC::SignedLessThanOrEqual,
        IntCond::Sgt => IntCC::SignedGreaterThan,
        IntCond::Sge => IntCC::SignedGreaterThanOrEqual,
        IntCond::Ult => IntCC::UnsignedLessThan,
        IntCond::Ule => IntCC::UnsignedLessThanOrEqual,
        IntCond::Ugt => IntCC::UnsignedGreaterThan,
        IntCond::Uge => IntCC::UnsignedGreaterThanOrEqual,
    }
}

fn float_cc(cond: FloatCond) -> FloatCC {
    match cond {
        FloatCond::Oeq => FloatCC::Equal,
        FloatCond::One => FloatCC::OrderedNotEqual,
        FloatCond::Olt => FloatCC::LessThan,
        FloatCond::Ole => FloatCC::LessThanOrEqual,
        FloatCond::Ogt => FloatCC::GreaterThan,
        FloatCond::Oge => FloatCC::GreaterThanOrEqual,
        FloatCond::Ord => FloatCC::Ordered,
        FloatCond::Ueq => FloatCC::UnorderedOrEqual,
        FloatCond::Une => FloatCC::NotEqual,
        FloatCond::Ult => FloatCC::UnorderedOrLessThan,
        FloatCond::Ule => FloatCC::UnorderedOrLessThanOrEqual,
        FloatCond::Ugt => FloatCC::UnorderedOrGreaterThan,
        FloatCond::Uge => FloatCC::UnorderedOrGreaterThanOrEqual,
        FloatCond::Uno => FloatCC::Unordered,
    }
}
