// passes: --mark-noalias --vectorize-loops
// lengths: 0..12 70

// The rows have two elements, or three of which the last is not used.
// check: memref.collapse_shape
// check: vector.load
// check: else
// check: memref.load
func.func @pairs(%n: index, %a: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %is_odd = arith.andi %n, %c1 : index
  %width = arith.addi %is_odd, %c2 : index
  %rows = arith.divui %n, %width : index
  %x = memref.reinterpret_cast %a to offset: [0], sizes: [%rows, %width], strides: [%width, 1] : memref<?xf32> to memref<?x?xf32>
  scf.for %i = %c0 to %rows step %c1 { // remark: takes rows of 2 elements as records
    %left = memref.load %x[%i, %c0] : memref<?x?xf32>
    %right = memref.load %x[%i, %c1] : memref<?x?xf32>
    %side = arith.subf %left, %right : f32
    memref.store %side, %out[%i] : memref<?xf32>
  }
  return
}
