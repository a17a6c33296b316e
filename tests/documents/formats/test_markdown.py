import pytest


def test_headings_nest_and_lose_their_markup_in_the_path(read):
    text = (
        "Café\n====\n\nOne.\n\n## The `mill` [plan](a.md) {#id}\n\n```sh\n# no heading\n\nls\n```\n"
        "### Wheel ##\nTwo.\n## River\nThree."
    )
    assert [(each.heading, each.line) for each in read("a.md", text)] == [
        ("Café", 1),
        ("Café > The mill plan", 6),
        ("Café > The mill plan > Wheel", 13),
        ("Café > River", 15),
    ]


@pytest.mark.parametrize(
    "front_matter",
    [
        '---\nlayout: post\ntitle: "Mills"\n---\n',
        "+++\r\ntitle = 'Mills'\r\ndraft = true\r\n+++\r\n",
    ],
)
def test_only_the_title_of_front_matter_is_kept(read, front_matter):
    (passage,) = read("a.md", f"{front_matter}It opened.")
    assert (passage.heading, passage.text) == ("Mills", "Mills\n\nIt opened.")


def test_text_between_rules_is_no_front_matter(blocks):
    assert blocks("a.md", "---\n\nIt opened.\n\n---\n\nowner: Ada") == ["It opened.", "owner: Ada"]


def test_comments_and_embedded_data_are_left_out(blocks):
    text = (
        "<!-- draft\n\nnotes -->\n\nIt <!-- maybe -->opened. `<!-- code -->`\n\n"
        f"![Wheel](data:image/png;base64,{'iVBO' * 900}) turns.\n\n<script>x = 1</script>"
    )
    assert blocks("a.md", text) == ["It opened. `<!-- code -->`", "![Wheel]() turns."]


@pytest.mark.parametrize(
    "table",
    [
        "| Team | City | Cups |\n|---|---|--:|\n| Blués | | 1 |\n| Flyers | PHI | 2 |",
        "<table><tr><th>Team<th>City<th>Cups\n\n<tr><td>Blués<td><td>1\n<tr><td>Flyers<td>PHI<td>2"
        "</table>",
    ],
)
def test_a_row_has_its_column_names_and_a_cell_its_offsets(read, table):
    (passage,) = read("a.md", table)
    assert passage.text == "Team: Blués; Cups: 1.\n\nTeam: Flyers; City: PHI; Cups: 2."
    start, offset = passage.text.index("PHI"), table.index("PHI")
    assert passage.locate(start, start + 3) == (4, offset, offset + 3)


def test_the_text_of_html_is_kept_with_its_offsets(read):
    text = '<h1 align="center">Mills</h1>\n<p>Built by <b>Ada Moss</b> &amp; Tom.</p>'
    (passage,) = read("a.md", text)
    assert (passage.heading, passage.text) == ("Mills", "Mills\n\nBuilt by Ada Moss & Tom.")
    start = passage.text.index("Ada")
    assert passage.locate(start, start + 8) == (2, text.index("Ada"), text.index("</b>"))
