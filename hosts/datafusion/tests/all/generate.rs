//! Random batches with nulls, offsets and extreme values, and random expressions on them.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch};
use datafusion::arrow::compute::nullif;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef, TimeUnit};
use datafusion::common::ScalarValue;
use datafusion::functions::{core, datetime, math, string};
use datafusion::logical_expr::{Case, Expr, Operator, binary_expr, cast, col, lit, try_cast};
use fastrand::Rng;

use DataType::*;

pub(crate) fn numbers() -> Vec<DataType> {
    let decimals = [(5, 3), (15, 2), (18, 0), (25, 10), (38, 4)].map(|(precision, scale)| Decimal128(precision, scale));
    [Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64].into_iter().chain(decimals).collect()
}

fn times() -> Vec<DataType> {
    let zoned = Timestamp(TimeUnit::Microsecond, Some("+01:00".into()));
    vec![
        Date32,
        Date64,
        Timestamp(TimeUnit::Second, None),
        Timestamp(TimeUnit::Microsecond, None),
        zoned,
        Duration(TimeUnit::Microsecond),
    ]
}

const TEXTS: [&str; 9] = ["", "a", "AIR", "AIR%", "AIR, RE", "AIR, REG", "AIR, REGISTER", "AIR, REGISTERED", "é"];

/// Two columns of each type.
pub(crate) fn schema() -> SchemaRef {
    let types = [numbers(), times(), vec![Boolean, Utf8, LargeUtf8, Utf8View]].concat();
    let fields = types
        .iter()
        .chain(&types)
        .enumerate()
        .map(|(position, ty)| Field::new(format!("c{position}"), ty.clone(), true));
    Arc::new(Schema::new(Vec::from_iter(fields)))
}

pub(crate) struct Generator {
    pub(crate) random: Rng,
    schema: SchemaRef,
}

impl Generator {
    pub(crate) fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), schema: schema() }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    /// An integer that fits `bits` with its sign, and is often at an edge.
    fn integer(&mut self, bits: u32) -> i128 {
        let size = self.random.u32(1..=bits);
        match self.random.u8(..8) {
            0 => i128::MIN >> (128 - bits),
            1 => i128::MAX >> (128 - bits),
            2 => self.random.i128(-2..=2),
            3 => (i128::MIN >> (128 - size)).saturating_neg() - i128::from(size == bits || self.random.bool()),
            4 => 10i128.pow((size - 1) * 3 / 10) / self.random.i128(1..=2) - self.random.i128(0..=1),
            _ => self.random.i128(..) >> (128 - size),
        }
    }

    /// A value whose size is at most `bits`, if its type has more.
    fn value(&mut self, ty: &DataType, bits: u32) -> ScalarValue {
        let whole = self.integer(bits.min(8 * ty.primitive_width().unwrap_or(1) as u32));
        let float = match self.random.u8(..12) {
            0 if bits > 64 => {
                self.pick(&[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 5e-324, 1.7e38])
            }
            1 => self.pick(&[0.0, -0.0, 0.5, -0.5, 1.0, 2.5]),
            2..6 => whole as f64,
            _ => whole as f64 / self.pick(&[3.0, 8.0, 1000.0]),
        };
        let unsigned = if bits >= 64 { whole as u64 } else { whole.unsigned_abs() as u64 };
        match ty {
            Boolean => self.random.bool().into(),
            Float32 => (float as f32).into(),
            Float64 => float.into(),
            UInt8 => (unsigned as u8).into(),
            UInt16 => (unsigned as u16).into(),
            UInt32 => (unsigned as u32).into(),
            UInt64 => unsigned.into(),
            &Decimal128(precision, scale) => ScalarValue::Decimal128(Some(whole), precision, scale),
            Utf8 | LargeUtf8 | Utf8View => ScalarValue::from(self.pick(&TEXTS)).cast_to(ty).unwrap(),
            Date32 => ScalarValue::Date32(Some(whole as i32)),
            Timestamp(TimeUnit::Microsecond, zone) => {
                ScalarValue::TimestampMicrosecond(Some(whole as i64), zone.clone())
            }
            _ => ScalarValue::from(whole as i64).cast_to(ty).unwrap(),
        }
    }

    /// What lies under a null is as wild as the rest.
    fn column(&mut self, ty: &DataType, rows: usize) -> ArrayRef {
        let (bits, offset, nulls) =
            (self.pick(&[4, 12, 20, 32, 48, 128, 128]), self.pick(&[0, 0, 3, 8, 64, 67]), self.pick(&[0, 0, 1, 6]));
        let values = ScalarValue::iter_to_array((0..offset + rows).map(|_| self.value(ty, bits))).unwrap();
        let are_null = (0..offset + rows).map(|_| Some(self.random.u8(..8) < nulls)).collect();
        nullif(&values, &are_null).unwrap().slice(offset, rows)
    }

    pub(crate) fn batch(&mut self, schema: &SchemaRef) -> RecordBatch {
        let rows = self.pick(&[5, 64, 70, 131]);
        RecordBatch::try_new(
            schema.clone(),
            schema.fields().iter().map(|field| self.column(field.data_type(), rows)).collect(),
        )
        .unwrap()
    }

    fn constant(&mut self, ty: &DataType) -> Expr {
        let bits = self.pick(&[4, 4, 12, 128]);
        // DataFusion panics when it names the least `Date64`.
        let bits = if *ty == Date64 { bits.min(60) } else { bits };
        lit(if self.random.u8(..12) == 0 { ScalarValue::try_new_null(ty).unwrap() } else { self.value(ty, bits) })
    }

    fn named(&mut self, ty: &DataType) -> Expr {
        let names = Vec::from_iter(
            self.schema.fields().iter().filter(|field| field.data_type() == ty).map(|field| field.name().clone()),
        );
        col(self.pick(&names))
    }

    /// What may be a constant, beside something that is not. DataFusion folds constants before the rule sees them.
    fn operand(&mut self, ty: &DataType, depth: u32) -> Expr {
        if self.random.u8(..3) == 0 { self.constant(ty) } else { self.expr(ty, depth) }
    }

    pub(crate) fn computed_type(&mut self) -> DataType {
        let types = [numbers(), numbers(), times(), vec![Boolean; 12]].concat();
        self.pick(&types)
    }

    /// An expression of about this type: decimals gain digits, and DataFusion puts in the casts that are missing.
    pub(crate) fn expr(&mut self, ty: &DataType, depth: u32) -> Expr {
        if depth == 0 || ty.is_string() {
            return self.named(ty);
        }
        let depth = self.random.u32(depth / 2..depth);
        let first = self.expr(ty, depth);
        match self.random.u8(..12) {
            0 => {
                let branches = (0..self.random.u8(1..4))
                    .map(|_| (self.expr(&Boolean, depth).into(), self.operand(ty, depth).into()))
                    .collect();
                Expr::Case(Case::new(None, branches, self.random.bool().then(|| first.into())))
            }
            1 if self.random.bool() => {
                let key = self.computed_type();
                let branches = vec![
                    (self.operand(&key, depth).into(), first.into()),
                    (self.constant(&key).into(), self.constant(ty).into()),
                ];
                Expr::Case(Case::new(Some(self.expr(&key, depth).into()), branches, Some(self.constant(ty).into())))
            }
            1 | 2 => {
                self.pick(&[core::nullif(), core::greatest(), core::least()]).call(vec![first, self.operand(ty, depth)])
            }
            3 | 4 => {
                let from = if ty.is_temporal() {
                    [times(), vec![Int32, Int64]].concat()
                } else {
                    [numbers(), vec![Boolean, Date32]].concat()
                };
                let from = self.pick(&from);
                self.pick(&[cast, try_cast])(self.expr(&from, depth), ty.clone())
            }
            _ if *ty == Boolean => self.condition(first, depth),
            _ => self.arithmetic(first, ty, depth),
        }
    }

    fn arithmetic(&mut self, first: Expr, ty: &DataType, depth: u32) -> Expr {
        use Operator::*;
        let (op, other) = match (self.random.u8(..12), ty) {
            (_, Timestamp(..) | Duration(_)) => (self.pick(&[Plus, Minus]), Duration(TimeUnit::Microsecond)),
            (_, Date32 | Date64) => return first,
            (0, _) if !ty.is_unsigned_integer() => return -first,
            (1, _) => return math::abs().call(vec![first]),
            (2 | 3, Float32 | Float64) => {
                return self
                    .pick(&[math::floor(), math::ceil(), math::trunc(), math::round(), math::sqrt()])
                    .call(vec![first]);
            }
            (4, Float32 | Float64) => return math::round().call(vec![first, lit(self.random.i32(0..4))]),
            (2, Int32) => {
                return datetime::date_part()
                    .call(vec![lit(self.pick(&["year", "month", "day"])), self.expr(&Date32, depth)]);
            }
            (2, Int64) => return self.expr(&Date32, depth) - self.operand(&Date32, depth),
            (3, _) if ty.is_integer() => (self.pick(&[BitwiseAnd, BitwiseOr, BitwiseXor]), ty.clone()),
            (5 | 6, _) => (self.pick(&[Plus, Minus, Multiply, Divide, Modulo]), self.pick(&numbers())),
            _ => (self.pick(&[Plus, Minus, Multiply, Divide, Modulo]), ty.clone()),
        };
        let second = self.operand(&other, depth);
        if ty.is_temporal() || self.random.bool() {
            binary_expr(first, op, second)
        } else {
            binary_expr(second, op, first)
        }
    }

    fn condition(&mut self, first: Expr, depth: u32) -> Expr {
        use Operator::*;
        let ty = if self.random.u8(..5) == 0 { self.pick(&[Utf8, LargeUtf8, Utf8View]) } else { self.computed_type() };
        let value = self.expr(&ty, depth);
        match self.random.u8(..12) {
            0..3 => binary_expr(first, self.pick(&[And, Or]), self.operand(&Boolean, depth + 1)),
            3 => !first,
            4 => self.pick(&[Expr::is_null, Expr::is_not_null])(value),
            5 => {
                let length = self.pick(&[1, 3, if ty.is_string() { 5 } else { 100 }]);
                let list =
                    (0..length).map(|_| if length < 100 { self.operand(&ty, 0) } else { self.constant(&ty) }).collect();
                value.in_list(list, self.random.bool())
            }
            6 if ty.is_string() => self.pick(&[Expr::like, Expr::not_like])(
                value,
                lit(format!("{}{}", self.pick(&TEXTS), self.pick(&["", "%"]))),
            ),
            7 if ty.is_string() => string::starts_with().call(vec![value, self.operand(&ty, 0)]),
            _ if ty.is_string() => binary_expr(value, self.pick(&[Eq, NotEq, IsDistinctFrom]), self.operand(&ty, 0)),
            6 if ty.is_floating() => math::isnan().call(vec![value]),
            7 => value.between(self.operand(&ty, depth), self.operand(&ty, depth)),
            _ => binary_expr(
                value,
                self.pick(&[Eq, NotEq, Lt, LtEq, Gt, GtEq, IsDistinctFrom, IsNotDistinctFrom]),
                self.operand(&ty, depth),
            ),
        }
    }

    /// A function whose last bits may differ, so that nothing can be built on it.
    pub(crate) fn approximation(&mut self) -> Expr {
        use math::*;
        let ty = self.pick(&[Float32, Float64, Float64]);
        let first = self.expr(&ty, 1);
        match self.random.u8(..6) {
            0 => self.pick(&[power(), atan2()]).call(vec![first, self.operand(&ty, 0)]),
            _ => self.pick(&[
                cbrt, exp, ln, log2, log10, sin, cos, tan, asin, acos, atan, sinh, cosh, tanh, asinh, acosh, atanh,
            ])()
            .call(vec![first]),
        }
    }
}
