//! What code motion, memory promotion and subset hoisting each gain: `cargo bench --bench hoisting`.

use criterion::Criterion;
use tightloop::{Arg, Jit};

const SIDE: usize = 128;

const LICM: &str = "loop-invariant-code-motion";
const SUBSETS: &str = "loop-invariant-subset-hoisting";
const PROMOTION: &str = "promote-memory";

/// The power and the remainder can fault, so only a pass that guards the loop can move them.
const INVARIANT_POWER: &str = "
    func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %rows = memref.dim %out, %c0 : memref<?x?xf32>
      %columns = memref.dim %out, %c1 : memref<?x?xf32>
      %period = memref.dim %b, %c0 : memref<?x?xf32>
      scf.for %i = %c0 to %rows step %c1 {
        scf.for %j = %c0 to %columns step %c1 {
          %power = math.ipowi %i, %rows : index
          %row = arith.remui %power, %period : index
          %x = memref.load %a[%i, %j] : memref<?x?xf32>
          %y = memref.load %b[%row, %j] : memref<?x?xf32>
          %sum = arith.addf %x, %y : f32
          memref.store %sum, %out[%i, %j] : memref<?x?xf32>
        }
      }
      return
    }";

/// Dot products of rows, summed in memory.
const ACCUMULATOR: &str = "
    func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %rows = memref.dim %a, %c0 : memref<?x?xf32>
      %columns = memref.dim %a, %c1 : memref<?x?xf32>
      scf.for %i = %c0 to %rows step %c1 {
        memref.store %zero, %out[%c0, %i] : memref<?x?xf32>
        scf.for %j = %c0 to %columns step %c1 {
          %x = memref.load %a[%i, %j] : memref<?x?xf32>
          %y = memref.load %b[%i, %j] : memref<?x?xf32>
          %old = memref.load %out[%c0, %i] : memref<?x?xf32>
          %product = arith.mulf %x, %y : f32
          %new = arith.addf %old, %product fastmath<reassoc> : f32
          memref.store %new, %out[%c0, %i] : memref<?x?xf32>
        }
      }
      return
    }";

/// A matrix product that reads and writes a strip of its result for each term.
const STRIP: &str = "
    !t = tensor<?x?xf32>
    func.func @kernel(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %out: memref<?x?xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c32 = arith.constant 32 : index
      %pad = arith.constant 0.0 : f32
      %zeros = arith.constant dense<0.0> : vector<32xf32>
      %n = memref.dim %out, %c0 : memref<?x?xf32>
      %init = bufferization.to_tensor %out restrict writable : memref<?x?xf32> to !t
      %all = scf.for %i = %c0 to %n step %c1 iter_args(%by_row = %init) -> !t {
        %row = scf.for %j = %c0 to %n step %c32 iter_args(%by_strip = %by_row) -> !t {
          %cleared = vector.transfer_write %zeros, %by_strip[%i, %j] {in_bounds = [true]} : vector<32xf32>, !t
          %strip = scf.for %k = %c0 to %n step %c1 iter_args(%t = %cleared) -> !t {
            %old = vector.transfer_read %t[%i, %j], %pad {in_bounds = [true]} : !t, vector<32xf32>
            %scalar = memref.load %a[%i, %k] : memref<?x?xf32>
            %x = vector.broadcast %scalar : f32 to vector<32xf32>
            %y = vector.transfer_read %b[%k, %j], %pad {in_bounds = [true]} : memref<?x?xf32>, vector<32xf32>
            %new = vector.fma %x, %y, %old : vector<32xf32>
            %next = vector.transfer_write %new, %t[%i, %j] {in_bounds = [true]} : vector<32xf32>, !t
            scf.yield %next : !t
          }
          scf.yield %strip : !t
        }
        scf.yield %row : !t
      }
      bufferization.materialize_in_destination %all in writable %out : (!t, memref<?x?xf32>) -> ()
      return
    }";

/// Times `text` under the default pipeline less each of the lists of passes in `omissions`.
fn compare(criterion: &mut Criterion, name: &str, text: &str, omissions: &[&[&str]]) {
    let mut group = criterion.benchmark_group(name);
    // Small whole numbers, so that no sum depends on its order.
    let [a, b] = [7, 5].map(|period| (0..SIDE * SIDE).map(|k| (k % period) as f32).collect::<Vec<_>>());
    let mut expected = None;
    for omitted in omissions {
        let pipeline = omitted.iter().fold(Jit::new().pipeline().clone(), |pipeline, pass| pipeline.without(pass));
        let kernel = Jit::builder().pipeline(pipeline).build().compile_text(text).unwrap();
        let mut out = vec![0.0_f32; SIDE * SIDE];
        let mut args = [Arg::from(&a), Arg::from(&b), Arg::from(&mut out)].map(|arg| arg.shaped(&[SIDE; 2]).unwrap());
        kernel.call_dyn(&mut args).unwrap();
        let label = if omitted.is_empty() { "default".into() } else { format!("without {}", omitted.join(" or ")) };
        group.bench_function(label, |bencher| bencher.iter(|| kernel.call_dyn(&mut args).unwrap()));
        drop(args);
        assert_eq!(expected.get_or_insert_with(|| out.clone()), &out);
    }
}

fn main() {
    let criterion = &mut Criterion::default().configure_from_args();
    compare(criterion, "invariant power", INVARIANT_POWER, &[&[], &[LICM]]);
    compare(criterion, "accumulator", ACCUMULATOR, &[&[], &[PROMOTION]]);
    // Either pass keeps this strip in registers, one on tensors and the other on their buffers.
    compare(criterion, "strip", STRIP, &[&[], &[PROMOTION], &[PROMOTION, SUBSETS]]);
    criterion.final_summary();
}
