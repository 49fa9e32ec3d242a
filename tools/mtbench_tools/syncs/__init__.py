"""tools/syncs: a server's sync calls, traced in the kernel."""
