//! The two pipelines that lead to the backend.

use tightloop_ir::Diagnostic;

use crate::*;

impl Pipeline {
    /// Only the lowering that the backend needs: `-O0`.
    pub fn lowering() -> Self {
        Self::new().then(ExpandOps).then(LowerAffine).then(LowerParallel).append(from_tensors_to_buffers())
    }

    /// The default pipeline: `-O2`.
    pub fn optimizing(target: Target) -> Self {
        Self::new()
            .then(ExpandOps)
            .then(LowerAffine)
            .then(Inline::default().with_max_ops(200))
            .then(SymbolDce)
            .then(LiftCfToScf)
            .then(LowerParallel)
            .then(IfTensors(Canonicalize))
            .then(IfTensors(Cse))
            .then(IfTensors(Licm::new()))
            .then(SubsetHoisting::new())
            .append(from_tensors_to_buffers())
            .then(Canonicalize)
            .then(Cse)
            .then(MarkNoAlias::new())
            .then(Licm::new())
            .then(PromoteMemory::LOCALS)
            .then(TileContractions::new(target))
            .then(BlockSolves::new(target))
            .then(Tidied(NormalizeLoops))
            .then(SplitRanges::new(target))
            .then(FuseLoops::new(target))
            .then(PromoteMemory::new())
            .then(FuseMultiplyAdd::new(target))
            .then(UnrollLoops::SHORTEST)
            .then(Tidied(NarrowIntegers))
            .then(FollowStrides::new(target))
            .then(Tidied(StripMineSearches::new(target)))
            .then(VectorizeLoops::new(target))
            .then(VectorizeStraightLines::new(target))
            .then(UnrollLoops::default())
            .then(Cse)
            .then(SlideLoads::new(target))
            .then(ExpandMath::new(target))
    }
}

/// An `scf.forall` can be lowered only once it has no tensors.
fn from_tensors_to_buffers() -> Pipeline {
    Pipeline::new().then(Bufferize::new()).then(IfTensors(LowerParallel)).then(LowerVector).then(LowerAllocas)
}

/// A pass that has work at this point only if the module has, or had, tensors.
struct IfTensors<P>(P);

impl<P: Pass> Pass for IfTensors<P> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        if cx.has_tensor_types() { self.0.run(cx) } else { Ok(()) }
    }
}

/// A pass that seldom has work, and that leaves more for the passes before it when it does.
struct Tidied<P>(P);

impl<P: Pass> Pass for Tidied<P> {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        cx.set_logging(true);
        let outcome = self.0.run(cx);
        let has_changed = cx.drain_touched().next().is_some();
        cx.set_logging(false);
        let passes: [&dyn Pass; 4] = [&Canonicalize, &Cse, &Licm::new(), &PromoteMemory::new()];
        outcome.and_then(|()| passes.iter().filter(|_| has_changed).try_for_each(|pass| cx.without_remarks(*pass)))
    }
}
