//! The tokens of a formula.

use num_bigint::BigInt;
use unicode_ident::{is_xid_continue, is_xid_start};

use crate::error::{Error, ErrorKind, Place, Refusal};
use crate::number::{MAX_BITS, Number, too_large};

/// The longer before the shorter that starts it.
const SYMBOLS: [&str; 24] = [
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^", "~", "<", ">",
    "(", ")", ",",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sort {
    Name,
    Number,
    /// An operator, a bracket, or any character that has no other meaning.
    Symbol,
    /// A line break outside parentheses, with more after it.
    Break,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub(super) sort: Sort,
    pub(super) text: &'t str,
    pub(super) place: Place,
}

/// The last is the end.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut place, mut depth) = (Vec::new(), Place::START, 0_i32);
    let mut rest = text.trim_start_matches('\u{feff}');
    while let Some(first) = rest.chars().next() {
        let while_all = |holds: fn(char) -> bool| rest.find(|it| !holds(it)).unwrap_or(rest.len());
        let (sort, length) = match first {
            ' ' | '\t' | '\r' | '\x0c' => (None, 1),
            '#' => (None, while_all(|it| it != '\n')),
            '\n' => ((depth <= 0 && !tokens.is_empty()).then_some(Sort::Break), 1),
            '\\' if rest[1..].trim_start_matches('\r').starts_with('\n') => (None, while_all(|it| it != '\n') + 1),
            _ if rest.strip_prefix('.').unwrap_or(rest).starts_with(|it: char| it.is_ascii_digit()) => {
                (Some(Sort::Number), number_length(rest))
            }
            _ if first == '_' || is_xid_start(first) => (Some(Sort::Name), while_all(is_xid_continue)),
            _ => {
                let symbol = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol));
                (Some(Sort::Symbol), symbol.map_or(first.len_utf8(), |symbol| symbol.len()))
            }
        };
        let text = &rest[..length];
        tokens.extend(sort.map(|sort| Token { sort, text, place }));
        depth += i32::from(text == "(") - i32::from(text == ")");
        place = match text.ends_with('\n') {
            true => Place { line: place.line + 1, column: 1 },
            false => Place { column: place.column + length as u32, ..place },
        };
        rest = &rest[length..];
    }
    while let Some(last) = tokens.pop_if(|token| token.sort == Sort::Break) {
        place = last.place;
    }
    tokens.push(Token { sort: Sort::End, text: "", place });
    tokens
}

/// With any letters that follow, so that `2x` is one mistake.
fn number_length(text: &str) -> usize {
    let (bytes, is_hexadecimal) = (text.as_bytes(), text.starts_with("0x") || text.starts_with("0X"));
    let is_part = |at: &usize| match bytes[*at] {
        b'+' | b'-' => !is_hexadecimal && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.',
    };
    (1..bytes.len()).find(|at| !is_part(at)).unwrap_or(bytes.len())
}

impl Token<'_> {
    pub(super) fn number(self) -> Result<Number, Error> {
        number(&self.text.to_ascii_lowercase()).map_err(|(kind, message)| Error::new(kind, self.place, message))
    }

    /// How an error speaks of it.
    pub(super) fn describe(self) -> String {
        match (self.sort, self.text.chars().next()) {
            (Sort::Break, _) => "a line break outside parentheses".into(),
            (_, None) => "the end".into(),
            (Sort::Symbol, Some(odd)) if !odd.is_ascii_graphic() => format!("the character U+{:04X}", u32::from(odd)),
            _ => format!("`{}`", &self.text[..self.text.floor_char_boundary(100)]),
        }
    }
}

fn number(text: &str) -> Result<Number, Refusal> {
    let malformed = |why: &str| (ErrorKind::Syntax, format!("expected a number, found `{text:.100}`{why}"));
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(|(prefix, radix)| {
        text.strip_prefix(prefix).map(|digits| (digits.strip_prefix('_').unwrap_or(digits), radix))
    });
    let (digits, radix) = prefixed.unwrap_or((text, 10));
    let is_digit = |at: usize| digits.as_bytes().get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
    if !digits.match_indices('_').all(|(at, _)| is_digit(at.wrapping_sub(1)) && is_digit(at + 1)) {
        return Err(malformed(""));
    }
    let digits = digits.replace('_', "");
    if digits.is_empty() || !digits.chars().all(|it| it.is_digit(radix)) {
        let is_imaginary = digits.strip_suffix('j').is_some_and(|real| real.parse::<f64>().is_ok());
        let why = if is_imaginary { "; complex numbers are unsupported" } else { "" };
        return digits.parse().ok().filter(|_| radix == 10).map(Number::Float).ok_or_else(|| malformed(why));
    }
    match digits.trim_start_matches('0').len() {
        1.. if radix == 10 && digits.starts_with('0') => Err(malformed("; an integer has no leading zero")),
        length if length as u64 > MAX_BITS => Err(too_large()),
        _ => Number::integer(BigInt::parse_bytes(digits.as_bytes(), radix).expect("these are digits")),
    }
}
