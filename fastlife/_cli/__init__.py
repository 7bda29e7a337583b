"""The `fastlife` command. Start at `main.py`.

Each command is a function of the parsed arguments and a communicator, which may stand for a single
process. Under MPI every rank calls that function, and only the root prints.
"""
