//! Decides whether a band is a contraction, which role each of its loops has, and whether it may be tiled.

use std::cmp::{Ordering, Reverse};
use std::fmt;

use hashbrown::HashSet;
use tightloop_interfaces::is_speculatable;
use tightloop_ir::dialect::{Access, memref};
use tightloop_ir::{Module, Op, Traits, Type, Value};

use super::band::{Band, Levels, SUM, Sum, Variance};
use super::sizes::{Columns, Extent};
use crate::Target;
use crate::analysis::accesses::MemoryAccess;
use crate::analysis::counted::{Counted, holds_loop, obstacle};
use crate::analysis::dependence::{self, Dependence, Pair, Reason};
use crate::analysis::layout::Assumption;
use crate::analysis::slice::{Slice, is_statement};
use crate::cost::ops::weight;
use crate::cost::tiles::{MAX_TERM_TIME, Scale, Shape, Tiles};

pub(super) struct Contraction {
    pub(super) band: Band,
    pub(super) roles: Roles,
    pub(super) term: Term,
    pub(super) parts: Parts,
    pub(super) tiles: Tiles,
    pub(super) scale: Scale,
    pub(super) assumptions: Vec<Assumption>,
}

/// The loops of a band by what they count, each list from the outermost in.
pub(super) struct Roles {
    /// Both operands follow these.
    pub(super) batch: Vec<Counted>,
    /// These count as one loop, so that short ones fill tiles together.
    pub(super) rows: Vec<Counted>,
    pub(super) column: Counted,
    pub(super) columns: Columns,
    pub(super) reduction: Vec<(Counted, Extent)>,
}

/// How the innermost loop gets from one sum to the next.
pub(super) struct Term {
    /// The ops that differ between all elements of a tile, in their order.
    pub(super) ops: Vec<Op>,
    /// Their operands that are the same in every row, and those that are the same in every column.
    pub(super) packed: Vec<Value>,
    pub(super) broadcast: Vec<Value>,
    /// Those of `broadcast` that are computed, or loaded with a stride. A tile's rows get them once for all panels.
    pub(super) staged: Vec<Value>,
    /// Whether neighbouring columns are read from neighbouring elements.
    pub(super) reads_along_columns: bool,
    /// The same for rows, as in a transposed left operand.
    pub(super) reads_along_rows: bool,
}

/// The code of the nest, by where it goes.
pub(super) struct Parts {
    /// Statements beside the contraction. They become a nest before it and one after it, each of so many loops.
    pub(super) before: (Slice, usize),
    pub(super) after: (Slice, usize),
    /// What is done for each element before its first term, and after its last.
    pub(super) start: Slice,
    pub(super) finish: Slice,
    pub(super) packed: Slice,
    pub(super) broadcast: Slice,
    pub(super) staged: Slice,
    /// The bounds of the reduction loops.
    pub(super) bounds: Slice,
}

impl Contraction {
    /// The plan for as many loops of `band` as have one. There is no reason if the band is no contraction at all.
    pub(super) fn plan(module: &Module, band: &Band, target: Target) -> Result<Self, Option<Reason>> {
        let mut reason = None;
        for band in std::iter::successors(Some(band.clone()), Band::narrowed) {
            let variance = Variance::new(module, &band);
            let mut choices = column_choices(module, &band, &variance).into_iter();
            let Some((roles, term)) = choices.find_map(|column| classify(module, &band, &variance, column)) else {
                continue;
            };
            match Self::complete(module, band, roles, term, target) {
                Ok(contraction) => return Ok(contraction),
                Err(found) => reason = Some(found),
            }
        }
        Err(reason)
    }

    /// Whether the strips hold a group of tiles, term by term. A transposed left operand is then copied along its rows.
    pub(super) fn stages_groups(&self) -> bool {
        let is_plain = self.roles.rows.len() == 1 && self.roles.columns.triangle.is_none();
        is_plain && self.term.reads_along_rows && !self.term.staged.is_empty()
    }

    /// What every sum starts from, if that is all there is to do before its terms, and it has no subtotals.
    pub(super) fn common_start(&self, module: &Module) -> Option<Value> {
        let Sum::Carried { first, subtotal: None } = self.band.sum else { return None };
        let start = self.band.loops[first].inits(module)[0];
        (self.parts.start.ops().next().is_none() && !module.is_defined_inside(self.band.root().op(), start))
            .then_some(start)
    }

    fn complete(module: &Module, band: Band, roles: Roles, term: Term, target: Target) -> Result<Self, Reason> {
        let is_quick = term.ops.iter().map(|&op| weight(module, op, target)).sum::<f32>() <= MAX_TERM_TIME;
        let shape = shape(module, &band, &roles, &term).ok_or("its elements do not fit the lanes of its sums")?;
        let tiles = shape.may_pay(target).then(|| shape.tiles(target)).ok_or("it is too small")?;
        let tiles = tiles.filter(|_| is_quick).ok_or("each term takes too long for that to matter")?;
        if obstacle(module, band.root().op()).is_some() {
            return Err("its loops do more than to compute and to access buffers from outside");
        }
        let parts = Parts::of(module, &band, &roles, &term);
        let assumptions = Legality::new(module, &band, &roles, &parts)?.check()?;
        Ok(Self { band, roles, term, parts, tiles, scale: Scale::of(target), assumptions })
    }
}

impl fmt::Display for Contraction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Tiles { rows, columns, block_columns, depth, .. } = self.tiles;
        write!(
            f,
            "tiled as a contraction, with {rows} x {columns} sums in registers and {depth} x {block_columns} packed"
        )
    }
}

/// The loops that tell one sum from another.
fn outputs(module: &Module, band: &Band, variance: &Variance) -> Levels {
    match band.sum {
        Sum::Carried { first, .. } => (1 << first) - 1,
        Sum::Stored { load, .. } => variance.of_all(module.operands(load).iter().copied()),
    }
}

/// The levels that may count the columns, best first: the inner ones, but above all one that a store is contiguous in.
fn column_choices(module: &Module, band: &Band, variance: &Variance) -> Vec<usize> {
    let contiguous = match band.sum {
        Sum::Stored { load, .. } => module.operands(load).last().map_or(0, |&index| variance.of(index)),
        Sum::Carried { first, .. } => {
            let store = module.ops(band.loops[first - 1].body(module)).find(|&op| module.kind(op) == memref::STORE);
            store.and_then(|store| module.operands(store).last()).map_or(0, |&index| variance.of(index))
        }
    };
    let outputs = outputs(module, band, variance);
    let mut levels: Vec<usize> = (0..band.loops.len()).filter(|level| outputs & 1 << level != 0).collect();
    levels.sort_by_key(|&level| Reverse((contiguous & 1 << level != 0, level)));
    levels
}

/// The roles of the loops if that at `column` counts the columns.
fn classify(module: &Module, band: &Band, variance: &Variance, column: usize) -> Option<(Roles, Term)> {
    let (root, outputs, across) = (band.root().op(), outputs(module, band, variance), 1 << column);
    let slice = Slice::of(module, root, &[], &[band.new], module.defining_op(band.old));
    let levels_of = |op| variance.of_all(module.results(op).iter().copied());
    let is_arithmetic = |op| {
        module.has_traits(op, Traits::ELEMENTWISE)
            && module.kind(op).builtin_def().is_some()
            && module.results(op).len() == 1
            && is_speculatable(module, op)
    };
    let loaded = slice.ops().filter(|&op| !is_arithmetic(op)).map(levels_of).filter(|levels| levels & across != 0);
    let mut rows = outputs & !loaded.reduce(|a, b| a | b)?;
    let columns = Columns::of(module, root, band.loops[column])?;
    if let Some(triangle) = columns.triangle {
        rows &= 1 << band.loops.iter().position(|&looped| looped == triangle.rows)?;
    }

    let is_in_tile = |levels: Levels| levels & SUM != 0 || levels & across != 0 && levels & rows != 0;
    let is_term = |&op: &Op| slice.contains(op) && is_in_tile(levels_of(op));
    let ops: Vec<Op> = module.ops(band.innermost().body(module)).filter(is_term).collect();
    let mut seen = HashSet::new();
    let operands = ops.iter().flat_map(|&op| module.operands(op)).copied();
    let leaves = operands.filter(|&value| !is_in_tile(variance.of(value)) && seen.insert(value));
    let (packed, broadcast): (Vec<Value>, Vec<Value>) = leaves.partition(|&value| variance.of(value) & across != 0);
    let is_contraction = ops.iter().all(|&op| is_arithmetic(op))
        && slice.ops().filter(is_term).count() == ops.len()
        && ops.iter().any(|&op| module.result(op) == band.new && levels_of(op) & SUM != 0)
        && !packed.is_empty()
        && variance.of_all(broadcast.iter().copied()) & rows != 0;

    let with =
        |levels: Levels| band.loops.iter().zip(0..).filter(move |(_, level)| levels & 1 << level != 0).map(|it| *it.0);
    let batch = outputs & !rows & !across;
    let is_fixed = |looped| matches!(Extent::of(module, root, looped), Some(Extent::Fixed(_)));
    let reduction = with(!outputs).enumerate().map(|(position, looped)| {
        // A sum in memory is touched only if it has a term, and of a block that is not known beforehand.
        let may_vary = position > 0 && matches!(band.sum, Sum::Carried { .. });
        let is_shared = variance.of_all(looped.bounds(module)) & (outputs | SUM) == 0;
        Some((looped, Extent::of(module, root, looped).filter(|_| is_shared && (may_vary || is_fixed(looped)))?))
    });
    let reduction: Vec<_> = reduction.collect::<Option<_>>()?;
    let restarts_alike = match band.sum {
        Sum::Carried { subtotal: Some(it), .. } => {
            !module.is_defined_inside(root, band.loops[it.first].inits(module)[0])
        }
        _ => true,
    };
    // An outermost batch loop is as well left where it is.
    let is_regular = batch & 1 == 0 && with(outputs).all(|looped| looped.step == 1) && with(batch | rows).all(is_fixed);

    let last_index = |op| Access::of(module, op)?.indices(module, op).last().copied();
    let reads_along_columns = slice.ops().filter_map(last_index).any(|index| variance.of(index) & across != 0);
    let follows_rows = |index| variance.of(index) & rows != 0 && variance.of(index) & !outputs == 0;
    let is_strided = |op| {
        module.kind(op) == memref::LOAD && levels_of(op) & !outputs != 0 && last_index(op).is_some_and(follows_rows)
    };
    let reads_along_rows = slice.ops().any(is_strided);
    let is_costly = |&value: &Value| {
        let is_computed =
            module.defining_op(value).is_some_and(|op| module.kind(op) != memref::LOAD || reads_along_rows);
        is_computed
            && module.ty(value) != Type::I1
            && variance.of(value) & rows != 0
            && variance.of(value) & !outputs != 0
    };
    let staged = broadcast.iter().copied().filter(is_costly).collect();
    (is_contraction && is_regular && restarts_alike && !reduction.is_empty()).then(|| {
        let (batch, rows, column) = (with(batch).collect(), with(rows).collect(), band.loops[column]);
        (
            Roles { batch, rows, column, columns, reduction },
            Term { ops, packed, broadcast, staged, reads_along_columns, reads_along_rows },
        )
    })
}

fn shape(module: &Module, band: &Band, roles: &Roles, term: &Term) -> Option<Shape> {
    let bits = |value| module.width(module.ty(value)).filter(|_| module.as_vector(module.ty(value)).is_none());
    let is_lane = |value, most| bits(value).is_some_and(|bits| matches!(bits, 8 | 16 | 32 | 64) && bits <= most);
    let sum_bits = bits(band.old).filter(|_| is_lane(band.old, 64))?;
    let mut others = term.ops.iter().map(|&op| module.result(op)).chain(term.broadcast.iter().copied());
    let fits = term.packed.iter().all(|&value| is_lane(value, sum_bits))
        && others.all(|value| module.ty(value) == Type::I1 || is_lane(value, sum_bits));
    let product = |extents: &mut dyn Iterator<Item = Extent>| {
        extents.map(|extent| extent.known_trips(module)).try_fold(1i64, |all, trips| Some(all.saturating_mul(trips?)))
    };
    let loaded = term.broadcast.iter().filter(|&&value| module.is_defined_inside(band.root().op(), value));
    fits.then(|| Shape {
        rows: product(&mut roles.rows.iter().copied().map(Extent::Fixed)),
        columns: Extent::Fixed(roles.column).known_trips(module),
        depth: product(&mut roles.reduction.iter().map(|it| it.1)),
        inner_depth: product(&mut roles.reduction[1..].iter().map(|it| it.1)),
        sum_bits,
        packed: term.packed.len() as i64,
        broadcast: loaded.count() as i64,
        is_staged: !term.staged.is_empty(),
    })
}

/// The level of the loop that is the contraction and nothing else: it and all in it are never distributed.
fn core_level(band: &Band) -> usize {
    match band.sum {
        Sum::Carried { first, .. } => first - 1,
        Sum::Stored { .. } => band.loops.len() - 1,
    }
}

impl Parts {
    fn of(module: &Module, band: &Band, roles: &Roles, term: &Term) -> Self {
        let (root, core) = (band.root().op(), core_level(band));
        let beside = |level: usize, is_before: bool| {
            let (body, inner) = (band.loops[level].body(module), band.loops[level + 1].op());
            module
                .ops(body)
                .filter(move |&op| op != inner && module.is_before(op, inner) == is_before && is_statement(module, op))
        };
        let [before, after] = [true, false].map(|is_before| {
            let depth =
                (0..core).rfind(|&level| beside(level, is_before).next().is_some()).map_or(0, |level| level + 1);
            let statements: Vec<Op> = (0..depth).flat_map(|level| beside(level, is_before)).collect();
            let bounds: Vec<Value> = band.loops[..depth].iter().flat_map(|looped| looped.bounds(module)).collect();
            (Slice::of(module, root, &statements, &bounds, None), depth)
        });
        let (start, finish) = match band.sum {
            Sum::Carried { first, .. } => {
                let ([start, finish], carrier) =
                    ([true, false].map(|it| Vec::from_iter(beside(core, it))), band.loops[first]);
                (
                    Slice::of(module, root, &start, carrier.inits(module), None),
                    Slice::of(module, root, &finish, &[], Some(carrier.op())),
                )
            }
            Sum::Stored { load, store } => (
                Slice::of(module, root, &[load], &[], None),
                Slice::of(module, root, &[store], &[], module.defining_op(band.new)),
            ),
        };
        let bounds: Vec<Value> = roles.reduction.iter().flat_map(|(looped, _)| looped.bounds(module)).collect();
        let direct: Vec<Value> = term.broadcast.iter().copied().filter(|value| !term.staged.contains(value)).collect();
        let [packed, broadcast, staged, bounds] =
            [&term.packed, &direct, &term.staged, &bounds].map(|values| Slice::of(module, root, &[], values, None));
        Self { before, after, start, finish, packed, broadcast, staged, bounds }
    }
}

/// Which dependences tiling keeps.
struct Legality<'a> {
    module: &'a Module,
    band: &'a Band,
    roles: &'a Roles,
    core: Op,
    /// The loads that run at another time than the statements around them, or more often.
    moved: HashSet<Op>,
}

impl<'a> Legality<'a> {
    fn new(module: &'a Module, band: &'a Band, roles: &'a Roles, parts: &Parts) -> Result<Self, Reason> {
        let core = band.loops[core_level(band)];
        let mut legality = Self { module, band, roles, core: core.op(), moved: HashSet::new() };
        let is_in = |op, side| legality.side(op) == side;
        let stays_to_the_end = |op| match band.sum {
            // What the core loads first may as well be loaded last, unless it stores something in between.
            Sum::Carried { first, .. } => {
                !module.is_before(op, band.loops[first].op())
                    || !parts.start.ops().chain([op]).any(|op| is_statement(module, op) || holds_loop(module, op))
            }
            Sum::Stored { .. } => true,
        };
        let moved: Vec<Op> = [&parts.packed, &parts.broadcast, &parts.staged, &parts.bounds]
            .into_iter()
            .flat_map(Slice::ops)
            .chain(parts.start.ops().filter(|&op| !is_in(op, Ordering::Equal)))
            .chain(parts.finish.ops().filter(|&op| !is_in(op, Ordering::Equal) || !stays_to_the_end(op)))
            .chain(parts.after.0.ops().filter(|&op| !is_in(op, Ordering::Greater)))
            .collect();
        if moved.iter().any(|&op| is_statement(module, op) || holds_loop(module, op)) {
            return Err("it uses the result of another loop or statement of its nest");
        }
        legality.moved.extend(moved.into_iter().flat_map(|op| module.walk(op)));
        Ok(legality)
    }

    /// Whether `op` stands before, in or after the core.
    fn side(&self, op: Op) -> Ordering {
        let module = self.module;
        if module.contains(self.core, op) {
            return Ordering::Equal;
        }
        let is_early = module.ancestors(op).find_map(|op| {
            let beside = module.ancestors(self.core).find(|&it| module.parent_block(it) == module.parent_block(op))?;
            Some(module.is_before(op, beside))
        });
        if is_early == Some(true) { Ordering::Less } else { Ordering::Greater }
    }

    fn check(&self) -> Result<Vec<Assumption>, Reason> {
        dependence::check(self.module, self.band.root(), |source, sink| self.keeps(source, sink))
    }

    fn keeps(&self, source: &MemoryAccess, sink: &MemoryAccess) -> bool {
        let (module, sides) = (self.module, [source, sink].map(|access| self.side(access.op)));
        // A load in the core still runs after all that stands before the core, and before all that stands after it.
        let strays = |at: usize, access: &MemoryAccess| {
            self.moved.contains(&access.op) && (sides[at] != Ordering::Equal || sides[1 - at] == Ordering::Equal)
        };
        if strays(0, source) || strays(1, sink) {
            return !Pair::new(module, self.band.root().op(), source, sink).may_conflict();
        }
        let is_reordered = |looped: &&Counted| match sides {
            [Ordering::Equal, Ordering::Equal] => self.roles.reduction.iter().all(|it| it.0 != **looped),
            [source, sink] => source > sink,
        };
        let holds_both =
            |looped: &&Counted| [source, sink].iter().all(|access| module.contains(looped.op(), access.op));
        let mut carriers = self.band.loops.iter().filter(is_reordered).filter(holds_both);
        carriers.all(|&carrier| Dependence::carried(module, carrier, source, sink).is_none())
    }
}
