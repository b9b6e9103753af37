"""Rewrites the tables of configuration.md from the config's own help: python -m docs.settings_table"""

import json
from pathlib import Path

from spherere.config import Config, Section, flat_settings
from spherere.settings import load_config

PAGE = Path(__file__).with_name("configuration.md")
START = "## Every setting\n"


def page() -> str:
    default, paper = (flat_settings(load_config(preset)) for preset in ("default", "paper"))
    rows = ["| Setting | `default` | `paper` | Meaning |", "| --- | --- | --- | --- |"]
    for key, value in default.items():
        section, _, name = key.rpartition(".")
        owner: Section = getattr(Config(), section) if section else Config()
        meaning = str(type(owner).model_fields[name].description).replace("|", r"\|")
        shown = ["" if each is None else f"`{json.dumps(each)}`" for each in (value, paper[key])]
        rows.append(f"| `{key}` | {shown[0]} | {shown[1] * (paper[key] != value)} | {meaning} |")
    return PAGE.read_text("utf-8").partition(START)[0] + START + "\n" + "\n".join(rows) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
