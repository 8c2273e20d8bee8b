// passes: --mark-noalias --vectorize-loops=vector-bits=256 --canonicalize
// lengths: 0..9 30..34 39..41 63..66 127..130 161 254

func.func @overlapping(%n: index, %x: memref<?xi8>, %out: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: an overlapping tail
    %v = memref.load %x[%i] : memref<?xi8>
    %r = arith.addi %v, %v : i8
    memref.store %r, %out[%i] : memref<?xi8>
  }
  return
}

func.func @overlapping_backward(%x: memref<50xi32>, %out: memref<50xi32>) {
  %c1 = arith.constant 1 : index
  %c45 = arith.constant 45 : index
  scf.for %i = %c1 to %c45 step %c1 { // remark: an overlapping tail
    %j = arith.subi %c45, %i : index
    %v = memref.load %x[%j] : memref<50xi32>
    %r = arith.addi %v, %v : i32
    memref.store %r, %out[%j] : memref<50xi32>
  }
  return
}

// An iteration that ran twice would double twice.
func.func @in_place(%n: index, %x: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: a narrower tail
    %v = memref.load %x[%i] : memref<?xi8>
    %r = arith.addi %v, %v : i8
    memref.store %r, %x[%i] : memref<?xi8>
  }
  return
}

func.func @sum_of_bytes(%n: index, %start: i8, %x: memref<?xi8>) -> i8 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> i8 { // remark: a narrower tail
    %v = memref.load %x[%i] : memref<?xi8>
    %next = arith.addi %sum, %v : i8
    scf.yield %next : i8
  }
  return %total : i8
}
