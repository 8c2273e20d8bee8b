//! Raw arguments that overlap give the program's own result, or are refused.

use tightloop::{DynArg, ElementType, Jit, OptLevel, Trap};

const SUM: &str = r#"
    !array = memref<?xi32, strided<[?], offset: ?>>
    func.func @sum(%a: !array {tightloop.name = "a"}, %b: !array, %to: !array {tightloop.name = "to"}) {
      affine.for %i = 0 to 100 {
        %x = affine.load %a[%i] : !array
        %y = affine.load %b[%i] : !array
        %z = arith.addi %x, %y : i32
        affine.store %z, %to[%i] : !array
      }
      return
    }"#;

/// Calls the kernel on three views of one array, each given by its first position and its stride.
fn sum(level: OptLevel, views: [(usize, isize); 3]) -> Result<(), Trap> {
    let mut expected = Vec::from_iter(0..400);
    let mut data = expected.clone();
    let first = data.as_mut_ptr();
    // SAFETY: each view lies within `data`, which nothing else uses during the call.
    let view = |(start, stride)| unsafe {
        DynArg::from_raw_parts(ElementType::I32, first.add(start).cast(), &[100], &[stride], true).unwrap()
    };
    Jit::builder().opt_level(level).build().compile_text(SUM).unwrap().call(&mut views.map(view))?;
    for i in 0..100 {
        let [a, b, to] = views.map(|(start, stride)| start.strict_add_signed(i * stride));
        expected[to] = expected[a] + expected[b];
    }
    assert_eq!(data, expected);
    Ok(())
}

#[test]
fn a_written_argument_that_overlaps_another_is_refused_where_the_code_counts_on_it_not_to() {
    for to in [(1, 1), (0, 1), (99, 1), (198, -1), (50, 3)] {
        sum(OptLevel::Lowering, [(0, 1), (0, 1), to]).unwrap();
        let refusal = sum(OptLevel::Full, [(0, 1), (399, 0), to]).unwrap_err();
        assert_eq!(
            refusal.message(),
            "`to` overlaps `a`, but the kernel writes one of them and takes them to be apart"
        );
    }
}

#[test]
fn arguments_that_touch_or_interleave_or_are_only_read_are_taken() {
    for views in [[(0, 1), (1, 1), (101, 1)], [(0, 3), (1, 3), (2, 3)], [(0, 2), (396, -4), (1, 4)]] {
        sum(OptLevel::Full, views).unwrap();
    }
}
