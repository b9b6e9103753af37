"""From the files of `--pairs` to blocks of numbered pairs, and a description of each new term."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from spherere.config import Input
from spherere.inference.lexicon import Block, Lexicon, table_rows
from spherere.method.arrays import Array
from spherere.spark.runner import Stats
from spherere.spark.stages.labelled import raw_vectors
from spherere.spark.task import Task
from spherere.storage.location import Location
from spherere.storage.pairs import PairFile, read_batches
from spherere.storage.shards import Shards
from spherere.storage.terms import Texts, encode_terms, find, pack, unpack
from spherere.storage.vectors import Source


@dataclass(frozen=True)
class Collection:
    """Blocks of pairs, and the table of the model's terms followed by the collection's new ones."""

    folder: Location
    blocks: tuple[tuple[int, int], ...]  # each block's file, and its place in that file
    pairs: int
    lexicon: Lexicon
    vocabulary: Location
    table: Shards

    @cached_property
    def _new_keys(self) -> Array:
        return self.vocabulary.read_arrays()["keys"]

    def arrays(self, number: int) -> dict[str, Array]:
        return pairs_file(self.folder, *self.blocks[number]).read_arrays()

    def block(self, number: int) -> Block:
        arrays = self.arrays(number)
        rows = table_rows(self.lexicon.arrays["keys"], self._new_keys, arrays["keys"])
        return Block(self.table, rows, Texts(arrays), arrays["keys"], arrays["subjects"], arrays["objects"])

    def gold(self, number: int) -> pa.Array:
        """The file's own labels, null where it has none. Only scoring reads them."""
        arrays = self.arrays(number)
        return unpack("gold", arrays).take(pa.array(arrays["gold"], mask=arrays["gold"] < 0))


def pairs_file(folder: Location, file: int, place: int) -> Location:
    return folder / f"{file:05}-{place:05}.safetensors"


def read_pairs(task: Task, files: Sequence[PairFile], settings: Input, block_pairs: int) -> Stats:
    sizes = []
    for place, batch in enumerate(
        read_batches(files[task.block].location, settings, labelled=False, rows=block_pairs)
    ):
        texts, keys, subjects, objects = encode_terms(batch["subject"], batch["object"], settings)
        gold = batch["relation"].combine_chunks().dictionary_encode()
        pairs_file(task.folder, task.block, place).write_arrays({
            "lines": batch["line"].to_numpy(),
            "subjects": subjects,
            "objects": objects,
            "keys": keys,
            "gold": gold.indices.fill_null(-1).to_numpy(),
            **pack("texts", texts),
            **pack("gold", gold.dictionary),
            **pack("subject", batch["subject"].combine_chunks()),
            **pack("object", batch["object"].combine_chunks()),
        })  # fmt: skip
        sizes.append(len(batch))
    return {"sizes": sizes}


def find_new_terms(
    task: Task, folder: Location, blocks: Sequence[tuple[int, int]], lexicon: Lexicon
) -> Stats:
    """The distinct terms that the model lacks, in order of key. Memory grows with them alone."""
    known = lexicon.arrays["keys"]
    keys, seen, texts = [known[:0]], known, [pa.array([], pa.large_string())]
    used = np.zeros(len(known) + 1, bool)
    for block in blocks:
        arrays = pairs_file(folder, *block).read_arrays()
        used[find(known, arrays["keys"])] = True
        new = np.flatnonzero(find(seen, arrays["keys"]) < 0)
        if len(new):
            keys.append(arrays["keys"][new])
            texts.append(unpack("texts", arrays).take(new))
            seen = np.insert(seen, np.searchsorted(seen, keys[-1]), keys[-1])
    all_keys = np.concatenate(keys)
    order = np.argsort(all_keys)
    task.output.write_arrays({"keys": all_keys[order], **pack("texts", pa.concat_arrays(texts).take(order))})
    return {"terms": len(order), "known": int(used[:-1].sum())}


def describe_new_terms(
    task: Task, vocabulary: Location, sources: Sequence[Source], lexicon: Lexicon
) -> Stats:
    keys, vectors, stats = raw_vectors(task, vocabulary.read_arrays(), sources)
    task.output.write_arrays(lexicon.describe(keys, vectors))
    return stats
