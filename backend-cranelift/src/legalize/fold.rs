//! Constant folding, identities and canonical forms. Floating-point arithmetic is left as it is.

use super::Legalizer;
use crate::lir::{Binary, Cast, FloatCond, Inst, IntCond, Lane, Op, Type, Unary, Value};

impl Legalizer<'_> {
    /// Gives a simpler value, or else leaves the instruction in its canonical form, with any constant second.
    pub(super) fn fold(&mut self, inst: &mut Inst) -> Option<Value> {
        let (ty, [a, b, c, _]) = (inst.ty, inst.args);
        let has_constant_first = |this: &Self| this[a].op.is_constant() && !this[b].op.is_constant();
        match inst.op {
            Op::Unary(Unary::Not) => Some(self.binary_imm(Binary::Xor, a, -1)),
            Op::Unary(Unary::Neg) => {
                let zero = self.int(ty, 0);
                Some(self.sub(zero, a))
            }
            Op::Unary(Unary::FNeg) => self.constant(a).map(|bits| self.bits(ty, bits ^ ty.lane().sign_bit())),
            Op::Binary(op) if op.is_commutative() && has_constant_first(self) => Some(self.binary(op, b, a)),
            Op::Binary(op)
                if ty.is_vector()
                    && ty.is_int()
                    && let Some(value) = self.fold_idiom(op, ty, a, b) =>
            {
                Some(value)
            }
            Op::Binary(op) if !op.is_float() => self.fold_binary(op, ty, a, b),
            Op::IntCompare(cond) if self.constant(a).is_some() && self.constant(b).is_none() => {
                self.if_covered(Inst::new(Op::IntCompare(cond.swapped()), ty, &[b, a], 0))
            }
            Op::IntCompare(cond) => self.fold_compare(cond, ty, a, b),
            Op::Select => self.fold_select(a, b, c),
            Op::Cast(op) => self.fold_cast(op, ty, a),
            Op::Splat if !ty.is_mask() => self.constant(a).map(|bits| self.bits(ty, bits)),
            Op::Extract | Op::Half => self.fold_part(inst),
            Op::Concat => self.fold_concat(ty, a, b),
            Op::MaskToBits if self.ty(a).is_mask() || self.is_all_ones(a) => {
                let lanes = self.ty(a).condition().ones();
                self.constant(a).map(|bits| self.bits(ty, if self.ty(a).is_mask() { bits } else { lanes }))
            }
            Op::Any | Op::All if let Some(opposite) = self.negated(a) => {
                let dual = if inst.op == Op::Any { self.all(opposite) } else { self.any(opposite) };
                Some(self.not(dual))
            }
            Op::MaskFromBits => self.constant(a).map(|bits| self.bits(ty, bits)),
            op if op.scale().is_some() => {
                self.fold_access(inst);
                None
            }
            _ => None,
        }
    }

    /// The opposite of a boolean or a mask, if that is what it was made from.
    pub(super) fn negated(&self, condition: Value) -> Option<Value> {
        let (opposite, flipped) = self.as_binary(Binary::Xor, condition)?;
        let ty = self.ty(condition);
        (self.constant(flipped)? == if ty.is_vector() { ty.ones() } else { 1 }).then_some(opposite)
    }

    fn fold_binary(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Binary::*;
        let Some(y) = self.constant(b) else {
            let complemented = |value| self.as_binary(Xor, value).filter(|&(_, ones)| self.is_all_ones(ones));
            return match (op, complemented(a), complemented(b)) {
                (And | Or | SMin | SMax | UMin | UMax, ..) if a == b => Some(a),
                (Sub | Xor, ..) if a == b => Some(self.int(ty, 0)),
                (Or, Some((x, ones)), Some((y, _))) => {
                    let both = self.and(x, y);
                    Some(self.xor(both, ones))
                }
                (And, Some((x, _)), _) => self.if_covered(Inst::new(Op::Binary(AndNot), ty, &[x, b], 0)),
                (And, _, Some((x, _))) => self.if_covered(Inst::new(Op::Binary(AndNot), ty, &[x, a], 0)),
                _ => None,
            };
        };
        if let Some(bits) = self.constant(a).and_then(|x| evaluate(op, ty.lane(), x, y)) {
            return Some(self.bits(ty, bits));
        }
        let is_ones = y == ty.ones();
        match op {
            Add | Sub | Or | Xor | Shl | UShr | SShr if y == 0 => Some(a),
            Mul | And | AndNot if y == 0 => Some(b),
            AndNot if is_ones && !ty.is_float() => Some(self.xor(a, b)),
            And if is_ones => Some(a),
            And if self
                .as_binary(UShr, a)
                .and_then(|(_, by)| ty.lane().ones().checked_shr(self.constant(by)? as u32))
                == Some(y) =>
            {
                Some(a)
            }
            Or if is_ones => Some(b),
            Shl | UShr | SShr if y >= u64::from(ty.lane().bits()) => Some(self.int(ty, 0)),
            Shl if !self.is_loop_result(a) => {
                let Inst { op: Op::Binary(inner @ (Shl | Mul)), args: [x, first, ..], .. } = self[a] else {
                    return None;
                };
                let factor = evaluate(inner, ty.lane(), 1, self.constant(first)?)?;
                // A vector's product costs more than the shift that it would replace.
                (inner == Shl || !ty.is_vector()).then(|| self.binary_imm(Mul, x, (factor << y) as i64))
            }
            Sub => Some(self.binary_imm(Add, a, y.wrapping_neg() as i64)),
            Mul if y.is_power_of_two() => Some(self.binary_imm(Shl, a, y.trailing_zeros().into())),
            Xor if y == if ty.is_vector() { ty.ones() } else { 1 } && self.is_comparison(a) => {
                let op = match self[a].op {
                    Op::IntCompare(cond) => Op::IntCompare(cond.negated()),
                    Op::FloatCompare(cond) => Op::FloatCompare(cond.negated()),
                    _ => return None,
                };
                self.if_covered(Inst { op, ..self[a] })
            }
            Add | Xor | And | Or if !self.is_loop_result(a) => {
                let (x, first) = self.as_binary(op, a)?;
                let both = self.bits(ty, evaluate(op, ty.lane(), self.constant(first)?, y)?);
                Some(self.binary(op, x, both))
            }
            _ => None,
        }
    }

    /// Whether the value is a comparison that can be made again here, with the operands of this iteration.
    fn is_comparison(&self, value: Value) -> bool {
        matches!(self[value].op, Op::IntCompare(_) | Op::FloatCompare(_)) && !self.is_loop_result(value)
    }

    fn fold_compare(&mut self, cond: IntCond, ty: Type, a: Value, b: Value) -> Option<Value> {
        use IntCond::*;
        let order = match (self.constant(a), self.constant(b)) {
            _ if a == b => std::cmp::Ordering::Equal,
            (Some(x), Some(y)) if cond.is_unsigned() => x.cmp(&y),
            (Some(_), Some(_)) => self.signed_constant(a).cmp(&self.signed_constant(b)),
            (None, Some(0)) if matches!(cond, Ult | Uge) => std::cmp::Ordering::Greater,
            _ => return None,
        };
        let holds = match cond {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Slt | Ult => order.is_lt(),
            Sle | Ule => order.is_le(),
            Sgt | Ugt => order.is_gt(),
            Sge | Uge => order.is_ge(),
        };
        Some(self.int(ty, if ty.is_vector() { -i64::from(holds) } else { holds.into() }))
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        match self.constant(condition) {
            Some(0) => Some(b),
            Some(_) if !self.ty(condition).is_mask() || self.is_all_ones(condition) => Some(a),
            _ if a == b => Some(a),
            _ if self.ty(condition) == self.ty(a) && self.ty(a).is_vector() && self.is_all_ones(a) => {
                Some(self.or(condition, b))
            }
            _ if self.ty(condition) == self.ty(a) && self.ty(a).is_vector() && self.is_all_ones(b) => {
                let opposite = self.not(condition);
                Some(self.or(opposite, a))
            }
            _ if let Some((op, args)) = self.as_extremum(condition, a, b) => Some(self.binary(op, args[0], args[1])),
            _ if self.ty(condition).is_int()
                && self.ty(condition).is_vector()
                && [a, b].iter().any(|&x| self.constant(x) == Some(0)) =>
            {
                let mask = self.cast(Cast::Bitcast, self.ty(a), condition);
                Some(if self.constant(b) == Some(0) { self.and(mask, a) } else { self.binary(Binary::AndNot, mask, b) })
            }
            _ => self.negated(condition).map(|opposite| self.select(opposite, b, a)),
        }
    }

    /// Recognises a choice between the two floats that its condition compares.
    fn as_extremum(&self, condition: Value, a: Value, b: Value) -> Option<(Binary, [Value; 2])> {
        let Inst { op: Op::FloatCompare(cond), args: [x, y, ..], .. } = self[condition] else { return None };
        match [(x, y, cond), (y, x, cond.swapped())].into_iter().find(|&(x, y, _)| (x, y) == (a, b))?.2 {
            FloatCond::Olt => Some((Binary::Lesser, [a, b])),
            FloatCond::Ogt => Some((Binary::Greater, [a, b])),
            FloatCond::Ule => Some((Binary::Lesser, [b, a])),
            FloatCond::Uge => Some((Binary::Greater, [b, a])),
            _ => None,
        }
    }

    fn fold_cast(&mut self, op: Cast, to: Type, a: Value) -> Option<Value> {
        use Cast::*;
        let (source, from) = (self[a], self.ty(a));
        if from == to {
            return Some(a);
        }
        let keeps_bits = matches!(op, ZeroExtend | Truncate) || (op == Bitcast && from.lanes() == to.lanes());
        let convert = |bits: u64| if keeps_bits { bits } else { from.lane().sign_extend(bits) as u64 };
        match (op, source.op) {
            (_, Op::Const) if keeps_bits || op == SignExtend => Some(self.bits(to, convert(source.imm as u64))),
            (_, Op::Lanes) if keeps_bits || op == SignExtend => {
                let lanes: Vec<u64> = self.lanes(&source).iter().map(|&lane| convert(lane)).collect();
                Some(self.lane_bits(to, &lanes))
            }
            (Truncate, Op::Cast(SignExtend | ZeroExtend)) if self.ty(source.args[0]) == to => Some(source.args[0]),
            (Bitcast, Op::Const) if to.lane().bits() > from.lane().bits() => {
                Some(self.bits(to, (source.imm as u64).wrapping_mul(u64::MAX / from.lane().ones())))
            }
            // An extension can read memory itself, which saves the shuffle.
            (SignExtend | ZeroExtend, Op::Half) if let Some(at) = self.unchanged_origin(a) => {
                let half = self.load(from, at);
                Some(self.cast(op, to, half))
            }
            (SignExtend | ZeroExtend, Op::Cast(Truncate)) => self.fold_extension(op, to, a),
            (Bitcast, Op::Cast(Bitcast)) => Some(self.cast(Bitcast, to, source.args[0])),
            (SignExtend | ZeroExtend | Truncate, Op::Cast(first)) if first == op => {
                self.if_covered(Inst { ty: to, ..source })
            }
            _ => None,
        }
    }

    /// A lane or a half.
    fn fold_part(&mut self, inst: &Inst) -> Option<Value> {
        let (whole, ty) = (self[inst.args[0]], inst.ty);
        let first = inst.imm as u32 * ty.lanes();
        match whole.op {
            Op::Const => Some(self.bits(ty, whole.imm as u64 >> if ty.is_mask() { first } else { 0 })),
            Op::Lanes => {
                let lanes = self.lanes(&whole)[first as usize..][..ty.lanes() as usize].to_vec();
                Some(self.lane_bits(ty, &lanes))
            }
            Op::Splat if !ty.is_vector() => Some(whole.args[0]),
            Op::Splat if inst.imm == 1 => Some(self.rebuild(Inst { imm: 0, ..*inst })),
            Op::Concat if inst.op == Op::Half => Some(whole.args[inst.imm as usize]),
            Op::Concat => {
                let half = whole.ty.lanes() / 2;
                Some(self.extract(whole.args[(first / half) as usize], first % half))
            }
            Op::Insert if inst.op == Op::Extract => {
                // A bounded search, since a lane may be overwritten any number of times.
                let chain = std::iter::successors(Some(whole), |link| {
                    Some(self[link.args[0]]).filter(|next| next.op == Op::Insert)
                });
                chain.take(16).find(|link| link.imm == inst.imm).map(|link| link.args[1])
            }
            _ => None,
        }
    }

    fn fold_concat(&mut self, ty: Type, low: Value, high: Value) -> Option<Value> {
        match (self[low], self[high]) {
            (Inst { op: Op::Half, imm: 0, args: x, .. }, Inst { op: Op::Half, imm: 1, args: y, .. }) if x == y => {
                Some(x[0])
            }
            (Inst { op: Op::Const, imm: x, .. }, Inst { op: Op::Const, imm: y, .. }) if ty.is_mask() => {
                Some(self.int(ty, x | y << (ty.lanes() / 2)))
            }
            (same @ Inst { op: Op::Const | Op::Splat, .. }, _) if low == high => {
                Some(self.rebuild(Inst { ty, ..same }))
            }
            _ => None,
        }
    }
}

/// The result's low bits, from operands that are extended by zeros.
fn evaluate(op: Binary, lane: Lane, x: u64, y: u64) -> Option<u64> {
    let signed = |bits| lane.sign_extend(bits);
    Some(match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::AndNot => !x & y,
        Binary::Shl => x.wrapping_shl(y as u32),
        Binary::UShr => x.wrapping_shr(y as u32),
        Binary::SShr => signed(x).wrapping_shr(y as u32) as u64,
        Binary::SMin => signed(x).min(signed(y)) as u64,
        Binary::SMax => signed(x).max(signed(y)) as u64,
        Binary::UMin => x.min(y),
        Binary::UMax => x.max(y),
        Binary::UDiv => x.checked_div(y)?,
        Binary::URem => x.checked_rem(y)?,
        Binary::SDiv => signed(x).checked_div(signed(y))? as u64,
        Binary::SRem => signed(x).checked_rem(signed(y))? as u64,
        _ => return None,
    })
}
