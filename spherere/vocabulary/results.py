"""The tables that `discover` publishes, which the page, the review sheet and the export read."""

import pyarrow as pa

SUGGESTIONS_FILE, TERMS_FILE, CONCEPTS_FILE = "suggestions.parquet", "terms.parquet", "_concepts.parquet"
PATH_SEPARATOR = " > "

# Best first. Results of format 1 have only the first six columns.
SUGGESTIONS = pa.schema({
    "term": pa.string(),  # the new term, as it was spelled: the subject or the object
    "subject": pa.string(),
    "object": pa.string(),
    "relation": pa.string(),  # in the vocabulary's own wording
    "confidence": pa.float32(),
    "supported_by": pa.list_(pa.string()),  # known concepts like the term that have the same link
    "subject_id": pa.string(),  # null for a new term
    "object_id": pa.string(),
    # What the other end is to the term: its `parent`, its `child`, the concept that it is a `label` of,
    # or the end of another `link`. It is a known concept, or another new term if it has no id.
    "role": pa.string(),
    "path": pa.string(),  # of the other end, from the top down to itself
    "sentence": pa.string(),  # of the corpus, that states the link; null if there is none
})  # fmt: skip

# A row for each distinct term of the list, in its order.
TERMS = pa.schema({
    "term": pa.string(),
    # A `new concept`, or a `label` of a known or a new one; `known` if the vocabulary has it already;
    # `unreadable` if it has no vector.
    "status": pa.string(),
    "concept": pa.string(),  # the preferred label of the concept that it names: itself, if it is a new one
    "concept_id": pa.string(),  # null unless that concept is known
    "confidence": pa.float32(),  # in the status
    "definition": pa.string(),  # empty if there is none
})  # fmt: skip

# The known concepts that are in use, in the job's language.
CONCEPTS = pa.schema({
    "id": pa.string(),
    "label": pa.string(),
    "others": pa.list_(pa.string()),
    "definition": pa.string(),
    "parents": pa.list_(pa.int32()),  # rows of this table; a published hierarchy may have a cycle
})  # fmt: skip

# What a workbook, a CSV sheet and the page's download hold. Sheets of format 1 have the first seven.
REVIEW_HEADER = (
    "new term", "subject", "relation", "object", "confidence", "supported by", "decision",
    "right parent", "path", "definition", "subject id", "object id",
)  # fmt: skip
