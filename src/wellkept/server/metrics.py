"""What `/metrics` shows. No name or label comes from a caller's text or ids."""

import os
from collections.abc import Iterator, Sequence
from ctypes import Array, c_int64
from functools import partial

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from wellkept import Memory

# Where this is set when `prometheus_client` is imported, each process counts in a file there.
SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

FROM_METER = {
    "recalled_blocks": "Blocks of memories written for a prompt or a tool's result.",
    "recalled_tokens": "Tokens in those blocks.",
    "promoted_facts": "Facts that promotion added, alone or in place of another.",
    "promoted_retirements": "Facts that promotion retired.",
    "promoted_log_entries": "Log entries that promotion added.",
    "rejected_promotions": "Proposed changes that failed a check.",
    "model_calls": "Calls to the language model.",
    "model_failures": "Calls to the language model that failed.",
    "model_input_tokens": "Tokens sent to the language model, as it reported them.",
    "model_cached_tokens": "The part of those that the provider had cached.",
    "model_output_tokens": "Tokens that the language model wrote.",
}


class Metrics:
    """`pids` are those of all the server's workers, if it has several."""

    def __init__(self, memory: Memory, pids: "Array[c_int64] | None") -> None:
        self._memory, self._pids = memory, pids
        self._own = own = CollectorRegistry()
        self.requests = Counter(
            "wellkept_requests", "Requests.", ["method", "route", "status"], registry=own
        )
        self.seconds = Histogram(
            "wellkept_request_seconds", "Time to answer.", ["method", "route"], registry=own
        )
        self.sweeps = Counter(
            "wellkept_sweeps", "Runs of background expiry.", ["outcome"], registry=own
        )
        self._metered = {
            name: Counter(f"wellkept_{name}", about, registry=own)
            for name, about in FROM_METER.items()
        }

    def add(self, name: str, amount: int) -> None:
        """A listener for `Memory.meter`."""
        self._metered[name].inc(max(amount, 0))  # a model reports its own usage

    def page(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        if SHARED_FOLDER in os.environ:
            yield from MultiProcessCollector(None).collect()  # type: ignore[no-untyped-call]
        else:
            yield from self._own.collect()
        yield from _by_worker(self._pids[:]) if self._pids else _of_process(os.getpid())
        about = "Items in the store that are found by keyword only, until they are embedded."
        yield GaugeMetricFamily("wellkept_pending_items", about, self._memory.count_pending())


def _of_process(pid: int) -> list[Metric]:
    return list(ProcessCollector(pid=partial(int, pid), registry=None).collect())


def _by_worker(pids: Sequence[int]) -> list[Metric]:
    """Each worker's memory, time and files, labelled with its number."""
    merged: dict[str, Metric] = {}
    for number, pid in enumerate(pids):
        for metric in _of_process(pid):
            blank = Metric(metric.name, metric.documentation, metric.type)
            for sample in metric.samples:
                labels = {"worker": str(number)}
                merged.setdefault(metric.name, blank).add_sample(sample.name, labels, sample.value)
    return list(merged.values())
