"""The errors that rnn2fsa raises on purpose. A message names the value and the remedy."""


class Rnn2fsaError(Exception):
    """The root of them all. The command line prints it and exits with status 2."""


class InputError(Rnn2fsaError, ValueError):
    """A file, word or argument that cannot be used as it is."""


class ModelFailure(InputError):
    """The user's own code raised an error, or exited, when it was asked about a word."""


class TeacherError(Rnn2fsaError):
    """A teacher contradicted itself, or broke its protocol."""
