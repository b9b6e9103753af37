# The default pipeline, with a fine-tuned pair encoder for the pairs that it is unsure of.
encoder:
  model: FacebookAI/roberta-base
job:
  block_pairs: 2000  # the encoder is slow, so that small collections too should spread over the cores
