//! Hints that are true, and loops on which a rewrite could make them false.

use super::indices::{Index, Role};
use super::memory::Array;
use super::types::Type;
use super::{Writer, list};

impl Writer {
    /// The attributes that follow an `scf.for` whose body is the text from `start` on.
    pub(super) fn hints(&mut self, start: usize, trip_multiple: Option<usize>) -> String {
        if !self.features.hints {
            return String::new();
        }
        let writes = ["store", "scatter", "atomic_rmw", "copy", "transfer_write", "materialize", "call", "writable"];
        let only_reads = !writes.iter().any(|word| self.text[start..].contains(word));
        let hints = [
            trip_multiple.map(|count| format!("tightloop.trip_multiple = {count}")),
            only_reads.then(|| "tightloop.parallel".to_owned()),
            self.chance(5).then(|| format!("tightloop.unroll = {}", self.random.pick(&[1, 2, 3, 4, 8]))),
            self.chance(12).then(|| "tightloop.vectorize = false".to_owned()),
        ];
        format!("{{{}}}", list(hints.into_iter().flatten()))
    }

    /// In a program with hints, often rounds `count` down to a multiple of a number, and gives that number.
    pub(super) fn round_down(&mut self, count: &mut Index) -> Option<usize> {
        let multiple = self.random.pick(&[2, 3, 4, 16, 16, 32, 64]).min(1 << count.max.max(1).ilog2());
        if !self.features.hints || self.chance(3) {
            return None;
        }
        let ty = Type::scalar("index");
        let whole = self.with_number("divui", &count.name, multiple as i64, &ty);
        *count = Index::plain(self.with_number("muli", &whole, multiple as i64, &ty), count.max);
        Some(multiple)
    }

    /// A parallel loop in which every iteration passes over the same elements, and only one stores to each.
    pub(super) fn owners_store(&mut self) {
        let element = self.element();
        let whole = self.array(element, |array| array.is_whole() && array.is_writable);
        let (rows, index) = (self.random.pick(&[1, 4, 5]), Type::scalar("index"));
        let mut output = Array::contiguous(String::new(), whole.element, &[rows], true);
        let layout = format!("offset: [0], sizes: [{rows}], strides: [1]");
        output.name =
            op!(self, "memref.reinterpret_cast {} to {layout} : {} to {}", whole.name, whole.ty(), output.ty());
        let (turn, [zero, one, owners]) = (self.name(), [0, 1, 9].map(|number| self.index_constant(number)));
        let is_marked = self.chance(2);
        match is_marked {
            true => line!(self, "scf.for {turn} = {zero} to {owners} step {one} {{"),
            false => line!(self, "scf.parallel ({turn}) = ({zero}) to ({owners}) step ({one}) {{"),
        }
        self.scoped(|writer| {
            writer.trips *= 9;
            writer.depth += 3;
            writer.scope.arrays.retain(|array| array.root != whole.root);
            if writer.chance(3) {
                writer.scope.indices.push(Index::plain(turn.clone(), 8));
            }
            writer.for_each(rows, |writer, row| {
                let owner = writer.with_number("addi", row, 1, &index);
                let columns = writer.random.pick(&[4, 9]);
                writer.for_each(columns, |writer, column| {
                    let counter = Index { name: column.into(), max: columns - 1, below: None, role: Role::Nothing };
                    writer.scope.indices.push(counter);
                    let owns = op!(writer, "arith.cmpi eq, {owner}, {turn} : index");
                    let stores = op!(writer, "arith.andi {owns}, {} : i1", writer.condition(&Type::scalar("i1")));
                    let value = writer.load(output.element);
                    line!(
                        writer,
                        "scf.if {stores} {{\nmemref.store {value}, {}[{row}] : {}\n}}",
                        output.name,
                        output.ty()
                    );
                });
            });
            writer.depth -= 3;
        });
        line!(self, "}} {}", if is_marked { "{tightloop.parallel}" } else { "" });
    }
}
