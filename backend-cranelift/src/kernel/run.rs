//! Calls that take only the inputs, and give arrays that the host owns.

use std::convert::Infallible;
use std::sync::Arc;

use smallvec::SmallVec;
use tightloop_interfaces::internal::{Buffer, Elements, Prototype};
use tightloop_interfaces::{Arg, OwnedArray, Trap};

use super::arguments::sealed;
use super::bind::Frame;
use super::{Arguments, Kernel, Param};
use crate::runtime::heap::{Chunk, MIN_RECYCLED_BYTES, Quota};
use crate::runtime::{Context, Record};

/// The memory of an output, while the call runs.
struct Output<'s> {
    param: &'s Param,
    shape: SmallVec<[i64; 4]>,
    count: usize,
    chunk: Chunk,
}

impl Kernel {
    /// Calls the function with a tuple of its [inputs](super::Signature::inputs), or a mutable slice of them. It gives
    /// the parameters that are marked `tightloop.output`, which it allocates, and then the results.
    pub fn run(&self, mut inputs: impl Arguments) -> Result<Vec<OwnedArray>, Trap> {
        self.run_with(&mut inputs).map_err(|trap| self.locate(self.signature().place.mark(trap)))
    }

    /// [`Self::run`], with inputs whose number and types are known only at run time.
    pub fn run_dyn(&self, inputs: &mut [Arg<'_>]) -> Result<Vec<OwnedArray>, Trap> {
        self.run(inputs)
    }

    fn run_with(&self, inputs: &mut dyn sealed::Arguments) -> Result<Vec<OwnedArray>, Trap> {
        let (export, signature) = (self.export(), self.signature());
        signature.check_run(inputs.count())?;
        export.with_frame(|words| {
            let mut frame = Frame::new(signature, words, false);
            inputs.bind(&mut frame)?;
            frame.check_relations()?;
            let mut quota = self.quota();
            let outputs = self.bind_outputs(&mut frame, &self.computed_sizes(inputs)?, &mut quota)?;
            let words = words.as_mut_ptr().cast::<u64>();
            let collect = |context: &mut Context| {
                let outputs = outputs.into_iter().map(|output| Ok(output.into_array()));
                // SAFETY: the call has left its results in the frame, and each stays alive in the vector.
                let results = signature.results.iter().map(|result| unsafe { read_result(context, result, words) });
                outputs.chain(results).map(|array| Ok(self.recycling(array?))).collect()
            };
            // SAFETY: every input is bound to memory that stays borrowed, and every output to its chunk.
            unsafe { self.enter(export, words, quota, collect) }
        })
    }

    /// Lets a later call use the memory of `array`, once the host drops it.
    fn recycling(&self, mut array: OwnedArray) -> OwnedArray {
        if array.bytes().len() >= MIN_RECYCLED_BYTES {
            let heaps = Arc::downgrade(&self.instance.environment.heaps);
            array.return_to(heaps);
        }
        array
    }

    /// What the shape function returns, if there is one.
    fn computed_sizes(&self, inputs: &mut dyn sealed::Arguments) -> Result<SmallVec<[i64; 8]>, Trap> {
        let Some(shapes) = &self.export().shapes else { return Ok(SmallVec::new()) };
        let sizes = |words: &[u64]| words.iter().map(|&size| size as i64).collect();
        // SAFETY: a shape function has one parameter for each input, and they stay borrowed.
        unsafe { self.invoke(shapes, |frame| inputs.bind(frame), sizes) }
    }

    fn bind_outputs(
        &self,
        frame: &mut Frame<'_>,
        computed: &[i64],
        quota: &mut Quota,
    ) -> Result<SmallVec<[Output<'_>; 4]>, Trap> {
        let (signature, mut outputs) = (self.signature(), SmallVec::new());
        let prototype = &signature.prototype;
        for (position, shape) in prototype.outputs().zip(prototype.output_shapes(|axis| frame.size(axis), computed)) {
            let param = &signature.params[position];
            let element = param.element.expect("the run has been checked");
            let bytes = Prototype::dense_bytes(&shape, element.bytes(), || prototype.label(position))?;
            let chunk =
                quota.result(&self.instance.environment.heaps, bytes, element.bytes(), !param.is_overwritten)?;
            let (count, Record { base, strides, .. }) =
                (bytes / element.bytes(), Record::row_major(chunk.aligned(1), &shape));
            let address = std::ptr::with_exposed_provenance_mut(base);
            let buffer =
                Buffer { element, address, length: count, writable: true, offset: 0, shape: &shape, strides: &strides };
            frame.bind_output(position, buffer)?;
            outputs.push(Output { param, shape, count, chunk });
        }
        frame.check_sizes(true)?;
        Ok(outputs)
    }
}

impl Output<'_> {
    fn into_array(self) -> OwnedArray {
        let element = self.param.element.expect("the run has been checked");
        let elements = self.chunk.into_elements(element, self.count);
        OwnedArray::new(element, self.param.is_unsigned(), Some(&self.shape), elements)
    }
}

/// # Safety
/// `frame` is that of the call of `context`, which has returned `result` in it. The earlier results are alive.
unsafe fn read_result(context: &mut Context, result: &Param, frame: *const u64) -> Result<OwnedArray, Trap> {
    let (element, words) = (result.element.expect("the run has been checked"), frame.wrapping_add(result.word));
    if !result.is_array() {
        // SAFETY: a scalar has one word.
        let Ok(elements) = Elements::collect(element, [Ok::<_, Infallible>(unsafe { words.read() })].into_iter());
        return Ok(OwnedArray::new(element, result.is_unsigned(), None, elements));
    }
    // SAFETY: a memref is a record.
    let record = unsafe { Record::read(words) };
    let bytes = Prototype::dense_bytes(&record.sizes, element.bytes(), || "a result".into())?;
    // SAFETY: every element of any memref is memory that the call may read.
    let elements = unsafe { context.export(&record, element, bytes)? };
    Ok(OwnedArray::new(element, result.is_unsigned(), Some(&record.sizes), elements))
}
