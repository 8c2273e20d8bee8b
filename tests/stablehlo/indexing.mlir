func.func @slices_clamp(%arg0: tensor<3x4xi32>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> (tensor<2x2xi32>, tensor<3x4xi32>, tensor<3x4xi32>) attributes {
  test.inputs = [
    dense<[[-1, 6, 2, -2], [5, 1, -3, 4], [0, -4, 3, -1]]> : tensor<3x4xi32>,
    dense<-5> : tensor<i32>,
    dense<7> : tensor<i32>
  ],
  test.results = [
    dense<[[2, -2], [-3, 4]]> : tensor<2x2xi32>,
    dense<[[-1, 6, 2, -2], [1, -6, -3, 4], [-5, -1, 3, -1]]> : tensor<3x4xi32>,
    dense<[[-1, 6, 2, -2], [5, 1, -3, 4], [0, -4, 3, -1]]> : tensor<3x4xi32>
  ]
} {
  %0 = stablehlo.dynamic_slice %arg0, %arg1, %arg2, sizes = [2, 2] : (tensor<3x4xi32>, tensor<i32>, tensor<i32>) -> tensor<2x2xi32>
  %1 = stablehlo.slice %arg0 [0:2, 0:2] : (tensor<3x4xi32>) -> tensor<2x2xi32>
  %2 = stablehlo.negate %1 : tensor<2x2xi32>
  %3 = stablehlo.dynamic_update_slice %arg0, %2, %arg2, %arg1 : (tensor<3x4xi32>, tensor<2x2xi32>, tensor<i32>, tensor<i32>) -> tensor<3x4xi32>
  return %0, %3, %arg0 : tensor<2x2xi32>, tensor<3x4xi32>, tensor<3x4xi32>
}

func.func @shifted_in_place(%arg0: tensor<10xi32>, %arg1: tensor<i32>) -> (tensor<10xi32>) attributes {
  test.inputs = [dense<[-1, 6, 2, -2, 5, 1, -3, 4, 0, -4]> : tensor<10xi32>, dense<1> : tensor<i32>],
  test.results = [dense<[2, -2, 5, 1, -3, 4, 0, -6, 8, -4]> : tensor<10xi32>]
} {
  %0 = stablehlo.slice %arg0 [0:8] : (tensor<10xi32>) -> tensor<8xi32>
  %c = stablehlo.constant dense<2> : tensor<i32>
  %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<8xi32>
  %2 = stablehlo.multiply %0, %1 : tensor<8xi32>
  %3 = stablehlo.dynamic_update_slice %arg0, %2, %arg1 : (tensor<10xi32>, tensor<8xi32>, tensor<i32>) -> tensor<10xi32>
  %4 = stablehlo.slice %arg0 [2:9] : (tensor<10xi32>) -> tensor<7xi32>
  %5 = stablehlo.subtract %arg1, %arg1 : tensor<i32>
  %6 = stablehlo.dynamic_update_slice %3, %4, %5 : (tensor<10xi32>, tensor<7xi32>, tensor<i32>) -> tensor<10xi32>
  return %6 : tensor<10xi32>
}

func.func @gather_clamps(%arg0: tensor<3x4xi32>, %arg1: tensor<3x2xi32>) -> (tensor<3x2xi32>) attributes {
  test.inputs = [
    dense<[[-1, 6, 2, -2], [5, 1, -3, 4], [0, -4, 3, -1]]> : tensor<3x4xi32>,
    dense<[[0, 1], [5, 9], [-1, 2]]> : tensor<3x2xi32>
  ],
  test.results = [dense<[[6, 2], [3, -1], [2, -2]]> : tensor<3x2xi32>]
} {
  %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0, 1], index_vector_dim = 1>, indices_are_sorted = false, slice_sizes = array<i64: 1, 2>}> : (tensor<3x4xi32>, tensor<3x2xi32>) -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

func.func @gather_batched(%arg0: tensor<2x4xi32>, %arg1: tensor<2x2x1xui8>) -> (tensor<2x2xi32>) attributes {
  test.inputs = [
    dense<[[-1, 6, 2, -2], [5, 1, -3, 4]]> : tensor<2x4xi32>,
    dense<[[[3], [0]], [[200], [1]]]> : tensor<2x2x1xui8>
  ],
  test.results = [dense<[[-2, -1], [4, 1]]> : tensor<2x2xi32>]
} {
  %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [1], operand_batching_dims = [0], start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2>, indices_are_sorted = false, slice_sizes = array<i64: 1, 1>}> : (tensor<2x4xi32>, tensor<2x2x1xui8>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

func.func @scatter_drops(%arg0: tensor<3x2xi32>, %arg1: tensor<5x1xi32>, %arg2: tensor<5x2xi32>) -> (tensor<3x2xi32>) attributes {
  test.inputs = [
    dense<[[-1, 6], [2, -2], [5, 1]]> : tensor<3x2xi32>,
    dense<[[2], [-1], [2], [3], [0]]> : tensor<5x1xi32>,
    dense<[[-1, 6], [2, -2], [5, 1], [-3, 4], [0, -4]]> : tensor<5x2xi32>
  ],
  test.results = [dense<[[-1, 2], [2, -2], [9, 8]]> : tensor<3x2xi32>]
} {
  %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    %1 = stablehlo.add %arg3, %arg4 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<3x2xi32>, tensor<5x1xi32>, tensor<5x2xi32>) -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

func.func @scatter_window(%arg0: tensor<3x4xi32>, %arg1: tensor<2xi32>, %arg2: tensor<2x2xi32>) -> (tensor<3x4xi32>) attributes {
  test.inputs = [
    dense<[[-1, 6, 2, -2], [5, 1, -3, 4], [0, -4, 3, -1]]> : tensor<3x4xi32>,
    dense<[1, 2]> : tensor<2xi32>,
    dense<[[-10, 60], [20, -20]]> : tensor<2x2xi32>
  ],
  test.results = [dense<[[-1, 6, 2, -2], [5, 1, -10, 60], [0, -4, 20, -20]]> : tensor<3x4xi32>]
} {
  %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1]>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    stablehlo.return %arg4 : tensor<i32>
  }) : (tensor<3x4xi32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<3x4xi32>
  return %0 : tensor<3x4xi32>
}

func.func @scatter_clips(%arg0: tensor<5xi32>, %arg1: tensor<2x1xi32>, %arg2: tensor<2x3xi32>) -> (tensor<5xi32>) attributes {
  test.inputs = [
    dense<[0, 0, 0, 0, 0]> : tensor<5xi32>,
    dense<[[-2], [3]]> : tensor<2x1xi32>,
    dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  ],
  test.results = [dense<[3, 0, 0, 4, 5]> : tensor<5xi32>]
} {
  %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    stablehlo.return %arg4 : tensor<i32>
  }) : (tensor<5xi32>, tensor<2x1xi32>, tensor<2x3xi32>) -> tensor<5xi32>
  return %0 : tensor<5xi32>
}

func.func @scatter_batched(%arg0: tensor<2x3xi32>, %arg1: tensor<2x2x1xi32>, %arg2: tensor<2x2xi32>) -> (tensor<2x3xi32>) attributes {
  test.inputs = [
    dense<[[-1, 6, 2], [-2, 5, 1]]> : tensor<2x3xi32>,
    dense<[[[2], [0]], [[1], [1]]]> : tensor<2x2x1xi32>,
    dense<[[9, -9], [7, 8]]> : tensor<2x2xi32>
  ],
  test.results = [dense<[[-1, 6, 9], [-2, 8, 1]]> : tensor<2x3xi32>]
} {
  %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [1], input_batching_dims = [0], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    %1 = stablehlo.maximum %arg3, %arg4 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<2x3xi32>, tensor<2x2x1xi32>, tensor<2x2xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}

func.func @masks(%arg0: tensor<2xi64>, %arg1: tensor<4xi64>, %arg2: tensor<4xi64>) -> (tensor<4xi64>, tensor<4xf64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>) attributes {
  test.inputs = [
    dense<[3, 7]> : tensor<2xi64>,
    dense<[5, -4, 30, 0]> : tensor<4xi64>,
    dense<[17, 90, 12, 0]> : tensor<4xi64>
  ],
  test.results = [
    dense<[390, 2380, 0, 0]> : tensor<4xi64>,
    dense<[391.0, 1190.0, 280.0, 280.0]> : tensor<4xf64>,
    dense<[64, 7, 79, 115]> : tensor<4xi64>,
    dense<[51900, 53760, 44400, 62400]> : tensor<4xi64>,
    dense<[2380, 2380, 2380, 2380]> : tensor<4xi64>
  ]
} {
  %c = stablehlo.constant dense<0> : tensor<i64>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<4xi64>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f64>
  %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<4xf64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i64>) -> tensor<4xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %3 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<4xi64>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %4 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i64>) -> tensor<4xi64>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %5:9 = stablehlo.while(%iterArg = %arg1, %iterArg_4 = %arg2, %iterArg_5 = %arg0, %iterArg_6 = %c_3, %iterArg_7 = %0, %iterArg_8 = %1, %iterArg_9 = %2, %iterArg_10 = %3, %iterArg_11 = %4) : tensor<4xi64>, tensor<4xi64>, tensor<2xi64>, tensor<i64>, tensor<4xi64>, tensor<4xf64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>
  cond {
    %c_12 = stablehlo.constant dense<4> : tensor<i64>
    %6 = stablehlo.compare LT, %iterArg_6, %c_12, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %6 : tensor<i1>
  } do {
    %6 = func.call @masks.dynamic_index_in_dim(%iterArg, %iterArg_6) : (tensor<4xi64>, tensor<i64>) -> tensor<i64>
    %7 = func.call @masks.dynamic_index_in_dim(%iterArg_4, %iterArg_6) : (tensor<4xi64>, tensor<i64>) -> tensor<i64>
    %8:5 = func.call @masks.closed_call(%iterArg_5, %6, %7) : (tensor<2xi64>, tensor<i64>, tensor<i64>) -> (tensor<i64>, tensor<f64>, tensor<i64>, tensor<i64>, tensor<i64>)
    %9 = func.call @masks.dynamic_update_index_in_dim(%iterArg_7, %8#0, %iterArg_6) : (tensor<4xi64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %10 = func.call @masks.dynamic_update_index_in_dim_3(%iterArg_8, %8#1, %iterArg_6) : (tensor<4xf64>, tensor<f64>, tensor<i64>) -> tensor<4xf64>
    %11 = func.call @masks.dynamic_update_index_in_dim(%iterArg_9, %8#2, %iterArg_6) : (tensor<4xi64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %12 = func.call @masks.dynamic_update_index_in_dim(%iterArg_10, %8#3, %iterArg_6) : (tensor<4xi64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %13 = func.call @masks.dynamic_update_index_in_dim(%iterArg_11, %8#4, %iterArg_6) : (tensor<4xi64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %c_12 = stablehlo.constant dense<1> : tensor<i64>
    %14 = stablehlo.add %iterArg_6, %c_12 : tensor<i64>
    stablehlo.return %iterArg, %iterArg_4, %iterArg_5, %14, %9, %10, %11, %12, %13 : tensor<4xi64>, tensor<4xi64>, tensor<2xi64>, tensor<i64>, tensor<4xi64>, tensor<4xf64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>
  }
  return %5#4, %5#5, %5#6, %5#7, %5#8 : tensor<4xi64>, tensor<4xf64>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>
}
func.func private @masks.dynamic_index_in_dim(%arg0: tensor<4xi64>, %arg1: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.dynamic_slice %arg0, %arg1, sizes = [1] : (tensor<4xi64>, tensor<i64>) -> tensor<1xi64>
  %1 = stablehlo.reshape %0 : (tensor<1xi64>) -> tensor<i64>
  return %1 : tensor<i64>
}
func.func private @masks.closed_call(%arg0: tensor<2xi64>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> (tensor<i64>, tensor<f64>, tensor<i64>, tensor<i64>, tensor<i64>) {
  %0 = stablehlo.iota dim = 0 : tensor<40xi64>
  %1 = stablehlo.slice %arg0 [0:1] : (tensor<2xi64>) -> tensor<1xi64>
  %2 = stablehlo.reshape %1 : (tensor<1xi64>) -> tensor<i64>
  %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %4 = stablehlo.multiply %0, %3 : tensor<40xi64>
  %c = stablehlo.constant dense<1> : tensor<i64>
  %5 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %6 = stablehlo.add %4, %5 : tensor<40xi64>
  %7 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %8 = stablehlo.compare GE, %0, %7, SIGNED : (tensor<40xi64>, tensor<40xi64>) -> tensor<40xi1>
  %9 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %10 = stablehlo.compare LT, %0, %9, SIGNED : (tensor<40xi64>, tensor<40xi64>) -> tensor<40xi1>
  %11 = stablehlo.and %8, %10 : tensor<40xi1>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %12 = call @masks._where(%11, %6, %c_0) : (tensor<40xi1>, tensor<40xi64>, tensor<i64>) -> tensor<40xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %13 = stablehlo.reduce(%12 init: %c_1) applies stablehlo.add across dimensions = [0] : (tensor<40xi64>, tensor<i64>) -> tensor<i64>
  %14 = stablehlo.convert %6 : (tensor<40xi64>) -> tensor<40xf64>
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<f64>
  %15 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<40xf64>
  %16 = stablehlo.multiply %14, %15 : tensor<40xf64>
  %17 = stablehlo.slice %arg0 [1:2] : (tensor<2xi64>) -> tensor<1xi64>
  %18 = stablehlo.reshape %17 : (tensor<1xi64>) -> tensor<i64>
  %19 = call @masks._where_0(%11, %16, %18) : (tensor<40xi1>, tensor<40xf64>, tensor<i64>) -> tensor<40xf64>
  %20 = stablehlo.convert %19 : tensor<40xf64>
  %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
  %21 = stablehlo.reduce(%20 init: %cst_2) applies stablehlo.add across dimensions = [0] : (tensor<40xf64>, tensor<f64>) -> tensor<f64>
  %c_3 = stablehlo.constant dense<39> : tensor<i64>
  %22 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %23 = stablehlo.subtract %22, %0 : tensor<40xi64>
  %24 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %25 = stablehlo.compare GT, %23, %24, SIGNED : (tensor<40xi64>, tensor<40xi64>) -> tensor<40xi1>
  %26 = stablehlo.slice %arg0 [1:2] : (tensor<2xi64>) -> tensor<1xi64>
  %27 = stablehlo.reshape %26 : (tensor<1xi64>) -> tensor<i64>
  %28 = call @masks._where_1(%25, %6, %27) : (tensor<40xi1>, tensor<40xi64>, tensor<i64>) -> tensor<40xi64>
  %c_4 = stablehlo.constant dense<-9223372036854775808> : tensor<i64>
  %29 = stablehlo.reduce(%28 init: %c_4) applies stablehlo.maximum across dimensions = [0] : (tensor<40xi64>, tensor<i64>) -> tensor<i64>
  %30 = call @masks._roll_dynamic(%6, %arg1) : (tensor<40xi64>, tensor<i64>) -> tensor<40xi64>
  %31 = stablehlo.multiply %30, %0 : tensor<40xi64>
  %c_5 = stablehlo.constant dense<0> : tensor<i64>
  %32 = stablehlo.reduce(%31 init: %c_5) applies stablehlo.add across dimensions = [0] : (tensor<40xi64>, tensor<i64>) -> tensor<i64>
  %c_6 = stablehlo.constant dense<4611686018427387904> : tensor<i64>
  %33 = stablehlo.add %c_6, %arg1 : tensor<i64>
  %34 = stablehlo.broadcast_in_dim %33, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %35 = stablehlo.compare LE, %0, %34, SIGNED : (tensor<40xi64>, tensor<40xi64>) -> tensor<40xi1>
  %c_7 = stablehlo.constant dense<0> : tensor<i64>
  %36 = call @masks._where(%35, %6, %c_7) : (tensor<40xi1>, tensor<40xi64>, tensor<i64>) -> tensor<40xi64>
  %c_8 = stablehlo.constant dense<0> : tensor<i64>
  %37 = stablehlo.reduce(%36 init: %c_8) applies stablehlo.add across dimensions = [0] : (tensor<40xi64>, tensor<i64>) -> tensor<i64>
  return %13, %21, %29, %32, %37 : tensor<i64>, tensor<f64>, tensor<i64>, tensor<i64>, tensor<i64>
}
func.func private @masks._where(%arg0: tensor<40xi1>, %arg1: tensor<40xi64>, %arg2: tensor<i64>) -> tensor<40xi64> {
  %0 = stablehlo.convert %arg2 : tensor<i64>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %2 = stablehlo.select %arg0, %arg1, %1 : tensor<40xi1>, tensor<40xi64>
  return %2 : tensor<40xi64>
}
func.func private @masks._where_0(%arg0: tensor<40xi1>, %arg1: tensor<40xf64>, %arg2: tensor<i64>) -> tensor<40xf64> {
  %0 = stablehlo.convert %arg2 : (tensor<i64>) -> tensor<f64>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<f64>) -> tensor<40xf64>
  %2 = stablehlo.select %arg0, %arg1, %1 : tensor<40xi1>, tensor<40xf64>
  return %2 : tensor<40xf64>
}
func.func private @masks._where_1(%arg0: tensor<40xi1>, %arg1: tensor<40xi64>, %arg2: tensor<i64>) -> tensor<40xi64> {
  %0 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %1 = stablehlo.select %arg0, %arg1, %0 : tensor<40xi1>, tensor<40xi64>
  return %1 : tensor<40xi64>
}
func.func private @masks._roll_dynamic(%arg0: tensor<40xi64>, %arg1: tensor<i64>) -> tensor<40xi64> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i64>) -> tensor<1xi64>
  %1 = stablehlo.slice %0 [0:1] : (tensor<1xi64>) -> tensor<1xi64>
  %2 = stablehlo.reshape %1 : (tensor<1xi64>) -> tensor<i64>
  %3 = stablehlo.convert %2 : (tensor<i64>) -> tensor<i32>
  %c = stablehlo.constant dense<40> : tensor<i32>
  %c_0 = stablehlo.constant dense<1> : tensor<i32>
  %4 = stablehlo.maximum %c, %c_0 : tensor<i32>
  %5 = call @masks.remainder(%3, %4) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %6 = stablehlo.concatenate %arg0, %arg0, dim = 0 : (tensor<40xi64>, tensor<40xi64>) -> tensor<80xi64>
  %c_1 = stablehlo.constant dense<40> : tensor<i32>
  %7 = stablehlo.subtract %c_1, %5 : tensor<i32>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %8 = stablehlo.compare LT, %7, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_3 = stablehlo.constant dense<80> : tensor<i32>
  %9 = stablehlo.add %7, %c_3 : tensor<i32>
  %10 = stablehlo.select %8, %9, %7 : tensor<i1>, tensor<i32>
  %11 = stablehlo.dynamic_slice %6, %10, sizes = [40] : (tensor<80xi64>, tensor<i32>) -> tensor<40xi64>
  return %11 : tensor<40xi64>
}
func.func private @masks.remainder(%arg0: tensor<i32>, %arg1: tensor<i32>) -> tensor<i32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.compare EQ, %arg1, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<1> : tensor<i32>
  %1 = call @masks._where_2(%0, %c_0, %arg1) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
  %2 = stablehlo.remainder %arg0, %1 : tensor<i32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %3 = stablehlo.compare NE, %2, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %4 = stablehlo.compare LT, %2, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %5 = stablehlo.compare LT, %1, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %6 = stablehlo.compare NE, %4, %5, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %7 = stablehlo.and %6, %3 : tensor<i1>
  %8 = stablehlo.add %2, %1 : tensor<i32>
  %9 = stablehlo.select %7, %8, %2 : tensor<i1>, tensor<i32>
  return %9 : tensor<i32>
}
func.func private @masks._where_2(%arg0: tensor<i1>, %arg1: tensor<i32>, %arg2: tensor<i32>) -> tensor<i32> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i32>
  return %0 : tensor<i32>
}
func.func private @masks.dynamic_update_index_in_dim(%arg0: tensor<4xi64>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<4xi64> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i64>) -> tensor<1xi64>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2 : (tensor<4xi64>, tensor<1xi64>, tensor<i64>) -> tensor<4xi64>
  return %1 : tensor<4xi64>
}
func.func private @masks.dynamic_update_index_in_dim_3(%arg0: tensor<4xf64>, %arg1: tensor<f64>, %arg2: tensor<i64>) -> tensor<4xf64> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f64>) -> tensor<1xf64>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2 : (tensor<4xf64>, tensor<1xf64>, tensor<i64>) -> tensor<4xf64>
  return %1 : tensor<4xf64>
}

func.func @recurrence(%arg0: tensor<6x3xi32>) -> (tensor<6x3xi32>) attributes {
  test.inputs = [
    dense<[[-1, 6, 2], [-2, 5, 1], [-3, 4, 0], [-4, 3, -1], [6, 2, -2], [5, 1, -3]]> : tensor<6x3xi32>
  ],
  test.results = [
    dense<[[-1, 4, 10], [-2, 1, 3], [-3, -2, -4], [-4, -5, -11], [6, 14, 26], [5, 11, 19]]> : tensor<6x3xi32>
  ]
} {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %0:3 = stablehlo.while(%iterArg = %c_0, %iterArg_1 = %c, %iterArg_2 = %arg0) : tensor<i64>, tensor<i64>, tensor<6x3xi32>
  cond {
    %c_3 = stablehlo.constant dense<2> : tensor<i64>
    %1 = stablehlo.compare LT, %iterArg, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1:2 = func.call @recurrence.closed_call(%iterArg_1, %iterArg_2) : (tensor<i64>, tensor<6x3xi32>) -> (tensor<i64>, tensor<6x3xi32>)
    %c_3 = stablehlo.constant dense<1> : tensor<i64>
    %2 = stablehlo.add %iterArg, %c_3 : tensor<i64>
    stablehlo.return %2, %1#0, %1#1 : tensor<i64>, tensor<i64>, tensor<6x3xi32>
  }
  return %0#2 : tensor<6x3xi32>
}
func.func private @recurrence.closed_call(%arg0: tensor<i64>, %arg1: tensor<6x3xi32>) -> (tensor<i64>, tensor<6x3xi32>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg0, %c : tensor<i64>
  %1 = stablehlo.convert %arg0 : (tensor<i64>) -> tensor<i32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %2 = stablehlo.compare LT, %c_0, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %c_3 = stablehlo.constant dense<6> : tensor<i32>
  %3 = stablehlo.add %c_2, %c_3 : tensor<i32>
  %c_4 = stablehlo.constant dense<0> : tensor<i32>
  %4 = stablehlo.select %2, %3, %c_4 : tensor<i1>, tensor<i32>
  %c_5 = stablehlo.constant dense<0> : tensor<i32>
  %5 = stablehlo.compare LT, %1, %c_5, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_6 = stablehlo.constant dense<3> : tensor<i32>
  %6 = stablehlo.add %1, %c_6 : tensor<i32>
  %7 = stablehlo.select %5, %6, %1 : tensor<i1>, tensor<i32>
  %8 = stablehlo.dynamic_slice %arg1, %4, %7, sizes = [6, 1] : (tensor<6x3xi32>, tensor<i32>, tensor<i32>) -> tensor<6x1xi32>
  %9 = stablehlo.reshape %8 : (tensor<6x1xi32>) -> tensor<6xi32>
  %c_7 = stablehlo.constant dense<1> : tensor<i64>
  %10 = stablehlo.subtract %arg0, %c_7 : tensor<i64>
  %11 = stablehlo.convert %10 : (tensor<i64>) -> tensor<i32>
  %c_8 = stablehlo.constant dense<0> : tensor<i32>
  %c_9 = stablehlo.constant dense<0> : tensor<i32>
  %12 = stablehlo.compare LT, %c_8, %c_9, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_10 = stablehlo.constant dense<0> : tensor<i32>
  %c_11 = stablehlo.constant dense<6> : tensor<i32>
  %13 = stablehlo.add %c_10, %c_11 : tensor<i32>
  %c_12 = stablehlo.constant dense<0> : tensor<i32>
  %14 = stablehlo.select %12, %13, %c_12 : tensor<i1>, tensor<i32>
  %c_13 = stablehlo.constant dense<0> : tensor<i32>
  %15 = stablehlo.compare LT, %11, %c_13, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_14 = stablehlo.constant dense<3> : tensor<i32>
  %16 = stablehlo.add %11, %c_14 : tensor<i32>
  %17 = stablehlo.select %15, %16, %11 : tensor<i1>, tensor<i32>
  %18 = stablehlo.dynamic_slice %arg1, %14, %17, sizes = [6, 1] : (tensor<6x3xi32>, tensor<i32>, tensor<i32>) -> tensor<6x1xi32>
  %19 = stablehlo.reshape %18 : (tensor<6x1xi32>) -> tensor<6xi32>
  %c_15 = stablehlo.constant dense<2> : tensor<i32>
  %20 = stablehlo.broadcast_in_dim %c_15, dims = [] : (tensor<i32>) -> tensor<6xi32>
  %21 = stablehlo.multiply %20, %19 : tensor<6xi32>
  %22 = stablehlo.add %9, %21 : tensor<6xi32>
  %c_16 = stablehlo.constant dense<0> : tensor<i64>
  %23 = stablehlo.compare LT, %arg0, %c_16, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_17 = stablehlo.constant dense<3> : tensor<i64>
  %24 = stablehlo.add %arg0, %c_17 : tensor<i64>
  %25 = stablehlo.select %23, %24, %arg0 : tensor<i1>, tensor<i64>
  %26 = stablehlo.convert %25 : (tensor<i64>) -> tensor<i32>
  %27 = stablehlo.broadcast_in_dim %26, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %28 = "stablehlo.scatter"(%arg1, %27, %22) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [1], scatter_dims_to_operand_dims = [1]>, unique_indices = true}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
    stablehlo.return %arg3 : tensor<i32>
  }) : (tensor<6x3xi32>, tensor<1xi32>, tensor<6xi32>) -> tensor<6x3xi32>
  return %0, %28 : tensor<i64>, tensor<6x3xi32>
}

func.func @smoothed_in_place(%arg0: tensor<2x7xi32>) -> (tensor<2x7xi32>) attributes {
  test.inputs = [dense<[[-1, 6, 2, -2, 5, 1, -3], [4, 0, -4, 3, -1, 6, 2]]> : tensor<2x7xi32>],
  test.results = [dense<[[-1, 4, 14, 2, 1, 11, -1], [4, 8, -4, -5, 5, 4, 14]]> : tensor<2x7xi32>]
} {
  %c = stablehlo.constant dense<0> : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %0:3 = stablehlo.while(%iterArg = %c_0, %iterArg_1 = %c, %iterArg_2 = %arg0) : tensor<i64>, tensor<i64>, tensor<2x7xi32>
  cond {
    %c_3 = stablehlo.constant dense<2> : tensor<i64>
    %1 = stablehlo.compare LT, %iterArg, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1:2 = func.call @smoothed_in_place.closed_call(%iterArg_1, %iterArg_2) : (tensor<i64>, tensor<2x7xi32>) -> (tensor<i64>, tensor<2x7xi32>)
    %c_3 = stablehlo.constant dense<1> : tensor<i64>
    %2 = stablehlo.add %iterArg, %c_3 : tensor<i64>
    stablehlo.return %2, %1#0, %1#1 : tensor<i64>, tensor<i64>, tensor<2x7xi32>
  }
  return %0#2 : tensor<2x7xi32>
}
func.func private @smoothed_in_place.closed_call(%arg0: tensor<i64>, %arg1: tensor<2x7xi32>) -> (tensor<i64>, tensor<2x7xi32>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg0, %c : tensor<i64>
  %1 = stablehlo.convert %arg0 : (tensor<i64>) -> tensor<i32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %2 = stablehlo.compare LT, %1, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_1 = stablehlo.constant dense<2> : tensor<i32>
  %3 = stablehlo.add %1, %c_1 : tensor<i32>
  %4 = stablehlo.select %2, %3, %1 : tensor<i1>, tensor<i32>
  %c_2 = stablehlo.constant dense<1> : tensor<i32>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %5 = stablehlo.compare LT, %c_2, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_4 = stablehlo.constant dense<1> : tensor<i32>
  %c_5 = stablehlo.constant dense<7> : tensor<i32>
  %6 = stablehlo.add %c_4, %c_5 : tensor<i32>
  %c_6 = stablehlo.constant dense<1> : tensor<i32>
  %7 = stablehlo.select %5, %6, %c_6 : tensor<i1>, tensor<i32>
  %8 = stablehlo.dynamic_slice %arg1, %4, %7, sizes = [1, 6] : (tensor<2x7xi32>, tensor<i32>, tensor<i32>) -> tensor<1x6xi32>
  %9 = stablehlo.reshape %8 : (tensor<1x6xi32>) -> tensor<6xi32>
  %10 = stablehlo.convert %arg0 : (tensor<i64>) -> tensor<i32>
  %c_7 = stablehlo.constant dense<0> : tensor<i32>
  %11 = stablehlo.compare LT, %10, %c_7, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_8 = stablehlo.constant dense<2> : tensor<i32>
  %12 = stablehlo.add %10, %c_8 : tensor<i32>
  %13 = stablehlo.select %11, %12, %10 : tensor<i1>, tensor<i32>
  %c_9 = stablehlo.constant dense<0> : tensor<i32>
  %c_10 = stablehlo.constant dense<0> : tensor<i32>
  %14 = stablehlo.compare LT, %c_9, %c_10, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_11 = stablehlo.constant dense<0> : tensor<i32>
  %c_12 = stablehlo.constant dense<7> : tensor<i32>
  %15 = stablehlo.add %c_11, %c_12 : tensor<i32>
  %c_13 = stablehlo.constant dense<0> : tensor<i32>
  %16 = stablehlo.select %14, %15, %c_13 : tensor<i1>, tensor<i32>
  %17 = stablehlo.dynamic_slice %arg1, %13, %16, sizes = [1, 6] : (tensor<2x7xi32>, tensor<i32>, tensor<i32>) -> tensor<1x6xi32>
  %18 = stablehlo.reshape %17 : (tensor<1x6xi32>) -> tensor<6xi32>
  %c_14 = stablehlo.constant dense<2> : tensor<i32>
  %19 = stablehlo.broadcast_in_dim %c_14, dims = [] : (tensor<i32>) -> tensor<6xi32>
  %20 = stablehlo.multiply %19, %18 : tensor<6xi32>
  %21 = stablehlo.add %9, %20 : tensor<6xi32>
  %c_15 = stablehlo.constant dense<0> : tensor<i64>
  %22 = stablehlo.compare LT, %arg0, %c_15, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_16 = stablehlo.constant dense<2> : tensor<i64>
  %23 = stablehlo.add %arg0, %c_16 : tensor<i64>
  %24 = stablehlo.select %22, %23, %arg0 : tensor<i1>, tensor<i64>
  %25 = stablehlo.convert %24 : (tensor<i64>) -> tensor<i32>
  %26 = stablehlo.broadcast_in_dim %25, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %c_17 = stablehlo.constant dense<1> : tensor<i32>
  %27 = stablehlo.broadcast_in_dim %c_17, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %28 = stablehlo.concatenate %26, %27, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %29 = "stablehlo.scatter"(%arg1, %28, %21) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0, 1]>, unique_indices = true}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>):
    stablehlo.return %arg3 : tensor<i32>
  }) : (tensor<2x7xi32>, tensor<2xi32>, tensor<6xi32>) -> tensor<2x7xi32>
  return %0, %29 : tensor<i64>, tensor<2x7xi32>
}

func.func @triangle(%arg0: tensor<40xi64>) -> (tensor<40xi64>) attributes {
  test.inputs = [
    dense<[1, 36, 4, 4, 25, 1, 9, 16, 0, 16, 9, 1, 36, 4, 4, 25, 1, 9, 16, 0, 16, 9, 1, 36, 4, 4, 25, 1, 9, 16, 0, 16, 9, 1, 36, 4, 4, 25, 1, 9]> : tensor<40xi64>
  ],
  test.results = [
    dense<[1, 37, 42, 84, 189, 354, 716, 1439, 2862, 5740, 11473, 22938, 45911, 91790, 183580, 367181, 734338, 1468684, 2937375, 5874734, 11749484, 23498961, 46997914, 93995863, 187991694, 375983388, 751966797, 1503933570, 3007867148, 6015734303, 12031468590, 24062937196, 48125874385, 96251748762, 192503497559, 385006995086, 770013990172, 1540027980365, 3080055960706, 6160111921420]> : tensor<40xi64>
  ]
} {
  %c = stablehlo.constant dense<0> : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %0:3 = stablehlo.while(%iterArg = %c_0, %iterArg_1 = %c, %iterArg_2 = %arg0) : tensor<i64>, tensor<i64>, tensor<40xi64>
  cond {
    %c_3 = stablehlo.constant dense<40> : tensor<i64>
    %1 = stablehlo.compare LT, %iterArg, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %1:2 = func.call @triangle.closed_call(%iterArg_1, %iterArg_2) : (tensor<i64>, tensor<40xi64>) -> (tensor<i64>, tensor<40xi64>)
    %c_3 = stablehlo.constant dense<1> : tensor<i64>
    %2 = stablehlo.add %iterArg, %c_3 : tensor<i64>
    stablehlo.return %2, %1#0, %1#1 : tensor<i64>, tensor<i64>, tensor<40xi64>
  }
  return %0#2 : tensor<40xi64>
}
func.func private @triangle.closed_call(%arg0: tensor<i64>, %arg1: tensor<40xi64>) -> (tensor<i64>, tensor<40xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg0, %c : tensor<i64>
  %1 = stablehlo.iota dim = 0 : tensor<40xi64>
  %2 = stablehlo.convert %arg0 : tensor<i64>
  %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %4 = stablehlo.compare LT, %1, %3, SIGNED : (tensor<40xi64>, tensor<40xi64>) -> tensor<40xi1>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %5 = call @triangle._where(%4, %arg1, %c_0) : (tensor<40xi1>, tensor<40xi64>, tensor<i64>) -> tensor<40xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %6 = stablehlo.reduce(%5 init: %c_1) applies stablehlo.add across dimensions = [0] : (tensor<40xi64>, tensor<i64>) -> tensor<i64>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %7 = stablehlo.compare LT, %arg0, %c_2, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_3 = stablehlo.constant dense<40> : tensor<i64>
  %8 = stablehlo.add %arg0, %c_3 : tensor<i64>
  %9 = stablehlo.select %7, %8, %arg0 : tensor<i1>, tensor<i64>
  %10 = stablehlo.convert %9 : (tensor<i64>) -> tensor<i32>
  %11 = stablehlo.broadcast_in_dim %10, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %12 = "stablehlo.scatter"(%arg1, %11, %6) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
    %13 = stablehlo.add %arg2, %arg3 : tensor<i64>
    stablehlo.return %13 : tensor<i64>
  }) : (tensor<40xi64>, tensor<1xi32>, tensor<i64>) -> tensor<40xi64>
  return %0, %12 : tensor<i64>, tensor<40xi64>
}
func.func private @triangle._where(%arg0: tensor<40xi1>, %arg1: tensor<40xi64>, %arg2: tensor<i64>) -> tensor<40xi64> {
  %0 = stablehlo.convert %arg2 : tensor<i64>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i64>) -> tensor<40xi64>
  %2 = stablehlo.select %arg0, %arg1, %1 : tensor<40xi1>, tensor<40xi64>
  return %2 : tensor<40xi64>
}
