//! Vector accesses that run over the end of a row, and over the end of a view that its buffer goes on behind.

use super::Writer;
use super::memory::Array;
use super::types::Type;
use crate::support::differential::inputs::LENGTH;

const COLUMNS: usize = 18;

impl Writer {
    /// One such access, among scalar accesses to an element that it reaches.
    pub(super) fn access_at_an_edge(&mut self) {
        let element = self.element();
        let whole = self.array(element, |array| array.is_whole() && array.is_writable);
        let (rows, lanes) = (self.random.pick(&[2, 5]), self.random.pick(&[1, 1, 2, 4, 8]));
        let (view, view_ty) = self.first_rows(&whole, rows);
        // Only from the last row does an access leave the view, which is a fault.
        let row = if self.features.faults || self.chance(8) { rows - 1 } else { self.random.below(rows - 1) };
        let beyond = 1 + self.random.below(lanes);
        let [row, next_row, column, reached] = [row, (row + 1) % rows, COLUMNS + beyond - lanes, beyond - 1];
        let place = format!("{view}[{}, {}]", self.index_constant(row), self.disguised(column));
        let neighbour =
            format!("{view}[{}, {}] : {view_ty}", self.index_constant(next_row), self.index_constant(reached));

        let (scalar, ty) = (Type::scalar(whole.element), Type::vector(&[lanes], whole.element));
        let (before, value, mask) = (self.leaf(&scalar), self.leaf(&ty), self.mask(&ty));
        line!(self, "memref.store {before}, {neighbour}");
        match self.random.below(4) {
            0 => {
                let loaded = op!(self, "vector.load {place} : {view_ty}, {ty}");
                let last = op!(self, "vector.extract {loaded}[{}] : {scalar} from {ty}", lanes - 1);
                line!(self, "memref.store {}, {neighbour}", self.constant(&scalar));
                self.keep_scalar(&last, &scalar);
            }
            1 => line!(self, "vector.maskedstore {place}, {mask}, {value} : {view_ty}, {}, {ty}", ty.of("i1")),
            _ => line!(self, "vector.store {value}, {place} : {view_ty}, {ty}"),
        }
        let after = op!(self, "memref.load {neighbour}");
        self.keep_scalar(&after, &scalar);
    }

    /// A view of the first `rows` rows of `whole` as a matrix, and its type.
    fn first_rows(&mut self, whole: &Array, rows: usize) -> (String, String) {
        let matrix = |rows| Array::contiguous(String::new(), whole.element, &[rows, COLUMNS], true).ty();
        let is_subview = self.chance(2);
        let all_rows = if is_subview { LENGTH / COLUMNS } else { rows };
        let (ty, layout) =
            (matrix(all_rows), format!("offset: [0], sizes: [{all_rows}, {COLUMNS}], strides: [{COLUMNS}, 1]"));
        let all = op!(self, "memref.reinterpret_cast {} to {layout} : {} to {ty}", whole.name, whole.ty());
        if !is_subview {
            return (all, ty);
        }
        let part = format!("memref<{rows}x{COLUMNS}x{}, strided<[{COLUMNS}, 1]>>", whole.element);
        (op!(self, "memref.subview {all}[0, 0] [{rows}, {COLUMNS}] [1, 1] : {ty} to {part}"), part)
    }

    /// `number`, often in a form that no pass sees through. It relies on `%m` being small.
    fn disguised(&mut self, number: usize) -> String {
        let constant = self.index_constant(number);
        match self.scope.indices.iter().any(|index| index.name == "%m") && self.chance(2) {
            true => op!(
                self,
                "arith.addi {}, {constant} : index",
                self.with_number("shrui", "%m", 8, &Type::scalar("index"))
            ),
            false => constant,
        }
    }
}
