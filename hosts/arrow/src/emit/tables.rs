//! Tables of partial totals, and the ways in which the rows of a word get into them.

use tightloop::ir::FastMath;
use tightloop::{Array, Capabilities, Expr, Type};

use super::interface::WORD;
use super::loops::Loops;
use crate::types::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fold {
    Integers,
    Floats,
    Min,
    Max,
}

impl Fold {
    /// What leaves a value of `ty` as it is.
    pub(super) fn identity(self, ty: Type) -> i64 {
        let range = Range::signed(if ty == Type::I32 { 32 } else { 64 });
        match self {
            Self::Integers | Self::Floats => 0,
            Self::Min => range.max as i64,
            Self::Max => range.min as i64,
        }
    }

    pub(super) fn apply<'k>(self, a: Expr<'k>, b: Expr<'k>) -> Expr<'k> {
        match self {
            Self::Integers | Self::Floats => a.builder().with_fastmath(FastMath::REASSOC, || a + b),
            Self::Min => a.smin(b),
            Self::Max => a.smax(b),
        }
    }

    pub(super) fn element(self) -> Type {
        if self == Self::Floats { Type::F64 } else { Type::I64 }
    }
}

pub(super) struct Table<'k> {
    pub(super) fold: Fold,
    pub(super) position: usize,
    pub(super) array: Array<'k>,
    /// For each column so far, what a row adds to it, or without groups, what a word does.
    pub(super) terms: Vec<Expr<'k>>,
}

impl<'k> Table<'k> {
    fn take_in(&self, row: Expr<'k>, column: Expr<'k>, term: Expr<'k>) {
        let Self { fold, array, .. } = self;
        array.write((row, column), fold.apply(array.read((row, column)), term.cast(fold.element())));
    }
}

/// Without groups, the one row of each table takes the terms of a word.
pub(super) fn update<'k>(loops: Loops<'k>, tables: &[Table<'k>]) {
    let b = loops.b;
    loops.after(|| {
        for table in tables {
            (0..).zip(&table.terms).for_each(|(column, &term)| table.take_in(b.index(0), b.index(column), term));
        }
    });
}

/// How rows find their group.
#[derive(Clone, Copy)]
pub(super) enum Grouping {
    /// Each group looks at every vector of rows, and takes the lanes that are its own. Groups do that together, which
    /// shares the loads, as far as their totals fit into `registers`.
    ByGroup { groups: usize, registers: usize },
    /// Each row is taken to its group. Consecutive ones go to different copies, so that none waits for the one before.
    ByRow { copies: usize },
}

impl Grouping {
    pub(super) fn choose(groups: usize, totals: usize, capabilities: Capabilities) -> Self {
        /// Beyond this many, a row seldom follows one of its own group.
        const FEW_GROUPS: usize = 64;
        // How many totals and keys can be gone through in the time that taking the rows to their groups needs.
        let (most_passes, registers) = if capabilities.has_mask_registers() { (48, 20) } else { (12, 4) };
        match groups {
            _ if groups * (totals + 1) <= most_passes => Self::ByGroup { groups, registers },
            ..=FEW_GROUPS => Self::ByRow { copies: 4 },
            _ => Self::ByRow { copies: 1 },
        }
    }

    /// The rows that a table has for each group.
    pub(super) fn copies(self) -> usize {
        if let Self::ByRow { copies } = self { copies } else { 1 }
    }

    /// `group` is that of the row, as an `i32`.
    pub(super) fn update<'k>(self, loops: Loops<'k>, tables: &[Table<'k>], group: Expr<'k>) {
        match self {
            Self::ByGroup { groups, registers } => update_by_group(loops, tables, group, groups, registers),
            Self::ByRow { copies } => update_by_row(loops, tables, group, copies),
        }
    }
}

/// A group keeps a total for each lane, and those come together only at the end.
fn update_by_group<'k>(loops: Loops<'k>, tables: &[Table<'k>], group: Expr<'k>, groups: usize, registers: usize) {
    const LANES: usize = 8;
    let b = loops.b;
    let column_count: usize = tables.iter().map(|table| table.terms.len()).sum();
    let passes = groups.div_ceil((registers / column_count.max(1)).max(1));
    let together = groups.div_ceil(passes);
    let for_all = |step: usize, body: &dyn Fn(Expr<'k>, Expr<'k>)| {
        b.range(0, groups).step(step).for_each(|group| b.range(0, LANES).for_each(|lane| body(group, lane)));
    };
    let keep = |value: Expr<'k>| {
        let kept = loops.at_start(|| b.scratch(value.ty(), &[WORD]));
        kept.store(&[loops.row()], value);
        kept
    };
    let (keys, mut columns) = (keep(group.ucast(Type::I64)), Vec::new());
    for table @ Table { fold, terms, .. } in tables {
        for (column, &term) in (0..).zip(terms) {
            let partials = loops.at_start(|| b.scratch(fold.element(), &[passes * together, LANES]));
            let identity = loops.integer(fold.element(), fold.identity(Type::I64));
            let clear =
                |first: Expr<'k>, lane| (0..together).for_each(|it| partials.store(&[first + it, lane], identity));
            loops.at_start(|| for_all(together, &clear));
            let column = loops.integer(Type::INDEX, column);
            loops.at_end(|| for_all(1, &|group, lane| table.take_in(group, column, partials.load(&[group, lane]))));
            columns.push((*fold, keep(term), partials));
        }
    }
    let take_own = |first: Expr<'k>, lane: Expr<'k>| {
        let so_far = |group| Vec::from_iter(columns.iter().map(|(.., partials)| partials.load(&[group, lane])));
        let mut takers = Vec::from_iter((0..together).map(|later| first + later).map(|group| (group, so_far(group))));
        for row in (0..WORD).step_by(LANES).map(|first| [lane + first]) {
            let (key, terms) = (keys.load(&row), Vec::from_iter(columns.iter().map(|(_, terms, _)| terms.load(&row))));
            for (group, totals) in &mut takers {
                let is_own = key.eq(group.cast(Type::I64));
                for ((total, &term), (fold, ..)) in totals.iter_mut().zip(&terms).zip(&columns) {
                    *total = is_own.select(fold.apply(*total, term), *total);
                }
            }
        }
        for (group, totals) in takers {
            columns.iter().zip(totals).for_each(|((.., partials), total)| partials.store(&[group, lane], total));
        }
    };
    loops.after(|| for_all(together, &take_own));
}

/// The vectorized loop lays each row's terms side by side, and a second loop takes them to their group.
fn update_by_row<'k>(loops: Loops<'k>, tables: &[Table<'k>], group: Expr<'k>, copies: usize) {
    /// With no more than this, counting a row and finding its terms is much of its time, so four rows share that.
    const FEW_TABLES: usize = 3;
    let b = loops.b;
    let places = loops.at_start(|| b.scratch(Type::I32, &[WORD]));
    places.store(&[loops.row()], group * copies + (loops.row().cast(Type::I32) & (copies - 1)));
    let lay_out = |table: &Table<'k>| {
        let width = table.terms.len().next_power_of_two();
        let records = loops.at_start(|| b.scratch(table.fold.element(), &[WORD * width]));
        for column in 0..width {
            records.store(&[loops.row() * width + column], table.terms[column.min(table.terms.len() - 1)]);
        }
        (records, width)
    };
    let records = Vec::from_iter(tables.iter().map(lay_out));
    let update = |first: Expr<'k>, later: usize| {
        let place = places.load(&[first + later]).ucast(Type::INDEX);
        for (table, &(records, width)) in tables.iter().zip(&records) {
            let start = first * width + later * width;
            b.range(0, width).for_each(|column| table.take_in(place, column, records.load(&[start + column])));
        }
    };
    let together = if tables.len() <= FEW_TABLES { 4 } else { 1 };
    loops.after(|| b.range(0, WORD).step(together).for_each(|first| (0..together).for_each(|it| update(first, it))));
}
