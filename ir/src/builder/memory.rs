//! Memory: checked accesses to memrefs, and the raw pointers and aggregates behind [`Emit`](super::Emit).

use super::operand::Raw;
use super::session::{Checked, Context};
use super::sign::Sign;
use super::{Builder, Expr, Operand};
use crate::dialect::arith::{self, AtomicKind};
use crate::dialect::{llvm, memref};
use crate::{AttrKind, DYNAMIC, Layout, NewOp, OpKind, Type, TypeKind, Value};

/// LLVM's number for `seq_cst`, the one ordering that Cranelift has.
pub(super) const SEQUENTIALLY_CONSISTENT: i64 = 7;

/// Memrefs. An access out of bounds stops the kernel with an error.
impl<'b> Expr<'b> {
    /// The size of a dimension of this memref.
    #[track_caller]
    pub fn dim(self, dim: usize) -> Self {
        self.builder.make(|cx| {
            let rank = cx.rank(self.value)?;
            if dim >= rank {
                return Err(format!("expected a dimension below {rank}, found {dim}"));
            }
            Ok(memref::size(cx, self.value, dim).materialize(cx))
        })
    }

    /// The element of this memref at `indices`.
    #[track_caller]
    pub fn load(self, indices: &[Self]) -> Self {
        self.builder.make(|cx| {
            let (operands, element) = cx.access(self.value, indices)?;
            cx.value(NewOp::new(memref::LOAD).operands(&operands), element)
        })
    }

    /// Sets the element of this memref at `indices`.
    #[track_caller]
    pub fn store(self, indices: &[Self], value: impl Operand<'b>) {
        self.builder.attempt(|cx| {
            let (operands, element) = cx.access(self.value, indices)?;
            let value = cx.typed(value.raw(), element)?;
            cx.op(NewOp::new(memref::STORE).operands(&[value]).operands(&operands))
        });
    }

    /// Combines the element of this memref at `indices` with `value` in one atomic step.
    #[track_caller]
    pub fn atomic_rmw(self, kind: AtomicKind, indices: &[Self], value: impl Operand<'b>) -> Self {
        self.builder.make(|cx| {
            let (operands, element) = cx.access(self.value, indices)?;
            cx.expect_sign(&[value.raw()], element, kind.op_kind().and_then(Sign::of_kind))?;
            let new = NewOp::new(memref::ATOMIC_RMW).operands(&[cx.typed(value.raw(), element)?]).operands(&operands);
            let new = new.property("kind", cx.integer_attr(Type::I64, kind as i64));
            cx.value(new, element)
        })
    }
}

impl<'b> Builder<'b> {
    /// A memref of these sizes for the code's own use, which lasts until the closure or function around it ends. An
    /// element has to be written before it is read. It counts against the memory limit.
    #[track_caller]
    pub fn scratch(self, element: Type, sizes: &[impl Operand<'b>]) -> Expr<'b> {
        self.make(|cx| {
            let (mut shape, mut dynamic) = (Vec::new(), Vec::new());
            for size in sizes {
                cx.expect_sign(&[size.raw()], Type::INDEX, Some(Sign::Unsigned))?;
                let size = cx.typed(size.raw(), Type::INDEX)?;
                let known = arith::constant_integer(cx, size).filter(|&size| size >= 0);
                shape.push(known.unwrap_or(DYNAMIC));
                dynamic.extend(known.is_none().then_some(size));
            }
            let ty = cx.memref_type(&shape, element.signless(), Layout::Identity);
            cx.value(NewOp::new(memref::ALLOCA).segment(&dynamic).segment(&[]), ty)
        })
    }
}

impl Context<'_, '_> {
    fn rank(&self, value: Value) -> Checked<usize> {
        let ty = self.ty(value);
        let rank = self.as_memref(ty).map(|memref| memref.shape.len());
        rank.ok_or_else(|| format!("expected a ranked memref, found {}", self.display_type(ty)))
    }

    /// The memref followed by its indices, and its element type.
    fn access(&self, base: Value, indices: &[Expr<'_>]) -> Checked<(Vec<Value>, Type)> {
        let mut operands = self.values(indices)?;
        self.expect_types("indices", &vec![Type::INDEX; self.rank(base)?], &operands)?;
        operands.insert(0, base);
        Ok((operands, self.element_type(self.ty(base))))
    }

    /// The value of an integer operand as the `llvm` ops take it: `index` becomes `i64`.
    pub(super) fn llvm_integer(&mut self, operand: Raw<'_>) -> Checked<Value> {
        let value = self.resolve(operand, Some(Type::I64))?;
        if self.ty(value) == Type::INDEX { self.convert(value, Type::I64, Sign::Signed) } else { Ok(value) }
    }

    /// An op on `pointer`, whose properties are all `i64`.
    pub(super) fn on_pointer<'a>(
        &mut self,
        kind: OpKind,
        pointer: Expr<'_>,
        properties: &[(&'a str, i64)],
    ) -> Checked<NewOp<'a>> {
        let new = NewOp::new(kind).operands(&[self.typed(Raw::Expr(pointer), Type::PTR)?]);
        Ok(properties.iter().fold(new, |new, &(name, value)| new.property(name, self.integer_attr(Type::I64, value))))
    }

    /// The `alignment` property, if there is to be one.
    fn aligned<'a>(&mut self, new: NewOp<'a>, alignment: Option<u32>) -> Checked<NewOp<'a>> {
        if let Some(bad) = alignment.filter(|bytes| !bytes.is_power_of_two()) {
            return Err(format!("expected an alignment that is a power of two, found {bad}"));
        }
        Ok(new.property("alignment", alignment.map(|bytes| self.integer_attr(Type::I64, bytes.into()))))
    }

    /// An op on the member of `aggregate` at `path`, and that member's type.
    pub(super) fn on_member(
        &mut self,
        kind: OpKind,
        aggregate: Expr<'_>,
        path: &[u32],
    ) -> Checked<(NewOp<'static>, Type)> {
        let aggregate = self.own(aggregate)?;
        let member = path.iter().try_fold(self.ty(aggregate), |ty, &position| {
            let member = match self.type_kind(ty) {
                TypeKind::Struct(members) => members.fields.get(position as usize).copied(),
                &TypeKind::Array(length, element) => (u64::from(position) < length).then_some(element),
                _ => None,
            };
            member.ok_or_else(|| format!("expected a type with a member {position}, found {}", self.display_type(ty)))
        })?;
        let path = self.i64_array_attr(&path.iter().map(|&position| position.into()).collect::<Vec<_>>());
        Ok((NewOp::new(kind).operands(&[aggregate]).property("position", path), member))
    }
}

impl<'b> Builder<'b> {
    #[track_caller]
    pub(super) fn load_from(self, ty: Type, pointer: Expr<'b>, alignment: Option<u32>) -> Expr<'b> {
        self.make(|cx| {
            let new = cx.on_pointer(llvm::LOAD, pointer, &[])?;
            let new = cx.aligned(new, alignment)?;
            cx.value(new, ty)
        })
    }

    #[track_caller]
    pub(super) fn store_to(self, value: Raw<'b>, pointer: Expr<'b>, alignment: Option<u32>) {
        self.attempt(|cx| {
            let operands = [cx.resolve(value, None)?, cx.typed(Raw::Expr(pointer), Type::PTR)?];
            let new = cx.aligned(NewOp::new(llvm::STORE).operands(&operands), alignment)?;
            cx.op(new)
        });
    }

    #[track_caller]
    pub(super) fn element_pointer(self, ty: Type, pointer: Expr<'b>, indices: &[Raw<'b>], in_bounds: bool) -> Expr<'b> {
        /// `inbounds`, which includes `nusw`.
        const IN_BOUNDS: i64 = 3;
        /// MLIR packs a constant index into 29 bits.
        const CONSTANT_INDICES: std::ops::Range<i64> = -(1 << 28)..1 << 28;
        self.make(|cx| {
            let (mut new, mut constants) = (cx.on_pointer(llvm::GETELEMENTPTR, pointer, &[])?, Vec::new());
            for &index in indices {
                let constant = match index {
                    Raw::Integer(number, _) => i64::try_from(number).ok(),
                    Raw::Expr(expr) => arith::constant_integer(cx, cx.own(expr)?),
                    _ => None,
                };
                let constant = constant.filter(|index| CONSTANT_INDICES.contains(index));
                if constant.is_none() {
                    new = new.operands(&[cx.llvm_integer(index)?]);
                }
                constants.push(constant.unwrap_or(llvm::DYNAMIC_INDEX));
            }
            let new = new
                .property("elem_type", cx.intern_attr(AttrKind::Type(ty)))
                .property("noWrapFlags", in_bounds.then(|| cx.integer_attr(Type::I32, IN_BOUNDS)))
                .property("rawConstantIndices", cx.intern_attr(AttrKind::DenseArray(Type::I32, constants)));
            cx.value(new, Type::PTR)
        })
    }

    /// A `memcpy` or `memset`, whose second operand is of type `ty`.
    #[track_caller]
    pub(super) fn fill_bytes(self, kind: OpKind, target: Expr<'b>, (source, ty): (Raw<'b>, Type), bytes: Raw<'b>) {
        self.attempt(|cx| {
            let new = cx.on_pointer(kind, target, &[])?.operands(&[cx.typed(source, ty)?, cx.llvm_integer(bytes)?]);
            let new = new.property("isVolatile", cx.integer_attr(Type::I1, 0));
            cx.op(new)
        });
    }
}
