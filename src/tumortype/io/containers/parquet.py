"""Parquet files."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from arro3.core import DataType
from arro3.io import read_parquet

from tumortype.errors import InputError
from tumortype.io.containers.frames import Frame
from tumortype.io.memory import PEAK_COPY_COUNT, MemoryLimit, check_compression_ratio, release_freed_memory

SIGNATURE = b"PAR1"
# The size is checked after each batch. Few rows are decoded at once, since each may repeat a long string.
_MAX_BATCH_ROWS, _MAX_BATCH_CELLS = 1_000, 4_000_000


def read(path: Path, memory_limit: MemoryLimit) -> Frame:
    try:
        return _read_batches(path, memory_limit)
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # On a damaged file the library may panic, which is not an Exception.
        raise InputError("file_damaged", reason=str(error)) from None


def _read_batches(path: Path, memory_limit: MemoryLimit) -> Frame:
    """Convert each batch as it is read, so that the whole table is never held in Arrow's form as well."""
    if not (column_count := len(schema := read_parquet(path).schema)):
        raise InputError("file_empty")
    # The columns of the most frequent numeric type are usually the values, and share one array.
    types = [str(data_type) if DataType.is_numeric(data_type) else None for data_type in schema.types]
    value_type = max(type_counts := Counter(filter(None, types)), key=type_counts.__getitem__, default="")
    value_indices = [index for index, data_type in enumerate(types) if data_type == value_type]
    chunks: dict[int, list[np.ndarray]] = {
        index: [] for index in range(column_count) if types[index] != value_type
    }
    dtype = np.float32 if value_type == str(DataType.float32()) else np.float64
    value_size = np.dtype(dtype).itemsize
    value_chunks, row_count, size = [], 0, 0
    for batch in read_parquet(path, batch_size=min(_MAX_BATCH_CELLS // column_count + 1, _MAX_BATCH_ROWS)):
        columns = batch.columns
        row_count += batch.num_rows
        size += batch.num_rows * len(value_indices) * value_size
        size += sum(columns[index].nbytes + _measure_shared_strings(columns[index]) for index in chunks)
        check_compression_ratio(size, path.stat().st_size)
        memory_limit.check_shape(row_count, column_count)
        memory_limit.check_bytes(PEAK_COPY_COUNT * size)
        value_columns = [_convert_column(columns[index]) for index in value_indices]
        value_chunks.append(np.array(value_columns, dtype).reshape(len(value_indices), batch.num_rows))
        for index, column_chunks in chunks.items():
            column_chunks.append(_convert_column(columns[index]))
    if not row_count:
        raise InputError("file_empty")
    # The library had a decoder of about 70 kB for each column.
    release_freed_memory()
    values = np.concatenate(value_chunks, axis=1, dtype=np.float64)
    arrays = dict(zip(value_indices, values, strict=True)) | {
        i: np.concatenate(parts) for i, parts in chunks.items()
    }
    # pandas writes the index as the last columns.
    names, index_names = (
        schema.names,
        json.loads(schema.metadata.get(b"pandas", "{}")).get("index_columns", []),
    )
    order = sorted(range(column_count), key=lambda index: names[index] not in index_names)
    header = ["" if names[index].startswith("__index_level_") else names[index] for index in order]
    return Frame(header, [arrays[index] for index in order], values)


def _measure_shared_strings(column: Any) -> int:
    """Return the expanded size of a dictionary or string-view column, in which rows share their text; else 0."""
    is_dictionary = DataType.is_dictionary(column.type) and not DataType.is_numeric(column.type.value_type)
    return (
        column.cast(DataType.large_binary()).nbytes
        if is_dictionary or DataType.is_string_view(column.type)
        else 0
    )


def _convert_column(column: Any) -> np.ndarray:
    if not DataType.is_numeric(data_type := column.type):
        return np.fromiter(column.to_pylist(), dtype=object, count=len(column))
    if column.null_count:
        return np.array(column.cast(DataType.float64()).to_pylist(), dtype=float)
    is_decimal = not DataType.is_integer(data_type) and not DataType.is_floating(data_type)
    return np.asarray((column.cast(DataType.float64()) if is_decimal else column).to_numpy())
