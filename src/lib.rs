//! A JIT compiler for loops over arrays: MLIR's loop layer and XLA's loop emitter, on Cranelift.
//!
//! A formula that is known only at run time becomes one vectorized loop:
//!
//! ```
//! use tightloop::{Jit, KernelBuilder, Type};
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let coefficients = vec![2.0, -3.0, 0.5]; // From a file, a query or a user.
//!
//!     let k = KernelBuilder::new("polynomial");
//!     let x = k.input("x", Type::F32, k.dim("n"));
//!     let zero = k.builder().constant(Type::F32, 0.0);
//!     k.output("y", x.map(|x| coefficients.iter().fold(zero, |sum, &c| sum * x + c).abs()));
//!     let polynomial = Jit::new().compile(k.finish()?)?;
//!
//!     let mut y = [0.0f32; 4];
//!     polynomial.call((&[0.0f32, 1.0, 2.0, 3.0], &mut y))?;
//!     assert_eq!(y, [0.5, 0.5, 2.5, 9.5]);
//!     Ok(())
//! }
//! ```
//!
//! | To | Start from |
//! | --- | --- |
//! | Write array programs | [`KernelBuilder`], [`Lazy`] |
//! | Write loops and functions by hand | [`Module::build`], [`Builder`], [`Expr`], [`LoopEmitter`], [`Emit`] |
//! | Compile, from a module or from MLIR text | [`Jit`] |
//! | Call | [`Kernel`], [`Typed`], [`Arg`], [`OwnedArray`] |
//! | Add ops or passes | [`ir::OpDef`], [`interfaces`], [`transforms::Pass`] |
//!
//! A mistake in a program is a [`Diagnostic`], and a fault while it runs is a [`Trap`]. Neither can crash the host.

#![deny(unsafe_code)]

mod cache;
mod jit;
mod trace;

pub use jit::{Jit, JitBuilder, OptLevel};
#[cfg(feature = "threads")]
pub use tightloop_backend_cranelift::ThreadPool;
pub use tightloop_backend_cranelift::{
    Argument, Arguments, Cancellation, Capabilities, DynArg, In, Kernel, Listing, Out, Param, ParamTypes, Program,
    Results, Signature, Target, Typed,
};
pub use tightloop_interfaces::{
    Arg, Element, ElementType, HostFn, HostFunctions, Interpreter, OwnedArray, Scalar, Trap, TrapKind, View, ViewMut,
};
pub use tightloop_ir::{Builder, Diagnostic, DiagnosticKind, Emit, Expr, Module, ParseOptions, Registry, Type};
pub use tightloop_loop_emitter::{Array, Arrays, Edge, Index, KernelBuilder, Lazy, LoopEmitter, Placement, Shape};
pub use tightloop_transforms::{Pipeline, Remark};
pub use trace::{Stage, Trace};

/// The intermediate representation: reading, building and rewriting it, and defining ops.
pub mod ir {
    pub use tightloop_ir::{
        AffineExpr, AffineMap, AffineOp, Attr, AttrKind, Block, Builder, CombiningKind, Constraint, DYNAMIC,
        Definition, Diagnostic, DiagnosticKind, Emit, Expr, FastMath, FloatKind, ForLoop, Function, FunctionType,
        InsertionPoint, IntegerSet, Interface, Layout, Location, Mapping, MemRefType, Module, NewOp, Op, OpDef, OpKind,
        OpenLoop, Operand, Outcome, Overflow, ParseOptions, Phi, Position, PrintOptions, Region, Registry, Rewriter,
        Signedness, Strided, StructType, SymbolTable, TensorType, Traits, Type, TypeKind, Use, Value, Values,
        VectorType, dialect, limits,
    };
}

/// What an op can tell the passes and the interpreter about itself.
pub mod interfaces {
    pub use tightloop_interfaces::{
        Carried, Datum, Effect, Effects, Evaluate, Evaluation, Expand, Loop, LoopLike, NewYields, Speculation, Subset,
        SubsetExtraction, SubsetInsertion, block_is_in_loop, effects, is_effect_free, is_removable, is_speculatable,
    };
}

/// Passes and pipelines. [`Pipeline::parse`] also reaches, by name, the passes that have no type here.
pub mod transforms {
    pub use tightloop_transforms::{
        Bufferize, Canonicalize, Cse, ExpandOps, Inline, Licm, LowerAffine, MathToFuncs, Observer, ParameterLayout,
        Pass, PassContext, PassInfo, Pipeline, Remark, SubsetHoisting, SymbolDce, Target, hoist_invariants,
        hoist_invariants_from_regions, hoist_subsets,
    };
}

/// Shapes, arrays, loop nests and array programs.
pub mod emitter {
    pub use tightloop_loop_emitter::{
        Array, Arrays, Edge, Elements, Extent, Flat, InLayoutOrder, Index, IntoIndex, KernelBuilder, Lazy, LoopEmitter,
        Nest, NestPlan, Nesting, Parallel, Partitioned, Placement, Shape, Unrolled,
    };
}

/// Formulas: Python's expressions, with the meaning that NumPy gives them.
#[cfg(feature = "formula")]
pub mod formula {
    pub use tightloop_formula::{
        Binding, DType, Error, ErrorKind, Formula, MAX_BYTES, MAX_DEPTH, Operand, Order, Program, Target,
    };
}

/// The StableHLO front end. A [`Jit`] uses it by itself; these are for a host that parses or interprets on its own.
#[cfg(feature = "stablehlo")]
pub mod stablehlo {
    pub use tightloop_stablehlo::{convert, register, registry};
}

/// What a host may share between threads. A change that breaks this breaks hosts.
const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    const fn is_handle<T: Send + Sync + Clone + 'static>() {}
    const fn is_error<T: std::error::Error + Send + Sync + 'static>() {}
    is_handle::<(Jit, JitBuilder, Program, Kernel, Typed<(f64, In<f64>, Out<f64>), f64>, Cancellation)>();
    is_handle::<(Module, Pipeline, HostFunctions, ParseOptions, Trace, Scalar, OwnedArray)>();
    is_shareable::<(Registry, Signature, Arg<'_>, DynArg<'_>, Interpreter<'_>)>();
    is_error::<Diagnostic>();
    is_error::<Trap>();
};

/// The guides, whose programs are tests.
#[cfg(doctest)]
mod guides {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/arrays.md")]
    struct Arrays;
    #[doc = include_str!("../docs/embedding.md")]
    struct Embedding;
    #[doc = include_str!("../docs/extending.md")]
    struct Extending;
    #[cfg(feature = "formula")]
    #[doc = include_str!("../docs/formulas.md")]
    struct Formulas;
    #[doc = include_str!("../docs/safety.md")]
    struct Safety;
    #[cfg(feature = "stablehlo")]
    #[doc = include_str!("../docs/stablehlo.md")]
    struct Stablehlo;
}

/// The examples, which check their own results.
#[cfg(doctest)]
mod examples {
    macro_rules! run {
        ($($name:ident)*) => {$(
            #[doc = concat!("```\n", include_str!(concat!("../examples/", stringify!($name), ".rs")), "```")]
            mod $name {}
        )*};
    }

    run!(broadcast custom_loop edges model ode query text_host);
}
