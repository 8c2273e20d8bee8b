//! The ops that run as others: the `index` dialect, and contractions of vectors.

use super::types::Type;
use super::{Writer, list};

impl Writer {
    pub(super) fn expanded_op(&mut self) {
        if self.chance(2) { self.index_arithmetic() } else { self.vector_contract() }
    }

    fn index_arithmetic(&mut self) {
        const NAMES: [&str; 20] = [
            "add",
            "sub",
            "mul",
            "divs",
            "divu",
            "ceildivs",
            "ceildivu",
            "floordivs",
            "rems",
            "remu",
            "maxs",
            "maxu",
            "mins",
            "minu",
            "shl",
            "shrs",
            "shru",
            "and",
            "or",
            "xor",
        ];
        let (ty, cast) = (Type::scalar("index"), self.random.pick(&["casts", "castu"]));
        let a = op!(self, "index.{cast} {} : i32 to index", self.leaf(&ty.of("i32")));
        let b = op!(self, "index.constant {}", 1 + self.random.below(9));
        let result = op!(self, "index.{} {a}, {b}", self.random.pick(&NAMES));
        let condition = match self.chance(4) {
            true => op!(self, "index.bool.constant {}", self.chance(2)),
            false => op!(self, "index.cmp {}({a}, %n)", self.random.pick(&["slt", "uge", "ne"])),
        };
        let bits = op!(self, "index.sizeof");
        let chosen = self.select(&condition, &result, &bits, &ty);
        self.keep_scalar(&chosen, &ty);
    }

    /// On integers, since MLIR leaves the order of a sum open.
    fn vector_contract(&mut self) {
        let (element, [rows, columns, depth]) =
            (self.random.pick(&["i32", "i16"]), [(); 3].map(|()| self.random.pick(&[1, 2, 3, 8])));
        let ty = |shape: &[usize]| Type::vector(shape, element);
        let (result, kind) = (ty(&[rows, columns]), self.random.pick(&["add", "add", "maxsi", "xor"]));
        let start = self.leaf(&result);
        let value = match self.random.below(3) {
            0 => {
                let (lhs, rhs) = (ty(&[rows]), ty(&[columns]));
                let (a, b) = (self.leaf(&lhs), self.leaf(&rhs));
                op!(self, "vector.outerproduct {a}, {b}, {start} {{kind = #vector.kind<{kind}>}} : {lhs}, {rhs}")
            }
            1 => {
                let (dim, mut shape) = (self.random.below(3), vec![rows, columns]);
                shape.insert(dim, depth);
                let source = ty(&shape);
                op!(
                    self,
                    "vector.multi_reduction <{kind}>, {}, {start} [{dim}] : {source} to {result}",
                    self.leaf(&source)
                )
            }
            _ => {
                let (dims, shape) = self.random.pick(&[("i, k", [rows, depth]), ("k, i", [depth, rows])]);
                let maps = list([dims, "k, j", "i, j"].map(|dims| format!("affine_map<(i, j, k) -> ({dims})>")));
                let (lhs, rhs) = (ty(&shape), ty(&[depth, columns]));
                let (a, b) = (self.leaf(&lhs), self.leaf(&rhs));
                op!(
                    self,
                    "vector.contract {{indexing_maps = [{maps}], iterator_types = [\"parallel\", \"parallel\", \
                     \"reduction\"]}} {a}, {b}, {start} : {lhs}, {rhs} into {result}"
                )
            }
        };
        let (row, column) = (self.random.below(rows), self.random.below(columns));
        let lane = op!(self, "vector.extract {value}[{row}, {column}] : {element} from {result}");
        self.keep_scalar(&lane, &Type::scalar(element));
    }
}
