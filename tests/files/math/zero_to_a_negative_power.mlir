// passes: --expand-math
// Lanes share one loop over the bits of their exponents, and zero to a negative power still faults.
// check: vector.reduction <or>
// check: scf.while
func.func @power(%b: vector<2x2xi16>, %e: vector<2x2xi16>) -> vector<2x2xi16> attributes {no_inline} {
  %p = math.ipowi %b, %e : vector<2x2xi16> // fault
  return %p : vector<2x2xi16>
}

func.func @main() {
  %b = arith.constant dense<[[3, 0], [-1, 7]]> : vector<2x2xi16>
  %fine = arith.constant dense<[[9, 0], [32767, 1]]> : vector<2x2xi16>
  %bad = arith.constant dense<[[9, -1], [3, 1]]> : vector<2x2xi16>
  %p = call @power(%b, %fine) : (vector<2x2xi16>, vector<2x2xi16>) -> vector<2x2xi16>
  vector.print %p : vector<2x2xi16>
  %q = call @power(%b, %bad) : (vector<2x2xi16>, vector<2x2xi16>) -> vector<2x2xi16>
  vector.print %q : vector<2x2xi16>
  return
}
