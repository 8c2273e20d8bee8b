//! The characters of the text: tokens, strings, and the positions of errors.
//!
//! There is no token stream, because what `4x8xf32` or `0xf32` is depends on where it stands. The parser asks for the
//! token that it expects, and after each token the lexer rests on the first byte of the next.

use std::borrow::Cow;
use std::fmt::{self, Display, Write};

use super::{Parsed, hex};
use crate::{Diagnostic, DiagnosticKind, Position};

pub(super) struct Lexer<'a> {
    pub(super) text: &'a str,
    /// Where the next token starts.
    pub(super) at: usize,
    /// Where the last token ended.
    pub(super) previous_end: usize,
    file: &'a str,
    first: Line,
    /// The line that was last asked for, so that a run of questions reads the text once.
    latest: Line,
}

#[derive(Clone, Copy)]
struct Line {
    number: u32,
    start: usize,
    /// How far the text has been searched for line ends.
    searched: usize,
}

impl Line {
    fn advance(&mut self, text: &str, to: usize) -> (u32, u32) {
        let between = &text.as_bytes()[self.searched..to];
        if let Some(last) = between.iter().rposition(|&byte| byte == b'\n') {
            let ends = between[..last].iter().map(|&byte| u32::from(byte == b'\n')).sum::<u32>() + 1;
            (self.number, self.start) = (self.number.saturating_add(ends), self.searched + last + 1);
        }
        self.searched = to;
        (self.number, (to - self.start + 1) as u32)
    }
}

const WORD: u8 = 1;
const SUFFIX: u8 = 2;

static CLASSES: [u8; 256] = {
    let (mut classes, mut byte) = ([0; 256], 0);
    while byte < 128u8 {
        classes[byte as usize] = match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'.' => WORD | SUFFIX,
            b'-' => SUFFIX,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

fn continues_word(byte: u8) -> bool {
    CLASSES[byte as usize] & WORD != 0
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str, file: &'a str, first_line: u32) -> Self {
        let first = Line { number: first_line, start: 0, searched: 0 };
        let mut lexer = Self { text, at: 0, previous_end: 0, file, first, latest: first };
        lexer.seek(0);
        lexer
    }

    /// The byte at `offset`, or 0 past the end.
    #[inline]
    pub(super) fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(0)
    }

    /// The first byte of the next token.
    #[inline]
    pub(super) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub(super) fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    /// Ends a token at `end` and skips the blanks and comments after it.
    #[inline]
    pub(super) fn seek(&mut self, end: usize) {
        self.previous_end = end;
        self.at = end;
        loop {
            match self.peek() {
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                0 if !self.is_done() => self.at += 1,
                b'/' if self.byte(self.at + 1) == b'/' => self.skip_line(),
                _ => return,
            }
        }
    }

    fn skip_line(&mut self) {
        self.at = self.run(self.at, |byte| byte != b'\n' && byte != b'\r');
    }

    /// Where the run of bytes that starts at `from` and passes `test` ends.
    #[inline]
    pub(super) fn run(&self, from: usize, test: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[from..];
        from + rest.iter().position(|&byte| !test(byte)).unwrap_or(rest.len())
    }

    /// Takes the text up to `end` as a token.
    #[inline]
    pub(super) fn take(&mut self, end: usize) -> &'a str {
        let token = &self.text[self.at..end];
        self.seek(end);
        token
    }

    /// Whether the punctuation or the whole keyword `token` is next.
    #[inline]
    pub(super) fn sees(&self, token: &str) -> bool {
        let token = token.as_bytes();
        token.iter().enumerate().all(|(k, &byte)| self.byte(self.at + k) == byte)
            && !(token.first().is_some_and(|&first| starts_word(first))
                && continues_word(self.byte(self.at + token.len())))
    }

    #[inline]
    pub(super) fn eat(&mut self, token: &str) -> bool {
        let seen = self.sees(token);
        if seen {
            self.seek(self.at + token.len());
        }
        seen
    }

    #[inline]
    pub(super) fn expect(&mut self, token: &str) -> Parsed {
        if self.eat(token) { Ok(()) } else { Err(self.expected(format_args!("'{token}'"))) }
    }

    /// Whether a dictionary or a region is next, rather than the `{-#` of the file's metadata.
    pub(super) fn sees_brace(&self) -> bool {
        self.peek() == b'{' && !self.sees("{-#")
    }

    /// The identifier or keyword that is next, or "".
    pub(super) fn peek_word(&self) -> &'a str {
        if starts_word(self.peek()) { &self.text[self.at..self.run(self.at, continues_word)] } else { "" }
    }

    pub(super) fn word(&mut self, what: &str) -> Parsed<&'a str> {
        match self.peek_word() {
            "" => Err(self.expected(what)),
            word => Ok(self.take(self.at + word.len())),
        }
    }

    /// Where the name that starts at `from` with its `%`, `^`, `#` or `!` ends.
    pub(super) fn name_end(&self, from: usize) -> usize {
        match self.byte(from + 1) {
            b'0'..=b'9' => self.run(from + 1, |byte| byte.is_ascii_digit()),
            _ => self.run(from + 1, |byte| CLASSES[byte as usize] & SUFFIX != 0),
        }
    }

    /// A name, with the `sigil` that it starts with.
    pub(super) fn name(&mut self, sigil: u8, what: &str) -> Parsed<&'a str> {
        match (self.peek() == sigil).then(|| self.name_end(self.at)) {
            Some(end) if end > self.at + 1 => Ok(self.take(end)),
            _ => Err(self.expected(what)),
        }
    }

    /// The bytes that the string at `from` stands for, and where it ends.
    pub(super) fn scan_string(&self, from: usize) -> Parsed<(Cow<'a, [u8]>, usize)> {
        let (mut bytes, mut at) = (Vec::new(), from + 1);
        loop {
            // The longest strings are constants in hex, whose digits can be skipped faster.
            let skipped =
                self.text.as_bytes()[at..].strip_prefix(b"0x").map_or(0, |rest| 2 + hex::leading_digits(rest));
            let end = self.run(at + skipped, |byte| !matches!(byte, b'"' | b'\\' | b'\n' | 0x0b | 0x0c));
            let plain = &self.text.as_bytes()[at..end];
            if self.byte(end) == b'"' && at == from + 1 {
                return Ok((plain.into(), end + 1));
            }
            bytes.extend_from_slice(plain);
            let (byte, length) = match (self.byte(end), self.byte(end + 1)) {
                (b'"', _) => return Ok((bytes.into(), end + 1)),
                (b'\\', byte @ (b'"' | b'\\')) => (byte, 2),
                (b'\\', b'n') => (b'\n', 2),
                (b'\\', b't') => (b'\t', 2),
                (b'\\', high) => match hex_byte(high, self.byte(end + 2)) {
                    Some(byte) => (byte, 3),
                    None => return Err(self.error(end, r#"expected \", \\, \n, \t or \ and two hex digits"#)),
                },
                _ => return Err(self.error(from, "expected this string to end on its line, found no closing '\"'")),
            };
            bytes.push(byte);
            at = end + length;
        }
    }

    pub(super) fn string(&mut self) -> Parsed<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let (bytes, end) = self.scan_string(self.at)?;
        self.seek(end);
        Ok(bytes)
    }

    /// An identifier, or a string that stands for one.
    pub(super) fn word_or_string(&mut self, what: &str) -> Parsed<Cow<'a, str>> {
        if self.peek() != b'"' {
            return self.word(what).map(Cow::Borrowed);
        }
        let at = self.at;
        let text = match self.string()? {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        text.ok_or_else(|| self.error(at, format!("expected {what} in UTF-8, found other bytes")))
    }

    /// `@name` or `@"name"`, without the `@`.
    pub(super) fn symbol(&mut self) -> Parsed<Cow<'a, str>> {
        if self.peek() != b'@' {
            return Err(self.expected("a symbol such as @name"));
        }
        self.at += 1;
        self.word_or_string("the name of a symbol")
    }

    /// The line and column of the next token. Must not be asked again after going back.
    pub(super) fn line_and_column(&mut self) -> (u32, u32) {
        self.latest.advance(self.text, self.at)
    }

    #[cold]
    pub(super) fn report(&self, kind: DiagnosticKind, at: usize, message: impl Into<String>) -> Diagnostic {
        let (line, column) = { self.first }.advance(self.text, at);
        Diagnostic::new(kind, message).at(Position::new(self.file, line, column))
    }

    pub(super) fn error(&self, at: usize, message: impl Into<String>) -> Diagnostic {
        self.report(DiagnosticKind::Syntax, at, message)
    }

    /// The next token is not `what`. If it starts a new line, what is missing most likely belongs on the old one.
    #[cold]
    pub(super) fn expected(&self, what: impl Display) -> Diagnostic {
        let is_apart = self.previous_end > 0 && self.text[self.previous_end..self.at].contains('\n');
        self.error(
            if is_apart { self.previous_end } else { self.at },
            format!("expected {what}, found {}", self.found()),
        )
    }

    /// The next token, for a message.
    pub(super) fn found(&self) -> String {
        let Some(first) = self.text[self.at..].chars().next() else { return "the end of the text".into() };
        let rest = self.at + first.len_utf8();
        let is_long = matches!(first, '%' | '^' | '#' | '!' | '@') || continues_word(self.peek());
        let end = if is_long { self.run(rest, continues_word).min(rest + 40) } else { rest };
        if first == '"' { "a string".into() } else { format!("'{}'", self.text[self.at..end].escape_debug()) }
    }
}

fn hex_byte(high: u8, low: u8) -> Option<u8> {
    Some((char::from(high).to_digit(16)? << 4 | char::from(low).to_digit(16)?) as u8)
}

/// `bytes` as a string literal of printable ASCII.
pub(super) fn quoted(bytes: &[u8]) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_char('"')?;
        bytes.iter().try_for_each(|&byte| match byte {
            b'\\' => f.write_str(r"\\"),
            b' '..=b'~' if byte != b'"' => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:02X}"),
        })?;
        f.write_char('"')
    })
}

/// `name` as an identifier if it is one, or else as a string.
pub(crate) fn word_or_string(name: &str) -> impl Display {
    let is_word = name.bytes().next().is_some_and(starts_word) && name.bytes().all(continues_word);
    fmt::from_fn(move |f| if is_word { f.write_str(name) } else { quoted(name.as_bytes()).fmt(f) })
}
