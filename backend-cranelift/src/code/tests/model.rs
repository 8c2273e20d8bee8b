//! What the low-level IR means, written as plainly as can be: an interpreter that knows which results are unspecified.

use crate::lir::{Binary, Block, Cast, Exit, FloatCond, Function, Inst, IntCond, Lane, Op, Type, Unary, Value};

/// The bits of each lane, or `None` where they are unspecified.
type Lanes = Vec<Option<u64>>;

/// Runs a function whose only parameter is the address of `memory`. Whatever it calls returns its argument.
pub(super) struct Model<'a> {
    function: &'a Function,
    values: Vec<Lanes>,
    base: u64,
    pub(super) memory: Vec<Option<u8>>,
    /// The position of each lane that was stored, and the value that it came from.
    pub(super) stores: Vec<(usize, Value)>,
}

impl<'a> Model<'a> {
    pub(super) fn run(function: &'a Function, memory: &[u8]) -> Model<'a> {
        let constant = |inst: &Inst| match inst.op {
            Op::Const if inst.ty.is_mask() => {
                (0..inst.ty.lanes()).map(|lane| Some(inst.imm as u64 >> lane & 1)).collect()
            }
            Op::Const => vec![Some(inst.imm as u64); inst.ty.lanes() as usize],
            Op::Lanes => function.lanes(inst).iter().copied().map(Some).collect(),
            _ => Vec::new(),
        };
        let (values, base) = (function.insts.iter().map(constant).collect(), memory.as_ptr().addr() as u64);
        let mut model =
            Model { function, values, base, memory: memory.iter().copied().map(Some).collect(), stores: Vec::new() };
        let (mut block, mut args) = (Block::ENTRY, vec![vec![Some(base)]]);
        loop {
            for (param, arg) in function[block].params.iter().zip(args) {
                model.values[param.index()] = arg;
            }
            for &value in &function[block].insts {
                let inst = &function[value];
                let lanes = match inst.op {
                    Op::Call { .. } => model.values[function.call_args(inst)[0].index()].clone(),
                    op if op.scale().is_some() => model.access(inst),
                    _ => model.compute(inst),
                };
                model.values[value.index()] =
                    lanes.into_iter().map(|lane| Some(lane? & inst.ty.lane().ones())).collect();
            }
            let edge = match &function[block].exit {
                Exit::Jump(edge) => edge,
                Exit::Branch(condition, edges) => &edges[usize::from(model.specified(*condition, 0) == 0)],
                _ => return model,
            };
            (block, args) = (edge.to, edge.args.iter().map(|arg| model.values[arg.index()].clone()).collect());
        }
    }

    /// An instruction and its operands.
    pub(super) fn explain(&self, value: Value) -> String {
        let (function, inst) = (self.function, &self.function[value]);
        let show = |value: Value| {
            format!("\n  {:?} {} {:x?}", function[value].op, function.ty(value), self.values[value.index()])
        };
        let picks = if inst.op == Op::Shuffle { function.lanes(inst) } else { &[inst.imm as u64] };
        format!("v{} {picks:?}{} of{}", value.0, show(value), function.operands(inst).map(show).collect::<String>())
    }

    fn specified(&self, value: Value, lane: usize) -> u64 {
        self.values[value.index()][lane].expect("tests branch on and access only what is specified")
    }

    fn compute(&self, inst: &Inst) -> Lanes {
        let [a, b, c] = [0, 1, 2].map(|i| self.values.get(inst.args[i].index()).map_or(&[][..], Vec::as_slice));
        let (count, from, to) = (inst.ty.lanes() as usize, self.function.ty(inst.args[0]).lane(), inst.ty.lane());
        let packed = || a.iter().rev().try_fold(0, |bits, lane| Some(bits << 1 | (*lane)?));
        let joined = |i: usize| *a.get(i).unwrap_or_else(|| &b[i - a.len()]);
        let lane = |i: usize| match inst.op {
            Op::Unary(op) => Some(unary(op, from, a[i]?)),
            Op::Binary(op) if op.is_float() => Some(float_binary(op, from, a[i]?, b[i]?)),
            Op::Binary(op) => int_binary(op, from, a[i]?, b[i]?),
            // `mul_add` may call the C library, and those of musl and MinGW get some results wrong.
            Op::Fma if to == Lane::F32 => {
                let [x, y, z] = [a[i]?, b[i]?, c[i]?].map(|bits| f32::from_bits(bits as u32));
                Some(libm::fmaf(x, y, z).to_bits().into())
            }
            Op::Fma => Some(libm::fma(float(to, a[i]?), float(to, b[i]?), float(to, c[i]?)).to_bits()),
            Op::IntCompare(cond) => Some(int_compare(cond, from, a[i]?, b[i]?).into()),
            Op::FloatCompare(cond) => Some(float_compare(cond, float(from, a[i]?), float(from, b[i]?)).into()),
            Op::Select => [c[i], b[i]][a[i % a.len()]? as usize],
            Op::Cast(Cast::Bitcast) => {
                let (size, old) = (to.bytes() as usize, from.bytes() as usize);
                (i * size..(i + 1) * size)
                    .rev()
                    .try_fold(0, |bits, at| Some(bits << 8 | a[at / old]? >> (at % old * 8) & 0xff))
            }
            Op::Cast(op) => cast(op, from, to, a[i]?),
            Op::Splat => a[0],
            Op::Extract | Op::Half => a[inst.imm as usize * count + i],
            Op::Insert => [a[i], b[0]][usize::from(i == inst.imm as usize)],
            Op::Concat => joined(i),
            Op::Shuffle => joined(self.function.lanes(inst)[i] as usize),
            Op::MaskToBits => packed(),
            Op::MaskFromBits => Some(a[0]? >> i),
            Op::FirstLanes => Some(((i as i64) < a[0]? as i64).into()),
            Op::Any => Some((packed()? != 0).into()),
            Op::All => Some((packed()?.count_ones() as usize == a.len()).into()),
            op => panic!("{op:?} has tests of its own"),
        };
        (0..count).map(lane).collect()
    }

    fn access(&mut self, inst: &Inst) -> Lanes {
        let [base, index, data, mask] = inst.args;
        let ty = if inst.ty == Type::VOID { self.function.ty(data) } else { inst.ty };
        let (size, scale) = (ty.lane().bytes() as usize, i64::from(inst.op.scale().unwrap()));
        let (mut result, mut taken) = (Vec::new(), 0);
        for lane in 0..ty.lanes() as usize {
            if mask.is_some() && self.specified(mask, lane) == 0 {
                result.push(self.values[data.index()][lane]);
                continue;
            }
            let (index_lane, step) = match inst.op {
                Op::Gather { .. } | Op::Scatter { .. } => (lane, 0),
                Op::ExpandLoad { .. } | Op::CompressStore { .. } => (0, taken),
                _ => (0, lane),
            };
            taken += 1;
            let index = if index.is_some() {
                self.function.ty(index).lane().sign_extend(self.specified(index, index_lane))
            } else {
                0
            };
            let start = self
                .specified(base, 0)
                .wrapping_sub(self.base)
                .wrapping_add_signed(index.wrapping_mul(scale).wrapping_add(inst.imm));
            let at = start as usize + step * size;
            if inst.ty == Type::VOID {
                let bits = self.values[data.index()][lane];
                (0..size).for_each(|byte| self.memory[at + byte] = bits.map(|bits| bits.to_le_bytes()[byte]));
                self.stores.push((at, data));
            } else {
                result.push(little_endian(self.memory[at..at + size].iter().copied()));
            }
        }
        if inst.ty == Type::VOID { Vec::new() } else { result }
    }
}

pub(super) fn little_endian(bytes: impl DoubleEndedIterator<Item = Option<u8>>) -> Option<u64> {
    bytes.rev().try_fold(0, |bits, byte| Some(bits << 8 | u64::from(byte?)))
}

pub(super) fn float(lane: Lane, bits: u64) -> f64 {
    if lane == Lane::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Rounding twice is harmless for the basic operations, since `f64` has more than twice the precision of `f32`.
pub(super) fn float_bits(lane: Lane, value: f64) -> u64 {
    if lane == Lane::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

fn unary(op: Unary, lane: Lane, a: u64) -> u64 {
    let in_floats = |function: fn(f64) -> f64| float_bits(lane, function(float(lane, a)));
    match op {
        Unary::Neg => a.wrapping_neg(),
        Unary::Not => !a,
        Unary::Abs => lane.sign_extend(a).unsigned_abs(),
        Unary::Clz => (a.leading_zeros() - (64 - lane.bits())).into(),
        Unary::Ctz => a.trailing_zeros().min(lane.bits()).into(),
        Unary::Popcnt => a.count_ones().into(),
        Unary::FNeg => a ^ lane.sign_bit(),
        Unary::FAbs => a & !lane.sign_bit(),
        Unary::Sqrt => in_floats(f64::sqrt),
        Unary::Floor => in_floats(f64::floor),
        Unary::Ceil => in_floats(f64::ceil),
        Unary::Trunc => in_floats(f64::trunc),
        Unary::RoundEven => in_floats(f64::round_ties_even),
    }
}

fn int_binary(op: Binary, lane: Lane, a: u64, b: u64) -> Option<u64> {
    let (x, y) = (i128::from(lane.sign_extend(a)), i128::from(lane.sign_extend(b)));
    Some(match op {
        _ if op.is_shift() && b >= lane.bits().into() => return None,
        Binary::Add => (x + y) as u64,
        Binary::Sub => (x - y) as u64,
        Binary::Mul => (x * y) as u64,
        Binary::SMulHigh => ((x * y) >> lane.bits()) as u64,
        Binary::UMulHigh => ((u128::from(a) * u128::from(b)) >> lane.bits()) as u64,
        Binary::SMulHalves => (i64::from(a as i32) * i64::from(b as i32)) as u64,
        Binary::UMulHalves => u64::from(a as u32) * u64::from(b as u32),
        Binary::SAddSaturating | Binary::UAddSaturating | Binary::SSubSaturating | Binary::USubSaturating => {
            unreachable!("only the legalizer makes them")
        }
        Binary::SDiv => x.checked_div(y)? as u64,
        Binary::UDiv => a.checked_div(b)?,
        Binary::SRem => x.checked_rem(y)? as u64,
        Binary::URem => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::AndNot => !a & b,
        Binary::Shl => a << b,
        Binary::UShr => a >> b,
        Binary::SShr => (x >> b) as u64,
        Binary::SMin => x.min(y) as u64,
        Binary::SMax => x.max(y) as u64,
        Binary::UMin => a.min(b),
        Binary::UMax => a.max(b),
        _ => unreachable!("{op:?} is for floats"),
    })
}

fn float_binary(op: Binary, lane: Lane, a: u64, b: u64) -> u64 {
    let (x, y) = (float(lane, a), float(lane, b));
    let result = match op {
        Binary::FAdd => x + y,
        Binary::FSub => x - y,
        Binary::FMul => x * y,
        Binary::FDiv => x / y,
        Binary::CopySign => return a & !lane.sign_bit() | b & lane.sign_bit(),
        Binary::Lesser => return if x < y { a } else { b },
        Binary::Greater => return if x > y { a } else { b },
        Binary::Minimum | Binary::Maximum if x.is_nan() || y.is_nan() => f64::NAN,
        _ if x.is_nan() => y,
        _ if y.is_nan() => x,
        Binary::Minimum | Binary::MinNum => std::cmp::min_by(x, y, f64::total_cmp),
        _ => std::cmp::max_by(x, y, f64::total_cmp),
    };
    float_bits(lane, result)
}

fn int_compare(cond: IntCond, lane: Lane, a: u64, b: u64) -> bool {
    let (x, y) = (lane.sign_extend(a), lane.sign_extend(b));
    [a == b, a != b, x < y, x <= y, x > y, x >= y, a < b, a <= b, a > b, a >= b][cond as usize]
}

fn float_compare(cond: FloatCond, x: f64, y: f64) -> bool {
    match x.partial_cmp(&y) {
        None => cond as usize >= FloatCond::Ueq as usize,
        Some(_) => [x == y, x != y, x < y, x <= y, x > y, x >= y, cond == FloatCond::Ord][cond as usize % 7],
    }
}

fn cast(op: Cast, from: Lane, to: Lane, a: u64) -> Option<u64> {
    let to_float = |int: i128| if to == Lane::F32 { (int as f32).to_bits().into() } else { (int as f64).to_bits() };
    let to_int = |lowest: i128| {
        let int = Some(float(from, a)).filter(|x| !x.is_nan())? as i128;
        (lowest..lowest + (1 << to.bits())).contains(&int).then_some(int as u64)
    };
    match op {
        Cast::SignExtend => Some(from.sign_extend(a) as u64),
        Cast::ZeroExtend | Cast::Truncate | Cast::Bitcast => Some(a),
        Cast::FloatResize => Some(float_bits(to, float(from, a))),
        Cast::SignedToFloat => Some(to_float(from.sign_extend(a).into())),
        Cast::UnsignedToFloat => Some(to_float(a.into())),
        Cast::FloatToSigned => to_int(-i128::from(to.sign_bit())),
        Cast::FloatToUnsigned => to_int(0),
    }
}
