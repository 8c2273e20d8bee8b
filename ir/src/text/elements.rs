//! Attributes that hold many numbers: `dense`, `sparse`, `dense_resource` and `array`.
//!
//! The type follows the elements, so they are read twice: once for their shape, and again for their values.

use std::fmt::{self, Write};

use super::numbers::Literal;
use super::parser::Parser;
use super::{Parsed, commas, hex};
use crate::attr::sign_extend;
use crate::{AttrKind, DYNAMIC, Module, Type, TypeKind, limits};

/// What the first reading learns of nested lists.
struct Outline {
    at: usize,
    /// `None` for a single element without brackets.
    shape: Option<Vec<i64>>,
}

impl<'a> Parser<'a> {
    /// `dense<...>` or its kin. The type follows a colon unless it is `known`.
    pub(super) fn elements(&mut self, known: Option<Type>) -> Parsed<AttrKind> {
        let (start, keyword) = (self.at, self.word("'dense'")?);
        self.expect("<")?;
        let mut outlines = Vec::new();
        if keyword == "dense_resource" {
            self.word_or_string("the name of a resource")?;
        } else if !self.sees(">") {
            outlines.push(self.outline()?);
            if keyword == "sparse" {
                self.expect(",")?;
                outlines.push(self.outline()?);
            }
        }
        self.expect(">")?;
        let text = &self.text[start..self.previous_end];
        let ty = known.map_or_else(|| self.expect(":").and_then(|()| self.ty()), Ok)?;
        let Some(count) = self.module.element_count(ty) else {
            return Err(self.wrong_type(start, "elements of a tensor or vector type of static shape", ty));
        };
        let (end, element) = (self.previous_end, self.module.element_type(ty));
        let values = match (keyword, &outlines[..]) {
            ("dense", [outline]) if self.byte(outline.at) == b'"' && self.module.has_bits(element) => {
                let width = self.module.width(element).expect("a type that has bits has a width");
                let read = |module: &Module, bytes| module.elements_of_bytes(ty, width, count, bytes);
                let elements = self.hex_elements(outline.at, width, count, read)?;
                self.seek(end);
                return Ok(elements);
            }
            ("dense", [outline]) => Some(self.dense_values(outline, ty, count)?),
            ("dense", _) if count == 0 => Some(Vec::new()),
            ("dense", _) => return Err(self.error(start, format!("expected {count} elements, found none"))),
            (_, [indices, values]) => self.sparse_values(indices, values, ty).map(|()| None)?,
            _ => None,
        };
        self.seek(end);
        Ok(match values {
            Some(values) if self.module.has_bits(element) => AttrKind::Dense(ty, values),
            _ => AttrKind::Opaque(text.replace("\r\n", "\n"), Some(ty)),
        })
    }

    fn outline(&mut self) -> Parsed<Outline> {
        let at = self.at;
        let shape = self.each_element(0, &mut |parser| match parser.peek() {
            b'"' => parser.string().map(drop),
            b'(' => parser.complex().map(drop),
            _ => parser.literal().map(drop),
        })?;
        Ok(Outline { at, shape: (self.byte(at) == b'[').then_some(shape) })
    }

    /// Calls `read` for each element of nested lists that stand in `depth` others, and gives their shape.
    fn each_element(&mut self, depth: usize, read: &mut dyn FnMut(&mut Self) -> Parsed) -> Parsed<Vec<i64>> {
        if !self.sees("[") {
            return read(self).map(|()| Vec::new());
        } else if depth == limits::RANK {
            return Err(self.too_deep(self.at, "lists of elements", limits::RANK));
        }
        let mut first = None;
        let items = self.list("[", "]", |parser| {
            let (at, shape) = (parser.at, parser.each_element(depth + 1, read)?);
            match first.get_or_insert_with(|| shape.clone()) {
                first if *first == shape => Ok(()),
                first => Err(parser.error(at, format!("expected an item of shape {first:?}, found one of {shape:?}"))),
            }
        })?;
        Ok([items.len() as i64].into_iter().chain(first.into_iter().flatten()).collect())
    }

    fn complex(&mut self) -> Parsed<[Literal<'a>; 2]> {
        self.between("(", ")", |parser| Ok([parser.literal()?, parser.expect(",").and_then(|()| parser.literal())?]))
    }

    fn dense_values(&mut self, outline: &Outline, ty: Type, count: u64) -> Parsed<Vec<u64>> {
        if let Some(shape) = &outline.shape {
            let is_scalable = self.module.as_vector(ty).is_some_and(|vector| !vector.scalable.is_empty());
            if self.module.shape(ty) != Some(shape) || is_scalable && shape.iter().any(|&size| size != 1) {
                let ty = self.module.display_type(ty);
                return Err(self.error(outline.at, format!("expected the elements of a {ty}, found shape {shape:?}")));
            }
        }
        self.values(outline, self.module.element_type(ty), count)
    }

    /// The second reading, of `count` elements or one that stands for all.
    fn values(&mut self, outline: &Outline, element: Type, count: u64) -> Parsed<Vec<u64>> {
        self.at = outline.at;
        let part = if let TypeKind::Complex(part) = *self.module.type_kind(element) { part } else { element };
        let width = self.module.width(part);
        if let (b'"', Some(width)) = (self.peek(), width) {
            let width = if part == element { width } else { 2 * width.next_multiple_of(8) };
            return self.hex_elements(outline.at, width, count, |_, bytes| hex::unpack(&bytes, width, count));
        }
        let mut values = Vec::new();
        self.each_element(0, &mut |parser| {
            match width {
                None => drop(parser.string()?),
                Some(_) if part != element => {
                    parser.complex()?.into_iter().try_for_each(|literal| parser.bits(literal, part).map(drop))?;
                }
                Some(_) => values.push(parser.literal().and_then(|literal| parser.bits(literal, element))?),
            }
            Ok(())
        })?;
        Ok(values)
    }

    /// What `read` makes of the hex string at `at`, which has to hold one element or `count` of `width` bits.
    fn hex_elements<T>(
        &self,
        at: usize,
        width: u32,
        count: u64,
        read: impl FnOnce(&Module, Vec<u8>) -> Option<T>,
    ) -> Parsed<T> {
        let bytes = hex::decode(&self.scan_string(at)?.0);
        let bytes = bytes.ok_or_else(|| self.error(at, "expected \"0x\" and pairs of hex digits"))?;
        let found = bytes.len();
        read(&self.module, bytes).ok_or_else(|| {
            self.error(at, format!("expected 1 or {count} elements of {width} bits, found {found} bytes"))
        })
    }

    fn sparse_values(&mut self, indices: &Outline, values: &Outline, ty: Type) -> Parsed {
        let shape = self.module.shape(ty).unwrap_or_default().to_vec();
        let count = match indices.shape.as_deref() {
            None => Some(1),
            Some(&[count]) if shape.len() == 1 => Some(count),
            Some(&[count, rank]) if rank as usize == shape.len() => Some(count),
            Some(_) => None,
        };
        let Some(count) = count.filter(|&count| values.shape.as_ref().is_none_or(|shape| *shape == [count])) else {
            let rank = shape.len();
            return Err(self.error(indices.at, format!("expected one list of {rank} indices for each sparse value")));
        };
        let positions = self.values(indices, Type::I64, count as u64 * shape.len() as u64)?;
        if let Some((index, size)) = positions.iter().zip(shape.iter().cycle()).find(|(at, size)| **at >= **size as u64)
        {
            return Err(self.error(indices.at, format!("expected an index below {size}, found {}", *index as i64)));
        }
        self.values(values, self.module.element_type(ty), count as u64).map(drop)
    }

    /// What stands in `array<...>`.
    pub(super) fn dense_array(&mut self) -> Parsed<AttrKind> {
        let (at, ty) = (self.at, self.ty()?);
        let Some(width) = self.module.width(ty).filter(|&width| width == 1 || width % 8 == 0) else {
            return Err(self.wrong_type(at, "i1, or an integer or float type of whole bytes", ty));
        };
        let mut literals = Vec::new();
        while self.eat(if literals.is_empty() { ":" } else { "," }) {
            literals.push(self.literal()?);
        }
        let extend = |bits| if self.module.is_integer(ty) { sign_extend(bits, width) } else { bits as i64 };
        let values = literals.iter().map(|&literal| self.bits(literal, ty).map(extend)).collect::<Parsed<_>>()?;
        if self.module.has_bits(ty) || literals.is_empty() {
            return Ok(AttrKind::DenseArray(ty, values));
        }
        Ok(AttrKind::Opaque(format!("array<{}: {}>", self.module.display_type(ty), commas(&literals)), None))
    }
}

impl Module {
    /// The number of elements of a type of static shape, saturating.
    #[doc(hidden)]
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        let times = |count: u64, &size: &i64| (size != DYNAMIC).then(|| count.saturating_mul(size as u64));
        self.shape(ty)?.iter().try_fold(1, times)
    }

    pub(super) fn write_dense(&self, f: &mut fmt::Formatter<'_>, ty: Type, elements: &[u64]) -> fmt::Result {
        let element = self.element_type(ty);
        let shape = self.shape(ty).filter(|_| elements.len() > 1).unwrap_or_default();
        // The number of elements in a list at each level, innermost first.
        let spans = shape.iter().rev().scan(1usize, |span, &size| {
            *span = span.saturating_mul(size as usize);
            Some(*span)
        });
        let lists_at = |k: usize| spans.clone().take_while(move |&span| k.is_multiple_of(span));
        f.write_str("dense<")?;
        for (k, &bits) in elements.iter().enumerate() {
            f.write_str(if k > 0 { ", " } else { "" })?;
            lists_at(k).try_for_each(|_| f.write_char('['))?;
            write!(f, "{}", self.display_bits(element, bits))?;
            lists_at(k + 1).try_for_each(|_| f.write_char(']'))?;
        }
        f.write_char('>')
    }
}
