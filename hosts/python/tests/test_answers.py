"""Types, values and refusals, against NumPy itself. TIGHTLOOP_FORMULAS sets how many random formulas there are."""

import os
import random

import numpy as np
import pytest

import tightloop

UNARY = """abs sign square floor ceil trunc round rint isnan isinf isfinite signbit sqrt cbrt exp exp2 expm1 log log2
log10 log1p sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh""".split()
BINARY = "minimum maximum copysign fmod hypot arctan2".split()
REDUCTIONS = "sum prod min max mean any all".split()
OPERATORS = "+ - * / // % ** << >> & | ^ < <= > >= == !=".split()
DTYPES = [np.dtype(code) for code in "? i1 u1 i2 u2 i4 u4 i8 u8 f2 f4 f8".split()]
NUMBERS = [True, 0, 1, -1, 2, 3, -7, 300, 2**40, 2**63, 0.5, -2.0, 0.1, 1e300]
COUNT = int(os.environ.get("TIGHTLOOP_FORMULAS", "150"))


def edges(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind == "f":
        info = np.finfo(dtype)
        return np.array([0, -0.0, 0.1, 1, -1, -2.5, 3, 7.5, info.max, info.tiny, np.inf, -np.inf, np.nan], dtype)
    info = np.iinfo(dtype)
    return np.array([0, 1, 2, 7, 65, info.max, info.min, *([-1, -7] if info.min else [])], dtype)


def assert_like_numpy(formula, values):
    context = f"{formula} with {values}"
    try:
        with np.errstate(all="ignore"):
            expected = np.asarray(eval(formula, dict(vars(np)), values))
    except (ArithmeticError, TypeError, ValueError) as refusal:
        kind = next(it for it in (OverflowError, ZeroDivisionError, TypeError, ValueError) if isinstance(refusal, it))
        with pytest.raises(kind):
            tightloop.evaluate(formula, values)
        return
    found = tightloop.evaluate(formula, values)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), context
    if expected.dtype.kind == "f":
        info = np.finfo(expected.dtype)
        np.testing.assert_allclose(found, expected, 8 * float(info.eps), float(info.tiny), err_msg=context)
    else:
        np.testing.assert_array_equal(found, expected, err_msg=context)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", UNARY + BINARY + OPERATORS + ["-a", "+a", "~a", "where"])
def test_each_operation_on_the_edges_of_types(name):
    rng = random.Random(name)
    for _ in range(max(3, COUNT // 40)):
        a, b = edges(rng.choice(DTYPES))[:, None], edges(rng.choice(DTYPES))
        number = rng.choice(NUMBERS)
        x, y = rng.choice([("a", "b"), ("a", "b"), ("a", "k"), ("k", "a"), ("a", f"({number})")])
        formula = f"{name}(a)" if name in UNARY else f"{name}({x}, {y})" if name in BINARY else f"{x} {name} {y}"
        formula = {"where": f"where(b, {x}, {y})"}.get(name, name if name[1:] == "a" else formula)
        assert_like_numpy(formula, {"a": a, "b": b, "k": number})


def test_operators_on_python_numbers_are_pythons():
    rng = random.Random(1)
    for _ in range(COUNT):
        operator, j, k = rng.choice(OPERATORS), rng.choice(NUMBERS[:8] + NUMBERS[10:]), rng.choice(NUMBERS[:7])
        if operator != "**" or j >= 0:
            assert_like_numpy(f"(j {operator} k) * one", {"j": j, "k": k, "one": np.ones(1)})


def arranged(rng, shape):
    array = np.random.default_rng(rng.getrandbits(32)).integers(-4, 5, shape).astype(rng.choice(DTYPES[:9] + ["f8"]))
    order = rng.sample(range(array.ndim), array.ndim)
    permuted = np.ascontiguousarray(array.transpose(order)).reshape(np.take(shape, order)) if shape else array
    permuted = permuted.transpose(np.argsort(order))
    return rng.choice([array, permuted, np.flip(array), np.stack([array] * 2, -1)[..., 0]])


def test_broadcasting_layouts_and_reductions():
    rng = random.Random(2)
    for _ in range(COUNT):
        full = [rng.choice([0, 1, 2, 3, 3, 37]) for _ in range(rng.randint(1, 3))]
        shapes = [tuple(rng.choice([size] * 3 + [1]) for size in full[rng.choice([0, 0, 1]) :]) for _ in "ab"]
        a, b = (arranged(rng, shape) for shape in shapes)
        axis = rng.choice([None, 0, -1, (0, -1), ()]) if max(a.ndim, b.ndim) else None
        reduction = rng.choice([it for it in REDUCTIONS if it not in ("prod", "mean") or 0 < np.prod(full) < 10])
        inner = f"{reduction}(a * b, axis={axis}, keepdims={rng.random() < 0.5})"
        assert_like_numpy(rng.choice([inner, f"a * {inner}", "maximum(a, b)"]), {"a": a, "b": b})


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (5, 512), (40, 1100), (2, 3, 513)])
def test_reductions_down_columns_of_any_number(shape):
    a = np.random.default_rng(0).integers(-9, 9, shape).astype(float)
    for formula in ("sum(a * a, axis=0)", "a - max(a, axis=-2, keepdims=True)", "sum(a, 0) * any(a > 7, 0)"):
        assert_like_numpy(formula, {"a": a})


@pytest.mark.parametrize("formula", ["round(x, 2)", "round(x * 100, -1)", "round(k, decimals=-1)", "x * 10**40"])
def test_other_forms(formula):
    assert_like_numpy(formula, {"x": np.linspace(-3, 3, 18), "k": np.arange(-30, 30)})


def test_a_numpy_scalar_has_a_type_and_a_python_number_has_none():
    for k in (0.1, np.float64(0.1), np.array(0.1), 3, np.int64(3), np.True_, 10**50):
        assert_like_numpy("x * k", {"x": np.ones(2, np.float64 if isinstance(k, int) else np.float32), "k": k})
