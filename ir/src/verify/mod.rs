//! The verifier. It accepts what MLIR 22 accepts, and whatever it accepts the views of `dialect` can read.
//!
//! An op is checked against its signature, and then by the rules of its dialect, which rely on that. `structure` has
//! the rules that relate ops to each other. Nothing here assumes that another op has been verified.

mod affine;
mod arith;
mod contraction;
mod control;
mod index;
mod llvm;
mod memref;
mod shapes;
mod signature;
mod structure;
mod tensor;
mod transfer;
mod types;
mod vector;

use std::fmt::Display;

use crate::entity::Entity;
use crate::signature::Signature;
use crate::types::CONSTANT_TYPES;
use crate::{AffineMap, Attr, Diagnostic, Module, Op, Type, Value};

type Verified<T = ()> = Result<T, Diagnostic>;

const SIGNED: &str = "the op has the parts of its signature";

impl Module {
    /// Checks every rule of the IR and of its ops, and reports the first that is broken.
    pub fn verify(&self) -> Result<(), Diagnostic> {
        structure::verify(self)
    }

    /// Checks the rules of `op` that need only the op itself: its operands, results and properties, and the arguments
    /// and terminators of its regions. Dominance, symbols and the arguments of successors are left to [`Self::verify`].
    pub fn verify_op(&self, op: Op) -> Result<(), Diagnostic> {
        let verify_types = |values: &[Value]| {
            let types = values.iter().map(|&value| self.ty(value));
            let verified =
                types.filter(|ty| ty.index() >= CONSTANT_TYPES.len()).try_for_each(|ty| self.verify_type(ty));
            verified.map_err(|flaw| self.diagnostic(flaw.kind(), self.location(op), flaw.message()))
        };
        verify_types(self.results(op))?;
        self.child_blocks(op).try_for_each(|block| verify_types(self.arguments(block)))?;
        let kind = self.kind(op);
        let Some(signature) = Signature::of(kind) else {
            return self.registry.def(kind).map_or(Ok(()), |def| def.verify(self, op));
        };
        signature.verify(self, op)?;
        let rules = [
            arith::verify,
            memref::verify,
            control::verify,
            vector::verify,
            affine::verify,
            tensor::verify,
            llvm::verify,
            contraction::verify,
            index::verify,
        ];
        // Each dialect passes the ops of the others.
        rules.into_iter().try_for_each(|verify| verify(Check { module: self, op }))
    }
}

/// A built-in op that has the parts of its signature.
#[derive(Clone, Copy)]
struct Check<'m> {
    module: &'m Module,
    op: Op,
}

/// Returns an error unless the condition holds. The message follows the op's name.
macro_rules! ensure {
    ($check:expr, $holds:expr, $($message:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            return $check.fail(format_args!($($message)*));
        }
    }};
}
use ensure;

impl<'m> Check<'m> {
    #[cold]
    fn fail<T>(self, message: impl Display) -> Verified<T> {
        Err(self.module.invalid(self.op, message))
    }

    fn kind(self) -> crate::OpKind {
        self.module.kind(self.op)
    }

    fn operands(self) -> &'m [Value] {
        self.module.operands(self.op)
    }

    fn results(self) -> &'m [Value] {
        self.module.results(self.op)
    }

    /// The operands of one group of the signature.
    fn group(self, group: usize) -> &'m [Value] {
        Signature::of(self.kind()).expect(SIGNED).group(self.module, self.op, group)
    }

    /// The type of an operand.
    fn operand(self, position: usize) -> Type {
        self.module.ty(self.operands()[position])
    }

    /// The type of the first result.
    fn result(self) -> Type {
        self.module.ty(self.results()[0])
    }

    fn element(self, ty: Type) -> Type {
        self.module.element_type(ty)
    }

    /// The shape of a type that the signature demands to be ranked.
    fn shape(self, ty: Type) -> &'m [i64] {
        self.module.shape(ty).expect(SIGNED)
    }

    fn property(self, name: &str) -> Attr {
        self.module.property(self.op, name).expect(SIGNED)
    }

    fn has(self, name: &str) -> bool {
        self.module.property(self.op, name).is_some()
    }

    fn integer(self, name: &str) -> i64 {
        self.module.as_integer(self.property(name)).expect(SIGNED)
    }

    fn integers(self, name: &str) -> &'m [i64] {
        self.module.as_integers(self.property(name)).expect(SIGNED)
    }

    fn list(self, name: &str) -> Vec<i64> {
        self.module.integer_list(self.property(name)).expect(SIGNED)
    }

    fn map(self, name: &str) -> &'m AffineMap {
        self.module.as_affine_map(self.property(name)).expect(SIGNED)
    }

    fn show(self, ty: Type) -> impl Display {
        self.module.display_type(ty)
    }

    fn types(self, values: &'m [Value]) -> impl Iterator<Item = Type> + Clone {
        values.iter().map(|&value| self.module.ty(value))
    }

    /// `what` must have the type `wanted`.
    fn same(self, what: &str, wanted: Type, found: Type) -> Verified {
        ensure!(self, wanted == found, "needs {what} of type {}, found {}", self.show(wanted), self.show(found));
        Ok(())
    }

    /// `what` must have the types `wanted`.
    fn all_same(
        self,
        what: impl Display,
        wanted: impl IntoIterator<Item = Type> + Clone,
        found: &'m [Value],
    ) -> Verified {
        if self.types(found).eq(wanted.clone()) {
            return Ok(());
        }
        let (wanted, found) = (Vec::from_iter(wanted), self.module.types_of(found));
        let (wanted, found) = (self.module.display_types(&wanted), self.module.display_types(&found));
        self.fail(format_args!("needs {what} of types ({wanted}), found ({found})"))
    }

    fn count(self, what: &str, wanted: usize, found: usize) -> Verified {
        ensure!(self, wanted == found, "needs {wanted} {what}, found {found}");
        Ok(())
    }

    /// The entry block of the region at `position`, if it has one, must take `wanted`.
    fn takes(self, position: usize, wanted: impl IntoIterator<Item = Type> + Clone) -> Verified {
        let Some(entry) = self.module.entry(self.module.regions(self.op)[position]) else { return Ok(()) };
        self.all_same(format_args!("region #{position} to take arguments"), wanted, self.module.arguments(entry))
    }

    /// The operands of the terminator that the signature demands of the region at `position`.
    fn yielded(self, position: usize) -> &'m [Value] {
        self.module.operands(self.module.terminator(self.module.body(self.op, position)))
    }

    /// The region at `position`, unless it is empty, must yield `wanted`.
    fn yields(self, position: usize, wanted: impl IntoIterator<Item = Type> + Clone) -> Verified {
        if self.module.entry(self.module.regions(self.op)[position]).is_none() {
            return Ok(());
        }
        self.all_same(format_args!("region #{position} to yield values"), wanted, self.yielded(position))
    }
}
