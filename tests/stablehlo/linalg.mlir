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

func.func @in_blocks(%arg0: tensor<f64>) -> (tensor<5xf64>, tensor<3x2xf64>) attributes {
  test.inputs = [dense<3.0> : tensor<f64>],
  test.results = [
    dense<[0.01, 0.009261745540318972, 0.013271887938814978, 0.025546738902216957, 0.21468551713627454]> : tensor<5xf64>,
    dense<[[2.173885929829158, 0.19362648478186928], [0.33144597525351743, 0.33206196549439176], [0.4607299970434202, 0.46092289549982873]]> : tensor<3x2xf64>
  ]
} {
  %0 = stablehlo.iota dim = 0 : tensor<50xf64>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<50xf64>) -> tensor<50x1xf64>
  %2 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<50xf64>) -> tensor<1x50xf64>
  %3 = stablehlo.broadcast_in_dim %1, dims = [0, 1] : (tensor<50x1xf64>) -> tensor<50x50xf64>
  %4 = stablehlo.broadcast_in_dim %2, dims = [0, 1] : (tensor<1x50xf64>) -> tensor<50x50xf64>
  %5 = stablehlo.subtract %3, %4 : tensor<50x50xf64>
  %6 = stablehlo.abs %5 : tensor<50x50xf64>
  %cst = stablehlo.constant dense<1.000000e+00> : tensor<f64>
  %7 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<50x50xf64>
  %8 = stablehlo.add %7, %6 : tensor<50x50xf64>
  %cst_0 = stablehlo.constant dense<1.000000e+00> : tensor<f64>
  %9 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f64>) -> tensor<50x50xf64>
  %10 = stablehlo.divide %9, %8 : tensor<50x50xf64>
  %11 = stablehlo.iota dim = 0 : tensor<50x50xi64>
  %12 = stablehlo.iota dim = 1 : tensor<50x50xi64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %13 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<50x50xi64>
  %14 = stablehlo.add %11, %13 : tensor<50x50xi64>
  %15 = stablehlo.compare EQ, %14, %12, SIGNED : (tensor<50x50xi64>, tensor<50x50xi64>) -> tensor<50x50xi1>
  %16 = stablehlo.convert %15 : (tensor<50x50xi1>) -> tensor<50x50xf64>
  %17 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<f64>) -> tensor<50x50xf64>
  %18 = stablehlo.multiply %17, %16 : tensor<50x50xf64>
  %19 = stablehlo.add %10, %18 : tensor<50x50xf64>
  %20 = stablehlo.cholesky %19, lower = true : tensor<50x50xf64>
  %21 = stablehlo.iota dim = 0 : tensor<50x50xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %22 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<50x50xi64>
  %23 = stablehlo.add %21, %22 : tensor<50x50xi64>
  %24 = stablehlo.iota dim = 1 : tensor<50x50xi64>
  %25 = stablehlo.compare GE, %23, %24, SIGNED : (tensor<50x50xi64>, tensor<50x50xi64>) -> tensor<50x50xi1>
  %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
  %26 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f64>) -> tensor<50x50xf64>
  %27 = stablehlo.select %25, %20, %26 : tensor<50x50xi1>, tensor<50x50xf64>
  %28 = stablehlo.slice %27 [49:50, 0:50:12] : (tensor<50x50xf64>) -> tensor<1x5xf64>
  %29 = stablehlo.reshape %28 : (tensor<1x5xf64>) -> tensor<5xf64>
  %30 = stablehlo.slice %19 [0:50, 0:2] : (tensor<50x50xf64>) -> tensor<50x2xf64>
  %cst_3 = stablehlo.constant dense<1.000000e+00> : tensor<f64>
  %31 = stablehlo.broadcast_in_dim %cst_3, dims = [] : (tensor<f64>) -> tensor<50x2xf64>
  %32 = stablehlo.add %30, %31 : tensor<50x2xf64>
  %33 = "stablehlo.triangular_solve"(%27, %32) <{left_side = true, lower = true, transpose_a = #stablehlo<transpose TRANSPOSE>, unit_diagonal = false}> : (tensor<50x50xf64>, tensor<50x2xf64>) -> tensor<50x2xf64>
  %34 = stablehlo.slice %33 [0:50:24, 0:2] : (tensor<50x2xf64>) -> tensor<3x2xf64>
  return %29, %34 : tensor<5xf64>, tensor<3x2xf64>
}
