//! `--convert-math-to-funcs`: replaces integer powers, float powers with an integer exponent and, on request, counts of
//! leading zeros by calls of functions that it adds to the module.
//!
//! ```mlir
//! %p = math.ipowi %b, %e : i32      %p = func.call @__mlir_math_ipowi_i32(%b, %e) : (i32, i32) -> i32
//! ```
//!
//! There is one function for each op and scalar type. Vectors go element by element.

mod helpers;

use hashbrown::HashMap;
use tightloop_ir::dialect::func::{self, Func};
use tightloop_ir::dialect::{Mixed, math, vector};
use tightloop_ir::{AttrKind, Diagnostic, Module, NewOp, Op, OpKind, Rewriter, SymbolTable, Type, Value};

use crate::{Pass, PassContext};

/// A vector becomes a call for each lane, so a short text could otherwise ask for any amount of code.
const MOST_LANES: usize = 1 << 16;

const LINKAGE: &str = "llvm.linkage";
const LINK_ONCE: &str = "#llvm.linkage<linkonce_odr>";

/// `--convert-math-to-funcs`
#[derive(Clone, Copy, Debug, Default)]
pub struct MathToFuncs {
    converts_ctlz: bool,
    least_exponent_width: u32,
}

impl MathToFuncs {
    /// The pass, which converts every `math.ipowi` and `math.fpowi`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Converts `math.ctlz` too.
    #[must_use]
    pub fn convert_ctlz(self, on: bool) -> Self {
        Self { converts_ctlz: on, ..self }
    }

    /// Leaves each `math.fpowi` whose exponent has fewer bits than this.
    #[must_use]
    pub fn min_width_of_fpowi_exponent(self, bits: u32) -> Self {
        Self { least_exponent_width: bits, ..self }
    }

    fn obstacle(self, module: &Module, op: Op) -> Option<&'static str> {
        let (kind, ty) = (module.kind(op), module.ty(module.result(op)));
        let widths = module.operands(op).iter().map(|&operand| module.width(module.element_type(module.ty(operand))));
        Some(match (widths.collect::<Option<Vec<u32>>>()?.as_slice(), module.as_vector(ty)) {
            _ if kind == math::CTLZ && !self.converts_ctlz => "the option 'convert-ctlz' is off",
            (&[_, exponent], _) if kind == math::FPOWI && exponent < self.least_exponent_width => {
                "its exponent is narrower than 'min-width-of-fpowi-exponent'"
            }
            ([.., 0], _) => "its integers have no bits",
            _ if module.is_tensor(ty) => "it works on tensors; bufferize first",
            (_, Some(lanes)) if !lanes.scalable.is_empty() => "the length of its vectors is not known",
            (_, Some(lanes)) if lanes.lanes() > MOST_LANES => "its vectors have too many lanes to make a call for each",
            _ => return None,
        })
    }
}

impl Pass for MathToFuncs {
    fn name(&self) -> &str {
        "convert-math-to-funcs"
    }

    fn run(&self, cx: &mut PassContext<'_>) -> Result<(), Diagnostic> {
        let ops = cx.walk(cx.root()).filter(|&op| matches!(cx.kind(op), math::IPOWI | math::FPOWI | math::CTLZ));
        let mut scopes = HashMap::new();
        for op in ops.collect::<Vec<_>>() {
            if let Some(reason) = self.obstacle(cx, op) {
                let message = format!("'{}' is not converted: {reason}", cx.name(op));
                cx.remark(op, message);
                continue;
            }
            let scope = cx.symbol_scope(op);
            let helpers = scopes.entry(scope).or_insert_with(|| Helpers::new(cx, scope));
            let helper = helpers.name_for(cx, op);
            replace_by_calls(cx, op, &helper);
        }
        Ok(())
    }
}

/// The functions that the pass has added to one `builtin.module`.
struct Helpers {
    scope: Op,
    symbols: SymbolTable,
    names: HashMap<(OpKind, Vec<Type>), String>,
}

impl Helpers {
    fn new(module: &Module, scope: Op) -> Self {
        Self { scope, symbols: SymbolTable::new(module, scope), names: HashMap::new() }
    }

    /// The function that does for one element what `op` does.
    fn name_for(&mut self, rewriter: &mut Rewriter<'_>, op: Op) -> String {
        let kind = rewriter.kind(op);
        let inputs: Vec<Type> =
            rewriter.operands(op).iter().map(|&it| rewriter.element_type(rewriter.ty(it))).collect();
        let define = |(_, inputs): &(OpKind, Vec<Type>)| {
            let mut name = format!("__mlir_{}", rewriter.name(op).replace('.', "_"));
            for &ty in &inputs[..if kind == math::FPOWI { 2 } else { 1 }] {
                name += &format!("_{}", rewriter.display_type(ty));
            }
            let linkage = rewriter.intern_attr(AttrKind::Opaque(LINK_ONCE.into(), None));
            // By that linkage, a function of this name that an earlier run has added is the same function.
            let ty = rewriter.function_type(inputs, &inputs[..1]);
            let earlier = self.symbols.get(&name).and_then(|op| Func::new(rewriter, op));
            if earlier.is_some_and(|it| {
                rewriter.attribute(it.op(), LINKAGE) == Some(linkage)
                    && it.ty(rewriter) == ty
                    && it.entry(rewriter).is_some()
            }) {
                return name;
            }
            let name = self.symbols.unused_name(&name);
            rewriter.before(op);
            rewriter.at_end(rewriter.body(self.scope, 0));
            let func = Func::create(rewriter, &name, inputs, &inputs[..1]);
            func.set_private(rewriter);
            rewriter.set_attribute(func.op(), LINKAGE, linkage);
            self.symbols.insert(rewriter, func.op());
            helpers::fill(rewriter, func, kind);
            name
        };
        self.names.entry((kind, inputs)).or_insert_with_key(define).clone()
    }
}

fn replace_by_calls(rewriter: &mut Rewriter<'_>, op: Op, helper: &str) {
    let (operands, ty) = (rewriter.operands(op).to_vec(), rewriter.ty(rewriter.result(op)));
    let element = rewriter.element_type(ty);
    let call = |rewriter: &mut Rewriter<'_>, arguments: &[Value]| {
        let call = func::call(rewriter, helper, arguments, &[element]);
        rewriter.result(call)
    };
    rewriter.before(op);
    let result = match rewriter.as_vector(ty).cloned() {
        None => call(rewriter, &operands),
        Some(vector) => {
            let of_lane = |mut lane: i64| {
                let mut position = vec![Mixed::Constant(0); vector.shape.len()];
                for (index, &size) in position.iter_mut().zip(&vector.shape).rev() {
                    (*index, lane) = ((lane % size).into(), lane / size);
                }
                let arguments: Vec<Value> =
                    operands.iter().map(|&it| vector::extract(rewriter, it, &position)).collect();
                call(rewriter, &arguments)
            };
            let lanes: Vec<Value> = (0..vector.lanes() as i64).map(of_lane).collect();
            rewriter.create_value(NewOp::new(vector::FROM_ELEMENTS).operands(&lanes), ty)
        }
    };
    rewriter.replace(op, &[result]);
}
