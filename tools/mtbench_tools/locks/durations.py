"""A histogram of wait times."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field


def bucket_of(nanoseconds: int) -> int:
    """Rounds down to four significant bits, as waits.bt does."""
    shift = max(nanoseconds.bit_length() - 4, 0)
    return nanoseconds >> shift << shift


@dataclass
class Durations:
    """Count, total and longest are exact. Times are nanoseconds."""

    counts: Counter[int] = field(default_factory=Counter)  # By bucket.
    totals: Counter[int] = field(default_factory=Counter)
    longest: int = 0

    @property
    def count(self) -> int:
        return sum(self.counts.values())

    @property
    def total(self) -> int:
        return sum(self.totals.values())

    def add(self, nanoseconds: int) -> None:
        self.counts[bucket_of(nanoseconds)] += 1
        self.totals[bucket_of(nanoseconds)] += nanoseconds
        self.longest = max(self.longest, nanoseconds)

    def merge(self, other: Durations) -> None:
        self.counts.update(other.counts)
        self.totals.update(other.totals)
        self.longest = max(self.longest, other.longest)

    def p99(self) -> float:
        """The mean of the bucket that holds the 99th percentile, so within 12.5% of it."""
        above = self.count // 100
        for bucket in sorted(self.counts, reverse=True):
            above -= self.counts[bucket]
            if above < 0:
                return self.totals[bucket] / self.counts[bucket]
        return 0.0
