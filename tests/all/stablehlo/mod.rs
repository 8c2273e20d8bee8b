//! The StableHLO front end. Each public function in `tests/stablehlo` has its arguments and its results among its
//! attributes. Those come from XLA, or where it departs from the specification, from NumPy and SciPy.

mod errors;
mod plans;
mod products;
mod weights;

use std::fs;
use std::path::Path;

use tightloop::ir::dialect::func::Func;
use tightloop::ir::{Attr, AttrKind, OpKind, PrintOptions, Signedness, TypeKind};
use tightloop::{
    Arg, Diagnostic, DiagnosticKind, ElementType, Interpreter, Jit, Module, OptLevel, OwnedArray, ParseOptions,
    stablehlo,
};
use tightloop_interfaces::internal::Elements;

use crate::support::random::Random;

fn read(text: &str) -> Result<Module, Diagnostic> {
    Module::parse_with(text, &ParseOptions::new().registry(stablehlo::registry()))
}

/// The name and the text of each file in a folder of `tests`.
fn files(folder: &str) -> Vec<(String, String)> {
    let paths = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let paths = paths.map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let mut files = Vec::from_iter(paths.map(|path| (path.display().to_string(), fs::read_to_string(path).unwrap())));
    files.sort();
    assert!(!files.is_empty());
    files
}

fn array(module: &Module, attr: Attr) -> OwnedArray {
    let AttrKind::Dense(ty, bits) = module.attr_kind(attr) else { panic!("expected dense elements") };
    let (shape, ty) = (module.shape(*ty).unwrap(), module.element_type(*ty));
    let is_unsigned = matches!(module.type_kind(ty), TypeKind::Integer(_, Signedness::Unsigned));
    let element = ElementType::of(module, ty.signless()).unwrap();
    let bits = bits.iter().cycle().take(shape.iter().product::<i64>() as usize).map(|&bits| Ok::<_, ()>(bits));
    OwnedArray::new(element, is_unsigned, Some(shape), Elements::collect(element, bits).unwrap())
}

/// Finite floats other than zero may be a few last places off. All else must be the same, but for the bits of a NaN.
fn agrees(found: &OwnedArray, wanted: &OwnedArray) -> bool {
    let format = wanted.element_type().format();
    let tolerance = match wanted.element_type() {
        ElementType::F64 => 1e-13,
        ElementType::F32 => 1e-6,
        ElementType::F16 => 2e-3,
        ElementType::BF16 => 1e-2,
        _ => return found == wanted,
    };
    let mut pairs = found.scalars().zip(wanted.scalars()).map(|(a, b)| [a, b].map(|it| format.decode(it.bits())));
    (found.element_type(), found.shape()) == (wanted.element_type(), wanted.shape())
        && pairs.all(|[a, b]| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan() || (a / b - 1.0).abs() < tolerance)
}

fn assert_runs(folder: &str) {
    let mut failures = Vec::new();
    for (file, text) in files(folder) {
        let module = read(&text).unwrap_or_else(|error| panic!("{file}: {error}"));
        let loops = stablehlo::convert(module.clone()).unwrap_or_else(|error| panic!("{file}: {error}"));
        let programs = [OptLevel::Lowering, OptLevel::Full]
            .map(|level| Jit::builder().opt_level(level).build().compile_program(module.clone()).unwrap());
        for function in Func::all(&module).filter(|function| module.is_public(function.op())) {
            let [inputs, wanted] = ["test.inputs", "test.results"].map(|name| {
                let items = module.as_array(module.attribute(function.op(), name).unwrap()).unwrap();
                Vec::from_iter(items.iter().map(|&item| array(&module, item)))
            });
            let (name, arguments) = (function.name(&module), || Vec::from_iter(inputs.iter().map(Arg::from)));
            let compiled = programs.iter().map(|program| program.kernel(name).unwrap().run_dyn(&mut arguments()));
            let outcomes = compiled.chain([Interpreter::new(&loops).run(name, &mut arguments())]);
            for (engine, found) in ["-O0", "-O2", "the interpreter"].into_iter().zip(outcomes) {
                let found = found.unwrap_or_else(|trap| panic!("{file}: @{name} in {engine}: {trap}"));
                assert_eq!(found.len(), wanted.len(), "{file}: @{name}");
                for (k, (found, wanted)) in found.iter().zip(&wanted).enumerate().filter(|(_, it)| !agrees(it.0, it.1))
                {
                    failures.push(format!("{file}: @{name} #{k} in {engine}: expected {wanted:?}, found {found:?}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn ops_give_their_results_in_every_engine() {
    assert_runs("stablehlo");
}

#[test]
fn what_other_compilers_got_wrong_is_right() {
    assert_runs("stablehlo/regressions");
}

#[test]
fn every_op_has_a_test() {
    let modules = Vec::from_iter(files("stablehlo").iter().map(|(_, text)| read(text).unwrap()));
    let is_tested = |name| modules.iter().any(|module| module.walk(module.root()).any(|op| module.name(op) == name));
    let registry = stablehlo::registry();
    let names = registry.defs().skip(OpKind::builtins().count()).map(|def| def.name());
    assert_eq!(Vec::from_iter(names.filter(|&name| !is_tested(name))), [""; 0]);
}

fn assert_reads_back(module: &Module) {
    let generic = module.display_generic().to_string();
    for printed in
        [&generic, &module.to_string(), &module.display_with(PrintOptions::new().locations(true)).to_string()]
    {
        let again = read(printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
        assert_eq!(again.display_generic().to_string(), generic);
    }
}

#[test]
fn every_form_reads_back() {
    files("stablehlo").iter().for_each(|(_, text)| assert_reads_back(&read(text).unwrap()));
}

#[test]
fn the_custom_form_is_printed_as_jax_prints_it() {
    let text = include_str!("../../../examples/classify.mlir");
    // Values are named differently.
    let words = |text: &str| {
        let words = text.split([' ', '(', '\n']).filter(|word| !word.is_empty() && !word.starts_with('%'));
        Vec::from_iter(words.map(String::from))
    };
    assert_eq!(words(&read(text).unwrap().to_string()), words(text));
}

#[test]
fn compile_text_gives_a_kernel_that_returns_its_arrays() {
    let classify =
        Jit::builder().cache(2).build().compile_text(include_str!("../../../examples/classify.mlir")).unwrap();
    let x = [1.0f32, 0.0, -1.0, 0.0, 2.0, 1.0];
    let results = classify.run_dyn(&mut [Arg::from(&x).shaped(&[2, 3]).unwrap()]).unwrap();
    assert_eq!(format!("{:.4?}", results[0].as_slice::<f32>().unwrap()), "[0.9770, 0.0230, 0.0086, 0.9914]");
    assert_eq!((results[0].shape(), results[1].as_slice::<i32>().unwrap()), (&[2, 2][..], &[0, 1][..]));
}

/// One number of a function changes, in one place or in all. What still verifies has to run without a fault.
#[test]
fn mutated_programs_are_refused_with_a_place_or_run() {
    const NUMBERS: [&str; 9] = ["0", "1", "2", "3", "4", "-1", "-3", "281474976710656", "9223372036854775807"];
    let (mut random, mut valid) = (Random::new(14), 0);
    let texts = Vec::from_iter(files("stablehlo").into_iter().filter(|(file, _)| !file.ends_with("special.mlir")));
    let functions = Vec::from_iter(texts.iter().flat_map(|(_, text)| text.split("\n\n")).filter_map(|function| {
        let (signature, rest) = function.split_once(" attributes {")?;
        Some(format!("{signature} {}", rest.split_once("\n} ")?.1))
    }));
    for _ in 0..500 {
        let function = random.pick(&functions);
        let mut parts = Vec::from_iter(function.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()));
        let (chosen, new, is_everywhere) =
            (random.below(parts.len() / 2) * 2 + 1, random.pick(&NUMBERS), random.below(2) == 0);
        let old = parts[chosen];
        for (position, part) in parts.iter_mut().enumerate().filter(|(_, part)| **part == old) {
            *part = if is_everywhere || position == chosen { new.as_bytes() } else { old };
        }
        let text = String::from_utf8(parts.concat()).unwrap();
        match read(&text).inspect(assert_reads_back).and_then(stablehlo::convert) {
            // A loop may now be endless.
            Ok(loops) if new.len() < 3 && text != function && !text.contains("stablehlo.while") => {
                valid += usize::from(runs_on_zeros(&loops, &text))
            }
            Ok(_) => {}
            Err(error) => {
                let is_ours = error.kind() == DiagnosticKind::Internal || error.message().contains("'arith.");
                assert!(error.position().is_some() && !is_ours, "{error}\n{text}");
            }
        }
    }
    assert!(valid > 20, "only {valid} mutants ran");
}

fn runs_on_zeros(loops: &Module, text: &str) -> bool {
    let Some(function) = Func::all(loops).find(|function| loops.is_public(function.op())) else { return false };
    let inputs = function.signature(loops).inputs.iter().enumerate();
    let inputs =
        inputs.filter(|&(position, _)| function.argument_attribute(loops, position, "tightloop.output").is_none());
    let mut scratch = loops.clone();
    let zeros = Vec::from_iter(inputs.map(|(_, &ty)| {
        let zero = scratch.splat_attr(ty, 0);
        array(&scratch, zero)
    }));
    let outcome = Interpreter::new(loops).run(function.name(loops), &mut Vec::from_iter(zeros.iter().map(Arg::from)));
    outcome.map_or_else(|trap| panic!("{trap}\n{text}"), |_| true)
}
