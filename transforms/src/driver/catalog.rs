//! The passes that can be named in text, with their options.

use tightloop_ir::Diagnostic;

use crate::driver::options::{Options, invalid};
use crate::*;

/// A pass that [`Pipeline::parse`] and the command know by name.
#[derive(Debug)]
pub struct PassInfo {
    name: &'static str,
    summary: &'static str,
    /// Each option's name and meaning.
    options: &'static [(&'static str, &'static str)],
    create: fn(&Options<'_>) -> Result<Pipeline, Diagnostic>,
}

static CATALOG: &[PassInfo] = &[
    PassInfo {
        name: "canonicalize",
        summary: "Fold constants, apply identities, and remove dead code and needless control flow",
        options: &[],
        create: |_| just(Canonicalize),
    },
    PassInfo {
        name: "cse",
        summary: "Reuse the result of an equal op that dominates",
        options: &[],
        create: |_| just(Cse),
    },
    PassInfo {
        name: "inline",
        summary: "Put function bodies in place of calls, unless they are recursive or marked no_inline",
        options: &[("max-ops", "The size of the largest function that is inlined (1000)")],
        create: |options| {
            let max_ops = options.number("max-ops")?;
            just(max_ops.map_or(Inline::default(), |ops| Inline::default().with_max_ops(ops as usize)))
        },
    },
    PassInfo {
        name: "symbol-dce",
        summary: "Erase the private functions and globals that nothing public reaches",
        options: &[],
        create: |_| just(SymbolDce),
    },
    PassInfo {
        name: "lift-cf-to-scf",
        summary: "Turn branches into scf.if and scf.while, and counted loops into scf.for",
        options: &[],
        create: |_| just(LiftCfToScf),
    },
    PassInfo {
        name: "expand-ops",
        summary: "Rewrite the index dialect, contractions of vectors and the ops of other crates as simpler ops",
        options: &[],
        create: |_| just(ExpandOps),
    },
    PassInfo {
        name: "lower-affine",
        summary: "Rewrite the affine dialect as scf, memref, vector and arith",
        options: &[],
        create: |_| just(LowerAffine),
    },
    PassInfo {
        name: "lower-parallel",
        summary: "Rewrite scf.parallel, and scf.forall on buffers, as nests of scf.for",
        options: &[],
        create: |_| just(LowerParallel),
    },
    PassInfo {
        name: "loop-invariant-code-motion",
        summary: "Moves invariant ops out of loops, under a guard if they can fault",
        options: &[],
        create: |_| just(Licm::new()),
    },
    PassInfo {
        name: "loop-invariant-subset-hoisting",
        summary: "Moves matching extractions from and insertions into a carried tensor out of loops",
        options: &[("assume-loops-run", "Leave out the guard around a loop that may not run, as MLIR does")],
        create: |options| just(SubsetHoisting::new().assume_loops_run(options.flag("assume-loops-run")?)),
    },
    PassInfo {
        name: "one-shot-bufferize",
        summary: "Gives every tensor a buffer, writes in place where that is safe, and frees what it allocates",
        options: BUFFERIZE_OPTIONS,
        create: |options| just(bufferize(options)?),
    },
    PassInfo {
        name: "lower-vector",
        summary: "Rewrites transfers, vector.mask and accesses of any rank as one-dimensional accesses",
        options: &[],
        create: |_| just(LowerVector),
    },
    PassInfo {
        name: "lower-allocas",
        summary: "Rewrite each llvm.alloca of numbers whose address goes nowhere as a memref.alloca",
        options: &[],
        create: |_| just(LowerAllocas),
    },
    PassInfo {
        name: "convert-math-to-funcs",
        summary: "Replaces math.ipowi and math.fpowi by calls of functions that it adds",
        options: &[
            ("convert-ctlz", "Convert math.ctlz too"),
            ("min-width-of-fpowi-exponent", "Leave each math.fpowi whose exponent has fewer bits than this"),
        ],
        create: |options| {
            let width = options.number("min-width-of-fpowi-exponent")?.unwrap_or(1);
            just(MathToFuncs::new().convert_ctlz(options.flag("convert-ctlz")?).min_width_of_fpowi_exponent(width))
        },
    },
    PassInfo {
        name: "mark-noalias",
        summary: "Marks parameters that cannot overlap, assuming that callers from outside keep Rust's rules",
        options: &[],
        create: |_| just(MarkNoAlias::new()),
    },
    PassInfo {
        name: "promote-memory",
        summary: "Keeps invariant loads, load-store accumulators and small local buffers in values",
        options: &[],
        create: |_| just(PromoteMemory::new()),
    },
    PassInfo {
        name: "expand-math",
        summary: "Rewrite powers and transcendental functions as arithmetic that works on vectors",
        options: TARGET_OPTIONS,
        create: |options| just(ExpandMath::new(target(options)?)),
    },
    PassInfo {
        name: "fuse-multiply-add",
        summary: "Make one math.fma of a product and a sum that are both marked fastmath<contract>",
        options: TARGET_OPTIONS,
        create: |options| just(FuseMultiplyAdd::new(target(options)?)),
    },
    PassInfo {
        name: "tile-contractions",
        summary: "Give matrix products and other contractions packed panels and a tile of sums in registers",
        options: TARGET_OPTIONS,
        create: |options| just(TileContractions::new(target(options)?)),
    },
    PassInfo {
        name: "block-solves",
        summary: "Let the iterations of a triangular solve or factorization start their sums together",
        options: TARGET_OPTIONS,
        create: |options| just(BlockSolves::new(target(options)?)),
    },
    PassInfo {
        name: "split-ranges",
        summary: "Split loops where a clamp, a wrap or a condition on the counter changes",
        options: &[],
        create: |_| just(SplitRanges::new(Target::default())),
    },
    PassInfo {
        name: "follow-strides",
        summary: "Fit element-wise nests to strides that are known only when they run",
        options: &[],
        create: |_| just(FollowStrides::new(Target::default())),
    },
    PassInfo {
        name: "narrow-integers",
        summary: "Compute in 8 or 16 bits what a loop widens only to truncate it again",
        options: &[],
        create: |_| just(NarrowIntegers),
    },
    PassInfo {
        name: "normalize-loops",
        summary: "Make loops count up in index by a constant step, after a test at run time if need be",
        options: &[],
        create: |_| just(NormalizeLoops),
    },
    PassInfo {
        name: "strip-mine-searches",
        summary: "Let loops that keep a best value, or leave early, skip the strips in which nothing happens",
        options: TARGET_OPTIONS,
        create: |options| just(StripMineSearches::new(target(options)?)),
    },
    PassInfo {
        name: "fuse-loops",
        summary: "Join neighbouring nests that have the same range and share an array",
        options: TARGET_OPTIONS,
        create: |options| just(FuseLoops::new(target(options)?)),
    },
    PassInfo {
        name: "vectorize-loops",
        summary: "Collapse, interchange and tile nests of scf.for, vectorize them, and unroll and jam",
        options: TARGET_OPTIONS,
        create: |options| just(VectorizeLoops::new(target(options)?)),
    },
    PassInfo {
        name: "vectorize-straight-lines",
        summary: "Vectorize the same steps, written out for neighbouring elements",
        options: TARGET_OPTIONS,
        create: |options| just(VectorizeStraightLines::new(target(options)?)),
    },
    PassInfo {
        name: "unroll-loops",
        summary: "Unroll tiny loops fully, and brief scalar ones and those marked tightloop.unroll = N partly",
        options: &[],
        create: |_| just(UnrollLoops::default()),
    },
    PassInfo {
        name: "slide-loads",
        summary: "Load each element of a stencil's row once, and shuffle its neighbours out of registers",
        options: TARGET_OPTIONS,
        create: |options| just(SlideLoads::new(target(options)?)),
    },
    PassInfo {
        name: "lower",
        summary: "All the lowering that the backend needs, and nothing else: -O0",
        options: &[],
        create: |_| Ok(Pipeline::lowering()),
    },
    PassInfo {
        name: "optimize",
        summary: "The default pipeline: -O2",
        options: TARGET_OPTIONS,
        create: |options| Ok(Pipeline::optimizing(target(options)?)),
    },
];

const TARGET_OPTIONS: &[(&str, &str)] =
    &[("vector-bits", "Write for a typical x86-64 processor with registers of 128 (the default), 256 or 512 bits")];

fn target(options: &Options<'_>) -> Result<Target, Diagnostic> {
    let target = Target::default().with_vector_bits(options.number("vector-bits")?.unwrap_or(128));
    Ok(match target.vector_bits() {
        128 => target,
        256 => target.with_fma(true).with_masked_access(Some(32)),
        _ => target.with_fma(true).with_masked_access(Some(8)).with_vector_registers(32),
    })
}

const BUFFERIZE_OPTIONS: &[(&str, &str)] = &[
    ("function-boundary-type-conversion", "identity-layout-map, fully-dynamic-layout-map or infer-layout-map"),
    ("allow-unknown-ops", "Let unknown ops keep their tensors, behind to_tensor and to_buffer"),
    ("copy-before-write", "Never write in place"),
    ("bufferize-function-boundaries", "Always on"),
    ("allow-return-allocs-from-loops", "Always on"),
    ("check-parallel-regions", "Always on"),
    ("analysis-heuristic", "Ignored: ops are decided in order"),
    ("unknown-type-conversion", "Ignored: the results of unknown ops get a fully dynamic layout"),
    ("buffer-alignment", "Ignored: the backend aligns every buffer"),
];

fn bufferize(options: &Options<'_>) -> Result<Bufferize, Diagnostic> {
    const LAYOUT: &str = "function-boundary-type-conversion";
    let layout = match options.text(LAYOUT) {
        None | Some("infer-layout-map") => None,
        Some("identity-layout-map") => Some(ParameterLayout::Identity),
        Some("fully-dynamic-layout-map") => Some(ParameterLayout::Dynamic),
        Some(found) => return Err(options.mismatch(LAYOUT, BUFFERIZE_OPTIONS[0].1, found)),
    };
    Ok(Bufferize::new()
        .parameter_layout(layout)
        .allow_unknown_ops(options.flag("allow-unknown-ops")?)
        .copy_before_write(options.flag("copy-before-write")?))
}

fn just(pass: impl Pass) -> Result<Pipeline, Diagnostic> {
    Ok(Pipeline::new().then(pass))
}

impl PassInfo {
    /// Every pass that has a name.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        CATALOG.iter()
    }

    /// The pass of this name.
    pub fn find(name: &str) -> Result<&'static Self, Diagnostic> {
        Self::all().find(|info| info.name == name).ok_or_else(|| {
            let names: Vec<&str> = Self::all().map(Self::name).collect();
            invalid(format!("expected the name of a pass, found {name:?}"))
                .with_note(format!("the passes are {}", names.join(", ")))
        })
    }

    /// The name, which is MLIR's if MLIR has such a pass.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The name and the meaning of each option.
    pub fn options(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        self.options.iter().copied()
    }

    /// The pass with these options, as in `"convert-ctlz min-width-of-fpowi-exponent=33"`.
    pub fn pipeline(&self, options: &str) -> Result<Pipeline, Diagnostic> {
        (self.create)(&Options::parse(self.name, self.options, options)?)
    }
}
