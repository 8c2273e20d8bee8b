// With this comparator every NaN sorts last, -0 equals +0, and equal elements keep their order.
func.func @main(%arg0: tensor<90xf32>) -> (tensor<90xf32>, tensor<90xi64>) attributes {
  test.inputs = [
    dense<[1.0, 3.0, 0x7FC00000, -2.0, 0xFFC00000, 0.0, 1.0, 3.0, -3.0, -0.0, -0.0, 0.0, 1.0, 2.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, -3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0, -0.0, -1.0, 0.0, 1.0, 2.0, 3.0, -3.0, -1.0, 0.0, 1.0, 2.0, 3.0, -3.0, -2.0, 0.0, 1.0, 2.0, 0xFFC00000, -3.0, -2.0, 0.0, 1.0, 2.0, 3.0, -3.0, -2.0, -1.0, 0x7F800000, 0xFF800000, 3.0, -3.0, -2.0, -1.0, 1.0, 2.0, 3.0, -3.0, -2.0, 0x7FC00000, 0.0, 2.0, 3.0, -3.0, -2.0, -1.0, 0.0, 1.0, 3.0, -3.0, -2.0, -1.0, 0.0, 1.0, 3.0, -3.0, -2.0, -1.0]> : tensor<90xf32>
  ],
  test.results = [
    dense<[0xFF800000, -3.0, -3.0, -3.0, -3.0, -3.0, -3.0, -3.0, -3.0, -3.0, -3.0, -3.0, -3.0, -2.0, -2.0, -2.0, -2.0, -2.0, -2.0, -2.0, -2.0, -2.0, -2.0, -2.0, -2.0, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0, -1.0, 0.0, -0.0, -0.0, 0.0, 0.0, 0.0, 0.0, -0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 2.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 0x7F800000, 0x7FC00000, 0xFFC00000, 0xFFC00000, 0x7FC00000]> : tensor<90xf32>,
    dense<[61, 8, 14, 20, 39, 45, 51, 57, 63, 69, 75, 81, 87, 3, 15, 21, 27, 46, 52, 58, 64, 70, 76, 82, 88, 16, 22, 28, 34, 40, 59, 65, 77, 83, 89, 5, 9, 10, 11, 17, 23, 29, 33, 35, 41, 47, 53, 72, 78, 84, 0, 6, 12, 18, 24, 30, 36, 42, 48, 54, 66, 79, 85, 13, 19, 25, 31, 37, 43, 49, 55, 67, 73, 1, 7, 26, 32, 38, 44, 56, 62, 68, 74, 80, 86, 60, 2, 4, 50, 71]> : tensor<90xi64>
  ]
} {
  %0 = call @main.sort(%arg0) : (tensor<90xf32>) -> tensor<90xf32>
  %1 = call @main.argsort(%arg0) : (tensor<90xf32>) -> tensor<90xi64>
  return %0, %1 : tensor<90xf32>, tensor<90xi64>
}
func.func private @main.sort(%arg0: tensor<90xf32>) -> tensor<90xf32> {
  %0 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>):
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.select %1, %cst_0, %arg1 : tensor<i1>, tensor<f32>
    %3 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %4 = stablehlo.select %3, %cst_1, %2 : tensor<i1>, tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %5 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.select %5, %cst_3, %arg2 : tensor<i1>, tensor<f32>
    %7 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %8 = stablehlo.select %7, %cst_4, %6 : tensor<i1>, tensor<f32>
    %9 = stablehlo.compare LT, %4, %8, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %9 : tensor<i1>
  }) : (tensor<90xf32>) -> tensor<90xf32>
  return %0 : tensor<90xf32>
}
func.func private @main.argsort(%arg0: tensor<90xf32>) -> tensor<90xi64> {
  %0 = stablehlo.iota dim = 0 : tensor<90xi64>
  %1:2 = "stablehlo.sort"(%arg0, %0) <{dimension = 0 : i64, is_stable = true}> ({
  ^bb0(%arg1: tensor<f32>, %arg2: tensor<f32>, %arg3: tensor<i64>, %arg4: tensor<i64>):
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %2 = stablehlo.compare EQ, %arg1, %cst, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_0 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %3 = stablehlo.select %2, %cst_0, %arg1 : tensor<i1>, tensor<f32>
    %4 = stablehlo.compare NE, %arg1, %arg1, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_1 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %5 = stablehlo.select %4, %cst_1, %3 : tensor<i1>, tensor<f32>
    %cst_2 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %6 = stablehlo.compare EQ, %arg2, %cst_2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_3 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %7 = stablehlo.select %6, %cst_3, %arg2 : tensor<i1>, tensor<f32>
    %8 = stablehlo.compare NE, %arg2, %arg2, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %cst_4 = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %9 = stablehlo.select %8, %cst_4, %7 : tensor<i1>, tensor<f32>
    %10 = stablehlo.compare LT, %5, %9, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %10 : tensor<i1>
  }) : (tensor<90xf32>, tensor<90xi64>) -> (tensor<90xf32>, tensor<90xi64>)
  return %1#1 : tensor<90xi64>
}
