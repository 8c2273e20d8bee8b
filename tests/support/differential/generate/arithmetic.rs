//! Constants and element-wise ops, with guards that keep out poison, faults and the bits of NaNs.

use tightloop_ir::dialect::arith::{FloatPredicate, IntPredicate};

use super::types::{Container, Element, Type};
use super::{Writer, list};
use crate::support::differential::inputs::{interesting_bits, literal};

const INTEGER_OPS: &[&str] =
    &["addi", "addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"];
const DIVISIONS: &[&str] = &["divui", "remui", "ceildivui", "divsi", "remsi", "ceildivsi", "floordivsi"];
const FLOAT_OPS: &[&str] =
    &["addf", "addf", "subf", "mulf", "mulf", "divf", "minimumf", "maximumf", "minnumf", "maxnumf"];
const EXACT_FUNCTIONS: &[&str] = &["absf", "ceil", "floor", "round", "roundeven", "trunc", "sqrt", "rsqrt"];
const APPROXIMATE_FUNCTIONS: &[&str] = &[
    "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "tanh", "erf", "sin", "cos", "powf", "atan2", "cbrt",
    "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "erfc",
];

impl Writer {
    pub(super) fn constant(&mut self, ty: &Type) -> String {
        let count = if self.chance(2) { 1 } else { ty.count() };
        let mut items: Vec<_> =
            (0..count).map(|_| literal(ty.format(), interesting_bits(ty.format(), &mut self.random))).collect();
        for &size in ty.shape.iter().rev().filter(|_| count > 1) {
            items = items.chunks(size).map(|row| format!("[{}]", list(row))).collect();
        }
        self.literal(ty, &items[0])
    }

    /// `number` in every element.
    pub(super) fn number(&mut self, ty: &Type, number: i64) -> String {
        let format = ty.format();
        self.literal(ty, &literal(format, if format.is_float() { format.encode(number as f64) } else { number as u64 }))
    }

    fn literal(&mut self, ty: &Type, text: &str) -> String {
        match ty.container {
            Container::Scalar => op!(self, "arith.constant {text} : {ty}"),
            _ => op!(self, "arith.constant dense<{text}> : {ty}"),
        }
    }

    /// `value` and the constant `number` under the op `name`.
    pub(super) fn with_number(&mut self, name: &str, value: &str, number: i64, ty: &Type) -> String {
        op!(self, "arith.{name} {value}, {} : {ty}", self.number(ty, number))
    }

    pub(super) fn select(&mut self, condition: &str, yes: &str, no: &str, ty: &Type) -> String {
        let mask = if ty.container == Container::Scalar { String::new() } else { format!("{}, ", ty.of("i1")) };
        op!(self, "arith.select {condition}, {yes}, {no} : {mask}{ty}")
    }

    pub(super) fn arithmetic(&mut self, ty: &Type) -> String {
        match self.random.below(16) {
            0 => {
                let (yes, no) = (self.value(ty), self.value(ty));
                if self.chance(3) {
                    return op!(self, "arith.select {}, {yes}, {no} : {ty}", self.condition(&Type::scalar("i1")));
                }
                let condition = self.condition(&ty.of("i1"));
                self.select(&condition, &yes, &no, ty)
            }
            1 | 2 => {
                let from =
                    ty.of(if self.chance(3) { self.random.pick(&["i8", "i32", "f32", "f64"]) } else { self.element() });
                let value = self.value(&from);
                self.convert(&value, &from, ty.element)
            }
            _ if ty.is_float() => self.float_op(ty),
            3..9 if ty.element == "i1" => self.condition(ty),
            3..9 if ty.element != "i1" => self.guarded_integer_op(ty),
            _ => op!(self, "arith.{} {}, {} : {ty}", self.random.pick(INTEGER_OPS), self.value(ty), self.value(ty)),
        }
    }

    /// A comparison or a test that gives `ty`, whose elements are `i1`.
    pub(super) fn condition(&mut self, ty: &Type) -> String {
        let compared = ty.of(self.element());
        self.depth += 1;
        let (a, b) = (self.value(&compared), self.value(&compared));
        self.depth -= 1;
        match (compared.is_float(), self.random.below(8)) {
            (true, 0) => {
                op!(self, "math.{} {a} : {compared}", self.random.pick(&["isnan", "isinf", "isfinite", "isnormal"]))
            }
            (true, _) => {
                op!(self, "arith.cmpf {}, {a}, {b} : {compared}", self.random.pick(FloatPredicate::ALL).keyword())
            }
            (false, 0) if compared.element != "index" => {
                let (sum, carry) = (self.name(), self.name());
                line!(self, "{sum}, {carry} = arith.addui_extended {a}, {b} : {compared}, {ty}");
                self.scope.values.push((sum, compared));
                carry
            }
            (false, _) => {
                op!(self, "arith.cmpi {}, {a}, {b} : {compared}", self.random.pick(IntPredicate::ALL).keyword())
            }
        }
    }

    fn guarded_integer_op(&mut self, ty: &Type) -> String {
        let (a, width) = (self.value(ty), i64::from(ty.format().width()));
        match self.random.below(12) {
            0..3 => self.division(&a, ty),
            3..6 => {
                let by = if self.chance(2) { self.value(ty) } else { self.constant(ty) };
                let by = self.with_number("remui", &by, width, ty);
                op!(self, "arith.{} {a}, {by} : {ty}", self.random.pick(&["shli", "shrsi", "shrui"]))
            }
            6 | 7 => op!(self, "math.{} {a} : {ty}", self.random.pick(&["ctlz", "cttz", "ctpop", "absi"])),
            8 => {
                let (halves, b, sign) = (self.names(2), self.value(ty), self.random.pick(&['s', 'u']));
                line!(self, "{} = arith.mul{sign}i_extended {a}, {b} : {ty}", list(&halves));
                self.pick_recent(&halves)
            }
            9 => {
                let (b, halved) = (self.with_number("shrui", &a, 2, ty), self.value(ty));
                let halved = self.with_number("shrui", &halved, 2, ty);
                op!(self, "arith.addi {b}, {halved} overflow<{}> : {ty}", self.random.pick(&["nsw", "nuw", "nsw, nuw"]))
            }
            _ => {
                let exponent = if self.chance(3) { self.constant(ty) } else { self.value(ty) };
                match self.random.below(3) {
                    _ if self.features.faults => op!(self, "math.ipowi {a}, {exponent} : {ty}"),
                    0 => op!(self, "math.ipowi {}, {exponent} : {ty}", self.with_number("ori", &a, 1, ty)),
                    _ => op!(self, "math.ipowi {a}, {} : {ty}", self.with_number("andi", &exponent, 15, ty)),
                }
            }
        }
    }

    fn division(&mut self, a: &str, ty: &Type) -> String {
        let name = self.random.pick(DIVISIONS);
        if self.chance(2) {
            let any = ty.format().signed(interesting_bits(ty.format(), &mut self.random));
            let divisor = self.random.pick(&[1, 2, 3, 7, 8, 10, -2, -3, -8, if any < -1 { any } else { any.max(1) }]);
            return self.with_number(name, a, divisor, ty);
        }
        // The end of a loop is not zero while the loop runs.
        let end = self.scope.indices.iter().rev().find_map(|index| index.below.clone());
        if let Some(end) =
            end.filter(|_| ty.container == Container::Scalar && ty.format().width() >= 8 && self.chance(3))
        {
            let divisor = self.convert(&end, &Type::scalar("index"), ty.element);
            let dividend = self.constant(ty);
            return op!(self, "arith.xori {a}, {} : {ty}", op!(self, "arith.{name} {dividend}, {divisor} : {ty}"));
        }
        let b = self.value(ty);
        if self.features.faults {
            return op!(self, "arith.{name} {a}, {b} : {ty}");
        }
        let (next, one) = (self.with_number("addi", &b, 1, ty), self.number(ty, 1));
        let is_safe = op!(self, "arith.cmpi ugt, {next}, {one} : {ty}");
        if ty.container != Container::Scalar || self.chance(2) {
            return op!(self, "arith.{name} {a}, {} : {ty}", self.select(&is_safe, &b, &one, ty));
        }
        let (result, quotient) = (op!(self, "scf.if {is_safe} -> {ty} {{"), op!(self, "arith.{name} {a}, {b} : {ty}"));
        line!(self, "scf.yield {quotient} : {ty}\n}} else {{\nscf.yield {a} : {ty}\n}}");
        result
    }

    fn float_op(&mut self, ty: &Type) -> String {
        let a = self.value(ty);
        match self.random.below(32) {
            0..4 => op!(self, "math.{} {a} : {ty}", self.random.pick(EXACT_FUNCTIONS)),
            4 => op!(self, "arith.negf {a} : {ty}"),
            5 => op!(self, "arith.remf {a}, {} : {ty}", self.value(ty)),
            6 => {
                let sign = self.value(ty);
                op!(self, "math.copysign {a}, {} : {ty}", self.without_nan(&sign, ty))
            }
            7 if ty.container == Container::Vector => {
                op!(self, "vector.fma {a}, {}, {} : {ty}", self.value(ty), self.value(ty))
            }
            7 | 8 => op!(self, "math.fma {a}, {}, {} : {ty}", self.value(ty), self.value(ty)),
            9 => op!(self, "math.clampf {a} to [{}, {}] : {ty}", self.value(ty), self.value(ty)),
            10 | 11 => {
                let exponent = ty.of(self.random.pick(&["i32", "i32", "i8", "i64", "i1"]));
                op!(self, "math.fpowi {a}, {} : {ty}, {exponent}", self.leaf(&exponent))
            }
            _ => op!(self, "arith.{} {a}, {} : {ty}", self.random.pick(FLOAT_OPS), self.value(ty)),
        }
    }

    pub(super) fn approximation(&mut self, ty: &Type) -> String {
        let (name, a) = (self.random.pick(APPROXIMATE_FUNCTIONS), self.value(ty));
        let b = if matches!(name, "powf" | "atan2") { format!(", {}", self.value(ty)) } else { String::new() };
        op!(self, "math.{name} {a}{b} : {ty}")
    }

    pub(super) fn without_nan(&mut self, value: &str, ty: &Type) -> String {
        if !ty.format().is_float() {
            return value.into();
        }
        let (is_number, zero) = (op!(self, "arith.cmpf ord, {value}, {value} : {ty}"), self.number(ty, 0));
        self.select(&is_number, value, &zero, ty)
    }

    /// Some conversion of `value` to `element`.
    pub(super) fn convert(&mut self, value: &str, from: &Type, element: Element) -> String {
        let (to, is_signed) = (from.of(element), !self.chance(3));
        let (from_width, to_width) = (from.format().width(), to.format().width());
        let has_index = from.element == "index" || element == "index";
        let by_sign = |signed, unsigned| if is_signed { signed } else { unsigned };
        let mut value = value.to_owned();
        let name = match (from.is_float(), to.is_float()) {
            _ if *from == to => return value,
            (false, false) if has_index => by_sign("index_cast", "index_castui"),
            (false, false) if from_width < to_width => by_sign("extsi", "extui"),
            (false, false) => "trunci",
            (true, true) if from_width == to_width => return self.convert_through(&value, from, "f32", element),
            (true, true) if from_width < to_width => "extf",
            (true, true) => "truncf",
            _ if has_index || to_width < 8 => return self.convert_through(&value, from, "i32", element),
            (from_float, _) if from_width == to_width && self.chance(4) => {
                value = if from_float { self.without_nan(&value, from) } else { value };
                // A NaN that is made from bits may be signalling, which processors treat in their own ways.
                let cast = op!(self, "arith.bitcast {value} : {from} to {to}");
                return if from_float { cast } else { self.without_nan(&cast, &to) };
            }
            (false, true) => by_sign("sitofp", "uitofp"),
            (true, false) => {
                let magnitude = op!(self, "math.absf {value} : {from}");
                let limit =
                    literal(from.format(), from.format().encode(f64::from(to_width - u32::from(is_signed)).exp2()));
                let fits = op!(self, "arith.cmpf olt, {magnitude}, {} : {from}", self.literal(from, &limit));
                let one = self.number(from, 1);
                value = self.select(&fits, if is_signed { &value } else { &magnitude }, &one, from);
                by_sign("fptosi", "fptoui")
            }
        };
        op!(self, "arith.{name} {value} : {from} to {to}")
    }

    fn convert_through(&mut self, value: &str, from: &Type, middle: Element, element: Element) -> String {
        let value = self.convert(value, from, middle);
        self.convert(&value, &from.of(middle), element)
    }

    /// An op that gives the same bits however a reduction by it is grouped, its flags, and a term for it.
    pub(super) fn reduction_term(&mut self, ty: &Type) -> (&'static str, &'static str, String) {
        if !ty.is_float() {
            let name =
                self.random.pick(&["addi", "addi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"]);
            return (name, "", self.value(ty));
        }
        if ty.format().width() < 32 || self.chance(2) {
            return (self.random.pick(&["minimumf", "maximumf", "minnumf", "maxnumf"]), "", self.value(ty));
        }
        // Sums of small whole numbers are exact.
        let small = self.value(&ty.of("i8"));
        ("addf", "fastmath<reassoc>", op!(self, "arith.sitofp {small} : {} to {ty}", ty.of("i8")))
    }
}
