//! One walk over the functions that the public ones can reach, for all that lowering has to know in advance.

use std::sync::Arc;

use hashbrown::HashMap;
use tightloop_interfaces::HostFunctions;
use tightloop_interfaces::internal::{HostFunction, attribute};
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::dialect::{arith, memref, vector};
use tightloop_ir::internal::SideTable;
use tightloop_ir::{Diagnostic, Module, Op, SymbolTable, Type, TypeKind, Value};

use super::types::{MAX_LANES, MemrefRepr, Numbers, Repr};
use crate::checks::Writes;
use crate::lir::FunctionId;
use crate::runtime::Record;

/// Every program takes unranked arguments of up to this rank.
const LEAST_UNRANKED_ROOM: usize = 8;

pub(crate) struct Survey {
    /// Public functions first. A position here is the function's [`FunctionId`].
    pub(crate) functions: Vec<Func>,
    pub(crate) public_count: usize,
    ids: HashMap<Op, FunctionId>,
    /// The function or global that each op names.
    symbols: HashMap<Op, Op>,
    /// What each declaration stands for.
    hosts: HashMap<Op, Arc<HostFunction>>,
    reprs: SideTable<Type, Repr>,
    /// The ops that may print or call the host, or that hold one that may.
    has_output: SideTable<Op, bool>,
    /// For each function, the width of the lanes that most of its masks are taken to come from.
    pub(super) mask_lane_bits: Vec<u32>,
    pub(crate) writes: Writes,
    /// The number of dimensions that the record of an unranked memref has room for.
    pub(crate) unranked_room: usize,
    pub(crate) has_calls: bool,
    /// Whether the program can see how its memory is aligned.
    pub(super) takes_addresses: bool,
    pub(crate) writes_globals: bool,
}

struct Surveyor<'a> {
    module: &'a Module,
    host_functions: &'a HostFunctions,
    allows_pointers: bool,
    table: Option<SymbolTable>,
    uses_of_globals: Vec<Value>,
    survey: Survey,
}

impl Survey {
    pub(super) fn new(
        module: &Module,
        host_functions: &HostFunctions,
        allows_pointers: bool,
    ) -> Result<Self, Diagnostic> {
        let survey = Survey {
            functions: Vec::new(),
            public_count: 0,
            ids: HashMap::new(),
            symbols: HashMap::new(),
            hosts: HashMap::new(),
            reprs: SideTable::default(),
            has_output: SideTable::default(),
            mask_lane_bits: Vec::new(),
            writes: Writes::default(),
            unranked_room: LEAST_UNRANKED_ROOM,
            has_calls: false,
            takes_addresses: false,
            writes_globals: false,
        };
        let mut surveyor =
            Surveyor { module, host_functions, allows_pointers, table: None, uses_of_globals: Vec::new(), survey };
        for function in Func::all(module).filter(|it| it.entry(module).is_some() && module.is_public(it.op())) {
            surveyor.reach(function);
        }
        surveyor.survey.public_count = surveyor.survey.functions.len();
        (0..surveyor.survey.public_count).for_each(|position| surveyor.reach_shape_function(position));
        while let Some(&function) = surveyor.survey.functions.get(surveyor.survey.mask_lane_bits.len()) {
            surveyor.function(function)?;
        }
        let Surveyor { mut survey, uses_of_globals, .. } = surveyor;
        survey.writes.solve(module, &survey.functions[..survey.public_count]);
        survey.writes_globals = uses_of_globals.iter().any(|&global| survey.writes.is_written(global));
        Ok(survey)
    }

    pub(crate) fn repr(&self, ty: Type) -> &Repr {
        &self.reprs[ty]
    }

    pub(crate) fn id(&self, function: Op) -> FunctionId {
        self.ids[&function]
    }

    pub(super) fn symbol(&self, user: Op) -> Op {
        self.symbols[&user]
    }

    pub(super) fn host(&self, declaration: Op) -> Option<&Arc<HostFunction>> {
        self.hosts.get(&declaration)
    }

    pub(super) fn has_output(&self, op: Op) -> bool {
        self.has_output[op]
    }

    /// The number of words in the record of a memref.
    pub(crate) fn record_words(&self, memref: &MemrefRepr) -> usize {
        if memref.fields.is_empty() { Record::size(self.unranked_room) } else { memref.fields.len() }
    }

    /// The number of words that a value takes in a frame.
    pub(crate) fn frame_words(&self, ty: Type) -> usize {
        match self.repr(ty) {
            Repr::Unused | Repr::Function => 1,
            Repr::Numbers(numbers) => numbers.bytes().div_ceil(8),
            Repr::Memref(memref) => self.record_words(memref),
            Repr::Aggregate(members) => members.iter().map(|member| member.bytes().div_ceil(8)).sum(),
        }
    }
}

impl Surveyor<'_> {
    fn reach(&mut self, function: Func) {
        let Survey { functions, ids, .. } = &mut self.survey;
        ids.entry(function.op()).or_insert_with(|| {
            functions.push(function);
            FunctionId(functions.len() as u32 - 1)
        });
    }

    /// The entry reports an attribute that names no such function.
    fn reach_shape_function(&mut self, position: usize) {
        let (module, op) = (self.module, self.survey.functions[position].op());
        let Some(name) = module.attribute(op, attribute::SHAPES) else { return };
        let shapes = self.resolve(op, module.as_symbol(name)).ok().and_then(|symbol| Func::new(module, symbol));
        if let Some(shapes) = shapes.filter(|shapes| shapes.entry(module).is_some()) {
            self.reach(shapes);
        }
    }

    fn function(&mut self, function: Func) -> Result<(), Diagnostic> {
        let module = self.module;
        let signature = function.signature(module);
        signature.inputs.iter().chain(&signature.results).try_for_each(|&ty| self.note_type(function.op(), ty))?;
        let (mut compared_bits, mut any_bits) = (0, 8);
        for op in module.walk(function.op()) {
            for &result in module.results(op) {
                self.note_type(op, module.ty(result))?;
                any_bits = any_bits.max(self.vector_lane_bits(result));
            }
            for block in module.child_blocks(op) {
                module.arguments(block).iter().try_for_each(|&argument| self.note_type(op, module.ty(argument)))?;
            }
            match module.kind(op) {
                func::CALL | func::CONSTANT => self.note_callee(op)?,
                memref::GET_GLOBAL => {
                    self.resolve(op, module.property(op, "name").and_then(|name| module.as_symbol(name)))?;
                    self.uses_of_globals.push(module.result(op));
                }
                arith::CMPI | arith::CMPF => {
                    compared_bits = compared_bits.max(self.vector_lane_bits(module.operand(op, 0)));
                }
                memref::EXTRACT_ALIGNED_POINTER_AS_INDEX => self.survey.takes_addresses = true,
                memref::CAST => {
                    let ranks = [module.operand(op, 0), module.result(op)].map(|it| module.shape(module.ty(it)));
                    let rank = ranks.into_iter().flatten().map(<[i64]>::len).max().unwrap_or(0);
                    self.survey.unranked_room = self.survey.unranked_room.max(rank);
                }
                _ => {}
            }
            if matches!(module.kind(op), func::CALL | func::CALL_INDIRECT | vector::PRINT) {
                self.survey.has_calls = true;
                for outer in module.ancestors(op) {
                    if std::mem::replace(&mut self.survey.has_output[outer], true) {
                        break;
                    }
                }
            }
            let takes_memref = module.operands(op).iter().any(|&operand| module.is_memref(module.ty(operand)));
            if takes_memref && module.kind(op) != func::CALL {
                self.survey.writes.note_op(module, function, op);
            }
        }
        self.survey.mask_lane_bits.push(if compared_bits > 0 { compared_bits } else { any_bits });
        Ok(())
    }

    /// Zero for anything but a vector.
    fn vector_lane_bits(&self, value: Value) -> u32 {
        match self.survey.repr(self.module.ty(value)) {
            Repr::Numbers(Numbers { format, lanes: 2.. }) => format.bytes() as u32 * 8,
            _ => 0,
        }
    }

    fn note_type(&mut self, op: Op, ty: Type) -> Result<(), Diagnostic> {
        let module = self.module;
        if matches!(self.survey.repr(ty), Repr::Unused) {
            self.survey.reprs[ty] = Repr::of(module, ty, self.allows_pointers).ok_or_else(|| {
                let advice = match module.type_kind(ty) {
                    _ if Repr::of(module, ty, true).is_some() => ", except in unchecked code",
                    TypeKind::Tensor(_) | TypeKind::UnrankedTensor(_) => " until it is bufferized",
                    TypeKind::Vector(vector) if vector.lanes() > MAX_LANES => &format!(" past {MAX_LANES} lanes"),
                    _ => "",
                };
                module
                    .unsupported(op, format!("uses the type {}, which is unsupported{advice}", module.display_type(ty)))
            })?;
        }
        Ok(())
    }

    fn note_callee(&mut self, op: Op) -> Result<(), Diagnostic> {
        let module = self.module;
        let symbol = self.resolve(op, func::callee(module, op))?;
        let callee = Func::new(module, symbol).ok_or_else(|| module.invalid(op, "needs the name of a function"))?;
        if callee.entry(module).is_none() && !self.survey.hosts.contains_key(&symbol) {
            self.survey.hosts.insert(symbol, self.host_functions.resolve(module, callee)?);
        }
        if module.kind(op) == func::CONSTANT {
            self.survey.writes.note_address_taken(module, callee);
        } else if let Some(host) = self.survey.hosts.get(&symbol) {
            self.survey.writes.note_host_call(module, op, host);
            return Ok(());
        } else {
            self.survey.writes.note_call(module, op, callee);
        }
        self.reach(callee);
        Ok(())
    }

    fn resolve(&mut self, op: Op, name: Option<&str>) -> Result<Op, Diagnostic> {
        let module = self.module;
        let table = self.table.get_or_insert_with(|| SymbolTable::new(module, module.root()));
        let symbol = name.and_then(|name| table.get(name));
        let symbol = symbol.ok_or_else(|| module.unsupported(op, "names a symbol that is not at the top level"))?;
        self.survey.symbols.insert(op, symbol);
        Ok(symbol)
    }
}
