import logging

import pytest

from tests.storage.pair_files import delimited, json_lines, parquet, tsv, workbook
from tests.vocabulary.reading.shapes import concepts, names, read, refused, tree

FOOD = "Food, Drink"
PATHS = [(FOOD,), (FOOD, "Tea"), (FOOD, "Tea", "Sencha"), (FOOD, "Nuts"), ("Toys",), ("Toys", "Kites")]
TREE = ["Kites < Toys", f"Nuts < {FOOD}", "Sencha < Tea", f"Tea < {FOOD}"]
LEVELS = [(*path, "", "")[:3] for path in PATHS]
OUTLINE = [("",) * (len(path) - 1) + path[-1:] for path in PATHS]
LINES = [" > ".join(path) for path in PATHS]
IDS = {path: str(number) for number, path in enumerate(PATHS, 1)}
PARENTS = [(id_, path[-1], IDS.get(path[:-1], "")) for path, id_ in IDS.items()]
HEADER = ("Level 1", "Level 2", "Level 3")

WITHOUT_IDS = {
    "paths": "\n".join(LINES),
    "leaves": "\n".join(LINES[at] for at in (2, 3, 5)),
    "tight": "Category\n" + "\n".join(LINES).replace(" > ", ">"),
    "quoted": delimited([[line] for line in LINES]),
    "paths to parents": tsv([("path", "name"), *((" > ".join(path[:-1]), path[-1]) for path in PATHS)]),
    "levels": delimited([("Our shop",), HEADER, *LEVELS]),
    "levels of leaves": tsv([HEADER, *(LEVELS[at] for at in (2, 3, 5))]),
    "levels backwards": tsv(row[::-1] for row in [HEADER, *LEVELS]),
    "levels without a header": tsv(PATHS),
    "levels under other names": tsv([("Abteilung", "Gang", "Regal"), *PATHS]),
    "merged cells": workbook([HEADER, LEVELS[2], ("", "Nuts"), LEVELS[5]]),
    "outline": tsv(OUTLINE),
    "outline with a header": delimited([HEADER, *OUTLINE], delimiter=";"),
    "labels as ids": tsv([("term", "parent"), *((path[-1], "".join(path[-2:-1])) for path in PATHS)]),
}
WITH_IDS = {
    "google": "# Version: 2021-09-21\n" + "".join(f"{at} - {line}\n" for at, line in enumerate(LINES, 1)),
    "shopify": "# Format: {id} : {a} > {b}\n\n" + "".join(f"{at}   : {x}\n" for at, x in enumerate(LINES, 1)),
    "path column": delimited([("category_id", "category"), *enumerate(LINES, 1)]),
    "path column without a header": delimited(enumerate(LINES, 1)),
    "ids and levels": delimited((at, *row) for at, row in enumerate(LEVELS, 1)),
    "parents": delimited([("id", "label", "parent_id"), *PARENTS[::-1]]),
    "parents without a header": delimited(PARENTS),
    "parents as pandas writes them": tsv(
        [("id", "name", "parent"), *((x, y, z and f"{z}.0") for x, y, z in PARENTS)]
    ),
    "parents from a database": tsv(
        [("ID", "Name", "ParentID"), *((x, y, z or "NULL") for x, y, z in PARENTS)]
    ),
    "parents under two headers": tsv(
        [("Ids", "", "", "Tiers"), ("Unique ID", "Parent", "Name", "Tier 1", "Tier 2", "Tier 3")]
        + [(x, z, y, *row) for (x, y, z), row in zip(PARENTS, LEVELS, strict=True)]
    ),
    "parents in a workbook": workbook(
        [("About", "this")], [("Code", "Parent code", "Description"), *((x, z, y) for x, y, z in PARENTS)]
    ),
    "parents in Parquet": parquet(
        ("id", "label", "parent"), [(int(x), y, int(z) if z else None) for x, y, z in PARENTS]
    ),
    "parents in JSON Lines": json_lines(("id", "label", "broader"), PARENTS),
}


@pytest.mark.parametrize("form", [*WITHOUT_IDS, *WITH_IDS])
def test_every_form_gives_the_tree(tmp_path, form):
    vocabulary = read(tmp_path, (WITHOUT_IDS | WITH_IDS)[form])
    assert (tree(vocabulary), len(vocabulary.concepts)) == (TREE, len(PATHS))
    assert vocabulary.has_ids == (form in WITH_IDS)
    if vocabulary.has_ids:
        assert names(vocabulary) == {id_: label for id_, label, _ in PARENTS}


def test_a_table_describes_its_concepts(tmp_path):
    rows = [
        ("id", "prefLabel@en", "prefLabel@de", "parents", "synonyms@en", "definition", "obsolete"),
        ("a", "planet", "", "", "", "", "FALSE"),
        ("b", "god", "Gott", "", "", "", "TRUE"),
        ("c", "Mercury", "Merkur", "a|b", "Hermes; the messenger", 'Small, "swift"\nand hot', ""),
        ("d", "Mercury", "", "a", "", "", ""),
        ("d", "Mercury", "", "http://elsewhere.org/1", "", "", ""),
    ]
    vocabulary = read(tmp_path, delimited(rows))
    assert concepts(vocabulary) == ["Mercury", "Mercury/Hermes/the messenger", "god", "planet"]
    assert vocabulary.broader == [("c", "a"), ("c", "b"), ("d", "a")]
    assert vocabulary.by_id["c"].label("de") == "Merkur"
    assert vocabulary.by_id["c"].definition("en") == rows[3][5]
    assert [concept.id for concept in vocabulary.concepts if concept.deprecated] == ["b"]


def test_homonyms_in_paths_stay_apart(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    text = "Planets > Mercury\nMetals > Mercury\nMen > Shoes > Brogues\nWomen > Shoes > Pumps\n"
    vocabulary = read(tmp_path, text)
    assert {"Planets > Mercury", "Metals > Mercury", "Men > Shoes", "Women > Shoes"} < set(vocabulary.by_id)
    assert "2 labels in several places" in caplog.text


def test_a_repeated_branch_is_one_concept(tmp_path):
    vocabulary = read(tmp_path, "A > Tea > Sencha\nB > Tea > Sencha\nA > Mercury\nB > Mercury\n")
    assert concepts(vocabulary) == ["A", "B", "Mercury", "Mercury", "Sencha", "Tea"]
    assert {("A > Tea", "A"), ("A > Tea", "B")} < set(vocabulary.broader)


def test_in_a_polyhierarchy_leaves_are_one_too_but_for_catch_alls(tmp_path):
    ends = ["Leaf", "Other", *(f"Branch {n} > Twig {n}" for n in range(5))]
    found = concepts(read(tmp_path, "".join(f"{top} > {end}\n" for top in "AB" for end in ends)))
    assert (found.count("Leaf"), found.count("Other"), found.count("Twig 1")) == (1, 2, 1)


def test_ids_decide_which_paths_are_one_concept(tmp_path):
    vocabulary = read(tmp_path, "1 - A\n2 - B\n3 - A > Tea\n3 - B > Tea\n4 - B > Tea\n")
    assert vocabulary.broader == [("3", "1"), ("3", "2"), ("4", "2")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label,parent\n1,a,\n2,b,1\n3,c,9\n", "line 4: no row has the parent's id, 9"),
        ("id,label,parent\n1,a,\n2,b,1\n2,c,1\n", "line 4: the id 2 is that of 'b' too"),
        ("id,label,parent\n1,a,\n2,,1\n", "line 3: the row has no label"),
        ("id,label,parent\n1,a,\n,b,1\n", "line 3: the row has no id"),
        ("id,label,parent\n1,a,\n2,b,1\n3,c, d,1\n", "line 4: has 4 cells where 3 are expected"),
        ("level 1,level 2\n,b\n", "line 2: 'b' has no level above it"),
        ("level 1,level 2,level 3\n", "has a header, and no concepts"),
        ("A > B\nA >  > C\n", "line 2: the path .* has an empty step"),
        ("1 - A\n2 - A > B\n2 - A > C\n", "line 3: the id 2 is that of 'B' too"),
        ("a,b,c,d\ne,f,g,h\n", "head its columns `level 1`"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    refused(tmp_path, content, message)
