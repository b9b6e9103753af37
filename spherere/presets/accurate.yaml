# The default pipeline, with a fine-tuned pair encoder for the pairs that it is unsure of.
encoder:
  model: FacebookAI/roberta-base
