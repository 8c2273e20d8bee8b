//! Any text is read or refused without a panic, and what is read prints as text that reads back the same.
//! StableHLO that is read also converts to loops, or is refused with its place.
//!
//! ```sh
//! mkdir -p fuzz/corpus/text
//! cargo fuzz run --sanitizer none text fuzz/corpus/text tests/ops tests/files tests/stablehlo -- -max_len=2000 -timeout=5
//! ```

#![no_main]

use tightloop_ir::{DiagnosticKind, Module, ParseOptions, PrintOptions};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let options = ParseOptions::new().registry(tightloop_stablehlo::registry()).allow_unregistered(true);
    let module = match Module::parse_with(text, &options) {
        Ok(module) => module,
        Err(error) => return assert!(error.position().is_some(), "{error}"),
    };
    let generic = module.display_generic().to_string();
    for printed in
        [&generic, &module.to_string(), &module.display_with(PrintOptions::new().locations(true)).to_string()]
    {
        match Module::parse_with(printed, &options) {
            Ok(again) => assert_eq!(again.display_generic().to_string(), generic, "from\n{printed}"),
            // Printing spells out what the text may have implied, such as the module around it.
            Err(error) => assert_eq!(error.kind(), DiagnosticKind::Limit, "{error}\n{printed}"),
        }
    }
    if let Err(error) = tightloop_stablehlo::convert(module) {
        assert!(error.position().is_some() && error.kind() != DiagnosticKind::Internal, "{error}");
    }
});

// Changing bytes seldom gets past the parser. Half of the time this changes a word or number instead, in one place or
// in all, which keeps the syntax and so reaches the verifier and the printer.
libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    const EXTRA: [&str; 16] =
        ["0", "1", "-1", "?", "1x", "[2]x", "", "9223372036854775807", "i1", "i65", "index", "f32", "vector", "tensor", "ui8", "bf16"];
    let mut state = u64::from(seed);
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    if size == 0 || below(2) == 0 {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    let class = |byte: u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic() && byte != b'x' || b"_.".contains(&byte));
    let mut tokens = Vec::from_iter(data[..size].chunk_by(|&a, &b| class(a) == class(b) && class(a) != (false, false)));
    let (position, everywhere) = (below(tokens.len()), below(2) == 0);
    let old = tokens[position];
    let alike = Vec::from_iter(tokens.iter().copied().filter(|token| class(token[0]) == class(old[0])));
    let new = if below(2) == 0 { alike[below(alike.len())] } else { EXTRA[below(EXTRA.len())].as_bytes() };
    for (at, token) in tokens.iter_mut().enumerate() {
        if at == position || everywhere && *token == old {
            *token = new;
        }
    }
    let text = tokens.concat();
    let size = text.len().min(max_size);
    data[..size].copy_from_slice(&text[..size]);
    size
});
