//! The functions of floats, each with the function of Rust's that DataFusion calls for it.

use tightloop::Expr;

/// A function from a float to a float of the same type.
pub(crate) struct Unary {
    pub(crate) name: &'static str,
    pub(crate) emit: for<'k> fn(Expr<'k>) -> Expr<'k>,
    /// The library's own, for a function that is more than an instruction.
    pub(crate) library: Option<Library>,
}

#[derive(Clone, Copy)]
pub(crate) struct Library {
    pub(crate) single: fn(f32) -> f32,
    pub(crate) double: fn(f64) -> f64,
}

macro_rules! unary {
    ($($instruction:ident)*; $($function:ident)*) => {
        pub(crate) const UNARY: &[Unary] = &[
            $(Unary { name: stringify!($instruction), emit: |x| x.$instruction(), library: None },)*
            $(Unary {
                name: stringify!($function),
                emit: |x| x.$function(),
                library: Some(Library { single: f32::$function, double: f64::$function }),
            },)*
        ];
    };
}

unary! {
    sqrt floor ceil trunc round;
    cbrt exp ln log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
}
