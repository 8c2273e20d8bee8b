//! Clean-ups of a whole function, before and after it is rebuilt: preheaders, and whatever is needless.

use crate::lir::{Block, BlockData, Cfg, Edge, Exit, Function, Value};

/// Each round sees through one more level of nested loops. What is left only costs a move.
const PARAMETER_ROUNDS: usize = 8;

/// Gives each loop a block that is its only way in and leads nowhere else, where invariants can go.
pub(super) fn add_preheaders(function: &mut Function) -> Cfg {
    let cfg = Cfg::new(function);
    let old_blocks = function.blocks.len();
    for looped in cfg.loops() {
        let header = cfg.header(looped);
        let entries = || cfg.predecessors(header).iter().filter(|&&from| !cfg.dominates(header, from));
        if entries().count() == 1 && matches!(function[cfg.preheader(looped)].exit, Exit::Jump(_)) {
            continue;
        }
        let mut params = function[header].params.clone();
        for param in &mut params {
            function.insts.push(function[*param]);
            *param = Value(function.insts.len() as u32 - 1);
        }
        let preheader = Block(function.blocks.len() as u32);
        let exit = Exit::Jump(Edge { to: header, args: params.clone() });
        function.blocks.push(BlockData { params, exit, cold: function[header].cold, insts: Vec::new() });
        for from in entries() {
            let edges = function.blocks[from.index()].exit.edges_mut();
            edges.iter_mut().filter(|edge| edge.to == header).for_each(|edge| edge.to = preheader);
        }
    }
    if function.blocks.len() == old_blocks { cfg } else { Cfg::new(function) }
}

/// For each block parameter that only ever gets one other value, that value.
pub(super) fn sole_arguments(function: &Function, cfg: &Cfg) -> Vec<Value> {
    let mut sole = vec![Value::NONE; function.insts.len()];
    for _ in 0..PARAMETER_ROUNDS {
        let mut changed = false;
        for &block in cfg.order() {
            for (position, &param) in function[block].params.iter().enumerate() {
                if sole[param.index()].is_some() {
                    sole[param.index()] = resolve(&sole, param);
                    continue;
                }
                let mut args = incoming(function, cfg, block, position).map(|arg| resolve(&sole, arg));
                if let Some(first) = args.find(|&arg| arg != param)
                    && args.all(|arg| arg == param || arg == first)
                {
                    drop(args);
                    sole[param.index()] = first;
                    changed = true;
                }
            }
        }
        if !changed {
            break;
        }
    }
    sole
}

pub(super) fn resolve(sole_arguments: &[Value], mut value: Value) -> Value {
    while sole_arguments[value.index()].is_some() {
        value = sole_arguments[value.index()];
    }
    value
}

/// Removes the instructions and parameters that no effect depends on, and counts the uses of the rest.
pub(super) fn remove_unused(function: &mut Function, cfg: &Cfg) -> Vec<u32> {
    let mut uses = vec![0; function.insts.len()];
    let mut places = vec![None; function.insts.len()];
    let mut pending = Vec::with_capacity(64);
    for &block in cfg.order() {
        let data = &function[block];
        for (position, param) in data.params.iter().enumerate() {
            places[param.index()] = Some((block, position as u32));
        }
        let effects = data.insts.iter().map(|&value| &function[value]).filter(|inst| inst.op.writes_memory());
        pending.extend(effects.flat_map(|inst| function.operands(inst)).chain(data.exit.operand()));
    }
    while let Some(value) = pending.pop() {
        uses[value.index()] += 1;
        if uses[value.index()] > 1 || function[value].op.writes_memory() {
            continue;
        }
        match places[value.index()] {
            Some((block, position)) => pending.extend(incoming(function, cfg, block, position as usize)),
            None => pending.extend(function.operands(&function[value])),
        }
    }

    let Function { blocks, insts, .. } = function;
    for &block in cfg.order() {
        let mut exit = std::mem::take(&mut blocks[block.index()].exit);
        for edge in exit.edges_mut() {
            let mut params = blocks[edge.to.index()].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|param| uses[param.index()] > 0));
        }
        blocks[block.index()].exit = exit;
        blocks[block.index()].insts.retain(|value| uses[value.index()] > 0 || insts[value.index()].op.writes_memory());
    }
    for &block in &cfg.order()[1..] {
        blocks[block.index()].params.retain(|param| uses[param.index()] > 0);
    }
    uses
}

/// Appends to each block those that only it jumps to. Tells whether there were any.
pub(super) fn merge_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order() {
        while let Exit::Jump(Edge { to, ref args }) = function[block].exit
            && args.is_empty()
            && cfg.predecessors(to).len() == 1
        {
            let next = std::mem::take(&mut function.blocks[to.index()]);
            let data = &mut function.blocks[block.index()];
            data.insts.extend(next.insts);
            data.exit = next.exit;
            data.cold |= next.cold;
            changed = true;
        }
    }
    changed
}

/// What each edge passes to one parameter of a block.
pub(super) fn incoming(function: &Function, cfg: &Cfg, block: Block, position: usize) -> impl Iterator<Item = Value> {
    let edges = cfg.predecessors(block).iter().flat_map(|&from| function[from].exit.edges());
    edges.filter(move |edge| edge.to == block).map(move |edge| edge.args[position])
}
