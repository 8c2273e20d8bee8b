//! The rules of each op of the dialect.

use tightloop_ir::{DYNAMIC, Diagnostic, FunctionType, Module, Op, Type, Value};

use super::{Dialect, ORDER, PLACEMENT, SHAPE, Stage, written};

type Verdict = Result<(), Diagnostic>;

fn require(module: &Module, op: Op, holds: bool, rule: &str) -> Verdict {
    if holds { Ok(()) } else { Err(module.invalid(op, rule)) }
}

fn are_indices(module: &Module, values: &[Value]) -> bool {
    values.iter().all(|&value| module.ty(value) == Type::INDEX)
}

/// The type of `value`, if a stage defines it.
fn array_type(module: &Module, value: Value) -> Option<&FunctionType> {
    Dialect::of(module)?.stage(module, module.defining_op(value)?)?;
    module.as_function(module.ty(value)).filter(|function| function.results.len() == 1)
}

/// Whether `memref` has the rank and the elements of the array `value`.
fn can_hold(module: &Module, memref: Value, value: Value) -> bool {
    let types = module.as_memref(module.ty(memref)).zip(array_type(module, value));
    types.is_some_and(|(memref, array)| {
        memref.shape.len() == array.inputs.len() && [memref.element] == array.results[..]
    })
}

/// What both kinds of stage keep to.
fn stage(module: &Module, op: Op, sizes: &[Value]) -> Verdict {
    let stage = Stage(op);
    let shape = stage.list(module, SHAPE).ok_or_else(|| module.invalid(op, "needs a 'shape'"))?;
    let dynamic = shape.iter().filter(|&&size| size == DYNAMIC).count();
    require(module, op, shape.iter().all(|&size| size >= 0 || size == DYNAMIC), "needs sizes that are not negative")?;
    require(module, op, sizes.len() == dynamic && are_indices(module, sizes), "needs an index for each dynamic size")?;
    let mut order = stage.order(module);
    order.sort_unstable();
    let is_list = module.property(op, ORDER).is_none() || stage.list(module, ORDER).is_some();
    require(
        module,
        op,
        is_list && order.into_iter().eq(0..shape.len()),
        "needs an 'order' that has each dimension once",
    )?;
    let is_known = module.property(op, PLACEMENT).is_none() || stage.placement(module).is_some();
    require(module, op, is_known, "needs a 'placement' of \"inline\", \"whole\", \"rows\" or \"registers\"")?;
    let is_array = |&result: &Value| {
        let function = module.as_function(module.ty(result));
        function.is_some_and(|it| it.inputs == vec![Type::INDEX; shape.len()] && it.results.len() == 1)
    };
    require(module, op, module.results(op).iter().all(is_array), "needs results that map its indices to one element")
}

pub(super) fn map(module: &Module, op: Op) -> Verdict {
    stage(module, op, module.operands(op))?;
    let (stage, has_one_block) = (Stage(op), module.regions(op).len() == 1 && module.child_blocks(op).count() == 1);
    let body = stage.body(module).filter(|_| has_one_block).ok_or_else(|| module.invalid(op, "needs one block"))?;
    let index = module.arguments(body);
    let takes_index = index.len() == stage.rank(module) && are_indices(module, index);
    require(module, op, takes_index, "needs a block that takes an index for each dimension")?;
    let end = module.last_op(body).filter(|&end| Dialect::of(module).is_some_and(|it| it.yields == module.kind(end)));
    let elements = Vec::from_iter((0..module.results(op).len()).map(|position| stage.element(module, position)));
    let yields_elements = end.is_some_and(|end| module.types_of(module.operands(end)) == elements);
    require(module, op, yields_elements, "needs to end in a 'stage.yield' of an element for each result")
}

pub(super) fn read(module: &Module, op: Op) -> Verdict {
    let ([memref, sizes @ ..], &[array], []) = (module.operands(op), module.results(op), module.regions(op)) else {
        return Err(module.invalid(op, "needs a memref, one result and no region"));
    };
    stage(module, op, sizes)?;
    require(module, op, can_hold(module, *memref, array), "needs a memref of the rank and the elements of its result")
}

pub(super) fn at(module: &Module, op: Op) -> Verdict {
    let fits = module.operands(op).split_first().is_some_and(|(&array, index)| {
        let (index, results) = (module.types_of(index), module.types_of(module.results(op)));
        array_type(module, array).is_some_and(|array| array.inputs == index && array.results == results)
    });
    require(module, op, fits, "needs a stage, an index for each of its dimensions, and one of its elements as result")
}

pub(super) fn write(module: &Module, op: Op) -> Verdict {
    let (arrays, memrefs) = written(module, op);
    let fits =
        arrays.len() == memrefs.len() && memrefs.iter().zip(arrays).all(|(&it, &array)| can_hold(module, it, array));
    require(module, op, fits && !arrays.is_empty(), "needs some stages, and then a memref that can hold each")?;
    let rank = |&array: &Value| Stage::of(module, array).rank(module);
    require(module, op, arrays.iter().all(|array| rank(array) == rank(&arrays[0])), "needs stages of one shape")
}

pub(super) fn yields(module: &Module, op: Op) -> Verdict {
    let parent = module.parent_op(op).zip(Dialect::of(module));
    require(module, op, parent.is_some_and(|(parent, it)| module.kind(parent) == it.map), "needs to end a 'stage.map'")
}
