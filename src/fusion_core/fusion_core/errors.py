"""The one exception that users are meant to read."""


class FusionError(Exception):
    """A fault in the user's input or set-up. Its message names the cause and is shown without a traceback."""
