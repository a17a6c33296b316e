"""Removing from a web page what isn't its content: scripts, hidden things, menus and footers."""

import math
import re
from collections.abc import Callable

from selectolax.lexbor import LexborNode

_NEVER_TEXT = {
    *("audio", "canvas", "datalist", "dialog", "iframe", "noembed", "noframes", "noscript"),
    *("annotation", "object", "rp", "script", "select", "style", "svg", "template", "video"),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HIDING_CLASSES = {
    *("d-none", "headerlink", "hidden", "linenos", "mw-editsection", "screen-reader-text"),
    *("skip-link", "sr-only", "visually-hidden"),
}
_SHOWING_CLASS = re.compile(
    r"(?:\bd-\w\w-|\w\w:)(?:block|flex|grid|inline|table)"
)  # on wide screens
_SITE_ROLES = {"alertdialog", "contentinfo", "dialog", "menu", "menubar", "navigation", "search"}
_SITE_NAME = re.compile(
    r"(?<![a-z])(?:footer|modal|pop-?up|cookies?[-_]?(?:banner|bar|consent|notice))(?![a-z])"
)
_MENU_NAME = re.compile(r"nav|menu|sidebar|breadcrumb|header|banner|pagination|share|social|toc\b")
_CONTENT = "main, article, [role=main]"
_PAGE_CONTROL = re.compile(r"[#¶§🔗]|(?i:skip to .{1,20}|back to top)")
_DEEPEST = 50  # as each suspect is measured with all that is in it
_MENU_LINKS = 0.5  # of the text of something that is named like a menu
_BARE_MENU_LINKS = 0.9  # of a list that isn't
_LONGEST_MENU_ENTRY = 20  # characters, on average


def remove_invisible(body: LexborNode) -> None:
    """Remove scripts, styles, embedded media and whatever is hidden."""
    _prune(body, lambda node, _: _is_invisible(node), math.inf)


def remove_boilerplate(body: LexborNode) -> None:
    """Remove menus, footers and pop-ups."""
    page_size = _measure(body)
    _prune(body, lambda node, in_content: _is_boilerplate(node, in_content, page_size), _DEEPEST)


def _prune(
    body: LexborNode, is_unwanted: Callable[[LexborNode, bool], bool], deepest: float
) -> None:
    stack = [(child, False, 1) for child in body.iter()]
    while stack:
        node, in_content, depth = stack.pop()
        if not node.is_element_node or depth > deepest:
            continue
        if is_unwanted(node, in_content):
            node.decompose()
        else:
            in_content |= node.tag in ("main", "article") or node.attrs.get("role") == "main"
            stack += [(child, in_content, depth + 1) for child in node.iter()]


def _is_invisible(node: LexborNode) -> bool:
    if node.tag in _NEVER_TEXT:
        return True
    attributes = node.attributes
    if not attributes or attributes.get("role") == "tabpanel":  # which is a click away
        return False
    classes = attributes.get("class") or ""
    return bool(
        attributes.get("hidden", "until-found") != "until-found"
        or _HIDING_STYLE.search(attributes.get("style") or "")
        or (_HIDING_CLASSES.intersection(classes.split()) and not _SHOWING_CLASS.search(classes))
        # An open pop-up puts this on the page behind it.
        or (attributes.get("aria-hidden") == "true" and not _holds_content(node))
    )


def _is_boilerplate(node: LexborNode, in_content: bool, page_size: int) -> bool:
    tag, attributes = node.tag, node.attributes
    parent_tag = node.parent.tag if node.parent else None
    if tag == "button":  # one in a heading or a paragraph unfolds a section, or is spoken of
        return parent_tag not in ("h2", "h3", "h4", "h5", "dt", "p")
    if tag == "a":
        is_local = (attributes.get("href") or "").startswith("#")
        return is_local and _PAGE_CONTROL.fullmatch(node.text(strip=True)) is not None
    if tag == "footer":
        return parent_tag not in ("article", "blockquote", "figure")
    if tag == "nav" or attributes.get("role") in _SITE_ROLES:
        return not node.css_first(_CONTENT)
    # A section's id is made from its title, which may well be "Footer".
    is_section = tag == "section" or "section" in (attributes.get("class") or "").split()
    name = f"{attributes.get('class') or ''} {'' if is_section else attributes.get('id') or ''}"
    if tag in ("div", "section", "aside", "form", "p") and _SITE_NAME.search(name.lower()):
        return not _holds_content(node) and 2 * _measure(node) < page_size
    if tag in ("aside", "header", "menu") or (
        tag in ("div", "section", "table", "td", "ul", "ol") and _MENU_NAME.search(name.lower())
    ):
        return _measure_links(node) > _MENU_LINKS * _measure(node) and not _holds_content(node)
    if tag == "ul" and not in_content and parent_tag != "li":
        size, entries = _measure(node), len(node.css("a[href]"))
        return (
            size < _LONGEST_MENU_ENTRY * entries and _measure_links(node) > _BARE_MENU_LINKS * size
        )
    return False


def _holds_content(node: LexborNode) -> bool:
    return node.css_first(f"{_CONTENT}, h1") is not None


def _measure(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _measure_links(node: LexborNode) -> int:
    return sum(map(_measure, node.css("a[href]")))
