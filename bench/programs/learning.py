"""Models and their training, as JAX users write them. Each program gives a function and its arguments."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Program = tuple[Callable[..., Any], list[Any]]


def noise(*shapes: tuple[int, ...], scale: float = 1.0) -> list[Any]:
    random = np.random.default_rng(len(shapes))
    return [random.normal(0, scale, shape).astype(np.float32) for shape in shapes]


def causal_attention() -> Program:
    def attend(query: Any, key: Any, value: Any) -> Any:
        scores = jnp.einsum("hqd,hkd->hqk", query, key) / 32**0.5
        scores = jnp.where(jnp.tril(jnp.ones((256, 256), bool)), scores, -jnp.inf)
        return jnp.einsum("hqk,hkd->hqd", jax.nn.softmax(scores), value)

    return attend, noise(*[(4, 256, 32)] * 3)


def layer_norm() -> Program:
    def norm(x: Any, skip: Any, gain: Any) -> Any:
        x = x + skip
        return jax.nn.silu((x - x.mean(-1, keepdims=True)) / jnp.sqrt(x.var(-1, keepdims=True) + 1e-5) * gain)

    return norm, noise((1024, 768), (1024, 768), (768,))


def long_short_term_memory() -> Program:
    def run(inputs: Any, weights: Any) -> Any:
        def step(state: Any, x: Any) -> Any:
            enter, forget, fresh, leave = jnp.split(jnp.concatenate([x, state[0]], 1) @ weights, 4, 1)
            cell = jax.nn.sigmoid(forget) * state[1] + jax.nn.sigmoid(enter) * jnp.tanh(fresh)
            return (jax.nn.sigmoid(leave) * jnp.tanh(cell), cell), cell.sum(1)

        return jax.lax.scan(step, (jnp.zeros((8, 64), jnp.float32),) * 2, inputs)

    return run, noise((200, 8, 32), (96, 256), scale=0.2)


def logistic_regression() -> Program:
    def fit(x: Any, truth: Any) -> Any:
        labels = (x @ truth > 0).astype(jnp.float32)

        def loss(weights: Any) -> Any:
            return (jax.nn.softplus(x @ weights) - labels * (x @ weights)).mean()

        return jax.lax.fori_loop(0, 50, lambda _, w: w - 0.5 * jax.grad(loss)(w), jnp.zeros(32, jnp.float32))

    return fit, noise((2000, 32), (32,))


def adam_step() -> Program:
    def step(weights: Any, slope: Any, mean: Any, square: Any) -> Any:
        slope = slope * jnp.minimum(1, 1 / jnp.linalg.norm(slope))
        mean, square = 0.9 * mean + 0.1 * slope, 0.999 * square**2 + 0.001 * slope**2
        return weights - 1e-3 * mean / (jnp.sqrt(square) + 1e-8), mean, square

    return step, noise(*[(512, 512)] * 4)


def nearest_neighbours() -> Program:
    def find(points: Any, queries: Any) -> Any:
        distances = jnp.abs(queries[:, None] - points[None]).sum(-1)
        return distances.min(1), distances.argmin(1)

    return find, noise((2000, 16), (200, 16))


def separable_convolution() -> Program:
    def block(x: Any, depthwise: Any, pointwise: Any) -> Any:
        layout = ("NHWC", "HWIO", "NHWC")
        y = jax.lax.conv_general_dilated(x, depthwise, (1, 1), "SAME", dimension_numbers=layout, feature_group_count=32)
        return jax.nn.relu6(jax.nn.relu6(y) @ pointwise).mean((1, 2))

    return block, noise((2, 56, 56, 32), (3, 3, 1, 32), (32, 64), scale=0.4)


PROGRAMS = [
    causal_attention,
    layer_norm,
    long_short_term_memory,
    logistic_regression,
    adam_step,
    nearest_neighbours,
    separable_convolution,
]
