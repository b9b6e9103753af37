"""Every store behaves alike."""

import errno
import itertools
import os
import uuid

import fsspec
import pytest

from spherere.errors import InputError
from spherere.storage import filesystems
from spherere.storage.location import Location
from spherere.storage.output import OutputFolder
from spherere.storage.pairs import list_files
from tests.storage import stores


@pytest.fixture(scope="module", params=["disk", "nfs", "s3", "azure", "hdfs"])
def store(request, tmp_path_factory):
    with getattr(stores, request.param)(tmp_path_factory.mktemp("store")) as url:
        yield Location.of(url)


@pytest.fixture
def root(store):
    return store / uuid.uuid4().hex


def fill(root, *names):
    for name in names:
        (root / name).write_bytes(name.encode())


def files_below(folder):
    for name in folder.names():
        entry = folder / name
        yield from (f"{name}/{inner}" for inner in files_below(entry)) if entry.is_folder() else [name]


def listed(location):
    return [file.location.read_bytes().decode() for file in list_files([location.url])]


@pytest.mark.parametrize(
    ("name", "other"), [("out[1]", "out1"), ("out*", "outer"), ("a::b", "a"), ("a#b", "a")]
)
def test_a_name_is_never_a_pattern(root, name, other):
    fill(root, f"{name}/_work/s/file", f"{name}/kept.tsv", f"{other}/_work/s/file", f"{other}/kept.tsv")
    assert listed(root / name) == listed(root / name / "*.tsv") == [f"{name}/kept.tsv"]
    (root / name / "_work/s").delete()
    assert sorted(files_below(root)) == sorted(
        [f"{name}/kept.tsv", f"{other}/_work/s/file", f"{other}/kept.tsv"]
    )


def test_a_name_that_the_store_would_cut_short_is_refused(tmp_path):
    with stores.hdfs(tmp_path) as url, pytest.raises(InputError, match="would cut the path"):
        (Location.of(f"{url}/out?x=1") / "_work").delete()


def test_folders_and_globs_list_their_files(root):
    fill(root, "pairs/a.tsv", "pairs/b.csv", "pairs/_SUCCESS", "pairs/2026/c.tsv", "pairs2/d.tsv")
    assert listed(root / "pairs") == ["pairs/2026/c.tsv", "pairs/a.tsv", "pairs/b.csv"]
    assert listed(root / "pairs*/*.tsv") == ["pairs/a.tsv", "pairs2/d.tsv"]
    assert listed(root / "pairs/**/*.tsv") == ["pairs/2026/c.tsv", "pairs/a.tsv"]
    assert listed(root / "pairs/20[0-9][0-9]") == ["pairs/2026/c.tsv"]


def test_an_interrupted_write_leaves_the_file_as_it_was(root):
    def interrupted():
        with (root / "file").create() as stream:
            stream.write(b"half")
            raise KeyboardInterrupt

    fill(root, "file")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert (root.names(), (root / "file").read_bytes()) == (["file"], b"file")
    (root / "file").write_bytes(b"")
    assert (root / "file").read_bytes() == b""


def test_a_copy_is_whole_when_the_call_returns(root, monkeypatch):
    # Azurite ends a copy at once, and Azure need not.
    monkeypatch.setattr("adlfs.AzureBlobFileSystem.cp_file", lambda *_: None)
    fill(root, "model/1_Pooling/config.json")
    (root / "model/1_Pooling/config.json").copy_to(root / "copy")
    assert (root / "copy").read_bytes() == b"model/1_Pooling/config.json"
    assert root.versions() == {"copy": (root / "copy").version()}


def test_a_stamp_changes_under_the_same_size_and_time(root):
    file = root / "pairs.tsv"
    file.write_bytes(b"a\tb\n")
    path = file.resolve()[1]
    status = os.stat(path) if os.path.exists(path) else None
    before = list_files([root.url])
    assert before == list_files([file.url])
    while status and os.stat(path).st_ctime_ns == status.st_ctime_ns:  # the clock ticks coarsely
        os.utime(path)
    file.write_bytes(b"c\td\n")
    if status:
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert list_files([root.url]) != before


class Killed(BaseException):
    pass


def publish(output, *names, kept=()):
    fill(output.work, *names)
    files = {f"predictions/{name}": output.work / name for name in names}
    output.publish(files | {f"predictions/{name}": None for name in kept}, {"job": "run", "inputs": {}})


def test_a_reader_never_sees_old_and_new_parts_together(root, monkeypatch, request):
    """The job is killed before each step in turn, and run again."""
    is_disk = request.node.callspec.params["store"] == "disk"
    old, new = {"_mine", "kept", "old1", "old2"}, {"_mine", "kept", "new1", "new2"}
    for last in itertools.count():
        output, steps = OutputFolder(root / str(last)), itertools.count()
        publish(output, "kept", "old1", "old2")
        (output.root / "predictions/_mine").write_bytes(b"mine")

        def mortal(step, steps=steps, last=last):
            def run(*arguments):
                if next(steps) >= last:
                    raise Killed
                return step(*arguments)

            return run

        try:
            with monkeypatch.context() as patch:
                for name in ("copy_to", "move_to", "delete", "write_json"):
                    patch.setattr(Location, name, mortal(getattr(Location, name)))
                publish(output, "new1", "new2", kept=["kept"])
            break
        except Killed:
            seen = set((output.root / "predictions").names())
        if filesystems.is_object_store(root.resolve()[0]):
            assert seen <= old or seen <= new
        else:
            assert seen in ([old, new] if is_disk else [old, new, set()])
        publish(output, "new1", "new2", kept=["kept"])
        assert set((output.root / "predictions").names()) == new
        assert output.root.names() == ["_manifest.json", "_work", "predictions"]
    assert last > 5


def test_a_failing_store_is_not_taken_for_a_missing_file(tmp_path, monkeypatch):
    def busy(*_, **__):
        raise OSError(errno.EBUSY, "Please reduce your request rate.")

    with stores.s3(tmp_path) as url:
        monkeypatch.setattr(fsspec.get_filesystem_class("s3"), "_call_s3", busy)
        with pytest.raises(OSError, match="reduce your request rate"):
            list_files([f"{url}/pairs.tsv"])


def test_linked_folders_are_read_once_and_a_broken_link_is_refused(tmp_path):
    root = Location.of(tmp_path)
    fill(root, "in/a.tsv", "in/z/b.tsv", "elsewhere/c.tsv")
    for name, target in (("linked", "elsewhere"), ("latest", "in/z"), ("z/loop", "in")):
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    assert listed(root / "in") == ["in/a.tsv", "elsewhere/c.tsv", "in/z/b.tsv"]
    (tmp_path / "in/gone.tsv").symlink_to(tmp_path / "nothing")
    with pytest.raises(InputError, match=r"gone\.tsv: is a link to nothing"):
        listed(root / "in")


def test_an_unreadable_folder_is_refused(tmp_path, monkeypatch):
    def scandir(path, real=os.scandir):  # root may read any folder, whatever its mode
        if str(path).endswith("locked"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return real(path)

    fill(Location.of(tmp_path), "a.tsv", "locked/b.tsv")
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(InputError, match="locked: cannot be read"):
        list_files([str(tmp_path)])
