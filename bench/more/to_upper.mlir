// ASCII letters in upper case, with a store in each branch.
func.func @kernel(%x: memref<?xi8>, %out: memref<?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant 97 : i8
  %z = arith.constant 122 : i8
  %case = arith.constant 32 : i8
  %n = memref.dim %out, %c0 : memref<?xi8>
  scf.for %i = %c0 to %n step %c1 {
    %byte = memref.load %x[%i] : memref<?xi8>
    %from_a = arith.cmpi sge, %byte, %a : i8
    %to_z = arith.cmpi sle, %byte, %z : i8
    %is_lower = arith.andi %from_a, %to_z : i1
    scf.if %is_lower {
      %upper = arith.subi %byte, %case : i8
      memref.store %upper, %out[%i] : memref<?xi8>
    } else {
      memref.store %byte, %out[%i] : memref<?xi8>
    }
  }
  return
}
