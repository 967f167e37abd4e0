"""The program of an executor's job: `python runner.py N` runs the file calls-N, and writes results-N.

It is copied to the job's directory, and needs nothing but cloudpickle there.
"""

import os
import pickle
import sys
import traceback
from functools import lru_cache
from pathlib import Path

from cloudpickle import dumps


def main(number: str) -> None:
    version, directory, path, function, calls = pickle.loads(Path(f"calls-{number}").read_bytes())
    with Path(f"results-{number}").open("wb") as results:
        if directory:
            os.chdir(directory)
            sys.path[:] = path
        for call in calls:
            # Each is written at once, so that it outlasts a job that is killed.
            pickle.dump(outcome(version, function, call), results, protocol=4)
            for stream in (results, sys.stdout, sys.stderr):
                stream.flush()


def outcome(version: "tuple[int, int]", function: bytes, call: bytes) -> "tuple[bytes, str]":
    """The pickled result and no traceback, or the pickled exception and its traceback."""
    try:
        if version != sys.version_info[:2]:
            raise RuntimeError(
                f"the job has Python {sys.version.split()[0]}, and its caller {version[0]}.{version[1]}"
            )
        arguments, keywords = pickle.loads(call)
        return dumps(loaded(function)(*arguments, **keywords)), ""
    except BaseException as error:
        text = traceback.format_exc()
        try:
            return dumps(error), text
        except Exception:
            return dumps(RuntimeError(f"the call raised {error!r}, which cannot be pickled")), text


loaded = lru_cache(1)(pickle.loads)

if __name__ == "__main__":
    main(sys.argv[1])
