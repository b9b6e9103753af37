"""What a job has published, as the exports read it."""

import pyarrow as pa
import pyarrow.compute as pc

from spherere.errors import InputError
from spherere.storage.output import OutputFolder
from spherere.storage.predictions import read_parquet
from spherere.vocabulary.results import SUGGESTIONS, SUGGESTIONS_FILE, TERMS_FILE


def suggestions_table(folder: OutputFolder) -> pa.Table:
    if not (folder.root / SUGGESTIONS_FILE).exists():
        raise InputError(f"{folder.root / SUGGESTIONS_FILE}: is missing. Run `discover` again.")
    return read_parquet(folder.root / SUGGESTIONS_FILE)


def terms_table(folder: OutputFolder) -> pa.Table | None:
    """Only `discover` writes one, and did not in format 1."""
    return read_parquet(folder.root / TERMS_FILE) if (folder.root / TERMS_FILE).exists() else None


def sure_rows(folder: OutputFolder, min_confidence: float) -> pa.Table:
    """The suggestions of `discover`, or the decided predictions of `run` or `predict`, best first."""
    is_discovery = folder.manifest()["job"] == "discover"
    tables = [suggestions_table(folder)] if is_discovery else map(read_parquet, folder.prediction_parts())
    # As float32, a confidence that reads 0.7 is just below 0.7.
    threshold, sure = pa.scalar(min_confidence, pa.float32()), []
    for table in tables:
        kept = pc.greater_equal(table["confidence"], threshold)
        if "undecided" in table.column_names:
            kept = pc.and_not(kept, table["undecided"])
        sure.append(
            table.filter(kept).select([name for name in SUGGESTIONS.names if name in table.schema.names])
        )
    return pa.concat_tables(sure or [SUGGESTIONS.empty_table()]).sort_by([("confidence", "descending")])
