# --config conf/large.yaml: the most accurate settings for English. A worker needs about 10 GB to train.
preset: accurate
encoder:
  model: FacebookAI/roberta-large
  epochs: 5
  rate: 2.0e-5
