//! A lane of a vector may run on into the next row, but never out of its view: not past an end, and not into a gap.

use tightloop::{Arg, Scalar, TrapKind};

use super::{engines, module};

const VIEW: &str = "memref<?x?xi32, strided<[?, 1], offset: ?>>";
const STRIDED: &str = "memref<?x?xi32, strided<[?, ?], offset: ?>>";
/// The view starts here in a buffer whose every element holds its own position.
const OFFSET: i64 = 8;

/// Runs `access` at every place in and around views of 3 rows. `lanes` are the steps from `%j` that it takes. It leaves
/// in `%r` the last of them that it reads, or else writes -1 to them all.
#[track_caller]
fn check(ty: &str, lanes: &[i64], access: &str) {
    let last_stride = if ty == VIEW { "1" } else { "%step" };
    let body = format!(
        "%v = memref.reinterpret_cast %x to offset: [{OFFSET}], sizes: [%rows, %width], strides: [%pitch, {last_stride}]
           : memref<?xi32> to {}
         %m = memref.cast %v : {0} to {ty}\n{}\nreturn %r : i32",
        ty.replace("offset: ?", &format!("offset: {OFFSET}")),
        access.replace("$M", ty),
    );
    let signature =
        "(%x: memref<?xi32>, %rows: index, %width: index, %pitch: index, %step: index, %i: index, %j: index)";
    let module = module(&format!("{signature} -> i32"), &body, "");
    let layouts = [(4, 4, 1), (4, 6, 1), (1, 1, 1), (1, 2, 1), (2, 4, 2), (1, 1, 3)];
    for engine in engines(&module) {
        for (width, pitch, step) in layouts.into_iter().filter(|layout| layout.2 == 1 || ty == STRIDED) {
            for (i, j) in (0..3).flat_map(|i| (-9..13).map(move |j| (i, j))) {
                let has_no_gaps = pitch == width && (step == 1 || width == 1);
                let position = |lane: &i64| match has_no_gaps {
                    true => Some(i * width + j + lane).filter(|at| (0..3 * width).contains(at)),
                    false => (0..width).contains(&(j + lane)).then(|| i * pitch + (j + lane) * step),
                };
                let reached: Option<Vec<i64>> = lanes.iter().map(|lane| Some(OFFSET + position(lane)?)).collect();

                let mut buffer = Vec::from_iter(0..40);
                let mut args = vec![Arg::from(&mut buffer)];
                args.extend([3, width, pitch, step, i, j].map(Arg::from));
                let returned = engine.call("f", &mut args).returned.map_err(|trap| trap.kind());
                drop(args);
                let written = Vec::from_iter((0..40).filter(|&at| buffer[at as usize] == -1));
                let case = format!("{}: [{i}, {j}] of rows of {width}, strides {pitch} and {step}", engine.name);
                match reached {
                    None => assert_eq!((returned, written), (Err(TrapKind::OutOfBounds), vec![]), "{case}"),
                    Some(reached) if access.contains("-1") => assert_eq!(written, reached, "{case}"),
                    Some(reached) => {
                        assert_eq!(returned, Ok(vec![Scalar::from(reached[lanes.len() - 1] as i32)]), "{case}");
                    }
                }
            }
        }
    }
}

fn read(lanes: usize, op: &str) -> String {
    let vector = format!("vector<{lanes}xi32>");
    let last = lanes - 1;
    format!(
        "%zeros = arith.constant dense<0> : {vector}\n%l = {op}\n%r = vector.extract %l[{last}] : i32 from {vector}"
    )
    .replace("$V", &vector)
}

fn write(lanes: usize, op: &str) -> String {
    format!("%s = arith.constant dense<-1> : $V\n{op}\n%r = arith.constant 0 : i32")
        .replace("$V", &format!("vector<{lanes}xi32>"))
}

const ENDS: &str = "%ends = arith.constant dense<[true, false, true]> : vector<3xi1>
    %offsets = arith.constant dense<[0, 99, 2]> : vector<3xi32>";

#[test]
fn whole_vectors() {
    for (ty, lanes) in [(VIEW, &[0, 1][..]), (VIEW, &[0]), (STRIDED, &[0])] {
        check(ty, lanes, &read(lanes.len(), "vector.load %m[%i, %j] : $M, $V"));
        check(ty, lanes, &write(lanes.len(), "vector.store %s, %m[%i, %j] : $M, $V"));
    }
}

#[test]
fn masked_vectors() {
    let load = read(3, "vector.maskedload %m[%i, %j], %ends, %zeros : $M, vector<3xi1>, $V into $V");
    check(VIEW, &[0, 2], &format!("{ENDS}\n{load}"));
    for (op, lanes) in [("maskedstore", [0, 2]), ("compressstore", [0, 1])] {
        let store = write(3, &format!("vector.{op} %m[%i, %j], %ends, %s : $M, vector<3xi1>, $V"));
        check(VIEW, &lanes, &format!("{ENDS}\n{store}"));
    }
}

#[test]
fn gathers_and_scatters() {
    let types = "$M, vector<3xi32>, vector<3xi1>, $V";
    let gather = read(3, &format!("vector.gather %m[%i, %j] [%offsets], %ends, %zeros : {types} into $V"));
    let scatter = write(3, &format!("vector.scatter %m[%i, %j] [%offsets], %ends, %s : {types}"));
    for ty in [VIEW, STRIDED] {
        [&gather, &scatter].into_iter().for_each(|access| check(ty, &[0, 2], &format!("{ENDS}\n{access}")));
    }
}
