import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from gensim.models import KeyedVectors

from spherere.cli import main
from spherere.storage.predictions import column_vectors
from tests.world import metrics, read_rows, write_rows


def suggestions(folder):
    table = pq.read_table(folder / "found/suggestions.parquet").to_pylist()
    return [(row["subject"], row["object"], row["relation"]) for row in table]


def discover(world, folder, *sheets):
    for arguments in (
        ["prepare", *sheets, "--for=discover", "--output", folder / "prepared", *world.options()],
        [
            "run",
            "--train",
            folder / "prepared/train.tsv",
            "--pairs",
            world.test,
            "--output",
            folder / "run",
            *world.options(),
        ],
        [
            "discover",
            "--model",
            folder / "run",
            "--terms",
            folder / "terms.txt",
            "--output",
            folder / "found",
        ],
    ):
        assert main(list(map(str, arguments))) == 0


@pytest.fixture(scope="module")
def found(spark, world, tmp_path_factory):
    folder = tmp_path_factory.mktemp("discovery")
    write_rows(
        folder / "sheet.tsv",
        [row for row in world.train_rows[:-1] + world.test_rows[:-11] if row[2] in ("hyper", "mero")],
    )
    write_rows(
        folder / "terms.txt", [("unicorn",), *((f"m{at}x{kind}",) for at in (14, 15) for kind in range(14))]
    )
    discover(world, folder, folder / "sheet.tsv")
    return folder


def test_new_terms_find_their_relations_about_as_often_as_promised(found, world):
    ranked, summary = suggestions(found), metrics(found / "found")
    precision = np.mean([row in world.new_rows for row in ranked[:100]])
    assert precision > 0.85
    assert summary["expected_precision"]["100"] == pytest.approx(precision, abs=0.1)
    assert ("unicorn",) in read_rows(found / "found/unplaced.txt")
    assert read_rows(found / "found/suggestions.tsv")[1][:3] == ranked[0]


def test_a_reviewed_sheet_trains_the_next_round(found, world, command, tmp_path):
    sheet = tmp_path / "review.xlsx"
    command("export", "review", "--results", found / "found", "--output", sheet)
    assert "may hold someone's decisions" in command(
        "export", "review", "--results", found / "found", "--output", sheet, code=2
    )
    book = openpyxl.load_workbook(sheet)
    rows = list(book["review"].iter_rows(min_row=2))
    for supporter in rows[0][5].value.split("; "):
        assert (supporter, rows[0][3].value, rows[0][2].value) in read_rows(found / "sheet.tsv")
    for row, decision in zip(rows, ("Accept", "reject", "coord"), strict=False):
        row[6].value = decision
    book.save(sheet)
    accepted, rejected, corrected, unmarked = ((row[1].value, row[3].value, row[2].value) for row in rows[:4])
    write_rows(tmp_path / "terms.txt", read_rows(found / "terms.txt"))
    discover(world, tmp_path, found / "sheet.tsv", sheet)
    trained = read_rows(tmp_path / "prepared/train.tsv")
    assert {accepted, (*rejected[:2], "unrelated"), (*corrected[:2], "coord")} <= set(trained)
    assert unmarked not in trained
    again = {row[:2] for row in suggestions(tmp_path)}
    assert again
    assert not again & {accepted[:2], rejected[:2], corrected[:2]}


def test_vectors_features_and_weights_are_exported(trained, world, command, tmp_path):
    command("export", "vectors", "--results", trained, "--output", tmp_path / "pairs.vec")
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "pairs.vec")
    assert len(loaded) == len({row[:2] for row in world.test_rows})
    np.testing.assert_allclose(
        loaded["|".join(world.test_rows[0][:2])], pq.read_table(trained / "vectors")["vector"][0].as_py()
    )
    rows = [
        ("m0x1", "kind1", "hyper"),
        ("m0x2", "kind2", "hyper"),
        ("m0x1", "p0x1", "mero"),
        ("m14x3", "kind3"),
    ]
    for kind in ("features", "weights"):
        command(
            "export",
            kind,
            "--model",
            trained,
            "--pairs",
            write_rows(tmp_path / "few.tsv", rows),
            "--output",
            tmp_path / kind,
        )
    features, weights = (
        column_vectors(pq.read_table(tmp_path / kind)[kind]) for kind in ("features", "weights")
    )
    assert np.linalg.norm(features.reshape(4, 4, -1), axis=2)[0].argmin() == 2  # coord, false, hyper, mero
    assert weights[0, :3].tolist() == [1, 1, 0]
    assert 1 > weights[3, 0] > weights[3, 2]
