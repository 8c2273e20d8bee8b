//! When a contraction is worth tiling, and the sizes of its tiles.

use crate::Target;

/// The most terms in one iteration of the outermost reduction loop, which is never split. It bounds the scratch memory.
pub(crate) const MAX_INNER_DEPTH: i64 = 1 << 13;
/// A term that takes longer than this many simple instructions hides its loads in any order of the loops.
pub(crate) const MAX_TERM_TIME: f32 = 12.0;

const MAX_BLOCK_COLUMNS: i64 = 256;
/// The sums of a block of rows, which with its panels take less than 1 MiB.
const MAX_SUMS_BYTES: i64 = 704 << 10;
/// Each row of a register tile keeps an address in a general register.
const MAX_TILE_ROWS: i64 = 8;
/// Two arithmetic units with a latency of four need this many independent sums.
const SUMS_IN_FLIGHT: i64 = 8;
/// One register for what is broadcast, and one for a product.
const SPARE_REGISTERS: i64 = 2;
/// What a size counts as if it is known only at run time.
const LARGE: i64 = 960;

/// The sizes at which tiling starts to pay, and those that the caches hold.
pub(crate) struct Scale {
    /// With fewer rows, packing costs more than their sharing of it saves.
    pub(crate) min_rows: i64,
    /// With fewer columns, most lanes would be idle.
    pub(crate) min_columns: i64,
    /// With fewer terms in each sum, moving the sums in and out of registers is most of the work.
    pub(crate) min_depth: i64,
    /// With fewer terms in all, setting up takes as long as the plain loops do.
    pub(crate) min_terms: i64,
    /// Half of the smallest second-level cache that is common. The packed panels stay there while all rows pass by.
    packed_bytes: i64,
    /// The terms that are packed at a time.
    depth: i64,
    /// The tiles in a block of few rows, and in one of many.
    row_tiles: [i64; 2],
}

impl Scale {
    const REAL: Self = Self {
        min_rows: 8,
        min_columns: 4,
        min_depth: 16,
        min_terms: 1 << 14,
        packed_bytes: 256 << 10,
        depth: 1024,
        row_tiles: [4, 64],
    };
    const MINIATURE: Self = Self {
        min_rows: 1,
        min_columns: 1,
        min_depth: 1,
        min_terms: 1,
        packed_bytes: 256,
        depth: 5,
        row_tiles: [1, 2],
    };

    pub(crate) fn of(target: Target) -> Self {
        if target.is_miniature() { Self::MINIATURE } else { Self::REAL }
    }
}

/// What is known of a contraction before it runs.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) rows: Option<i64>,
    pub(crate) columns: Option<i64>,
    /// The terms of each sum, and of one iteration of its outermost loop.
    pub(crate) depth: Option<i64>,
    pub(crate) inner_depth: Option<i64>,
    pub(crate) sum_bits: u32,
    /// How many values of a term are loaded for each column, and how many for each row.
    pub(crate) packed: i64,
    pub(crate) broadcast: i64,
    /// Whether the values of the rows are copied before a tile takes them.
    pub(crate) is_staged: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tiles {
    /// The sums that are kept in registers.
    pub(crate) rows: i64,
    pub(crate) columns: i64,
    /// The columns and the terms that are packed at a time.
    pub(crate) block_columns: i64,
    pub(crate) depth: i64,
    /// The rows whose sums are kept in scratch memory at a time. They are few, so as to stay in the first-level cache,
    /// unless each block of them has to pack anew.
    pub(crate) few_rows: i64,
    pub(crate) many_rows: i64,
}

impl Shape {
    pub(crate) fn may_pay(self, target: Target) -> bool {
        let scale = Scale::of(target);
        let sizes = [(self.rows, scale.min_rows), (self.columns, scale.min_columns), (self.depth, scale.min_depth)];
        let terms = sizes.iter().try_fold(1i64, |terms, (size, _)| Some(terms.saturating_mul((*size)?)));
        sizes.iter().chain([&(terms, scale.min_terms)]).all(|(size, least)| size.is_none_or(|size| size >= *least))
            && self.inner_depth.is_none_or(|depth| depth <= MAX_INNER_DEPTH)
    }

    /// The tiles that take the least time, idle rows and lanes at the edges included.
    pub(crate) fn tiles(self, target: Target) -> Option<Tiles> {
        let (scale, lanes) = (Scale::of(target), i64::from(target.vector_bits() / self.sum_bits));
        let [all_rows, all_columns] = [self.rows, self.columns].map(|size| size.unwrap_or(LARGE).min(1 << 20));
        let fits = |&(rows, vectors): &(i64, i64)| {
            (rows + self.packed) * vectors + SPARE_REGISTERS <= target.vector_registers().into()
        };
        let time = |&(rows, vectors): &(i64, i64)| {
            let (sums, loads) = (rows * vectors, rows * self.broadcast + vectors * self.packed);
            // Loads run beside the arithmetic, but not for free.
            let step = 4 * sums.max(loads).max(SUMS_IN_FLIGHT) + loads + 4;
            step * parts(all_rows, rows) * parts(all_columns, vectors * lanes)
        };
        // Of equal ones the tallest, which fetches the panels least often.
        let shapes = (2..=MAX_TILE_ROWS).rev().flat_map(|rows| [1, 2, 4].map(|vectors| (rows, vectors)));
        let (rows, vectors) = shapes.filter(fits).min_by_key(time)?;

        let sum_bytes = i64::from(self.sum_bits / 8);
        let packed_bytes = self.packed * sum_bytes;
        // With few rows, the time goes into fetching what is packed, which is quickest in long rows.
        let streams = all_rows <= scale.row_tiles[1] && self.depth.is_some_and(|depth| depth > scale.depth);
        let [deepest, widest] = match (streams, self.is_staged) {
            (true, _) => [(scale.depth / 16).max(1), 4 * MAX_BLOCK_COLUMNS],
            // Shallow panels are many, and all of them share the copying.
            (_, true) => {
                let fitting = scale.packed_bytes / (all_columns.clamp(1, 2 * MAX_BLOCK_COLUMNS) * packed_bytes);
                [fitting.min(scale.depth / 4).max(2), 2 * MAX_BLOCK_COLUMNS]
            }
            _ => [scale.depth, MAX_BLOCK_COLUMNS],
        };
        // Chunks of equal depth, unless they have to be whole trips of the outermost loop.
        let depth = match (self.depth, self.inner_depth) {
            (Some(all), Some(1)) => parts(all, parts(all, deepest)),
            (all, inner) => all.unwrap_or(deepest).min(deepest).max(inner.unwrap_or(1)),
        };
        let columns = vectors * lanes;
        let fitting = scale.packed_bytes / (depth * packed_bytes);
        let widest = (fitting.min(widest) / columns).max(1) * columns;
        // Blocks of equal width, and an even number of them, so that threads can share them.
        let blocks = if all_columns > widest.min(MAX_BLOCK_COLUMNS) { 2 * parts(all_columns, 2 * widest) } else { 1 };
        let even = self.columns.map_or(widest, |_| parts(parts(all_columns, blocks), columns) * columns);
        let most_tiles = (MAX_SUMS_BYTES / (rows * even * sum_bytes)).max(scale.row_tiles[0]);
        let [few_rows, many_rows] =
            scale.row_tiles.map(|tiles| parts(all_rows, rows).min(tiles).min(most_tiles) * rows);
        Some(Tiles { rows, columns, block_columns: even, depth, few_rows, many_rows })
    }
}

fn parts(whole: i64, part: i64) -> i64 {
    (whole + part - 1) / part
}
