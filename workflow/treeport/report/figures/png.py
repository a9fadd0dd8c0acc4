"""Writes a PNG without row filters.

Pillow always tries the filters on every row. They suit photographs: for a chart they take three
times as long, and give a larger file.
"""

import struct
import zlib

from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB = 8, 2


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def as_png(image: Image.Image) -> bytes:
    """The image's colours, without its transparency."""
    # Each row starts with its filter's number, 0. So that is the padding of the row above.
    rows = b"\0" + image.tobytes("raw", "RGB", 3 * image.width + 1)[:-1]
    header = struct.pack(">IIBB3x", *image.size, _BITS, _RGB)
    chunks = {b"IHDR": header, b"IDAT": zlib.compress(rows, 3), b"IEND": b""}
    return _SIGNATURE + b"".join(map(_chunk, chunks, chunks.values()))
