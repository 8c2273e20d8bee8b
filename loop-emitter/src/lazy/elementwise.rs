//! Math, comparisons and conversions, element by element.

use tightloop_ir::{Expr, Operand, Type};

use super::Lazy;
use crate::Index;

/// What can stand beside an array in an element-wise operation: another, which is broadcast, an [`Expr`], or a Rust
/// number, which takes the array's type.
pub trait Elements<'k>: Sealed<'k> {}

impl<'k, T: Sealed<'k>> Elements<'k> for T {}

/// Seals [`Elements`].
pub trait Sealed<'k>: Copy {
    #[doc(hidden)]
    type Element: Operand<'k>;

    #[doc(hidden)]
    fn array(self) -> Option<Lazy<'k>>;

    #[doc(hidden)]
    fn broadcast_to(self, index: &Index<'k>) -> Self::Element;
}

impl<'k, T: Operand<'k>> Sealed<'k> for T {
    type Element = T;

    fn array(self) -> Option<Lazy<'k>> {
        None
    }

    fn broadcast_to(self, _: &Index<'k>) -> T {
        self
    }
}

impl<'k> Sealed<'k> for Lazy<'k> {
    type Element = Expr<'k>;

    fn array(self) -> Option<Self> {
        Some(self)
    }

    fn broadcast_to(self, index: &Index<'k>) -> Expr<'k> {
        self.at_trailing(index)
    }
}

/// The kinds of element that differ in how they are ordered and divided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Float,
    Signed,
    Unsigned,
}

impl Class {
    pub(super) fn smaller<'k>(self, x: Expr<'k>, y: impl Operand<'k>) -> Expr<'k> {
        self.pick([Expr::min, Expr::smin, Expr::umin])(x, y)
    }

    pub(super) fn larger<'k>(self, x: Expr<'k>, y: impl Operand<'k>) -> Expr<'k> {
        self.pick([Expr::max, Expr::smax, Expr::umax])(x, y)
    }

    /// The choice for floats, for signed integers or for unsigned ones.
    pub(super) fn pick<'k, T>(self, choices: [fn(Expr<'k>, T) -> Expr<'k>; 3]) -> fn(Expr<'k>, T) -> Expr<'k> {
        choices[self as usize]
    }
}

impl<'k> Lazy<'k> {
    /// Each element as a `ty`, as Rust's `as` makes it: a float saturates, and an integer wraps. As in NumPy, whatever
    /// is not zero becomes `true`.
    #[track_caller]
    pub fn cast(self, ty: Type) -> Self {
        if ty == self.element_type() {
            return self;
        }
        let convert = |element| match ty {
            Type::I1 => Expr::ne(element, 0),
            _ => self.convert(element, ty),
        };
        self.builder()
            .on_behalf_of_caller(|| self.kernel.map(self.shape(), |index| convert(self.within(index))))
            .typed(ty)
    }

    /// [`Self::cast`], where an integer that does not fit becomes the nearest that does.
    #[track_caller]
    pub fn saturate(self, ty: Type) -> Self {
        let b = self.builder();
        let width = b.rewrite(|module| module.width(ty).filter(|_| module.as_float(ty).is_none()));
        let Some(width @ 2..=64) = width.filter(|_| !self.is_float()) else { return self.cast(ty) };
        let [(own_least, own_most), (least, most)] = [self.limits(), limits(width, ty.is_unsigned())];
        b.on_behalf_of_caller(|| {
            let low = if own_least < least { self.maximum(least as i64) } else { self };
            if own_most > most { low.minimum(most as u64) } else { low }.cast(ty)
        })
    }

    /// The same bits as elements of type `ty`, which is as wide.
    #[track_caller]
    pub fn reinterpret(self, ty: Type) -> Self {
        if ty == self.element_type() {
            return self;
        }
        let is_alike = ty.signless() == self.element_type().signless();
        let convert = |element: Expr<'k>| if is_alike { element } else { element.bitcast(ty) };
        self.builder()
            .on_behalf_of_caller(|| self.kernel.map(self.shape(), |index| convert(self.within(index))))
            .typed(ty)
    }

    /// NumPy's `where`: `yes` where these booleans hold, else `no`. Both are computed.
    #[track_caller]
    pub fn select(self, yes: impl Elements<'k>, no: impl Elements<'k>) -> Self {
        let choices = Vec::from_iter(yes.array().into_iter().chain(no.array()));
        self.builder().on_behalf_of_caller(|| {
            choices.iter().for_each(|&choice| choices[0].require_sign_of(choice));
            let selected = self.kernel.map(self.kernel.common_shape(&[&[self], &choices[..]].concat()), |index| {
                self.at_trailing(index).select(yes.broadcast_to(index), no.broadcast_to(index))
            });
            choices.first().map_or(selected, |&choice| selected.signed_like(choice))
        })
    }

    /// The absolute values.
    #[track_caller]
    pub fn abs(self) -> Self {
        if self.class() == Class::Unsigned { self } else { self.builder().on_behalf_of_caller(|| self.map(Expr::abs)) }
    }

    /// Each element to an integer power.
    #[track_caller]
    pub fn powi(self, exponent: impl Operand<'k>) -> Self {
        self.builder().on_behalf_of_caller(|| self.map(|base| base.powi(exponent)))
    }

    /// The smaller of each pair; NaN if either is.
    #[track_caller]
    pub fn minimum(self, other: impl Elements<'k>) -> Self {
        self.combine(other, |x, y| self.class().smaller(x, y))
    }

    /// The larger of each pair; NaN if either is.
    #[track_caller]
    pub fn maximum(self, other: impl Elements<'k>) -> Self {
        self.combine(other, |x, y| self.class().larger(x, y))
    }

    /// Each element, held between `low` and `high`.
    #[track_caller]
    pub fn clamp(self, low: impl Elements<'k>, high: impl Elements<'k>) -> Self {
        self.maximum(low).minimum(high)
    }

    /// The array of what `function` gives for each element and the one of `other` that is broadcast to it.
    #[track_caller]
    pub(super) fn combine<T: Elements<'k>>(
        self,
        other: T,
        function: impl FnOnce(Expr<'k>, T::Element) -> Expr<'k>,
    ) -> Self {
        self.builder().on_behalf_of_caller(|| {
            let arrays = Vec::from_iter([self].into_iter().chain(other.array()));
            arrays.iter().for_each(|&array| self.require_sign_of(array));
            let element = |index: &Index<'k>| function(self.at_trailing(index), other.broadcast_to(index));
            self.kernel.map(self.kernel.common_shape(&arrays), element).signed_like(self)
        })
    }

    /// Refuses to mix signed and unsigned. Any other mix is refused by the op that meets it.
    pub(super) fn require_sign_of(self, other: Self) {
        let (own, others) = (self.element_type(), other.element_type());
        if own != others && own.signless() == others.signless() {
            self.refuse(format!("expected arrays of one type, found {} and {}", self.type_name(), other.type_name()));
        }
    }

    /// One of this array's elements as a `ty`.
    pub(super) fn convert(self, element: Expr<'k>, ty: Type) -> Expr<'k> {
        if self.class() == Class::Unsigned { element.ucast(ty) } else { element.cast(ty) }
    }

    pub(super) fn class(self) -> Class {
        match self.element_type() {
            ty if ty.is_unsigned() => Class::Unsigned,
            _ if self.is_float() => Class::Float,
            _ => Class::Signed,
        }
    }

    /// The least and the greatest that one of these integers can be.
    pub(super) fn limits(self) -> (i128, i128) {
        limits(self.width(), self.element_type().is_unsigned())
    }
}

fn limits(width: u32, is_unsigned: bool) -> (i128, i128) {
    if is_unsigned { (0, (1 << width) - 1) } else { (-1 << (width - 1), (1 << (width - 1)) - 1) }
}

/// The methods of [`Expr`] that arrays have under the same names.
macro_rules! lifted {
    (unary $($name:ident)*) => {
        /// Math functions and tests.
        impl Lazy<'_> {$(
            #[doc = concat!("[`Expr::", stringify!($name), "`] of each element.")]
            #[track_caller]
            pub fn $name(self) -> Self {
                self.builder().on_behalf_of_caller(|| self.map(Expr::$name))
            }
        )*}
    };
    (binary $($name:ident $doc:literal [$float:ident, $signed:ident, $unsigned:ident];)*) => {
        /// Comparisons, and functions of two floats.
        impl<'k> Lazy<'k> {$(
            #[doc = $doc]
            #[track_caller]
            pub fn $name(self, other: impl Elements<'k>) -> Self {
                self.combine(other, self.class().pick([Expr::$float, Expr::$signed, Expr::$unsigned]))
            }
        )*}
    };
}

lifted! { unary
    sqrt rsqrt cbrt exp exp2 exp_m1 ln ln_1p log2 log10 sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh erf
    erfc floor ceil trunc round round_ties_even leading_zeros trailing_zeros count_ones is_nan is_infinite is_finite
}

lifted! { binary
    eq "`==` of each pair." [eq, eq, eq];
    ne "`!=` of each pair." [ne, ne, ne];
    lt "`<` of each pair." [lt, slt, ult];
    le "`<=` of each pair." [le, sle, ule];
    gt "`>` of each pair." [gt, sgt, ugt];
    ge "`>=` of each pair." [ge, sge, uge];
    powf "[`Expr::powf`] of each pair." [powf, powf, powf];
    atan2 "[`Expr::atan2`] of each pair." [atan2, atan2, atan2];
    copysign "[`Expr::copysign`] of each pair." [copysign, copysign, copysign];
}
