"""What Linux can start. Past these limits a job would wait its turn only to fail with E2BIG."""

from collections.abc import Iterable

from .findings import Place

# MAX_ARG_STRLEN, less its NUL and the character that a launcher's words get in front.
LONGEST_WORD = 128 * 2**10 - 2
_USUAL_STACK = 8 * 2**20
_LEAST_ROOM, _MAX_ROOM = 128 * 2**10, _USUAL_STACK // 4
# For the scheduler's variables, a launcher, a wrapper and what the site adds.
_RESERVED = 32 * 2**10
# A pointer, a NUL, and that character.
_WORD_OVERHEAD = 10


def check_command_line(
    words: Iterable[tuple[Place, str]], application: Place, stack_size: int | None
) -> None:
    """`words` are the executable, the arguments, and each variable as NAME=VALUE."""
    total = 0
    for place, text in words:
        size = len(text.encode())
        total += size + _WORD_OVERHEAD
        if size > LONGEST_WORD:
            place.refuse(
                f"has {size:,} bytes, and Linux passes at most {LONGEST_WORD:,} in one word",
                "put the text in a file",
            )
    stack = _USUAL_STACK if stack_size is None else stack_size
    room = min(max(stack // 4, _LEAST_ROOM), _MAX_ROOM)
    if total > room - _RESERVED:
        why = "" if room == _MAX_ROOM else " under this StackSizeLimit"
        application.refuse(
            f"its arguments and variables take {total:,} bytes, "
            f"and Linux can start only {room - _RESERVED:,}{why}",
            "put them in a file",
        )
