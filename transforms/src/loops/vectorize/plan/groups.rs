//! Finds the accesses to neighbouring elements, so that they can share vector loads and stores.

use hashbrown::HashMap;
use tightloop_interfaces::internal::AffineForm;
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::{Access, memref};
use tightloop_ir::{Block, Module, Op, Type, Value};

use crate::analysis::alias::{Alias, alias};
use crate::analysis::layout::unit_dim;
use crate::analysis::pattern::AccessPattern;
use crate::analysis::uniformity::{Progression, Uniformity};

/// The most elements of a record.
pub(crate) const MAX_FIELDS: i64 = 8;
/// How many groups can grow at once, and how many accesses one can pass.
const WINDOW: usize = 32;

/// Loads, or stores, of the fields of one record in each iteration, such as the red, green and blue of a pixel. The
/// loads are made in place of the first, and the stores in place of the last.
#[derive(Clone)]
pub(crate) struct Record {
    /// The elements from one record to the next.
    pub(crate) length: i64,
    /// In the order of the body, each with its distance from the lowest.
    pub(crate) fields: Vec<(Op, i64)>,
}

/// How many columns of `buffer` are transposed together.
pub(crate) fn transpose_side(module: &Module, buffer: Value) -> Option<i64> {
    let bits = module.width(module.element_type(module.ty(buffer)))?;
    matches!(bits, 16 | 32 | 64).then(|| 128 / i64::from(bits))
}

/// The runs of loads in `block` that read the columns of a square from left to right, with no store between them.
pub(super) fn squares(module: &Module, uniformity: &Uniformity, block: Block) -> Vec<Vec<Op>> {
    let mut squares = Vec::new();
    // The runs that can still grow, by the load that each waits for.
    let mut open: HashMap<(Value, Vec<AffineForm>), Vec<Op>> = HashMap::new();
    for op in module.ops(block) {
        if module.kind(op) != memref::LOAD {
            if !open.is_empty() && !is_effect_free(module, op) {
                open.clear();
            }
            continue;
        }
        let (base, indices) = (module.operand(op, 0), &module.operands(op)[1..]);
        let is_across = AccessPattern::of(module, uniformity, op) == AccessPattern::Across;
        let side = transpose_side(module, base).filter(|_| is_across);
        let Some((side, unit)) = side.and_then(|side| Some((side, unit_dim(module, base)?))) else { continue };
        let mut load = (base, Vec::from_iter(indices.iter().map(|&index| AffineForm::of(module, index))));
        let mut run = open.remove(&load).unwrap_or_default();
        run.push(op);
        if run.len() as i64 == side {
            squares.push(run);
        } else {
            load.1[unit] = load.1[unit].clone().offset(1);
            open.insert(load, run);
        }
    }
    squares
}

/// The records of `block` that are worth moving whole: all of one that is stored, and enough of one that is loaded.
pub(super) fn records(module: &Module, uniformity: &Uniformity, block: Block) -> Vec<Record> {
    let (mut open, mut closed): (Vec<Group>, Vec<Group>) = Default::default();
    for op in module.ops(block) {
        if !matches!(module.kind(op), memref::LOAD | memref::STORE) {
            if !open.is_empty() && !is_effect_free(module, op) {
                closed.append(&mut open);
            }
            continue;
        }
        let stride = record_length(module, uniformity, op);
        if stride.is_none() && open.is_empty() {
            continue;
        }
        let element = Element::of(module, op);
        let joined = open.iter().position(|group| Some(group.length) == stride && group.takes(module, &element));
        let mut others = 0..;
        closed.extend(open.extract_if(.., |group| others.next() != joined && !group.passes(module, &element)));
        match (open.iter_mut().find(|group| Some(group.length) == stride && group.takes(module, &element)), stride) {
            (Some(group), _) => group.members.push(element),
            (None, Some(length)) => open.push(Group { length, members: vec![element], passed: Vec::new() }),
            (None, None) => {}
        }
        if open.len() > WINDOW {
            closed.push(open.remove(0));
        }
    }
    closed.into_iter().chain(open).filter_map(|group| group.into_record(module, uniformity)).collect()
}

fn record_length(module: &Module, uniformity: &Uniformity, op: Op) -> Option<i64> {
    // Masks have no shuffles.
    let access = Access::of(module, op).filter(|access| module.element_type(module.ty(access.base)) != Type::I1)?;
    let is_along_row =
        matches!(AccessPattern::of(module, uniformity, op), AccessPattern::Spread(_) | AccessPattern::Striding);
    match uniformity.of(access.indices(module, op)[is_along_row.then(|| unit_dim(module, access.base))??]) {
        Progression::Strided(length @ 2..=MAX_FIELDS) => Some(length),
        _ => None,
    }
}

/// What a load or a store accesses.
#[derive(Clone)]
struct Element {
    op: Op,
    base: Value,
    is_stored: bool,
    indices: Vec<AffineForm>,
}

impl Element {
    fn of(module: &Module, op: Op) -> Self {
        let access = Access::of(module, op).expect("the op is a load or a store");
        let indices = access.indices(module, op).iter().map(|&index| AffineForm::of(module, index)).collect();
        Self { op, base: access.base, is_stored: access.stored.is_some(), indices }
    }

    /// How far along their common row this lies after `other`.
    fn minus(&self, module: &Module, other: &Self) -> Option<i64> {
        let unit = (self.base == other.base).then(|| unit_dim(module, self.base))??;
        let is_in_row = (0..self.indices.len()).all(|dim| dim == unit || self.indices[dim] == other.indices[dim]);
        self.indices[unit]
            .minus(&other.indices[unit])
            .filter(|&distance| is_in_row && distance.unsigned_abs() < 1 << 40)
    }

    /// Whether the two may change places, if one of them steps through records of `length`.
    fn commutes_with(&self, module: &Module, other: &Self, length: i64) -> bool {
        !(self.is_stored || other.is_stored)
            || self.minus(module, other).is_some_and(|distance| distance % length != 0)
            || alias(module, self.base, other.base) == Alias::Distinct
    }
}

/// A record that can still gain fields.
struct Group {
    length: i64,
    members: Vec<Element>,
    /// The stores that a load would have to move above, to join the others.
    passed: Vec<Element>,
}

impl Group {
    fn takes(&self, module: &Module, new: &Element) -> bool {
        let is_beside = |old: &Element| new.minus(module, old).is_some_and(|it| it != 0 && it.abs() < self.length);
        new.is_stored == self.members[0].is_stored
            && self.members.iter().all(is_beside)
            && self.passed.iter().all(|store| new.commutes_with(module, store, self.length))
    }

    /// Whether the group can go on growing after an access that is not one of its own.
    fn passes(&mut self, module: &Module, other: &Element) -> bool {
        if self.members[0].is_stored {
            return self.members.iter().all(|member| member.commutes_with(module, other, self.length));
        }
        self.passed.extend(other.is_stored.then(|| other.clone()));
        self.passed.len() <= WINDOW
    }

    fn into_record(self, module: &Module, uniformity: &Uniformity) -> Option<Record> {
        let Self { length, members, .. } = self;
        let fewest = match AccessPattern::of(module, uniformity, members[0].op) {
            _ if members[0].is_stored => length,
            AccessPattern::Spread(_) => 1,
            _ => length / 2,
        };
        let distances: Vec<i64> = members.iter().map(|it| it.minus(module, &members[0]).unwrap_or(0)).collect();
        let lowest = *distances.iter().min()?;
        let fields = members.iter().zip(distances).map(|(member, distance)| (member.op, distance - lowest)).collect();
        (members.len() as i64 >= fewest).then_some(Record { length, fields })
    }
}
