"""Where a GPU's time goes, from PyTorch's profiler, which sees every CUDA call of the process."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import torch

LEAST_SHARE = 0.005


def short_name(kernel: str) -> str:
    own = re.search(r"run_teams<(.*)>\(", kernel)
    name = own[1] if own else kernel.removeprefix("void ")
    return re.sub(r"glmsweep::detail::(gpu::)?|\(anonymous namespace\)::", "", name).strip()[:80]


def totals(events: Iterable[Any]) -> dict[str, tuple[int, float]]:
    """The count and the seconds of each kind of event, the longest first, less the smallest."""
    lengths = defaultdict(list)
    for event in events:
        lengths[short_name(event.name())].append(event.duration_ns() / 1e9)
    least = LEAST_SHARE * sum(map(sum, lengths.values()))
    kinds = sorted(lengths.items(), key=lambda kind: -sum(kind[1]))
    return {name: (len(own), round(sum(own), 4)) for name, own in kinds if sum(own) >= least}


def busy_seconds(events: Iterable[Any]) -> float:
    """The time in which at least one of the events was under way."""
    busy = end = 0
    for start, length in sorted((event.start_ns(), event.duration_ns()) for event in events):
        busy += max(start + length - max(start, end), 0)
        end = max(end, start + length)
    return round(busy / 1e9, 4)


def trace(work: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """What work() returns, with the time of each kernel and copy, and of the host's CUDA calls."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        result = work()
    events = profile.profiler.kineto_results.events()
    on_gpu = [event for event in events if event.device_type() == torch.autograd.DeviceType.CUDA]
    on_host = [event for event in events if event.device_type() != torch.autograd.DeviceType.CUDA]
    return result | {
        "gpu_busy": busy_seconds(on_gpu),
        "launches": len(on_gpu),
        "kernels": totals(on_gpu),
        "host_calls": totals(on_host),
    }
