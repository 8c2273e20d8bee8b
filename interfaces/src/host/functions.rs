//! The Rust functions that a program may call.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tightloop_ir::dialect::func::Func;
use tightloop_ir::{Diagnostic, Module, Type};

use super::{Element, ElementType, Trap, TrapKind, UntypedView, View, ViewMut};

/// Where printed text goes.
pub(super) type Output = Arc<dyn Fn(&str) + Send + Sync>;

/// The functions that a program may declare and call. It can call no others.
///
/// ```
/// # use tightloop_interfaces::{HostFunctions, View};
/// let functions = HostFunctions::new()
///     .with("gamma", |x: f64| x.powf(2.2))
///     .with("total", |values: View<'_, f32>| values.iter().sum::<f32>());
/// ```
#[derive(Clone, Default)]
pub struct HostFunctions {
    functions: BTreeMap<String, Arc<HostFunction>>,
    pub(super) output: Option<Output>,
}

impl HostFunctions {
    /// No functions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds or replaces a function. It takes up to eight [`Element`]s, [`View`]s and [`ViewMut`]s, and returns nothing,
    /// an [`Element`], or a `Result` of either. An `Err` or a panic ends the call with a [`Trap`].
    #[must_use]
    pub fn with<Params, F: HostFn<Params>>(mut self, name: &str, function: F) -> Self {
        let (params, result) = F::signature();
        let body = Box::new(move |values: &[HostValue<'_>]| function.invoke(values));
        self.functions.insert(name.into(), Arc::new(HostFunction { name: name.into(), params, result, body }));
        self
    }

    /// The function that the declaration `func` stands for, if there is one and its signature fits.
    #[doc(hidden)]
    pub fn resolve(&self, module: &Module, func: Func) -> Result<Arc<HostFunction>, Diagnostic> {
        let (name, signature) = (func.name(module), func.signature(module));
        let shown = name.escape_debug();
        let Some(function) = self.functions.get(name) else {
            return Err(module.invalid(func.op(), format!("declares @{shown}, which the host does not provide")));
        };
        let holds = |ty: Type, host| ElementType::of(module, ty).is_some_and(|declared| declared.accepts(host));
        let takes = |(&ty, &param): (&Type, &ParamKind)| match param {
            ParamKind::Scalar(host) => holds(ty, host),
            ParamKind::View(host) => {
                (module.is_memref(ty) || module.is_tensor(ty)) && holds(module.element_type(ty), host)
            }
            ParamKind::ViewMut(host) => module.is_memref(ty) && holds(module.element_type(ty), host),
        };
        let returns = match (&signature.results[..], function.result) {
            (&[ty], Some(host)) => holds(ty, host),
            (declared, host) => declared.is_empty() && host.is_none(),
        };
        let inputs = &signature.inputs;
        if !returns || inputs.len() != function.params.len() || !inputs.iter().zip(&function.params).all(takes) {
            return Err(
                module.invalid(func.op(), format!("declares @{shown} with a type other than the host's, {function}"))
            );
        }
        Ok(function.clone())
    }
}

impl fmt::Debug for HostFunctions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.functions.keys()).finish()
    }
}

/// One of [`HostFunctions`].
pub struct HostFunction {
    name: String,
    params: Vec<ParamKind>,
    result: Option<ElementType>,
    body: Box<Body>,
}

type Body = dyn Fn(&[HostValue<'_>]) -> Result<u64, String> + Send + Sync;

/// What a host function takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamKind {
    /// A scalar.
    Scalar(ElementType),
    /// An array that it only reads.
    View(ElementType),
    /// An array that it may write.
    ViewMut(ElementType),
}

/// What an engine passes to a host function.
#[derive(Clone, Copy)]
pub enum HostValue<'a> {
    /// The bits of a scalar.
    Scalar(u64),
    /// An array.
    View(UntypedView<'a>),
}

impl HostFunction {
    /// What it takes.
    pub fn params(&self) -> &[ParamKind] {
        &self.params
    }

    /// Calls it and gives the bits of its result, or zero. Never unwinds.
    pub fn call(&self, values: &[HostValue<'_>]) -> Result<u64, Trap> {
        let failure = match catch_unwind(AssertUnwindSafe(|| (self.body)(values))) {
            Ok(Ok(bits)) => return Ok(bits),
            Ok(Err(error)) => format!("failed: {error}"),
            Err(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
                format!("panicked: {}", text.unwrap_or("no message"))
            }
        };
        Err(Trap::new(TrapKind::Host, format!("the host function @{} {failure}", self.name.escape_debug())))
    }
}

impl fmt::Display for HostFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |param: &ParamKind| match param {
            ParamKind::Scalar(ty) => ty.to_string(),
            ParamKind::View(ty) | ParamKind::ViewMut(ty) => format!("memref<*x{ty}>"),
        };
        let params: Vec<_> = self.params.iter().map(show).collect();
        write!(f, "({}) -> {}", params.join(", "), self.result.map_or("()".into(), |ty| ty.to_string()))
    }
}

/// A closure that [`HostFunctions::with`] takes. `Params` is the tuple of its parameter types.
pub trait HostFn<Params>: sealed::Function<Params> {}

impl<Params, F: sealed::Function<Params>> HostFn<Params> for F {}

mod sealed {
    use super::{ElementType, HostValue, ParamKind};

    pub trait Function<Params>: Send + Sync + 'static {
        fn signature() -> (Vec<ParamKind>, Option<ElementType>);
        fn invoke(&self, values: &[HostValue<'_>]) -> Result<u64, String>;
    }

    pub trait Param {
        /// `Self`, borrowing for the length of one call.
        type Lent<'a>;
        const KIND: ParamKind;
        fn from_value(value: HostValue<'_>) -> Option<Self::Lent<'_>>;
    }

    pub trait Returned {
        const TYPE: Option<ElementType>;
        fn into_result(self) -> Result<u64, String>;
    }
}

use sealed::{Function, Param, Returned};

impl<T: Element> Param for T {
    type Lent<'a> = T;
    const KIND: ParamKind = ParamKind::Scalar(T::TYPE);

    fn from_value(value: HostValue<'_>) -> Option<T> {
        if let HostValue::Scalar(bits) = value { Some(T::from_raw_bits(bits)) } else { None }
    }
}

impl<T: Element> Param for View<'_, T> {
    type Lent<'a> = View<'a, T>;
    const KIND: ParamKind = ParamKind::View(T::TYPE);

    fn from_value(value: HostValue<'_>) -> Option<View<'_, T>> {
        if let HostValue::View(view) = value { Some(View(view, PhantomData)) } else { None }
    }
}

impl<T: Element> Param for ViewMut<'_, T> {
    type Lent<'a> = ViewMut<'a, T>;
    const KIND: ParamKind = ParamKind::ViewMut(T::TYPE);

    fn from_value(value: HostValue<'_>) -> Option<ViewMut<'_, T>> {
        View::from_value(value).map(ViewMut)
    }
}

impl Returned for () {
    const TYPE: Option<ElementType> = None;

    fn into_result(self) -> Result<u64, String> {
        Ok(0)
    }
}

impl<T: Element> Returned for T {
    const TYPE: Option<ElementType> = Some(<T as Element>::TYPE);

    fn into_result(self) -> Result<u64, String> {
        Ok(self.into_raw_bits())
    }
}

impl<T: Returned, E: fmt::Display> Returned for Result<T, E> {
    const TYPE: Option<ElementType> = T::TYPE;

    fn into_result(self) -> Result<u64, String> {
        self.map_err(|error| error.to_string())?.into_result()
    }
}

macro_rules! host_fns {
    ($(($($param:ident $value:ident),*))*) => {$(
        // The first `Fn` lets the compiler infer the parameters; the second keeps the closure from keeping a view.
        impl<Closure, R: Returned, $($param: Param),*> Function<($($param,)*)> for Closure
        where
            Closure: Fn($($param),*) -> R + for<'a> Fn($($param::Lent<'a>),*) -> R + Send + Sync + 'static,
        {
            fn signature() -> (Vec<ParamKind>, Option<ElementType>) {
                (vec![$($param::KIND),*], R::TYPE)
            }

            fn invoke(&self, values: &[HostValue<'_>]) -> Result<u64, String> {
                fn call<R, $($param),*>(function: impl Fn($($param),*) -> R, ($($value,)*): ($($param,)*)) -> R {
                    function($($value),*)
                }
                const MISMATCH: &str = "the arguments do not fit its parameters";
                let &[$($value),*] = values else { return Err(MISMATCH.into()) };
                call(self, ($($param::from_value($value).ok_or(MISMATCH)?,)*)).into_result()
            }
        }
    )*};
}

host_fns! {
    () (A a) (A a, B b) (A a, B b, C c) (A a, B b, C c, D d) (A a, B b, C c, D d, E e) (A a, B b, C c, D d, E e, F f)
    (A a, B b, C c, D d, E e, F f, G g) (A a, B b, C c, D d, E e, F f, G g, H h)
}
