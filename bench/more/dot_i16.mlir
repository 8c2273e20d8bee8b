// The dot product of 16-bit samples, in 32 bits.
func.func @kernel(%x: memref<?xi16>, %y: memref<?xi16>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %x, %c0 : memref<?xi16>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> (i32) {
    %x16 = memref.load %x[%i] : memref<?xi16>
    %y16 = memref.load %y[%i] : memref<?xi16>
    %a = arith.extsi %x16 : i16 to i32
    %b = arith.extsi %y16 : i16 to i32
    %product = arith.muli %a, %b : i32
    %next = arith.addi %sum, %product : i32
    scf.yield %next : i32
  }
  memref.store %total, %out[%c0] : memref<?xi32>
  return
}
