//! What the planner chooses, and that no choice changes a result.

use ndarray::ArrayD;
use tightloop::{Edge, Jit, KernelBuilder, Lazy, Module, Placement, Shape, Trace, Type};

use super::{assert_outputs, count, numbered};
use crate::support::arrays;

fn plan(body: impl for<'k> FnOnce(&'k KernelBuilder, Lazy<'k>) -> Lazy<'k>) -> Module {
    let k = KernelBuilder::new("f");
    k.output("y", body(&k, k.input("x", Type::F32, k.dims(["rows", "columns"]))));
    k.finish().unwrap()
}

/// What the planner says of the arrays that it keeps.
fn kept(module: &Module) -> Vec<String> {
    let mut trace = Trace::new().with_remarks();
    Jit::builder().opt_level(tightloop::OptLevel::Lowering).build().compile_traced(module.clone(), &mut trace).unwrap();
    let plans = trace.remarks().filter(|remark| remark.pass() == "plan");
    let plans = plans.inspect(|remark| assert_eq!(remark.position().map(|at| at.file()), Some(file!()), "{remark}"));
    plans.map(|remark| remark.message().to_owned()).filter(|message| !message.contains("fused into")).collect()
}

#[track_caller]
fn assert_kept(module: &Module, expected: &[&str]) {
    let kept = kept(module);
    let agree = kept.len() == expected.len() && kept.iter().zip(expected).all(|(found, part)| found.contains(part));
    assert!(agree, "{kept:#?}\n{module}");
}

#[test]
fn every_plan_of_a_generated_program_gives_what_its_stages_mean() {
    let check = |&seed: &u64| arrays::check(seed).unwrap_or_else(|report| panic!("seed {seed}\n{report}"));
    let defined =
        std::thread::Builder::new().stack_size(16 << 20).spawn(move || (0..40).chain([1857]).filter(check).count());
    assert!(defined.unwrap().join().unwrap() >= 30);
}

#[test]
fn views_and_cheap_arithmetic_are_inline() {
    assert_kept(&plan(|_, x| (x + 1.0).t().reverse(&[0]).pad(1, 1, 1, 0.0).step_by(0, 2) * 2.0), &[]);
}

#[test]
fn softmax_keeps_a_row() {
    let softmax = plan(|_, x| {
        let weights = (x - x.max(&[1]).insert_dim(1)).exp();
        weights / weights.sum(&[1]).insert_dim(1)
    });
    assert_kept(&softmax, &["[?, ?] is stored a row at a time, since each element would be computed 2 times"]);
    assert_eq!(count(&softmax, "math.exp"), 1);
}

#[test]
fn the_statistics_of_columns_are_stored() {
    assert_kept(&plan(|_, x| x - x.mean(&[0])), &["[?] is stored whole"]);
}

#[test]
fn a_separable_filter_slides_a_window() {
    let taps = [1.0, 4.0, 6.0, 4.0, 1.0];
    let blur = plan(|_, x| x.correlate(&taps, 1, Edge::Clamp).correlate(&taps, 0, Edge::Clamp));
    assert_kept(&blur, &["stored in a sliding window"]);
}

#[test]
fn a_product_that_feeds_another_is_stored() {
    let chain = plan(|_, x| x.matmul(x.t()).matmul(x));
    assert!(kept(&chain).iter().any(|remark| remark.contains("stored whole")), "{chain}");
}

#[test]
fn a_user_may_overrule_the_planner() {
    assert_kept(&plan(|_, x| (x + 1.0).placed(Placement::Whole) * 2.0), &["stored whole, since that was asked for"]);
    assert_kept(&plan(|_, x| x - x.mean(&[0]).placed(Placement::Inline)), &["[?] is stored whole"]);
}

#[test]
fn a_reshape_that_merges_dimensions_does_not_divide() {
    let flat = plan(|_, x| (x.t() * 2.0).reshape(x.size(0) * x.size(1)).exp());
    assert_eq!(["arith.divui", "arith.remui"].map(|op| count(&flat, op)), [0, 0], "{flat}");
}

#[test]
fn an_iteration_allocates_nothing() {
    let looped = plan(|k, x| k.repeat(10, x, |_, x| x.correlate(&[0.5, 0.5], 1, Edge::Wrap) - x.mean(&[0])));
    let allocations = looped.walk(looped.root()).filter(|&op| looped.name(op) == "memref.alloc");
    assert!(
        allocations.into_iter().all(|op| looped.ancestors(op).all(|outer| looped.name(outer) != "scf.for")),
        "{looped}"
    );
}

#[test]
fn code_grows_in_proportion_to_the_stages() {
    let size = |rounds| {
        let module = plan(|_, x| {
            (0..rounds).fold(x, |x, _| {
                let soft = x.correlate(&[0.25, 0.5, 0.25], 0, Edge::Clamp).correlate(&[0.25, 0.5, 0.25], 1, Edge::Zero);
                (soft / soft.sum(&[1]).insert_dim(1)).tanh() + x
            })
        });
        module.walk(module.root()).count()
    };
    assert!(size(50) <= 12 * size(5), "{} and {}", size(50), size(5));
}

#[test]
fn stages_print_and_read_back() {
    let k = KernelBuilder::new("f");
    let x = k.input("x", Type::F32, k.dim("n"));
    k.output("y", (x - x.mean(&[0])).sort(0));
    let stages = k.finish_unplanned().unwrap();
    let (text, options) = (stages.to_string(), tightloop::ParseOptions::new().registry(stages.registry().clone()));
    assert!(text.contains("stage.map"), "{text}");
    assert_eq!(Module::parse_with(&text, &options).unwrap().to_string(), text);
    let error = Module::parse_with(&text.replacen("shape = ", "form = ", 1), &options).unwrap_err();
    assert!(error.message().contains("needs a 'shape'"), "{error}");
}

#[test]
fn arrays_of_one_shape_share_a_pass_over_their_rows() {
    let energy = plan(|_, x| {
        let slopes = [0, 1].map(|dim| x.correlate(&[-1.0, 0.0, 1.0], dim, Edge::Clamp).tanh());
        let [down, across] = slopes.map(|slope| (slope * slope).correlate(&[1.0; 3], 0, Edge::Clamp));
        down - across
    });
    let loop_of = |op| energy.parent_op(op);
    let mut loops =
        Vec::from_iter(energy.walk(energy.root()).filter(|&op| energy.name(op) == "math.tanh").map(loop_of));
    loops.dedup();
    // The interior of a row, and its borders.
    assert_eq!((loops.len(), count(&energy, "math.tanh")), (2, 4), "{energy}");
}

#[test]
fn parts_of_one_array_that_are_joined_are_read_once() {
    let rolled = plan(|k, x| {
        let (costly, last) = (x.exp(), x.size(1) - 1);
        k.concatenate(1, &[costly.slice(1, last, x.size(1)), costly.slice(1, 0, last)])
    });
    assert_kept(&rolled, &[]);
    assert_eq!(count(&rolled, "scf.if"), 0, "{rolled}");
}

#[test]
fn the_state_of_a_loop_lives_in_its_output() {
    let k = KernelBuilder::new("f");
    let x = k.input("x", Type::F32, Shape::new([100]).contiguous());
    k.dense_output("y", k.repeat(10, x, |_, x| x * x));
    assert_eq!(count(&k.finish().unwrap(), "memref.alloc"), 0);
}

#[test]
fn what_a_loop_does_not_change_is_computed_before_it() {
    let looped = plan(|k, x| k.repeat(10, x, |_, y| y * x.exp()));
    let exp = looped.walk(looped.root()).find(|&op| looped.name(op) == "math.exp").unwrap();
    assert_eq!(looped.ancestors(exp).filter(|&op| looped.name(op) == "scf.for").count(), 2, "{looped}");
}

#[test]
fn a_filter_runs_over_pixels_and_channels_as_one_loop() {
    let k = KernelBuilder::new("f");
    let x = k.input("x", Type::I32, Shape::new([4, 70, 3]).contiguous());
    k.dense_output("y", x.correlate(&[1, 10, 100], 1, Edge::Clamp));
    let (module, x) = (k.finish().unwrap(), numbered([4, 70, 3]));
    assert_eq!(count(&module, "memref.collapse_shape"), 2, "{module}");
    let y = ArrayD::from_shape_fn(x.shape(), |at| {
        let [left, middle, right] = [0, 1, 2].map(|tap| x[[at[0], (at[1] + tap).clamp(1, 70) - 1, at[2]]]);
        left + 10 * middle + 100 * right
    });
    assert_outputs(&module, &[&x], &[y]);
}

#[test]
fn a_reduction_stays_out_of_the_loop_of_a_scatter() {
    let sums = plan(|k, x| {
        let nearest = x.argmin(1);
        k.full(x.size(1), Type::F32, 0.0).scatter(0, nearest, k.full((), Type::F32, 1.0), |sum, one| sum + one)
    });
    assert_kept(&sums, &["[?] is stored whole, since its loop runs better in a nest of its own"]);
}
