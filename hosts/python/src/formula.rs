//! A formula with its kernels, and one evaluation of it.

use std::sync::{Mutex, PoisonError};

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString, PyTuple, PyType};
use smallvec::SmallVec;
use tightloop::formula::{self, Binding, DType, Operand, Order, Program, Target};
use tightloop::{DynArg, Kernel};

use crate::arrays::{self, View};
use crate::calls::{self, Manner, RELEASES_GIL_FROM};
use crate::{compiler, errors};

/// The most kernels that one formula keeps.
const MAX_KERNELS: usize = 32;
/// With fewer elements, a call is over before anybody notices that Ctrl-C has had to wait.
const INTERRUPTIBLE_FROM: usize = 1 << 20;

/// A formula that has been read, to call with the values of its variables.
///
/// Pass them by name, or in the order of `variables`. The keywords `out`, `order` and `casting` are those of `evaluate`.
/// It compiles once for each combination of types and layouts, and pickles as its text.
#[pyclass(frozen, module = "tightloop")]
pub(crate) struct Formula {
    /// The formula as it was given.
    #[pyo3(get)]
    text: String,
    parsed: formula::Formula,
    pub(crate) names: Vec<Py<PyString>>,
    /// Each with its number of threads. The most recently used is first.
    kernels: Mutex<Vec<(Program, usize, Kernel)>>,
}

/// The value of a variable.
enum Value<'py> {
    Number(Operand<'static>),
    Array(DType, View<'py>),
}

/// Where the result goes, in the words of NumPy's functions.
pub(crate) struct Output<'a, 'py> {
    pub(crate) out: Option<&'a Bound<'py, PyAny>>,
    pub(crate) order: &'a str,
    pub(crate) casting: &'a str,
}

#[pymethods]
impl Formula {
    #[new]
    pub(crate) fn new(py: Python<'_>, text: String) -> PyResult<Self> {
        let parsed = formula::Formula::parse(&text).map_err(|error| errors::of_formula(&error, &text))?;
        let names = parsed.variables().map(|name| PyString::new(py, name).unbind()).collect();
        Ok(Formula { text, parsed, names, kernels: Mutex::default() })
    }

    /// The names of its variables, in the order of their first use.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.names)
    }

    #[pyo3(signature = (*values, out=None, order="K", casting="same_kind", **named))]
    fn __call__<'py>(
        &self,
        values: &Bound<'py, PyTuple>,
        out: Option<&Bound<'py, PyAny>>,
        order: &str,
        casting: &str,
        named: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, mut all) = (values.py(), Vec::from_iter(values));
        for (position, name) in self.names.iter().enumerate().skip(values.len()) {
            let value = named.map(|named| named.get_item(name)).transpose()?.flatten();
            all.push(value.ok_or_else(|| self.undefined(position, named.map(|named| named.as_any())))?);
        }
        let (wanted, found) = (self.names.len(), values.len() + named.map_or(0, |named| named.len()));
        if found != wanted {
            let names = Vec::from_iter(self.parsed.variables()).join(", ");
            return Err(PyTypeError::new_err(format!("expected {wanted} values ({names}), found {found}")));
        }
        self.evaluate(py, &all, &Output { out, order, casting })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (&str,)) {
        (py.get_type::<Self>(), (&self.text,))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("Formula({})", PyString::new(py, &self.text).repr()?))
    }

    /// How many kernels it holds.
    #[getter]
    fn kernel_count(&self) -> usize {
        self.kernels.lock().unwrap_or_else(PoisonError::into_inner).len()
    }
}

impl Formula {
    /// `scopes` are the mappings in which the variable was looked for.
    pub(crate) fn undefined<'a, 'py: 'a>(
        &self,
        position: usize,
        scopes: impl IntoIterator<Item = &'a Bound<'py, PyAny>>,
    ) -> PyErr {
        let keys = scopes.into_iter().filter_map(|scope| scope.call_method0("keys").ok()?.try_iter().ok()).flatten();
        let known: Vec<String> = keys.filter_map(|key| key.ok()?.extract().ok()).collect();
        errors::of_formula(&self.parsed.undefined(position, known.iter().map(String::as_str)), &self.text)
    }

    /// `objects` has the value of each variable.
    pub(crate) fn evaluate<'py>(
        &self,
        py: Python<'py>,
        objects: &[Bound<'py, PyAny>],
        output: &Output<'_, 'py>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut values = Vec::with_capacity(objects.len());
        for (object, name) in objects.iter().zip(&self.names) {
            values.push(Value::of(object, name.bind(py))?);
        }
        let order = output.check(&values)?;
        let Some(out) = output.out else { return self.compute_new(py, &values, order) };
        let array = support(py)?.call_method1("as_output", (out,))?.cast_into::<PyUntypedArray>()?;
        let given = arrays::dtype_of(&array.dtype()).and_then(|it| Some((it, View::of(array, it.element_type())?)));
        let Some((target, (dtype, view))) = given.as_ref().and_then(|it| Some((target_of(it, &values)?, it))) else {
            let result = self.compute_new(py, &values, order)?;
            py.import("numpy")?.call_method1("copyto", (out, result, output.casting))?;
            return Ok(out.clone());
        };
        let binding = self.bind(&values, target.clone())?;
        if binding.dtype() != *dtype {
            support(py)?.call_method1("check_cast", (binding.dtype().to_string(), out, output.casting))?;
        }
        match target {
            Target::Operand(position) => self.compute(py, &binding, &values, Err(position))?,
            _ => self.compute(py, &binding, &values, Ok(view))?,
        }
        Ok(out.clone())
    }

    fn compute_new<'py>(&self, py: Python<'py>, values: &[Value<'py>], order: Order) -> PyResult<Bound<'py, PyAny>> {
        let binding = self.bind(values, Target::New(order))?;
        let (descriptor, element) = (arrays::descriptor(py, binding.dtype())?, binding.dtype().element_type());
        // SAFETY: a binding's strides leave no gap.
        let result = unsafe { View::empty(None, descriptor, element, binding.shape(), binding.strides())? };
        self.compute(py, &binding, values, Ok(&result))?;
        Ok(result.array.into_any())
    }

    fn bind(&self, values: &[Value<'_>], target: Target<'_>) -> PyResult<Binding> {
        let operands: SmallVec<[Operand<'_>; 8]> = values.iter().map(Value::operand).collect();
        self.parsed.bind(&operands, target).map_err(|error| errors::of_formula(&error, &self.text))
    }

    /// `result` is an array of its own, or else the position of the value that is overwritten.
    fn compute(
        &self,
        py: Python<'_>,
        binding: &Binding,
        values: &[Value<'_>],
        result: Result<&View<'_>, usize>,
    ) -> PyResult<()> {
        let overwritten = result.err();
        let mut arguments: Vec<DynArg<'_>> = Vec::with_capacity(values.len() + 1);
        for (position, view) in values.iter().enumerate().filter_map(|(at, value)| Some((at, value.view()?))) {
            arguments.push(match view.scalar() {
                Some(scalar) => scalar.into(),
                None => view.argument(overwritten == Some(position))?,
            });
        }
        arguments.extend(binding.numbers().iter().map(|&number| number.into()));
        if let Ok(result) = result {
            arguments.push(result.argument(true)?);
        }
        let manner = match binding.most_elements() {
            ..RELEASES_GIL_FROM => Manner::KeepsGil,
            // An array that is half overwritten would be lost.
            INTERRUPTIBLE_FROM.. if overwritten.is_none() => Manner::Interruptible,
            _ => Manner::ReleasesGil,
        };
        calls::call(py, &self.kernel(py, binding.program())?, &mut arguments, manner)
    }

    fn kernel(&self, py: Python<'_>, program: &Program) -> PyResult<Kernel> {
        let threads = compiler::get_num_threads(py);
        let lock = || self.kernels.lock().unwrap_or_else(PoisonError::into_inner);
        let mut kernels = lock();
        if let Some(position) = kernels.iter().position(|kept| (kept.1, &kept.0) == (threads, program)) {
            kernels[..=position].rotate_right(1);
            return Ok(kernels[0].2.clone());
        }
        drop(kernels);
        let kernel = compiler::compile(py, |jit| jit.compile(self.parsed.build_program(program)?))?;
        let mut kernels = lock();
        kernels.truncate(MAX_KERNELS - 1);
        kernels.insert(0, (program.clone(), threads, kernel.clone()));
        Ok(kernel)
    }
}

/// How a kernel can write straight into this array; `None` if it overlaps a value that it is not.
fn target_of<'a>((dtype, out): &'a (DType, View<'_>), values: &[Value<'_>]) -> Option<Target<'a>> {
    // One of rank 0 is read before the call.
    let overlaps = |value: &Value<'_>| value.view().is_some_and(|it| !it.shape.is_empty() && it.may_overlap(out));
    let mut overlapping = values.iter().enumerate().filter(|(_, value)| overlaps(value));
    match (overlapping.next(), overlapping.next()) {
        (None, _) => Some(Target::Given(*dtype, &out.shape, &out.strides)),
        (Some((position, Value::Array(own, view))), None) if own == dtype && view.is_same(out) && view.is_writable => {
            Some(Target::Operand(position))
        }
        _ => None,
    }
}

fn support(py: Python<'_>) -> PyResult<&Bound<'_, PyModule>> {
    static MODULE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    MODULE.get_or_try_init(py, || py.import("tightloop._support").map(Bound::unbind)).map(|module| module.bind(py))
}

impl Output<'_, '_> {
    /// Gives the order of a new array.
    fn check(&self, values: &[Value<'_>]) -> PyResult<Order> {
        let is_fortran = || values.iter().filter_map(Value::view).all(|view| view.array.is_fortran_contiguous());
        if !["same_kind", "safe", "unsafe", "equiv", "no"].contains(&self.casting) {
            let message =
                format!("expected a casting of no, equiv, safe, same_kind or unsafe, found {:?}", self.casting);
            return Err(PyValueError::new_err(message));
        }
        match self.order {
            "K" | "k" => Ok(Order::Keep),
            "A" | "a" if is_fortran() => Ok(Order::ColumnMajor),
            "C" | "c" | "A" | "a" => Ok(Order::RowMajor),
            "F" | "f" => Ok(Order::ColumnMajor),
            other => Err(PyValueError::new_err(format!("expected an order of C, F, A or K, found {other:?}"))),
        }
    }
}

impl<'py> Value<'py> {
    /// Only the built-in classes themselves are Python numbers to NumPy, whose `float64` derives from `float`.
    fn of(object: &Bound<'py, PyAny>, name: &Bound<'py, PyString>) -> PyResult<Self> {
        let py = object.py();
        if object.get_type().is(py.get_type::<PyUntypedArray>())
            && let Some(value) = Self::of_array(object.cast()?.clone())
        {
            return Ok(value);
        }
        Ok(Value::Number(if object.is_exact_instance_of::<PyFloat>() {
            object.extract::<f64>()?.into()
        } else if object.is_exact_instance_of::<PyBool>() {
            object.is_truthy()?.into()
        } else if object.is_exact_instance_of::<PyInt>() {
            match object.extract::<i64>() {
                Ok(small) => i128::from(small).into(),
                Err(_) => Operand::integer(support(py)?.call_method1("bytes_of", (object,))?.extract()?),
            }
        } else {
            let array = support(py)?.call_method1("as_operand", (object, name))?.cast_into::<PyUntypedArray>()?;
            let message = format_args!("expected booleans, integers or floats of up to 64 bits in `{name}`");
            let unsupported = || PyTypeError::new_err(format!("{message}, found {}", array.dtype()));
            return Self::of_array(array.clone()).ok_or_else(unsupported);
        }))
    }

    fn of_array(array: Bound<'py, PyUntypedArray>) -> Option<Self> {
        let dtype = arrays::dtype_of(&array.dtype())?;
        Some(Value::Array(dtype, View::of(array, dtype.element_type())?))
    }

    fn view(&self) -> Option<&View<'py>> {
        if let Value::Array(_, view) = self { Some(view) } else { None }
    }

    fn operand(&self) -> Operand<'_> {
        match self {
            Value::Number(number) => number.clone(),
            Value::Array(dtype, view) => Operand::array(*dtype, &view.shape, &view.strides),
        }
    }
}
