//! The `llvm` ops: raw pointers, which nothing checks, and aggregates, laid out as in C.

use tightloop_ir::dialect::llvm::{self, AtomicOp};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{self as ir, Module, TypeKind};

use super::allocate::Lifetime;
use super::types::flatten;
use super::views::{Dimension, View};
use super::{Lowerer, Numbers, Outcome, Parts};
use crate::lir::{Address, Binary, Cast, IntCond, Type, Value};
use crate::runtime::heap::{self, Request};
use crate::runtime::helpers;

impl Lowerer<'_> {
    pub(super) fn llvm_op(&mut self, op: ir::Op) -> Outcome {
        if !self.settings.is_unchecked {
            return Err(self.module.unsupported(op, "is unsupported, except in unchecked code"));
        }
        let parts =
            self.llvm_result(op)?.ok_or_else(|| self.module.unsupported(op, "is unsupported for these types"))?;
        if !self.module.results(op).is_empty() {
            self.give(op, &parts);
        }
        Ok(())
    }

    fn llvm_result(&mut self, op: ir::Op) -> Outcome<Option<Parts>> {
        let one = |part: Option<Value>| part.map(|part| smallvec::smallvec![part]);
        Ok(match self.module.kind(op) {
            llvm::ALLOCA => one(self.raw_alloca(op, self.alignment(op)?)),
            llvm::GETELEMENTPTR => one(self.element_pointer(op)),
            llvm::ATOMICRMW => one(self.raw_update(op)),
            llvm::CMPXCHG => self.compare_exchange(op),
            llvm::LOAD | llvm::STORE => self.raw_access(op),
            llvm::EXTRACTVALUE | llvm::INSERTVALUE => self.aggregate_member(op),
            llvm::INTTOPTR | llvm::PTRTOINT => {
                let to = self.numbers(self.module.result(op)).format;
                let pieces = self.regrouped(self.module.operand(op, 0), self.piece_lanes(Format::Int(64)));
                let cast = |piece| {
                    let bytes = self.unmask(piece);
                    let resized = self.resize(Cast::ZeroExtend, to, bytes);
                    self.loaded(to, resized)
                };
                Some(pieces.into_iter().map(cast).collect())
            }
            kind @ (llvm::MEMCPY | llvm::MEMSET) => {
                let args = [0, 1, 2].map(|position| self.scalar(self.module.operand(op, position)));
                let args = args.map(|arg| self.b.cast(Cast::ZeroExtend, Type::I64, arg));
                let helper = if kind == llvm::MEMCPY { helpers::copy_bytes as _ } else { helpers::fill_bytes as _ };
                self.call_helper(helper, &args, Type::VOID);
                Some(Parts::new())
            }
            _ => None,
        })
    }

    fn pointee(&self, op: ir::Op) -> Option<ir::Type> {
        self.module.as_type(self.module.property(op, "elem_type")?)
    }

    fn raw_alloca(&mut self, op: ir::Op, alignment: usize) -> Option<Value> {
        let layout = Layout::of(self.module, self.pointee(op)?)?;
        let (alignment, count) = (alignment.max(layout.alignment), self.scalar(self.module.operand(op, 0)));
        let bytes = self.b.constant(count).and_then(|count| layout.size.checked_mul(count as usize));
        bytes.and_then(|bytes| self.allocate_on_stack(bytes, alignment)).or_else(|| {
            let (zero, size) = (self.int(0), self.b.cast(Cast::ZeroExtend, Type::I64, count));
            let dimensions = smallvec::smallvec![Dimension { size, stride: self.int(1) }];
            let mut view = View { base: zero, extent: zero, offset: zero, dimensions };
            let alignment = Some(alignment.max(heap::ALIGNMENT));
            let request = Request { element_bytes: layout.size.max(1), alignment, needs_zeros: true };
            self.allocate_on_heap(&mut view, request, Lifetime::Function);
            Some(view.base)
        })
    }

    fn element_pointer(&mut self, op: ir::Op) -> Option<Value> {
        let (module, operands) = (self.module, self.module.operands(op));
        if operands.iter().any(|&operand| self.numbers(operand).lanes != 1) {
            return None;
        }
        let (mut pointer, mut dynamic, mut outer) = (self.scalar(operands[0]), operands[1..].iter(), None);
        for &constant in module.as_integers(module.property(op, "rawConstantIndices")?)? {
            let index = match constant {
                llvm::DYNAMIC_INDEX => {
                    let &operand = dynamic.next()?;
                    let index = self.signed(self.numbers(operand).format, self.scalar(operand));
                    self.b.cast(Cast::SignExtend, Type::I64, index)
                }
                _ => self.int(constant),
            };
            let (inner, bytes) = match outer.map(|ty| (ty, module.type_kind(ty))) {
                Some((ty, TypeKind::Struct(_))) => {
                    let (offset, field) = *members(module, ty)?.get(usize::try_from(constant).ok()?)?;
                    (field, self.int(offset as i64))
                }
                other => {
                    let element = match other {
                        Some((_, TypeKind::Array(_, element))) => *element,
                        Some((ty, _)) => module.element_type(ty),
                        None => self.pointee(op)?,
                    };
                    (element, self.b.binary_imm(Binary::Mul, index, Layout::of(module, element)?.size as i64))
                }
            };
            (pointer, outer) = (self.b.add(pointer, bytes), Some(inner));
        }
        Some(pointer)
    }

    fn raw_access(&mut self, op: ir::Op) -> Option<Parts> {
        let (module, operands) = (self.module, self.module.operands(op));
        let at = Address::new(self.scalar(*operands.last()?));
        let value = module.results(op).first().copied().unwrap_or(operands[0]);
        let (leaves, mut offsets) = (leaves(module, module.ty(value))?, Vec::new());
        leaf_offsets(module, module.ty(value), 0, &mut offsets)?;
        if module.kind(op) == llvm::LOAD {
            return Some(
                leaves
                    .iter()
                    .zip(offsets)
                    .flat_map(|(&leaf, offset)| self.load_numbers(leaf, at.offset(offset)))
                    .collect(),
            );
        }
        let parts = self.edge_args(&[value]);
        for (parts, offset) in self.split_members(&leaves, &parts).into_iter().zip(offsets) {
            self.store_numbers(parts, at.offset(offset));
        }
        Some(Parts::new())
    }

    fn aggregate_member(&mut self, op: ir::Op) -> Option<Parts> {
        let (module, operands) = (self.module, self.module.operands(op));
        let count = |ty| Some(self.part_types(&leaves(module, ty)?).len());
        let (mut ty, mut start) = (module.ty(operands[0]), 0);
        for &at in module.as_integers(module.property(op, "position")?)? {
            let members = members(module, ty)?;
            let (before, rest) = members.split_at_checked(usize::try_from(at).ok()?)?;
            start += before.iter().map(|member| count(member.1)).sum::<Option<usize>>()?;
            ty = rest.first()?.1;
        }
        let (range, mut whole) = (start..start + count(ty)?, Parts::from_slice(self.parts(operands[0])));
        let Some(&member) = operands.get(1) else { return Some(whole[range].into()) };
        whole[range].copy_from_slice(&self.edge_args(&[member]));
        Some(whole)
    }

    fn compare_exchange(&mut self, op: ir::Op) -> Option<Parts> {
        let &[address, expected, new] = self.module.operands(op) else { return None };
        let [address, expected, new] = [address, expected, new].map(|operand| self.scalar(operand));
        let ty = self.b.ty(new);
        let [expected, new] = [expected, new].map(|scalar| self.b.cast(Cast::Bitcast, ty.as_int(), scalar));
        let found = self.b.compare_and_swap(address, expected, new);
        Some(smallvec::smallvec![self.b.cast(Cast::Bitcast, ty, found), self.b.icmp(IntCond::Eq, found, expected)])
    }

    fn raw_update(&mut self, op: ir::Op) -> Option<Value> {
        let (module, operands) = (self.module, self.module.operands(op));
        let update = AtomicOp::from_number(module.as_integer(module.property(op, "bin_op")?)?)?;
        let Numbers { format, lanes: 1 } = self.numbers(operands[1]) else { return None };
        let (address, given) = (self.scalar(operands[0]), self.scalar(operands[1]));
        Some(self.update_atomically(address, format, |this, old| this.updated(update, format, old, given)))
    }

    fn updated(&mut self, update: AtomicOp, format: Format, old: Value, given: Value) -> Value {
        let kind = match update.op_kind() {
            Some(kind) => kind,
            None if update == AtomicOp::Xchg => return given,
            None => {
                let b = &mut self.b;
                let (is_below, zero) = (b.icmp(IntCond::Ult, old, given), b.int(b.ty(old), 0));
                let (condition, yes, no) = match update {
                    AtomicOp::UIncWrap => (is_below, b.binary_imm(Binary::Add, old, 1), zero),
                    AtomicOp::USubCond => (is_below, old, b.sub(old, given)),
                    AtomicOp::USubSat => (is_below, zero, b.sub(old, given)),
                    AtomicOp::UDecWrap => {
                        let less = b.binary_imm(Binary::Sub, old, 1);
                        return b.binary(Binary::UMin, less, given);
                    }
                    _ => {
                        let both = b.and(old, given);
                        return b.binary_imm(Binary::Xor, both, format.wrap(u64::MAX) as i64);
                    }
                };
                return b.select(condition, yes, no);
            }
        };
        self.combine(kind, format, old, given)
    }
}

#[derive(Clone, Copy)]
struct Layout {
    size: usize,
    alignment: usize,
}

impl Layout {
    fn of(module: &Module, ty: ir::Type) -> Option<Layout> {
        let layout = match module.type_kind(ty) {
            TypeKind::Array(length, element) => {
                let element = Layout::of(module, *element)?;
                Layout { size: element.size.checked_mul(*length as usize)?, ..element }
            }
            TypeKind::Struct(fields) => Layout::of_struct(module, fields, |_| ())?,
            _ => {
                let size = leaves(module, ty)?[0].bytes().next_power_of_two();
                Layout { size, alignment: size }
            }
        };
        (layout.size <= 1 << 56).then_some(layout)
    }

    /// Tells `place` the offset of each field.
    fn of_struct(module: &Module, ty: &ir::StructType, mut place: impl FnMut(usize)) -> Option<Layout> {
        let mut whole = Layout { size: 0, alignment: 1 };
        for &field in &ty.fields {
            let field = Layout::of(module, field)?;
            let alignment = if ty.packed { 1 } else { field.alignment };
            let offset = whole.size.checked_next_multiple_of(alignment)?;
            place(offset);
            whole = Layout { size: offset.checked_add(field.size)?, alignment: whole.alignment.max(alignment) };
        }
        Some(Layout { size: whole.size.checked_next_multiple_of(whole.alignment)?, ..whole })
    }
}

/// The offset and the type of each member of a struct, or of an array that is small enough to be a value.
fn members(module: &Module, ty: ir::Type) -> Option<Vec<(usize, ir::Type)>> {
    match module.type_kind(ty) {
        TypeKind::Struct(ty) => {
            let mut offsets = Vec::new();
            Layout::of_struct(module, ty, |offset| offsets.push(offset))?;
            Some(offsets.into_iter().zip(ty.fields.iter().copied()).collect())
        }
        TypeKind::Array(length, element) => {
            let size = Layout::of(module, *element)?.size;
            Some((0..*length as usize).map(|at| (at * size, *element)).collect())
        }
        _ => None,
    }
}

fn leaves(module: &Module, ty: ir::Type) -> Option<Vec<Numbers>> {
    let mut leaves = Vec::new();
    flatten(module, ty, &mut leaves, &mut { usize::MAX }).map(|()| leaves)
}

fn leaf_offsets(module: &Module, ty: ir::Type, start: usize, offsets: &mut Vec<i64>) -> Option<()> {
    if !matches!(module.type_kind(ty), TypeKind::Struct(_) | TypeKind::Array(..)) {
        offsets.push(start as i64);
        return Some(());
    }
    members(module, ty)?
        .into_iter()
        .try_for_each(|(offset, member)| leaf_offsets(module, member, start + offset, offsets))
}
