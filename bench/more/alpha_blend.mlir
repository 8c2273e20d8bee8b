// Blends two planes of bytes by a third.
func.func @kernel(%x: memref<?xi8>, %y: memref<?xi8>, %alpha: memref<?xi8>, %out: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %full = arith.constant 255 : i32
  %n = memref.dim %out, %c0 : memref<?xi8>
  scf.for %i = %c0 to %n step %c1 {
    %x8 = memref.load %x[%i] : memref<?xi8>
    %y8 = memref.load %y[%i] : memref<?xi8>
    %alpha8 = memref.load %alpha[%i] : memref<?xi8>
    %front = arith.extui %x8 : i8 to i32
    %back = arith.extui %y8 : i8 to i32
    %a = arith.extui %alpha8 : i8 to i32
    %rest = arith.subi %full, %a : i32
    %shown = arith.muli %front, %a : i32
    %behind = arith.muli %back, %rest : i32
    %sum = arith.addi %shown, %behind : i32
    %mixed = arith.divui %sum, %full : i32
    %byte = arith.trunci %mixed : i32 to i8
    memref.store %byte, %out[%i] : memref<?xi8>
  }
  return
}
