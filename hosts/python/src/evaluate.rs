//! `evaluate`: the cache of formulas, and where their variables come from.

use pyo3::exceptions::PyKeyError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString};
use smallvec::SmallVec;

use crate::formula::{Formula, Output};

/// The most formulas that are kept.
const MAX_FORMULAS: usize = 256;
/// The flag of code whose local variables are in no dictionary.
const CO_OPTIMIZED: u32 = 1;

/// Evaluates a formula over arrays, and gives the answer that NumPy would.
///
/// `ex` is a Python expression of numbers, variables, operators and functions such as `where`, `exp` and `sum`. It is
/// compiled to fused loops, and never run as Python. Its variables are looked up in the other keyword arguments, then in
/// `local_dict`, then in `global_dict`; these two default to the caller's own.
///
/// The result is a new array in the memory `order` "K", "C", "F" or "A". If `out` is given, the result is cast to that as
/// far as `casting` allows and written there; it may overlap the variables.
#[pyfunction]
#[pyo3(signature = (ex, local_dict=None, global_dict=None, out=None, order="K", casting="same_kind", **variables))]
pub(crate) fn evaluate<'py>(
    ex: &Bound<'py, PyString>,
    local_dict: Option<&Bound<'py, PyAny>>,
    global_dict: Option<&Bound<'py, PyAny>>,
    out: Option<&Bound<'py, PyAny>>,
    order: &str,
    casting: &str,
    variables: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, formula) = (ex.py(), cached(ex)?);
    let formula = formula.get();
    let mut scopes = Scopes {
        py,
        found: [variables.map(|it| it.as_any()), local_dict, global_dict].map(|it| it.cloned()),
        frame: None,
    };
    let mut values = SmallVec::<[_; 8]>::new();
    for (position, name) in formula.names.iter().enumerate() {
        let value = scopes.get(name.bind(py))?;
        values.push(value.ok_or_else(|| formula.undefined(position, scopes.found.iter().flatten()))?);
    }
    if local_dict.is_none() {
        scopes.drop_copies_of_locals()?;
    }
    formula.evaluate(py, &values, &Output { out, order, casting })
}

/// The oldest formula makes room for a new one.
fn cached<'py>(text: &Bound<'py, PyString>) -> PyResult<Bound<'py, Formula>> {
    static FORMULAS: PyOnceLock<Py<PyDict>> = PyOnceLock::new();
    let py = text.py();
    let formulas = FORMULAS.get_or_init(py, || PyDict::new(py).unbind()).bind(py);
    if let Some(formula) = formulas.get_item(text)? {
        return Ok(formula.cast_into()?);
    }
    let formula = Bound::new(py, Formula::new(py, text.extract()?)?)?;
    if let Some((oldest, _)) = formulas.iter().next().filter(|_| formulas.len() >= MAX_FORMULAS) {
        formulas.del_item(oldest)?;
    }
    formulas.set_item(text, &formula)?;
    Ok(formula)
}

struct Scopes<'py> {
    py: Python<'py>,
    /// The keywords, the locals and the globals. The caller's own are fetched when they are first needed.
    found: [Option<Bound<'py, PyAny>>; 3],
    frame: Option<Bound<'py, PyAny>>,
}

impl<'py> Scopes<'py> {
    fn get(&mut self, name: &Bound<'py, PyString>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = self.py;
        let attributes = [None, Some(intern!(py, "f_locals")), Some(intern!(py, "f_globals"))];
        for (position, attribute) in attributes.into_iter().enumerate() {
            if let (None, Some(attribute)) = (&self.found[position], attribute) {
                self.found[position] = self.frame().map(|frame| frame.getattr(attribute)).transpose()?;
            }
            match self.found[position].as_ref().map(|scope| scope.get_item(name)) {
                Some(Err(error)) if error.is_instance_of::<PyKeyError>(py) => {}
                Some(outcome) => return outcome.map(Some),
                None => {}
            }
        }
        Ok(None)
    }

    /// The caller's, since native code has none. A thread that was started with `evaluate` itself has no caller.
    fn frame(&mut self) -> Option<&Bound<'py, PyAny>> {
        if self.frame.is_none() {
            // SAFETY: the GIL is held, and this gives a borrowed reference or null.
            self.frame = unsafe { Bound::from_borrowed_ptr_or_opt(self.py, pyo3::ffi::PyEval_GetFrame().cast()) };
        }
        self.frame.as_ref()
    }

    /// Before Python 3.13, asking for a function's locals copies them into a dictionary that its frame keeps. That would
    /// hold on to an array after `del`, so the copies go, unless somebody has that dictionary from `locals()`.
    fn drop_copies_of_locals(&self) -> PyResult<()> {
        let (py, locals) = (self.py, self.found[1].as_ref().and_then(|locals| locals.cast_exact::<PyDict>().ok()));
        let (Some(frame), Some(locals)) = (&self.frame, locals) else { return Ok(()) };
        let code = frame.getattr(intern!(py, "f_code"))?;
        // SAFETY: the object is alive.
        let is_shared = unsafe { pyo3::ffi::Py_REFCNT(locals.as_ptr()) } > 2;
        if is_shared || code.getattr(intern!(py, "co_flags"))?.extract::<u32>()? & CO_OPTIMIZED == 0 {
            return Ok(());
        }
        for name in code.getattr(intern!(py, "co_varnames"))?.try_iter()? {
            let name = name?;
            if locals.contains(&name)? {
                locals.del_item(name)?;
            }
        }
        Ok(())
    }
}
