"""Errors that the user can put right."""


class WildsiftError(Exception):
    """A mistake in the call or its inputs.

    The message is one sentence that names the cause and the remedy. The command line prints it
    and exits with status 2.
    """


class ProjectError(WildsiftError):
    """The project cannot be opened or written, or belongs to other media."""


class SourceError(WildsiftError):
    """The folder of media is missing, unreadable or holds nothing to work on."""


class ModelError(WildsiftError):
    """A model or one of its class names is unknown, damaged or cannot be fetched."""


class FormatError(WildsiftError):
    """A table or annotation file cannot be read without guessing."""


class ClusterError(WildsiftError):
    """A Dask cluster cannot be reached, or cannot do the work."""
