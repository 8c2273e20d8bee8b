"builtin.module"() ({
  "func.func"() <{function_type = (index, index, i8) -> (), no_inline, sym_name = "indices", sym_visibility = "private"}> ({
  ^bb0(%arg4: index, %arg5: index, %arg6: i8):
    %21 = "index.add"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%21) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %22 = "index.sub"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%22) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %23 = "index.mul"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%23) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %24 = "index.divs"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%24) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %25 = "index.divu"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%25) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %26 = "index.ceildivs"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%26) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %27 = "index.ceildivu"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%27) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %28 = "index.floordivs"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%28) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %29 = "index.rems"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%29) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %30 = "index.remu"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%30) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %31 = "index.maxs"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%31) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %32 = "index.maxu"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%32) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %33 = "index.mins"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%33) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %34 = "index.minu"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%34) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %35 = "index.shl"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%35) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %36 = "index.shrs"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%36) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %37 = "index.shru"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%37) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %38 = "index.and"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%38) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %39 = "index.or"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%39) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %40 = "index.xor"(%arg4, %arg5) : (index, index) -> index
    "vector.print"(%40) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    %41 = "index.cmp"(%arg4, %arg5) <{pred = #index<cmp_predicate slt>}> : (index, index) -> i1
    %42 = "index.cmp"(%arg4, %arg5) <{pred = #index<cmp_predicate ult>}> : (index, index) -> i1
    %43 = "index.casts"(%arg6) : (i8) -> index
    %44 = "index.castu"(%arg6) : (i8) -> index
    %45 = "index.sizeof"() : () -> index
    %46 = "index.bool.constant"() <{value = true}> : () -> i1
    "vector.print"(%41) <{punctuation = #vector.punctuation<newline>}> : (i1) -> ()
    "vector.print"(%42) <{punctuation = #vector.punctuation<newline>}> : (i1) -> ()
    "vector.print"(%43) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    "vector.print"(%44) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    "vector.print"(%45) <{punctuation = #vector.punctuation<newline>}> : (index) -> ()
    "vector.print"(%46) <{punctuation = #vector.punctuation<newline>}> : (i1) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (vector<2x3xf32>, vector<3x4xf32>, vector<4x2xf32>, vector<6xi8>) -> (), no_inline, sym_name = "contractions", sym_visibility = "private"}> ({
  ^bb0(%arg0: vector<2x3xf32>, %arg1: vector<3x4xf32>, %arg2: vector<4x2xf32>, %arg3: vector<6xi8>):
    %7 = "vector.contract"(%arg0, %arg1, %arg2) <{indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d2)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d1, d0)>], iterator_types = [#vector.iterator_type<parallel>, #vector.iterator_type<parallel>, #vector.iterator_type<reduction>], kind = #vector.kind<add>}> : (vector<2x3xf32>, vector<3x4xf32>, vector<4x2xf32>) -> vector<4x2xf32>
    "vector.print"(%7) <{punctuation = #vector.punctuation<newline>}> : (vector<4x2xf32>) -> ()
    %8 = "vector.extract"(%arg2) <{static_position = array<i64: 1>}> : (vector<4x2xf32>) -> vector<2xf32>
    %9 = "vector.extract"(%arg0) <{static_position = array<i64: 1>}> : (vector<2x3xf32>) -> vector<3xf32>
    %10 = "vector.extract"(%arg0) <{static_position = array<i64: 0, 1>}> : (vector<2x3xf32>) -> f32
    %11 = "vector.contract"(%arg0, %9, %8) <{indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = [#vector.iterator_type<parallel>, #vector.iterator_type<reduction>], kind = #vector.kind<add>}> : (vector<2x3xf32>, vector<3xf32>, vector<2xf32>) -> vector<2xf32>
    "vector.print"(%11) <{punctuation = #vector.punctuation<newline>}> : (vector<2xf32>) -> ()
    %12 = "arith.extsi"(%arg3) : (vector<6xi8>) -> vector<6xi32>
    %13 = "arith.constant"() <{value = 5 : i32}> : () -> i32
    %14 = "vector.contract"(%12, %12, %13) <{indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = [#vector.iterator_type<reduction>], kind = #vector.kind<add>}> : (vector<6xi32>, vector<6xi32>, i32) -> i32
    "vector.print"(%14) <{punctuation = #vector.punctuation<newline>}> : (i32) -> ()
    %15 = "vector.outerproduct"(%8, %9) <{kind = #vector.kind<add>}> : (vector<2xf32>, vector<3xf32>) -> vector<2x3xf32>
    %16 = "vector.outerproduct"(%8, %9, %arg0) <{kind = #vector.kind<add>}> : (vector<2xf32>, vector<3xf32>, vector<2x3xf32>) -> vector<2x3xf32>
    %17 = "vector.outerproduct"(%9, %10, %9) <{kind = #vector.kind<minimumf>}> : (vector<3xf32>, f32, vector<3xf32>) -> vector<3xf32>
    "vector.print"(%15) <{punctuation = #vector.punctuation<newline>}> : (vector<2x3xf32>) -> ()
    "vector.print"(%16) <{punctuation = #vector.punctuation<newline>}> : (vector<2x3xf32>) -> ()
    "vector.print"(%17) <{punctuation = #vector.punctuation<newline>}> : (vector<3xf32>) -> ()
    %18 = "vector.multi_reduction"(%arg0, %8) <{kind = #vector.kind<add>, reduction_dims = array<i64: 1>}> : (vector<2x3xf32>, vector<2xf32>) -> vector<2xf32>
    %19 = "vector.multi_reduction"(%arg0, %9) <{kind = #vector.kind<mul>, reduction_dims = array<i64: 0>}> : (vector<2x3xf32>, vector<3xf32>) -> vector<3xf32>
    %20 = "vector.multi_reduction"(%arg1, %10) <{kind = #vector.kind<maximumf>, reduction_dims = array<i64: 0, 1>}> : (vector<3x4xf32>, f32) -> f32
    "vector.print"(%18) <{punctuation = #vector.punctuation<newline>}> : (vector<2xf32>) -> ()
    "vector.print"(%19) <{punctuation = #vector.punctuation<newline>}> : (vector<3xf32>) -> ()
    "vector.print"(%20) <{punctuation = #vector.punctuation<newline>}> : (f32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
    %0 = "index.constant"() <{value = -23 : index}> : () -> index
    %1 = "index.constant"() <{value = 5 : index}> : () -> index
    %2 = "arith.constant"() <{value = -3 : i8}> : () -> i8
    "func.call"(%0, %1, %2) <{callee = @indices}> : (index, index, i8) -> ()
    %3 = "arith.constant"() <{value = dense<[[1.000000e+00, -2.000000e+00, 3.000000e+00], [4.000000e+00, 5.000000e+00, -6.000000e+00]]> : vector<2x3xf32>}> : () -> vector<2x3xf32>
    %4 = "arith.constant"() <{value = dense<[[1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00], [5.000000e-01, 9.000000e+00, -1.000000e+00, 2.000000e+00], [7.000000e+00, 0.000000e+00, 1.000000e+00, -3.000000e+00]]> : vector<3x4xf32>}> : () -> vector<3x4xf32>
    %5 = "arith.constant"() <{value = dense<[[1.000000e+01, 2.000000e+01], [3.000000e+01, 4.000000e+01], [5.000000e+01, 6.000000e+01], [7.000000e+01, 8.000000e+01]]> : vector<4x2xf32>}> : () -> vector<4x2xf32>
    %6 = "arith.constant"() <{value = dense<[100, -100, 3, 4, 5, 6]> : vector<6xi8>}> : () -> vector<6xi8>
    "func.call"(%3, %4, %5, %6) <{callee = @contractions}> : (vector<2x3xf32>, vector<3x4xf32>, vector<4x2xf32>, vector<6xi8>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
