"""Starts, finds and stops resident processes.

Each has its socket in a private temporary folder, since programs that copy a home folder fail on a
socket. It lives only while a link among cmdguard's state leads there.
"""

import marshal
import os
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

from cmdguard.model import places
from cmdguard.model.paths import WINDOWS

if not WINDOWS:
    from cmdguard.resident import client  # late: it needs `posix`

_STARTING_SECONDS = 10  # a link this new is left alone, so one that keeps dying costs little
_STALE_SECONDS = 24 * 60 * 60
_SERVE = "import sys; from cmdguard.resident.server import main; main(*sys.argv[1:])"
_KEPT = ("LANG", "LC_ALL", "LC_CTYPE", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONUTF8", "HOME")


def start(folder: bytes, *, replacing: bool) -> None:
    """Does not wait. Of several hooks that try at once, the one that makes the link wins."""
    environ, link = os.environ, os.path.join(os.fsdecode(folder), client.link_name())
    home = places.home(environ)
    if link.startswith(f"{home}/") and os.stat(home).st_uid != os.geteuid():
        return  # as under sudo, where the folder would be of no use to its owner
    with suppress(FileNotFoundError):
        if not replacing and abs(time.time() - os.lstat(link).st_mtime) < _STARTING_SECONDS:
            return
        remove(link, os.readlink(link))
    os.makedirs(folder, 0o700, exist_ok=True)
    for each in os.scandir(os.fsdecode(folder)):  # a container that is killed leaves its link
        with suppress(OSError):
            if time.time() - each.stat(follow_symlinks=False).st_mtime > _STALE_SECONDS:
                remove(each.path, os.readlink(each.path))
    choices = (environ.get("XDG_RUNTIME_DIR", ""), environ.get("TMPDIR", ""), "/tmp")
    temporary = next(each for each in choices if os.path.isabs(each) and os.access(each, os.W_OK))
    private = f"{temporary}/cmdguard-{os.urandom(8).hex()}"
    os.mkdir(private, 0o700)
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            made = client.attach(listener, private, binding=True).decode()
            os.rename(private, private + made)
            private += made
            os.symlink(private, link)
            _launch(listener.fileno(), link, private)
    except OSError:
        remove(link, private)


def _launch(listener: int, link: str, private: str) -> None:
    flags = ["-I"] if sys.flags.isolated else ["-EP" if sys.flags.ignore_environment else "-P"]
    subprocess.Popen(
        [sys.executable, *flags, "-c", _SERVE, str(listener), link, private],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={name: os.environ[name] for name in _KEPT if name in os.environ},  # so no secret
        pass_fds=[listener],
        start_new_session=True,
    )


def leads_to(link: str, private: str) -> bool:
    """False once a later process has the link, or the socket is gone."""
    try:
        return os.readlink(link) == private and os.path.exists(f"{private}/{client.SOCKET}")
    except OSError:
        return False


def remove(link: str, private: str) -> None:
    with suppress(OSError):
        if os.readlink(link) == private:
            os.unlink(link)
    with suppress(OSError):
        os.unlink(f"{private}/{client.SOCKET}")
    with suppress(OSError):
        os.rmdir(private)


def running(environ: Mapping[str, str]) -> list[int]:
    """The process ids of this user's resident processes that answer."""
    found = []
    for name in _links(environ):
        with suppress(OSError, EOFError, ValueError):
            answer = client.exchange(_folder(environ), name, marshal.dumps(None))
            found.append(marshal.loads(answer))
    return found


def is_switched_off(environ: Mapping[str, str]) -> bool:
    return WINDOWS or environ.get(client.SWITCH.decode()) == "0"


def stop(environ: Mapping[str, str]) -> None:
    if WINDOWS:
        return
    for name in _links(environ):
        link = os.path.join(os.fsdecode(_folder(environ)), name)
        with suppress(OSError):
            remove(link, os.readlink(link))
    with suppress(OSError):
        os.rmdir(_folder(environ))


def _folder(environ: Mapping[str, str]) -> bytes:
    return client.folder_of({os.fsencode(name): os.fsencode(environ[name]) for name in environ})


def _links(environ: Mapping[str, str]) -> list[str]:
    try:
        return sorted(os.listdir(os.fsdecode(_folder(environ))))
    except OSError:
        return []
