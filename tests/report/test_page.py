import html
import json
import re
from pathlib import Path

import pytest

from gluonqa import Reader
from gluonqa.cli import gluonqa
from gluonqa.report.signature import find_figures
from tests.browser import browser, note_requests, page  # noqa: F401

RUN = "<i>$x$ 🧪"
QUESTION = "When did the <b>$lighthouse$ open? 🙂"
CONTEXT = "👩‍🔬 <script>$&</script> {{ 7 }}. The Kelvik lighthouse opened in 1874."
GOLD = "<script>$&"


@pytest.fixture(scope="module")
def report(tmp_path_factory, tiny_model, write_run):
    folder = tmp_path_factory.mktemp("report")
    lines = [
        {"step": 50, "loss": 4, "examples": 100, "seconds": 2},
        {"step": 50, "exact_match": 30, "f1": 45, "train_exact_match": 61.25, "train_f1": 70},
    ]
    answers = {"text": [GOLD], "answer_start": [CONTEXT.index(GOLD)]}
    record = {"id": "<1>", "question": QUESTION, "context": CONTEXT, "answers": answers}
    (folder / "data.json").write_text(json.dumps([record]))
    first = write_run(folder / RUN, lines, sources={"dev": "<u>.csv"}, hashes={"dev": "a1" * 32})
    second = write_run(
        folder / ("just_begun" * 6),
        [],
        "basic",
        sources={"dev": "b" * 60},
        hashes={"dev": "b2" * 32},
    )
    arguments = [
        *("--run", first, "--run", second, "--min-score", "0", "--max-answer-tokens", "7"),
        *("--model", tiny_model, "--data", folder / "data.json"),
        *("--out", folder / "report.html", "--figures", folder / "figures"),
    ]
    gluonqa(["report", *map(str, arguments)], standalone_mode=False)
    return folder / "report.html"


def test_every_figure_is_in_the_page_and_in_the_folder(report):
    names = re.findall(r'download="(.*?)\.png"', report.read_text())
    assert names == [
        *("loss", "exact_match", "f1"),
        *("context_length", "question_length", "answer_length", "question_type"),
        *("attention_1_1", "attention_1_2"),
    ]
    assert {each.stem for each in report.with_name("figures").iterdir()} == set(names)
    assert {each.stem for each in find_figures(report.with_name("figures"))} == set(names)


def test_the_page_says_what_produced_its_numbers(report, tiny_model):
    text = report.read_text()
    assert "scored on different dev data" in text
    assert re.findall(r'class="digest">(\w+)', text) == ["a1a1a1a1", "b2b2b2b2"]
    basis = dict(re.findall("<dt>(.*?)</dt><dd>(.*?)</dd>", text))
    assert basis["Model"] == str(tiny_model)
    assert basis["Data"] == str(report.with_name("data.json"))
    assert basis["Abstains"] == "Never, with --min-score 0"
    assert basis["Longest answer"] == "7 tokens"


def test_the_page_is_self_contained_and_escapes_users_text(report):
    text = report.read_text()
    assert all(url.startswith(("data:", "#")) for url in re.findall(r'(?:src|href)="(.*?)"', text))
    assert not re.search("<script|<i>|<u>|<1>", text)
    assert all(each in html.unescape(text) for each in (RUN, QUESTION, "{{ 7 }}", "61.25"))


@pytest.mark.slow
def test_a_browser_shows_the_marks_in_place_and_every_figure(page, report, tiny_model):  # noqa: F811
    urls = note_requests(page)
    page.goto(report.as_uri())
    assert [url for url in urls if not url.startswith("data:")] == [report.as_uri()]
    assert page.locator("#training th", has_text=RUN).first.inner_text() == RUN
    assert page.inner_text("#errors summary").startswith("Elsewhere")
    assert page.inner_text("#errors .passage") == CONTEXT
    assert page.inner_text("#errors .passage .gold") == GOLD
    (answer,) = Reader.load(tiny_model).answer(QUESTION, CONTEXT, max_answer_tokens=7)
    assert page.inner_text("#errors .passage .predicted") == answer.answer
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 9
    with page.expect_download() as download:
        page.click("[download='loss.png']")
    saved = report.parent / "figures" / "loss.png"
    assert Path(download.value.path()).read_bytes() == saved.read_bytes()


@pytest.mark.slow
def test_every_table_fits_a_screen_of_320_pixels(browser, report):  # noqa: F811
    with browser.new_context(viewport={"width": 320, "height": 600}) as context:
        tab = context.new_page()
        tab.goto(report.as_uri())
        tab.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        excess = "all => all.map(each => each.offsetWidth - each.parentElement.clientWidth)"
        assert tab.locator("table").evaluate_all(excess) == [0] * 6
        assert tab.evaluate("document.documentElement.scrollWidth") == 320
