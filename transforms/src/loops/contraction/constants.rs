//! Packs the panels of a contraction while it is compiled, if they hold elements of constant globals, as weights are.

use std::borrow::Cow;

use hashbrown::HashMap;
use tightloop_interfaces::internal::{AffineForm, Term};
use tightloop_ir::dialect::{arith, memref};
use tightloop_ir::{Attr, AttrKind, Layout, Module, NewOp, Op, Rewriter, SymbolTable, Value};

use super::plan::Contraction;
use super::sizes::Extent;
use crate::analysis::counted::Counted;

/// Panels may be this many times larger than their constant. More means that elements repeat, as in a convolution of it.
const MAX_GROWTH: usize = 4;
/// No vector in a panel straddles two cache lines.
const ALIGNMENT: i64 = 64;

/// The globals of a module, and the panels that have been added to them.
#[derive(Default)]
pub(super) struct Constants {
    symbols: HashMap<Op, SymbolTable>,
    /// The name of the global in each scope that has these contents.
    panels: HashMap<(Op, Attr), Attr>,
}

impl Constants {
    /// Gets all panels of each packed value of `plan`: by the trip of each batch loop, by panel, by the trip of each
    /// reduction loop, and by the column within the panel.
    pub(super) fn panels(&mut self, rewriter: &mut Rewriter<'_>, plan: &Contraction) -> Option<Vec<Value>> {
        let (root, module): (Op, &Module) = (plan.band.root().op(), rewriter);
        let scope = module.symbol_scope(root);
        let symbols = self.symbols.entry(scope).or_insert_with(|| SymbolTable::new(module, scope));
        let pack = |&value: &Value| Packer::new(module, plan, symbols, value)?.pack();
        let packed = plan.term.packed.iter().map(pack).collect::<Option<Vec<_>>>()?;
        rewriter.before(root);
        let get = |(&value, (shape, bytes)): (&Value, (Vec<i64>, Vec<u8>))| {
            let element = rewriter.ty(value);
            let (tensor, ty) =
                (rewriter.tensor_type(&shape, element), rewriter.memref_type(&shape, element, Layout::Identity));
            let contents = rewriter.intern_attr(AttrKind::Packed(tensor, bytes.into()));
            let name = *self.panels.entry((scope, contents)).or_insert_with(|| {
                let name = symbols.unused_name("__panels");
                let global = NewOp::new(memref::GLOBAL)
                    .property("sym_name", rewriter.string_attr(&name))
                    .property("sym_visibility", rewriter.string_attr("private"))
                    .property("type", rewriter.intern_attr(AttrKind::Type(ty)))
                    .property("initial_value", contents)
                    .property("constant", rewriter.unit_attr())
                    .property("alignment", rewriter.integer_attr(tightloop_ir::Type::I64, ALIGNMENT));
                let global = rewriter.within(rewriter.body(scope, 0), |rewriter| rewriter.create(global));
                symbols.insert(rewriter, global);
                rewriter.symbol_attr(&name)
            });
            rewriter.create_value(NewOp::new(memref::GET_GLOBAL).property("name", name), ty)
        };
        Some(plan.term.packed.iter().zip(packed).map(get).collect())
    }
}

/// Runs the loops of a contraction, but for those of its rows, on one load.
struct Packer<'m> {
    module: &'m Module,
    source: Cow<'m, [u8]>,
    sizes: &'m [i64],
    element_bytes: usize,
    index: Vec<AffineForm>,
    /// The loops of batches and then those of terms, each with its most trips.
    loops: Vec<(Counted, usize)>,
    batches: usize,
    column: Counted,
    lanes: usize,
    /// The value of each counter.
    counters: Vec<(Value, i64)>,
}

impl<'m> Packer<'m> {
    fn new(module: &'m Module, plan: &Contraction, symbols: &SymbolTable, value: Value) -> Option<Self> {
        let (&array, index) = module.operands(module.defined_by(value, memref::LOAD)?).split_first()?;
        let name = module.property(module.defined_by(array, memref::GET_GLOBAL)?, "name")?;
        let global = symbols.get(module.as_symbol(name)?).filter(|&op| module.property(op, "constant").is_some())?;
        let contents = module.property(global, "initial_value")?;
        let element_bytes = module.packed_size(module.attr_type(contents)?)?;
        let source = match module.attr_kind(contents) {
            AttrKind::Packed(_, bytes) => Cow::Borrowed(&bytes[..]),
            AttrKind::Dense(_, all) => {
                all.iter().flat_map(|it| it.to_le_bytes().into_iter().take(element_bytes)).collect()
            }
            _ => return None,
        };
        let ty = module.as_memref(module.ty(array)).filter(|ty| ty.layout == Layout::Identity)?;
        let bytes = ty.shape.iter().try_fold(element_bytes, |all, &size| all.checked_mul(size.try_into().ok()?));
        let batch = plan.roles.batch.iter().map(|&looped| (looped, Extent::Fixed(looped)));
        let most_trips = |(looped, extent): (Counted, Extent)| Some((looped, extent.known_trips(module)? as usize));
        (bytes == Some(source.len())).then_some(Self {
            module,
            source,
            sizes: &ty.shape,
            element_bytes,
            index: index.iter().map(|&at| AffineForm::of(module, at)).collect(),
            loops: batch.chain(plan.roles.reduction.iter().copied()).map(most_trips).collect::<Option<_>>()?,
            batches: plan.roles.batch.len(),
            column: plan.roles.column,
            lanes: plan.tiles.columns as usize,
            counters: Vec::new(),
        })
    }

    /// The shape and the bytes of the panels. `None` if an index is unknown, or out of range so that the nest may fault.
    fn pack(mut self) -> Option<(Vec<i64>, Vec<u8>)> {
        let columns = usize::try_from(self.column.trips(self.module)?).ok()?;
        let mut shape = Vec::from_iter(self.loops.iter().map(|it| it.1).chain([self.lanes]));
        shape.insert(self.batches, columns.div_ceil(self.lanes));
        let bytes = shape.iter().try_fold(self.element_bytes, |all, &size| all.checked_mul(size));
        let mut panels = vec![0; bytes.filter(|&bytes| bytes > 0 && bytes <= MAX_GROWTH * self.source.len())?];
        self.fill(&mut panels, &shape, [0, columns])?;
        Some((shape.into_iter().map(|size| size as i64).collect(), panels))
    }

    /// Fills a `part` of the panels, which has the last dimensions of their `shape`, with these `columns`.
    fn fill(&mut self, part: &mut [u8], shape: &[usize], columns @ [first, end]: [usize; 2]) -> Option<()> {
        let (level, parts) = (self.counters.len(), part.chunks_mut(part.len() / shape[0]));
        if shape.len() == self.loops.len() - self.batches + 2 {
            let starts = (first..end).step_by(self.lanes);
            return parts
                .zip(starts)
                .try_for_each(|(it, at)| self.fill(it, &shape[1..], [at, end.min(at + self.lanes)]));
        }
        let Some(&(looped, _)) = self.loops.get(level) else {
            let [start, next, last] = [first, (first + 1).min(end - 1), end - 1].map(|column| self.position(column));
            let (start, stride, _) = (start?, next? - start?, last?);
            for (lane, element) in parts.take(end - first).enumerate() {
                let at = (start + lane as i64 * stride) as usize * self.element_bytes;
                element.copy_from_slice(&self.source[at..at + self.element_bytes]);
            }
            return Some(());
        };
        let [lower, upper] = [0, 1].map(|side| self.value(looped.bounds(self.module)[side]));
        for (part, counter) in parts.zip((lower?..upper?).step_by(looped.step as usize)) {
            self.counters.push((looped.induction_var(self.module), counter));
            self.fill(part, &shape[1..], columns)?;
            self.counters.pop();
        }
        Some(())
    }

    /// Which element of the constant the load reads in a column, if its indices go by constant strides with that.
    fn position(&mut self, column: usize) -> Option<i64> {
        let counter = self.column.induction_var(self.module);
        let at = self.value(self.column.bounds(self.module)[0])?.checked_add(column as i64)?;
        self.counters.push((counter, at));
        let position = self.index.iter().zip(self.sizes).try_fold(0, |position, (at, &size)| {
            at.stride(counter)?;
            Some(position * size + self.evaluate(at).filter(|at| (0..size).contains(at))?)
        });
        self.counters.pop();
        position
    }

    /// The value of a loop's bound.
    fn value(&self, bound: Value) -> Option<i64> {
        match self.module.defined_by(bound, arith::MINSI).map(|op| self.module.operands(op)) {
            Some(&[a, b]) => Some(
                self.evaluate(&AffineForm::of(self.module, a))?.min(self.evaluate(&AffineForm::of(self.module, b))?),
            ),
            _ => self.evaluate(&AffineForm::of(self.module, bound)),
        }
    }

    fn evaluate(&self, form: &AffineForm) -> Option<i64> {
        form.terms().iter().try_fold(form.constant(), |sum, (term, factor)| {
            let term = match term {
                Term::Value(value) => self.counters.iter().find(|it| it.0 == *value)?.1,
                Term::Quotient(dividend, divisor) => self.evaluate(dividend)?.div_euclid(*divisor),
                Term::Remainder(dividend, divisor) => self.evaluate(dividend)?.rem_euclid(*divisor),
            };
            sum.checked_add(term.checked_mul(*factor)?)
        })
    }
}
