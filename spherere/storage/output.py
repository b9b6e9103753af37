"""A job's output folder: results, the manifest that lists them, and `_work` for the stages.

Nothing is published until everything is computed. Only files that a manifest or the journal lists are
ever deleted.
"""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from spherere.errors import InputError, SphereREError
from spherere.storage.claim import claimed
from spherere.storage.location import Location, redact
from spherere.storage.pairs import PairFile
from spherere.storage.parts import Chores, do_all, replace_parts

FORMAT = 1
MANIFEST = "_manifest.json"
MODEL_MANIFEST = "model.json"
SAMPLE = "_sample.parquet"
SUMMARY_FILES = ("metrics.json", "report.html", "config.yaml", SAMPLE)
DISCOVERY_FILES = (
    "suggestions.parquet", "suggestions.tsv", "terms.parquet", "terms.tsv", "_concepts.parquet",
    "unplaced.txt", "metrics.json", "report.html",
)  # fmt: skip
MINED_SHEETS, MINED_VECTORS = ("terms.tsv", "definitions.tsv", "pairs.tsv"), "vectors.vec"
PART_FOLDERS = ("predictions", "vectors")
# What people open in a spreadsheet and save again.
SHEETS = ("train.tsv", "val.tsv", "test.tsv", "suggestions.tsv", "unplaced.txt", *MINED_SHEETS)
_STAGE_FOLDER = re.compile(r"[a-z_]+-[0-9a-f]{16}")


class Scored(TypedDict):
    """An input file's entry in the manifest."""

    stamp: str
    parts: list[str]
    tally: dict[str, float]


@dataclass(frozen=True)
class OutputFolder:
    root: Location

    @property
    def work(self) -> Location:
        return self.root / "_work"

    def owns(self, file: Location) -> bool:
        """Whether jobs keep a file at that place, or would."""
        names = (
            MANIFEST,
            *SUMMARY_FILES,
            *DISCOVERY_FILES,
            *PART_FOLDERS,
            f"model/{MODEL_MANIFEST}",
            self.work.name,
        )
        return any((self.root / name).holds(file) for name in names)

    def manifest(self) -> dict[str, Any]:
        """What the last finished run published; empty lists if there has been none."""
        if not (self.root / MANIFEST).exists():
            return {"format": FORMAT, "files": [], "inputs": {}}
        try:
            manifest: dict[str, Any] = (self.root / MANIFEST).read_json()
            newer = manifest["format"] > FORMAT
        except ValueError, KeyError, TypeError:
            raise InputError(
                f"{self.root / MANIFEST}: is damaged, or not spherere's. Use another --output."
            ) from None
        if newer:
            raise InputError(
                f"{self.root}: was written by a newer spherere. Upgrade, or use another --output."
            )
        return manifest

    def prediction_parts(self) -> list[Location]:
        """The published predictions' files, in input order."""
        if self._journal():
            raise InputError(f"{self.root}: its job was stopped, or is at work. Run it to its end first.")
        return [
            self.root / "predictions" / part
            for entry in self.manifest()["inputs"].values()
            for part in entry["parts"]
        ]

    def unchanged_inputs(self, files: Sequence[PairFile]) -> dict[str, Scored]:
        """The manifest's entries for the files that are as they were, and whose results are whole."""
        manifest = self.manifest()
        written = manifest.get("versions", {})
        folders = PART_FOLDERS[: 1 + manifest["vectors"]]
        present = self._versions()

        def whole(name: str) -> bool:
            return name in present and present[name] == written.get(name)

        if self._journal() or not whole(SAMPLE):  # the sample may be another run's
            return {}
        return {
            str(file): entry
            for file in files
            if (entry := manifest["inputs"].get(str(file)))
            and entry["stamp"] == file.stamp
            and all(whole(f"{folder}/{part}") for folder in folders for part in entry["parts"])
        }

    def _versions(self) -> dict[str, str]:
        return self.root.versions() | {
            f"{folder}/{name}": version
            for folder in PART_FOLDERS
            for name, version in (self.root / folder).versions().items()
        }

    def _journal(self) -> list[str]:
        """What an interrupted publication may have left."""
        file = self.work / "publishing.json"
        return list(file.read_json()) if file.exists() else []

    @contextlib.contextmanager
    def in_use(self, names: Collection[str], job: str, inputs: Iterable[Location] = ()) -> Iterator[None]:
        """Claim the folder for a job that will read `inputs`, and write the files `names`."""
        try:
            with claimed(self.work / "claims", self.root):
                self._refuse_harm(names, job, inputs)
                yield
        except BrokenPipeError:
            raise  # the reader of stdout has seen enough
        except (NotADirectoryError, FileExistsError, PermissionError) as error:
            raise InputError(f"{self.root}: cannot be written to ({redact(str(error))}).") from None
        except OSError as error:
            raise SphereREError(
                f"{self.root}: storage failed ({redact(str(error))}). The same command goes on from there."
            ) from None

    def _refuse_harm(self, names: Collection[str], job: str, inputs: Iterable[Location]) -> None:
        manifest, journal = self.manifest(), self._journal()
        if (earlier := manifest.get("job", job)) != job:
            raise InputError(
                f"{self.root}: holds the results of `{earlier}`, which `{job}` would replace. "
                "Use another --output."
            )
        ours, root = {*manifest["files"], *journal}, f"{self.root.real.url}/"
        for file in inputs:
            if (name := file.real.url.removeprefix(root)) in ours or name in names:
                raise InputError(f"{file}: is an input, and would be replaced. Use another --output.")
        for name in names:
            if name not in ours and (self.root / name).exists():
                raise InputError(
                    f"{self.root / name}: was not written by spherere, and would be replaced. "
                    "Move it, or use another --output."
                )
        for name in SHEETS:
            if name in manifest["files"] and name not in journal and self._edited(name, manifest):
                raise InputError(
                    f"{self.root / name}: has been edited, and would be replaced. "
                    "Move it, or use another --output."
                )

    def _edited(self, name: str, manifest: Mapping[str, Any]) -> bool:
        file = self.root / name
        if not file.exists():
            return False
        if "checksums" in manifest:
            return bool(file.checksum() != manifest["checksums"][name])
        return file.modified() > (self.root / MANIFEST).modified()  # the first release kept no checksums

    def publish(
        self, files: Mapping[str, Location | None], record: Mapping[str, Any], do: Chores = do_all
    ) -> None:
        """Make `files` the folder's results. One without a source is there already."""
        before = {*self.manifest()["files"], *self._journal()}
        (self.work / "publishing.json").write_json(sorted(before | set(files)))
        stale = {name for name in before - set(files) if ".." not in name.split("/")}
        fresh = {name: source for name, source in files.items() if source}
        for folder in PART_FOLDERS:
            replace_parts(
                self.root / folder, _within(folder, dict.fromkeys(stale)), _within(folder, fresh), do
            )
        for name, source in fresh.items():
            if name.partition("/")[0] not in PART_FOLDERS:
                source.copy_to(self.root / name)
        (self.root / MANIFEST).write_json({
            "format": FORMAT,
            **record,
            "files": list(files),
            "versions": {name: version for name, version in self._versions().items() if name in files},
            "checksums": {name: (self.root / name).checksum() for name in SHEETS if name in files},
        })  # fmt: skip
        for name in stale:
            if name.partition("/")[0] not in PART_FOLDERS:
                (self.root / name).delete()
        (self.work / "publishing.json").delete()

    def prune(self, used: Collection[Location]) -> None:
        """Delete the stages that the finished run did not use."""
        for name in self.work.names():
            if name == "last-error.txt" or (_STAGE_FOLDER.fullmatch(name) and self.work / name not in used):
                (self.work / name).delete()


def _within[T](folder: str, files: Mapping[str, T]) -> dict[str, T]:
    return {name.removeprefix(f"{folder}/"): files[name] for name in files if name.startswith(f"{folder}/")}
