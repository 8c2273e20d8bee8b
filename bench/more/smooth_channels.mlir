// A one-pole filter on each of four interleaved channels, written out.
func.func @kernel(%x: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %gain = arith.constant 0.25 : f32
  %decay = arith.constant 0.75 : f32
  %n = memref.dim %out, %c0 : memref<?x?xf32>
  %last:4 = scf.for %i = %c0 to %n step %c1 iter_args(%s0 = %zero, %s1 = %zero, %s2 = %zero, %s3 = %zero) -> (f32, f32, f32, f32) {
    %x0 = memref.load %x[%i, %c0] : memref<?x?xf32>
    %new0 = arith.mulf %x0, %gain : f32
    %old0 = arith.mulf %s0, %decay : f32
    %y0 = arith.addf %new0, %old0 : f32
    memref.store %y0, %out[%i, %c0] : memref<?x?xf32>
    %x1 = memref.load %x[%i, %c1] : memref<?x?xf32>
    %new1 = arith.mulf %x1, %gain : f32
    %old1 = arith.mulf %s1, %decay : f32
    %y1 = arith.addf %new1, %old1 : f32
    memref.store %y1, %out[%i, %c1] : memref<?x?xf32>
    %x2 = memref.load %x[%i, %c2] : memref<?x?xf32>
    %new2 = arith.mulf %x2, %gain : f32
    %old2 = arith.mulf %s2, %decay : f32
    %y2 = arith.addf %new2, %old2 : f32
    memref.store %y2, %out[%i, %c2] : memref<?x?xf32>
    %x3 = memref.load %x[%i, %c3] : memref<?x?xf32>
    %new3 = arith.mulf %x3, %gain : f32
    %old3 = arith.mulf %s3, %decay : f32
    %y3 = arith.addf %new3, %old3 : f32
    memref.store %y3, %out[%i, %c3] : memref<?x?xf32>
    scf.yield %y0, %y1, %y2, %y3 : f32, f32, f32, f32
  }
  return
}
