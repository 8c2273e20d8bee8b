"""`jit` stands in for `jax.jit` on a CPU. JAX traces the function, and tightloop compiles it as one program."""

import functools
import inspect
import types
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple, overload

import jax
import numpy as np

from tightloop._native import Kernel, get_num_threads, remarks
from tightloop._support import refuse_mask

__all__ = ["Array", "Jitted", "jit"]

#: The most programs that one function keeps.
MAX_PROGRAMS = 256

_flatten = jax.tree_util.default_registry.flatten


class Array(np.ndarray[Any, Any]):
    """A result: a NumPy array with what JAX code asks of its own. `jax.numpy.asarray` makes a `jax.Array` of it."""

    def block_until_ready(self) -> "Array":
        """Does nothing, since a call returns only when it is done."""
        return self

    @property
    def at(self) -> Any:
        """JAX's indexed updates, as in `x.at[0].set(1)`."""
        return jax.numpy.asarray(self).at


class _Program(NamedTuple):
    kernel: Kernel
    results: Any
    #: The positions of the arguments that are random keys, which travel as their data.
    key_arguments: list[int]
    #: Those of the results, with their dtypes.
    key_results: list[tuple[int, Any]]


def _describe(leaf: Any) -> object:
    """All that JAX's trace depends on, for an argument that is no plain NumPy array."""
    if isinstance(leaf, jax.core.Tracer):
        return jax.core.Tracer
    if isinstance(leaf, jax.Array):
        _JAX_ARRAYS.add(type(leaf))
        return _describe_jax_array(leaf)
    if isinstance(leaf, np.ndarray):
        refuse_mask(leaf, "an argument")
        return leaf.shape, leaf.dtype, getattr(leaf, "weak_type", False)
    return type(leaf)


def _describe_jax_array(leaf: Any) -> Hashable:
    aval = leaf.aval
    return aval.shape, aval.dtype, aval.weak_type


#: The classes of JAX's arrays that have been seen. `isinstance` would take as long as a small call.
_JAX_ARRAYS: set[type] = set()
_NUMPY_ARRAYS = (np.ndarray, Array)


def _is_key(dtype: Any) -> bool:
    return bool(jax.dtypes.issubdtype(dtype, jax.dtypes.prng_key))


def _static_parameters(
    function: Callable[..., Any], numbers: int | Iterable[int] | None, names: str | Iterable[str] | None
) -> tuple[tuple[int, ...], tuple[str, ...]]:
    """As in JAX, a parameter that can be passed either way is static either way, unless both lists are given."""
    positions = (numbers,) if isinstance(numbers, int) else tuple(numbers or ())
    keywords = (names,) if isinstance(names, str) else tuple(names or ())
    if (numbers is None) == (names is None):
        return positions, keywords
    try:
        parameters = enumerate(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return positions, keywords
    either = [(at, it.name) for at, it in parameters if it.kind is it.POSITIONAL_OR_KEYWORD]
    return (
        positions or tuple(at for at, name in either if name in keywords),
        keywords or tuple(name for at, name in either if at in positions),
    )


class Jitted:
    """A function that is compiled once for each combination of shapes, dtypes and static arguments."""

    def __init__(
        self,
        function: Callable[..., Any],
        static_argnums: int | Iterable[int] | None = None,
        static_argnames: str | Iterable[str] | None = None,
    ) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._numbers, self._names = _static_parameters(function, static_argnums, static_argnames)
        self._traced = jax.jit(function, static_argnums=self._numbers, static_argnames=self._names, keep_unused=True)
        self._programs: dict[Hashable, _Program] = {}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        static, dynamic = self._split(args, kwargs) if self._numbers or self._names else ((), (args, kwargs))
        leaves, tree = _flatten(dynamic)
        parts = [static, tree, jax.enable_x64.value, get_num_threads()]
        for leaf in leaves:
            if type(leaf) in _NUMPY_ARRAYS:
                parts.append((leaf.shape, leaf.dtype, False))
            else:
                parts.append(_describe_jax_array(leaf) if type(leaf) in _JAX_ARRAYS else _describe(leaf))
        key = tuple(parts)
        try:
            program = self._programs.get(key)
        except TypeError as error:
            raise ValueError(f"a static argument has to be hashable: {error}") from None
        program = program or self._compile(key, args, kwargs)
        if program is None:
            return self._traced(*args, **kwargs)
        for position in program.key_arguments:
            leaves[position] = jax.random.key_data(leaves[position])
        results = program.kernel.run(leaves)
        for position, dtype in program.key_results:
            results[position] = jax.random.wrap_key_data(results[position], dtype=dtype)
        return program.results.unflatten(results)

    def explain(self, /, *args: Any, **kwargs: Any) -> str:
        """What is fused, stored, vectorized and threaded for these arguments. Nothing is run."""
        return "\n".join(dict.fromkeys(remarks(_text(self._traced.trace(*args, **kwargs)))))

    def clear_cache(self) -> None:
        """Frees its programs, so that the next call traces the function again."""
        self._programs.clear()
        self._traced.clear_cache()

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None else types.MethodType(self, instance)

    def __reduce__(self) -> Any:
        # As a decorator it has taken the name under which the function itself would be pickled.
        module, name = inspect.getmodule(self._function), getattr(self._function, "__qualname__", "")
        if getattr(module, name, None) is self and self.__module__ != "__main__":
            return name
        return Jitted, (self._function, self._numbers, self._names)

    def _split(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[object, Any]:
        """The static arguments, with their types since `1 == 1.0`, and the others."""
        positional, named = list(args), dict(kwargs)
        static = []
        for position in self._numbers:
            if -len(args) <= position < len(args):
                static.append((position, type(args[position]), args[position]))
                positional[position] = None
        keywords = [(name, type(kwargs[name]), named.pop(name)) for name in self._names if name in kwargs]
        return (*static, *keywords), (positional, named)

    def _compile(self, key: tuple[Any, ...], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Program | None:
        """`None` under one of JAX's own transformations, which has to see into the function."""
        if any(part is jax.core.Tracer for part in key):
            return None
        traced = self._traced.trace(*args, **kwargs)
        inputs, outputs = traced.jaxpr.in_avals, traced.jaxpr.out_avals
        closes_over_tracers = any(isinstance(constant, jax.core.Tracer) for constant in traced.jaxpr.consts)
        if closes_over_tracers or len(inputs) != len(jax.tree.leaves(traced.args_info)):
            return None
        program = _Program(
            Kernel(_text(traced), [_storage(aval.dtype) for aval in (*inputs, *outputs)], Array),
            jax.tree.structure(traced.out_info),
            [position for position, aval in enumerate(inputs) if _is_key(aval.dtype)],
            [(position, aval.dtype) for position, aval in enumerate(outputs) if _is_key(aval.dtype)],
        )
        for oldest in list(self._programs)[: 1 - MAX_PROGRAMS]:
            self._programs.pop(oldest, None)
        self._programs[key] = program
        return program


def _text(traced: Any) -> str:
    return str(traced.lower(lowering_platforms=("cpu",)).as_text(debug_info=True))


def _storage(dtype: Any) -> np.dtype[Any]:
    """The dtype in which StableHLO holds one of JAX's."""
    stored: np.dtype[Any] = np.dtype(np.uint32 if _is_key(dtype) else np.bool_ if dtype == jax.dtypes.float0 else dtype)
    return stored


@overload
def jit(fun: Callable[..., Any], /, **options: Any) -> Jitted: ...
@overload
def jit(**options: Any) -> Callable[[Callable[..., Any]], Jitted]: ...
def jit(fun: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compiles `fun` when it is called, as `jax.jit` does. It is also a decorator, with options or without.

    `static_argnums` and `static_argnames` are JAX's. `donate_argnums`, `donate_argnames`, `keep_unused` and `inline`
    are accepted, and change nothing. An op that tightloop cannot run raises a `NotImplementedError` that names it.
    """
    if fun is None:
        return functools.partial(jit, **options)
    ignored = ("donate_argnums", "donate_argnames", "keep_unused", "inline")
    return Jitted(fun, **{name: value for name, value in options.items() if name not in ignored})
