//! Compiled parts of an expression, in an operator that stays DataFusion's.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::datatypes::{FieldRef, Schema, SchemaRef};
use datafusion::arrow::record_batch::RecordBatch;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::error::Result;
use datafusion::logical_expr::ColumnarValue;
use datafusion::physical_expr::expressions::*;
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExpr, PhysicalExprRef, ScalarFunctionExpr};
use tightloop_arrow::{Expr, Projector};

use crate::translate::Translator;
use crate::work::{WORTH_FUSING, Work};

/// Its children are the columns that it reads, so that DataFusion can renumber them.
#[derive(Clone, Debug)]
struct CompiledExpr {
    original: PhysicalExprRef,
    field: FieldRef,
    columns: Vec<PhysicalExprRef>,
    /// Of a batch of just those columns.
    schema: SchemaRef,
    work: Arc<Work>,
}

/// Decides whether work is worth compiling, given whether it has a guarded division, and finds it in the cache.
pub(crate) type Accept<'a> = &'a dyn Fn(Work, bool) -> Option<Arc<Work>>;

/// `expr` with each largest part compiled that gains by it.
pub(crate) fn compile_parts(
    expr: &PhysicalExprRef,
    schema: &Schema,
    accept: Accept<'_>,
) -> Result<Transformed<PhysicalExprRef>> {
    expr.clone().transform_down(|part| {
        Ok(match is_transparent(&*part).then(|| compiled(&part, schema, accept)) {
            Some(Some(compiled)) => {
                Transformed::new(Arc::new(compiled) as PhysicalExprRef, true, TreeNodeRecursion::Jump)
            }
            Some(None) => Transformed::no(part),
            None => Transformed::new(part, false, TreeNodeRecursion::Jump),
        })
    })
}

/// Whether `expr` only evaluates its children, on its own batch. A lambda or a dynamic filter does more with them.
fn is_transparent(expr: &dyn PhysicalExpr) -> bool {
    macro_rules! is_any {
        ($($kind:ty),*) => { $(expr.is::<$kind>())||* };
    }
    is_any!(
        BinaryExpr,
        CaseExpr,
        CastExpr,
        TryCastExpr,
        InListExpr,
        IsNullExpr,
        IsNotNullExpr,
        NotExpr,
        NegativeExpr,
        ScalarFunctionExpr
    )
}

fn compiled(expr: &PhysicalExprRef, schema: &Schema, accept: Accept<'_>) -> Option<CompiledExpr> {
    // The translation bounds the depth, so it is tried before anything else walks the tree.
    let mut meanings = vec![Expr::null(); schema.fields().len()];
    Translator::new(schema, &meanings).expr(expr)?;
    let mut columns = Vec::from_iter(collect_columns(expr));
    columns.sort_by_key(Column::index);
    for (position, column) in columns.iter().enumerate() {
        meanings[column.index()] = Expr::column_at(position, column.name());
    }
    let read = Schema::new(Vec::from_iter(
        columns.iter().map(|column| schema.field(column.index()).clone().with_nullable(true)),
    ));
    let mut translator = Translator::new(schema, &meanings);
    let (projector, field) =
        (Projector::new(&read, None, [translator.expr(expr)?]).ok()?, expr.return_field(schema).ok()?);
    let is_fit = !columns.is_empty() && projector.schema().field(0).data_type() == field.data_type();
    (is_fit && projector.operations() >= WORTH_FUSING).then_some(())?;
    Some(CompiledExpr {
        original: expr.clone(),
        field,
        columns: columns.into_iter().map(|column| Arc::new(column) as PhysicalExprRef).collect(),
        schema: Arc::new(read),
        work: accept(Work::Rows(projector), translator.has_guarded_division)?,
    })
}

impl PhysicalExpr for CompiledExpr {
    fn return_field(&self, _: &Schema) -> Result<FieldRef> {
        Ok(self.field.clone())
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let columns = self.columns.iter().map(|column| column.evaluate(batch)?.into_array(batch.num_rows()));
        let read = RecordBatch::try_new(self.schema.clone(), columns.collect::<Result<_>>()?)?;
        Ok(ColumnarValue::Array(self.work.evaluate(&read)?.column(0).clone()))
    }

    fn children(&self) -> Vec<&PhysicalExprRef> {
        self.columns.iter().collect()
    }

    fn with_new_children(self: Arc<Self>, columns: Vec<PhysicalExprRef>) -> Result<PhysicalExprRef> {
        Ok(Arc::new(Self { columns, ..Self::clone(&self) }))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("compiled(")?;
        self.original.fmt_sql(f)?;
        f.write_str(")")
    }
}

impl fmt::Display for CompiledExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "compiled({})", self.original)
    }
}

impl PartialEq for CompiledExpr {
    fn eq(&self, other: &Self) -> bool {
        (&self.work, &self.columns) == (&other.work, &other.columns)
    }
}

impl Eq for CompiledExpr {}

impl Hash for CompiledExpr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.work, &self.columns).hash(state);
    }
}
