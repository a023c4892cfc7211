"""Compressed files, unpacked as far as a limit so that the guard can read them."""

import io
import sys
from contextlib import suppress
from importlib import import_module

MAX_UNPACKED_BYTES = 16 << 20
BYTES_A_READ = 16 << 10
ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
# By the first bytes of a file, the module whose `open` reads it.
FORMATS = {b"\x1f\x8b\x08": "gzip", b"BZh": "bz2", b"\xfd7zXZ\0": "lzma", b"\x28\xb5\x2f\xfd": ZSTD}


def unpack(data: bytes) -> bytes:
    """The start of what `data` holds, or `data` itself where it is not compressed."""
    for magic, module in FORMATS.items():
        if data.startswith(magic):
            return _read_start(module, data) or data
    return data


def _read_start(module: str, data: bytes) -> bytes:
    unpacked = bytearray()
    open_packed = import_module(module).open
    # Each format has errors of its own for a damaged file. What came before the damage is still checked.
    with suppress(Exception), open_packed(io.BytesIO(data)) as file:
        while len(unpacked) < MAX_UNPACKED_BYTES and (piece := file.read1(BYTES_A_READ)):
            unpacked += piece
    return bytes(unpacked[:MAX_UNPACKED_BYTES])
