"""The names in a tar or zip archive. No member is opened."""

import contextlib
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator

from cmdguard.model import limits
from cmdguard.model.limits import Budget

_DAMAGE = (
    *(OSError, EOFError, ValueError, NotImplementedError),
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
)
_STRIDE = 4 << 20  # bytes that are decompressed between two looks at the clock


class _Bounded(io.BufferedReader):
    """A zip file's index is read in one piece, and parsed with no pause."""

    def read(self, size: int | None = -1, /) -> bytes:
        limits.check(size or 0, limits.ARCHIVE_INDEX_BYTES, "bytes in an archive's index")
        return super().read(size)


def file_names(path: str, budget: Budget) -> Iterator[str]:
    """As far as the archive can be read, which is not at all in any other format."""
    with contextlib.suppress(*_DAMAGE), _Bounded(io.FileIO(path)) as file:
        if tarfile.is_tarfile(file):
            yield from _in_tar(file, budget)
        else:
            yield from [name for name in zipfile.ZipFile(file).namelist() if name[-1:] != "/"]


def _in_tar(file: io.BufferedReader, budget: Budget) -> Iterator[str]:
    with tarfile.open(fileobj=file) as archive:
        for member in archive:
            budget.check()
            if not member.isdir():
                yield member.name
            for place in range(member.offset_data + _STRIDE, archive.offset, _STRIDE):
                budget.check()
                archive.fileobj.seek(place)
