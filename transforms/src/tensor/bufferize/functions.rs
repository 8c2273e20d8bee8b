//! Functions and calls. Callees are rewritten before their callers, so that a call knows which arguments get written
//! and which come back as results.

use hashbrown::{HashMap, HashSet};
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::{Op, Traits, Type, Use, Value};

use super::control::Passing;
use super::storage::{Place, Storage, Tenure};
use super::{Bufferizer, Outcome, ParameterLayout, touches_tensors};

/// What a function does with the buffers of its tensors. A function without one writes none and returns fresh ones.
#[derive(Clone)]
pub(super) struct Convention {
    /// For each parameter, whether it is overwritten.
    written: Vec<bool>,
    /// For each result, the parameter that it is.
    pub(super) returned: Vec<Option<usize>>,
}

impl Bufferizer<'_, '_> {
    pub(super) fn rewrite_functions(&mut self) -> Outcome {
        let top: Vec<Op> = self.cx.child_blocks(self.scope).flat_map(|block| self.cx.ops(block)).collect();
        let is_outside = |op: Op| !self.cx.has_traits(op, Traits::ISOLATED);
        let mut outside = top.iter().filter(|&&op| is_outside(op)).flat_map(|&op| self.cx.walk(op));
        if let Some(op) = outside.find(|&op| touches_tensors(self.cx, op)) {
            return Err(self.cx.unsupported(op, "uses a tensor outside any function, and cannot be bufferized"));
        }
        drop(outside);
        let funcs: Vec<Func> = top.iter().filter_map(|&op| Func::new(self.cx, op)).collect();
        // A call that is rewritten before its callee, or that does not name it, can count on no convention.
        let (mut callees, mut mentioned, mut plain) = (HashMap::<Op, Vec<Op>>::new(), HashSet::new(), HashSet::new());
        for func in &funcs {
            for op in self.cx.walk(func.op()) {
                let Some(callee) = self.callee(op) else { continue };
                mentioned.insert(callee.op());
                plain.extend((self.cx.kind(op) == func::CONSTANT).then_some(callee.op()));
                callees.entry(func.op()).or_default().push(callee.op());
            }
        }
        let order = callees_first(&funcs, callees, &mut plain);
        for &func in &funcs {
            let signature = func.signature(self.cx).clone();
            let layout = if mentioned.contains(&func.op()) {
                ParameterLayout::ContiguousRows
            } else {
                ParameterLayout::Identity
            };
            let inputs = self.convert_all(&signature.inputs, self.options.layout.unwrap_or(layout));
            let results = self.convert_all(&signature.results, ParameterLayout::Identity);
            func.set_signature(self.cx, &inputs, &results);
        }
        for func in order.into_iter().filter_map(|op| Func::new(self.cx, op)).collect::<Vec<_>>() {
            // A host expects a tensor that it passes to keep its value.
            let may_write = !self.cx.is_public(func.op());
            self.rewrite_function(func, plain.contains(&func.op()), may_write)?;
        }
        Ok(())
    }

    pub(super) fn convention_of_call(&self, call: Op) -> Option<&Convention> {
        self.conventions.get(&self.callee(call)?.op())
    }

    pub(super) fn rewrite_call(&mut self, op: Op) -> Outcome {
        let mut operands = self.cx.operands(op).to_vec();
        let (callee, first) = match self.callee(op) {
            Some(callee) => (callee.ty(self.cx), 0),
            None => (self.cx.ty(operands[0]), 1),
        };
        let signature = self.cx.as_function(callee).cloned().ok_or_else(|| self.cx.invalid(op, "needs a function"))?;
        let convention = self.convention_of_call(op).cloned();
        let mut places = HashMap::new();
        for (index, &ty) in (first..).zip(&signature.inputs) {
            let (tensor, used) = (operands[index], Use { op, index });
            if !self.is_tensor(tensor) {
                continue;
            }
            let place = if !self.fits(self.read(tensor), ty) {
                self.explain_copy(used, "the callee needs another layout");
                self.duplicate(op, tensor)?
            } else if convention.as_ref().is_some_and(|convention| convention.written[index]) {
                self.writable(used, None)?
            } else {
                self.storage.home(tensor).0
            };
            let memref = self.cast_for(self.storage.memref(place), tensor);
            operands[index] = self.cast(memref, ty);
            places.insert(index, place);
        }
        let call = self.cx.create_like(op, &operands, &signature.results);
        for (position, result) in self.cx.results(op).to_vec().into_iter().enumerate() {
            let value = self.cx.results(call)[position];
            match convention.as_ref().and_then(|convention| convention.returned[position]) {
                Some(parameter) => self.settle(result, places[&parameter]),
                None if self.is_tensor(result) => {
                    let place = self.storage.add_buffer(value, Tenure::Owned);
                    self.settle(result, place);
                }
                None => self.cx.replace_uses(result, value),
            }
        }
        self.cx.erase(op);
        Ok(())
    }

    fn callee(&self, op: Op) -> Option<Func> {
        Func::new(self.cx, self.symbols.get(func::callee(self.cx, op)?)?)
    }

    fn rewrite_function(&mut self, func: Func, is_plain: bool, may_write: bool) -> Outcome {
        let Some(entry) = func.entry(self.cx) else { return Ok(()) };
        self.convert_function_values(func.op());
        let (parameters, signature) = (self.cx.arguments(entry).to_vec(), func.signature(self.cx).clone());
        if self.tensors_among(&parameters).is_empty() && !self.cx.walk(func.op()).any(|op| touches_tensors(self.cx, op))
        {
            return Ok(());
        }
        let terminator = self.cx.terminator(entry);
        let is_plain =
            is_plain || self.cx.kind(terminator) != func::RETURN || self.cx.blocks(func.region(self.cx)).len() > 1;
        self.storage = Storage::default();
        self.find_origins(func.op());
        self.storage.open_scope(true);
        self.cx.at_start(entry);
        let mut places: Vec<Option<Place>> = Vec::new();
        for (position, (parameter, &ty)) in parameters.into_iter().zip(&signature.inputs).enumerate() {
            let flag = func.argument_attribute(self.cx, position, "bufferization.writable");
            let is_writable = flag.and_then(|flag| self.cx.as_integer(flag)).map_or(may_write, |flag| flag != 0);
            let tenure = if is_writable && !is_plain { Tenure::Writable } else { Tenure::ReadOnly };
            places.push(self.is_tensor(parameter).then(|| self.retype(parameter, ty, tenure)));
        }
        if is_plain {
            return self.rewrite_graph(func.region(self.cx));
        }
        self.rewrite_body(entry)?;

        let (mut results, mut returned) = (signature.results, Vec::new());
        for (index, result) in results.iter_mut().enumerate() {
            let value = self.cx.operand(terminator, index);
            let home = self.is_tensor(value).then(|| self.storage.home(value).0);
            let parameter = home.and_then(|home| places.iter().position(|&place| place == Some(home)));
            if let Some(home) = home.filter(|_| parameter.is_some()) {
                let memref = self.storage.memref(home);
                self.cx.set_operand(terminator, index, memref);
                *result = self.cx.ty(memref);
            }
            returned.push(parameter);
        }
        let (passing, owned): (Vec<Passing>, _) =
            (self.owning(self.cx.operands(terminator)), self.storage.close_scope());
        self.leave(terminator, 0, &passing, owned)?;
        func.set_signature(self.cx, &signature.inputs, &results);
        let written = places.iter().map(|place| place.is_some_and(|place| self.storage.buffer(place).is_written));
        self.conventions.insert(func.op(), Convention { written: written.collect(), returned });
        Ok(())
    }

    /// Converts the values in `func` that are themselves functions of tensors.
    fn convert_function_values(&mut self, func: Op) {
        let arguments = |op| self.cx.child_blocks(op).flat_map(|block| self.cx.arguments(block));
        let values = self.cx.walk(func).flat_map(|op| self.cx.results(op).iter().chain(arguments(op))).copied();
        for value in values.filter(|&value| self.cx.as_function(self.cx.ty(value)).is_some()).collect::<Vec<Value>>() {
            let ty = self.convert_all(&[self.cx.ty(value)], ParameterLayout::Identity)[0];
            self.cx.set_type(value, ty);
        }
    }

    fn convert_all(&mut self, types: &[Type], layout: ParameterLayout) -> Vec<Type> {
        let convert = |&ty: &Type| match self.cx.as_function(ty).cloned() {
            Some(function) => {
                let inputs =
                    self.convert_all(&function.inputs, self.options.layout.unwrap_or(ParameterLayout::ContiguousRows));
                let results = self.convert_all(&function.results, ParameterLayout::Identity);
                self.cx.function_type(&inputs, &results)
            }
            None if self.cx.is_tensor(ty) => self.memref_type(ty, layout),
            None => ty,
        };
        types.iter().map(convert).collect()
    }
}

/// `funcs`, each after those that it calls. Where a cycle makes that impossible, the callee joins `late`.
fn callees_first(funcs: &[Func], mut callees: HashMap<Op, Vec<Op>>, late: &mut HashSet<Op>) -> Vec<Op> {
    let (mut order, mut is_done) = (Vec::new(), HashMap::new());
    for func in funcs {
        let mut path = Vec::from_iter(is_done.try_insert(func.op(), false).is_ok().then_some(func.op()));
        while let Some(&caller) = path.last() {
            let Some(callee) = callees.get_mut(&caller).and_then(Vec::pop) else {
                is_done.insert(caller, true);
                order.extend(path.pop());
                continue;
            };
            match is_done.try_insert(callee, false) {
                Ok(_) => path.push(callee),
                Err(known) => late.extend((!known.entry.get()).then_some(callee)),
            }
        }
    }
    order
}
