"""Numerical methods and statistics, as people port them from NumPy to JAX."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

Program = tuple[Callable[..., Any], list[Any]]


def uniform(*shapes: int | tuple[int, ...]) -> list[Any]:
    rng = np.random.default_rng(0)
    return [rng.uniform(0.1, 1, shape) for shape in shapes]


def tridiagonal_sweeps() -> Program:
    """Implicit diffusion along the rows of a plate, and then along its columns."""
    n = 100

    def sweep(u: Any) -> Any:
        def forward(j: Any, state: Any) -> Any:
            p, q = state
            pivot = 3 - p[1:-1, j - 1]
            return p.at[1:-1, j].set(1 / pivot), q.at[1:-1, j].set((u[1:-1, j] + q[1:-1, j - 1]) / pivot)

        def backward(k: Any, v: Any) -> Any:
            j = n - 2 - k
            return v.at[1:-1, j].set(p[1:-1, j] * v[1:-1, j + 1] + q[1:-1, j])

        p, q = lax.fori_loop(1, n - 1, forward, (jnp.zeros_like(u), jnp.zeros_like(u)))
        return lax.fori_loop(0, n - 2, backward, u).T

    return lambda u: lax.fori_loop(0, 10, lambda _, u: sweep(u), u), uniform((n, n))


def maxwell() -> Program:
    def run(ex: Any, ey: Any, hz: Any, source: Any) -> Any:
        def step(t: Any, fields: Any) -> Any:
            ex, ey, hz = fields
            ey = ey.at[0].set(source[t]).at[1:].add(-0.5 * (hz[1:] - hz[:-1]))
            ex = ex.at[:, 1:].set(ex[:, 1:] - 0.5 * (hz[:, 1:] - hz[:, :-1]))
            curl = ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1]
            return ex, ey, hz.at[:-1, :-1].set(hz[:-1, :-1] - 0.7 * curl)

        return lax.fori_loop(0, 20, step, (ex, ey, hz))

    return run, uniform((200, 220), (200, 220), (200, 220), 20)


def limited_diffusion() -> Program:
    def run(field: Any, rate: Any) -> Any:
        lap = 4 * field[1:-1, 1:-1] - field[2:, 1:-1] - field[:-2, 1:-1] - field[1:-1, 2:] - field[1:-1, :-2]
        x, y = lap[1:, 1:-1] - lap[:-1, 1:-1], lap[1:-1, 1:] - lap[1:-1, :-1]
        x = jnp.where(x * (field[2:-1, 2:-2] - field[1:-2, 2:-2]) > 0, 0, x)
        y = jnp.where(y * (field[2:-2, 2:-1] - field[2:-2, 1:-2]) > 0, 0, y)
        return field[2:-2, 2:-2] - rate * (x[1:] - x[:-1] + y[:, 1:] - y[:, :-1])

    return run, uniform((68, 68, 60), (64, 64, 60))


def both_products() -> Program:
    return lambda a, p, r: (r @ a, a @ p), uniform((3000, 4000), 4000, 3000)


def covariance_by_rows() -> Program:
    def run(data: Any) -> Any:
        centred, count = data - data.mean(0), data.shape[1]

        def row(i: Any, result: Any) -> Any:
            wanted = jnp.arange(count) >= i
            products = centred[:, i] @ jnp.where(wanted, centred, 0) / (len(data) - 1)
            result = result.at[:, i].set(jnp.where(wanted, products, result[:, i]))
            return result.at[i].set(jnp.where(wanted, products, result[i]))

        return lax.fori_loop(0, count, row, jnp.zeros((count, count)))

    return run, uniform((300, 250))


def elimination() -> Program:
    def run(a: Any) -> Any:
        def pivot(k: Any, a: Any) -> Any:
            best = jnp.argmax(jnp.where(jnp.arange(len(a)) >= k, jnp.abs(a[:, k]), -1))
            a = a.at[jnp.array([k, best])].set(a[jnp.array([best, k])])
            return a - jnp.outer(jnp.where(jnp.arange(len(a)) > k, a[:, k] / a[k, k], 0), a[k])

        return lax.fori_loop(0, len(a), pivot, a)

    return run, uniform((150, 151))


def orbits() -> Program:
    def run(position: Any, velocity: Any, mass: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            position, velocity = state
            dx, dy, dz = (position[:, k : k + 1].T - position[:, k : k + 1] for k in range(3))
            squared = dx**2 + dy**2 + dz**2 + 0.01
            pull = jnp.hstack([(d * squared**-1.5) @ mass for d in (dx, dy, dz)])
            energy = (mass * velocity**2).sum() / 2 - jnp.triu(mass * mass.T / jnp.sqrt(squared), 1).sum()
            return (position + 1e-3 * velocity, velocity + 1e-3 * pull), energy

        return lax.scan(step, (position, velocity), length=40)

    return run, uniform((50, 3), (50, 3), (50, 1))


def radial_profile() -> Program:
    def run(data: Any, radius: Any) -> Any:
        return jnp.histogram(radius, 1000, weights=data)[0] / jnp.histogram(radius, 1000)[0]

    return run, uniform(200_000, 200_000)


def page_rank() -> Program:
    count = 20_000

    def run(sources: Any, targets: Any) -> Any:
        degree = jnp.zeros(count).at[sources].add(1)

        def step(_: Any, rank: Any) -> Any:
            return 0.15 + 0.85 * jax.ops.segment_sum((rank / jnp.maximum(degree, 1))[sources], targets, count)

        return lax.fori_loop(0, 10, step, jnp.ones(count))

    return run, list(np.random.default_rng(0).integers(0, count, (2, 200_000), np.int32))


def price_paths() -> Program:
    def run(seed: Any) -> Any:
        steps = 0.01 * jax.random.normal(jax.random.key(seed), (2000, 250), jnp.float32)
        return jnp.maximum(jnp.exp(steps.cumsum(1)).mean(1) - 1, 0).mean()

    return run, [np.uint32(1)]


def particle_filter() -> Program:
    def run(seed: Any, readings: Any) -> Any:
        def step(particles: Any, given: Any) -> Any:
            key, reading = given
            particles = 0.9 * particles + 0.3 * jax.random.normal(key, particles.shape)
            weights = jax.nn.softmax(-2 * (particles - reading) ** 2)
            chosen = jnp.searchsorted(weights.cumsum(), (jnp.arange(len(particles)) + 0.5) / len(particles))
            return particles[chosen], weights @ particles

        return lax.scan(step, jnp.zeros(1000), (jax.random.split(jax.random.key(seed), len(readings)), readings))[1]

    return run, [np.uint32(1), *uniform(50)]


def pendulums() -> Program:
    def swing(start: Any) -> Any:
        def step(_: Any, y: Any) -> Any:
            return y + 0.01 * jnp.array([y[1], -jnp.sin(y[0]) - 0.1 * y[1]])

        return lax.fori_loop(0, 500, step, start)

    return jax.vmap(swing), uniform((512, 2))


def edit_distance() -> Program:
    def run(first: Any, second: Any) -> Any:
        def row(above: Any, letter: Any) -> Any:
            def cell(left: Any, best: Any) -> Any:
                return (jnp.minimum(left + 1, best),) * 2

            best = jnp.minimum(above[1:] + 1, above[:-1] + (second != letter))
            return jnp.concatenate([above[:1] + 1, lax.scan(cell, above[0] + 1, best)[1]]), None

        return lax.scan(row, jnp.arange(len(second) + 1), first)[0]

    return run, list(np.random.default_rng(0).integers(0, 4, (2, 600), np.int32))


PROGRAMS = [
    tridiagonal_sweeps,
    maxwell,
    limited_diffusion,
    both_products,
    covariance_by_rows,
    elimination,
    orbits,
    radial_profile,
    page_rank,
    price_paths,
    particle_filter,
    pendulums,
    edit_distance,
]
