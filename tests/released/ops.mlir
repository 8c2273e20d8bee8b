module {
  func.func @integers(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %c-100_i32 = arith.constant -100 : i32
    %0 = arith.addi %c-100_i32, %arg0 : i32
    vector.print %0 : i32
    %1 = arith.subi %c-100_i32, %arg0 : i32
    vector.print %1 : i32
    %2 = arith.muli %c-100_i32, %arg0 : i32
    vector.print %2 : i32
    %3 = arith.divsi %c-100_i32, %arg0 : i32
    vector.print %3 : i32
    %4 = arith.divui %c-100_i32, %arg0 : i32
    vector.print %4 : i32
    %5 = arith.remsi %c-100_i32, %arg0 : i32
    vector.print %5 : i32
    %6 = arith.remui %c-100_i32, %arg0 : i32
    vector.print %6 : i32
    %7 = arith.ceildivsi %c-100_i32, %arg0 : i32
    vector.print %7 : i32
    %8 = arith.ceildivui %c-100_i32, %arg0 : i32
    vector.print %8 : i32
    %9 = arith.floordivsi %c-100_i32, %arg0 : i32
    vector.print %9 : i32
    %10 = arith.andi %c-100_i32, %arg0 : i32
    vector.print %10 : i32
    %11 = arith.ori %c-100_i32, %arg0 : i32
    vector.print %11 : i32
    %12 = arith.xori %c-100_i32, %arg0 : i32
    vector.print %12 : i32
    %13 = arith.shli %c-100_i32, %arg0 : i32
    vector.print %13 : i32
    %14 = arith.shrsi %c-100_i32, %arg0 : i32
    vector.print %14 : i32
    %15 = arith.shrui %c-100_i32, %arg0 : i32
    vector.print %15 : i32
    %16 = arith.minsi %c-100_i32, %arg0 : i32
    vector.print %16 : i32
    %17 = arith.minui %c-100_i32, %arg0 : i32
    vector.print %17 : i32
    %18 = arith.maxsi %c-100_i32, %arg0 : i32
    vector.print %18 : i32
    %19 = arith.maxui %c-100_i32, %arg0 : i32
    vector.print %19 : i32
    %20 = math.ctlz %arg0 : i32
    vector.print %20 : i32
    %21 = math.cttz %arg0 : i32
    vector.print %21 : i32
    %22 = math.ctpop %arg0 : i32
    vector.print %22 : i32
    %23 = math.absi %arg0 : i32
    vector.print %23 : i32
    %24 = math.ipowi %arg0, %arg0 : i32
    vector.print %24 : i32
    %25 = arith.addi %arg0, %arg0 overflow<nsw, nuw> : i32
    %26 = arith.divsi %25, %arg0 exact : i32
    vector.print %26 : i32
    %27:2 = arith.addui_extended %c-100_i32, %c-100_i32 : i32, i1
    vector.print %27#1 : i1
    %28:2 = arith.mulsi_extended %c-100_i32, %arg0 : i32
    vector.print %28#1 : i32
    %29:2 = arith.mului_extended %c-100_i32, %arg0 : i32
    vector.print %29#1 : i32
    %30 = arith.cmpi slt, %c-100_i32, %arg0 : i32
    %31 = arith.select %30, %c-100_i32, %arg0 : i32
    vector.print %31 : i32
    return
  }
  func.func @floats(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %cst = arith.constant 2.500000e+00 : f32
    %0 = arith.addf %cst, %arg1 : f32
    vector.print %0 : f32
    %1 = arith.subf %cst, %arg1 : f32
    vector.print %1 : f32
    %2 = arith.mulf %cst, %arg1 : f32
    vector.print %2 : f32
    %3 = arith.divf %cst, %arg1 : f32
    vector.print %3 : f32
    %4 = arith.remf %cst, %arg1 : f32
    vector.print %4 : f32
    %5 = arith.minimumf %cst, %arg1 : f32
    vector.print %5 : f32
    %6 = arith.maximumf %cst, %arg1 : f32
    vector.print %6 : f32
    %7 = arith.minnumf %cst, %arg1 : f32
    vector.print %7 : f32
    %8 = arith.maxnumf %cst, %arg1 : f32
    vector.print %8 : f32
    %9 = arith.negf %arg1 fastmath<nnan,nsz> : f32
    vector.print %9 : f32
    %10 = math.absf %arg1 : f32
    vector.print %10 : f32
    %11 = math.ceil %arg1 : f32
    vector.print %11 : f32
    %12 = math.floor %arg1 : f32
    vector.print %12 : f32
    %13 = math.round %arg1 : f32
    vector.print %13 : f32
    %14 = math.roundeven %arg1 : f32
    vector.print %14 : f32
    %15 = math.trunc %arg1 : f32
    vector.print %15 : f32
    %16 = math.sqrt %arg1 : f32
    vector.print %16 : f32
    %17 = math.rsqrt %arg1 : f32
    vector.print %17 : f32
    %18 = math.cbrt %arg1 : f32
    vector.print %18 : f32
    %19 = math.exp %arg1 : f32
    vector.print %19 : f32
    %20 = math.exp2 %arg1 : f32
    vector.print %20 : f32
    %21 = math.expm1 %arg1 : f32
    vector.print %21 : f32
    %22 = math.log %arg1 : f32
    vector.print %22 : f32
    %23 = math.log2 %arg1 : f32
    vector.print %23 : f32
    %24 = math.log10 %arg1 : f32
    vector.print %24 : f32
    %25 = math.log1p %arg1 : f32
    vector.print %25 : f32
    %26 = math.sin %arg1 : f32
    vector.print %26 : f32
    %27 = math.cos %arg1 : f32
    vector.print %27 : f32
    %28 = math.tan %arg1 : f32
    vector.print %28 : f32
    %29 = math.asin %arg1 : f32
    vector.print %29 : f32
    %30 = math.acos %arg1 : f32
    vector.print %30 : f32
    %31 = math.atan %arg1 : f32
    vector.print %31 : f32
    %32 = math.sinh %arg1 : f32
    vector.print %32 : f32
    %33 = math.cosh %arg1 : f32
    vector.print %33 : f32
    %34 = math.tanh %arg1 : f32
    vector.print %34 : f32
    %35 = math.asinh %arg1 : f32
    vector.print %35 : f32
    %36 = math.atanh %arg1 : f32
    vector.print %36 : f32
    %37 = math.erf %arg1 : f32
    vector.print %37 : f32
    %38 = math.erfc %arg1 : f32
    vector.print %38 : f32
    %39 = math.copysign %cst, %arg1 : f32
    vector.print %39 : f32
    %40 = math.powf %cst, %arg1 : f32
    vector.print %40 : f32
    %41 = math.atan2 %cst, %arg1 : f32
    vector.print %41 : f32
    %42 = math.isfinite %arg1 : f32
    vector.print %42 : i1
    %43 = math.isinf %arg1 : f32
    vector.print %43 : i1
    %44 = math.isnan %arg1 : f32
    vector.print %44 : i1
    %45 = math.isnormal %arg1 : f32
    vector.print %45 : i1
    %46 = math.fma %arg1, %cst, %cst : f32
    %47 = math.acosh %46 : f32
    vector.print %47 : f32
    %48 = math.clampf %46 to [%arg1, %cst] : f32
    vector.print %48 : f32
    %49 = math.fpowi %arg1, %arg0 : f32, i32
    vector.print %49 : f32
    %50 = arith.cmpf olt, %arg1, %cst : f32
    vector.print %50 : i1
    return
  }
  func.func @casts(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %cst = arith.constant -1.000000e+02 : f32
    %0 = arith.mulf %arg1, %cst : f32
    %1 = arith.fptosi %0 : f32 to i32
    %2 = arith.extsi %1 : i32 to i64
    vector.print %2 : i64
    %3 = arith.extui %1 : i32 to i64
    vector.print %3 : i64
    %4 = arith.trunci %1 : i32 to i8
    vector.print %4 : i8
    %5 = arith.sitofp %arg0 : i32 to f32
    vector.print %5 : f32
    %6 = arith.uitofp %arg0 : i32 to f32
    vector.print %6 : f32
    %7 = arith.bitcast %arg0 : i32 to f32
    vector.print %7 : f32
    %8 = arith.fptoui %arg1 : f32 to i32
    vector.print %8 : i32
    %9 = arith.index_cast %1 : i32 to index
    vector.print %9 : index
    %10 = arith.index_castui %1 : i32 to index
    vector.print %10 : index
    %11 = arith.extf %0 : f32 to f64
    %12 = arith.truncf %11 : f64 to f32
    vector.print %12 : f32
    return
  }
  func.func private @twice(%arg0: i32) -> i32 {
    %0 = arith.addi %arg0, %arg0 : i32
    return %0 : i32
  }
  func.func @calls_and_branches(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %0 = call @twice(%arg0) : (i32) -> i32
    %1 = func.constant @twice : (i32) -> i32
    %2 = func.call_indirect %1(%0) : (i32) -> i32
    %3 = arith.cmpi sgt, %2, %0 : i32
    cf.assert %3, "doubling makes it larger"
    %4 = ub.poison : i32
    cf.cond_br %3, ^bb1(%2 : i32), ^bb3(%4 : i32)
  ^bb1(%arg3: i32):
    cf.switch %arg3 : i32, [
      default: ^bb3(%arg0 : i32),
      28: ^bb2,
      -1: ^bb3(%arg3 : i32)
    ]
  ^bb2:
    cf.br ^bb3(%0 : i32)
  ^bb3(%arg4: i32):
    vector.print %arg4 : i32
    return
  }
  func.func @structured(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %0 = scf.for %arg3 = %c0 to %arg2 step %c1 iter_args(%arg4 = %arg1) -> (f32) {
      %1 = arith.addf %arg4, %arg4 : f32
      scf.yield %1 : f32
    }
    vector.print %0 : f32
    %2 = scf.while (%arg5 = %arg2) : (index) -> index {
      %3 = arith.cmpi ult, %arg5, %c4 : index
      scf.condition(%3) %arg5 : index
    } do {
    ^bb0(%arg6: index):
      %4 = arith.addi %arg6, %c1 : index
      scf.yield %4 : index
    }
    %5 = arith.cmpi eq, %2, %c4 : index
    %6 = scf.if %5 -> (f32) {
      scf.yield %0 : f32
    } else {
      scf.yield %arg1 : f32
    }
    vector.print %6 : f32
    %7 = scf.index_switch %arg2 -> index
    case 2 {
      scf.yield %2 : index
    }
    default {
      scf.yield %c0 : index
    }
    %8 = scf.execute_region -> (index) {
      scf.yield %7 : index
    }
    vector.print %8 : index
    %9 = scf.parallel (%arg7, %arg8) = (%c0, %c1) to (%arg2, %c4) step (%c1, %c1) init (%c0) -> (index) {
      %10 = arith.muli %arg7, %arg8 : index
      scf.reduce(%10 : index) {
      ^bb0(%arg9: index, %arg10: index):
        %11 = arith.addi %arg9, %arg10 : index
        scf.reduce.return %11 : index
      }
    }
    vector.print %9 : index
    %12 = tensor.empty() : tensor<4xindex>
    %13 = scf.forall (%arg11) in (4) shared_outs(%arg12 = %12) -> (tensor<4xindex>) {
      %14 = tensor.from_elements %arg11 : tensor<1xindex>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %14 into %arg12[%arg11] [1] [1] : tensor<1xindex> into tensor<4xindex>
      }
    }
    %15 = tensor.extract %13[%arg2] : tensor<4xindex>
    vector.print %15 : index
    return
  }
  func.func @affine(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %0 = memref.alloca() : memref<8xindex>
    affine.for %arg3 = 0 to 8 {
      %1 = affine.apply affine_map<(d0)[s0] -> (d0 * 3 + s0 - d0 floordiv 2)>(%arg3)[%arg2]
      affine.store %1, %0[%arg3] : memref<8xindex>
    }
    %2 = affine.vector_load %0[symbol(%arg2)] : memref<8xindex>, vector<2xindex>
    affine.vector_store %2, %0[0] : memref<8xindex>, vector<2xindex>
    %3 = affine.parallel (%arg4) = (0) to (min(symbol(%arg2) + 4, 8)) step (2) reduce ("addi") -> (i32) {
      %4 = affine.load %0[%arg4 mod 3] : memref<8xindex>
      %5 = arith.index_cast %4 : index to i32
      affine.yield %5 : i32
    }
    vector.print %3 : i32
    %6 = affine.min affine_map<(d0) -> (d0, 5)>(%arg2)
    %7 = affine.max affine_map<(d0) -> (d0 ceildiv 2, 5)>(%arg2)
    %8 = affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%arg2) -> (index) {
      affine.yield %7 : index
    } else {
      affine.yield %6 : index
    }
    %9 = affine.linearize_index [%6, %8] by (4, 8) : index
    vector.print %9 : index
    %10:2 = affine.delinearize_index %9 into (16, %arg2) : index, index
    vector.print %10#0 : index
    vector.print %10#1 : index
    return
  }
  memref.global "private" constant @table : memref<2x4xf32> = dense<[[0.000000e+00, 1.000000e+00, 2.000000e+00, 3.000000e+00], [4.000000e+00, 5.000000e+00, 6.000000e+00, 7.000000e+00]]>
  func.func @memrefs(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %0 = memref.get_global @table : memref<2x4xf32>
    %1 = memref.alloc() {alignment = 16 : i64} : memref<2x4xf32>
    memref.copy %0, %1 : memref<2x4xf32> to memref<2x4xf32>
    memref.store %arg1, %1[%c1, %arg2] : memref<2x4xf32>
    %2 = memref.atomic_rmw addf %arg1, %1[%c1, %arg2] : (f32, memref<2x4xf32>) -> f32
    vector.print %2 : f32
    %3 = memref.assume_alignment %1, 16 : memref<2x4xf32>
    %4 = memref.collapse_shape %3 [[0, 1]] : memref<2x4xf32> into memref<8xf32>
    %5 = memref.expand_shape %4 [[0, 1]] output_shape [4, 2] : memref<8xf32> into memref<4x2xf32>
    %6 = memref.transpose %5 (d0, d1) -> (d1, d0) : memref<4x2xf32> to memref<2x4xf32, strided<[1, 2]>>
    %7 = memref.subview %6[0, %arg2] [1, %arg2] [1, 1] : memref<2x4xf32, strided<[1, 2]>> to memref<?xf32, strided<[2], offset: ?>>
    %8 = memref.load %7[%c1] : memref<?xf32, strided<[2], offset: ?>>
    vector.print %8 : f32
    %9 = memref.dim %7, %c0 : memref<?xf32, strided<[2], offset: ?>>
    vector.print %9 : index
    %10:4 = memref.extract_strided_metadata %7 : memref<?xf32, strided<[2], offset: ?>> -> memref<f32>, index, index, index
    vector.print %10#1 : index
    %11 = memref.reinterpret_cast %1 to offset: [1], sizes: [3], strides: [%arg2] : memref<2x4xf32> to memref<3xf32, strided<[?], offset: 1>>
    %12 = memref.load %11[%arg2] : memref<3xf32, strided<[?], offset: 1>>
    vector.print %12 : f32
    %13 = memref.cast %1 : memref<2x4xf32> to memref<*xf32>
    %14 = memref.rank %13 : memref<*xf32>
    vector.print %14 : index
    %15 = memref.extract_aligned_pointer_as_index %1 : memref<2x4xf32> -> index
    %16 = memref.extract_aligned_pointer_as_index %4 : memref<8xf32> -> index
    %17 = arith.cmpi eq, %15, %16 : index
    vector.print %17 : i1
    memref.dealloc %1 : memref<2x4xf32>
    return
  }
  func.func @tensors(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %0 = tensor.generate %arg2 {
    ^bb0(%arg3: index):
      %1 = arith.index_cast %arg3 : index to i32
      %2 = arith.sitofp %1 : i32 to f32
      tensor.yield %2 : f32
    } : tensor<?xf32>
    %3 = tensor.splat %arg1 : tensor<2xf32>
    %4 = tensor.cast %0 : tensor<?xf32> to tensor<2xf32>
    %5 = tensor.concat dim(0) %4, %3 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
    %6 = tensor.pad %5 low[1] high[3] {
    ^bb0(%arg4: index):
      tensor.yield %arg1 : f32
    } : tensor<4xf32> to tensor<8xf32>
    %7 = tensor.expand_shape %6 [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
    %8 = tensor.extract_slice %7[0, 1] [1, 2] [1, 1] : tensor<2x4xf32> to tensor<2xf32>
    %9 = tensor.insert_slice %8 into %7[1, %arg2] [1, 2] [1, 1] : tensor<2xf32> into tensor<2x4xf32>
    %10 = tensor.collapse_shape %9 [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
    %11 = arith.negf %arg1 : f32
    %12 = tensor.insert %11 into %10[%c0] : tensor<8xf32>
    %13 = vector.transfer_read %12[%c0], %arg1 : tensor<8xf32>, vector<8xf32>
    vector.print %13 : vector<8xf32>
    %14 = tensor.dim %0, %c0 : tensor<?xf32>
    vector.print %14 : index
    %15 = tensor.rank %7 : tensor<2x4xf32>
    vector.print %15 : index
    %16 = bufferization.alloc_tensor() : tensor<2xf32>
    %17 = bufferization.materialize_in_destination %8 in %16 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    %18 = bufferization.to_buffer %17 read_only : tensor<2xf32> to memref<2xf32>
    %19 = memref.alloca() : memref<2xf32>
    memref.copy %18, %19 : memref<2xf32> to memref<2xf32>
    %20 = bufferization.to_tensor %19 restrict : memref<2xf32> to tensor<2xf32>
    %21 = tensor.extract %20[%c1] : tensor<2xf32>
    vector.print %21 : f32
    return
  }
  func.func @vectors(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %0 = vector.step : vector<4xindex>
    %1 = arith.index_cast %0 : vector<4xindex> to vector<4xi32>
    %2 = arith.sitofp %1 : vector<4xi32> to vector<4xf32>
    %3 = vector.broadcast %arg1 : f32 to vector<4xf32>
    %4 = vector.fma %2, %3, %3 : vector<4xf32>
    %5:4 = vector.to_elements %4 : vector<4xf32>
    %6 = vector.from_elements %5#3, %5#2, %5#1, %5#0 : vector<2x2xf32>
    %7 = vector.transpose %6, [1, 0] : vector<2x2xf32> to vector<2x2xf32>
    %8 = vector.shape_cast %7 : vector<2x2xf32> to vector<4xf32>
    vector.print %8 : vector<4xf32>
    %9 = vector.extract %8[%arg2] : f32 from vector<4xf32>
    %10 = vector.insert %9, %2 [0] : f32 into vector<4xf32>
    %11 = vector.extract_strided_slice %10 {offsets = [0], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
    %12 = vector.insert_strided_slice %11, %8 {offsets = [2], strides = [1]} : vector<2xf32> into vector<4xf32>
    %13 = vector.shuffle %12, %2 [7, 2, 0] : vector<4xf32>, vector<4xf32>
    vector.print %13 : vector<3xf32>
    %14 = vector.broadcast %arg0 : i32 to vector<1xi32>
    %15 = vector.bitcast %14 : vector<1xi32> to vector<2xi16>
    vector.print %15 : vector<2xi16>
    %16 = vector.constant_mask [3] : vector<4xi1>
    %17 = vector.mask %16 {
      %18 = vector.reduction <add>, %4, %arg1 : vector<4xf32> into f32
      vector.yield %18 : f32
    } : vector<4xi1> -> (f32)
    vector.print %17 : f32 punctuation <comma>
    vector.print str "done\0A"
    return
  }
  func.func @vector_memory(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %0 = memref.get_global @table : memref<2x4xf32>
    %1 = memref.alloc() {alignment = 16 : i64} : memref<2x4xf32>
    memref.copy %0, %1 : memref<2x4xf32> to memref<2x4xf32>
    %2 = vector.create_mask %arg2 : vector<4xi1>
    %3 = vector.broadcast %arg1 : f32 to vector<4xf32>
    %cst = arith.constant dense<[3, 1, 0, 2]> : vector<4xi32>
    %4 = vector.load %1[%c1, %c0] : memref<2x4xf32>, vector<4xf32>
    vector.store %4, %1[%c0, %c0] : memref<2x4xf32>, vector<4xf32>
    %5 = vector.maskedload %1[%c1, %arg2], %2, %3 : memref<2x4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.print %5 : vector<4xf32>
    vector.maskedstore %1[%c0, %c1], %2, %5 : memref<2x4xf32>, vector<4xi1>, vector<4xf32>
    %6 = vector.gather %1[%c0, %c0] [%cst], %2, %3 : memref<2x4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.print %6 : vector<4xf32>
    vector.scatter %1[%c1, %c0] [%cst], %2, %3 : memref<2x4xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
    %7 = vector.expandload %1[%c1, %c1], %2, %4 : memref<2x4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.compressstore %1[%c0, %arg2], %2, %7 : memref<2x4xf32>, vector<4xi1>, vector<4xf32>
    %8 = vector.transfer_read %1[%c0, %c1], %arg1 {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : memref<2x4xf32>, vector<4x2xf32>
    vector.print %8 : vector<4x2xf32>
    vector.transfer_write %6, %1[%c1, %arg2] : vector<4xf32>, memref<2x4xf32>
    %9 = vector.load %1[%c1, %c0] : memref<2x4xf32>, vector<4xf32>
    vector.print %9 : vector<4xf32>
    memref.dealloc %1 : memref<2x4xf32>
    return
  }
  func.func @main() {
    %c7_i32 = arith.constant 7 : i32
    %cst = arith.constant 6.250000e-01 : f32
    %c2 = arith.constant 2 : index
    call @integers(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @floats(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @casts(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @calls_and_branches(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @structured(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @affine(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @memrefs(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @tensors(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @vectors(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    call @vector_memory(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    return
  }
}
