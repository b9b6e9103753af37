"""Rewrites the tables of configuration.md from the config's own help: python -m docs.settings_table"""

import json
from pathlib import Path

from spherere.config import Config, flat_settings
from spherere.section import Section
from spherere.settings import load_config

PAGE = Path(__file__).with_name("configuration.md")
START = "## The settings that matter most\n"
MAIN = (
    "terms.vectors", "unrelated", "decision.min_confidence", "decision.unrelated_share", "encoder.model",
    "workers", "seed", "input.columns", "input.strip_suffix", "relations", "job.device", "job.cache",
)  # fmt: skip
HEADER = "| Setting | `default` | `paper` | Meaning |\n| --- | --- | --- | --- |"


def page() -> str:
    default, paper = (flat_settings(load_config(preset)) for preset in ("default", "paper"))
    rows = {}
    for key, value in default.items():
        section, _, name = key.rpartition(".")
        owner: Section = getattr(Config(), section) if section else Config()
        meaning = str(type(owner).model_fields[name].description).replace("|", r"\|")
        shown = ["" if each is None else f"`{json.dumps(each)}`" for each in (value, paper[key])]
        rows[key] = f"| `{key}` | {shown[0]} | {shown[1] * (paper[key] != value)} | {meaning} |"
    main = [rows.pop(key) for key in MAIN]
    lines = [START, HEADER, *main, "\n## The other settings\n", HEADER, *rows.values(), ""]
    return PAGE.read_text("utf-8").partition(START)[0] + "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
