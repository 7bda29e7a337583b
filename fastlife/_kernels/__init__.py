"""Compiled code, and the thin drivers that feed it. Only cells' values are checked here."""
