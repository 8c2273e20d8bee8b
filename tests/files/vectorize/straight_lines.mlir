// passes: --mark-noalias --canonicalize --vectorize-straight-lines
// lengths: 0..12 40

// Four channels, each with a state of its own.
// check: @carried
// check: iter_args
// check: vector.load
// check-not: memref.load
// check: vector.store
// check-not: memref.store
func.func @carried(%n: index, %a: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %rows = arith.divui %n, %c4 : index
  %zero = arith.constant 0.0 : f32
  %last:4 = scf.for %i = %c0 to %rows step %c1 iter_args(%s0 = %zero, %s1 = %zero, %s2 = %zero, %s3 = %zero) -> (f32, f32, f32, f32) {
    %first = arith.muli %i, %c4 : index
    %at0 = arith.addi %first, %c0 : index
    %x0 = memref.load %a[%at0] : memref<?xf32>
    %y0 = arith.subf %x0, %s0 : f32
    memref.store %y0, %out[%at0] : memref<?xf32> // remark: vectorized with the 3 stores
    %at1 = arith.addi %first, %c1 : index
    %x1 = memref.load %a[%at1] : memref<?xf32>
    %y1 = arith.subf %x1, %s1 : f32
    memref.store %y1, %out[%at1] : memref<?xf32>
    %at2 = arith.addi %first, %c2 : index
    %x2 = memref.load %a[%at2] : memref<?xf32>
    %y2 = arith.subf %x2, %s2 : f32
    memref.store %y2, %out[%at2] : memref<?xf32>
    %at3 = arith.addi %first, %c3 : index
    %x3 = memref.load %a[%at3] : memref<?xf32>
    %y3 = arith.subf %x3, %s3 : f32
    memref.store %y3, %out[%at3] : memref<?xf32>
    scf.yield %y0, %y1, %y2, %y3 : f32, f32, f32, f32
  }
  return
}

// Each statement reads what the one before has stored.
// check: @chained
// check-not: vector.
func.func @chained(%n: index, %a: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %end = arith.subi %n, %c4 : index
  scf.for %first = %c0 to %end step %c4 {
    %at0 = arith.addi %first, %c0 : index
    %next0 = arith.addi %at0, %c1 : index
    %x0 = memref.load %out[%at0] : memref<?xf32>
    %y0 = arith.addf %x0, %x0 : f32
    memref.store %y0, %out[%next0] : memref<?xf32>
    %at1 = arith.addi %first, %c1 : index
    %next1 = arith.addi %at1, %c1 : index
    %x1 = memref.load %out[%at1] : memref<?xf32>
    %y1 = arith.addf %x1, %x1 : f32
    memref.store %y1, %out[%next1] : memref<?xf32>
    %at2 = arith.addi %first, %c2 : index
    %next2 = arith.addi %at2, %c1 : index
    %x2 = memref.load %out[%at2] : memref<?xf32>
    %y2 = arith.addf %x2, %x2 : f32
    memref.store %y2, %out[%next2] : memref<?xf32>
    %at3 = arith.addi %first, %c3 : index
    %next3 = arith.addi %at3, %c1 : index
    %x3 = memref.load %out[%at3] : memref<?xf32>
    %y3 = arith.addf %x3, %x3 : f32
    memref.store %y3, %out[%next3] : memref<?xf32>
  }
  return
}
