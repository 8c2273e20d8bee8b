//! Finds the columns and the types of expressions, and puts in the casts that they imply.

use std::collections::HashMap;
use std::fmt::Display;

use arrow_schema::{DataType, Schema};

use super::{Id, MAX_OPERATIONS, Node, Operation, Program};
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::expr::literal::{Constant, Literal};
use crate::expr::op::{Arithmetic, Comparison, Misfit, Op, Overflow};
use crate::types::{self, Class, decimal, digits, is_decimal, is_number};

pub(crate) struct Checker<'s> {
    schema: &'s Schema,
    pub(super) program: Program,
    ids: HashMap<Node, Id>,
    /// Each expression is kept, so that no other takes its identity.
    checked: HashMap<usize, (Expr, Id)>,
    /// The expression whose nodes are being made.
    current: Expr,
}

impl<'s> Checker<'s> {
    pub(crate) fn new(schema: &'s Schema) -> Self {
        Self {
            schema,
            program: Program::default(),
            ids: HashMap::new(),
            checked: HashMap::new(),
            current: Expr::null(),
        }
    }

    pub(crate) fn program(&self) -> &Program {
        &self.program
    }

    pub(crate) fn finish(self) -> Program {
        self.program
    }

    /// The position in the schema of the column that `expr` merely names.
    pub(crate) fn position(&self, expr: &Expr) -> Result<Option<usize>> {
        let (name, given) = match expr.op() {
            Op::Alias(_) => return self.position(&expr.operands()[0]),
            Op::Column(name, given) => (name, given),
            _ => return Ok(None),
        };
        let fields = self.schema.fields();
        let found: Vec<usize> = match given {
            Some(position) => fields.get(*position).map(|_| *position).into_iter().collect(),
            None => (0..fields.len()).filter(|&at| **fields[at].name() == **name).collect(),
        };
        let [position] = found[..] else {
            let names = Vec::from_iter(fields.iter().take(20).map(|field| field.name()));
            let message = format!("expected one column `{expr}`, found {} among {names:?}", found.len());
            return Err(Error::new(ErrorKind::Invalid, message));
        };
        Ok(Some(position))
    }

    pub(crate) fn expr(&mut self, expr: &Expr) -> Result<Id> {
        if let Some(&(_, id)) = self.checked.get(&expr.identity()) {
            return Ok(id);
        }
        // The constants of a list get no nodes of their own.
        let checked = if matches!(expr.op(), Op::In) { &expr.operands()[..1] } else { expr.operands() };
        let mut operands = Vec::new();
        for operand in checked {
            operands.push(self.expr(operand)?);
        }
        self.current = expr.clone();
        let id = self.op(expr, &operands)?;
        self.checked.insert(expr.identity(), (expr.clone(), id));
        Ok(id)
    }

    pub(crate) fn condition(&mut self, expr: &Expr) -> Result<Id> {
        let id = self.expr(expr)?;
        self.current = expr.clone();
        self.truth(id)
    }

    /// An expression whose type has to be as `expected` says.
    pub(crate) fn expr_of(&mut self, expr: &Expr, expected: &str, is_fit: impl Fn(&DataType) -> bool) -> Result<Id> {
        let id = self.expr(expr)?;
        self.current = expr.clone();
        self.expect(is_fit(self.ty(id)), expected, &[id]).map(|()| id)
    }

    fn op(&mut self, expr: &Expr, operands: &[Id]) -> Result<Id> {
        let first = operands.first().copied().unwrap_or_default();
        match expr.op() {
            Op::Refused(reason) => Err(Error::new(ErrorKind::Unsupported, reason)),
            Op::Column(..) => self.column(self.position(expr)?.unwrap_or_default()),
            Op::Literal(literal) => self.literal(literal.clone()),
            Op::Alias(_) => Ok(first),
            &Op::Arithmetic(arithmetic, overflow) => self.arithmetic(arithmetic, overflow, [first, operands[1]]),
            &Op::Negate(overflow) => {
                let ty = self.ty(first).clone();
                let is_signed = is_number(&ty) && !ty.is_unsigned_integer() || matches!(ty, DataType::Duration(_));
                self.expect(is_signed, "a signed number", operands)?;
                self.node(Operation::Negate(if ty.is_integer() { overflow } else { Overflow::Fails }), operands, ty)
            }
            &Op::Bitwise(bitwise) => {
                let (operands, ty) = self.unify(operands)?;
                self.expect(ty.is_integer(), "integers", &operands)?;
                self.node(Operation::Bitwise(bitwise), &operands, ty)
            }
            &Op::Compare(comparison) => self.compare(Operation::Compare(comparison), operands),
            Op::IsDistinctFrom => self.compare(Operation::IsDistinctFrom, operands),
            Op::And => self.logic(Operation::And, operands),
            Op::Or => self.logic(Operation::Or, operands),
            Op::Not => self.logic(Operation::Not, operands),
            Op::IsNull => self.node(Operation::IsNull, operands, DataType::Boolean),
            Op::Case => {
                let (branches, otherwise) = operands.as_chunks::<2>();
                self.case(branches, otherwise[0])
            }
            Op::In => self.is_in(first, expr),
            Op::Cast(ty, misfit) => self.cast(first, ty, *misfit),
            Op::Call(name) => self.call(name, operands),
        }
    }

    pub(super) fn ty(&self, id: Id) -> &DataType {
        &self.program.nodes[id].ty
    }

    pub(super) fn refuse(&self, kind: ErrorKind, expected: &str, found: impl Display) -> Error {
        Error::new(kind, format!("in `{}`: expected {expected}, found {found}", self.current))
    }

    /// A type that kernels do not know may be right for all that.
    pub(super) fn expect(&self, holds: bool, expected: &str, operands: &[Id]) -> Result<()> {
        let is_known = |&id: &Id| Class::of(self.ty(id)).is_computed() && !self.ty(id).is_temporal();
        let kind = if operands.iter().all(is_known) { ErrorKind::Invalid } else { ErrorKind::Unsupported };
        let found = || Vec::from_iter(operands.iter().take(8).map(|&id| self.ty(id).to_string())).join(" and ");
        if holds { Ok(()) } else { Err(self.refuse(kind, expected, found())) }
    }

    pub(super) fn node(&mut self, operation: Operation, operands: &[Id], ty: DataType) -> Result<Id> {
        let nullable = |id: &Id| self.program.nodes[*id].is_nullable;
        let is_nullable = match &operation {
            Operation::Column(column) => self.schema.field(self.program.columns[*column]).is_nullable(),
            Operation::Literal(literal) => literal.value == Constant::Null,
            Operation::IsNull | Operation::IsDistinctFrom => false,
            Operation::Cast(Misfit::IsNull) | Operation::DatePart(_) => true,
            Operation::Greatest | Operation::Least => operands.iter().all(nullable),
            Operation::If => operands[1..].iter().any(nullable),
            _ => operands.iter().any(nullable),
        };
        let node = Node { operation, operands: operands.to_vec(), ty, is_nullable };
        if let Some(&id) = self.ids.get(&node) {
            return Ok(id);
        }
        let id = self.program.nodes.len();
        if id == MAX_OPERATIONS {
            return Err(self.refuse(ErrorKind::Unsupported, &format!("at most {MAX_OPERATIONS} operations"), "more"));
        }
        self.ids.insert(node.clone(), id);
        self.program.nodes.push(node);
        self.program.sources.push(self.current.clone());
        Ok(id)
    }

    fn column(&mut self, position: usize) -> Result<Id> {
        let columns = &mut self.program.columns;
        let column = columns.iter().position(|&known| known == position).unwrap_or_else(|| {
            columns.push(position);
            columns.len() - 1
        });
        self.node(Operation::Column(column), &[], self.schema.field(position).data_type().clone())
    }

    pub(super) fn literal(&mut self, literal: Literal) -> Result<Id> {
        let ty = literal.ty.clone();
        self.node(Operation::Literal(literal), &[], ty)
    }

    pub(super) fn cast(&mut self, id: Id, to: &DataType, misfit: Misfit) -> Result<Id> {
        match self.program.literal(id).and_then(|literal| literal.cast(to)) {
            _ if self.ty(id) == to => Ok(id),
            Some(literal) => self.literal(literal),
            None if types::can_cast(self.ty(id), to) => self.node(Operation::Cast(misfit), &[id], to.clone()),
            None => {
                Err(self.refuse(ErrorKind::Unsupported, "a cast that is compiled", format!("{} to {to}", self.ty(id))))
            }
        }
    }

    fn cast_all(&mut self, ids: &[Id], to: &DataType) -> Result<Vec<Id>> {
        ids.iter().map(|&id| self.cast(id, to, Misfit::Fails)).collect()
    }

    /// `operands` in the type that they have in common.
    pub(super) fn unify(&mut self, operands: &[Id]) -> Result<(Vec<Id>, DataType)> {
        let common = operands.iter().try_fold(DataType::Null, |ty, &id| types::common(&ty, self.ty(id)));
        self.expect(common.is_some(), "types that go together", operands)?;
        let common = common.unwrap_or(DataType::Null);
        Ok((self.cast_all(operands, &common)?, common))
    }

    fn truth(&mut self, id: Id) -> Result<Id> {
        self.expect(matches!(self.ty(id), DataType::Boolean | DataType::Null), "a boolean", &[id])?;
        self.cast(id, &DataType::Boolean, Misfit::Fails)
    }

    pub(super) fn logic(&mut self, operation: Operation, operands: &[Id]) -> Result<Id> {
        let operands = operands.iter().map(|&id| self.truth(id)).collect::<Result<Vec<Id>>>()?;
        self.node(operation, &operands, DataType::Boolean)
    }

    pub(super) fn compare(&mut self, operation: Operation, operands: &[Id]) -> Result<Id> {
        use Comparison::{Equal, Identical, NotEqual};
        let (operands, ty) = self.unify(operands)?;
        let is_equality =
            matches!(operation, Operation::IsDistinctFrom | Operation::Compare(Equal | NotEqual | Identical));
        let is_compiled = Class::of(&ty).is_computed() || is_equality && Class::of(&ty) == Class::Text;
        self.expect(is_compiled, "numbers, times, booleans, or the equality of strings", &operands)?;
        self.node(operation, &operands, DataType::Boolean)
    }

    fn arithmetic(&mut self, arithmetic: Arithmetic, overflow: Overflow, operands: [Id; 2]) -> Result<Id> {
        use Arithmetic::*;
        use DataType::{Date32, Duration, Int64, Timestamp};
        let [a, b] = operands.map(|id| self.ty(id).clone());
        let is_exact = |ty: &DataType| is_decimal(ty) || ty.is_integer();
        // In arithmetic a float wins over a decimal.
        let float = [&a, &b].into_iter().find(|ty| ty.is_floating() && (is_decimal(&a) || is_decimal(&b)));
        let common = float.cloned().or_else(|| types::common(&a, &b));
        let ty = match (arithmetic, &a, &b) {
            (Subtract, Date32, Date32) => Int64,
            (Subtract, Timestamp(unit, _), Timestamp(other, _)) if unit == other => Duration(*unit),
            (Add | Subtract, Timestamp(unit, _) | Duration(unit), Duration(other)) if unit == other => a,
            (Add, Duration(other), Timestamp(unit, _)) if unit == other => b,
            _ if is_exact(&a) && is_exact(&b) && (is_decimal(&a) || is_decimal(&b)) => {
                let ((whole_a, scale_a), (whole_b, scale_b)) = (digits(&a), digits(&b));
                let (whole, scale) = match arithmetic {
                    Add | Subtract => (whole_a.max(whole_b) + 1, scale_a.max(scale_b)),
                    Multiply => (whole_a + whole_b + 1, scale_a + scale_b),
                    Divide => (whole_a + scale_b, (scale_a + 4).min(38)),
                    Remainder => (whole_a.min(whole_b), scale_a.max(scale_b)),
                };
                let fits = scale <= 38 && (arithmetic != Divide || scale - scale_a + scale_b <= 38);
                self.expect(fits, "a result with at most 38 digits after the point", &operands)?;
                decimal(whole + scale, scale)
            }
            _ => {
                self.expect(common.as_ref().is_some_and(is_number), "numbers, or times of one unit", &operands)?;
                let ty = common.unwrap_or(a);
                let operands = self.cast_all(&operands, &ty)?;
                if is_decimal(&ty) {
                    return self.arithmetic(arithmetic, overflow, [operands[0], operands[1]]);
                }
                return self.node(Operation::Arithmetic(arithmetic, overflow), &operands, ty);
            }
        };
        self.node(Operation::Arithmetic(arithmetic, Overflow::Fails), &operands, ty)
    }

    pub(super) fn case(&mut self, branches: &[[Id; 2]], otherwise: Id) -> Result<Id> {
        let results = Vec::from_iter(branches.iter().map(|&[_, result]| result).chain([otherwise]));
        let (results, ty) = self.unify(&results)?;
        self.expect(Class::of(&ty).is_computed(), "numbers, times or booleans to choose from", &results)?;
        branches.iter().zip(&results).rev().try_fold(results[branches.len()], |rest, (&[condition, _], &result)| {
            let condition = self.truth(condition)?;
            self.node(Operation::If, &[condition, result, rest], ty.clone())
        })
    }

    fn is_in(&mut self, value: Id, expr: &Expr) -> Result<Id> {
        let list = &expr.operands()[1..];
        if let Some((ty, mut numbers, has_null)) = self.numbers(value, list) {
            numbers.sort_unstable();
            numbers.dedup();
            let value = self.cast(value, &ty, Misfit::Fails)?;
            let is_found = self.node(Operation::In(numbers), &[value], DataType::Boolean)?;
            let unknown = has_null.then(|| self.literal(Literal::null(DataType::Boolean))).transpose()?;
            return unknown.map_or(Ok(is_found), |unknown| self.logic(Operation::Or, &[is_found, unknown]));
        }
        let operands = expr.operands().iter().map(|operand| self.expr(operand)).collect::<Result<Vec<Id>>>()?;
        self.current = expr.clone();
        let (operands, _) = self.unify(&operands)?;
        operands[1..].iter().try_fold(self.literal(false.into())?, |is_found, &item| {
            let is_this = self.compare(Operation::Compare(Comparison::Identical), &[operands[0], item])?;
            self.logic(Operation::Or, &[is_found, is_this])
        })
    }

    /// If all of `list` are constant numbers or null: the type in which they meet `value`, the numbers, and whether
    /// there is a null.
    fn numbers(&self, value: Id, list: &[Expr]) -> Option<(DataType, Vec<i128>, bool)> {
        let literal = |item: &Expr| if let Op::Literal(literal) = item.op() { Some(literal.clone()) } else { None };
        let literals: Vec<Literal> = list.iter().map(literal).collect::<Option<_>>()?;
        let ty = literals.iter().try_fold(self.ty(value).clone(), |ty, literal| types::common(&ty, &literal.ty))?;
        let (mut numbers, mut has_null) = (Vec::new(), false);
        for literal in literals {
            match literal.cast(&ty)?.value {
                Constant::Number(number) => numbers.push(number),
                _ => has_null = true,
            }
        }
        Class::of(&ty).is_computed().then_some((ty, numbers, has_null))
    }
}
