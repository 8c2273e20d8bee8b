func.func @acos(%x: tensor<4xf64>) -> tensor<4xf64> attributes {
  test.inputs = [dense<[-0.9, 1.0e-09, 0.5, 2.0]> : tensor<4xf64>],
  test.results = [
    dense<[2.6905658417935308, 1.5707963257948967, 1.0471975511965979, 0x7FF8000000000000]> : tensor<4xf64>
  ]
} {
  %0 = chlo.acos %x : tensor<4xf64> -> tensor<4xf64>
  return %0 : tensor<4xf64>
}

func.func @asin(%x: tensor<4xf64>) -> tensor<4xf64> attributes {
  test.inputs = [dense<[-0.9, 1.0e-09, 0.5, 2.0]> : tensor<4xf64>],
  test.results = [dense<[-1.1197695149986342, 1.0e-09, 0.5235987755982989, 0x7FF8000000000000]> : tensor<4xf64>]
} {
  %0 = chlo.asin %x : tensor<4xf64> -> tensor<4xf64>
  return %0 : tensor<4xf64>
}

func.func @atanh(%x: tensor<4xf64>) -> tensor<4xf64> attributes {
  test.inputs = [dense<[-0.9, 1.0e-09, 0.5, 2.0]> : tensor<4xf64>],
  test.results = [dense<[-1.4722194895832204, 1.0e-09, 0.5493061443340548, 0xFFF8000000000000]> : tensor<4xf64>]
} {
  %0 = chlo.atanh %x : tensor<4xf64> -> tensor<4xf64>
  return %0 : tensor<4xf64>
}

func.func @acosh(%x: tensor<3xf64>) -> tensor<3xf64> attributes {
  test.inputs = [dense<[1.0, 1.5, 1.0e+200]> : tensor<3xf64>],
  test.results = [dense<[0.0, 0.9624236501192069, 461.2101657793691]> : tensor<3xf64>]
} {
  %0 = chlo.acosh %x : tensor<3xf64> -> tensor<3xf64>
  return %0 : tensor<3xf64>
}

func.func @asinh(%x: tensor<3xf64>) -> tensor<3xf64> attributes {
  test.inputs = [dense<[-3.0, 1.0e-09, 1.0e+200]> : tensor<3xf64>],
  test.results = [dense<[-1.8184464592320668, 1.0e-09, 461.2101657793691]> : tensor<3xf64>]
} {
  %0 = chlo.asinh %x : tensor<3xf64> -> tensor<3xf64>
  return %0 : tensor<3xf64>
}

func.func @cosh(%x: tensor<3xf64>) -> tensor<3xf64> attributes {
  test.inputs = [dense<[-3.0, 0.0, 700.0]> : tensor<3xf64>],
  test.results = [dense<[10.067661995777765, 1.0, 5.0711602736750225e+303]> : tensor<3xf64>]
} {
  %0 = chlo.cosh %x : tensor<3xf64> -> tensor<3xf64>
  return %0 : tensor<3xf64>
}

func.func @sinh(%x: tensor<3xf64>) -> tensor<3xf64> attributes {
  test.inputs = [dense<[-3.0, 1.0e-09, 700.0]> : tensor<3xf64>],
  test.results = [dense<[-10.017874927409903, 1.0e-09, 5.0711602736750225e+303]> : tensor<3xf64>]
} {
  %0 = chlo.sinh %x : tensor<3xf64> -> tensor<3xf64>
  return %0 : tensor<3xf64>
}

func.func @erf(%x: tensor<4xf64>) -> tensor<4xf64> attributes {
  test.inputs = [dense<[-2.0, 1.0e-09, 0.5, 0x7FF0000000000000]> : tensor<4xf64>],
  test.results = [dense<[-0.9953222650189527, 1.1283791670955127e-09, 0.5204998778130465, 1.0]> : tensor<4xf64>]
} {
  %0 = chlo.erf %x : tensor<4xf64> -> tensor<4xf64>
  return %0 : tensor<4xf64>
}

func.func @erfc(%x: tensor<3xf64>) -> tensor<3xf64> attributes {
  test.inputs = [dense<[-2.0, 0.5, 9.0]> : tensor<3xf64>],
  test.results = [dense<[1.9953222650189528, 0.4795001221869535, 4.137031746513811e-37]> : tensor<3xf64>]
} {
  %0 = chlo.erfc %x : tensor<3xf64> -> tensor<3xf64>
  return %0 : tensor<3xf64>
}

func.func @erf_inv(%x: tensor<7xf64>) -> tensor<7xf64> attributes {
  test.inputs = [dense<[-1.0, -0.999999, -0.9, 0.0, 1.0e-09, 0.3, 2.0]> : tensor<7xf64>],
  test.results = [
    dense<[0xFFF0000000000000, -3.458910737275499, -1.1630871536766743, 0.0, 8.86226925452758e-10, 0.2724627147267544, 0x7FF8000000000000]> : tensor<7xf64>
  ]
} {
  %0 = chlo.erf_inv %x : tensor<7xf64> -> tensor<7xf64>
  return %0 : tensor<7xf64>
}

func.func @erf_inv_f32(%x: tensor<7xf32>) -> tensor<7xf32> attributes {
  test.inputs = [dense<[-1.0, -0.999999, -0.9, 0.0, 1.0e-09, 0.3, 2.0]> : tensor<7xf32>],
  test.results = [
    dense<[0xFF800000, -3.4570746, -1.1630871, 0.0, 8.862269e-10, 0.27246273, 0x7FC00000]> : tensor<7xf32>
  ]
} {
  %0 = chlo.erf_inv %x : tensor<7xf32> -> tensor<7xf32>
  return %0 : tensor<7xf32>
}

func.func @lgamma(%x: tensor<9xf64>) -> tensor<9xf64> attributes {
  test.inputs = [dense<[-3.0, -0.0015, 0.0, 1.0e-05, 1.0, 2.0, 30.0, 1.0e+20, 0x7FF0000000000000]> : tensor<9xf64>],
  test.results = [
    dense<[0x7FF0000000000000, 6.503157846275835, 0x7FF0000000000000, 11.512919692895826, 0.0, 0.0, 71.257038967168, 4.5051701859880917e+21, 0x7FF0000000000000]> : tensor<9xf64>
  ]
} {
  %0 = chlo.lgamma %x : tensor<9xf64> -> tensor<9xf64>
  return %0 : tensor<9xf64>
}

func.func @lgamma_f32(%x: tensor<9xf32>) -> tensor<9xf32> attributes {
  test.inputs = [dense<[-3.0, -0.0015, 0.0, 1.0e-05, 1.0, 2.0, 30.0, 1.0e+20, 0x7F800000]> : tensor<9xf32>],
  test.results = [
    dense<[0x7F800000, 6.5031576, 0x7F800000, 11.512919, 0.0, 0.0, 71.25704, 4.5051703e+21, 0x7F800000]> : tensor<9xf32>
  ]
} {
  %0 = chlo.lgamma %x : tensor<9xf32> -> tensor<9xf32>
  return %0 : tensor<9xf32>
}

func.func @digamma(%x: tensor<6xf64>) -> tensor<6xf64> attributes {
  test.inputs = [dense<[-3.0, -0.25, 0.01, 1.0, 4.5, 1000000.0]> : tensor<6xf64>],
  test.results = [
    dense<[0x7FF8000000000000, 2.9141391202135245, -100.56088545786868, -0.5772156649015329, 1.388870926359529, 13.81551005796419]> : tensor<6xf64>
  ]
} {
  %0 = chlo.digamma %x : tensor<6xf64> -> tensor<6xf64>
  return %0 : tensor<6xf64>
}

func.func @bessel_i1e(%x: tensor<7xf64>) -> tensor<7xf64> attributes {
  test.inputs = [dense<[-30.0, -1.0, 0.0, 0.01, 19.5, 20.5, 100000.0]> : tensor<7xf64>],
  test.results = [
    dense<[-0.07191633059864755, -0.2079104153497085, 0.0, 0.004950311047118278, 0.08857608609431485, 0.08647411349408725, 0.001261561530121817]> : tensor<7xf64>
  ]
} {
  %0 = chlo.bessel_i1e %x : tensor<7xf64> -> tensor<7xf64>
  return %0 : tensor<7xf64>
}
