//! The `llvm` ops. A pointer is an address in the interpreter's own memory, and every access through one is checked.

use tightloop_ir::dialect::llvm::{self, AtomicOp};
use tightloop_ir::internal::scalar::Format;
use tightloop_ir::{Op, Type, TypeKind};

use super::array::{check_index, invalid_shape};
use super::datum::{Contents, Datum, Word};
use super::execution::{Execution, Flow};
use crate::{Trap, TrapKind};

const BYTE: Format = Format::Int(8);

/// The most members of an aggregate that is held as a value.
const MAX_MEMBERS: u64 = 1 << 16;

impl Execution<'_> {
    pub(super) fn llvm(&mut self, op: Op) -> Result<Flow, Trap> {
        let (module, operands) = (self.module, self.module.operands(op));
        let path = || module.property(op, "position").and_then(|path| module.as_integers(path)).unwrap_or_default();
        let result = match module.kind(op) {
            llvm::UNREACHABLE => return Err(Trap::new(TrapKind::Unreachable, "'llvm.unreachable' was reached")),
            llvm::STORE => {
                self.store_at(self.unsigned(operands[1])?, module.ty(operands[0]), self.operand(op, 0))?;
                return Ok(Flow::Next);
            }
            llvm::MEMCPY | llvm::MEMSET => return self.set_bytes(op).map(|()| Flow::Next),
            llvm::LOAD => self.load_at(self.unsigned(operands[0])?, self.result_type(op))?,
            llvm::ALLOCA => {
                let (count, size) = (self.unsigned(operands[0])?, self.layout(self.pointee(op)?)?.size);
                let bytes = count.checked_mul(size).ok_or_else(|| invalid_shape(&[count as i64]))?;
                let buffer = self.memory.allocate(bytes as usize, self.calls.stack())?;
                self.expose(&buffer);
                Word::new(buffer.address).into()
            }
            llvm::GETELEMENTPTR => self.element_pointer(op)?.into(),
            llvm::INTTOPTR | llvm::PTRTOINT => {
                let format = self.item(self.result_type(op))?.format;
                let words =
                    self.operand(op, 0).words()?.iter().map(|&word| Word { bits: format.wrap(word.bits), ..word });
                self.scalar_or_vector(self.result_type(op), words)?
            }
            llvm::EXTRACTVALUE => {
                match path().iter().try_fold(self.operand(op, 0), |whole, &at| members(whole)?.get(at as usize)) {
                    Some(Datum(Contents::Absent)) | None => self.poison(self.result_type(op))?,
                    Some(member) => member.clone(),
                }
            }
            llvm::INSERTVALUE => {
                self.with_member(self.operand(op, 0), self.result_type(op), path(), self.operand(op, 1))?
            }
            _ => self.atomic(op)?,
        };
        self.give(op, result)
    }

    fn pointee(&self, op: Op) -> Result<Type, Trap> {
        self.module.property(op, "elem_type").and_then(|ty| self.module.as_type(ty)).ok_or_else(|| self.unsupported(op))
    }

    fn element_pointer(&self, op: Op) -> Result<Word, Trap> {
        let module = self.module;
        let constants = module.property(op, "rawConstantIndices").and_then(|list| module.as_integers(list));
        let (mut pointer, mut dynamic) = (self.operand(op, 0).word()?, module.operands(op)[1..].iter());
        let mut ty = None;
        for &constant in constants.unwrap_or_default() {
            let operand = if constant == llvm::DYNAMIC_INDEX { dynamic.next() } else { None };
            let index = operand.map_or(Ok(constant), |&operand| self.signed(operand))?;
            let (offset, inner) = match ty {
                Some(ty) => self.member(ty, index)?,
                None => (self.layout(self.pointee(op)?)?.size.wrapping_mul(index as u64), self.pointee(op)?),
            };
            (pointer.bits, ty) = (pointer.bits.wrapping_add(offset), Some(inner));
        }
        Ok(pointer)
    }

    fn load_at(&self, address: u64, ty: Type) -> Result<Datum, Trap> {
        if let Some(count) = self.member_count(ty)? {
            let member =
                |at| self.member(ty, at).and_then(|(offset, ty)| self.load_at(address.wrapping_add(offset), ty));
            return Ok(Datum(Contents::Aggregate((0..count).map(member).collect::<Result<_, _>>()?)));
        }
        let ((buffer, at), item) = (self.memory.resolve(address)?, self.item(ty)?);
        let lane = |lane: usize| buffer.load(at.saturating_add(lane * item.format.bytes()), item.format);
        self.scalar_or_vector(ty, (0..item.words()).map(lane).collect::<Result<Vec<_>, _>>()?)
    }

    fn store_at(&self, address: u64, ty: Type, datum: &Datum) -> Result<(), Trap> {
        if let Some(count) = self.member_count(ty)? {
            return (0..count).try_for_each(|at| {
                let ((offset, ty), absent) = (self.member(ty, at)?, Datum::default());
                self.store_at(address.wrapping_add(offset), ty, members(datum).map_or(&absent, |all| &all[at as usize]))
            });
        }
        let ((buffer, at), item) = (self.memory.resolve(address)?, self.item(ty)?);
        let word = |lane| datum.words().map_or(Word::POISON, |words: &[Word]| words[lane]);
        (0..item.words())
            .try_for_each(|lane| buffer.store(at.saturating_add(lane * item.format.bytes()), item.format, word(lane)))
    }

    fn set_bytes(&self, op: Op) -> Result<(), Trap> {
        let operands = self.module.operands(op);
        let length = self.unsigned(operands[2])? as usize;
        if length == 0 {
            return Ok(());
        }
        let (target, start) = self.memory.resolve(self.unsigned(operands[0])?)?;
        let is_copy = self.module.kind(op) == llvm::MEMCPY;
        let source = is_copy.then(|| self.memory.resolve(self.unsigned(operands[1])?)).transpose()?;
        target.range(start, length)?.enumerate().try_for_each(|(step, at)| match &source {
            Some((source, from)) => target.store(at, BYTE, source.load(from.saturating_add(step), BYTE)?),
            None => target.store(at, BYTE, self.operand(op, 1).word()?),
        })
    }

    /// An `llvm.atomicrmw` or an `llvm.cmpxchg`.
    fn atomic(&self, op: Op) -> Result<Datum, Trap> {
        let (module, operands) = (self.module, self.module.operands(op));
        let (address, ty, given) = (self.unsigned(operands[0])?, module.ty(operands[1]), self.operand(op, 1));
        let old = self.load_at(address, ty)?;
        if module.kind(op) == llvm::CMPXCHG {
            let is_equal = self.defined(old.word()?)? == self.defined(given.word()?)?;
            if is_equal {
                self.store_at(address, ty, self.operand(op, 2))?;
            }
            return Ok(Datum(Contents::Aggregate([old, is_equal.into()].into())));
        }
        let update = module.property(op, "bin_op").and_then(|number| AtomicOp::from_number(module.as_integer(number)?));
        let (update, format) = (update.ok_or_else(|| self.unsupported(op))?, self.item(ty)?.format);
        let new = old.words()?.iter().zip(given.words()?).map(|(&old, &given)| self.update(update, format, old, given));
        self.store_at(address, ty, &self.scalar_or_vector(ty, new.collect::<Result<Vec<_>, _>>()?)?)?;
        Ok(old)
    }

    fn update(&self, update: AtomicOp, format: Format, old: Word, given: Word) -> Result<Word, Trap> {
        let computed = |bits| Ok(Word { bits: format.wrap(bits), poison: old.poison || given.poison });
        let (a, b) = (old.bits, given.bits);
        match update {
            AtomicOp::Nand => computed(!(a & b)),
            AtomicOp::UIncWrap => computed(if a >= b { 0 } else { a + 1 }),
            AtomicOp::UDecWrap => computed(if a == 0 || a > b { b } else { a - 1 }),
            AtomicOp::USubCond => computed(a.checked_sub(b).unwrap_or(a)),
            AtomicOp::USubSat => computed(a.saturating_sub(b)),
            _ => self.combine(update.op_kind(), format, old, given),
        }
    }

    fn with_member(&self, whole: &Datum, ty: Type, path: &[i64], member: &Datum) -> Result<Datum, Trap> {
        let (Some((&at, rest)), Some(count)) = (path.split_first(), self.member_count(ty)?) else {
            return Ok(member.clone());
        };
        let mut all = members(whole).map_or_else(|| vec![Datum::default(); count as usize], <[Datum]>::to_vec);
        check_index(at, count)?;
        all[at as usize] = self.with_member(&all[at as usize], self.member(ty, at)?.1, rest, member)?;
        Ok(Datum(Contents::Aggregate(all.into())))
    }
}

/// The size and the alignment of a type in memory, as C has them.
#[derive(Clone, Copy)]
struct Layout {
    size: u64,
    alignment: u64,
}

impl Execution<'_> {
    fn layout(&self, ty: Type) -> Result<Layout, Trap> {
        Ok(match self.module.type_kind(ty) {
            TypeKind::Array(length, element) => {
                let element = self.layout(*element)?;
                Layout { size: element.size.checked_mul(*length).ok_or_else(|| self.unsupported_type(ty))?, ..element }
            }
            TypeKind::Struct(members) => {
                let Layout { size, alignment } = self.fields_layout(&members.fields, members.packed)?;
                Layout {
                    size: size.checked_next_multiple_of(alignment).ok_or_else(|| self.unsupported_type(ty))?,
                    alignment,
                }
            }
            _ => {
                let item = self.item(ty)?;
                let size = (item.words() * item.format.bytes()).next_power_of_two() as u64;
                Layout { size, alignment: size }
            }
        })
    }

    /// The layout of `fields`, without padding after the last.
    fn fields_layout(&self, fields: &[Type], is_packed: bool) -> Result<Layout, Trap> {
        fields.iter().try_fold(Layout { size: 0, alignment: 1 }, |before, &ty| {
            let field = self.layout(ty)?;
            let alignment = if is_packed { 1 } else { field.alignment };
            let size = before.size.checked_next_multiple_of(alignment).and_then(|start| start.checked_add(field.size));
            Ok(Layout {
                size: size.ok_or_else(|| self.unsupported_type(ty))?,
                alignment: alignment.max(before.alignment),
            })
        })
    }

    /// The offset and the type of a member.
    fn member(&self, ty: Type, at: i64) -> Result<(u64, Type), Trap> {
        let element = match self.module.type_kind(ty) {
            TypeKind::Struct(members) => {
                check_index(at, members.fields.len() as i64)?;
                let (end, field) =
                    (self.fields_layout(&members.fields[..=at as usize], members.packed)?, members.fields[at as usize]);
                return Ok((end.size - self.layout(field)?.size, field));
            }
            TypeKind::Array(_, element) => *element,
            _ => self.module.element_type(ty),
        };
        Ok((self.layout(element)?.size.wrapping_mul(at as u64), element))
    }

    /// `None` unless `ty` is a struct or an array.
    fn member_count(&self, ty: Type) -> Result<Option<i64>, Trap> {
        match self.module.type_kind(ty) {
            TypeKind::Struct(members) => Ok(Some(members.fields.len() as i64)),
            TypeKind::Array(length, _) if self.layout(ty)?.size.max(*length) <= MAX_MEMBERS => Ok(Some(*length as i64)),
            TypeKind::Array(..) => Err(self.unsupported_type(ty)),
            _ => Ok(None),
        }
    }
}

/// `None` for an aggregate that is all poison.
fn members(aggregate: &Datum) -> Option<&[Datum]> {
    if let Contents::Aggregate(members) = &aggregate.0 { Some(members) } else { None }
}
