//! `--narrow-integers`: bytes and 16-bit samples that are widened, combined and truncated again are combined in the
//! narrowest integers that give the same result, so that a vector holds more of them.
//!
//! ```text
//! trunc((zext(a) * 77 + zext(b) * 150) >> 8)    in i32   =>   the same in i16, since the sum fits
//! trunc(min(zext(a) + zext(b), 255))            in i32   =>   a + min(b, 255 - a)    in i8
//! ```
//!
//! The low bits of a sum or a product need only the low bits of its operands. Every other op needs operands that fit.

use hashbrown::HashMap;
use tightloop_interfaces::internal::Interval;
use tightloop_ir::dialect::arith::{self, *};
use tightloop_ir::dialect::math;
use tightloop_ir::{Diagnostic, Module, Op, OpKind, Rewriter, Type, Value};

use crate::analysis::counted::is_loop;
use crate::rewrite::compute;
use crate::{Pass, PassContext};

/// The longest chain of ops that is followed.
const MAX_DEPTH: u32 = 64;

/// Computes in 8 or 16 bits what a loop widens only to truncate it again.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct NarrowIntegers;

impl Pass for NarrowIntegers {
    fn name(&self) -> &str {
        "narrow-integers"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        for op in cx.walk(cx.root()).filter(|&op| cx.kind(op) == math::ABSI).collect::<Vec<_>>() {
            narrow_distance(cx, op);
        }
        let is_root = |&op: &Op| cx.kind(op) == TRUNCI && matches!(cx.ty(cx.result(op)), Type::I8 | Type::I16);
        let mut loops: HashMap<Op, Narrower> = HashMap::new();
        for root in cx.walk(cx.root()).filter(is_root).collect::<Vec<_>>() {
            let Some(looped) = cx.ancestors(root).find(|&outer| is_loop(cx, outer)) else { continue };
            let narrower = loops.entry(looped).or_insert_with(|| Narrower::new(looped));
            if let Some(narrow) = narrower.truncated(cx, root) {
                let result = cx.result(root);
                cx.replace_uses(result, narrow);
            }
        }
        Ok(())
    }
}

/// `|wide(a) - wide(b)|` is the greater less the smaller, which fits the unsigned form of their own type.
fn narrow_distance(rewriter: &mut Rewriter<'_>, magnitude: Op) -> Option<()> {
    let difference = rewriter.defined_by(rewriter.operand(magnitude, 0), SUBI)?;
    let (extend, extremes) = [(EXTUI, [MAXUI, MINUI]), (EXTSI, [MAXSI, MINSI])]
        .into_iter()
        .find(|it| rewriter.defined_by(rewriter.operand(difference, 0), it.0).is_some())?;
    let [a, b] = [0, 1]
        .map(|side| rewriter.defined_by(rewriter.operand(difference, side), extend).map(|op| rewriter.operand(op, 0)));
    let (a, b) = a
        .zip(b)
        .filter(|&(a, b)| rewriter.ty(a) == rewriter.ty(b) && matches!(rewriter.ty(a), Type::I8 | Type::I16))?;
    rewriter.before(magnitude);
    let extremes = extremes.map(|kind| apply(rewriter, kind, &[a, b]));
    let distance = apply(rewriter, SUBI, &extremes);
    let wide = cast(rewriter, EXTUI, distance, rewriter.ty(rewriter.result(magnitude)));
    rewriter.replace(magnitude, &[wide]);
    Some(())
}

/// How a value is made in a narrow type.
#[derive(Clone, Copy)]
enum Recipe {
    /// A constant or an invariant, which is simply cut.
    Truncate,
    /// The extension that makes it, to the narrow type instead.
    Extend(Op),
    Apply(Op, OpKind),
    Compare(Op, IntPredicate),
}

struct Narrower {
    looped: Op,
    ranges: HashMap<Value, Interval>,
    recipes: HashMap<(Value, Type), Option<Recipe>>,
    made: HashMap<(Value, Type), Value>,
}

impl Narrower {
    fn new(looped: Op) -> Self {
        Self { looped, ranges: HashMap::new(), recipes: HashMap::new(), made: HashMap::new() }
    }

    /// A cheaper value that equals the result of the `arith.trunci`.
    fn truncated(&mut self, rewriter: &mut Rewriter<'_>, root: Op) -> Option<Value> {
        let (wide, ty) = (rewriter.operand(root, 0), rewriter.ty(rewriter.result(root)));
        let width = rewriter.width(rewriter.ty(wide)).filter(|&width| width <= 64)?;
        if let Some(saturated) = self.saturated(rewriter, root) {
            return Some(saturated);
        }
        let is_enough = |&narrow: &Type| {
            rewriter.width(narrow) < Some(width)
                && matches!(self.recipe(rewriter, wide, narrow, MAX_DEPTH), Some(Recipe::Apply(..)))
        };
        let narrow = [ty, Type::I16].into_iter().find(is_enough)?;
        let value = self.make(rewriter, wide, narrow);
        rewriter.before(root);
        Some(if narrow == ty { value } else { cast(rewriter, TRUNCI, value, ty) })
    }

    /// A sum or difference that is clamped to the range of the result. Its second operand is clamped instead, to what
    /// the first leaves room for.
    fn saturated(&mut self, rewriter: &mut Rewriter<'_>, root: Op) -> Option<Value> {
        let (clamped, ty) = (rewriter.operand(root, 0), rewriter.ty(rewriter.result(root)));
        let mut op = rewriter.defining_op(clamped)?;
        for _ in 0..2 {
            let is_limit = matches!(rewriter.kind(op), MINSI | MAXSI | MINUI)
                && constant_integer(rewriter, rewriter.operand(op, 1))
                    .is_some_and(|limit| limit >= 0 || rewriter.kind(op) != MINUI)
                && (rewriter.kind(op) != MINUI || self.range(rewriter, rewriter.operand(op, 0), MAX_DEPTH).min >= 0);
            op = if is_limit { rewriter.defining_op(rewriter.operand(op, 0))? } else { op };
        }
        let (kind, operands) = (rewriter.kind(op), <[Value; 2]>::try_from(rewriter.operands(op)).ok()?);
        let exact = matches!(kind, ADDI | SUBI).then(|| self.range(rewriter, rewriter.result(op), MAX_DEPTH))?;
        let is_signed = !self.fit(rewriter, &operands, unsigned_range(rewriter, ty));
        let all = if is_signed { Interval::of_type(rewriter, ty) } else { unsigned_range(rewriter, ty) };
        let is_saturated = !exact.is_within(all)
            && rewriter.width(rewriter.ty(clamped)) > rewriter.width(ty).map(|width| width + 1)
            && self.range(rewriter, clamped, MAX_DEPTH)
                == Interval { min: exact.min.max(all.min), max: exact.max.min(all.max) }
            && self.fit(rewriter, &operands, all)
            && operands.iter().all(|&operand| self.recipe(rewriter, operand, ty, MAX_DEPTH).is_some());
        let [a, b] = is_saturated.then(|| operands.map(|operand| self.make(rewriter, operand, ty)))?;
        rewriter.before(root);
        let b = match (is_signed, kind) {
            (false, ADDI) => {
                let room = compute::with_constant(rewriter, XORI, a, -1);
                apply(rewriter, MINUI, &[b, room])
            }
            (false, _) => apply(rewriter, MINUI, &[b, a]),
            (true, _) => {
                let limits = if kind == ADDI {
                    [(MINSI, all.min), (MAXSI, all.max)]
                } else {
                    [(MAXSI, all.max), (MINSI, all.min)]
                };
                let [least, most] = limits.map(|(side, limit)| {
                    let part = compute::with_constant(rewriter, side, a, if kind == ADDI { 0 } else { -1 });
                    let limit = arith::integer(rewriter, ty, limit as i64);
                    apply(rewriter, SUBI, &if kind == ADDI { [limit, part] } else { [part, limit] })
                });
                let raised = apply(rewriter, MAXSI, &[b, least]);
                apply(rewriter, MINSI, &[raised, most])
            }
        };
        Some(apply(rewriter, kind, &[a, b]))
    }

    fn recipe(&mut self, module: &Module, value: Value, ty: Type, depth: u32) -> Option<Recipe> {
        if let Some(&known) = self.recipes.get(&(value, ty)) {
            return known;
        }
        let recipe = self.find_recipe(module, value, ty, depth.checked_sub(1)?);
        self.recipes.insert((value, ty), recipe);
        recipe
    }

    fn find_recipe(&mut self, module: &Module, value: Value, ty: Type, depth: u32) -> Option<Recipe> {
        let is_condition = module.ty(value) == Type::I1;
        if !is_condition && (!module.is_defined_inside(self.looped, value) || constant_bits(module, value).is_some()) {
            return Some(Recipe::Truncate);
        }
        let (op, width) = (module.defining_op(value)?, module.width(ty)?);
        let (kind, mut operands) = (module.kind(op), module.operands(op));
        let is_wide = |&it: &Value| {
            module.ty(it) != Type::INDEX && (width + 1..=64).contains(&module.width(module.ty(it)).unwrap_or(0))
        };
        let by_constant = |most: i64| constant_integer(module, operands[1]).is_some_and(|it| (1..most).contains(&it));
        let recipe = match kind {
            _ if is_condition != (kind == CMPI) => return None,
            EXTSI | EXTUI => return (module.width(module.ty(operands[0]))? <= width).then_some(Recipe::Extend(op)),
            SELECT => {
                self.recipe(module, operands[0], ty, depth);
                operands = &operands[1..];
                Recipe::Apply(op, kind)
            }
            _ if !operands.iter().all(is_wide) => return None,
            ADDI | SUBI | ANDI | ORI | XORI => Recipe::Apply(op, kind),
            // Processors neither multiply nor shift bytes.
            MULI | SHLI | SHRUI | SHRSI | DIVUI | DIVSI if width == 8 => return None,
            MULI => Recipe::Apply(op, kind),
            SHLI | SHRUI | SHRSI if !by_constant(width.into()) => return None,
            DIVUI | DIVSI if !by_constant(i64::MAX) => return None,
            SHLI => Recipe::Apply(op, kind),
            _ => self.exact_recipe(module, op, ty)?,
        };
        operands.iter().all(|&operand| self.recipe(module, operand, ty, depth).is_some()).then_some(recipe)
    }

    /// The signed or the unsigned form of an op that looks at all the bits of its operands, whichever they fit.
    fn exact_recipe(&mut self, module: &Module, op: Op, ty: Type) -> Option<Recipe> {
        use IntPredicate::*;
        let (kind, operands) = (module.kind(op), module.operands(op));
        let are_unsigned = self.fit(module, operands, unsigned_range(module, ty));
        let are_signed = self.fit(module, operands, Interval::of_type(module, ty));
        Some(match kind {
            SHRSI | DIVSI | MINSI | MAXSI | math::ABSI if are_signed => Recipe::Apply(op, kind),
            CMPI if are_signed => Recipe::Compare(op, IntPredicate::of(module, op)),
            _ if !are_unsigned => return None,
            SHRSI | SHRUI => Recipe::Apply(op, SHRUI),
            DIVSI | DIVUI => Recipe::Apply(op, DIVUI),
            MINSI | MINUI => Recipe::Apply(op, MINUI),
            MAXSI | MAXUI => Recipe::Apply(op, MAXUI),
            CMPI => {
                let predicate = IntPredicate::of(module, op);
                let unsigned =
                    [(Slt, Ult), (Sle, Ule), (Sgt, Ugt), (Sge, Uge)].into_iter().find(|it| it.0 == predicate);
                Recipe::Compare(op, unsigned.map_or(predicate, |it| it.1))
            }
            _ => return None,
        })
    }

    /// Emits the low bits of `value` where that is computed. A condition without a recipe stays as it is.
    fn make(&mut self, rewriter: &mut Rewriter<'_>, value: Value, ty: Type) -> Value {
        let Some(&Some(recipe)) = self.recipes.get(&(value, ty)) else { return value };
        if let Some(&known) = self.made.get(&(value, ty)) {
            return known;
        }
        let mut narrow_operands = |rewriter: &mut Rewriter<'_>, op| {
            let operands = rewriter.operands(op).to_vec().into_iter().map(|it| self.make(rewriter, it, ty));
            let operands: Vec<Value> = operands.collect();
            rewriter.after(op);
            operands
        };
        let narrow = match recipe {
            Recipe::Truncate => {
                rewriter.before(self.looped);
                match constant_integer(rewriter, value) {
                    Some(constant) => arith::integer(rewriter, ty, constant),
                    None => cast(rewriter, TRUNCI, value, ty),
                }
            }
            Recipe::Extend(op) => {
                let (kind, source) = (rewriter.kind(op), rewriter.operand(op, 0));
                rewriter.after(op);
                if rewriter.ty(source) == ty { source } else { cast(rewriter, kind, source, ty) }
            }
            Recipe::Apply(op, kind) => match narrow_operands(rewriter, op)[..] {
                [condition, yes, no] => select(rewriter, condition, yes, no),
                ref operands => apply(rewriter, kind, operands),
            },
            Recipe::Compare(op, predicate) => {
                let operands = narrow_operands(rewriter, op);
                cmpi(rewriter, predicate, operands[0], operands[1])
            }
        };
        self.made.insert((value, ty), narrow);
        narrow
    }

    fn fit(&mut self, module: &Module, values: &[Value], room: Interval) -> bool {
        values.iter().all(|&value| self.range(module, value, MAX_DEPTH).is_within(room))
    }

    /// [`Interval::of`], but as deep as a filter's sum goes.
    fn range(&mut self, module: &Module, value: Value, depth: u32) -> Interval {
        if let Some(&known) = self.ranges.get(&value) {
            return known;
        }
        let all = Interval::of_type(module, module.ty(value));
        let mut of = |operand| Some(self.range(module, operand, depth.checked_sub(1)?));
        let range = Interval::from_operands(module, value, &mut of).filter(|it| it.is_within(all)).unwrap_or(all);
        let range = self.blend(module, value, depth).unwrap_or(range);
        self.ranges.insert(value, range);
        range
    }

    /// The range of `share * x + (whole - share) * y`, whose terms cannot both be at their greatest.
    fn blend(&mut self, module: &Module, value: Value, depth: u32) -> Option<Interval> {
        let products = module.operands(module.defined_by(value, ADDI)?);
        let [a, b] = [0, 1].map(|side| module.defined_by(products[side], MULI).map(|op| module.operands(op)));
        let (a, b) = (a?, b?);
        let orders = [(a, b), (b, a)]
            .into_iter()
            .flat_map(|(a, b)| [0, 1, 2, 3].map(|at| [a[at / 2], a[1 - at / 2], b[at % 2], b[1 - at % 2]]));
        let whole = |rest| {
            Some(module.operands(module.defined_by(rest, SUBI)?))
                .and_then(|it| Some((constant_integer(module, it[0])?, it[1])))
        };
        let (whole, parts) = orders
            .into_iter()
            .find_map(|[share, x, rest, y]| Some((whole(rest).filter(|it| it.1 == share)?.0, [share, x, y])))?;
        let [share, x, y] =
            parts.map(|part| Some(self.range(module, part, depth.checked_sub(1)?)).filter(|range| range.min >= 0));
        let blended = Interval { min: 0, max: i128::from(whole).checked_mul(x?.max.max(y?.max))? };
        (share?.max <= whole.into() && blended.is_within(Interval::of_type(module, module.ty(value))))
            .then_some(blended)
    }
}

fn unsigned_range(module: &Module, ty: Type) -> Interval {
    Interval { min: 0, max: 2 * Interval::of_type(module, ty).max + 1 }
}
