"""The figures of a CPU profile. Field names are those of cpu.json."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass

from mtbench_tools.capture import describe_quality, share
from mtbench_tools.cpp_names import is_unknown
from mtbench_tools.cpu.perf_script import Samples
from mtbench_tools.cpu.unwinding import Unwinding
from mtbench_tools.debug_symbols import Symbols
from mtbench_tools.stages import UNNAMED, stage_of

_ROWS_SHOWN = 15
_STAGES_SHOWN = 8


@dataclass(frozen=True)
class Function:
    name: str
    self_share: float
    total_share: float
    statement_us: float  # Its own time, in threads that serve clients.
    stage: str  # The commonest in those samples, or without any in all that it is in.


@dataclass(frozen=True)
class Stage:
    name: str
    share: float
    total_us: float
    statement_us: float


@dataclass(frozen=True)
class Report:
    samples: int
    unwinding: str
    unknown_frame_share: float
    lost_event_share: float
    includes_kernel: bool
    symbols: Symbols
    statement_us: float
    stages: list[Stage]
    functions: list[Function]


def summarise(
    samples: Samples, unwinding: Unwinding, hertz: int, symbols: Symbols, includes_kernel: bool
) -> Report:
    all_frames = unknown_frames = 0
    for (_thread, *frames), weight in samples.stacks.items():
        all_frames += weight * len(frames)
        unknown_frames += weight * sum(map(is_unknown, frames))
    count = sum(samples.stacks.values())
    sample_us = 1e6 / hertz
    return Report(
        samples=count,
        unwinding=unwinding.value,
        unknown_frame_share=share(unknown_frames, all_frames),
        lost_event_share=share(samples.lost, samples.lost + count),
        includes_kernel=includes_kernel,
        symbols=symbols,
        statement_us=sum(samples.in_sessions.values()) * sample_us,
        stages=_stages(samples, sample_us),
        functions=_functions(samples, sample_us),
    )


def table(report: Report) -> str:
    quality = describe_quality(report.unknown_frame_share, report.lost_event_share)
    lines = [f"{report.samples} samples, {report.unwinding} unwinding, {quality}"]
    if any(stage.name != UNNAMED for stage in report.stages):
        lines += ["", " share  stage"]
        lines += [f"{stage.share:6.1%}  {stage.name}" for stage in report.stages[:_STAGES_SHOWN]]
    lines += ["", "  self  total  function"]
    lines += [
        f"{function.self_share:6.1%} {function.total_share:6.1%}  {function.name}"
        for function in report.functions[:_ROWS_SHOWN]
    ]
    return "\n".join(lines + report.symbols.advice())


def _stages(samples: Samples, sample_us: float) -> list[Stage]:
    total: Counter[str] = Counter()
    in_sessions: Counter[str] = Counter()
    for stack, weight in samples.stacks.items():
        stage = stage_of(stack[1:])
        total[stage] += weight
        in_sessions[stage] += samples.in_sessions.get(stack, 0)
    count = sum(total.values())
    return [
        Stage(name, weight / count, weight * sample_us, in_sessions[name] * sample_us)
        for name, weight in total.most_common()
    ]


def _functions(samples: Samples, sample_us: float) -> list[Function]:
    own: Counter[str] = Counter()
    own_in_sessions: defaultdict[str, Counter[str]] = defaultdict(Counter)  # Both by stage.
    by_stage: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for stack, weight in samples.stacks.items():
        frames = stack[1:]
        own[frames[-1]] += weight
        stage = stage_of(frames)
        if stack in samples.in_sessions:
            own_in_sessions[frames[-1]][stage] += samples.in_sessions[stack]
        for name in set(frames):  # A recursive function is still in the sample only once.
            by_stage[name][stage] += weight
    count = sum(own.values())
    functions = (
        Function(
            name=name,
            self_share=own[name] / count,
            total_share=sum(stages.values()) / count,
            statement_us=sum(own_in_sessions[name].values()) * sample_us,
            stage=(own_in_sessions[name] or stages).most_common(1)[0][0],
        )
        for name, stages in by_stage.items()
    )
    return sorted(functions, key=lambda f: (-f.self_share, -f.total_share, f.name))
