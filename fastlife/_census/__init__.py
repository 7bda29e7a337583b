"""The census of soups, as a job that can be stored, resumed and shared (see `_jobs`).

jobs             `census`: start here
design, folder   its parameters and chunks, and their files
workers          searching on several threads
report, picture  what `collect` writes
"""
