"""Images, grids and iterations, as JAX users write them. Each program gives a function and its arguments."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

Program = tuple[Callable[..., Any], list[Any]]


def field(*shape: int, dtype: type = np.float32) -> Any:
    return np.random.default_rng(sum(shape)).random(shape).astype(dtype)


def laplacian(u: Any) -> Any:
    return jnp.roll(u, 1, 0) + jnp.roll(u, -1, 0) + jnp.roll(u, 1, 1) + jnp.roll(u, -1, 1) - 4 * u


def game_of_life() -> Program:
    def step(_: Any, cells: Any) -> Any:
        shifts = [(row, column) for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]
        around = sum(jnp.roll(cells, shift, (0, 1)) for shift in shifts)
        return ((around == 3) | (cells == 1) & (around == 2)).astype(jnp.uint8)

    return lambda cells: jax.lax.fori_loop(0, 20, step, cells), [(field(256, 256) < 0.3).astype(np.uint8)]


def reaction_diffusion() -> Program:
    def step(_: Any, state: Any) -> Any:
        u, v = state
        reacted = u * v * v
        return u + 0.16 * laplacian(u) - reacted + 0.035 * (1 - u), v + 0.08 * laplacian(v) + reacted - 0.1 * v

    return lambda u, v: jax.lax.fori_loop(0, 50, step, (u, v)), [field(128, 128), field(128, 128)[::-1] / 4]


def waves() -> Program:
    def step(state: Any, _: Any) -> Any:
        before, now = state
        wide = jnp.pad(now, 1)
        bent = wide[2:, 1:-1] + wide[:-2, 1:-1] + wide[1:-1, 2:] + wide[1:-1, :-2] - 4 * now
        return (now, 2 * now - before + 0.2 * bent), (now * now).sum()

    return lambda u: jax.lax.scan(step, (u, u), length=50), [field(200, 200, dtype=np.float64)]


def conjugate_gradients() -> Program:
    def solve(b: Any) -> Any:
        def step(state: Any) -> Any:
            x, residual, direction, error = state
            image = 4.5 * direction - jnp.pad(direction[1:], (0, 1)) - jnp.pad(direction[:-1], (1, 0))
            length = error / (direction @ image)
            residual = residual - length * image
            return (
                x + length * direction,
                residual,
                residual + residual @ residual / error * direction,
                residual @ residual,
            )

        return jax.lax.while_loop(lambda state: state[3] > 1e-20, step, (0 * b, b, b, b @ b))[0]

    return solve, [field(20_000, dtype=np.float64)]


def mandelbrot() -> Program:
    def count(xs: Any, ys: Any) -> Any:
        def step(_: Any, state: Any) -> Any:
            x, y, steps = state
            inside = x * x + y * y < 4
            return (
                jnp.where(inside, x * x - y * y + xs, x),
                jnp.where(inside, 2 * x * y + ys[:, None], y),
                steps + inside,
            )

        zeros = jnp.zeros((200, 300))
        return jax.lax.fori_loop(0, 20, step, (zeros, zeros, zeros.astype(jnp.int32)))[2]

    return count, [np.linspace(-2, 1, 300), np.linspace(-1, 1, 200)]


def viterbi() -> Program:
    def decode(moves: Any, scores: Any) -> Any:
        def forward(best: Any, score: Any) -> Any:
            paths = best[:, None] + moves
            return paths.max(0) + score, paths.argmax(0)

        best, came_from = jax.lax.scan(forward, jnp.zeros(24), scores)
        return jax.lax.scan(lambda state, row: (row[state], state), best.argmax(), came_from, reverse=True)[1]

    return decode, [field(24, 24, dtype=np.float64), field(1000, 24, dtype=np.float64)]


def unsharp_mask() -> Program:
    def sharpen(rgb: Any) -> Any:
        taps, wide = [0.06, 0.24, 0.4, 0.24, 0.06], jnp.pad(rgb, ((2, 2), (2, 2), (0, 0)), mode="reflect")
        down: Any = sum(tap * wide[at : at + 720] for at, tap in enumerate(taps))
        soft = sum(tap * down[:, at : at + 1280] for at, tap in enumerate(taps))
        return jnp.clip(2 * rgb - soft, 0, 1)

    return sharpen, [field(720, 1280, 3)]


def pyramid() -> Program:
    def detail(image: Any) -> Any:
        half = image.reshape(512, 2, 512, 2).mean((1, 3))
        quarter = half.reshape(256, 2, 256, 2).mean((1, 3))
        return image - half.repeat(2, 0).repeat(2, 1), half - quarter.repeat(2, 0).repeat(2, 1), quarter

    return detail, [field(1024, 1024)]


def opening() -> Program:
    def clean(image: Any) -> Any:
        thin = jax.lax.reduce_window(image, jnp.inf, jax.lax.min, (5, 5), (1, 1), "SAME")
        return jax.lax.reduce_window(thin, -jnp.inf, jax.lax.max, (5, 5), (1, 1), "SAME")

    return clean, [field(720, 1280)]


def equalization() -> Program:
    def equalize(grey: Any) -> Any:
        below = jnp.cumsum(jnp.bincount(grey.ravel(), length=256))
        return (below * 255 // grey.size).astype(jnp.uint8)[grey]

    return equalize, [(field(720, 1280) ** 2 * 256).astype(np.uint8)]


PROGRAMS = [
    game_of_life,
    reaction_diffusion,
    waves,
    conjugate_gradients,
    mandelbrot,
    viterbi,
    unsharp_mask,
    pyramid,
    opening,
    equalization,
]
