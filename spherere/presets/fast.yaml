# For very large vocabularies in English: one small encoder, at under a quarter of the default's cost per term.
terms:
  vectors: intfloat/e5-small-v2
features:
  probes: false
