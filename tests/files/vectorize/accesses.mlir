// passes: --mark-noalias --vectorize-loops=vector-bits=512 --canonicalize
// lengths: 0..70 131

// check: @mixed_widths
// check: vector.load
// check: vector.maskedload
// check-not: memref.load
func.func @mixed_widths(%n: index, %a: memref<?xi8>, %b: memref<?xf64>, %out: memref<?xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: vectorized with 32 lanes and a masked tail
    %x = memref.load %a[%i] : memref<?xi8>
    %y = memref.load %b[%i] : memref<?xf64>
    %wide = arith.sitofp %x : i8 to f64
    %product = arith.mulf %wide, %y : f64
    %whole = arith.fptosi %product : f64 to i16
    %position = arith.index_cast %i : index to i16
    %sum = arith.addi %whole, %position : i16
    memref.store %sum, %out[%i] : memref<?xi16>
  }
  return
}

// check: @reversed
// check: vector.shuffle
func.func @reversed(%n: index, %a: memref<?xf32>, %out: memref<?xf32>, %back: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: vectorized with
    %j = arith.subi %last, %i : index
    %x = memref.load %a[%j] : memref<?xf32>
    memref.store %x, %out[%i] : memref<?xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %back[%j] : memref<?xf32>
  }
  return
}

func.func @every_third(%n: index, %a: memref<?xi32>, %out: memref<?xi32>) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c2 to %n step %c3 { // remark: and a scalar tail
    %x = memref.load %a[%i] : memref<?xi32>
    %square = arith.muli %x, %x : i32
    %cube = arith.muli %square, %x : i32
    %sum = arith.addi %cube, %square : i32
    memref.store %sum, %out[%i] : memref<?xi32>
  }
  return
}

// Where indices repeat, the last store wins.
// check: @indirect
// check: vector.gather
// check: vector.scatter
func.func @indirect(%n: index, %at: memref<?xi32>, %table: memref<?xf64>, %out: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.index_cast %n : index to i32
  scf.for %i = %c0 to %n step %c1 { // remark: vectorized with
    %any = memref.load %at[%i] : memref<?xi32>
    %narrow = arith.remui %any, %size : i32
    %j = arith.index_cast %narrow : i32 to index
    %x = memref.load %table[%j] : memref<?xf64>
    %position = arith.index_cast %i : index to i32
    %y = arith.sitofp %position : i32 to f64
    %sum = arith.addf %x, %y : f64
    memref.store %sum, %out[%j] : memref<?xf64>
  }
  return
}

// check: @static_length
// check-not: scf.for
// check: vector.load
// check-not: scf.for
// check: return
func.func @static_length(%a: memref<16xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  scf.for %i = %c0 to %c16 step %c1 {
    %x = memref.load %a[%i] : memref<16xf32>
    %y = arith.mulf %x, %x : f32
    memref.store %y, %a[%i] : memref<16xf32>
  }
  return
}

// check: @one_narrow_register
// check: vector<4xf64>
// check-not: vector.maskedstore
func.func @one_narrow_register(%n: index, %a: memref<4xf64>, %sums: memref<4xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  scf.for %i = %c0 to %c4 step %c1 { // remark: vectorized with 4 lanes
    %x = memref.load %a[%i] : memref<4xf64>
    %sum = memref.load %sums[%i] : memref<4xf64>
    %next = arith.addf %sum, %x : f64
    memref.store %next, %sums[%i] : memref<4xf64>
  }
  return
}
