"""Lists an archive, and tells how it keeps its spacecraft apart."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
from pyarrow.fs import FileSelector, FileSystem, FileType, LocalFileSystem

import adp
from adp import _native

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Archive:
    filesystem: FileSystem
    sizes: dict[str, int]
    """The bytes of each file of data, in the order of their paths."""
    groups: dict[str, list[str]] | None
    """Each spacecraft's files, unless a column names the spacecraft."""
    is_by_folder: bool
    warnings: list[str]

    def data(self, path: str) -> str | ds.Dataset:
        """A file as the engine takes it."""
        if isinstance(self.filesystem, LocalFileSystem):
            return path
        return ds.dataset(path, filesystem=self.filesystem, format="parquet")


def find_column(names: Sequence[str], by: str) -> int | None:
    """The one with this name, or else with this name but for case, spaces and underscores."""
    if by in names:
        return names.index(by)
    *plain, wanted = ("".join(name.lower().replace("_", "").split()) for name in (*names, by))
    return plain.index(wanted) if wanted in plain else None


def has_column(filesystem: FileSystem, path: str, name: str) -> bool:
    try:
        with filesystem.open_input_file(path) as file:
            return find_column(pq.read_schema(file).names, name) is not None
    except (pa.ArrowException, OSError) as error:
        raise adp.DataError(f"{path} cannot be read as Parquet: {error}") from None


def survey(location: Location, filesystem: FileSystem | None, by: str) -> Archive:
    root = os.fspath(location)
    try:
        if filesystem is None and "://" in root:
            filesystem, root = FileSystem.from_uri(root)
        elif filesystem is None or isinstance(filesystem, LocalFileSystem):
            # Executors have another working folder.
            filesystem, root = filesystem or LocalFileSystem(), os.path.abspath(root)
        top = filesystem.get_file_info(root.rstrip("/") or root)
        is_file = top.type == FileType.File
        found = [top] if is_file else filesystem.get_file_info(FileSelector(top.path, recursive=True))
    except (pa.ArrowException, OSError) as error:
        raise adp.DataError(f"{location} cannot be listed: {error}") from None

    listed = {
        info.base_name if is_file else info.path.removeprefix(top.path).lstrip("/"): info
        for info in sorted(found, key=lambda info: info.path.split("/"))
        if info.type != FileType.Directory
    }
    files = {name: info for name, info in listed.items() if is_file or _native.is_data(name)}
    if not files:
        raise adp.DataError(f"{location} has no files of telemetry")
    # Markers and checksums start so, by Hadoop's custom.
    others = [name for name in listed if name not in files and not any(it[0] in "._" for it in name.split("/"))]
    warnings = [f"{location}: files left out as not telemetry: {len(others)}, such as {others[0]}"] if others else []
    if any("_delta_log" in name.split("/") for name in listed):
        warnings.append(f"{location}: its _delta_log is not read, so deleted rows are used; give it as a DataFrame")

    groups = _native.groups(list(files), by)
    first = next(iter(files.values())).path
    is_by_folder = groups is None and not has_column(filesystem, first, by)
    if is_by_folder:
        # To take days or other partitions for spacecraft would merge the real ones.
        folders = [name.rpartition("/")[0].split("/")[0] for name in files]
        if by != "spacecraft" or f"/{by}=" in f"/{top.path}" or any(not folder or "=" in folder for folder in folders):
            raise adp.DataError(
                f"{location} has no partitions `{by}=NAME`, and {first} has no column `{by}`; "
                "`by` names the key or the column, and is left out if each spacecraft has a folder"
            )
        groups = _native.by_subfolder(list(files))
    return Archive(
        filesystem,
        {info.path: info.size or 0 for info in files.values()},
        None if groups is None else {name: [files[it].path for it in own] for name, own in groups.items()},
        is_by_folder,
        warnings,
    )
