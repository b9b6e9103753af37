# --config conf/large.yaml: `accurate` with a larger English encoder. A worker needs about 10 GB to train.
preset: accurate
encoder:
  model: FacebookAI/roberta-large
  epochs: 5
  rate: 2.0e-5
