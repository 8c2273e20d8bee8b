// passes: --mark-noalias --strip-mine-searches=vector-bits=256 --canonicalize --vectorize-loops=vector-bits=256
// lengths: 0..2 31..34 63..66 200 515

func.func @first_maximum_and_sum(%n: index, %start: f32, %x: memref<?xf32>) -> (f32, index, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%best = %start, %at = %n, %sum = %start) -> (f32, index, f32) { // remark: searched 32
    %v = memref.load %x[%i] : memref<?xf32>
    %more = arith.cmpf ogt, %v, %best : f32
    %next = arith.select %more, %v, %best : f32
    %next_at = arith.select %more, %i, %at : index
    %next_sum = arith.addf %sum, %v fastmath<reassoc> : f32
    scf.yield %next, %next_at, %next_sum : f32, index, f32
  }
  return %r#0, %r#1, %r#2 : f32, index, f32
}

// The bound lies far outside the buffer, and the last element ends the search.
func.func @sentinel(%n: index, %x: memref<600xi32>, %out: memref<600xi32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %key = arith.constant 77 : i32
  %last = arith.constant 599 : index
  memref.store %key, %x[%last] : memref<600xi32>
  %end = scf.while (%i = %n) : (index) -> index { // remark: searched 32
    %v = memref.load %x[%i] : memref<600xi32>
    %miss = arith.cmpi ne, %v, %key : i32
    scf.condition(%miss) %i : index
  } do {
  ^bb0(%i: index):
    %v = memref.load %x[%i] : memref<600xi32>
    memref.store %v, %out[%i] : memref<600xi32>
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return %end : index
}

// Each iteration writes what the next one tests.
func.func @writes_ahead(%n: index, %x: memref<600xi32>) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %key = arith.constant 40 : i32
  %end = scf.while (%i = %n) : (index) -> index { // remark: its trips cannot be counted
    %v = memref.load %x[%i] : memref<600xi32>
    %miss = arith.cmpi ne, %v, %key : i32
    scf.condition(%miss) %i : index
  } do {
  ^bb0(%i: index):
    %next = arith.addi %i, %c1 : index
    %gone = arith.subi %i, %n : index
    %v = arith.index_cast %gone : index to i32
    memref.store %v, %x[%next] : memref<600xi32>
    scf.yield %next : index
  }
  return %end : index
}
