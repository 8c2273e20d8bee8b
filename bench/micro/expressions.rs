//! Expressions on batches of 8,192 rows: Arrow's kernels, a plain Rust loop, and `tightloop-arrow`.
//!
//! The three take turns on 16 batches, too many for a branch predictor to learn, and their results have to agree.

use std::hint::{black_box, select_unpredictable};
use std::sync::Arc;
use std::time::Instant;

use arrow_arith::aggregate::sum;
use arrow_arith::boolean::{and, and_kleene, is_null, not, or_kleene};
use arrow_arith::numeric::{add, mul, mul_wrapping, sub};
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Float64Type, Int8Type, Int32Type, Int64Type};
use arrow_array::*;
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_ord::cmp;
use arrow_schema::{ArrowError, Schema};
use arrow_select::filter::{FilterBuilder, filter};
use arrow_select::zip::zip;
use tightloop_arrow::{Aggregate, Aggregator, Expr, Projector, case, col, lit};

const ROWS: usize = 8192;
const GROUPS: usize = 6;
const MODES: [&str; 7] = ["AIR", "RAIL", "TRUCK", "REG AIR", "SHIP", "MAIL", "FOB"];

type Columns = Result<Vec<ArrayRef>, ArrowError>;
type Evaluator = Box<dyn Fn(&RecordBatch) -> Columns>;

fn batch(seed: u64) -> RecordBatch {
    let mut state = seed;
    let mut below = |end: u64| -> Vec<i64> {
        let mut next = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            ((state >> 33) % end) as i64
        };
        (0..ROWS).map(|_| next()).collect()
    };
    let mut nullable = |end: u64| {
        let numbers = below(end).into_iter().map(|it| it - end as i64 / 2).collect();
        Int64Array::new(numbers, Some(below(10).iter().map(|&it| it > 0).collect()))
    };
    let [a, b, c] = [2_000_000, 2000, 200_000].map(|end| Arc::new(nullable(end)) as ArrayRef);
    let decimal = |cents: &[i64]| {
        Decimal128Array::from_iter_values(cents.iter().map(|&it| it.into())).with_precision_and_scale(15, 2)
    };
    let float =
        |cents: &[i64]| Arc::new(Float64Array::from_iter_values(cents.iter().map(|&it| it as f64 / 100.0))) as ArrayRef;
    let [price, discount, tax, quantity] = [10_000_000, 11, 9, 5000].map(&mut below);
    let columns: [(&str, ArrayRef); 15] = [
        ("a", a),
        ("b", b),
        ("c", c),
        ("n", Arc::new(Int32Array::from_iter_values(below(1000).iter().map(|&it| it as i32)))),
        ("day", Arc::new(Date32Array::from_iter_values(below(2500).iter().map(|&it| it as i32)))),
        ("price", Arc::new(decimal(&price).unwrap())),
        ("discount", Arc::new(decimal(&discount).unwrap())),
        ("quantity", Arc::new(decimal(&quantity).unwrap())),
        ("p", float(&price)),
        ("d", float(&discount)),
        ("t", float(&tax)),
        ("q", float(&quantity)),
        ("group", Arc::new(Int8Array::from_iter_values(below(GROUPS as u64).iter().map(|&it| it as i8)))),
        ("mode", Arc::new(StringArray::from_iter_values(below(7).iter().map(|&it| MODES[it as usize])))),
        ("flag", Arc::new(BooleanArray::from_iter(below(11).iter().map(|&it| (it > 0).then_some(it > 5))))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

fn values<'b, T: ArrowPrimitiveType>(batch: &'b RecordBatch, name: &str) -> &'b [T::Native] {
    batch[name].as_primitive::<T>().values()
}

fn cents(value: i128) -> Scalar<Decimal128Array> {
    Scalar::new(Decimal128Array::from(vec![value]).with_precision_and_scale(15, 2).unwrap())
}

fn projector(schema: &Schema, filter: Option<Expr>, output: Expr) -> Evaluator {
    let projector = Projector::new(schema, filter, [output]).unwrap();
    Box::new(move |batch| Ok(projector.evaluate(batch)?.columns().to_vec()))
}

fn aggregator(aggregator: Aggregator) -> Evaluator {
    Box::new(move |batch| Ok(aggregator.evaluate(batch)?.columns().to_vec()))
}

fn checked(schema: &Schema) -> [Evaluator; 3] {
    let plain = |batch: &RecordBatch| {
        let nulls =
            ["a", "b", "c"].iter().fold(None, |all, &name| NullBuffer::union(all.as_ref(), batch[name].nulls()));
        let ([a, b, c], mut has_failed) = (["a", "b", "c"].map(|name| values::<Int64Type>(batch, name)), false);
        let row = |(row, ((a, b), c)): (usize, ((&i64, &i64), &i64))| {
            b.checked_mul(*c).and_then(|product| a.checked_add(product)).unwrap_or_else(|| {
                has_failed |= nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
                0
            })
        };
        let sums = a.iter().zip(b).zip(c).enumerate().map(row).collect();
        assert!(!has_failed);
        Ok(vec![Arc::new(Int64Array::new(sums, nulls)) as ArrayRef])
    };
    [
        Box::new(|batch| Ok(vec![add(&batch["a"], &mul(&batch["b"], &batch["c"])?)?])),
        Box::new(plain),
        projector(schema, None, col("a").checked_add(col("b").checked_mul(col("c")))),
    ]
}

fn chosen(schema: &Schema) -> [Evaluator; 3] {
    let kernels = |batch: &RecordBatch| {
        let [low, high] =
            [cmp::lt(&batch["n"], &Int32Array::new_scalar(300))?, cmp::gt(&batch["n"], &Int32Array::new_scalar(700))?];
        let rest = zip(&high, &mul(&batch["p"], &batch["d"])?, &Float64Array::new_scalar(0.0))?;
        Ok(vec![zip(&low, &batch["p"], &rest)?])
    };
    let plain = |batch: &RecordBatch| {
        let (n, [p, d]) = (values::<Int32Type>(batch, "n"), ["p", "d"].map(|name| values::<Float64Type>(batch, name)));
        let row = |((&n, &p), &d): ((&i32, &f64), &f64)| {
            select_unpredictable(n < 300, p, select_unpredictable(n > 700, p * d, 0.0))
        };
        Ok(vec![Arc::new(Float64Array::from(Vec::from_iter(n.iter().zip(p).zip(d).map(row)))) as ArrayRef])
    };
    let branches = [(col("n").lt(300), col("p")), (col("n").gt(700), col("p") * col("d"))];
    [Box::new(kernels), Box::new(plain), projector(schema, None, case(branches, Some(lit(0.0))))]
}

fn three_valued(schema: &Schema) -> [Evaluator; 3] {
    let kernels = |batch: &RecordBatch| {
        let (a, b) =
            (cmp::gt(&batch["a"], &Int64Array::new_scalar(10))?, cmp::lt(&batch["b"], &Int64Array::new_scalar(90))?);
        let other = and_kleene(&not(batch["flag"].as_boolean())?, &is_null(&batch["c"])?)?;
        Ok(vec![Arc::new(or_kleene(&and_kleene(&a, &b)?, &other)?) as ArrayRef])
    };
    let plain = |batch: &RecordBatch| {
        let words = |bits: &BooleanBuffer| Vec::from_iter(bits.bit_chunks().iter());
        let [has_a, has_b, has_c, has_flag] =
            ["a", "b", "c", "flag"].map(|name| words(batch[name].nulls().unwrap().inner()));
        let ([a, b], flag) =
            (["a", "b"].map(|name| values::<Int64Type>(batch, name)), words(batch["flag"].as_boolean().values()));
        let word = |w: usize| {
            let x = a[64 * w..][..64].iter().enumerate().fold(0, |word, (i, &a)| word | u64::from(a > 10) << i);
            let y = b[64 * w..][..64].iter().enumerate().fold(0, |word, (i, &b)| word | u64::from(b < 90) << i);
            let is_true = has_a[w] & x & has_b[w] & y | has_flag[w] & !flag[w] & !has_c[w];
            (is_true, is_true | (has_a[w] & !x | has_b[w] & !y) & (has_flag[w] & flag[w] | has_c[w]))
        };
        let (is_true, is_valid): (Vec<u64>, Vec<u64>) = (0..ROWS / 64).map(word).unzip();
        let [is_true, is_valid] = [is_true, is_valid].map(|words| BooleanBuffer::new(words.into(), 0, ROWS));
        Ok(vec![Arc::new(BooleanArray::new(is_true, Some(is_valid.into()))) as ArrayRef])
    };
    let predicate = col("a").gt(10).and(col("b").lt(90)).or((!col("flag")).and(col("c").is_null()));
    [Box::new(kernels), Box::new(plain), projector(schema, None, predicate)]
}

fn filter_and_project(schema: &Schema) -> [Evaluator; 3] {
    let kernels = |batch: &RecordBatch| {
        let kept = FilterBuilder::new(&cmp::lt(&batch["day"], &Date32Array::new_scalar(1250))?).optimize().build();
        Ok(vec![mul(&kept.filter(&batch["p"])?, &sub(&Float64Array::new_scalar(1.0), &kept.filter(&batch["d"])?)?)?])
    };
    let plain = |batch: &RecordBatch| {
        let (day, [p, d]) =
            (values::<Date32Type>(batch, "day"), ["p", "d"].map(|name| values::<Float64Type>(batch, name)));
        let (mut kept, mut count) = (vec![0.0; ROWS], 0);
        for ((&day, p), d) in day.iter().zip(p).zip(d) {
            kept[count] = p * (1.0 - d);
            count += usize::from(day < 1250);
        }
        kept.truncate(count);
        Ok(vec![Arc::new(Float64Array::from(kept)) as ArrayRef])
    };
    let early = col("day").lt(Date32Array::new_scalar(1250));
    [Box::new(kernels), Box::new(plain), projector(schema, Some(early), col("p") * (lit(1) - col("d")))]
}

fn revenue(schema: &Schema) -> [Evaluator; 3] {
    let total =
        |sum: i128| Ok(vec![Arc::new(Decimal128Array::from(vec![sum]).with_precision_and_scale(38, 4)?) as ArrayRef]);
    let kernels = move |batch: &RecordBatch| {
        let [from, to] = [730, 1095].map(Date32Array::new_scalar);
        let year = and(&cmp::gt_eq(&batch["day"], &from)?, &cmp::lt(&batch["day"], &to)?)?;
        let band = and(&cmp::gt_eq(&batch["discount"], &cents(5))?, &cmp::lt_eq(&batch["discount"], &cents(7))?)?;
        let kept = and(&and(&year, &band)?, &cmp::lt(&batch["quantity"], &cents(2400))?)?;
        let products = mul_wrapping(&filter(&batch["price"], &kept)?, &filter(&batch["discount"], &kept)?)?;
        total(sum(products.as_primitive::<Decimal128Type>()).unwrap_or(0))
    };
    let plain = move |batch: &RecordBatch| {
        let [price, discount, quantity] =
            ["price", "discount", "quantity"].map(|name| values::<Decimal128Type>(batch, name));
        let rows = values::<Date32Type>(batch, "day").iter().zip(price).zip(discount).zip(quantity);
        let kept = rows.filter(|(((day, _), discount), quantity)| {
            (730..1095).contains(*day) & (5..=7).contains(*discount) & (**quantity < 2400)
        });
        total(kept.map(|(((_, price), discount), _)| price.checked_mul(*discount).unwrap()).sum())
    };
    let year = col("day").gt_eq(Date32Array::new_scalar(730)).and(col("day").lt(Date32Array::new_scalar(1095)));
    let kept = year.and(col("discount").between(cents(5), cents(7))).and(col("quantity").lt(24));
    let revenue = Aggregator::new(schema, Some(kept), [Aggregate::sum(col("price") * col("discount"))]).unwrap();
    [Box::new(kernels), Box::new(plain), aggregator(revenue)]
}

fn pricing(schema: &Schema) -> [Evaluator; 3] {
    fn table(sums: [[f64; GROUPS]; 5], counts: [i64; GROUPS]) -> Columns {
        let sums = sums.map(|sums| Arc::new(Float64Array::from(sums.to_vec())) as ArrayRef);
        Ok(sums.into_iter().chain([Arc::new(Int64Array::from(counts.to_vec())) as ArrayRef]).collect())
    }
    let kernels = |batch: &RecordBatch| {
        let kept = FilterBuilder::new(&cmp::lt_eq(&batch["day"], &Date32Array::new_scalar(2440))?).optimize().build();
        let [group, q, p, d, t] = ["group", "q", "p", "d", "t"].map(|name| kept.filter(&batch[name]).unwrap());
        let (one, group) = (Float64Array::new_scalar(1.0), group.as_primitive::<Int8Type>().values());
        let net = mul(&p, &sub(&one, &d)?)?;
        let (gross, mut sums, mut counts) = (mul(&net, &add(&one, &t)?)?, [[0.0; GROUPS]; 5], [0; GROUPS]);
        for (sums, terms) in sums.iter_mut().zip([q, p, net, gross, d]) {
            group
                .iter()
                .zip(terms.as_primitive::<Float64Type>().values())
                .for_each(|(&group, term)| sums[group as usize] += term);
        }
        group.iter().for_each(|&group| counts[group as usize] += 1);
        table(sums, counts)
    };
    let plain = |batch: &RecordBatch| {
        let [q, p, d, t] = ["q", "p", "d", "t"].map(|name| &values::<Float64Type>(batch, name)[..ROWS]);
        let (day, group) = (&values::<Date32Type>(batch, "day")[..ROWS], &values::<Int8Type>(batch, "group")[..ROWS]);
        let mut groups = [([0.0; 5], 0); GROUPS];
        for row in (0..ROWS).filter(|&row| day[row] <= 2440) {
            let ((sums, count), net) = (&mut groups[group[row] as usize], p[row] * (1.0 - d[row]));
            sums.iter_mut()
                .zip([q[row], p[row], net, net * (1.0 + t[row]), d[row]])
                .for_each(|(sum, term)| *sum += term);
            *count += 1;
        }
        table(std::array::from_fn(|column| groups.map(|(sums, _)| sums[column])), groups.map(|(_, count)| count))
    };
    let net = col("p") * (lit(1) - col("d"));
    let sums = [col("q"), col("p"), net.clone(), net * (lit(1) + col("t")), col("d")].map(Aggregate::sum);
    let (kept, totals) =
        (col("day").lt_eq(Date32Array::new_scalar(2440)), sums.into_iter().chain([Aggregate::count(lit(1))]));
    [
        Box::new(kernels),
        Box::new(plain),
        aggregator(Aggregator::grouped(schema, Some(kept), col("group"), GROUPS, totals).unwrap()),
    ]
}

fn string_equality(schema: &Schema) -> [Evaluator; 3] {
    let plain = |batch: &RecordBatch| {
        let modes = batch["mode"].as_string::<i32>();
        Ok(vec![Arc::new(BooleanArray::from(BooleanBuffer::collect_bool(ROWS, |row| modes.value(row) == "RAIL")))
            as ArrayRef])
    };
    [
        Box::new(|batch| Ok(vec![Arc::new(cmp::eq(&batch["mode"], &StringArray::new_scalar("RAIL"))?)])),
        Box::new(plain),
        projector(schema, None, col("mode").eq("RAIL")),
    ]
}

/// Sums of floats may differ in their last bits.
fn agree(a: &ArrayRef, b: &ArrayRef) -> bool {
    let Some((a, b)) = a.as_primitive_opt::<Float64Type>().zip(b.as_primitive_opt::<Float64Type>()) else {
        return a == b;
    };
    a.len() == b.len() && a.values().iter().zip(b.values()).all(|(a, b)| (a - b).abs() <= 1e-12 * a.abs())
}

fn main() {
    let batches = Vec::from_iter((1..=16).map(batch));
    let schema = batches[0].schema();
    let cases = [
        ("Checked `a + b * c`, with nulls", checked(&schema)),
        ("`CASE`", chosen(&schema)),
        ("Three-valued predicate", three_valued(&schema)),
        ("Filter and project", filter_and_project(&schema)),
        ("TPC-H Q6 on decimals", revenue(&schema)),
        ("TPC-H Q1 on `f64`", pricing(&schema)),
        ("String equality", string_equality(&schema)),
    ];
    let only = std::env::args().skip(1).find(|argument| !argument.starts_with("--")).unwrap_or_default();
    println!("| Microseconds for a batch | Arrow's kernels | A plain loop | tightloop |\n| --- | --- | --- | --- |");
    for (name, evaluators) in cases.iter().filter(|(name, _)| name.contains(&only)) {
        for batch in &batches {
            let results = evaluators.each_ref().map(|evaluate| evaluate(batch).unwrap());
            let is_expected = |result: &Vec<ArrayRef>| {
                result.len() == results[0].len() && result.iter().zip(&results[0]).all(|(a, b)| agree(a, b))
            };
            assert!(results.iter().all(is_expected), "{name}: the results differ");
        }
        let mut best = [f64::MAX; 3];
        for _ in 0..100 {
            for (best, evaluate) in best.iter_mut().zip(evaluators) {
                let start = Instant::now();
                batches.iter().for_each(|batch| drop(black_box(evaluate(batch))));
                *best = best.min(start.elapsed().as_secs_f64() * 1e6 / batches.len() as f64);
            }
        }
        println!("| {name} | {:.1} | {:.1} | {:.1} |", best[0], best[1], best[2]);
    }
}
