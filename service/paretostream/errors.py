"""The error whose message is meant for the user."""


class UserError(ValueError):
    """Input, options or surroundings are at fault. The message is one line that names the cause."""
