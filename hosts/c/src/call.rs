//! Calls, and the results that they make.

use tightloop::{DynArg, OwnedArray, Param, TrapKind};

use crate::array::{View, dtype_of, element_of, tl_array};
use crate::error::{Outcome, free_handle, handle_of, status_of, tl_error, tl_status};
use crate::kernel::tl_kernel;
use crate::pointers;

/// The arrays that a run has made.
pub struct tl_results(Vec<OwnedArray>);

/// The arguments of a call in the kernel's own order, each with its parameter.
type Bound<'a> = Vec<(&'a Param, View<'a>)>;

impl tl_kernel {
    /// # Safety
    /// Each of `arrays` is true to its documentation.
    unsafe fn bind<'a>(&'a self, arrays: &'a [tl_array], with_outputs: bool) -> Outcome<Bound<'a>> {
        let is_taken = |position: &usize| with_outputs || !self.parameters[*position].is_output;
        let taken = Vec::from_iter((0..self.parameters.len()).filter(is_taken));
        if taken.len() != arrays.len() {
            return Err(tl_error::argument(format!("expected {} arrays, found {}", taken.len(), arrays.len())));
        }
        let params = self.kernel.signature().params().zip(&self.sources);
        let bind = |(param, source): (&'a Param, usize)| {
            let (array, wanted) = (&arrays[source], &self.parameters[taken[source]]);
            if wanted.has_sign && array.dtype != wanted.dtype {
                let (expected, found) = (element_of(wanted.dtype)?.0, element_of(array.dtype)?.0);
                return Err(tl_error::argument(format!("expected {expected:?} for array {source}, found {found:?}")));
            }
            // SAFETY: the caller's promise.
            Ok((param, unsafe { View::new(array)? }))
        };
        params.filter_map(|(param, source)| Some((param, taken.binary_search(source).ok()?))).map(bind).collect()
    }

    fn call(&self, mut bound: Bound<'_>) -> Outcome {
        if self.kernel.signature().results().len() > 0 {
            return Err(tl_error::argument("this kernel returns results, which only `tl_run` gives".into()));
        }
        let outcome = self.kernel.call(&mut arguments(&bound)?);
        match outcome {
            // A kernel that takes its arrays to be apart has refused those that are not, and nothing has run.
            Err(trap) if trap.kind() == TrapKind::Argument && separate(&mut bound) => {
                self.kernel.call(&mut arguments(&bound)?)?
            }
            outcome => outcome?,
        };
        Ok(())
    }
}

fn arguments<'a>(bound: &'a Bound<'_>) -> Outcome<Vec<DynArg<'a>>> {
    bound.iter().map(|(param, view)| view.argument(!param.is_array())).collect()
}

/// Copies each array that is only read and may overlap one that is written, and says whether there was one.
fn separate(bound: &mut Bound<'_>) -> bool {
    let mut has_copied = false;
    for position in 0..bound.len() {
        let (param, view) = &bound[position];
        let overlaps =
            !param.is_written() && bound.iter().any(|other| other.0.is_written() && other.1.may_overlap(view));
        if let Some(copy) = overlaps.then(|| view.copy()).flatten() {
            (bound[position].1, has_copied) = (copy, true);
        }
    }
    has_copied
}

/// Calls a kernel on one array for each parameter, its outputs included. An output of a formula or of StableHLO may
/// overlap inputs, which are then copied; nothing else is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_call(
    kernel: *const tl_kernel,
    arrays: *const tl_array,
    count: usize,
    error: *mut *mut tl_error,
) -> tl_status {
    // SAFETY: the caller's promise.
    unsafe {
        status_of(error, || {
            let kernel = pointers::reference(kernel, "kernel")?;
            kernel.call(kernel.bind(pointers::slice(arrays, count, "arrays")?, true)?)
        })
    }
}

/// Calls a kernel on one array for each parameter that is no output. It gives the outputs, and then what the function
/// returns; or null on an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_run(
    kernel: *const tl_kernel,
    inputs: *const tl_array,
    count: usize,
    error: *mut *mut tl_error,
) -> *mut tl_results {
    // SAFETY: the caller's promise.
    unsafe {
        handle_of(error, || {
            let kernel = pointers::reference(kernel, "kernel")?;
            let bound = kernel.bind(pointers::slice(inputs, count, "inputs")?, false)?;
            Ok(tl_results(kernel.kernel.run(&mut arguments(&bound)?)?))
        })
    }
}

/// The number of results; 0 for null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_results_count(results: *const tl_results) -> usize {
    // SAFETY: the caller's promise.
    unsafe { results.as_ref() }.map_or(0, |results| results.0.len())
}

/// Describes the result at `position` in `array`. It is row-major, only to be read, and lives as long as `results`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_results_get(
    results: *const tl_results,
    position: usize,
    array: *mut tl_array,
    error: *mut *mut tl_error,
) -> tl_status {
    let describe = |all: &[OwnedArray]| {
        let missing = || tl_error::argument(format!("expected a position below {}, found {position}", all.len()));
        all.get(position).ok_or_else(missing).map(|result| tl_array {
            data: result.bytes().as_ptr().cast_mut().cast(),
            dtype: dtype_of(result.element_type(), result.is_unsigned()),
            rank: result.shape().len(),
            shape: result.shape().as_ptr(),
            strides: std::ptr::null(),
            is_writable: false,
        })
    };
    // SAFETY: the caller's promise.
    unsafe {
        status_of(error, || pointers::write(array, describe(&pointers::reference(results, "results")?.0)?, "array"))
    }
}

/// Frees results.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tl_results_free(results: *mut tl_results) {
    // SAFETY: the caller's promise.
    unsafe { free_handle(results) }
}
