"""Keeping a user's labels as plain text in each format."""

import re
import unicodedata

LONGEST_WORD = 20  # characters; LaTeX may break a longer word anywhere

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "\u2013": "--",
    "\u2014": "---",
    "\u2019": "'",
    "\u201c": "``",
    "\u201d": "''",
    "\u2020": r"\dag{}",
    "\u2212": "$-$",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LETTERS = "ßæÆøØœŒłŁ£€§°"  # pdflatex knows these without further packages


def printable(text: object) -> str:
    """On one line, with the code point in place of a character that pdflatex would stop at."""
    text = unicodedata.normalize("NFC", " ".join(str(text).split()))
    return "".join(x if _latex_character(x) else f"(U+{ord(x):04X})" for x in text)


def latex(text: object) -> str:
    return " ".join(
        (r"\allowbreak{}" * (len(word) > LONGEST_WORD)).join(map(_latex_character, word))
        for word in printable(text).split(" ")
    )


def _latex_character(character: str) -> str:
    """Empty if there is none."""
    if character in _LATEX:
        return _LATEX[character]
    if " " <= character <= "~" or character in _LETTERS:
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    return ""


def markdown(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(str(text).split()))
