// log(exp(x)) and sqrt(x * x) are infinite when the inner result overflows, and log(exp(x)) is -inf when it underflows.
func.func @main(%arg0: tensor<7xf32>) -> (tensor<7xf32>, tensor<7xf32>) attributes {
  test.inputs = [dense<[2.0, 5.0, 15.0, 95.0, 300.0, -300.0, -7.0]> : tensor<7xf32>],
  test.results = [
    dense<[2.0, 5.0, 15.0, 0x7F800000, 0x7F800000, 0xFF800000, -7.0]> : tensor<7xf32>,
    dense<[2.0e+18, 5.0e+18, 1.4999999e+19, 0x7F800000, 0x7F800000, 0x7F800000, 7.0e+18]> : tensor<7xf32>
  ]
} {
  %0 = stablehlo.exponential %arg0 : tensor<7xf32>
  %1 = stablehlo.log %0 : tensor<7xf32>
  %cst = stablehlo.constant dense<9.99999984E+17> : tensor<f32>
  %2 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<7xf32>
  %3 = stablehlo.multiply %arg0, %2 : tensor<7xf32>
  %cst_0 = stablehlo.constant dense<9.99999984E+17> : tensor<f32>
  %4 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f32>) -> tensor<7xf32>
  %5 = stablehlo.multiply %arg0, %4 : tensor<7xf32>
  %6 = stablehlo.multiply %3, %5 : tensor<7xf32>
  %7 = stablehlo.sqrt %6 : tensor<7xf32>
  return %1, %7 : tensor<7xf32>, tensor<7xf32>
}
