"""Takes a file out of its compression and archives, within the size limit."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, Any

from entempo_engine.errors import InputError
from entempo_engine.progress import Progress
from entempo_engine.reading.options import ReadLimits, choice, too_large, undecided
from entempo_engine.reading.rows import shown

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar( {2})?\x00",
    "parquet": rb"PAR1[\x00-\x1f]",
}
_UNSUPPORTED = {
    "an old Excel workbook (.xls) or an encrypted one": rb"\xd0\xcf\x11\xe0",
    "an OpenDocument file": rb"PK.{28}mimetypeapplication/vnd\.oasis",
    "a PDF document": rb"%PDF-\d",
    "an image": rb"\x89PNG|\xff\xd8\xff",
    "a 7z, RAR or Zstandard archive": rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
    "an SQLite database": rb"SQLite format 3\x00",
    "a web page or an XML document": rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html)",
}
_STREAMS: dict[str, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}
_DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_COMPANION = re.compile(r"(?i)\.|(readme|licen[cs]e|citation)\b|(meta|ent)\.|.*\.(md|pdf|html)$")
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")
_TRANSITIONAL = rb"http://schemas.openxmlformats.org/\1/2006/"
_MAX_LAYERS = 3
_MAX_MEMBERS = 10_000
_CHUNK = 2**22


@contextmanager
def unpacked(
    path: str | PathLike[str], member: str | None, limits: ReadLimits, progress: Progress
) -> Iterator[tuple[IO[bytes], str, list[str]]]:
    """The innermost file, its kind (xlsx, parquet or text) and the layers that were around it."""
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(Path(path).open("rb"))
        _check_size(Path(path).stat().st_size, limits)
        layers: list[str] = []
        while (kind := _kind(file, limits)) not in ("xlsx", "parquet", "text"):
            if len(layers) == _MAX_LAYERS:
                raise InputError("bad_archive", "This archive nests too deeply. Unpack it first.")
            layers.append(kind)
            packed, file = file, stack.enter_context(TemporaryFile())
            for chunk in _contents(packed, kind, member, limits):
                progress.step("Unpacking")
                _check_size(file.tell() + len(chunk), limits)
                file.write(chunk)
            packed.close()
        if kind == "xlsx" and _is_strict(file):
            strict, file = file, stack.enter_context(TemporaryFile())
            _write_transitional(strict, file)
        file.flush()
        file.seek(0)
        yield file, kind, layers


@contextmanager
def damage_reported(kind: str, errors: tuple[type[Exception], ...] = _DAMAGE) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except errors as error:
        message = f"This {kind} file is damaged, cut off or encrypted: {shown(str(error))}"
        raise InputError("damaged_file", message) from None


def _check_size(size: int, limits: ReadLimits) -> None:
    if size > limits.max_bytes:
        raise too_large("The file's unpacked size", limits.max_bytes, "bytes")


def _kind(file: IO[bytes], limits: ReadLimits) -> str:
    file.seek(0)
    head = file.read(512)
    for what, signature in _UNSUPPORTED.items():
        if re.match(signature, head, re.DOTALL):
            message = f"This is {what}. Save the table as CSV, xlsx, Parquet or JSON."
            raise InputError("unsupported_format", message)
    kind = next((k for k, s in _SIGNATURES.items() if re.match(s, head, re.DOTALL)), "text")
    if kind == "zip":
        with damage_reported(kind), zipfile.ZipFile(file) as archive:
            if "[Content_Types].xml" in archive.namelist():
                _check_size(sum(entry.file_size for entry in archive.infolist()), limits)
                return "xlsx"
    return kind


def _is_strict(workbook: IO[bytes]) -> bool:
    with damage_reported("xlsx", (*_DAMAGE, KeyError)), zipfile.ZipFile(workbook) as archive:
        return bool(_STRICT.search(archive.open("_rels/.rels").read(_CHUNK)))


def _write_transitional(strict: IO[bytes], file: IO[bytes]) -> None:
    """Strict Open XML differs in its namespaces, which stand at the start of each part."""
    with (
        zipfile.ZipFile(strict) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in filter(re.compile(r".*\.(xml|rels)").fullmatch, set(old.namelist())):
            with new.open(name, "w", force_zip64=True) as part:
                for k, chunk in enumerate(_chunks("xlsx", partial(old.open, name))):
                    part.write(chunk if k else _STRICT.sub(_TRANSITIONAL, chunk))


def _contents(
    file: IO[bytes], kind: str, member: str | None, limits: ReadLimits
) -> Iterator[bytes]:
    file.seek(0)
    with damage_reported(kind), ExitStack() as stack:
        if kind == "zip":
            archive = stack.enter_context(zipfile.ZipFile(file))
            name = _chosen([e.filename for e in archive.infolist() if e.file_size], member)
            _check_size(archive.getinfo(name).file_size, limits)
            stream: Any = archive.open(name)
        elif kind == "tar":
            tar = stack.enter_context(tarfile.open(fileobj=file, mode="r:"))
            entries = zip(tar, range(_MAX_MEMBERS + 1), strict=False)
            stream = tar.extractfile(_chosen([e.name for e, _ in entries if e.isfile()], member))
        else:
            stream = _STREAMS[kind](file)
        yield from _chunks(kind, lambda: stream)


def _chunks(kind: str, open_stream: Callable[[], IO[bytes]]) -> Iterator[bytes]:
    """A generator, so that an error in writing what it gives is not taken for damage."""
    with damage_reported(kind), open_stream() as stream:
        while chunk := stream.read(_CHUNK):
            yield chunk


def _chosen(names: list[str], member: str | None) -> str:
    if len(names) > _MAX_MEMBERS:
        raise too_large("The archive", _MAX_MEMBERS, "files")
    tables = [name for name in names if not _COMPANION.match(PurePosixPath(name).name)] or names
    if not tables:
        raise InputError("empty_file", "The archive holds no file with any content.")
    wanted = [name for name in names if member in (name, PurePosixPath(name).name)]
    if len(wanted) == 1 or (member is None and len(tables) == 1):
        return (wanted or tables)[0]
    question = "The archive holds several files." if member is None else "There is no such member."
    printable = [name.encode(errors="replace").decode() for name in tables[:10]]
    ways = [choice(shown(name), member=name) for name in printable]
    raise undecided("ambiguous_member", question, ways)
