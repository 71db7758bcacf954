"""Tests that take `device` run on the CPU, or on the one that GLMSWEEP_TEST_DEVICE names."""

import os
import subprocess

import numpy as np
import pytest


@pytest.fixture
def device():
    return os.environ.get("GLMSWEEP_TEST_DEVICE", "cpu")


@pytest.fixture
def data():
    random = np.random.default_rng(1)
    x = random.normal(size=(120, 5)) * [1, 2, 0.5, 1, 3] + 1
    return x, x[:, 0] - 0.5 * x[:, 1] + random.normal(size=120)


@pytest.fixture
def command():
    program = os.environ.get("GLMSWEEP", "glmsweep")
    return lambda *arguments: subprocess.run([program, *arguments], check=True, capture_output=True)


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::glmsweep.SweepWarning")
    config.addinivalue_line("filterwarnings", "error::sklearn.exceptions.ConvergenceWarning")
