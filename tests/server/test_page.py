"""The page in Chromium. Its server has a real model, which a test may replace by `script`."""

from dataclasses import replace

import pytest

from gluonqa import Reader
from gluonqa.server.answering import Answerer
from gluonqa.server.messages import Query
from tests.browser import browser, note_requests, page  # noqa: F401
from tests.checkpoints import write_checkpoint
from tests.server.browsing import expect, hold, narrow_only, read_marked_columns, wait_for_requests

# ruff: noqa: F811

pytestmark = pytest.mark.slow

QUESTION = "When did the <b>$lighthouse$ open? 🙂"
CONTEXT = "👩‍🔬🇳🇴 <img src=x> $& $1 𝒳\n\nThe Kelvik lighthouse opened in 1874. " + "long" * 40
LONG = " ".join(f"The bridge {number} is red." for number in range(350))
NO_ANSWER = "The text doesn't seem to answer that."


def submit(page, question=QUESTION, context=CONTEXT):
    page.fill("#context", context)
    page.fill("#question", question)
    page.press("#question", "Enter")


def ask(page, question=QUESTION, context=CONTEXT):
    submit(page, question, context)
    expect(page.locator("#status")).not_to_have_text("Reading…")


def ask_for_any_guess(page, question=QUESTION, context=CONTEXT):
    ask(page, question, context)
    if page.is_visible("#guess"):
        page.click("#guess")
    page.wait_for_selector("#map td")


def make_answers(context, *answers, score=0.8):
    starts = [context.index(each) for each in answers]
    return [
        {"answer": answer, "start": start, "end": start + len(answer), "score": score / rank}
        for rank, (answer, start) in enumerate(zip(answers, starts, strict=True), start=1)
    ]


def script(page, *answers, score=0.8, abstains=False):
    """From now on, these are the answers to any question."""

    def respond(route):
        query = route.request.post_data_json
        is_silent = abstains and query.get("min_score") is None
        found = [] if is_silent else make_answers(query["context"], *answers, score=score)
        route.fulfill(json=found)

    page.route("**/answer", respond)


@pytest.fixture(autouse=True)
def _open(page, url):
    page.goto(url)


def test_answers_are_highlighted_in_place_after_markup_and_emoji(page, url, tiny_model):
    reader, urls = Reader.load(tiny_model), note_requests(page)
    page.reload()
    ask_for_any_guess(page)
    answers = reader.answer(QUESTION, CONTEXT, top_k=3)
    assert page.locator("#answers bdi").all_text_contents() == [each.answer for each in answers]
    assert (page.text_content("#asked"), page.text_content("#passage")) == (QUESTION, CONTEXT)
    for rank, answer in enumerate(answers, start=1):
        page.click(f"#answers li:nth-child({rank}) button")
        assert page.text_content("#passage .chosen") == answer.answer
        assert page.get_attribute("#passage .chosen", "data-rank") == str(rank)
        assert read_marked_columns(page) == "".join(answer.answer.split())
    assert page.locator("main img, main b").count() == 0
    assert all(each.startswith(url) for each in urls)
    assert urls.count(f"{url}/explain") == 1


def test_each_attention_map_is_drawn_with_its_words_and_weights(page, tiny_model):
    gated, matching = Reader.load(tiny_model).explain(QUESTION, CONTEXT).maps.values()
    script(page, "1874")
    ask_for_any_guess(page)

    def drawn():
        titles = page.locator("#map td").evaluate_all("cells => cells.map(each => each.title)")
        return pytest.approx([float(each.split()[-1]) for each in titles], abs=1e-3)

    assert page.locator("#map [scope=col]").all_text_contents() == gated.rows
    assert page.locator("#map [scope=row]").all_text_contents() == [*gated.columns, ""]
    assert gated.weights.T.ravel().tolist() == drawn()

    cells = page.locator("#map tr:nth-child(2) td")
    cells.nth(3).click()
    assert page.text_content("#weight") == cells.nth(3).get_attribute("title")
    page.keyboard.press("ArrowRight")
    assert page.text_content("#weight") == cells.nth(4).get_attribute("title")

    page.select_option("#maps", matching.name)
    assert matching.weights[matching.rows.index("1874")].tolist() == drawn()


@narrow_only
def test_a_long_name_of_a_map_wraps_where_it_does_not_fit(page):
    ask_for_any_guess(page)
    maps = page.locator("#maps")
    before = maps.bounding_box()["height"]
    maps.evaluate("maps => maps.selectedOptions[0].text = 'layer 12, head 12: '.repeat(12)")
    assert maps.bounding_box()["height"] > 1.4 * before


def test_each_answer_is_explained_in_its_own_window_and_scrolled_to(page):
    answers = "bridge 349", "bridge 3", "bridge 170"
    script(page, *answers)
    ask(page, "What is red?", LONG)
    for rank, answer in enumerate(answers, start=1):
        if rank > 1:
            page.click(f"#answers li:nth-child({rank}) button")
        assert read_marked_columns(page) == answer.replace(" ", "")
        expect(page.locator("#passage .chosen")).to_be_in_viewport(ratio=0.9)


@narrow_only
def test_two_stages_that_abstain_give_guesses_with_their_attention(page, serve_here, tmp_path):
    pair = Reader.load(write_checkpoint(tmp_path), first_stage="bundled").model
    reader = Reader(replace(pair.with_null_answer(True), null_threshold=1000))
    page.goto(serve_here(Answerer(reader)).url)
    ask(page, "What is red?", LONG)
    page.click("#guess")
    for rank, guess in enumerate(reader.answer("What is red?", LONG, 3, min_score=0), start=1):
        page.click(f"#answers li:nth-child({rank}) button")
        assert read_marked_columns(page) == guess.answer.replace(" ", "")


@pytest.mark.parametrize(
    ("model", "score"), [({"abstains": True}, "80%"), ({"score": 0.004}, "<1%")], ids=["no", "low"]
)
def test_no_good_answer_is_a_sentence_with_the_best_guess_on_request(page, model, score):
    script(page, "Kelvik")
    ask_for_any_guess(page)
    script(page, "1874", **model)
    ask(page, "What is the capital of Australia?")
    assert page.inner_text("#outcome").split("\n\n") == [
        "What is the capital of Australia?",
        NO_ANSWER,
        "Show the best guess",
    ]
    assert page.text_content("#announcement") == NO_ANSWER
    assert page.is_hidden("#attention")
    expect(page.locator("#guess")).to_be_in_viewport()
    page.press("#guess", "Enter")
    expect(page.locator("#answers button")).to_be_focused()
    assert page.text_content("#announcement") == f"Best guess: 1874, {score}"
    assert page.inner_text("#verdict").startswith(NO_ANSWER)
    assert "the chance that the answer is right" in page.inner_text("#found")


@narrow_only
def test_the_newest_question_wins_and_the_older_request_is_aborted(page):
    routes = hold(page, "answer")
    submit(page, "Which lighthouse?")
    wait_for_requests(page, routes, 1)
    with page.expect_event("requestfailed") as aborted:
        submit(page, "When?")
    wait_for_requests(page, routes, 2)
    assert aborted.value.post_data_json["question"] == "Which lighthouse?"
    assert page.inner_text("#status") == "Reading…"
    routes[1].fulfill(json=make_answers(CONTEXT, "1874"))
    routes[0].fulfill(json=make_answers(CONTEXT, "Kelvik"))
    page.wait_for_selector("#map td")
    assert [page.text_content(each) for each in ("#asked", "mark", "#problem")] == [
        "When?",
        "1874",
        "",
    ]


@narrow_only
def test_a_result_fades_while_the_text_is_not_the_one_that_was_asked(page):
    script(page, "1874")
    ask_for_any_guess(page)
    for text, opacity, status in [
        (CONTEXT + "!", "0.45", "The text has changed. Ask again."),
        (CONTEXT, "1", ""),
    ]:
        page.fill("#context", text)
        assert page.text_content("#status") == status
        for part in "#outcome", "#attention":
            expect(page.locator(part)).to_have_css("opacity", opacity)


def test_a_problem_names_its_field_which_gets_the_focus(page):
    limits = {
        n: each.get("maxLength") for n, each in Query.model_json_schema()["properties"].items()
    }
    ask_for_any_guess(page)
    for field, value, message in [
        ("context", " \u200b", "The text is blank. Paste a text to ask about."),
        ("question", "", "The question is blank. Type a question."),
        (
            "context",
            "a " * 50_000 + "🙂",
            f"The text has 100,001 characters, and the limit is {limits['context']:,}. "
            "Ask about one part of it at a time.",
        ),
        (
            "question",
            "?" * 600,
            f"The question has 600 characters, and the limit is {limits['question']}. "
            "Shorten it, or move it to Text.",
        ),
    ]:
        ask(page, **{field: value})
        assert page.get_by_role("alert").inner_text() == message
        assert page.locator("[aria-invalid=true]:focus").get_attribute("id") == field
        assert page.is_hidden("#outcome")
        assert page.is_hidden("#attention")
    ask(page)
    assert (page.text_content("#problem"), page.locator("[aria-invalid=true]").count()) == ("", 0)


@narrow_only
def test_a_server_that_hangs_or_is_gone_is_reported(page):
    page.clock.install()
    routes = hold(page, "answer")
    submit(page)
    wait_for_requests(page, routes, 1)
    page.clock.fast_forward(10_000)
    assert page.inner_text("#status").startswith("The server is slow to answer")
    routes[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("The server can't be reached")


@narrow_only
def test_answers_stay_when_their_attention_is_refused(page):
    script(page, "1874")
    page.route("**/explain", lambda route: route.fulfill(status=503, json={"detail": "Full."}))
    ask(page)
    expect(page.locator("#legend")).to_have_text("The attention can't be shown. Full.")
    assert page.inner_text("mark") == "1874"


@narrow_only
def test_what_was_typed_outlasts_a_reload_and_going_back(page):
    page.fill("#context", CONTEXT)
    page.fill("#question", QUESTION)
    page.reload()
    page.click("header a")
    page.wait_for_url("**/openapi.json")
    page.go_back()
    assert (page.input_value("#question"), page.input_value("#context")) == (QUESTION, CONTEXT)


def test_each_line_has_its_own_direction(page):
    script(page, "45", "שלום")
    ask(page, "How many?", "שלום לכל האורחים\n45 guests can sit inside (and 12 outside).")
    passage = page.locator("#passage").bounding_box()
    hebrew, number = (each.bounding_box() for each in page.locator("mark").all())
    assert number["x"] == pytest.approx(passage["x"], abs=2)
    assert hebrew["x"] + hebrew["width"] == pytest.approx(passage["x"] + passage["width"], abs=2)


def test_asking_moves_no_field_keeps_the_focus_and_is_announced(page):
    def locate_fields():
        return page.locator("textarea, input, #ask").evaluate_all(
            "all => all.map(e => [e.offsetLeft, e.offsetTop, e.offsetWidth, e.offsetHeight])"
        )

    before = locate_fields()
    script(page, "bridge 7")
    page.fill("#context", LONG)
    page.click("#ask")
    assert locate_fields() == before
    page.wait_for_selector("#map td")
    assert locate_fields() == before
    expect(page.locator("#ask")).to_be_focused()
    assert "Answer: bridge 7, 80%" in page.get_by_role("status").all_text_contents()
