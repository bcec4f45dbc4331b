"""Tracking URIs, and the redaction of their credentials."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

_SQLITE = "sqlite:///"
# Greedy up to the last @, since people leave special characters in passwords unescaped.
_USER_INFO = re.compile(r"^(?!sqlite:|file:)([\w+.-]+://)(.*)@", re.DOTALL)
_SECRET_PARAMETER = re.compile(r"([?&][\w-]*(?:passw|pwd|token|secret|key)[\w-]*=)([^&]*)", re.I)


def strip_credentials(uri: str) -> str:
    """Return a URI without its user information and secret query values.

    Args:
        uri: Any URI.
    """
    return _USER_INFO.sub(r"\1", _SECRET_PARAMETER.sub(r"\1***", uri))


@dataclass(frozen=True)
class Address:
    """A store's address. Its `str` and `repr` contain no credentials.

    Attributes:
        uri: The URI, which may contain credentials.
    """

    uri: str = field(repr=False)

    @classmethod
    def from_uri(cls, uri: str | None) -> Address:
        """Return the address of a URI or of the default store.

        Args:
            uri: The tracking URI; None selects `MLFLOW_TRACKING_URI` or `./mlflow.db`.
        """
        return cls(uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{_SQLITE}mlflow.db")

    def __str__(self) -> str:
        return str(self.database or strip_credentials(self.uri))

    @property
    def database(self) -> Path | None:
        """The file, if the store is SQLite."""
        if not self.uri.startswith(_SQLITE):
            return None
        return Path(self.uri.removeprefix(_SQLITE)).expanduser().resolve()

    @property
    def is_server(self) -> bool:
        """Whether the store is an HTTP tracking server."""
        return self.uri.lower().startswith(("http://", "https://"))

    @property
    def credentials(self) -> tuple[str, str] | None:
        """The user name and password in the URI."""
        if match := _USER_INFO.match(self.uri):
            user, _, password = match[2].partition(":")
            return unquote(user), unquote(password)
        return None

    def mask_secrets(self, message: str) -> str:
        """Replace the URI's secrets in a message with `***`.

        Args:
            message: A library's error message.
        """
        match = _USER_INFO.match(self.uri)
        secrets = [value for _, value in _SECRET_PARAMETER.findall(self.uri)]
        if match:
            secrets += [match[2], match[2].rpartition(":")[2], match[2].partition(":")[2]]
        for secret in sorted({*secrets, *map(unquote, secrets)} - {""}, key=len, reverse=True):
            message = message.replace(secret, "***")
        return message
