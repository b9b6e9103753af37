"""Torch training loops. They run alone or as one rank of several, and know nothing of Spark."""
