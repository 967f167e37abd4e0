"""Tries each moment at which one process can come between the file operations of another."""

import itertools
import sys

from jsdl_lrms import files


def moments():
    """Yields one `Moment` after the other, until a call has ended before its moment came."""
    for number in itertools.count():
        yield (moment := Moment(number))
        if not moment.has_come:
            assert number, "the call made no file operation"
            return


class Moment:
    def __init__(self, number):
        self.number, self.has_come = number, False

    def interrupt(self, call, other):
        """Returns what `call` does. All of `other` runs at this moment of it, or else after it."""
        passed = itertools.count()

        def watch(frame, event, function):
            if _is_file_operation(frame, event, function) and next(passed) == self.number:
                sys.setprofile(None)
                self.has_come = True
                other()

        sys.setprofile(watch)
        try:
            result = call()
        finally:
            sys.setprofile(None)
        if not self.has_come:
            other()
        return result


def _is_file_operation(frame, event, function):
    if event == "call":
        # It opens its file through a class, of which a profiler is not told.
        return frame.f_code is files.read.__code__
    return (
        event == "c_call" and function.__module__ in ("posix", "io", "_io") and function.__name__ != "fspath"
    )
