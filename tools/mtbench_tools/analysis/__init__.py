"""tools/report and tools/compare: what reads finished runs."""
