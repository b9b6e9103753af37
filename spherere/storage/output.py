"""A job's output folder: results, the manifest that lists them, and `_work` for the stages.

Nothing is published until everything is computed. Then new files go in beside the old under names
of their own, the manifest moves to them, and the old ones are deleted. Only files that a manifest
or the journal lists are ever deleted.
"""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from spherere.errors import InputError, SphereREError
from spherere.storage.claim import claimed
from spherere.storage.location import Location, redact
from spherere.storage.pairs import PairFile

FORMAT = 1
MANIFEST = "_manifest.json"
SAMPLE = "_sample.parquet"
SUMMARY_FILES = ("metrics.json", "report.html", "config.yaml", SAMPLE)
DISCOVERY_FILES = ("suggestions.parquet", "suggestions.tsv", "unplaced.txt", "metrics.json")
PART_FOLDERS = ("predictions", "vectors")
_STAGE_FOLDER = re.compile(r"[a-z_]+-[0-9a-f]{16}")


@dataclass(frozen=True)
class OutputFolder:
    root: Location

    @property
    def work(self) -> Location:
        return self.root / "_work"

    def manifest(self) -> dict[str, Any]:
        """What the last finished run published; empty lists if there has been none."""
        if not (self.root / MANIFEST).exists():
            return {"format": FORMAT, "files": [], "inputs": {}}
        try:
            manifest: dict[str, Any] = (self.root / MANIFEST).read_json()
            newer = manifest["format"] > FORMAT
        except (ValueError, KeyError, TypeError):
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
        return [
            self.root / "predictions" / part
            for entry in self.manifest()["inputs"].values()
            for part in entry["parts"]
        ]

    def unchanged_inputs(self, files: Sequence[PairFile]) -> dict[str, Any]:
        """The manifest's entries for the files that are as they were, and whose results are whole."""
        manifest = self.manifest()
        if self._journal() or not (self.root / SAMPLE).exists():  # the sample may be another run's
            return {}
        present = [set((self.root / folder).names()) for folder in PART_FOLDERS[: 1 + manifest["vectors"]]]
        return {
            str(file): entry
            for file in files
            if (entry := manifest["inputs"].get(str(file)))
            and entry["stamp"] == file.stamp
            and all(names.issuperset(entry["parts"]) for names in present)
        }

    def _journal(self) -> list[str]:
        """What an interrupted publication may have left."""
        file = self.work / "publishing.json"
        return list(file.read_json()) if file.exists() else []

    @contextlib.contextmanager
    def in_use(self, names: Collection[str], job: str) -> Iterator[None]:
        """Claim the folder for a job that will write the files `names`."""
        try:
            with claimed(self.work / "claims", self.root):
                if (earlier := self.manifest().get("job", job)) != job:
                    raise InputError(
                        f"{self.root}: holds the results of `{earlier}`, which `{job}` would replace. "
                        "Use another --output."
                    )
                ours = {*self.manifest()["files"], *self._journal()}
                for name in names:
                    if name not in ours and (self.root / name).exists():
                        raise InputError(
                            f"{self.root / name}: was not written by spherere, and would be replaced. "
                            "Move it, or use another --output."
                        )
                yield
        except (NotADirectoryError, FileExistsError, PermissionError) as error:
            raise InputError(f"{self.root}: cannot be written to ({redact(str(error))}).") from None
        except OSError as error:
            raise SphereREError(
                f"{self.root}: storage failed ({redact(str(error))}). The same command goes on from there."
            ) from None

    def publish(self, files: Mapping[str, Location | None], record: Mapping[str, Any]) -> None:
        """Make `files` the folder's results, in their order. One without a source is there already."""
        before = {*self.manifest()["files"], *self._journal()}
        (self.work / "publishing.json").write_json(sorted(before | set(files)))
        added: list[str] = []
        try:
            for name, source in files.items():
                if source is not None:
                    added += [name] * (name not in before)
                    source.copy_to(self.root / name)
            (self.root / MANIFEST).write_json({"format": FORMAT, **record, "files": list(files)})
        except OSError:
            # Readers that ignore the manifest would see old and new parts together.
            for name in added:
                if name.endswith(".parquet") and "/" in name:
                    (self.root / name).delete()
            raise
        for name in before - set(files):
            if ".." not in name.split("/"):
                (self.root / name).delete()
        (self.work / "publishing.json").delete()

    def prune(self, used: Collection[Location]) -> None:
        """Delete the stages that the finished run did not use."""
        for name in self.work.names():
            if name == "last-error.txt" or (_STAGE_FOLDER.fullmatch(name) and self.work / name not in used):
                (self.work / name).delete()
