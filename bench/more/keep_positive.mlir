// Copies the positive numbers to the front.
func.func @kernel(%x: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  %count = scf.for %i = %c0 to %n step %c1 iter_args(%at = %c0) -> (index) {
    %xi = memref.load %x[%i] : memref<?xf32>
    %is_kept = arith.cmpf ogt, %xi, %zero : f32
    %next = scf.if %is_kept -> (index) {
      memref.store %xi, %out[%at] : memref<?xf32>
      %after = arith.addi %at, %c1 : index
      scf.yield %after : index
    } else {
      scf.yield %at : index
    }
    scf.yield %next : index
  }
  return
}
