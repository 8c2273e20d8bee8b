func.func @nothing(%arg0: tensor<2xf32>) -> (tensor<0xf32>) attributes {
  test.inputs = [dense<[1.0, 2.0]> : tensor<2xf32>],
  test.results = [dense<> : tensor<0xf32>]
} {
  %0 = stablehlo.slice %arg0 [0:0] : (tensor<2xf32>) -> tensor<0xf32>
  return %0 : tensor<0xf32>
}

func.func @rearranged(%arg0: tensor<2x3xi32>) -> (tensor<3x2xi32>, tensor<3x2xi32>, tensor<2x3xi32>, tensor<1x2xi32>, tensor<2x2x3xi32>, tensor<2x4xi32>) attributes {
  test.inputs = [dense<[[-1, 6, 2], [-2, 5, 1]]> : tensor<2x3xi32>],
  test.results = [
    dense<[[-1, -2], [6, 5], [2, 1]]> : tensor<3x2xi32>,
    dense<[[-1, 6], [2, -2], [5, 1]]> : tensor<3x2xi32>,
    dense<[[1, 5, -2], [2, 6, -1]]> : tensor<2x3xi32>,
    dense<[[-2, 1]]> : tensor<1x2xi32>,
    dense<[[[-1, 6, 2], [-1, 6, 2]], [[-2, 5, 1], [-2, 5, 1]]]> : tensor<2x2x3xi32>,
    dense<[[-1, 6, 2, -1], [-2, 5, 1, -2]]> : tensor<2x4xi32>
  ]
} {
  %0 = stablehlo.transpose %arg0, dims = [1, 0] : (tensor<2x3xi32>) -> tensor<3x2xi32>
  %1 = stablehlo.reshape %arg0 : (tensor<2x3xi32>) -> tensor<3x2xi32>
  %2 = stablehlo.reverse %arg0, dims = [0, 1] : tensor<2x3xi32>
  %3 = stablehlo.slice %arg0 [1:2, 0:3:2] : (tensor<2x3xi32>) -> tensor<1x2xi32>
  %4 = stablehlo.broadcast_in_dim %arg0, dims = [0, 2] : (tensor<2x3xi32>) -> tensor<2x2x3xi32>
  %5 = stablehlo.slice %arg0 [0:2, 0:0] : (tensor<2x3xi32>) -> tensor<2x0xi32>
  %6 = stablehlo.slice %arg0 [0:2, 0:1] : (tensor<2x3xi32>) -> tensor<2x1xi32>
  %7 = stablehlo.concatenate %arg0, %5, %6, dim = 1 : (tensor<2x3xi32>, tensor<2x0xi32>, tensor<2x1xi32>) -> tensor<2x4xi32>
  return %0, %1, %2, %3, %4, %7 : tensor<3x2xi32>, tensor<3x2xi32>, tensor<2x3xi32>, tensor<1x2xi32>, tensor<2x2x3xi32>, tensor<2x4xi32>
}

func.func @padded(%arg0: tensor<2x3xi32>, %arg1: tensor<i32>) -> (tensor<3x6xi32>, tensor<2x5xi32>) attributes {
  test.inputs = [dense<[[-1, 6, 2], [-2, 5, 1]]> : tensor<2x3xi32>, dense<9> : tensor<i32>],
  test.results = [
    dense<[[9, 9, 9, 9, 9, 9], [-1, 9, 6, 9, 2, 9], [-2, 9, 5, 9, 1, 9]]> : tensor<3x6xi32>,
    dense<[[9, 9, 5, 9, 9], [9, 9, 9, 9, 9]]> : tensor<2x5xi32>
  ]
} {
  %0 = stablehlo.pad %arg0, %arg1, low = [1, 0], high = [0, 1], interior = [0, 1] : (tensor<2x3xi32>, tensor<i32>) -> tensor<3x6xi32>
  %1 = stablehlo.pad %arg0, %arg1, low = [-1, -1], high = [1, -1], interior = [0, 2] : (tensor<2x3xi32>, tensor<i32>) -> tensor<2x5xi32>
  return %0, %1 : tensor<3x6xi32>, tensor<2x5xi32>
}

func.func @made() -> (tensor<2x3xf32>, tensor<3xui8>, tensor<3xui8>, tensor<0x2xf64>) attributes {
  test.inputs = [],
  test.results = [
    dense<[[0.0, 1.0, 2.0], [0.0, 1.0, 2.0]]> : tensor<2x3xf32>,
    dense<[0, 1, 2]> : tensor<3xui8>,
    dense<[3, 200, 1]> : tensor<3xui8>,
    dense<> : tensor<0x2xf64>
  ]
} {
  %c = stablehlo.constant dense<[1, 200, 3]> : tensor<3xui8>
  %0 = stablehlo.iota dim = 1 : tensor<2x3xf32>
  %1 = stablehlo.iota dim = 0 : tensor<3xui8>
  %2 = stablehlo.reverse %c, dims = [0] : tensor<3xui8>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f64>
  %3 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<0x2xf64>
  return %0, %1, %2, %3 : tensor<2x3xf32>, tensor<3xui8>, tensor<3xui8>, tensor<0x2xf64>
}

func.func @size(%x: tensor<1x3xi1>) -> tensor<i32> attributes {
  test.inputs = [dense<[[true, true, true]]> : tensor<1x3xi1>],
  test.results = [dense<3> : tensor<i32>]
} {
  %0 = stablehlo.get_dimension_size %x, dim = 1 : (tensor<1x3xi1>) -> tensor<i32>
  return %0 : tensor<i32>
}
