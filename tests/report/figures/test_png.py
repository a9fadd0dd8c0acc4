import io

import numpy as np
import pytest
from PIL import Image

from treeport.report.figures.png import as_png


@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (300, 401)])
def test_pillow_reads_the_same_pixels(shape):
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 4), dtype=np.uint8)
    png = as_png(Image.fromarray(pixels))
    Image.open(io.BytesIO(png)).verify()
    assert np.array_equal(Image.open(io.BytesIO(png)), pixels[..., :3])
