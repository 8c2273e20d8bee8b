//! Arguments and results in `.npy` files.

use std::fs;

use tempfile::TempDir;

use super::{assert_fails, output_of};

const NEGATE: &str = "\
func.func @main(%x: tensor<2x3xi16>) -> (tensor<2x3xi16>, tensor<2x3xi16>) {
  %y = stablehlo.negate %x : tensor<2x3xi16>
  return %x, %y : tensor<2x3xi16>, tensor<2x3xi16>
}";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// Relative to where the command runs, since the path of that may hold spaces.
    fn path(&self, name: &str) -> String {
        let path = self.0.path().join(name);
        path.strip_prefix(env!("CARGO_MANIFEST_DIR")).unwrap_or(&path).display().to_string()
    }

    /// Saves a file of this format version, and gives the flag that passes it.
    fn input(&self, name: &str, version: u8, header: &str, data: &[u8]) -> String {
        let length = (header.len() as u32 + 1).to_le_bytes();
        let length = &length[..if version == 1 { 2 } else { 4 }];
        fs::write(self.path(name), [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), b"\n", data].concat())
            .unwrap();
        format!("--input={}", self.path(name))
    }
}

fn header(ty: &str, shape: &str) -> String {
    format!("{{'descr': '{ty}', 'fortran_order': False, 'shape': {shape}, }}")
}

const ROWS: [u8; 12] = [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 0, 1];

#[test]
fn every_way_to_save_an_array_gives_the_same_argument() {
    let (folder, plain) = (Folder::new(), header("<i2", "(2, 3)"));
    for (version, header, data) in [
        (1, &plain, ROWS),
        (2, &plain, ROWS),
        (3, &plain, ROWS),
        (1, &plain.replace('<', ">"), [0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 1, 0]),
        (1, &plain.replace("False", "True"), [1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 0, 1]),
    ] {
        let printed = output_of(&format!("run {} -", folder.input("x.npy", version, header, &data)), NEGATE);
        assert_eq!(printed, "[[1, 2, 3],\n [4, 5, 256]]\n[[-1, -2, -3],\n [-4, -5, -256]]\n", "{header}");
    }
}

#[test]
fn results_are_saved_in_order_and_read_back() {
    let folder = Folder::new();
    let (input, [x, y]) =
        (folder.input("in.npy", 1, &header("<i2", "(2, 3)"), &ROWS), ["x.npy", "y.npy"].map(|it| folder.path(it)));
    for engine in ["-O0", "-O2", "--interpret"] {
        assert_eq!(output_of(&format!("run {engine} {input} --output={x} --output={y} -"), NEGATE), "");
        assert!(fs::read(&x).unwrap().ends_with(&ROWS));
        assert_eq!(output_of(&format!("run --input={y} --output={x} -"), NEGATE), "[[1, 2, 3],\n [4, 5, 256]]\n");
    }
}

#[test]
fn the_loop_dialects_take_scalars_and_empty_arrays_and_each_repeat_starts_afresh() {
    let text = "func.func @main(%m: memref<1xi8>, %by: i8, %none: tensor<?xbf16>) -> (i8, tensor<?xbf16>) {
        %0 = arith.constant 0 : index
        %old = memref.load %m[%0] : memref<1xi8>
        %new = arith.addi %old, %by : i8
        memref.store %new, %m[%0] : memref<1xi8>
        return %new, %none : i8, tensor<?xbf16>
    }";
    let folder = Folder::new();
    let inputs = [("m.npy", "|i1", "(1,)", &[5][..]), ("by.npy", "|u1", "()", &[2]), ("none.npy", "<f4", "(0,)", &[])];
    let inputs = inputs.map(|(name, ty, shape, data)| folder.input(name, 1, &header(ty, shape), data)).join(" ");
    let printed = output_of(&format!("run --repeat=3 {inputs} -"), text);
    assert!(printed.starts_with("7\n[]\nbest ") && printed.ends_with(" ms\n"), "{printed}");
}

#[test]
fn a_wrong_file_is_named_with_what_was_expected_and_found() {
    let folder = Folder::new();
    for (ty, shape, data, words) in [
        ("<i2", "(3, 2)", &ROWS[..], "expected int16[2, 3] for argument 0, found int16[3, 2]"),
        ("<u2", "(2, 3)", &ROWS, "found uint16[2, 3]"),
        ("<i2", "(2, 3)", &ROWS[1..], "expected 12 bytes of data for int16[2, 3], found 11"),
        ("<i2", "(4294967296, 4294967296)", &ROWS, "a shape that fits in memory"),
        ("<U3", "()", &ROWS, "expected an array of numbers"),
    ] {
        assert_fails(
            &format!("run {} -", folder.input("x.npy", 1, &header(ty, shape), data)),
            NEGATE,
            1,
            &["x.npy", words],
        );
    }
    assert_fails("run --input=Cargo.toml -", NEGATE, 1, &["Cargo.toml", "expected a .npy file"]);
}

#[test]
fn no_output_is_replaced_unless_all_can_be_written() {
    let folder = Folder::new();
    let (input, kept) = (folder.input("x.npy", 1, &header("<i2", "(2, 3)"), &ROWS), folder.path("kept.npy"));
    fs::write(&kept, "old").unwrap();
    assert_fails(
        &format!("run {input} --output={kept} --output={} -", folder.path("absent/y.npy")),
        NEGATE,
        1,
        &["y.npy"],
    );
    assert_eq!(
        (fs::read_to_string(kept).unwrap().as_str(), fs::read_dir(folder.0.path()).unwrap().count()),
        ("old", 2)
    );
}

#[test]
fn bytecode_gets_advice() {
    assert_fails("run -", b"ML\xefR\x0dStableHLO_v1.9.0\0\xff", 1, &["found MLIR bytecode", "as_text()"]);
}

#[test]
fn eval_prints_or_saves_a_formula_of_files() {
    let folder = Folder::new();
    let named = |name: &str, ty, shape, data: &[u8]| {
        folder.input(name, 1, &header(ty, shape), data).replacen('=', &format!("={name}="), 1)
    };
    let inputs = [named("x", "<i2", "(2, 3)", &ROWS), named("k", "|u1", "()", &[200])].join(" ");
    assert_eq!(output_of(&format!("eval -sum(x,axis=0)+k {inputs}"), ""), "[195, 193, -59]\n");
    assert_eq!(output_of("eval 7//-2", ""), "-4\n");

    assert_eq!(output_of(&format!("eval x>k {inputs} --output {}", folder.path("r")), ""), "");
    assert_eq!(output_of(&format!("eval mean(r,1)*3 --input r={}", folder.path("r")), ""), "[0.0, 1.0]\n");

    assert_fails(&format!("eval x+sinn(k) {inputs}"), "", 1, &["<formula>:1:3", "did you mean `sin`?"]);
    assert_fails(&format!("eval x+K {inputs}"), "", 1, &["`K` is not defined", "did you mean `k`?"]);
    assert_fails(&format!("eval x**-x {inputs}"), "", 3, &["<formula>:1:2", "negative integer powers"]);
    assert_fails(&format!("eval z {}", named("z", "<c8", "()", &[0; 8])), "", 1, &["found complex64"]);
    assert_fails("eval x --input x.npy", "", 2, &["NAME=FILE.npy"]);
}
