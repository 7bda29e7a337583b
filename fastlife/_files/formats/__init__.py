"""The standard formats."""
