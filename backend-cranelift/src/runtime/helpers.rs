//! What compiled code leaves to Rust: rare arithmetic, copies, printing and the host's functions.

use std::sync::Arc;

use smallvec::SmallVec;
use tightloop_interfaces::internal::{Cells, HostFunction, HostValue, Print, UntypedView};
use tightloop_interfaces::{Trap, TrapKind};
use tightloop_ir::internal::scalar::{Format, Operation};

use super::floats::{FloatMode, FloatScope};
use super::{Context, Record};

/// One lane of an op that has no instruction. Its faults are checked beforehand.
pub(crate) extern "C" fn evaluate(operation: &Operation, a: u64, b: u64, c: u64) -> u64 {
    operation.apply([a, b, c]).map_or(0, |lane| lane.bits)
}

/// The same for a whole register, as one call costs less to compile than one for each lane.
pub(crate) struct VectorCall {
    pub(crate) operation: Operation,
    pub(crate) lanes: usize,
    /// Of each operand; zero for one that the op does not have.
    pub(crate) lane_bytes: [usize; 3],
    pub(crate) result_bytes: usize,
}

impl VectorCall {
    pub(crate) const REGISTER_BYTES: usize = 64;
}

/// # Safety
/// `registers` has room for four, and the first three hold the operands that `call` says. The last gets the result.
pub(crate) unsafe extern "C" fn evaluate_vector(call: &VectorCall, registers: *mut u8) {
    for lane in 0..call.lanes {
        let place = |register: usize, bytes: usize| {
            registers.wrapping_add(register * VectorCall::REGISTER_BYTES + lane * bytes)
        };
        // SAFETY: the caller's promise.
        let [a, b, c] = [0, 1, 2].map(|k| unsafe { read(place(k, call.lane_bytes[k]), call.lane_bytes[k]) });
        // SAFETY: as above.
        unsafe { write(place(3, call.result_bytes), call.result_bytes, evaluate(&call.operation, a, b, c)) }
    }
}

/// # Safety
/// As for [`std::ptr::write_bytes`].
pub(crate) unsafe extern "C" fn fill_bytes(to: *mut u8, byte: u64, count: usize) {
    // SAFETY: the caller's promise.
    unsafe { to.write_bytes(byte as u8, count) }
}

/// # Safety
/// As for [`std::ptr::copy`].
pub(crate) unsafe extern "C" fn copy_bytes(to: *mut u8, from: *const u8, count: usize) {
    // SAFETY: the caller's promise.
    unsafe { to.copy_from(from, count) }
}

/// `memref.copy`
///
/// # Safety
/// Both are records of memrefs with elements of this size, and the second may be written.
pub(crate) unsafe extern "C" fn copy(
    context: &mut Context,
    from: *const u64,
    to: *const u64,
    bytes: usize,
    is_boolean: usize,
) -> u32 {
    // SAFETY: the caller promises two records.
    let (from, to) = unsafe { (Record::read(from), Record::read(to)) };
    if from.sizes != to.sizes {
        let message = format!("expected the sizes {:?}, found {:?}", to.sizes, from.sizes);
        return context.report(Err(Trap::new(TrapKind::ShapeMismatch, message)));
    }
    // SAFETY: the caller's promise.
    let outcome = unsafe { from.copy_to(&to, bytes, is_boolean != 0, || context.poll()) };
    context.report(outcome)
}

/// A `vector.print`.
pub(crate) struct PrintCall {
    pub(crate) print: Print,
    pub(crate) lanes: usize,
    pub(crate) lane_bytes: usize,
}

/// # Safety
/// `lanes` points to as many lanes as `call` says.
pub(crate) unsafe extern "C" fn print(context: &mut Context, call: &PrintCall, lanes: *const u8) -> u32 {
    // SAFETY: the caller's promise.
    let bits = (0..call.lanes).map(|lane| unsafe { read(lanes.add(lane * call.lane_bytes), call.lane_bytes) });
    // Numbers print as they are, whatever the modes of the program and of the host.
    let outcome = context.floats.suspend(|| {
        let _ieee = FloatScope::enter(FloatMode::IEEE);
        call.print.run(bits)
    });
    context.report(outcome)
}

/// A host function, and where the frame has its arguments and its result.
pub(crate) struct HostCall {
    pub(crate) function: Arc<HostFunction>,
    pub(crate) params: Vec<HostParam>,
    pub(crate) result: Option<(usize, Format)>,
}

pub(crate) struct HostParam {
    pub(crate) word: usize,
    pub(crate) format: Format,
    pub(crate) is_memref: bool,
}

/// # Safety
/// `frame` is laid out as `call` says, and the memrefs that the function writes may be written.
pub(crate) unsafe extern "C" fn call_host(context: &mut Context, frame: *mut u64, call: &HostCall) -> u32 {
    // SAFETY: the caller promises a record at each memref's word.
    let lend =
        |param: &HostParam| param.is_memref.then(|| Lent(unsafe { Record::read(frame.add(param.word)) }, param.format));
    let lent: SmallVec<[Option<Lent>; 4]> = call.params.iter().map(lend).collect();
    let values = call.params.iter().zip(&lent).map(|(param, lent)| match lent {
        Some(cells @ Lent(Record { base, offset, sizes, strides }, _)) => {
            HostValue::View(UntypedView { cells, address: *base as u64, offset: *offset, shape: sizes, strides })
        }
        // SAFETY: the caller promises a scalar at this word.
        None => HostValue::Scalar(unsafe { read(frame.add(param.word).cast(), param.format.bytes()) }),
    });
    let values: SmallVec<[_; 8]> = values.collect();
    let outcome = context.floats.suspend(|| call.function.call(&values)).map(|bits| {
        if let Some((word, format)) = call.result {
            // SAFETY: the frame has a word for the result.
            unsafe { frame.add(word).write(format.wrap(bits)) };
        }
    });
    context.report(outcome)
}

/// A memref that a host function sees.
struct Lent(Record, Format);

impl Cells for Lent {
    fn load(&self, position: i64) -> u64 {
        // SAFETY: a view asks only for the positions of its elements.
        self.1.wrap(unsafe { read(self.0.address(position, self.1.bytes()), self.1.bytes()) })
    }

    fn store(&self, position: i64, bits: u64) {
        let bytes = self.1.bytes();
        // SAFETY: as above, and only a `ViewMut` stores, whose argument counts as written.
        unsafe { write(self.0.address(position, bytes), bytes, self.1.wrap(bits)) }
    }
}

/// # Safety
/// `at` points to `bytes` initialized bytes: none, or those of a scalar.
unsafe fn read(at: *const u8, bytes: usize) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            0 => 0,
            1 => at.read().into(),
            2 => at.cast::<u16>().read_unaligned().into(),
            4 => at.cast::<u32>().read_unaligned().into(),
            _ => at.cast::<u64>().read_unaligned(),
        }
    }
}

/// # Safety
/// `at` points to the `bytes` bytes of a scalar that may be written.
unsafe fn write(at: *mut u8, bytes: usize, bits: u64) {
    // SAFETY: the caller's promise.
    unsafe {
        match bytes {
            1 => at.write(bits as u8),
            2 => at.cast::<u16>().write_unaligned(bits as u16),
            4 => at.cast::<u32>().write_unaligned(bits as u32),
            _ => at.cast::<u64>().write_unaligned(bits),
        }
    }
}
