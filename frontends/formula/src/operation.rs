//! The operators and functions: their names, and the rule by which each picks the type that it computes in.

/// How an element-wise operation picks its type from the one that its operands promote to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Any,
    /// Booleans are refused.
    Numbers,
    /// Booleans become `int8`.
    Arithmetic,
    /// Floats are refused.
    Bits,
    /// Floats are refused, and booleans become `int8`.
    Shift,
    /// All but floats become `float64`.
    Quotient,
    /// Booleans become `float16`.
    Rounding,
    /// The narrowest float that holds each operand.
    Float,
    /// [`Rule::Float`], for an answer of yes or no.
    FloatTest,
    /// Any type, for an answer of yes or no.
    Test,
    /// [`Rule::Test`], and exact for integers that have no type in common.
    Comparison,
    /// A condition, and two operands of any type.
    Choice,
}

macro_rules! operations {
    ($($rule:ident $arity:literal: $($variant:ident $name:literal)*;)*) => {
        /// An operation on elements.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Operation {
            $($($variant,)*)*
        }

        const OPERATIONS: &[(Operation, &str, usize, Rule)] = &[$($((Operation::$variant, $name, $arity, Rule::$rule),)*)*];
    };
}

operations! {
    Any 1: Abs "abs" Floor "floor" Ceil "ceil" Trunc "trunc";
    Any 2: Add "+" Multiply "*" Minimum "minimum" Maximum "maximum";
    Numbers 1: Negative "-" Positive "+" Sign "sign";
    Numbers 2: Subtract "-";
    Arithmetic 1: Square "square";
    Arithmetic 2: FloorDivide "//" Remainder "%" Power "**" Fmod "fmod";
    Bits 1: Invert "~";
    Bits 2: And "&" Or "|" Xor "^";
    Shift 2: ShiftLeft "<<" ShiftRight ">>";
    Quotient 2: Divide "/";
    Rounding 1: Round "round";
    Float 1: Rint "rint" Sqrt "sqrt" Cbrt "cbrt" Exp "exp" Exp2 "exp2" Expm1 "expm1" Log "log" Log2 "log2" Log10 "log10"
        Log1p "log1p" Sin "sin" Cos "cos" Tan "tan" Arcsin "arcsin" Arccos "arccos" Arctan "arctan" Sinh "sinh"
        Cosh "cosh" Tanh "tanh" Arcsinh "arcsinh" Arccosh "arccosh" Arctanh "arctanh";
    Float 2: Arctan2 "arctan2" Hypot "hypot" Copysign "copysign";
    FloatTest 1: Signbit "signbit";
    Test 1: IsNan "isnan" IsInf "isinf" IsFinite "isfinite";
    Comparison 2: Less "<" LessEqual "<=" Greater ">" GreaterEqual ">=" Equal "==" NotEqual "!=";
    Choice 3: Where "where";
}

impl Operation {
    pub(crate) fn functions() -> impl Iterator<Item = Operation> {
        OPERATIONS.iter().map(|row| row.0).filter(|operation| !operation.is_operator())
    }

    pub(crate) fn operator(symbol: &str, arity: usize) -> Option<Operation> {
        OPERATIONS.iter().find(|row| (row.1, row.2) == (symbol, arity)).map(|row| row.0)
    }

    pub(crate) fn name(self) -> &'static str {
        OPERATIONS[self as usize].1
    }

    pub(crate) fn arity(self) -> usize {
        OPERATIONS[self as usize].2
    }

    pub(crate) fn rule(self) -> Rule {
        OPERATIONS[self as usize].3
    }

    /// An operator on Python numbers is Python's own, while a function is always NumPy's.
    pub(crate) fn is_operator(self) -> bool {
        !self.name().as_bytes()[0].is_ascii_alphabetic()
    }

    /// What a comparison gives for operands in this order, or for a NaN.
    pub(crate) fn holds_for(self, order: Option<std::cmp::Ordering>) -> bool {
        order.map_or(self == Operation::NotEqual, |order| match self {
            Operation::Less => order.is_lt(),
            Operation::LessEqual => order.is_le(),
            Operation::Greater => order.is_gt(),
            Operation::GreaterEqual => order.is_ge(),
            Operation::Equal => order.is_eq(),
            _ => order.is_ne(),
        })
    }
}

/// An operation along axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reduction {
    Sum,
    Product,
    Min,
    Max,
    Mean,
    Any,
    All,
}

impl Reduction {
    pub(crate) const ALL: [Reduction; 7] =
        [Self::Sum, Self::Product, Self::Min, Self::Max, Self::Mean, Self::Any, Self::All];

    pub(crate) fn name(self) -> &'static str {
        ["sum", "prod", "min", "max", "mean", "any", "all"][self as usize]
    }
}
