//! Runs the pixels of a row and their few channels as one loop, so that neighbouring elements fill a vector.
//!
//! ```text
//! for j in 0..n { for c in 0..3 {           for k in 0..3 * n {
//!   y[i, j, c] = x[i, j + 1, c]       =>      flat_y[i, k] = flat_x[i, k + 3]
//! } }                                       }
//! ```
//!
//! The iterations keep their order. The rest of the statement gets the flat views too, since two names for one array would
//! keep it from vectors and from threads.

use hashbrown::{HashMap, HashSet};
use tightloop_interfaces::internal::{AffineForm, Interval};
use tightloop_interfaces::is_pure;
use tightloop_ir::dialect::func::Func;
use tightloop_ir::dialect::{LoopHints, arith, memref, scf};
use tightloop_ir::{AttrKind, Layout, Module, NewOp, Op, Rewriter, Type, Value};

use crate::plan::bounds::form;
use crate::plan::cost;
use crate::plan::loops::unit_range;

/// With more channels than this, those of one pixel fill a vector.
const MAX_CHANNELS: i64 = 7;
/// A column in this range does not wrap when it is scaled.
const COLUMNS: i64 = 1 << 48;
/// The most ops that the proof of that looks at.
const MAX_STEPS: u32 = 64;

pub(super) fn join_all(rewriter: &mut Rewriter<'_>, func: Func) {
    for statement in Vec::from_iter(rewriter.ops(rewriter.body(func.op(), 0))) {
        let mut rows = Vec::from_iter(rewriter.walk(statement).skip(1).filter_map(|op| Row::of(rewriter, op)));
        if rows.is_empty() {
            continue;
        }
        let mut users: HashMap<Value, Vec<Op>> = HashMap::new();
        for op in rewriter.walk(statement) {
            let memrefs = rewriter.operands(op).iter().filter(|&&operand| rewriter.is_memref(rewriter.ty(operand)));
            memrefs.for_each(|&memref| users.entry(memref).or_default().push(op));
        }
        users.retain(|_, ops| ops.iter().all(|&op| can_be_flat(rewriter, op)));
        rows.retain(|row| row.accesses.iter().all(|&(op, _)| users.contains_key(&place(rewriter, op)[0])));
        let images = rows.iter().flat_map(|row| &row.accesses).map(|&(op, _)| place(rewriter, op)[0]);
        for image in Vec::from_iter(images) {
            users.remove(&image).into_iter().for_each(|accesses| flatten(rewriter, statement, image, &accesses));
        }
        rows.into_iter().for_each(|row| row.join(rewriter));
    }
}

/// A loop over pixels that holds one over their channels, whose counters are only the last two indices of images.
struct Row {
    pixels: scf::For,
    channels: scf::For,
    count: i64,
    /// Each with how many pixels it lies ahead.
    accesses: Vec<(Op, i64)>,
}

impl Row {
    fn of(module: &Module, op: Op) -> Option<Self> {
        let (channel, [first, end]) = unit_range(module, op)?;
        let count = end.as_constant().filter(|count| (2..=MAX_CHANNELS).contains(count) && first == 0.into())?;
        let outer = module.parent_op(op)?;
        let (pixel, _) = unit_range(module, outer)?;
        let [pixels, channels] = [scf::For::new(module, outer)?, scf::For::new(module, op)?];
        let is_plain = |op: Op| module.results(op).is_empty() && LoopHints::of(module, op) == LoopHints::default();
        let is_fit = is_plain(op)
            && is_plain(outer)
            && cost::trips(module, outer) >= cost::MIN_ROW
            && pixels.bounds(module).iter().all(|&bound| is_column(module, bound))
            && module.next_op(op) == module.last_op(pixels.body(module))
            && module.ops(pixels.body(module)).take_while(|&it| it != op).all(|it| is_pure(module, it));
        let (mut moving, mut accesses) = (HashSet::<Value>::from_iter([pixel, channel]), Vec::new());
        for op in is_fit.then(|| module.walk(outer).skip(1))? {
            let count_moving = module.operands(op).iter().filter(|&operand| moving.contains(operand)).count();
            match (module.kind(op), count_moving) {
                (scf::FOR, _) if op != channels.op() => return None,
                (_, 0) => {}
                (memref::LOAD | memref::STORE, 2) => {
                    let &[image, .., column, last] = place(module, op) else { return None };
                    (last == channel && module.shape(module.ty(image))?.last() == Some(&count)).then_some(())?;
                    accesses.push((op, form(module, column).minus(&pixel.into())?));
                }
                (arith::ADDI | arith::SUBI, _) => _ = moving.insert(module.result(op)),
                _ => return None,
            }
        }
        // The optimizer collapses the loops over a plain list of points by itself.
        let has_rows = accesses.iter().any(|&(op, _)| place(module, op).len() > 3);
        has_rows.then_some(Self { pixels, channels, count, accesses })
    }

    /// The accesses are flat already.
    fn join(self, rewriter: &mut Rewriter<'_>) {
        let (outer, inner) = (self.pixels.op(), self.channels.op());
        rewriter.before(outer);
        let [lower, upper, one] = self.pixels.bounds(rewriter);
        let [lower, upper] =
            [lower, upper].map(|bound| form(rewriter, bound).times(self.count)).map(|it| emit(rewriter, it));
        let counter = self.channels.induction_var(rewriter);
        for (op, ahead) in self.accesses {
            rewriter.before(op);
            let at = emit(rewriter, AffineForm::from(counter).offset(ahead * self.count));
            rewriter.set_operand(op, rewriter.operands(op).len() - 1, at);
        }
        // What still uses the counter of the pixels is dead.
        let body = self.pixels.body(rewriter);
        rewriter.erase(rewriter.terminator(body));
        rewriter.before(outer);
        rewriter.inline_block(body, &[lower]);
        rewriter.set_operands(inner, &[lower, upper, one]);
        rewriter.erase(outer);
    }
}

/// The memref and the indices of a load or a store.
fn place(module: &Module, access: Op) -> &[Value] {
    &module.operands(access)[usize::from(module.kind(access) == memref::STORE)..]
}

fn is_column(module: &Module, index: Value) -> bool {
    column_range(module, index, &mut { MAX_STEPS }).is_some()
}

/// The range of `index`, if that is of columns. This looks further than [`Interval::of`], as a reflected border needs.
fn column_range(module: &Module, index: Value, steps: &mut u32) -> Option<Interval> {
    let fits = |range: &Interval| range.is_within(Interval::new(-COLUMNS, COLUMNS));
    *steps = steps.checked_sub(1)?;
    let further = || Interval::from_operands(module, index, &mut |operand| column_range(module, operand, steps));
    Some(Interval::of(module, index)).filter(fits).or_else(further).filter(fits)
}

/// Whether `op` is an access that is out of range in the flat view of its array just if it is now.
fn can_be_flat(module: &Module, op: Op) -> bool {
    let is_safe = || {
        let &[image, .., column, channel] = place(module, op) else { return None };
        let ty = module.as_memref(module.ty(image)).filter(|ty| ty.layout == Layout::Identity)?;
        let &[.., 0..COLUMNS, count @ 1..=MAX_CHANNELS] = &ty.shape[..] else { return None };
        Some(is_column(module, column) && Interval::of(module, channel).is_within(Interval::new(0, count - 1)))
    };
    matches!(module.kind(op), memref::LOAD | memref::STORE) && is_safe() == Some(true)
}

/// Makes `accesses`, which are in `statement`, go through a view of `image` that has its last two dimensions as one.
fn flatten(rewriter: &mut Rewriter<'_>, statement: Op, image: Value, accesses: &[Op]) {
    match rewriter.defining_op(image).filter(|&op| rewriter.contains(statement, op)) {
        Some(op) => rewriter.after(op),
        None if rewriter.is_defined_inside(statement, image) => {
            rewriter.at_start(rewriter.defining_block(image).expect("it is an argument"))
        }
        None => rewriter.before(statement),
    }
    let (element, mut shape) =
        (rewriter.element_type(rewriter.ty(image)), rewriter.shape(rewriter.ty(image)).unwrap_or_default().to_vec());
    let (count, last) = (shape.remove(shape.len() - 1), shape.len() - 1);
    shape[last] *= count;
    let group = |dim: usize| {
        let dims =
            (dim..=dim + usize::from(dim == last)).map(|it| rewriter.integer_attr(Type::I64, it as i64)).collect();
        rewriter.intern_attr(AttrKind::Array(dims))
    };
    let groups = (0..=last).map(group).collect();
    let (groups, ty) =
        (rewriter.intern_attr(AttrKind::Array(groups)), rewriter.memref_type(&shape, element, Layout::Identity));
    let view = rewriter
        .create_value(NewOp::new(memref::COLLAPSE_SHAPE).operands(&[image]).property("reassociation", groups), ty);
    for &op in accesses {
        let mut operands = rewriter.operands(op).to_vec();
        let [column, channel] = [2, 1].map(|back| form(rewriter, operands[operands.len() - back]));
        rewriter.before(op);
        operands[usize::from(rewriter.kind(op) == memref::STORE)] = view;
        operands.splice(operands.len() - 2.., [emit(rewriter, channel.plus(count, &column))]);
        rewriter.set_operands(op, &operands);
    }
}

fn emit(rewriter: &mut Rewriter<'_>, index: AffineForm) -> Value {
    index.emit(rewriter, &|_| Interval::INDEX)
}
