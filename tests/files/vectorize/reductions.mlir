// passes: --mark-noalias --vectorize-loops=vector-bits=512
// lengths: 0..70 200

func.func @several(%n: index, %a: memref<?xi32>, %b: memref<?xf32>, %start: i32) -> (i32, i32, i32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %r:5 = scf.for %i = %c0 to %n step %c1 // remark: vectorized with
      iter_args(%rest = %start, %least = %start, %bits = %start, %dot = %one, %top = %one) -> (i32, i32, i32, f32, f32) {
    %x = memref.load %a[%i] : memref<?xi32>
    %y = memref.load %b[%i] : memref<?xf32>
    %less = arith.subi %rest, %x overflow<nsw> : i32
    %min = arith.minsi %x, %least : i32
    %xor = arith.xori %bits, %x : i32
    %fma = math.fma %y, %y, %dot fastmath<reassoc> : f32
    %max = arith.maxnumf %top, %y fastmath<nnan,ninf> : f32
    scf.yield %less, %min, %xor, %fma, %max : i32, i32, i32, f32, f32
  }
  return %r#0, %r#1, %r#2, %r#3, %r#4 : i32, i32, i32, f32, f32
}

func.func @conditional(%n: index, %a: memref<?xi16>, %limit: i16) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i64
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %seven) -> i64 { // remark: vectorized with
    %x = memref.load %a[%i] : memref<?xi16>
    %keep = arith.cmpi slt, %x, %limit : i16
    %next = scf.if %keep -> i64 {
      %wide = arith.extsi %x : i16 to i64
      %more = arith.addi %sum, %wide : i64
      scf.yield %more : i64
    } else {
      scf.yield %sum : i64
    }
    scf.yield %next : i64
  }
  return %total : i64
}

func.func @ordered(%n: index, %a: memref<?xf32>, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> f32 { // remark: fastmath<reassoc>
    %x = memref.load %a[%i] : memref<?xf32>
    %next = arith.addf %sum, %x : f32
    scf.yield %next : f32
  }
  return %total : f32
}

func.func @prefix_sums(%n: index, %a: memref<?xi32>, %start: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> i32 { // remark: vectorized with
    %x = memref.load %a[%i] : memref<?xi32>
    %next = arith.addi %sum, %x : i32
    memref.store %next, %a[%i] : memref<?xi32>
    scf.yield %next : i32
  }
  return
}

func.func @restarts(%n: index, %a: memref<?xi32>, %start: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %start) -> i32 { // remark: not a reduction
    %x = memref.load %a[%i] : memref<?xi32>
    %more = arith.addi %sum, %x : i32
    %restart = arith.cmpi eq, %x, %start : i32
    %next = arith.select %restart, %x, %more : i32
    scf.yield %next : i32
  }
  return %total : i32
}

// check: @carries_an_earlier_total
func.func @carries_an_earlier_total(%n: index, %a: memref<?xi32>, %out: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  scf.for %row = %c0 to %n step %c1 {
    %total = scf.for %i = %c0 to %row step %c1 iter_args(%sum = %zero) -> i32 { // remark: vectorized with
      %x = memref.load %a[%i] : memref<?xi32>
      %next = arith.addi %sum, %x : i32
      scf.yield %next : i32
    }
    %last = scf.for %j = %c0 to %n step %c1 iter_args(%before = %zero) -> i32 { // remark: vectorized with
      memref.store %before, %out[%j] : memref<?xi32>
      scf.yield %total : i32
    }
  }
  return
}
