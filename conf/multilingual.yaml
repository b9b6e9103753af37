# --config conf/multilingual.yaml: the pair encoder and the reranker for languages other than English.
preset: accurate
encoder:
  model: FacebookAI/xlm-roberta-base
discovery:
  reranker: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
