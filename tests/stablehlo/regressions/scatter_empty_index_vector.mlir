// When the index vectors are empty, every update goes to element 0 and all of them are added.
func.func @main(%arg0: tensor<1xi32>, %arg1: tensor<70x0xi32>, %arg2: tensor<70x1xi32>) -> (tensor<1xi32>) attributes {
  test.inputs = [
    dense<[-40]> : tensor<1xi32>,
    dense<> : tensor<70x0xi32>,
    dense<[[-500], [356], [203], [50], [-103], [-256], [-409], [447], [294], [141], [-12], [-165], [-318], [-471], [385], [232], [79], [-74], [-227], [-380], [476], [323], [170], [17], [-136], [-289], [-442], [414], [261], [108], [-45], [-198], [-351], [505], [352], [199], [46], [-107], [-260], [-413], [443], [290], [137], [-16], [-169], [-322], [-475], [381], [228], [75], [-78], [-231], [-384], [472], [319], [166], [13], [-140], [-293], [-446], [410], [257], [104], [-49], [-202], [-355], [501], [348], [195], [42]]> : tensor<70x1xi32>
  ],
  test.results = [dense<[1083]> : tensor<1xi32>]
} {
  %0 = "stablehlo.scatter"(%arg0, %arg1, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], index_vector_dim = 1>, unique_indices = false}> ({
  ^bb0(%arg3: tensor<i32>, %arg4: tensor<i32>):
    %1 = stablehlo.add %arg3, %arg4 : tensor<i32>
    stablehlo.return %1 : tensor<i32>
  }) : (tensor<1xi32>, tensor<70x0xi32>, tensor<70x1xi32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}
