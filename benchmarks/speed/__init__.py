"""Every feature's time and peak memory beside its peer's, in one run on the same cores."""
