// passes: --mark-noalias --fuse-loops --promote-memory
// lengths: 0..12 40 70

// The second loop takes its elements from the first, and finds the greatest. The third needs that.
// check: @joined
// check: scf.for
// check: memref.load
// check-not: memref.load
// check-not: scf.for
// check: scf.yield
func.func @joined(%n: index, %a: memref<?xf32>, %t: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : memref<?xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %t[%i] : memref<?xf32>
  }
  %zero = arith.constant 0.0 : f32
  %most = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %zero) -> f32 { // remark: fused
    %x = memref.load %t[%i] : memref<?xf32>
    %next = arith.maximumf %so_far, %x : f32
    scf.yield %next : f32
  }
  scf.for %i = %c0 to %n step %c1 {
    memref.store %most, %out[%i] : memref<?xf32>
  }
  return
}

// The second loop reads what a later iteration of the first writes.
// check: @mirrored
// check: scf.for
// check: scf.for
func.func @mirrored(%n: index, %a: memref<?xf32>, %t: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : memref<?xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %t[%i] : memref<?xf32>
  }
  %last = arith.subi %n, %c1 : index
  scf.for %i = %c0 to %n step %c1 {
    %j = arith.subi %last, %i : index
    %x = memref.load %t[%j] : memref<?xf32>
    memref.store %x, %out[%i] : memref<?xf32>
  }
  return
}

// A sum in its order stays scalar, and would keep the first loop so.
// check: @ordered
// check: scf.for
// check: scf.for
func.func @ordered(%n: index, %a: memref<?xf32>, %t: memref<?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %x = memref.load %a[%i] : memref<?xf32>
    %y = arith.addf %x, %x : f32
    memref.store %y, %t[%i] : memref<?xf32>
  }
  %zero = arith.constant 0.0 : f32
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %zero) -> f32 {
    %x = memref.load %t[%i] : memref<?xf32>
    %next = arith.addf %sum, %x : f32
    memref.store %next, %out[%i] : memref<?xf32>
    scf.yield %next : f32
  }
  return
}
