//! Every op in one row: its name, its text, and the rule that checks it and gives its meaning.

use std::sync::{Arc, LazyLock};

use tightloop_ir::internal::text::OpSyntax;
use tightloop_ir::{OpDef, Registry, Traits};

use crate::converter::{Definition, Rule};
use crate::ops::{control, elementwise, indexing, linalg, loops, products, reductions, sorting, views, windows};
use crate::scalar::{self, special};
use crate::site::RETURN;
use crate::text::Content::{Algorithm, Attribute, Integer, Integers, Keyword, Precisions, Symbol, Unnamed};
use crate::text::Form;
use crate::text::Piece::{self, *};
use crate::text::attributes::DIRECTION;
use crate::text::convolution::DIMENSIONS_AND_WINDOW;
use crate::text::irregular::*;
use crate::text::regions::{REDUCE, WHILE};
use crate::types::Class::{self, Boolean, Float, Signed, Unsigned};

const ANY: &[Class] = &[Boolean, Signed, Unsigned, Float];
const NUMBERS: &[Class] = &[Signed, Unsigned, Float];
const SIGNED: &[Class] = &[Signed, Float];
const INTEGERS: &[Class] = &[Signed, Unsigned];
const BITS: &[Class] = &[Boolean, Signed, Unsigned];
const FLOATS: &[Class] = &[Float];

const SPACE: Piece = Token(" ");
const PLAIN: &[Piece] = &[SPACE, Operands, SameType];
const FUNCTION: &[Piece] = &[SPACE, Operands, FunctionType];
const ACCURATE: &[Piece] = &[SPACE, Operands, Unshown(&["result_accuracy"]), SameType];
const CHLO: &[Piece] = &[SPACE, Operands, ARROW_TYPES];
const PRECISION: Piece = Optional("precision", "precision_config", Precisions);

struct Row {
    name: &'static str,
    form: Form,
    traits: Traits,
    definition: Definition,
}

const fn row(name: &'static str, form: &'static [Piece], rule: Rule) -> Row {
    Row { name, form: Form(form), traits: Traits::PURE, definition: Definition { rule, regions: Some(0) } }
}

impl Row {
    const fn commutative(self) -> Self {
        Self { traits: self.traits.union(Traits::COMMUTATIVE), ..self }
    }

    const fn traits(self, traits: Traits) -> Self {
        Self { traits, ..self }
    }

    /// `None` stands for one or more.
    const fn regions(self, regions: Option<usize>) -> Self {
        Self { traits: Traits::RECURSIVE_EFFECTS, definition: Definition { regions, ..self.definition }, ..self }
    }
}

use elementwise::{binary, unary};

#[rustfmt::skip]
static ROWS: &[Row] = &[
    row("stablehlo.abs", PLAIN, |op| unary(op, SIGNED, |x, _| x.abs())),
    row("stablehlo.cbrt", ACCURATE, |op| unary(op, FLOATS, |x, _| x.cbrt())),
    row("stablehlo.ceil", PLAIN, |op| unary(op, FLOATS, |x, _| x.ceil())),
    row("stablehlo.cosine", ACCURATE, |op| unary(op, FLOATS, |x, _| x.cos())),
    row("stablehlo.count_leading_zeros", PLAIN, |op| unary(op, INTEGERS, |x, _| x.leading_zeros())),
    row("stablehlo.exponential", ACCURATE, |op| unary(op, FLOATS, |x, _| x.exp())),
    row("stablehlo.exponential_minus_one", ACCURATE, |op| unary(op, FLOATS, |x, _| x.exp_m1())),
    row("stablehlo.floor", PLAIN, |op| unary(op, FLOATS, |x, _| x.floor())),
    row("stablehlo.imag", PLAIN, |op| unary(op, FLOATS, |x, _| scalar::like(x, 0))),
    row("stablehlo.log", ACCURATE, |op| unary(op, FLOATS, |x, _| x.ln())),
    row("stablehlo.log_plus_one", ACCURATE, |op| unary(op, FLOATS, |x, _| x.ln_1p())),
    row("stablehlo.logistic", ACCURATE, |op| unary(op, FLOATS, special::logistic)),
    row("stablehlo.negate", PLAIN, |op| unary(op, NUMBERS, |x, _| -x)),
    row("stablehlo.not", PLAIN, |op| unary(op, BITS, |x, _| !x)),
    row("stablehlo.popcnt", PLAIN, |op| unary(op, INTEGERS, |x, _| x.count_ones())),
    row("stablehlo.real", PLAIN, |op| unary(op, FLOATS, |x, _| x)),
    row("stablehlo.round_nearest_afz", PLAIN, |op| unary(op, FLOATS, |x, _| x.round())),
    row("stablehlo.round_nearest_even", PLAIN, |op| unary(op, FLOATS, |x, _| x.round_ties_even())),
    row("stablehlo.rsqrt", ACCURATE, |op| unary(op, FLOATS, |x, _| x.rsqrt())),
    row("stablehlo.sign", PLAIN, |op| unary(op, SIGNED, scalar::sign)),
    row("stablehlo.sine", ACCURATE, |op| unary(op, FLOATS, |x, _| x.sin())),
    row("stablehlo.sqrt", ACCURATE, |op| unary(op, FLOATS, |x, _| x.sqrt())),
    row("stablehlo.tan", ACCURATE, |op| unary(op, FLOATS, |x, _| x.tan())),
    row("stablehlo.tanh", ACCURATE, |op| unary(op, FLOATS, |x, _| x.tanh())),

    row("stablehlo.add", PLAIN, |op| binary(op, ANY, scalar::add)).commutative(),
    row("stablehlo.and", PLAIN, |op| binary(op, BITS, |x, y, _| x & y)).commutative(),
    row("stablehlo.atan2", PLAIN, |op| binary(op, FLOATS, |x, y, _| x.atan2(y))),
    row("stablehlo.divide", PLAIN, |op| binary(op, NUMBERS, scalar::divide)),
    row("stablehlo.maximum", PLAIN, |op| binary(op, ANY, scalar::maximum)).commutative(),
    row("stablehlo.minimum", PLAIN, |op| binary(op, ANY, scalar::minimum)).commutative(),
    row("stablehlo.multiply", PLAIN, |op| binary(op, ANY, |x, y, _| scalar::fusable(x, || x * y))).commutative(),
    row("stablehlo.or", PLAIN, |op| binary(op, BITS, |x, y, _| x | y)).commutative(),
    row("stablehlo.power", PLAIN, |op| binary(op, NUMBERS, scalar::power)),
    row("stablehlo.remainder", PLAIN, |op| binary(op, NUMBERS, scalar::remainder)),
    row("stablehlo.shift_left", PLAIN, |op| binary(op, INTEGERS, |x, y, _| x << y)),
    row("stablehlo.shift_right_arithmetic", PLAIN, |op| binary(op, INTEGERS, |x, y, _| x.ashr(y))),
    row("stablehlo.shift_right_logical", PLAIN, |op| binary(op, INTEGERS, |x, y, _| x.lshr(y))),
    row("stablehlo.subtract", PLAIN, |op| binary(op, NUMBERS, |x, y, _| scalar::fusable(x, || x - y))),
    row("stablehlo.xor", PLAIN, |op| binary(op, BITS, |x, y, _| x ^ y)).commutative(),

    row("stablehlo.bitcast_convert", FUNCTION, elementwise::bitcast_convert),
    row("stablehlo.clamp", PLAIN, elementwise::clamp),
    row("stablehlo.compare", &[
        SPACE, Bare("comparison_direction", Keyword(&DIRECTION)), Token(", "), Operands, COMPARISON_TYPE, FunctionType,
    ], elementwise::compare),
    row("stablehlo.convert", PLAIN, elementwise::convert),
    row("stablehlo.is_finite", FUNCTION, elementwise::is_finite),
    row("stablehlo.map", &[Generic(&["dimensions"])], elementwise::map).regions(Some(1)),
    row("stablehlo.reduce_precision", &[SPACE, Operands, FLOAT_FORMAT, SameType], elementwise::reduce_precision),
    row("stablehlo.select", &[SPACE, Operands, SELECT_TYPES], elementwise::select),

    row("stablehlo.constant", &[CONSTANT], views::constant),
    row("stablehlo.iota", &[Token(" dim = "), Bare("iota_dimension", Integer), SameType], views::iota),
    row("stablehlo.get_dimension_size", &[
        SPACE, Operands, Keyed("dim", "dimension", Integer), FunctionType,
    ], views::get_dimension_size),
    row("stablehlo.broadcast_in_dim", &[
        SPACE, Operands, Keyed("dims", "broadcast_dimensions", Integers), FunctionType,
    ], views::broadcast_in_dim),
    row("stablehlo.concatenate", &[
        SPACE, Operands, Keyed("dim", "dimension", Integer), FunctionType,
    ], views::concatenate),
    row("stablehlo.pad", &[
        SPACE, Operands, Keyed("low", "edge_padding_low", Integers), Keyed("high", "edge_padding_high", Integers),
        Keyed("interior", "interior_padding", Integers), FunctionType,
    ], views::pad),
    row("stablehlo.reshape", FUNCTION, views::reshape),
    row("stablehlo.reverse", &[SPACE, Operands, Keyed("dims", "dimensions", Integers), SameType], views::reverse),
    row("stablehlo.slice", &[SPACE, Operands, RANGES, FunctionType], views::slice),
    row("stablehlo.transpose", &[
        SPACE, Operands, Keyed("dims", "permutation", Integers), FunctionType,
    ], views::transpose),

    row("stablehlo.dynamic_slice", &[
        SPACE, Operands, Keyed("sizes", "slice_sizes", Integers), FunctionType,
    ], indexing::dynamic_slice),
    row("stablehlo.dynamic_update_slice", FUNCTION, indexing::dynamic_update_slice),
    row("stablehlo.gather", &[Generic(&["dimension_numbers", "slice_sizes", "indices_are_sorted"])], indexing::gather),
    row("stablehlo.scatter", &[
        Generic(&["scatter_dimension_numbers", "indices_are_sorted", "unique_indices"]),
    ], indexing::scatter).regions(Some(1)),

    row("stablehlo.reduce", &[REDUCE], reductions::reduce).regions(Some(1)),
    row("stablehlo.sort", &[Generic(&["dimension", "is_stable"])], sorting::sort).regions(Some(1)),
    row("stablehlo.reduce_window", &[
        Generic(&["window_dimensions", "window_strides", "base_dilations", "window_dilations", "padding"]),
    ], windows::reduce_window).regions(Some(1)),
    row("stablehlo.select_and_scatter", &[
        Generic(&["window_dimensions", "window_strides", "padding"]),
    ], windows::select_and_scatter).regions(Some(2)),

    row("stablehlo.dot", &[SPACE, Operands, PRECISION, FunctionType], products::dot),
    row("stablehlo.dot_general", &[
        SPACE, Operands, DOT_DIMENSIONS, PRECISION, Optional("algorithm", "algorithm", Algorithm), FunctionType,
    ], products::dot_general),
    row("stablehlo.convolution", &[
        Token("("), Operands, Token(")"), DIMENSIONS_AND_WINDOW,
        Unshown(&["feature_group_count", "batch_group_count", "precision_config"]), FunctionType,
    ], products::convolution),
    row("stablehlo.cholesky", &[SPACE, Operands, Optional("lower", "lower", Attribute), SameType], linalg::cholesky),
    row("stablehlo.triangular_solve", &[
        Generic(&["left_side", "lower", "unit_diagonal", "transpose_a"]),
    ], linalg::triangular_solve),

    row("stablehlo.case", &[Generic(&[])], control::case).regions(None),
    row("stablehlo.if", &[Generic(&[])], control::if_else).regions(Some(2)),
    row("stablehlo.while", &[WHILE], loops::while_loop).regions(Some(2)),
    row(RETURN, &[RETURNED], control::return_values).traits(Traits::PURE.union(Traits::TERMINATOR)),
    row("stablehlo.composite", &[
        SPACE, Bare("name", Attribute), SPACE, Operands,
        Unshown(&["composite_attributes", "decomposition", "version"]), FunctionType,
    ], control::composite).traits(Traits::NONE),
    row("stablehlo.optimization_barrier", &[PASSED_THROUGH], control::optimization_barrier),
    row("stablehlo.tuple", &[SPACE, Operands, TUPLE_TYPE], control::tuple),
    row("stablehlo.get_tuple_element", &[SPACE, Operands, TUPLE_INDEX, FunctionType], control::get_tuple_element),

    row("chlo.acos", CHLO, |op| unary(op, FLOATS, |x, _| x.acos())),
    row("chlo.acosh", CHLO, |op| unary(op, FLOATS, |x, _| x.acosh())),
    row("chlo.asin", CHLO, |op| unary(op, FLOATS, |x, _| x.asin())),
    row("chlo.asinh", CHLO, |op| unary(op, FLOATS, |x, _| x.asinh())),
    row("chlo.atan", CHLO, |op| unary(op, FLOATS, |x, _| x.atan())),
    row("chlo.atanh", CHLO, |op| unary(op, FLOATS, |x, _| x.atanh())),
    row("chlo.bessel_i1e", CHLO, |op| unary(op, FLOATS, special::bessel_i1e)),
    row("chlo.cosh", CHLO, |op| unary(op, FLOATS, |x, _| x.cosh())),
    row("chlo.digamma", CHLO, |op| unary(op, FLOATS, special::digamma)),
    row("chlo.erf", CHLO, |op| unary(op, FLOATS, |x, _| x.erf())),
    row("chlo.erf_inv", CHLO, |op| unary(op, FLOATS, special::erf_inv)),
    row("chlo.erfc", CHLO, |op| unary(op, FLOATS, |x, _| x.erfc())),
    row("chlo.lgamma", CHLO, |op| unary(op, FLOATS, special::lgamma)),
    row("chlo.next_after", CHLO, |op| binary(op, FLOATS, scalar::next_after)),
    row("chlo.sinh", CHLO, |op| unary(op, FLOATS, |x, _| x.sinh())),
    row("chlo.square", CHLO, |op| unary(op, NUMBERS, |x, _| scalar::fusable(x, || x * x))),
    row("chlo.tan", CHLO, |op| unary(op, FLOATS, |x, _| x.tan())),
    row("chlo.top_k", &[
        Token("("), Operands, Keyed("k", "k", Integer), Token(")"), Unshown(&["is_stable"]), ARROW_TYPES,
    ], sorting::top_k),

    row(control::MESH, &[
        SPACE, Bare("sym_name", Symbol), Token(" = "), Bare("mesh", Unnamed("#sdy.mesh")), DICTIONARY,
    ], control::mesh).traits(Traits::NONE),
    row("sdy.sharding_constraint", &[
        SPACE, Operands, SPACE, Bare("sharding", Unnamed("#sdy.sharding")), SameType,
    ], control::sharding_constraint),
];

/// The built-in ops, and those of StableHLO and CHLO.
pub fn registry() -> Arc<Registry> {
    static SHARED: LazyLock<Arc<Registry>> = LazyLock::new(|| {
        let mut registry = Registry::new();
        register(&mut registry);
        Arc::new(registry)
    });
    SHARED.clone()
}

/// Adds the ops of StableHLO and CHLO to `registry`. An op that it has already stays as it is.
pub fn register(registry: &mut Registry) {
    for row in ROWS {
        let def = OpDef::new(row.name).with_traits(row.traits);
        _ = registry.define(def.implements::<dyn OpSyntax>(&row.form).implements(&row.definition));
    }
}
