"builtin.module"() ({
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "integers"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %c-100_i32 = "arith.constant"() <{value = -100 : i32}> : () -> i32
    %0 = "arith.addi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%0) : (i32) -> ()
    %1 = "arith.subi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%1) : (i32) -> ()
    %2 = "arith.muli"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%2) : (i32) -> ()
    %3 = "arith.divsi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%3) : (i32) -> ()
    %4 = "arith.divui"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%4) : (i32) -> ()
    %5 = "arith.remsi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%5) : (i32) -> ()
    %6 = "arith.remui"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%6) : (i32) -> ()
    %7 = "arith.ceildivsi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%7) : (i32) -> ()
    %8 = "arith.ceildivui"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%8) : (i32) -> ()
    %9 = "arith.floordivsi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%9) : (i32) -> ()
    %10 = "arith.andi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%10) : (i32) -> ()
    %11 = "arith.ori"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%11) : (i32) -> ()
    %12 = "arith.xori"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%12) : (i32) -> ()
    %13 = "arith.shli"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%13) : (i32) -> ()
    %14 = "arith.shrsi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%14) : (i32) -> ()
    %15 = "arith.shrui"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%15) : (i32) -> ()
    %16 = "arith.minsi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%16) : (i32) -> ()
    %17 = "arith.minui"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%17) : (i32) -> ()
    %18 = "arith.maxsi"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%18) : (i32) -> ()
    %19 = "arith.maxui"(%c-100_i32, %arg0) : (i32, i32) -> i32
    "vector.print"(%19) : (i32) -> ()
    %20 = "math.ctlz"(%arg0) : (i32) -> i32
    "vector.print"(%20) : (i32) -> ()
    %21 = "math.cttz"(%arg0) : (i32) -> i32
    "vector.print"(%21) : (i32) -> ()
    %22 = "math.ctpop"(%arg0) : (i32) -> i32
    "vector.print"(%22) : (i32) -> ()
    %23 = "math.absi"(%arg0) : (i32) -> i32
    "vector.print"(%23) : (i32) -> ()
    %24 = "math.ipowi"(%arg0, %arg0) : (i32, i32) -> i32
    "vector.print"(%24) : (i32) -> ()
    %25 = "arith.addi"(%arg0, %arg0) <{overflowFlags = #arith.overflow<nsw, nuw>}> : (i32, i32) -> i32
    %26 = "arith.divsi"(%25, %arg0) <{isExact}> : (i32, i32) -> i32
    "vector.print"(%26) : (i32) -> ()
    %27:2 = "arith.addui_extended"(%c-100_i32, %c-100_i32) : (i32, i32) -> (i32, i1)
    "vector.print"(%27#1) : (i1) -> ()
    %28:2 = "arith.mulsi_extended"(%c-100_i32, %arg0) : (i32, i32) -> (i32, i32)
    "vector.print"(%28#1) : (i32) -> ()
    %29:2 = "arith.mului_extended"(%c-100_i32, %arg0) : (i32, i32) -> (i32, i32)
    "vector.print"(%29#1) : (i32) -> ()
    %30 = "arith.cmpi"(%c-100_i32, %arg0) <{predicate = 2 : i64}> : (i32, i32) -> i1
    %31 = "arith.select"(%30, %c-100_i32, %arg0) : (i1, i32, i32) -> i32
    "vector.print"(%31) : (i32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "floats"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %cst = "arith.constant"() <{value = 2.500000e+00 : f32}> : () -> f32
    %0 = "arith.addf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%0) : (f32) -> ()
    %1 = "arith.subf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%1) : (f32) -> ()
    %2 = "arith.mulf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%2) : (f32) -> ()
    %3 = "arith.divf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%3) : (f32) -> ()
    %4 = "arith.remf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%4) : (f32) -> ()
    %5 = "arith.minimumf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%5) : (f32) -> ()
    %6 = "arith.maximumf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%6) : (f32) -> ()
    %7 = "arith.minnumf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%7) : (f32) -> ()
    %8 = "arith.maxnumf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%8) : (f32) -> ()
    %9 = "arith.negf"(%arg1) <{fastmath = #arith.fastmath<nnan,nsz>}> : (f32) -> f32
    "vector.print"(%9) : (f32) -> ()
    %10 = "math.absf"(%arg1) : (f32) -> f32
    "vector.print"(%10) : (f32) -> ()
    %11 = "math.ceil"(%arg1) : (f32) -> f32
    "vector.print"(%11) : (f32) -> ()
    %12 = "math.floor"(%arg1) : (f32) -> f32
    "vector.print"(%12) : (f32) -> ()
    %13 = "math.round"(%arg1) : (f32) -> f32
    "vector.print"(%13) : (f32) -> ()
    %14 = "math.roundeven"(%arg1) : (f32) -> f32
    "vector.print"(%14) : (f32) -> ()
    %15 = "math.trunc"(%arg1) : (f32) -> f32
    "vector.print"(%15) : (f32) -> ()
    %16 = "math.sqrt"(%arg1) : (f32) -> f32
    "vector.print"(%16) : (f32) -> ()
    %17 = "math.rsqrt"(%arg1) : (f32) -> f32
    "vector.print"(%17) : (f32) -> ()
    %18 = "math.cbrt"(%arg1) : (f32) -> f32
    "vector.print"(%18) : (f32) -> ()
    %19 = "math.exp"(%arg1) : (f32) -> f32
    "vector.print"(%19) : (f32) -> ()
    %20 = "math.exp2"(%arg1) : (f32) -> f32
    "vector.print"(%20) : (f32) -> ()
    %21 = "math.expm1"(%arg1) : (f32) -> f32
    "vector.print"(%21) : (f32) -> ()
    %22 = "math.log"(%arg1) : (f32) -> f32
    "vector.print"(%22) : (f32) -> ()
    %23 = "math.log2"(%arg1) : (f32) -> f32
    "vector.print"(%23) : (f32) -> ()
    %24 = "math.log10"(%arg1) : (f32) -> f32
    "vector.print"(%24) : (f32) -> ()
    %25 = "math.log1p"(%arg1) : (f32) -> f32
    "vector.print"(%25) : (f32) -> ()
    %26 = "math.sin"(%arg1) : (f32) -> f32
    "vector.print"(%26) : (f32) -> ()
    %27 = "math.cos"(%arg1) : (f32) -> f32
    "vector.print"(%27) : (f32) -> ()
    %28 = "math.tan"(%arg1) : (f32) -> f32
    "vector.print"(%28) : (f32) -> ()
    %29 = "math.asin"(%arg1) : (f32) -> f32
    "vector.print"(%29) : (f32) -> ()
    %30 = "math.acos"(%arg1) : (f32) -> f32
    "vector.print"(%30) : (f32) -> ()
    %31 = "math.atan"(%arg1) : (f32) -> f32
    "vector.print"(%31) : (f32) -> ()
    %32 = "math.sinh"(%arg1) : (f32) -> f32
    "vector.print"(%32) : (f32) -> ()
    %33 = "math.cosh"(%arg1) : (f32) -> f32
    "vector.print"(%33) : (f32) -> ()
    %34 = "math.tanh"(%arg1) : (f32) -> f32
    "vector.print"(%34) : (f32) -> ()
    %35 = "math.asinh"(%arg1) : (f32) -> f32
    "vector.print"(%35) : (f32) -> ()
    %36 = "math.atanh"(%arg1) : (f32) -> f32
    "vector.print"(%36) : (f32) -> ()
    %37 = "math.erf"(%arg1) : (f32) -> f32
    "vector.print"(%37) : (f32) -> ()
    %38 = "math.erfc"(%arg1) : (f32) -> f32
    "vector.print"(%38) : (f32) -> ()
    %39 = "math.copysign"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%39) : (f32) -> ()
    %40 = "math.powf"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%40) : (f32) -> ()
    %41 = "math.atan2"(%cst, %arg1) : (f32, f32) -> f32
    "vector.print"(%41) : (f32) -> ()
    %42 = "math.isfinite"(%arg1) : (f32) -> i1
    "vector.print"(%42) : (i1) -> ()
    %43 = "math.isinf"(%arg1) : (f32) -> i1
    "vector.print"(%43) : (i1) -> ()
    %44 = "math.isnan"(%arg1) : (f32) -> i1
    "vector.print"(%44) : (i1) -> ()
    %45 = "math.isnormal"(%arg1) : (f32) -> i1
    "vector.print"(%45) : (i1) -> ()
    %46 = "math.fma"(%arg1, %cst, %cst) : (f32, f32, f32) -> f32
    %47 = "math.acosh"(%46) : (f32) -> f32
    "vector.print"(%47) : (f32) -> ()
    %48 = "math.clampf"(%46, %arg1, %cst) : (f32, f32, f32) -> f32
    "vector.print"(%48) : (f32) -> ()
    %49 = "math.fpowi"(%arg1, %arg0) : (f32, i32) -> f32
    "vector.print"(%49) : (f32) -> ()
    %50 = "arith.cmpf"(%arg1, %cst) <{predicate = 4 : i64}> : (f32, f32) -> i1
    "vector.print"(%50) : (i1) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "casts"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %cst = "arith.constant"() <{value = -1.000000e+02 : f32}> : () -> f32
    %0 = "arith.mulf"(%arg1, %cst) : (f32, f32) -> f32
    %1 = "arith.fptosi"(%0) : (f32) -> i32
    %2 = "arith.extsi"(%1) : (i32) -> i64
    "vector.print"(%2) : (i64) -> ()
    %3 = "arith.extui"(%1) : (i32) -> i64
    "vector.print"(%3) : (i64) -> ()
    %4 = "arith.trunci"(%1) : (i32) -> i8
    "vector.print"(%4) : (i8) -> ()
    %5 = "arith.sitofp"(%arg0) : (i32) -> f32
    "vector.print"(%5) : (f32) -> ()
    %6 = "arith.uitofp"(%arg0) : (i32) -> f32
    "vector.print"(%6) : (f32) -> ()
    %7 = "arith.bitcast"(%arg0) : (i32) -> f32
    "vector.print"(%7) : (f32) -> ()
    %8 = "arith.fptoui"(%arg1) : (f32) -> i32
    "vector.print"(%8) : (i32) -> ()
    %9 = "arith.index_cast"(%1) : (i32) -> index
    "vector.print"(%9) : (index) -> ()
    %10 = "arith.index_castui"(%1) : (i32) -> index
    "vector.print"(%10) : (index) -> ()
    %11 = "arith.extf"(%0) : (f32) -> f64
    %12 = "arith.truncf"(%11) : (f64) -> f32
    "vector.print"(%12) : (f32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32) -> i32, sym_name = "twice", sym_visibility = "private"}> ({
  ^bb0(%arg0: i32):
    %0 = "arith.addi"(%arg0, %arg0) : (i32, i32) -> i32
    "func.return"(%0) : (i32) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "calls_and_branches"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %0 = "func.call"(%arg0) <{callee = @twice}> : (i32) -> i32
    %1 = "func.constant"() <{value = @twice}> : () -> ((i32) -> i32)
    %2 = "func.call_indirect"(%1, %0) : ((i32) -> i32, i32) -> i32
    %3 = "arith.cmpi"(%2, %0) <{predicate = 4 : i64}> : (i32, i32) -> i1
    "cf.assert"(%3) <{msg = "doubling makes it larger"}> : (i1) -> ()
    %4 = "ub.poison"() : () -> i32
    "cf.cond_br"(%3, %2, %4)[^bb1, ^bb3] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, i32, i32) -> ()
  ^bb1(%arg3: i32):
    "cf.switch"(%arg3, %arg0, %arg3)[^bb3, ^bb2, ^bb3] <{case_operand_segments = array<i32: 0, 1>, case_values = dense<[28, -1]> : vector<2xi32>, operandSegmentSizes = array<i32: 1, 1, 1>}> : (i32, i32, i32) -> ()
  ^bb2:
    "cf.br"(%0)[^bb3] : (i32) -> ()
  ^bb3(%arg4: i32):
    "vector.print"(%arg4) : (i32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "structured"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %0 = "scf.for"(%c0, %arg2, %c1, %arg1) ({
    ^bb0(%arg3: index, %arg4: f32):
      %1 = "arith.addf"(%arg4, %arg4) : (f32, f32) -> f32
      "scf.yield"(%1) : (f32) -> ()
    }) : (index, index, index, f32) -> f32
    "vector.print"(%0) : (f32) -> ()
    %2 = "scf.while"(%arg2) ({
    ^bb0(%arg5: index):
      %3 = "arith.cmpi"(%arg5, %c4) <{predicate = 6 : i64}> : (index, index) -> i1
      "scf.condition"(%3, %arg5) : (i1, index) -> ()
    }, {
    ^bb0(%arg6: index):
      %4 = "arith.addi"(%arg6, %c1) : (index, index) -> index
      "scf.yield"(%4) : (index) -> ()
    }) : (index) -> index
    %5 = "arith.cmpi"(%2, %c4) <{predicate = 0 : i64}> : (index, index) -> i1
    %6 = "scf.if"(%5) ({
      "scf.yield"(%0) : (f32) -> ()
    }, {
      "scf.yield"(%arg1) : (f32) -> ()
    }) : (i1) -> f32
    "vector.print"(%6) : (f32) -> ()
    %7 = "scf.index_switch"(%arg2) <{cases = array<i64: 2>}> ({
      "scf.yield"(%c0) : (index) -> ()
    }, {
      "scf.yield"(%2) : (index) -> ()
    }) : (index) -> index
    %8 = "scf.execute_region"() ({
      "scf.yield"(%7) : (index) -> ()
    }) : () -> index
    "vector.print"(%8) : (index) -> ()
    %9 = "scf.parallel"(%c0, %c1, %arg2, %c4, %c1, %c1, %c0) <{operandSegmentSizes = array<i32: 2, 2, 2, 1>}> ({
    ^bb0(%arg7: index, %arg8: index):
      %10 = "arith.muli"(%arg7, %arg8) : (index, index) -> index
      "scf.reduce"(%10) ({
      ^bb0(%arg9: index, %arg10: index):
        %11 = "arith.addi"(%arg9, %arg10) : (index, index) -> index
        "scf.reduce.return"(%11) : (index) -> ()
      }) : (index) -> ()
    }) : (index, index, index, index, index, index, index) -> index
    "vector.print"(%9) : (index) -> ()
    %12 = "tensor.empty"() : () -> tensor<4xindex>
    %13 = "scf.forall"(%12) <{operandSegmentSizes = array<i32: 0, 0, 0, 1>, staticLowerBound = array<i64: 0>, staticStep = array<i64: 1>, staticUpperBound = array<i64: 4>}> ({
    ^bb0(%arg11: index, %arg12: tensor<4xindex>):
      %14 = "tensor.from_elements"(%arg11) : (index) -> tensor<1xindex>
      "scf.forall.in_parallel"() ({
        "tensor.parallel_insert_slice"(%14, %arg12, %arg11) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: -9223372036854775808>, static_sizes = array<i64: 1>, static_strides = array<i64: 1>}> : (tensor<1xindex>, tensor<4xindex>, index) -> ()
      }) : () -> ()
    }) : (tensor<4xindex>) -> tensor<4xindex>
    %15 = "tensor.extract"(%13, %arg2) : (tensor<4xindex>, index) -> index
    "vector.print"(%15) : (index) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "affine"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %0 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<8xindex>
    "affine.for"() <{lowerBoundMap = affine_map<() -> (0)>, operandSegmentSizes = array<i32: 0, 0, 0>, step = 1 : index, upperBoundMap = affine_map<() -> (8)>}> ({
    ^bb0(%arg3: index):
      %1 = "affine.apply"(%arg3, %arg2) <{map = affine_map<(d0)[s0] -> (d0 * 3 + s0 - d0 floordiv 2)>}> : (index, index) -> index
      "affine.store"(%1, %0, %arg3) <{map = affine_map<(d0) -> (d0)>}> : (index, memref<8xindex>, index) -> ()
      "affine.yield"() : () -> ()
    }) : () -> ()
    %2 = "affine.vector_load"(%0, %arg2) <{map = affine_map<()[s0] -> (s0)>}> : (memref<8xindex>, index) -> vector<2xindex>
    "affine.vector_store"(%2, %0) <{map = affine_map<() -> (0)>}> : (vector<2xindex>, memref<8xindex>) -> ()
    %3 = "affine.parallel"(%arg2) <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = affine_map<() -> (0)>, reductions = [1], steps = [2], upperBoundsGroups = dense<2> : tensor<1xi32>, upperBoundsMap = affine_map<()[s0] -> (s0 + 4, 8)>}> ({
    ^bb0(%arg4: index):
      %4 = "affine.load"(%0, %arg4) <{map = affine_map<(d0) -> (d0 mod 3)>}> : (memref<8xindex>, index) -> index
      %5 = "arith.index_cast"(%4) : (index) -> i32
      "affine.yield"(%5) : (i32) -> ()
    }) : (index) -> i32
    "vector.print"(%3) : (i32) -> ()
    %6 = "affine.min"(%arg2) <{map = affine_map<(d0) -> (d0, 5)>}> : (index) -> index
    %7 = "affine.max"(%arg2) <{map = affine_map<(d0) -> (d0 ceildiv 2, 5)>}> : (index) -> index
    %8 = "affine.if"(%arg2) <{condition = affine_set<(d0) : (d0 - 1 >= 0)>}> ({
      "affine.yield"(%7) : (index) -> ()
    }, {
      "affine.yield"(%6) : (index) -> ()
    }) : (index) -> index
    %9 = "affine.linearize_index"(%6, %8) <{operandSegmentSizes = array<i32: 2, 0>, static_basis = array<i64: 4, 8>}> : (index, index) -> index
    "vector.print"(%9) : (index) -> ()
    %10:2 = "affine.delinearize_index"(%9, %arg2) <{static_basis = array<i64: 16, -9223372036854775808>}> : (index, index) -> (index, index)
    "vector.print"(%10#0) : (index) -> ()
    "vector.print"(%10#1) : (index) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "memref.global"() <{constant, initial_value = dense<[[0.000000e+00, 1.000000e+00, 2.000000e+00, 3.000000e+00], [4.000000e+00, 5.000000e+00, 6.000000e+00, 7.000000e+00]]> : tensor<2x4xf32>, sym_name = "table", sym_visibility = "private", type = memref<2x4xf32>}> : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "memrefs"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %0 = "memref.get_global"() <{name = @table}> : () -> memref<2x4xf32>
    %1 = "memref.alloc"() <{alignment = 16 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2x4xf32>
    "memref.copy"(%0, %1) : (memref<2x4xf32>, memref<2x4xf32>) -> ()
    "memref.store"(%arg1, %1, %c1, %arg2) : (f32, memref<2x4xf32>, index, index) -> ()
    %2 = "memref.atomic_rmw"(%arg1, %1, %c1, %arg2) <{kind = 0 : i64}> : (f32, memref<2x4xf32>, index, index) -> f32
    "vector.print"(%2) : (f32) -> ()
    %3 = "memref.assume_alignment"(%1) <{alignment = 16 : i32}> : (memref<2x4xf32>) -> memref<2x4xf32>
    %4 = "memref.collapse_shape"(%3) <{reassociation = [[0, 1]]}> : (memref<2x4xf32>) -> memref<8xf32>
    %5 = "memref.expand_shape"(%4) <{reassociation = [[0, 1]], static_output_shape = array<i64: 4, 2>}> : (memref<8xf32>) -> memref<4x2xf32>
    %6 = "memref.transpose"(%5) <{permutation = affine_map<(d0, d1) -> (d1, d0)>}> : (memref<4x2xf32>) -> memref<2x4xf32, strided<[1, 2]>>
    %7 = "memref.subview"(%6, %arg2, %arg2) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>, static_offsets = array<i64: 0, -9223372036854775808>, static_sizes = array<i64: 1, -9223372036854775808>, static_strides = array<i64: 1, 1>}> : (memref<2x4xf32, strided<[1, 2]>>, index, index) -> memref<?xf32, strided<[2], offset: ?>>
    %8 = "memref.load"(%7, %c1) : (memref<?xf32, strided<[2], offset: ?>>, index) -> f32
    "vector.print"(%8) : (f32) -> ()
    %9 = "memref.dim"(%7, %c0) : (memref<?xf32, strided<[2], offset: ?>>, index) -> index
    "vector.print"(%9) : (index) -> ()
    %10:4 = "memref.extract_strided_metadata"(%7) : (memref<?xf32, strided<[2], offset: ?>>) -> (memref<f32>, index, index, index)
    "vector.print"(%10#1) : (index) -> ()
    %11 = "memref.reinterpret_cast"(%1, %arg2) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>, static_offsets = array<i64: 1>, static_sizes = array<i64: 3>, static_strides = array<i64: -9223372036854775808>}> : (memref<2x4xf32>, index) -> memref<3xf32, strided<[?], offset: 1>>
    %12 = "memref.load"(%11, %arg2) : (memref<3xf32, strided<[?], offset: 1>>, index) -> f32
    "vector.print"(%12) : (f32) -> ()
    %13 = "memref.cast"(%1) : (memref<2x4xf32>) -> memref<*xf32>
    %14 = "memref.rank"(%13) : (memref<*xf32>) -> index
    "vector.print"(%14) : (index) -> ()
    %15 = "memref.extract_aligned_pointer_as_index"(%1) : (memref<2x4xf32>) -> index
    %16 = "memref.extract_aligned_pointer_as_index"(%4) : (memref<8xf32>) -> index
    %17 = "arith.cmpi"(%15, %16) <{predicate = 0 : i64}> : (index, index) -> i1
    "vector.print"(%17) : (i1) -> ()
    "memref.dealloc"(%1) : (memref<2x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "tensors"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %0 = "tensor.generate"(%arg2) ({
    ^bb0(%arg3: index):
      %1 = "arith.index_cast"(%arg3) : (index) -> i32
      %2 = "arith.sitofp"(%1) : (i32) -> f32
      "tensor.yield"(%2) : (f32) -> ()
    }) : (index) -> tensor<?xf32>
    %3 = "tensor.splat"(%arg1) : (f32) -> tensor<2xf32>
    %4 = "tensor.cast"(%0) : (tensor<?xf32>) -> tensor<2xf32>
    %5 = "tensor.concat"(%4, %3) <{dim = 0 : i64}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
    %6 = "tensor.pad"(%5) <{operandSegmentSizes = array<i32: 1, 0, 0>, static_high = array<i64: 3>, static_low = array<i64: 1>}> ({
    ^bb0(%arg4: index):
      "tensor.yield"(%arg1) : (f32) -> ()
    }) : (tensor<4xf32>) -> tensor<8xf32>
    %7 = "tensor.expand_shape"(%6) <{reassociation = [[0, 1]], static_output_shape = array<i64: 2, 4>}> : (tensor<8xf32>) -> tensor<2x4xf32>
    %8 = "tensor.extract_slice"(%7) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 1>, static_sizes = array<i64: 1, 2>, static_strides = array<i64: 1, 1>}> : (tensor<2x4xf32>) -> tensor<2xf32>
    %9 = "tensor.insert_slice"(%8, %7, %arg2) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0>, static_offsets = array<i64: 1, -9223372036854775808>, static_sizes = array<i64: 1, 2>, static_strides = array<i64: 1, 1>}> : (tensor<2xf32>, tensor<2x4xf32>, index) -> tensor<2x4xf32>
    %10 = "tensor.collapse_shape"(%9) <{reassociation = [[0, 1]]}> : (tensor<2x4xf32>) -> tensor<8xf32>
    %11 = "arith.negf"(%arg1) : (f32) -> f32
    %12 = "tensor.insert"(%11, %10, %c0) : (f32, tensor<8xf32>, index) -> tensor<8xf32>
    %13 = "vector.transfer_read"(%12, %c0, %arg1) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 1, 0>, permutation_map = affine_map<(d0) -> (d0)>}> : (tensor<8xf32>, index, f32) -> vector<8xf32>
    "vector.print"(%13) : (vector<8xf32>) -> ()
    %14 = "tensor.dim"(%0, %c0) : (tensor<?xf32>, index) -> index
    "vector.print"(%14) : (index) -> ()
    %15 = "tensor.rank"(%7) : (tensor<2x4xf32>) -> index
    "vector.print"(%15) : (index) -> ()
    %16 = "bufferization.alloc_tensor"() <{operandSegmentSizes = array<i32: 0, 0, 0>}> : () -> tensor<2xf32>
    %17 = "bufferization.materialize_in_destination"(%8, %16) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %18 = "bufferization.to_buffer"(%17) <{read_only}> : (tensor<2xf32>) -> memref<2xf32>
    %19 = "memref.alloca"() <{operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2xf32>
    "memref.copy"(%18, %19) : (memref<2xf32>, memref<2xf32>) -> ()
    %20 = "bufferization.to_tensor"(%19) <{restrict}> : (memref<2xf32>) -> tensor<2xf32>
    %21 = "tensor.extract"(%20, %c1) : (tensor<2xf32>, index) -> f32
    "vector.print"(%21) : (f32) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "vectors"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %0 = "vector.step"() : () -> vector<4xindex>
    %1 = "arith.index_cast"(%0) : (vector<4xindex>) -> vector<4xi32>
    %2 = "arith.sitofp"(%1) : (vector<4xi32>) -> vector<4xf32>
    %3 = "vector.broadcast"(%arg1) : (f32) -> vector<4xf32>
    %4 = "vector.fma"(%2, %3, %3) : (vector<4xf32>, vector<4xf32>, vector<4xf32>) -> vector<4xf32>
    %5:4 = "vector.to_elements"(%4) : (vector<4xf32>) -> (f32, f32, f32, f32)
    %6 = "vector.from_elements"(%5#3, %5#2, %5#1, %5#0) : (f32, f32, f32, f32) -> vector<2x2xf32>
    %7 = "vector.transpose"(%6) <{permutation = array<i64: 1, 0>}> : (vector<2x2xf32>) -> vector<2x2xf32>
    %8 = "vector.shape_cast"(%7) : (vector<2x2xf32>) -> vector<4xf32>
    "vector.print"(%8) : (vector<4xf32>) -> ()
    %9 = "vector.extract"(%8, %arg2) <{static_position = array<i64: -9223372036854775808>}> : (vector<4xf32>, index) -> f32
    %10 = "vector.insert"(%9, %2) <{static_position = array<i64: 0>}> : (f32, vector<4xf32>) -> vector<4xf32>
    %11 = "vector.extract_strided_slice"(%10) <{offsets = [0], sizes = [2], strides = [1]}> : (vector<4xf32>) -> vector<2xf32>
    %12 = "vector.insert_strided_slice"(%11, %8) <{offsets = [2], strides = [1]}> : (vector<2xf32>, vector<4xf32>) -> vector<4xf32>
    %13 = "vector.shuffle"(%12, %2) <{mask = array<i64: 7, 2, 0>}> : (vector<4xf32>, vector<4xf32>) -> vector<3xf32>
    "vector.print"(%13) : (vector<3xf32>) -> ()
    %14 = "vector.broadcast"(%arg0) : (i32) -> vector<1xi32>
    %15 = "vector.bitcast"(%14) : (vector<1xi32>) -> vector<2xi16>
    "vector.print"(%15) : (vector<2xi16>) -> ()
    %16 = "vector.constant_mask"() <{mask_dim_sizes = array<i64: 3>}> : () -> vector<4xi1>
    %17 = "vector.mask"(%16) ({
      %18 = "vector.reduction"(%4, %arg1) <{kind = #vector.kind<add>}> : (vector<4xf32>, f32) -> f32
      "vector.yield"(%18) : (f32) -> ()
    }) : (vector<4xi1>) -> f32
    "vector.print"(%17) <{punctuation = #vector.punctuation<comma>}> : (f32) -> ()
    "vector.print"() <{stringLiteral = "done\0A"}> : () -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, f32, index) -> (), no_inline, sym_name = "vector_memory"}> ({
  ^bb0(%arg0: i32, %arg1: f32, %arg2: index):
    %c0 = "arith.constant"() <{value = 0 : index}> : () -> index
    %c1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %c4 = "arith.constant"() <{value = 4 : index}> : () -> index
    %0 = "memref.get_global"() <{name = @table}> : () -> memref<2x4xf32>
    %1 = "memref.alloc"() <{alignment = 16 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<2x4xf32>
    "memref.copy"(%0, %1) : (memref<2x4xf32>, memref<2x4xf32>) -> ()
    %2 = "vector.create_mask"(%arg2) : (index) -> vector<4xi1>
    %3 = "vector.broadcast"(%arg1) : (f32) -> vector<4xf32>
    %cst = "arith.constant"() <{value = dense<[3, 1, 0, 2]> : vector<4xi32>}> : () -> vector<4xi32>
    %4 = "vector.load"(%1, %c1, %c0) : (memref<2x4xf32>, index, index) -> vector<4xf32>
    "vector.store"(%4, %1, %c0, %c0) : (vector<4xf32>, memref<2x4xf32>, index, index) -> ()
    %5 = "vector.maskedload"(%1, %c1, %arg2, %2, %3) : (memref<2x4xf32>, index, index, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    "vector.print"(%5) : (vector<4xf32>) -> ()
    "vector.maskedstore"(%1, %c0, %c1, %2, %5) : (memref<2x4xf32>, index, index, vector<4xi1>, vector<4xf32>) -> ()
    %6 = "vector.gather"(%1, %c0, %c0, %cst, %2, %3) : (memref<2x4xf32>, index, index, vector<4xi32>, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    "vector.print"(%6) : (vector<4xf32>) -> ()
    "vector.scatter"(%1, %c1, %c0, %cst, %2, %3) : (memref<2x4xf32>, index, index, vector<4xi32>, vector<4xi1>, vector<4xf32>) -> ()
    %7 = "vector.expandload"(%1, %c1, %c1, %2, %4) : (memref<2x4xf32>, index, index, vector<4xi1>, vector<4xf32>) -> vector<4xf32>
    "vector.compressstore"(%1, %c0, %arg2, %2, %7) : (memref<2x4xf32>, index, index, vector<4xi1>, vector<4xf32>) -> ()
    %8 = "vector.transfer_read"(%1, %c0, %c1, %arg1) <{in_bounds = [false, false], operandSegmentSizes = array<i32: 1, 2, 1, 0>, permutation_map = affine_map<(d0, d1) -> (d1, d0)>}> : (memref<2x4xf32>, index, index, f32) -> vector<4x2xf32>
    "vector.print"(%8) : (vector<4x2xf32>) -> ()
    "vector.transfer_write"(%6, %1, %c1, %arg2) <{in_bounds = [false], operandSegmentSizes = array<i32: 1, 1, 2, 0>, permutation_map = affine_map<(d0, d1) -> (d1)>}> : (vector<4xf32>, memref<2x4xf32>, index, index) -> ()
    %9 = "vector.load"(%1, %c1, %c0) : (memref<2x4xf32>, index, index) -> vector<4xf32>
    "vector.print"(%9) : (vector<4xf32>) -> ()
    "memref.dealloc"(%1) : (memref<2x4xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = () -> (), sym_name = "main"}> ({
    %c7_i32 = "arith.constant"() <{value = 7 : i32}> : () -> i32
    %cst = "arith.constant"() <{value = 6.250000e-01 : f32}> : () -> f32
    %c2 = "arith.constant"() <{value = 2 : index}> : () -> index
    "func.call"(%c7_i32, %cst, %c2) <{callee = @integers}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @floats}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @casts}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @calls_and_branches}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @structured}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @affine}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @memrefs}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @tensors}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @vectors}> : (i32, f32, index) -> ()
    "func.call"(%c7_i32, %cst, %c2) <{callee = @vector_memory}> : (i32, f32, index) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
}) : () -> ()
