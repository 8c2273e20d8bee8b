//! Whether to store a stage or to compute it where it is read, and why. It changes nothing.

use tightloop_ir::dialect::{memref, scf};
use tightloop_ir::{Module, Op};

use super::bounds::form;
use super::cost;
use super::indices::counters_in;
use super::loops::{precedes, unit_range};
use super::sites::Site;
use super::storage::{Fill, Finder, Storage};
use super::summary::{Purity, Summary};
use crate::stage::{Placement, few_indices};

/// A stage is inlined at more sites than this only if it has no more ops than [`TINY`], which keeps code size linear.
const MAX_SITES: usize = 16;
const TINY: f64 = 8.0;
/// A site that is nested deeper gets a load, so that a long chain of conditionals stays within the verifier's limit.
const MAX_DEPTH: usize = 24;

pub(super) enum Choice {
    Inline,
    /// Each element that is read is computed once, where the stage is defined.
    Registers,
    Store(Storage),
}

/// The choice for the stage of `finder`, whose sites are all within its shape, and the reason if one is worth giving.
pub(super) fn choose(finder: &Finder<'_>, summary: Summary) -> (Choice, Option<String>) {
    let (module, stage) = (finder.module, finder.stage);
    let weigher = Weigher { finder, summary, elements: cost::elements(module, finder.extents.iter().copied()) };
    let asked = stage.placement(module);
    if summary.purity != Purity::Pure {
        return (Choice::Inline, (asked.is_some() || summary.loops).then(|| "it has effects".into()));
    }
    if summary.may_fault && stage.is_strict(module) {
        return (Choice::Store(finder.whole()), Some("it may fault, and is computed whole".into()));
    }
    if finder.sites.is_empty() || asked == Some(Placement::Inline) {
        return (Choice::Inline, asked.map(|_| "that was asked for".into()));
    }
    let (kept, is_stale) = (weigher.keep(asked), weigher.is_stale());
    let reason = asked.map(|_| "that was asked for".into()).or_else(|| weigher.reason_to_keep(kept.as_ref(), is_stale));
    match (kept, reason) {
        (Some(kept), reason @ Some(_)) => (kept, reason),
        (None, Some(_)) => (Choice::Inline, Some("an element that is not read may fault".into())),
        (_, None) => {
            (Choice::Inline, (summary.loops && stage.rank(module) > 0).then(|| "no element is computed twice".into()))
        }
    }
}

/// The choice for a `stage.read`, whose sites all come after its memref has changed.
pub(super) fn choose_for_read(finder: &Finder<'_>) -> (Choice, Option<String>) {
    let choice = match finder.sites {
        [] => return (Choice::Inline, None),
        sites if sites.iter().all(|site| names_an_element(finder, site)) => Choice::Registers,
        _ => Choice::Store(finder.whole()),
    };
    (choice, Some("it is read after it is overwritten".into()))
}

/// Whether `site` has a constant index that is within a static shape.
fn names_an_element(finder: &Finder<'_>, site: &Site) -> bool {
    site.index.iter().zip(&finder.extents).all(|(at, extent)| {
        at.as_constant().zip(extent.as_constant(finder.module)).is_some_and(|(at, extent)| (0..extent).contains(&at))
    })
}

struct Weigher<'a> {
    finder: &'a Finder<'a>,
    summary: Summary,
    elements: f64,
}

impl Weigher<'_> {
    /// The best way to keep the stage that cannot add a fault.
    fn keep(&self, asked: Option<Placement>) -> Option<Choice> {
        let (finder, Summary { may_fault, loops, .. }) = (self.finder, self.summary);
        let are_few = finder.sites.len() <= MAX_SITES || few_indices(&finder.extents).is_some();
        let wants_registers = asked.map_or(are_few, |asked| asked == Placement::Registers);
        if wants_registers && !may_fault && finder.sites.iter().all(|site| names_an_element(finder, site)) {
            return Some(Choice::Registers);
        }
        // A reduction shares its loads between rows only in a nest of its own.
        let mut storage = match asked {
            _ if self.is_overtaken() => finder.whole(),
            Some(Placement::Rows) => finder.by_rows(0.0),
            None if !loops && self.elements > cost::NEAR_ELEMENTS => finder.by_rows(cost::MIN_ROW),
            _ => finder.whole(),
        };
        if may_fault && (matches!(storage.fill, Fill::Window(_)) || self.filling_site(&storage).is_none()) {
            storage = finder.whole();
        }
        if matches!(storage.fill, Fill::Nest(_)) {
            storage.fill = match self.filling_site(&storage) {
                // Filled by its only reader, it would be as good as inline, which a user who asks does not want.
                Some(position) if may_fault || asked.is_none() || finder.sites.len() > 1 => Fill::Site(position),
                _ if may_fault => Fill::Nest(finder.conditions_of_whole_read()?),
                _ => storage.fill,
            };
        }
        Some(Choice::Store(storage))
    }

    fn filling_site(&self, storage: &Storage) -> Option<usize> {
        let (finder, overwrite) = (self.finder, self.summary.overwrite);
        finder.filling_site(storage).filter(|&position| {
            let site = &finder.sites[position];
            let is_in_time = overwrite.is_none_or(|it| precedes(finder.module, site.at.0, it.statement));
            is_in_time && self.suits(site) && site.path.len() <= MAX_DEPTH
        })
    }

    fn reason_to_keep(&self, kept: Option<&Choice>, is_stale: bool) -> Option<String> {
        let (finder, Summary { work, size, loops, overwrite, .. }) = (self.finder, self.summary);
        let (module, sites) = (finder.module, finder.sites);
        // Otherwise it is cheaper to copy the array that changes, once for all that read it.
        if is_stale && overwrite.is_some_and(|it| loops || self.elements * 2.0 <= it.elements) {
            return Some("what it is computed from changes before it is read".into());
        }
        if self.is_left_to_products() {
            return None;
        }
        let executions: f64 = sites.iter().map(|site| site.executions(module, finder.nests, self.elements)).sum();
        let keeping = match kept {
            Some(Choice::Registers) => {
                let mut indices = Vec::from_iter(sites.iter().map(|site| &site.index));
                indices.sort_unstable();
                indices.dedup();
                indices.len() as f64 * work
            }
            _ => {
                let held = if let Some(Choice::Store(storage)) = kept { finder.size(storage) } else { self.elements };
                let store = if held <= cost::FAR_ELEMENTS { cost::NEAR_STORE } else { cost::FAR_STORE };
                cost::NEST + self.elements * (work + store) + executions * cost::LOAD
            }
        };
        if executions * work > keeping {
            let times = executions / self.elements.max(1.0);
            let is_exact =
                finder.extents.iter().all(|extent| extent.as_value().is_none()) || times <= sites.len() as f64;
            let times = if is_exact { format!("{:.0}", times.max(2.0)) } else { "many".into() };
            return Some(format!("each element would be computed {times} times"));
        }
        if sites.len() > MAX_SITES && size > TINY {
            return Some(format!("it is read in {} places", sites.len()));
        }
        if sites.iter().any(|site| site.path.len() > MAX_DEPTH) {
            return Some("it is read deep inside conditionals".into());
        }
        // That is worth computing some elements for that nobody reads, but not most.
        let is_copied = sites.len() > 1 && work > cost::LONG_REDUCTION && self.elements >= cost::MIN_ROW;
        let is_misplaced =
            executions * 4.0 >= self.elements && (loops && is_copied || !sites.iter().all(|site| self.suits(site)));
        is_misplaced.then(|| "its loop runs better in a nest of its own".into())
    }

    /// Whether only products read the stage, which need no copy of it since the optimizer lays their operands out.
    fn is_left_to_products(&self) -> bool {
        let (Finder { module, nests, sites, extents, .. }, summary) = (self.finder, self.summary);
        let is_large = self.elements > cost::FAR_ELEMENTS;
        // The array behind a permutation is weighed next, so at most that is stored.
        let is_light = !summary.loops && summary.work <= cost::PACKED || summary.is_permutation;
        // A product with a vector goes through a matrix as well by columns as by rows.
        let is_transposed_matrix = summary.is_permutation && extents.len() == 2;
        sites.iter().all(|site| {
            summary.is_constant && site.is_operand_of_product(module, nests, cost::SHORT_LOOP)
                || is_large && is_light && site.is_operand_of_product(module, nests, cost::MIN_ROW)
                || is_large && is_transposed_matrix && !site.loops_of_product(module, nests, cost::MIN_ROW).is_empty()
        })
    }

    fn is_stale(&self) -> bool {
        let (finder, overwrite) = (self.finder, self.summary.overwrite);
        overwrite
            .is_some_and(|it| finder.sites.iter().any(|site| site.is_stale(finder.module, finder.nests, it.statement)))
    }

    /// Whether any site is not done by the time that its inputs begin to change.
    fn is_overtaken(&self) -> bool {
        let (finder, overwrite) = (self.finder, self.summary.overwrite);
        overwrite.is_some_and(|it| !finder.sites.iter().all(|site| precedes(finder.module, site.at.0, it.statement)))
    }

    /// Whether a loop in the formula runs at `site` as well as in a nest of its own. It does once for each row of its
    /// reader, or in a plain nest that walks the stage in its order, where vectors can span several elements.
    fn suits(&self, site: &Site) -> bool {
        let (module, finder) = (self.finder.module, self.finder);
        let is_nest_of_reader = |&op: &Op| finder.nests.trips(module, op) > 1.0;
        let Some(innermost) = site.loops(module).filter(is_nest_of_reader).last().filter(|_| self.summary.loops) else {
            return true;
        };
        if scatters(module, innermost) {
            return false;
        }
        let is_row_loop = module
            .walk(innermost)
            .skip(1)
            .any(|op| module.kind(op) == scf::FOR && !finder.nests.contracting.contains(&innermost));
        let wide = finder.stage.order(module).into_iter().rfind(|&dim| cost::size(module, finder.extents[dim]) > 1.0);
        let is_in_order = unit_range(module, innermost)
            .zip(wide)
            .is_some_and(|((counter, _), dim)| site.index[dim].stride(counter) == Some(1));
        let is_plain = |op: &Op| {
            module.kind(*op) == scf::FOR && module.results(*op).is_empty() && !finder.nests.by_rows.contains(op)
        };
        // Math functions take the registers that the loop needs for its partial results, and a small array is cheap to store.
        let is_crowded = || module.walk(innermost).map(|op| cost::work(module, op)).sum::<f64>() > cost::CROWDED;
        is_row_loop
            || is_in_order
                && site.around().iter().all(is_plain)
                && !(self.elements <= cost::NEAR_ELEMENTS && is_crowded())
    }
}

/// Whether `looped` stores to places that depend on data, so that its iterations have to run one after another.
fn scatters(module: &Module, looped: Op) -> bool {
    let stores = module.walk(looped).filter(|&op| module.kind(op) == memref::STORE);
    let mut indices = stores.flat_map(|store| &module.operands(store)[2..]);
    indices.any(|&at| module.is_defined_inside(looped, at) && counters_in(module, &form(module, at)).is_none())
}
