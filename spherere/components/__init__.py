"""A model's components. Each has its settings and artifacts in `__init__`, a `fit` and a `predictor`."""
