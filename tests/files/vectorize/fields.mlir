// passes: --mark-noalias --vectorize-loops=vector-bits=512 --canonicalize
// lengths: 0..70 127 128 129 255 256 259 511 515

// Two fields take two loads in each loop.
// check: @pairs
// check: vector.load
// check: vector.load
// check-not: vector.load
// check: scf.for
func.func @pairs(%n: index, %a: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %half = arith.divui %n, %c2 : index
  scf.for %i = %c0 to %half step %c1 { // remark: vectorized with
    %even = arith.muli %i, %c2 : index
    %odd = arith.addi %even, %c1 : index
    %x = memref.load %a[%even] : memref<?xf32>
    %y = memref.load %a[%odd] : memref<?xf32>
    %difference = arith.subf %x, %y : f32
    memref.store %difference, %out[%i] : memref<?xf32>
  }
  return
}

// The last record may lack the field that is not read.
// check: @three_of_four
// check: vector.load
// check: vector.load
// check-not: vector.load
// check: scf.for
func.func @three_of_four(%n: index, %a: memref<?xi16>, %out: memref<?xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %padded = arith.addi %n, %c1 : index
  %records = arith.divui %padded, %c4 : index
  scf.for %i = %c0 to %records step %c1 { // remark: vectorized with
    %first = arith.muli %i, %c4 : index
    %second = arith.addi %first, %c1 : index
    %third = arith.addi %first, %c2 : index
    %x = memref.load %a[%first] : memref<?xi16>
    %y = memref.load %a[%second] : memref<?xi16>
    %z = memref.load %a[%third] : memref<?xi16>
    %difference = arith.subi %x, %y : i16
    %product = arith.muli %difference, %z : i16
    memref.store %product, %out[%i] : memref<?xi16>
  }
  return
}

// The second field must not be loaded before it is stored.
func.func @store_between(%n: index, %a: memref<?xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %half = arith.divui %n, %c2 : index
  scf.for %i = %c0 to %half step %c1 { // remark: vectorized with
    %even = arith.muli %i, %c2 : index
    %odd = arith.addi %even, %c1 : index
    %x = memref.load %a[%even] : memref<?xi32>
    %square = arith.muli %x, %x : i32
    %cube = arith.muli %square, %x : i32
    memref.store %cube, %a[%odd] : memref<?xi32>
    %y = memref.load %a[%odd] : memref<?xi32>
    %difference = arith.subi %square, %y : i32
    memref.store %difference, %out[%i] : memref<?xi32>
  }
  return
}
