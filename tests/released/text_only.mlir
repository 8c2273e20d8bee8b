module @sample attributes {acme.version = 1 : i64} {
  func.func private @types(si7, ui64, i128, i0, f16, bf16, f80, f128, tf32, f8E4M3FN, f4E2M1FN, none, complex<f32>, tuple<>, tuple<i1, tuple<f64>>, (i32) -> ((f32) -> f32))
  func.func private @shaped(vector<f32>, vector<2x[4]xi8>, tensor<*xf32>, tensor<0x?xvector<2xf32>, "coded">, memref<*xi8, 1>, memref<4xmemref<f32>>) -> (memref<?x4xf32, strided<[?, -1], offset: 3>, "shared">, memref<8xf32, affine_map<(d0)[s0] -> (d0 floordiv 2, d0 mod 2 + s0)>>)
  func.func nested @"foreign types"(!llvm.ptr<3> {llvm.noalias}, !llvm.struct<packed (i8, !llvm.ptr, !llvm.array<2 x f64>)>, !acme.box<[a -> b], "x>">) -> (!acme.unit {acme.flag})
  func.func @attributes(%arg0: i32, %arg1: vector<4xf32>, %arg2: !llvm.ptr) {
    "acme.numbers"() {a = true, b = -128 : i8, c = 255 : ui8, d = 170141183460469231731687303715884105727 : i128, e = 9.997559e-02 : f16, f = 1.000000e-01 : f32, g = 1.000000e-01 : f64, h = 0x7FC00001 : f32, i = -0.000000e+00 : bf16, j = 1.5 : f8E5M2} : () -> ()
    "acme.lists"() {a = [1, 2.000000e+00 : f64, unit, [@a::@"b c"], {"odd key" = i32}], b = array<i1: true, false>, c = array<f32: 1.500000e+00>, d = array<i16>, e = "tab\09\22\C3\A9\FF", f = "typed" : i32} : () -> ()
    "acme.elements"() {a = dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>, b = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>, c = dense<(1.0, 2.0)> : tensor<3xcomplex<f32>>, d = dense<["x", "y"]> : tensor<2x!acme.text>, e = dense<> : tensor<0xi32>, f = sparse<[[0, 1]], [5]> : tensor<2x2xi32>} : () -> ()
    "acme.others"() <"whole"> {a = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>, b = distinct[0]<1 : i64>, c = loc(callsite("f"("a.py":1:2) at fused<"m">["b.py":3:4 to :9, unknown])), d = #acme.tag<1, {2}> : i32, e = #vector.kind<maxsi>} : () -> ()
    %0:2 = "acme.regions"(%arg0) <{mode = 1 : i64}> ({
      "acme.use"(%1) : (i1) -> ()
      %1 = "acme.def"() : () -> i1
    }, {
    ^bb0(%arg3: f32):
      "acme.jump"()[^bb1] : () -> ()
    ^bb1:
      "acme.end"() : () -> ()
    }, {
    }) : (i32) -> (i1, f32)
    %2 = builtin.unrealized_conversion_cast %0#0, %0#1 : i1, f32 to !acme.unit
    %cst = arith.constant dense_resource<weights> : tensor<2xi16>
    %3 = arith.truncf %0#1 toward_zero fastmath<fast> : f32 to f16
    %4 = llvm.load volatile %arg2 atomic syncscope("agent") acquire {alignment = 4 : i64} : !llvm.ptr -> i32
    scf.for unsigned %arg4 = %arg0 to %4 step %arg0 : i32 {
    }
    cf.cond_br %0#0 weights([9, 1]), ^bb1, ^bb1
  ^bb1:
    return
  }
}

{-#
  dialect_resources: { builtin: {
    weights: "0x0200000001000200"
  } }
#-}
