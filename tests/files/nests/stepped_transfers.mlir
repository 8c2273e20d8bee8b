// passes: --optimize=vector-bits=256
// lengths: 0..9 15..17 40

func.func @add(%n: index, %x: memref<?xf32>, %y: memref<?xf32>) {
  %padding = arith.constant 0.0 : f32
  affine.for %i = 0 to %n step 8 { // remark: only its last step is masked
    %a = vector.transfer_read %x[%i], %padding : memref<?xf32>, vector<8xf32>
    %b = vector.transfer_read %y[%i], %padding : memref<?xf32>, vector<8xf32>
    %sum = arith.addf %a, %b : vector<8xf32>
    vector.transfer_write %sum, %y[%i] : vector<8xf32>, memref<?xf32>
  }
  return
}

func.func @tiles(%x: memref<10x19xi32>, %y: memref<10x19xi32>) {
  %padding = arith.constant 0 : i32
  affine.for %i = 0 to 10 step 4 { // remark: only its last step is masked
    affine.for %j = 0 to 19 step 8 { // remark: only its last step is masked
      %a = vector.transfer_read %x[%i, %j], %padding : memref<10x19xi32>, vector<4x8xi32>
      %sum = arith.addi %a, %a : vector<4x8xi32>
      vector.transfer_write %sum, %y[%i, %j] : vector<4x8xi32>, memref<10x19xi32>
    }
  }
  return
}
