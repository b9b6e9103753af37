# SphereRE as published (Wang, He and Zhou, ACL 2019), faults included. docs/method.md lists what
# the paper leaves open. Its F1 with fastText: K&H+N .990, BLESS .938, ROOT09 .861, EVALution .620.
terms:
  vectors: sentence-transformers/all-mpnet-base-v2
  dimension: 300
projection: {ridge: 0.001}
features: {interactions: false, spelling: false, evidence: false, votes: false}
prior:
  folds: 1
  hidden: 0
  epochs: 20
  min_steps: 200
  max_steps: 8000
  rate: 0.01
walks: {sampler: minibatch, count: 500, length: 100, minibatch: 20, gamma: 2, sample: 100000}
skipgram: {dimension: 300, window: 3, taper: false, epochs: 5, rate: 0.025}
placement: {way: walks, keep_joint: true, epochs: 5}
classifier:
  hidden: 300
  epochs: 15
  max_steps: 8000
  rate: 0.003
  vector_scale: 1
  on_prior: false
mixture: {learn: false}
decision: {calibrate: false, trust_listed: false, consistent: false}
