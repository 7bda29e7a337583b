"""Noise: `picking` defines which cells each chance picks, and `stepping` has the kernel."""
