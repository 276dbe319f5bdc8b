"""Compressed images, from files or messages, at their own depth."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import tifffile

from fusion_core.errors import FusionError
from fusion_core.files import write_atomically
from fusion_core.images.types import Image, check_size

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".jfif", ".tif", ".tiff", ".bmp", ".webp", ".pgm", ".ppm"})
_read_header = PIL.Image.open  # bound now: Ultralytics replaces it with one that tries to install a codec
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def decompress(content: bytes) -> Image:
    """Grey or BGR. The size is checked from the header, before memory is taken for the pixels."""
    try:
        return _decompress_tiff(content) if content[:4] in _TIFF_MAGIC else _decompress_other(content)
    except FusionError:
        raise
    except PIL.UnidentifiedImageError:
        raise FusionError("the data is in no known image format") from None
    except Exception as error:  # each codec has exceptions of its own
        raise FusionError(f"the image cannot be decoded: {error}") from None


def _decompress_other(content: bytes) -> Image:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)
        check_size(*_read_header(io.BytesIO(content)).size)
    image = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise FusionError("the image data is damaged or cut short")
    return image


def _decompress_tiff(content: bytes) -> Image:
    """OpenCV cannot open the radiometric TIFFs of some thermal cameras."""
    with tifffile.TiffFile(io.BytesIO(content)) as tiff:
        page = tiff.pages.first
        check_size(page.imagewidth, page.imagelength)
        if page.ndim != 2 or page.bitspersample <= 8:
            return _decompress_other(content)
        return page.asarray()


def is_lossy(content: bytes) -> bool:
    return bytes(content[:3]) == b"\xff\xd8\xff" or bytes(content[8:16]) == b"WEBPVP8 "


def compress(image: Image, suffix: str, jpeg_quality: int = 90) -> bytes:
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if suffix == ".jpg" else []
    return cv2.imencode(suffix, image, options)[1].tobytes()


def read_image(path: Path) -> Image:
    try:
        return decompress(path.read_bytes())
    except (FusionError, OSError) as error:
        raise FusionError(f"{path}: {error}") from None


def write_image(path: Path, image: Image) -> None:
    write_atomically(path, compress(image, path.suffix))
