import json
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import evalresearch
from tests.conftest import require
from tests.reports.markup import MARKUP, NAME
from tests.support.panels import MODELS, ability, write_csv

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


@pytest.fixture(scope="module")
def browser():
    chromium = require(Path(shutil.which("chromium") or "chromium"), "put Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a report, and checks on the way in and out what must hold for every page."""

    @contextmanager
    def open_report(*paths, width=1200, scheme="light", **options):
        file = Path(evalresearch.report(*paths, out=tmp_path / "page.html", **options).report)
        problems, requests = [], []
        size = {"width": width, "height": 800}
        with browser.new_context(viewport=size, color_scheme=scheme, offline=True) as context:
            page = context.new_page()
            page.set_default_timeout(120_000)
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(file.as_uri())
            page.wait_for_selector("body[aria-busy=false]")
            assert problems == []
            assert page.locator(".chart:has(.trace, .hm)").count() == page.locator(".chart").count()
            assert page.evaluate("document.documentElement.scrollWidth") == width
            yield page
            assert page.locator("img, a[href='#x'], .chart a, b:text-is('m')").count() == 0
            assert page.title() != "1"
        assert problems == []
        assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]

    return open_report


def search(page, words, count):
    page.fill("#search", words)
    expect(page.locator("#count")).to_have_text(count)


def labels(page, chart):
    return page.locator(f"[data-chart={chart}] text").all_text_contents()


def hover_text(page, chart, mark):
    page.locator(f"[data-chart={chart}]").first.scroll_into_view_if_needed()
    box = mark.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    return page.locator(f"[data-chart={chart}] .hovertext").text_content()


def test_an_episodes_page_draws_every_part_with_names_as_text(opened, episodes):
    with opened(episodes / "methodical") as page:
        result = json.loads((episodes / "methodical" / "result.json").read_text())
        assert page.locator("[data-chart=target] .point").count() == 4 * len(MODELS)
        assert page.locator("[data-chart=spend]").count() == 2
        assert f"{result['agreement']['overall']['score']:.1f}" in page.inner_text("#agreement")
        assert page.locator("#rounds .facts").count() == len(result["rounds"])
        assert f"t{NAME}" in page.inner_text("#agreement")
        assert NAME in labels(page, "candidates")
        place = [t for t in labels(page, "candidates") if t in result["candidates"]].index(NAME)
        mark = page.locator("[data-chart=candidates] .point").nth(place)
        assert hover_text(page, "candidates", mark).startswith(NAME)
        page.select_option("#leaderboard select", "coding")
        drawn = page.locator("[data-chart=candidates]").evaluate("chart => chart.data.at(-1).x")
        assert drawn == sorted(result["scores"]["coding"].values(), reverse=True)
        search(page, NAME, f"1–20 of {result['suite']['tasks']}")


@pytest.mark.parametrize(
    ("kind", "width", "scheme"), [("run", 1200, "light"), ("audit", 360, "dark")]
)
def test_search_finds_a_reply_and_shows_it_as_text(opened, assessment, kind, width, scheme):
    with opened(assessment, kind=kind, width=width, scheme=scheme) as page:
        assert NAME in labels(page, "cutOffs")
        assert f"d{NAME}" in labels(page, "weights")
        search(page, "", "1–20 of 60")
        page.click("#next")
        expect(page.locator("#count")).to_have_text("21–40 of 60")
        search(page, "needle plain", "No trial matches.")
        search(page, "NEEDLE onerror", "1–1 of 1")
        page.click(".trial")
        shown = page.locator(".opened dd").all_text_contents()
        assert {f"needle {MARKUP}", f"{MARKUP} What is 11 + 5?", "16"} <= set(shown)
        search(page, "", "1–20 of 60")
        page.select_option("#result", "right")
        expect(page.locator("#count")).to_have_text("1–20 of 59")
        page.click("#TR001 [data-finding]")
        expect(page.locator(".trial")).to_contain_text(["cut off"])
        expect(page.locator("#count")).to_have_text("1–1 of 1")


def test_a_comparison_is_drawn_searched_and_follows_the_theme(opened, episodes, tmp_path):
    rows = [
        [NAME, NAME if model == "model-0" else model, domain, 0.9 - ability(model) / 2]
        for model in MODELS
        for domain in ("coding", "reasoning")
    ]
    table = write_csv(tmp_path / "scores.csv", ["evaluator", "candidate", "domain", "score"], rows)
    with opened(episodes, table, width=390) as page:
        assert {NAME, "methodical", "random"} <= set(labels(page, "researchers"))
        assert page.locator("[data-chart=frontier] .point").count() == 4
        assert page.locator("#differences-1 tr:visible").count() == 6
        page.fill("[data-filter]", f"{NAME} score")
        assert page.locator("#differences-1 tr:visible").count() == 2
        label = page.locator(".ytick text").first
        expect(label).to_have_css("fill", "rgb(27, 32, 40)")
        page.emulate_media(color_scheme="dark")
        expect(label).to_have_css("fill", "rgb(230, 233, 238)")


def test_a_hundred_thousand_trials_can_be_searched(opened, tmp_path):
    rows = [
        [f"model-{m}", f"q{q}", int(q * 7919 % 100 < 30 + 4 * m), f"Reply {m}.{q} is done."]
        for m in range(10)
        for q in range(10_000)
    ]
    rows[-1][-1] = "first " + "and so on " * 5_000 + "last"
    table = write_csv(tmp_path / "grades.csv", ["model", "task_id", "score", "text"], rows)
    with opened(table) as page:
        search(page, "", "1–20 of 100,000")
        search(page, "3.9876", "1–1 of 1")
        search(page, "first last", "1–1 of 1")
        page.click(".trial")
        assert "[… 30,010 characters left out …]" in page.inner_text(".opened")
        assert "1 text of over 20,000 characters" in page.inner_text("#shortened")
