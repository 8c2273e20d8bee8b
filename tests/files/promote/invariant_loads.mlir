// passes: --mark-noalias --promote-memory
// lengths: 0..4

// The second load is invariant once the first has left. What follows from both leaves too.
// check: @indirect
// check: memref.load
// check: scf.if
// check: memref.load
// check: arith.muli
// check: scf.for
// check-not: memref.load
func.func @indirect(%n: index, %at: memref<1xindex>, %table: memref<4xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %k = memref.load %at[%c0] : memref<1xindex>
    %bit = arith.andi %k, %c1 : index
    %low = arith.xori %bit, %c1 : index
    %x = memref.load %table[%low] : memref<4xi32>
    %square = arith.muli %x, %x : i32
    memref.store %square, %out[%i] : memref<?xi32>
  }
  return
}

// check: @stays
// check: scf.for
// check: memref.load
// check: scf.if
// check: memref.load
func.func @stays(%n: index, %table: memref<?xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %n step %c1 {
    %first = memref.load %out[%c0] : memref<?xi32> // remark: may write the same memory
    %late = arith.cmpi sge, %i, %c2 : index
    %x = scf.if %late -> i32 {
      %third = memref.load %table[%c2] : memref<?xi32> // remark: an iteration may not reach it
      scf.yield %third : i32
    } else {
      scf.yield %first : i32
    }
    %sum = arith.addi %x, %first : i32
    memref.store %sum, %out[%i] : memref<?xi32>
  }
  return
}
