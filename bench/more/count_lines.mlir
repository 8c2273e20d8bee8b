// Counts the line feeds of a text.
func.func @kernel(%x: memref<?xi8>, %out: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %feed = arith.constant 10 : i8
  %n = memref.dim %x, %c0 : memref<?xi8>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> (i64) {
    %byte = memref.load %x[%i] : memref<?xi8>
    %is_feed = arith.cmpi eq, %byte, %feed : i8
    %more = arith.addi %sum, %one : i64
    %next = arith.select %is_feed, %more, %sum : i64
    scf.yield %next : i64
  }
  memref.store %total, %out[%c0] : memref<?xi64>
  return
}
