import bz2
import gzip
import io
import json
import lzma
import textwrap
import zipfile
from compression import zstd

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spherere.corpus.reading import MAX_LINE, read_passages
from spherere.errors import InputError
from spherere.storage.location import Location

PARAGRAPHS = [
    "A café is a small restaurant that mostly serves coffee, and in which people from the Left Bank of Paris "
    "have long sat and argued about the fine arts.",
    "Tea is served too.",
]
PLAIN = "\n".join(PARAGRAPHS) + "\n"
RECORDS = "".join(json.dumps({"id": at, "text": text}) + "\n" for at, text in enumerate(PARAGRAPHS))


def parquet(**columns):
    pq.write_table(pa.table(columns), stream := io.BytesIO())
    return stream.getvalue()


def zipped(**members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return stream.getvalue()


def read(tmp_path, name, content, fields=(), encoding=None):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_passages(Location.of(tmp_path / name), fields, encoding))


SAVED = {
    "plain.txt": PLAIN,
    "windows.txt": b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode(),
    "notepad.txt": PLAIN.encode("utf-16"),
    "wrapped.txt": "\n\n".join(textwrap.fill(text, 72) for text in PARAGRAPHS),
    "from-pdf.txt": PLAIN.replace("é", "e\u0301").replace("fi", "\ufb01").replace("coffee", "cof-\nfee"),
    "wiki": f'<doc id="1" title="Café">\n{PLAIN}</doc>\n',
    "a.txt.gz": gzip.compress(PLAIN.encode()),
    "a.txt.bz2": bz2.compress(PLAIN.encode()),
    "a.txt.xz": lzma.compress(PLAIN.encode()),
    "a.zip": zipped(a=PARAGRAPHS[0], b=PARAGRAPHS[1]),
    "a.jsonl": RECORDS,
    "a.jsonl.zst": zstd.compress(RECORDS.encode()),
    "part-00000": "\n" + RECORDS,
    "one-record.jsonl": json.dumps({"Title": PARAGRAPHS[0], "url": "x", "body": PARAGRAPHS[1:]}),
    "a.parquet": parquet(id=[1, 2], abstract=PARAGRAPHS),
    "only-column.parquet": parquet(value=[PLAIN]),
}


@pytest.mark.parametrize("name", SAVED)
def test_text_as_people_save_it_gives_the_same_passages(tmp_path, name):
    assert [passage.text for passage in read(tmp_path, name, SAVED[name])] == PARAGRAPHS


def test_passages_know_their_lines(tmp_path):
    assert [passage.line for passage in read(tmp_path, "a.txt", SAVED["wrapped.txt"])] == [1, 5]


def test_a_field_and_an_encoding_can_be_named(tmp_path):
    content = json.dumps({"text": "no", "note": "café"}, ensure_ascii=False).encode("cp1252")
    assert read(tmp_path, "a.jsonl", content, ["note"], "cp1252")[0].text == "café"


BAD = {
    "photo.jpg": (b"\xff\xd8\xff\xe0\x00\x10JFIF\x00", "photo.jpg, line 1: is not utf-8 text"),
    "latin.txt": ("ok\nok\ncafé\n".encode("cp1252"), "latin.txt, line 3: is not utf-8 text"),
    "long.txt": (b"ok\n" + b"a " * MAX_LINE, "long.txt, line 2: is over 10,000,000 characters"),
    "paper.pdf": (b"%PDF-1.4\n", "paper.pdf, line 1: is not plain text"),
    "cut.txt.gz": (gzip.compress(PLAIN.encode())[:-9], "cut.txt.gz: is damaged"),
    "broken.jsonl": (RECORDS + '{"text": "a', "broken.jsonl, line 3: is not JSON Lines"),
    "array.json": ('["a", "b"]', "array.json, line 1: is not a JSON object"),
    "other.jsonl": (
        RECORDS + '{"id": 3, "note": "a"}',
        "other.jsonl, line 3: has no field of text, only id, note",
    ),
    "number.jsonl": ('{"text": 3}', "number.jsonl, line 1: its text is not text"),
    "half.jsonl": ('{"text": "\\ud83d"}', "half.jsonl, line 1: its text holds half of a surrogate"),
    "ids.parquet": (parquet(id=[1], note=["a"]), "ids.parquet, row 1: has no field of text"),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_text_is_refused_with_its_file_and_line(tmp_path, name):
    with pytest.raises(InputError, match=BAD[name][1]):
        read(tmp_path, name, BAD[name][0])
