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
