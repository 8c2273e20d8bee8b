// passes: --mark-noalias --vectorize-loops=vector-bits=512 --unroll-loops
// lengths: 0..6 9 19

func.func @product(%n: index, %a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  scf.for %i = %c0 to %n step %c1 { // remark: unrolled 4 times and jammed
    scf.for %j = %c0 to %n step %c1 { // remark: vectorized with
      %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %zero) -> f32 {
        %x = memref.load %a[%i, %k] : memref<?x?xf32>
        %y = memref.load %b[%k, %j] : memref<?x?xf32>
        %next = math.fma %x, %y, %sum : f32
        scf.yield %next : f32
      }
      memref.store %total, %out[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// Each row needs the result of the row before.
func.func @substitution(%n: index, %a: memref<?x?xi32>, %x: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  scf.for %i = %c0 to %n step %c1 {
    %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %zero) -> i32 {
      %u = memref.load %a[%i, %k] : memref<?x?xi32>
      %v = memref.load %x[%k] : memref<?xi32>
      %term = arith.muli %u, %v : i32
      %next = arith.addi %sum, %term : i32
      scf.yield %next : i32
    }
    memref.store %total, %x[%i] : memref<?xi32>
  }
  return
}

func.func @on_request(%n: index, %a: memref<?xi32>, %start: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %hash = scf.for %i = %c1 to %n step %c2 iter_args(%h = %start) -> i32 { // remark: unrolled 3 times
    %x = memref.load %a[%i] : memref<?xi32>
    %doubled = arith.addi %h, %h : i32
    %next = arith.xori %doubled, %x : i32
    scf.yield %next : i32
  } {tightloop.unroll = 3}
  return %hash : i32
}

func.func @rolling_hash(%n: index, %a: memref<?xi64>, %start: i64) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> i64 { // remark: unrolled 4 times
    %x = memref.load %a[%i] : memref<?xi64>
    %scaled = arith.muli %sum, %start : i64
    %next = arith.addi %scaled, %x : i64
    memref.store %next, %a[%i] : memref<?xi64>
    scf.yield %next : i64
  }
  return %total : i64
}

// check: @tiny
// check-not: scf.for
func.func @tiny(%a: memref<6xf32>, %start: f32) -> f32 {
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %total = scf.for %i = %c1 to %c6 step %c1 iter_args(%sum = %start) -> f32 { // remark: unrolled fully
    %x = memref.load %a[%i] : memref<6xf32>
    %next = arith.addf %sum, %x : f32
    scf.yield %next : f32
  }
  return %total : f32
}
