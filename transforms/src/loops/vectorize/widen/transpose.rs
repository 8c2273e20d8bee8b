//! Loads that each walk down a column, but together read 128 bits of each row. They are made row by row, and
//! transposed in registers with the shuffles that every processor has: those within 128 bits.

use tightloop_ir::dialect::vector;
use tightloop_ir::{Op, Rewriter, Value};

use super::Widener;

impl Widener<'_> {
    /// Makes all loads of `group`, given the operands of the first.
    pub(super) fn load_transposed(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        group: &[Op],
        base: Value,
        indices: &[Value],
    ) {
        let (side, lanes) = (group.len() as i64, self.lanes);
        let mut load_rows = |first: i64| {
            let load = |lane| self.row(rewriter, base, indices, lane).load(rewriter, 0, side, None);
            let mut pieces: Vec<Value> = (first..lanes).step_by(side as usize).map(load).collect();
            while pieces.len() > 1 {
                let length = 2 * lanes / pieces.len() as i64;
                pieces =
                    pieces.chunks(2).map(|pair| vector::shuffle(rewriter, [pair[0], pair[1]], 0..length)).collect();
            }
            pieces[0]
        };
        // Each 128 bits of these vectors hold the rows of one square. Interleaving transposes all squares at once.
        let mut vectors: Vec<Value> = (0..side).map(&mut load_rows).collect();
        for _ in 0..side.ilog2() {
            let interleave = |position: i64| {
                let pair = [0, side / 2].map(|half| vectors[(position / 2 + half) as usize]);
                let pick =
                    |lane: i64| lane % 2 * lanes + lane / side * side + position % 2 * side / 2 + lane % side / 2;
                vector::shuffle(rewriter, pair, (0..lanes).map(pick))
            };
            vectors = (0..side).map(interleave).collect();
        }
        self.vectors.extend(group.iter().map(|&op| rewriter.result(op)).zip(vectors));
    }
}
