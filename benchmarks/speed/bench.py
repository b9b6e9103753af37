"""What the measurements share: their inputs, made on first use, and the shape of a result."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from benchmarks import measure
from benchmarks.inputs import DIMENSION, SMALL_MODEL, term_vectors, write_collection, write_vectors
from benchmarks.measure import Cost
from spherere.method.arrays import unit
from spherere.storage.cache import cache_folder
from spherere.storage.location import Location
from spherere.storage.pairs import read_table
from spherere.storage.predictions import write_tsv
from spherere.storage.settings import Input
from spherere.storage.terms import encode_terms
from spherere.terms.sources.encoder_source import EncoderSource

_LABELLED = 100_000


@dataclass
class Row:
    work: str
    ours: Cost
    peer_name: str = ""
    peer: Cost | None = None
    remark: str = ""

    def cells(self) -> list[str]:
        ours, peer = self.ours, self.peer
        times = [f"{peer.seconds:.4g}", f"{peer.seconds / ours.seconds:.1f}"] if peer else ["", ""]
        memory = [f"{cost.together_gb:.1f}" if cost and cost.together_gb else "" for cost in (ours, peer)]
        return [self.work, self.peer_name, self.remark, f"{ours.seconds:.4g}", *times, *memory]


@dataclass(frozen=True)
class Bench:
    folder: Path
    data: Path
    shrink: int

    def fresh(self, name: str) -> Path:
        """An empty place, since a job would skip what it finds finished."""
        shutil.rmtree(self.folder / "timed" / name, ignore_errors=True)
        return self.folder / "timed" / name

    def set_files(self, name: str) -> tuple[Path, Path, Path]:
        """A benchmark set's training file, its test pairs without labels, and a vector file of its terms."""
        train, pairs, vectors = (
            self.data / name / "train.tsv",
            self.folder / f"{name}.tsv",
            self.folder / f"{name}.vec",
        )
        if not vectors.exists():
            test = read_table([f"{self.data}/{name}/test.tsv"], Input(), labelled=False)
            write_tsv([test.select(["subject", "object"])], Location.of(pairs))
            every = read_table([f"{self.data}/{name}/*.tsv"], Input(), labelled=False)
            terms = encode_terms(every["subject"], every["object"])[0].to_pylist()
            raw = term_vectors(
                EncoderSource.named(SMALL_MODEL, cache_folder(None), "mean"), terms, cache_folder(None)
            )[:, :DIMENSION]
            write_vectors(vectors, len(terms), [([term.replace(" ", "_") for term in terms], unit(raw))])
        return train, pairs, vectors

    def run_options(self, name: str) -> list[str]:
        files = zip(("train", "pairs", "vectors"), self.set_files(name), strict=True)
        return ["--preset=fast", *(f"--{option}={file}" for option, file in files)]

    def set_run(self, name: str) -> Path:
        """A finished run on a set, scored on its validation pairs."""
        output = self.folder / name
        if not (output / "metrics.json").exists():
            train, _, vectors = self.set_files(name)
            measure.command(
                "run",
                f"--train={train}",
                f"--pairs={train.with_name('val.tsv')}",
                f"--vectors={vectors}",
                f"--output={output}",
            )
        return output

    def collection(self) -> Path:
        write_collection(self.folder / "wordnet", _LABELLED, max(100 // self.shrink, 1))
        return self.folder / "wordnet"

    def large_model(self) -> Path:
        """Of the preset `fast`."""
        folder = self.collection()
        if not (folder / "run/model").exists():
            measure.command(
                "run",
                "--preset=fast",
                f"--train={folder}/train.parquet",
                f"--output={folder}/run",
            )
        return folder / "run/model"
