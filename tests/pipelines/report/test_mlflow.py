import subprocess

import pytest
from playwright.sync_api import expect

from tests.conftest import SEGBENCH

TIMEOUT_MS = 90_000
HEADING = "Word segmentation on sample (test split), trained on sample"


@pytest.fixture
def sweep(segbench):
    return segbench("run", "-m", "segmenter=fmm,hmm", "hydra.sweep.dir=sweep")


@pytest.fixture
def link(sweep, tmp_path):
    with subprocess.Popen([SEGBENCH, "ui"], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as ui:
        try:
            yield ui.stdout.readline().strip()
        finally:
            ui.terminate()


def test_sweep_is_compared_in_mlflow_and_from_it(sweep, link, browser, segbench, tmp_path):
    page, errors = browser.new_page(viewport={"width": 1700, "height": 950}), []
    page.set_default_timeout(TIMEOUT_MS)
    page.on("pageerror", errors.append)
    page.route("**/assistant/**", lambda route: route.abort())  # It probes for other programs.

    page.goto(link)
    page.locator(".ag-row button").first.click()
    parent = page.get_by_role("link", name="segmenter=fmm,hmm").get_attribute("href")
    for name in ("fmm-sample", "hmm-sample"):
        page.locator(".ag-row", has_text=name).locator(".ag-checkbox-input").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    page.get_by_text("Comparing 2 Runs").wait_for()

    page.goto(f"{link.split('#')[0]}{parent}/artifacts/report.html")
    report = page.frame_locator("iframe")
    assert report.locator("h1").inner_text() == HEADING
    report.locator("[name=search]").fill("我们")
    assert report.locator(".sentence mark").all_inner_texts()[:2] == ["我", "们"]
    report.locator(".patterns tbody:visible button").first.click()
    expect(report.locator("[name=search]")).to_have_value("")
    sentences = report.locator(".sentences").inner_text()
    page.evaluate("history.back()")
    expect(report.locator("[name=search]")).to_have_value("我们")
    assert report.locator(".sentence mark").all_inner_texts()[:2] == ["我", "们"]
    page.evaluate("history.forward()")
    expect(report.locator("[name=search]")).to_have_value("")
    assert report.locator(".sentences").inner_text() == sentences

    api = f"{link.split('#')[0]}api/2.0/mlflow/experiments"
    assert page.request.post(f"{api}/create", data={"name": "clicked"}).ok
    experiment = page.request.get(f"{api}/get-by-name?experiment_name=clicked").json()["experiment"]
    assert experiment["artifact_location"].startswith((tmp_path / "mlruns").as_uri())
    page.close()
    assert errors == []

    again = segbench("compare", "--experiment", "segbench", "--output", "again")
    assert again.stdout == sweep.stdout
    for name in ("leaderboard.csv", "report.html"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / "sweep" / name).read_bytes()
