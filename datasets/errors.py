"""The error that users are meant to read."""


class SignbenchError(Exception):
    """A fault that the user can mend. The message names the cause and the fix."""
