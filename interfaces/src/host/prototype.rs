//! What a function's attributes tell a host: names, signs, which sizes agree, and which parameters are outputs.

use hashbrown::HashMap;
use smallvec::SmallVec;
use tightloop_ir::dialect::func::Func;
use tightloop_ir::{Attr, AttrKind, DYNAMIC, Diagnostic, Module, Signedness, SymbolTable, Type, TypeKind};

use super::{Trap, TrapKind};

/// The names of the attributes that the engines read.
pub mod attribute {
    /// On a parameter, a result or an allocation: the string that errors call it.
    pub const NAME: &str = "tightloop.name";
    /// On a parameter: a name for each dimension, or an empty string. Dimensions of one name are of one size.
    pub const DIMS: &str = "tightloop.dims";
    /// On a memref parameter: a run allocates it, and gives it to the host.
    pub const OUTPUT: &str = "tightloop.output";
    /// On an output: every element is written before it is used, so it may start as an earlier result of the program.
    pub const OVERWRITTEN: &str = "tightloop.overwritten";
    /// On an allocation: every element is written before it is used, so it may start as earlier data of the program.
    pub const SCRATCH: &str = "tightloop.scratch";
    /// On a parameter or a result: its integers are unsigned.
    pub const UNSIGNED: &str = "tightloop.unsigned";
    /// On a function: the function that takes its inputs and returns each dynamic size of its outputs.
    pub const SHAPES: &str = "tightloop.shapes";
    /// On any op: what the planner chose for the array that it computes or holds, which becomes a remark.
    pub const PLAN: &str = "tightloop.plan";
}

/// No result has more bytes, even if its empty dimensions are left out.
const MAX_BYTES: i64 = 1 << 56;

/// A function as a host sees it, whichever engine runs it.
#[derive(Clone, Debug)]
pub struct Prototype {
    /// The parameters, inputs and outputs alike.
    pub params: Vec<Declaration>,
    /// The results.
    pub results: Vec<Declaration>,
    /// The function that [`attribute::SHAPES`] names. It has a body, and its type fits.
    pub shapes: Option<Func>,
    /// Each dimension whose size has to be that of another, with that other.
    equalities: Vec<(Axis, Axis)>,
}

/// A parameter or a result.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// See [`attribute::NAME`].
    pub name: Option<String>,
    /// See [`attribute::OUTPUT`].
    pub is_output: bool,
    /// See [`attribute::UNSIGNED`].
    pub is_unsigned: bool,
    /// None for a scalar, and for an array of any rank.
    pub extents: Vec<Extent>,
}

/// One dimension of a [`Declaration`].
#[derive(Clone, Debug)]
pub struct Extent {
    /// See [`attribute::DIMS`].
    pub name: Option<String>,
    /// The size, if the type fixes it.
    pub size: Option<i64>,
    /// The dimension that gives the name its size, if that is another: the first of an input, or else of an output.
    pub same_as: Option<Axis>,
}

/// One dimension of one parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// The position of the parameter.
    pub param: usize,
    /// The position of the dimension.
    pub dimension: usize,
}

impl Prototype {
    /// Reads the attributes of a function of a verified module. `symbols` are those of its top level.
    pub fn new(module: &Module, symbols: &SymbolTable, function: Func) -> Result<Self, Diagnostic> {
        let declare = |list: &str, noun: &str, types: &[Type]| -> Result<Vec<_>, Diagnostic> {
            let all = module.property(function.op(), list).and_then(|all| module.as_array(all)).unwrap_or_default();
            let declare = |(position, &ty): (usize, &Type)| {
                Declaration::new(module, ty, all.get(position).copied())
                    .map_err(|need| module.invalid(function.op(), format!("needs {need} {noun} {position}")))
            };
            types.iter().enumerate().map(declare).collect()
        };
        let signature = function.signature(module);
        let mut prototype = Prototype {
            params: declare("arg_attrs", "parameter", &signature.inputs)?,
            results: declare("res_attrs", "result", &signature.results)?,
            shapes: None,
            equalities: Vec::new(),
        };
        prototype.link_dimensions();
        prototype.shapes = prototype.shape_function(module, symbols, function)?;
        Ok(prototype)
    }

    /// The positions of the parameters that a run takes from the host.
    pub fn inputs(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.params.len()).filter(|&position| !self.params[position].is_output)
    }

    /// The positions of the parameters that a run allocates.
    pub fn outputs(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.params.len()).filter(|&position| self.params[position].is_output)
    }

    /// How errors speak of a parameter.
    pub fn label(&self, position: usize) -> String {
        match &self.params[position].name {
            Some(name) => format!("`{}`", name.escape_debug()),
            None => format!("argument {position}"),
        }
    }

    /// Checks that dimensions of one name are of one size. `size` is asked of outputs only `with_outputs`.
    #[inline]
    pub fn check_sizes(&self, with_outputs: bool, size: impl Fn(Axis) -> i64) -> Result<(), Trap> {
        let is_bound = |axis: Axis| with_outputs || !self.params[axis.param].is_output;
        match self.equalities.iter().find(|&&(axis, source)| is_bound(axis) && size(axis) != size(source)) {
            Some(&(axis, source)) => Err(self.mismatch(axis, size(axis), source, size(source))),
            None => Ok(()),
        }
    }

    /// The shape of each output, given the size of any dimension of an input and what the shape function returned.
    pub fn output_shapes(&self, size: impl Fn(Axis) -> i64, computed: &[i64]) -> Vec<SmallVec<[i64; 4]>> {
        let mut computed = computed.iter().copied();
        let mut resolve = |extent: &Extent| {
            let found = extent.size.or_else(|| computed.next()).or_else(|| extent.same_as.map(&size));
            found.expect("every size of an output has a source")
        };
        self.outputs().map(|position| self.params[position].extents.iter().map(&mut resolve).collect()).collect()
    }

    /// The bytes of a dense array that errors call `label`.
    pub fn dense_bytes(shape: &[i64], element_bytes: usize, label: impl FnOnce() -> String) -> Result<usize, Trap> {
        let grow = |bytes: i64, &size: &i64| bytes.checked_mul(size.max(1)).filter(|&it| size >= 0 && it <= MAX_BYTES);
        match shape.iter().try_fold(element_bytes as i64, grow) {
            Some(_) if shape.contains(&0) => Ok(0),
            Some(bytes) => Ok(bytes as usize),
            None => {
                let message = format!("the sizes {shape:?} of {} are negative or too large", label());
                Err(Trap::new(TrapKind::InvalidSize, message))
            }
        }
    }

    #[cold]
    fn mismatch(&self, axis: Axis, found: i64, source: Axis, expected: i64) -> Trap {
        let name = self.params[axis.param].extents[axis.dimension].name.as_deref().unwrap_or_default().escape_debug();
        let (label, source_label) = (self.label(axis.param), self.label(source.param));
        let message = format!(
            "{label} has {found} elements in dimension {}, but {name} = {expected} (from {source_label}, dimension {})",
            axis.dimension, source.dimension
        );
        Trap::new(TrapKind::Argument, message)
    }

    fn link_dimensions(&mut self) {
        let (mut sources, mut equalities) = (HashMap::new(), Vec::new());
        for param in self.inputs().chain(self.outputs()) {
            for (dimension, extent) in self.params[param].extents.iter().enumerate() {
                let Some(name) = &extent.name else { continue };
                let axis = Axis { param, dimension };
                let source = *sources.entry(name).or_insert(axis);
                equalities.extend((source != axis).then_some((axis, source)));
            }
        }
        drop(sources);
        for &(axis, source) in &equalities {
            self.params[axis.param].extents[axis.dimension].same_as = Some(source);
        }
        self.equalities = equalities;
    }

    /// The shape function, unless every size of an output is known without one.
    fn shape_function(&self, module: &Module, symbols: &SymbolTable, of: Func) -> Result<Option<Func>, Diagnostic> {
        let invalid = |need: String| module.invalid(of.op(), format!("needs {need}"));
        let extents = |param: usize| self.params[param].extents.iter().map(move |extent| (param, extent));
        let mut dynamic = self.outputs().flat_map(extents).filter(|(_, extent)| extent.size.is_none());
        let Some(name) = module.attribute(of.op(), attribute::SHAPES) else {
            let is_known = |extent: &Extent| extent.same_as.is_some_and(|it| !self.params[it.param].is_output);
            return match dynamic.find(|(_, extent)| !is_known(extent)) {
                Some((param, _)) => Err(invalid(format!(
                    "'{}', since no input has the name of a dynamic dimension of {}",
                    attribute::SHAPES,
                    self.label(param)
                ))),
                None => Ok(None),
            };
        };
        let shapes = module.as_symbol(name).and_then(|name| Func::new(module, symbols.get(name)?));
        let shapes = shapes.filter(|shapes| shapes.entry(module).is_some());
        let shapes = shapes.ok_or_else(|| invalid(format!("a function with a body in '{}'", attribute::SHAPES)))?;
        // Bufferization may give the two functions different layouts.
        let is_alike = |(position, &ty): (usize, &Type)| {
            let own = of.signature(module).inputs[position];
            module.element_type(own) == module.element_type(ty) && module.shape(own) == module.shape(ty)
        };
        let (found, count) = (shapes.signature(module), dynamic.count());
        if found.inputs.len() != self.inputs().count()
            || !self.inputs().zip(&found.inputs).all(is_alike)
            || found.results != vec![Type::INDEX; count]
        {
            return Err(invalid(format!(
                "a shape function that takes its inputs and returns {count} of type index, found {}",
                module.display_type(shapes.ty(module))
            )));
        }
        Ok(Some(shapes))
    }
}

impl Declaration {
    /// Fails with what the function needs of the parameter or result.
    fn new(module: &Module, ty: Type, attributes: Option<Attr>) -> Result<Self, String> {
        let entries = match attributes.map(|attributes| module.attr_kind(attributes)) {
            Some(AttrKind::Dictionary(entries)) => &entries[..],
            _ => &[],
        };
        let find = |name: &str| entries.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        let string = |attr: Attr| module.as_str(attr).filter(|it| !it.is_empty()).map(str::to_owned);
        let shape = module.shape(ty).filter(|_| module.as_vector(ty).is_none()).unwrap_or_default();
        let names = match find(attribute::DIMS).map(|names| module.as_array(names)) {
            None => &[],
            Some(Some(names)) if names.len() == shape.len() => names,
            Some(_) => return Err(format!("one name in '{}' for each dimension of", attribute::DIMS)),
        };
        let is_output = find(attribute::OUTPUT).is_some();
        if is_output && module.as_memref(ty).is_none() {
            return Err(format!("a ranked memref for '{}', found {} as", attribute::OUTPUT, module.display_type(ty)));
        }
        let is_unsigned = match *module.type_kind(module.element_type(ty)) {
            TypeKind::Integer(_, Signedness::Unsigned) => true,
            TypeKind::Integer(..) | TypeKind::Index => find(attribute::UNSIGNED).is_some(),
            _ => false,
        };
        let extent = |(dimension, &size): (usize, &i64)| Extent {
            name: names.get(dimension).copied().and_then(string),
            size: (size != DYNAMIC).then_some(size),
            same_as: None,
        };
        let extents = shape.iter().enumerate().map(extent).collect();
        Ok(Declaration { name: find(attribute::NAME).and_then(string), is_output, is_unsigned, extents })
    }
}
