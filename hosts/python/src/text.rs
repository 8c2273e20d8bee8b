//! Kernels of StableHLO, for `tightloop.jax`.

use std::collections::HashMap;

use numpy::{PyArrayDescr, PyUntypedArray};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyType};
use tightloop::{ElementType, Module, Remark, Trace};

use crate::arrays::View;
use crate::calls::{self, Manner};
use crate::compiler;

/// The one public function of a module of StableHLO.
///
/// `dtypes` has that of each argument and then of each result. The results are of the class `results`.
#[pyclass(frozen, module = "tightloop._native")]
pub(crate) struct Kernel {
    kernel: tightloop::Kernel,
    inputs: Vec<Parameter>,
    outputs: Vec<Parameter>,
    results: Py<PyType>,
    manner: Manner,
}

struct Parameter {
    descriptor: Py<PyArrayDescr>,
    element: ElementType,
    shape: Vec<usize>,
}

#[pymethods]
impl Kernel {
    #[new]
    fn new(text: &str, dtypes: Vec<Py<PyArrayDescr>>, results: Bound<'_, PyType>) -> PyResult<Self> {
        if !results.is_subclass_of::<PyUntypedArray>()? {
            return Err(PyTypeError::new_err(format!("expected a subclass of ndarray, found {results}")));
        }
        let (manner, kernel) = compiler::compile(results.py(), |jit| {
            let module = jit.parse(text)?;
            Ok((if is_brief(&module) { Manner::KeepsGil } else { Manner::Interruptible }, jit.compile(module)?))
        })?;
        let (signature, count) = (kernel.signature(), dtypes.len());
        let describe = |(param, descriptor): (&tightloop::Param, _)| {
            Some(Parameter { descriptor, element: param.element_type()?, shape: param.shape().collect::<Option<_>>()? })
        };
        let described: Option<Vec<_>> = signature.params().zip(dtypes).map(describe).collect();
        let mut inputs = described.filter(|_| count == signature.params().len()).ok_or_else(|| {
            PyValueError::new_err(format!("expected a function of {count} arrays of static shapes, found {signature}"))
        })?;
        let outputs = inputs.split_off(signature.inputs().count());
        Ok(Kernel { kernel, inputs, outputs, results: results.unbind(), manner })
    }

    /// Casts each argument to its dtype, and gives the results.
    fn run<'py>(&self, values: &Bound<'py, PyList>) -> PyResult<Bound<'py, PyList>> {
        let (py, mut views) = (values.py(), Vec::with_capacity(self.inputs.len() + self.outputs.len()));
        for (value, input) in values.iter().zip(&self.inputs) {
            views.push(View::dense(&value, input.descriptor.bind(py).clone(), input.element)?);
        }
        let (count, class) = (views.len(), Some(self.results.bind(py)));
        for Parameter { descriptor, element, shape } in &self.outputs {
            // SAFETY: the class has been checked.
            views
                .push(unsafe { View::empty(class, descriptor.bind(py).clone(), *element, shape, std::iter::empty())? });
        }
        let arguments = views.iter().enumerate().map(|(position, view)| view.argument(position >= count));
        calls::call(py, &self.kernel, &mut arguments.collect::<PyResult<Vec<_>>>()?, self.manner)?;
        PyList::new(py, views.drain(count..).map(|view| view.array))
    }
}

/// Whether a program has no loop, and so few elements in all that it is over before another thread would have run.
fn is_brief(module: &Module) -> bool {
    let ops = || module.walk(module.root());
    let values = ops().flat_map(|op| module.operands(op).iter().chain(module.results(op)));
    let count = |shape: &[i64]| shape.iter().fold(1_usize, |count, &size| count.saturating_mul(size as usize));
    let elements = values.filter_map(|&value| module.shape(module.ty(value))).map(count).fold(0, usize::saturating_add);
    elements < calls::RELEASES_GIL_FROM && ops().all(|op| module.name(op) != "stablehlo.while")
}

/// What the compiler says about a module of StableHLO, one remark to a string, at the line of Python that it comes from.
#[pyfunction]
pub(crate) fn remarks(py: Python<'_>, text: &str) -> PyResult<Vec<String>> {
    compiler::compile(py, |jit| {
        let (module, mut trace) = (jit.parse(text)?, Trace::new().with_remarks());
        let locations = module.walk(module.root()).map(|op| module.location(op));
        let origins: HashMap<_, _> = locations.filter_map(|it| module.position(it).zip(module.origin(it))).collect();
        jit.compile_traced(module, &mut trace)?;
        let describe = |remark: &Remark| match remark.position().and_then(|position| origins.get(position)) {
            Some(origin) => format!("{origin}: {}", remark.message()),
            None => remark.message().into(),
        };
        Ok(trace.remarks().map(describe).collect())
    })
}
