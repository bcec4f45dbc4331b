"""`segbench serve` as a process on the loopback interface."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import psutil
import pytest

import segmenters
from pipelines.cli.main import main
from tests.conftest import ROOT, SEGBENCH

SAMPLE = ROOT / "pipelines" / "samples" / "segmentation" / "train.txt"
SENTENCES = SAMPLE.read_text("utf-8").replace(" ", "").splitlines()
MAX_BODY_BYTES = 1 << 20


@contextmanager
def start_server(*options):
    command = [SEGBENCH, "serve", "--port=0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            output = ""
            while not (match := re.search(r"Listening on http://127\.0\.0\.1:(\d+)", output)):
                line = process.stderr.readline()
                assert line, output
                output += line
            yield process, int(match[1])
        finally:
            process.kill()


@pytest.fixture(scope="module")
def default_server(tagger_directory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEGBENCH_CACHE", str(tagger_directory.parent))
        with start_server() as server:
            patch.undo()
            yield server


def open_connection(port):
    return closing(HTTPConnection("127.0.0.1", port, timeout=60))


def post_json(connection, path, **fields):
    connection.request("POST", path, json.dumps(fields))
    response = connection.getresponse()
    return response.status, json.load(response)


def start_request(connection, headers):
    connection.putrequest("POST", "/segment")
    for name, value in headers.items():
        connection.putheader(name, value)
    connection.endheaders()


def test_manual_examples_give_their_output(default_server, program):
    page = (ROOT / "docs" / "serving.md").read_text("utf-8")
    examples = re.findall(r"(?m)^\$ curl (.*)\n(.*)", page)
    assert len(examples) >= 3
    for options, expected in examples:
        options = shlex.split(options.replace(":8000/", f":{default_server[1]}/"))
        output = subprocess.check_output([program("curl"), "--noproxy", "*", *options], text=True)
        assert re.fullmatch(re.escape(expected).replace("…", ".*"), output), output


def test_server_binds_loopback_only(default_server):
    sockets = psutil.Process(default_server[0].pid).net_connections()
    assert [item.laddr.ip for item in sockets if item.status == "LISTEN"] == ["127.0.0.1"]


def test_64_connections_get_own_words_in_flat_memory(default_server, tagger_directory):
    process, port = default_server
    batches = [[f"第{index}号{text}" for text in SENTENCES[index:][:100]] for index in range(64)]
    expected = list(map(segmenters.load(tagger_directory).segmenter.segment, batches))

    def send_requests(index):
        with open_connection(port) as connection:
            for path in ("/segment", "/tag", "/segment", "/segment"):
                status, result = post_json(connection, path, texts=batches[index])
                assert (status, result["words"]) == (200, expected[index])

    megabytes = []
    with ThreadPoolExecutor(len(batches)) as pool:
        for _ in range(3):
            list(pool.map(send_requests, range(len(batches))))
            megabytes.append(psutil.Process(process.pid).memory_info().rss / 1e6)
    assert megabytes[-1] < min(megabytes[0] + 5, 400), megabytes


def test_no_request_loads_kernel_after_warm_up(tagger_directory):
    script = """
import gc
import sys
import segmenters
from fastapi.testclient import TestClient
from numba.extending import is_jitted
from pipelines.server import application, endpoints

tagger, texts = segmenters.load_default_tagger(), sys.stdin.read().splitlines()
served = [
    endpoints.build_segment_endpoint(tagger.segmenter),
    endpoints.build_tag_endpoint(tagger),
    endpoints.build_keywords_endpoint(segmenters.KeywordExtractor(segmenter=tagger.segmenter)),
]
client = TestClient(application.create_application(served, 1 << 20))
offsets = {"offsets": True, "offset_unit": "utf8"}
requests = [("/segment", {"search": True}), ("/segment", {"query": True}), ("/tag", offsets)]
kernels = [item for item in gc.get_objects() if is_jitted(item)]
warm_count = sum(len(kernel.signatures) for kernel in kernels)
for path, options in [*requests, ("/keywords", {})]:
    for batch in ([], [None], texts[:1], texts * 5):
        client.post(path, json={"texts": batch} | options).raise_for_status()
print(warm_count > 0, sum(len(kernel.signatures) for kernel in kernels) - warm_count)
"""
    environment = os.environ | {"SEGBENCH_CACHE": str(tagger_directory.parent)}
    options = {"input": "\n".join(SENTENCES), "env": environment, "encoding": "utf-8"}
    assert subprocess.check_output([sys.executable, "-c", script], **options) == "True 0\n"


def test_declared_length_over_limit_is_rejected_before_body(default_server):
    with open_connection(default_server[1]) as connection:
        start_request(connection, {"Content-Length": MAX_BODY_BYTES + 1})
        assert connection.getresponse().status == 413


def test_chunked_body_over_limit_is_rejected_before_its_end(default_server):
    with open_connection(default_server[1]) as connection:
        start_request(connection, {"Transfer-Encoding": "chunked"})
        for size in (MAX_BODY_BYTES, 1):
            connection.send(b"%x\r\n%b\r\n" % (size, b" " * size))
        assert connection.getresponse().status == 413


def test_sigterm_finishes_open_request_and_log_has_no_user_text(tagger, tmp_path):
    tagger.save(tmp_path / "tagger")
    (tmp_path / "words.txt").write_text("研究起源 nz", "utf-8")
    options = "--model", tmp_path / "tagger", "--user-dictionary", tmp_path / "words.txt"
    with start_server(*options, "--endpoints=segment,tag") as (process, port):
        with open_connection(port) as connection:
            start_request(connection, {"Content-Length": 100})
            connection.send(b'{"texts": ["secret')  # The client disconnects.
        with open_connection(port) as idle, open_connection(port) as active:
            body = json.dumps({"texts": ["在北京"]}).encode()
            start_request(active, {"Content-Length": len(body)})
            assert post_json(idle, "/tag?secret", texts=["研究起源"])[1]["tags"] == [["nz"]]
            assert post_json(idle, "/segment", texts="secret")[0] == 422
            assert post_json(idle, "/keywords", texts=["secret"])[0] == 404
            process.terminate()
            assert idle.sock.recv(1) == b""  # The shutdown has begun.
            active.send(body)
            assert json.load(active.getresponse()) == {"words": [["在", "北京"]]}
        assert (process.stderr.read(), process.wait()) == ("", 0)
    assert not (tmp_path / "cache").exists()  # No pretrained model was trained.


def test_saved_keyword_extractor_is_served(tagger, tmp_path):
    extractor = segmenters.KeywordExtractor(method="tfidf", segmenter=tagger.segmenter)
    extractor.fit(SENTENCES).save(tmp_path / "extractor")
    options = "--keyword-extractor", tmp_path / "extractor", "--endpoints=keywords", "--jobs=2"
    text = "他在北京的大学里研究生命的起源"
    with start_server(*options) as (_, port), open_connection(port) as connection:
        result = post_json(connection, "/keywords", texts=[text])[1]
    keywords = list(zip(result["keywords"][0], result["scores"][0], strict=True))
    assert keywords == extractor.extract_keywords(text) != []
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    "options",
    [
        ["--port=65536"],
        ["--jobs=0"],
        ["--max-body-bytes=0"],
        ["--endpoints=cut"],
        ["--endpoints="],
        ["--keyword-extractor=extractor", "--endpoints=segment"],
    ],
    ids=" ".join,
)
def test_invalid_option_is_named(options, capsys):
    assert main(["serve", *options]) == 1
    assert options[0].partition("=")[0] in capsys.readouterr().err


def test_port_in_use_is_reported_before_models_load(segbench):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        result = segbench("serve", "--port", port, "--model=absent", status=1)
    assert f"--port {port}: Address already in use" in result.stderr


def test_missing_model_is_reported_once(segbench):
    result = segbench("serve", "--port=0", "--model=absent", status=1)
    assert len(result.stderr.splitlines()) == 1 and "absent is not a model" in result.stderr
