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
