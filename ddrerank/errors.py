"""Every error that ddrerank raises on purpose. Messages name the cause and the remedy."""

# The command's exit code for BuildRefusedError. Any other error gives 1.
REFUSED_EXIT_CODE = 3


class DdrerankError(Exception):
    """The base of the family."""


class InputError(DdrerankError, ValueError):
    """A file, a row or an argument cannot be used."""


class SettingsError(InputError):
    """A setting is unknown or out of range, or needs an extra that is not installed."""


class StoreError(DdrerankError):
    """The store is unreachable, refused a request or answered only in part."""


class NotBuiltError(StoreError):
    """The store has no build to serve."""


class ConflictError(DdrerankError):
    """Someone else changed the same thing first. Nothing was overwritten."""


class BuildRefusedError(DdrerankError):
    """A build looks broken, so it was not published."""
