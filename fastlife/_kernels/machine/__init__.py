"""What kernels run on: the compiler and its cache, vectors, threads, signals and the host.

Nothing here knows about Life. To write a kernel, start with the decorators in `jit`, and the
operations in `vector` and `scalars`.
"""
