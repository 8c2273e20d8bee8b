//! The `tightloop` command, as a user meets it.

mod files;

use std::io::Write;
use std::process::{Command, Stdio};

const SUM: &str = "\
func.func private @twice(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32
  return %r : i32
}
func.func @main() -> i32 {
  %x = arith.constant 21 : i32
  vector.print %x : i32
  %r = call @twice(%x) : (i32) -> i32
  return %r : i32
}
";

const PAST_THE_END: &str = "\
func.func @main() {
  %c7 = arith.constant 7 : index
  %m = memref.alloc() : memref<5xf32>
  vector.print %c7 : index
  %x = memref.load %m[%c7] : memref<5xf32>
  vector.print %x : f32
  return
}
";

struct Ended {
    status: i32,
    output: String,
    errors: String,
}

fn command(arguments: &str) -> Command {
    let program = env!("CARGO_BIN_EXE_tightloop");
    // Under an emulator, a child process needs it too.
    let emulator =
        std::env::var_os("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER").filter(|_| cfg!(target_arch = "aarch64"));
    let mut command = Command::new(emulator.clone().unwrap_or(program.into()));
    command.args(emulator.map(|_| program)).args(arguments.split(' ')).current_dir(env!("CARGO_MANIFEST_DIR"));
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn tightloop(arguments: &str, input: impl AsRef<[u8]>) -> Ended {
    let mut child = command(arguments).spawn().unwrap();
    // After bad usage it ends without reading.
    _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let ended = child.wait_with_output().unwrap();
    let [output, errors] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ended { status: ended.status.code().expect("no signal ends it"), output, errors }
}

#[track_caller]
fn output_of(arguments: &str, input: impl AsRef<[u8]>) -> String {
    let ended = tightloop(arguments, input);
    assert_eq!(ended.status, 0, "{}", ended.errors);
    ended.output
}

#[track_caller]
fn assert_fails(arguments: &str, input: impl AsRef<[u8]>, status: i32, words: &[&str]) -> Ended {
    let ended = tightloop(arguments, input);
    assert_eq!(ended.status, status, "{}", ended.errors);
    words.iter().for_each(|word| assert!(ended.errors.contains(word), "no {word:?} in\n{}", ended.errors));
    ended
}

#[test]
fn run_prints_the_returned_value_last() {
    for engine in ["-O0", "-O2", "--interpret", "--threads=2", "--max-vector-bits=128"] {
        assert_eq!(output_of(&format!("run {engine} -"), SUM), "21\n42\n");
    }
}

#[test]
fn run_takes_any_function() {
    let text = "func.func private @other() -> i64 { %x = arith.constant 5 : i64\n return %x : i64 }";
    assert_eq!(output_of("run -e other -", text), "5\n");
    assert_fails("run -", text, 1, &["\"main\"", "-e can name \"other\""]);
    assert_fails("run -e twice -", SUM, 1, &["<stdin>:1:1", "--input for each of 1 arguments", "int32[]"]);
}

#[test]
fn a_fault_names_its_op_and_loses_no_output() {
    for engine in ["-O0", "-O2", "--interpret"] {
        let ended =
            assert_fails(&format!("run {engine} -"), PAST_THE_END, 3, &["<stdin>:5:8", "index 7", "size 5", "^"]);
        assert_eq!(ended.output, "7\n");
    }
}

#[test]
fn bad_input_shows_its_line_with_a_caret() {
    let ended = assert_fails("opt -", SUM.replace("%x, %x :", "%x %x :"), 1, &["<stdin>:2:22"]);
    let lines: Vec<&str> = ended.errors.lines().skip_while(|line| !line.contains("arith.addi %x %x")).collect();
    assert_eq!(lines[1].find('^'), lines[0].rfind("%x"));
    assert_fails(
        "compile -",
        SUM.replace("%r : i32\n}\nfunc", "%r : f32\n}\nfunc"),
        1,
        &["<stdin>:3:", "i32", "f32", "^"],
    );
    assert_fails("run no/such/file.mlir", "", 1, &["no/such/file.mlir"]);
}

#[test]
fn only_the_runner_s_functions_can_be_called() {
    let text = "func.func private @getpid() -> i32\nfunc.func @main() -> i32 { %p = call @getpid() : () -> i32\n return %p : i32 }";
    for engine in ["-O2", "--interpret"] {
        assert_fails(&format!("run {engine} -"), text, 1, &["getpid"]);
    }
}

#[test]
fn bad_usage_has_a_status_of_its_own() {
    assert_fails("opt --canonicalise -", SUM, 2, &["--canonicalize"]);
    assert_fails("opt --inline=max-ops=many -", SUM, 2, &["max-ops", "many"]);
    assert_fails("opt --pass-pipeline=builtin.module(cse -", SUM, 2, &["brackets"]);
    assert_fails("compile --target=riscv -", SUM, 2, &["aarch64"]);
}

#[test]
fn passes_run_in_the_order_given_under_any_spelling() {
    let folded = output_of("opt --inline --canonicalize -", SUM);
    assert!(folded.contains("arith.constant 42"));
    assert!(!output_of("opt --canonicalize --inline -", SUM).contains("arith.constant 42"));
    assert_eq!(output_of("opt -inline -pass-pipeline=builtin.module(func.func(canonicalize)) -", SUM), folded);
    let dumps = tightloop("opt --cse --inline -mlir-print-ir-after-all -", SUM).errors;
    assert_eq!(dumps.matches("IR Dump After").count(), 2);
}

#[test]
fn help_lists_every_pass_with_its_options() {
    for help in ["--help", "opt --help"].map(|arguments| output_of(arguments, "")) {
        for pass in tightloop::transforms::PassInfo::all() {
            assert!(
                help.contains(&format!("--{}", pass.name())) && pass.options().all(|(option, _)| help.contains(option))
            );
        }
    }
}

#[test]
fn the_parts_of_a_split_file_stand_alone() {
    let ended =
        assert_fails("opt --split-input-file -", format!("{SUM}// -----\noops\n// -----\n{SUM}"), 1, &["<stdin>:12:1"]);
    assert_eq!(ended.output.matches("func.func @main").count(), 2);
}

#[test]
fn compile_shows_each_stage_for_each_target() {
    let text = SUM.replace("private ", "");
    assert!(output_of("compile --emit mlir -", &text).contains("arith.constant 42"));
    assert!(output_of("compile --emit clif -", &text).contains("iadd"));
    assert!(output_of("compile --emit asm --target aarch64 -", &text).contains("add w"));
    assert!(output_of("compile --emit asm --target x86_64 -", &text).contains("rbp"));
    let timed = tightloop("compile --repeat 3 -", &text);
    assert!(timed.output.starts_with("median ") && timed.output.ends_with(" ms\n") && timed.errors.contains("parse"));
}

#[test]
fn a_file_is_read_however_it_was_saved() {
    let saved = format!("\u{feff}// Größe\r\n{}", SUM.trim_end().replace('\n', "\r\n").replace("  ", "\t"));
    let path = format!("{}/größe-表.mlir", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, &saved).unwrap();
    assert_eq!(command("run").arg(&path).output().unwrap().stdout, b"21\n42\n");
    assert_eq!(output_of("opt -", &saved), output_of("opt -", SUM));
    assert_fails("opt -", "\u{feff}oops", 1, &["<stdin>:1:1"]);
    assert_fails("run -", [&b"\n// Gr\xf6\xdfe\n"[..], SUM.as_bytes()].concat(), 1, &["<stdin>:2:6", "UTF-8"]);
    let utf16: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_fails("run -", utf16, 1, &["UTF-8"]);
}

#[test]
fn a_closed_output_is_no_error() {
    for arguments in ["opt -", "run -"] {
        let mut child = command(arguments).spawn().unwrap();
        drop(child.stdout.take());
        child.stdin.take().unwrap().write_all(SUM.as_bytes()).unwrap();
        let ended = child.wait_with_output().unwrap();
        assert_eq!((ended.status.code(), &ended.stderr[..]), (Some(0), &b""[..]));
    }
}

#[test]
fn the_program_of_the_readme_counts_primes() {
    assert_eq!(output_of("run examples/primes.mlir", ""), "78498\n");
}

#[test]
fn what_cannot_be_lowered_is_named() {
    let text = "func.func @f(%m: memref<8xf32, strided<[2]>>) {
        %v = affine.vector_load %m[0] : memref<8xf32, strided<[2]>>, vector<4xf32>
        return }";
    assert_fails("opt --lower-affine -", text, 1, &["<stdin>:2:", "'affine.vector_load' has no equivalent"]);
}
