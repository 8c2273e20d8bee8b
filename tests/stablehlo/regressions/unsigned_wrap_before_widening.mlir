// Unsigned 8-bit sums and negations wrap before they are widened, compared or converted to float.
func.func @main(%arg0: tensor<85xui8>, %arg1: tensor<85xf32>) -> (tensor<85xi32>, tensor<85xi1>, tensor<85xf32>, tensor<i64>) attributes {
  test.inputs = [
    dense<[3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 33, 36, 39, 42, 45, 48, 51, 54, 57, 60, 63, 66, 69, 72, 75, 78, 81, 84, 87, 90, 93, 96, 99, 102, 105, 108, 111, 114, 117, 120, 123, 126, 129, 132, 135, 138, 141, 144, 147, 150, 153, 156, 159, 162, 165, 168, 171, 174, 177, 180, 183, 186, 189, 192, 195, 198, 201, 204, 207, 210, 213, 216, 219, 222, 225, 228, 231, 234, 237, 240, 243, 246, 249, 252, 255]> : tensor<85xui8>,
    dense<[-500.0, 356.0, 203.0, 50.0, -103.0, -256.0, -409.0, 447.0, 294.0, 141.0, -12.0, -165.0, -318.0, -471.0, 385.0, 232.0, 79.0, -74.0, -227.0, -380.0, 476.0, 323.0, 170.0, 17.0, -136.0, -289.0, -442.0, 414.0, 261.0, 108.0, -45.0, -198.0, -351.0, 505.0, 352.0, 199.0, 46.0, -107.0, -260.0, -413.0, 443.0, 290.0, 137.0, -16.0, -169.0, -322.0, -475.0, 381.0, 228.0, 75.0, -78.0, -231.0, -384.0, 472.0, 319.0, 166.0, 13.0, -140.0, -293.0, -446.0, 410.0, 257.0, 104.0, -49.0, -202.0, -355.0, 501.0, 348.0, 195.0, 42.0, -111.0, -264.0, -417.0, 439.0, 286.0, 133.0, -20.0, -173.0, -326.0, -479.0, 377.0, 224.0, 71.0, -82.0, -235.0]> : tensor<85xf32>
  ],
  test.results = [
    dense<[6, 12, 18, 24, 30, 36, 42, 48, 54, 60, 66, 72, 78, 84, 90, 96, 102, 108, 114, 120, 126, 132, 138, 144, 150, 156, 162, 168, 174, 180, 186, 192, 198, 204, 210, 216, 222, 228, 234, 240, 246, 252, 2, 8, 14, 20, 26, 32, 38, 44, 50, 56, 62, 68, 74, 80, 86, 92, 98, 104, 110, 116, 122, 128, 134, 140, 146, 152, 158, 164, 170, 176, 182, 188, 194, 200, 206, 212, 218, 224, 230, 236, 242, 248, 254]> : tensor<85xi32>,
    dense<[false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, false, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true, true]> : tensor<85xi1>,
    dense<[-247.0, 606.0, 450.0, 294.0, 138.0, -18.0, -174.0, 679.0, 523.0, 367.0, 211.0, 55.0, -101.0, -257.0, 596.0, 440.0, 284.0, 128.0, -28.0, -184.0, 669.0, 513.0, 357.0, 201.0, 45.0, -111.0, -267.0, 586.0, 430.0, 274.0, 118.0, -38.0, -194.0, 659.0, 503.0, 347.0, 191.0, 35.0, -121.0, -277.0, 576.0, 420.0, 264.0, 108.0, -48.0, -204.0, -360.0, 493.0, 337.0, 181.0, 25.0, -131.0, -287.0, 566.0, 410.0, 254.0, 98.0, -58.0, -214.0, -370.0, 483.0, 327.0, 171.0, 15.0, -141.0, -297.0, 556.0, 400.0, 244.0, 88.0, -68.0, -224.0, -380.0, 473.0, 317.0, 161.0, 5.0, -151.0, -307.0, -463.0, 390.0, 234.0, 78.0, -78.0, -234.0]> : tensor<85xf32>,
    dense<21505> : tensor<i64>
  ]
} {
  %0 = stablehlo.add %arg0, %arg0 : tensor<85xui8>
  %1 = stablehlo.convert %0 : (tensor<85xui8>) -> tensor<85xi32>
  %2 = stablehlo.negate %arg0 : tensor<85xui8>
  %c = stablehlo.constant dense<100> : tensor<ui8>
  %3 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<ui8>) -> tensor<85xui8>
  %4 = stablehlo.compare LT, %2, %3, UNSIGNED : (tensor<85xui8>, tensor<85xui8>) -> tensor<85xi1>
  %5 = stablehlo.negate %arg0 : tensor<85xui8>
  %6 = stablehlo.convert %5 : (tensor<85xui8>) -> tensor<85xf32>
  %7 = stablehlo.add %6, %arg1 : tensor<85xf32>
  %8 = stablehlo.negate %arg0 : tensor<85xui8>
  %9 = stablehlo.not %arg0 : tensor<85xui8>
  %10 = stablehlo.concatenate %8, %9, dim = 0 : (tensor<85xui8>, tensor<85xui8>) -> tensor<170xui8>
  %11 = stablehlo.convert %10 : (tensor<170xui8>) -> tensor<170xi64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %12 = stablehlo.reduce(%11 init: %c_0) applies stablehlo.add across dimensions = [0] : (tensor<170xi64>, tensor<i64>) -> tensor<i64>
  return %1, %4, %7, %12 : tensor<85xi32>, tensor<85xi1>, tensor<85xf32>, tensor<i64>
}
