"""Scores, retrieval, baselines and the report."""
