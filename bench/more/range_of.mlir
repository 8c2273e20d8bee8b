// The least and the greatest number, NaN if there is one.
func.func @kernel(%x: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  %first = memref.load %x[%c0] : memref<?xf32>
  %ends:2 = scf.for %i = %c1 to %n step %c1 iter_args(%low = %first, %high = %first) -> (f32, f32) {
    %xi = memref.load %x[%i] : memref<?xf32>
    %lower = arith.minimumf %low, %xi : f32
    %higher = arith.maximumf %high, %xi : f32
    scf.yield %lower, %higher : f32, f32
  }
  memref.store %ends#0, %out[%c0] : memref<?xf32>
  memref.store %ends#1, %out[%c1] : memref<?xf32>
  return
}
