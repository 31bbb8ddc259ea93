"""Finds secrets in text: after a secret's name, or by a shape that only secrets have."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tmlrun.scrubbing.names import HINT, Secrecy, is_secret, secrecy_of

SECRET = "_secret_"
SECRET_URL = f"https://example.invalid/{SECRET}"
"""A mod that parses its webhook's address still can, and nothing answers there."""

_URL_PART = r"""[^\s"'<>\\`,;)\]}]"""
_SHAPES = re.compile(
    rf"""
    (?<![\w-])(?:
        https?:(?:\\?/){{2}}(?:
            hooks?\.{_URL_PART}{{1,200}}?/
          | {_URL_PART}{{1,200}}?/(?:webhooks?b?\d?|hooks)\\?/(?={_URL_PART}{{0,200}}\d)
        )(?:{_URL_PART}|\\/)+
      | discord(?:app)?\.com/api/webhooks/\d{_URL_PART}+
      | gh[pousr]_[A-Za-z0-9]{{20,}} | github_pat_\w{{20,}} | glpat-[\w-]{{20,}}
      | xox[a-z]-[\w-]{{10,}} | sk[-_](?=[\w-]{{0,200}}\d)[\w-]{{20,}}
      | A[KS]IA[A-Z0-9]{{16}} | AIza[\w-]{{30,}}
      | eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]*  # a JSON Web Token
      | [MNO](?=[\w.-]{{0,70}}\d)[\w-]{{22,27}}\.[\w-]{{6}}\.[\w-]{{27,}}(?![\w(.-])  # Discord's
      | (?:bot)?\d{{8,10}}:AA[\w-]{{30,}}  # Telegram's
      | oauth:[a-z0-9]{{20,}}  # Twitch's
    )
    | -----BEGIN[A-Z ]{{0,30}}PRIVATE[ ]KEY-----(?:[\w\s+/=\\]*)(?:-----END[A-Z ]{{1,45}}-----)?
    """,
    re.VERBOSE,
)
_AFTER_A_PREFIX = re.compile(
    r"""://(?P<login>[^\s/:@"']{0,200}:[^\s/"']{1,200}|[^\s/:@"']{16,200})@"""
    r"|\b(?:Bearer|Basic|Bot) (?P<token>(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,})"
)
_NAME = re.compile(
    r"(?<![\w-])(?:"
    r"(?P<flag>--?\w[\w-]{0,63}+)(?:[=:]|[ \t]+)"
    r"|(?P<name>(?i:(?:api|access|private) )?\w[\w-]{0,63}+)"
    r"""(?:\\*["']\]?)?(?P<joint>[ \t]*(?:[=!]=|=>|[:=])[ \t]*"""
    r"""| (?:is|was|to) |(?=>[^<>\s]{1,200}+</)>)"""
    r")"
)
# The server's console has `password x`, and mods with accounts have `/login [name] x`.
_AFTER_A_COMMAND = re.compile(
    r"""(?:(?<![\w/.])/(?:login|register|(?:set|change)?pass(?:word|wd)?) (?:[\w.-]{1,32} )?"""
    r"""|(?:^|(?<=command: )|(?<="))(?:set)?password (?=\S{0,200}\d))"""
    r"""(?P<value>[^\s"'`<\[{][^\s"'`]{0,200}+)(?=["'`]|[ \t\r]*$)""",
    re.MULTILINE,
)
_QUOTED = re.compile(r"""\\"(?P<a>.*?)\\"|"(?P<b>(?:[^"\\\n]|\\.)*)"?|'(?P<c>(?:[^'\n]|'')*)'?""")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_BARE = re.compile(r"""(?:[^\s"'<,;&}\]]|[,;&'](?=\w)(?![\w ]{1,30}=)){1,1000}""")
# The game joins the words after a flag, up to the next flag.
_WORDS_BEFORE_A_FLAG = re.compile(r"(?: [^\s\"'+-]\S*){1,8}(?= [-+][a-z]|[ \t]*(?:[\r\n]|$))")
_MORE_WORDS = re.compile(r"(?: [^\W\d]+){1,8}(?=[ \t]*(?:[\r\n,;}\]]|$))")
_COMPLAINT = re.compile(
    r"(?:invalid|wrong|bad|unexpected|expected|incorrect|missing|unknown|no|enter|a|the) $",
    re.IGNORECASE,
)


class Found(NamedTuple):
    start: int
    end: int
    is_certain: bool
    """Whether this text is a secret wherever else it stands. A plain word may be only prose."""


def stand_in_for(secret: str) -> str:
    return SECRET_URL if re.match(r"https?:", secret) else SECRET


def find_secrets(text: str) -> Iterator[Found]:
    """The results are in no order, and may overlap."""
    for shape in _SHAPES.finditer(text):
        yield Found(*shape.span(), is_certain=True)
    for prefixed in _AFTER_A_PREFIX.finditer(text):
        start, end = prefixed.span(prefixed.lastgroup or 0)
        yield Found(start, end, is_certain=True)
        if (colon := text.find(":", start, end)) >= 0:
            yield Found(colon + 1, end, is_certain=True)
    for command in _AFTER_A_COMMAND.finditer(text):
        yield Found(*command.span("value"), is_certain=not command["value"].isalpha())
    if HINT.search(text):
        done = 0
        for name in _NAME.finditer(text):
            if name.start() >= done:
                for found in _value_after(name):
                    done = max(done, found.end)
                    yield found


def _value_after(name: re.Match[str]) -> Iterator[Found]:
    text, start = name.string, name.end()
    secrecy = secrecy_of(name["flag"] or name["name"])
    if secrecy in ("public", "unknown"):
        return
    if text.startswith("[", start):
        start += 1
        while quoted := _QUOTED.match(text, _next_item(text, start)):
            if is_secret(secrecy, quoted[quoted.lastgroup or 0]):
                yield Found(*quoted.span(quoted.lastgroup or 0), is_certain=True)
            start = quoted.end()
    elif quoted := _QUOTED.match(text, start):
        value = quoted[quoted.lastgroup or 0]
        if is_secret(secrecy, value) and "{{" not in value:
            yield Found(*quoted.span(quoted.lastgroup or 0), is_certain=True)
    elif (bare := _BARE.match(text, start)) and is_secret(secrecy, bare[0].rstrip(".)\\")):
        yield from _bare_value(name, bare[0].rstrip(".)\\"), secrecy)


def _next_item(text: str, start: int) -> int:
    gap = _BETWEEN_ITEMS.match(text, start)
    return gap.end() if gap else start


def _bare_value(name: re.Match[str], value: str, secrecy: Secrecy) -> Iterator[Found]:
    text, start, joint = name.string, name.end(), (name["joint"] or "").strip()
    end = start + len(value)
    is_next_flag = name["flag"] and re.match(r"[-+]+[a-zA-Z]", value)
    is_only_marks = not re.search(r"\w", value)
    if is_next_flag or is_only_marks or value[0] in "{:=(":
        return
    if value in ("Bearer", "Basic", "Bot") and (token := _BARE.match(text, end + 1)):
        yield Found(*token.span(), is_certain=True)
        return
    is_word = value.isalpha()
    is_amount = value.isdigit() and len(value) < 4 and secrecy != "password"
    complains = _COMPLAINT.search(text[max(0, name.start() - 12) : name.start()])
    if joint in ("is", "was", "to", "==", "!=", "=>"):
        # In a sentence or an expression, only a value with a digit stands out from the words.
        if not re.search(r"\d", value) or len(value) < 4:
            return
    elif not name["flag"] and ((is_word and complains) or is_amount):
        return
    more = None
    if name["flag"]:
        more = _WORDS_BEFORE_A_FLAG.match(text, end)
    elif is_word and joint == ":":
        more = _MORE_WORDS.match(text, end)
    yield Found(start, end, is_certain=not is_word or (joint != ":" and not more))
    if more:
        yield Found(start, more.end(), is_certain=True)
