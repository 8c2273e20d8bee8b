//! Large constants in hex.

use tightloop::ir::{AttrKind, limits};
use tightloop::{Interpreter, Jit, Module, stablehlo};

use super::{assert_reads_back, read};

fn hex(bytes: impl Iterator<Item = u8>) -> String {
    bytes.map(|byte| format!("{byte:02x}")).collect()
}

fn returning(elements: &str, ty: &str) -> String {
    format!("func.func @main() -> {ty} {{ %0 = stablehlo.constant {elements} : {ty}\nreturn %0 : {ty} }}")
}

/// Where the bytes of the module's one large constant are.
fn address(module: &Module) -> *const u8 {
    let mut properties = module.walk(module.root()).flat_map(|op| module.properties(op));
    let bytes =
        |attr| if let AttrKind::Packed(_, bytes) = module.attr_kind(attr) { Some(bytes.as_ptr()) } else { None };
    properties.find_map(|(_, attr)| bytes(attr)).unwrap()
}

#[test]
fn weights_keep_their_values_and_are_never_copied_by_a_pass() {
    let words = Vec::from_iter((0..5000u32).flat_map(|k| (k.wrapping_mul(40_503) as u16).to_le_bytes()));
    let flags = Vec::from_iter((0..5000).map(|k| u8::from(k % 7 == 0)));
    let resource =
        format!(r#"{{-# dialect_resources: {{ builtin: {{ w: "0x04000000{}" }} }} #-}}"#, hex(words.iter().copied()));
    for (text, bytes) in [
        (returning(&format!("dense<\"0x{}\">", hex(words.iter().copied())), "tensor<50x100xui16>"), &words),
        (returning(&format!("dense<\"0x{}\">", hex(flags.iter().copied())), "tensor<5000xi1>"), &flags),
        (returning("dense_resource<w>", "tensor<2500xi32>") + &resource, &words),
    ] {
        let (jit, module) = (Jit::new(), read(&text).unwrap());
        assert_reads_back(&module);
        assert_eq!(address(&jit.lower(module.clone()).unwrap()), address(&module));
        assert_eq!(jit.compile(module.clone()).unwrap().run_dyn(&mut []).unwrap()[0].bytes(), bytes);
        let loops = stablehlo::convert(module).unwrap();
        assert_eq!(Interpreter::new(&loops).run("main", &mut []).unwrap()[0].bytes(), bytes);
        assert_eq!(jit.compile_text(&loops.to_string()).unwrap().run_dyn(&mut []).unwrap()[0].bytes(), bytes);
    }
}

#[test]
fn hex_digits_do_not_count_against_the_limit_on_text() {
    let count = limits::TEXT_BYTES / 2 + 1;
    let digits = "07".repeat(count - 1) + "2a";
    let kernel = Jit::new().compile_text(&returning(&format!("dense<\"0x{digits}\">"), &format!("tensor<{count}xi8>")));
    assert_eq!(kernel.unwrap().run_dyn(&mut []).unwrap()[0].bytes()[count - 2..], [7, 42]);
}
