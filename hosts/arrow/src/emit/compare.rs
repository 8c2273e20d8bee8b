//! Comparisons, of numbers with numbers and with lists, and of strings.

use arrow_schema::DataType;
use tightloop::{Expr, Type};

use super::columns::{Emitter, Value};
use super::exact::{Exact, either};
use super::flags::Flag;
use super::floats::Order;
use super::interface::{Content, KEY_BYTES, Text, TextTest, key, key_mask, padded};
use crate::expr::op::Comparison;
use crate::program::{Id, Operation};
use crate::types::Range;

/// Up to here, comparing with each number of a list beats searching it.
const SHORT_LIST: usize = 48;
/// The bytes of a string that its view holds if they are all, and if they are not.
const INLINE_BYTES: [usize; 2] = [12, 4];

impl<'k> Emitter<'k> {
    /// Whether it holds, in the rows where neither is null.
    pub(super) fn compare(&mut self, comparison: Comparison, operands: [Id; 2]) -> Flag {
        use Comparison::*;
        let is_positive = |id| self.program.literal(id).and_then(|it| it.as_float()).is_some_and(|it| it > 0.0);
        let order =
            if comparison == Identical || operands.into_iter().any(is_positive) { Order::Bits } else { Order::Numeric };
        let values = operands.map(|id| self.columns[id].value.clone());
        let holds = if let [Value::Text(a), Value::Text(b)] = values {
            let (text, wanted) = if matches!(a, Text::Constant(_)) { (b, a) } else { (a, b) };
            self.test(TextTest { text, wanted, is_prefix: false })
        } else {
            let [a, b] = values.map(|value| self.key(&value, order));
            self.flags.of_lane(match comparison {
                Equal | NotEqual | Identical => a.equals(b),
                Less | GreaterOrEqual => a.is_less(b),
                Greater | LessOrEqual => b.is_less(a),
            })
        };
        if matches!(comparison, NotEqual | GreaterOrEqual | LessOrEqual) { self.flags.not(holds) } else { holds }
    }

    pub(super) fn is_in(&mut self, value: &Value<'k>, list: &[i128]) -> Flag {
        let key = self.key(value, Order::Bits);
        let possible = list.iter().copied().filter(|&number| key.range.contains(number));
        let (mut searched, mut compared): (Vec<i128>, Vec<i128>) =
            possible.partition(|&it| Range::signed(64).contains(it));
        if searched.len() <= SHORT_LIST {
            compared.append(&mut searched);
        }
        let is_found = (!searched.is_empty()).then(|| self.search(key, &searched));
        self.flags.of_lane(compared.into_iter().map(|number| key.is(number)).fold(is_found, either))
    }

    /// A binary search without branches.
    fn search(&mut self, key: Exact<'k>, sorted: &[i128]) -> Expr<'k> {
        let mut numbers = Vec::from_iter(sorted.iter().map(|&number| number as i64));
        let length = numbers.len().next_power_of_two();
        numbers.resize(length, numbers[numbers.len() - 1]);
        let (_, table) = self.parameters.declare(Content::Table(numbers), Type::I64, length);
        let halves = (0..length.ilog2()).rev().map(|round| 1usize << round);
        let place = halves.fold(self.loops.b.index(0), |place, half| {
            table.read((0, place + half)).sle(key.bits(Type::I64)).select(place + half, place)
        });
        key.equals(Exact::new(table.read((0, place)), Range::signed(64)))
    }

    /// A short constant is compared with keys or views in the kernel. The host makes a bitmap of any other test.
    pub(super) fn test(&mut self, test: TextTest) -> Flag {
        let (&Text::Column(column), Text::Constant(wanted)) = (&test.text, &test.wanted) else {
            return self.bitmap(Content::Matches(test));
        };
        let is_column = |operation: &Operation| *operation == Operation::Column(column);
        let has_views =
            self.program.nodes.iter().any(|node| is_column(&node.operation) && node.ty == DataType::Utf8View);
        let (bytes, most) =
            (wanted.as_bytes(), if has_views { INLINE_BYTES[usize::from(test.is_prefix)] } else { KEY_BYTES });
        // A short string is padded with zeros, which such a prefix would match.
        if bytes.len() > most || test.is_prefix && bytes.contains(&0) {
            return self.bitmap(Content::Matches(test));
        }
        let parameters = &mut self.parameters;
        let [low, high] = *self.heads[column].get_or_insert_with(|| match has_views {
            true => parameters.read(Content::Values(column), Type::I64),
            false => [parameters.read::<1>(Content::Keys(column), Type::I64)[0]; 2],
        });
        let (view, key) =
            (u128::from_le_bytes(padded(bytes)) << 32 | bytes.len() as u128, key(padded(bytes), bytes.len()));
        let mask = key_mask(bytes.len());
        self.flags.of_lane(match (has_views, test.is_prefix) {
            (true, true) => (low & mask << 32).eq(view as u64 & mask << 32),
            (true, false) if bytes.len() <= INLINE_BYTES[1] => low.eq(view as u64),
            (true, false) => low.eq(view as u64) & high.eq((view >> 64) as u64),
            (false, true) => (low & mask).eq(key & mask),
            (false, false) => low.eq(key),
        })
    }
}
