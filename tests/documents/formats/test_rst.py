import pytest

TABLES = {
    "grid": """
+--------+----------+------+
| Team   | City     | Cups |
+========+==========+======+
| Blues  | Saint    | 1    |
|        | Louis    |      |
+--------+----------+------+
| Flyers | PHI      | 2    |
+--------+----------+------+
""",
    "simple": """
.. table::
   :widths: auto

   ======  =====  ====
   Team    City   Cups
   ======  =====  ====
   Blues   Saint  1
           Louis

   Flyers  PHI    2
   ======  =====  ====
""",
    "list": """
.. list-table::
   :header-rows: 1

   * - Team
     - City
     - Cups
   * - Blues
     - Saint Louis
     - 1
   *
     - Flyers
     - PHI
     - 2
""",
    "csv": """
.. csv-table::
   :header: "Team", "City",
      "Cups"

   Blues, "Saint Louis", 1
   Flyers, PHI, 2
""",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", TABLES)
def test_a_row_has_its_column_names_and_a_cell_its_offsets(read, kind, line_end):
    text = f"{TABLES[kind]}\nAfter.".replace("\n", line_end)
    (passage,) = read("a.rst", text)
    assert passage.text.split("\n\n") == [
        "Team: Blues; City: Saint Louis; Cups: 1.",
        "Team: Flyers; City: PHI; Cups: 2.",
        "After.",
    ]
    start = passage.text.index("PHI")
    assert passage.locate(start, start + 3).start == text.index("PHI")


def test_levels_follow_the_order_in_which_styles_appear(read):
    text = "=====\n Top\n=====\n\nOne.\n\nA\n~\nTwo.\n\nInner\n=====\n\nThree.\n\nB\n~~~\n\nFour."
    headings = [each.heading for each in read("a.rst", text)]
    assert headings == ["Top", "Top > A", "Top > A > Inner", "Top > B"]


def test_markup_is_left_out_and_what_it_holds_is_kept(blocks, tmp_path):
    (tmp_path / "other.txt").write_text("Included.")
    text = f"""
.. A comment
   that goes on.

.. _label:

.. include:: {tmp_path / "other.txt"}
.. toctree::
   :hidden:

   install

.. warning:: Mind
   the wheel.

   .. code-block:: sh
      :linenos:

      .. not a comment

.. versionadded:: 1.2

.. unknown:: Thing
   :option: value

   Its body::

      .. nor this

.. [1] A footnote.
"""
    assert blocks("a.rst", text) == [
        "warning: Mind\n   the wheel.",
        "      .. not a comment",
        "versionadded: 1.2",
        "unknown: Thing",
        "Its body::",
        "      .. nor this",
        "[1] A footnote.",
    ]
