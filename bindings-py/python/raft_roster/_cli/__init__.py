"""The `roster` command. It reads and prints; every judgement is the core's."""

import contextlib
import io
import os
import sys
from collections.abc import Sequence

BAD_INPUT = 2
# These three are as shells and sysexits.h have them.
_INTERNAL_ERROR = 70
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and gives its exit code."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        # Imported here, so that Ctrl-C during start-up is handled too.
        from raft_roster._cli.root import run

        return run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return _fail("interrupted", _INTERRUPTED)
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except OSError as error:
        if error.filename is None:
            _discard_output()
        name = "" if error.filename is None else f"cannot read {error.filename!r}: "
        return _fail(f"{name}{error.strerror or error}", BAD_INPUT)
    except Exception as error:
        return _fail(f"internal error: {error!r}", _INTERNAL_ERROR)


def _fail(message: str, code: int) -> int:
    with contextlib.suppress(OSError):
        print(f"roster: {message}", file=sys.stderr, flush=True)
    return code


def _discard_output() -> None:
    """Python flushes once more as it exits, and would complain."""
    with contextlib.suppress(OSError, AttributeError), open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
