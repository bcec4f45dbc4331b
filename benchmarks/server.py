"""`segbench serve` under a loopback load, against the same server around rjieba.

`python -m benchmarks.server` runs that peer.
"""

import asyncio
import json
import logging
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import psutil

from benchmarks.measure import SEGBENCH, Figures, get_data_directory

_CONNECTION_COUNT, _ROUND_COUNT = 64, 3
_LOADS = [("segment", 100, 3200), ("segment", 1, 12800), ("tag", 100, 1280), ("keywords", 100, 640)]
"""The endpoint, the sentences per request, and the requests per round."""


class _Server(NamedTuple):
    process: psutil.Process
    port: int


def build_tables(quick: bool) -> list[Figures]:
    """With `quick`, a tenth of the requests are sent."""
    path = get_data_directory() / "icwb2-data" / "testing" / "msr_test.utf8"
    sentences, rows = path.read_text("utf-8").split(), []
    with (
        _start_server([SEGBENCH, "serve", "--port=0"]) as candidate,
        _start_server([sys.executable, "-m", __name__]) as peer,
    ):
        for name, batch_size, request_count in _LOADS:
            requests = _build_requests(name, sentences, batch_size)
            request_count //= 10 if quick else 1
            servers = [candidate, peer] if name == "segment" else [candidate]
            rounds = [
                [_measure_load(server, requests, request_count) for server in servers]
                for _ in range(_ROUND_COUNT)
            ]
            (seconds, cpu_seconds), *peer_results = map(min, zip(*rounds, strict=True))
            ratios = [f"{s / seconds:.2f} ({cpu / cpu_seconds:.2f})" for s, cpu in peer_results]
            megabytes = candidate.process.memory_info().rss / 1e6
            rate = f"{request_count / seconds:,.0f}"
            rows.append([f"`/{name}`", str(batch_size), rate, "".join(ratios), f"{megabytes:.0f}"])
    return [
        Figures(
            "Throughput and memory",
            f"`segbench serve` with its defaults gets sentences of MSR's test set from "
            f"{_CONNECTION_COUNT} connections of a client on the same machine; each figure is the "
            f"best of {_ROUND_COUNT} rounds. The peer is the same server with a call of "
            "`rjieba.cut` for each text, whose words pydantic serializes. The ratio in brackets is "
            "that of the servers' CPU times.",
            ["Endpoint", "Sentences per request", "Requests/s", "Against rjieba", "Memory, MB"],
            rows,
        )
    ]


@contextmanager
def _start_server(command: Sequence[str]) -> Iterator[_Server]:
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            line = next(line for line in process.stderr if line.startswith("Listening"))
            yield _Server(psutil.Process(process.pid), int(line.rpartition(":")[2]))
        finally:
            process.terminate()


def _build_requests(name: str, sentences: list[str], batch_size: int) -> list[bytes]:
    requests = []
    for start in range(0, len(sentences) - batch_size, batch_size):
        body = json.dumps({"texts": sentences[start : start + batch_size]}, ensure_ascii=False)
        head = f"POST /{name} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body.encode())}"
        requests.append(f"{head}\r\n\r\n{body}".encode())
    return requests


def _measure_load(server: _Server, requests: list[bytes], count: int) -> tuple[float, float]:
    """Return the seconds and the server's CPU seconds for `count` requests, which must succeed."""
    indices = iter(range(count))

    async def send_requests() -> None:
        # An HTTP library would use more CPU time than the server does.
        reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
        for index in indices:
            writer.write(requests[index % len(requests)])
            head = await reader.readuntil(b"\r\n\r\n")
            assert head.startswith(b"HTTP/1.1 200"), head
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
        writer.close()

    async def run_connections() -> None:
        await asyncio.gather(*(send_requests() for _ in range(_CONNECTION_COUNT)))

    start, cpu_start = time.perf_counter(), sum(server.process.cpu_times()[:2])
    asyncio.run(run_connections())
    return time.perf_counter() - start, sum(server.process.cpu_times()[:2]) - cpu_start


def _serve_rjieba() -> None:
    import rjieba
    from pydantic_core import to_json

    from pipelines.server import schema
    from pipelines.server.application import create_application
    from pipelines.server.endpoints import Endpoint
    from pipelines.server.listener import run_server

    logging.basicConfig(level=logging.INFO, format="%(message)s")
    endpoint = Endpoint(
        "segment",
        schema.SegmentRequest,
        schema.SegmentResponse,
        lambda batch, request: {"words": to_json(list(map(rjieba.cut, batch.texts)))},
    )
    run_server(lambda: create_application([endpoint], 1 << 20), "127.0.0.1", 0)


if __name__ == "__main__":
    _serve_rjieba()
