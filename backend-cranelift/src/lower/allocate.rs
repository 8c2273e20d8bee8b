//! Memory of the program's own: the heap, the stack and globals. All of it starts as zeros, but for scratch,
//! which may hold earlier data of the same program.

use tightloop_interfaces::internal::attribute;
use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::{self as ir, AttrKind, DiagnosticKind};

use super::views::{Dimension, View};
use super::{Field, Lowerer, MemrefRepr, Outcome, Parts};
use crate::checks::is_local;
use crate::lir::{Address, Binary, Block, IntCond, Type, Value};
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
        let lifetime = self.lifetime(op);
        let is_scratch = module.attribute(op, attribute::SCRATCH).is_some();
        let is_loop = |op| matches!(module.kind(op), scf::FOR | scf::WHILE);
        let is_reused = is_scratch && lifetime == Lifetime::Block && module.ancestors(op).any(is_loop);
        if let Some(count) = self.static_count(module.ty(result)).filter(|_| lifetime == Lifetime::Block) {
            let allocate =
                |it: &mut Self| it.allocate_on_stack(count.saturating_mul(memref.element.bytes()), alignment);
            if let Some(base) = if is_reused { self.at_entry(allocate) } else { allocate(self) } {
                (view.base, view.extent) = (base, self.int(count as i64));
                self.give_view(op, &view);
                return Ok(());
            }
        }
        let is_result = self.survey.writes.is_returned(result) && memref.element.lanes == 1;
        let request = Request {
            element_bytes: memref.element.bytes(),
            alignment: (!is_result || self.survey.takes_addresses).then_some(alignment.max(heap::ALIGNMENT)),
            needs_zeros: !is_scratch,
        };
        // The later blocks of a region can use what an earlier one allocates.
        let is_alone = module.parent_region(op).is_some_and(|region| module.blocks(region).len() == 1);
        match lifetime {
            _ if is_reused => self.reuse_on_heap(&mut view, request),
            Lifetime::Block if !is_alone => self.allocate_on_heap(&mut view, request, Lifetime::Function),
            _ => self.allocate_on_heap(&mut view, request, lifetime),
        }
        if let Some(trial) = &mut self.local.trial {
            let is_freed = module.uses(result).any(|used| module.kind(used.op) == memref::DEALLOC);
            trial.shares_memory |= lifetime == Lifetime::UntilFreed && !is_freed;
            trial.allocations.insert(result);
        }
        self.give_view(op, &view);
        Ok(())
    }

    fn lifetime(&self, allocation: ir::Op) -> Lifetime {
        let is_local = || is_local(self.module, self.module.result(allocation));
        match self.module.kind(allocation) {
            // A threaded loop makes no call, so nothing else could free this.
            memref::ALLOC if self.local.trial.is_some() && is_local() => Lifetime::Block,
            memref::ALLOC => Lifetime::UntilFreed,
            _ if is_local() => Lifetime::Block,
            _ => Lifetime::Function,
        }
    }

    /// Emits code that runs once, before all the loops of the function.
    fn at_entry<R>(&mut self, emit: impl FnOnce(&mut Self) -> R) -> R {
        let current = self.b.current_block();
        self.b.switch_to(Block::ENTRY);
        let emitted = emit(self);
        self.b.switch_to(current);
        emitted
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

    /// What the allocation of `memref` takes of the heap, if it has a static shape.
    pub(super) fn static_bytes(&mut self, memref: ir::Value) -> Option<usize> {
        let bytes = self.static_count(self.module.ty(memref))?.checked_mul(self.memref_repr(memref).element.bytes())?;
        let alignment = self.alignment(self.module.defining_op(memref)?).ok()?;
        Some(Chunk::room_for(bytes, alignment.max(heap::ALIGNMENT)))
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
        let words = self.words(view);
        let record = self.scratch(8 * words.len());
        self.store_words(&words, record.into());
        let request = self.pin(request);
        let owner = if lifetime == Lifetime::Function { self.frame() } else { self.int(0) };
        self.try_helper(allocation::allocate as _, &[record, request, owner]);
        (view.base, view.extent) = (self.record_word(record, Record::BASE), self.record_word(record, Record::EXTENT));
        match lifetime {
            Lifetime::UntilFreed => {}
            Lifetime::Block => self.local.temporaries.push(view.base),
            Lifetime::Function => self.local.owns_memory = true,
        }
    }

    /// Gives `view` the buffer that this op had the last time, unless its sizes have changed. The last one lives until
    /// the function returns.
    fn reuse_on_heap(&mut self, view: &mut View, request: Request) {
        let words = self.words(view);
        let record = self.at_entry(|it| {
            let (record, zero) = (it.b.stack_slot(8 * words.len() as u32), it.int(0));
            it.store_words(&Parts::from_elem(zero, words.len()), record.into());
            record
        });
        let old_base = self.record_word(record, Record::BASE);
        let mut is_stale = self.b.icmp_imm(IntCond::Eq, old_base, 0);
        for (position, dimension) in view.dimensions.iter().enumerate() {
            if self.b.constant(dimension.size).is_none() {
                let old_size = self.record_word(record, Record::size(position));
                let differs = self.b.icmp(IntCond::Ne, old_size, dimension.size);
                is_stale = self.b.or(is_stale, differs);
            }
        }
        let (renew, ready) = (self.b.new_block(&[]), self.b.new_block(&[]));
        self.b.set_cold(renew);
        self.b.branch(is_stale, (renew, &[]), (ready, &[]));
        self.b.switch_to(renew);
        self.store_words(&words, record.into());
        let request = self.pin(request);
        self.try_helper(allocation::reallocate as _, &[record, request, self.frame(), old_base]);
        self.b.jump(ready, &[]);
        self.b.switch_to(ready);
        (view.base, view.extent) = (self.record_word(record, Record::BASE), self.record_word(record, Record::EXTENT));
        self.local.owns_memory = true;
    }

    fn record_word(&mut self, record: Value, position: usize) -> Value {
        self.b.load(Type::I64, Address::new(record).offset(8 * position as i64))
    }

    pub(super) fn deallocation(&mut self, op: ir::Op) {
        let memref = self.module.operand(op, 0);
        if let Some(trial) = &mut self.local.trial {
            trial.shares_memory |= !trial.allocations.contains(&memref);
        }
        self.free(self.parts(memref)[0]);
    }

    pub(super) fn free(&mut self, base: Value) {
        self.try_helper(allocation::free as _, &[base]);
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
