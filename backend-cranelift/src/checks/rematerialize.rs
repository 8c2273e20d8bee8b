//! Computes values again, ahead of where they are defined, so that a check can stand earlier than its access.

use super::Linear;
use crate::lir::{Binary, Builder, Cast, Type, Value};

/// The wrapped value of a sum, from the values older than `age`.
pub(super) fn compute(b: &mut Builder, sum: &Linear, age: u32) -> Value {
    let mut total = None;
    for &(value, factor) in &sum.terms {
        let value = recall(b, value, age);
        let value = b.cast(Cast::SignExtend, Type::I64, value);
        let term = if factor == 1 { value } else { b.binary_imm(Binary::Mul, value, factor) };
        total = Some(total.map_or(term, |others| b.add(others, term)));
    }
    match total {
        Some(total) if sum.constant == 0 => total,
        Some(total) => b.binary_imm(Binary::Add, total, sum.constant),
        None => b.int(Type::I64, sum.constant),
    }
}

/// `value`, computed again from the values older than `age` unless it is one of them.
pub(super) fn recall(b: &mut Builder, value: Value, age: u32) -> Value {
    fn copy(b: &mut Builder, value: Value, age: u32, copies: &mut hashbrown::HashMap<Value, Value>) -> Value {
        if !value.is_some() || value.0 < age || b[value].op.is_constant() {
            return value;
        }
        if let Some(&copy) = copies.get(&value) {
            return copy;
        }
        let inst = b[value];
        assert!(inst.op.is_pure(), "a check moves only ahead of what it can compute again");
        let args = inst.args.map(|arg| copy(b, arg, age, copies));
        let new = b.emit(inst.op, inst.ty, &args, inst.imm);
        copies.insert(value, new);
        new
    }
    if value.0 < age { value } else { copy(b, value, age, &mut hashbrown::HashMap::new()) }
}
