//! Expressions as users write them.

mod display;
pub(crate) mod literal;
pub(crate) mod op;

use std::ops;
use std::sync::Arc;

use arrow_array::{Array, Scalar};
use arrow_schema::DataType;

use self::literal::Literal;
use self::op::{Arithmetic, Bitwise, Comparison, Misfit, Op, Overflow};

/// How deep the operations of an expression may be nested. `a + b + c` is two deep.
pub const MAX_DEPTH: usize = 512;

/// A value for each row of a batch. Cloning it is cheap.
///
/// It has Rust's operators: `+`, `-` and `*` wrap on integers and are checked on decimals and times, `/` and `%` fail on
/// an exact zero, `&`, `|` and `^` work on the bits of integers, and `!` is SQL's `NOT`. A Rust number, a string or an
/// Arrow [`Scalar`] can stand for an operand. Mistakes are reported when the expression meets a schema.
#[derive(Clone)]
pub struct Expr(Arc<Node>);

struct Node {
    op: Op,
    operands: Vec<Expr>,
    depth: usize,
}

/// The column of this name.
pub fn col(name: &str) -> Expr {
    Expr::new(Op::Column(name.into(), None), [])
}

/// A constant: a Rust number, `bool` or string, or an Arrow [`Scalar`] of any type that is compiled.
pub fn lit(value: impl Into<Expr>) -> Expr {
    value.into()
}

/// The function of this name in DataFusion's SQL, such as `coalesce`, `starts_with` or `sqrt`.
pub fn call(name: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::new(Op::Call(name.into()), arguments)
}

/// The result beside the first condition that is true, or else `otherwise`, or else null.
pub fn case(branches: impl IntoIterator<Item = (Expr, Expr)>, otherwise: Option<Expr>) -> Expr {
    let otherwise = otherwise.unwrap_or_else(Expr::null);
    Expr::new(Op::Case, branches.into_iter().flat_map(<[Expr; 2]>::from).chain([otherwise]))
}

impl Expr {
    fn new(op: Op, operands: impl IntoIterator<Item = Expr>) -> Self {
        let operands = Vec::from_iter(operands);
        let depth = operands.iter().map(|operand| operand.0.depth + 1).max().unwrap_or(0);
        // It is cut off here, since even dropping a tree takes stack for each level.
        if depth > MAX_DEPTH {
            return Self::new(Op::Refused(format!("expected at most {MAX_DEPTH} levels of nesting, found more")), []);
        }
        Self(Arc::new(Node { op, operands, depth }))
    }

    fn with(self, op: Op, other: impl Into<Expr>) -> Self {
        Self::new(op, [self, other.into()])
    }

    pub(crate) fn op(&self) -> &Op {
        &self.0.op
    }

    pub(crate) fn operands(&self) -> &[Expr] {
        &self.0.operands
    }

    /// What tells this expression and its clones from all others that are alive.
    pub(crate) fn identity(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The name of a column that holds this expression.
    pub(crate) fn name(&self) -> String {
        match self.op() {
            Op::Column(name, _) | Op::Alias(name) => name.to_string(),
            _ => self.to_string(),
        }
    }

    /// The column at `position`, for a schema whose names may repeat. Messages call it `name`.
    pub fn column_at(position: usize, name: &str) -> Self {
        Self::new(Op::Column(name.into(), Some(position)), [])
    }

    /// The null that takes any type.
    pub fn null() -> Self {
        Self::new(Op::Literal(Literal::null(DataType::Null)), [])
    }

    /// The same values, in a column of this name.
    pub fn alias(self, name: &str) -> Self {
        Self::new(Op::Alias(name.into()), [self])
    }

    /// The values as `ty`. One that does not fit is an error.
    pub fn cast(self, ty: DataType) -> Self {
        Self::new(Op::Cast(ty, Misfit::Fails), [self])
    }

    /// The values as `ty`. One that does not fit becomes null.
    pub fn try_cast(self, ty: DataType) -> Self {
        Self::new(Op::Cast(ty, Misfit::IsNull), [self])
    }

    /// `-self`, where the least integer is an error.
    pub fn checked_neg(self) -> Self {
        Self::new(Op::Negate(Overflow::Fails), [self])
    }

    /// Whether it is null.
    pub fn is_null(self) -> Self {
        Self::new(Op::IsNull, [self])
    }

    /// Whether it is not null.
    pub fn is_not_null(self) -> Self {
        !self.is_null()
    }

    /// Whether it is at least `low` and at most `high`.
    pub fn between(self, low: impl Into<Expr>, high: impl Into<Expr>) -> Self {
        self.clone().gt_eq(low).and(self.lt_eq(high))
    }

    /// Whether it is in `list`. If it is not, and the list has a null, the result is null.
    pub fn is_in(self, list: impl IntoIterator<Item = impl Into<Expr>>) -> Self {
        Self::new(Op::In, [self].into_iter().chain(list.into_iter().map(Into::into)))
    }
}

macro_rules! binary_methods {
    ($($name:ident $doc:literal $op:expr;)*) => {
        impl Expr {$(
            #[doc = $doc]
            pub fn $name(self, other: impl Into<Expr>) -> Self {
                self.with($op, other)
            }
        )*}
    };
}

binary_methods! {
    checked_add "`+`, where an overflow is an error." Op::Arithmetic(Arithmetic::Add, Overflow::Fails);
    checked_sub "`-`, where an overflow is an error." Op::Arithmetic(Arithmetic::Subtract, Overflow::Fails);
    checked_mul "`*`, where an overflow is an error." Op::Arithmetic(Arithmetic::Multiply, Overflow::Fails);
    eq "`=`" Op::Compare(Comparison::Equal);
    not_eq "`<>`" Op::Compare(Comparison::NotEqual);
    lt "`<`" Op::Compare(Comparison::Less);
    lt_eq "`<=`" Op::Compare(Comparison::LessOrEqual);
    gt "`>`" Op::Compare(Comparison::Greater);
    gt_eq "`>=`" Op::Compare(Comparison::GreaterOrEqual);
    is_distinct_from "`<>`, where null is a value like any other." Op::IsDistinctFrom;
    and "SQL's `AND`. Where `self` is false, `other` cannot fail." Op::And;
    or "SQL's `OR`. Where `self` is true, `other` cannot fail." Op::Or;
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:expr;)*) => {$(
        impl<T: Into<Expr>> ops::$trait<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.with($op, other)
            }
        }
    )*};
}

operators! {
    Add add Op::Arithmetic(Arithmetic::Add, Overflow::Wraps);
    Sub sub Op::Arithmetic(Arithmetic::Subtract, Overflow::Wraps);
    Mul mul Op::Arithmetic(Arithmetic::Multiply, Overflow::Wraps);
    Div div Op::Arithmetic(Arithmetic::Divide, Overflow::Fails);
    Rem rem Op::Arithmetic(Arithmetic::Remainder, Overflow::Fails);
    BitAnd bitand Op::Bitwise(Bitwise::And);
    BitOr bitor Op::Bitwise(Bitwise::Or);
    BitXor bitxor Op::Bitwise(Bitwise::Xor);
}

impl ops::Neg for Expr {
    type Output = Expr;

    fn neg(self) -> Expr {
        Self::new(Op::Negate(Overflow::Wraps), [self])
    }
}

impl ops::Not for Expr {
    type Output = Expr;

    fn not(self) -> Expr {
        Self::new(Op::Not, [self])
    }
}

macro_rules! constants {
    ($($rust:ty),*) => {$(
        impl From<$rust> for Expr {
            fn from(value: $rust) -> Self {
                Self::new(Op::Literal(value.into()), [])
            }
        }
    )*};
}

constants!(bool, i8, i16, i32, i64, u8, u16, u32, u64, f32, f64, &str);

impl<T: Array> From<Scalar<T>> for Expr {
    fn from(scalar: Scalar<T>) -> Self {
        let array = scalar.into_inner();
        let refused =
            || Op::Refused(format!("expected a constant of a type that is compiled, found {}", array.data_type()));
        Self::new(Literal::first_of(&array).map_or_else(refused, Op::Literal), [])
    }
}
