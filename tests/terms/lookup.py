from spherere.terms.sources import vectors_by_source


def term_vectors(source, terms, cache):
    (vectors,) = vectors_by_source([source], terms, cache)
    return vectors
