"""The census of soups, as a job."""
