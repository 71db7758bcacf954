"""Arrays on a GPU: PyTorch's and CuPy's on a real one, and a stand-in on the emulated one."""

import ctypes
import os
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import glmsweep


class EmulatedArray:
    """NumPy's DLPack capsule, pointed at a copy in the emulated GPU's memory."""

    def __init__(self, values):
        runtime = ctypes.CDLL(os.environ["GLMSWEEP_CUDA_MODULE"])
        self.values, self.shape = values, values.shape
        self.pointer, size = ctypes.c_void_p(), ctypes.c_size_t(values.nbytes)
        assert runtime.cudaMalloc(ctypes.byref(self.pointer), size) == 0
        assert (
            runtime.cudaMemcpyAsync(
                self.pointer, ctypes.c_void_p(values.ctypes.data), size, 1, None
            )
            == 0
        )

    def __len__(self):
        return len(self.values)

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, stream):
        assert stream == 1
        capsule = self.values.__dlpack__()
        unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = unwrap(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_void_p.from_address(tensor).value = self.pointer.value
        ctypes.c_int.from_address(tensor + 8).value = 2
        return capsule


@pytest.fixture(params=["emulated", "torch", "cupy"])
def to_gpu(request, device):
    is_emulated = "emulated" in os.environ.get("GLMSWEEP_CUDA_MODULE", "")
    if device == "cpu" or is_emulated != (request.param == "emulated"):
        pytest.skip("not for this device")
    if is_emulated:
        return EmulatedArray
    library = pytest.importorskip(request.param)
    if request.param == "cupy":
        return library.asarray
    return lambda values: library.from_numpy(values).cuda().requires_grad_(values.dtype.kind == "f")


@pytest.mark.parametrize("arrange", [np.ascontiguousarray, lambda x: np.asfortranarray(x, "f4")])
def test_a_sweep_runs_where_x_is(data, to_gpu, arrange):
    x, y = arrange(data[0]), (data[1] > 0).astype(int)
    expected = glmsweep.SweepClassifier(lambdas=[0.1, 0.01], cv=2, tol=1e-9, device="cpu").fit(x, y)
    labels = y if to_gpu is EmulatedArray else to_gpu(y)
    found = glmsweep.SweepClassifier(lambdas=[0.1, 0.01], cv=2, tol=1e-9).fit(to_gpu(x), labels)
    assert found.result_.run["plan"]["device_reason"] == "the data is already there"
    assert_allclose(found.predict_proba(to_gpu(x)), expected.predict_proba(x), atol=1e-7)


def test_x_is_not_uploaded_again(to_gpu):
    x = np.random.default_rng(5).normal(size=(4000, 100))
    result = glmsweep.sweep(to_gpu(x), x[:, 0], lambdas=1, cv=0, memory=3 << 20)
    assert not result.run["plan"]["streams"]
    assert result.run["plan"]["peak_memory"] < x.nbytes


def test_a_tensor_is_exported_with_its_own_gpu_current(monkeypatch):
    """A stand-in for PyTorch, which refuses to export a tensor from any other GPU."""
    current = [0]

    class Tensor:
        shape = (3, 2)

        def __dlpack_device__(self):
            return 2, 1

        def __dlpack__(self, *, stream):
            return f"exported from cuda:{current[-1]}"

    @contextmanager
    def device(ordinal):
        current.append(ordinal)
        yield
        current.pop()

    torch = SimpleNamespace(Tensor=Tensor, cuda=SimpleNamespace(device=device))
    monkeypatch.setitem(sys.modules, "torch", torch)
    assert glmsweep._arrays.as_features(Tensor()) == "exported from cuda:1"
    assert current == [0]


def test_long_integers_on_a_gpu_are_refused(data, to_gpu):
    with pytest.raises(ValueError, match="must be float32, float64, int8"):
        glmsweep.sweep(to_gpu(data[0].astype(int)), data[1])
