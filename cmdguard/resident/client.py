"""The hook's process: it passes the call to the resident process, or else answers by itself.

Its start-up is most of what a call costs, so it imports only what is built into Python: `posix`
in place of `os`, and `_socket` in place of `socket`. It also works without `site`.
"""

import _socket
import gc
import marshal
import posix
import sys
import time

SWITCH = b"CMDGUARD_RESIDENT"
HEARTBEAT, ANSWER = b".", b"!"
SOCKET = "socket"
SILENCE_SECONDS = 1.5  # without a heartbeat, after which the resident process counts as hung
_PATIENCE_SECONDS = 21  # just over the time in which it must answer
_LARGE_PRIME = (1 << 61) - 1

Outcome = tuple[int, str, str]  # the exit status, and the texts for standard output and error


def main() -> int:
    gc.disable()  # nothing lives long enough to be worth collecting
    began, folder, is_hung = time.monotonic(), folder_of(posix.environ), False
    payload, outcome = _read_input(), None
    is_wanted = payload is not None and bool(folder) and posix.environ.get(SWITCH) != b"0"
    try:
        outcome = _ask(folder, payload or b"") if is_wanted else None
    except TimeoutError:
        is_hung = True
    except Exception:  # it is absent, or has died
        pass
    status = _tell(outcome or _answer_alone(payload, time.monotonic() - began))
    if is_wanted and not outcome:
        _start_resident(folder, is_hung)
    posix._exit(status)  # taking the interpreter down in order would add a tenth to each call


def folder_of(environ: dict[bytes, bytes]) -> bytes:
    """It lies among cmdguard's state, which an agent may not change without the user's consent."""
    for name, rest in ((b"XDG_STATE_HOME", b""), (b"HOME", b"/.local/state")):
        if environ.get(name, b"").startswith(b"/"):
            return environ[name] + rest + b"/cmdguard/resident"
    return b""


def identity() -> str:
    """Whatever must be the same for another process to give this one's answers."""
    facts: list[object] = [sys.executable, sys.version, __file__, sys.getfilesystemencoding()]
    facts += [posix.uname().nodename, posix.geteuid(), posix.getegid(), posix.getgroups()]
    facts += [posix.stat("/")[1:3], sys.flags.isolated, sys.flags.ignore_environment]
    if sys.platform == "linux":
        facts += [posix.readlink(f"/proc/self/ns/{each}") for each in ("mnt", "user", "pid")]
    return ascii(facts)


def link_name() -> str:
    return f"{int.from_bytes(identity().encode()) % _LARGE_PRIME:016x}"


def exchange(folder: bytes, name: str, request: bytes) -> bytes:
    """The answer, without the heartbeats before it. Raises TimeoutError if it is late."""
    line = _socket.socket(_socket.AF_UNIX)
    try:
        line.settimeout(SILENCE_SECONDS)
        if not posix.readlink(folder + b"/" + name.encode()).endswith(attach(line, folder, name)):
            raise PermissionError("another socket has taken its place")
        line.sendall(request)
        line.shutdown(_socket.SHUT_WR)
        end, pieces = time.monotonic() + _PATIENCE_SECONDS, []
        while piece := line.recv(1 << 16):
            pieces.append(piece)
            if time.monotonic() > end:
                raise TimeoutError
    finally:
        line.close()
    return b"".join(pieces).partition(ANSWER)[2]


def attach(line: _socket.socket, *folders: bytes | str, binding: bool = False) -> bytes:
    """A socket's whole path may be too long for the system, so it is named from the last folder.

    Returns the socket's change time, which no program can set, and with which its link ends.
    """
    here = posix.open(".", posix.O_RDONLY)
    try:
        for folder in folders:
            posix.chdir(folder)
            status = posix.stat(".")
            if status.st_uid != posix.geteuid() or status.st_mode & 0o077:
                raise PermissionError("the folder is not this user's alone")
        (line.bind if binding else line.connect)(SOCKET)
        return b"-%d" % posix.lstat(SOCKET).st_ctime_ns
    finally:
        posix.fchdir(here)
        posix.close(here)


def _read_input() -> bytes | None:
    """None leaves a failure to the code that reports it."""
    try:
        return sys.stdin.buffer.read()
    except Exception:
        return None


def _ask(folder: bytes, payload: bytes) -> Outcome:
    posix.umask(mask := posix.umask(0))
    request = (identity(), posix.environ, posix.getcwd(), mask, payload)
    outcome: Outcome = marshal.loads(exchange(folder, link_name(), marshal.dumps(request)))
    return outcome


def _answer_alone(payload: bytes | None, spent: float) -> Outcome:
    if sys.flags.no_site:
        import site  # late: it finds the libraries, which only this path needs

        site.main()
    from cmdguard.hook.main import outcome_of  # late: likewise

    return outcome_of(payload, spent)


def _tell(outcome: Outcome) -> int:
    status, output, errors = outcome
    try:
        for stream, text in ((sys.stdout, output), (sys.stderr, errors)):
            if text:
                stream.write(text)
                stream.flush()
    except Exception:
        return 2  # which stops the call, as an answer that was lost might have
    return status


def _start_resident(folder: bytes, is_hung: bool) -> None:
    try:
        from cmdguard.resident.control import start  # late: few calls start it

        start(folder, replacing=is_hung)
    except Exception:  # the answer is given, and nothing may spoil it
        pass
