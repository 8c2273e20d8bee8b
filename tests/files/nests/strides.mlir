// passes: --mark-noalias --follow-strides
// lengths: 0 1 5 67

!any = memref<?x?xi32, strided<[?, ?], offset: ?>>

func.func private @subtract(%n: index, %x: !any, %y: !any, %out: !any) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 { // remark: follows the strides
    scf.for %j = %c0 to %n step %c1 {
      %u = memref.load %x[%i, %j] : !any
      %v = memref.load %y[%i, %j] : !any
      %old = memref.load %out[%i, %j] : !any
      %difference = arith.subi %u, %v : i32
      %new = arith.xori %old, %difference : i32
      memref.store %new, %out[%i, %j] : !any
    }
  }
  return
}

func.func @every_layout(%n: index, %a: memref<?x?xi32>, %b: memref<?x?xi32>, %c: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = memref.cast %a : memref<?x?xi32> to !any
  %y = memref.cast %b : memref<?x?xi32> to !any
  %out = memref.cast %c : memref<?x?xi32> to !any
  %xt = memref.transpose %x (i, j) -> (j, i) : !any to !any
  %yt = memref.transpose %y (i, j) -> (j, i) : !any to !any
  %outt = memref.transpose %out (i, j) -> (j, i) : !any to !any
  %column = memref.reinterpret_cast %a to offset: [%c0], sizes: [%n, %n], strides: [%c1, %c0] : memref<?x?xi32> to !any
  call @subtract(%n, %xt, %yt, %outt) : (index, !any, !any, !any) -> ()
  call @subtract(%n, %xt, %y, %out) : (index, !any, !any, !any) -> ()
  call @subtract(%n, %x, %y, %outt) : (index, !any, !any, !any) -> ()
  call @subtract(%n, %column, %yt, %out) : (index, !any, !any, !any) -> ()
  return
}
