//! What a caller sees of a kernel: its parameters, the names of their sizes, and how large its outputs are.

use hashbrown::HashSet;
use tightloop_interfaces::internal::attribute;
use tightloop_interfaces::is_effect_free;
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::dialect::{cf, memref};
use tightloop_ir::{AttrKind, Block, Diagnostic, DiagnosticKind, Mapping, Module, Op, Rewriter, Type, Value};

use crate::array::{NO_ALIAS, set_argument_attributes};

#[derive(Debug, Default)]
pub(super) struct Signature {
    /// Each named dimension, and the value that stands in for it until the parameters are known.
    pub(super) dims: Vec<(String, Value)>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) results: Vec<Value>,
}

#[derive(Debug)]
pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) is_unsigned: bool,
    /// For an array, the name of each dimension, or an empty one.
    pub(super) dims: Option<Vec<String>>,
    /// For an output, its dynamic sizes.
    pub(super) output_sizes: Option<Vec<Value>>,
    /// Whether it is an output of which every element is written.
    pub(super) is_overwritten: bool,
}

impl Parameter {
    pub(super) fn new(name: &str, element: Type) -> Self {
        let is_unsigned = element != element.signless();
        Self { name: name.into(), is_unsigned, dims: None, output_sizes: None, is_overwritten: false }
    }
}

impl Signature {
    pub(super) fn dim_named(&self, name: &str) -> Option<Value> {
        self.dims.iter().find(|dim| dim.0 == name).map(|dim| dim.1)
    }

    pub(super) fn name_of_dim(&self, size: Value) -> Option<&str> {
        self.dims.iter().find(|dim| dim.1 == size).map(|dim| &*dim.0)
    }

    /// Gives `func`, whose body is complete, this signature.
    pub(super) fn apply(&self, rewriter: &mut Rewriter<'_>, func: Func) -> Result<(), Diagnostic> {
        let entry = rewriter.body(func.op(), 0);
        let (inputs, results) = (rewriter.types_of(rewriter.arguments(entry)), rewriter.types_of(&self.results));
        func.set_signature(rewriter, &inputs, &results);
        self.describe_parameters(rewriter, func);
        let sizes = self.resolve_dims(rewriter, entry)?;
        let output_sizes = self.parameters.iter().filter_map(|it| it.output_sizes.as_ref()).flatten();
        if output_sizes.clone().any(|&size| self.name_of_dim(size).is_none()) {
            let output_sizes = Vec::from_iter(output_sizes.map(|&size| sizes.get(size)));
            self.add_shape_function(rewriter, func, &output_sizes);
        }
        Ok(())
    }

    /// Names the parameters and their dimensions for the checks at entry. Rust's borrows keep the arrays apart.
    fn describe_parameters(&self, rewriter: &mut Rewriter<'_>, func: Func) {
        let describe = |parameter: &Parameter| {
            let mut entries = vec![(attribute::NAME.into(), rewriter.string_attr(&parameter.name))];
            if let Some(dims) = &parameter.dims {
                let dims = AttrKind::Array(dims.iter().map(|dim| rewriter.string_attr(dim)).collect());
                entries.push((attribute::DIMS.into(), rewriter.intern_attr(dims)));
            }
            let flags = [
                (NO_ALIAS, parameter.dims.is_some()),
                (attribute::OUTPUT, parameter.output_sizes.is_some()),
                (attribute::OVERWRITTEN, parameter.is_overwritten),
                (attribute::UNSIGNED, parameter.is_unsigned),
            ];
            entries.extend(flags.iter().filter(|flag| flag.1).map(|flag| (flag.0.into(), rewriter.unit_attr())));
            entries
        };
        let attributes = self.parameters.iter().map(describe).collect();
        set_argument_attributes(rewriter, func, attributes);
    }

    /// Takes each named dimension from the first parameter that has it, an output last. Gives what replaced each.
    fn resolve_dims(&self, rewriter: &mut Rewriter<'_>, entry: Block) -> Result<Mapping, Diagnostic> {
        let mut sizes = Mapping::new();
        for (name, stand_in) in &self.dims {
            let op = rewriter.defining_op(*stand_in).expect("a named dimension is the result of its stand-in");
            let holders = self.parameters.iter().zip(rewriter.arguments(entry)).filter_map(|(parameter, &memref)| {
                let dim = parameter.dims.as_ref()?.iter().position(|dim| dim == name)?;
                Some((parameter.output_sizes.is_some(), memref, dim))
            });
            match holders.min_by_key(|&(is_output, ..)| is_output) {
                Some((_, memref, dim)) => {
                    rewriter.before(op);
                    let size = memref::size(rewriter, memref, dim).materialize(rewriter);
                    sizes.insert(*stand_in, size);
                    rewriter.replace(op, &[size]);
                }
                None if !rewriter.is_used(*stand_in) => rewriter.erase(op),
                None => {
                    let message = format!("expected a parameter that has the dimension `{name}`, found none");
                    return Err(rewriter.diagnostic(DiagnosticKind::Invalid, rewriter.location(op), message));
                }
            }
        }
        Ok(sizes)
    }

    /// Adds the function that gives `sizes` from the inputs, if they follow from their sizes and the scalars. It makes
    /// the kernel's checks of those too, so that a size which makes no sense is reported by its cause.
    fn add_shape_function(&self, rewriter: &mut Rewriter<'_>, kernel: Func, sizes: &[Value]) {
        let entry = rewriter.body(kernel.op(), 0);
        let parameters = self.parameters.iter().zip(rewriter.arguments(entry));
        let inputs = Vec::from_iter(parameters.filter(|it| it.0.output_sizes.is_none()).map(|it| *it.1));
        let Some(ops) = ops_behind(rewriter, entry, &inputs, sizes) else { return };
        let name = format!("{}.shapes", kernel.name(rewriter));
        rewriter.after(kernel.op());
        let types = [&inputs[..], sizes].map(|values| rewriter.types_of(values));
        let shapes = Func::create(rewriter, &name, &types[0], &types[1]);
        shapes.set_private(rewriter);
        let (body, mut mapping) = (rewriter.body(shapes.op(), 0), Mapping::new());
        mapping.insert_all(&inputs, rewriter.arguments(body));
        rewriter.at_end(body);
        ops.into_iter().for_each(|op| _ = rewriter.clone_op(op, &mut mapping));
        func::return_values(rewriter, &mapping.get_all(sizes));
        let symbol = rewriter.symbol_attr(&name);
        rewriter.set_attribute(kernel.op(), attribute::SHAPES, symbol);
    }
}

/// The ops of `block` that compute `results` from `inputs` with no effect, and the assertions that need no more.
fn ops_behind(module: &Module, block: Block, inputs: &[Value], results: &[Value]) -> Option<Vec<Op>> {
    let mut known: HashSet<Value> = inputs.iter().copied().collect();
    let mut ops = Vec::from_iter(module.ops(block).filter(|&op| {
        let is_plain = module.kind(op) == cf::ASSERT || !module.results(op).is_empty() && is_effect_free(module, op);
        let needs = || module.operands(op).iter().copied().chain(module.captures(op));
        let is_known = is_plain && needs().all(|value| known.contains(&value));
        known.extend(module.results(op).iter().filter(|_| is_known));
        is_known
    }));
    let mut needed: HashSet<Value> = results.iter().copied().collect();
    ops.reverse();
    ops.retain(|&op| {
        let is_needed = module.kind(op) == cf::ASSERT || module.results(op).iter().any(|it| needed.contains(it));
        if is_needed {
            needed.extend(module.operands(op).iter().copied().chain(module.captures(op)));
        }
        is_needed
    });
    ops.reverse();
    results.iter().all(|result| known.contains(result)).then_some(ops)
}
