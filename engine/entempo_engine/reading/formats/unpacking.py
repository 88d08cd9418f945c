"""Takes a file out of its compression and archives, within the size limit."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from itertools import chain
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
    "mbox": rb"From \S[^\n]*\n[!-9;-~]+:",
}
_SAVE = "Save the table as CSV, xlsx, Parquet or JSON"
# Statisticians' formats, which puremagic does not know or takes for others, with the way out.
_KNOWN_WAYS = {
    rb"RD[XAB]\d\n|[XB]\n\0": ("an R data file", "In R, save the table with write.csv"),
    rb"(Return-Path|Received|Delivered-To|Message-I[Dd]|MIME-Version): ": (
        "a single e-mail message",
        "Export the whole mailbox as an mbox file",
    ),
    rb"ARROW1|FEA1": ("a Feather file", "Save the table as Parquet"),
    rb"\x89HDF|\x93NUMPY|MATLAB \d|<stata_dta>|[q-s][\x01\x02]\x01\0|\x80[\x02-\x05]": (
        "a file of HDF5, NumPy, MATLAB, Stata or Python's pickle",
        _SAVE,
    ),
    rb"\xd0\xcf\x11\xe0": ("an old Excel workbook (.xls) or an encrypted one", _SAVE),
    rb"PK.{28}mimetypeapplication/vnd\.oasis": ("an OpenDocument file", _SAVE),
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|gexf|graphml)": (
        "a web page or an XML document",
        _SAVE,
    ),
}
_BINARY = re.compile(rb"%PDF|(?!\xff\xfe|\xfe\xff|\0\0\xfe\xff).*[\0-\x08]", re.DOTALL)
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
    path: str | PathLike[str],
    member: str | None,
    limits: ReadLimits,
    progress: Progress,
    parts: list[int],
) -> Iterator[tuple[IO[bytes], str, list[str]]]:
    """The innermost file, its kind and the layers that were around it.

    Like files of an archive are joined, and `parts` gains the line on which each starts.
    """
    with ExitStack() as stack:
        file: IO[bytes] = stack.enter_context(Path(path).open("rb"))
        _check_size(Path(path).stat().st_size, limits)
        layers: list[str] = []
        while (kind := _kind(file, limits)) not in ("xlsx", "parquet", "mbox", "text"):
            if len(layers) == _MAX_LAYERS:
                raise InputError("bad_archive", "This archive nests too deeply. Unpack it first.")
            layers.append(kind)
            packed, file = file, stack.enter_context(TemporaryFile())
            for chunk in _contents(packed, kind, member, limits, parts):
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
    kind = next((k for k, s in _SIGNATURES.items() if re.match(s, head, re.DOTALL)), "text")
    foreign = [way for start, way in _KNOWN_WAYS.items() if re.match(start, head, re.DOTALL)]
    if kind == "text" and not foreign and _BINARY.match(head):
        import puremagic  # which loads its table of signatures

        with suppress(puremagic.PureError):  # a short signature may be the first letters of a text
            sure = (
                m for m in puremagic.magic_string(head) if len(m.byte_match) > 3 and not m.offset
            )
            foreign = [(f'in the format "{m.name}"', _SAVE) for m in sure]
    if foreign:
        message = "This is {}, which cannot be read. {}.".format(*foreign[0])
        raise InputError("unsupported_format", message)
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
    file: IO[bytes], kind: str, member: str | None, limits: ReadLimits, parts: list[int]
) -> Iterator[bytes]:
    file.seek(0)
    members: dict[str, Any]
    sizes: dict[str, int] = {}
    with damage_reported(kind), ExitStack() as stack:
        if kind == "zip":
            archive = stack.enter_context(zipfile.ZipFile(file))
            sizes = {entry.filename: entry.file_size for entry in archive.infolist()}
            members = {
                e.filename: partial(archive.open, e) for e in archive.infolist() if e.file_size
            }
        elif kind == "tar":
            tar = stack.enter_context(tarfile.open(fileobj=file, mode="r:"))
            entries = zip(tar, range(_MAX_MEMBERS + 1), strict=False)
            members = {
                e.name: partial(tar.extractfile, e) for e, _ in entries if e.isfile() and e.size
            }
        else:
            members, member = {"": partial(_STREAMS[kind], file)}, None
        chosen, line = _chosen(members, member), 1
        _check_size(sum(sizes.get(name, 0) for name in chosen), limits)
        for name in chosen:
            parts += [line] * (len(chosen) > 1)
            for chunk in chain(_chunks(kind, members[name]), [b"\n"] * (len(chosen) > 1)):
                line += len(parts) and chunk.count(b"\n")
                yield chunk


def _chunks(kind: str, open_stream: Callable[[], IO[bytes]]) -> Iterator[bytes]:
    """A generator, so that an error in writing what it gives is not taken for damage."""
    with damage_reported(kind), open_stream() as stream:
        while chunk := stream.read(_CHUNK):
            yield chunk


def _chosen(members: dict[str, Any], member: str | None) -> list[str]:
    """One file, or all those that a pattern matches or that begin with the same header."""
    if len(members) > _MAX_MEMBERS:
        raise too_large("The archive", _MAX_MEMBERS, "files")
    names = {name: PurePosixPath(name).name for name in sorted(members)}
    tables = [name for name, last in names.items() if not _COMPANION.match(last)] or list(names)
    if not tables:
        raise InputError("empty_file", "The archive holds no file with any content.")
    wanted = [name for name, last in names.items() if member in (name, last)] or [
        name for name in tables if any(fnmatchcase(x, member or "*") for x in (name, names[name]))
    ]
    if len(wanted) == 1:
        return wanted
    firsts = {
        members[name]().readline(2**16).removeprefix(b"\xef\xbb\xbf").strip() for name in wanted
    }
    texts = not any(_BINARY.match(first) or first.startswith(b"[") for first in firsts)
    if texts and wanted and ("*" in (member or "") or len(firsts) == 1):
        return wanted
    printable = [name.encode(errors="replace").decode() for name in tables[:10]]
    ways = [choice(f"the file {shown(name)}", member=name) for name in printable]
    question = (
        "The archive holds several files that do not begin alike. If they are parts of one log, "
        "read one and append the others, or join text files with a pattern such as member=*.csv."
    )
    raise undecided("ambiguous_member", question if wanted else "There is no such member.", ways)
