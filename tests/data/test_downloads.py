"""Downloads, from a server of our own on the loopback interface."""

import hashlib
import io
import os
import shutil
import socket
import ssl
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from treelstm_np.data import downloads, wordnet, wordnet_source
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
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        self.send_response(404 if body is None else status)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write((body or b"")[: self.server.cut])

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(cache, monkeypatch):
    """Every download is pointed here, on a machine that has no NLTK data."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.statuses, server.cut = {}, [], [], None
        address = f"http://127.0.0.1:{server.server_port}"

        def offer(key, body):
            name = "/" + DOWNLOADS[key].path.name
            server.files[name] = body
            checksum = hashlib.sha256(body or b"").hexdigest()
            monkeypatch.setitem(DOWNLOADS, key, Download(address + name, 1.5, "terms", checksum))

        server.offer = offer
        for key in DOWNLOADS:
            offer(key, None)
        monkeypatch.setattr(vector_downloads, "_URL", address + "/{0}.gz")
        monkeypatch.setattr("nltk.data.path", [])
        monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_corpus_is_fetched_on_first_use_only(server, notes):
    server.offer(
        "rte", zipped({"rte/rte3_dev.xml": RTE, "rte/rte3_test.xml": RTE.replace("<t>", "<t>So ")})
    )
    assert not is_at_hand("rte3")
    splits = load_splits("rte3")
    assert (len(splits.train), len(splits.dev), len(splits.test)) == (2, 0, 2)
    assert is_at_hand("rte3")
    assert server.requests == ["/rte.zip"]
    assert "Downloading rte.zip (1.5 MB; terms)" in notes.text


def test_snli(server):
    rows = '{"t": "SPLIT", "h": "b", "label": "yes"}\n{"t": "SPLIT", "h": "c", "label": "no"}\n'
    sizes = {"train": 3, "dev": 2, "test": 1}
    files = {f"snli_1.0/snli_1.0_{s}.jsonl": rows.replace("SPLIT", s) * n for s, n in sizes.items()}
    server.offer("snli", zipped(files))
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
    ("fault", "message", "requests"),
    [("404", "answered 404", 1), ("cut", "connection was cut", 4), ("other", "checksum", 4)],
)
def test_a_bad_download_leaves_nothing(server, cache, fault, message, requests):
    server.offer("sick-dev", b"the real file")
    server.files["/SICK_trial.txt"] = {"404": None, "cut": b"the real file", "other": b"?"}[fault]
    server.cut = 5 if fault == "cut" else None
    with pytest.raises(MissingResourceError, match=message):
        fetch("sick-dev")
    assert list((cache / "downloads").iterdir()) == []
    assert len(server.requests) == requests


def test_a_busy_server_is_asked_again(server):
    server.offer("sick-dev", b"the real file")
    server.statuses = [503] * 4
    with pytest.raises(MissingResourceError, match="answered 503"):
        fetch("sick-dev")
    server.statuses = [503, 429, 502]
    assert fetch("sick-dev").read_bytes() == b"the real file"


def test_a_damaged_file_in_the_cache_is_fetched_again(server):
    server.offer("sick-dev", b"the real file")
    fetch("sick-dev").write_bytes(b"the real")
    assert fetch("sick-dev").read_bytes() == b"the real file"


def own_file(port, scheme="http"):
    checksum = hashlib.sha256(b"by hand").hexdigest()
    return Download(f"{scheme}://127.0.0.1:{port}/own.txt", 1, "terms", checksum)


def test_offline_it_does_not_retry_and_names_the_manual_way(monkeypatch):
    monkeypatch.setattr("pooch.core.time", None)  # a wait before a retry would raise
    with socket.socket() as refusing:  # bound, and not listening
        refusing.bind(("127.0.0.1", 0))
        wanted = own_file(refusing.getsockname()[1])
        with pytest.raises(MissingResourceError, match="cannot be reached") as failure:
            downloads.fetch_file(wanted)
        assert wanted.url in str(failure.value)
        assert str(wanted.path) in str(failure.value)
        wanted.path.write_bytes(b"by hand")
        assert downloads.fetch_file(wanted) == wanted.path


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT", (5, 0.05))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        wanted = own_file(silent.getsockname()[1])
        with pytest.raises(MissingResourceError, match=r"sent nothing for 0\.05 seconds"):
            downloads.fetch_file(wanted)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_an_untrusted_certificate_is_named_and_the_advice_works(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", "req", *options.split(), "-keyout", key, "-out", certificate]
    (tmp_path / "openssl.cnf").write_text("[req]\ndistinguished_name = req\n")
    subprocess.run([*command, "-config", tmp_path / "openssl.cnf"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Handler) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        vars(secure).update(files={"/own.txt": b"by hand"}, requests=[], statuses=[], cut=None)
        threading.Thread(target=secure.serve_forever, args=[0.01], daemon=True).start()
        wanted = own_file(secure.server_port, "https")
        with pytest.raises(MissingResourceError, match="certificate is not trusted"):
            downloads.fetch_file(wanted)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert downloads.fetch_file(wanted).read_bytes() == b"by hand"
        secure.shutdown()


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


def test_the_folders_searched_are_nltks_own(tmp_path):
    program = (
        "from pathlib import Path; from treelstm_np.data.downloads import _nltk_folders as find\n"
        "ours = find(); import nltk\n"
        "assert set(map(Path, ours)) >= set(map(Path, nltk.data.path)), (ours, nltk.data.path)"
    )
    environment = os.environ | {"NLTK_DATA": str(tmp_path)}
    subprocess.run([sys.executable, "-c", program], check=True, env=environment)


WORDNET = {name: "\n" * lines for name, lines in wordnet_source.LINES.items()}


@pytest.mark.parametrize("fault", ["cut file", "missing file", "cut zip"])
def test_a_cut_wordnet_is_named_or_fetched_again(server, save, tmp_path, monkeypatch, notes, fault):
    whole = zipped({f"wordnet/{name}": text for name, text in WORDNET.items()})
    if fault == "cut zip":
        save(whole[:-99], "cache/downloads/wordnet.zip")
    else:
        for name, text in WORDNET.items():
            save(text, f"nltk/corpora/wordnet/{name}")
        verbs = save("\n", "nltk/corpora/wordnet/data.verb")
        if fault == "missing file":
            verbs.unlink()
    monkeypatch.setattr("nltk.data.path", [str(tmp_path / "nltk")])
    with pytest.raises(MissingResourceError, match=r"could not download wordnet\.zip"):
        wordnet.load_wordnet.__wrapped__()
    assert "A copy of WordNet cannot be used" in notes.text
    server.offer("wordnet", whole)
    assert wordnet_source.find_files()["data.verb"].decode() == WORDNET["data.verb"]
