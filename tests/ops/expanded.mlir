func.func private @indices(%a: index, %b: index, %narrow: i8) attributes {no_inline} {
  %add = index.add %a, %b
  vector.print %add : index
  %sub = index.sub %a, %b
  vector.print %sub : index
  %mul = index.mul %a, %b
  vector.print %mul : index
  %divs = index.divs %a, %b
  vector.print %divs : index
  %divu = index.divu %a, %b
  vector.print %divu : index
  %ceildivs = index.ceildivs %a, %b
  vector.print %ceildivs : index
  %ceildivu = index.ceildivu %a, %b
  vector.print %ceildivu : index
  %floordivs = index.floordivs %a, %b
  vector.print %floordivs : index
  %rems = index.rems %a, %b
  vector.print %rems : index
  %remu = index.remu %a, %b
  vector.print %remu : index
  %maxs = index.maxs %a, %b
  vector.print %maxs : index
  %maxu = index.maxu %a, %b
  vector.print %maxu : index
  %mins = index.mins %a, %b
  vector.print %mins : index
  %minu = index.minu %a, %b
  vector.print %minu : index
  %shl = index.shl %a, %b
  vector.print %shl : index
  %shrs = index.shrs %a, %b
  vector.print %shrs : index
  %shru = index.shru %a, %b
  vector.print %shru : index
  %and = index.and %a, %b
  vector.print %and : index
  %or = index.or %a, %b
  vector.print %or : index
  %xor = index.xor %a, %b
  vector.print %xor : index
  %less = index.cmp slt(%a, %b)
  %below = index.cmp ult(%a, %b)
  %signed = index.casts %narrow : i8 to index
  %unsigned = index.castu %narrow : i8 to index
  %bits = index.sizeof
  %yes = index.bool.constant true
  vector.print %less : i1
  vector.print %below : i1
  vector.print %signed : index
  vector.print %unsigned : index
  vector.print %bits : index
  vector.print %yes : i1
  return
}
func.func private @contractions(%a: vector<2x3xf32>, %b: vector<3x4xf32>, %c: vector<4x2xf32>, %bytes: vector<6xi8>) attributes {no_inline} {
  %product = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (j, i)>], iterator_types = ["parallel", "parallel", "reduction"]} %a, %b, %c : vector<2x3xf32>, vector<3x4xf32> into vector<4x2xf32>
  vector.print %product : vector<4x2xf32>
  %u = vector.extract %c[1] : vector<2xf32> from vector<4x2xf32>
  %v = vector.extract %a[1] : vector<3xf32> from vector<2x3xf32>
  %s = vector.extract %a[0, 1] : f32 from vector<2x3xf32>
  %applied = vector.contract {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]} %a, %v, %u : vector<2x3xf32>, vector<3xf32> into vector<2xf32>
  vector.print %applied : vector<2xf32>
  %wide = arith.extsi %bytes : vector<6xi8> to vector<6xi32>
  %five = arith.constant 5 : i32
  %dot = vector.contract {indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>], iterator_types = ["reduction"]} %wide, %wide, %five : vector<6xi32>, vector<6xi32> into i32
  vector.print %dot : i32
  %outer = vector.outerproduct %u, %v : vector<2xf32>, vector<3xf32>
  %added = vector.outerproduct %u, %v, %a : vector<2xf32>, vector<3xf32>
  %least = vector.outerproduct %v, %s, %v {kind = #vector.kind<minimumf>} : vector<3xf32>, f32
  vector.print %outer : vector<2x3xf32>
  vector.print %added : vector<2x3xf32>
  vector.print %least : vector<3xf32>
  %rows = vector.multi_reduction <add>, %a, %u [1] : vector<2x3xf32> to vector<2xf32>
  %columns = vector.multi_reduction <mul>, %a, %v [0] : vector<2x3xf32> to vector<3xf32>
  %most = vector.multi_reduction <maximumf>, %b, %s [0, 1] : vector<3x4xf32> to f32
  vector.print %rows : vector<2xf32>
  vector.print %columns : vector<3xf32>
  vector.print %most : f32
  return
}
func.func @main() {
  %a = index.constant -23
  %b = index.constant 5
  %narrow = arith.constant -3 : i8
  call @indices(%a, %b, %narrow) : (index, index, i8) -> ()
  %x = arith.constant dense<[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]]> : vector<2x3xf32>
  %y = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [0.5, 9.0, -1.0, 2.0], [7.0, 0.0, 1.0, -3.0]]> : vector<3x4xf32>
  %z = arith.constant dense<[[10.0, 20.0], [30.0, 40.0], [50.0, 60.0], [70.0, 80.0]]> : vector<4x2xf32>
  %bytes = arith.constant dense<[100, -100, 3, 4, 5, 6]> : vector<6xi8>
  call @contractions(%x, %y, %z, %bytes) : (vector<2x3xf32>, vector<3x4xf32>, vector<4x2xf32>, vector<6xi8>) -> ()
  return
}
