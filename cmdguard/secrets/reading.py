"""Opens a file that holds secrets, and tells its format."""

import json
import stat
from functools import cache

from cmdguard.model import native
from cmdguard.model.shipped import shipped_table

LARGEST = 1 << 20


class Unreadable(Exception):
    """The message names the cause and holds none of the file's text."""


class NotText(Unreadable):
    """The file is there, but is no file of settings."""


def read_text(path: str, errors: str = "strict") -> str:
    try:
        status = native.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise Unreadable("not a regular file")
        if status.st_size > LARGEST:
            raise NotText("larger than 1 MiB")
        with native.open_file(path, "rb") as file:
            data = file.read(status.st_size)
        return data.decode(json.detect_encoding(data), errors)
    except OSError as error:
        raise Unreadable(error.strerror) from None
    except UnicodeError:
        raise NotText("not UTF-8 or UTF-16 text") from None


# The formats that have names to list.
SETTINGS = ("dotenv", "json", "yaml", "toml", "ini", "tfvars", "php")
NOT_SETTINGS = "not a dotenv, JSON, YAML, TOML, INI, properties or tfvars file"


def format_by_name(path: str) -> str:
    """The format that an absolute path suggests, or ""."""
    path = path.lower()
    name = path.rpartition("/")[2]
    for kind, patterns in shipped_table("masking")["formats"].items():
        for pattern in patterns:
            if path.endswith(pattern[1:]) if pattern[0] == "*" else name.startswith(pattern[:-1]):
                return str(kind)
    return ""


def is_well_known(path: str) -> bool:
    """Whether it is of a kind that often holds a secret among other settings."""
    return path.endswith(_well_known())


@cache
def _well_known() -> tuple[str, ...]:
    return tuple(shipped_table("masking")["mixed"])
