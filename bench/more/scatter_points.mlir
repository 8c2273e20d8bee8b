// Adds each point, of four coordinates, to the sum of its cluster.
func.func @kernel(%x: memref<?x?xf32>, %clusters: memref<?xi32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?x?xf32>
  %count = memref.dim %out, %c0 : memref<?x?xf32>
  scf.for %k = %c0 to %count step %c1 {
    memref.store %zero, %out[%k, %c0] : memref<?x?xf32>
    memref.store %zero, %out[%k, %c1] : memref<?x?xf32>
    memref.store %zero, %out[%k, %c2] : memref<?x?xf32>
    memref.store %zero, %out[%k, %c3] : memref<?x?xf32>
  }
  scf.for %i = %c0 to %n step %c1 {
    %cluster = memref.load %clusters[%i] : memref<?xi32>
    %k = arith.index_cast %cluster : i32 to index
    %x0 = memref.load %x[%i, %c0] : memref<?x?xf32>
    %old0 = memref.load %out[%k, %c0] : memref<?x?xf32>
    %new0 = arith.addf %old0, %x0 : f32
    memref.store %new0, %out[%k, %c0] : memref<?x?xf32>
    %x1 = memref.load %x[%i, %c1] : memref<?x?xf32>
    %old1 = memref.load %out[%k, %c1] : memref<?x?xf32>
    %new1 = arith.addf %old1, %x1 : f32
    memref.store %new1, %out[%k, %c1] : memref<?x?xf32>
    %x2 = memref.load %x[%i, %c2] : memref<?x?xf32>
    %old2 = memref.load %out[%k, %c2] : memref<?x?xf32>
    %new2 = arith.addf %old2, %x2 : f32
    memref.store %new2, %out[%k, %c2] : memref<?x?xf32>
    %x3 = memref.load %x[%i, %c3] : memref<?x?xf32>
    %old3 = memref.load %out[%k, %c3] : memref<?x?xf32>
    %new3 = arith.addf %old3, %x3 : f32
    memref.store %new3, %out[%k, %c3] : memref<?x?xf32>
  }
  return
}
