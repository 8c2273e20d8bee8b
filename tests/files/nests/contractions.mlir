// passes: --mark-noalias --tile-contractions=vector-bits=256
// lengths: 0 3 27

// check: @product
// check: vector<16xf32>
func.func @product(%n: index, %a: memref<?x?xf32>, %b: memref<?x?xf32>, %bias: memref<?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  scf.for %i = %c0 to %n step %c1 { // remark: tiled as a contraction, with 6 x 16 sums
    scf.for %j = %c0 to %n step %c1 {
      %total = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %zero) -> f32 {
        %x = memref.load %a[%i, %k] : memref<?x?xf32>
        %y = memref.load %b[%j, %k] : memref<?x?xf32>
        %next = math.fma %x, %y, %sum : f32
        scf.yield %next : f32
      }
      %shift = memref.load %bias[%j] : memref<?xf32>
      %shifted = arith.addf %total, %shift : f32
      memref.store %shifted, %out[%i, %j] : memref<?x?xf32>
    }
  }
  return
}

// The sums are in memory, fill a triangle, and have a statement beside them. The operands are widened.
func.func @lower_triangle(%n: index, %a: memref<?x?xi8>, %out: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  scf.for %i = %c0 to %n step %c1 { // remark: tiled as a contraction
    memref.store %seven, %out[%i, %c0] : memref<?x?xi32>
    scf.for %k = %c0 to %n step %c1 {
      scf.for %j = %c0 to %i step %c1 {
        %x = memref.load %a[%i, %k] : memref<?x?xi8>
        %y = memref.load %a[%j, %k] : memref<?x?xi8>
        %u = arith.extsi %x : i8 to i32
        %v = arith.extsi %y : i8 to i32
        %term = arith.muli %u, %v : i32
        %old = memref.load %out[%i, %j] : memref<?x?xi32>
        %new = arith.addi %old, %term : i32
        memref.store %new, %out[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

// Arrays without rows of their own, as C code has them.
func.func @flat(%n: index, %a: memref<729xi32>, %b: memref<729xi32>, %out: memref<729xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: tiled as a contraction
    %row = arith.muli %i, %n : index
    scf.for %j = %c0 to %n step %c1 {
      %ij = arith.addi %row, %j : index
      scf.for %k = %c0 to %n step %c1 {
        %ik = arith.addi %row, %k : index
        %start = arith.muli %k, %n : index
        %kj = arith.addi %start, %j : index
        %x = memref.load %a[%ik] : memref<729xi32>
        %y = memref.load %b[%kj] : memref<729xi32>
        %term = arith.muli %x, %y : i32
        %old = memref.load %out[%ij] : memref<729xi32>
        %new = arith.addi %old, %term : i32
        memref.store %new, %out[%ij] : memref<729xi32>
      }
    }
  }
  return
}

func.func @in_place(%n: index, %a: memref<?x?xi32>, %b: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      scf.for %k = %c0 to %n step %c1 { // remark: not tiled: an iteration may depend
        %x = memref.load %a[%i, %k] : memref<?x?xi32>
        %y = memref.load %b[%k, %j] : memref<?x?xi32>
        %term = arith.muli %x, %y : i32
        %old = memref.load %b[%i, %j] : memref<?x?xi32>
        %new = arith.addi %old, %term : i32
        memref.store %new, %b[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}
