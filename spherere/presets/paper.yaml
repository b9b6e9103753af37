# SphereRE (Wang, He and Zhou, ACL 2019), with five departures, so that its vectors learn and cost little F1.
# docs/method.md lists those, and conf/paper-literal.yaml undoes them.
terms:
  vectors: sentence-transformers/all-mpnet-base-v2
  dimension: 300
projection: {ridge: 0.001}
features: {spelling: false, evidence: false, votes: false, probes: false}
prior:
  folds: 4
  hidden: 0
  epochs: 20
  min_steps: 200
  max_steps: 8000
  rate: 0.01
walks: {sampler: stratified, count: 15000, length: 100, minibatch: 20, gamma: 2, sample: 100000}
skipgram: {dimension: 300, window: 3, taper: false, epochs: 5, rate: 0.07}
placement: {way: walks, keep_joint: false, epochs: 5}
classifier:
  hidden: 300
  epochs: 15
  max_steps: 8000
  rate: 0.003
  vector_scale: 0.25
  on_prior: false
mixture: {learn: false}
decision: {calibrate: false, trust_listed: false, consistent: false}
