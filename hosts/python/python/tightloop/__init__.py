"""Formulas over NumPy arrays, compiled to fused vector loops.

>>> import numpy as np, tightloop
>>> a = np.arange(3.0)
>>> tightloop.evaluate("where(a > 0, a * a, -1)")
array([-1.,  1.,  4.])

`tightloop.jax.jit` compiles whole JAX programs.
"""

from tightloop._native import Formula, __version__, evaluate, get_num_threads, set_num_threads
from tightloop._support import UndefinedName

__all__ = ["Formula", "UndefinedName", "__version__", "evaluate", "get_num_threads", "set_num_threads"]
