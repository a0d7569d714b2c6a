"""The error for a user's mistake."""


class InputError(ValueError):
    """Bad input or options. The message is one line that names the place and the cause."""


class MissingBackboneError(InputError):
    """A slim file's encoder can be neither read nor downloaded."""
