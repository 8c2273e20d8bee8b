//! What is known of a kind of op: its name, its traits and, for ops from other crates, its interfaces.

use std::any::{Any, TypeId};
use std::borrow::Cow;
use std::sync::Arc;
use std::{fmt, ops};

use crate::attr::flags;
use crate::{Diagnostic, Module, Op, dialect};

/// A kind of op. The built-in kinds are constants such as [`dialect::scf::FOR`], which work in patterns.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct OpKind(pub(crate) u32);

impl OpKind {
    /// Built-in kinds number their dialect above this many bits, and their row below.
    pub(crate) const ROW_BITS: u32 = 7;
    /// Where the kinds of a [`Registry`](crate::Registry) start.
    pub(crate) const FIRST_REGISTERED: u32 = 1 << 16;
    /// Where the kinds that a module makes up for unknown names start.
    pub(crate) const FIRST_UNREGISTERED: u32 = 1 << 24;

    /// Every built-in kind, dialect by dialect.
    pub fn builtins() -> impl Iterator<Item = Self> {
        let rows = |(table, number): (&&[OpDef], u32)| {
            (0..table.len() as u32).map(move |row| Self(number << Self::ROW_BITS | row))
        };
        dialect::TABLES.iter().zip(0..).flat_map(rows)
    }

    /// The definition of a built-in kind.
    #[inline]
    #[doc(hidden)]
    pub fn builtin_def(self) -> Option<&'static OpDef> {
        dialect::TABLES.get((self.0 >> Self::ROW_BITS) as usize)?.get(self.0 as usize % (1 << Self::ROW_BITS))
    }

    /// Whether a dialect or a registry defines this kind. Passes assume that other ops can do anything.
    pub fn is_registered(self) -> bool {
        self.0 < Self::FIRST_UNREGISTERED
    }

    /// The family of a built-in element-wise kind.
    #[doc(hidden)]
    pub fn family(self) -> Family {
        self.builtin_def().map_or(Family::Other, |def| def.family)
    }
}

impl fmt::Debug for OpKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.builtin_def() {
            Some(def) => f.write_str(def.name()),
            None => write!(f, "OpKind#{}", self.0),
        }
    }
}

flags! {
    /// What holds for every op of a kind. Each is a promise, so an op with none is left alone.
    Traits {
        /// Neither reads nor writes memory and has no other effect. It may still fault.
        NO_EFFECT = 1;
        /// Cannot fault or run for ever, whatever its operands are.
        SPECULATABLE = 1 << 1;
        /// [`Self::NO_EFFECT`] and [`Self::SPECULATABLE`].
        PURE = 1 | 1 << 1;
        /// Has the effects of the ops in its regions, and no others.
        RECURSIVE_EFFECTS = 1 << 2;
        /// Ends a block.
        TERMINATOR = 1 << 3;
        /// Its two operands may be swapped.
        COMMUTATIVE = 1 << 4;
        /// Works on vectors and tensors element by element.
        ELEMENTWISE = 1 << 5;
        /// Its regions use no value from outside.
        ISOLATED = 1 << 6;
        /// The iterations of its region may run at the same time.
        PARALLEL_REGION = 1 << 7;
        /// Its blocks need no terminator.
        NO_TERMINATOR = 1 << 8;
    }
}

/// Element-wise ops that share their syntax and their type rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// `(T) -> T` on integers.
    IntUnary,
    /// `(T, T) -> T` on integers.
    IntBinary,
    /// `(T) -> T` on floats.
    FloatUnary,
    /// `(T, T) -> T` on floats.
    FloatBinary,
    /// `(T, T, T) -> T` on floats.
    FloatTernary,
    /// `(T) -> i1` on floats.
    FloatTest,
    /// `(T) -> U`.
    Cast,
    /// An op with rules of its own.
    Other,
}

/// A question that a higher layer asks of ops, as a `dyn Trait`. This crate knows that they exist, but not which.
pub trait Interface: Sync + 'static {
    /// The implementation for a built-in kind.
    fn builtin(_kind: OpKind) -> Option<&'static Self> {
        None
    }

    /// The rules that every implementer keeps. The verifier enforces them on ops from a [`Registry`](crate::Registry).
    fn verify(&self, _module: &Module, _op: Op) -> Result<(), Diagnostic> {
        Ok(())
    }
}

type Verifier = fn(&Module, Op) -> Result<(), Diagnostic>;

/// The definition of a kind of op.
#[derive(Clone)]
pub struct OpDef {
    name: Cow<'static, str>,
    traits: Traits,
    family: Family,
    verifier: Option<Verifier>,
    implementations: Vec<Implementation>,
}

#[derive(Clone)]
struct Implementation {
    interface: TypeId,
    /// A `&'static I`.
    object: Arc<dyn Any + Send + Sync>,
    verifier: Verifier,
}

impl OpDef {
    /// An op called `dialect.name` that promises nothing. It is read and printed in MLIR's generic form.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: name.into(), ..Self::builtin("", Family::Other, Traits::NONE) }
    }

    pub(crate) const fn builtin(name: &'static str, family: Family, traits: Traits) -> Self {
        Self { name: Cow::Borrowed(name), traits, family, verifier: None, implementations: Vec::new() }
    }

    /// Adds `traits`.
    #[must_use]
    pub fn with_traits(mut self, traits: Traits) -> Self {
        self.traits = self.traits | traits;
        self
    }

    /// Sets the op's own rules. They are checked before those of its interfaces.
    #[must_use]
    pub fn with_verifier(mut self, verifier: fn(&Module, Op) -> Result<(), Diagnostic>) -> Self {
        self.verifier = Some(verifier);
        self
    }

    /// Answers the interface `I` with `object`, as in `def.implements::<dyn LoopLike>(&Repeat)`.
    #[must_use]
    pub fn implements<I: Interface + ?Sized>(mut self, object: &'static I) -> Self {
        let verifier: Verifier = |module, op| module.interface::<I>(op).map_or(Ok(()), |it| it.verify(module, op));
        self.implementations.retain(|known| known.interface != TypeId::of::<I>());
        self.implementations.push(Implementation { interface: TypeId::of::<I>(), object: Arc::new(object), verifier });
        self
    }

    /// The name, with its dialect.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What holds for every op of this kind.
    pub fn traits(&self) -> Traits {
        self.traits
    }

    /// What [`Self::implements`] was given for `I`.
    pub(crate) fn implementation<I: Interface + ?Sized>(&self) -> Option<&'static I> {
        self.implementations.iter().find_map(|known| known.object.downcast_ref().copied())
    }

    /// Checks the rules that came with the definition.
    pub(crate) fn verify(&self, module: &Module, op: Op) -> Result<(), Diagnostic> {
        let of_interfaces = self.implementations.iter().map(|known| known.verifier);
        self.verifier.into_iter().chain(of_interfaces).try_for_each(|verifier| verifier(module, op))
    }
}

impl fmt::Debug for OpDef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("OpDef").field("name", &self.name).field("traits", &self.traits).finish_non_exhaustive()
    }
}

impl Module {
    /// How `op` answers the interface `I`, if it does.
    pub fn interface<I: Interface + ?Sized>(&self, op: Op) -> Option<&'static I> {
        let kind = self.kind(op);
        if kind.0 < OpKind::FIRST_REGISTERED {
            return I::builtin(kind);
        }
        self.registry.def(kind)?.implementation()
    }
}
