//! The vocabulary of XLA's `IrBuilderMixin`, which is that of LLVM's `IRBuilder`.

use super::cast::Class::{Float, Integer};
use super::memory::SEQUENTIALLY_CONSISTENT;
use super::operand::{IntoRaw, Raw};
use super::sign::Sign::{Signed, Unsigned};
use super::{Builder, Expr, Operand, Phi};
use crate::dialect::arith::{self, FloatPredicate, IntPredicate};
use crate::dialect::llvm::{self, AtomicOp};
use crate::dialect::vector;
use crate::{AttrKind, Block, NewOp, OpKind, Overflow, Type};

/// Provided methods on two operands: the name, what it gives, and how the builder `b` makes it of `x` and `y`.
macro_rules! binary {
    (|$b:ident, $x:ident, $y:ident| $($name:ident $doc:literal $make:expr;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        fn $name(&self, lhs: impl Operand<'b>, rhs: impl Operand<'b>) -> Expr<'b> {
            let ($b, $x, $y) = (self.builder(), lhs.raw(), rhs.raw());
            $make
        }
    )*};
}

/// Provided methods that convert `x` to the type `ty`.
macro_rules! conversions {
    (|$b:ident, $x:ident, $ty:ident| $($name:ident $doc:literal $make:expr;)*) => {$(
        #[doc = $doc]
        #[track_caller]
        fn $name(&self, value: impl Operand<'b>, $ty: Type) -> Expr<'b> {
            let ($b, $x) = (self.builder(), value.raw());
            $make
        }
    )*};
}

/// Gives any type that has a [`Builder`] the 75 methods of XLA's `IrBuilderMixin`.
///
/// ```
/// use tightloop_ir::{Builder, Emit, Expr};
///
/// struct Polynomials<'b>(Builder<'b>);
///
/// impl<'b> Emit<'b> for Polynomials<'b> {
///     fn builder(&self) -> Builder<'b> {
///         self.0
///     }
/// }
///
/// impl<'b> Polynomials<'b> {
///     fn affine(&self, x: Expr<'b>, y: Expr<'b>, z: Expr<'b>) -> Expr<'b> {
///         self.add(self.mul(x, y), z)
///     }
/// }
/// ```
///
/// The methods on pointers and aggregates, and [`unreachable`](Self::unreachable), make ops of the `llvm` dialect.
/// The interpreter checks them, but only the `unsafe` unchecked entry compiles them. The list is closed: new ops become
/// methods of [`Expr`], where they cannot collide with an implementer's own.
pub trait Emit<'b> {
    /// Where the ops go.
    fn builder(&self) -> Builder<'b>;

    binary! { |b, x, y|
        add "The sum of integers, wrapping, or of floats." b.either(arith::ADDI, arith::ADDF, [x, y]);
        sub "The difference of integers, wrapping, or of floats." b.either(arith::SUBI, arith::SUBF, [x, y]);
        mul "The product of integers, wrapping, or of floats." b.either(arith::MULI, arith::MULF, [x, y]);
        nsw_add "The sum of integers; poison on signed overflow." b.no_signed_wrap(arith::ADDI, [x, y]);
        nsw_sub "The difference of integers; poison on signed overflow." b.no_signed_wrap(arith::SUBI, [x, y]);
        nsw_mul "The product of integers; poison on signed overflow." b.no_signed_wrap(arith::MULI, [x, y]);
        sdiv "The signed quotient, rounded towards zero." b.apply(arith::DIVSI, [x, y]);
        udiv "The unsigned quotient." b.apply(arith::DIVUI, [x, y]);
        srem "The signed remainder, with the sign of `lhs`." b.apply(arith::REMSI, [x, y]);
        urem "The unsigned remainder." b.apply(arith::REMUI, [x, y]);
        and "Bitwise and." b.apply(arith::ANDI, [x, y]);
        or "Bitwise or." b.apply(arith::ORI, [x, y]);
        xor "Bitwise exclusive or." b.apply(arith::XORI, [x, y]);
        shl "`lhs` shifted left." b.shift(arith::SHLI, [x, y]);
        ashr "`lhs` shifted right, filling with its sign." b.shift(arith::SHRSI, [x, y]);
        lshr "`lhs` shifted right, filling with zeros." b.shift(arith::SHRUI, [x, y]);

        fadd "The sum of floats." b.apply(arith::ADDF, [x, y]);
        fsub "The difference of floats." b.apply(arith::SUBF, [x, y]);
        fmul "The product of floats." b.apply(arith::MULF, [x, y]);
        fdiv "The quotient of floats." b.apply(arith::DIVF, [x, y]);
        frem "The remainder of floats, with the sign of `lhs`." b.apply(arith::REMF, [x, y]);

        icmp_eq "`==` on integers." b.icmp(IntPredicate::Eq, x, y);
        icmp_ne "`!=` on integers." b.icmp(IntPredicate::Ne, x, y);
        icmp_slt "`<` on signed integers." b.icmp(IntPredicate::Slt, x, y);
        icmp_sge "`>=` on signed integers." b.icmp(IntPredicate::Sge, x, y);
        icmp_ult "`<` on unsigned integers." b.icmp(IntPredicate::Ult, x, y);
        icmp_ule "`<=` on unsigned integers." b.icmp(IntPredicate::Ule, x, y);

        fcmp_oeq "`==` on floats; false with a NaN." b.fcmp(FloatPredicate::Oeq, x, y);
        fcmp_one "`!=` on floats; false with a NaN." b.fcmp(FloatPredicate::One, x, y);
        fcmp_olt "`<` on floats; false with a NaN." b.fcmp(FloatPredicate::Olt, x, y);
        fcmp_ole "`<=` on floats; false with a NaN." b.fcmp(FloatPredicate::Ole, x, y);
        fcmp_ogt "`>` on floats; false with a NaN." b.fcmp(FloatPredicate::Ogt, x, y);
        fcmp_oge "`>=` on floats; false with a NaN." b.fcmp(FloatPredicate::Oge, x, y);
        fcmp_ult "`<` on floats; true with a NaN." b.fcmp(FloatPredicate::Ult, x, y);
        fcmp_une "`!=` on floats; true with a NaN." b.fcmp(FloatPredicate::Une, x, y);
        fcmp_uno "Whether either float is NaN." b.fcmp(FloatPredicate::Uno, x, y);
    }

    conversions! { |b, x, ty|
        trunc "An integer cut to a narrower type." b.cast_by(arith::TRUNCI, x, ty);
        sext_or_trunc "A signed integer in any integer type." b.convert(x, ty, [Integer, Integer], Signed);
        zext_or_trunc "An unsigned integer in any integer type." b.convert(x, ty, [Integer, Integer], Unsigned);
        fp_trunc "A float rounded to a narrower type." b.cast_by(arith::TRUNCF, x, ty);
        fp_cast "A float in any float type." b.convert(x, ty, [Float, Float], Signed);
        fp_to_si "A float as a signed integer; poison if it does not fit." b.convert(x, ty, [Float, Integer], Signed);
        fp_to_ui "A float as an unsigned integer; poison if it does not fit." b.convert(x, ty, [Float, Integer], Unsigned);
        si_to_fp "A signed integer as a float." b.convert(x, ty, [Integer, Float], Signed);
        ui_to_fp "An unsigned integer as a float." b.convert(x, ty, [Integer, Float], Unsigned);
        bit_cast "The same bits in a type of the same width." b.cast_by(arith::BITCAST, x, ty);
    }

    /// An integer in any integer type, extended with its sign if `signed`.
    #[track_caller]
    fn int_cast(&self, value: impl Operand<'b>, ty: Type, signed: bool) -> Expr<'b> {
        self.builder().convert(value.raw(), ty, [Integer, Integer], if signed { Signed } else { Unsigned })
    }

    /// The negation of an integer, wrapping, or of a float.
    #[track_caller]
    fn neg(&self, value: impl Operand<'b>) -> Expr<'b> {
        -self.builder().make(|cx| cx.resolve(value.raw(), None))
    }

    /// The negation of a float.
    #[track_caller]
    fn fneg(&self, value: impl Operand<'b>) -> Expr<'b> {
        self.builder().apply(arith::NEGF, [value.raw()])
    }

    /// Bitwise not.
    #[track_caller]
    fn not(&self, value: impl Operand<'b>) -> Expr<'b> {
        self.builder().apply(arith::XORI, [value.raw(), (-1).raw()])
    }

    /// `yes` where `condition` holds, else `no`.
    #[track_caller]
    fn select(&self, condition: impl Operand<'b>, yes: impl Operand<'b>, no: impl Operand<'b>) -> Expr<'b> {
        self.builder().make(|cx| {
            let (condition, [yes, no]) = (cx.resolve(condition.raw(), None)?, cx.alike([yes.raw(), no.raw()])?);
            let selected = arith::select(cx, condition, yes, no);
            cx.checked(selected)
        })
    }

    /// A vector with `value` in each of its `lanes`.
    #[track_caller]
    fn vector_splat(&self, lanes: u32, value: impl Operand<'b>) -> Expr<'b> {
        self.builder().make(|cx| {
            let value = cx.resolve(value.raw(), None)?;
            if lanes == 0 || cx.width(cx.ty(value)).is_none() {
                return Err(format!("expected a number and some lanes, found {lanes} of {}", cx.list(&[cx.ty(value)])));
            }
            let splat = vector::broadcast(cx, value, &[lanes.into()]);
            cx.checked(splat)
        })
    }

    /// Calls a [`Function`](super::Function) directly, or a value of function type indirectly, and gives its results.
    #[track_caller]
    fn call(&self, callee: impl Operand<'b>, arguments: &[Expr<'b>]) -> Vec<Expr<'b>> {
        self.builder().call_any(callee.raw(), arguments)
    }

    /// Ends the block with a jump.
    #[track_caller]
    fn br(&self, target: Block) {
        self.builder().branch(target, None);
    }

    /// Ends the block with a jump to `yes` if `condition` holds, else to `no`.
    #[track_caller]
    fn cond_br(&self, condition: impl Operand<'b>, yes: Block, no: Block) {
        self.builder().branch(yes, Some((condition.raw(), no)));
    }

    /// A value of the current block that depends on where control came from.
    #[track_caller]
    fn phi(&self, ty: Type) -> Phi<'b> {
        self.builder().new_phi(ty)
    }

    /// Ends the block by returning nothing.
    #[track_caller]
    fn ret_void(&self) {
        self.builder().ret(());
    }

    /// Ends a block that control never reaches.
    #[track_caller]
    fn unreachable(&self) {
        self.builder().op(NewOp::new(llvm::UNREACHABLE));
    }

    /// A pointer to room for `count` values of type `ty`, which lasts until the function returns.
    #[track_caller]
    fn alloca(&self, ty: Type, count: u32) -> Expr<'b> {
        self.builder().make(|cx| {
            let new = NewOp::new(llvm::ALLOCA).operands(&[cx.llvm_integer(count.raw())?]);
            let new = new.property("elem_type", cx.intern_attr(AttrKind::Type(ty)));
            cx.value(new, Type::PTR)
        })
    }

    /// The value of type `ty` at `pointer`.
    #[track_caller]
    fn load(&self, ty: Type, pointer: Expr<'b>) -> Expr<'b> {
        self.builder().load_from(ty, pointer, None)
    }

    /// [`Self::load`] from a multiple of `alignment` bytes.
    #[track_caller]
    fn aligned_load(&self, ty: Type, pointer: Expr<'b>, alignment: u32) -> Expr<'b> {
        self.builder().load_from(ty, pointer, Some(alignment))
    }

    /// Writes `value` at `pointer`.
    #[track_caller]
    fn store(&self, value: impl Operand<'b>, pointer: Expr<'b>) {
        self.builder().store_to(value.raw(), pointer, None);
    }

    /// [`Self::store`] to a multiple of `alignment` bytes.
    #[track_caller]
    fn aligned_store(&self, value: impl Operand<'b>, pointer: Expr<'b>, alignment: u32) {
        self.builder().store_to(value.raw(), pointer, Some(alignment));
    }

    /// The address of a member: the first index steps over values of type `ty`, and the others go into one.
    #[track_caller]
    fn gep(&self, ty: Type, pointer: Expr<'b>, indices: &[impl Operand<'b>]) -> Expr<'b> {
        self.builder().element_pointer(ty, pointer, &all_raw(indices), false)
    }

    /// [`Self::gep`], with the promise that the address stays within its allocation.
    #[track_caller]
    fn in_bounds_gep(&self, ty: Type, pointer: Expr<'b>, indices: &[impl Operand<'b>]) -> Expr<'b> {
        self.builder().element_pointer(ty, pointer, &all_raw(indices), true)
    }

    /// [`Self::in_bounds_gep`] with one constant index.
    #[track_caller]
    fn const_in_bounds_gep1_32(&self, ty: Type, pointer: Expr<'b>, index: u32) -> Expr<'b> {
        self.builder().element_pointer(ty, pointer, &[index.raw()], true)
    }

    /// Combines the value at `pointer` with `value` in one atomic step, and gives what was there before.
    #[track_caller]
    fn atomic_rmw(&self, op: AtomicOp, pointer: Expr<'b>, value: impl Operand<'b>) -> Expr<'b> {
        self.builder().make(|cx| {
            let properties = [("bin_op", op as i64), ("ordering", SEQUENTIALLY_CONSISTENT)];
            let (new, operand) = (cx.on_pointer(llvm::ATOMICRMW, pointer, &properties)?, value.raw());
            let value = cx.resolve(operand, None)?;
            let ty = cx.ty(value);
            let sign = match op {
                AtomicOp::Min | AtomicOp::Max => Some(Signed),
                AtomicOp::UMin | AtomicOp::UMax => Some(Unsigned),
                _ => None,
            };
            cx.expect_sign(&[operand], ty, sign)?;
            cx.value(new.operands(&[value]), ty)
        })
    }

    /// Writes `replacement` at `pointer` if `expected` is there, in one atomic step. Gives a struct of what was there
    /// and whether it was replaced.
    #[track_caller]
    fn atomic_cmp_xchg(
        &self,
        pointer: Expr<'b>,
        expected: impl Operand<'b>,
        replacement: impl Operand<'b>,
    ) -> Expr<'b> {
        self.builder().make(|cx| {
            let orderings = ["success_ordering", "failure_ordering"].map(|name| (name, SEQUENTIALLY_CONSISTENT));
            let new = cx.on_pointer(llvm::CMPXCHG, pointer, &orderings)?;
            let values = cx.alike([expected.raw(), replacement.raw()])?;
            let fields = [cx.ty(values[0]), Type::I1];
            let ty = cx.struct_type(&fields);
            cx.value(new.operands(&values), ty)
        })
    }

    /// Copies `bytes` bytes between ranges that do not overlap.
    #[track_caller]
    fn mem_cpy(&self, target: Expr<'b>, source: Expr<'b>, bytes: impl Operand<'b>) {
        self.builder().fill_bytes(llvm::MEMCPY, target, (source.raw(), Type::PTR), bytes.raw());
    }

    /// Sets `bytes` bytes to `byte`.
    #[track_caller]
    fn mem_set(&self, target: Expr<'b>, byte: impl Operand<'b>, bytes: impl Operand<'b>) {
        self.builder().fill_bytes(llvm::MEMSET, target, (byte.raw(), Type::I8), bytes.raw());
    }

    /// The pointer with this address.
    #[track_caller]
    fn int_to_ptr(&self, address: impl Operand<'b>) -> Expr<'b> {
        self.builder().make(|cx| {
            let address = cx.llvm_integer(address.raw())?;
            cx.value(NewOp::new(llvm::INTTOPTR).operands(&[address]), Type::PTR)
        })
    }

    /// The address of `pointer`, as an integer of type `ty`.
    #[track_caller]
    fn ptr_to_int(&self, pointer: Expr<'b>, ty: Type) -> Expr<'b> {
        let address = self.builder().make(|cx| {
            let new = cx.on_pointer(llvm::PTRTOINT, pointer, &[])?;
            cx.value(new, Type::I64)
        });
        self.builder().convert(address.raw(), ty, [Integer, Integer], Unsigned)
    }

    /// `pointer` as an integer of type `ty` or, since pointers have no pointee type, itself if `ty` is a pointer.
    #[track_caller]
    fn pointer_cast(&self, pointer: Expr<'b>, ty: Type) -> Expr<'b> {
        if ty == Type::PTR { self.builder().constant(ty, pointer) } else { self.ptr_to_int(pointer, ty) }
    }

    /// The member of a struct or array at `path`.
    #[track_caller]
    fn extract_value(&self, aggregate: Expr<'b>, path: &[u32]) -> Expr<'b> {
        self.builder().make(|cx| {
            let (new, member) = cx.on_member(llvm::EXTRACTVALUE, aggregate, path)?;
            cx.value(new, member)
        })
    }

    /// A struct or array with `value` as its member at `path`.
    #[track_caller]
    fn insert_value(&self, aggregate: Expr<'b>, value: impl Operand<'b>, path: &[u32]) -> Expr<'b> {
        self.builder().make(|cx| {
            let (new, member) = cx.on_member(llvm::INSERTVALUE, aggregate, path)?;
            let (new, ty) = (new.operands(&[cx.typed(value.raw(), member)?]), cx.ty(aggregate.value));
            cx.value(new, ty)
        })
    }
}

impl<'b> Emit<'b> for Builder<'b> {
    fn builder(&self) -> Self {
        *self
    }
}

impl<'b> Builder<'b> {
    #[track_caller]
    fn no_signed_wrap(self, kind: OpKind, operands: [Raw<'b>; 2]) -> Expr<'b> {
        self.make(|cx| {
            let values = cx.alike(operands)?;
            let new = NewOp::new(kind).property("overflowFlags", cx.intern_attr(AttrKind::Overflow(Overflow::NSW)));
            let ty = cx.ty(values[0]);
            cx.expect_sign(&operands, ty, Some(Signed))?;
            cx.value(new.operands(&values), ty)
        })
    }
}

fn all_raw<'b>(operands: &[impl Operand<'b>]) -> Vec<Raw<'b>> {
    operands.iter().map(|operand| operand.raw()).collect()
}
