//! From DataFusion's physical expressions to those of `tightloop-arrow`. `None` stands for one that is not compiled.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::functions;
use datafusion::logical_expr::{Operator, ScalarUDF};
use datafusion::physical_expr::expressions::*;
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef, ScalarFunctionExpr};
use tightloop_arrow::{Expr, call, case, lit};

/// Beyond these, DataFusion's hash sets are as quick: for a list of numbers, and of strings.
const MAX_LIST: usize = 128;
const MAX_TEXT_LIST: usize = 16;
/// The nodes that one translation may visit, and how deep.
const MAX_NODES: usize = 4 * tightloop_arrow::MAX_OPERATIONS;
const MAX_DEPTH: usize = tightloop_arrow::MAX_DEPTH / 4;

/// A session may give their names to functions of its own.
static BUILT_IN: LazyLock<HashMap<String, Arc<ScalarUDF>>> =
    LazyLock::new(|| functions::all_default_functions().into_iter().map(|it| (it.name().to_owned(), it)).collect());

pub(crate) struct Translator<'a> {
    schema: &'a Schema,
    /// What each column of the schema stands for.
    columns: &'a [Expr],
    nodes: usize,
    depth: usize,
    /// Whether what is being translated stands on the right of an `AND` or an `OR`.
    is_guarded: bool,
    /// Whether a division by a column has stood there. DataFusion fails on some batches where the compiled form does not.
    pub(crate) has_guarded_division: bool,
}

impl<'a> Translator<'a> {
    pub(crate) fn new(schema: &'a Schema, columns: &'a [Expr]) -> Self {
        Self { schema, columns, nodes: 0, depth: 0, is_guarded: false, has_guarded_division: false }
    }

    pub(crate) fn expr(&mut self, expr: &PhysicalExprRef) -> Option<Expr> {
        (self.nodes < MAX_NODES && self.depth < MAX_DEPTH).then_some(())?;
        (self.nodes, self.depth) = (self.nodes + 1, self.depth + 1);
        let translated = self.node(&**expr);
        self.depth -= 1;
        translated
    }

    fn all(&mut self, exprs: &[PhysicalExprRef]) -> Option<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    fn node(&mut self, expr: &dyn PhysicalExpr) -> Option<Expr> {
        Some(match () {
            _ if let Some(it) = expr.downcast_ref::<Column>() => self.columns.get(it.index())?.clone(),
            _ if let Some(it) = expr.downcast_ref::<Literal>() => lit(it.value().to_scalar().ok()?),
            _ if let Some(it) = expr.downcast_ref::<BinaryExpr>() => self.binary(it)?,
            _ if let Some(it) = expr.downcast_ref::<NotExpr>() => !self.expr(it.arg())?,
            _ if let Some(it) = expr.downcast_ref::<NegativeExpr>() => -self.expr(it.arg())?,
            _ if let Some(it) = expr.downcast_ref::<IsNullExpr>() => self.expr(it.arg())?.is_null(),
            _ if let Some(it) = expr.downcast_ref::<IsNotNullExpr>() => self.expr(it.arg())?.is_not_null(),
            _ if let Some(it) = expr.downcast_ref::<TryCastExpr>() => {
                self.expr(it.expr())?.try_cast(it.cast_type().clone())
            }
            _ if let Some(it) = expr.downcast_ref::<CastExpr>() => {
                let cast = if it.cast_options().safe { Expr::try_cast } else { Expr::cast };
                cast(self.expr(it.expr())?, it.cast_type().clone())
            }
            _ if let Some(it) = expr.downcast_ref::<CaseExpr>() => self.case(it)?,
            _ if let Some(it) = expr.downcast_ref::<InListExpr>() => negated_if(it.negated(), self.in_list(it)?),
            _ if let Some(it) = expr.downcast_ref::<LikeExpr>() => negated_if(it.negated(), self.like(it)?),
            _ => self.call(expr.downcast_ref()?)?,
        })
    }

    fn binary(&mut self, binary: &BinaryExpr) -> Option<Expr> {
        let (op, a, was_guarded) = (*binary.op(), self.expr(binary.left())?, self.is_guarded);
        self.is_guarded |= matches!(op, Operator::And | Operator::Or);
        let b = self.expr(binary.right());
        self.is_guarded = was_guarded;
        let is_division = matches!(op, Operator::Divide | Operator::Modulo) && !binary.right().is::<Literal>();
        self.has_guarded_division |= was_guarded && is_division;
        // The flag cannot be read, but it can be compared.
        let (b, is_checked) = (b?, || *binary == binary.clone().with_fail_on_overflow(true));
        Some(match op {
            Operator::Plus if is_checked() => a.checked_add(b),
            Operator::Minus if is_checked() => a.checked_sub(b),
            Operator::Multiply if is_checked() => a.checked_mul(b),
            Operator::Plus => a + b,
            Operator::Minus => a - b,
            Operator::Multiply => a * b,
            Operator::Divide => a / b,
            Operator::Modulo => a % b,
            Operator::BitwiseAnd => a & b,
            Operator::BitwiseOr => a | b,
            Operator::BitwiseXor => a ^ b,
            Operator::Eq => a.eq(b),
            Operator::NotEq => a.not_eq(b),
            Operator::Lt => a.lt(b),
            Operator::LtEq => a.lt_eq(b),
            Operator::Gt => a.gt(b),
            Operator::GtEq => a.gt_eq(b),
            Operator::IsDistinctFrom => a.is_distinct_from(b),
            Operator::IsNotDistinctFrom => !a.is_distinct_from(b),
            Operator::And => a.and(b),
            Operator::Or => a.or(b),
            _ => return None,
        })
    }

    fn case(&mut self, it: &CaseExpr) -> Option<Expr> {
        let subject = it.expr().map_or(Some(None), |subject| self.expr(subject).map(Some))?;
        let branch = |(when, then): &(PhysicalExprRef, PhysicalExprRef)| {
            let condition = match subject.clone() {
                Some(subject) => subject.clone().is_not_null().and(subject.is_in([self.expr(when)?])),
                None => self.expr(when)?,
            };
            Some((condition, self.expr(then)?))
        };
        let branches: Vec<(Expr, Expr)> = it.when_then_expr().iter().map(branch).collect::<Option<_>>()?;
        Some(case(branches, it.else_expr().map_or(Some(None), |otherwise| self.expr(otherwise).map(Some))?))
    }

    fn in_list(&mut self, it: &InListExpr) -> Option<Expr> {
        let value = self.expr(it.expr())?;
        let most = if it.expr().data_type(self.schema).ok()?.is_string() { MAX_TEXT_LIST } else { MAX_LIST };
        (1..=most).contains(&it.len()).then_some(())?;
        Some(value.is_in(self.all(it.list())?))
    }

    /// Only a whole string, or the start of one.
    fn like(&mut self, it: &LikeExpr) -> Option<Expr> {
        let pattern = it.pattern().downcast_ref::<Literal>()?.value().try_as_str()??;
        let start = Some(pattern.trim_end_matches('%'))
            .filter(|start| !start.contains(['%', '_', '\\']) && !it.case_insensitive())?;
        let text = self.expr(it.expr())?;
        Some(if start == pattern { text.eq(start) } else { call("starts_with", [text, lit(start)]) })
    }

    fn call(&mut self, it: &ScalarFunctionExpr) -> Option<Expr> {
        let (name, arguments) = (it.fun().name(), self.all(it.args())?);
        let first = it.args().first()?.data_type(self.schema).ok()?;
        // A function of floats may have a meaning of its own for other types.
        let is_as_compiled = match name {
            "starts_with" => true,
            "date_part" => *it.return_type() == DataType::Int32,
            "isnan" => first.is_floating(),
            "abs" | "nullif" | "greatest" | "least" => first == *it.return_type(),
            _ => first.is_floating() && first == *it.return_type(),
        };
        (is_as_compiled && **BUILT_IN.get(name)? == *it.fun()).then(|| call(name, arguments))
    }
}

fn negated_if(is_negated: bool, condition: Expr) -> Expr {
    if is_negated { !condition } else { condition }
}

/// Each column of `schema` as itself.
pub(crate) fn columns_of(schema: &Schema) -> Vec<Expr> {
    schema.fields().iter().enumerate().map(|(position, field)| Expr::column_at(position, field.name())).collect()
}
