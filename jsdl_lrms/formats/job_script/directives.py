"""Finds a script's directives, and splits them into options as their scheduler does."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ...model.findings import Invalid, did_you_mean, shown

MAX_DIRECTIVES = 1000
LONGEST_LINE = 16_384
Takes = Literal["value", "nothing", "optional"]

# A placeholder such as `[your project]` stays in one word, so that it can be named as what it is.
_PIECE = r"""\\.|"[^"]*"|'[^']*'|<[^<>"']*>|\[[^\]\["']*\]|\{\{?[^{}"']*\}|[^\s"'\\%s]"""
_QUOTING = re.compile(r"""\\(.)|"([^"]*)"|'([^']*)'""")
_OF_WORD_PROCESSORS = "\u2010\u2011\u2012\u2013\u2014\u2212\u2018\u2019\u201c\u201d"


@dataclass(frozen=True)
class Directive:
    """One option. `name` is its full or usual spelling, and `written` the author's."""

    name: str
    value: str | None
    line: int
    written: str

    @property
    def text(self) -> str:
        return self.value or ""


@dataclass(frozen=True)
class Line:
    """What follows a scheduler's prefix on one line, and on those that continue it."""

    number: int
    text: str
    last: int
    # Why the scheduler takes it for a comment.
    unread: str | None = None


@dataclass(frozen=True, kw_only=True)
class Syntax:
    """How one scheduler reads the directives in a script."""

    title: str
    marker: str
    prefix: re.Pattern[str]
    options: Callable[[Sequence[str], int], Iterator[Directive]]
    reads_indented: bool = False
    reads_after_commands: bool = False
    joins_lines: bool = False
    # Whether # starts a comment in the middle of a word too.
    comments_anywhere: bool = False

    def lines(self, text: str) -> Iterator[Line]:
        numbered, first_command = enumerate(text.split("\n"), 1), None
        for number, line in numbered:
            if not (found := self.prefix.match(stripped := line.lstrip())):
                if stripped and stripped[0] != "#" and first_command is None:
                    first_command = number
                continue
            parts, last, unread = [stripped[found.end() :]], number, None
            if first_command and not self.reads_after_commands:
                unread = f"{self.title} reads no directive after the first command, on line {first_command}"
            elif stripped != line and not self.reads_indented:
                unread = f"{self.title} reads no directive that is indented"
            while self.joins_lines and not unread and parts[-1].endswith("\\"):
                last, more = next(numbered, (last, ""))
                parts[-1:] = [parts[-1][:-1], more]
            yield Line(number, "".join(parts), last, unread)

    def directives(self, line: Line) -> list[Directive]:
        """Raises `Invalid` if any part of the line cannot be read."""
        if len(line.text) > LONGEST_LINE:
            raise Invalid(f"the directive is longer than the limit of {LONGEST_LINE:,} characters")
        return list(self.options(self._words(line.text), line.number))

    def _words(self, text: str) -> list[str]:
        word = re.compile(rf"\s*(?!#)((?:{_PIECE % ('#' * self.comments_anywhere)})++)")
        words, at = [], 0
        while found := word.match(text, at):
            words.append(_QUOTING.sub(lambda quoted: quoted[quoted.lastindex or 0], found[1]))
            at = found.end()
        rest = text[at:].strip()
        if rest.startswith(("'", '"')):
            raise Invalid(f"the quote {rest[0]} is not closed")
        if rest.startswith("\\"):
            raise Invalid("a directive cannot go on in the next line", "start that line as a directive too")
        return words


def getopt(
    words: Sequence[str], line: int, letters: Mapping[str, str], takes: Mapping[str, Takes]
) -> Iterator[Directive]:
    """Reads options as getopt_long does. `letters` has the name for each short option."""
    left = list(reversed(words))

    def complete(name: str, attached: str | None, written: str) -> Directive:
        if takes[name] == "nothing" and attached is not None:
            raise Invalid(f"{written} takes no value")
        if takes[name] != "value" or attached is not None:
            return Directive(name, attached, line, written)
        if not left or re.match(r"--[a-z]", left[-1]):
            raise Invalid(f"{written} needs a value")
        return Directive(name, left.pop(), line, written)

    while left:
        word = left.pop()
        if word.startswith("--") and len(word) > 2:
            written, equals, value = word.partition("=")
            yield complete(_long_name(written, takes), value if equals else None, written)
            continue
        if not word.startswith("-") or word in ("-", "--"):
            raise stray(word)
        for at, letter in enumerate(word[1:], 2):
            if letter not in letters:
                hint = did_you_mean(f"-{word}".partition("=")[0], (name for name in takes if name[1] == "-"))
                raise Invalid(f"there is no option -{shown(letter)}", hint)
            is_switch = takes[letters[letter]] == "nothing"
            yield complete(letters[letter], None if is_switch else word[at:] or None, f"-{letter}")
            if not is_switch:
                break


def _long_name(written: str, takes: Mapping[str, Takes]) -> str:
    names = [written] if written in takes else [name for name in takes if name.startswith(written)]
    if not names:
        raise Invalid(f"there is no option {shown(written)}", did_you_mean(written, takes))
    if len(names) > 1:
        raise Invalid(f"{written} is the start of several options", f"write one of {', '.join(names)}")
    return names[0]


def stray(word: str) -> Invalid:
    """The fault for a word that is neither an option nor an option's value."""
    if any(character in _OF_WORD_PROCESSORS for character in word):
        return Invalid(f"{shown(word)!r} has a typographic dash or quote", 'type it again as - or "')
    mend = "put no space beside =, quote a value that has spaces, and start a comment with #"
    return Invalid(f"{shown(word)!r} is not an option, and belongs to none", mend)


def settings(directive: Directive) -> Iterator[Directive]:
    """A directive for each item of a list such as `-l walltime=1:00:00,mem=2gb`, named as in `-l mem`."""
    for item in re.split(r",\s*(?=[A-Za-z][\w-]*\s*(?:=|,|$))", directive.text.strip().rstrip(",")):
        name, equals, value = (part.strip() for part in item.partition("="))
        option = directive.name
        yield Directive(
            f"{option} {name.lower()}", value if equals else None, directive.line, f"{option} {name}"
        )
