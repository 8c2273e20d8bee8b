//! From a module of StableHLO to one of kernels: which functions become kernels, and with what parameters.

use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::{Diagnostic, Module, Op, Rewriter, SymbolTable};
use tightloop_loop_emitter::KernelBuilder;

use crate::converter::{Converter, Data, Definition, shape_of};
use crate::ops::control::{MESH, check_decomposition};
use crate::site::{Checked, Site};
use crate::types::{self, Class, Tensor};

/// How the names of the attributes begin that exporters give a module.
const EXPORTED: &str = "mhlo.";

/// Turns each public function of a module of StableHLO into loops over memrefs. Any other module stays as it is.
///
/// A kernel has a parameter for each tensor among its arguments, and then a `tightloop.output` parameter for each among
/// its results. A tuple stands as its members. Constants are shared with `module`, not copied.
pub fn convert(module: Module) -> Result<Module, Diagnostic> {
    if !is_stablehlo(&module) {
        return Ok(module);
    }
    module.verify()?;
    let symbols = SymbolTable::new(&module, module.root());
    module
        .ops(module.top_level())
        .filter(|&op| module.name(op) != MESH)
        .try_for_each(|op| check_function(&module, &symbols, op))?;
    // In a clone, the handles of attributes and locations keep their meaning.
    let mut kernels = module.clone();
    let mut rewriter = Rewriter::new(&mut kernels);
    module.ops(module.top_level()).for_each(|op| rewriter.erase(op));
    for (name, _) in module.attributes(module.root()).filter(|(name, _)| name.starts_with(EXPORTED)) {
        rewriter.set_attribute(module.root(), name, None);
    }
    Func::all(&module)
        .filter(|function| module.is_public(function.op()))
        .try_fold(kernels, |kernels, function| add_kernel(kernels, &module, &symbols, function))
}

/// Whether [`convert`] has anything to do.
pub fn is_stablehlo(module: &Module) -> bool {
    // A function that only returns its arguments has no op to tell it by.
    let is_exported = || module.attributes(module.root()).any(|(name, _)| name.starts_with(EXPORTED));
    let ops = || module.walk(module.root()).filter(|&op| op != module.root());
    let is_structure = |op| matches!(module.kind(op), func::FUNC | func::CALL | func::RETURN);
    module.has_tensor_types()
        && (ops().any(|op| module.interface::<Definition>(op).is_some()) || is_exported() && ops().all(is_structure))
}

/// Checks what the verifier allows but the conversion does not.
fn check_function(module: &Module, symbols: &SymbolTable, op: Op) -> Checked {
    let foreign = |op| Err(module.unsupported(op, "is unsupported in a module of StableHLO"));
    let Some(function) = Func::new(module, op) else { return foreign(op) };
    if module.blocks(function.region(module)).len() != 1 {
        return Err(module.unsupported(op, "is unsupported in a module of StableHLO unless its body is one block"));
    }
    for inner in module.walk(op).filter(|&inner| inner != op) {
        match module.interface::<Definition>(inner) {
            Some(_) => check_decomposition(Site::new(module, inner), symbols)?,
            None if matches!(module.kind(inner), func::CALL | func::RETURN) => {}
            None => return foreign(inner),
        }
    }
    let signature = function.signature(module);
    signature.inputs.iter().chain(&signature.results).try_for_each(|&ty| Site::new(module, op).supports(ty))
}

fn add_kernel(kernels: Module, module: &Module, symbols: &SymbolTable, function: Func) -> Checked<Module> {
    let (signature, location) = (function.signature(module), module.location(function.op()));
    let leaves = |all: &[_]| Vec::from_iter(all.iter().flat_map(|&ty| types::leaves(module, ty)));
    let k = KernelBuilder::in_module(kernels, function.name(module));
    k.assume_total();
    k.builder().at_location(location, || {
        let cx = Converter::new(&k, module, symbols, location);
        let input = |(position, ty)| {
            let tensor = Tensor::of(module, ty).expect("the signature is checked");
            let array =
                k.input(&format!("arg{position}"), module.element_type(ty), shape_of(tensor.shape).contiguous());
            Data::from(if tensor.element.class == Class::Unsigned {
                array.reinterpret(tensor.element.ty)
            } else {
                array
            })
        };
        let arguments = Vec::from_iter(leaves(&signature.inputs).into_iter().enumerate().map(input));
        let results = cx.run(module.body(function.op(), 0), &arguments);
        for (position, (result, ty)) in results.into_iter().zip(leaves(&signature.results)).enumerate() {
            k.dense_output(&format!("result{position}"), cx.lazy(result).reinterpret(module.element_type(ty)));
        }
        cx.finish()
    })?;
    k.finish()
}
