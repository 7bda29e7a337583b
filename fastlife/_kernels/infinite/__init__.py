"""The infinite plane: two engines, and the selector that chooses between them.

- `engine` is the interface, and `blocks` the form in which cells pass through it.
- `tiles` is the engine for chaotic patterns. Its kernels are in `tile_table`. For a long run on
  one thread, `array_run` moves its cells to a `tile_array`, which has smaller tiles.
- `hashlife` is the engine for regular patterns. Its recursion is in `jumps`, and its data
  structure in `quadtree`.
- `selector` moves a plane to whichever engine is cheaper.
- `sets` steps a Python set for a few generations without building an engine.
"""
