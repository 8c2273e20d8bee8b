func.func @exact(%arg0: tensor<6xf32>) -> (tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xi1>, tensor<6xf32>) attributes {
  test.inputs = [dense<[-2.5, -0.0, 0.5, 1.5, 0x7F800000, 0x7FC00000]> : tensor<6xf32>],
  test.results = [
    dense<[2.5, 0.0, 0.5, 1.5, 0x7F800000, 0x7FC00000]> : tensor<6xf32>,
    dense<[2.5, 0.0, -0.5, -1.5, 0xFF800000, 0xFFC00000]> : tensor<6xf32>,
    dense<[-2.0, -0.0, 1.0, 2.0, 0x7F800000, 0x7FC00000]> : tensor<6xf32>,
    dense<[-3.0, -0.0, 0.0, 1.0, 0x7F800000, 0x7FC00000]> : tensor<6xf32>,
    dense<[-1.0, -0.0, 1.0, 1.0, 1.0, 0x7FC00000]> : tensor<6xf32>,
    dense<[-3.0, -0.0, 1.0, 2.0, 0x7F800000, 0x7FC00000]> : tensor<6xf32>,
    dense<[-2.0, -0.0, 0.0, 2.0, 0x7F800000, 0x7FC00000]> : tensor<6xf32>,
    dense<[true, true, true, true, false, false]> : tensor<6xi1>,
    dense<[6.25, 0.0, 0.25, 2.25, 0x7F800000, 0x7FC00000]> : tensor<6xf32>
  ]
} {
  %0 = stablehlo.abs %arg0 : tensor<6xf32>
  %1 = stablehlo.negate %arg0 : tensor<6xf32>
  %2 = stablehlo.ceil %arg0 : tensor<6xf32>
  %3 = stablehlo.floor %arg0 : tensor<6xf32>
  %4 = stablehlo.sign %arg0 : tensor<6xf32>
  %5 = stablehlo.round_nearest_afz %arg0 : tensor<6xf32>
  %6 = stablehlo.round_nearest_even %arg0 : tensor<6xf32>
  %7 = stablehlo.is_finite %arg0 : (tensor<6xf32>) -> tensor<6xi1>
  %8 = chlo.square %arg0 : tensor<6xf32> -> tensor<6xf32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8 : tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xf32>, tensor<6xi1>, tensor<6xf32>
}

func.func @rounded(%arg0: tensor<3xf64>) -> (tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>) attributes {
  test.inputs = [dense<[0.25, 1.5, 7.0]> : tensor<3xf64>],
  test.results = [
    dense<[0.6299605249474366, 1.1447142425533317, 1.9129311827723894]> : tensor<3xf64>,
    dense<[0.9689124217106447, 0.0707372016677029, 0.7539022543433046]> : tensor<3xf64>,
    dense<[0.24740395925452294, 0.9974949866040544, 0.6569865987187891]> : tensor<3xf64>,
    dense<[0.25534192122103627, 14.101419947171719, 0.8714479827243188]> : tensor<3xf64>,
    dense<[0.2449186624037091, 0.9051482536448665, 0.9999983369439446]> : tensor<3xf64>,
    dense<[1.2840254166877414, 4.4816890703380645, 1096.6331584284585]> : tensor<3xf64>,
    dense<[0.28402541668774145, 3.4816890703380645, 1095.6331584284585]> : tensor<3xf64>,
    dense<[-1.3862943611198906, 0.4054651081081644, 1.9459101490553132]> : tensor<3xf64>,
    dense<[0.22314355131420976, 0.9162907318741551, 2.0794415416798357]> : tensor<3xf64>,
    dense<[0.5, 1.224744871391589, 2.6457513110645907]> : tensor<3xf64>,
    dense<[2.0, 0.8164965809277261, 0.3779644730092272]> : tensor<3xf64>
  ]
} {
  %0 = stablehlo.cbrt %arg0 : tensor<3xf64>
  %1 = stablehlo.cosine %arg0 : tensor<3xf64>
  %2 = stablehlo.sine %arg0 : tensor<3xf64>
  %3 = stablehlo.tan %arg0 : tensor<3xf64>
  %4 = stablehlo.tanh %arg0 : tensor<3xf64>
  %5 = stablehlo.exponential %arg0 : tensor<3xf64>
  %6 = stablehlo.exponential_minus_one %arg0 : tensor<3xf64>
  %7 = stablehlo.log %arg0 : tensor<3xf64>
  %8 = stablehlo.log_plus_one %arg0 : tensor<3xf64>
  %9 = stablehlo.sqrt %arg0 : tensor<3xf64>
  %10 = stablehlo.rsqrt %arg0 : tensor<3xf64>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10 : tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>, tensor<3xf64>
}

func.func @floats(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) attributes {
  test.inputs = [dense<[7.5, -2.0, 1.0, 0x7FC00000]> : tensor<4xf32>, dense<[2.0, 3.0, -0.0, 1.0]> : tensor<4xf32>],
  test.results = [
    dense<[9.5, 1.0, 1.0, 0x7FC00000]> : tensor<4xf32>,
    dense<[5.5, -5.0, 1.0, 0x7FC00000]> : tensor<4xf32>,
    dense<[15.0, -6.0, -0.0, 0x7FC00000]> : tensor<4xf32>,
    dense<[3.75, -0.6666667, 0xFF800000, 0x7FC00000]> : tensor<4xf32>,
    dense<[1.5, -2.0, 0xFFC00000, 0x7FC00000]> : tensor<4xf32>,
    dense<[7.5, 3.0, 1.0, 0x7FC00000]> : tensor<4xf32>,
    dense<[2.0, -2.0, -0.0, 0x7FC00000]> : tensor<4xf32>,
    dense<[56.25, -8.0, 1.0, 0x7FC00000]> : tensor<4xf32>,
    dense<[1.3101939, -0.5880026, 1.5707964, 0x7FC00000]> : tensor<4xf32>,
    dense<[7.4999995, -1.9999999, 0.99999994, 0x7FC00000]> : tensor<4xf32>
  ]
} {
  %0 = stablehlo.add %arg0, %arg1 : tensor<4xf32>
  %1 = stablehlo.subtract %arg0, %arg1 : tensor<4xf32>
  %2 = stablehlo.multiply %arg0, %arg1 : tensor<4xf32>
  %3 = stablehlo.divide %arg0, %arg1 : tensor<4xf32>
  %4 = stablehlo.remainder %arg0, %arg1 : tensor<4xf32>
  %5 = stablehlo.maximum %arg0, %arg1 : tensor<4xf32>
  %6 = stablehlo.minimum %arg0, %arg1 : tensor<4xf32>
  %7 = stablehlo.power %arg0, %arg1 : tensor<4xf32>
  %8 = stablehlo.atan2 %arg0, %arg1 : tensor<4xf32>
  %9 = chlo.next_after %arg0, %arg1 : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

func.func @signed(%arg0: tensor<5xi8>, %arg1: tensor<5xi8>) -> (tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi1>, tensor<5xi1>) attributes {
  test.inputs = [dense<[7, -7, -128, 5, -100]> : tensor<5xi8>, dense<[2, 2, -1, 0, 9]> : tensor<5xi8>],
  test.results = [
    dense<[9, -5, 127, 5, -91]> : tensor<5xi8>,
    dense<[5, -9, -127, 5, -109]> : tensor<5xi8>,
    dense<[14, -14, -128, 0, 124]> : tensor<5xi8>,
    dense<[3, -3, -128, -1, -11]> : tensor<5xi8>,
    dense<[1, -1, 0, 5, -1]> : tensor<5xi8>,
    dense<[7, 2, -1, 5, 9]> : tensor<5xi8>,
    dense<[2, -7, -128, 0, -100]> : tensor<5xi8>,
    dense<[28, -28, 0, 5, 0]> : tensor<5xi8>,
    dense<[1, -2, -1, 5, -1]> : tensor<5xi8>,
    dense<[1, 62, 0, 5, 0]> : tensor<5xi8>,
    dense<[false, true, true, false, true]> : tensor<5xi1>,
    dense<[true, false, false, true, false]> : tensor<5xi1>
  ]
} {
  %0 = stablehlo.add %arg0, %arg1 : tensor<5xi8>
  %1 = stablehlo.subtract %arg0, %arg1 : tensor<5xi8>
  %2 = stablehlo.multiply %arg0, %arg1 : tensor<5xi8>
  %3 = stablehlo.divide %arg0, %arg1 : tensor<5xi8>
  %4 = stablehlo.remainder %arg0, %arg1 : tensor<5xi8>
  %5 = stablehlo.maximum %arg0, %arg1 : tensor<5xi8>
  %6 = stablehlo.minimum %arg0, %arg1 : tensor<5xi8>
  %7 = stablehlo.shift_left %arg0, %arg1 : tensor<5xi8>
  %8 = stablehlo.shift_right_arithmetic %arg0, %arg1 : tensor<5xi8>
  %9 = stablehlo.shift_right_logical %arg0, %arg1 : tensor<5xi8>
  %10 = stablehlo.compare LT, %arg0, %arg1, SIGNED : (tensor<5xi8>, tensor<5xi8>) -> tensor<5xi1>
  %11 = stablehlo.compare GE, %arg0, %arg1, SIGNED : (tensor<5xi8>, tensor<5xi8>) -> tensor<5xi1>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11 : tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi8>, tensor<5xi1>, tensor<5xi1>
}

func.func @unsigned(%arg0: tensor<5xui8>, %arg1: tensor<5xui8>) -> (tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xi1>, tensor<5xi1>) attributes {
  test.inputs = [dense<[7, 249, 128, 5, 156]> : tensor<5xui8>, dense<[2, 2, 255, 0, 9]> : tensor<5xui8>],
  test.results = [
    dense<[9, 251, 127, 5, 165]> : tensor<5xui8>,
    dense<[5, 247, 129, 5, 147]> : tensor<5xui8>,
    dense<[14, 242, 128, 0, 124]> : tensor<5xui8>,
    dense<[3, 124, 0, 255, 17]> : tensor<5xui8>,
    dense<[1, 1, 128, 5, 3]> : tensor<5xui8>,
    dense<[7, 249, 255, 5, 156]> : tensor<5xui8>,
    dense<[2, 2, 128, 0, 9]> : tensor<5xui8>,
    dense<[28, 228, 0, 5, 0]> : tensor<5xui8>,
    dense<[1, 254, 255, 5, 255]> : tensor<5xui8>,
    dense<[1, 62, 0, 5, 0]> : tensor<5xui8>,
    dense<[false, false, true, false, false]> : tensor<5xi1>,
    dense<[true, true, false, true, true]> : tensor<5xi1>
  ]
} {
  %0 = stablehlo.add %arg0, %arg1 : tensor<5xui8>
  %1 = stablehlo.subtract %arg0, %arg1 : tensor<5xui8>
  %2 = stablehlo.multiply %arg0, %arg1 : tensor<5xui8>
  %3 = stablehlo.divide %arg0, %arg1 : tensor<5xui8>
  %4 = stablehlo.remainder %arg0, %arg1 : tensor<5xui8>
  %5 = stablehlo.maximum %arg0, %arg1 : tensor<5xui8>
  %6 = stablehlo.minimum %arg0, %arg1 : tensor<5xui8>
  %7 = stablehlo.shift_left %arg0, %arg1 : tensor<5xui8>
  %8 = stablehlo.shift_right_arithmetic %arg0, %arg1 : tensor<5xui8>
  %9 = stablehlo.shift_right_logical %arg0, %arg1 : tensor<5xui8>
  %10 = stablehlo.compare LT, %arg0, %arg1, UNSIGNED : (tensor<5xui8>, tensor<5xui8>) -> tensor<5xi1>
  %11 = stablehlo.compare GE, %arg0, %arg1, UNSIGNED : (tensor<5xui8>, tensor<5xui8>) -> tensor<5xi1>
  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11 : tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xui8>, tensor<5xi1>, tensor<5xi1>
}

func.func @bits(%arg0: tensor<3xi32>, %arg1: tensor<3xi32>) -> (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) attributes {
  test.inputs = [dense<[12, -1, 0]> : tensor<3xi32>, dense<[10, 5, 3]> : tensor<3xi32>],
  test.results = [
    dense<[8, 5, 0]> : tensor<3xi32>,
    dense<[14, -1, 3]> : tensor<3xi32>,
    dense<[6, -6, 3]> : tensor<3xi32>,
    dense<[-13, 0, -1]> : tensor<3xi32>,
    dense<[28, 0, 32]> : tensor<3xi32>,
    dense<[2, 32, 0]> : tensor<3xi32>,
    dense<[1, -1, 0]> : tensor<3xi32>,
    dense<[12, 1, 0]> : tensor<3xi32>
  ]
} {
  %0 = stablehlo.and %arg0, %arg1 : tensor<3xi32>
  %1 = stablehlo.or %arg0, %arg1 : tensor<3xi32>
  %2 = stablehlo.xor %arg0, %arg1 : tensor<3xi32>
  %3 = stablehlo.not %arg0 : tensor<3xi32>
  %4 = stablehlo.count_leading_zeros %arg0 : tensor<3xi32>
  %5 = stablehlo.popcnt %arg0 : tensor<3xi32>
  %6 = stablehlo.sign %arg0 : tensor<3xi32>
  %7 = stablehlo.abs %arg0 : tensor<3xi32>
  return %0, %1, %2, %3, %4, %5, %6, %7 : tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>
}

func.func @comparisons(%arg0: tensor<4xf32>, %arg1: tensor<4xf32>) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) attributes {
  test.inputs = [
    dense<[1.0, 2.0, -0.0, 0x7FC00000]> : tensor<4xf32>,
    dense<[2.0, 1.0, 0.0, 0x7FC00000]> : tensor<4xf32>
  ],
  test.results = [
    dense<[false, false, true, false]> : tensor<4xi1>,
    dense<[true, true, false, true]> : tensor<4xi1>,
    dense<[true, false, false, false]> : tensor<4xi1>,
    dense<[true, false, true, false]> : tensor<4xi1>,
    dense<[false, true, false, false]> : tensor<4xi1>,
    dense<[false, true, true, false]> : tensor<4xi1>
  ]
} {
  %0 = stablehlo.compare EQ, %arg0, %arg1, FLOAT : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %1 = stablehlo.compare NE, %arg0, %arg1, FLOAT : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %2 = stablehlo.compare LT, %arg0, %arg1, FLOAT : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %3 = stablehlo.compare LE, %arg0, %arg1, FLOAT : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %4 = stablehlo.compare GT, %arg0, %arg1, FLOAT : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %5 = stablehlo.compare GE, %arg0, %arg1, FLOAT : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %0, %1, %2, %3, %4, %5 : tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>
}

func.func @choices(%arg0: tensor<3xi1>, %arg1: tensor<3xf32>, %arg2: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) attributes {
  test.inputs = [
    dense<[true, false, true]> : tensor<3xi1>,
    dense<[-1.0, 5.0, 2.0]> : tensor<3xf32>,
    dense<[3.0, 4.0, 6.0]> : tensor<3xf32>
  ],
  test.results = [
    dense<[-1.0, 4.0, 2.0]> : tensor<3xf32>,
    dense<[-1.0, 5.0, 2.0]> : tensor<3xf32>,
    dense<[0.0, 4.0, 2.0]> : tensor<3xf32>
  ]
} {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<3xi1>, tensor<3xf32>
  %1 = stablehlo.slice %arg0 [0:1] : (tensor<3xi1>) -> tensor<1xi1>
  %2 = stablehlo.reshape %1 : (tensor<1xi1>) -> tensor<i1>
  %3 = stablehlo.select %2, %arg1, %arg2 : tensor<i1>, tensor<3xf32>
  %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
  %4 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<3xf32>
  %5 = stablehlo.clamp %4, %arg1, %arg2 : tensor<3xf32>
  return %0, %3, %5 : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}

func.func @conversions(%arg0: tensor<5xf32>, %arg1: tensor<2xui8>) -> (tensor<5xi8>, tensor<5xui8>, tensor<5xf16>, tensor<5xbf16>, tensor<2xf32>, tensor<2xi32>, tensor<2xi8>) attributes {
  test.inputs = [dense<[-1.7, 300.5, 0.0, 0x7FC00000, -1.0e+09]> : tensor<5xf32>, dense<[200, 3]> : tensor<2xui8>],
  test.results = [
    dense<[-1, 127, 0, 0, -128]> : tensor<5xi8>,
    dense<[0, 255, 0, 0, 0]> : tensor<5xui8>,
    dense<[-1.7, 300.5, 0.0, 0x7E00, 0xFC00]> : tensor<5xf16>,
    dense<[-1.703125, 300.0, 0.0, 0x7FC0, -9.9824435e+08]> : tensor<5xbf16>,
    dense<[200.0, 3.0]> : tensor<2xf32>,
    dense<[200, 3]> : tensor<2xi32>,
    dense<[-56, 3]> : tensor<2xi8>
  ]
} {
  %0 = stablehlo.convert %arg0 : (tensor<5xf32>) -> tensor<5xi8>
  %1 = stablehlo.convert %arg0 : (tensor<5xf32>) -> tensor<5xui8>
  %2 = stablehlo.convert %arg0 : (tensor<5xf32>) -> tensor<5xf16>
  %3 = stablehlo.convert %arg0 : (tensor<5xf32>) -> tensor<5xbf16>
  %4 = stablehlo.convert %arg1 : (tensor<2xui8>) -> tensor<2xf32>
  %5 = stablehlo.convert %arg1 : (tensor<2xui8>) -> tensor<2xi32>
  %6 = stablehlo.convert %arg1 : (tensor<2xui8>) -> tensor<2xi8>
  return %0, %1, %2, %3, %4, %5, %6 : tensor<5xi8>, tensor<5xui8>, tensor<5xf16>, tensor<5xbf16>, tensor<2xf32>, tensor<2xi32>, tensor<2xi8>
}

func.func @bitcasts(%arg0: tensor<2xf32>, %arg1: tensor<2x2xui8>) -> (tensor<2xi32>, tensor<2x4xui8>, tensor<2xi16>) attributes {
  test.inputs = [dense<[1.0, -2.5]> : tensor<2xf32>, dense<[[1, 2], [255, 128]]> : tensor<2x2xui8>],
  test.results = [
    dense<[1065353216, -1071644672]> : tensor<2xi32>,
    dense<[[0, 0, 128, 63], [0, 0, 32, 192]]> : tensor<2x4xui8>,
    dense<[513, -32513]> : tensor<2xi16>
  ]
} {
  %0 = stablehlo.bitcast_convert %arg0 : (tensor<2xf32>) -> tensor<2xi32>
  %1 = stablehlo.bitcast_convert %arg0 : (tensor<2xf32>) -> tensor<2x4xui8>
  %2 = stablehlo.bitcast_convert %arg1 : (tensor<2x2xui8>) -> tensor<2xi16>
  return %0, %1, %2 : tensor<2xi32>, tensor<2x4xui8>, tensor<2xi16>
}

func.func @precision(%arg0: tensor<6xf32>) -> (tensor<6xf32>) attributes {
  test.inputs = [dense<[1.125, 1.375, 70000.0, 1.0e-06, -3.3, 0x7FC00000]> : tensor<6xf32>],
  test.results = [dense<[1.0, 1.5, 0x7F800000, 0.0, -3.5, 0x7FC00000]> : tensor<6xf32>]
} {
  %0 = stablehlo.reduce_precision %arg0, format = e5m2 : tensor<6xf32>
  return %0 : tensor<6xf32>
}

func.func @no_mantissa(%arg0: tensor<2xf32>) -> (tensor<2xf32>) attributes {
  test.inputs = [dense<[2.5, 0x7FC00000]> : tensor<2xf32>],
  test.results = [dense<[2.0, 0x7F800000]> : tensor<2xf32>]
} {
  %0 = stablehlo.reduce_precision %arg0, format = e5m0 : tensor<2xf32>
  return %0 : tensor<2xf32>
}

func.func @halves(%arg0: tensor<2xf16>, %arg1: tensor<2xbf16>) -> (tensor<2xf16>, tensor<2xf16>, tensor<2xbf16>, tensor<2xbf16>) attributes {
  test.inputs = [dense<[0.3, -2.0]> : tensor<2xf16>, dense<[1.5, 7.0]> : tensor<2xbf16>],
  test.results = [
    dense<[0.09, 4.0]> : tensor<2xf16>,
    dense<[1.35, 0.1354]> : tensor<2xf16>,
    dense<[3.0, 14.0]> : tensor<2xbf16>,
    dense<[1.2265625, 2.640625]> : tensor<2xbf16>
  ]
} {
  %0 = stablehlo.multiply %arg0, %arg0 : tensor<2xf16>
  %1 = stablehlo.exponential %arg0 : tensor<2xf16>
  %2 = stablehlo.add %arg1, %arg1 : tensor<2xbf16>
  %3 = stablehlo.sqrt %arg1 : tensor<2xbf16>
  return %0, %1, %2, %3 : tensor<2xf16>, tensor<2xf16>, tensor<2xbf16>, tensor<2xbf16>
}

func.func @booleans(%x: tensor<4xi1>, %y: tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi8>) attributes {
  test.inputs = [
    dense<[false, false, true, true]> : tensor<4xi1>,
    dense<[false, true, false, true]> : tensor<4xi1>
  ],
  test.results = [
    dense<[false, true, true, true]> : tensor<4xi1>,
    dense<[false, false, false, true]> : tensor<4xi1>,
    dense<[false, true, false, false]> : tensor<4xi1>,
    dense<[0, 0, 1, 1]> : tensor<4xi8>
  ]
} {
  %0 = stablehlo.add %x, %y : tensor<4xi1>
  %1 = stablehlo.multiply %x, %y : tensor<4xi1>
  %2 = stablehlo.compare LT, %x, %y : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  %3 = stablehlo.convert %x : (tensor<4xi1>) -> tensor<4xi8>
  return %0, %1, %2, %3 : tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi8>
}

func.func @integer_power(%x: tensor<6xi32>, %y: tensor<6xi32>) -> tensor<6xi32> attributes {
  test.inputs = [dense<[-2, 3, 0, -1, 1, 2]> : tensor<6xi32>, dense<[5, 0, 0, -3, -2, -1]> : tensor<6xi32>],
  test.results = [dense<[-32, 1, 1, -1, 1, 0]> : tensor<6xi32>]
} {
  %0 = stablehlo.power %x, %y : tensor<6xi32>
  return %0 : tensor<6xi32>
}

func.func @others(%x: tensor<2xf64>) -> (tensor<2xf64>, tensor<2xf64>, tensor<2xf64>, tensor<2xf64>, tensor<2xf64>, tensor<2xf64>) attributes {
  test.inputs = [dense<[-0.75, 2.0]> : tensor<2xf64>],
  test.results = [
    dense<[-0.75, 2.0]> : tensor<2xf64>,
    dense<[0.0, 0.0]> : tensor<2xf64>,
    dense<[0.320821300824607, 0.8807970779778823]> : tensor<2xf64>,
    dense<[-0.9315964599440725, -2.185039863261519]> : tensor<2xf64>,
    dense<[-0.6435011087932844, 1.1071487177940904]> : tensor<2xf64>,
    dense<[-1.070821300824607, 1.1192029220221178]> : tensor<2xf64>
  ]
} {
  %0 = stablehlo.real %x : tensor<2xf64>
  %1 = stablehlo.imag %x : tensor<2xf64>
  %2 = stablehlo.logistic %x : tensor<2xf64>
  %3 = chlo.tan %x : tensor<2xf64> -> tensor<2xf64>
  %4 = chlo.atan %x : tensor<2xf64> -> tensor<2xf64>
  %5 = "stablehlo.map"(%x, %2) ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    %c = stablehlo.subtract %a, %b : tensor<f64>
    stablehlo.return %c : tensor<f64>
  }) {dimensions = array<i64: 0>} : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xf64>
  return %0, %1, %2, %3, %4, %5 : tensor<2xf64>, tensor<2xf64>, tensor<2xf64>, tensor<2xf64>, tensor<2xf64>, tensor<2xf64>
}

func.func @constant_powers(%arg0: tensor<8xf64>) -> (tensor<8xf64>, tensor<8xf64>, tensor<8xf64>, tensor<8xf64>) attributes {
  test.inputs = [
    dense<[0xFFF0000000000000, -2.0, -0.0, 0.0, 0.3, 1.0e+200, 0x7FF0000000000000, 0x7FF8000000000000]> : tensor<8xf64>
  ],
  test.results = [
    dense<[0x7FF0000000000000, 0xFFF8000000000000, 0.0, 0.0, 0.5477225575051661, 1.0e+100, 0x7FF0000000000000, 0x7FF8000000000000]> : tensor<8xf64>,
    dense<[0.0, 0xFFF8000000000000, 0x7FF0000000000000, 0x7FF0000000000000, 6.0858061945018465, 1.0e-300, 0.0, 0x7FF8000000000000]> : tensor<8xf64>,
    dense<[0x7FF0000000000000, 4.0, 0.0, 0.0, 0.09, 0x7FF0000000000000, 0x7FF0000000000000, 0x7FF8000000000000]> : tensor<8xf64>,
    dense<[-0.0, -0.125, 0xFFF0000000000000, 0x7FF0000000000000, 37.03703703703704, 0.0, 0.0, 0x7FF8000000000000]> : tensor<8xf64>
  ]
} {
  %cst = stablehlo.constant dense<5.000000e-01> : tensor<f64>
  %0 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f64>) -> tensor<8xf64>
  %1 = stablehlo.power %arg0, %0 : tensor<8xf64>
  %cst_0 = stablehlo.constant dense<-1.500000e+00> : tensor<f64>
  %2 = stablehlo.broadcast_in_dim %cst_0, dims = [] : (tensor<f64>) -> tensor<8xf64>
  %3 = stablehlo.power %arg0, %2 : tensor<8xf64>
  %cst_1 = stablehlo.constant dense<2.000000e+00> : tensor<f64>
  %4 = stablehlo.broadcast_in_dim %cst_1, dims = [] : (tensor<f64>) -> tensor<8xf64>
  %5 = stablehlo.power %arg0, %4 : tensor<8xf64>
  %cst_2 = stablehlo.constant dense<-3.000000e+00> : tensor<f64>
  %6 = stablehlo.broadcast_in_dim %cst_2, dims = [] : (tensor<f64>) -> tensor<8xf64>
  %7 = stablehlo.power %arg0, %6 : tensor<8xf64>
  return %1, %3, %5, %7 : tensor<8xf64>, tensor<8xf64>, tensor<8xf64>, tensor<8xf64>
}
