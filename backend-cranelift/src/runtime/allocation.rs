//! What compiled code calls to allocate and to free.

use tightloop_interfaces::{Trap, TrapKind};

use super::heap::Request;
use super::{Context, MAX_SIZE, Record};

/// Gives the record a base and an extent. With a `frame`, the memory lives until [`release`]; else until [`free`].
///
/// # Safety
/// `words` is a record.
pub(crate) unsafe extern "C" fn allocate(
    context: &mut Context,
    words: *mut u64,
    request: &Request,
    frame: usize,
) -> u32 {
    // SAFETY: the caller promises a record.
    let record = unsafe { Record::read(words) };
    let (heap, quota) = context.heap();
    let outcome = extent(&record, request.element_bytes).and_then(|extent| {
        let base = heap.allocate(extent * request.element_bytes, request, (frame != 0).then_some(frame), quota)?;
        // SAFETY: both words are in the record.
        unsafe {
            words.add(Record::BASE).write(base as u64);
            words.add(Record::EXTENT).write(extent as u64);
        }
        Ok(())
    });
    context.report(outcome)
}

/// Like [`allocate`], in place of what `frame` has at `old_base`, if that is not zero.
///
/// # Safety
/// `words` is a record.
pub(crate) unsafe extern "C" fn reallocate(
    context: &mut Context,
    words: *mut u64,
    request: &Request,
    frame: usize,
    old_base: usize,
) -> u32 {
    if old_base != 0 {
        context.heap().0.release_early(old_base, request.alignment.unwrap_or(1));
    }
    // SAFETY: the caller's promise.
    unsafe { allocate(context, words, request, frame) }
}

pub(crate) extern "C" fn free(context: &mut Context, base: usize) -> u32 {
    let freed = context.heap.as_mut().and_then(|heap| heap.free(base));
    let message = "this memory is freed already, or is not from 'memref.alloc'";
    context.report(freed.ok_or_else(|| Trap::new(TrapKind::InvalidMemory, message)))
}

/// Frees what was allocated for the frame of a function that is about to return.
pub(crate) extern "C" fn release(context: &mut Context, frame: usize) {
    context.heap.iter_mut().for_each(|heap| heap.release(frame));
}

/// The number of elements that the buffer of `record` needs.
fn extent(record: &Record, element_bytes: usize) -> Result<usize, Trap> {
    let invalid = |problem| Trap::new(TrapKind::InvalidSize, format!("the sizes {:?} {problem}", record.sizes));
    if record.sizes.iter().any(|&size| size < 0) {
        return Err(invalid("include a negative one"));
    }
    let fits = |count: &i64| *count <= MAX_SIZE;
    let mut factors = record.sizes.iter().map(|&size| size.max(1));
    factors
        .try_fold(element_bytes as i64, |bytes, size| bytes.checked_mul(size).filter(fits))
        .ok_or_else(|| invalid("overflow"))?;
    match record.span() {
        _ if record.is_empty() => Ok(0),
        [low, high] if low >= 0 && high < i128::from(MAX_SIZE) / element_bytes as i128 => Ok(high as usize + 1),
        _ => Err(invalid("and their layout fit no buffer")),
    }
}
