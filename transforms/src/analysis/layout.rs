//! What the type of a memref says about its layout, and what can be assumed about the rest after a test.

use tightloop_ir::{DYNAMIC, Layout, MemRefType, Module, Strided, Type, Value};

/// What can be checked before a nest starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assumption {
    /// The buffers share no byte or, if they `may_coincide`, are the very same view.
    Apart { buffers: [Value; 2], may_coincide: bool },
    /// Different indices name different elements.
    Injective(Value),
    /// The last dimension is contiguous.
    UnitStride(Value),
    /// This `i1`, which is computed before the nest, is true.
    Holds(Value),
}

/// The dimension of a memref that is contiguous, or else may be.
pub(crate) fn unit_dim(module: &Module, buffer: Value) -> Option<usize> {
    let strides = layout(module, buffer).1.strides;
    strides
        .iter()
        .rposition(|&stride| stride == 1)
        .or_else(|| (strides.last() == Some(&DYNAMIC)).then(|| strides.len() - 1))
}

/// What has to hold for the [`unit_dim`] to be contiguous.
pub(crate) fn unit_stride(module: &Module, buffer: Value) -> Option<Assumption> {
    (!layout(module, buffer).1.strides.contains(&1)).then_some(Assumption::UnitStride(buffer))
}

pub(crate) fn layout(module: &Module, buffer: Value) -> (&MemRefType, Strided) {
    let ty = module.as_memref(module.ty(buffer)).expect("a nest accesses ranked memrefs");
    (ty, ty.strided().expect("a nest accesses strided memrefs"))
}

/// The size of an element, which is a number or a vector of them.
pub(crate) fn element_bytes(module: &Module, element: Type) -> i64 {
    let lanes = module.as_vector(element).map_or(1, |vector| vector.lanes());
    let bits = module.width(module.element_type(element)).unwrap_or(64);
    i64::from(bits.div_ceil(8).next_power_of_two()) * lanes as i64
}

/// Whether `buffer` is row-major, so that different indices name different elements.
pub(crate) fn is_plain(module: &Module, buffer: Value) -> bool {
    module.as_memref(module.ty(buffer)).is_some_and(|ty| ty.layout == Layout::Identity)
}
