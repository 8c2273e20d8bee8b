//! Pointers from C as references. Each function is safe if its pointer is null, or valid for as long as `'a`.

use std::ffi::{CStr, c_char};

use crate::error::{Outcome, tl_error};

fn null(name: &str) -> tl_error {
    tl_error::argument(format!("expected a pointer in `{name}`, found null"))
}

pub(crate) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Outcome<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// With no element, the pointer may be null.
pub(crate) unsafe fn slice<'a, T>(pointer: *const T, count: usize, name: &str) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(null(name)),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(tl_error::argument(format!("`{name}` is too long"))),
        // SAFETY: the caller's promise.
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer, count) }),
    }
}

pub(crate) unsafe fn string<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    if pointer.is_null() {
        return Err(null(name));
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_str().map_err(|error| tl_error::argument(format!("expected UTF-8 in `{name}`, found an {error}")))
}

pub(crate) unsafe fn write<T>(pointer: *mut T, value: T, name: &str) -> Outcome {
    // SAFETY: the caller's promise. What is there need not be initialized.
    (!pointer.is_null()).then(|| unsafe { pointer.write(value) }).ok_or_else(|| null(name))
}
