"""Planes as quadtrees in which equal squares are stored once. Nothing here knows a rule, or steps.

- `nodes` is the store of nodes and leaves, and `garbage` collects what is no longer reachable.
- `mutable` is a plane that can change: a root in a store, within a limit on memory.
- `editing` builds, edits and shifts such a plane.
- `frozen` is a snapshot of a plane as plain arrays, for measuring, comparing and saving.
"""
