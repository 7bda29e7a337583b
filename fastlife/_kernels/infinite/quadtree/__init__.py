"""Planes as quadtrees that share equal squares. Nothing here knows a rule, or steps."""
