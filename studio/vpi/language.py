"""Structured questions to a vision-language model. Every failure becomes a `LanguageError`."""

import asyncio
import base64
import time
from collections.abc import Generator, Sequence
from string import Template
from typing import Any, TypeVar

import cv2
import openai
from pydantic import BaseModel, ValidationError

from studio.core.arrays import Image
from studio.core.errors import LanguageError
from studio.core.paths import RESOURCES
from studio.vpi.endpoint import Endpoint

T = TypeVar("T", bound=BaseModel)
RETRIES = 1
MOST_TOKENS = 4000  # in a reply, with its reasoning


def prompt(name: str, **fields: str) -> str:
    return Template((RESOURCES / "prompts" / f"{name}.txt").read_text()).substitute(fields)


def _part(image: Image, detail: str) -> dict[str, Any]:
    content = base64.b64encode(cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()).decode()
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/jpeg;base64,{content}", "detail": detail},
    }


def _cause(error: Exception, endpoint: Endpoint) -> str:
    match error:
        case openai.APITimeoutError():
            return f"gave no answer within {endpoint.timeout:g} s. Try again"
        case openai.APIConnectionError():
            return "could not be reached. Check the address, and that the server is running"
        case openai.RateLimitError():
            return "is limiting requests, or the quota is used up. Wait, and try again"
        case openai.AuthenticationError() | openai.PermissionDeniedError():
            return "did not accept the key. Set STUDIO_API_KEY, or store one in the keyring"
        case openai.APIStatusError():
            return f"answered with error {error.status_code}: {error.message}"
        case openai.LengthFinishReasonError():
            return "cut its reply off before it was complete. Try again, or another model"
        case openai.ContentFilterFinishReasonError():
            return "refused to answer, because of its content filter"
    return "gave a malformed reply. Try again, or a model that supports structured outputs"


class Model:
    """`tokens` counts all that the server has reported, for failed replies too where it can."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.tokens = endpoint, 0

    def ask(
        self, text: str, images: Sequence[Image], reply: type[T], detail: str = "auto"
    ) -> Generator[str, None, T]:
        """Yields while it waits. Dropping the generator closes the connection."""
        key, began, host = self.endpoint.key(), time.monotonic(), self.endpoint.host
        content = [{"type": "text", "text": text}, *(_part(image, detail) for image in images)]
        with asyncio.Runner() as runner:
            task = runner.get_loop().create_task(self._call(key, content, reply))
            while not runner.run(asyncio.wait([task], timeout=0.1))[0]:
                yield f"Asking {self.endpoint.model} at {host}, {time.monotonic() - began:.0f} s"
        try:
            return task.result()
        except (
            openai.OpenAIError,
            ValidationError,
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
        ) as error:
            cause = _cause(error, self.endpoint)
            # A server may quote the key back, and the error would hold the request.
            raise LanguageError(
                f"The model at {host} {(cause.replace(key, '…') if key else cause)[:300]}."
            ) from None

    async def _call(self, key: str, content: Any, reply: type[T]) -> T:
        endpoint = self.endpoint
        # Neither a redirect nor a proxy may take a local model's pictures somewhere else.
        transport = openai.DefaultAsyncHttpxClient(
            follow_redirects=False, trust_env=not endpoint.local
        )
        async with openai.AsyncOpenAI(
            base_url=endpoint.url, api_key=key or "none", timeout=endpoint.timeout,
            max_retries=RETRIES, http_client=transport,
        ) as client:  # fmt: skip
            raw = await client.chat.completions.with_raw_response.parse(
                model=endpoint.model, messages=[{"role": "user", "content": content}],
                response_format=reply, max_completion_tokens=MOST_TOKENS, store=False,
            )  # fmt: skip
            self.tokens += (raw.http_response.json().get("usage") or {}).get("total_tokens") or 0
            message = raw.parse().choices[0].message
        if message.parsed is None:
            said = message.refusal or ""
            said = (said.replace(key, "…") if key else said)[:200]
            raise LanguageError(f"The model at {endpoint.host} refused to answer. {said}".strip())
        return message.parsed
