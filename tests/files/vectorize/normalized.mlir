// passes: --lift-cf-to-scf --canonicalize --mark-noalias --normalize-loops --canonicalize
// passes: --loop-invariant-code-motion --vectorize-loops=vector-bits=512 --canonicalize
// lengths: 0..4 15..17 33 70 129

// The lanes run backward too, so nothing is reversed.
// check: @count_down
// check-not: vector.shuffle
// check: return
func.func @count_down(%n: index, %x: memref<?xf32>, %out: memref<?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.while (%left = %n) : (index) -> index { // remark: vectorized with
    %go = arith.cmpi sgt, %left, %c0 : index
    scf.condition(%go) %left : index
  } do {
  ^bb0(%left: index):
    %i = arith.subi %left, %c1 : index
    %v = memref.load %x[%i] : memref<?xf32>
    %r = arith.addf %v, %v : f32
    memref.store %r, %out[%i] : memref<?xf32>
    scf.yield %i : index
  }
  return %end : index
}

func.func @until_equal(%n: index, %x: memref<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = scf.while (%i = %c0) : (index) -> index { // remark: vectorized with
    %go = arith.cmpi ne, %i, %n : index
    scf.condition(%go) %i : index
  } do {
  ^bb0(%i: index):
    %v = arith.index_cast %i : index to i32
    memref.store %v, %x[%i] : memref<?xi32>
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return %end : index
}

func.func @step_at_run_time(%n: index, %x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %odd = arith.andi %n, %c1 : index
  %step = arith.addi %odd, %c1 : index
  scf.for %i = %c0 to %n step %step { // remark: vectorized with
    %v = memref.load %x[%i] : memref<?xf32>
    %r = arith.mulf %v, %v : f32
    memref.store %r, %x[%i] : memref<?xf32>
  }
  return
}

// check: @flat_in_32_bits
// check-not: vector.gather
// check: vector.load
func.func @flat_in_32_bits(%n: index, %x: memref<?xf32>, %out: memref<?xf32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %rows = arith.constant 2 : i32
  %size = arith.index_cast %n : index to i32
  %width = arith.divsi %size, %rows : i32
  scf.for %y = %zero to %rows step %one : i32 {
    scf.for %j = %zero to %width step %one : i32 { // remark: vectorized with
      %start = arith.muli %y, %width : i32
      %flat = arith.addi %start, %j : i32
      %k = arith.index_cast %flat : i32 to index
      %v = memref.load %x[%k] : memref<?xf32>
      memref.store %v, %out[%k] : memref<?xf32>
    }
  }
  return
}
