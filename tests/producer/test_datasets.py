import gzip
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from paretostream.errors import UserError
from paretostream.records.files.reading import read_lines
from paretostream_producer import catalog
from paretostream_producer.catalog import Member, Published
from paretostream_producer.datasets import BUNDLED_SHUTTLE, bundled_lines, locate

TRAIN, TEST = b"1, a b, yes.\n", b"|a comment\n2, ?, no.\n\n"


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def tarred(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz", compresslevel=0) as writer:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            writer.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def text(path):
    return gzip.decompress(path.read_bytes())


@pytest.fixture
def mirror(monkeypatch):
    """A loopback server that answers every request with `.archive`, and lists `.requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(404 if server.archive is None else 200)
            self.end_headers()
            self.wfile.write(server.archive or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.archive = [], None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("PARETOSTREAM_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture
def tiny_adult(monkeypatch):
    train = Member(("train.gz",), hashlib.sha256(TRAIN).hexdigest())
    test = Member(("inner.tar.gz", "test"), hashlib.sha256(TEST).hexdigest())
    monkeypatch.setitem(catalog.PUBLISHED, "adult", Published("2/adult.zip", train, test, "x y"))
    return {"folder/train.gz": gzip.compress(TRAIN), "inner.tar.gz": tarred({"./test": TEST})}


def test_a_data_set_is_downloaded_once(mirror, tiny_adult):
    mirror.archive = zipped(tiny_adult)

    first, second = locate("adult"), locate("adult")

    assert first == second
    assert mirror.requests == ["/2/adult.zip"]
    assert list(map(text, first)) == [b"x,y,class\n1,a b,yes\n", b"x,y,class\n2,?,no\n"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda files: zipped(files | {"inner.tar.gz": tarred({"test": b"2"})}), "SHA-256 differs"),
        (lambda files: zipped(files)[:100], "cannot unpack"),
        (lambda files: zipped({}), "cannot unpack"),
        (lambda files: None, "404.*PARETOSTREAM_DATA"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(mirror, tiny_adult, spoil, cause):
    mirror.archive = spoil(tiny_adult)
    with pytest.raises(UserError, match=cause):
        locate("adult")

    mirror.archive = zipped(tiny_adult)

    assert text(locate("adult").test).endswith(b"2,?,no\n")


@pytest.mark.parametrize("name", ["thyroid", "adult", "census"])
def test_the_published_files_pass_their_hashes_and_convert(mirror, shared_data, name):
    files = {path.name: path.read_bytes() for path in (shared_data / name / "raw").iterdir()}
    if name == "census":
        unpacked = {name.removesuffix(".gz"): gzip.decompress(data) for name, data in files.items()}
        files = {"census.tar.gz": tarred(unpacked)}
    mirror.archive = zipped(files)

    for path in locate(name):
        same = text(path) == text(shared_data / name / path.name)
        assert same, path.name


def test_downloaded_kdd99_has_the_contests_five_categories(mirror, shared_data):
    raw = shared_data / "kdd99" / "raw"
    mirror.archive = zipped({path.name: path.read_bytes() for path in raw.iterdir()})

    header, *rows = text(locate("kdd99").test).split()

    with gzip.open(shared_data / "kdd99" / "test.csv.gz") as expected:
        assert header == expected.readline().strip()
    counts = Counter(row.rpartition(b",")[2].decode() for row in rows)
    assert counts == {"normal": 60593, "dos": 229853, "probe": 4166, "r2l": 16189, "u2r": 228}


def test_a_local_folder_is_used_and_nothing_is_downloaded(mirror, tmp_path, monkeypatch):
    monkeypatch.setenv("PARETOSTREAM_DATA", str(tmp_path))
    (tmp_path / "kdd99").mkdir()
    for name in "train", "test":
        (tmp_path / "kdd99" / f"{name}.csv.gz").write_bytes(gzip.compress(b"x,class\n1,smurf\n"))

    assert text(locate("kdd99").train) == b"x,class\n1,dos\n"
    assert locate("shuttle") == BUNDLED_SHUTTLE
    with pytest.raises(UserError, match=r"adult/train\.csv\.gz does not exist"):
        locate("adult")
    assert mirror.requests == []


def test_the_bundled_shuttle_is_the_published_one():
    hashes = []
    for path in BUNDLED_SHUTTLE:
        records = [json.loads(line) for lines in bundled_lines(path) for line in lines]
        published = "".join(" ".join(map(str, record.values())) + "\n" for record in records)
        hashes.append(hashlib.sha256(published.encode()).hexdigest())

    assert list(records[0]) == ["time", *(f"a{n}" for n in range(2, 10)), "class"]
    assert hashes == [
        "87b24ee9fb5137e1d417659cf905d84d0e15342bbaa60770f1ae83da1a38200a",
        "f776934a628d9b94c482cb058a76ddaa63823e0f74aec065813c9dff3b89d661",
    ]


def test_the_demos_light_reader_gives_the_lines_that_produce_sends():
    light, usual = (
        [line for lines in read(BUNDLED_SHUTTLE.test) for line in lines]
        for read in (bundled_lines, read_lines)
    )

    assert light == usual
