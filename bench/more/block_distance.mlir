// The sum of the absolute differences of two rows of pixels.
func.func @kernel(%x: memref<?xi8>, %y: memref<?xi8>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %x, %c0 : memref<?xi8>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> (i32) {
    %x8 = memref.load %x[%i] : memref<?xi8>
    %y8 = memref.load %y[%i] : memref<?xi8>
    %a = arith.extui %x8 : i8 to i32
    %b = arith.extui %y8 : i8 to i32
    %difference = arith.subi %a, %b : i32
    %distance = math.absi %difference : i32
    %next = arith.addi %sum, %distance : i32
    scf.yield %next : i32
  }
  memref.store %total, %out[%c0] : memref<?xi32>
  return
}
