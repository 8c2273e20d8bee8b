//! The module and its records: what each op, value, block and region is. For their order see `layout`;
//! for operands see `uses`.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::dialect::builtin;
use crate::entity::{Arena, Entity};
use crate::intern::{Interner, Name};
use crate::types::CONSTANT_TYPES;
use crate::uses::{Operands, Run, Slot};
use crate::{Attr, AttrKind, Block, Location, NewOp, Op, OpKind, Region, Registry, Traits, Type, TypeKind, Value};

/// A program: a `builtin.module` op, and the storage of everything in it.
///
/// Methods that take a handle may panic or answer for something else if the handle is from another module.
#[derive(Clone)]
pub struct Module {
    pub(crate) registry: Arc<Registry>,
    pub(crate) root: Op,
    pub(crate) ops: Arena<Op, OpData>,
    pub(crate) values: Arena<Value, ValueData>,
    pub(crate) blocks: Arena<Block, BlockData>,
    pub(crate) regions: Arena<Region, RegionData>,
    pub(crate) operands: Operands,
    pub(crate) types: Interner<Type, TypeKind>,
    pub(crate) attrs: Interner<Attr, AttrKind>,
    pub(crate) names: Interner<Name, Box<str>>,
    pub(crate) resources: Resources,
}

pub(crate) type NamedAttrs = SmallVec<[(Name, Attr); 2]>;

/// The property that splits the operands of an op with several groups of them.
pub(crate) const SEGMENTS: &str = "operandSegmentSizes";

#[derive(Clone)]
pub(crate) struct OpData {
    pub(crate) kind: OpKind,
    pub(crate) operands: Run,
    pub(crate) results: SmallVec<[Value; 4]>,
    pub(crate) regions: SmallVec<[Region; 4]>,
    pub(crate) successors: SmallVec<[Block; 4]>,
    /// Sorted by name, as are `attributes`, so that equal ops have equal lists.
    pub(crate) properties: NamedAttrs,
    pub(crate) attributes: NamedAttrs,
    pub(crate) location: Location,
    pub(crate) block: Option<Block>,
    pub(crate) previous: Option<Op>,
    pub(crate) next: Option<Op>,
    /// Grows along the block, with gaps.
    pub(crate) order: u64,
    pub(crate) erased: bool,
}

#[derive(Clone)]
pub(crate) struct ValueData {
    pub(crate) ty: Type,
    pub(crate) definition: Definition,
    pub(crate) first_use: Option<Slot>,
}

#[derive(Clone, Default)]
pub(crate) struct BlockData {
    pub(crate) arguments: SmallVec<[Value; 4]>,
    pub(crate) region: Option<Region>,
    pub(crate) first: Option<Op>,
    pub(crate) last: Option<Op>,
}

#[derive(Clone, Default)]
pub(crate) struct RegionData {
    pub(crate) blocks: SmallVec<[Block; 4]>,
    pub(crate) owner: Option<Op>,
}

/// What a module keeps of its file's metadata, in order to print it again.
#[derive(Clone, Default)]
pub(crate) struct Resources {
    pub(crate) groups: Vec<ResourceGroup>,
    /// For the elements that were taken from a resource, the `dense_resource<...>` that named it.
    pub(crate) sources: HashMap<Attr, Attr>,
}

#[derive(Clone)]
pub(crate) struct ResourceGroup {
    pub(crate) section: &'static str,
    pub(crate) owner: String,
    /// Each key, and the text of its value.
    pub(crate) entries: Vec<(String, Arc<String>)>,
}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// The result of an op, at this position.
    Result(Op, usize),
    /// The argument of a block, at this position.
    Argument(Block, usize),
}

impl Default for Module {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("ops", &self.ops.len()).finish_non_exhaustive()
    }
}

impl Module {
    /// An empty module that knows the built-in ops.
    pub fn new() -> Self {
        Self::with_registry(Arc::default())
    }

    /// An empty module that knows the ops of `registry`.
    pub fn with_registry(registry: Arc<Registry>) -> Self {
        let mut module = Self {
            registry,
            root: Op::at(0),
            ops: Arena::with_capacity(128),
            values: Arena::with_capacity(128),
            blocks: Arena::with_capacity(16),
            regions: Arena::with_capacity(16),
            operands: Operands::with_capacity(256),
            types: Interner::new(),
            attrs: Interner::new(),
            names: Interner::new(),
            resources: Resources::default(),
        };
        for kind in CONSTANT_TYPES {
            module.types.intern(kind.clone());
        }
        module.root = module.new_op(NewOp::new(builtin::MODULE).regions(1), Location::UNKNOWN);
        let body = module.new_block(&[]);
        module.append_block(module.regions(module.root)[0], body);
        module
    }

    /// The ops that this module knows.
    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    /// Adds an op to those that this module knows, and to no other's.
    #[doc(hidden)]
    pub fn define(&mut self, def: crate::OpDef) -> Result<OpKind, crate::Diagnostic> {
        Arc::make_mut(&mut self.registry).define(def)
    }

    /// Goes back to `registry`, the one from before [`Self::define`]. No op of the kinds since may be left.
    #[doc(hidden)]
    pub fn forget_definitions(&mut self, registry: Arc<Registry>) {
        self.registry = registry;
    }

    /// The outermost op, a `builtin.module`.
    pub fn root(&self) -> Op {
        self.root
    }

    /// The block that holds the functions and globals.
    pub fn top_level(&self) -> Block {
        self.body(self.root, 0)
    }

    /// The kind with this name; for a name that nobody defined, an unregistered kind with no traits.
    pub fn kind_named(&mut self, name: &str) -> OpKind {
        let known = self.registry.lookup(name);
        known.unwrap_or_else(|| OpKind(OpKind::FIRST_UNREGISTERED + self.names.intern_str(name).index() as u32))
    }

    /// The name of `kind`, with its dialect.
    pub fn kind_name(&self, kind: OpKind) -> &str {
        match self.registry.def(kind) {
            Some(def) => def.name(),
            None => &self.names[Name::at(kind.0.wrapping_sub(OpKind::FIRST_UNREGISTERED) as usize)],
        }
    }
}

/// Ops.
impl Module {
    /// The kind of `op`.
    #[inline]
    pub fn kind(&self, op: Op) -> OpKind {
        self.ops[op].kind
    }

    /// The name of `op`, with its dialect.
    pub fn name(&self, op: Op) -> &str {
        self.kind_name(self.kind(op))
    }

    /// Whether the kind of `op` has all of `traits`.
    #[inline]
    pub fn has_traits(&self, op: Op, traits: Traits) -> bool {
        self.registry.def(self.kind(op)).is_some_and(|def| def.traits().contains(traits))
    }

    /// Whether `op` was erased. Handles are never reused, so a worklist can hold on to one and ask.
    #[inline]
    pub fn is_erased(&self, op: Op) -> bool {
        self.ops[op].erased
    }

    /// The values that `op` defines.
    #[inline]
    pub fn results(&self, op: Op) -> &[Value] {
        &self.ops[op].results
    }

    /// The first result. Panics if there is none.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        self.results(op)[0]
    }

    /// The regions that `op` holds.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        &self.ops[op].regions
    }

    /// The entry block of the region at position `region`. Panics if there is none.
    #[inline]
    pub fn body(&self, op: Op, region: usize) -> Block {
        self.blocks(self.regions(op)[region])[0]
    }

    /// The blocks that `op` may branch to. The values that it passes them are among its operands.
    #[inline]
    pub fn successors(&self, op: Op) -> &[Block] {
        &self.ops[op].successors
    }

    /// A property: an attribute that is part of the op's definition, under the name that it has in MLIR's generic
    /// form. One that has its default value, such as `fastmath<none>`, is absent.
    #[inline]
    pub fn property(&self, op: Op, name: &str) -> Option<Attr> {
        self.find_named(&self.ops[op].properties, name)
    }

    /// The properties of `op`, sorted by name.
    pub fn properties(&self, op: Op) -> impl ExactSizeIterator<Item = (&str, Attr)> + Clone {
        self.ops[op].properties.iter().map(|&(name, attr)| (&*self.names[name], attr))
    }

    /// A discardable attribute: one that anybody may attach to any op.
    #[inline]
    pub fn attribute(&self, op: Op, name: &str) -> Option<Attr> {
        self.find_named(&self.ops[op].attributes, name)
    }

    /// The discardable attributes of `op`, sorted by name.
    pub fn attributes(&self, op: Op) -> impl ExactSizeIterator<Item = (&str, Attr)> + Clone {
        self.ops[op].attributes.iter().map(|&(name, attr)| (&*self.names[name], attr))
    }

    /// The positions of one group of operands, by the op's `operandSegmentSizes`. Empty if there is no such group.
    pub fn segment_range(&self, op: Op, group: usize) -> Range<usize> {
        let sizes = self.property(op, SEGMENTS).and_then(|sizes| self.as_integers(sizes)).unwrap_or(&[]);
        let count = self.operands(op).len();
        let start = |group| sizes.iter().take(group).fold(0, |sum, &size| count.min(sum + count.min(size as usize)));
        start(group)..start(group + 1)
    }

    /// One group of operands, by the op's `operandSegmentSizes`.
    pub fn segment(&self, op: Op, group: usize) -> &[Value] {
        &self.operands(op)[self.segment_range(op, group)]
    }

    #[inline]
    fn find_named(&self, list: &NamedAttrs, name: &str) -> Option<Attr> {
        list.iter().find(|entry| &*self.names[entry.0] == name).map(|entry| entry.1)
    }

    /// Sets or removes an entry of the list that `list` picks, keeping it sorted.
    pub(crate) fn set_named(&mut self, op: Op, list: fn(&mut OpData) -> &mut NamedAttrs, name: &str, to: Option<Attr>) {
        let list = list(&mut self.ops[op]);
        match (list.binary_search_by(|entry| (*self.names[entry.0]).cmp(name)), to) {
            (Ok(at), Some(attr)) => list[at].1 = attr,
            (Ok(at), None) => drop(list.remove(at)),
            (Err(at), Some(attr)) => list.insert(at, (self.names.intern_str(name), attr)),
            (Err(_), None) => {}
        }
    }
}

/// Values and blocks.
impl Module {
    /// The type of `value`.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The type of each of `values`.
    pub fn types_of(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Where `value` comes from.
    #[inline]
    pub fn definition(&self, value: Value) -> Definition {
        self.values[value].definition
    }

    /// The op that `value` is a result of.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let Definition::Result(op, _) = self.definition(value) { Some(op) } else { None }
    }

    /// The op that `value` is a result of, if it is of this kind.
    #[inline]
    pub fn defined_by(&self, value: Value, kind: OpKind) -> Option<Op> {
        self.defining_op(value).filter(|&op| self.kind(op) == kind)
    }

    /// The arguments of `block`.
    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.blocks[block].arguments
    }

    pub(crate) fn new_value(&mut self, ty: Type, definition: Definition) -> Value {
        self.values.alloc(ValueData { ty, definition, first_use: None })
    }

    /// A block that is in no region yet.
    pub(crate) fn new_block(&mut self, arguments: &[Type]) -> Block {
        let block = self.blocks.alloc(BlockData::default());
        for &ty in arguments {
            self.push_argument(block, ty);
        }
        block
    }

    pub(crate) fn push_argument(&mut self, block: Block, ty: Type) -> Value {
        let value = self.new_value(ty, Definition::Argument(block, self.arguments(block).len()));
        self.blocks[block].arguments.push(value);
        value
    }

    pub(crate) fn push_result(&mut self, op: Op, ty: Type) -> Value {
        let value = self.new_value(ty, Definition::Result(op, self.results(op).len()));
        self.ops[op].results.push(value);
        value
    }

    /// A region that belongs to no op yet.
    pub(crate) fn new_region(&mut self) -> Region {
        self.regions.alloc(RegionData::default())
    }

    pub(crate) fn push_region(&mut self, op: Op, region: Region) {
        self.regions[region].owner = Some(op);
        self.ops[op].regions.push(region);
    }
}

const _: () = {
    const fn is_shareable<T: Send + Sync>() {}
    is_shareable::<Module>();
};
