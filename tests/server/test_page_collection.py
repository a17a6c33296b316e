"""The page of a server that has a collection. Searches and attention are real, answers scripted."""

import pytest

from gluonqa import Index
from gluonqa.documents.answers import CitedAnswer
from tests.browser import browser, page  # noqa: F401
from tests.server.browsing import expect, hold, narrow_only, read_marked_columns, wait_for_requests
from tests.server.documents import CODE, LIGHTHOUSE

# ruff: noqa: F811

pytestmark = pytest.mark.slow

NO_ANSWER = "The documents don't seem to answer that."
ANSWERS = "1874", "lamp.ignite()", "Ada Moss"


@pytest.fixture(autouse=True)
def _open(page, collection_url, monkeypatch):
    """Answers are those of ANSWERS that a search finds. Only a question with "?" is sure."""

    def answer(index, question, reader, top_k, cap, min_score):
        passages = index.search(question) if "?" in question or min_score == 0 else []
        return [
            CitedAnswer(words, at, at + len(words), 0.8, each.source, passage=each)
            for words in ANSWERS
            for each in passages
            if (at := each.text.find(words)) >= 0
        ]

    monkeypatch.setattr(Index, "answer", answer)
    page.goto(collection_url)


def submit(page, question):
    page.fill("#question", question)
    page.press("#question", "Enter")


def ask(page, question):
    submit(page, question)
    expect(page.locator("#status")).not_to_have_text("Reading…")


@narrow_only
def test_the_form_has_only_an_empty_question(page):
    assert (page.get_by_role("textbox").count(), page.input_value("#question")) == (1, "")
    assert "text" not in page.inner_text("body").lower()
    ask(page, "?" * 501)
    assert page.get_by_role("alert").inner_text().endswith("the limit is 500. Shorten it.")


def test_each_answer_has_its_place_its_passage_and_its_attention(page, folder):
    ask(page, "Which lighthouse or captain?")
    places = [
        f"{folder / LIGHTHOUSE}, line 5, Kelvik > History",
        f"{folder / 'keeper.md'}, line 8, Duties",
        f"{folder / 'ferries.csv'}, row 2",
    ]
    assert page.locator("#answers cite").all_text_contents() == places
    assert page.text_content("#announcement") == f"Answer: 1874, 80%, in {places[0]}"
    expect(page.locator("#question")).to_be_focused()
    for rank, around in enumerate(["<b>$&</b>", CODE, "Puffin"]):
        page.locator("#answers button").nth(rank).click()
        assert page.locator("mark").all_text_contents() == [ANSWERS[rank]]
        assert around in page.inner_text("#passage")  # as it is rendered
        font = page.locator("#passage").evaluate("passage => getComputedStyle(passage).fontFamily")
        assert ("monospace" in font) == (around == CODE)
        assert read_marked_columns(page) == ANSWERS[rank].replace(" ", "")
        assert page.locator("main img, main b").count() == 0


@narrow_only
def test_only_the_passage_of_a_changed_file_says_so(page, folder):
    (folder / LIGHTHOUSE).write_text("It has closed.")
    ask(page, "Which lighthouse?")
    assert page.is_visible("#changed")
    page.locator("#answers button").last.click()
    assert page.is_hidden("#changed")
    ask(page, "Kelvik")
    assert page.is_visible("#closest")
    assert page.is_visible("#changed")


def test_no_answer_shows_the_closest_passage_and_offers_the_best_guess(page, folder):
    ask(page, "Kelvik")
    assert page.inner_text("#verdict") == page.text_content("#announcement") == NO_ANSWER
    assert page.inner_text("#closest cite").startswith(f"{folder / LIGHTHOUSE}, line ")
    assert page.inner_text("#passage").endswith("opened in 1874.")
    assert page.locator("mark, main img, main b").count() == 0
    page.press("#guess", "Enter")
    expect(page.locator("#answers button")).to_be_focused()
    assert (page.inner_text("mark"), page.is_hidden("#closest")) == ("1874", True)


@narrow_only
def test_a_question_that_matches_nothing_ends_at_the_form(page):
    ask(page, "Kelvik")
    ask(page, "Canberra")
    assert page.is_hidden("#passage")
    page.press("#guess", "Enter")
    expect(page.locator("#question")).to_be_focused()
    assert page.inner_text("#verdict").endswith("Ask in other words.")
    assert page.is_hidden("#guess")


@narrow_only
def test_a_newer_question_aborts_the_search_for_the_closest_passage(page):
    searches = hold(page, "search")
    submit(page, "Kelvik")
    wait_for_requests(page, searches, 1)
    assert page.inner_text("#status") == "Reading…"
    with page.expect_event("requestfailed") as aborted:
        ask(page, "Which captain?")
    assert aborted.value.url.endswith("/search")
    assert (page.inner_text("mark"), page.inner_text("#verdict")) == ("Ada Moss", "")
