//! What a kernel takes and returns.

use std::fmt;

use tightloop_interfaces::internal::{Axis, Declaration, Prototype, attribute};
use tightloop_interfaces::{ElementType, Trap, TrapKind};
use tightloop_ir::dialect::func::Func;
use tightloop_ir::{Module, Type, TypeKind};

use crate::lower::{Field, Repr, Survey};
use crate::runtime::{Place, Record};

/// The parameters and results of a kernel. It displays as `@scale(a: f32, x: f32[n], y: mut f32[n])`.
pub struct Signature {
    name: String,
    pub(super) params: Vec<Param>,
    pub(super) results: Vec<Param>,
    pub(super) prototype: Prototype,
    pub(super) place: Place,
    /// The words of the frame before the results, and with them.
    pub(super) param_words: usize,
    pub(super) frame_words: usize,
}

/// A parameter or a result of a kernel. Its attributes `tightloop.name` and `tightloop.dims` name it and its
/// dimensions.
pub struct Param {
    pub(super) declaration: Declaration,
    pub(super) element: Option<ElementType>,
    pub(super) form: Form,
    pub(super) is_written: bool,
    /// Whether the program says that it needs no zeros in this output.
    pub(super) is_overwritten: bool,
    /// Whether the code relies on `llvm.noalias`: what is written is reached through one parameter alone.
    pub(super) is_exclusive: bool,
    pub(super) dimensions: Vec<Dimension>,
    /// Where it starts in the frame.
    pub(super) word: usize,
    /// Whether any slice is a valid argument, but for its length.
    pub(super) is_like_slice: bool,
}

pub(super) enum Form {
    Scalar,
    Ranked {
        offset: Field,
    },
    /// The highest rank that it can have.
    Unranked(usize),
}

pub(super) struct Dimension {
    pub(super) size: Field,
    pub(super) stride: Field,
}

impl Signature {
    pub(super) fn new(module: &Module, survey: &Survey, function: Func, prototype: Prototype) -> Self {
        let mut next_word = 0;
        let mut describe = |ty: Type, declaration: &Declaration| {
            next_word += survey.frame_words(ty);
            Param::new(module, survey, ty, declaration.clone(), next_word - survey.frame_words(ty))
        };
        let values = module.arguments(module.body(function.op(), 0));
        let param = |(position, (&value, declaration))| Param {
            is_written: survey.writes.is_written(value),
            is_overwritten: function.argument_attribute(module, position, attribute::OVERWRITTEN).is_some(),
            is_exclusive: function.argument_attribute(module, position, "llvm.noalias").is_some(),
            ..describe(module.ty(value), declaration)
        };
        let params = values.iter().zip(&prototype.params).enumerate().map(param).collect();
        let results = function.signature(module).results.iter().zip(&prototype.results);
        let results: Vec<_> = results.map(|(&ty, declaration)| describe(ty, declaration)).collect();
        Signature {
            name: function.name(module).to_owned(),
            param_words: results.first().map_or(next_word, |result| result.word),
            frame_words: next_word,
            params,
            results,
            prototype,
            place: Place::of(module, module.location(function.op())),
        }
    }

    /// The function's name, without its `@`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The parameters, which [`Kernel::call`](super::Kernel::call) takes.
    pub fn params(&self) -> impl ExactSizeIterator<Item = &Param> {
        self.params.iter()
    }

    /// The type of each result; `None` for one that is not a scalar. Only [`Kernel::run`](super::Kernel::run) gives
    /// arrays.
    pub fn results(&self) -> impl ExactSizeIterator<Item = Option<ElementType>> {
        self.results.iter().map(|result| result.element.filter(|_| !result.is_array()))
    }

    /// What [`Kernel::run`](super::Kernel::run) takes: the parameters that are not outputs.
    pub fn inputs(&self) -> impl Iterator<Item = &Param> {
        self.params().filter(|param| !param.is_output())
    }

    /// What [`Kernel::run`](super::Kernel::run) gives: the parameters that are outputs, and then the results.
    pub fn outputs(&self) -> impl Iterator<Item = &Param> {
        self.params().filter(|param| param.is_output()).chain(&self.results)
    }

    /// Checks that the host can call the function with this many arguments.
    #[inline]
    pub(super) fn check_call(&self, count: usize) -> Result<(), Trap> {
        self.check_count(self.params.len(), count)?;
        if self.results().all(|result| result.is_some()) { Ok(()) } else { Err(self.refuse_results()) }
    }

    /// Checks that the host can run the function with this many inputs.
    pub(super) fn check_run(&self, count: usize) -> Result<(), Trap> {
        self.check_count(self.inputs().count(), count)?;
        if self.outputs().all(|output| output.element.is_some()) { Ok(()) } else { Err(self.refuse_results()) }
    }

    #[inline]
    fn check_count(&self, expected: usize, found: usize) -> Result<(), Trap> {
        if expected == found { Ok(()) } else { Err(self.refuse_count(expected, found)) }
    }

    #[cold]
    fn refuse_count(&self, expected: usize, found: usize) -> Trap {
        let hint = match found {
            _ if found == self.inputs().count() => "; `run` allocates the outputs",
            _ if found == self.params.len() => "; `call` takes the outputs too",
            _ => "",
        };
        let message = format!("@{} takes {expected} arguments, found {found}{hint}", self.name.escape_debug());
        self.place.mark(Trap::new(TrapKind::Argument, message))
    }

    #[cold]
    fn refuse_results(&self) -> Trap {
        let problem = match self.outputs().all(|output| output.element.is_some()) {
            true => "returns an array, which only `run` gives",
            false => "gives a type that no host can take",
        };
        self.place.mark(Trap::new(TrapKind::Unsupported, format!("@{} {problem}", self.name.escape_debug())))
    }

    /// Where the frame has the size of a dimension.
    #[inline]
    pub(super) fn size_word(&self, axis: Axis) -> usize {
        self.params[axis.param].word + Record::size(axis.dimension)
    }

    /// The error that an argument `is` something that it should not be.
    #[cold]
    pub(super) fn misfit(&self, position: usize, is: fmt::Arguments<'_>) -> Trap {
        self.place.mark(Trap::new(TrapKind::Argument, format!("{} {is}", self.prototype.label(position))))
    }
}

/// A function's address is never the host's to give.
fn host_type(module: &Module, ty: Type) -> Option<ElementType> {
    if matches!(module.type_kind(ty), TypeKind::Pointer(_)) {
        Some(ElementType::I64)
    } else {
        ElementType::of(module, ty)
    }
}

impl Param {
    fn new(module: &Module, survey: &Survey, ty: Type, declaration: Declaration, word: usize) -> Param {
        let (element, form, fields) = match survey.repr(ty) {
            Repr::Memref(memref) => {
                let ranked = memref.fields.get(Record::OFFSET).map(|&offset| Form::Ranked { offset });
                let fields = memref.fields.get(Record::size(0)..).unwrap_or_default();
                (module.element_type(ty), ranked.unwrap_or(Form::Unranked(survey.unranked_room)), fields)
            }
            _ => (ty, Form::Scalar, &[][..]),
        };
        Param {
            declaration,
            element: host_type(module, element),
            is_written: false,
            is_overwritten: false,
            is_exclusive: false,
            dimensions: fields.chunks(2).map(|pair| Dimension { size: pair[0], stride: pair[1] }).collect(),
            word,
            is_like_slice: matches!(form, Form::Ranked { offset: Field::Dynamic | Field::Constant(0) })
                && matches!(fields, [_, Field::Dynamic | Field::Constant(1)]),
            form,
        }
    }

    /// The name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.declaration.name.as_deref()
    }

    /// The type of the scalar, or of the array's elements. `None` if no host can pass it, as for a vector.
    pub fn element_type(&self) -> Option<ElementType> {
        self.element
    }

    /// Whether its integers are unsigned, as `tightloop.unsigned` says. A host may pass either sign all the same.
    pub fn is_unsigned(&self) -> bool {
        self.declaration.is_unsigned
    }

    /// Whether it is a parameter that [`Kernel::run`](super::Kernel::run) allocates, as `tightloop.output` says.
    pub fn is_output(&self) -> bool {
        self.declaration.is_output
    }

    /// Whether it is an array, which may be of rank 0.
    pub fn is_array(&self) -> bool {
        !matches!(self.form, Form::Scalar)
    }

    /// Whether the kernel may write the array, so that it needs a mutable borrow.
    pub fn is_written(&self) -> bool {
        self.is_written
    }

    /// The number of dimensions; `None` for a scalar, and for an array of any rank.
    pub fn rank(&self) -> Option<usize> {
        matches!(self.form, Form::Ranked { .. }).then_some(self.dimensions.len())
    }

    /// The size of each dimension, where it is fixed.
    pub fn shape(&self) -> impl ExactSizeIterator<Item = Option<usize>> {
        self.dimensions.iter().map(|it| if let Field::Constant(size) = it.size { Some(size as usize) } else { None })
    }

    /// The name of each dimension that has one. Those of one name have to be of one size.
    pub fn dimension_names(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.declaration.extents.iter().map(|extent| extent.name.as_deref())
    }
}

impl fmt::Display for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(name) = self.name() {
            write!(f, "{}: ", name.escape_debug())?;
        }
        let element = self.element.map_or("?".into(), |element| element.name(self.is_unsigned()));
        let size = |(size, name): (Option<usize>, Option<&str>)| match size {
            Some(size) => size.to_string(),
            None => name.unwrap_or("?").escape_debug().to_string(),
        };
        let sizes: Vec<_> = self.shape().zip(self.dimension_names()).map(size).collect();
        let access = if self.is_written { "mut " } else { "" };
        match self.form {
            Form::Scalar => f.write_str(&element),
            Form::Ranked { .. } => write!(f, "{access}{element}[{}]", sizes.join(", ")),
            Form::Unranked(_) => write!(f, "{access}{element}[*]"),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let params: Vec<_> = self.params().map(Param::to_string).collect();
        let results: Vec<_> = self.results.iter().map(Param::to_string).collect();
        write!(f, "@{}({})", self.name.escape_debug(), params.join(", "))?;
        if results.is_empty() { Ok(()) } else { write!(f, " -> ({})", results.join(", ")) }
    }
}

impl fmt::Debug for Param {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
