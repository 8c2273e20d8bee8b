//! The arguments of `tightloop run`: each `--input`, checked against its parameter.

use std::io;
use std::path::{Path, PathBuf};

use bytemuck::checked::cast_slice_mut;
use memmap2::MmapMut;
use tightloop::ir::dialect::func::Func;
use tightloop::ir::{DYNAMIC, Type};
use tightloop::{Arg, Diagnostic, DiagnosticKind, ElementType, Module, Scalar, Trap};
use tightloop_interfaces::internal::Prototype;

use crate::npy::{Npy, Number};

/// One argument.
pub(crate) enum Input {
    Scalar(Scalar),
    Array(ElementType, MmapMut, Vec<usize>),
}

/// The function to call.
pub(crate) struct Entry<'m> {
    pub(crate) module: &'m Module,
    pub(crate) function: Func,
    pub(crate) prototype: Prototype,
    /// Whether an integer that is not marked unsigned is signed, as in StableHLO. Otherwise it takes either.
    pub(crate) has_signs: bool,
}

impl Entry<'_> {
    pub(crate) fn load(&self, files: &[PathBuf]) -> Result<Vec<Input>, Diagnostic> {
        let (wanted, found) = (self.prototype.inputs().count(), files.len());
        if wanted != found {
            let problem = self.problem(format!("expected an --input for each of {wanted} arguments, found {found}"));
            let expectations = self.prototype.inputs().take(20).map(|position| self.expectation(position));
            let listed = Vec::from_iter(expectations.map(|it| it.unwrap_or_else(|_| "?".into()))).join(", ");
            return Err(if wanted == 0 { problem } else { problem.with_note(format!("the arguments are {listed}")) });
        }
        let inputs = self.prototype.inputs().zip(files).enumerate();
        inputs.map(|(number, (position, file))| self.load_one(number, position, file)).collect()
    }

    fn load_one(&self, number: usize, position: usize, file: &Path) -> Result<Input, Diagnostic> {
        let (module, ty, name) = (self.module, self.ty(position), file.display());
        let (element, expectation) = (self.element(position)?, self.expectation(position)?);
        let unreadable = |error| self.problem(format!("cannot read {name} for argument {number}: {error}"));
        let npy = Npy::read(file).map_err(unreadable)?;
        let is_unsigned = self.prototype.params[position].is_unsigned;
        let signs = [is_unsigned, is_unsigned || !self.has_signs];
        let has_size = |(&size, &found): (&i64, &usize)| size == DYNAMIC || size as usize == found;
        let has_shape = match module.shape(ty) {
            Some(shape) => shape.len() == npy.shape.len() && shape.iter().zip(&npy.shape).all(has_size),
            None => self.is_array(position) || npy.shape.is_empty(),
        };
        if !has_shape || !signs.iter().any(|&is_unsigned| npy.number == Number::of(element, is_unsigned)) {
            let found = format!("{}{:?}", npy.number, npy.shape);
            let problem = self.problem(format!("{name}: expected {expectation} for argument {number}, found {found}"));
            return Err(match element {
                ElementType::BF16 => problem.with_note("NumPy has no bf16, so that travels as float32"),
                _ => problem,
            });
        }
        Input::new(element, &npy, self.is_array(position)).map_err(unreadable)
    }

    fn ty(&self, position: usize) -> Type {
        self.function.signature(self.module).inputs[position]
    }

    fn is_array(&self, position: usize) -> bool {
        self.module.is_tensor(self.ty(position)) || self.module.is_memref(self.ty(position))
    }

    fn element(&self, position: usize) -> Result<ElementType, Diagnostic> {
        let (module, ty) = (self.module, self.ty(position));
        ElementType::of(module, if self.is_array(position) { module.element_type(ty) } else { ty }).ok_or_else(|| {
            module.unsupported(
                self.function.op(),
                format_args!("takes a {}, which no file holds", module.display_type(ty)),
            )
        })
    }

    /// The parameter in NumPy's words: `float32[2, ?]`.
    fn expectation(&self, position: usize) -> Result<String, Diagnostic> {
        let number = Number::of(self.element(position)?, self.prototype.params[position].is_unsigned);
        let size = |&size: &i64| if size == DYNAMIC { "?".into() } else { size.to_string() };
        Ok(match self.module.shape(self.ty(position)) {
            None if self.is_array(position) => format!("{number}[...]"),
            shape => format!("{number}[{}]", Vec::from_iter(shape.unwrap_or_default().iter().map(size)).join(", ")),
        })
    }

    fn problem(&self, message: String) -> Diagnostic {
        Diagnostic::new(DiagnosticKind::Invalid, message)
            .at(self.module.position(self.module.location(self.function.op())))
    }
}

/// Memory for an array. As NumPy does, it asks for large pages, through which a processor streams faster.
fn pages(bytes: usize) -> io::Result<MmapMut> {
    let pages = MmapMut::map_anon(bytes)?;
    #[cfg(target_os = "linux")]
    pages.advise(memmap2::Advice::HugePage).ok();
    Ok(pages)
}

impl Input {
    /// The elements of `npy`, which is how those of type `element` travel. Unless it `is_array`, it must be of rank 0.
    pub(crate) fn new(element: ElementType, npy: &Npy, is_array: bool) -> io::Result<Self> {
        let mut bits = npy.bits().map(|bits| match element {
            ElementType::Bool => u64::from(bits != 0),
            ElementType::BF16 => element.format().encode(f32::from_bits(bits as u32).into()),
            _ => bits,
        });
        if !is_array {
            return Ok(Self::Scalar(Scalar::from_bits(element, bits.next().expect("rank 0 has one element"))));
        }
        let size = element.bytes();
        let mut bytes = pages(npy.shape.iter().product::<usize>() * size)?;
        bytes
            .chunks_exact_mut(size)
            .zip(bits)
            .for_each(|(bytes, bits)| bytes.copy_from_slice(&bits.to_le_bytes()[..size]));
        Ok(Self::Array(element, bytes, npy.shape.clone()))
    }

    pub(crate) fn copy(&self) -> io::Result<Self> {
        Ok(match self {
            Self::Scalar(scalar) => Self::Scalar(*scalar),
            Self::Array(element, bytes, shape) => {
                let mut copy = pages(bytes.len())?;
                copy.copy_from_slice(bytes);
                Self::Array(*element, copy, shape.clone())
            }
        })
    }

    pub(crate) fn arg(&mut self) -> Result<Arg<'_>, Trap> {
        let (element, bytes, shape) = match self {
            Self::Scalar(scalar) => return Ok((*scalar).into()),
            Self::Array(element, bytes, shape) => (*element, &mut bytes[..], shape),
        };
        // Integers of either sign and floats of 16 bits pass as their bits.
        let flat = match (element, element.bytes()) {
            (ElementType::Bool, _) => Arg::from(cast_slice_mut::<_, bool>(bytes)),
            (ElementType::F32, _) => Arg::from(cast_slice_mut::<_, f32>(bytes)),
            (ElementType::F64, _) => Arg::from(cast_slice_mut::<_, f64>(bytes)),
            (_, 1) => Arg::from(bytes),
            (_, 2) => Arg::from(cast_slice_mut::<_, u16>(bytes)),
            (_, 4) => Arg::from(cast_slice_mut::<_, u32>(bytes)),
            _ => Arg::from(cast_slice_mut::<_, u64>(bytes)),
        };
        flat.shaped(shape)
    }
}
