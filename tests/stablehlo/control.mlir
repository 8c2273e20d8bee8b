func.func @scan(%arg0: tensor<5xi32>, %arg1: tensor<3x5xi32>) -> (tensor<5xi32>, tensor<5xi32>, tensor<3xi64>) attributes {
  test.inputs = [
    dense<[1, 2, 3, 4, 5]> : tensor<5xi32>,
    dense<[[-1, 6, 2, -2, 5], [1, -3, 4, 0, -4], [3, -1, 6, 2, -2]]> : tensor<3x5xi32>
  ],
  test.results = [
    dense<[0, -5, 1, -4, -9]> : tensor<5xi32>,
    dense<[3, 7, 11, 4, 8]> : tensor<5xi32>,
    dense<[15, -15, 25]> : tensor<3xi64>
  ]
} {
  %0 = stablehlo.negate %arg0 : tensor<5xi32>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<3xi64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %2:5 = stablehlo.while(%iterArg = %arg1, %iterArg_1 = %c_0, %iterArg_2 = %arg0, %iterArg_3 = %0, %iterArg_4 = %1) : tensor<3x5xi32>, tensor<i64>, tensor<5xi32>, tensor<5xi32>, tensor<3xi64>
  cond {
    %c_5 = stablehlo.constant dense<3> : tensor<i64>
    %3 = stablehlo.compare LT, %iterArg_1, %c_5, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %3 : tensor<i1>
  } do {
    %3 = func.call @scan.dynamic_index_in_dim(%iterArg, %iterArg_1) : (tensor<3x5xi32>, tensor<i64>) -> tensor<5xi32>
    %4:3 = func.call @scan.closed_call(%iterArg_2, %iterArg_3, %3) : (tensor<5xi32>, tensor<5xi32>, tensor<5xi32>) -> (tensor<5xi32>, tensor<5xi32>, tensor<i64>)
    %5 = func.call @scan.dynamic_update_index_in_dim(%iterArg_4, %4#2, %iterArg_1) : (tensor<3xi64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
    %c_5 = stablehlo.constant dense<1> : tensor<i64>
    %6 = stablehlo.add %iterArg_1, %c_5 : tensor<i64>
    stablehlo.return %iterArg, %6, %4#0, %4#1, %5 : tensor<3x5xi32>, tensor<i64>, tensor<5xi32>, tensor<5xi32>, tensor<3xi64>
  }
  return %2#2, %2#3, %2#4 : tensor<5xi32>, tensor<5xi32>, tensor<3xi64>
}
func.func private @scan.dynamic_index_in_dim(%arg0: tensor<3x5xi32>, %arg1: tensor<i64>) -> tensor<5xi32> {
  %c = stablehlo.constant dense<0> : tensor<i64>
  %0 = stablehlo.dynamic_slice %arg0, %arg1, %c, sizes = [1, 5] : (tensor<3x5xi32>, tensor<i64>, tensor<i64>) -> tensor<1x5xi32>
  %1 = stablehlo.reshape %0 : (tensor<1x5xi32>) -> tensor<5xi32>
  return %1 : tensor<5xi32>
}
func.func private @scan.closed_call(%arg0: tensor<5xi32>, %arg1: tensor<5xi32>, %arg2: tensor<5xi32>) -> (tensor<5xi32>, tensor<5xi32>, tensor<i64>) {
  %0 = stablehlo.add %arg0, %arg2 : tensor<5xi32>
  %1 = stablehlo.convert %arg0 : (tensor<5xi32>) -> tensor<5xi64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %2 = stablehlo.reduce(%1 init: %c) applies stablehlo.add across dimensions = [0] : (tensor<5xi64>, tensor<i64>) -> tensor<i64>
  return %arg1, %0, %2 : tensor<5xi32>, tensor<5xi32>, tensor<i64>
}
func.func private @scan.dynamic_update_index_in_dim(%arg0: tensor<3xi64>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<3xi64> {
  %0 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<i64>) -> tensor<1xi64>
  %1 = stablehlo.dynamic_update_slice %arg0, %0, %arg2 : (tensor<3xi64>, tensor<1xi64>, tensor<i64>) -> tensor<3xi64>
  return %1 : tensor<3xi64>
}

func.func @while_loop(%arg0: tensor<6xi32>) -> (tensor<6xi32>) attributes {
  test.inputs = [dense<[1, 0, 2, 0, 0, 1]> : tensor<6xi32>],
  test.results = [dense<[27, 0, 26, 28, 0, 27]> : tensor<6xi32>]
} {
  %0 = stablehlo.while(%iterArg = %arg0) : tensor<6xi32>
  cond {
    %1 = stablehlo.convert %iterArg : (tensor<6xi32>) -> tensor<6xi64>
    %c = stablehlo.constant dense<0> : tensor<i64>
    %2 = stablehlo.reduce(%1 init: %c) applies stablehlo.add across dimensions = [0] : (tensor<6xi64>, tensor<i64>) -> tensor<i64>
    %c_0 = stablehlo.constant dense<100> : tensor<i64>
    %3 = stablehlo.compare LT, %2, %c_0, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %3 : tensor<i1>
  } do {
    %1 = stablehlo.reverse %iterArg, dims = [0] : tensor<6xi32>
    %c = stablehlo.constant dense<2> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i32>) -> tensor<6xi32>
    %3 = stablehlo.multiply %1, %2 : tensor<6xi32>
    %4 = stablehlo.add %3, %iterArg : tensor<6xi32>
    stablehlo.return %4 : tensor<6xi32>
  }
  return %0 : tensor<6xi32>
}

func.func @switch(%arg0: tensor<i32>, %arg1: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) attributes {
  test.inputs = [dense<0> : tensor<i32>, dense<[3, 4]> : tensor<2xi32>],
  test.results = [dense<[4, 5]> : tensor<2xi32>, dense<[6, 8]> : tensor<2xi32>, dense<[3, 4]> : tensor<2xi32>]
} {
  %c = stablehlo.constant dense<0> : tensor<i32>
  %0 = stablehlo.add %arg0, %c : tensor<i32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %c_1 = stablehlo.constant dense<2> : tensor<i32>
  %1 = stablehlo.clamp %c_0, %0, %c_1 : tensor<i32>
  %2 = "stablehlo.case"(%1) ({
    %c_8 = stablehlo.constant dense<1> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %10 = stablehlo.add %arg1, %9 : tensor<2xi32>
    stablehlo.return %10 : tensor<2xi32>
  }, {
    %c_8 = stablehlo.constant dense<2> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %10 = stablehlo.multiply %arg1, %9 : tensor<2xi32>
    stablehlo.return %10 : tensor<2xi32>
  }, {
    stablehlo.return %arg1 : tensor<2xi32>
  }) : (tensor<i32>) -> tensor<2xi32>
  %c_2 = stablehlo.constant dense<1> : tensor<i32>
  %3 = stablehlo.add %arg0, %c_2 : tensor<i32>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %c_4 = stablehlo.constant dense<2> : tensor<i32>
  %4 = stablehlo.clamp %c_3, %3, %c_4 : tensor<i32>
  %5 = "stablehlo.case"(%4) ({
    %c_8 = stablehlo.constant dense<1> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %10 = stablehlo.add %arg1, %9 : tensor<2xi32>
    stablehlo.return %10 : tensor<2xi32>
  }, {
    %c_8 = stablehlo.constant dense<2> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %10 = stablehlo.multiply %arg1, %9 : tensor<2xi32>
    stablehlo.return %10 : tensor<2xi32>
  }, {
    stablehlo.return %arg1 : tensor<2xi32>
  }) : (tensor<i32>) -> tensor<2xi32>
  %c_5 = stablehlo.constant dense<9> : tensor<i32>
  %6 = stablehlo.add %arg0, %c_5 : tensor<i32>
  %c_6 = stablehlo.constant dense<0> : tensor<i32>
  %c_7 = stablehlo.constant dense<2> : tensor<i32>
  %7 = stablehlo.clamp %c_6, %6, %c_7 : tensor<i32>
  %8 = "stablehlo.case"(%7) ({
    %c_8 = stablehlo.constant dense<1> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %10 = stablehlo.add %arg1, %9 : tensor<2xi32>
    stablehlo.return %10 : tensor<2xi32>
  }, {
    %c_8 = stablehlo.constant dense<2> : tensor<i32>
    %9 = stablehlo.broadcast_in_dim %c_8, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %10 = stablehlo.multiply %arg1, %9 : tensor<2xi32>
    stablehlo.return %10 : tensor<2xi32>
  }, {
    stablehlo.return %arg1 : tensor<2xi32>
  }) : (tensor<i32>) -> tensor<2xi32>
  return %2, %5, %8 : tensor<2xi32>, tensor<2xi32>, tensor<2xi32>
}

func.func @composite(%arg0: tensor<2xi32>) -> (tensor<2xi32>) attributes {
  test.inputs = [dense<[3, 4]> : tensor<2xi32>],
  test.results = [dense<[9, 16]> : tensor<2xi32>]
} {
  %0 = stablehlo.composite "test.square" %arg0 {decomposition = @composite.test.square} : (tensor<2xi32>) -> tensor<2xi32>
  %1 = stablehlo.optimization_barrier %0 : tensor<2xi32>
  return %1 : tensor<2xi32>
}
func.func private @composite.test.square(%arg0: tensor<2xi32>) -> tensor<2xi32> {
  %0 = stablehlo.multiply %arg0, %arg0 : tensor<2xi32>
  return %0 : tensor<2xi32>
}

func.func @tuples(%p: tensor<i1>, %x: tensor<2xi32>) -> tensor<2xi32> attributes {
  test.inputs = [dense<false> : tensor<i1>, dense<[3, 4]> : tensor<2xi32>],
  test.results = [dense<[-3, -4]> : tensor<2xi32>]
} {
  %pair = stablehlo.tuple %p, %x : tuple<tensor<i1>, tensor<2xi32>>
  %0 = "stablehlo.if"(%p) ({
    stablehlo.return %x : tensor<2xi32>
  }, {
    %y = stablehlo.get_tuple_element %pair[1] : (tuple<tensor<i1>, tensor<2xi32>>) -> tensor<2xi32>
    %z = stablehlo.negate %y : tensor<2xi32>
    stablehlo.return %z : tensor<2xi32>
  }) : (tensor<i1>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

func.func @counters(%arg0: tensor<i64>, %arg1: tensor<3xi64>) -> (tensor<i8>, tensor<4xi64>) attributes {
  test.inputs = [dense<6> : tensor<i64>, dense<[1, 20, 300]> : tensor<3xi64>],
  test.results = [dense<112> : tensor<i8>, dense<[-125, 147, 324, 299]> : tensor<4xi64>]
} {
  %c = stablehlo.constant dense<0> : tensor<i64>
  %0 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<4xi64>
  %c_0 = stablehlo.constant dense<-2> : tensor<i64>
  %c_1 = stablehlo.constant dense<-120> : tensor<i8>
  %1:5 = stablehlo.while(%iterArg = %arg1, %iterArg_2 = %c_0, %iterArg_3 = %arg0, %iterArg_4 = %c_1, %iterArg_5 = %0) : tensor<3xi64>, tensor<i64>, tensor<i64>, tensor<i8>, tensor<4xi64>
  cond {
    %2 = stablehlo.compare LT, %iterArg_2, %iterArg_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %2 : tensor<i1>
  } do {
    %c_6 = stablehlo.constant dense<1> : tensor<i64>
    %2 = stablehlo.add %iterArg_2, %c_6 : tensor<i64>
    %c_7 = stablehlo.constant dense<3> : tensor<i8>
    %3 = stablehlo.subtract %iterArg_4, %c_7 : tensor<i8>
    %c_8 = stablehlo.constant dense<3> : tensor<i64>
    %4 = func.call @counters.remainder(%iterArg_2, %c_8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %c_9 = stablehlo.constant dense<0> : tensor<i64>
    %5 = stablehlo.compare LT, %4, %c_9, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %6 = stablehlo.convert %4 : tensor<i64>
    %c_10 = stablehlo.constant dense<3> : tensor<i64>
    %7 = stablehlo.add %6, %c_10 : tensor<i64>
    %8 = stablehlo.select %5, %7, %4 : tensor<i1>, tensor<i64>
    %9 = stablehlo.dynamic_slice %iterArg, %8, sizes = [1] : (tensor<3xi64>, tensor<i64>) -> tensor<1xi64>
    %10 = stablehlo.reshape %9 : (tensor<1xi64>) -> tensor<i64>
    %11 = stablehlo.convert %iterArg_4 : (tensor<i8>) -> tensor<i64>
    %12 = stablehlo.add %11, %10 : tensor<i64>
    %c_11 = stablehlo.constant dense<2> : tensor<i64>
    %13 = func.call @counters.floor_divide(%iterArg_2, %c_11) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %14 = stablehlo.convert %13 : tensor<i64>
    %15 = stablehlo.add %12, %14 : tensor<i64>
    %c_12 = stablehlo.constant dense<0> : tensor<i64>
    %16 = stablehlo.compare LT, %iterArg_2, %c_12, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %c_13 = stablehlo.constant dense<4> : tensor<i64>
    %17 = stablehlo.add %iterArg_2, %c_13 : tensor<i64>
    %18 = stablehlo.select %16, %17, %iterArg_2 : tensor<i1>, tensor<i64>
    %19 = stablehlo.convert %18 : (tensor<i64>) -> tensor<i32>
    %20 = stablehlo.broadcast_in_dim %19, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %21 = "stablehlo.scatter"(%iterArg_5, %20, %15) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
      %22 = stablehlo.add %arg2, %arg3 : tensor<i64>
      stablehlo.return %22 : tensor<i64>
    }) : (tensor<4xi64>, tensor<1xi32>, tensor<i64>) -> tensor<4xi64>
    stablehlo.return %iterArg, %2, %iterArg_3, %3, %21 : tensor<3xi64>, tensor<i64>, tensor<i64>, tensor<i8>, tensor<4xi64>
  }
  return %1#3, %1#4 : tensor<i8>, tensor<4xi64>
}
func.func private @counters.remainder(%arg0: tensor<i64>, %arg1: tensor<i64>) -> tensor<i64> {
  %c = stablehlo.constant dense<0> : tensor<i64>
  %0 = stablehlo.compare EQ, %arg1, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<1> : tensor<i64>
  %1 = call @counters._where(%0, %c_0, %arg1) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
  %2 = stablehlo.remainder %arg0, %1 : tensor<i64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %3 = stablehlo.compare NE, %2, %c_1, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %4 = stablehlo.compare LT, %2, %c_2, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.compare LT, %1, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %6 = stablehlo.compare NE, %4, %5, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %7 = stablehlo.and %6, %3 : tensor<i1>
  %8 = stablehlo.add %2, %1 : tensor<i64>
  %9 = stablehlo.select %7, %8, %2 : tensor<i1>, tensor<i64>
  return %9 : tensor<i64>
}
func.func private @counters._where(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i64>
  return %0 : tensor<i64>
}
func.func private @counters.floor_divide(%arg0: tensor<i64>, %arg1: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.divide %arg0, %arg1 : tensor<i64>
  %1 = stablehlo.sign %arg0 : tensor<i64>
  %2 = stablehlo.sign %arg1 : tensor<i64>
  %3 = stablehlo.compare NE, %1, %2, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %4 = stablehlo.remainder %arg0, %arg1 : tensor<i64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.compare NE, %4, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<false> : tensor<i1>
  %6 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i1>) -> tensor<i1>
  %7 = stablehlo.compare NE, %3, %6, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %8 = stablehlo.convert %7 : tensor<i1>
  %c_1 = stablehlo.constant dense<false> : tensor<i1>
  %9 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i1>) -> tensor<i1>
  %10 = stablehlo.compare NE, %5, %9, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %11 = stablehlo.convert %10 : tensor<i1>
  %12 = stablehlo.and %8, %11 : tensor<i1>
  %c_2 = stablehlo.constant dense<1> : tensor<i64>
  %13 = stablehlo.subtract %0, %c_2 : tensor<i64>
  %14 = call @counters._where_0(%12, %13, %0) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
  return %14 : tensor<i64>
}
func.func private @counters._where_0(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i64>
  return %0 : tensor<i64>
}

func.func @no_trips(%arg0: tensor<i32>, %arg1: tensor<2xi32>) -> (tensor<i32>, tensor<2xi32>) attributes {
  test.inputs = [dense<-2147483648> : tensor<i32>, dense<[1, 2]> : tensor<2xi32>],
  test.results = [dense<5> : tensor<i32>, dense<[1, 2]> : tensor<2xi32>]
} {
  %c = stablehlo.constant dense<5> : tensor<i32>
  %0:3 = stablehlo.while(%iterArg = %arg0, %iterArg_0 = %c, %iterArg_1 = %arg1) : tensor<i32>, tensor<i32>, tensor<2xi32>
  cond {
    %1 = stablehlo.compare LT, %iterArg_0, %iterArg, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    %c_2 = stablehlo.constant dense<1> : tensor<i32>
    %1 = stablehlo.add %iterArg_0, %c_2 : tensor<i32>
    %c_3 = stablehlo.constant dense<2> : tensor<i32>
    %2 = stablehlo.broadcast_in_dim %c_3, dims = [] : (tensor<i32>) -> tensor<2xi32>
    %3 = stablehlo.multiply %iterArg_1, %2 : tensor<2xi32>
    stablehlo.return %iterArg, %1, %3 : tensor<i32>, tensor<i32>, tensor<2xi32>
  }
  return %0#1, %0#2 : tensor<i32>, tensor<2xi32>
}

func.func @batched_steps(%arg0: tensor<i64>) -> (tensor<3x3xi64>, tensor<i64>) attributes {
  test.inputs = [dense<4> : tensor<i64>],
  test.results = [dense<[[6, 74, 25], [11, 18, 60], [3, 53, 4]]> : tensor<3x3xi64>, dense<32216652> : tensor<i64>]
} {
  %0 = stablehlo.iota dim = 0 : tensor<16200xi64>
  %1 = stablehlo.reshape %0 : (tensor<16200xi64>) -> tensor<3x600x9xi64>
  %2 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<i64>) -> tensor<3x600x9xi64>
  %3 = stablehlo.add %1, %2 : tensor<3x600x9xi64>
  %c = stablehlo.constant dense<13> : tensor<i64>
  %4 = call @batched_steps.remainder(%3, %c) : (tensor<3x600x9xi64>, tensor<i64>) -> tensor<3x600x9xi64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i64>) -> tensor<3x599xi64>
  %c_1 = stablehlo.constant dense<1> : tensor<i64>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %6:4 = stablehlo.while(%iterArg = %c_2, %iterArg_4 = %c_1, %iterArg_5 = %4, %iterArg_6 = %5) : tensor<i64>, tensor<i64>, tensor<3x600x9xi64>, tensor<3x599xi64>
  cond {
    %c_7 = stablehlo.constant dense<2> : tensor<i64>
    %14 = stablehlo.compare LT, %iterArg, %c_7, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %14 : tensor<i1>
  } do {
    %14:3 = func.call @batched_steps.closed_call(%iterArg_4, %iterArg_5, %iterArg_6) : (tensor<i64>, tensor<3x600x9xi64>, tensor<3x599xi64>) -> (tensor<i64>, tensor<3x600x9xi64>, tensor<3x599xi64>)
    %c_7 = stablehlo.constant dense<1> : tensor<i64>
    %15 = stablehlo.add %iterArg, %c_7 : tensor<i64>
    stablehlo.return %15, %14#0, %14#1, %14#2 : tensor<i64>, tensor<i64>, tensor<3x600x9xi64>, tensor<3x599xi64>
  }
  %7 = stablehlo.slice %6#2 [0:3, 0:600:200, 2:3] : (tensor<3x600x9xi64>) -> tensor<3x3x1xi64>
  %8 = stablehlo.reshape %7 : (tensor<3x3x1xi64>) -> tensor<3x3xi64>
  %9 = stablehlo.iota dim = 0 : tensor<599xi64>
  %10 = stablehlo.broadcast_in_dim %9, dims = [1] : (tensor<599xi64>) -> tensor<1x599xi64>
  %11 = stablehlo.broadcast_in_dim %10, dims = [0, 1] : (tensor<1x599xi64>) -> tensor<3x599xi64>
  %12 = stablehlo.multiply %6#3, %11 : tensor<3x599xi64>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %13 = stablehlo.reduce(%12 init: %c_3) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x599xi64>, tensor<i64>) -> tensor<i64>
  return %8, %13 : tensor<3x3xi64>, tensor<i64>
}
func.func private @batched_steps.remainder(%arg0: tensor<3x600x9xi64>, %arg1: tensor<i64>) -> tensor<3x600x9xi64> {
  %0 = stablehlo.convert %arg1 : tensor<i64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<1> : tensor<i64>
  %2 = call @batched_steps._where(%1, %c_0, %0) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
  %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<3x600x9xi64>
  %4 = stablehlo.remainder %arg0, %3 : tensor<3x600x9xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<3x600x9xi64>
  %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<3x600x9xi64>, tensor<3x600x9xi64>) -> tensor<3x600x9xi1>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i64>) -> tensor<3x600x9xi64>
  %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<3x600x9xi64>, tensor<3x600x9xi64>) -> tensor<3x600x9xi1>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<3x600x9xi1>
  %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<3x600x9xi1>, tensor<3x600x9xi1>) -> tensor<3x600x9xi1>
  %12 = stablehlo.and %11, %6 : tensor<3x600x9xi1>
  %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<3x600x9xi64>
  %14 = stablehlo.add %4, %13 : tensor<3x600x9xi64>
  %15 = stablehlo.select %12, %14, %4 : tensor<3x600x9xi1>, tensor<3x600x9xi64>
  return %15 : tensor<3x600x9xi64>
}
func.func private @batched_steps._where(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i64>
  return %0 : tensor<i64>
}
func.func private @batched_steps.closed_call(%arg0: tensor<i64>, %arg1: tensor<3x600x9xi64>, %arg2: tensor<3x599xi64>) -> (tensor<i64>, tensor<3x600x9xi64>, tensor<3x599xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg0, %c : tensor<i64>
  %1 = stablehlo.convert %arg0 : (tensor<i64>) -> tensor<i32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %c_1 = stablehlo.constant dense<0> : tensor<i32>
  %2 = stablehlo.compare LT, %c_0, %c_1, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %c_3 = stablehlo.constant dense<3> : tensor<i32>
  %3 = stablehlo.add %c_2, %c_3 : tensor<i32>
  %c_4 = stablehlo.constant dense<0> : tensor<i32>
  %4 = stablehlo.select %2, %3, %c_4 : tensor<i1>, tensor<i32>
  %c_5 = stablehlo.constant dense<1> : tensor<i32>
  %c_6 = stablehlo.constant dense<0> : tensor<i32>
  %5 = stablehlo.compare LT, %c_5, %c_6, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_7 = stablehlo.constant dense<1> : tensor<i32>
  %c_8 = stablehlo.constant dense<600> : tensor<i32>
  %6 = stablehlo.add %c_7, %c_8 : tensor<i32>
  %c_9 = stablehlo.constant dense<1> : tensor<i32>
  %7 = stablehlo.select %5, %6, %c_9 : tensor<i1>, tensor<i32>
  %c_10 = stablehlo.constant dense<0> : tensor<i32>
  %8 = stablehlo.compare LT, %1, %c_10, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_11 = stablehlo.constant dense<9> : tensor<i32>
  %9 = stablehlo.add %1, %c_11 : tensor<i32>
  %10 = stablehlo.select %8, %9, %1 : tensor<i1>, tensor<i32>
  %11 = stablehlo.dynamic_slice %arg1, %4, %7, %10, sizes = [3, 599, 1] : (tensor<3x600x9xi64>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x599x1xi64>
  %12 = stablehlo.reshape %11 : (tensor<3x599x1xi64>) -> tensor<3x599xi64>
  %c_12 = stablehlo.constant dense<1> : tensor<i64>
  %13 = stablehlo.subtract %arg0, %c_12 : tensor<i64>
  %14 = stablehlo.convert %13 : (tensor<i64>) -> tensor<i32>
  %c_13 = stablehlo.constant dense<0> : tensor<i32>
  %c_14 = stablehlo.constant dense<0> : tensor<i32>
  %15 = stablehlo.compare LT, %c_13, %c_14, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_15 = stablehlo.constant dense<0> : tensor<i32>
  %c_16 = stablehlo.constant dense<3> : tensor<i32>
  %16 = stablehlo.add %c_15, %c_16 : tensor<i32>
  %c_17 = stablehlo.constant dense<0> : tensor<i32>
  %17 = stablehlo.select %15, %16, %c_17 : tensor<i1>, tensor<i32>
  %c_18 = stablehlo.constant dense<1> : tensor<i32>
  %c_19 = stablehlo.constant dense<0> : tensor<i32>
  %18 = stablehlo.compare LT, %c_18, %c_19, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_20 = stablehlo.constant dense<1> : tensor<i32>
  %c_21 = stablehlo.constant dense<600> : tensor<i32>
  %19 = stablehlo.add %c_20, %c_21 : tensor<i32>
  %c_22 = stablehlo.constant dense<1> : tensor<i32>
  %20 = stablehlo.select %18, %19, %c_22 : tensor<i1>, tensor<i32>
  %c_23 = stablehlo.constant dense<0> : tensor<i32>
  %21 = stablehlo.compare LT, %14, %c_23, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_24 = stablehlo.constant dense<9> : tensor<i32>
  %22 = stablehlo.add %14, %c_24 : tensor<i32>
  %23 = stablehlo.select %21, %22, %14 : tensor<i1>, tensor<i32>
  %24 = stablehlo.dynamic_slice %arg1, %17, %20, %23, sizes = [3, 599, 1] : (tensor<3x600x9xi64>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x599x1xi64>
  %25 = stablehlo.reshape %24 : (tensor<3x599x1xi64>) -> tensor<3x599xi64>
  %c_25 = stablehlo.constant dense<2> : tensor<i64>
  %26 = stablehlo.broadcast_in_dim %c_25, dims = [] : (tensor<i64>) -> tensor<3x599xi64>
  %27 = stablehlo.multiply %26, %25 : tensor<3x599xi64>
  %28 = stablehlo.add %12, %27 : tensor<3x599xi64>
  %c_26 = stablehlo.constant dense<0> : tensor<i64>
  %29 = stablehlo.compare LT, %arg0, %c_26, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_27 = stablehlo.constant dense<9> : tensor<i64>
  %30 = stablehlo.add %arg0, %c_27 : tensor<i64>
  %31 = stablehlo.select %29, %30, %arg0 : tensor<i1>, tensor<i64>
  %32 = stablehlo.convert %31 : (tensor<i64>) -> tensor<i32>
  %c_28 = stablehlo.constant dense<1> : tensor<i32>
  %33 = stablehlo.broadcast_in_dim %c_28, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %34 = stablehlo.broadcast_in_dim %32, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %35 = stablehlo.concatenate %33, %34, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  %36 = "stablehlo.scatter"(%arg1, %35, %28) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1], inserted_window_dims = [2], scatter_dims_to_operand_dims = [1, 2]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>):
    stablehlo.return %arg4 : tensor<i64>
  }) : (tensor<3x600x9xi64>, tensor<2xi32>, tensor<3x599xi64>) -> tensor<3x600x9xi64>
  %37 = stablehlo.convert %arg0 : (tensor<i64>) -> tensor<i32>
  %c_29 = stablehlo.constant dense<0> : tensor<i32>
  %c_30 = stablehlo.constant dense<0> : tensor<i32>
  %38 = stablehlo.compare LT, %c_29, %c_30, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_31 = stablehlo.constant dense<0> : tensor<i32>
  %c_32 = stablehlo.constant dense<3> : tensor<i32>
  %39 = stablehlo.add %c_31, %c_32 : tensor<i32>
  %c_33 = stablehlo.constant dense<0> : tensor<i32>
  %40 = stablehlo.select %38, %39, %c_33 : tensor<i1>, tensor<i32>
  %c_34 = stablehlo.constant dense<1> : tensor<i32>
  %c_35 = stablehlo.constant dense<0> : tensor<i32>
  %41 = stablehlo.compare LT, %c_34, %c_35, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_36 = stablehlo.constant dense<1> : tensor<i32>
  %c_37 = stablehlo.constant dense<600> : tensor<i32>
  %42 = stablehlo.add %c_36, %c_37 : tensor<i32>
  %c_38 = stablehlo.constant dense<1> : tensor<i32>
  %43 = stablehlo.select %41, %42, %c_38 : tensor<i1>, tensor<i32>
  %c_39 = stablehlo.constant dense<0> : tensor<i32>
  %44 = stablehlo.compare LT, %37, %c_39, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_40 = stablehlo.constant dense<9> : tensor<i32>
  %45 = stablehlo.add %37, %c_40 : tensor<i32>
  %46 = stablehlo.select %44, %45, %37 : tensor<i1>, tensor<i32>
  %47 = stablehlo.dynamic_slice %36, %40, %43, %46, sizes = [3, 599, 1] : (tensor<3x600x9xi64>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x599x1xi64>
  %48 = stablehlo.reshape %47 : (tensor<3x599x1xi64>) -> tensor<3x599xi64>
  %49 = stablehlo.add %arg2, %48 : tensor<3x599xi64>
  return %0, %36, %49 : tensor<i64>, tensor<3x600x9xi64>, tensor<3x599xi64>
}

func.func @coupled_steps(%arg0: tensor<i64>) -> (tensor<5xi64>, tensor<i64>) attributes {
  test.inputs = [dense<4> : tensor<i64>],
  test.results = [dense<[4, 13, 40, 28, 16]> : tensor<5xi64>, dense<300005117> : tensor<i64>]
} {
  %0 = stablehlo.iota dim = 0 : tensor<5000xi64>
  %1 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<i64>) -> tensor<5000xi64>
  %2 = stablehlo.add %0, %1 : tensor<5000xi64>
  %c = stablehlo.constant dense<13> : tensor<i64>
  %3 = call @coupled_steps.remainder(%2, %c) : (tensor<5000xi64>, tensor<i64>) -> tensor<5000xi64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %4:3 = stablehlo.while(%iterArg = %c_1, %iterArg_3 = %c_0, %iterArg_4 = %3) : tensor<i64>, tensor<i64>, tensor<5000xi64>
  cond {
    %c_5 = stablehlo.constant dense<2> : tensor<i64>
    %9 = stablehlo.compare LT, %iterArg, %c_5, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %9 : tensor<i1>
  } do {
    %9:2 = func.call @coupled_steps.closed_call(%iterArg_3, %iterArg_4) : (tensor<i64>, tensor<5000xi64>) -> (tensor<i64>, tensor<5000xi64>)
    %c_5 = stablehlo.constant dense<1> : tensor<i64>
    %10 = stablehlo.add %iterArg, %c_5 : tensor<i64>
    stablehlo.return %10, %9#0, %9#1 : tensor<i64>, tensor<i64>, tensor<5000xi64>
  }
  %5 = stablehlo.slice %4#2 [0:5000:1024] : (tensor<5000xi64>) -> tensor<5xi64>
  %6 = stablehlo.iota dim = 0 : tensor<5000xi64>
  %7 = stablehlo.multiply %4#2, %6 : tensor<5000xi64>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %8 = stablehlo.reduce(%7 init: %c_2) applies stablehlo.add across dimensions = [0] : (tensor<5000xi64>, tensor<i64>) -> tensor<i64>
  return %5, %8 : tensor<5xi64>, tensor<i64>
}
func.func private @coupled_steps.remainder(%arg0: tensor<5000xi64>, %arg1: tensor<i64>) -> tensor<5000xi64> {
  %0 = stablehlo.convert %arg1 : tensor<i64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<1> : tensor<i64>
  %2 = call @coupled_steps._where(%1, %c_0, %0) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
  %3 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<5000xi64>
  %4 = stablehlo.remainder %arg0, %3 : tensor<5000xi64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.broadcast_in_dim %c_1, dims = [] : (tensor<i64>) -> tensor<5000xi64>
  %6 = stablehlo.compare NE, %4, %5, SIGNED : (tensor<5000xi64>, tensor<5000xi64>) -> tensor<5000xi1>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i64>) -> tensor<5000xi64>
  %8 = stablehlo.compare LT, %4, %7, SIGNED : (tensor<5000xi64>, tensor<5000xi64>) -> tensor<5000xi1>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %9 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %10 = stablehlo.broadcast_in_dim %9, dims = [] : (tensor<i1>) -> tensor<5000xi1>
  %11 = stablehlo.compare NE, %8, %10, UNSIGNED : (tensor<5000xi1>, tensor<5000xi1>) -> tensor<5000xi1>
  %12 = stablehlo.and %11, %6 : tensor<5000xi1>
  %13 = stablehlo.broadcast_in_dim %2, dims = [] : (tensor<i64>) -> tensor<5000xi64>
  %14 = stablehlo.add %4, %13 : tensor<5000xi64>
  %15 = stablehlo.select %12, %14, %4 : tensor<5000xi1>, tensor<5000xi64>
  return %15 : tensor<5000xi64>
}
func.func private @coupled_steps._where(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i64>
  return %0 : tensor<i64>
}
func.func private @coupled_steps.closed_call(%arg0: tensor<i64>, %arg1: tensor<5000xi64>) -> (tensor<i64>, tensor<5000xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg0, %c : tensor<i64>
  %1 = stablehlo.slice %arg1 [0:4999] : (tensor<5000xi64>) -> tensor<4999xi64>
  %c_0 = stablehlo.constant dense<1> : tensor<i32>
  %2 = stablehlo.broadcast_in_dim %c_0, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %3 = "stablehlo.scatter"(%arg1, %2, %1) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
    %4 = stablehlo.add %arg2, %arg3 : tensor<i64>
    stablehlo.return %4 : tensor<i64>
  }) : (tensor<5000xi64>, tensor<1xi32>, tensor<4999xi64>) -> tensor<5000xi64>
  return %0, %3 : tensor<i64>, tensor<5000xi64>
}

sdy.mesh @empty_mesh = <[]> {stablehlo.mesh = {axes = []}}

func.func @sharded(%key: tensor<2xui32>) -> tensor<2xui32> attributes {
  test.inputs = [dense<[7, 9]> : tensor<2xui32>],
  test.results = [dense<[7, 9]> : tensor<2xui32>]
} {
  %0 = sdy.sharding_constraint %key <@empty_mesh, [{}]> : tensor<2xui32>
  return %0 : tensor<2xui32>
}

func.func @guarded_updates(%arg0: tensor<i64>) -> (tensor<10x2xi64>) attributes {
  test.inputs = [dense<0> : tensor<i64>],
  test.results = [
    dense<[[0, 9], [10, 19], [20, 29], [7, 39], [40, 49], [50, 59], [7, 69], [70, 79], [80, 89], [7, 99]]> : tensor<10x2xi64>
  ]
} {
  %0 = stablehlo.iota dim = 0 : tensor<100xi64>
  %1 = stablehlo.reshape %0 : (tensor<100xi64>) -> tensor<10x10xi64>
  %2 = stablehlo.broadcast_in_dim %arg0, dims = [] : (tensor<i64>) -> tensor<10x10xi64>
  %3 = stablehlo.add %1, %2 : tensor<10x10xi64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %4:3 = stablehlo.while(%iterArg = %c_0, %iterArg_1 = %c, %iterArg_2 = %3) : tensor<i64>, tensor<i64>, tensor<10x10xi64>
  cond {
    %c_3 = stablehlo.constant dense<9> : tensor<i64>
    %6 = stablehlo.compare LT, %iterArg, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %6 : tensor<i1>
  } do {
    %6:2 = func.call @guarded_updates.closed_call(%iterArg_1, %iterArg_2) : (tensor<i64>, tensor<10x10xi64>) -> (tensor<i64>, tensor<10x10xi64>)
    %c_3 = stablehlo.constant dense<1> : tensor<i64>
    %7 = stablehlo.add %iterArg, %c_3 : tensor<i64>
    stablehlo.return %7, %6#0, %6#1 : tensor<i64>, tensor<i64>, tensor<10x10xi64>
  }
  %5 = stablehlo.slice %4#2 [0:10, 0:10:9] : (tensor<10x10xi64>) -> tensor<10x2xi64>
  return %5 : tensor<10x2xi64>
}
func.func private @guarded_updates.closed_call(%arg0: tensor<i64>, %arg1: tensor<10x10xi64>) -> (tensor<i64>, tensor<10x10xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg0, %c : tensor<i64>
  %1 = stablehlo.convert %arg0 : (tensor<i64>) -> tensor<i32>
  %c_0 = stablehlo.constant dense<0> : tensor<i32>
  %2 = stablehlo.compare LT, %1, %c_0, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_1 = stablehlo.constant dense<10> : tensor<i32>
  %3 = stablehlo.add %1, %c_1 : tensor<i32>
  %4 = stablehlo.select %2, %3, %1 : tensor<i1>, tensor<i32>
  %c_2 = stablehlo.constant dense<0> : tensor<i32>
  %c_3 = stablehlo.constant dense<0> : tensor<i32>
  %5 = stablehlo.compare LT, %c_2, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %c_4 = stablehlo.constant dense<0> : tensor<i32>
  %c_5 = stablehlo.constant dense<10> : tensor<i32>
  %6 = stablehlo.add %c_4, %c_5 : tensor<i32>
  %c_6 = stablehlo.constant dense<0> : tensor<i32>
  %7 = stablehlo.select %5, %6, %c_6 : tensor<i1>, tensor<i32>
  %8 = stablehlo.dynamic_slice %arg1, %4, %7, sizes = [1, 1] : (tensor<10x10xi64>, tensor<i32>, tensor<i32>) -> tensor<1x1xi64>
  %9 = stablehlo.reshape %8 : (tensor<1x1xi64>) -> tensor<i64>
  %c_7 = stablehlo.constant dense<3> : tensor<i64>
  %10 = call @guarded_updates.remainder(%9, %c_7) : (tensor<i64>, tensor<i64>) -> tensor<i64>
  %11 = stablehlo.convert %10 : (tensor<i64>) -> tensor<i32>
  %c_8 = stablehlo.constant dense<0> : tensor<i32>
  %c_9 = stablehlo.constant dense<2> : tensor<i32>
  %12 = stablehlo.clamp %c_8, %11, %c_9 : tensor<i32>
  %13 = "stablehlo.case"(%12) ({
    %c_10 = stablehlo.constant dense<1> : tensor<i64>
    %14 = stablehlo.add %arg0, %c_10 : tensor<i64>
    %c_11 = stablehlo.constant dense<0> : tensor<i64>
    %15 = stablehlo.compare LT, %14, %c_11, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %c_12 = stablehlo.constant dense<10> : tensor<i64>
    %16 = stablehlo.add %14, %c_12 : tensor<i64>
    %17 = stablehlo.select %15, %16, %14 : tensor<i1>, tensor<i64>
    %18 = stablehlo.convert %17 : (tensor<i64>) -> tensor<i32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %20 = stablehlo.convert %arg0 : tensor<i64>
    %21 = stablehlo.broadcast_in_dim %20, dims = [] : (tensor<i64>) -> tensor<10xi64>
    %22 = "stablehlo.scatter"(%arg1, %19, %21) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
      %23 = stablehlo.add %arg2, %arg3 : tensor<i64>
      stablehlo.return %23 : tensor<i64>
    }) : (tensor<10x10xi64>, tensor<1xi32>, tensor<10xi64>) -> tensor<10x10xi64>
    stablehlo.return %22 : tensor<10x10xi64>
  }, {
    stablehlo.return %arg1 : tensor<10x10xi64>
  }, {
    %c_10 = stablehlo.constant dense<1> : tensor<i64>
    %14 = stablehlo.add %arg0, %c_10 : tensor<i64>
    %c_11 = stablehlo.constant dense<0> : tensor<i64>
    %15 = stablehlo.compare LT, %14, %c_11, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %c_12 = stablehlo.constant dense<10> : tensor<i64>
    %16 = stablehlo.add %14, %c_12 : tensor<i64>
    %17 = stablehlo.select %15, %16, %14 : tensor<i1>, tensor<i64>
    %18 = stablehlo.convert %17 : (tensor<i64>) -> tensor<i32>
    %19 = stablehlo.broadcast_in_dim %18, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %c_13 = stablehlo.constant dense<0> : tensor<i32>
    %20 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %21 = stablehlo.concatenate %19, %20, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %c_14 = stablehlo.constant dense<7> : tensor<i64>
    %22 = "stablehlo.scatter"(%arg1, %21, %c_14) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
      stablehlo.return %arg3 : tensor<i64>
    }) : (tensor<10x10xi64>, tensor<2xi32>, tensor<i64>) -> tensor<10x10xi64>
    stablehlo.return %22 : tensor<10x10xi64>
  }) : (tensor<i32>) -> tensor<10x10xi64>
  return %0, %13 : tensor<i64>, tensor<10x10xi64>
}
func.func private @guarded_updates.remainder(%arg0: tensor<i64>, %arg1: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.convert %arg1 : tensor<i64>
  %c = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare EQ, %0, %c, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_0 = stablehlo.constant dense<1> : tensor<i64>
  %2 = call @guarded_updates._where(%1, %c_0, %0) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
  %3 = stablehlo.remainder %arg0, %2 : tensor<i64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %4 = stablehlo.compare NE, %3, %c_1, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_2 = stablehlo.constant dense<0> : tensor<i64>
  %5 = stablehlo.compare LT, %3, %c_2, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %6 = stablehlo.compare LT, %2, %c_3, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %7 = stablehlo.compare NE, %5, %6, UNSIGNED : (tensor<i1>, tensor<i1>) -> tensor<i1>
  %8 = stablehlo.and %7, %4 : tensor<i1>
  %9 = stablehlo.add %3, %2 : tensor<i64>
  %10 = stablehlo.select %8, %9, %3 : tensor<i1>, tensor<i64>
  return %10 : tensor<i64>
}
func.func private @guarded_updates._where(%arg0: tensor<i1>, %arg1: tensor<i64>, %arg2: tensor<i64>) -> tensor<i64> {
  %0 = stablehlo.select %arg0, %arg1, %arg2 : tensor<i1>, tensor<i64>
  return %0 : tensor<i64>
}

func.func @old_values_outlive_a_branch(%arg0: tensor<i64>, %arg1: tensor<2xi1>) -> (tensor<5xi64>, tensor<5xi64>, tensor<i64>, tensor<5xi64>, tensor<5xi64>, tensor<5xi64>, tensor<5xi64>, tensor<i64>, tensor<5xi64>, tensor<5xi64>) attributes {
  test.inputs = [dense<5> : tensor<i64>, dense<[true, false]> : tensor<2xi1>],
  test.results = [
    dense<[5, 7, 4, 6, 8]> : tensor<5xi64>,
    dense<[5, 6, 2, -1, 4]> : tensor<5xi64>,
    dense<3> : tensor<i64>,
    dense<[5, 6, 2, 3, 4]> : tensor<5xi64>,
    dense<[5, 7, 4, 6, 8]> : tensor<5xi64>,
    dense<[6, 7, 2, 11, 4]> : tensor<5xi64>,
    dense<[6, 8, 4, 6, 8]> : tensor<5xi64>,
    dense<4> : tensor<i64>,
    dense<[6, 7, 2, 3, 4]> : tensor<5xi64>,
    dense<[6, 8, 4, 6, 8]> : tensor<5xi64>
  ]
} {
  %0 = stablehlo.slice %arg1 [0:1] : (tensor<2xi1>) -> tensor<1xi1>
  %1 = stablehlo.reshape %0 : (tensor<1xi1>) -> tensor<i1>
  %2 = stablehlo.iota dim = 0 : tensor<70xi64>
  %c = stablehlo.constant dense<1> : tensor<i64>
  %3 = stablehlo.broadcast_in_dim %c, dims = [] : (tensor<i64>) -> tensor<70xi64>
  %4 = stablehlo.multiply %2, %3 : tensor<70xi64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %c_1 = stablehlo.constant dense<0> : tensor<i64>
  %5:4 = stablehlo.while(%iterArg = %arg0, %iterArg_12 = %c_1, %iterArg_13 = %c_0, %iterArg_14 = %4) : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  cond {
    %c_15 = stablehlo.constant dense<2> : tensor<i64>
    %33 = stablehlo.compare LT, %iterArg_12, %c_15, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %33 : tensor<i1>
  } do {
    %33:2 = func.call @old_values_outlive_a_branch.closed_call(%iterArg, %iterArg_13, %iterArg_14) : (tensor<i64>, tensor<i64>, tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>)
    %c_15 = stablehlo.constant dense<1> : tensor<i64>
    %34 = stablehlo.add %iterArg_12, %c_15 : tensor<i64>
    stablehlo.return %iterArg, %34, %33#0, %33#1 : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  }
  %6 = stablehlo.iota dim = 0 : tensor<70xi64>
  %c_2 = stablehlo.constant dense<2> : tensor<i64>
  %7 = stablehlo.broadcast_in_dim %c_2, dims = [] : (tensor<i64>) -> tensor<70xi64>
  %8 = stablehlo.multiply %6, %7 : tensor<70xi64>
  %c_3 = stablehlo.constant dense<0> : tensor<i64>
  %c_4 = stablehlo.constant dense<0> : tensor<i64>
  %9:4 = stablehlo.while(%iterArg = %arg0, %iterArg_12 = %c_4, %iterArg_13 = %c_3, %iterArg_14 = %8) : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  cond {
    %c_15 = stablehlo.constant dense<2> : tensor<i64>
    %33 = stablehlo.compare LT, %iterArg_12, %c_15, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %33 : tensor<i1>
  } do {
    %33:2 = func.call @old_values_outlive_a_branch.closed_call_0(%iterArg, %iterArg_13, %iterArg_14) : (tensor<i64>, tensor<i64>, tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>)
    %c_15 = stablehlo.constant dense<1> : tensor<i64>
    %34 = stablehlo.add %iterArg_12, %c_15 : tensor<i64>
    stablehlo.return %iterArg, %34, %33#0, %33#1 : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  }
  %10 = stablehlo.convert %1 : (tensor<i1>) -> tensor<i32>
  %11:3 = "stablehlo.case"(%10) ({
    %33 = stablehlo.slice %9#3 [4:5] : (tensor<70xi64>) -> tensor<1xi64>
    %34 = stablehlo.reshape %33 : (tensor<1xi64>) -> tensor<i64>
    %c_12 = stablehlo.constant dense<3> : tensor<i32>
    %35 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %36 = "stablehlo.scatter"(%5#3, %35, %34) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
      %39 = stablehlo.add %arg2, %arg3 : tensor<i64>
      stablehlo.return %39 : tensor<i64>
    }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
    %37 = stablehlo.slice %5#3 [4:5] : (tensor<70xi64>) -> tensor<1xi64>
    %38 = stablehlo.reshape %37 : (tensor<1xi64>) -> tensor<i64>
    stablehlo.return %36, %9#3, %38 : tensor<70xi64>, tensor<70xi64>, tensor<i64>
  }, {
    %c_12 = stablehlo.constant dense<3> : tensor<i32>
    %33 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %c_13 = stablehlo.constant dense<-1> : tensor<i64>
    %34 = "stablehlo.scatter"(%5#3, %33, %c_13) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
      stablehlo.return %arg3 : tensor<i64>
    }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
    %35 = stablehlo.slice %5#3 [3:4] : (tensor<70xi64>) -> tensor<1xi64>
    %36 = stablehlo.reshape %35 : (tensor<1xi64>) -> tensor<i64>
    stablehlo.return %9#3, %34, %36 : tensor<70xi64>, tensor<70xi64>, tensor<i64>
  }) : (tensor<i32>) -> (tensor<70xi64>, tensor<70xi64>, tensor<i64>)
  %12 = stablehlo.slice %11#0 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  %13 = stablehlo.slice %11#1 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  %14 = stablehlo.slice %5#3 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  %15 = stablehlo.slice %9#3 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  %c_5 = stablehlo.constant dense<1> : tensor<i64>
  %16 = stablehlo.add %arg0, %c_5 : tensor<i64>
  %17 = stablehlo.slice %arg1 [1:2] : (tensor<2xi1>) -> tensor<1xi1>
  %18 = stablehlo.reshape %17 : (tensor<1xi1>) -> tensor<i1>
  %19 = stablehlo.iota dim = 0 : tensor<70xi64>
  %c_6 = stablehlo.constant dense<1> : tensor<i64>
  %20 = stablehlo.broadcast_in_dim %c_6, dims = [] : (tensor<i64>) -> tensor<70xi64>
  %21 = stablehlo.multiply %19, %20 : tensor<70xi64>
  %c_7 = stablehlo.constant dense<0> : tensor<i64>
  %c_8 = stablehlo.constant dense<0> : tensor<i64>
  %22:4 = stablehlo.while(%iterArg = %16, %iterArg_12 = %c_8, %iterArg_13 = %c_7, %iterArg_14 = %21) : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  cond {
    %c_15 = stablehlo.constant dense<2> : tensor<i64>
    %33 = stablehlo.compare LT, %iterArg_12, %c_15, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %33 : tensor<i1>
  } do {
    %33:2 = func.call @old_values_outlive_a_branch.closed_call_1(%iterArg, %iterArg_13, %iterArg_14) : (tensor<i64>, tensor<i64>, tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>)
    %c_15 = stablehlo.constant dense<1> : tensor<i64>
    %34 = stablehlo.add %iterArg_12, %c_15 : tensor<i64>
    stablehlo.return %iterArg, %34, %33#0, %33#1 : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  }
  %23 = stablehlo.iota dim = 0 : tensor<70xi64>
  %c_9 = stablehlo.constant dense<2> : tensor<i64>
  %24 = stablehlo.broadcast_in_dim %c_9, dims = [] : (tensor<i64>) -> tensor<70xi64>
  %25 = stablehlo.multiply %23, %24 : tensor<70xi64>
  %c_10 = stablehlo.constant dense<0> : tensor<i64>
  %c_11 = stablehlo.constant dense<0> : tensor<i64>
  %26:4 = stablehlo.while(%iterArg = %16, %iterArg_12 = %c_11, %iterArg_13 = %c_10, %iterArg_14 = %25) : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  cond {
    %c_15 = stablehlo.constant dense<2> : tensor<i64>
    %33 = stablehlo.compare LT, %iterArg_12, %c_15, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %33 : tensor<i1>
  } do {
    %33:2 = func.call @old_values_outlive_a_branch.closed_call_2(%iterArg, %iterArg_13, %iterArg_14) : (tensor<i64>, tensor<i64>, tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>)
    %c_15 = stablehlo.constant dense<1> : tensor<i64>
    %34 = stablehlo.add %iterArg_12, %c_15 : tensor<i64>
    stablehlo.return %iterArg, %34, %33#0, %33#1 : tensor<i64>, tensor<i64>, tensor<i64>, tensor<70xi64>
  }
  %27 = stablehlo.convert %18 : (tensor<i1>) -> tensor<i32>
  %28:3 = "stablehlo.case"(%27) ({
    %33 = stablehlo.slice %26#3 [4:5] : (tensor<70xi64>) -> tensor<1xi64>
    %34 = stablehlo.reshape %33 : (tensor<1xi64>) -> tensor<i64>
    %c_12 = stablehlo.constant dense<3> : tensor<i32>
    %35 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %36 = "stablehlo.scatter"(%22#3, %35, %34) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
      %39 = stablehlo.add %arg2, %arg3 : tensor<i64>
      stablehlo.return %39 : tensor<i64>
    }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
    %37 = stablehlo.slice %22#3 [4:5] : (tensor<70xi64>) -> tensor<1xi64>
    %38 = stablehlo.reshape %37 : (tensor<1xi64>) -> tensor<i64>
    stablehlo.return %36, %26#3, %38 : tensor<70xi64>, tensor<70xi64>, tensor<i64>
  }, {
    %c_12 = stablehlo.constant dense<3> : tensor<i32>
    %33 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %c_13 = stablehlo.constant dense<-1> : tensor<i64>
    %34 = "stablehlo.scatter"(%22#3, %33, %c_13) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>):
      stablehlo.return %arg3 : tensor<i64>
    }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
    %35 = stablehlo.slice %22#3 [3:4] : (tensor<70xi64>) -> tensor<1xi64>
    %36 = stablehlo.reshape %35 : (tensor<1xi64>) -> tensor<i64>
    stablehlo.return %26#3, %34, %36 : tensor<70xi64>, tensor<70xi64>, tensor<i64>
  }) : (tensor<i32>) -> (tensor<70xi64>, tensor<70xi64>, tensor<i64>)
  %29 = stablehlo.slice %28#0 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  %30 = stablehlo.slice %28#1 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  %31 = stablehlo.slice %22#3 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  %32 = stablehlo.slice %26#3 [0:5] : (tensor<70xi64>) -> tensor<5xi64>
  return %12, %13, %11#2, %14, %15, %29, %30, %28#2, %31, %32 : tensor<5xi64>, tensor<5xi64>, tensor<i64>, tensor<5xi64>, tensor<5xi64>, tensor<5xi64>, tensor<5xi64>, tensor<i64>, tensor<5xi64>, tensor<5xi64>
}
func.func private @old_values_outlive_a_branch.closed_call(%arg0: tensor<i64>, %arg1: tensor<i64>, %arg2: tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg1, %c : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare LT, %arg1, %c_0, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_1 = stablehlo.constant dense<70> : tensor<i64>
  %2 = stablehlo.add %arg1, %c_1 : tensor<i64>
  %3 = stablehlo.select %1, %2, %arg1 : tensor<i1>, tensor<i64>
  %4 = stablehlo.convert %3 : (tensor<i64>) -> tensor<i32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %6 = "stablehlo.scatter"(%arg2, %5, %arg0) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>):
    %7 = stablehlo.add %arg3, %arg4 : tensor<i64>
    stablehlo.return %7 : tensor<i64>
  }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
  return %0, %6 : tensor<i64>, tensor<70xi64>
}
func.func private @old_values_outlive_a_branch.closed_call_0(%arg0: tensor<i64>, %arg1: tensor<i64>, %arg2: tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg1, %c : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare LT, %arg1, %c_0, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_1 = stablehlo.constant dense<70> : tensor<i64>
  %2 = stablehlo.add %arg1, %c_1 : tensor<i64>
  %3 = stablehlo.select %1, %2, %arg1 : tensor<i1>, tensor<i64>
  %4 = stablehlo.convert %3 : (tensor<i64>) -> tensor<i32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %6 = "stablehlo.scatter"(%arg2, %5, %arg0) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>):
    %7 = stablehlo.add %arg3, %arg4 : tensor<i64>
    stablehlo.return %7 : tensor<i64>
  }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
  return %0, %6 : tensor<i64>, tensor<70xi64>
}
func.func private @old_values_outlive_a_branch.closed_call_1(%arg0: tensor<i64>, %arg1: tensor<i64>, %arg2: tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg1, %c : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare LT, %arg1, %c_0, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_1 = stablehlo.constant dense<70> : tensor<i64>
  %2 = stablehlo.add %arg1, %c_1 : tensor<i64>
  %3 = stablehlo.select %1, %2, %arg1 : tensor<i1>, tensor<i64>
  %4 = stablehlo.convert %3 : (tensor<i64>) -> tensor<i32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %6 = "stablehlo.scatter"(%arg2, %5, %arg0) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>):
    %7 = stablehlo.add %arg3, %arg4 : tensor<i64>
    stablehlo.return %7 : tensor<i64>
  }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
  return %0, %6 : tensor<i64>, tensor<70xi64>
}
func.func private @old_values_outlive_a_branch.closed_call_2(%arg0: tensor<i64>, %arg1: tensor<i64>, %arg2: tensor<70xi64>) -> (tensor<i64>, tensor<70xi64>) {
  %c = stablehlo.constant dense<1> : tensor<i64>
  %0 = stablehlo.add %arg1, %c : tensor<i64>
  %c_0 = stablehlo.constant dense<0> : tensor<i64>
  %1 = stablehlo.compare LT, %arg1, %c_0, SIGNED : (tensor<i64>, tensor<i64>) -> tensor<i1>
  %c_1 = stablehlo.constant dense<70> : tensor<i64>
  %2 = stablehlo.add %arg1, %c_1 : tensor<i64>
  %3 = stablehlo.select %1, %2, %arg1 : tensor<i1>, tensor<i64>
  %4 = stablehlo.convert %3 : (tensor<i64>) -> tensor<i32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [] : (tensor<i32>) -> tensor<1xi32>
  %6 = "stablehlo.scatter"(%arg2, %5, %arg0) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
  ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>):
    %7 = stablehlo.add %arg3, %arg4 : tensor<i64>
    stablehlo.return %7 : tensor<i64>
  }) : (tensor<70xi64>, tensor<1xi32>, tensor<i64>) -> tensor<70xi64>
  return %0, %6 : tensor<i64>, tensor<70xi64>
}
