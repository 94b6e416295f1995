"""The files of a multipart request, one at a time.

Starlette's own parser holds every file of a request at once, in memory or open, which thousands
of photos do not allow.
"""

import os
import re
from collections import deque
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from imgsom.errors import InputError, LibraryError
from imgsom.images import MAX_FILE_BYTES
from imgsom.server.http.limits import MAX_UPLOAD_FILES, MEBIBYTE

# How browsers write quotes and line breaks in a file's name.
_ESCAPED = re.compile(rb"%(22|0A|0D)")
_LONGEST_HEADER = 1 << 16


@dataclass
class Part:
    name: str
    file: BinaryIO
    size: int = 0
    """As sent. `file` stops at MAX_FILE_BYTES."""


def described(field: str, *, several: bool = False) -> dict[str, Any]:
    """For a route's `openapi_extra`."""
    file = {"type": "string", "format": "binary"}
    value = {"type": "array", "items": file, "minItems": 1} if several else file
    schema = {"type": "object", "required": [field], "properties": {field: value}}
    return {
        "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
    }


async def file_parts(request: Request, field: str, scratch: Path) -> AsyncGenerator[Part]:
    """Each whole file sent under `field`; at least one. It is closed when the next is asked for."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    wanted = InputError(f"send the picture as multipart/form-data, in the field {field!r}")
    if kind != b"multipart/form-data" or not options.get(b"boundary"):
        raise wanted
    reader = _Reader(field, scratch)
    try:
        parser = reader.parser(options[b"boundary"])
        async for chunk in request.stream():
            await run_in_threadpool(parser.write, chunk)
            while reader.whole:
                part = reader.whole.popleft()
                with part.file:
                    part.file.seek(0)
                    yield part
    except FormParserError as error:
        raise InputError(f"the multipart body is malformed: {error}") from error
    except OSError as error:
        raise LibraryError(f"cannot keep the file in {scratch}: {error.strerror}") from error
    finally:
        for left in filter(None, [*reader.whole, reader.current]):
            left.file.close()
    if reader.current is not None:
        raise InputError(f"the request ends in the middle of {reader.current.name}")
    if not reader.files:
        raise wanted


class _Reader:
    def __init__(self, field: str, scratch: Path) -> None:
        self.whole: deque[Part] = deque()
        self.current: Part | None = None
        self.files = 0
        self._field = field.encode()
        self._scratch = os.fspath(scratch)
        self._parts = 0
        self._header = bytearray()
        self._value = bytearray()
        self._disposition = b""

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._header.extend(data[start:end]),
                "on_header_value": lambda data, start, end: self._value.extend(data[start:end]),
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin,
                "on_part_data": self._write,
                "on_part_end": self._end,
            },
            max_header_size=_LONGEST_HEADER,
        )

    def _end_header(self) -> None:
        if self._header.lower() == b"content-disposition":
            self._disposition = bytes(self._value)
        self._header.clear()
        self._value.clear()

    def _begin(self) -> None:
        self._parts += 1
        if self._parts > MAX_UPLOAD_FILES:
            raise HTTPException(413, f"the request is over the limit of {MAX_UPLOAD_FILES:,} files")
        options = parse_options_header(self._disposition)[1]
        self._disposition = b""
        if options.get(b"name") == self._field:
            sent = options.get(b"filename", b"")
            name = _ESCAPED.sub(lambda match: bytes([int(match[1], 16)]), sent)
            file = SpooledTemporaryFile(4 * MEBIBYTE, dir=self._scratch)  # noqa: SIM115
            self.current = Part(name.decode(errors="surrogateescape"), cast(BinaryIO, file))
            self.files += 1

    def _write(self, data: bytes, start: int, end: int) -> None:
        if self.current is not None:
            self.current.size += end - start
            if self.current.size <= MAX_FILE_BYTES:
                self.current.file.write(memoryview(data)[start:end])

    def _end(self) -> None:
        if self.current is not None:
            self.whole.append(self.current)
            self.current = None
