"""Writes a PNG without row filters.

Pillow always tries the filters on every row. They suit photographs: for a chart they take three
times as long, and give a larger file.
"""

import struct
import zlib

from PIL import Image

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_BITS, _RGB = 8, 2
_ROWS_AT_ONCE = 16  # their copies stay in the cache


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def as_png(image: Image.Image) -> bytes:
    """The image's colours, without its transparency."""
    deflater, parts = zlib.compressobj(3), []
    for top in range(0, image.height, _ROWS_AT_ONCE):
        band = image.crop((0, top, image.width, min(top + _ROWS_AT_ONCE, image.height)))
        # Each row starts with its filter's number, 0. So that is the padding of the row above.
        rows = b"\0" + band.tobytes("raw", "RGB", 3 * image.width + 1)[:-1]
        parts.append(deflater.compress(rows))
    header = struct.pack(">IIBB3x", *image.size, _BITS, _RGB)
    chunks = {b"IHDR": header, b"IDAT": b"".join(parts) + deflater.flush(), b"IEND": b""}
    return _SIGNATURE + b"".join(map(_chunk, chunks, chunks.values()))
