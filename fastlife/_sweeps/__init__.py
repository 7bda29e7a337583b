"""Sweeps: running random boards for every combination of some sizes, densities and rules.

A *run* is one board, stepped until it repeats. In a sweep *over time* it is sampled for a fixed
time instead, and may have noise. The runs of one combination are its *repeats*.
A sweep is a job, so it is kept in a folder, and can be resumed, shared and grown: see `_jobs`.
"""
