//! Numbers as `mlir-runner` prints them.

use std::fmt::Write;

use tightloop_ir::internal::scalar::Format;

pub(super) fn write_number(text: &mut String, format: Format, is_signed: bool, bits: u64) {
    // Writing to a string cannot fail.
    let _ = match format {
        Format::Int(_) if is_signed => write!(text, "{}", format.signed(bits)),
        Format::Int(_) => write!(text, "{bits}"),
        _ => text.write_str(&six_digits(format.decode(bits))),
    };
}

/// C's `%g`, except that NaN never has a sign, since engines do not agree on it.
fn six_digits(value: f64) -> String {
    let scientific = format!("{value:.5e}");
    let Some((digits, exponent)) = scientific.split_once('e') else { return scientific.to_lowercase() };
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    match exponent.parse::<i32>().unwrap_or(0) {
        exponent @ -4..6 => trimmed(&format!("{value:.*}", (5 - exponent) as usize)),
        exponent => format!("{}e{exponent:+03}", trimmed(digits)),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn floats_print_as_in_c() {
        let values =
            [0.0, -0.0, 100000.0, 999999.5, 0.0001, 0.00001234, 2.5e300, -1.0 / 3.0, f64::NEG_INFINITY, f64::NAN];
        let shown = ["0", "-0", "100000", "1e+06", "0.0001", "1.234e-05", "2.5e+300", "-0.333333", "-inf", "nan"];
        assert_eq!(values.map(super::six_digits), shown);
    }
}
