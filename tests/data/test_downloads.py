"""Downloads, from a server of our own on the loopback interface."""

import hashlib
import io
import os
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from treelstm_np.data import downloads, wordnet
from treelstm_np.data.corpora import is_at_hand, load_splits
from treelstm_np.data.downloads import DOWNLOADS, Download, fetch
from treelstm_np.data.parsing import pipelines
from treelstm_np.data.vectors import downloads as vector_downloads
from treelstm_np.data.vectors import open_vectors
from treelstm_np.errors import MissingResourceError

RTE = "<c><pair value='TRUE'><t>a</t><h>b</h></pair><pair value='FALSE'><t>a</t><h>c</h></pair></c>"


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write((body or b"")[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(cache, monkeypatch):
    """Every download is pointed here, on a machine that has no NLTK data."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.cut = {}, [], None
        address = f"http://127.0.0.1:{server.server_port}"

        def offer(key, body, pinned=True):
            name = "/" + DOWNLOADS[key].path.name
            server.files[name] = body
            checksum = hashlib.sha256(body or b"").hexdigest() if pinned else None
            monkeypatch.setitem(DOWNLOADS, key, Download(address + name, 1.5, "terms", checksum))

        server.offer = offer
        for key in DOWNLOADS:
            offer(key, None)
        monkeypatch.setattr(vector_downloads, "_URL", address + "/{0}.gz")
        monkeypatch.setattr("nltk.data.path", [])
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_corpus_is_fetched_on_first_use_only(server, notes):
    server.offer("rte", zipped({"rte/rte3_dev.xml": RTE, "rte/rte3_test.xml": RTE}))
    assert not is_at_hand("rte3")
    splits = load_splits("rte3")
    assert (len(splits.train), len(splits.dev), len(splits.test)) == (2, 0, 2)
    assert is_at_hand("rte3")
    assert server.requests == ["/rte.zip"]
    assert "Downloading rte.zip (1.5 MB; terms)" in notes.text


def test_snli(server):
    rows = '{"t": "a", "h": "b", "label": "yes"}\n{"t": "a", "h": "c", "label": "no"}\n'
    sizes = {"train": 3, "dev": 2, "test": 1}
    server.offer(
        "snli", zipped({f"snli_1.0/snli_1.0_{s}.jsonl": rows * n for s, n in sizes.items()})
    )
    splits = load_splits("snli")
    assert (len(splits.train), len(splits.dev), len(splits.test)) == (6, 4, 2)


def test_the_command(server, run, cache):
    for split in ("train", "dev", "test"):
        server.offer(f"sick-{split}", f"t,h,label\n{split},b,yes\n{split},c,no\n".encode())
    assert run("download", "sick", "nothing").exit_code == 1
    assert server.requests == []
    assert run("download", "SICK").stdout == f"sick: {cache / 'downloads'}\n"
    assert load_splits("sick").dev[0].text == "dev"
    assert len(server.requests) == 3
    assert "glove-twitter-25" in run("download", "--list").stdout


@pytest.mark.parametrize(
    ("fault", "message"),
    [("404", "answered 404"), ("cut", "connection failed|checksum"), ("other", "checksum")],
)
def test_a_bad_download_leaves_nothing(server, cache, fault, message):
    server.offer("sick-dev", b"the real file")
    server.files["/SICK_trial.txt"] = {"404": None, "cut": b"the real file", "other": b"?"}[fault]
    server.cut = 5 if fault == "cut" else None
    with pytest.raises(MissingResourceError, match=message):
        fetch("sick-dev")
    assert list((cache / "downloads").iterdir()) == []


def test_a_login_page_does_not_pass_for_an_unpinned_archive(server):
    server.offer("wordnet", b"<html>Sign in</html>", pinned=False)
    with pytest.raises(MissingResourceError, match="not a whole archive"):
        wordnet.wordnet_folder()


def test_offline_it_names_the_manual_way(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/own.txt"
        wanted = Download(url, 1, "terms", hashlib.sha256(b"by hand").hexdigest())
        monkeypatch.setattr(downloads, "TIMEOUT", 0.05)
        with pytest.raises(MissingResourceError, match="connection failed") as failure:
            downloads.fetch_file(wanted)
        assert url in str(failure.value)
        assert str(wanted.path) in str(failure.value)
        wanted.path.write_bytes(b"by hand")
        assert downloads.fetch_file(wanted) == wanted.path


def test_a_pipeline_is_unpacked_into_the_cache(server, cache, monkeypatch):
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    inner = "en_core_web_sm/en_core_web_sm-3.8.0"
    server.offer("en_core_web_sm", zipped({f"{inner}/config.cfg": "", f"{inner}/meta.json": ""}))
    assert pipelines.provide_pipeline("en_core_web_sm") == (cache / "pipelines" / inner).resolve()


def test_gensims_names(server, monkeypatch, tmp_path):
    monkeypatch.setenv("GENSIM_DATA_DIR", str(tmp_path))
    body = server.files["/glove-twitter-25.gz"] = b"1 2\nhen 1 2\n"
    facts = (1, "terms", hashlib.md5(body).hexdigest())
    monkeypatch.setitem(vector_downloads.GENSIM_NAMES, "glove-twitter-25", facts)
    assert open_vectors("glove-twitter-25").lookup(["hen"])[0].tolist() == [[1, 2]]


def test_condas_linked_wordnet_is_copied(server, save, tmp_path, monkeypatch):
    linked = save("words", "conda/corpora/wordnet/lexnames")
    os.link(linked, tmp_path / "package")
    linked.chmod(0o664)
    monkeypatch.setattr("nltk.data.path", [str(tmp_path / "conda")])
    copy = wordnet.wordnet_folder() / "lexnames"
    assert (copy.read_text(), copy.stat().st_nlink, server.requests) == ("words", 1, [])
    assert os.name == "nt" or not copy.stat().st_mode & 0o022


def test_real_wordnet(real_data, server):
    server.offer("wordnet", (real_data / "nltk_data/corpora/wordnet.zip").read_bytes(), False)
    reader = wordnet.load_wordnet.__wrapped__()
    assert reader.synset("canine.n.02") in reader.synsets("dogs")[0].hypernyms()
