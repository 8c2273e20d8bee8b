"""What `evaluate` does around the arithmetic: names, outputs, memory and errors."""

import tracemalloc
import weakref

import numpy as np
import pytest

import tightloop
from tightloop import Formula, evaluate

scale = 10


def test_variables_come_from_keywords_then_locals_then_globals():
    x = np.arange(2)  # noqa: F841
    assert evaluate("x * scale").tolist() == [0, 10]
    assert evaluate("x * scale", scale=2).tolist() == [0, 2]
    assert evaluate("x * scale", {"x": 3}) == 30
    assert evaluate("x * scale", {"x": 3}, {"x": 0, "scale": 4}) == 12
    assert evaluate("\N{MICRO SIGN} + 1", {"\N{GREEK SMALL LETTER MU}": 1}) == 2


def test_the_callers_locals_are_neither_kept_nor_disturbed():
    x = np.ones(3)
    alive = weakref.ref(x)
    evaluate("x + 1")
    del x
    assert alive() is None
    y = 1
    held = locals()
    assert evaluate("y") == held["y"]


def test_an_error_shows_its_column_and_the_near_name():
    with pytest.raises(NameError) as caught:
        evaluate("größe + heigth", {"größe": 1, "height": 2})
    assert isinstance(caught.value, KeyError)
    lines = ["`heigth` is not defined, at column 9", "    größe + heigth", "            ^", "did you mean `height`?"]
    assert str(caught.value).splitlines() == lines


@pytest.mark.parametrize(
    ("formula", "arguments", "exception"),
    [
        ("x.__class__", {}, SyntaxError),
        ("__import__(x)", {}, NameError),
        ("(" * 1000 + "x" + ")" * 1000, {}, ValueError),
        ("x", {"x": np.ones(2, complex)}, TypeError),
        ("x", {"x": "text"}, TypeError),
        ("x", {"x": np.ma.masked_array([1, 2], [0, 1])}, TypeError),
        ("x", {"x": [np.ma.masked_array([1, 2], [0, 1])]}, TypeError),
        ("x", {"out": np.ma.zeros(2)}, TypeError),
        ("x", {"out": np.zeros(3)}, ValueError),
        ("x", {"out": np.zeros(1)}, ValueError),
        ("x", {"out": np.zeros(2, int)}, TypeError),
        ("x", {"out": np.zeros(2, "f4"), "casting": "safe"}, TypeError),
        ("x", {"out": np.broadcast_to(0.0, 2)}, ValueError),
        ("x", {"order": "Z"}, ValueError),
        ("x", {"casting": "any"}, ValueError),
        ("x + 1", {"x": np.broadcast_to(0.0, (2**28, 2**28))}, MemoryError),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_refused(formula, arguments, exception):
    with pytest.raises(exception):
        evaluate(formula, {"x": np.ones(2)}, **arguments)


@pytest.mark.parametrize("formula", ["x + y", "x - sum(x, axis=0) / 3", "x / max(x) + y"])
@pytest.mark.parametrize("view", ["a", "a.T", "a[::-1]", "b[1:]", "b[:1].repeat(40, 0)"])
@pytest.mark.parametrize("other", ["1.0", "a"])
def test_out_may_overlap_the_variables(formula, view, other):
    b = np.arange(41 * 40.0).reshape(41, 40)
    names = {"a": b[:-1], "b": b}
    values, out = {"x": names["a"], "y": eval(other, names)}, eval(view, names)
    expected = eval(formula, dict(vars(np)), values)
    assert evaluate(formula, values, out=out) is out
    np.testing.assert_allclose(out, expected, 1e-13)


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f8", "c16", "i2"])
def test_the_result_is_cast_and_broadcast_to_out(dtype):
    out = np.zeros((2, 6), dtype)
    evaluate("x * 2", x=np.arange(3.0), out=out[:, ::2], casting="unsafe")
    assert out.tolist() == [[0, 0, 2, 0, 4, 0]] * 2


def test_order():
    rows = np.arange(6).reshape(2, 3)
    for x, order, is_fortran in [(rows, "K", 0), (rows.T, "K", 1), (rows.T, "A", 1), (rows.T, "C", 0), (rows, "F", 1)]:
        result = evaluate("x + 1", order=order)
        assert (result.flags.f_contiguous, result.tolist()) == (is_fortran, (x + 1).tolist())


def test_arrays_are_copied_only_for_their_byte_order_or_alignment():
    x = np.ones((300, 400))
    tracemalloc.start()
    evaluate("sum(a * b)", a=x[::-1, ::2], b=x.T[:200].T)
    evaluate("x * 2", out=x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10 and (x == 2).all()

    records = np.array([(1, 2.5, 3), (4, 5.5, 6)], [("a", "u1"), ("b", "f8"), ("c", ">i4")])
    assert evaluate("a + b + c", {name: records[name] for name in "abc"}).tolist() == [6.5, 15.5]


def test_a_new_size_or_number_compiles_nothing_and_the_kernels_are_bounded():
    formula = Formula("x * k")
    for size in (5, 1, 0, 1000):
        assert formula(np.ones(size), k=size).tolist() == [size] * size
    assert formula.kernel_count == 1
    for rank in range(40):
        formula(np.ones((1,) * (rank % 4), "? i1 u1 i2 u2 i4 u4 i8 u8 f4".split()[rank // 4]), 2)
    assert formula.kernel_count == 32
    with pytest.raises(TypeError, match="expected 2 values"):
        formula(1, 2, z=3)


def test_every_number_of_threads_gives_the_same_bits():
    x, before, sums = np.random.default_rng(0).random(500_000), tightloop.get_num_threads(), set()
    for count in (1, 2, 3):
        tightloop.set_num_threads(count)
        sums.add(float(evaluate("sum(sin(x))", x=x)))
    assert tightloop.set_num_threads(before) == 3
    assert len(sums) == 1 and sums.pop() == pytest.approx(np.sin(x).sum())
