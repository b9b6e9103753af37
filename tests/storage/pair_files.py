"""Builds files of pairs in each format, and reads them back as tuples."""

import csv
import io
import json
import re
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spherere.errors import InputError
from spherere.storage.pairs import read_table
from spherere.storage.settings import Input

HEADER = ("subject", "object", "relation")


def delimited(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def tsv(rows, end="\n"):
    return "".join("\t".join(row) + end for row in rows)


def workbook(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(names, rows, **options):
    pq.write_table(pa.table(list(zip(*rows, strict=True)), list(names)), content := io.BytesIO(), **options)
    return content.getvalue()


def json_lines(names, rows):
    return "".join(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def save(folder, content, name="pairs.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [str(folder / name)]


def tuples(table):
    return list(zip(*(table[name].to_pylist() for name in HEADER), strict=True))


def rows_of(urls, labelled=True, **settings):
    return tuples(read_table(urls, Input(**settings), labelled=labelled))


def unlabelled(rows):
    return [(*row[:2], None) for row in rows]


def remedies(urls, labelled=False):
    """The settings that a file's refusal suggests, in its order."""
    with pytest.raises(InputError) as refusal:
        rows_of(urls, labelled)
    return [{name: value} for name, value in re.findall(r"--(\w+) ([\w,]+)", str(refusal.value))]
