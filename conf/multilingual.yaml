# spherere run --config conf/multilingual.yaml ...: the pair encoder for languages other than English.
preset: accurate
encoder:
  model: FacebookAI/xlm-roberta-base
