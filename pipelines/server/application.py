"""The FastAPI application: routes, the body limit and error responses."""

import asyncio
import json
import logging
import traceback
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from pydantic import ValidationError
from starlette.requests import ClientDisconnect

from pipelines.messages.errors import InputError
from pipelines.server.endpoints import Endpoint
from pipelines.server.schema import ErrorResponse
from pipelines.server.serialization import serialize_value

log = logging.getLogger(__name__)

_MEDIA_TYPE = "application/json"
_MAX_REPORTED_ERRORS = 10


def create_application(
    endpoints: Iterable[Endpoint[Any]], max_body_bytes: int, jobs: int = 1
) -> FastAPI:
    """Warm up some endpoints, and build the ASGI application that serves them.

    Args:
        endpoints: The POST endpoints. `/health` and `/openapi.json` are added.
        max_body_bytes: The size above which a request body gets status 413.
        jobs: The number of requests that are processed at once. The others wait unparsed.
    """
    application = FastAPI(
        title="segbench",
        version=version("segbench"),
        # FastAPI's documentation pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    executor = ThreadPoolExecutor(jobs)
    errors = {
        400: "The body is not JSON.",
        413: f"The body exceeds {max_body_bytes} bytes.",
        422: "A field is invalid.",
    }
    for endpoint in endpoints:
        endpoint.warm_up()
        content = {_MEDIA_TYPE: {"schema": endpoint.request_type.model_json_schema()}}
        application.add_api_route(
            f"/{endpoint.name}",
            _build_handler(endpoint, executor, max_body_bytes),
            methods=["POST"],
            name=endpoint.name,
            operation_id=endpoint.name,
            response_model=endpoint.response_type,
            responses={
                status: {"model": ErrorResponse, "description": description}
                for status, description in errors.items()
            },
            openapi_extra={"requestBody": {"required": True, "content": content}},
        )

    @application.get("/health", operation_id="health")
    @application.head("/health", include_in_schema=False)
    async def check_health() -> dict[str, str]:
        """The server accepts connections only once every endpoint is warm."""
        return {"status": "ok"}

    return application


def _build_handler(
    endpoint: Endpoint[Any], executor: Executor, max_body_bytes: int
) -> Callable[[Request], Awaitable[Response]]:
    async def handle_request(request: Request) -> Response:
        try:
            body = await _read_body(request, max_body_bytes)
        except ClientDisconnect:
            return _build_error(HTTPStatus.BAD_REQUEST, "incomplete", "the body is incomplete")
        if body is None:
            message = f"the body exceeds the limit of {max_body_bytes} bytes; send smaller batches"
            return _build_error(HTTPStatus.CONTENT_TOO_LARGE, "too_large", message)
        # Parsed JSON can be ten times as large as its body, so only the threads hold any.
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(executor, _process_body, endpoint, body)

    return handle_request


async def _read_body(request: Request, max_bytes: int) -> bytearray | None:
    """Return None as soon as the declared or the received size exceeds `max_bytes`."""
    if int(request.headers.get("content-length", 0)) > max_bytes:
        return None
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            return None
    return body


def _process_body(endpoint: Endpoint[Any], body: bytearray) -> Response:
    try:
        # Unlike pydantic's parser, this one accepts a BOM and lone surrogates.
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        message = f'expected UTF-8 JSON such as {{"texts": ["..."]}}: {error}'
        return _build_error(HTTPStatus.BAD_REQUEST, "json_invalid", message)
    try:
        if not isinstance(fields, dict):
            raise InputError('expected an object with the field "texts"')
        request = endpoint.request_type.model_validate(fields)
        return Response(endpoint.compute_response(request), media_type=_MEDIA_TYPE)
    except ValidationError as error:
        details = [
            {"loc": ["body", *item["loc"]], "msg": item["msg"], "type": item["type"]}
            for item in error.errors(include_url=False)[:_MAX_REPORTED_ERRORS]
        ]
        return _build_errors(HTTPStatus.UNPROCESSABLE_CONTENT, details)
    except InputError as error:
        return _build_error(HTTPStatus.UNPROCESSABLE_CONTENT, "value_error", str(error))
    except Exception as error:
        # The exception's message may quote the user's text, so only its stack is logged.
        name, stack = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
        log.error("/%s failed with %s:\n%s", endpoint.name, name, stack.rstrip())
        return _build_error(HTTPStatus.INTERNAL_SERVER_ERROR, "internal", f"failed with {name}")


def _build_error(status: HTTPStatus, error_type: str, message: str) -> Response:
    return _build_errors(status, [{"loc": ["body"], "msg": message, "type": error_type}])


def _build_errors(status: HTTPStatus, details: list[dict[str, Any]]) -> Response:
    return Response(serialize_value({"detail": details}), status, media_type=_MEDIA_TYPE)
