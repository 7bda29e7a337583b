"""What lies behind the public objects: cells, a rule and a generation.

pattern             the interface: start here
on_board, on_plane  its two forms in one process
of_sets             a Python set as a plane
specs               a pattern that has yet to be built
sampling, shaping   `series`; moving, turning and pasting
fair_lock           sharing a pattern between threads
watching            a name that old pickles need
"""
