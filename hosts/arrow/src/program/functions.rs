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
            // DataFusion truncates -0 to 0.
            Unary { name: "trunc", emit: |x| (x + 0.0).trunc(), library: None },
            // Near -1, the formula of Rust's library loses digits that ours would keep.
            Unary {
                name: "atanh",
                emit: |x| (x * 2.0 / (1.0 - x)).ln_1p() * 0.5,
                library: Some(Library { single: f32::atanh, double: f64::atanh }),
            },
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
    sqrt floor ceil round;
    cbrt exp ln log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh
}
