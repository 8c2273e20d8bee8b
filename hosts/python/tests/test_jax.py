"""`tightloop.jax.jit` beside `jax.jit`."""

import operator
import pickle
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from tightloop.jax import jit


def assert_like_jax(function, *args, options=None, **kwargs):
    found, expected = (wrap(function, **options or {})(*args, **kwargs) for wrap in (jit, jax.jit))
    assert jax.tree.structure(found) == jax.tree.structure(expected)
    for own, other in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        assert (own.dtype, own.shape) == (other.dtype, other.shape)
        np.testing.assert_allclose(np.asarray(own, float), np.asarray(other, float), 1e-5, 1e-6)


@jit
def doubled(x):
    """Twice x."""
    return 2 * x


def test_pytrees_and_every_sort_of_leaf():
    def function(tree, unused, scale):
        return {"sum": tree["a"] * scale + tree["b"][0], "rest": (tree["b"][1], None, 7)}

    strided = np.arange(12.0).reshape(3, 4)[::-1, ::2]
    assert_like_jax(function, {"a": jnp.ones(2), "b": [strided, np.uint8(200)]}, True, scale=0.5)
    assert_like_jax(function, {"a": jnp.ones(2, jnp.bfloat16), "b": [2, np.zeros((0, 3), bool)]}, 1, scale=3)


@pytest.mark.parametrize("x64", [False, True])
def test_loops_gradients_and_products(x64):
    def descend(w, x):
        gradient = jax.grad(lambda w: jnp.sum(jnp.tanh(x @ w) ** 2))
        return jax.lax.scan(lambda w, _: (w - 0.01 * gradient(w), w.max()), w, length=5)

    with jax.enable_x64(x64):
        assert_like_jax(descend, np.linspace(-1, 1, 6).reshape(3, 2), np.linspace(0, 1, 12).reshape(4, 3))


def test_random_keys():
    def draw(key):
        key, own = jax.random.split(key)
        return key, jax.random.uniform(own, (3,))

    (key, numbers), (expected_key, expected) = (wrap(draw)(jax.random.key(1)) for wrap in (jit, jax.jit))
    assert key == expected_key and numbers.tolist() == expected.tolist()


def test_a_function_is_traced_once_for_each_shape_type_and_static_value():
    traces = []

    @jit(static_argnames="power")
    def raised(x, power):
        traces.append(power)
        return x**power

    ones = np.ones(2, np.int32)
    for x, power in [(ones, 2), (3 * ones, 2), (jnp.asarray(ones), 2), (ones, 2.0), (ones[:1], 2), (ones, 3)]:
        assert raised(x, power).tolist() == (x**power).tolist()
    assert len(traces) == 4 and raised(ones, 2.0).dtype == np.float32
    assert_like_jax(lambda x, n: x[:n], ones, n=1, options={"static_argnums": 1, "donate_argnums": ()})
    with pytest.raises(ValueError, match="hashable"):
        raised(ones, [2])


def test_it_composes_with_jax():
    x = jnp.arange(3.0)
    assert jax.grad(lambda x: doubled(x).sum())(x).tolist() == [2, 2, 2]
    assert jit(jax.vmap(doubled))(x).tolist() == [0, 2, 4]
    assert jax.jit(lambda y: jit(lambda z: y * z)(x))(x).tolist() == [0, 1, 4]
    assert doubled(doubled(x)).block_until_ready().at[0].set(9).tolist() == [9, 4, 8]


def test_it_keeps_the_functions_name_binds_as_a_method_and_pickles():
    class Model:
        shifted = jit(lambda self, x: x + 1, static_argnums=0)

    assert (doubled.__name__, doubled.__doc__, Model().shifted(1)) == ("doubled", "Twice x.", 2)
    assert pickle.loads(pickle.dumps(doubled)) is doubled
    assert pickle.loads(pickle.dumps(jit(operator.mul, static_argnums=1)))(np.ones(1), 3).tolist() == [3]


def test_explain_speaks_of_the_users_lines():
    account = jit(lambda x: jax.nn.softmax(x * x)).explain(np.ones((64, 256), np.float32))
    assert "vectorized" in account and "test_jax.py" in account


def test_what_is_unsupported_names_its_op():
    with pytest.raises(NotImplementedError, match="stablehlo.custom_call"):
        jit(jnp.linalg.eigvalsh)(np.eye(3))
    with pytest.raises(TypeError, match="masked"):
        doubled(np.ma.ones(2))


def test_ctrl_c_stops_an_endless_loop():
    script = """
import jax, os, signal, threading
from tightloop.jax import jit
spin = jit(lambda x: jax.lax.while_loop(lambda x: x > 0, lambda x: x * 1.5 % 7 + 1, x))
spin(0.0)
threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    spin(1.0)
except KeyboardInterrupt:
    print(spin(-1.0))
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=100, check=True).stdout == b"-1.0\n"
    )
