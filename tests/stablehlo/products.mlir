func.func @general(%arg0: tensor<2x2x3xf32>, %arg1: tensor<3x2x2xf32>) -> (tensor<2x2x2xf32>, tensor<2x3x3xf32>) attributes {
  test.inputs = [
    dense<[[[-1.0, 6.0, 2.0], [-2.0, 5.0, 1.0]], [[-3.0, 4.0, 0.0], [-4.0, 3.0, -1.0]]]> : tensor<2x2x3xf32>,
    dense<[[[-1.0, 6.0], [2.0, -2.0]], [[5.0, 1.0], [-3.0, 4.0]], [[0.0, -4.0], [3.0, -1.0]]]> : tensor<3x2x2xf32>
  ],
  test.results = [
    dense<[[[31.0, -8.0], [27.0, -11.0]], [[-18.0, 22.0], [-20.0, 21.0]]]> : tensor<2x2x2xf32>,
    dense<[[[-8.0, -14.0, -9.0], [48.0, 84.0, 54.0], [16.0, 28.0, 18.0]], [[-16.0, -28.0, -18.0], [40.0, 70.0, 45.0], [8.0, 14.0, 9.0]]]> : tensor<2x3x3xf32>
  ]
} {
  %0 = stablehlo.dot_general %arg0, %arg1, batching_dims = [0] x [1], contracting_dims = [2] x [0], precision = [DEFAULT, DEFAULT] : (tensor<2x2x3xf32>, tensor<3x2x2xf32>) -> tensor<2x2x2xf32>
  %1 = stablehlo.slice %arg0 [0:1, 0:2, 0:3] : (tensor<2x2x3xf32>) -> tensor<1x2x3xf32>
  %2 = stablehlo.reshape %1 : (tensor<1x2x3xf32>) -> tensor<2x3xf32>
  %3 = stablehlo.slice %arg1 [0:3, 0:1, 0:1] : (tensor<3x2x2xf32>) -> tensor<3x1x1xf32>
  %4 = stablehlo.reshape %3 : (tensor<3x1x1xf32>) -> tensor<3xf32>
  %cst = stablehlo.constant dense<9.000000e+00> : tensor<f32>
  %5 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<3xf32>
  %6 = stablehlo.add %4, %5 : tensor<3xf32>
  %7 = stablehlo.dot_general %2, %6, contracting_dims = [] x [], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3x3xf32>
  return %0, %7 : tensor<2x2x2xf32>, tensor<2x3x3xf32>
}

func.func @widening(%arg0: tensor<2x2xi8>) -> (tensor<2x2xi32>) attributes {
  test.inputs = [dense<[[100, -100], [127, 3]]> : tensor<2x2xi8>],
  test.results = [dense<[[20000, 12400], [12400, 16138]]> : tensor<2x2xi32>]
} {
  %0 = stablehlo.dot_general %arg0, %arg0, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT] : (tensor<2x2xi8>, tensor<2x2xi8>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

func.func @dot(%x: tensor<2x3xi32>, %y: tensor<3xi32>) -> (tensor<2xi32>, tensor<i32>) attributes {
  test.inputs = [dense<[[-1, 6, 2], [-2, 5, 1]]> : tensor<2x3xi32>, dense<[1, 2, 3]> : tensor<3xi32>],
  test.results = [dense<[17, 11]> : tensor<2xi32>, dense<14> : tensor<i32>]
} {
  %0 = stablehlo.dot %x, %y : (tensor<2x3xi32>, tensor<3xi32>) -> tensor<2xi32>
  %1 = stablehlo.dot %y, %y, precision = [DEFAULT, HIGH] : (tensor<3xi32>, tensor<3xi32>) -> tensor<i32>
  return %0, %1 : tensor<2xi32>, tensor<i32>
}

func.func @convolution(%arg0: tensor<1x3x4x2xf32>, %arg1: tensor<2x3x2x2xf32>) -> (tensor<1x3x2x2xf32>) attributes {
  test.inputs = [
    dense<[[[[-1.0, 6.0], [2.0, -2.0], [5.0, 1.0], [-3.0, 4.0]], [[0.0, -4.0], [3.0, -1.0], [6.0, 2.0], [-2.0, 5.0]], [[1.0, -3.0], [4.0, 0.0], [-4.0, 3.0], [-1.0, 6.0]]]]> : tensor<1x3x4x2xf32>,
    dense<[[[[-1.0, 6.0], [2.0, -2.0]], [[5.0, 1.0], [-3.0, 4.0]], [[0.0, -4.0], [3.0, -1.0]]], [[[6.0, 2.0], [-2.0, 5.0]], [[1.0, -3.0], [4.0, 0.0]], [[-4.0, 3.0], [-1.0, 6.0]]]]> : tensor<2x3x2x2xf32>
  ],
  test.results = [
    dense<[[[[13.0, -44.0], [20.0, 69.0]], [[45.0, -38.0], [-34.0, 60.0]], [[22.0, 29.0], [-13.0, -7.0]]]]> : tensor<1x3x2x2xf32>
  ]
} {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 2], pad = [[0, 1], [0, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 1], reverse = [false, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x3x4x2xf32>, tensor<2x3x2x2xf32>) -> tensor<1x3x2x2xf32>
  return %0 : tensor<1x3x2x2xf32>
}

func.func @dilated(%arg0: tensor<1x2x4xf32>, %arg1: tensor<2x2x2xf32>) -> (tensor<1x2x5xf32>) attributes {
  test.inputs = [
    dense<[[[-1.0, 6.0, 2.0, -2.0], [5.0, 1.0, -3.0, 4.0]]]> : tensor<1x2x4xf32>,
    dense<[[[-1.0, 6.0], [2.0, -2.0]], [[5.0, 1.0], [-3.0, 4.0]]]> : tensor<2x2x2xf32>
  ],
  test.results = [dense<[[[0.0, 34.0, 11.0, 18.0, -4.0], [0.0, 10.0, -20.0, -10.0, 27.0]]]> : tensor<1x2x5xf32>]
} {
  %0 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[2, -1]], lhs_dilate = [2], rhs_dilate = [3], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<1x2x4xf32>, tensor<2x2x2xf32>) -> tensor<1x2x5xf32>
  return %0 : tensor<1x2x5xf32>
}

func.func @grouped(%arg0: tensor<2x2x3xf32>, %arg1: tensor<4x2x2xf32>) -> (tensor<2x4x2xf32>, tensor<1x4x2xf32>) attributes {
  test.inputs = [
    dense<[[[-1.0, 6.0, 2.0], [-2.0, 5.0, 1.0]], [[-3.0, 4.0, 0.0], [-4.0, 3.0, -1.0]]]> : tensor<2x2x3xf32>,
    dense<[[[-1.0, 6.0], [2.0, -2.0]], [[5.0, 1.0], [-3.0, 4.0]], [[0.0, -4.0], [3.0, -1.0]], [[6.0, 2.0], [-2.0, 5.0]]]> : tensor<4x2x2xf32>
  ],
  test.results = [
    dense<[[[37.0, 6.0], [1.0, 32.0], [-20.0, -4.0], [-2.0, 32.0]], [[27.0, -4.0], [-11.0, 20.0], [-12.0, 4.0], [-18.0, 16.0]]]> : tensor<2x4x2xf32>,
    dense<[[[23.0, 14.0], [27.0, 21.0], [-31.0, 10.0], [13.0, 13.0]]]> : tensor<1x4x2xf32>
  ]
} {
  %0 = stablehlo.slice %arg1 [0:4, 0:1, 0:2] : (tensor<4x2x2xf32>) -> tensor<4x1x2xf32>
  %1 = stablehlo.convolution(%arg0, %0) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x2x3xf32>, tensor<4x1x2xf32>) -> tensor<2x4x2xf32>
  %2 = stablehlo.convolution(%arg0, %arg1) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [1], pad = [[0, 0]], lhs_dilate = [1], rhs_dilate = [1], reverse = [false]} {batch_group_count = 2 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]} : (tensor<2x2x3xf32>, tensor<4x2x2xf32>) -> tensor<1x4x2xf32>
  return %1, %2 : tensor<2x4x2xf32>, tensor<1x4x2xf32>
}
