//! Loops of every kind.

use super::control::{declared, typed};
use super::indices::{Index, Role};
use super::memory::{Array, atomic_kind};
use super::types::{Container, Type};
use super::{Writer, list};

/// How often an op may run in one call, roughly.
const MAX_TRIPS: usize = 900;

/// Writes the body of a loop, given the carried values, and gives the next ones.
pub(super) type Step<'a> = &'a mut dyn FnMut(&mut Writer, &[String]) -> Vec<String>;

struct Bounds {
    lower: Index,
    upper: Index,
    step: usize,
}

impl Writer {
    pub(super) fn loop_statement(&mut self) {
        if self.chance(7) {
            return self.parallel_loop();
        }
        if self.trips < 3 && self.chance(16) {
            return self.owners_store();
        }
        if self.chance(16) {
            return self.compaction();
        }
        let types: Vec<_> = (0..self.random.pick(&[0, 0, 0, 1, 1, 2])).map(|_| Type::scalar(self.element())).collect();
        let inits: Vec<_> = types.iter().map(|ty| self.exact_start(ty)).collect();
        let is_nest = self.trips < 80 && self.chance(5);
        let results = self.counted_loop(&inits, &types, &mut |writer, carried| {
            if is_nest {
                writer.loop_statement();
            }
            if types.is_empty() && !is_nest || writer.chance(3) {
                writer.statements();
            }
            carried.iter().zip(&types).map(|(carried, ty)| writer.next_carried(carried, ty)).collect()
        });
        results.iter().zip(&types).for_each(|(result, ty)| self.keep_scalar(result, ty));
    }

    /// Two or three loops, one in another, over matrices: maps, transposes, reductions along an axis and products.
    pub(super) fn matrix_nest(&mut self) {
        let shape = self.random.pick(&[[16, 18], [16, 18], [4, 72], [8, 32]]);
        let matrices = self.add_matrices(shape);
        let mut sizes = shape.map(|size| match self.random.below(3) {
            0 => Index::symbol(&self.index_constant(size), size),
            1 => Index::symbol(&self.with_number("minsi", "%n", size as i64 - 1, &Type::scalar("index")), size - 1),
            _ => Index::symbol(&self.with_number("minsi", "%m", size as i64, &Type::scalar("index")), size),
        });
        let multiples = [0, 1].map(|dim| self.chance(2).then(|| self.round_down(&mut sizes[dim])).flatten());
        let (zero, one, mut order) = (self.index_constant(0), self.index_constant(1), [0, 1]);
        order.rotate_left(self.random.below(4) / 3);
        self.scoped(|writer| {
            let (variables, start) = (writer.names(2), writer.text.len());
            for dim in order {
                line!(writer, "scf.for {} = {zero} to {} step {one} {{", variables[dim], sizes[dim].name);
                let bounds = Bounds { lower: sizes[dim].clone(), upper: sizes[dim].clone(), step: 1 };
                writer.begin_body(&variables[dim], &bounds, Role::Nothing);
            }
            // Tying a dimension to a loop's bound makes accesses index it with that loop's variable.
            for mut matrix in matrices {
                matrix
                    .dims
                    .iter_mut()
                    .zip(&sizes)
                    .filter(|_| !writer.chance(8))
                    .for_each(|(dim, size)| dim.equals = Some(size.name.clone()));
                writer.scope.arrays.extend([matrix.clone(), matrix.clone(), matrix]);
            }
            writer.depth += 1;
            match writer.random.below(6) {
                0 | 1 => {
                    writer.trips = writer.trips.div_ceil(3);
                    writer.loop_statement();
                }
                2 => writer.update(),
                _ => writer.statements(),
            }
            writer.depth -= 1;
            for dim in order.into_iter().rev() {
                line!(writer, "}} {}", writer.hints(start, multiples[dim]));
            }
        });
    }

    /// Stores the values that pass a test, one after the other.
    fn compaction(&mut self) {
        let (element, index) = (self.element(), Type::scalar("index"));
        let (output, start) = (
            self.array(element, |array| array.is_whole() && array.is_writable),
            self.known_index(80, Role::Nothing).name,
        );
        let end = self.counted_loop(&[start], std::slice::from_ref(&index), &mut |writer, cursor| {
            let next = op!(writer, "scf.if {} -> index {{", writer.condition(&Type::scalar("i1")));
            let value = writer.scoped(|writer| writer.value(&Type::scalar(output.element)));
            line!(writer, "memref.store {value}, {}[{}] : {}", output.name, cursor[0], output.ty());
            let advanced = writer.with_number("addi", &cursor[0], 1, &index);
            line!(writer, "scf.yield {advanced} : index\n}} else {{\nscf.yield {} : index\n}}", cursor[0]);
            vec![next]
        });
        self.keep_scalar(&end[0], &index);
    }

    /// A value that a loop computes.
    pub(super) fn loop_value(&mut self, ty: &Type) -> String {
        let types = std::slice::from_ref(ty);
        if self.chance(2) {
            let init = self.exact_start(ty);
            return self
                .counted_loop(&[init], types, &mut |writer, carried| vec![writer.next_carried(&carried[0], ty)])
                .remove(0);
        }
        // The data decides when this one stops.
        let (counter, limit) = (Type::scalar("i32"), (MAX_TRIPS / self.trips).clamp(1, 9));
        let (init, zero, results, [count, carried]) =
            (self.leaf(ty), self.number(&counter, 0), self.names(2), [self.name(), self.name()]);
        line!(
            self,
            "{} = scf.while ({count} = {zero}, {carried} = {init}) : (i32, {ty}) -> (i32, {ty}) {{",
            list(&results)
        );
        let scoped = |writer: &mut Self, write: &dyn Fn(&mut Self)| {
            writer.scoped(|writer| {
                writer.trips *= limit;
                writer.scope.values.extend([(count.clone(), counter.clone()), (carried.clone(), ty.clone())]);
                write(writer);
            })
        };
        scoped(self, &|writer| {
            let has_trips = op!(writer, "arith.cmpi slt, {count}, {} : i32", writer.number(&counter, limit as i64));
            let goes_on = op!(writer, "arith.andi {has_trips}, {} : i1", writer.condition(&Type::scalar("i1")));
            line!(
                writer,
                "scf.condition({goes_on}) {count}, {carried} : i32, {ty}\n}} do {{\n\
                 ^body({count}: i32, {carried}: {ty}):"
            );
        });
        scoped(self, &|writer| {
            line!(
                writer,
                "scf.yield {}, {} : i32, {ty}\n}}",
                writer.with_number("addi", &count, 1, &counter),
                writer.value(ty)
            );
        });
        if ty.container == Container::Scalar && self.chance(3) {
            self.convert(&results[0], &counter, ty.element)
        } else {
            results[1].clone()
        }
    }

    /// A start for a reduction. Floats start whole, so that their sums stay exact.
    pub(super) fn exact_start(&mut self, ty: &Type) -> String {
        let number = self.random.pick(&[0, 0, 1, -7]);
        if ty.is_float() || self.chance(2) { self.number(ty, number) } else { self.leaf(ty) }
    }

    fn next_carried(&mut self, carried: &str, ty: &Type) -> String {
        if self.chance(8) {
            self.scope.values.push((carried.into(), ty.clone()));
            let name = self.random.pick(if ty.is_float() { &["addf", "mulf"] } else { &["subi", "addi"] });
            return op!(self, "arith.{name} {carried}, {} : {ty}", self.value(ty));
        }
        if self.chance(8) {
            // A minimum or maximum as front ends write it, or the last value that passed a test.
            let (term, kind) = (self.value(ty), if ty.is_float() { 'f' } else { 'i' });
            let predicate =
                self.random.pick(if ty.is_float() { &["olt", "ogt", "ule"] } else { &["slt", "sge", "ugt"] });
            let takes = match self.chance(4) {
                true => self.condition(&ty.of("i1")),
                false => op!(self, "arith.cmp{kind} {predicate}, {term}, {carried} : {ty}"),
            };
            return self.select(&takes, &term, carried, ty);
        }
        let (name, flags, term) = self.reduction_term(ty);
        let (a, b) = if self.chance(3) { (&*term, carried) } else { (carried, &*term) };
        if !self.features.branches || !self.chance(3) {
            return op!(self, "arith.{name} {a}, {b} {flags} : {ty}");
        }
        let condition = self.condition(&Type::scalar("i1"));
        if self.chance(2) {
            return op!(
                self,
                "arith.select {condition}, {}, {carried} : {ty}",
                op!(self, "arith.{name} {a}, {b} {flags} : {ty}")
            );
        }
        let (result, next) =
            (op!(self, "scf.if {condition} -> {ty} {{"), op!(self, "arith.{name} {a}, {b} {flags} : {ty}"));
        line!(self, "scf.yield {next} : {ty}\n}} else {{\nscf.yield {carried} : {ty}\n}}");
        result
    }

    fn bounds(&mut self, limit: usize, role: Role) -> Bounds {
        let limit = limit.min(MAX_TRIPS / self.trips).max(1);
        let upper = match self.random.below(4) {
            0 => {
                let number = self.random.pick(&[0, 1, 2, 3, 4, 8, 15, 16, 17, 33, 64, 70]).min(limit);
                Index::symbol(&self.index_constant(number), number)
            }
            1 => self.known_index(limit, role),
            _ => self
                .scope
                .indices
                .iter()
                .find(|it| it.max <= limit && it.role <= role)
                .cloned()
                .unwrap_or_else(|| self.known_index(limit, role)),
        };
        let lower = if self.chance(5) {
            self.known_index(limit.min(20), role)
        } else {
            Index::symbol(&self.index_constant(0), 0)
        };
        Bounds { lower, upper, step: if self.chance(6) { self.random.pick(&[2, 3, 4, 16]) } else { 1 } }
    }

    /// Brings a loop's variable into scope.
    fn begin_body(&mut self, name: &str, bounds: &Bounds, role: Role) {
        self.trips *= bounds.upper.max.div_ceil(bounds.step).max(1);
        let (max, below) = (bounds.upper.max.saturating_sub(1), Some(bounds.upper.name.clone()));
        self.scope.indices.push(Index { name: name.into(), max, below, role });
    }

    /// The upper bound, or the size of a memref that equals it.
    fn upper_bound(&mut self, bounds: &Bounds) -> String {
        let equals =
            |array: &&Array| array.dims.first().is_some_and(|dim| dim.equals.as_ref() == Some(&bounds.upper.name));
        match self.scope.arrays.iter().find(equals).cloned() {
            Some(array) => op!(self, "memref.dim {}, {} : {}", array.name, self.index_constant(0), array.ty()),
            None => bounds.upper.name.clone(),
        }
    }

    pub(super) fn counted_loop(&mut self, inits: &[String], types: &[Type], step: Step<'_>) -> Vec<String> {
        let is_affine = self.features.affine && self.chance(2);
        let mut bounds = self.bounds(usize::MAX, if is_affine { Role::Dimension } else { Role::Nothing });
        if !is_affine && self.features.calls && self.chance(2) {
            return self.loop_between_blocks(&bounds, inits, types, step);
        }
        let counts_trips = !is_affine && bounds.lower.max == 0 && bounds.step == 1;
        let (multiple, start) = (counts_trips.then(|| self.round_down(&mut bounds.upper)).flatten(), self.text.len());
        let ((results, define), carried, variable) = (self.results(types.len()), self.names(types.len()), self.name());
        let pairs = list(carried.iter().zip(inits).map(|(carried, init)| format!("{carried} = {init}")));
        let iter_args =
            if types.is_empty() { String::new() } else { format!("iter_args({pairs}) -> ({})", list(types)) };
        let (lower, counter) =
            (&bounds.lower.name, if self.chance(12) { self.random.pick(&["i32", "i8", "i64"]) } else { "index" });
        let index = if is_affine {
            let (map, upper) = ("affine_map<(d0) -> (d0)>", &bounds.upper.name);
            line!(
                self,
                "{define}affine.for {variable} = {map}({lower}) to {map}({upper}) step {} {iter_args} {{",
                bounds.step
            );
            variable
        } else {
            let limits = [lower.clone(), self.upper_bound(&bounds), self.index_constant(bounds.step)];
            let ty = Type::scalar(counter);
            let [mut lower, mut upper, step] = limits.map(|limit| self.convert(&limit, &ty.of("index"), counter));
            // The counter may run below zero, or near an end of its range.
            let (is_unsigned, highest) = (self.chance(10), (ty.format().sign_bit() - 1) as i64);
            let shifts = if is_unsigned { [highest - 30, -90] } else { [-30, highest - 86] };
            let shift = self.chance(8).then(|| self.random.pick(&shifts));
            if let Some(shift) = shift {
                [lower, upper] = [lower, upper].map(|bound| self.with_number("addi", &bound, shift, &ty));
            }
            let sign = if is_unsigned { "unsigned" } else { "" };
            let suffix = if counter == "index" { String::new() } else { format!(": {counter}") };
            line!(self, "{define}scf.for {sign} {variable} = {lower} to {upper} step {step} {iter_args} {suffix} {{");
            let from_zero = shift.map(|shift| self.with_number("subi", &variable, shift, &ty));
            self.convert(&from_zero.unwrap_or(variable), &ty, "index")
        };
        let next = self.scoped(|writer| {
            writer.begin_body(&index, &bounds, if is_affine { Role::Dimension } else { Role::Nothing });
            step(writer, &carried)
        });
        let (dialect, hints) = (if is_affine { "affine" } else { "scf" }, self.hints(start, multiple));
        line!(self, "{dialect}.yield {}\n}} {hints}", typed(&next, types));
        results
    }

    fn loop_between_blocks(
        &mut self,
        bounds: &Bounds,
        inits: &[String],
        types: &[Type],
        step: Step<'_>,
    ) -> Vec<String> {
        let ((results, define), state) = (self.results(types.len()), self.names(types.len() + 1));
        let ([head, body, end], state_types) =
            ([(); 3].map(|()| self.label()), [&[Type::scalar("index")], types].concat());
        let jump = |counter: &String, carried: &[String]| {
            format!("cf.br {head}({})", typed(&[std::slice::from_ref(counter), carried].concat(), &state_types))
        };
        line!(self, "{define}scf.execute_region -> ({}) {{\n{}", list(types), jump(&bounds.lower.name, inits));
        line!(self, "{head}({}):", declared(&state, &state_types));
        line!(
            self,
            "cf.cond_br {}, {body}, {end}\n{body}:",
            op!(self, "arith.cmpi slt, {}, {} : index", state[0], bounds.upper.name)
        );
        let next = self.scoped(|writer| {
            writer.begin_body(&state[0], bounds, Role::Nothing);
            step(writer, &state[1..])
        });
        let counter = self.with_number("addi", &state[0], bounds.step as i64, &state_types[0]);
        line!(self, "{}\n{end}:\nscf.yield {}\n}}", jump(&counter, &next), typed(&state[1..], types));
        results
    }

    /// Each iteration writes its own element of a buffer that none reads, and may add to a reduction.
    fn parallel_loop(&mut self) {
        let element = self.element();
        let output = self.array(element, |array| array.is_whole() && array.is_writable);
        let kind = self.random.pick(&[
            "scf.parallel",
            "scf.forall",
            if self.features.affine { "affine.parallel" } else { "scf.parallel" },
        ]);
        let role = if kind == "affine.parallel" { Role::Dimension } else { Role::Nothing };
        let bounds = if self.chance(2) {
            vec![self.bounds(usize::MAX, role)]
        } else {
            vec![self.bounds(16, role), self.bounds(16, role)]
        };
        let (variables, ty) = (self.names(bounds.len()), Type::scalar(output.element));
        let steps = list(
            bounds
                .iter()
                .map(|it| if kind == "scf.parallel" { self.index_constant(it.step) } else { it.step.to_string() }),
        );
        let (lower, upper) =
            (list(bounds.iter().map(|it| &it.lower.name)), list(bounds.iter().map(|it| &it.upper.name)));
        let header = format!("{kind} ({}) = ({lower}) to ({upper}) step ({steps})", list(&variables));

        let before = std::mem::take(&mut self.text);
        let reduction = self.scoped(|writer| {
            writer.scope.arrays.retain(|array| array.root != output.root);
            variables.iter().zip(&bounds).for_each(|(variable, bounds)| writer.begin_body(variable, bounds, role));
            let at = match &variables[..] {
                [row, column] => {
                    op!(writer, "arith.addi {}, {column} : index", writer.with_number("muli", row, 17, &ty.of("index")))
                }
                _ => variables[0].clone(),
            };
            line!(writer, "memref.store {}, {}[{at}] : {}", writer.value(&ty), output.name, output.ty());
            (kind != "scf.forall" && ty.element != "index" && writer.chance(2)).then(|| writer.reduction_term(&ty))
        });
        let body = std::mem::replace(&mut self.text, before);
        let Some((name, _, term)) = reduction else { return line!(self, "{header} {{\n{body}}}") };
        let result = if kind == "scf.parallel" {
            let (init, [a, b, c]) = (self.exact_start(&ty), [(); 3].map(|()| self.name()));
            let reduce = format!(
                "^pair({a}: {ty}, {b}: {ty}):\n{c} = arith.{name} {a}, {b} : {ty}\nscf.reduce.return {c} : {ty}"
            );
            op!(self, "{header} init ({init}) -> {ty} {{\n{body}scf.reduce({term} : {ty}) {{\n{reduce}\n}}\n}}")
        } else {
            op!(self, "{header} reduce (\"{}\") -> {ty} {{\n{body}affine.yield {term} : {ty}\n}}", atomic_kind(name))
        };
        self.keep_scalar(&result, &ty);
    }
}
