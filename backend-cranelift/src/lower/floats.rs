//! Element-wise ops on floats. `f16` and `bf16` are held as bits and computed in `f32`.

use tightloop_ir::dialect::arith::{self, FloatPredicate};
use tightloop_ir::dialect::{math, vector};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{FastMath, OpKind};

use super::Lowerer;
use super::arith::Task;
use super::types::stored_lane_of;
use crate::lir::{Binary, Cast, FloatCond, IntCond, Lane, Unary, Value};

fn is_half(format: Format) -> bool {
    matches!(format, Format::F16 | Format::BF16)
}

impl Lowerer<'_> {
    /// `None` for what is left to the runtime.
    pub(super) fn float_op(&mut self, task: Task, args: [Value; 3]) -> Option<Value> {
        let (Task { kind, from, to, op }, a) = (task, args[0]);
        let target = self.b.ty(a).with_lane(stored_lane_of(to));
        let computed = if is_half(to) { target.with_lane(Lane::F32) } else { target };
        let result = match kind {
            arith::BITCAST => return Some(self.b.cast(Cast::Bitcast, target, a)),
            // Going through `f32` would round these twice.
            arith::SITOFP | arith::UITOFP if to == Format::BF16 => return None,
            arith::TRUNCF if is_half(to) && from == Format::F64 => return None,
            math::FMA | vector::FMA if is_half(to) => return None,
            arith::TRUNCF if arith::has_rounding_mode(self.module, op?) => return None,
            arith::UITOFP => self.b.cast(Cast::UnsignedToFloat, computed, a),
            arith::SITOFP => {
                let a = self.signed(from, a);
                self.b.cast(Cast::SignedToFloat, computed, a)
            }
            arith::FPTOSI | arith::FPTOUI => {
                let a = self.widen(from, a);
                let cast = if kind == arith::FPTOSI { Cast::FloatToSigned } else { Cast::FloatToUnsigned };
                let whole = self.b.cast(cast, target, a);
                return Some(self.wrap(to, whole));
            }
            arith::EXTF | arith::TRUNCF => {
                let a = self.widen(from, a);
                self.b.cast(Cast::FloatResize, computed, a)
            }
            math::RSQRT => {
                let root = self.float_op(Task { kind: math::SQRT, ..task }, args)?;
                let (one, root) = (self.b.float(computed, 1.0), self.widen(from, root));
                self.b.binary(Binary::FDiv, one, root)
            }
            math::FPOWI => return None,
            _ => {
                let args = args.map(|arg| if arg.is_some() { self.widen(from, arg) } else { arg });
                if to == Format::Int(1) {
                    return self.test_floats(task, args);
                }
                let flags = op.map_or(FastMath::NONE, |op| arith::fastmath(self.module, op));
                self.float_arithmetic(kind, flags, args)?
            }
        };
        Some(self.narrow(to, result))
    }

    fn float_arithmetic(&mut self, kind: OpKind, flags: FastMath, [a, b, c]: [Value; 3]) -> Option<Value> {
        let is_plain = flags.contains(FastMath::NNAN | FastMath::NSZ);
        Some(match kind {
            arith::ADDF => self.b.binary(Binary::FAdd, a, b),
            arith::SUBF => self.b.binary(Binary::FSub, a, b),
            arith::MULF => self.b.binary(Binary::FMul, a, b),
            arith::DIVF => self.b.binary(Binary::FDiv, a, b),
            arith::MINIMUMF | arith::MINNUMF if is_plain => self.b.binary(Binary::Lesser, a, b),
            arith::MAXIMUMF | arith::MAXNUMF if is_plain => self.b.binary(Binary::Greater, a, b),
            arith::MINIMUMF => self.b.binary(Binary::Minimum, a, b),
            arith::MAXIMUMF => self.b.binary(Binary::Maximum, a, b),
            arith::MINNUMF => self.b.binary(Binary::MinNum, a, b),
            arith::MAXNUMF => self.b.binary(Binary::MaxNum, a, b),
            math::COPYSIGN => self.b.binary(Binary::CopySign, a, b),
            arith::NEGF => self.b.unary(Unary::FNeg, a),
            math::ABSF => self.b.unary(Unary::FAbs, a),
            math::SQRT => self.b.unary(Unary::Sqrt, a),
            math::FLOOR => self.b.unary(Unary::Floor, a),
            math::CEIL => self.b.unary(Unary::Ceil, a),
            math::TRUNC => self.b.unary(Unary::Trunc, a),
            math::ROUNDEVEN => self.b.unary(Unary::RoundEven, a),
            math::FMA | vector::FMA => self.b.fma(a, b, c),
            math::CLAMPF => {
                let capped = self.b.binary(Binary::Minimum, a, c);
                self.b.binary(Binary::Maximum, capped, b)
            }
            math::ROUND => {
                // Adding a whole half would round the number just below a half up.
                let ty = self.b.ty(a);
                let almost_half = if ty.lane() == Lane::F32 { 0.5_f32.next_down().into() } else { 0.5_f64.next_down() };
                let nudge = self.b.float(ty, almost_half);
                let nudge = self.b.binary(Binary::CopySign, nudge, a);
                let nudged = self.b.binary(Binary::FAdd, a, nudge);
                self.b.unary(Unary::Trunc, nudged)
            }
            _ => return None,
        })
    }

    fn test_floats(&mut self, task: Task, [a, b, _]: [Value; 3]) -> Option<Value> {
        use FloatCond::*;
        let ty = self.b.ty(a);
        if task.kind == arith::CMPF {
            let conditions = [Oeq, Ogt, Oge, Olt, Ole, One, Ord, Ueq, Ugt, Uge, Ult, Ule, Une, Uno];
            return Some(match FloatPredicate::of(self.module, task.op?) {
                FloatPredicate::False => self.b.bits(ty.condition(), 0),
                FloatPredicate::True => self.b.bits(ty.condition(), if ty.is_vector() { u64::MAX } else { 1 }),
                predicate => self.b.fcmp(conditions[predicate as usize - 1], a, b),
            });
        }
        let (magnitude, infinity) = (self.b.unary(Unary::FAbs, a), self.b.float(ty, f64::INFINITY));
        Some(match task.kind {
            math::ISNAN => self.b.fcmp(Uno, a, a),
            math::ISINF => self.b.fcmp(Oeq, magnitude, infinity),
            math::ISFINITE => self.b.fcmp(Olt, magnitude, infinity),
            math::ISNORMAL => {
                let least = match task.from {
                    Format::F64 => f64::MIN_POSITIVE,
                    Format::F16 => 1.0 / 16384.0,
                    _ => f32::MIN_POSITIVE.into(),
                };
                let least = self.b.float(ty, least);
                let (is_finite, is_large) = (self.b.fcmp(Olt, magnitude, infinity), self.b.fcmp(Oge, magnitude, least));
                self.b.and(is_finite, is_large)
            }
            _ => return None,
        })
    }

    /// The `f32` that an `f16` or a `bf16` equals. Other floats stay as they are.
    fn widen(&mut self, format: Format, piece: Value) -> Value {
        if !is_half(format) {
            return piece;
        }
        let b = &mut self.b;
        let (ints, floats) = (b.ty(piece).with_lane(Lane::I32), b.ty(piece).with_lane(Lane::F32));
        let bits = b.cast(Cast::ZeroExtend, ints, piece);
        let high = b.binary_imm(Binary::Shl, bits, 16);
        if format == Format::BF16 {
            return b.cast(Cast::Bitcast, floats, high);
        }
        let magnitude = b.binary_imm(Binary::And, bits, 0x7fff);
        let moved = b.binary_imm(Binary::Shl, magnitude, 13);
        // The product corrects the exponent's bias, and makes a subnormal number normal.
        let (tiny, scale) = (b.cast(Cast::Bitcast, floats, moved), b.bits(floats, (127 + 112) << 23));
        let finite = b.binary(Binary::FMul, tiny, scale);
        let (finite, special) = (b.cast(Cast::Bitcast, ints, finite), b.binary_imm(Binary::Or, moved, 0x7f80_0000));
        let is_finite = b.icmp_imm(IntCond::Slt, magnitude, 0x7c00);
        let (unsigned, sign) = (b.select(is_finite, finite, special), b.binary_imm(Binary::And, high, 1 << 31));
        let whole = b.or(unsigned, sign);
        b.cast(Cast::Bitcast, floats, whole)
    }

    /// The `f16` or `bf16` nearest to an `f32`, with ties to even. Other formats need no rounding.
    fn narrow(&mut self, format: Format, piece: Value) -> Value {
        if !is_half(format) {
            return piece;
        }
        let b = &mut self.b;
        let (floats, ints) = (b.ty(piece), b.ty(piece).as_int());
        let (dropped, bias, nan) = if format == Format::BF16 { (16, 0, 0x7fc0) } else { (13, 112 << 23, 0x7e00) };
        let bits = b.cast(Cast::Bitcast, ints, piece);
        let magnitude = b.binary_imm(Binary::And, bits, 0x7fff_ffff);
        let kept = b.binary_imm(Binary::UShr, magnitude, dropped);
        let is_odd = b.binary_imm(Binary::And, kept, 1);
        let nudged = b.binary_imm(Binary::Add, magnitude, (1 << (dropped - 1)) - 1 - bias);
        let nudged = b.add(nudged, is_odd);
        let mut rounded = b.binary_imm(Binary::UShr, nudged, dropped);
        if format == Format::F16 {
            // The last bit of a sum with 0.5 is worth as much as that of a subnormal `f16`.
            let (value, half) = (b.cast(Cast::Bitcast, floats, magnitude), b.float(floats, 0.5));
            let sum = b.binary(Binary::FAdd, value, half);
            let sum = b.cast(Cast::Bitcast, ints, sum);
            let subnormal = b.binary_imm(Binary::Sub, sum, 0.5_f32.to_bits().into());
            let (is_small, normal) =
                (b.icmp_imm(IntCond::Slt, magnitude, 113 << 23), b.binary_imm(Binary::SMin, rounded, 0x7c00));
            rounded = b.select(is_small, subnormal, normal);
        }
        let (is_nan, nan) = (b.icmp_imm(IntCond::Sgt, magnitude, 0x7f80_0000), b.int(ints, nan));
        let (unsigned, high) = (b.select(is_nan, nan, rounded), b.binary_imm(Binary::UShr, bits, 16));
        let sign = b.binary_imm(Binary::And, high, 0x8000);
        let whole = b.or(unsigned, sign);
        b.cast(Cast::Truncate, ints.with_lane(Lane::I16), whole)
    }
}
