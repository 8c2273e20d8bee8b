module {
  func.func @kernel(%arg0: f32, %arg1: memref<?xf32> {llvm.noalias}, %arg2: memref<?xf32> {llvm.noalias}, %arg3: memref<?xf32> {llvm.noalias}) {
    %c0 = arith.constant 0 : index
    %0 = memref.dim %arg3, %c0 : memref<?xf32>
    %1 = arith.maxsi %0, %c0 : index
    %c-32 = arith.constant -32 : index
    %2 = arith.andi %1, %c-32 : index
    %c32 = arith.constant 32 : index
    scf.for %arg4 = %c0 to %2 step %c32 {
      %3 = vector.load %arg1[%arg4] {tightloop.in_row} : memref<?xf32>, vector<32xf32>
      %4 = vector.load %arg2[%arg4] {tightloop.in_row} : memref<?xf32>, vector<32xf32>
      %5 = vector.broadcast %arg0 : f32 to vector<32xf32>
      %6 = arith.mulf %5, %3 : vector<32xf32>
      %7 = arith.addf %6, %4 : vector<32xf32>
      vector.store %7, %arg3[%arg4] {tightloop.in_row} : memref<?xf32>, vector<32xf32>
    }
    %c8 = arith.constant 8 : index
    scf.for %arg5 = %2 to %0 step %c8 {
      %8 = arith.subi %0, %arg5 : index
      %9 = vector.create_mask %8 : vector<8xi1>
      %cst = arith.constant dense<0.000000e+00> : vector<8xf32>
      %10 = vector.maskedload %arg1[%arg5], %9, %cst {tightloop.in_row} : memref<?xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
      %11 = vector.maskedload %arg2[%arg5], %9, %cst {tightloop.in_row} : memref<?xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
      %12 = vector.broadcast %arg0 : f32 to vector<8xf32>
      %13 = arith.mulf %12, %10 : vector<8xf32>
      %14 = arith.addf %13, %11 : vector<8xf32>
      vector.maskedstore %arg3[%arg5], %9, %14 {tightloop.in_row} : memref<?xf32>, vector<8xi1>, vector<8xf32>
    } {tightloop.unroll = 1 : i64, tightloop.vectorize = false}
    return
  }
}
