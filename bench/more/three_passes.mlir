// Three loops over the same range, each of which reads what the one before has written.
func.func @kernel(%x: memref<?xf32>, %y: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %gain = arith.constant 0.25 : f32
  %n = memref.dim %out, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %xi = memref.load %x[%i] : memref<?xf32>
    %scaled = arith.mulf %xi, %gain : f32
    memref.store %scaled, %out[%i] : memref<?xf32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %so_far = memref.load %out[%i] : memref<?xf32>
    %yi = memref.load %y[%i] : memref<?xf32>
    %sum = arith.addf %so_far, %yi : f32
    memref.store %sum, %out[%i] : memref<?xf32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %so_far = memref.load %out[%i] : memref<?xf32>
    %square = arith.mulf %so_far, %so_far : f32
    memref.store %square, %out[%i] : memref<?xf32>
  }
  return
}
