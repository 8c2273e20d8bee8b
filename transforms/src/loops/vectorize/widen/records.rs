//! Records are loaded and stored as whole vectors, and shuffles part and join their fields.

use tightloop_ir::dialect::{Access, arith, vector};
use tightloop_ir::{Module, NewOp, Op, Rewriter, Type, Value};

use super::Widener;
use super::memory::Row;
use crate::Target;
use crate::loops::vectorize::plan::Record;
use crate::rewrite::compute;

impl Widener<'_> {
    /// Makes all accesses of `record`, if `op` is the first load of it or the last store.
    pub(super) fn field(&mut self, rewriter: &mut Rewriter<'_>, record: &Record, op: Op) {
        let access = Access::of(rewriter, op).expect("the op is a load or a store");
        let is_due = match access.stored {
            Some(_) => record.fields[record.fields.len() - 1].0 == op,
            None => !self.vectors.contains_key(&rewriter.result(op)),
        };
        let Some(&(_, own)) = record.fields.iter().find(|field| is_due && field.0 == op) else { return };
        let indices = access.indices(rewriter, op).to_vec();
        let (row, mut fields) = (self.row(rewriter, access.base, &indices, 0), record.fields.clone());
        fields.sort_by_key(|field| field.1);
        if access.stored.is_none() {
            return self.load_fields(rewriter, &fields, &row, -own, record.length);
        }
        let values = Vec::from_iter(fields.iter().map(|field| rewriter.operand(field.0, 0)));
        let vectors = self.all_vectors(rewriter, &values);
        let joined = interleave(rewriter, &vectors, self.lanes, self.plan.target);
        // If any element is out of range, so is the last.
        rewriter.set_location(rewriter.location(fields[fields.len() - 1].0));
        row.store(rewriter, -own, joined, None);
    }

    /// `fields` are in their order in the record, and the first record is `start` elements into `row`.
    fn load_fields(&mut self, rewriter: &mut Rewriter<'_>, fields: &[(Op, i64)], row: &Row, start: i64, length: i64) {
        let (lanes, (last, highest)) = (self.lanes, fields[fields.len() - 1]);
        if highest == length - 1
            && let Some(word) = word_for(rewriter, fields, length)
        {
            // If any element is out of range, so is the last.
            rewriter.set_location(rewriter.location(last));
            let (records, ty) = (row.load(rewriter, start, lanes * length, None), rewriter.vector_type(&[lanes], word));
            let words = rewriter.create_value(NewOp::new(vector::BITCAST).operands(&[records]), ty);
            for &(op, field) in fields {
                let element = rewriter.ty(rewriter.result(op));
                let shifted = compute::with_constant(
                    rewriter,
                    arith::SHRUI,
                    words,
                    field * i64::from(rewriter.width(element).unwrap_or(0)),
                );
                self.vectors.insert(rewriter.result(op), arith::cast(rewriter, arith::TRUNCI, shifted, element));
            }
            return;
        }
        // The tail ends at the last element that is wanted, so it may overlap the head.
        let end = (lanes - 1) * length + highest + 1;
        let head_length = end.min((length - 1) * lanes);
        rewriter.set_location(rewriter.location(fields[0].0));
        let head = row.load(rewriter, start, head_length, None);
        rewriter.set_location(rewriter.location(last));
        let tail = row.load(rewriter, start + end - lanes, lanes, None);
        let place = |at: i64| if at < head_length { at } else { head_length + (at - (end - lanes)).min(lanes - 1) };
        self.deinterleave(rewriter, [head, tail], &place, length, fields);
    }

    /// Element `k` of the records is lane `place(k)` of `sources`. Parting the even from the odd ones first lets fields
    /// share their shuffles.
    fn deinterleave(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        sources: [Value; 2],
        place: &dyn Fn(i64) -> i64,
        length: i64,
        fields: &[(Op, i64)],
    ) {
        let lanes = self.lanes;
        if length == 2 || length % 2 == 1 {
            for &(op, field) in fields {
                let picked = vector::shuffle(rewriter, sources, (0..lanes).map(|lane| place(lane * length + field)));
                self.vectors.insert(rewriter.result(op), picked);
            }
            return;
        }
        for parity in 0..2 {
            let halved =
                Vec::from_iter(fields.iter().filter(|it| it.1 % 2 == parity).map(|&(op, field)| (op, field / 2)));
            if !halved.is_empty() {
                let half = vector::shuffle(rewriter, sources, (0..lanes * length / 2).map(|at| place(2 * at + parity)));
                self.deinterleave(rewriter, [half; 2], &|at| at, length / 2, &halved);
            }
        }
    }
}

/// The integer that holds a whole record, if all its fields are only widened. Shifts and masks then part them.
fn word_for(module: &Module, fields: &[(Op, i64)], length: i64) -> Option<Type> {
    let is_widened = |&(load, _): &(Op, i64)| {
        module.uses(module.result(load)).all(|it| matches!(module.kind(it.op), arith::EXTUI | arith::EXTSI))
    };
    match (module.ty(module.result(fields[0].0)), length) {
        _ if !fields.iter().all(is_widened) => None,
        (Type::I8, 2) => Some(Type::I16),
        (Type::I8, 4) | (Type::I16, 2) => Some(Type::I32),
        _ => None,
    }
}

/// The first lane of each of `fields`, then the second of each, and so on.
fn interleave(rewriter: &mut Rewriter<'_>, fields: &[Value], lanes: i64, target: Target) -> Value {
    let bits = rewriter.width(rewriter.element_type(rewriter.ty(fields[0]))).unwrap_or(64);
    let (half, length) = (i64::from(128 / bits), fields.len() as i64);
    if !target.shuffles_by_halves() || lanes % (2 * half) != 0 || bits >= 32 && !fields.len().is_power_of_two() {
        return zip(rewriter, fields, lanes, &|_, at| at);
    }
    // Each half of a register interleaves its own records, and then the halves are put in order.
    let place = |length: i64, at: i64| {
        let (owner, within) = (at / (half * length), at % (half * length));
        (owner / 2 * length + within / half) * 2 * half + owner % 2 * half + within % half
    };
    let zipped = zip(rewriter, fields, lanes, &place);
    vector::shuffle(rewriter, [zipped; 2], (0..lanes * length).map(|at| place(length, at)))
}

/// Interleaves `fields`. Element `k` of records that have `n` fields goes to lane `place(n, k)`.
fn zip(rewriter: &mut Rewriter<'_>, fields: &[Value], lanes: i64, place: &dyn Fn(i64, i64) -> i64) -> Value {
    let length = fields.len() as i64;
    let mut order = Vec::from_iter(0..lanes * length);
    order.sort_by_key(|&at| place(length, at));
    match *fields {
        [only] => only,
        [first, ref middle @ .., last] if length % 2 == 1 => {
            let append = |all, (&next, count): (&Value, i64)| vector::shuffle(rewriter, [all, next], 0..count * lanes);
            let others = middle.iter().zip(2..).fold(first, append);
            vector::shuffle(rewriter, [others, last], order.iter().map(|at| at % length * lanes + at / length))
        }
        _ => {
            let every_other = |parity| Vec::from_iter(fields.iter().copied().skip(parity).step_by(2));
            let sources = [0, 1].map(|parity| zip(rewriter, &every_other(parity), lanes, place));
            let pick = |at: &i64| at % 2 * (lanes * length / 2) + place(length / 2, at / 2);
            vector::shuffle(rewriter, sources, order.iter().map(pick))
        }
    }
}
