"""Threads, forks, signals and other processes."""

import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tightloop import Formula, evaluate

#: Hours of work in no memory.
ENDLESS = """
import numpy as np, os, signal, threading, tightloop
x = np.broadcast_to(np.arange(1e5), (10**8, 10**5))
tightloop.evaluate("sum(sin(x))", x=x[:2])
"""


def output_of(script):
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=100, check=True
    ).stdout


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_call_while_other_threads_run(threads):
    # The timer's thread can only send the signal if the call has released the GIL.
    script = f"""{ENDLESS}
tightloop.set_num_threads({threads})
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    tightloop.evaluate("sum(sin(x))")
except KeyboardInterrupt:
    print(tightloop.evaluate("sum(x)", x=np.ones(2**21)))
"""
    assert output_of(script) == "2097152.0\n"


def test_a_call_goes_on_if_the_handler_raises_nothing():
    x, seen = np.broadcast_to(np.ones(10**4), (10**4, 10**4)), threading.Event()
    usual = signal.signal(signal.SIGINT, lambda *_: seen.set())
    threading.Timer(0.2, signal.raise_signal, (signal.SIGINT,)).start()
    while not seen.is_set():
        assert evaluate("sum(sqrt(x))", x=x) == 1e8
    signal.signal(signal.SIGINT, usual)


def test_many_threads_compile_and_call_at_once():
    x = np.arange(1e5)
    with ThreadPoolExecutor(4) as pool:
        sums = list(pool.map(lambda k: evaluate(f"sum(x * k + {k % 7})", x=x, k=k), range(100)))
    assert sums == [(x * k + k % 7).sum() for k in range(100)]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_formula_runs_in_other_processes(method):
    formula, arrays = Formula("sum(exp(x))"), [np.zeros(10**6), np.zeros(5, np.float32)]
    assert formula(arrays[0]) == 10**6
    assert pickle.loads(pickle.dumps(formula)).text == formula.text
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.map_async(formula, arrays).get(100) == [10**6, 5]


def test_a_formula_runs_on_dasks_distributed_scheduler():
    import dask.array as da
    from distributed import Client, LocalCluster

    x = np.arange(100.0)
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=True, **options) as cluster, Client(cluster):
        blocks = da.from_array(x, chunks=30)
        assert da.map_blocks(Formula("a * b + 1"), blocks, blocks).compute().tolist() == (x * x + 1).tolist()
