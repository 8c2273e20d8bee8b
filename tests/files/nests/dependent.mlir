// passes: --mark-noalias --block-solves --split-ranges --vectorize-loops=vector-bits=256
// lengths: 0..7 19 37

func.func @substitution(%n: index, %a: memref<?x?xi32>, %x: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: blocked, so that 16 iterations start their sums together
    %first = memref.load %x[%i] : memref<?xi32>
    %total = scf.for %k = %c0 to %i step %c1 iter_args(%sum = %first) -> i32 {
      %u = memref.load %a[%i, %k] : memref<?x?xi32>
      %v = memref.load %x[%k] : memref<?xi32>
      %term = arith.muli %u, %v : i32
      %next = arith.subi %sum, %term : i32
      scf.yield %next : i32
    }
    memref.store %total, %x[%i] : memref<?xi32>
  }
  return
}

func.func @shortest_paths(%n: index, %d: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %k = %c0 to %n step %c1 {
    scf.for %i = %c0 to %n step %c1 {
      scf.for %j = %c0 to %n step %c1 { // remark: split around the iteration
        %there = memref.load %d[%i, %k] : memref<?x?xi32>
        %onward = memref.load %d[%k, %j] : memref<?x?xi32>
        %old = memref.load %d[%i, %j] : memref<?x?xi32>
        %detour = arith.addi %there, %onward : i32
        %new = arith.minsi %old, %detour : i32
        memref.store %new, %d[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

func.func @relaxation(%n: index, %a: memref<?x?xi32>) {
  %c1 = arith.constant 1 : index
  %last = arith.subi %n, %c1 : index
  scf.for %i = %c1 to %n step %c1 { // remark: jammed, with a skew of 1
    %above = arith.subi %i, %c1 : index
    scf.for %j = %c1 to %last step %c1 {
      %left = arith.subi %j, %c1 : index
      %right = arith.addi %j, %c1 : index
      %x = memref.load %a[%above, %right] : memref<?x?xi32>
      %y = memref.load %a[%i, %left] : memref<?x?xi32>
      %sum = arith.subi %x, %y : i32
      memref.store %sum, %a[%i, %j] : memref<?x?xi32>
    }
  }
  return
}

func.func @column_sums(%n: index, %a: memref<?x?xf32>, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: unrolled 4 times and jammed
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %a[%i, %j] : memref<?x?xf32>
      %old = memref.load %sums[%j] : memref<?xf32>
      %new = arith.addf %old, %x : f32
      memref.store %new, %sums[%j] : memref<?xf32>
    }
  }
  return
}

func.func @inside_out(%n: index, %a: memref<?x3x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %k = %c0 to %n step %c1 {
    scf.for %j = %c0 to %c3 step %c1 {
      scf.for %i = %c1 to %n step %c1 { // remark: interchanged with an outer loop
        %above = arith.subi %i, %c1 : index
        %x = memref.load %a[%above, %j, %k] : memref<?x3x?xi32>
        %y = arith.addi %x, %x : i32
        memref.store %y, %a[%i, %j, %k] : memref<?x3x?xi32>
      }
    }
  }
  return
}

// check: @borders
// check: arith.remsi
// check: vector.load
// check-not: vector.gather
func.func @borders(%x: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.for %i = %c0 to %n step %c1 { // remark: split, so that its interior has no clamps
    %before = arith.subi %i, %c1 : index
    %after = arith.addi %i, %c1 : index
    %left = arith.maxsi %before, %c0 : index
    %right = arith.remsi %after, %n : index
    %u = memref.load %x[%left] : memref<?xf32>
    %v = memref.load %x[%right] : memref<?xf32>
    %sum = arith.addf %u, %v : f32
    memref.store %sum, %out[%i] : memref<?xf32>
  }
  return
}

func.func @short_rows(%n: index, %x: memref<480x5xf32>, %bias: memref<5xf32>, %out: memref<480x5xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %c480 = arith.constant 480 : index
  %columns = arith.minsi %n, %c5 : index
  scf.for %i = %c0 to %c480 step %c1 { // remark: its rows are joined
    scf.for %j = %c0 to %columns step %c1 {
      %u = memref.load %x[%i, %j] : memref<480x5xf32>
      %v = memref.load %bias[%j] : memref<5xf32>
      %sum = arith.addf %u, %v : f32
      memref.store %sum, %out[%i, %j] : memref<480x5xf32>
    }
  }
  return
}
