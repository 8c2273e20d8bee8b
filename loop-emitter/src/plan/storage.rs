//! How little of a stage can be stored at a time, given the loops that read it.

use tightloop_interfaces::internal::AffineForm;
use tightloop_ir::dialect::{Mixed, scf};
use tightloop_ir::{Module, Op};

use super::cost;
use super::indices::Indices;
use super::loops::{Nests, precedes, unit_range};
use super::sites::Site;
use crate::stage::Stage;

/// The most rows that a sliding window holds, and the most that it may advance by.
const MAX_WINDOW: i64 = 64;
const MAX_ADVANCE: i64 = 4;

/// The part of a stage that a temporary holds, and how it gets there.
pub(super) struct Storage {
    /// The loops, around all sites, in each iteration of which it is filled again.
    pub(super) loops: Vec<Op>,
    /// The dimensions that those loops fix, and at what.
    pub(super) fixed: Vec<(usize, AffineForm)>,
    /// The others, the slowest first.
    pub(super) dims: Vec<usize>,
    pub(super) fill: Fill,
}

pub(super) enum Fill {
    /// By a nest of its own, which runs only if each of these loops will.
    Nest(Vec<Op>),
    /// On the side, by the site at this position, which reads every element before any other site reads one.
    Site(usize),
    /// A few rows in each iteration of the innermost loop.
    Window(Window),
}

/// In the iteration with counter `i`, the rows from `advance * i + first` to `advance * i + last` are read.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub(super) dim: usize,
    pub(super) advance: i64,
    pub(super) first: i64,
    pub(super) last: i64,
}

impl Window {
    /// A power of two, so that a mask finds a row's place.
    pub(super) fn rows(self) -> i64 {
        ((self.last - self.first + 1) as u64).next_power_of_two() as i64
    }
}

/// Finds the storage for one stage.
pub(super) struct Finder<'a> {
    pub(super) module: &'a Module,
    pub(super) indices: &'a Indices,
    pub(super) nests: &'a Nests,
    pub(super) stage: Stage,
    pub(super) extents: Vec<Mixed>,
    pub(super) sites: &'a [Site],
}

impl Finder<'_> {
    /// All of the stage, where it is defined.
    pub(super) fn whole(&self) -> Storage {
        Storage {
            loops: Vec::new(),
            fixed: Vec::new(),
            dims: self.stage.order(self.module),
            fill: Fill::Nest(Vec::new()),
        }
    }

    /// The rows that the loops around all sites are at, as long as a row has `min_row` elements.
    pub(super) fn by_rows(&self, min_row: f64) -> Storage {
        let (module, mut storage) = (self.module, self.whole());
        while let Some(&looped) = self.sites[0].around().get(storage.loops.len()) {
            let is_common = self.sites.iter().all(|site| site.around().get(storage.loops.len()) == Some(&looped));
            if !is_common || unit_range(module, looped).is_none() || self.nests.contracting.contains(&looped) {
                break;
            }
            let leaves_a_row = |&dim: &usize| self.elements(storage.dims.iter().filter(|&&it| it != dim)) >= min_row;
            let mut candidates = storage.dims.iter().copied().filter(leaves_a_row);
            if let Some(dim) = candidates.clone().find(|&dim| self.is_fixed_by(looped, dim)) {
                storage.dims.retain(|&it| it != dim);
                storage.fixed.push((dim, self.sites[0].index[dim].clone()));
                storage.loops.push(looped);
                continue;
            }
            if let Some(window) = candidates.find_map(|dim| self.window(looped, dim)) {
                storage.dims.retain(|&it| it != window.dim);
                storage.loops.push(looped);
                storage.fill = Fill::Window(window);
            }
            break;
        }
        storage
    }

    /// The elements that `storage` holds.
    pub(super) fn size(&self, storage: &Storage) -> f64 {
        let rows = if let Fill::Window(window) = storage.fill { window.rows() } else { 1 };
        self.elements(&storage.dims) * rows as f64
    }

    /// The site that can fill `storage` as it goes.
    pub(super) fn filling_site(&self, storage: &Storage) -> Option<usize> {
        let (module, depth) = (self.module, storage.loops.len());
        let start = |site: &Site| site.path[depth];
        let (position, first) = self
            .sites
            .iter()
            .enumerate()
            .reduce(|a, b| if precedes(module, start(b.1), start(a.1)) { b } else { a })?;
        let is_first = self.sites.iter().filter(|site| start(site) == start(first)).count() == 1;
        let [sweeping, _] = first.sweep(module, depth, &storage.dims, &self.extents)?;
        (is_first && sweeping == first.around()[depth..]).then_some(position)
    }

    /// If some site reads every element whenever certain loops run, no site reads any otherwise, and that is known where
    /// the stage is defined: those loops.
    pub(super) fn conditions_of_whole_read(&self) -> Option<Vec<Op>> {
        let module = self.module;
        let is_known = |&bound: &tightloop_ir::Value| match module.defining_op(bound) {
            Some(op) => precedes(module, op, self.stage.op()),
            None => module
                .defining_block(bound)
                .and_then(|it| module.block_owner(it))
                .is_some_and(|it| module.contains(it, self.stage.op())),
        };
        let range = |op: Op| unit_range(module, op).map(|(_, range)| range);
        let guards_all = |op: Op| {
            range(op)
                .is_some_and(|[lower, upper]| lower.as_constant().zip(upper.as_constant()).is_some_and(|(a, b)| a < b))
                || self.sites.iter().all(|site| site.around().iter().any(|&around| range(around) == range(op)))
        };
        let dims = self.stage.order(module);
        let sweeps = self.sites.iter().filter_map(|site| site.sweep(module, 0, &dims, &self.extents));
        sweeps
            .map(|[_, others]| others)
            .find(|others| others.iter().all(|&op| module.operands(op)[..2].iter().all(is_known) && guards_all(op)))
    }

    fn elements<'d>(&self, dims: impl IntoIterator<Item = &'d usize>) -> f64 {
        cost::elements(self.module, dims.into_iter().map(|&dim| self.extents[dim]))
    }

    /// Whether each iteration of `looped` reads one row of `dim`, which exists, and the next another.
    fn is_fixed_by(&self, looped: Op, dim: usize) -> bool {
        let (module, row) = (self.module, &self.sites[0].index[dim]);
        let Some(looped) = scf::For::new(module, looped) else { return false };
        let (counter, end) = (looped.induction_var(module), module.terminator(looped.body(module)));
        row.stride(counter).is_some_and(|stride| stride != 0)
            && !row.any_value(&|value| value != counter && module.is_defined_inside(looped.op(), value))
            && self.sites.iter().all(|site| site.index[dim] == *row)
            && self.indices.bounds(module, end, None).is_within(row, self.extents[dim])
    }

    fn window(&self, looped: Op, dim: usize) -> Option<Window> {
        let (module, (counter, _)) = (self.module, unit_range(self.module, looped)?);
        let extent = cost::size(module, self.extents[dim]);
        (1..=MAX_ADVANCE).find_map(|advance| {
            let mut window = Window { dim, advance, first: i64::MAX, last: i64::MIN };
            for site in self.sites {
                let (bounds, offset) = (
                    self.indices.bounds(module, site.at.0, None),
                    site.index[dim].clone().plus(-advance, &counter.into()),
                );
                (window.first, window.last) =
                    (window.first.min(bounds.least(&offset)?), window.last.max(bounds.most(&offset)?));
                if !(0..MAX_WINDOW).contains(&(window.last - window.first)) {
                    return None;
                }
            }
            (window.rows() as f64 * 2.0 <= extent).then_some(window)
        })
    }
}
