"""What sweeps and censuses have in common.

Each is a *job*: a great many independent runs, which its parameters decide completely. The runs are
cut into chunks, in a way that depends on nothing but those parameters, and each finished chunk is
one file in the job's folder. So a job is resumed by doing the chunks whose files are missing, and
processes can divide the chunks between them without communicating.

A job can also grow, when it is asked for more runs. Its old chunks stay as they are, and the new
runs are cut into further chunks. Its parameters after each growth are called a *stage*.
"""
