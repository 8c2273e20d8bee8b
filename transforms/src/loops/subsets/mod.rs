//! Subset hoisting: a part of a carried tensor that every iteration extracts and inserts again becomes a carried value
//! of its own.
//!
//! ```mlir
//! %r = scf.for ... iter_args(%t = %a) {            %first = tensor.extract_slice %a[0] [5] [1]
//!   %old = tensor.extract_slice %t[0] [5] [1]      %l:2 = scf.for ... iter_args(%t = %a, %old = %first) {
//!   %new = "update"(%old)                            %new = "update"(%old)
//!   %u = tensor.insert_slice %new into %t[0]...      scf.yield %t, %new
//!   scf.yield %u                                   }
//! }                                                %r = tensor.insert_slice %l#1 into %l#0[0] [5] [1]
//! ```
//!
//! Inside the loop that part of the tensor is then out of date, which is legal because every other access to the
//! tensor is proven not to touch it.

mod chain;

use tightloop_interfaces::{Loop, SubsetInsertion, is_effect_free, is_speculatable};
use tightloop_ir::{Diagnostic, InsertionPoint, Module, Op, Rewriter, Use, Value};

use self::chain::Link;
use crate::analysis::counted::loops_inside_out;
use crate::rewrite::guard;
use crate::{Pass, PassContext};

/// Each pair is compared with every access to its tensor, so this bounds the time.
const MOST_LINKS: usize = 512;

/// `--loop-invariant-subset-hoisting`
#[derive(Clone, Copy, Debug, Default)]
pub struct SubsetHoisting {
    assumes_loops_run: bool,
}

impl SubsetHoisting {
    /// The pass, which guards a loop that may not run.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out the guard, as MLIR does. If a loop then does not run, a subset that is out of range faults.
    #[must_use]
    pub fn assume_loops_run(self, on: bool) -> Self {
        Self { assumes_loops_run: on }
    }

    fn hoist(self, rewriter: &mut Rewriter<'_>, mut looped: Loop, why_not: &mut Vec<(Op, String)>) -> Loop {
        // What one round adds may be a tensor again, with subsets of its own.
        let mut done = 0;
        loop {
            let mut pairs = find_pairs(rewriter, looped, done, why_not);
            if pairs.is_empty() {
                return looped;
            }
            let Some(same) = looped.replace_with_additional_iter_operands(rewriter, &[], false) else {
                why_not.push((looped.op(), "no subset leaves this loop: it cannot carry more values".into()));
                return looped;
            };
            looped = same;
            let needs_guard = pairs.iter().any(|pair| pair.may_fault) && !self.assumes_loops_run;
            if needs_guard && !guard::ensure_runs(rewriter, looped) {
                let reason = "this subset stays in its loop: it may be out of range, and the loop cannot be guarded";
                why_not.extend(pairs.extract_if(.., |pair| pair.may_fault).map(|pair| (pair.read.op, reason.into())));
            }
            done = looped.iter_args(rewriter).len();
            looped = move_pairs(rewriter, looped, &pairs);
        }
    }
}

impl Pass for SubsetHoisting {
    fn name(&self) -> &str {
        "loop-invariant-subset-hoisting"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        if !cx.has_tensor_types() {
            return Ok(());
        }
        let mut why_not = Vec::new();
        for looped in loops_inside_out(cx) {
            if cx.operands(looped.op()).iter().any(|&operand| cx.is_tensor(cx.ty(operand))) {
                self.hoist(cx, looped, &mut why_not);
                why_not.drain(..).for_each(|(op, message)| cx.remark(op, message));
            }
        }
        Ok(())
    }
}

/// Hoists the matching extractions and insertions of `looped`, and returns the loop, which may be a new op. Call it on
/// inner loops first. It may put the loop under an `scf.if`, and move the insertion point.
pub fn hoist_subsets(rewriter: &mut Rewriter<'_>, looped: Loop) -> Loop {
    SubsetHoisting::new().hoist(rewriter, looped, &mut Vec::new())
}

struct Pair {
    /// Which carried variable the tensor is.
    variable: usize,
    /// The tensor operand of the extraction.
    read: Use,
    /// The tensor operand of the insertion.
    write: Use,
    /// The position of the insertion's new contents.
    inserted: usize,
    /// What the subset holds before the loop, if it has just been inserted.
    known: Option<Value>,
    may_fault: bool,
}

/// The pairs on the carried variables from `first` on.
fn find_pairs(module: &Module, looped: Loop, first: usize, why_not: &mut Vec<(Op, String)>) -> Vec<Pair> {
    let mut pairs = Vec::new();
    let Some(carried) = looped.carried(module) else { return pairs };
    let is_plain = looped.results(module).is_some() && module.child_blocks(looped.op()).count() == 1;
    let yields = carried.yield_range().filter(|_| is_plain);
    for (variable, &iter_arg) in carried.iter_args().iter().enumerate().skip(first) {
        if !module.is_tensor(module.ty(iter_arg)) {
            continue;
        }
        let links = match &yields {
            Some((op, range)) => chain::links(module, iter_arg, Use { op: *op, index: range.start + variable }),
            None => Err((looped.op(), "it does not yield and return the tensor")),
        };
        let links = links.and_then(|links| match links.get(MOST_LINKS) {
            Some(link) => Err((link.op, "it is one access too many to compare")),
            None => Ok(links),
        });
        let links = links.unwrap_or_else(|(op, reason)| {
            why_not.push((op, format!("'{}' keeps the subsets of a tensor in their loop: {reason}", module.name(op))));
            Vec::new()
        });
        let init = module.operand(looped.op(), carried.init_range().start + variable);
        for (position, read) in links.iter().enumerate() {
            if read.inserted.is_some() || module.parent_op(read.op) != Some(looped.op()) {
                continue;
            }
            match partner(module, looped, &links, position) {
                Ok((write, inserted)) => {
                    let known = just_inserted(module, init, read);
                    pairs.push(Pair {
                        variable,
                        read: Use { op: read.op, index: read.tensor },
                        write: Use { op: write.op, index: write.tensor },
                        inserted,
                        known,
                        may_fault: known.is_none()
                            && !(is_speculatable(module, read.op) && is_speculatable(module, write.op)),
                    });
                }
                Err(reason) => why_not.push((read.op, format!("this subset stays in its loop: {reason}"))),
            }
        }
    }
    pairs
}

/// The insertion that can leave the loop with the extraction at `position`, and the position of what it inserts.
fn partner<'l>(
    module: &Module,
    looped: Loop,
    links: &'l [Link],
    position: usize,
) -> Result<(&'l Link, usize), &'static str> {
    let is_invariant = |link: &Link| {
        let varies = |(index, &value)| {
            index != link.tensor && Some(index) != link.inserted && !looped.is_defined_outside(module, value)
        };
        !module.operands(link.op).iter().enumerate().any(varies)
            && module.regions(link.op).is_empty()
            && is_effect_free(module, link.op)
    };
    let read = &links[position];
    if !is_invariant(read) {
        return Err("it changes with the iteration");
    }
    if !read.subset.is_exact() {
        return Err("some lanes may be masked, padded or broadcast");
    }
    let mut touching =
        links.iter().enumerate().filter(|(at, link)| *at != position && !link.subset.is_disjoint(&read.subset));
    let (at, write) = touching.next().ok_or("nothing writes it back")?;
    let inserted = write.inserted.filter(|_| touching.next().is_none()).ok_or("another access may overlap it")?;
    if at < position {
        Err("it is read after it is written")
    } else if module.parent_op(write.op) != Some(looped.op()) {
        Err("it is written inside another op")
    } else if !write.subset.is_equivalent(&read.subset)
        || module.ty(module.operand(write.op, inserted)) != module.ty(module.result(read.op))
    {
        Err("it is not written back to the same elements in the same arrangement")
    } else if !is_invariant(write) {
        Err("its insertion changes with the iteration")
    } else {
        Ok((write, inserted))
    }
}

/// What `read` would give on `tensor`, if the op that made that tensor has inserted it.
fn just_inserted(module: &Module, tensor: Value, read: &Link) -> Option<Value> {
    let op = module.defining_op(tensor)?;
    let insertion = module.interface::<dyn SubsetInsertion>(op)?;
    let value = module.operand(op, insertion.source(module, op));
    let is_same = insertion.subset(module, op)?.is_equivalent(&read.subset);
    (is_same && module.ty(value) == module.ty(module.result(read.op))).then_some(value)
}

fn move_pairs(rewriter: &mut Rewriter<'_>, looped: Loop, pairs: &[Pair]) -> Loop {
    let inits = looped.inits(rewriter).to_vec();
    let mut extract_first = |pair: &Pair| {
        let mut operands = rewriter.operands(pair.read.op).to_vec();
        operands[pair.read.index] = inits[pair.variable];
        let ty = rewriter.ty(rewriter.result(pair.read.op));
        rewriter.set_point(InsertionPoint::Before(looped.op()));
        let copy = rewriter.create_like(pair.read.op, &operands, &[ty]);
        rewriter.result(copy)
    };
    let firsts: Vec<Value> = pairs.iter().map(|pair| pair.known.unwrap_or_else(|| extract_first(pair))).collect();
    let carry = |rewriter: &mut Rewriter<'_>, iter_args: &[Value]| {
        pairs.iter().zip(iter_args).for_each(|(pair, &iter_arg)| rewriter.replace(pair.read.op, &[iter_arg]));
        pairs.iter().map(|pair| rewriter.operand(pair.write.op, pair.inserted)).collect()
    };
    let looped = looped.replace_with_additional_yields(rewriter, &firsts, false, carry);
    let looped = looped.expect("the loop has agreed to carry more values");
    let results = looped.results(rewriter).expect("the loop had results before");
    for (pair, &last) in pairs.iter().zip(&results[inits.len()..]) {
        let (Use { op: write, index: destination }, whole) = (pair.write, results[pair.variable]);
        let (updated, before) = (rewriter.result(write), rewriter.operand(write, destination));
        rewriter.replace_uses(updated, before);
        rewriter.after(looped.op());
        let after_loop = rewriter.point();
        rewriter.move_op(write, after_loop);
        rewriter.replace_uses(whole, updated);
        rewriter.set_operand(write, pair.inserted, last);
        rewriter.set_operand(write, destination, whole);
    }
    looped
}
