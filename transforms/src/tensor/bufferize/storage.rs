//! Which memory each tensor lives in, who frees it, and whether a write to it could be seen.

use std::iter;

use hashbrown::HashMap;
use tightloop_interfaces::{Subset, SubsetExtraction, SubsetInsertion};
use tightloop_ir::dialect::{affine, scf, tensor};
use tightloop_ir::{Module, Op, Use, Value};

/// How many tensors and uses one decision looks at before it gives up and copies, which keeps the time linear.
const MOST_STEPS: usize = 512;

/// How deep views of views may go before a write copies, for the same reason.
const MOST_VIEWS: usize = 32;
const TOO_DEEP: &str = "its buffer has too many views of views to compare";

/// A buffer, or a view of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Place(usize);

struct PlaceData {
    memref: Value,
    buffer: usize,
    /// What this is a view of and, unless it is a reshaped whole, which part.
    parent: Option<(Place, Option<Subset>)>,
}

pub(super) struct Buffer {
    /// The whole of it.
    pub(super) place: Place,
    /// The repeating region in which it may be written, if any.
    writable_in: Option<usize>,
    /// The scope that must free it or hand it on.
    owner: Option<usize>,
    /// Whether a memref that the program holds refers to it.
    pub(super) is_exposed: bool,
    /// Whether it holds no value yet, so that a copy need copy nothing.
    pub(super) is_blank: bool,
    pub(super) is_written: bool,
    /// Whether it is an output of an `scf.forall`, all of which outlives the iteration.
    pub(super) is_shared: bool,
    /// The tensors that live in it; some may be dead.
    tenants: Vec<Value>,
}

/// How a buffer comes to be at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Tenure {
    ReadOnly,
    Writable,
    /// Writable, and to be freed by the current scope.
    Owned,
}

/// A block that is being rewritten.
struct Scope {
    id: usize,
    /// The `id` of the innermost scope that may repeat.
    level: usize,
    owned: Vec<usize>,
    borrowed: Vec<(Place, bool)>,
}

/// The storage of the tensors of one function.
#[derive(Default)]
pub(super) struct Storage {
    places: Vec<PlaceData>,
    buffers: Vec<Buffer>,
    /// The place of each tensor, and its memref, which may be a cast of that of the place.
    homes: HashMap<Value, (Place, Value)>,
    scopes: Vec<Scope>,
    scopes_opened: usize,
}

/// Scopes and ownership.
impl Storage {
    pub(super) fn open_scope(&mut self, repeats: bool) {
        self.scopes_opened += 1;
        let level = self.scopes.last().filter(|_| !repeats).map_or(self.scopes_opened, |outer| outer.level);
        self.scopes.push(Scope { id: self.scopes_opened, level, owned: Vec::new(), borrowed: Vec::new() });
    }

    /// Ends the current scope, and returns the buffers that it still owns.
    pub(super) fn close_scope(&mut self) -> Vec<Place> {
        let scope = self.scopes.pop().expect("a scope is open");
        let owned = scope.owned.into_iter().map(|buffer| &self.buffers[buffer]);
        owned.filter(|buffer| buffer.owner == Some(scope.id)).map(|buffer| buffer.place).collect()
    }

    pub(super) fn is_owned_here(&self, place: Place) -> bool {
        self.buffer(place).owner == Some(self.scope().id)
    }

    /// Whether `place` is all of a buffer that the current scope may give to another owner.
    pub(super) fn can_give_away(&self, place: Place) -> bool {
        self.is_owned_here(place) && self.buffer(place).place == place && !self.buffer(place).is_exposed
    }

    pub(super) fn disown(&mut self, place: Place) {
        self.buffer_mut(place).owner = None;
    }

    /// The buffers that the current scope has from `to_tensor`, and whether that was `restrict`.
    pub(super) fn borrowed(&mut self) -> &mut Vec<(Place, bool)> {
        &mut self.scopes.last_mut().expect("a scope is open").borrowed
    }

    fn scope(&self) -> &Scope {
        self.scopes.last().expect("a scope is open")
    }
}

/// Places and their tenants.
impl Storage {
    pub(super) fn add_buffer(&mut self, memref: Value, tenure: Tenure) -> Place {
        let (place, buffer) = (Place(self.places.len()), self.buffers.len());
        let scope = self.scopes.last_mut().expect("a scope is open");
        scope.owned.extend((tenure == Tenure::Owned).then_some(buffer));
        self.places.push(PlaceData { memref, buffer, parent: None });
        self.buffers.push(Buffer {
            place,
            writable_in: (tenure != Tenure::ReadOnly).then_some(scope.level),
            owner: (tenure == Tenure::Owned).then_some(scope.id),
            is_exposed: false,
            is_blank: false,
            is_written: false,
            is_shared: false,
            tenants: Vec::new(),
        });
        place
    }

    pub(super) fn add_view(&mut self, memref: Value, parent: Place, part: Option<Subset>) -> Place {
        self.places.push(PlaceData { memref, buffer: self.places[parent.0].buffer, parent: Some((parent, part)) });
        Place(self.places.len() - 1)
    }

    pub(super) fn settle(&mut self, tensor: Value, place: Place, memref: Value) {
        self.homes.insert(tensor, (place, memref));
        self.buffer_mut(place).tenants.push(tensor);
    }

    pub(super) fn home(&self, tensor: Value) -> (Place, Value) {
        self.homes[&tensor]
    }

    pub(super) fn has_home(&self, tensor: Value) -> bool {
        self.homes.contains_key(&tensor)
    }

    pub(super) fn memref(&self, place: Place) -> Value {
        self.places[place.0].memref
    }

    pub(super) fn buffer(&self, place: Place) -> &Buffer {
        &self.buffers[self.places[place.0].buffer]
    }

    pub(super) fn buffer_mut(&mut self, place: Place) -> &mut Buffer {
        &mut self.buffers[self.places[place.0].buffer]
    }

    /// Whether `place` is the part `part` of `whole`.
    pub(super) fn is_part(&self, place: Place, whole: Place, part: &Subset) -> bool {
        matches!(&self.places[place.0].parent, Some((parent, Some(own))) if *parent == whole && own.is_equivalent(part))
    }

    /// Takes the tensors that are still used out of the buffer of `place`, and makes that read-only.
    pub(super) fn evict(&mut self, module: &Module, place: Place) -> Vec<Value> {
        let buffer = self.buffer_mut(place);
        buffer.writable_in = None;
        buffer.tenants.drain(..).filter(|&tensor| module.is_used(tensor)).collect()
    }

    /// Whether no tensor in the buffer of `place` is used any more.
    pub(super) fn is_vacant(&mut self, module: &Module, place: Place) -> bool {
        let tenants = &mut self.buffer_mut(place).tenants;
        while tenants.pop_if(|tensor| !module.is_used(*tensor)).is_some() {}
        tenants.is_empty()
    }
}

/// One step from a place to a view of it: the view, if it exists, and the part, if that is known.
type Step<'s> = (Option<Place>, Option<&'s Subset>);

/// Conflicts.
impl Storage {
    /// Why the tensor operand `target` cannot be overwritten, in `part` or else wholly, by its op. If the op
    /// `reads_first`, it may use that same tensor elsewhere too.
    pub(super) fn conflict(
        &mut self,
        module: &Module,
        target: Use,
        part: Option<&Subset>,
        reads_first: bool,
    ) -> Option<&'static str> {
        let written = module.operand(target.op, target.index);
        let (place, level) = (self.home(written).0, self.scope().level);
        let buffer = self.buffer_mut(place);
        match buffer.writable_in {
            _ if buffer.is_exposed => return Some("a memref refers to its buffer"),
            None => return Some("its buffer is read-only"),
            Some(own) if own != level => return Some("the next iteration needs its old contents"),
            Some(_) => {}
        }
        // The search gives up before it gets to more living tenants than this.
        let mut living = 0;
        while let Some(&tenant) = buffer.tenants.get(living).filter(|_| living < MOST_STEPS) {
            if module.is_used(tenant) {
                living += 1;
            } else {
                buffer.tenants.swap_remove(living);
            }
        }
        let Some(mut write) = self.path(place) else { return Some(TOO_DEEP) };
        write.extend(part.map(|part| (None, Some(part))));
        let mut search = Search { module, target, reads_first, steps: MOST_STEPS };
        let (buffer, mut is_published) = (self.buffer(place), false);
        for &tenant in &buffer.tenants {
            let Some(own) = self.path(self.home(tenant).0) else { return Some(TOO_DEEP) };
            let is_same =
                |(a, b): &(&Step<'_>, &Step<'_>)| a.0 == b.0 || a.1.zip(b.1).is_some_and(|(a, b)| a.is_equivalent(b));
            let common = own.iter().zip(&write).take_while(is_same).count();
            let is_hidden = match (own.get(common), write.get(common)) {
                (Some((_, Some(own))), Some((_, Some(part)))) if own.is_disjoint(part) => true,
                (None, Some((_, part))) => search.never_sees(tenant, *part),
                _ => search.never_sees(tenant, None),
            };
            if !is_hidden || !search.spend() {
                return Some("its old contents are still needed");
            }
            is_published |= own.is_empty()
                && write.first().and_then(|step| step.1).is_some_and(|part| publishes(module, tenant, part));
        }
        (buffer.is_shared && !is_published).then_some("other iterations share it")
    }

    /// The steps from the whole buffer to `place`, unless there are too many.
    fn path(&self, place: Place) -> Option<Vec<Step<'_>>> {
        let places = iter::successors(Some(place), |place| Some(self.places[place.0].parent.as_ref()?.0));
        let step = |place: Place| Some((Some(place), self.places[place.0].parent.as_ref()?.1.as_ref()));
        let mut path: Vec<Step<'_>> = places.filter_map(step).take(MOST_VIEWS + 1).collect();
        path.reverse();
        (path.len() <= MOST_VIEWS).then_some(path)
    }
}

/// Whether the iteration goes on to replace `part` of the shared output `tensor`.
fn publishes(module: &Module, tensor: Value, part: &Subset) -> bool {
    module.uses(tensor).take(MOST_STEPS).any(|used| {
        module.kind(used.op) == tensor::PARALLEL_INSERT_SLICE
            && used.index == 1
            && Subset::of_slice(module, used.op).is_some_and(|own| own.covers(part))
    })
}

/// A search through the uses that lie ahead of a write.
struct Search<'m> {
    module: &'m Module,
    target: Use,
    reads_first: bool,
    steps: usize,
}

impl Search<'_> {
    fn spend(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.steps > 0
    }

    /// Whether nothing will read `part` of `tensor`, or any of it if that is `None`.
    fn never_sees(&mut self, tensor: Value, part: Option<&Subset>) -> bool {
        let module = self.module;
        let written = module.operand(self.target.op, self.target.index);
        let mut pending = vec![tensor];
        while let Some(tensor) = pending.pop() {
            for used in module.uses(tensor) {
                let is_own =
                    used.op == self.target.op && (used == self.target || self.reads_first && tensor == written);
                if !self.spend() {
                    return false;
                }
                if is_own
                    || matches!(module.kind(used.op), tensor::DIM | tensor::RANK)
                    || are_exclusive(module, used.op, self.target.op)
                {
                    continue;
                }
                match part.map_or(Sight::Sees, |part| sight(module, used, part)) {
                    Sight::Sees => return false,
                    Sight::Blind => {}
                    Sight::PassesOn => pending.extend(module.results(used.op)),
                }
            }
        }
        true
    }
}

enum Sight {
    Sees,
    Blind,
    /// The op's result has the same contents there.
    PassesOn,
}

/// What the op of `used` learns of `part` of that operand.
fn sight(module: &Module, used: Use, part: &Subset) -> Sight {
    let op = used.op;
    if let Some(extraction) = module.interface::<dyn SubsetExtraction>(op) {
        let is_elsewhere = extraction.subset(module, op).is_some_and(|own| own.is_disjoint(part));
        return if is_elsewhere { Sight::Blind } else { Sight::Sees };
    }
    let replaced = match module.interface::<dyn SubsetInsertion>(op) {
        Some(insertion) if insertion.destination(module, op) == used.index => insertion.subset(module, op),
        None if module.kind(op) == tensor::PARALLEL_INSERT_SLICE && used.index == 1 => Subset::of_slice(module, op),
        _ => return Sight::Sees,
    };
    if replaced.is_some_and(|replaced| replaced.covers(part)) { Sight::Blind } else { Sight::PassesOn }
}

/// Whether `a` and `b` stand in different branches of one conditional.
fn are_exclusive(module: &Module, a: Op, b: Op) -> bool {
    module.parent_block(a) != module.parent_block(b)
        && module.ancestors(b).any(|b| {
            let is_choice = |&parent: &Op| matches!(module.kind(parent), scf::IF | scf::INDEX_SWITCH | affine::IF);
            module.parent_op(b).filter(is_choice).is_some_and(|choice| {
                let branch = module.ancestors(a).find(|&a| module.parent_op(a) == Some(choice));
                branch.is_some_and(|a| module.parent_block(a) != module.parent_block(b))
            })
        })
}
