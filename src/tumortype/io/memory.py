"""Limits on the size of the input."""

import ctypes
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import psutil

from tumortype.errors import InputError

GIGABYTE = 1e9
# The matrix, its merged or filtered copy, and a margin. The reading benchmark measures the peak.
PEAK_COPY_COUNT = 3
# A short Python string and its slot in a list.
TEXT_CELL_BYTES = 100
# Sparse count tables compress about 50-fold, and a repeated byte 1,000-fold.
MAX_COMPRESSION_RATIO = 250
# Up to this decompressed size, any compression ratio is accepted.
MIN_CHECKED_BYTES = 16_000_000
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
CGROUP_ROOT = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class MemoryLimit:
    """The number of bytes that reading may allocate."""

    byte_count: float

    @classmethod
    def from_gigabytes(cls, gigabytes: float | None) -> MemoryLimit:
        """Return this limit, or the available memory for None."""
        if gigabytes is None:
            return cls(get_available_memory())
        if not gigabytes > 0:
            raise InputError("invalid_max_memory", gigabytes=gigabytes)
        return cls(gigabytes * GIGABYTE)

    def check_bytes(self, byte_count: float) -> None:
        """Raise `InputError` if `byte_count` exceeds the limit."""
        if byte_count > self.byte_count:
            raise InputError("memory_limit", required=byte_count / GIGABYTE, limit=self.byte_count / GIGABYTE)

    def check_shape(self, row_count: int, column_count: int, cell_bytes: int = 8 * PEAK_COPY_COUNT) -> None:
        """Raise `InputError` if a table of this shape exceeds the limit."""
        if (byte_count := cell_bytes * row_count * column_count) > self.byte_count:
            raise InputError(
                "memory_limit.table",
                row_count=row_count,
                column_count=column_count,
                required=byte_count / GIGABYTE,
                limit=self.byte_count / GIGABYTE,
            )


def check_compression_ratio(decompressed_size: int, compressed_size: int) -> None:
    """Raise `InputError` if the input expands more than any real table does."""
    if decompressed_size > max(MIN_CHECKED_BYTES, MAX_COMPRESSION_RATIO * compressed_size):
        raise InputError("compression_ratio_limit", limit=MAX_COMPRESSION_RATIO)


def release_freed_memory() -> None:
    """Return freed heap blocks to the system. glibc otherwise keeps all that lie below a block in use."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def get_available_memory() -> float:
    """Return the bytes available under the tightest of the machine's, the cgroups' and the process's limits."""
    available = [psutil.virtual_memory().available, *_iter_cgroup_headroom()]
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            available.append(address_space - process.memory_info().vms)
    return float(max(min(available), 0))


def _iter_cgroup_headroom() -> Iterator[int]:
    """Yield the unused bytes of this process's cgroup and of its ancestors, which SLURM and containers limit."""
    for entry in _read_if_present(CGROUP_MEMBERSHIP).splitlines():
        _, controllers, name = entry.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        # cgroup v1 has a hierarchy for each controller; v2 has a single one, and names no controller.
        limit_file, usage_file, prefix = (
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_")
            if controllers
            else ("memory.max", "memory.current", "")
        )
        cgroup = PurePosixPath(name.lstrip("/"))
        for directory in (CGROUP_ROOT / controllers / level for level in (cgroup, *cgroup.parents)):
            if (limit := _read_if_present(directory / limit_file)).isdigit():
                # The usage covers all of the cgroup's processes, and page cache that the kernel can reclaim.
                statistics = dict(map(str.split, _read_if_present(directory / "memory.stat").splitlines()))
                cache = sum(
                    int(statistics.get(f"{prefix}{state}_file", 0)) for state in ("active", "inactive")
                )
                yield int(limit) - int(_read_if_present(directory / usage_file) or 0) + cache


def _read_if_present(path: Path) -> str:
    return path.read_text().strip() if os.access(path, os.R_OK) else ""
