//! Loops as people write them, which have to be normalized or recognised before they can be vectorized.

use super::Writer;
use super::indices::{Index, Role};
use super::memory::Array;
use super::types::Type;
use crate::support::differential::inputs::{LENGTH, MAX_N};

impl Writer {
    pub(super) fn idiom(&mut self) {
        let kind = self.random.below(18);
        line!(self, "// idiom {kind}");
        self.depth += 2;
        match kind {
            0 | 1 => self.counting_while(),
            2 => self.loop_with_strides(),
            3 => self.narrow_nest(),
            4 => self.best_so_far(),
            5 | 6 => self.search(),
            7 => self.recurrences(),
            8 => self.records(),
            9 => self.read_bits(),
            10 | 11 => self.widened_arithmetic(),
            12 => self.stepped_transfers(),
            13 => self.write_bits(),
            _ => self.neighbours(),
        }
        self.depth -= 2;
    }

    /// Runs `write` in a loop's body, where `index` is from 0 to `max`.
    fn at_index<T>(&mut self, index: &str, max: usize, write: impl FnOnce(&mut Self) -> T) -> T {
        self.scoped(|writer| {
            writer.trips *= max + 1;
            writer.scope.indices.push(Index { name: index.into(), max, below: None, role: Role::Nothing });
            // With a bound, it is the first choice of a regular program.
            let end = writer.with_number("addi", index, 1, &Type::scalar("index"));
            writer.scope.indices.last_mut().into_iter().for_each(|index| index.below = Some(end.clone()));
            write(writer)
        })
    }

    fn whole_array(&mut self, is_written: bool) -> Array {
        let element = self.element();
        self.array(element, |array| array.is_whole() && (array.is_writable || !is_written))
    }

    fn load_at(&mut self, array: &Array, index: &str) -> String {
        op!(self, "memref.load {}[{index}] : {}", array.name, array.ty())
    }

    /// Up or down, to any kind of bound, tested first or last, and perhaps near an end of its type.
    fn counting_while(&mut self) {
        let (ty, index) =
            (Type::scalar(self.random.pick(&["index", "index", "i32", "i64", "i8"])), Type::scalar("index"));
        let (is_up, relation) = (self.chance(2), self.random.pick(&["st", "st", "se", "ut", "ue", "ne"]));
        let step = if relation == "ne" { 1 } else { self.random.pick(&[1, 1, 1, 2, 3]) };
        let highest = (ty.format().sign_bit() - 1) as i64;
        let base =
            self.random.pick(&[4, 4, 4, highest - 76, if relation.starts_with('s') { -30 } else { highest - 30 }]);
        let (low, count) = (self.number(&ty, base), self.convert("%n", &index, ty.element));
        let count = if relation == "ne" { self.with_number("addi", &count, 1, &ty) } else { count };
        let high = op!(self, "arith.addi {low}, {count} : {ty}");
        let (start, bound) = if is_up { (&low, &high) } else { (&high, &low) };
        let predicate = match relation.split_at(1) {
            ("n", _) => relation.to_owned(),
            (sign, end) => format!("{sign}{}{end}", if is_up { 'l' } else { 'g' }),
        };
        let advance = |writer: &mut Self, counter: &str| {
            writer.with_number(if is_up { "addi" } else { "subi" }, counter, step, &ty)
        };
        let work = |writer: &mut Self, counter: &str| {
            let distance = op!(writer, "arith.subi {counter}, {low} : {ty}");
            let at = writer.convert(&distance, &ty, "index");
            writer.at_index(&at, MAX_N + 1, Self::statements);
        };
        let ([counter, passed], tests_last) = ([self.name(), self.name()], self.chance(3));
        let last = op!(self, "scf.while ({counter} = {start}) : ({ty}) -> {ty} {{");
        let mut tested = counter.clone();
        if tests_last {
            work(self, &counter);
            tested = advance(self, &counter);
        }
        let mut goes_on = op!(self, "arith.cmpi {predicate}, {tested}, {bound} : {ty}");
        for _ in 0..2 * usize::from(self.chance(4)) {
            goes_on = self.with_number("xori", &goes_on, 1, &ty.of("i1"));
        }
        line!(self, "scf.condition({goes_on}) {tested} : {ty}\n}} do {{\n^body({passed}: {ty}):");
        let mut next = passed.clone();
        if !tests_last {
            work(self, &passed);
            next = advance(self, &passed);
        }
        line!(self, "scf.yield {next} : {ty}\n}}");
        let last = self.convert(&last, &ty, "index");
        self.keep_scalar(&last, &index);
    }

    /// A step or a stride of 1 or 2 that is known only at run time, or a second counter beside a longer step.
    fn loop_with_strides(&mut self) {
        let (ty, source) = (Type::scalar("index"), self.whole_array(false));
        let parity = self.with_number("andi", "%m", 1, &ty);
        let (unknown, zero) = (self.with_number("addi", &parity, 1, &ty), self.index_constant(0));
        let known = self.random.pick(&[1, 2, 3]);
        let step = if self.chance(2) { unknown.clone() } else { self.index_constant(known) };
        let [counter, second] = [self.name(), self.name()];
        let end = op!(self, "scf.for {counter} = {zero} to %n step {step} iter_args({second} = {zero}) -> index {{");
        let at = if self.chance(2) { op!(self, "arith.muli {counter}, {unknown} : index") } else { second.clone() };
        let value = self.load_at(&source, &at);
        self.at_index(&counter, MAX_N, |writer| writer.keep_scalar(&value, &ty.of(source.element)));
        let next = if self.chance(2) {
            op!(self, "arith.addi {second}, {unknown} : index")
        } else {
            self.with_number("addi", &second, 1, &ty)
        };
        line!(self, "scf.yield {next} : index\n}}");
        self.keep_scalar(&end, &ty);
    }

    /// A vector for each step, from and to views whose ends need not be the loop's.
    fn stepped_transfers(&mut self) {
        let source = self.whole_array(false);
        let target = self.array(source.element, |array| array.is_whole() && array.is_writable);
        if source.element != target.element || source.element == "i1" {
            return;
        }
        let (element, view) = (source.element, format!("memref<?x{}, strided<[1]>>", source.element));
        let [from, to] = [source, target].map(|array| {
            let extra = self.random.pick(&[0, 0, 3, 20]);
            let size = self.with_number("addi", "%n", extra, &Type::scalar("index"));
            op!(self, "memref.subview {}[0] [{size}] [1] : {} to {view}", array.name, array.ty())
        });
        let (lanes, padding) = (self.random.pick(&[3, 4, 8]), self.number(&Type::scalar(element), 1));
        let (start, step) = (self.random.pick(&[0, 0, 2]), self.random.pick(&[lanes, lanes, lanes - 1, lanes + 1]));
        let (start, step, counter) = (self.index_constant(start), self.index_constant(step), self.name());
        line!(self, "scf.for {counter} = {start} to %n step {step} {{");
        let read = op!(self, "vector.transfer_read {from}[{counter}], {padding} : {view}, vector<{lanes}x{element}>");
        line!(self, "vector.transfer_write {read}, {to}[{counter}] : vector<{lanes}x{element}>, {view}\n}}");
    }

    /// `y * width + x` in `i32`, where the product may wrap and come back.
    fn narrow_nest(&mut self) {
        let (ty, source, target) = (Type::scalar("i32"), self.whole_array(false), self.whole_array(true));
        let [rows, width] = [("%m", 4), ("%n", 68)].map(|(size, most)| {
            let size = self.with_number("minsi", size, most, &ty.of("index"));
            op!(self, "arith.index_cast {size} : index to i32")
        });
        let ([zero, one], [y, x]) = ([0, 1].map(|number| self.number(&ty, number)), [self.name(), self.name()]);
        let scale = self.random.pick(&[0, 0, 1 << 16]);
        let large = self.with_number("muli", &width, scale, &ty);
        line!(
            self,
            "scf.for {y} = {zero} to {rows} step {one} : i32 {{\nscf.for {x} = {zero} to {width} step {one} : i32 {{"
        );
        let (start, scaled) = (op!(self, "arith.muli {y}, {width} : i32"), self.with_number("muli", &y, scale, &ty));
        let (mut flat, wrapped) =
            (op!(self, "arith.addi {start}, {x} : i32"), op!(self, "arith.muli {scaled}, {large} : i32"));
        flat = op!(self, "arith.{} {flat}, {wrapped} : i32", self.random.pick(&["addi", "subi"]));
        let [at, column] = [flat, x].map(|index| op!(self, "arith.index_cast {index} : i32 to index"));
        let from = if self.chance(2) { &at } else { &column };
        let value = self.load_at(&source, from);
        let value = self.convert(&value, &ty.of(source.element), target.element);
        line!(self, "memref.store {value}, {}[{at}] : {}\n}}\n}}", target.name, target.ty());
    }

    fn any_comparison(&mut self, a: &str, b: &str, ty: &Type) -> String {
        let (kind, predicates) = match ty.is_float() {
            true => ('f', ["ogt", "olt", "oge", "ole", "ugt", "ule"]),
            false => ('i', ["sgt", "slt", "sge", "sle", "ugt", "ule"]),
        };
        op!(self, "arith.cmp{kind} {}, {a}, {b} : {ty}", self.random.pick(&predicates))
    }

    /// A minimum or a maximum and its position, beside a sum.
    fn best_so_far(&mut self) {
        let (source, index) = (self.whole_array(false), Type::scalar("index"));
        let (ty, [zero, one]) = (index.of(source.element), [0, 1].map(|number| self.index_constant(number)));
        let (end, first) = (self.with_number("muli", "%n", 4, &index), self.leaf(&ty));
        let (results, [counter, best, at, sum]) = (self.names(3), [(); 4].map(|()| self.name()));
        let step = if self.chance(6) { self.index_constant(2) } else { one };
        line!(
            self,
            "{} = scf.for {counter} = {zero} to {end} step {step} iter_args({best} = {first}, {at} = %m, {sum} = {zero}) \
             -> ({ty}, index, index) {{",
            results.join(", ")
        );
        let value = self.load_at(&source, &counter);
        let condition = if self.chance(4) {
            self.any_comparison(&best, &value, &ty)
        } else {
            self.any_comparison(&value, &best, &ty)
        };
        let (mut yes, mut no) = ([&value, &counter], [&best, &at]);
        if self.chance(4) {
            std::mem::swap(&mut yes, &mut no);
        }
        let next = if self.chance(3) {
            let names = self.names(2).join(", ");
            let [yes, no] = [yes, no].map(|[value, at]| format!("scf.yield {value}, {at} : {ty}, index"));
            line!(self, "{names} = scf.if {condition} -> ({ty}, index) {{\n{yes}\n}} else {{\n{no}\n}}");
            names
        } else {
            format!(
                "{}, {}",
                self.select(&condition, yes[0], no[0], &ty),
                self.select(&condition, yes[1], no[1], &index)
            )
        };
        let term = self.random.pick(&[&value, &value, &value, &best]);
        let term = self.convert(term, &ty, "index");
        line!(self, "scf.yield {next}, {} : {ty}, index, index\n}}", op!(self, "arith.xori {sum}, {term} : index"));
        for (result, ty) in results.iter().zip([&ty, &index, &index]) {
            if !self.chance(4) {
                self.keep_scalar(result, ty);
            }
        }
    }

    /// Stops at the first element that equals a later one, or at a bound, which may lie past the end of the array.
    fn search(&mut self) {
        let (source, ty) = (self.whole_array(false), Type::scalar(self.random.pick(&["index", "index", "i32", "i64"])));
        let (element, bool, index) = (ty.of(source.element), ty.of("i1"), ty.of("index"));
        let place = self.random.below(LENGTH);
        let place = self.index_constant(place);
        let (key, end) = (self.load_at(&source, &place), self.with_number("muli", "%n", 5, &index));
        let (end, is_up) = (self.convert(&end, &index, ty.element), !self.chance(3));
        let (start, unset) = (self.number(&ty, if is_up { 1 } else { LENGTH as i64 - 1 }), self.number(&bool, 0));
        let hits = |writer: &mut Self, counter: &str| {
            let at =
                if ty == index { counter.into() } else { op!(writer, "arith.index_cast {counter} : {ty} to index") };
            let (value, test) = (writer.load_at(&source, &at), if element.is_float() { "f oeq" } else { "i eq" });
            (op!(writer, "arith.cmp{test}, {value}, {key} : {element}"), at)
        };
        let (results, [counter, found, sum], has_flag) = (self.names(3), [(); 3].map(|()| self.name()), self.chance(3));
        let (types, state) = (format!("{ty}, i1, {ty}"), format!("{counter}, {found}, {sum}"));
        line!(
            self,
            "{} = scf.while ({counter} = {start}, {found} = {unset}, {sum} = {start}) : ({types}) -> ({types}) {{",
            results.join(", ")
        );
        let predicate = self.random.pick(if is_up { &["slt", "ult", "ne"] } else { &["sgt", "sge", "ugt"] });
        let is_inside = op!(self, "arith.cmpi {predicate}, {counter}, {end} : {ty}");
        let goes_on = op!(self, "scf.if {is_inside} -> i1 {{");
        let stops = if has_flag { found.clone() } else { hits(self, &counter).0 };
        line!(
            self,
            "scf.yield {} : i1\n}} else {{\nscf.yield {unset} : i1\n}}",
            self.with_number("xori", &stops, 1, &bool)
        );
        line!(
            self,
            "scf.condition({goes_on}) {state} : {types}\n}} do {{\n^body({counter}: {ty}, {found}: i1, {sum}: {ty}):"
        );
        let (is_hit, at) = hits(self, &counter);
        if self.chance(3) {
            self.at_index(&at, LENGTH - 1, Self::store);
        }
        let (next, more) = (
            self.with_number("addi", &counter, if is_up { 1 } else { -1 }, &ty),
            op!(self, "arith.xori {sum}, {counter} : {ty}"),
        );
        line!(self, "scf.yield {next}, {is_hit}, {more} : {types}\n}}");
        for (result, ty) in results.iter().zip([&ty, &bool, &ty]) {
            if !self.chance(4) {
                self.keep_scalar(result, ty);
            }
        }
    }

    /// Scans, and values that are carried from one iteration to the next.
    fn recurrences(&mut self) {
        let types = Vec::from_iter((0..self.random.pick(&[1, 1, 2, 3])).map(|_| Type::scalar(self.element())));
        let inits = Vec::from_iter(types.iter().map(|ty| self.exact_start(ty)));
        let results = self.counted_loop(&inits, &types, &mut |writer, carried| {
            let step = |(position, (old, ty)): (usize, (&String, &Type))| {
                if writer.chance(3) {
                    writer.keep_scalar(old, ty);
                }
                let next = match writer.random.below(4) {
                    0 if position > 0 => writer.convert(&carried[position - 1], &types[position - 1], ty.element),
                    0 => writer.value(ty),
                    _ => {
                        let (name, flags, term) = writer.reduction_term(ty);
                        op!(writer, "arith.{name} {old}, {term} {flags} : {ty}")
                    }
                };
                let kept = writer.random.pick(&[old, &next, &next]).clone();
                writer.keep_scalar(&kept, ty);
                next
            };
            carried.iter().zip(&types).enumerate().map(step).collect()
        });
        results.iter().zip(&types).for_each(|(result, ty)| self.keep_scalar(result, ty));
    }

    /// Loads and stores of the fields of records, in any order.
    fn records(&mut self) {
        let (index, length) = (Type::scalar("index"), self.random.pick(&[2, 2, 3, 3, 4, 4, 5, 6, 8]));
        let (source, target) = (self.whole_array(false), self.whole_array(true));
        let (ty, most) = (index.of(source.element), (LENGTH / length).min(MAX_N));
        let ([zero, one], counter) = ([0, 1].map(|number| self.index_constant(number)), self.name());
        let (end, is_dense) = (self.with_number("minsi", "%n", most as i64, &index), self.chance(4));
        line!(self, "scf.for {counter} = {zero} to {end} step {one} {{");
        let (start, turn) = (self.with_number("muli", &counter, length as i64, &index), self.random.below(length));
        let mut stores = String::new();
        let extension = Some(self.random.pick(&["extui", "extsi"]))
            .filter(|_| matches!(ty.element, "i8" | "i16") && self.chance(2));
        for field in (0..length).map(|field| (field + turn) % length) {
            let (other, at) = (self.random.below(length), self.with_number("addi", &start, field as i64, &index));
            let from = match self.random.below(8) {
                _ if is_dense => counter.clone(),
                0 => self.with_number("addi", &start, other as i64, &index),
                _ => at.clone(),
            };
            let loaded = self.load_at(&source, &from);
            let value = match extension {
                Some(extend) => {
                    let wide = op!(self, "arith.{extend} {loaded} : {ty} to i32");
                    let scaled = self.with_number("muli", &wide, 77, &ty.of("i32"));
                    self.convert(&scaled, &ty.of("i32"), target.element)
                }
                None => self.convert(&loaded, &ty, target.element),
            };
            if !self.chance(16) {
                stores += &format!("memref.store {value}, {}[{at}] : {}\n", target.name, target.ty());
            }
            if self.chance(2) {
                self.text += &std::mem::take(&mut stores);
            }
        }
        line!(self, "{stores}}}");
    }

    /// Bytes or samples that are widened, combined, perhaps clamped, and truncated.
    fn widened_arithmetic(&mut self) {
        let (ty, wide) = (Type::scalar(self.random.pick(&["i8", "i8", "i16"])), Type::scalar("i32"));
        let (extend, top) = (self.random.pick(&["extui", "extsi"]), ty.format().sign_bit() as i64);
        let (least, most) = if extend == "extui" { (0, 2 * top - 1) } else { (-top, top - 1) };
        self.counted_loop(&[], &[], &mut |writer, _| {
            let operand = |writer: &mut Self| op!(writer, "arith.{extend} {} : {ty} to i32", writer.load(ty.element));
            let mut value = operand(writer);
            for _ in 0..writer.random.pick(&[0, 0, 1, 2, 4]) {
                let (name, number) = writer.random.pick(&[
                    ("muli", 77),
                    ("muli", -3),
                    ("addi", 128),
                    ("subi", 16),
                    ("shli", 2),
                    ("shrui", 3),
                    ("shrsi", 8),
                    ("divui", 3),
                    ("divsi", 9),
                    ("minsi", 200),
                    ("maxsi", -5),
                    ("minui", 99),
                    ("andi", 0x1f0),
                ]);
                value = match writer.random.below(6) {
                    0 => op!(writer, "math.absi {value} : i32"),
                    2 if writer.chance(2) => {
                        let (share, whole) = (operand(writer), writer.number(&wide, most));
                        let rest = op!(writer, "arith.subi {whole}, {share} : i32");
                        let [a, b] = [(value, share), (operand(writer), rest)]
                            .map(|(x, y)| op!(writer, "arith.muli {x}, {y} : i32"));
                        let sum = op!(writer, "arith.addi {a}, {b} : i32");
                        writer.with_number("divui", &sum, most, &wide)
                    }
                    1 => {
                        let other = operand(writer);
                        let (condition, changed) = (
                            writer.any_comparison(&value, &other, &wide),
                            writer.with_number(name, &other, number, &wide),
                        );
                        writer.select(&condition, &value, &changed, &wide)
                    }
                    _ => writer.with_number(name, &value, number, &wide),
                };
            }
            value = op!(writer, "arith.{} {value}, {} : i32", writer.random.pick(&["addi", "subi"]), operand(writer));
            if writer.chance(6) {
                value = op!(writer, "math.absi {value} : i32");
            }
            for (name, limit) in [("maxsi", least), (writer.random.pick(&["minsi", "minsi", "minui"]), most)] {
                if !writer.chance(4) {
                    let limit = limit - i64::from(writer.chance(8));
                    value = writer.with_number(name, &value, limit, &wide);
                }
            }
            let narrow = op!(writer, "arith.trunci {value} : i32 to {ty}");
            writer.keep_scalar(&narrow, &ty);
            Vec::new()
        });
    }

    /// Tests one bit after the other, of a bitmap or of one word.
    fn read_bits(&mut self) {
        let (source, index) = (self.whole_array(false), Type::scalar("index"));
        let ty = index.of(source.element);
        if ty.is_float() || !matches!(ty.format().width(), 8 | 16 | 32 | 64) || ty == index {
            return self.write_bits();
        }
        let (width, is_word) = (i64::from(ty.format().width()), self.chance(3));
        let ([zero, one], counter) = ([0, 1].map(|number| self.index_constant(number)), self.name());
        let (mut word, end) = (self.leaf(&ty), self.with_number("muli", "%n", 3, &index));
        let end = if is_word { self.with_number("minsi", "%n", width, &index) } else { end };
        line!(self, "scf.for {counter} = {zero} to {end} step {one} {{");
        let mut place = counter.clone();
        if !is_word {
            let bit = if self.chance(2) { op!(self, "arith.addi {counter}, %m : index") } else { place };
            let (quotient, remainder) = self.random.pick(&[
                (("shrui", width.ilog2().into()), ("andi", width - 1)),
                (("divui", width), ("remui", width)),
                (("divsi", width), ("remsi", width)),
            ]);
            let at = self.with_number(quotient.0, &bit, quotient.1, &index);
            (word, place) = (self.load_at(&source, &at), self.with_number(remainder.0, &bit, remainder.1, &index));
        }
        let place = op!(self, "arith.index_cast {place} : index to {ty}");
        let mut bit = if self.chance(3) {
            op!(self, "arith.andi {word}, {} : {ty}", op!(self, "arith.shli {}, {place} : {ty}", self.number(&ty, 1)))
        } else {
            let shifted = op!(self, "arith.{} {word}, {place} : {ty}", self.random.pick(&["shrui", "shrsi"]));
            self.with_number("andi", &shifted, 1, &ty)
        };
        if !self.chance(4) {
            let (predicate, number) = self.random.pick(&[("ne", 0), ("ne", 0), ("eq", 0), ("eq", 1), ("ne", 1)]);
            let is_set = op!(self, "arith.cmpi {predicate}, {bit}, {} : {ty}", self.number(&ty, number));
            let [yes, no] = [5, 9].map(|number| self.number(&ty, number));
            bit = self.select(&is_set, &yes, &no, &ty);
        }
        self.at_index(&counter, 3 * MAX_N, |writer| writer.keep_scalar(&bit, &ty));
        line!(self, "}}");
    }

    /// Packs conditions into a word.
    fn write_bits(&mut self) {
        let (ty, index) = (Type::scalar(self.random.pick(&["i8", "i16", "i32", "i64"])), Type::scalar("index"));
        let (width, one) = (ty.format().width() as usize, self.index_constant(1));
        let start = self.random.pick(&[0, 0, 3]);
        let (start, init, [counter, word]) = (self.index_constant(start), self.leaf(&ty), [self.name(), self.name()]);
        let end = if self.chance(2) {
            self.index_constant(width)
        } else {
            self.with_number("minsi", "%n", width as i64, &index)
        };
        let result = op!(self, "scf.for {counter} = {start} to {end} step {one} iter_args({word} = {init}) -> {ty} {{");
        let condition = self.at_index(&counter, width - 1, |writer| writer.condition(&ty.of("i1")));
        let (bit, place) = (
            op!(self, "arith.extui {condition} : i1 to {ty}"),
            op!(self, "arith.index_cast {counter} : index to {ty}"),
        );
        let (placed, name) =
            (op!(self, "arith.shli {bit}, {place} : {ty}"), self.random.pick(&["ori", "ori", "addi", "xori"]));
        line!(self, "scf.yield {} : {ty}\n}}", op!(self, "arith.{name} {word}, {placed} : {ty}"));
        self.keep_scalar(&result, &ty);
    }
}
