import pytest

BODY = "The mill ground the grain of the whole valley for ninety years."


@pytest.mark.parametrize(
    "noise",
    [
        "<script>var x</script><style>p {}</style><!-- x --><noscript>x</noscript>",
        "<a href=#main>Skip to content</a><a href=#mill>#</a>",
        "<nav>Home</nav><div role=navigation>Home</div>",
        "<ul><li><a href=/>Home</a><li><a href=/a>About</a></ul>",
        "<div class=sidebar><a href=/>All about our other mills</a></div>",
        "<footer>© Trust</footer><div id=site-footer>© Trust</div>",
        "<div class=cookie-banner>We use cookies</div><button>OK</button>",
        "<p hidden>x<p style='display: none'>x<p aria-hidden=true>x<p class=sr-only>x",
    ],
)
def test_the_site_around_the_text_is_left_out(blocks, noise):
    assert blocks("a.html", f"<body><p>{BODY}</p>{noise}") == [BODY]


@pytest.mark.parametrize(
    "page",
    [
        "<div class='has-sidebar with-footer'><h1>Kept</h1></div>",
        "<div class=menu>Kept</div>",
        "<aside class=footnote>Kept</aside>",
        "<section id=footer>Kept</section>",
        "<main><ul><li><a href=/>Kept</a></ul></main>",
        "<form><div role=tabpanel hidden>Kept</div></form>",
        "<div>" * 3000 + "Kept",
    ],
    ids=lambda page: page[:30],
)
def test_content_that_only_resembles_it_is_kept(blocks, page):
    assert blocks("a.html", f"<body><p>{BODY}</p>{page}") == [BODY, "Kept"]


def test_the_text_reads_as_a_browser_shows_it(read):
    page = (
        "<title>Mills</title><h2>The\n wheel<a class=headerlink>¶</a></h2>"
        "It <b>tur</b>ns&nbsp;fast.<br>Start it:<pre>mill  \\\n  <i>--go</i></pre><li>One<li><p>Two"
    )
    (passage,) = read("a.html", page)
    assert passage.text == (
        "Mills\n\nThe wheel\n\nIt turns fast.\nStart it:\n\nmill  \\\n  --go\n\nOne\n\nTwo"
    )
    assert (passage.heading, passage.page, passage.line) == ("Mills > The wheel", None, None)


@pytest.mark.parametrize(
    ("declaration", "text", "encoding"),
    [
        ("<meta charset=windows-1251>", "Мельница", "cp1251"),
        ("", "The café’s mill", "cp1252"),
        ("", "The café’s mill", "utf-16"),
    ],
)
def test_encodings(blocks, declaration, text, encoding):
    assert blocks("a.htm", f"{declaration}<p>{text}".encode(encoding)) == [text]


def test_cells_that_span_rows_and_columns(blocks):
    page = """<table><caption>Sales</caption>
        <tr><th rowspan=2>Town<th colspan=2>2024
        <tr><th>Q1<th>Q2
        <tr><td rowspan=2>Leeds<td>1<td>2
        <tr><td colspan=2>closed</table>"""
    assert blocks("a.html", page) == [
        "Sales",
        "Town: Leeds; 2024 Q1: 1; 2024 Q2: 2.",
        "Town: Leeds; 2024 Q1: closed.",
    ]


def test_a_table_of_labelled_rows_and_one_for_layout(blocks):
    page = """<table><tr><td><h1>Mill</h1><td>Welcome
        <table><tr><th>Owner<td>Ada<tr><th>Town<td>Leeds</table></table>"""
    assert blocks("a.html", page) == ["Mill", "Welcome", "Owner: Ada.", "Town: Leeds."]
