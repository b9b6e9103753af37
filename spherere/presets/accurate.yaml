# The default pipeline, with a fine-tuned pair encoder for the pairs that it is unsure of.
encoder:
  model: FacebookAI/roberta-base
# `discover` fine-tunes this on the vocabulary, to rerank each term's likeliest parents.
discovery:
  reranker: sentence-transformers/all-mpnet-base-v2
