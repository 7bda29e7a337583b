"""Writing safely: atomic replacement, locks and gzip. Nothing here is particular to Life."""
