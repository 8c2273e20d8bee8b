//! Shows x86-64 machine code in Intel's syntax, with labels, the names of callees and the values of constants.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind};
use iced_x86::{SymbolResolver, SymbolResult};

use super::Object;
use crate::lir::Function;

pub(super) fn disassemble(object: &Object, functions: &[Function]) -> String {
    let callees: BTreeMap<u64, &str> = object
        .relocations
        .iter()
        .map(|relocation| (relocation.offset.into(), &*functions[relocation.target.0 as usize].name))
        .collect();
    let callee =
        |inst: &Instruction| callees.range(inst.ip()..inst.next_ip()).next().map(|(_, name)| name.escape_debug());

    // Constants follow the last instruction that anything leads to.
    let (mut insts, mut targets, mut constants) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    for inst in Decoder::new(64, &object.bytes, DecoderOptions::NONE) {
        insts.push(inst);
        if callee(&inst).is_none() && inst.op0_kind() == OpKind::NearBranch64 {
            targets.insert(inst.near_branch64());
        } else if callee(&inst).is_none() && inst.is_ip_rel_memory_operand() {
            constants.insert(inst.ip_rel_memory_address());
        }
        let ends_flow = matches!(inst.mnemonic(), Mnemonic::Ret | Mnemonic::Jmp | Mnemonic::Ud2);
        if ends_flow && targets.last().is_none_or(|&last| last < inst.next_ip()) {
            break;
        }
    }
    let labels = targets.iter().zip(0..).map(|(&at, number)| (at, format!(".L{number}")));
    let names =
        Names(labels.chain(constants.iter().zip(0..).map(|(&at, number)| (at, format!(".C{number}")))).collect());

    let mut formatter = IntelFormatter::with_options(Some(Box::new(names.clone())), None);
    let options = formatter.options_mut();
    options.set_first_operand_char_index(11);
    options.set_space_after_operand_separator(true);
    options.set_show_branch_size(false);
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    let mut text = String::new();
    for inst in insts.iter().filter(|inst| inst.mnemonic() != Mnemonic::Nop || targets.contains(&inst.ip())) {
        if targets.contains(&inst.ip()) {
            _ = writeln!(text, "{}:", names.0[&inst.ip()]);
        }
        text += "    ";
        match callee(inst) {
            Some(name) if inst.mnemonic() == Mnemonic::Call => _ = write!(text, "call       {name}"),
            Some(name) => {
                formatter.format(inst, &mut text);
                _ = write!(text, "  ; the address of {name}");
            }
            None => formatter.format(inst, &mut text),
        }
        text += "\n";
    }
    let ends = constants.iter().skip(1).map(|&at| at as usize).chain([object.bytes.len()]);
    for (at, end) in constants.iter().zip(ends) {
        let words = object.bytes.get(*at as usize..end).unwrap_or_default().chunks(4);
        let words =
            words.map(|word| format!("{:#010x}", word.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte))));
        _ = writeln!(text, "{}: dd {}", names.0[at], words.collect::<Vec<_>>().join(", "));
    }
    text
}

#[derive(Clone)]
struct Names(BTreeMap<u64, String>);

impl SymbolResolver for Names {
    fn symbol(
        &mut self,
        inst: &Instruction,
        _: u32,
        operand: Option<u32>,
        address: u64,
        _: u32,
    ) -> Option<SymbolResult<'_>> {
        let is_address = match inst.op_kind(operand?) {
            OpKind::NearBranch64 => true,
            kind => kind == OpKind::Memory && inst.is_ip_rel_memory_operand(),
        };
        self.0.get(&address).filter(|_| is_address).map(|name| SymbolResult::with_str(address, name))
    }
}
