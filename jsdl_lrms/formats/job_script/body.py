"""Finds where the body of a job script calls a scheduler's commands. Nothing is run."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

SHELLS = ("sh", "bash", "dash", "ksh", "zsh", "csh", "tcsh")
_QUEUE_COMMANDS = "qsub qstat qdel qalter qhold qrls qselect"
COMMANDS = {
    "slurm": "srun sbatch salloc scontrol squeue sacct scancel sinfo sstat sbcast sgather sattach".split(),  # noqa: SIM905
    "pbs": f"{_QUEUE_COMMANDS} qsig qmove qrerun pbsdsh pbsnodes pbs_tmrsh pbs_release_nodes".split(),
    "grid-engine": f"{_QUEUE_COMMANDS} qrsh qacct qhost qconf qmod qresub qmake".split(),
}
# After one of these, the next word is a command again.
_PREFIX = re.compile(
    r"if|then|else|elif|do|while|until|time|exec|env|nohup|eval|[!{]|\w+=.*|\d*[<>].*", re.DOTALL
)
_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|\\\n)
    |(?P<document><<-?[ \t]*(?P<end>\\?\w+|'[^'\n]*'|"[^"\n]*"))
    |(?P<text><<<|\d*[<>]+&?|&>|\\.|'[^']*'|\$\{[^{}\n]*\}|\$\#|[^\s;&|()`"'\\$<>\#]+)
    |(?P<open>\$\()|(?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(r'(?P<text>\\.|[^"`\\$]+)|(?P<open>\$\()|(?P<other>.)', re.DOTALL)
# Options of srun that change neither how many tasks start nor what they get, and that need no second word.
_PLAIN_OPTION = re.compile(
    r"--export=(?i:all)|--(hint|distribution|cpu[-_]bind|mpi)=\S+|-u|--unbuffered|-Q|--quiet"
    r"|-K1?|--kill-on-bad-exit(=1)?"
)


@dataclass(frozen=True)
class Call:
    """One command of a scheduler's. Each word is as written, with its place in the text."""

    line: int
    words: Sequence[str]
    starts: Sequence[int]

    @property
    def name(self) -> str:
        return posixpath.basename(self.words[0])

    @property
    def srun_options(self) -> list[str]:
        """The words between srun and its program."""
        count = next((at for at, word in enumerate(self.words[1:]) if not word.startswith("-")), None)
        return list(self.words[1:][:count])

    @property
    def obstacle(self) -> str | None:
        """The words that only the script's own scheduler could run, or None if a job has a substitute."""
        if self.words[0] == "srun":
            option = next((each for each in self.srun_options if not _PLAIN_OPTION.fullmatch(each)), None)
            return option and f"srun {option}"
        is_listing = self.words[:3] in (["scontrol", "show", "hostname"], ["scontrol", "show", "hostnames"])
        return None if is_listing else self.words[0]


def is_shell(interpreter: Sequence[str]) -> bool:
    return shell_name(interpreter) in SHELLS


def shell_name(interpreter: Sequence[str]) -> str:
    """`bash` for both `/bin/bash -l` and `/usr/bin/env bash`."""
    names = (posixpath.basename(word) for word in " ".join(interpreter).split() if not word.startswith("-"))
    return next((name for name in names if name != "env"), "")


def scheduler_calls(text: str, scheduler: str) -> Iterator[Call]:
    """The calls in a shell script. One that lies in a variable, or in another file, is missed."""
    line, counted = 1, 0
    for spans in sorted(_commands(text)):
        words = [text[start:end] for start, end in spans]
        first = next((at for at, word in enumerate(words) if not _PREFIX.fullmatch(word)), None)
        if first is not None and posixpath.basename(words[first]) in COMMANDS[scheduler]:
            start = max(counted, spans[first][0])
            line, counted = line + text.count("\n", counted, start), start
            yield Call(line, words[first:], [start for start, _ in spans[first:]])


def _commands(text: str) -> Iterator[list[tuple[int, int]]]:
    """The start and end of each word of each simple command, also of those inside `$(...)`.

    A word ends where a command inside it starts, which keeps the work linear.
    """
    spans: list[tuple[int, int]] = []
    # For each bracket or quote that is open: what closes it, and the command that it interrupted.
    opened: list[tuple[str, list[tuple[int, int]]]] = []
    documents: list[str] = []
    at, joined = 0, False
    while at < len(text):
        closer = opened[-1][0] if opened else ""
        token = (_IN_QUOTES if closer == '"' else _TOKEN).match(text, at)
        assert token
        kind, piece, start, at = token.lastgroup, token[0], at, token.end()
        if kind == "blank":
            joined = False
        elif kind == "document":
            documents.append(token["end"].strip("\\'\""))
        elif piece == "#" and not joined:
            at = _end_of_line(text, at)
        elif piece == closer != '"':
            yield spans
            spans, joined = opened.pop()[1], True
        elif kind == "open" or piece == "`" or (piece == "(" and closer != '"'):
            opened.append(("`" if piece == "`" else ")", spans))
            spans, joined = [], False
        elif kind == "other" and piece in ";&|)\n":
            yield spans
            spans, joined = [], False
            if piece == "\n":
                at = _after_documents(text, at, documents)
        else:
            if piece == '"' and closer == '"':
                opened.pop()
            elif piece == '"':
                opened.append(('"', []))
            is_touching = joined and spans and spans[-1][1] == start
            if is_touching:
                spans[-1] = (spans[-1][0], at)
            elif not joined or not spans:
                spans.append((start, at))
            joined = True
    yield spans


def _end_of_line(text: str, at: int) -> int:
    return end if (end := text.find("\n", at)) >= 0 else len(text)


def _after_documents(text: str, at: int, ends: list[str]) -> int:
    """Skips the here-documents that the last line announced, and empties `ends`."""
    for end in ends:
        while at < len(text):
            start, at = at, _end_of_line(text, at) + 1
            if text[start:at].strip().strip("'\"") == end:
                break
    ends.clear()
    return at
