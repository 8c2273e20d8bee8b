//! Counts, sums, minima and maxima, of all rows or by group.

use std::collections::HashMap;

use arrow_schema::DataType;
use tightloop::{Expr, Type};

use super::columns::{Emitter, Fault, Value};
use super::exact::Exact;
use super::flags::Flag;
use super::floats::Order;
use super::interface::{Cell, Content, Groups, Packing, Results, SUMMED_ROWS, Tables, Tallied, Tally, Total, WORD};
use super::tables::{self, Fold, Grouping, Table};
use crate::error::ErrorKind;
use crate::program::Id;
use crate::types::{Range, is_decimal};

/// The columns of a table, which one vector updates together.
const WIDTH: usize = 4;

struct Totals<'e, 'k> {
    emitter: &'e mut Emitter<'k>,
    live: Flag,
    /// The rows of each table, if there are groups. The last group is for the rows that do not count.
    grouped_rows: Option<usize>,
    tables: Vec<Table<'k>>,
}

impl<'k> Emitter<'k> {
    pub(super) fn totals(&mut self, totals: &[(Total, Id)], groups: Option<Groups>, live: Flag) -> Results {
        let grouping = groups.map(|groups| Grouping::choose(groups.count, totals.len(), self.capabilities));
        let copies = grouping.map_or(1, Grouping::copies);
        let grouped_rows = groups.map(|groups| (groups.count + 1) * copies);
        let mut this = Totals { emitter: self, live, grouped_rows, tables: Vec::new() };
        let values = Vec::from_iter(totals.iter().map(|&(total, id)| this.value(total, id)));
        let is_spilled = values.iter().any(|value| matches!(value, Tallied::Spilled(_)));
        let mut counts = HashMap::new();
        let tally = |(value, &(_, id)): (Tallied, &(Total, Id))| {
            let is_valid = this.emitter.columns[id].is_valid;
            Tally { count: *counts.entry(is_valid).or_insert_with(|| this.count(is_valid)), value }
        };
        let tallies = values.into_iter().zip(totals).map(tally).collect();
        let group = groups.map(|groups| this.group(groups));
        match grouping.zip(group) {
            Some((grouping, group)) => grouping.update(this.emitter.loops, &this.tables, group),
            None => tables::update(this.emitter.loops, &this.tables),
        }
        Results::Totals(
            tallies,
            Tables { copies, groups: group.filter(|_| is_spilled).map(|it| self.parameters.write(&[it])) },
        )
    }

    /// The fault of a key that is null, or not the number of a group.
    pub(super) fn check_group(&mut self, Groups { key, count }: Groups) -> Fault<'k> {
        let column = self.columns[key].clone();
        let (_, is_outside) = self.key(&column.value, Order::Bits).checked(Range { min: 0, max: count as i128 - 1 });
        let is_outside = self.flags.of_lane(is_outside);
        let is_fit = self.flags.and_not(column.is_valid, is_outside);
        let fails = self.flags.not(is_fit);
        let own = self.check(key, ErrorKind::OutOfRange, fails);
        self.either(column.fault, own)
    }
}

impl<'k> Totals<'_, 'k> {
    fn value(&mut self, total: Total, id: Id) -> Tallied {
        let (column, ty) = (self.emitter.columns[id].clone(), &self.emitter.program.nodes[id].ty);
        let (fold, term) = match (total, &column.value) {
            (Total::Count, _) => return Tallied::Nothing,
            (Total::Sum, Value::Float(float)) => (Fold::Floats, Some(float.cast(Type::F64))),
            (Total::Sum, value) => {
                let number = self.emitter.key(value, Order::Bits);
                let holds = |bits: u32, terms: usize| number.range.is_within(Range::signed(bits - terms.ilog2()));
                let short = number.narrow().filter(|_| holds(32, WORD) && self.grouped_rows.is_none());
                // The sum of integers wraps at 64 bits, as its lanes do.
                let long = (!is_decimal(ty) || holds(64, SUMMED_ROWS)).then(|| number.bits(Type::I64));
                (Fold::Integers, short.or(long))
            }
            (_, value) => (
                if total == Total::Min { Fold::Min } else { Fold::Max },
                self.emitter.key(value, Order::Total).narrow(),
            ),
        };
        match term {
            Some(term) => Tallied::Cell(self.term(fold, term, column.is_valid)),
            None => {
                let counts = self.emitter.flags.and(self.live, column.is_valid);
                Tallied::Spilled(self.emitter.write(
                    &column.value,
                    &DataType::Decimal128(38, 0),
                    counts,
                    Packing::AllRows,
                ))
            }
        }
    }

    fn count(&mut self, is_valid: Flag) -> Cell {
        let loops = self.emitter.loops;
        if self.grouped_rows.is_some() {
            // A float counts just as well, and may fill a column that is spare.
            let fold = if self.open_table(Fold::Floats).is_some() { Fold::Floats } else { Fold::Integers };
            return self.term(fold, loops.b.constant(fold.element(), 1), is_valid);
        }
        let counts = self.emitter.flags.and(self.live, is_valid);
        let word = self.emitter.flags.word(counts);
        self.place(Fold::Integers, loops.after(|| word.count_ones()))
    }

    fn term(&mut self, fold: Fold, term: Expr<'k>, is_valid: Flag) -> Cell {
        let (loops, flags, is_grouped) = (self.emitter.loops, &mut self.emitter.flags, self.grouped_rows.is_some());
        let term = if is_grouped { term.cast(fold.element()) } else { term };
        let identity = loops.integer(term.ty(), fold.identity(term.ty()));
        let counts = flags.and(if is_grouped { Flag::TRUE } else { self.live }, is_valid);
        let term = if counts == Flag::TRUE { term } else { flags.lane(counts).select(term, identity) };
        self.place(fold, if is_grouped { term } else { loops.fold(identity, |so_far| fold.apply(so_far, term)) })
    }

    fn open_table(&self, fold: Fold) -> Option<usize> {
        self.tables.iter().position(|table| table.fold == fold && table.terms.len() < WIDTH)
    }

    fn place(&mut self, fold: Fold, term: Expr<'k>) -> Cell {
        let at = self.open_table(fold).unwrap_or_else(|| {
            let content = Content::State { rows: self.grouped_rows.unwrap_or(1), first: fold.identity(Type::I64) };
            let (position, array) = self.emitter.parameters.declare(content, fold.element(), WIDTH);
            self.tables.push(Table { fold, position, array, terms: Vec::new() });
            self.tables.len() - 1
        });
        let table = &mut self.tables[at];
        table.terms.push(term);
        Cell { table: table.position, column: table.terms.len() - 1 }
    }

    /// The group of the row, as an `i32`. A row that does not count, or whose key is wrong, gets the one after the last.
    fn group(&mut self, Groups { key, count }: Groups) -> Expr<'k> {
        let value = self.emitter.columns[key].value.clone();
        let key: Exact<'k> = self.emitter.key(&value, Order::Bits);
        self.emitter.flags.lane(self.live).select(key.bits(Type::I32).umin(count), count)
    }
}
