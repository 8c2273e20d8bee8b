//! Memory of the program's own: the heap, the stack and globals. All of it starts as zeros.

use tightloop_ir::dialect::memref;
use tightloop_ir::{self as ir, AttrKind, DiagnosticKind};

use super::views::{Dimension, View};
use super::{Field, Lowerer, MemrefRepr, Outcome, Parts};
use crate::checks::is_local;
use crate::lir::{Address, Binary, Type, Value};
use crate::runtime::heap::{self, Chunk, Request};
use crate::runtime::{Record, allocation, helpers};

/// Anything larger lives on the heap, as does all that a function allocates after its frame has reached the second.
const MAX_STACK_OBJECT: usize = 4 << 10;
const MAX_STACK_BYTES: u64 = 8 << 10;
const STACK_ALIGNMENT: usize = 16;
/// Up to this many bytes are cleared by stores instead of a call.
const MAX_INLINE_CLEAR: usize = 128;

/// When memory on the heap is freed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lifetime {
    UntilFreed,
    Block,
    Function,
}

impl Lowerer<'_> {
    pub(super) fn allocation(&mut self, op: ir::Op) -> Outcome {
        let (module, result) = (self.module, self.module.result(op));
        let (memref, alignment) = (self.memref_repr(result), self.alignment(op)?);
        let mut view = self.fresh_view(memref, module.segment(op, 0));
        let lifetime = match module.kind(op) {
            memref::ALLOC => Lifetime::UntilFreed,
            _ if is_local(module, result) => Lifetime::Block,
            _ => Lifetime::Function,
        };
        let count = self.static_count(module.ty(result)).filter(|_| lifetime == Lifetime::Block);
        if let Some(count) = count
            && let Some(base) = self.allocate_on_stack(count.saturating_mul(memref.element.bytes()), alignment)
        {
            (view.base, view.extent) = (base, self.int(count as i64));
        } else {
            // The later blocks of a region can use what an earlier one allocates.
            let is_alone = module.parent_region(op).is_some_and(|region| module.blocks(region).len() == 1);
            let lifetime = if lifetime == Lifetime::Block && !is_alone { Lifetime::Function } else { lifetime };
            let is_result = self.survey.writes.is_returned(result) && memref.element.lanes == 1;
            let request = Request {
                element_bytes: memref.element.bytes(),
                alignment: (!is_result || self.survey.takes_addresses).then_some(alignment.max(heap::ALIGNMENT)),
                needs_zeros: true,
            };
            self.allocate_on_heap(&mut view, request, lifetime);
        }
        self.give_view(op, &view);
        Ok(())
    }

    pub(super) fn alignment(&self, op: ir::Op) -> Outcome<usize> {
        let stated = self.module.property(op, "alignment").and_then(|alignment| self.module.as_integer(alignment));
        match stated.unwrap_or(1) {
            alignment @ ..=0x4000_0000 => Ok((alignment.max(1) as usize).next_power_of_two()),
            _ => Err(self.module.unsupported(op, "asks for an alignment above 2^30, which is unsupported")),
        }
    }

    /// The number of elements of a row-major memref of a static shape.
    fn static_count(&self, ty: ir::Type) -> Option<usize> {
        let memref = self.module.as_memref(ty).filter(|memref| memref.layout == ir::Layout::Identity)?;
        memref.shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size.try_into().ok()?))
    }

    /// A view that has no buffer yet. What its type leaves open is chosen to be compact.
    fn fresh_view(&mut self, memref: &MemrefRepr, sizes: &[ir::Value]) -> View {
        let (zero, mut sizes) = (self.int(0), sizes.iter().rev());
        let (mut dimensions, mut compact) = (smallvec::SmallVec::new(), self.int(1));
        for pair in memref.fields[Record::size(0)..].chunks(2).rev() {
            let size = match pair[0] {
                Field::Constant(size) => self.int(size),
                _ => sizes.next().map_or(zero, |&size| self.scalar(size)),
            };
            let stride = if let Field::Constant(stride) = pair[1] { self.int(stride) } else { compact };
            dimensions.push(Dimension { size, stride });
            compact = self.product(size, stride);
        }
        dimensions.reverse();
        let offset = if let Field::Constant(offset) = memref.fields[Record::OFFSET] { self.int(offset) } else { zero };
        View { base: zero, extent: zero, offset, dimensions }
    }

    pub(super) fn allocate_on_stack(&mut self, bytes: usize, alignment: usize) -> Option<Value> {
        let room = bytes.saturating_add(alignment.saturating_sub(STACK_ALIGNMENT));
        if room > MAX_STACK_OBJECT || self.b.stack_bytes > MAX_STACK_BYTES {
            return None;
        }
        let mut base = self.b.stack_slot(room.max(1) as u32);
        if alignment > STACK_ALIGNMENT {
            let beyond = self.b.binary_imm(Binary::Add, base, alignment as i64 - 1);
            base = self.b.binary_imm(Binary::And, beyond, -(alignment as i64));
        }
        let zero = self.int(0);
        if bytes <= MAX_INLINE_CLEAR {
            self.store_words(&Parts::from_elem(zero, bytes.div_ceil(8)), base.into());
        } else {
            let bytes = self.int(bytes as i64);
            self.call_helper(helpers::fill_bytes as _, &[base, zero, bytes], Type::VOID);
        }
        Some(base)
    }

    /// Gives `view` a buffer. The runtime checks its sizes.
    pub(super) fn allocate_on_heap(&mut self, view: &mut View, request: Request, lifetime: Lifetime) {
        self.note_heap_use();
        let words = self.words(view);
        let record = self.scratch(8 * words.len());
        self.store_words(&words, record.into());
        let request = self.pin(request);
        let owner = if lifetime == Lifetime::Function { self.frame() } else { self.int(0) };
        self.try_helper(allocation::allocate as _, &[record, request, owner]);
        let mut word = |position: usize| self.b.load(Type::I64, Address::new(record).offset(8 * position as i64));
        (view.base, view.extent) = (word(Record::BASE), word(Record::EXTENT));
        match lifetime {
            Lifetime::UntilFreed => {}
            Lifetime::Block => self.local.temporaries.push(view.base),
            Lifetime::Function => self.local.owns_memory = true,
        }
    }

    pub(super) fn free(&mut self, base: Value) {
        self.note_heap_use();
        self.try_helper(allocation::free as _, &[base]);
    }

    fn note_heap_use(&mut self) {
        self.local.trial.iter_mut().for_each(|trial| trial.uses_heap = true);
    }

    /// Frees what lives as long as the function, before each of its returns.
    pub(super) fn release_frame_memory(&mut self) {
        if self.local.owns_memory {
            for block in std::mem::take(&mut self.local.returns) {
                self.b.switch_to(block);
                self.call_helper(allocation::release as _, &[self.context(), self.frame()], Type::VOID);
            }
        }
    }

    pub(super) fn get_global(&mut self, op: ir::Op) -> Outcome {
        let (module, global, result) = (self.module, self.survey.symbol(op), self.module.result(op));
        let has_type = module.property(global, "type").and_then(|ty| module.as_type(ty)) == Some(module.ty(result));
        let Some(count) = self.static_count(module.ty(result)).filter(|_| has_type) else {
            return Err(module.unsupported(op, "is unsupported for a global that is not row-major"));
        };
        let memref = self.memref_repr(result);
        let address = match self.unit.globals.get(&global) {
            Some(&address) => address,
            None => self.create_global(global, memref, count)?,
        };
        let view =
            View { base: self.int(address as i64), extent: self.int(count as i64), ..self.fresh_view(memref, &[]) };
        self.give_view(op, &view);
        Ok(())
    }

    fn create_global(&mut self, global: ir::Op, memref: &MemrefRepr, count: usize) -> Outcome<usize> {
        let (module, alignment) = (self.module, self.alignment(global)?.max(heap::ALIGNMENT));
        let (lanes, packed) = match module.property(global, "initial_value").map(|value| module.attr_kind(value)) {
            Some(AttrKind::Unit) => (&[][..], &[][..]),
            Some(AttrKind::Dense(_, lanes)) => (&lanes[..], &[][..]),
            Some(AttrKind::Packed(_, packed)) => (&[][..], &packed[..]),
            _ => return Err(module.unsupported(global, "is unsupported without a dense or 'uninitialized' value")),
        };
        let bytes = count.saturating_mul(memref.element.bytes());
        let room = Chunk::room_for(bytes, alignment);
        self.unit.global_bytes = self.unit.global_bytes.saturating_add(room);
        let Some(mut chunk) =
            (self.unit.global_bytes <= self.settings.memory_limit).then(|| Chunk::new(room)).flatten()
        else {
            let message = format!("a global of {bytes} bytes does not fit in the memory that the host allows");
            return Err(module.diagnostic(DiagnosticKind::Limit, module.location(global), message));
        };
        if lanes.iter().any(|&bits| bits != 0) {
            let places = chunk.bytes_mut(alignment)[..bytes].chunks_mut(memref.element.format.bytes());
            places.zip(lanes.iter().cycle()).for_each(|(to, bits)| to.copy_from_slice(&bits.to_le_bytes()[..to.len()]));
        }
        chunk.bytes_mut(alignment)[..packed.len()].copy_from_slice(packed);
        let address = chunk.aligned(alignment);
        self.pin(chunk);
        self.unit.globals.insert(global, address);
        Ok(address)
    }
}
