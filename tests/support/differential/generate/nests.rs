//! Nests of the kinds that are restructured as a whole: contractions, triangular solves, stencils with borders, and any
//! imperfect nest with affine bounds and subscripts. No op in them may be regrouped, so every bit has to be kept.

use super::memory::Array;
use super::types::Type;
use super::{Writer, list};

/// Every matrix has this shape, and every counter is below `SIDE`, so that a subscript may be 2 more.
const SHAPE: [usize; 2] = [16, 18];
const SIDE: usize = 14;

/// The matrices of one element type. The first is the one that is mostly written.
struct Matrices {
    all: Vec<Array>,
    ty: Type,
}

impl Writer {
    pub(super) fn structured_nest(&mut self) {
        let element = self.elements[0];
        let mut all = self.add_matrices(SHAPE);
        all.retain(|matrix| matrix.element == element && matrix.is_writable);
        let matrices = Matrices { all, ty: Type::scalar(element) };
        self.scoped(|writer| match writer.random.below(9) {
            8 => writer.short_rows(),
            0..3 => writer.contraction(&matrices),
            3 => writer.solve(&matrices),
            4 => writer.stencil(&matrices),
            5 => writer.borders(&matrices),
            _ => writer.affine_nest(&matrices, &[]),
        });
    }

    /// A bound of at most `most`, which is often known only at run time.
    fn size(&mut self, most: usize) -> String {
        match self.random.below(4) {
            0 => self.index_constant(most),
            1 => self.index_constant(most - most / 3),
            2 => self.with_number("minsi", "%m", most as i64, &Type::scalar("index")),
            _ => self.with_number("minsi", "%n", most as i64, &Type::scalar("index")),
        }
    }

    fn shifted(&mut self, index: &str, by: i64) -> String {
        if by == 0 { index.into() } else { self.with_number("addi", index, by, &Type::scalar("index")) }
    }

    /// Writes the head of a loop, and gives its counter.
    fn open(&mut self, [lower, upper]: [&str; 2]) -> String {
        let (counter, one) = (self.name(), self.index_constant(1));
        line!(self, "scf.for {counter} = {lower} to {upper} step {one} {{");
        counter
    }

    /// Writes the head of a loop that carries `init`, and gives its result, its counter and what it carries.
    fn open_sum(&mut self, [lower, upper]: [&str; 2], step: usize, init: &str, ty: &Type) -> [String; 3] {
        let (names @ [result, counter, sum], step) = (&[(); 3].map(|()| self.name()), self.index_constant(step));
        line!(
            self,
            "{result} = scf.for {counter} = {lower} to {upper} step {step} iter_args({sum} = {init}) -> {ty} {{"
        );
        names.clone()
    }

    fn read(&mut self, matrix: &Array, at: [&str; 2]) -> String {
        op!(self, "memref.load {}[{}] : {}", matrix.name, list(at), matrix.ty())
    }

    fn write(&mut self, value: &str, matrix: &Array, at: [&str; 2]) {
        line!(self, "memref.store {value}, {}[{}] : {}", matrix.name, list(at), matrix.ty());
    }

    /// Mostly one that is not written.
    fn source(&mut self, matrices: &Matrices) -> Array {
        let first = usize::from(!self.chance(8));
        self.random.pick(&matrices.all[first..])
    }

    fn combine(&mut self, names: &[[&str; 2]], a: &str, b: &str, ty: &Type) -> String {
        let name = self.random.pick(names)[usize::from(ty.is_float())];
        op!(self, "arith.{name} {a}, {b} : {ty}")
    }

    fn plus(&mut self, a: &str, b: &str, ty: &Type) -> String {
        self.combine(&[["addi", "addf"], ["addi", "addf"], ["subi", "subf"], ["maxsi", "maximumf"]], a, b, ty)
    }

    fn times(&mut self, a: &str, b: &str, ty: &Type) -> String {
        self.combine(&[["muli", "mulf"], ["muli", "mulf"], ["xori", "addf"]], a, b, ty)
    }

    /// Now and then, a statement that follows `counters`.
    fn bystander(&mut self, matrices: &Matrices, counters: &[String]) {
        if self.chance(5) {
            self.affine_nest(matrices, counters);
        }
    }

    fn contraction(&mut self, matrices: &Matrices) {
        let (ty, output, zero) = (&matrices.ty, &matrices.all[0], self.index_constant(0));
        let [rows, columns, depth, few] = [SIDE - 2, SIDE, SIDE - 2, 3].map(|most| self.size(most));
        let (start, is_carried) = (self.number(ty, 1), self.chance(2));
        // The loops of rows, columns and terms, and perhaps a short one that belongs to either.
        let mut order = vec![0, 1, 2];
        let second_role = self.random.pick(&[None, None, Some(0), Some(2), Some(3)]);
        order[..if is_carried { 2 } else { 3 }].rotate_left(self.random.below(2) + usize::from(self.chance(4)));
        let mut counters = [(); 4].map(|()| zero.clone());
        let (mut open, mut sums) = (Vec::<String>::new(), Vec::<[String; 3]>::new());
        let first = self.random.pick(&[0, 0, 1]);
        let first = self.index_constant(first);
        if let Some(role) = second_role {
            order.insert(if role == 2 { 2 } else { self.random.below(2) }, 3);
        }
        let rows_of = |writer: &mut Self, counters: &[String; 4]| match second_role {
            Some(0 | 3) => op!(
                writer,
                "arith.addi {}, {} : index",
                writer.with_number("muli", &counters[3], 4, &ty.of("index")),
                counters[0]
            ),
            _ => counters[0].clone(),
        };
        let rows = if matches!(second_role, Some(0 | 3)) { self.size(4) } else { rows };
        for &role in &order {
            let is_term = role == 2 || role == 3 && second_role == Some(2);
            let bounds = match role {
                0 => [first.clone(), rows.clone()],
                1 if counters[0] != zero && self.chance(3) => match self.random.below(3) {
                    0 => [zero.clone(), counters[0].clone()],
                    1 => [zero.clone(), self.shifted(&counters[0], 2)],
                    _ => [counters[0].clone(), columns.clone()],
                },
                1 => [first.clone(), columns.clone()],
                2 => [first.clone(), depth.clone()],
                _ => [zero.clone(), few.clone()],
            };
            if !(is_term && is_carried) {
                counters[role] = self.open([&bounds[0], &bounds[1]]);
                open.push(counters[role].clone());
                if open.len() < order.len() {
                    self.bystander(matrices, &open);
                }
                continue;
            }
            let init = match sums.last() {
                Some([.., sum]) => sum.clone(),
                None if self.chance(2) => start.clone(),
                None => {
                    let row = rows_of(self, &counters);
                    self.read(output, [&row, &counters[1]])
                }
            };
            if role == 2 && self.chance(3) {
                // Blocks of terms, each with a sum of its own.
                let block = self.open_sum([&bounds[0], &bounds[1]], 4, &init, ty);
                let end = op!(self, "arith.minsi {}, {depth} : index", self.shifted(&block[1], 4));
                let terms = self.open_sum([&block[1], &end], 1, &start, ty);
                sums.extend([block, terms]);
            } else {
                sums.push(self.open_sum([&bounds[0], &bounds[1]], 1, &init, ty));
            }
            counters[role] = sums[sums.len() - 1][1].clone();
        }
        let row = rows_of(self, &counters);
        let moved = op!(self, "arith.addi {}, {} : index", counters[2], counters[3]);
        let terms = if matches!(second_role, Some(2 | 3)) { &moved } else { &counters[2] };
        let mut next = sums.last().map_or_else(|| self.read(output, [&row, &counters[1]]), |[.., sum]| sum.clone());
        for _ in 0..1 + usize::from(self.chance(5)) {
            let [a, b] =
                [[&row, &counters[2]], [terms, &counters[1]]].map(|at| self.operand(matrices, at.map(String::as_str)));
            let product = self.times(&a, &b, ty);
            next = self.plus(&next, &product, ty);
        }
        if !is_carried {
            self.write(&next, output, [&row, &counters[1]]);
        }
        while let Some([result, ..]) = sums.pop() {
            line!(self, "scf.yield {next} : {ty}\n}}");
            let is_subtotal = |writer: &Self, total: &str| writer.text.matches(&format!("= {total})")).count() == 0;
            next = match sums.last() {
                Some([.., total]) if is_subtotal(self, total) => self.plus(total, &result, ty),
                _ => result,
            };
        }
        if is_carried {
            let row = rows_of(self, &counters);
            if self.chance(2) {
                let matrix = self.random.pick(&matrices.all);
                let bias = self.read(&matrix, [&row, &counters[1]]);
                next = self.plus(&next, &bias, ty);
            }
            let at = if self.chance(6) { [&*counters[1], &row] } else { [&row, &*counters[1]] };
            self.write(&next, output, at);
        }
        while open.pop().is_some() {
            line!(self, "}}");
            if !open.is_empty() {
                self.bystander(matrices, &open);
            }
        }
    }

    /// An element of an input, which may be transposed, scaled or padded.
    fn operand(&mut self, matrices: &Matrices, [row, column]: [&str; 2]) -> String {
        let (matrix, ty) = (self.source(matrices), &matrices.ty);
        match self.random.below(8) {
            0 | 1 => self.read(&matrix, [column, row]),
            2 => {
                let (element, scale) = (self.read(&matrix, [row, column]), self.number(ty, 1));
                self.plus(&element, &scale, ty)
            }
            3 => {
                let (before, padding) = (self.shifted(column, -1), self.number(ty, 1));
                let is_inside = op!(self, "arith.cmpi sge, {before}, {} : index", self.index_constant(0));
                let padded = op!(self, "scf.if {is_inside} -> {ty} {{");
                line!(
                    self,
                    "scf.yield {} : {ty}\n}} else {{\nscf.yield {padding} : {ty}\n}}",
                    self.read(&matrix, [row, &before])
                );
                padded
            }
            _ => self.read(&matrix, [row, column]),
        }
    }

    /// Each element of a row takes terms from those before it, or nearly so.
    fn solve(&mut self, matrices: &Matrices) {
        let (ty, output, zero) = (&matrices.ty, &matrices.all[0], self.index_constant(0));
        let [rows, columns] = [4, SIDE].map(|most| self.size(most));
        let row = self.open([&zero, &rows]);
        let column = self.open([&zero, &columns]);
        let counters = [row.clone(), column.clone()];
        if self.chance(3) {
            self.affine_statement(matrices, &counters);
        }
        let (lead, lag) = (self.random.pick(&[0, 0, 0, -1, 1]), self.random.pick(&[0, 0, 0, 1]));
        let end = self.shifted(&column, lead);
        let carried = self.chance(2).then(|| {
            let init = self.read(output, [&row, &column]);
            self.open_sum([&zero, &end], 1, &init, ty)
        });
        let [term, sum] = match &carried {
            Some([_, term, sum]) => [term.clone(), sum.clone()],
            None => [self.open([&zero, &end]), self.read(output, [&row, &column])],
        };
        let earlier = self.shifted(&term, lag);
        let (a, b) = (self.read(output, [&row, &earlier]), self.operand(matrices, [&term, &column]));
        let product = self.times(&a, &b, ty);
        let next = self.plus(&sum, &product, ty);
        if let Some([result, ..]) = carried {
            line!(self, "scf.yield {next} : {ty}\n}}");
            self.write(&result, output, [&row, &column]);
        } else {
            self.write(&next, output, [&row, &column]);
            line!(self, "}}");
        }
        if self.chance(2) {
            self.affine_statement(matrices, &counters);
        }
        line!(self, "}}\n}}");
    }

    /// Updates a matrix in place from its neighbours, or from a row and a column of itself.
    fn stencil(&mut self, matrices: &Matrices) {
        let (ty, output, one) = (&matrices.ty, &matrices.all[0], self.index_constant(1));
        let [rows, columns, fixed] = [SIDE, SIDE, SIDE].map(|most| self.size(most));
        let mut at = [self.open([&one, &rows]), self.open([&one, &columns])];
        at.rotate_left(usize::from(self.chance(4)));
        let mut sum = self.operand(matrices, [&at[0], &at[1]]);
        let is_crossing = self.chance(4);
        for _ in 0..1 + self.random.below(3) {
            let mut near = [0, 1].map(|dim| {
                let by = if is_crossing { 0 } else { self.random.pick(&[-1, -1, 0, 0, 1, 2]) };
                self.shifted(&at[dim], by)
            });
            if is_crossing {
                near[self.random.below(2)] = fixed.clone();
            }
            let neighbour = self.read(output, [&near[0], &near[1]]);
            sum = self.plus(&sum, &neighbour, ty);
        }
        self.write(&sum, output, [&at[0], &at[1]]);
        line!(self, "}}\n}}");
    }

    /// A filter along a row, whose taps are clamped, wrapped or left out at the ends.
    fn borders(&mut self, matrices: &Matrices) {
        let (ty, index, zero) = (&matrices.ty, Type::scalar("index"), self.index_constant(0));
        let (length, source, start) = (self.size(SIDE), self.source(matrices), self.number(ty, 1));
        let (last, end) = (self.shifted(&length, -1), if self.chance(4) { self.size(SIDE) } else { length.clone() });
        let (column, mut sum) = (self.open([&zero, &end]), start.clone());
        let taps = self.chance(3).then(|| {
            let [first, end] = [-1, 2].map(|by| self.shifted(&zero, by));
            self.open_sum([&first, &end], 1, &start, ty)
        });
        for _ in 0..1 + self.random.below(2) {
            let by = self.random.pick(&[-2, -1, -1, 0, 1, 1]);
            let mut near = self.shifted(&column, by);
            if let Some([_, tap, carried]) = &taps {
                near = op!(self, "arith.addi {column}, {tap} : index");
                sum = if sum == start { carried.clone() } else { sum };
            }
            let at = match self.random.below(5) {
                0 | 1 => op!(self, "arith.maxsi {}, {zero} : index", op!(self, "arith.minsi {near}, {last} : index")),
                2 => {
                    let (name, size) =
                        (self.random.pick(&["remsi", "remui"]), self.with_number("maxsi", &length, 2, &index));
                    let size = if self.chance(2) { size } else { self.index_constant(SIDE) };
                    op!(self, "arith.{name} {}, {size} : index", op!(self, "arith.addi {near}, {size} : index"))
                }
                3 => {
                    let (is_negative, wrapped) =
                        (op!(self, "arith.cmpi slt, {near}, {zero} : index"), self.shifted(&near, 16));
                    self.select(&is_negative, &wrapped, &near, &index)
                }
                _ => {
                    let (predicate, limit) = self.random.pick(&[
                        ("ult", &length),
                        ("ne", &last),
                        ("sle", &last),
                        ("sgt", &zero),
                        ("uge", &length),
                    ]);
                    let holds = op!(self, "arith.cmpi {predicate}, {near}, {limit} : index");
                    let chosen = op!(self, "scf.if {holds} -> index {{");
                    line!(self, "scf.yield {column} : index\n}} else {{\nscf.yield {zero} : index\n}}");
                    chosen
                }
            };
            let tap = self.read(&source, [&zero, &at]);
            sum = self.plus(&sum, &tap, ty);
        }
        if let Some([result, ..]) = taps {
            line!(self, "scf.yield {sum} : {ty}\n}}");
            sum = result;
        }
        self.write(&sum, &matrices.all[0], [&zero, &column]);
        line!(self, "}}");
    }

    /// Combines each of many short rows with the same row of another array.
    fn short_rows(&mut self) {
        let (ty, length) = (Type::scalar(self.elements[0]), self.random.pick(&[2, 4, 4]));
        let [output, input, bias] = [(); 3].map(|()| {
            let whole =
                self.array(ty.element, |array| array.is_whole() && array.element == ty.element && array.is_writable);
            let mut view = Array::contiguous(String::new(), ty.element, &[72, length], true);
            let layout = format!("offset: [0], sizes: [72, {length}], strides: [{length}, 1]");
            view.name =
                op!(self, "memref.reinterpret_cast {} to {layout} : {} to {}", whole.name, whole.ty(), view.ty());
            view
        });
        let (zero, columns) = (self.index_constant(0), self.size(length));
        let row = self.open([&zero, "%n"]);
        let column = self.open([&zero, &columns]);
        let (a, b) = (self.read(&input, [&row, &column]), self.read(&bias, [&zero, &column]));
        let sum = self.plus(&a, &b, &ty);
        self.write(&sum, &output, [&row, &column]);
        line!(self, "}}\n}}");
    }

    /// Statements and loops inside those of `counters`, up to a depth of three.
    fn affine_nest(&mut self, matrices: &Matrices, counters: &[String]) {
        if counters.len() >= 3 || !counters.is_empty() && self.chance(4) {
            return self.affine_statement(matrices, counters);
        }
        let mut bounds = [self.index_constant(0), self.size(if counters.len() == 2 { 6 } else { SIDE })];
        if !counters.is_empty() && self.chance(4) {
            bounds[self.random.below(2)] = self.random.pick(counters);
        }
        let counters = [counters, &[self.open([&bounds[0], &bounds[1]])]].concat();
        for _ in 0..self.random.pick(&[1, 1, 1, 2]) {
            self.affine_nest(matrices, &counters);
        }
        line!(self, "}}");
    }

    fn affine_statement(&mut self, matrices: &Matrices, counters: &[String]) {
        let [target, first, second] = [(); 3].map(|()| {
            let mut at = [(); 2].map(|()| match self.random.below(8) {
                0 => self.index_constant(1),
                1 => {
                    let (counter, by) = (self.random.pick(counters), self.random.pick(&[1, 2]));
                    self.shifted(&counter, by)
                }
                _ => self.random.pick(counters),
            });
            if at[0] == at[1] && counters.len() > 1 {
                at = [0, 1].map(|dim| counters[counters.len() - 2 + dim].clone());
            }
            at
        });
        let output = if self.chance(4) { self.random.pick(&matrices.all) } else { matrices.all[0].clone() };
        let (old, other) = (if self.chance(4) { &second } else { &target }, self.source(matrices));
        let (old, term) = (self.read(&output, [&old[0], &old[1]]), self.read(&other, [&first[0], &first[1]]));
        let new = self.plus(&old, &term, &matrices.ty);
        self.write(&new, &output, [&target[0], &target[1]]);
    }
}
