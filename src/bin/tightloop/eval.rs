//! `tightloop eval`.

use std::num::NonZero;
use std::path::Path;
use std::thread;

use tightloop::formula::{DType, Formula, Operand, Order, Target};
use tightloop::{Arg, Diagnostic, Jit};

use crate::args::Eval;
use crate::inputs::Input;
use crate::npy::{self, Npy, Number};
use crate::report::{self, Status};
use crate::run::{fault, text_of};
use crate::save;
use crate::source::Source;

/// The value of a variable, row-major.
struct Variable {
    dtype: DType,
    shape: Vec<usize>,
    strides: Vec<isize>,
    input: Input,
}

pub(crate) fn eval(options: &Eval) -> Result<(), Status> {
    let source = Source { name: "<formula>".into(), text: options.formula.clone() };
    let reject = |problem: Diagnostic| source.reject(&problem);
    let formula = Formula::parse(&source.text).map_err(|error| reject(error.into()))?;
    let mut variables = Vec::new();
    for (position, name) in formula.variables().enumerate() {
        let mut files = options.input.iter().filter(|input| input.0 == name);
        variables.push(match (files.next(), files.next()) {
            (Some((_, file)), None) => Variable::load(name, file)?,
            (Some(_), Some(_)) => return Err(report::plain(&format!("expected one --input for `{name}`, found more"))),
            (None, _) => {
                let undefined = formula.undefined(position, options.input.iter().map(|input| &*input.0));
                return Err(reject(Diagnostic::from(undefined).with_note(format!("pass --input {name}=FILE.npy"))));
            }
        });
    }
    let operands = Vec::from_iter(variables.iter().map(|it| Operand::array(it.dtype, &it.shape, &it.strides)));
    let module =
        formula.bind(&operands, Target::New(Order::RowMajor)).and_then(|it| formula.build_program(it.program()));
    let jit = Jit::builder().threads(thread::available_parallelism().map_or(1, NonZero::get)).build();
    let kernel = module.map_err(Diagnostic::from).and_then(|module| jit.compile(module)).map_err(reject)?;
    let arguments: Result<Vec<Arg<'_>>, _> = variables.iter_mut().map(|variable| variable.input.arg()).collect();
    let results = arguments.and_then(|mut all| kernel.run_dyn(&mut all)).map_err(|trap| fault(&source, &trap))?;
    if options.output.is_none() {
        report::output(&text_of(&results[0]));
    }
    save::all(options.output.as_slice(), |_, file| npy::write(&results[0], file))
}

impl Variable {
    fn load(name: &str, file: &Path) -> Result<Self, Status> {
        let refuse = |why: String| report::plain(&format!("cannot read {} for `{name}`: {why}", file.display()));
        let npy = Npy::read(file).map_err(|error| refuse(error.to_string()))?;
        let dtype = DType::all().find(|dtype| npy.number == Number::of(dtype.element_type(), dtype.is_unsigned()));
        let unsupported = || format!("expected booleans, integers or floats of up to 64 bits, found {}", npy.number);
        let dtype = dtype.ok_or_else(|| refuse(unsupported()))?;
        let input =
            Input::new(dtype.element_type(), &npy, !npy.shape.is_empty()).map_err(|error| refuse(error.to_string()))?;
        let stride =
            |dim: usize| npy.shape[dim + 1..].iter().fold(1, |all: isize, &it| all.saturating_mul(it as isize));
        Ok(Variable { dtype, strides: (0..npy.shape.len()).map(stride).collect(), shape: npy.shape.clone(), input })
    }
}
