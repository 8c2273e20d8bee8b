// passes: --mark-noalias --vectorize-loops=vector-bits=512 --canonicalize
// lengths: 0..3 15..17 63..66 200 259

func.func @exclusive_scan(%n: index, %start: i32, %x: memref<?xi32>, %out: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> i32 { // remark: vectorized with
    memref.store %sum, %out[%i] : memref<?xi32>
    %v = memref.load %x[%i] : memref<?xi32>
    %next = arith.addi %sum, %v : i32
    scf.yield %next : i32
  }
  return %total : i32
}

// The load cannot move above the store, which changes it.
func.func @scan_in_place(%n: index, %start: i32, %x: memref<?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> i32 { // remark: not a reduction
    memref.store %sum, %x[%i] : memref<?xi32>
    %v = memref.load %x[%i] : memref<?xi32>
    %next = arith.addi %sum, %v : i32
    scf.yield %next : i32
  }
  return %total : i32
}

func.func @second_difference(%n: index, %start: f32, %x: memref<?xf32>, %out: memref<?xf32>) -> (f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %start, %b = %start) -> (f32, f32) { // remark: vectorized with
    %v = memref.load %x[%i] : memref<?xf32>
    %sides = arith.addf %v, %a : f32
    %difference = arith.subf %sides, %b : f32
    memref.store %difference, %out[%i] : memref<?xf32>
    scf.yield %b, %v : f32, f32
  }
  return %r#0, %r#1 : f32, f32
}

// check: @unpack
// check-not: vector.gather
// check: vector.bitcast
func.func @unpack(%n: index, %bitmap: memref<40xi8>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %one = arith.constant 1 : i8
  scf.for %i = %c0 to %n step %c1 { // remark: vectorized with
    %p = arith.addi %i, %c3 : index
    %at = arith.shrui %p, %c3 : index
    %k = arith.andi %p, %c7 : index
    %place = arith.index_cast %k : index to i8
    %byte = memref.load %bitmap[%at] : memref<40xi8>
    %shifted = arith.shrui %byte, %place : i8
    %bit = arith.andi %shifted, %one : i8
    %wide = arith.extui %bit : i8 to i32
    memref.store %wide, %out[%i] : memref<?xi32>
  }
  return
}

// check: @pack
// check-not: vector.reduction
// check: vector.bitcast
func.func @pack(%n: index, %limit: i32, %x: memref<?xi32>) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %empty = arith.constant 0 : i64
  %count = arith.minsi %n, %c64 : index
  %word = scf.for %k = %c0 to %count step %c1 iter_args(%bits = %empty) -> i64 { // remark: vectorized with
    %v = memref.load %x[%k] : memref<?xi32>
    %less = arith.cmpi slt, %v, %limit : i32
    %bit = arith.extui %less : i1 to i64
    %place = arith.index_cast %k : index to i64
    %placed = arith.shli %bit, %place : i64
    %next = arith.ori %bits, %placed : i64
    scf.yield %next : i64
  }
  return %word : i64
}

// check: @interleave
// check: vector.store
// check-not: vector.store
// check: scf.for
func.func @interleave(%n: index, %x: memref<?xi8>, %y: memref<?xi8>, %out: memref<777xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %n step %c1 { // remark: vectorized with
    %first = arith.muli %i, %c3 : index
    %second = arith.addi %first, %c1 : index
    %third = arith.addi %first, %c2 : index
    %a = memref.load %x[%i] : memref<?xi8>
    memref.store %a, %out[%third] : memref<777xi8>
    %b = memref.load %y[%i] : memref<?xi8>
    memref.store %b, %out[%first] : memref<777xi8>
    %c = arith.addi %a, %b : i8
    memref.store %c, %out[%second] : memref<777xi8>
  }
  return
}

func.func @gather_of_bytes(%n: index, %table: memref<256xi8>, %x: memref<?xi8>, %out: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: vectors would be no faster
    %v = memref.load %x[%i] : memref<?xi8>
    %at = arith.index_castui %v : i8 to index
    %r = memref.load %table[%at] : memref<256xi8>
    memref.store %r, %out[%i] : memref<?xi8>
  }
  return
}
