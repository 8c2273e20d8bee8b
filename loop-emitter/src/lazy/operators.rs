//! Rust's operators on lazy arrays. On integers they do as Rust's do on integers of that sign, but wrap.

use std::ops;

use tightloop_ir::Expr;

use super::{Elements, Lazy, Origin};

macro_rules! binary {
    ($($trait:ident $name:ident [$float:ident, $signed:ident, $unsigned:ident] $(then $note:ident)?;)*) => {$(
        impl<'k, T: Elements<'k>> ops::$trait<T> for Lazy<'k> {
            type Output = Self;

            #[track_caller]
            fn $name(self, rhs: T) -> Self {
                self.combine(rhs, self.class().pick([Expr::$float, Expr::$signed, Expr::$unsigned]))$(.$note(self, rhs))?
            }
        }

        binary!(@left $trait $name [$float, $signed, $unsigned]: Expr<'k>, i64, f64);
    )*};
    (@left $trait:ident $name:ident [$float:ident, $signed:ident, $unsigned:ident]: $($number:ty),*) => {$(
        impl<'k> ops::$trait<Lazy<'k>> for $number {
            type Output = Lazy<'k>;

            #[track_caller]
            fn $name(self, rhs: Lazy<'k>) -> Lazy<'k> {
                let (b, operator) = (rhs.builder(), rhs.class().pick([Expr::$float, Expr::$signed, Expr::$unsigned]));
                b.on_behalf_of_caller(|| rhs.map(|rhs| operator(b.constant(rhs.ty(), self), rhs)))
            }
        }
    )*};
}

binary! {
    Add add [add, add, add];
    Sub sub [sub, sub, sub];
    Mul mul [mul, mul, mul] then note_outer_product;
    Div div [div, sdiv, udiv];
    Rem rem [rem, srem, urem];
    BitAnd bitand [bitand, bitand, bitand];
    BitOr bitor [bitor, bitor, bitor];
    BitXor bitxor [bitxor, bitxor, bitxor];
    Shl shl [shl, shl, shl];
    Shr shr [ashr, ashr, lshr];
}

impl<'k> Lazy<'k> {
    fn note_outer_product(self, lhs: Self, rhs: impl Elements<'k>) -> Self {
        let wide_dims = |array: Self| array.shape().extents().iter().filter(|it| it.as_static() != Some(1)).count();
        let is_stretched = |factor: Self| (2..wide_dims(self)).contains(&wide_dims(factor));
        if is_stretched(lhs) && rhs.array().is_some_and(is_stretched) {
            self.kernel.nodes.borrow_mut()[self.node].origin = Origin::OuterProduct;
        }
        self
    }
}

macro_rules! unary {
    ($($trait:ident $name:ident)*) => {$(
        impl ops::$trait for Lazy<'_> {
            type Output = Self;

            #[track_caller]
            fn $name(self) -> Self {
                self.builder().on_behalf_of_caller(|| self.map(ops::$trait::$name))
            }
        }
    )*};
}

unary!(Neg neg Not not);
