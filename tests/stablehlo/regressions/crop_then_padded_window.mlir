// Elements that a negative pad removed stay removed when a window pads the same side again.
func.func @main(%arg0: tensor<1x80xi32>) -> (tensor<1x77xi32>) attributes {
  test.inputs = [
    dense<[[-500, 356, 203, 50, -103, -256, -409, 447, 294, 141, -12, -165, -318, -471, 385, 232, 79, -74, -227, -380, 476, 323, 170, 17, -136, -289, -442, 414, 261, 108, -45, -198, -351, 505, 352, 199, 46, -107, -260, -413, 443, 290, 137, -16, -169, -322, -475, 381, 228, 75, -78, -231, -384, 472, 319, 166, 13, -140, -293, -446, 410, 257, 104, -49, -202, -355, 501, 348, 195, 42, -111, -264, -417, 439, 286, 133, -20, -173, -326, -479]]> : tensor<1x80xi32>
  ],
  test.results = [
    dense<[[50, -53, -309, -718, -321, 76, 473, 870, 258, -354, -966, -569, -172, 225, 622, 10, -602, -205, 192, 589, 986, 374, -238, -850, -453, -56, 341, 738, 126, -486, -89, 308, 705, 1102, 490, -122, -734, -337, 60, 457, 854, 242, -370, -982, -585, -188, 209, 606, -6, -618, -221, 176, 573, 970, 358, -254, -866, -469, -72, 325, 722, 110, -502, -105, 292, 689, 1086, 474, -138, -750, -353, 44, 441, 838, 226, -60, -193]]> : tensor<1x77xi32>
  ]
} {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.pad %arg0, %c, low = [0, -3], high = [0, -2], interior = [2, 0] : (tensor<1x80xi32>, tensor<i32>) -> tensor<1x75xi32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %1 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<i32>
  %2 = "stablehlo.reduce_window"(%0, %1) <{base_dilations = array<i64: 1, 1>, padding = dense<[[0, 0], [3, 2]]> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 1, 4>, window_strides = array<i64: 1, 1>}> ({
  ^bb0(%arg1: tensor<i32>, %arg2: tensor<i32>):
    %3 = stablehlo.add %arg1, %arg2 : tensor<i32>
    stablehlo.return %3 : tensor<i32>
  }) : (tensor<1x75xi32>, tensor<i32>) -> tensor<1x77xi32>
  return %2 : tensor<1x77xi32>
}
