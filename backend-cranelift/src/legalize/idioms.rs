//! Several operations on vectors of integers that one instruction does.

use super::Legalizer;
use crate::lir::Binary::{self, *};
use crate::lir::{Cast, Inst, Lane, Op, Type, Value};

/// How many moves of lanes are looked through for the comparison that made a mask.
const MAX_MOVES: u32 = 4;

impl Legalizer<'_> {
    pub(super) fn fold_idiom(&mut self, op: Binary, ty: Type, a: Value, b: Value) -> Option<Value> {
        let orders = [[a, b], [b, a]];
        let orders = orders[..if op.is_commutative() { 2 } else { 1 }].iter();
        let (op, operands) = match op {
            Mul if ty.lane() == Lane::I64 => [(SMulHalves, Cast::SignExtend), (UMulHalves, Cast::ZeroExtend)]
                .into_iter()
                .find_map(|(op, extend)| Some((op, [self.low_half(a, extend)?, self.low_half(b, extend)?])))?,
            Add | Sub => {
                orders.into_iter().find_map(|&[a, b]| self.counting(op, a, b).or_else(|| self.saturating(op, a, b)))?
            }
            _ => return None,
        };
        self.if_covered(Inst::new(Op::Binary(op), ty, &operands, 0))
    }

    /// Cutting lanes and widening them again needs no shuffle.
    pub(super) fn fold_extension(&mut self, extend: Cast, to: Type, narrow: Value) -> Option<Value> {
        let whole = self
            .as_cast(Cast::Truncate, narrow)
            .filter(|&whole| to.is_vector() && self.ty(whole).bits() >= to.bits())?;
        let kept = self.ty(narrow).lane();
        let extended = match (extend, i64::from(self.ty(whole).lane().bits() - kept.bits())) {
            (Cast::ZeroExtend, _) => self.binary_imm(And, whole, kept.ones() as i64),
            (_, spare) if self.ty(whole).lane() != Lane::I64 => {
                let high = self.binary_imm(Shl, whole, spare);
                self.binary_imm(SShr, high, spare)
            }
            _ => return None,
        };
        Some(self.cast(Cast::Truncate, to, extended))
    }

    /// A value whose low 32 bits give `value` when they are extended.
    fn low_half(&self, value: Value, extend: Cast) -> Option<Value> {
        if let Some(number) = self.signed_constant(value) {
            let fits =
                if extend == Cast::SignExtend { i32::try_from(number).is_ok() } else { u32::try_from(number).is_ok() };
            return fits.then_some(value);
        }
        let masked = self.with_constant(And, value, u32::MAX.into()).filter(|_| extend == Cast::ZeroExtend);
        masked.or_else(|| {
            let narrow = self.as_cast(extend, value)?;
            let whole = self.as_cast(Cast::Truncate, narrow).filter(|&whole| self.ty(whole).lane() == Lane::I64);
            Some(whole.filter(|_| self.ty(narrow).lane() == Lane::I32).unwrap_or(value))
        })
    }

    /// A set lane of a mask is -1, so taking the mask away counts it.
    fn counting(&self, op: Binary, count: Value, ones: Value) -> Option<(Binary, [Value; 2])> {
        let mask = self.with_constant(And, ones, 1).filter(|&mask| self.is_mask_in_lanes(mask, MAX_MOVES))?;
        Some((if op == Add { Sub } else { Add }, [count, mask]))
    }

    fn is_mask_in_lanes(&self, value: Value, moves: u32) -> bool {
        match self[value].op {
            Op::IntCompare(_) | Op::FloatCompare(_) => true,
            Op::Half | Op::Cast(Cast::SignExtend) => moves > 0 && self.is_mask_in_lanes(self[value].args[0], moves - 1),
            _ => false,
        }
    }

    /// `a + b` or `a - b`, where `b` has been cut to what `a` leaves room for.
    fn saturating(&self, op: Binary, a: Value, b: Value) -> Option<(Binary, [Value; 2])> {
        let lane = Some(self.ty(a).lane()).filter(|lane| lane.bits() <= 16)?;
        let (least, most) = (lane.sign_extend(lane.sign_bit()), lane.sign_bit() as i64 - 1);
        let is_room = |room: Value, side: Binary, limit: i64| match op {
            Add => self.parts(Sub, room).is_some_and(|(from, part)| {
                self.signed_constant(from) == Some(limit) && self.with_constant(side, part, 0) == Some(a)
            }),
            _ => {
                self.with_constant(Add, room, lane.sign_extend(limit.wrapping_neg() as u64))
                    .and_then(|part| self.with_constant(side, part, -1))
                    == Some(a)
            }
        };
        let [below, above] = if op == Add { [(SMin, least), (SMax, most)] } else { [(SMax, most), (SMin, least)] };
        match (op, self.parts(UMin, b), self.parts(SMin, b)) {
            (Add, Some((b, room)), _) if self.with_constant(Xor, room, -1) == Some(a) => Some((UAddSaturating, [a, b])),
            (Sub, Some((b, room)), _) if room == a => Some((USubSaturating, [a, b])),
            (_, _, Some((raised, room))) if is_room(room, above.0, above.1) => {
                let (b, _) = self.parts(SMax, raised).filter(|&(_, room)| is_room(room, below.0, below.1))?;
                Some((if op == Add { SAddSaturating } else { SSubSaturating }, [a, b]))
            }
            _ => None,
        }
    }

    /// The operands of `value`, if they still are what they were when `op` made it.
    fn parts(&self, op: Binary, value: Value) -> Option<(Value, Value)> {
        self.as_binary(op, value).filter(|_| !self.is_loop_result(value))
    }

    fn with_constant(&self, op: Binary, value: Value, constant: i64) -> Option<Value> {
        self.parts(op, value)
            .filter(|&(_, second)| self.signed_constant(second) == Some(constant))
            .map(|(first, _)| first)
    }

    fn as_cast(&self, op: Cast, value: Value) -> Option<Value> {
        (self[value].op == Op::Cast(op) && !self.is_loop_result(value)).then(|| self[value].args[0])
    }
}
