//! The two loops of every kernel, and the arrays that it takes.
//!
//! ```text
//! for each word {
//!     before: what is known of 64 rows at once, such as which are null
//!     for each of its rows { the values, which the vectorizer runs side by side }
//!     after:  the bits and the sums that the rows have left
//! }
//! ```

use tightloop::emitter::Extent;
use tightloop::ir::OpenLoop;
use tightloop::{Array, Builder, Expr, KernelBuilder, Shape, Type};

use super::interface::{Content, Parameter, WORD};

/// Code goes into the inner loop, unless one of these methods puts it elsewhere.
#[derive(Clone, Copy)]
pub(super) struct Loops<'k> {
    pub(super) b: Builder<'k>,
    word: OpenLoop<'k>,
    row: OpenLoop<'k>,
}

impl<'k> Loops<'k> {
    pub(super) fn open(k: &'k KernelBuilder) -> Self {
        let b = k.builder();
        Self { b, word: b.range(0, k.dim("words")).open(), row: b.range(0, WORD).open() }
    }

    pub(super) fn close(self) {
        self.b.set_point(self.word.exit());
    }

    pub(super) fn word(self) -> Expr<'k> {
        self.word.index()
    }

    /// The place of the row in its word.
    pub(super) fn row(self) -> Expr<'k> {
        self.row.index()
    }

    pub(super) fn at_start<T>(self, emit: impl FnOnce() -> T) -> T {
        self.b.at_point(self.word.before(), emit)
    }

    pub(super) fn before<T>(self, emit: impl FnOnce() -> T) -> T {
        self.b.at_point(self.row.before(), emit)
    }

    pub(super) fn inside<T>(self, emit: impl FnOnce() -> T) -> T {
        self.b.at_point(self.row.inside(), emit)
    }

    pub(super) fn after<T>(self, emit: impl FnOnce() -> T) -> T {
        self.b.at_point(self.row.exit(), emit)
    }

    pub(super) fn at_end<T>(self, emit: impl FnOnce() -> T) -> T {
        self.b.at_point(self.word.exit(), emit)
    }

    /// What `step` makes of `first` in the rows of a word. It is carried in memory, which the optimizer promotes.
    pub(super) fn fold(self, first: Expr<'k>, step: impl FnOnce(Expr<'k>) -> Expr<'k>) -> Expr<'k> {
        let (cell, at) = self.at_start(|| (self.b.scratch(first.ty(), &[1]), [self.b.index(0)]));
        self.before(|| cell.store(&at, first));
        self.inside(|| cell.store(&at, step(cell.load(&at))));
        self.after(|| cell.load(&at))
    }

    /// A constant that all code can use.
    pub(super) fn integer(self, ty: Type, value: i64) -> Expr<'k> {
        self.at_start(|| self.b.constant(ty, value))
    }

    /// The word of a condition's bits.
    pub(super) fn pack(self, condition: Expr<'k>) -> Expr<'k> {
        self.fold(self.integer(Type::I64, 0), |word| word | (condition.ucast(Type::I64) << self.row().cast(Type::I64)))
    }

    /// The row's bit of `word`.
    pub(super) fn unpack(self, word: Expr<'k>) -> Expr<'k> {
        self.inside(|| (word.lshr(self.row().cast(Type::I64)) & 1).ne(0))
    }
}

/// The arrays of a kernel, which are declared as they turn out to be needed.
pub(super) struct Parameters<'k> {
    k: &'k KernelBuilder,
    loops: Loops<'k>,
    pub(super) declared: Vec<Parameter>,
    /// The packed outputs, each with what it takes from a row.
    packed: Vec<(Array<'k>, Expr<'k>)>,
}

impl<'k> Parameters<'k> {
    pub(super) fn new(k: &'k KernelBuilder, loops: Loops<'k>) -> Self {
        Self { k, loops, declared: Vec::new(), packed: Vec::new() }
    }

    /// An array with `width` elements for each word, or each of the rows that `content` has. Also gives its position.
    pub(super) fn declare(&mut self, content: Content, element: Type, width: usize) -> (usize, Array<'k>) {
        let (k, position) = (self.k, self.declared.len());
        let name = format!("array{position}");
        let array = self.loops.at_start(|| {
            let rows = content.fixed_rows().map_or_else(|| k.dim("words").into(), Extent::from);
            let is_packed = matches!(content, Content::Packed);
            let shape = if is_packed { Shape::new([k.dim("live")]) } else { Shape::new([rows, width.into()]) };
            k.array(&name, element, shape.contiguous())
        });
        self.declared.push(Parameter { content, element, width });
        (position, array)
    }

    pub(super) fn read_word(&mut self, content: Content) -> Expr<'k> {
        let (_, array) = self.declare(content, Type::I64, 1);
        self.loops.before(|| array.read((self.loops.word(), 0)))
    }

    /// The `N` elements that each row has.
    pub(super) fn read<const N: usize>(&mut self, content: Content, element: Type) -> [Expr<'k>; N] {
        let (_, array) = self.declare(content, element, N * WORD);
        std::array::from_fn(|part| array.read((self.loops.word(), self.loops.row() * N + part)))
    }

    pub(super) fn write_word(&mut self, word: Expr<'k>) -> usize {
        let (position, array) = self.declare(Content::Output, Type::I64, 1);
        self.loops.after(|| array.write((self.loops.word(), 0), word));
        position
    }

    pub(super) fn write(&mut self, parts: &[Expr<'k>]) -> usize {
        let (position, array) = self.declare(Content::Output, parts[0].ty(), parts.len() * WORD);
        for (part, &value) in parts.iter().enumerate() {
            array.write((self.loops.word(), self.loops.row() * parts.len() + part), value);
        }
        position
    }

    /// It is written by [`Self::append_packed`].
    pub(super) fn declare_packed(&mut self, value: Expr<'k>) -> usize {
        let (position, array) = self.declare(Content::Packed, value.ty(), 1);
        self.packed.push((array, value));
        position
    }

    /// Adds the row to all packed outputs, if it `counts`.
    pub(super) fn append_packed(&self, counts: impl FnOnce() -> Expr<'k>) {
        if self.packed.is_empty() {
            return;
        }
        let b = self.loops.b;
        let (cursor, only) = self.loops.at_start(|| (b.scratch(Type::INDEX, &[1]), [b.index(0)]));
        self.loops.at_start(|| cursor.store(&only, b.index(0)));
        let (counts, end) = (counts(), cursor.load(&only));
        let append = || {
            self.packed.iter().for_each(|(array, value)| array.write(end, *value));
            end + 1
        };
        cursor.store(&only, b.if_else(counts, append, || end));
    }
}
