"""The errors that a user can cure."""


class InputError(ValueError):
    """A mistake in a file, a setting or an argument. The message names the place and the cure."""


def newer_format(path: object, found: object, known: int) -> InputError:
    return InputError(
        f"{path} has format {found}, and this gluonqa reads up to {known}. Upgrade gluonqa."
    )


class RunStoppedError(RuntimeError):
    """Training ended early. The run's last checkpoint is whole, and the message says what to do."""

    def __init__(self, message: str, signal: int | None = None) -> None:
        super().__init__(message)
        self.signal = signal  # which asked for the stop, if one did
