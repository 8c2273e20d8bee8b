//! The rules of the `arith` and `math` dialects.

use std::cmp::Ordering;
use std::mem::discriminant;

use super::{Check, Verified, ensure};
use crate::dialect::arith::*;
use crate::dialect::math;
use crate::op_def::Family;
use crate::{Attr, AttrKind, Signedness, Type, TypeKind};

pub(super) fn verify(check: Check<'_>) -> Verified {
    let kind = check.kind();
    match (kind, kind.family()) {
        (CONSTANT, _) => constant(check),
        (SELECT, _) => {
            check.of_one_type(&check.operands()[1..])?;
            check.same("a result", check.operand(1), check.result())?;
            if check.operand(0) == Type::I1 { Ok(()) } else { check.same_shape(check.result(), check.operand(0)) }
        }
        (CMPI | CMPF, _) | (_, Family::FloatTest) => {
            check.of_one_type(check.operands())?;
            check.same_shape(check.operand(0), check.result())
        }
        (ADDUI_EXTENDED, _) => {
            check.of_one_type(check.operands())?;
            check.same("a sum", check.operand(0), check.result())?;
            check.same_shape(check.result(), check.module.ty(check.results()[1]))
        }
        (math::FPOWI, _) => {
            check.same("a result", check.operand(0), check.result())?;
            check.same_shape(check.result(), check.operand(1))
        }
        (MULSI_EXTENDED | MULUI_EXTENDED, _) => check.all_of_one_type(),
        (_, Family::Cast) => cast(check),
        (_, Family::Other) => Ok(()),
        _ => check.all_of_one_type(),
    }
}

impl Check<'_> {
    pub(super) fn all_of_one_type(self) -> Verified {
        self.of_one_type(self.operands())?;
        self.types(self.results()).try_for_each(|ty| self.same("a result", self.operand(0), ty))
    }

    pub(super) fn of_one_type(self, operands: &[crate::Value]) -> Verified {
        let first = self.module.ty(operands[0]);
        match operands.iter().map(|&operand| self.module.ty(operand)).find(|&ty| ty != first) {
            Some(other) => self.fail(format_args!(
                "needs operands of one type, found {} and {}",
                self.show(first),
                self.show(other)
            )),
            None => Ok(()),
        }
    }

    /// Both must be scalars, or the same sort of container with the same sizes.
    pub(super) fn same_shape(self, a: Type, b: Type) -> Verified {
        let outline = |ty| {
            let scalable = self.module.as_vector(ty).map(|vector| &vector.scalable);
            (self.element(ty) != ty).then(|| (discriminant(self.module.type_kind(ty)), self.module.shape(ty), scalable))
        };
        ensure!(
            self,
            outline(a) == outline(b),
            "needs types of one shape, found {} and {}",
            self.show(a),
            self.show(b)
        );
        Ok(())
    }

    /// `attr` must be a constant with a value for each element of a shaped type. Gives that type.
    pub(super) fn elements(self, attr: Attr) -> Verified<Type> {
        let module = self.module;
        let ty = match module.attr_kind(attr) {
            AttrKind::Dense(ty, elements) => Some(*ty).filter(|&ty| {
                let fits = |count| elements.len() == 1 || elements.len() as u64 == count;
                module.width(self.element(ty)).is_some() && module.element_count(ty).is_some_and(fits)
            }),
            AttrKind::Packed(ty, bytes) => Some(*ty).filter(|&ty| {
                let layout = module.packed_size(ty).zip(module.element_count(ty));
                layout.is_some_and(|(size, count)| bytes.len() as u64 == count.saturating_mul(size as u64))
                    && (module.width(self.element(ty)) != Some(1) || bytes.iter().fold(0, |all, byte| all | byte) <= 1)
            }),
            AttrKind::Opaque(text, ty) => ty.filter(|&ty| module.shape(ty).is_some() && !text.starts_with('"')),
            _ => None,
        };
        ty.map_or_else(
            || self.fail(format_args!("needs the elements of a shaped type, found {}", module.display_attr(attr))),
            Ok,
        )
    }
}

fn constant(check: Check<'_>) -> Verified {
    let (module, value, result) = (check.module, check.property("value"), check.result());
    let ty = match *module.attr_kind(value) {
        AttrKind::Scalar(ty, _) if module.width(ty).is_some() => ty,
        AttrKind::Opaque(ref text, Some(ty)) if module.width(ty).is_some() && !text.starts_with(['"', '#']) => ty,
        _ => check.elements(value)?,
    };
    check.same("a result", ty, result)?;
    let is_signless = !matches!(module.type_kind(ty), TypeKind::Integer(_, Signedness::Signed | Signedness::Unsigned));
    ensure!(check, is_signless, "needs an integer to be signless, found {}", check.show(ty));
    let is_scalable = module.as_vector(ty).is_some_and(|vector| !vector.scalable.is_empty());
    let is_list = matches!(module.attr_kind(value), AttrKind::Dense(_, elements) if elements.len() > 1);
    ensure!(check, !(is_scalable && is_list), "needs one value for all lanes of a scalable vector, found a list");
    Ok(())
}

fn cast(check: Check<'_>) -> Verified {
    check.same_shape(check.operand(0), check.result())?;
    let (from, to) = (check.element(check.operand(0)), check.element(check.result()));
    let growth = check.module.width(to).cmp(&check.module.width(from));
    let indices = [from, to].iter().filter(|&&ty| ty == Type::INDEX).count();
    let are_integers = check.module.is_integer(from) && check.module.is_integer(to);
    let (holds, wanted) = match check.kind() {
        EXTSI | EXTUI | EXTF => (growth == Ordering::Greater, "to a wider type"),
        TRUNCI | TRUNCF => (growth == Ordering::Less, "to a narrower type"),
        BITCAST => (growth == Ordering::Equal && indices == 0, "between integers or floats of one width"),
        INDEX_CAST | INDEX_CASTUI => (are_integers && indices == 1, "between index and an integer"),
        _ => return Ok(()),
    };
    ensure!(check, holds, "needs to go {wanted}, found {} to {}", check.show(from), check.show(to));
    Ok(())
}
