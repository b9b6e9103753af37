# The settings of format 1 that format 2 keeps, with the earlier format's defaults. Never change these.
seed: 0
relations: {}
input: {strip_suffix: false}
terms:
  vectors: [sentence-transformers/all-mpnet-base-v2, sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2,
    intfloat/e5-small-v2]
  dimension: 256
  encoding: utf-8
  language: en
  min_coverage: 0.3
projection: {ridge: 1.0}
features: {interactions: true, spelling: true, evidence: true, votes: true}
prior: {hidden: 128, epochs: 9, min_steps: 100, max_steps: 4000, rate: 0.006, folds: 4}
walks: {sampler: stratified, count: null, length: 25, minibatch: 20, gamma: 2.0, sample: 30000}
skipgram: {dimension: 64, window: 3, taper: true, negatives: 5, epochs: 3, rate: 0.1}
placement: {way: fold_in, anchors: 50, epochs: 1, keep_joint: false}
classifier: {hidden: 64, epochs: 4, min_steps: 200, max_steps: 2000, rate: 0.0005, vector_scale: 0.2, on_prior: true}
encoder:
  model: null
  templates: [' {subject} {mask} {object}', 'The word {subject} is the {mask} of {object}.']
  epochs: 8.0
  max_steps: 4000
  batch: 32
  rate: 4.0e-05
  sure_above: 0.95
decision: {calibrate: true, min_confidence: 0.0, unrelated_share: null, screen_tolerance: 0.01}
discovery: {candidates: 50, min_confidence: 0.05, good_confidence: 0.5}
