// atan2(+0, +0) is 0 and atan2(+0, -0) is pi, also when the zeros only appear through simplification.
func.func @main(%arg0: tensor<9xf32>, %arg1: tensor<9xf32>) -> (tensor<9xf32>, tensor<9xf32>) attributes {
  test.inputs = [
    dense<[-500.0, 356.0, 203.0, 50.0, -103.0, -256.0, -409.0, 447.0, 294.0]> : tensor<9xf32>,
    dense<[294.0, 447.0, -409.0, -256.0, -103.0, 50.0, 203.0, 356.0, -500.0]> : tensor<9xf32>
  ],
  test.results = [
    dense<[-500.0, 356.0, 203.0, 50.0, -103.0, -256.0, -409.0, 447.0, 294.0]> : tensor<9xf32>,
    dense<[3.1415927, 3.1415927, 3.1415927, 3.1415927, 3.1415927, 3.1415927, 3.1415927, 3.1415927, 3.1415927]> : tensor<9xf32>
  ]
} {
  %0 = stablehlo.compare LT, %arg0, %arg1, FLOAT : (tensor<9xf32>, tensor<9xf32>) -> tensor<9xi1>
  %1 = stablehlo.compare LT, %arg0, %arg1, FLOAT : (tensor<9xf32>, tensor<9xf32>) -> tensor<9xi1>
  %2 = stablehlo.xor %0, %1 : tensor<9xi1>
  %3 = stablehlo.convert %2 : (tensor<9xi1>) -> tensor<9xf32>
  %4 = stablehlo.atan2 %3, %3 : tensor<9xf32>
  %5 = stablehlo.add %4, %arg0 : tensor<9xf32>
  %6 = stablehlo.negate %3 : tensor<9xf32>
  %7 = stablehlo.atan2 %3, %6 : tensor<9xf32>
  return %5, %7 : tensor<9xf32>, tensor<9xf32>
}
