"""The error for input that cannot be scored."""

from typing import Literal

Role = Literal["gold", "predicted"]


class ScoreError(ValueError):
    """Input that cannot be scored, or an invalid setting.

    The optional fields let a caller that read the input from files report the file and line.

    Args:
        message: The error message.
        role: The annotation that contains the error.
        item: The zero-based index of the sentence or document.
        token: The zero-based index of the token in that item.
    """

    def __init__(
        self,
        message: str,
        *,
        role: Role | None = None,
        item: int | None = None,
        token: int | None = None,
    ) -> None:
        super().__init__(message)
        self.role, self.item, self.token = role, item, token
