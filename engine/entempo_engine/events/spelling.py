"""One spelling for each mailbox and telephone number, in files and in what users type."""

import re
from collections.abc import Container
from email.utils import parseaddr

_ADDRESS = r"""[^\s@<>,;:"()\[\]|]+@[\w.-]+"""
_BARE = re.compile(_ADDRESS)
_DRESSED = re.compile(
    rf"(?P<name>[^<>]*)(?P<angle><(?:mailto:)?{_ADDRESS}>)|"
    rf"""['"]?(?:mailto:)?(?P<plain>{_ADDRESS}(?: *\([^()]*\))?)['"]?""",
    re.I,
)
_OUTLOOK = re.compile(rf"(?:(?<= )\[(?:mailto:|smtp:)?|^smtp:)({_ADDRESS})\]?$", re.I)
_PHONE = re.compile(r"(?:tel:)?\(?\+? ?\(?\d[\d\s().\-/\u2010-\u2015]{5,28}\d", re.I | re.U)
_NO_PHONE = re.compile(r"(\d{1,3}\.){3}\d{1,3}|\d+\.\d+|\d{4}-\d\d-\d\d")
_DIRECTION_MARKS = "\u200e\u200f\u202a\u202c\u202d"  # phones put them around numbers
_PHONE_DIGITS = range(7, 18)


def mailbox(text: str) -> str | None:
    """pat@example.org for Pat Doe <Pat@Example.org>. None unless the text is one address."""
    if "@" not in text:
        return None
    if _BARE.fullmatch(text):
        return text.strip("'").lower()
    if not (found := _DRESSED.fullmatch(_OUTLOOK.sub(r"<\1>", text))):
        return None
    address = parseaddr(re.sub("(?i)mailto:", "", found["angle"] or found["plain"]))[1].lower()
    # Another address before the brackets makes this a list, unless it is quoted as the name.
    others = _BARE.findall(re.sub(r'"[^"]*"', "", found["name"] or "").lower())
    return address if address and all(other.strip("'") == address for other in others) else None


def phone_number(text: str) -> str | None:
    """+447700900001 for +44 (0)7700 900-001. None unless the text could be one number."""
    text = text.strip(_DIRECTION_MARKS)
    if not _PHONE.fullmatch(text) or _NO_PHONE.fullmatch(text):
        return None
    abroad = "+" in text or bool(re.match(r"00[1-9]", text) and len(text) > 11)
    digits = re.sub(r"\D", "", text.replace("(0)", "") if abroad else text)
    if len(digits) not in _PHONE_DIGITS:
        return None
    return "+" + digits.removeprefix("00") if abroad else digits


def as_node(name: str, nodes: Container[str]) -> str:
    """The node that a name means, if that is only spelled otherwise, and else the name."""
    if name in nodes:
        return name
    usual = mailbox(name) or phone_number(name)
    return usual if usual and usual in nodes else name
