func.func @plain(%arg0: tensor<2x2x3xf32>) -> (tensor<2x3xf32>, tensor<2xf32>, tensor<2x2xf32>, tensor<2x3xi1>, tensor<2x3xf32>) attributes {
  test.inputs = [
    dense<[[[-1.0, 6.0, 2.0], [-2.0, 5.0, 1.0]], [[-3.0, 4.0, 0.0], [-4.0, 3.0, -1.0]]]> : tensor<2x2x3xf32>
  ],
  test.results = [
    dense<[[-4.0, 10.0, 2.0], [-6.0, 8.0, 0.0]]> : tensor<2x3xf32>,
    dense<[6.0, 5.0]> : tensor<2xf32>,
    dense<[[-12.0, -10.0], [-0.0, 12.0]]> : tensor<2x2xf32>,
    dense<[[false, true, true], [false, true, false]]> : tensor<2x3xi1>,
    dense<[[0.0, 0.0, 0.0], [0.0, 0.0, 0.0]]> : tensor<2x3xf32>
  ]
} {
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.add across dimensions = [0] : (tensor<2x2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %1 = stablehlo.reduce(%arg0 init: %cst_0) applies stablehlo.maximum across dimensions = [0, 2] : (tensor<2x2x3xf32>, tensor<f32>) -> tensor<2xf32>
  %cst_1 = stablehlo.constant dense<1.000000e+00> : tensor<f32>
  %2 = stablehlo.reduce(%arg0 init: %cst_1) applies stablehlo.multiply across dimensions = [2] : (tensor<2x2x3xf32>, tensor<f32>) -> tensor<2x2xf32>
  %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %3 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f32>) -> tensor<2x2x3xf32>
  %4 = stablehlo.compare GT, %arg0, %3, FLOAT : (tensor<2x2x3xf32>, tensor<2x2x3xf32>) -> tensor<2x2x3xi1>
  %c = stablehlo.constant dense<false> : tensor<i1>
  %5 = stablehlo.reduce(%4 init: %c) applies stablehlo.or across dimensions = [1] : (tensor<2x2x3xi1>, tensor<i1>) -> tensor<2x3xi1>
  %6 = stablehlo.slice %arg0 [0:2, 0:0, 0:3] : (tensor<2x2x3xf32>) -> tensor<2x0x3xf32>
  %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %7 = stablehlo.reduce(%6 init: %cst_3) applies stablehlo.add across dimensions = [1] : (tensor<2x0x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  return %0, %1, %2, %5, %7 : tensor<2x3xf32>, tensor<2xf32>, tensor<2x2xf32>, tensor<2x3xi1>, tensor<2x3xf32>
}

func.func @argmax(%arg0: tensor<2x4xf32>) -> (tensor<2xi32>, tensor<4xi32>) attributes {
  test.inputs = [dense<[[1.0, 5.0, 5.0, 2.0], [1.0, 0x7FC00000, 7.0, 0x7FC00000]]> : tensor<2x4xf32>],
  test.results = [dense<[1, 1]> : tensor<2xi32>, dense<[0, 1, 0, 1]> : tensor<4xi32>]
} {
  %0 = call @argmax.argmax(%arg0) : (tensor<2x4xf32>) -> tensor<2xi32>
  %1 = call @argmax.argmin(%arg0) : (tensor<2x4xf32>) -> tensor<4xi32>
  return %0, %1 : tensor<2xi32>, tensor<4xi32>
}
func.func private @argmax.argmax(%arg0: tensor<2x4xf32>) -> tensor<2xi32> {
  %0 = stablehlo.iota dim = 1 : tensor<2x4xi32>
  %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [1] : (tensor<2x4xf32>, tensor<2x4xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
   reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
    %2 = stablehlo.compare GT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %4 = stablehlo.or %2, %3 : tensor<i1>
    %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %7 = stablehlo.and %5, %6 : tensor<i1>
    %8 = stablehlo.or %4, %7 : tensor<i1>
    %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
    %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
    stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
  }
  return %1#1 : tensor<2xi32>
}
func.func private @argmax.argmin(%arg0: tensor<2x4xf32>) -> tensor<4xi32> {
  %0 = stablehlo.iota dim = 0 : tensor<2x4xi32>
  %cst = stablehlo.constant dense<0x7F800000> : tensor<f32>
  %c = stablehlo.constant dense<0> : tensor<i32>
  %1:2 = stablehlo.reduce(%arg0 init: %cst), (%0 init: %c) across dimensions = [0] : (tensor<2x4xf32>, tensor<2x4xi32>, tensor<f32>, tensor<i32>) -> (tensor<4xf32>, tensor<4xi32>)
   reducer(%arg1: tensor<f32>, %arg3: tensor<f32>) (%arg2: tensor<i32>, %arg4: tensor<i32>)  {
    %2 = stablehlo.compare LT, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %4 = stablehlo.or %2, %3 : tensor<i1>
    %5 = stablehlo.compare EQ, %arg1, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %6 = stablehlo.compare LT, %arg2, %arg4, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %7 = stablehlo.and %5, %6 : tensor<i1>
    %8 = stablehlo.or %4, %7 : tensor<i1>
    %9 = stablehlo.select %4, %arg1, %arg3 : tensor<i1>, tensor<f32>
    %10 = stablehlo.select %8, %arg2, %arg4 : tensor<i1>, tensor<i32>
    stablehlo.return %9, %10 : tensor<f32>, tensor<i32>
  }
  return %1#1 : tensor<4xi32>
}

func.func @sorted(%arg0: tensor<7xf32>, %arg1: tensor<7xi32>) -> (tensor<7xf32>, tensor<7xi32>) attributes {
  test.inputs = [
    dense<[3.0, 0x7FC00000, -1.0, 3.0, 0.0, 0xFF800000, 2.0]> : tensor<7xf32>,
    dense<[0, 1, 2, 3, 4, 5, 6]> : tensor<7xi32>
  ],
  test.results = [
    dense<[0xFF800000, -1.0, 0.0, 2.0, 3.0, 3.0, 0x7FC00000]> : tensor<7xf32>,
    dense<[5, 2, 4, 6, 0, 3, 1]> : tensor<7xi32>
  ]
} {
  %0:2 = "stablehlo.sort"(%arg0, %arg1) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>, %arg4: tensor<i32>, %arg5: tensor<i32>):
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.compare EQ, %arg2, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.select %1, %cst_0, %arg2 : tensor<i1>, tensor<f32>
    %3 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.compare EQ, %arg3, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.select %5, %cst_3, %arg3 : tensor<i1>, tensor<f32>
    %7 = stablehlo.compare NE, %arg3, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f32>
    %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %9 : tensor<i1>
  }) : (tensor<7xf32>, tensor<7xi32>) -> (tensor<7xf32>, tensor<7xi32>)
  return %0#0, %0#1 : tensor<7xf32>, tensor<7xi32>
}

func.func @sorted_columns(%arg0: tensor<5x2xui8>) -> (tensor<5x2xui8>) attributes {
  test.inputs = [dense<[[255, 6], [2, 254], [5, 1], [253, 4], [0, 252]]> : tensor<5x2xui8>],
  test.results = [dense<[[0, 1], [2, 4], [5, 6], [253, 252], [255, 254]]> : tensor<5x2xui8>]
} {
  %0 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg1: tensor<ui8>, %arg2: tensor<ui8>):
    %1 = stablehlo.compare LT, %arg1, %arg2, UNSIGNED : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  }) : (tensor<5x2xui8>) -> tensor<5x2xui8>
  return %0 : tensor<5x2xui8>
}

func.func @top_k(%arg0: tensor<2x5xf32>) -> (tensor<2x3xf32>, tensor<2x3xi32>) attributes {
  test.inputs = [dense<[[1.0, 4.0, -0.0, 4.0, 0.0], [-3.0, -1.0, -2.0, 0x7F800000, -5.0]]> : tensor<2x5xf32>],
  test.results = [
    dense<[[4.0, 4.0, 1.0], [0x7F800000, -1.0, -2.0]]> : tensor<2x3xf32>,
    dense<[[1, 3, 0], [3, 1, 2]]> : tensor<2x3xi32>
  ]
} {
  %values, %indices = chlo.top_k(%arg0, k = 3) : tensor<2x5xf32> -> (tensor<2x3xf32>, tensor<2x3xi32>)
  return %values, %indices : tensor<2x3xf32>, tensor<2x3xi32>
}

func.func @pooled(%arg0: tensor<3x5xf32>) -> (tensor<2x3xf32>, tensor<3x5xf32>) attributes {
  test.inputs = [
    dense<[[-1.0, 6.0, 2.0, -2.0, 5.0], [1.0, -3.0, 4.0, 0.0, -4.0], [3.0, -1.0, 6.0, 2.0, -2.0]]> : tensor<3x5xf32>
  ],
  test.results = [
    dense<[[6.0, 4.0, 5.0], [3.0, 6.0, -2.0]]> : tensor<2x3xf32>,
    dense<[[6.0, 2.0, -2.0, 5.0, 0.0], [-3.0, 4.0, 0.0, -4.0, 0.0], [-1.0, 6.0, 2.0, -2.0, 0.0]]> : tensor<3x5xf32>
  ]
} {
  %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
  %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 1], [0, 1]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 2, 2>}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %4 = stablehlo.maximum %arg1, %arg2 : tensor<f32>
    stablehlo.return %4 : tensor<f32>
  }) : (tensor<3x5xf32>, tensor<f32>) -> tensor<2x3xf32>
  %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<f32>
  %3 = "stablehlo.reduce_window"(%arg0, %2) <{base_dilations = array<i64: 1, 2>, padding = dense<[[0, 0], [1, 2]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 3>, window_dimensions = array<i64: 1, 2>, window_strides = array<i64: 1, 2>}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %4 = stablehlo.add %arg1, %arg2 : tensor<f32>
    stablehlo.return %4 : tensor<f32>
  }) : (tensor<3x5xf32>, tensor<f32>) -> tensor<3x5xf32>
  return %1, %3 : tensor<2x3xf32>, tensor<3x5xf32>
}

func.func @cumulative(%arg0: tensor<3x4xi32>) -> (tensor<3x4xi32>, tensor<3x4xi32>) attributes {
  test.inputs = [dense<[[-1, 6, 2, -2], [5, 1, -3, 4], [0, -4, 3, -1]]> : tensor<3x4xi32>],
  test.results = [
    dense<[[-1, 5, 7, 5], [5, 6, 3, 7], [0, -4, -1, -2]]> : tensor<3x4xi32>,
    dense<[[5, 6, 3, 4], [5, 1, 3, 4], [0, -4, 3, -1]]> : tensor<3x4xi32>
  ]
} {
  %0 = call @cumulative.cumsum(%arg0) : (tensor<3x4xi32>) -> tensor<3x4xi32>
  %1 = call @cumulative.cummax(%arg0) : (tensor<3x4xi32>) -> tensor<3x4xi32>
  return %0, %1 : tensor<3x4xi32>, tensor<3x4xi32>
}
func.func private @cumulative.cumsum(%arg0: tensor<3x4xi32>) -> tensor<3x4xi32> {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<i32>
  %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [3, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 4>, window_strides = array<i64: 1, 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %2 = stablehlo.add %arg1, %arg2 : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<3x4xi32>, tensor<i32>) -> tensor<3x4xi32>
  return %1 : tensor<3x4xi32>
}
func.func private @cumulative.cummax(%arg0: tensor<3x4xi32>) -> tensor<3x4xi32> {
  %c = stablehlo.constant dense<-2147483648> : tensor<i32>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<i32>
  %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 2], [0, 0]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 3, 1>, window_strides = array<i64: 1, 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %2 = stablehlo.maximum %arg1, %arg2 : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }) : (tensor<3x4xi32>, tensor<i32>) -> tensor<3x4xi32>
  return %1 : tensor<3x4xi32>
}

func.func @pooling_gradient(%arg0: tensor<3x4xf32>, %arg1: tensor<2x2xf32>) -> (tensor<3x4xf32>) attributes {
  test.inputs = [
    dense<[[-1.0, 6.0, 2.0, -2.0], [5.0, 1.0, -3.0, 4.0], [0.0, -4.0, 3.0, -1.0]]> : tensor<3x4xf32>,
    dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  ],
  test.results = [dense<[[0.0, 1.0, 0.0, 0.0], [3.0, 0.0, 0.0, 6.0], [0.0, 0.0, 0.0, 0.0]]> : tensor<3x4xf32>]
} {
  %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<f32>
  %1 = "stablehlo.reduce_window"(%arg0, %0) <{base_dilations = array<i64: 1, 1>, padding = dense<0> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 1, 2>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %5 = stablehlo.maximum %arg2, %arg3 : tensor<f32>
    stablehlo.return %5 : tensor<f32>
  }) : (tensor<3x4xf32>, tensor<f32>) -> tensor<2x2xf32>
  %cst_0 = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %2 = stablehlo.pad %arg0, %cst_0, low = [0, 0], high = [0, 0], interior = [0, 0] : (tensor<3x4xf32>, tensor<f32>) -> tensor<3x4xf32>
  %cst_1 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %3 = "stablehlo.select_and_scatter"(%2, %arg1, %cst_1) <{padding = dense<0> : tensor<2x2xi64>, window_dimensions = array<i64: 2, 2>, window_strides = array<i64: 1, 2>}> ({
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %5 = stablehlo.compare GE, %arg2, %arg3, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %5 : tensor<i1>
  }, {
  ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
    %5 = stablehlo.add %arg2, %arg3 : tensor<f32>
    stablehlo.return %5 : tensor<f32>
  }) : (tensor<3x4xf32>, tensor<2x2xf32>, tensor<f32>) -> tensor<3x4xf32>
  %4 = stablehlo.slice %3 [0:3, 0:4] : (tensor<3x4xf32>) -> tensor<3x4xf32>
  return %4 : tensor<3x4xf32>
}

func.func @long_rows(%arg0: tensor<i64>) -> (tensor<8xf64>, tensor<f64>, tensor<8xi64>, tensor<i64>, tensor<8xi32>, tensor<i64>) attributes {
  test.inputs = [dense<3> : tensor<i64>],
  test.results = [
    dense<[-52.5, -40.0, -26.5, -13.0, 0.5, 13.0, 26.0, 39.5]> : tensor<8xf64>,
    dense<345774.5> : tensor<f64>,
    dense<[113, 43, 105, 182, 195, 76, 138, 19]> : tensor<8xi64>,
    dense<1983233> : tensor<i64>,
    dense<[113, 311, 190, 388, 56, 254, 52, 380]> : tensor<8xi32>,
    dense<3962448> : tensor<i64>
  ]
} {
  %0 = stablehlo.iota dim = 0 : tensor<200xi64>
  %c = stablehlo.constant dense<7919> : tensor<i64>
  %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %2 = stablehlo.multiply %0, %1 : tensor<200xi64>
  %3 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %4 = stablehlo.add %2, %3 : tensor<200xi64>
  %c_0 = stablehlo.constant dense<211> : tensor<i64>
  %5 = call @long_rows.remainder(%4, %c_0) : (tensor<200xi64>, tensor<i64>) -> tensor<200xi64>
  %c_1 = stablehlo.constant dense<105> : tensor<i64>
  %6 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %7 = stablehlo.subtract %5, %6 : tensor<200xi64>
  %8 = stablehlo.convert %7 : (tensor<200xi64>) -> tensor<200xf64>
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<f64>
  %9 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<200xf64>
  %10 = stablehlo.multiply %8, %9 : tensor<200xf64>
  %11 = call @long_rows.sort(%10) : (tensor<200xf64>) -> tensor<200xf64>
  %12 = stablehlo.slice %11 [0:200:25] : (tensor<200xf64>) -> tensor<8xf64>
  %13 = stablehlo.iota dim = 0 : tensor<200xi64>
  %14 = stablehlo.convert %13 : (tensor<200xi64>) -> tensor<200xf64>
  %15 = stablehlo.multiply %11, %14 : tensor<200xf64>
  %16 = stablehlo.convert %15 : tensor<200xf64>
  %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
  %17 = stablehlo.reduce(%16 init: %cst_2) applies stablehlo.add across dimensions = [0] : (tensor<200xf64>, tensor<f64>) -> tensor<f64>
  %18 = stablehlo.iota dim = 0 : tensor<200xi64>
  %c_3 = stablehlo.constant dense<7919> : tensor<i64>
  %19 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %20 = stablehlo.multiply %18, %19 : tensor<200xi64>
  %21 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %22 = stablehlo.add %20, %21 : tensor<200xi64>
  %c_4 = stablehlo.constant dense<211> : tensor<i64>
  %23 = call @long_rows.remainder(%22, %c_4) : (tensor<200xi64>, tensor<i64>) -> tensor<200xi64>
  %c_5 = stablehlo.constant dense<105> : tensor<i64>
  %24 = stablehlo.broadcast_in_dim %c_5, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %25 = stablehlo.subtract %23, %24 : tensor<200xi64>
  %c_6 = stablehlo.constant dense<8> : tensor<i64>
  %26 = call @long_rows.floor_divide(%25, %c_6) : (tensor<200xi64>, tensor<i64>) -> tensor<200xi64>
  %27 = call @long_rows.argsort(%26) : (tensor<200xi64>) -> tensor<200xi64>
  %28 = stablehlo.slice %27 [0:200:25] : (tensor<200xi64>) -> tensor<8xi64>
  %29 = stablehlo.iota dim = 0 : tensor<200xi64>
  %30 = stablehlo.multiply %27, %29 : tensor<200xi64>
  %c_7 = stablehlo.constant dense<0> : tensor<i64>
  %31 = stablehlo.reduce(%30 init: %c_7) applies stablehlo.add across dimensions = [0] : (tensor<200xi64>, tensor<i64>) -> tensor<i64>
  %32 = stablehlo.iota dim = 0 : tensor<200xi64>
  %c_8 = stablehlo.constant dense<7919> : tensor<i64>
  %33 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %34 = stablehlo.multiply %32, %33 : tensor<200xi64>
  %35 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %36 = stablehlo.add %34, %35 : tensor<200xi64>
  %c_9 = stablehlo.constant dense<211> : tensor<i64>
  %37 = call @long_rows.remainder(%36, %c_9) : (tensor<200xi64>, tensor<i64>) -> tensor<200xi64>
  %c_10 = stablehlo.constant dense<105> : tensor<i64>
  %38 = stablehlo.broadcast_in_dim %c_10, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %39 = stablehlo.subtract %37, %38 : tensor<200xi64>
  %40 = stablehlo.reshape %39 : (tensor<200xi64>) -> tensor<1x200xi64>
  %41 = stablehlo.broadcast_in_dim %40, dims = [0, 1] : (tensor<1x200xi64>) -> tensor<2x200xi64>
  %42 = stablehlo.reshape %41 : (tensor<2x200xi64>) -> tensor<400xi64>
  %43 = stablehlo.convert %42 : (tensor<400xi64>) -> tensor<400xi8>
  %values, %indices = chlo.top_k(%43, k = 200) : tensor<400xi8> -> (tensor<200xi8>, tensor<200xi32>)
  %44 = stablehlo.slice %indices [0:200:25] : (tensor<200xi32>) -> tensor<8xi32>
  %45 = stablehlo.iota dim = 0 : tensor<200xi64>
  %46 = stablehlo.convert %indices : (tensor<200xi32>) -> tensor<200xi64>
  %47 = stablehlo.multiply %46, %45 : tensor<200xi64>
  %c_11 = stablehlo.constant dense<0> : tensor<i64>
  %48 = stablehlo.reduce(%47 init: %c_11) applies stablehlo.add across dimensions = [0] : (tensor<200xi64>, tensor<i64>) -> tensor<i64>
  return %12, %17, %28, %31, %44, %48 : tensor<8xf64>, tensor<f64>, tensor<8xi64>, tensor<i64>, tensor<8xi32>, tensor<i64>
}
func.func private @long_rows.remainder(%arg0: tensor<200xi64>, %arg1: tensor<i64>) -> tensor<200xi64> {
  %0 = stablehlo.convert %arg1 : tensor<i64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<1> : tensor<i64>
  %2 = call @long_rows._where(%1, %c_0, %0) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
  %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %4 = stablehlo.remainder %arg0, %3 : tensor<200xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<200xi64>, tensor<200xi64>) -> tensor<200xi1>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<200xi64>, tensor<200xi64>) -> tensor<200xi1>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<200xi1>
  %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<200xi1>, tensor<200xi1>) -> tensor<200xi1>
  %12 = stablehlo.and %11, %6 : tensor<200xi1>
  %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %14 = stablehlo.add %4, %13 : tensor<200xi64>
  %15 = stablehlo.select %12, %14, %4 : tensor<200xi1>, tensor<200xi64>
  return %15 : tensor<200xi64>
}
func.func private @long_rows._where(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i64>
  return %0 : tensor<i64>
}
func.func private @long_rows.sort(%arg0: tensor<200xf64>) -> tensor<200xf64> {
  %0 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg1: tensor<f64>, %arg2: tensor<f64>):
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %1 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %2 = stablehlo.select %1, %cst_0, %arg1 : tensor<i1>, tensor<f64>
    %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %cst_1 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
    %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f64>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %5 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f64>
    %6 = stablehlo.select %5, %cst_3, %arg2 : tensor<i1>, tensor<f64>
    %7 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0x7FF8000000000000> : tensor<f64>
    %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f64>
    %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f64>, tensor<f64>) -> tensor<i1>
    stablehlo.return %9 : tensor<i1>
  }) : (tensor<200xf64>) -> tensor<200xf64>
  return %0 : tensor<200xf64>
}
func.func private @long_rows.floor_divide(%arg0: tensor<200xi64>, %arg1: tensor<i64>) -> tensor<200xi64> {
  %0 = stablehlo.convert %arg1 : tensor<i64>
  %1 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %2 = stablehlo.divide %arg0, %1 : tensor<200xi64>
  %3 = stablehlo.sign %arg0 : tensor<200xi64>
  %4 = stablehlo.sign %0 : tensor<i64>
  %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %6 = stablehlo.compare NE, %3, %5, SIGNED : (tensor<200xi64>, tensor<200xi64>) -> tensor<200xi1>
  %7 = stablehlo.broadcast_in_dim %0, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %8 = stablehlo.remainder %arg0, %7 : tensor<200xi64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %9 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %10 = stablehlo.compare NE, %8, %9, SIGNED : (tensor<200xi64>, tensor<200xi64>) -> tensor<200xi1>
  %11 = stablehlo.and %6, %10 : tensor<200xi1>
  %c_0 = stablehlo.constant dense<1> : tensor<i64>
  %12 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i64>) -> tensor<200xi64>
  %13 = stablehlo.subtract %2, %12 : tensor<200xi64>
  %14 = call @long_rows._where_0(%11, %13, %2) : (tensor<200xi1>, tensor<200xi64>, tensor<200xi64>) -> tensor<200xi64>
  return %14 : tensor<200xi64>
}
func.func private @long_rows._where_0(%arg0: tensor<200xi1>, %arg1: tensor<200xi64>, %arg2: tensor<200xi64>) -> tensor<200xi64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<200xi1>, tensor<200xi64>
  return %0 : tensor<200xi64>
}
func.func private @long_rows.argsort(%arg0: tensor<200xi64>) -> tensor<200xi64> {
  %0 = stablehlo.iota dim = 0 : tensor<200xi64>
  %1 = stablehlo.reverse %arg0, dims = [0] : tensor<200xi64>
  %2 = stablehlo.reverse %0, dims = [0] : tensor<200xi64>
  %3:2 = "stablehlo.sort"(%1, %2) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg1: tensor<i64>, %arg2: tensor<i64>, %arg3: tensor<i64>, %arg4: tensor<i64>):
    %5 = stablehlo.compare LT, %arg1, %arg2, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %5 : tensor<i1>
  }) : (tensor<200xi64>, tensor<200xi64>) -> (tensor<200xi64>, tensor<200xi64>)
  %4 = stablehlo.reverse %3#1, dims = [0] : tensor<200xi64>
  return %4 : tensor<200xi64>
}

func.func @two_keys(%arg0: tensor<5xi32>, %arg1: tensor<5xf32>) -> (tensor<5xi32>, tensor<5xf32>) attributes {
  test.inputs = [dense<[2, 1, 2, 1, 0]> : tensor<5xi32>, dense<[1.0, 5.0, -1.0, 4.0, 9.0]> : tensor<5xf32>],
  test.results = [dense<[0, 1, 1, 2, 2]> : tensor<5xi32>, dense<[9.0, 4.0, 5.0, -1.0, 1.0]> : tensor<5xf32>]
} {
  %0:2 = "stablehlo.sort"(%arg0, %arg1) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg2: tensor<i32>, %arg3: tensor<i32>, %arg4: tensor<f32>, %arg5: tensor<f32>):
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.compare EQ, %arg4, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.select %1, %cst_0, %arg4 : tensor<i1>, tensor<f32>
    %3 = stablehlo.compare NE, %arg4, %arg4, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.compare EQ, %arg5, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.select %5, %cst_3, %arg5 : tensor<i1>, tensor<f32>
    %7 = stablehlo.compare NE, %arg5, %arg5, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f32>
    %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %10 = stablehlo.compare LT, %arg2, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %11 = stablehlo.compare EQ, %arg2, %arg3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %12 = stablehlo.and %11, %9 : tensor<i1>
    %13 = stablehlo.or %10, %12 : tensor<i1>
    stablehlo.return %13 : tensor<i1>
  }) : (tensor<5xi32>, tensor<5xf32>) -> (tensor<5xi32>, tensor<5xf32>)
  return %0#0, %0#1 : tensor<5xi32>, tensor<5xf32>
}

func.func @down_columns(%arg0: tensor<i64>) -> (tensor<7xi64>, tensor<i64>) attributes {
  test.inputs = [dense<5> : tensor<i64>],
  test.results = [dense<[3613, 3601, 3545, 3513, 3505, 3453, 3425]> : tensor<7xi64>, dense<7429854> : tensor<i64>]
} {
  %0 = stablehlo.iota dim = 0 : tensor<40xi64>
  %1 = stablehlo.broadcast_in_dim %0, dims = [0] : (tensor<40xi64>) -> tensor<40x1xi64>
  %c = stablehlo.constant dense<31> : tensor<i64>
  %2 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<40x1xi64>
  %3 = stablehlo.multiply %1, %2 : tensor<40x1xi64>
  %4 = stablehlo.iota dim = 0 : tensor<2100xi64>
  %5 = stablehlo.broadcast_in_dim %4, dims = [1] : (tensor<2100xi64>) -> tensor<1x2100xi64>
  %6 = stablehlo.broadcast_in_dim %3, dims = [0, 1] : (tensor<40x1xi64>) -> tensor<40x2100xi64>
  %7 = stablehlo.broadcast_in_dim %5, dims = [0, 1] : (tensor<1x2100xi64>) -> tensor<40x2100xi64>
  %8 = stablehlo.add %6, %7 : tensor<40x2100xi64>
  %9 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<i64>) -> tensor<40x2100xi64>
  %10 = stablehlo.add %8, %9 : tensor<40x2100xi64>
  %c_0 = stablehlo.constant dense<17> : tensor<i64>
  %11 = call @down_columns.remainder(%10, %c_0) : (tensor<40x2100xi64>, tensor<i64>) -> tensor<40x2100xi64>
  %12 = stablehlo.convert %11 : (tensor<40x2100xi64>) -> tensor<40x2100xi32>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %13:3 = stablehlo.while(%iterArg = %c_2, %iterArg_7 = %c_1, %iterArg_8 = %12) : tensor<i64>, tensor<i64>, tensor<40x2100xi32>
  cond {
    %c_9 = stablehlo.constant dense<2> : tensor<i64>
    %26 = stablehlo.compare LT, %iterArg, %c_9, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %26 : tensor<i1>
  } do {
    %26:2 = func.call @down_columns.closed_call(%iterArg_7, %iterArg_8) : (tensor<i64>, tensor<40x2100xi32>) -> (tensor<i64>, tensor<40x2100xi32>)
    %c_9 = stablehlo.constant dense<1> : tensor<i64>
    %27 = stablehlo.add %iterArg, %c_9 : tensor<i64>
    stablehlo.return %27, %26#0, %26#1 : tensor<i64>, tensor<i64>, tensor<40x2100xi32>
  }
  %c_3 = stablehlo.constant dense<2147483647> : tensor<i32>
  %14 = stablehlo.reduce(%13#2 init: %c_3) applies stablehlo.minimum across dimensions = [0] : (tensor<40x2100xi32>, tensor<i32>) -> tensor<2100xi32>
  %15 = stablehlo.broadcast_in_dim %14, dims = [1] : (tensor<2100xi32>) -> tensor<1x2100xi32>
  %16 = stablehlo.broadcast_in_dim %15, dims = [0, 1] : (tensor<1x2100xi32>) -> tensor<40x2100xi32>
  %17 = stablehlo.subtract %13#2, %16 : tensor<40x2100xi32>
  %18 = stablehlo.multiply %17, %17 : tensor<40x2100xi32>
  %19 = stablehlo.convert %18 : (tensor<40x2100xi32>) -> tensor<40x2100xi64>
  %c_4 = stablehlo.constant dense<0> : tensor<i64>
  %20 = stablehlo.reduce(%19 init: %c_4) applies stablehlo.add across dimensions = [0] : (tensor<40x2100xi64>, tensor<i64>) -> tensor<2100xi64>
  %c_5 = stablehlo.constant dense<-2147483648> : tensor<i32>
  %21 = stablehlo.reduce(%13#2 init: %c_5) applies stablehlo.maximum across dimensions = [0] : (tensor<40x2100xi32>, tensor<i32>) -> tensor<2100xi32>
  %22 = stablehlo.convert %21 : (tensor<2100xi32>) -> tensor<2100xi64>
  %23 = stablehlo.add %20, %22 : tensor<2100xi64>
  %24 = stablehlo.slice %23 [0:2100:300] : (tensor<2100xi64>) -> tensor<7xi64>
  %c_6 = stablehlo.constant dense<0> : tensor<i64>
  %25 = stablehlo.reduce(%23 init: %c_6) applies stablehlo.add across dimensions = [0] : (tensor<2100xi64>, tensor<i64>) -> tensor<i64>
  return %24, %25 : tensor<7xi64>, tensor<i64>
}
func.func private @down_columns.remainder(%arg0: tensor<40x2100xi64>, %arg1: tensor<i64>) -> tensor<40x2100xi64> {
  %0 = stablehlo.convert %arg1 : tensor<i64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<1> : tensor<i64>
  %2 = call @down_columns._where(%1, %c_0, %0) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
  %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<40x2100xi64>
  %4 = stablehlo.remainder %arg0, %3 : tensor<40x2100xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<40x2100xi64>
  %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<40x2100xi64>, tensor<40x2100xi64>) -> tensor<40x2100xi1>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i64>) -> tensor<40x2100xi64>
  %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<40x2100xi64>, tensor<40x2100xi64>) -> tensor<40x2100xi1>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<40x2100xi1>
  %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<40x2100xi1>, tensor<40x2100xi1>) -> tensor<40x2100xi1>
  %12 = stablehlo.and %11, %6 : tensor<40x2100xi1>
  %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<40x2100xi64>
  %14 = stablehlo.add %4, %13 : tensor<40x2100xi64>
  %15 = stablehlo.select %12, %14, %4 : tensor<40x2100xi1>, tensor<40x2100xi64>
  return %15 : tensor<40x2100xi64>
}
func.func private @down_columns._where(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i64>
  return %0 : tensor<i64>
}
func.func private @down_columns.closed_call(%arg0: tensor<i64>, %arg1: tensor<40x2100xi32>) -> (tensor<i64>, tensor<40x2100xi32>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg0, %c : tensor<i64>
  %c_0 = stablehlo.constant dense<1> : tensor<i32>
  %1 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<40x2100xi32>
  %2 = stablehlo.add %arg1, %1 : tensor<40x2100xi32>
  return %0, %2 : tensor<i64>, tensor<40x2100xi32>
}
