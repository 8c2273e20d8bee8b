// Halves a row of pixels, by the rounded mean of each pair.
func.func @kernel(%x: memref<?xi8>, %out: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %n = memref.dim %out, %c0 : memref<?xi8>
  scf.for %i = %c0 to %n step %c1 {
    %even = arith.muli %i, %c2 : index
    %odd = arith.addi %even, %c1 : index
    %left8 = memref.load %x[%even] : memref<?xi8>
    %right8 = memref.load %x[%odd] : memref<?xi8>
    %left = arith.extui %left8 : i8 to i32
    %right = arith.extui %right8 : i8 to i32
    %sum = arith.addi %left, %right : i32
    %rounded = arith.addi %sum, %one : i32
    %mean = arith.shrui %rounded, %one : i32
    %byte = arith.trunci %mean : i32 to i8
    memref.store %byte, %out[%i] : memref<?xi8>
  }
  return
}
