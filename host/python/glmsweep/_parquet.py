"""Decodes a Parquet file for the compiled command, whose side is host/io/formats/parquet.cpp.

Standard input is the file, and standard output is a socket. Each message from here is JSON, after
its length as an int64. The first has the `names` and the `rows`. The command then asks for one
column at a time, with a line [position, as_text], and gets the fields of a `Column`, with its
`values` after the message as float64. A message with an `error` is the last.
"""

import json
import struct
import sys
from typing import Any, BinaryIO

from . import _frames


def _send(output: BinaryIO, message: dict[str, Any], values: bytes = b"") -> None:
    text = json.dumps(message).encode()
    output.write(struct.pack("=q", len(text)) + text)
    output.write(values)
    output.flush()


def _send_columns(file: Any, requests: BinaryIO, output: BinaryIO) -> None:
    names = _frames.without_index(file.schema_arrow.names)
    _send(output, {"names": names, "rows": file.metadata.num_rows})
    for request in requests:
        position, as_text = json.loads(request)
        name = names[position]
        series = file.read([name], use_threads=False)[name]
        fields = _frames.decode(series, as_text)._asdict()
        values = fields.pop("values")
        _send(output, fields, values.tobytes())


def serve() -> None:
    """Answers until the command closes the socket."""
    socket = sys.stdout.fileno()
    with open(socket, "rb", closefd=False) as requests, open(socket, "wb", closefd=False) as output:
        try:
            from pyarrow import ArrowException, parquet
        except ImportError as error:
            remedy = "pip install pyarrow, or save the table as CSV"
            return _send(output, {"error": f"Parquet needs pyarrow ({error}); {remedy}"})
        try:
            _send_columns(parquet.ParquetFile(sys.stdin.buffer, pre_buffer=False), requests, output)
        except (ArrowException, OSError, KeyError, ValueError) as error:
            _send(output, {"error": f"cannot read it as Parquet: {str(error).strip()}"})
