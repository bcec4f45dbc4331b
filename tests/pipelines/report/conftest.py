import itertools
from collections import Counter

import pytest
from playwright.sync_api import sync_playwright

from pipelines.analysis.audit import audit_corpus
from pipelines.runs import recording, run_directory
from pipelines.runs.evaluation import Dataset, Evaluation
from scorers.words import WordScorer

GOLD = ["他 才 能 来", "大学 生活 很 好"] * 30
TRAIN = ["他 才 能 来 大学", "大学生 活 很 好", "生活 才能"]
COSTS = {"train_seconds": 12.34, "chars_per_second": 4.56e6, "peak_memory_mb": 789, "model_mb": 1.5}


@pytest.fixture
def make_run(tmp_path):
    """Writes a run directory. By default, the sentences at `error_indexes` are left unsegmented."""
    numbers = itertools.count()

    def write_run(
        system,
        error_indexes=(),
        settings=None,
        *,
        gold=GOLD,
        predicted=None,
        train=TRAIN,
        dataset="toy",
        error_message=None,
        evaluation=None,
        **metadata,
    ):
        number = next(numbers)
        directory = tmp_path / "runs" / str(number)
        job = run_directory.Job(
            id=f"job-{number}",
            name=f"{system}-{dataset}",
            pipeline=evaluation.scorer.task if evaluation else "segmentation",
            system=system,
            dataset=dataset,
            started=number,
            settings={"seed": 0, "corpus.name": dataset, **(settings or {})},
        )
        recording.write_job(directory, job, {})
        if error_message:
            recording.write_failure(directory, "failed", error_message)
        else:
            joined = [
                text.replace(" ", "") if n in error_indexes else text for n, text in enumerate(gold)
            ]
            metadata = {
                "track": "closed+norm",
                "split": "test",
                "memory_scope": "inference",
                "train_dataset": dataset,
                **metadata,
            }
            recording.write_result(
                directory,
                job,
                evaluation or build_evaluation(train, gold, predicted or joined, metadata),
            )
        return run_directory.Run.open(directory)

    return write_run


def build_evaluation(train, gold, predicted, metadata):
    vocabulary = Counter(" ".join(train).split())
    scorer = WordScorer(vocabulary)
    texts = {"gold.txt": gold, "predictions.txt": predicted}
    counts = {word: vocabulary[word] for word in " ".join(gold).split() if word in vocabulary}
    return Evaluation(
        scorer,
        scorer.score(gold, predicted),
        datasets=(Dataset("train", "toy-train", "train.txt", str(train)),)
        * metadata.pop("trained", True),
        notes=metadata.pop("notes", ()),
        leaks=metadata.pop("leaks", ()),
        texts={name: "\n".join([*lines, ""]) for name, lines in texts.items()},
        documents={
            "audit.json": audit_corpus(train, gold, vocabulary),
            "training_counts.json": counts,
        },
        costs=COSTS,
        metadata={"train_words": vocabulary.total(), **metadata},
    )


@pytest.fixture(scope="module")
def browser(program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program("chromium"), args=["--disable-background-networking"]
        )


@pytest.fixture
def open_report(browser):
    """Opens a directory's report, which must log no error and request no other file."""
    page, browser_errors = browser.new_page(), []
    page.on("console", lambda message: browser_errors.append(message.text))
    page.on("pageerror", browser_errors.append)
    page.on(
        "request", lambda request: request.is_navigation_request() or browser_errors.append(request)
    )

    def open_page(directory):
        page.goto((directory / "report.html").as_uri())
        return page

    yield open_page
    page.close()
    assert browser_errors == []
