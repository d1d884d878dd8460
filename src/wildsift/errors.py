"""Errors that the user can put right."""

import errno
import re

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class WildsiftError(Exception):
    """A mistake in the call or its inputs.

    The message is one sentence that names the cause and the remedy. The command line prints it
    and exits with status 2.
    """

    def __str__(self) -> str:
        """A value quoted from a damaged file must not bury the sentence."""
        return re.sub(r"(\S{300})\S{4,}(\S{100})", r"\1...\2", super().__str__())


class ProjectError(WildsiftError):
    """The project cannot be opened or written, or belongs to other media."""


class UnrelatedFolderError(ProjectError):
    """A folder holds none of the project's pictures."""


class SourceError(WildsiftError):
    """The folder of media is missing, unreadable or holds nothing to work on."""


class MosaicError(SourceError):
    """An orthomosaic cannot be read at all. The message is the reason alone."""


class ModelError(WildsiftError):
    """A model or one of its class names is unknown, damaged or cannot be fetched."""


class FormatError(WildsiftError):
    """A table or annotation file cannot be read without guessing."""


class CellError(FormatError):
    """The fault lies in one cell of a table. `problem` is the message without its place."""

    def __init__(self, message: str, line: int = 0, column: str = "", problem: str = "") -> None:
        super().__init__(message)
        self.line, self.column, self.problem = line, column, problem


class ClusterError(WildsiftError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class OutputError(WildsiftError):
    """A file cannot be written: its drive is full, or its place is read-only or taken."""


def remedy(error: OSError) -> str:
    """What to do about the system's refusal, as the second half of a message."""
    if error.errno in NO_ROOM:
        first = "free some space"
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        first = "check its permissions and that no other program has it open"
    else:
        first = "check the path and that its drive is plugged in"
    return f"{first}, and run the same command again"


def unforeseen(error: Exception) -> str:
    return f"The work failed ({type(error).__name__}: {error}); try again, or report this fault."


def explained(error: OSError | MemoryError) -> str:
    """The system's refusal as a whole message, where no job has put it better."""
    if isinstance(error, MemoryError):
        return "The memory ran out; close other programs or split the input, and run it again."
    return f"Cannot use {error.filename or 'a file'} ({error.strerror or error}); {remedy(error)}."
