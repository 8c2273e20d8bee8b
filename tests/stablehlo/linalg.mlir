func.func @cholesky(%a: tensor<3x3xf64>) -> (tensor<3x3xf64>, tensor<3x3xf64>) attributes {
  test.inputs = [dense<[[4.0, 2.0, -2.0], [2.0, 10.0, 2.0], [-2.0, 2.0, 6.0]]> : tensor<3x3xf64>],
  test.results = [
    dense<[[2.0, 0.0, 0.0], [1.0, 3.0, 0.0], [-1.0, 1.0, 2.0]]> : tensor<3x3xf64>,
    dense<[[2.0, 1.0, -1.0], [0.0, 3.0, 1.0], [0.0, 0.0, 2.0]]> : tensor<3x3xf64>
  ]
} {
  %0 = stablehlo.cholesky %a, lower = true : tensor<3x3xf64>
  %1 = stablehlo.cholesky %a : tensor<3x3xf64>
  return %0, %1 : tensor<3x3xf64>, tensor<3x3xf64>
}

func.func @solve(%arg0: tensor<3x3xf64>, %arg1: tensor<3x3xf64>) -> (tensor<3x3xf64>, tensor<3x3xf64>, tensor<3x3xf64>, tensor<3x3xf64>) attributes {
  test.inputs = [
    dense<[[2.0, 1.0, 3.0], [-1.0, 4.0, 5.0], [2.0, 3.0, 8.0]]> : tensor<3x3xf64>,
    dense<[[-0.5, 6.5, 2.5], [-1.5, 5.5, 1.5], [-2.5, 4.5, 0.5]]> : tensor<3x3xf64>
  ],
  test.results = [
    dense<[[-0.25, 3.25, 1.25], [-0.4375, 2.1875, 0.6875], [-0.0859375, -1.0703125, -0.5078125]]> : tensor<3x3xf64>,
    dense<[[10.5, -10.5, 1.5], [6.0, -8.0, 0.0], [-2.5, 4.5, 0.5]]> : tensor<3x3xf64>,
    dense<[[-0.25, 1.6875, -0.6484375], [-0.75, 1.5625, -0.5078125], [-1.25, 1.4375, -0.3671875]]> : tensor<3x3xf64>,
    dense<[[-0.25, 1.5625, -0.2109375], [-0.75, 1.1875, -0.0703125], [-1.25, 0.8125, 0.0703125]]> : tensor<3x3xf64>
  ]
} {
  %0 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<3x3xf64>, tensor<3x3xf64>) -> tensor<3x3xf64>
  %1 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = true}> : (tensor<3x3xf64>, tensor<3x3xf64>) -> tensor<3x3xf64>
  %2 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = false, lower = false, transpose_a = #stablehlo<transpose NO_TRANSPOSE>, unit_diagonal = false}> : (tensor<3x3xf64>, tensor<3x3xf64>) -> tensor<3x3xf64>
  %3 = "stablehlo.triangular_solve"(%arg0, %arg1) <{left_side = false, lower = true, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (tensor<3x3xf64>, tensor<3x3xf64>) -> tensor<3x3xf64>
  return %0, %1, %2, %3 : tensor<3x3xf64>, tensor<3x3xf64>, tensor<3x3xf64>, tensor<3x3xf64>
}
