"""tools/flamegraph: CPU profiles, by perf."""
