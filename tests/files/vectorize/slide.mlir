// passes: --mark-noalias --vectorize-loops=vector-bits=512 --cse --slide-loads=vector-bits=512
// lengths: 0..4 33 34 35 70 130

// One load ahead of the loop, and one in it.
// check: @smooth
// check: vector.load
// check: iter_args
// check: vector.load
// check-not: vector.load
// check: scf.yield
func.func @smooth(%n: index, %a: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [1, %n], strides: [%n, 1] : memref<?xf32> to memref<1x?xf32>
  %end = arith.subi %n, %c2 : index
  scf.for %i = %c0 to %end step %c1 { // remark: from registers
    %j = arith.addi %i, %c1 : index
    %k = arith.addi %i, %c2 : index
    %middle = memref.load %x[%c0, %j] : memref<1x?xf32>
    %left = memref.load %x[%c0, %i] : memref<1x?xf32>
    %right = memref.load %x[%c0, %k] : memref<1x?xf32>
    %slope = arith.subf %right, %left : f32
    %y = arith.mulf %slope, %middle : f32
    memref.store %y, %out[%i] : memref<?xf32>
  }
  return
}

// It may be long enough for threads, which take no loop that carries values.
// check: @long
// check-not: vector.shuffle
func.func @long(%n: index, %x: memref<?xf32>, %out: memref<?xf32>) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %j = arith.subi %i, %c1 : index
    %left = memref.load %x[%j] : memref<?xf32>
    %right = memref.load %x[%i] : memref<?xf32>
    %slope = arith.subf %right, %left : f32
    memref.store %slope, %out[%i] : memref<?xf32>
  }
  return
}
