import csv

import openpyxl
import pytest

from spherere.storage.location import Location
from spherere.storage.pairs import REJECTED, list_files, read_table
from spherere.storage.settings import Input
from spherere.vocabulary.decisions import read_decisions
from spherere.vocabulary.results import REVIEW_HEADER
from spherere.vocabulary.review import write_review
from tests.vocabulary.reviews import HOIST, NEW, OLD


def rows_in(file):
    return list(openpyxl.load_workbook(file)["review"].iter_rows(values_only=True))


def test_a_concepts_labels_stand_together_with_paths_and_definitions(command, tmp_path):
    options = "export", "review", "--results", NEW / "results", "--output", tmp_path / "review.xlsx"
    command(*options, "--per-term=1")
    header, *rows = rows_in(tmp_path / "review.xlsx")
    assert header == REVIEW_HEADER
    assert [row[0] for row in rows] == ["gantry", "toy dog", "lapdog", "doggy", "pug", "brolga"]
    assert rows[0][8:] == ("machine > crane", "A crane on a bridge.", None, str(HOIST))
    assert "may hold someone's decisions" in command(*options, code=2)


def test_results_of_the_first_format_give_the_rows_that_they_gave(command, tmp_path):
    command("export", "review", "--results", OLD / "results", "--output", tmp_path / "review.xlsx")
    now, then = ([row[:6] for row in rows_in(folder / "review.xlsx")] for folder in (tmp_path, OLD))
    assert now == then


@pytest.mark.parametrize("name", ["review.xlsx", "review.csv"])
def test_terms_stay_text_in_a_spreadsheet_and_come_back_unchanged(tmp_path, name):
    terms = ["=1+1", "+a", "-b", "@c", "'tis", "'=d", "007", "true", "#N/A", "ёж", 'a "b",\nc']
    rows = [[term, term, "=rel", "x", 0.5, term, "accept", "", term, term, "", term] for term in terms]
    rows += [["a", "a", "r", "b", 0.5, "", "no", *[""] * 5], ["c", "c", "r", "d", 0.5, *[""] * 7]]
    write_review(rows, ["=rel"], Location.of(file := tmp_path / name))
    if name.endswith("xlsx"):
        assert "f" not in {
            cell.data_type for sheet in openpyxl.load_workbook(file) for row in sheet for cell in row
        }
    else:
        cells = (cell for row in csv.reader(file.read_text("utf-8-sig").splitlines()) for cell in row)
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    back = read_table([str(file)], Input(), labelled=True)
    assert back["subject"].to_pylist() == [*terms, "a"]
    assert back["relation"].to_pylist() == ["=rel"] * len(terms) + [REJECTED]
    *decisions, _ = read_decisions(list_files([str(file)]), Input())
    assert [(each.term, each.path, each.object.id, each.sheet.terms[each.term]) for each in decisions] == [
        (term,) * 4 for term in terms
    ]
