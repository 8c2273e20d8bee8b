// A while loop whose step jumps past its bound still runs that trip: from 0 by 5 below 2 gives 5.
func.func @main(%arg0: tensor<70xi32>) -> (tensor<i32>, tensor<i32>, tensor<70xi32>) attributes {
  test.inputs = [
    dense<[-500, 356, 203, 50, -103, -256, -409, 447, 294, 141, -12, -165, -318, -471, 385, 232, 79, -74, -227, -380, 476, 323, 170, 17, -136, -289, -442, 414, 261, 108, -45, -198, -351, 505, 352, 199, 46, -107, -260, -413, 443, 290, 137, -16, -169, -322, -475, 381, 228, 75, -78, -231, -384, 472, 319, 166, 13, -140, -293, -446, 410, 257, 104, -49, -202, -355, 501, 348, 195, 42]> : tensor<70xi32>
  ],
  test.results = [
    dense<5> : tensor<i32>,
    dense<13> : tensor<i32>,
    dense<[-3977, 2871, 1647, 423, -801, -2025, -3249, 3599, 2375, 1151, -73, -1297, -2521, -3745, 3103, 1879, 655, -569, -1793, -3017, 3831, 2607, 1383, 159, -1065, -2289, -3513, 3335, 2111, 887, -337, -1561, -2785, 4063, 2839, 1615, 391, -833, -2057, -3281, 3567, 2343, 1119, -105, -1329, -2553, -3777, 3071, 1847, 623, -601, -1825, -3049, 3799, 2575, 1351, 127, -1097, -2321, -3545, 3303, 2079, 855, -369, -1593, -2817, 4031, 2807, 1583, 359]> : tensor<70xi32>
  ]
} {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.while(%iterArg = %c) : tensor<i32>
  cond {
    %c_1 = stablehlo.constant dense<2> : tensor<i32>
    %2 = stablehlo.compare LT, %iterArg, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  } do {
    %c_1 = stablehlo.constant dense<5> : tensor<i32>
    %2 = stablehlo.add %iterArg, %c_1 : tensor<i32>
    stablehlo.return %2 : tensor<i32>
  }
  %c_0 = stablehlo.constant dense<1> : tensor<i32>
  %1:2 = stablehlo.while(%iterArg = %c_0, %iterArg_1 = %arg0) : tensor<i32>, tensor<70xi32>
  cond {
    %c_2 = stablehlo.constant dense<10> : tensor<i32>
    %2 = stablehlo.compare LT, %iterArg, %c_2, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  } do {
    %c_2 = stablehlo.constant dense<4> : tensor<i32>
    %2 = stablehlo.add %iterArg, %c_2 : tensor<i32>
    %c_3 = stablehlo.constant dense<2> : tensor<i32>
    %3 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<70xi32>
    %4 = stablehlo.multiply %iterArg_1, %3 : tensor<70xi32>
    %5 = stablehlo.broadcast_in_dim %iterArg, dims = [] : (tensor<i32>) -> tensor<70xi32>
    %6 = stablehlo.add %4, %5 : tensor<70xi32>
    stablehlo.return %2, %6 : tensor<i32>, tensor<70xi32>
  }
  return %0, %1#0, %1#1 : tensor<i32>, tensor<i32>, tensor<70xi32>
}
