//! The native half of the Python package `tightloop`.
//!
//! Every lock here is taken with the GIL held and given back before any Python runs, so a forked child finds none held.

mod arrays;
mod calls;
mod compiler;
mod errors;
mod evaluate;
mod formula;
mod interrupt;
mod text;

use pyo3::prelude::*;

#[pymodule(name = "_native", gil_used = true)]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    interrupt::find_main_thread(module.py())?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<formula::Formula>()?;
    module.add_class::<text::Kernel>()?;
    module.add_function(wrap_pyfunction!(evaluate::evaluate, module)?)?;
    module.add_function(wrap_pyfunction!(compiler::get_num_threads, module)?)?;
    module.add_function(wrap_pyfunction!(compiler::set_num_threads, module)?)?;
    module.add_function(wrap_pyfunction!(text::remarks, module)?)
}
