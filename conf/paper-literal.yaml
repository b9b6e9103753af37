# SphereRE read literally. Its vectors retrieve at chance: docs/method.md says why.
preset: paper
walks: {sampler: minibatch, count: 500}
skipgram: {rate: 0.025}
prior: {folds: 1}
placement: {keep_joint: true}
features: {interactions: false}
classifier: {vector_scale: 1}
