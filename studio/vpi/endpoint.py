"""Where a language model is, and its key."""

import os
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from studio.core.errors import InputError

OPENAI = "https://api.openai.com/v1"
SERVICE = "tabletop-studio"


@dataclass(frozen=True)
class Endpoint:
    """A server that speaks OpenAI's Chat Completions, and one of its models."""

    url: str
    model: str
    timeout: float = 90.0

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            usable = False
        if not usable or parts.username or parts.query:
            raise InputError(
                f"An endpoint is an address like {OPENAI}, with no key or password in it."
            )
        if not self.model.strip():
            raise InputError("Name the model to use at this endpoint.")

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def local(self) -> bool:
        return self.host in ("localhost", "127.0.0.1", "::1")

    def key(self) -> str:
        """OpenAI's own variable is only ever sent to OpenAI."""
        import keyring

        own = os.environ.get("OPENAI_API_KEY") if self.url.rstrip("/") == OPENAI else None
        if key := os.environ.get("STUDIO_API_KEY") or own:
            return key.strip()
        with suppress(keyring.errors.KeyringError):
            return keyring.get_password(SERVICE, self.url) or ""
        return ""

    def remember_key(self, key: str) -> None:
        import keyring

        try:
            keyring.set_password(SERVICE, self.url, key.strip())
        except keyring.errors.KeyringError as error:
            raise InputError(
                "The system keyring cannot store the key. Set STUDIO_API_KEY instead."
            ) from error
