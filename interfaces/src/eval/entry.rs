//! Calls from the host: its arguments are copied in, and they and the results are copied out.

use tightloop_ir::dialect::func::Func;
use tightloop_ir::{SymbolTable, Type};

use super::array::Array;
use super::datum::{Contents, Datum, Word};
use super::execution::{Data, Execution};
use super::memory::Owner;
use crate::host::{self, ArgParts, Axis, Declaration, Elements, Prototype};
use crate::{Arg, ElementType, OwnedArray, Scalar, Trap, TrapKind};

/// A function that the host has named.
struct Callee {
    function: Func,
    prototype: Prototype,
}

impl Execution<'_> {
    /// Takes every parameter from `args`, and gives scalars.
    pub(super) fn call_from_host(&mut self, name: &str, args: &mut [Arg<'_>]) -> Result<Vec<Scalar>, Trap> {
        let (module, callee) = (self.module, self.callee(name)?);
        let mut call = || {
            let scalar_type = |&ty| ElementType::of(module, ty).ok_or_else(|| self.unsupported_type(ty));
            let results = &callee.function.signature(module).results;
            let result_types = results.iter().map(scalar_type).collect::<Result<Vec<_>, _>>()?;
            let positions: Vec<_> = (0..callee.prototype.params.len()).collect();
            let arguments = self.import_all(&callee, &positions, args)?;
            callee.prototype.check_sizes(true, |axis| size(&arguments, axis))?;
            let results = self.call_and_export(callee.function, &arguments, &positions, args)?;
            let scalar = |(datum, ty): (&Datum, _)| Ok(Scalar::from_bits(ty, self.defined(datum.word()?)?));
            results.iter().zip(result_types).map(scalar).collect::<Result<_, Trap>>()
        };
        call().map_err(|trap| trap.at_op(module, callee.function.op()))
    }

    /// Takes the inputs from `args`, and gives the outputs and the results.
    pub(super) fn run_from_host(&mut self, name: &str, args: &mut [Arg<'_>]) -> Result<Vec<OwnedArray>, Trap> {
        let (module, callee) = (self.module, self.callee(name)?);
        self.run_callee(&callee, args).map_err(|trap| trap.at_op(module, callee.function.op()))
    }

    fn run_callee(&mut self, callee: &Callee, args: &mut [Arg<'_>]) -> Result<Vec<OwnedArray>, Trap> {
        let (signature, prototype) = (callee.function.signature(self.module), &callee.prototype);
        let outputs = prototype.outputs().map(|position| (signature.inputs[position], &prototype.params[position]));
        let given: Vec<_> = outputs.chain(signature.results.iter().copied().zip(&prototype.results)).collect();
        given.iter().try_for_each(|&(ty, _)| self.host_element(ty).map(drop))?;

        let inputs: Vec<_> = prototype.inputs().collect();
        let mut arguments = self.import_all(callee, &inputs, args)?;
        prototype.check_sizes(false, |axis| size(&arguments, axis))?;
        let mut computed = Vec::new();
        if let Some(shapes) = prototype.shapes {
            let flow = self.call(None, shapes, inputs.iter().map(|&position| arguments[position].clone()).collect())?;
            for datum in self.run(flow)? {
                computed.push(self.defined(datum.word()?)? as i64);
            }
        }
        let shapes = prototype.output_shapes(|axis| size(&arguments, axis), &computed);
        for (position, shape) in prototype.outputs().zip(shapes) {
            let ty = signature.inputs[position];
            Prototype::dense_bytes(&shape, self.host_element(ty)?.bytes(), || prototype.label(position))?;
            let item = self.item(self.module.element_type(ty))?;
            let array = Array::new(&mut self.memory, item, shape, Owner::Output)?;
            self.check_type(&array, ty).map_err(|trap| misfit_of(prototype, position, &trap))?;
            arguments[position] = array.into();
        }
        prototype.check_sizes(true, |axis| size(&arguments, axis))?;

        let results = self.call_and_export(callee.function, &arguments, &inputs, args)?;
        let data = prototype.outputs().map(|position| &arguments[position]).chain(&results);
        data.zip(given).map(|(datum, (ty, declaration))| self.owned_array(datum, ty, declaration)).collect()
    }

    fn callee(&self, name: &str) -> Result<Callee, Trap> {
        let (module, symbols) = (self.module, SymbolTable::new(self.module, self.module.root()));
        let function = symbols.get(name).and_then(|op| Func::new(module, op)).filter(|it| it.entry(module).is_some());
        let undefined = || misfit(format!("the module defines no function @{}", name.escape_debug()));
        let function = function.ok_or_else(undefined)?;
        let prototype = Prototype::new(module, &symbols, function).map_err(|problem| Trap::unsupported(&problem))?;
        Ok(Callee { function, prototype })
    }

    /// A value for each parameter. Those at `positions` come from `args`, and the others are absent.
    fn import_all(&mut self, callee: &Callee, positions: &[usize], args: &mut [Arg<'_>]) -> Result<Data, Trap> {
        if args.len() != positions.len() {
            let name = callee.function.name(self.module).escape_debug();
            return Err(misfit(format!("@{name} takes {} arguments, found {}", positions.len(), args.len())));
        }
        let types = &callee.function.signature(self.module).inputs;
        let mut arguments = Data::from_elem(Datum::default(), types.len());
        for (arg, &position) in args.iter_mut().zip(positions) {
            let imported = self.import(arg, types[position]);
            arguments[position] = imported.map_err(|trap| misfit_of(&callee.prototype, position, &trap))?;
        }
        Ok(arguments)
    }

    /// What the function has written reaches `args` even if it faults.
    fn call_and_export(
        &mut self,
        function: Func,
        arguments: &Data,
        positions: &[usize],
        args: &mut [Arg<'_>],
    ) -> Result<Vec<Datum>, Trap> {
        let results = self.call(None, function, arguments.clone()).and_then(|flow| self.run(flow));
        let exported = args.iter_mut().zip(positions).try_for_each(|(arg, &at)| self.export(arg, &arguments[at]));
        results.and_then(|results| exported.map(|()| results))
    }

    fn import(&mut self, arg: &mut Arg<'_>, ty: Type) -> Result<Datum, Trap> {
        let (module, words) = (self.module, arg.read());
        let item = self.item(module.element_type(ty))?;
        let takes = |given| ElementType::of(module, module.element_type(ty)).is_some_and(|it| it.accepts(given));
        let expected = |found| misfit(format!("expected {}, found {found}", module.display_type(ty)));
        match (arg.parts(), module.is_memref(ty) || module.is_tensor(ty)) {
            (ArgParts::Scalar(scalar), false) if module.shape(ty).is_none() && takes(scalar.ty()) => {
                Ok(Word::new(item.format.wrap(scalar.bits())).into())
            }
            (ArgParts::Buffer(host::Buffer { element, length, writable, offset, shape, strides, .. }), true)
                if takes(element) =>
            {
                let whole = Array::new(&mut self.memory, item, [length as i64][..].into(), Owner::Host)?;
                whole.fill(words.iter().copied().map(Word::new))?;
                whole.buffer.is_constant.set(!writable);
                let view = whole.view(offset, shape.into(), strides.into())?;
                let array = if module.is_tensor(ty) { view.duplicate(&mut self.memory)? } else { view };
                self.check_type(&array, ty)?;
                Ok(array.into())
            }
            (ArgParts::Scalar(scalar), _) => Err(expected(format!("a scalar {}", scalar.ty()))),
            (ArgParts::Buffer(buffer), _) => Err(expected(format!("an array of {}", buffer.element))),
        }
    }

    /// Copies a memref back to the slice that it came from.
    fn export(&self, arg: &mut Arg<'_>, datum: &Datum) -> Result<(), Trap> {
        match &datum.0 {
            Contents::Array(array) if array.buffer.is_the_hosts() => {
                arg.write(|position| self.defined(array.load_word(position as i64, 0)?))
            }
            _ => Ok(()),
        }
    }

    /// How the host holds a scalar of type `ty`, or the elements of such an array.
    fn host_element(&self, ty: Type) -> Result<ElementType, Trap> {
        let is_array = self.module.is_memref(ty) || self.module.is_tensor(ty);
        let element = ElementType::of(self.module, if is_array { self.module.element_type(ty) } else { ty });
        element.ok_or_else(|| self.unsupported_type(ty))
    }

    fn owned_array(&mut self, datum: &Datum, ty: Type, declaration: &Declaration) -> Result<OwnedArray, Trap> {
        let element = self.host_element(ty)?;
        let Contents::Array(array) = &datum.0 else {
            let elements = Elements::collect(element, [self.defined(datum.word()?)].into_iter())?;
            return Ok(OwnedArray::new(element, declaration.is_unsigned, None, elements));
        };
        let bytes = Prototype::dense_bytes(&array.shape, element.bytes(), || "a result".into())?;
        // A view may have far more elements than its buffer, so the limit has to allow for the copy.
        if bytes > array.buffer.length {
            self.memory.allocate(bytes, Owner::Values)?;
        }
        let bits = array.positions().map(|position| self.defined(array.load_word(position, 0)?));
        Ok(OwnedArray::new(element, declaration.is_unsigned, Some(&array.shape), Elements::collect(element, bits)?))
    }
}

fn size(arguments: &[Datum], axis: Axis) -> i64 {
    arguments[axis.param].array().expect("a parameter with dimensions is an array").shape[axis.dimension]
}

fn misfit(message: String) -> Trap {
    Trap::new(TrapKind::Argument, message)
}

fn misfit_of(prototype: &Prototype, position: usize, cause: &Trap) -> Trap {
    misfit(format!("{}: {}", prototype.label(position), cause.message()))
}
