import io
import zipfile

import pytest

from gluonqa.errors import InputError

STYLES = """
<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>
<w:style w:styleId="Outlined"><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>
<w:style w:styleId="Clause"><w:basedOn w:val="Outlined"/></w:style>
<w:style w:styleId="T"><w:name w:val="Title"/><w:basedOn w:val="T"/></w:style>
<w:style w:styleId="C"><w:name w:val="toc 1"/></w:style>"""


def make_docx(body, **parts):
    spaces = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:mc="mc"'
    parts["styles"] = STYLES
    links = "".join(f'<Relationship Type="x/{name}" Target="{name}.xml"/>' for name in parts)
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, xml in (parts | {"document": f"<w:body>{body}</w:body>"}).items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {spaces}>{xml}</w:{name}>")
    return content.getvalue()


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(text, style="Normal", properties=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run(text, properties)}</w:p>'


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


def table(*rows):
    return f"<w:tbl>{''.join(f'<w:tr>{"".join(row)}</w:tr>' for row in rows)}</w:tbl>"


def test_headings_come_from_style_names_outline_levels_and_bold_lines(read):
    body = [
        *(paragraph("Lease", "T"), paragraph("Rent 2", "C"), paragraph("Rent", "1")),
        *(paragraph("One."), paragraph("Arrears", "Clause"), paragraph("Two.")),
        *(paragraph("Fees", properties="<w:b/>"), paragraph("Term", "1"), paragraph("Three.")),
        *(paragraph("Notice", properties="<w:b/>"), paragraph("Four.")),
    ]
    assert [(each.heading, each.text) for each in read("a.docx", make_docx("".join(body)))] == [
        ("Lease > Rent", "Lease\n\nRent\n\nOne."),
        ("Lease > Rent > Arrears", "Arrears\n\nTwo."),
        ("Lease > Term", "Fees\n\nTerm\n\nThree."),
        ("Lease > Term > Notice", "Notice\n\nFour."),
    ]


def test_changes_are_accepted_and_hidden_text_is_left_out(blocks):
    body = f"""<w:p>{run("Rent is ")}
        <w:del><w:r><w:delText>800</w:delText></w:r></w:del><w:ins>{run("900")}</w:ins>
        <w:moveFrom>{run(" moved")}</w:moveFrom>{run(" secret", "<w:vanish/>")}
        <w:r><w:instrText>PAGE</w:instrText></w:r><w:hyperlink>{run(" a month")}</w:hyperlink>
        <w:sdt><w:sdtContent>{run(".")}</w:sdtContent></w:sdt></w:p>"""
    assert blocks("a.docx", make_docx(body)) == ["Rent is 900 a month."]


def test_notes_and_text_boxes_follow_their_paragraph_once(blocks):
    box = f"<w:txbxContent>{paragraph('Boxed.')}</w:txbxContent>"
    body = f"""<w:p>{run("First.")}<w:r><w:footnoteReference w:id="2"/>
        <mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>
        </mc:AlternateContent><w:endnoteReference w:id="2"/></w:r></w:p>{paragraph("Second.")}"""
    content = make_docx(
        body,
        footnotes=f'<w:footnote w:id="2">{paragraph("Foot.")}</w:footnote>',
        endnotes=f'<w:endnote w:id="2">{paragraph("End.")}</w:endnote>',
    )
    assert blocks("a.docx", content) == ["First.", "Foot.", "Boxed.", "End.", "Second."]


def test_merged_cells(blocks):
    body = table(
        [cell("Town"), cell("Rent"), cell("Due")],
        [cell("Leeds", '<w:vMerge w:val="restart"/>'), cell("900"), cell("May")],
        [cell("", "<w:vMerge/>"), cell("free", '<w:gridSpan w:val="2"/>')],
    )
    assert blocks("a.docx", make_docx(body + table([cell("A box.")]))) == [
        "Town: Leeds; Rent: 900; Due: May.",
        "Town: Leeds; Rent: free.",
        "A box.",
    ]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"\xd0\xcf\x11\xe0" + bytes(600), "needs a password"),
        (make_docx(paragraph("One."))[:-30], "is damaged"),
        (make_docx("<w:p>"), "is damaged"),
        (make_docx("<w:p/>"), "is blank"),
    ],
    ids=["encrypted", "cut short", "bad XML", "blank"],
)
def test_an_unreadable_file_is_named_with_the_reason(read, content, reason):
    with pytest.raises(InputError, match=f"a.docx {reason}"):
        read("a.docx", content)
