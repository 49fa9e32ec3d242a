"""The figures of a CPU profile. Field names are those of cpu.json."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from mtbench_tools.capture import describe_quality, share
from mtbench_tools.cpp_names import is_unknown
from mtbench_tools.cpu.perf_script import Samples
from mtbench_tools.cpu.unwinding import Unwinding

_ROWS_SHOWN = 15


@dataclass(frozen=True)
class Function:
    name: str
    self_share: float
    total_share: float


@dataclass(frozen=True)
class Report:
    samples: int
    unwinding: str
    unknown_frame_share: float
    lost_event_share: float
    functions: list[Function]


def summarise(samples: Samples, unwinding: Unwinding) -> Report:
    own: Counter[str] = Counter()
    total: Counter[str] = Counter()
    all_frames = unknown_frames = 0
    for (_thread, *frames), weight in samples.stacks.items():
        own[frames[-1]] += weight
        for name in set(frames):  # A recursive function is still in the sample only once.
            total[name] += weight
        all_frames += weight * len(frames)
        unknown_frames += weight * sum(map(is_unknown, frames))
    count = sum(samples.stacks.values())
    ranked = sorted(total, key=lambda name: (-own[name], -total[name], name))
    return Report(
        samples=count,
        unwinding=unwinding.value,
        unknown_frame_share=share(unknown_frames, all_frames),
        lost_event_share=share(samples.lost, samples.lost + count),
        functions=[Function(name, own[name] / count, total[name] / count) for name in ranked],
    )


def table(report: Report) -> str:
    quality = describe_quality(report.unknown_frame_share, report.lost_event_share)
    rows = [
        f"{function.self_share:6.1%} {function.total_share:6.1%}  {function.name}"
        for function in report.functions[:_ROWS_SHOWN]
    ]
    heading = f"{report.samples} samples, {report.unwinding} unwinding, {quality}"
    return "\n".join([heading, "", "  self  total  function", *rows])
