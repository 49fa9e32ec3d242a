"""tools/contention: lock waits, by eBPF."""
