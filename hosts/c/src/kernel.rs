//! Compiling, and what a kernel takes.

use std::ffi::{CString, c_char};

use tightloop::formula::{DType, Formula, Operand};
use tightloop::{Jit, Kernel, Param};

use crate::array::{check_rank, dtype_of, element_of};
use crate::error::{Outcome, c_string, free_handle, handle_of, status_of, tl_error, tl_status};
use crate::pointers;

/// A size or a rank that a kernel leaves open.
pub const TL_ANY: isize = -1;

/// A compiler. Make one and keep it.
pub struct tl_jit(Jit);

/// A compiled function. It may outlive its compiler.
pub struct tl_kernel {
    pub(crate) kernel: Kernel,
    /// As the caller passes them.
    pub(crate) parameters: Vec<Parameter>,
    /// For each parameter of `kernel`, which of those it is.
    pub(crate) sources: Vec<usize>,
}

pub(crate) struct Parameter {
    pub(crate) name: CString,
    pub(crate) dtype: u32,
    /// Whether an integer of the other sign is refused. Those of the loop dialects have none.
    pub(crate) has_sign: bool,
    shape: Option<Vec<isize>>,
    is_written: bool,
    pub(crate) is_output: bool,
}

/// A variable of a formula.
#[repr(C)]
pub struct tl_variable {
    /// Its name in the formula.
    pub name: *const c_char,
    /// A `tl_dtype` other than `TL_BF16`.
    pub dtype: u32,
    /// The number of its dimensions; 0 for a scalar. Those that line up from the last must be of one size.
    pub rank: usize,
}

/// A parameter of a kernel. What it points to lives as long as the kernel.
#[repr(C)]
pub struct tl_parameter {
    /// Its name, or an empty string.
    pub name: *const c_char,
    /// A `tl_dtype`, or 0 if C cannot pass it.
    pub dtype: u32,
    /// The number of its dimensions, or `TL_ANY`.
    pub rank: isize,
    /// The size of each dimension, or `TL_ANY`.
    pub shape: *const isize,
    /// Whether the kernel may write it.
    pub is_written: bool,
    /// Whether `tl_run` makes it, rather than takes it.
    pub is_output: bool,
}

impl Parameter {
    fn of(param: &Param) -> Parameter {
        let sizes = param.shape().map(|size| size.map_or(TL_ANY, |size| size as isize));
        Parameter {
            name: c_string(param.name().unwrap_or_default()),
            dtype: param.element_type().map_or(0, |element| dtype_of(element, param.is_unsigned())),
            has_sign: param.is_unsigned(),
            shape: (!param.is_array() || param.rank().is_some()).then(|| sizes.collect()),
            is_written: param.is_written(),
            is_output: param.is_output(),
        }
    }
}

/// A compiler for this processor. A call of its kernels uses up to `threads`, the caller's included, and may allocate
/// `memory_limit` bytes. With 0 threads it uses the caller's alone, and a limit of 0 is half of the process's memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_jit_new(threads: usize, memory_limit: usize, error: *mut *mut tl_error) -> *mut tl_jit {
    let make = || {
        let jit = if threads > 0 { Jit::builder().threads(threads) } else { Jit::builder() };
        Ok(tl_jit(if memory_limit > 0 { jit.memory_limit(memory_limit) } else { jit }.build()))
    };
    // SAFETY: the caller's promise.
    unsafe { handle_of(error, make) }
}

/// Frees a compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_jit_free(jit: *mut tl_jit) {
    // SAFETY: the caller's promise.
    unsafe { free_handle(jit) }
}

/// Compiles the one public function of a text of MLIR or StableHLO. It returns null on an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_compile_text(
    jit: *const tl_jit,
    text: *const c_char,
    error: *mut *mut tl_error,
) -> *mut tl_kernel {
    let compile = || {
        // SAFETY: the caller's promise.
        let (jit, text) = unsafe { (pointers::reference(jit, "jit")?, pointers::string(text, "text")?) };
        let kernel = jit.0.compile_text(text)?;
        let parameters = Vec::from_iter(kernel.signature().params().map(Parameter::of));
        Ok(tl_kernel { kernel, sources: (0..parameters.len()).collect(), parameters })
    };
    // SAFETY: the caller's promise.
    unsafe { handle_of(error, compile) }
}

/// Compiles a formula in Python's syntax, with NumPy's meaning. The kernel takes `count` `variables` in their order,
/// and then the output. It returns null on an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_compile_formula(
    jit: *const tl_jit,
    formula: *const c_char,
    variables: *const tl_variable,
    count: usize,
    error: *mut *mut tl_error,
) -> *mut tl_kernel {
    // SAFETY: the caller's promise.
    unsafe {
        handle_of(error, || {
            let named = |variable: &'_ tl_variable| {
                Ok((pointers::string(variable.name, "name")?, variable.dtype, variable.rank))
            };
            let variables = pointers::slice(variables, count, "variables")?.iter().map(named);
            let formula = Formula::parse(pointers::string(formula, "formula")?)?;
            compile_formula(&pointers::reference(jit, "jit")?.0, &formula, &variables.collect::<Outcome<Vec<_>>>()?)
        })
    }
}

/// Each variable has its name, type and rank.
fn compile_formula(jit: &Jit, formula: &Formula, variables: &[(&str, u32, usize)]) -> Outcome<tl_kernel> {
    let (mut parameters, mut operands) = (Vec::new(), Vec::new());
    for &(name, dtype, rank) in variables {
        let (named, element, is_unsigned) = element_of(dtype)?;
        let unknown = || tl_error::argument(format!("expected a type that NumPy has for `{name}`, found {named:?}"));
        operands.push(Operand::declared(DType::of(element, is_unsigned).ok_or_else(unknown)?, rank));
        let (name, shape) = (c_string(name), Some(vec![TL_ANY; check_rank(rank)?]));
        parameters.push(Parameter { name, dtype, has_sign: true, shape, is_written: false, is_output: false });
    }
    let names = || variables.iter().map(|variable| variable.0);
    let source = |(position, name)| {
        let mut matches = names().enumerate().filter(|other| other.1 == name);
        match (matches.next(), matches.next()) {
            (Some((source, _)), None) => Ok(source),
            (None, _) => Err(formula.undefined(position, names()).into()),
            _ => Err(tl_error::argument(format!("expected one variable `{name}`, found more"))),
        }
    };
    let mut sources = formula.variables().enumerate().map(source).collect::<Outcome<Vec<_>>>()?;
    let kernel = jit.compile(formula.build(&Vec::from_iter(sources.iter().map(|&it| operands[it].clone())))?)?;
    sources.push(parameters.len());
    parameters.extend(kernel.signature().outputs().map(|output| Parameter { has_sign: true, ..Parameter::of(output) }));
    Ok(tl_kernel { kernel, parameters, sources })
}

/// The number of arrays that `tl_call` takes; 0 for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_kernel_parameter_count(kernel: *const tl_kernel) -> usize {
    // SAFETY: the caller's promise.
    unsafe { kernel.as_ref() }.map_or(0, |kernel| kernel.parameters.len())
}

/// Describes the parameter at `position` in `parameter`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_kernel_parameter(
    kernel: *const tl_kernel,
    position: usize,
    parameter: *mut tl_parameter,
    error: *mut *mut tl_error,
) -> tl_status {
    let describe = |all: &[Parameter]| {
        let missing = || tl_error::argument(format!("expected a position below {}, found {position}", all.len()));
        let &Parameter { ref name, dtype, ref shape, is_written, is_output, .. } =
            all.get(position).ok_or_else(missing)?;
        let (rank, shape) = shape.as_ref().map_or((TL_ANY, std::ptr::null()), |it| (it.len() as isize, it.as_ptr()));
        Outcome::Ok(tl_parameter { name: name.as_ptr(), dtype, rank, shape, is_written, is_output })
    };
    // SAFETY: the caller's promise.
    unsafe {
        status_of(error, || {
            pointers::write(parameter, describe(&pointers::reference(kernel, "kernel")?.parameters)?, "parameter")
        })
    }
}

/// Frees a kernel that no thread is calling.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_kernel_free(kernel: *mut tl_kernel) {
    // SAFETY: the caller's promise.
    unsafe { free_handle(kernel) }
}
