"""The one error that means "change your input", as opposed to a fault of ours."""

__all__ = ["InputError"]


class InputError(ValueError):
    """Bad input. The message names the cause, and the command line exits with status 2."""
