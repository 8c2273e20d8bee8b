"""Kernels of the same kinds as the main set, with other element types, functions and access patterns."""

import math

from driver import Arguments, Array, Data, Functions, out

TAPS = 9

ARGUMENTS: dict[str, Arguments] = {
    "sigmoid": lambda n, s: [Array("f32", (n,), -6, 6), out("f32", n)],
    "entropy": lambda n, s: [Array("f64", (n // 2,), 0.001, 1), out("f64", n // 2)],
    "rotate": lambda n, s: [Array("f32", (n,)), Array("f32", (n,), -10, 10), out("f32", n)],
    "erf": lambda n, s: [Array("f32", (n,), -3, 3), out("f32", n)],
    "powf": lambda n, s: [Array("f32", (n,), 0.1, 4), Array("f32", (n,), -2, 2), out("f32", n)],
    "tanh_f64": lambda n, s: [Array("f64", (n // 2,), -3, 3), out("f64", n // 2)],
    "digits": lambda n, s: [Array("i32", (n,), 0, 1 << 22), out("i32", n)],
    "hash": lambda n, s: [Array("i64", (n // 2,), 0, 1 << 22), out("i64", n // 2)],
    "quantize": lambda n, s: [Array("f64", (n // 2,), -1, 1), out("i32", n // 2)],
    "gcd": lambda n, s: [*[Array("i32", (n // 8,), 20, 100)] * 2, out("i32", n // 8)],
    "update_if": lambda n, s: [Array("f32", (n,), -1, 1), out("f32", n)],
    "reverse": lambda n, s: [Array("f64", (n // 2,)), out("f64", n // 2)],
    "magnitude": lambda n, s: [Array("f32", (n // 2 * 2,)), out("f32", n // 2)],
    "lookup": lambda n, s: [Array("f64", (2048,)), Array("i64", (n // 2,), 0, 2048), out("f64", n // 2)],
    "fir": lambda n, s: [Array("f32", (n + TAPS - 1,)), Array("f32", (TAPS,)), out("f32", n)],
    "column_max": lambda n, s: [Array("i32", (s, s), 0, 1 << 22), out("i32", s)],
    "matvec": lambda n, s: [Array("f64", (s, s)), Array("f64", (s,)), out("f64", s)],
    "plain_matmul": lambda n, s: [Array("f64", (s, 96)), Array("f64", (96, 96)), out("f64", s, 96)],
    "transpose_f64": lambda n, s: [Array("f64", (s, s // 2)), out("f64", s // 2, s)],
    "prefix_sum": lambda n, s: [Array("i64", (n // 2,), 0, 100), out("i64", n // 2)],
    "smooth_channels": lambda n, s: [Array("f32", (n // 4, 4)), out("f32", n // 4, 4)],
    "three_passes": lambda n, s: [*[Array("f32", (n,))] * 2, out("f32", n)],
    "count_lines": lambda n, s: [Array("i8", (n,), 0, 60), out("i64", 1)],
    "block_distance": lambda n, s: [*[Array("i8", (n,), -128, 128)] * 2, out("i32", 1)],
    "dot_i16": lambda n, s: [*[Array("i16", (n,), -100, 100)] * 2, out("i32", 1)],
    "alpha_blend": lambda n, s: [*[Array("i8", (n,), -128, 128)] * 3, out("i8", n)],
    "to_upper": lambda n, s: [Array("i8", (n,), 32, 127), out("i8", n)],
    "complex_product": lambda n, s: [*[Array("f32", (n // 2, 2))] * 2, out("f32", n // 2, 2)],
    "halve": lambda n, s: [Array("i8", (2 * n,), -128, 128), out("i8", n)],
    "scatter_points": lambda n, s: [Array("f32", (n // 4, 4)), Array("i32", (n // 4,), 0, 64), out("f32", 64, 4)],
    "keep_positive": lambda n, s: [Array("f32", (n,), -1, 1), out("f32", n)],
    "range_of": lambda n, s: [Array("f32", (n,), -1, 1), out("f32", 2)],
}


def xla_functions() -> Functions:
    import jax
    import jax.numpy as jnp

    def mix(x: Data) -> Data:
        prime = jnp.uint64(6364136223846793005)
        a = x.astype(jnp.uint64) * prime
        return ((a ^ (a >> 29)) * prime) >> 40

    return {
        "sigmoid": lambda x: 1 / (1 + jnp.exp(-x)),
        "entropy": lambda x: x * jnp.log(x),
        "rotate": lambda x, t: x * jnp.cos(t) + jnp.sin(t),
        "erf": jax.lax.erf,
        "powf": jnp.power,
        "tanh_f64": jnp.tanh,
        "digits": lambda x: jax.lax.rem(jax.lax.div(x, jnp.int32(10)), jnp.int32(7)),
        "hash": mix,
        "quantize": lambda x: jnp.clip(x * 127, -100, 100).astype(jnp.int32),
        "gcd": jnp.gcd,
        "update_if": lambda x: jnp.where(x > 0, jnp.sqrt(x), 0),
        "reverse": lambda x: x[::-1],
        "magnitude": lambda z: z[::2] ** 2 + z[1::2] ** 2,
        "lookup": lambda table, at: table[at],
        "fir": lambda x, taps: sum(x[k : x.size - TAPS + 1 + k] * taps[k] for k in range(TAPS)),
        "column_max": lambda x: x.max(axis=0),
        "matvec": jnp.matmul,
        "plain_matmul": jnp.matmul,
        "transpose_f64": lambda x: x.T,
        "prefix_sum": jnp.cumsum,
    }


def numba_functions() -> Functions:
    from numba import njit

    @njit
    def entropy(x: Data, out: Data) -> None:
        for i in range(out.size):
            out[i] = x[i] * math.log(x[i])

    @njit
    def gcd(x: Data, y: Data, out: Data) -> None:
        for i in range(out.size):
            a, b = x[i], y[i]
            while a != b:
                a, b = min(a, b), max(a, b) - min(a, b)
            out[i] = a

    @njit
    def update_if(x: Data, out: Data) -> None:
        for i in range(out.size):
            if x[i] > 0:
                out[i] = math.sqrt(x[i])

    @njit
    def magnitude(z: Data, out: Data) -> None:
        for i in range(out.size):
            out[i] = z[2 * i] * z[2 * i] + z[2 * i + 1] * z[2 * i + 1]

    @njit
    def lookup(table: Data, at: Data, out: Data) -> None:
        for i in range(out.size):
            out[i] = table[at[i]]

    @njit(fastmath={"reassoc", "contract"})
    def matvec(a: Data, x: Data, out: Data) -> None:
        for i in range(a.shape[0]):
            total = 0.0
            for j in range(a.shape[1]):
                total += a[i, j] * x[j]
            out[i] = total

    @njit
    def prefix_sum(x: Data, out: Data) -> None:
        total = 0
        for i in range(out.size):
            total += x[i]
            out[i] = total

    named: list[Data] = [entropy, gcd, update_if, magnitude, lookup, matvec, prefix_sum]
    return {f.__name__: f for f in named}
