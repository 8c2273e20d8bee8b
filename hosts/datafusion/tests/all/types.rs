//! Operands of different types meet in the type that DataFusion gives them.

use datafusion::arrow::datatypes::{Field, Schema};
use datafusion::common::DFSchema;
use datafusion::functions::core::expr_fn::{coalesce, greatest, nullif};
use datafusion::prelude as theirs;
use tightloop_arrow::{Projector, call, case, col};

use crate::generate::numbers;

#[test]
fn numbers_are_coerced_as_in_datafusion() {
    let (ctx, mut wrong) = (theirs::SessionContext::new(), Vec::new());
    for (a, b) in numbers().into_iter().flat_map(|a| numbers().into_iter().map(move |b| (a.clone(), b))) {
        let schema = Schema::new(vec![Field::new("a", a.clone(), true), Field::new("b", b.clone(), true)]);
        let ((x, y), (p, q)) = ((|| col("a"), || col("b")), (|| theirs::col("a"), || theirs::col("b")));
        let pairs = [
            (x() + y(), p() + q()),
            (x() * y(), p() * q()),
            (x() / y(), p() / q()),
            (x() % y(), p() % q()),
            (call("coalesce", [x(), y()]), coalesce(vec![p(), q()])),
            (call("greatest", [x(), y()]), greatest(vec![p(), q()])),
            (call("nullif", [x(), y()]), nullif(p(), q())),
            (case([(x().is_null(), y())], Some(x())), theirs::when(p().is_null(), q()).otherwise(p()).unwrap()),
        ];
        for (ours, expr) in pairs {
            let Ok(expected) = ctx.create_physical_expr(expr, &DFSchema::try_from(schema.clone()).unwrap()) else {
                continue;
            };
            let (found, expected) =
                (Projector::new(&schema, None, [ours.clone()]).unwrap(), expected.data_type(&schema).unwrap());
            if *found.schema().field(0).data_type() != expected {
                wrong.push(format!(
                    "{ours} of {a} and {b} is {}, expected {expected}",
                    found.schema().field(0).data_type()
                ));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
