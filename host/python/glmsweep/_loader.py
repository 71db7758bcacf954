"""Loads the engine. The package imports this first."""

import importlib
import os
import resource

import numpy  # noqa: F401  Its BLAS loads here, with the user's own settings.


def _load_engine() -> None:
    """The engine never uses its OpenBLAS's pool of threads, each of which maps a large buffer.

    Under `ulimit -v` or `-d` that mapping could fail, and OpenBLAS would retry it for ever.
    """
    name = "OPENBLAS_NUM_THREADS"
    limits = {resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)}
    if limits == {resource.RLIM_INFINITY}:
        return
    users = os.environ.get(name)
    os.environ[name] = "1"
    try:
        importlib.import_module("._engine", __package__)
    finally:
        del os.environ[name]
        if users is not None:
            os.environ[name] = users


_load_engine()
