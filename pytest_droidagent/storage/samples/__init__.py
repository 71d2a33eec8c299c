"""The former names of ``storage.results``."""
