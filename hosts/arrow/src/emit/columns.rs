//! The columns that a kernel reads, computes and writes.

use arrow_schema::DataType;
use tightloop::{Capabilities, Expr, Type};

use super::exact::{Exact, integer_type};
use super::flags::{Flag, Flags};
use super::floats::{self, Order};
use super::interface::{Assumed, Content, Packing, Stored, Text};
use super::loops::{Loops, Parameters};
use super::wide::Wide;
use crate::error::ErrorKind;
use crate::expr::literal::{Constant, Literal};
use crate::program::{Id, Program};
use crate::types::{Class, Range};

/// What a node is in the row at hand.
#[derive(Clone)]
pub(super) struct Column<'k> {
    pub(super) value: Value<'k>,
    pub(super) is_valid: Flag,
    pub(super) fault: Fault<'k>,
}

#[derive(Clone)]
pub(super) enum Value<'k> {
    /// Where it is null, it is neither.
    Truth {
        is_true: Flag,
        is_false: Flag,
    },
    Exact(Exact<'k>),
    Float(Expr<'k>),
    Text(Text),
    Opaque,
}

/// Whether evaluating a node fails. That does not depend on who asks, so a branch adds its own condition.
#[derive(Clone, Copy)]
pub(super) struct Fault<'k> {
    pub(super) fails: Flag,
    /// The position of the check that fails first, in a kernel that looks for it.
    pub(super) culprit: Option<Expr<'k>>,
}

impl Fault<'_> {
    pub(super) const NONE: Self = Self { fails: Flag::FALSE, culprit: None };
}

/// The state of a kernel that is being built.
pub(super) struct Emitter<'k> {
    pub(super) program: &'k Program,
    pub(super) assumed: &'k [Assumed],
    pub(super) capabilities: Capabilities,
    pub(super) loops: Loops<'k>,
    pub(super) parameters: Parameters<'k>,
    pub(super) flags: Flags<'k>,
    /// One for each node so far.
    pub(super) columns: Vec<Column<'k>>,
    /// Integers that are 0 as long as the values are as small as assumed.
    pub(super) excesses: Vec<Expr<'k>>,
    /// The checks so far, if the kernel looks for the one that fails.
    pub(super) checks: Option<Vec<(Id, ErrorKind)>>,
    /// The two halves of the view of each column of strings, or its key, once they have been read.
    pub(super) heads: Vec<Option<[Expr<'k>; 2]>>,
}

impl<'k> Column<'k> {
    /// The checker has seen to it that this is asked only of booleans.
    pub(super) fn truth(&self) -> [Flag; 2] {
        if let Value::Truth { is_true, is_false } = self.value { [is_true, is_false] } else { [Flag::FALSE; 2] }
    }
}

impl<'k> Emitter<'k> {
    pub(super) fn truth(&mut self, holds: Flag, is_valid: Flag) -> Value<'k> {
        Value::Truth { is_true: self.flags.and(is_valid, holds), is_false: self.flags.and_not(is_valid, holds) }
    }

    /// An integer that compares as `value` does.
    pub(super) fn key(&mut self, value: &Value<'k>, order: Order) -> Exact<'k> {
        match *value {
            Value::Truth { is_true, .. } => Exact::from_truth(self.flags.lane(is_true)),
            Value::Exact(number) => number,
            Value::Float(float) => floats::key(float, order),
            Value::Text(_) | Value::Opaque => Exact::constant(self.loops.b, 0),
        }
    }

    /// `first`, or where that does not fail, `then`.
    pub(super) fn either(&mut self, first: Fault<'k>, then: Fault<'k>) -> Fault<'k> {
        let culprit = match (first.culprit, then.culprit) {
            (Some(a), Some(b)) => Some(self.flags.lane(first.fails).select(a, b)),
            (a, b) => a.or(b),
        };
        Fault { fails: self.flags.or(first.fails, then.fails), culprit }
    }

    pub(super) fn only_if(&mut self, condition: Flag, fault: Fault<'k>) -> Fault<'k> {
        Fault { fails: self.flags.and(condition, fault.fails), ..fault }
    }

    /// The fault of the node `id` itself.
    pub(super) fn check(&mut self, id: Id, kind: ErrorKind, fails: Flag) -> Fault<'k> {
        let culprit = self.checks.as_mut().filter(|_| fails != Flag::FALSE).map(|checks| {
            checks.push((id, kind));
            self.loops.b.constant(Type::I32, checks.len() - 1)
        });
        Fault { fails, culprit }
    }

    pub(super) fn literal(&mut self, literal: &Literal) -> Column<'k> {
        let (b, is_valid) = (self.loops.b, if literal.value == Constant::Null { Flag::FALSE } else { Flag::TRUE });
        let number = if let Constant::Number(number) = literal.value { number } else { 0 };
        let value = match (Class::of(&literal.ty), &literal.value) {
            (Class::Truth, _) => self.truth(if number == 0 { Flag::FALSE } else { Flag::TRUE }, is_valid),
            (Class::Exact(_), _) => Value::Exact(Exact::constant(b, number)),
            (Class::Float(Type::F32), _) => Value::Float(b.constant(Type::I32, number as i32).bitcast(Type::F32)),
            (Class::Float(ty), _) => Value::Float(b.constant(Type::I64, number as i64).bitcast(ty)),
            (Class::Text, Constant::Text(text)) => Value::Text(Text::Constant(text.clone())),
            (Class::Text, _) => Value::Text(Text::Constant("".into())),
            (Class::Opaque, _) => Value::Opaque,
        };
        Column { value, is_valid, fault: Fault::NONE }
    }

    pub(super) fn read(&mut self, column: usize, ty: &DataType) -> Column<'k> {
        let (Assumed { has_nulls, bits }, values) = (self.assumed[column], Content::Values(column));
        let is_valid = if has_nulls { self.bitmap(Content::Validity(column)) } else { Flag::TRUE };
        let value = match Class::of(ty) {
            Class::Truth => {
                let holds = self.bitmap(values);
                self.truth(holds, is_valid)
            }
            Class::Exact(stored) => Value::Exact(self.read_exact(values, stored, stored.clamp(Range::signed(bits)))),
            Class::Float(ty) => Value::Float(self.parameters.read::<1>(values, ty)[0]),
            Class::Text => Value::Text(Text::Column(column)),
            Class::Opaque => Value::Opaque,
        };
        Column { value, is_valid, fault: Fault::NONE }
    }

    pub(super) fn bitmap(&mut self, content: Content) -> Flag {
        let word = self.parameters.read_word(content);
        self.flags.of_word(word)
    }

    fn read_exact(&mut self, values: Content, stored: Range, assumed: Range) -> Exact<'k> {
        let (low, number) = if stored.bits() == 128 {
            let [low, high] = self.parameters.read(values, Type::I64);
            self.excesses.extend((assumed != stored).then(|| high + low.lshr(63)));
            (low, Exact::from_wide(Wide { low, high }, stored))
        } else {
            let [bits] = self.parameters.read(values, integer_type(stored.bits()));
            (bits, Exact::from_bits(bits, stored))
        };
        if assumed.bits() < stored.bits().min(64) {
            self.excesses.push((low - assumed.min as i64).lshr(assumed.bits()));
        }
        number.within(assumed)
    }

    /// Writes `value` as Arrow stores a `ty`, with the bitmap `is_valid` unless all of that is set.
    pub(super) fn write(&mut self, value: &Value<'k>, ty: &DataType, is_valid: Flag, packing: Packing) -> Stored {
        let mut write_number = |number| match packing {
            Packing::AllRows => self.parameters.write(&[number]),
            Packing::LiveRows => self.parameters.declare_packed(number),
        };
        let values = match (value, Range::stored(ty).bits()) {
            (&Value::Truth { is_true, .. }, _) => self.write_bitmap(is_true),
            (&Value::Float(float), _) => write_number(float),
            (Value::Exact(number), 128) => {
                let Wide { low, high } = number.wide();
                self.parameters.write(&[low, high])
            }
            (Value::Exact(number), bits) => write_number(number.bits(integer_type(bits))),
            (Value::Text(_) | Value::Opaque, _) => self.write_bitmap(Flag::FALSE),
        };
        Stored { values, validity: (is_valid != Flag::TRUE).then(|| self.write_bitmap(is_valid)), packing }
    }

    pub(super) fn write_bitmap(&mut self, flag: Flag) -> usize {
        let word = self.flags.word(flag);
        self.parameters.write_word(word)
    }
}
