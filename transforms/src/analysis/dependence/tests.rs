//! Distance vectors against those found by running small nests.

use std::collections::HashMap;

use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{arith, memref, scf};
use tightloop_ir::internal::scalar;
use tightloop_ir::{Block, Module, Op, Value};

use super::Dependence;
use crate::analysis::accesses::Buffer;
use crate::analysis::counted::{Counted, loops_in};

/// Writes a random nest around `%m`, with bounds and subscripts that follow the counters and `%n`.
struct Writer {
    state: u64,
    text: String,
    names: usize,
}

impl Writer {
    fn below(&mut self, end: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % end
    }

    fn define(&mut self, op: String) -> String {
        self.names += 1;
        self.text += &format!("%v{} = arith.{op} : index\n", self.names);
        format!("%v{}", self.names)
    }

    fn constant(&mut self, choices: &[i64]) -> String {
        let number = choices[self.below(choices.len())];
        self.define(format!("constant {number}"))
    }

    fn index(&mut self, counters: &[String], depth: usize) -> String {
        let (op, rhs) = match if depth == 0 { 0 } else { self.below(12) } {
            0..4 => return counters[self.below(counters.len())].clone(),
            4 => return self.constant(&[0, 1, 3, 5]),
            5 | 6 => ("addi", self.constant(&[-2, -1, 1, 2])),
            7 => ("muli", self.constant(&[-1, 2, 3, 8, 1 << 62, i64::MIN])),
            8 => (["floordivsi", "remui"][self.below(2)], self.constant(&[2, 4])),
            _ => (["addi", "addi", "subi", "minsi", "maxsi", "muli"][self.below(6)], self.index(counters, depth - 1)),
        };
        let lhs = self.index(counters, depth - 1);
        self.define(format!("{op} {lhs}, {rhs}"))
    }

    fn nest(&mut self, counters: &[String]) {
        let [lower, upper] = [&[0, 0, 1][..], &[4, 6]].map(|constants| match self.below(2) {
            0 => self.constant(constants),
            _ => {
                let (near, by) = (self.index(counters, 0), self.constant(&[-1, 0, 1]));
                self.define(format!("addi {near}, {by}"))
            }
        });
        let (step, counter) = (self.constant(&[1, 1, 1, 2, 3]), format!("%i{}", self.names));
        self.text += &format!("scf.for {counter} = {lower} to {upper} step {step} {{\n");
        let counters = [counters, &[counter]].concat();
        for _ in 0..1 + self.below(2) {
            if counters.len() < 4 && self.below(3) > 0 {
                self.nest(&counters);
            } else {
                let [row, column] = [1, 2].map(|depth| self.index(&counters, depth));
                self.text += &format!("memref.store %n, %m[{row}, {column}] : memref<?x?xindex>\n");
            }
        }
        self.text += "}\n";
    }
}

fn function(body: &str) -> (Module, Func) {
    let text = format!("func.func @f(%m: memref<?x?xindex>, %n: index) {{\n{body}\nreturn\n}}");
    let module = Module::parse(&text).unwrap();
    let func = Func::new(&module, module.first_op(module.top_level()).unwrap()).unwrap();
    (module, func)
}

/// One execution of a store.
struct Event {
    op: Op,
    element: Vec<i64>,
    /// The loops around it, outermost first, each with its counter.
    counters: Vec<(Op, i64)>,
}

fn run(
    module: &Module,
    block: Block,
    values: &mut HashMap<Value, i64>,
    counters: &[(Op, i64)],
    events: &mut Vec<Event>,
) {
    for op in module.ops(block) {
        let operands: Vec<i64> = module.operands(op).iter().filter_map(|it| values.get(it).copied()).collect();
        if let Some(looped) = scf::For::new(module, op) {
            for counter in (operands[0]..operands[1]).step_by(operands[2] as usize) {
                values.insert(looped.induction_var(module), counter);
                run(module, looped.body(module), values, &[counters, &[(op, counter)]].concat(), events);
            }
        } else if module.kind(op) == memref::STORE {
            events.push(Event { op, element: operands[1..].to_vec(), counters: counters.to_vec() });
        } else if let &[result] = module.results(op) {
            let bits: Vec<u64> = operands.iter().map(|&it| it as u64).collect();
            let folded = || scalar::fold(module, op, &bits).unwrap()[0] as i64;
            values.insert(result, arith::constant_integer(module, result).unwrap_or_else(folded));
        }
    }
}

#[test]
fn every_dependence_of_a_run_lies_within_its_distance_vector() {
    let (mut seen, mut ruled_out) = (0, 0);
    for seed in 0..500 {
        let mut writer = Writer { state: seed, text: String::new(), names: 0 };
        writer.nest(&["%n".into()]);
        let (module, func) = function(&writer.text);
        let (entry, mut events) = (func.entry(&module).unwrap(), Vec::new());
        run(&module, entry, &mut HashMap::from([(module.arguments(entry)[1], 5)]), &[], &mut events);
        for carrier in loops_in(&module, func.op()).into_iter().filter_map(|op| Counted::new(&module, op)) {
            let accesses = Buffer::all_in(&module, carrier.op()).remove(0).accesses;
            for (source, sink) in accesses.iter().flat_map(|a| accesses.iter().map(move |b| (a, b))) {
                let found = Dependence::carried(&module, carrier, source, sink);
                let found = found.and_then(|it| Some((it.distance, it.inner_distances()?)));
                ruled_out += usize::from(found.is_none());
                let of = |op| events.iter().filter(move |event| event.op == op);
                for (a, b) in of(source.op).flat_map(|a| of(sink.op).map(move |b| (a, b))) {
                    let level = a.counters.iter().position(|it| it.0 == carrier.op()).unwrap();
                    let apart = |level: usize| i128::from(b.counters[level].1 - a.counters[level].1);
                    if a.element != b.element || a.counters[..level] != b.counters[..level] || apart(level) <= 0 {
                        continue;
                    }
                    seen += 1;
                    let is_covered = found.as_ref().is_some_and(|(distance, inner)| {
                        (distance.min..=distance.max).contains(&(apart(level) / i128::from(carrier.step)))
                            && inner.iter().zip(level + 1..).all(|((_, it), at)| (it.min..=it.max).contains(&apart(at)))
                    });
                    assert!(is_covered, "seed {seed}: {:?} to {:?}, found {found:?}\n{module}", a.counters, b.counters);
                }
            }
        }
    }
    assert!(seen > 3_300 && ruled_out > 1_000, "{seen} dependences seen, {ruled_out} ruled out");
}

/// The distance vectors that the outer of two loops carries from the first store in them to the last.
fn vector(inner_bounds: &str, body: &str) -> Option<[[i128; 2]; 2]> {
    let constants = String::from_iter([0, 1, 8].map(|it| format!("%c{it} = arith.constant {it} : index\n")));
    let loops = format!("scf.for %i = %c0 to %n step %c1 {{ scf.for %j = {inner_bounds} step %c1 {{");
    let (module, func) =
        function(&format!("{constants}{loops}\n{}\n}} }}", body.replace(']', "] : memref<?x?xindex>")));
    let carrier = Counted::new(&module, loops_in(&module, func.op())[0]).unwrap();
    let accesses = Buffer::all_in(&module, carrier.op()).remove(0).accesses;
    let dependence = Dependence::carried(&module, carrier, &accesses[0], accesses.last().unwrap())?;
    Some([dependence.distance, dependence.inner_distances()?[0].1].map(|it| [it.min, it.max]))
}

#[test]
fn common_subscripts_get_exact_answers() {
    let stencil = "%up = arith.subi %i, %c1 : index  %right = arith.addi %j, %c1 : index
        memref.store %n, %m[%i, %j]  memref.store %n, %m[%up, %right]";
    assert_eq!(vector("%c0 to %n", stencil), Some([[1, 1], [-1, -1]]));
    let mirror = "memref.store %n, %m[%i, %j]  memref.store %n, %m[%j, %i]";
    assert_eq!(vector("%c0 to %i", mirror), None);
    assert!(vector("%c0 to %n", mirror).is_some());
    let flat = |width| {
        format!("%r = arith.muli %i, {width} : index  %k = arith.addi %r, %j : index  memref.store %n, %m[%c0, %k]")
    };
    assert_eq!(vector("%c0 to %c8", &flat("%c8")), None);
    assert_eq!(vector("%c0 to %n", &flat("%n")), None);
    assert!(vector("%c0 to %c8", &flat("%n")).is_some());
}
