"""Locating and downloading the CCPP data. A loopback server stands in for UCI's."""

import hashlib
import json
import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pooch
import pytest

import lsqrepro
from helpers import require_resource
from lsqrepro import InputError, datasets
from lsqrepro.cli import notebooks
from lsqrepro.cli.main import main

CONTENT = b"a,b\n1,2\n"


class Handler(BaseHTTPRequestHandler):
    """Send the server's `responses` in order, and repeat the last one."""

    def do_GET(self):
        responses = self.server.responses
        response = responses.pop(0) if responses[1:] else responses[0]
        if response == "disconnect":
            return
        status, body = (response, b"") if isinstance(response, int) else (200, response)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.responses = [CONTENT]
    server.sleep_times = []
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LSQREPRO_CCPP", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets, "CCPP_URL", f"http://127.0.0.1:{server.server_port}/data.csv")
    monkeypatch.setattr(datasets, "CCPP_SHA256", hashlib.sha256(CONTENT).hexdigest())
    monkeypatch.setattr(datasets, "LOCAL_COPIES", (tmp_path / "first.csv", tmp_path / "second.csv"))
    monkeypatch.setattr(pooch, "os_cache", lambda _: tmp_path / "cache")
    monkeypatch.setattr(pooch.core, "time", SimpleNamespace(sleep=server.sleep_times.append))
    yield server
    stop_server(server)


def stop_server(server):
    server.shutdown()
    server.server_close()


def test_download_is_cached(server):
    assert datasets.locate_ccpp().read_bytes() == CONTENT
    stop_server(server)
    assert datasets.locate_ccpp().read_bytes() == CONTENT


def test_transient_failure_is_retried(server):
    server.responses = [503, "disconnect", CONTENT]
    assert datasets.locate_ccpp().read_bytes() == CONTENT


def test_download_timeouts(monkeypatch):
    timeouts = []
    downloader = pooch.HTTPDownloader

    def make_downloader(timeout):
        timeouts.append(timeout)
        return downloader(timeout=timeout)

    monkeypatch.setattr(pooch, "HTTPDownloader", make_downloader)
    datasets.locate_ccpp()
    ((connect_timeout, read_timeout),) = timeouts
    assert connect_timeout <= 5
    assert read_timeout >= 30


def test_persistent_failure_reports_status(server):
    server.responses = [503]
    with pytest.raises(datasets.DownloadError, match="HTTP status 503"):
        datasets.locate_ccpp()


def test_no_connection_fails_without_retry(server, tmp_path, monkeypatch):
    stop_server(server)
    with pytest.raises(datasets.DownloadError, match="LSQREPRO_CCPP.*data='synthetic'") as error:
        lsqrepro.load()
    assert str(tmp_path / "first.csv") in str(error.value)
    assert not server.sleep_times
    monkeypatch.setattr(datasets, "INSTALLED", True)  # where first.csv would be in site-packages
    with pytest.raises(datasets.DownloadError) as error:
        datasets.locate_ccpp()
    assert str(tmp_path / "cache" / "ccpp.csv") in str(error.value)
    assert "first.csv" not in str(error.value)


def test_search_order_and_validation(server, tmp_path, monkeypatch):
    stop_server(server)
    (tmp_path / "cache").mkdir()
    for name in ("cache/ccpp.csv", "second.csv", "first.csv", "named.csv"):
        if name == "named.csv":
            monkeypatch.setenv("LSQREPRO_CCPP", str(tmp_path / name))
        (tmp_path / name).write_bytes(b"other")
        with pytest.raises(InputError, match=f"{Path(name).name} is not a readable copy"):
            lsqrepro.load()
        assert datasets.locate_ccpp() == tmp_path / name


def test_offline_run_uses_synthetic_data_with_notice(server, tmp_path, capsys):
    stop_server(server)
    assert main(["run", "0", "--out", "out"]) == 0
    first, *_, last = capsys.readouterr().out.splitlines()
    assert first == last
    assert "not compared" in first
    assert str(tmp_path / "first.csv") in first
    assert json.loads(Path("out/results.json").read_bytes())["settings"]["data"] == "synthetic"
    cells = notebooks.read_notebook(Path("out/notebooks/00_overview.ipynb")).cells
    top = next(output for cell in cells for output in cell.get("outputs", []))
    assert "not compared" in str(top)
    assert "LSQREPRO_CCPP" in str(top)
    assert str(tmp_path) not in str(top)


@pytest.mark.parametrize("command", ["run --data ccpp", "fit", "sweep --k 2 3"])
def test_offline_commands_do_not_substitute_data(server, command, capsys):
    stop_server(server)
    assert main(command.split()) == 2
    assert "Use --data synthetic." in capsys.readouterr().err
    assert not Path("runs").exists()


def test_checksum_mismatch_discards_download(server, capsys):
    server.responses = [b"other"]
    assert main(["run", "0"]) == 2
    assert "checksum is wrong" in capsys.readouterr().err
    assert not list(Path("cache").iterdir())
    assert not Path("runs").exists()


def test_certificate_error_is_named(monkeypatch):
    openssl = require_resource(shutil.which("openssl"), "openssl is not installed")
    options = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([openssl, *options.split()], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as tls_server:
        tls_server.socket = context.wrap_socket(tls_server.socket, server_side=True)
        threading.Thread(target=tls_server.handle_request, daemon=True).start()
        monkeypatch.setattr(datasets, "CCPP_URL", f"https://127.0.0.1:{tls_server.server_port}/")
        with pytest.raises(datasets.DownloadError, match="TLS certificate"):
            datasets.locate_ccpp()


COPY_WRITERS = {
    "crlf.csv": lambda table, path: table.to_csv(path, index=False, lineterminator="\r\n"),
    "german.csv.gz": lambda table, path: table.to_csv(path, sep=";", decimal=","),
    "renamed.parquet": lambda table, path: table.iloc[:, ::-1].add_prefix("x").to_parquet(path),
    "stacked.csv": lambda table, path: pd.concat([table, table[::-1]]).to_csv(path, index=False),
}


@pytest.mark.parametrize("name", COPY_WRITERS)
def test_copy_in_any_format_is_accepted(ccpp_table, monkeypatch, name):
    COPY_WRITERS[name](ccpp_table, name)
    monkeypatch.setenv("LSQREPRO_CCPP", name)
    pd.testing.assert_frame_equal(lsqrepro.load(), ccpp_table, check_exact=True)


def test_copy_with_other_rows_or_order_is_rejected(ccpp_table, monkeypatch):
    monkeypatch.setenv("LSQREPRO_CCPP", "copy.csv")
    edited_table = ccpp_table.copy()
    edited_table.iloc[99, 0] += 0.01
    for table, message in ((ccpp_table[::-1], "another order"), (edited_table, "does not hold")):
        table.to_csv("copy.csv", index=False)
        with pytest.raises(InputError, match=f"{message}.*data="):
            lsqrepro.load()
