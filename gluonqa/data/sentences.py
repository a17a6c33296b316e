"""Splitting plain text into sentences, by rules that need no capital letters."""

import regex

_REACH = 200  # characters of a sentence on each side of an answer
_PARAGRAPH_BREAK = regex.compile(r"(?>\r\n?|\n)[^\S\r\n]*+[\r\n]|[\f\u2029]")
_STOP = regex.compile(
    rf"""(?=[.!?…।؟。！？\r\n\f\u2029])  # so that most characters fail at once
    (?: (?<=(?P<word>(?:[\w.°/]|\b['’]){{0,12}}+))
        (?P<stop>(?:\ ?[.!?…।؟]){{1,8}}+)
        (?P<closers>["'”’»)\]*_]*+)
        (?:\[[\w ,–-]{{1,30}}+\]|:\d[\d–-]*+){{0,20}}+  # citations: [2], [note 1], :14
        (?P<gap>\s++)(?=(?P<next>\w{{1,12}}+\.?|[^,;:]))
      | [。！？]++["'”’)）」』]*+\s*+
      | (?:{_PARAGRAPH_BREAK.pattern})\s*+
    )""",
    regex.VERBOSE,
)
_LINE_START = regex.compile(r"(?<=(?:^|[\r\n])[ \t]{0,8})")
_INITIALS = regex.compile(r"(?:\p{L}{1,2}\.)*[\p{Lu}\p{Ll}]")  # J, U.S, Ph.D


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Abbreviations that never end a sentence, those that may, and those that are also plain words.
_PREFIXES = _word_set("adm capt cf col dr e.g gov i.e lt messrs mr mrs mt prof rev sgt viz vs")
_ABBREVIATIONS = _word_set(
    """al approx ave blvd bros ca co corp dept esp etc ft gen hon inc incl jr lb lbs lit ltd ms oz
    rd rep sen sp spp sq sr st ste"""
)
_BEFORE_NUMBERS = _word_set(
    """art ch eq est ext fig fl no nos op para pp rs sec tel vol
    jan feb mar apr jun jul aug sep sept oct nov dec"""
)
# With a capital, these start a sentence far more often than they go on with a name.
_OPENERS = _word_set(
    """A According After All Also Although An Another As At Because Before Both But By Despite
    During Each For From He Her His How However I If In It Its Many Most On One Other Our She Since
    Some Such That The Their Then There These They This Those Thus To Today Under We What When Where
    While Why With You"""
)


def sentence_starts(text: str) -> list[int]:
    """Find the offset of each sentence. The first is 0, and white space goes with what is before.

    A blank line ends a sentence, and a single line end does not.
    """
    first = len(text) - len(text.lstrip())
    ends = (each.end() for each in _STOP.finditer(text, first) if _ends_sentence(each))
    return [0, *(end for end in ends if end < len(text))]


def find_sentence_around(text: str, start: int, end: int) -> tuple[str, str]:
    """Give the rest of the sentence before `start`, and after `end`."""
    first, stop = max(start - _REACH, 0), min(end + _REACH, len(text))
    ends = [first + each for each in sentence_starts(text[first:stop])[1:]]
    begin = max((each for each in ends if each <= start), default=None)
    finish = min((each for each in ends if each >= end), default=None)
    before = "…" * (first > 0) + text[first:start] if begin is None else text[begin:start]
    after = text[end:stop] + "…" * (stop < len(text)) if finish is None else text[end:finish]
    return before.lstrip(), after.rstrip()


def _ends_sentence(found: regex.Match[str]) -> bool:
    word, stop, closers, gap, following = found.groups()
    if stop is None or _PARAGRAPH_BREAK.search(gap):
        return True
    if stop != ".":
        # Not in: Yahoo! was sold; "Why?" she asked; and so on ... for years.
        may_go_on = bool(closers) or word[:1].isupper() or stop[-1] in ".…"
        return not (may_go_on and following[0].islower())
    plain = word.lower()
    if plain in _PREFIXES:
        return False
    if plain in _ABBREVIATIONS or _INITIALS.fullmatch(word):
        return following in _OPENERS
    if plain in _BEFORE_NUMBERS:
        return not following[0].isdigit()
    is_list_number = len(word) <= 2 and word.isdigit()
    return not (is_list_number and _LINE_START.match(found.string, found.start("word")))
