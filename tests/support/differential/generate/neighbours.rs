//! The same steps for neighbouring elements or in neighbouring loops, with now and then a flaw that has to keep them apart.

use super::memory::Array;
use super::types::Type;
use super::{Writer, list};
use crate::support::differential::inputs::LENGTH;

impl Writer {
    pub(super) fn neighbours(&mut self) {
        let element = self.element();
        let target = self.array(element, |array| array.is_whole() && array.is_writable);
        let (ty, source) = (Type::scalar(target.element), self.array(target.element, Array::is_whole));
        if source.element != target.element || target.element == "i1" {
            return;
        }
        match self.random.below(5) {
            4 => self.taps(&ty, [source, target]),
            3 => self.sum_of_narrow_terms(),
            0 => self.sibling_loops(&ty, [source, target]),
            1 => self.written_out(&ty, [source, target], false),
            _ => self.written_out(&ty, [source, target], true),
        }
    }

    fn any_step(&mut self, ty: &Type) -> &'static str {
        self.random.pick(if ty.format().is_float() {
            &["addf", "mulf", "subf"]
        } else {
            &["addi", "muli", "subi", "xori"]
        })
    }

    /// A filter along rows, whose taps lie near each other or not, and may read what it writes.
    fn taps(&mut self, ty: &Type, arrays: [Array; 2]) {
        let (is_static, index) = (self.chance(2), Type::scalar("index"));
        let [source, target] = arrays.map(|array| self.as_rows(&array, LENGTH / 2, is_static));
        let ([zero, one, two], [row, column]) =
            ([0, 1, 2].map(|it| self.index_constant(it)), [self.name(), self.name()]);
        let most = LENGTH / 2 - 20;
        let end = if self.chance(2) {
            self.index_constant(most)
        } else {
            self.with_number("minsi", "%n", most as i64, &index)
        };
        line!(self, "scf.for {row} = {zero} to {two} step {one} {{\nscf.for {column} = {zero} to {end} step {one} {{");
        let mut value = self.number(ty, 1);
        for _ in 0..2 + self.random.below(4) {
            let (by, from) =
                (self.random.pick(&[0, 1, 1, 2, 3, 8, 9, 16, 17]), if self.chance(6) { &zero } else { &row });
            let near = self.with_number("addi", &column, by, &index);
            let tap = op!(self, "memref.load {}[{from}, {near}] : {}", source.0, source.1);
            value = op!(self, "arith.{} {value}, {tap} : {ty}", self.any_step(ty));
        }
        line!(
            self,
            "memref.store {}, {}[{row}, {column}] : {}\n}}\n}}",
            self.without_nan(&value, ty),
            target.0,
            target.1
        );
    }

    /// Bytes or samples, or their distances, are widened and summed, perhaps only under a condition.
    fn sum_of_narrow_terms(&mut self) {
        let element = self.random.pick(&["i8", "i8", "i16"]);
        let arrays = [(); 2].map(|()| self.array(element, Array::is_whole));
        let (ty, wide, extend) = (Type::scalar(element), Type::scalar("i32"), self.random.pick(&["extui", "extsi"]));
        if arrays.iter().any(|array| array.element != element) {
            return;
        }
        let ([zero, one], [at, sum], init) =
            ([0, 1].map(|it| self.index_constant(it)), [self.name(), self.name()], self.number(&wide, 5));
        let total = op!(self, "scf.for {at} = {zero} to %n step {one} iter_args({sum} = {init}) -> i32 {{");
        let [a, b] = arrays.map(|array| op!(self, "memref.load {}[{at}] : {}", array.name, array.ty()));
        let term = if self.chance(2) {
            let [a, b] = [&a, &b].map(|narrow| op!(self, "arith.{extend} {narrow} : {ty} to i32"));
            let difference = op!(self, "arith.subi {a}, {b} : i32");
            op!(self, "math.absi {difference} : i32")
        } else {
            let mixed = op!(self, "arith.xori {a}, {b} : {ty}");
            op!(self, "arith.{extend} {mixed} : {ty} to i32")
        };
        let mut next = op!(self, "arith.{} {sum}, {term} : i32", self.random.pick(&["addi", "addi", "subi"]));
        if self.chance(2) {
            let (is_less, choices) =
                (op!(self, "arith.cmpi slt, {a}, {b} : {ty}"), self.random.pick(&[[&next, &sum], [&sum, &next]]));
            next = self.select(&is_less, choices[0], choices[1], &wide);
        }
        line!(self, "scf.yield {next} : i32\n}}");
        self.keep_scalar(&total, &wide);
    }

    /// `array` as rows of `width`, whose type may or may not state that.
    fn as_rows(&mut self, array: &Array, width: usize, is_static: bool) -> (String, String) {
        let (rows, element) = (LENGTH / width, array.element);
        let (from, stated) = (array.ty(), format!("memref<{rows}x{width}x{element}>"));
        let layout = format!("offset: [0], sizes: [{rows}, {width}], strides: [{width}, 1]");
        let view = op!(self, "memref.reinterpret_cast {} to {layout} : {from} to {stated}", array.name);
        if is_static {
            return (view, stated);
        }
        let unstated = format!("memref<?x?x{element}>");
        let [height, width] = [rows, width].map(|size| self.index_constant(size as _));
        let layout = format!("offset: [0], sizes: [{height}, {width}], strides: [{width}, 1]");
        (op!(self, "memref.reinterpret_cast {} to {layout} : {from} to {unstated}", array.name), unstated)
    }

    /// Loops or nests over one range, each of which updates the target.
    fn sibling_loops(&mut self, ty: &Type, arrays: [Array; 2]) {
        let is_nest = self.chance(3);
        let views = arrays.map(|it| if is_nest { self.as_rows(&it, 72, true) } else { (it.name.clone(), it.ty()) });
        let [zero, one, three] = [0, 1, 3].map(|number| self.index_constant(number));
        for _ in 0..2 + self.random.below(2) {
            let ([row, column, sum], is_summed) =
                ([self.name(), self.name(), self.name()], !is_nest && !ty.format().is_float() && self.chance(3));
            if is_nest {
                line!(self, "scf.for {row} = {zero} to {three} step {one} {{");
            }
            let (start, init) = (if self.chance(8) { &one } else { &zero }, self.number(ty, 1));
            let head = format!("scf.for {column} = {start} to %n step {one}");
            let total = is_summed.then(|| op!(self, "{head} iter_args({sum} = {init}) -> {ty} {{"));
            if !is_summed {
                line!(self, "{head} {{");
            }
            let place = |writer: &mut Self, (name, ty): &(String, String)| {
                let [row, column] = [&row, &column].map(|index| {
                    let is_shifted = writer.chance(12) && (is_nest || *index == column);
                    if is_shifted {
                        writer.with_number("addi", index, 1, &Type::scalar("index"))
                    } else {
                        index.clone()
                    }
                });
                if is_nest { format!("{name}[{row}, {column}] : {ty}") } else { format!("{name}[{column}] : {ty}") }
            };
            let [a, b] = views.each_ref().map(|view| op!(self, "memref.load {}", place(self, view)));
            let value = op!(self, "arith.{} {a}, {b} : {ty}", self.any_step(ty));
            let (value, to) = (self.without_nan(&value, ty), place(self, &views[1]));
            line!(self, "memref.store {value}, {to}");
            if is_summed {
                let next = op!(self, "arith.addi {sum}, {value} : {ty}");
                line!(self, "scf.yield {next} : {ty}");
            }
            line!(self, "{}", if is_nest { "}\n}" } else { "}" });
            total.into_iter().for_each(|total| self.keep_scalar(&total, ty));
        }
    }

    /// A loop over rows with a statement for each column, each of which may carry a value of its own.
    fn written_out(&mut self, ty: &Type, arrays: [Array; 2], carries: bool) {
        let (columns, is_static) = (self.random.pick(&[2, 3, 4, 4, 8, 16]), self.chance(2));
        let (width, is_in_place) = (columns + usize::from(self.chance(6)), self.chance(3));
        let [source, target] = arrays.map(|array| self.as_rows(&array, width, is_static));
        let source = if is_in_place { &target } else { &source };
        let end = self.with_number("minsi", "%n", (LENGTH / width) as i64, &Type::scalar("index"));
        let ([zero, one], row, carried) =
            ([0, 1].map(|number| self.index_constant(number)), self.name(), self.names(columns));
        let (steps, factor, types) =
            ([self.any_step(ty), self.any_step(ty)], self.number(ty, 3), list(vec![ty; columns]));
        let (results, head) = (self.names(columns), format!("scf.for {row} = {zero} to {end} step {one}"));
        if carries {
            let inits = list(carried.iter().map(|name| format!("{name} = {factor}")));
            line!(self, "{} = {head} iter_args({inits}) -> ({types}) {{", list(&results));
        } else {
            line!(self, "{head} {{");
        }
        let (mut nexts, turn) = (carried.clone(), self.random.below(columns));
        for column in (0..columns).map(|column| (column + turn) % columns) {
            let [from, other] =
                [(); 2].map(|()| if self.chance(6 * columns) { self.random.below(columns) } else { column });
            let [from, to] = [from, column].map(|column| self.index_constant(column as _));
            let loaded = op!(self, "memref.load {}[{row}, {from}] : {}", source.0, source.1);
            let (step, second) =
                (steps[usize::from(self.chance(6 * columns))], if carries { &carried[other] } else { &factor });
            let [a, b] = if self.chance(3 * columns) { [second, &loaded] } else { [&loaded, second] };
            let mixed = op!(self, "arith.{step} {a}, {b} : {ty}");
            let value = op!(self, "arith.{} {mixed}, {factor} : {ty}", steps[1]);
            nexts[column] = self.without_nan(&value, ty);
            line!(self, "memref.store {}, {}[{row}, {to}] : {}", nexts[column], target.0, target.1);
        }
        if carries {
            line!(self, "scf.yield {} : {types}\n}}", list(&nexts));
            self.keep_scalar(&results[turn], ty);
        } else {
            line!(self, "}}");
        }
    }
}
