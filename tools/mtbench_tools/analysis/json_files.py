"""Reads a JSON file of bounded size."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from mtbench_tools.errors import UsageError

Json = dict[str, Any]

_MAX_BYTES = 256 << 20


def read_json(file: Path) -> Json:
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise UsageError(f"{file} is over the limit of {_MAX_BYTES >> 20} MiB")
        document: Json = json.loads(file.read_bytes())
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}; give a folder of --out") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} is not JSON: {error}") from None
    return document
