# What `prepare`, `discover` and `export` need to know of your own labels.
relations:
  kind of: {direction: narrow_first, skos: broader}
  has part: {direction: broad_first, skos: "http://purl.org/dc/terms/hasPart"}
  same as: {direction: symmetric, skos: altLabel}
decision:
  min_confidence: 0.7
