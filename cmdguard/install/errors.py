"""The one error that setting up raises."""


class InstallError(Exception):
    """A file is not as it must be. The message names the file, the cause and the cure."""
