// Multiplies complex numbers whose parts are interleaved.
func.func @kernel(%x: memref<?x?xf32>, %y: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %out, %c0 : memref<?x?xf32>
  scf.for %i = %c0 to %n step %c1 {
    %a = memref.load %x[%i, %c0] : memref<?x?xf32>
    %b = memref.load %x[%i, %c1] : memref<?x?xf32>
    %c = memref.load %y[%i, %c0] : memref<?x?xf32>
    %d = memref.load %y[%i, %c1] : memref<?x?xf32>
    %ac = arith.mulf %a, %c : f32
    %bd = arith.mulf %b, %d : f32
    %ad = arith.mulf %a, %d : f32
    %bc = arith.mulf %b, %c : f32
    %real = arith.subf %ac, %bd : f32
    %imaginary = arith.addf %ad, %bc : f32
    memref.store %real, %out[%i, %c0] : memref<?x?xf32>
    memref.store %imaginary, %out[%i, %c1] : memref<?x?xf32>
  }
  return
}
