module {
  func.func @pointers(%arg0: i32, %arg1: f32, %arg2: index) attributes {no_inline} {
    %c1_i64 = arith.constant 1 : i64
    %c4_i64 = arith.constant 4 : i64
    %c1_i8 = arith.constant 1 : i8
    %0 = llvm.alloca %c1_i64 x !llvm.struct<(i32, !llvm.array<2 x i32>)> : (i64) -> !llvm.ptr
    %1 = llvm.getelementptr inbounds %0[0, 1, %c1_i64] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.struct<(i32, !llvm.array<2 x i32>)>
    llvm.store %arg0, %0 : i32, !llvm.ptr
    "llvm.intr.memcpy"(%1, %0, %c4_i64) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
    "llvm.intr.memset"(%0, %c1_i8, %c4_i64) <{isVolatile = false}> : (!llvm.ptr, i8, i64) -> ()
    %2 = llvm.ptrtoint %1 : !llvm.ptr to i64
    %3 = llvm.inttoptr %2 : i64 to !llvm.ptr
    %4 = llvm.atomicrmw add %3, %arg0 seq_cst : !llvm.ptr, i32
    %5 = llvm.load %0 : !llvm.ptr -> i32
    %6 = llvm.cmpxchg %1, %4, %5 acq_rel monotonic : !llvm.ptr, i32
    %7 = llvm.extractvalue %6[0] : !llvm.struct<(i32, i1)>
    vector.print %7 : i32
    %8 = llvm.insertvalue %5, %6[0] : !llvm.struct<(i32, i1)>
    %9 = llvm.extractvalue %8[0] : !llvm.struct<(i32, i1)>
    vector.print %9 : i32
    %10 = llvm.extractvalue %8[1] : !llvm.struct<(i32, i1)>
    cf.cond_br %10, ^bb1, ^bb2
  ^bb1:
    llvm.unreachable
  ^bb2:
    return
  }
  func.func @main() {
    %c7_i32 = arith.constant 7 : i32
    %cst = arith.constant 6.250000e-01 : f32
    %c2 = arith.constant 2 : index
    call @pointers(%c7_i32, %cst, %c2) : (i32, f32, index) -> ()
    return
  }
}
