import gzip
import io
import json
import os
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import pytest

from pipelines.cli.streaming import write_in_order
from segmenters import MaximumMatching
from tests.conftest import SEGBENCH, heed_ctrl_c

CUT = ("cut", "--model", "model")


@pytest.fixture(autouse=True)
def saved_model(tmp_path):
    MaximumMatching(dictionary=["春天", "大学生"]).save(tmp_path / "model")


def test_cut_writes_one_line_for_each_input_line(segbench, tmp_path):
    (tmp_path / "a.txt").write_bytes("春天来\r\n\r\n  大学生活".encode("utf-8-sig"))
    (tmp_path / "b.gz").write_bytes(gzip.compress("春天 春天\n".encode("utf-16")))
    result = segbench(*CUT, "--separator", r"\t", "a.txt", "-", "b.gz", stdin="来春天")
    assert result.stdout == "春天\t来\n\n大学生\t活\n来\t春天\n春天\t春天\n"


def test_jsonl_has_offsets_into_each_line(segbench):
    result = segbench(*CUT, "--jsonl", stdin='\n𠮷 春天"\\\n春天\n', env={"LC_ALL": "C"})
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"words": [], "offsets": []},
        {"words": ["𠮷", "春天", '"', "\\"], "offsets": [[0, 1], [2, 4], [4, 5], [5, 6]]},
        {"words": ["春天"], "offsets": [[0, 2]]},
    ]


def test_options_override_rules_of_saved_model(segbench, tmp_path):
    (tmp_path / "words.txt").write_text("生活 9 n\n", encoding="utf-8")
    options = (
        "--force-user-dictionary",
        "--user-dictionary",
        "words.txt",
        "--keep-whole",
        "url,number",
    )
    (tmp_path / "gbk.txt").write_bytes("大学生活3.14".encode("gbk"))
    assert segbench(*CUT, *options, "--encoding=gbk", "gbk.txt").stdout == "大 学 生活 3.14\n"
    rejected = segbench(*CUT, "--user-dictionary=gbk.txt", "words.txt", status=1)
    assert "--dictionary-encoding" in rejected.stderr


def test_jobs_preserve_line_order(segbench):
    text = "".join(f"春天{index}大学生\n" for index in range(60_000))
    expected = MaximumMatching(dictionary=["春天", "大学生"]).delimit(text)
    assert segbench(*CUT, "--jobs", "3", stdin=text).stdout == expected


def test_write_in_order_writes_batches_before_conversion_error():
    def encode_batch(batch):
        time.sleep(0.01 * (batch == "a"))
        return batch.encode("ascii")

    output = io.BytesIO()
    with pytest.raises(UnicodeEncodeError):
        write_in_order(encode_batch, ["a", "b", "春", *"c" * 50], output.write, jobs=2)
    assert output.getvalue() == b"ab"


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_cut_flushes_each_line_and_exits_on_closed_pipe(jobs, tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([SEGBENCH, *CUT, "--jobs", jobs], cwd=tmp_path, **pipes) as process:
        process.stdin.write("春天来\n".encode())
        process.stdin.flush()
        assert process.stdout.readline().decode() == "春天 来\n"
        process.stdout.close()
        process.stdin.write("春天\n".encode())
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("jobs", [1, 3])
def test_write_in_order_writes_batches_before_read_error(jobs):
    def read_batches():
        yield from "abcde"
        raise OSError("unreadable")

    def encode_batch(batch):
        time.sleep(0.01 * (batch == "e"))
        return batch.encode()

    output = io.BytesIO()
    with pytest.raises(OSError, match="unreadable"):
        write_in_order(encode_batch, read_batches(), output.write, jobs)
    assert output.getvalue() == b"abcde"


def test_sigint_stops_threads_blocked_on_input(tmp_path):
    command = [SEGBENCH, *CUT, "--jobs", "3"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=heed_ctrl_c, **pipes) as process:
        process.stdin.write(b"a\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"a\n"
        process.send_signal(signal.SIGINT)
        assert (process.wait(20), process.stderr.read()) == (-signal.SIGINT, b"")


def test_error_names_invalid_input(segbench, tmp_path):
    (tmp_path / "gbk.txt").write_bytes("a\n春天\n".encode("gbk"))
    assert "gbk.txt, line 2" in segbench(*CUT, "gbk.txt", status=1).stderr
    assert segbench(*CUT, "gbk.txt", "--encoding", "gbk").stdout == "a\n春天\n"
    missing = segbench(*CUT, "--encoding", "gbk", "gbk.txt", "absent.txt", status=1)
    assert "absent.txt" in missing.stderr and not missing.stdout
    assert (
        "not a model directory" in segbench("cut", "--model", "absent", stdin="", status=1).stderr
    )


def test_cut_imports_no_unused_library(tmp_path):
    script = (
        "import sys; from pipelines.cli.main import main; main(sys.argv[1:]);"
        "print(*{'mlflow', 'hydra', 'omegaconf', 'torch', 'pyarrow', 'pandas', 'rich', 'tqdm'}"
        "& set(sys.modules))"
    )
    command = [sys.executable, "-c", script, *CUT]
    result = subprocess.run(command, cwd=tmp_path, input=b"a", capture_output=True, check=True)
    assert result.stdout == b"a\n\n"


@pytest.mark.parametrize("options", [(), ("--model", "general")])
def test_cut_uses_pretrained_model(options, run_main, general_cached):
    Path("a.txt").write_text("张小凡喜歡學習", "utf-8")
    assert run_main("cut", "a.txt", *options).out == "张小凡 喜歡 學習\n"


@pytest.mark.parametrize(
    ("option", "method"), [("--search", "cut_for_search"), ("--query", "cut_query")]
)
def test_search_and_query_modes_equal_library(option, method, run_main):
    model = MaximumMatching(dictionary=["大学", "大学生"], keep_whole=["春天"])
    model.save("model")
    text = "春天abc大学生"
    Path("a.txt").write_text(text, "utf-8")
    expected = getattr(model, method)(text)
    assert run_main(*CUT, "a.txt", option).out.split() == expected
    assert json.loads(run_main(*CUT, "a.txt", option, "--jsonl").out)["words"] == expected


@pytest.mark.parametrize(
    ("unit", "expected"),
    [("codepoint", [[1, 2], [2, 4]]), ("utf16", [[1, 3], [3, 5]]), ("utf8", [[3, 7], [7, 13]])],
)
def test_offsets_count_leading_bom_in_requested_unit(unit, expected, run_main):
    Path("a.txt").write_text("春天\n\ufeff𠮷春天\n", "utf-8-sig")
    output = run_main(*CUT, "a.txt", "--jsonl", "--offset-unit", unit).out
    first, second = map(json.loads, output.splitlines())
    assert first["offsets"][0][0] == 0
    assert second == {"words": ["𠮷", "春天"], "offsets": expected}


@pytest.mark.parametrize(("mode", "line"), [("skip", ""), ("replace", "春天 \ufffd")])
def test_on_error_keeps_lines_aligned_and_counts_them(mode, line, run_main):
    Path("a.txt").write_bytes("来\n春天".encode() + b"\xff\n" + "春天\0\n来\n".encode())
    result = run_main(*CUT, "a.txt", "--on-error", mode)
    assert result.out == f"来\n{line}\n{line}\n来\n"
    assert "2 invalid lines, first at a.txt, line 2" in result.err


def test_output_is_replaced_only_on_success(run_main):
    Path("a.txt").write_text("春天来", "utf-8")
    Path("invalid.txt").write_bytes(b"a\n\xff")
    run_main(*CUT, "a.txt", "--output", "out.gz")
    run_main(*CUT, "invalid.txt", "--output", "out.gz", status=1)
    assert gzip.decompress(Path("out.gz").read_bytes()).decode() == "春天 来\n"
    assert not list(Path().glob(".out*"))


@pytest.mark.parametrize("output", ["a.txt", "symlink", "hardlink", "words.txt"])
def test_output_never_replaces_an_input(output, run_main):
    for name in ("a.txt", "words.txt"):
        Path(name).write_text("春天来", "utf-8")
    Path("symlink").symlink_to("a.txt")
    Path("hardlink").hardlink_to("a.txt")
    result = run_main(*CUT, "a.txt", "--user-dictionary=words.txt", "--output", output, status=1)
    assert "both the input and the output" in result.err
    assert Path(output).read_text("utf-8") == "春天来"


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_signal_leaves_no_partial_output(signal_number, tmp_path):
    command = [SEGBENCH, *CUT, "--jobs", "2", "--output", "out.txt"]
    # Under nohup, the command would inherit an ignored SIGHUP.
    options = {"cwd": tmp_path, "preexec_fn": lambda: signal.signal(signal_number, signal.SIG_DFL)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, **options) as process:
        process.stdin.write(b"a\n" * 100_000)  # This exceeds the pipe, so the command has started.
        process.stdin.flush()
        assert list(tmp_path.glob(".out.txt*"))
        process.send_signal(signal_number)
        assert process.wait(20) == -signal_number
    assert not list(tmp_path.glob("*out.txt*"))


def test_progress_bar_appears_only_on_a_terminal(run_main, monkeypatch):
    Path("a.txt").write_text("春天来\n" * 10_000, "utf-8")
    assert run_main(*CUT, "a.txt", "--output", "out.txt").err == ""
    controller, device = os.openpty()
    termios.tcsetwinsize(device, (24, 80))
    with os.fdopen(device, "w") as terminal, os.fdopen(controller, "rb", 0) as screen:
        with monkeypatch.context() as patch:
            patch.setattr(sys, "stderr", terminal)
            run_main(*CUT, "a.txt", "--output", "out.txt")
        os.set_blocking(controller, False)
        assert b"100k/100k" in screen.read(4096)
