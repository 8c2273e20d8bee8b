// passes: --mark-noalias --vectorize-loops=vector-bits=512
// lengths: 0..70

func.func @reads_ahead(%n: index, %a: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %end step %c1 { // remark: vectorized with 32 lanes
    %next = arith.addi %i, %c1 : index
    %x = memref.load %a[%next] : memref<?xi32>
    memref.store %x, %a[%i] : memref<?xi32>
  }
  return
}

func.func @reads_what_it_just_wrote(%n: index, %a: memref<?xi32>) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 { // remark: keeps in a register what one iteration stores
    %before = arith.subi %i, %c1 : index
    %x = memref.load %a[%before] : memref<?xi32>
    %y = memref.load %a[%i] : memref<?xi32>
    %sum = arith.addi %x, %y : i32
    memref.store %sum, %a[%i] : memref<?xi32>
  }
  return
}

func.func @reads_six_behind(%n: index, %a: memref<?xi32>) {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  scf.for %i = %c6 to %n step %c1 { // remark: vectorized with 4 lanes
    %before = arith.subi %i, %c6 : index
    %x = memref.load %a[%before] : memref<?xi32>
    %y = memref.load %a[%i] : memref<?xi32>
    %sum = arith.addi %x, %y : i32
    memref.store %sum, %a[%i] : memref<?xi32>
  }
  return
}

func.func @histogram(%n: index, %at: memref<?xi8>, %counts: memref<256xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 { // remark: may depend on an earlier one
    %byte = memref.load %at[%i] : memref<?xi8>
    %j = arith.index_castui %byte : i8 to index
    %old = memref.load %counts[%j] : memref<256xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counts[%j] : memref<256xi32>
  }
  return
}

!view = memref<?xi32, strided<[?], offset: ?>>

func.func private @accumulate(%a: !view, %out: !view) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %out, %c0 : !view
  scf.for %i = %c0 to %n step %c1 { // remark: after a test of its buffers
    %x = memref.load %a[%i] : !view
    %y = memref.load %out[%i] : !view
    %sum = arith.addi %x, %y : i32
    memref.store %sum, %out[%i] : !view
  }
  return
}

// Views of one buffer that are apart, touch, overlap and coincide, with strides of -1, 0 and 1.
func.func @overlapping(%n: index, %all: memref<250xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %minus1 = arith.constant -1 : index
  %c35 = arith.constant 35 : index
  %c70 = arith.constant 70 : index
  %c141 = arith.constant 141 : index
  %a = memref.reinterpret_cast %all to offset: [%c70], sizes: [%n], strides: [%c1] : memref<250xi32> to !view
  scf.for %start = %c70 to %c141 step %c35 {
    scf.for %stride = %minus1 to %c2 step %c1 {
      %out = memref.reinterpret_cast %all to offset: [%start], sizes: [%n], strides: [%stride] : memref<250xi32> to !view
      func.call @accumulate(%a, %out) : (!view, !view) -> ()
    }
  }
  return
}

func.func private @double(%a: memref<?xi32>, %out: memref<?xi32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %out, %c0 : memref<?xi32>
  scf.for %i = %c0 to %n step %c1 { // remark: after a test of its buffers
    %x = memref.load %a[%i] : memref<?xi32>
    %y = arith.addi %x, %x : i32
    memref.store %y, %out[%i] : memref<?xi32>
  }
  return
}

func.func @in_place(%a: memref<?xi32>) {
  func.call @double(%a, %a) : (memref<?xi32>, memref<?xi32>) -> ()
  return
}
