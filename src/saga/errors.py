"""The one exception that users are meant to see."""


class SagaError(ValueError):
    """Bad input or an impossible request. The message names the cause and, if known, the fix."""
