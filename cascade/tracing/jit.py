"""Compiling the kernels, and running them on every core."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, cast

import numba
from numba.core import config

from cascade.tracing.kernel_cache import KernelCache

__all__ = ["core_count", "helper", "in_chunks", "kernel"]


# No other fast-math flag is safe: NaN marks a failed ray, and a reordered sum would depend on where
# its arrays lie in memory, so that one seed could give two reports.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
}
_CHUNK_RAYS = 30_000
_FEWEST_SHARED_RAYS = _CHUNK_RAYS // 8
"""With fewer, waking another thread costs more than it saves."""


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a serial function that Python calls, and keep its machine code on disk."""
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def helper[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that only kernels call, to be written out at each call.

    Constant arguments then prune it. A shared copy would also be optimised differently in a first
    run and in a cached one, and their reports would differ.
    """
    return cast(F, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, core_count() - 1), thread_name_prefix="cascade")


def core_count() -> int:
    return int(cast(Any, config).NUMBA_NUM_THREADS)


if hasattr(os, "register_at_fork"):  # a forked child inherits the pool but not its threads
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _next(waiting: deque[slice]) -> slice | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


def in_chunks(work: Callable[[slice], None], count: int, rays_each: int) -> None:
    """Call `work` on slices that cover `count` items, across the cores.

    A chunk is small enough for its rays to stay in the processor's cache. The calling thread
    takes its share.
    """
    pool, cores = _pool(), core_count() if count * rays_each > _FEWEST_SHARED_RAYS else 1
    size = max(1, min(_CHUNK_RAYS // rays_each, -(-count // cores)))
    waiting = deque(slice(at, min(at + size, count)) for at in range(0, count, size))

    def drain() -> None:
        try:
            while chunk := _next(waiting):
                work(chunk)
        finally:  # an error or an interrupt stops the other threads too
            waiting.clear()

    others = [pool.submit(drain) for _ in range(min(cores, len(waiting)) - 1)]
    drain()
    for other in others:
        if not other.cancel():
            other.result()
