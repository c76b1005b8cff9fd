"""The failures that users see. Each message is one line: the cause, then the cure."""


class AdalineError(Exception):
    """Anything that the command line reports without a traceback."""


class InputError(AdalineError, ValueError):
    """Bad data, options or files, or a missing tool. Exit status 2."""


class CheckError(AdalineError):
    """The input was fine, but a check on the result failed. Exit status 1."""


class DivergenceError(CheckError, ArithmeticError):
    """The weights ran away. The message names the stable step."""

    def __init__(self, message: str, stable_step: float = 0.0, safe_step: float = 0.0) -> None:
        super().__init__(message)
        self.stable_step, self.safe_step = stable_step, safe_step  # the bound, and the cure
