// passes: --one-shot-bufferize

// All these equal elements take the room of one.
// check: memref<f32> = dense<1.5
func.func @main() {
  %c7 = arith.constant 7 : index
  %all = arith.constant dense<1.5> : tensor<1500x1000xf32>
  %row = tensor.extract_slice %all[%c7, 0] [1, 4] [1, 1] : tensor<1500x1000xf32> to tensor<4xf32>
  %c2 = arith.constant 2 : index
  %x = tensor.extract %row[%c2] : tensor<4xf32>
  vector.print %x : f32
  return
}
