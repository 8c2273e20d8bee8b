//! The stated limits on input: what is just inside works in every layer on an ordinary thread, and the rest is refused.

use tightloop::{Jit, OptLevel};
use tightloop_interfaces::Scalar;
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::dialect::{arith, scf};
use tightloop_ir::{DiagnosticKind, Module, ParseOptions, Rewriter, Type, limits};

use crate::engines::Engine;
use crate::every_op::read;

fn assert_refused(text: &str) {
    let error = Module::parse_with(text, &ParseOptions::new().allow_unregistered(true)).unwrap_err();
    assert_eq!(error.kind(), DiagnosticKind::Limit, "{error}");
    assert!(error.message().contains("limit") && error.position().is_some(), "{error}");
}

/// `text(depth)` must read, print and pass `check` up to `limit`, on the stack that Rust gives a thread.
fn assert_nests(limit: usize, text: impl Fn(usize) -> String + Sync, check: impl Fn(&Module) + Sync) {
    let deepest = || {
        let module = read(&text(limit));
        assert_eq!(read(&module.to_string()).display_generic().to_string(), module.display_generic().to_string());
        check(&read(&module.display_generic().to_string()));
        assert_refused(&text(limit + 1));
        assert_refused(&text(20_000));
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(2 << 20).spawn_scoped(scope, deepest).unwrap().join().unwrap()
    });
}

fn returns(wanted: i64) -> impl Fn(&Module) {
    move |module| {
        for engine in Engine::all(module) {
            let returned = engine.call("f", &mut [1i64.into()]).returned;
            assert_eq!(returned, Ok(vec![Scalar::from(wanted)]), "in {}", engine.name);
        }
    }
}

fn function(body: &str) -> String {
    format!(
        "module {{ func.func @f(%wide: i64) -> i64 {{
           %n = arith.index_cast %wide : i64 to index
           %c0 = arith.constant 0 : index
           %yes = arith.cmpi ne, %n, %c0 : index
           {body}
           %result = arith.index_cast %r : index to i64
           return %result : i64
         }} }}"
    )
}

#[test]
fn regions() {
    // Each `#` becomes the number of the level, which gives `%r#` from the `%r` within.
    for (open, close) in [
        ("%r = scf.for %i# = %c0 to %n step %n iter_args(%a# = %n) -> index {", "scf.yield %r : index }"),
        ("%r = affine.for %i# = 0 to %n iter_args(%a# = %n) -> index {", "affine.yield %r : index }"),
        ("%r = scf.if %yes -> index {", "scf.yield %r : index } else { scf.yield %c0 : index }"),
        ("%r = scf.execute_region -> index {", "scf.yield %r : index }"),
        ("%r = scf.index_switch %n -> index case 1 {", "scf.yield %r : index } default { scf.yield %c0 : index }"),
        (
            "%r = scf.while : () -> index {",
            "%more = arith.cmpi eq, %r, %c0 : index scf.condition(%more) %r : index } do { ^b(%a: index): scf.yield }",
        ),
    ] {
        let nest = |depth: usize| {
            // The module and the function are two levels.
            let opens = String::from_iter((2..depth).map(|level| open.replace('#', &level.to_string()) + "\n"));
            function(&format!("{opens} %r = arith.addi %n, %n : index\n{}", format!("{close}\n").repeat(depth - 2)))
        };
        assert_nests(limits::REGION_DEPTH, nest, returns(2));
    }
}

#[test]
fn regions_that_were_built() {
    let nest = |depth| {
        let mut module = Module::new();
        let mut rewriter = Rewriter::new(&mut module);
        let entry = Func::create(&mut rewriter, "f", &[], &[]).entry(&rewriter).unwrap();
        rewriter.at_end(entry);
        let yes = arith::integer(&mut rewriter, Type::I1, 1);
        let mut end = func::return_values(&mut rewriter, &[]);
        for _ in 2..depth {
            rewriter.before(end);
            let block = scf::If::create(&mut rewriter, yes, &[], false).then_block(&rewriter);
            end = rewriter.within(block, |rewriter| scf::yield_values(rewriter, &[]));
        }
        module
    };
    nest(limits::VERIFIED_REGION_DEPTH).verify().unwrap();
    let too_deep = nest(20_000);
    assert_eq!(too_deep.verify().unwrap_err().kind(), DiagnosticKind::Limit);
    assert!(too_deep.to_string().contains("{ ... }"));
}

#[test]
fn types_and_attributes() {
    for (open, core, close) in [
        ("[", "unit", "]"),
        ("{a = ", "1", "}"),
        ("distinct[0]<", "1", ">"),
        ("loc(fused<", "1", ">[])"),
        ("tuple<", "f32", ">"),
        ("(", "f32", ") -> f32"),
        ("memref<1x", "f32", ">"),
        ("!llvm.array<1 x ", "f32", ">"),
    ] {
        let nest = |depth: usize| {
            format!("\"a.b\"() {{a = {}{core}{}}} : () -> ()", open.repeat(depth - 1), close.repeat(depth - 1))
        };
        assert_nests(limits::TYPE_DEPTH, nest, |_| ());
    }
    assert_refused(&format!("%0 = arith.constant dense<{}", "[".repeat(20_000)));
}

#[test]
fn depth_through_aliases() {
    let chain = |depth: usize| {
        let links = String::from_iter((1..depth).map(|k| format!("#a{k} = [#a{}]\n", k - 1)));
        format!("#a0 = unit\n{links}\"a.b\"() {{a = #a{}}} : () -> ()", depth - 1)
    };
    assert_nests(limits::TYPE_DEPTH, chain, |_| ());
}

#[test]
fn affine_expressions() {
    let apply = |expr: String| function(&format!("%r = affine.apply affine_map<(i) -> ({expr})>(%n)"));
    let depth = limits::AFFINE_DEPTH;
    assert_nests(depth, |depth| apply(vec!["i"; depth].join(" + ")), returns(depth as i64));
    assert_nests(
        depth,
        |depth| apply(format!("{}i{}", "(i + ".repeat(depth - 1), ")".repeat(depth - 1))),
        returns(depth as i64),
    );
    assert_nests(depth, |depth| apply(format!("{}i", "-".repeat(depth - 1))), returns(-1));
    assert_nests(depth, |depth| apply(format!("{}i{}", "(".repeat(depth), ")".repeat(depth))), returns(1));
}

#[test]
fn locations_nest_without_limit() {
    read(&format!("\"a.b\"() : () -> () loc({}unknown{})", "callsite(\"f\" at ".repeat(20_000), ")".repeat(20_000)));
}

#[test]
fn aliases_that_double() {
    let seed = format!("\"{}\"", "x".repeat(1000));
    for (first, next) in [(seed.clone(), "[@, @]"), (format!("loc({seed})"), "loc(fused[@, @])")] {
        let links = (1..50).map(|k| format!("#a{k} = {}\n", next.replace('@', &format!("#a{}", k - 1))));
        assert_refused(&format!("#a0 = {first}\n{}", String::from_iter(links)));
    }
}

#[test]
fn dimensions() {
    let constant = |rank: usize| {
        let (open, close, units) = ("[".repeat(rank), "]".repeat(rank), "1x".repeat(rank - 1));
        let (ty, zeros) = (format!("memref<{units}2xindex>"), "%c0, ".repeat(rank - 1));
        let global = format!("memref.global constant @g : {ty} = dense<{open}3, 4{close}>\nfunc.func");
        let body = format!("%m = memref.get_global @g : {ty} %r = memref.load %m[{zeros}%n] : {ty}");
        function(&body).replace("func.func", &global)
    };
    assert_nests(limits::RANK, constant, returns(4));
    assert_refused(&format!("func.func private @f(memref<{}f32>)", "1x".repeat(limits::RANK + 1)));
}

#[test]
fn vector_lanes() {
    read(&format!("func.func private @f(vector<{}xi1>)", limits::VECTOR_LANES));
    assert_refused(&format!("func.func private @f(vector<{}xi1>)", limits::VECTOR_LANES + 1));
    assert_refused("func.func private @f(vector<4294967296x4294967296x2xi1>)");
    let huge = format!("vector<{}xi1>", limits::VECTOR_LANES);
    assert_refused(&format!("func.func @f(%v: {huge}) {{ vector.to_elements %v : {huge} return }}"));
}

#[test]
fn text_size() {
    assert_refused(&" ".repeat(limits::TEXT_BYTES + 1));
    assert_refused(&"return ".repeat(limits::TEXT_OPS + 1));
}

#[test]
fn short_texts_cannot_ask_for_vast_code() {
    let refusal = |lanes: usize, between: &str| {
        let (memory, vector) = ("memref<?xi64>", format!("vector<{lanes}xi64>"));
        let text = format!(
            "func.func @f(%m: {memory}, %i: index, %c: i1, %x: i64) {{
               %v = vector.load %m[%i] : {memory}, {vector}
               {between}
               vector.store %v, %m[%i] : {memory}, {vector}
               return
             }}"
        );
        Jit::builder().opt_level(OptLevel::Lowering).build().compile_text(&text).unwrap_err()
    };
    assert!(refusal(1 << 17, "").message().contains("past 65536 lanes"));
    let sums = String::from_iter((0..1000).map(|k| format!("%w{k} = arith.addi %v, %v : vector<65536xi64>\n")));
    let problem = refusal(1 << 16, &sums);
    assert_eq!(problem.kind(), DiagnosticKind::Limit);
    assert!(problem.message().contains("machine operations, and the limit is 8388608"), "{problem}");
}
