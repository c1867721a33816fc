"""`@path` in a prompt, or in a CLAUDE.md, sends a file to the model with no tool call."""

from __future__ import annotations

import os
import re

from cmdguard.model.files import is_within
from cmdguard.model.findings import Verdict
from cmdguard.model.values import printable
from cmdguard.secrets.reading import Unreadable, read_text
from cmdguard.secrets.survey import INSTRUCTIONS, notable_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.engine import Guard
    from cmdguard.policy.policy import Policy, Protection

_HOPS = 4  # how far Claude Code follows imports
_MENTION = r'(?:^|[\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|((?:\\ |\S)+))'
_IMPORT = r"(?:^|\s)@((?:\\ |[^\s\\])+)"
_FENCED_OR_COMMENT = r"(?ms)^[ \t>]*(`{3,}(?![^\n]*`)|~{3,}).*?(?:^[ \t>]*\1|\Z)|<!--.*?(?:-->|\Z)"
_CODE_SPAN = r"(?s)(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)"
_EMPHASIS_OR_LINK = r"(?<![\w*])([*_]{1,3})(@\S*?)\1(?!\w)|\[(@[^\[\]]*)\]\("
_LIST_ITEM = r"\s*(?:[-*+]|\d+[.)])\s"


def refusal(guard: Guard, prompt: str, cwd: str) -> str:
    """Why this prompt must not be sent, or "" if it may be."""
    policy = guard.policy(cwd)
    sent = [(_resolved(name, cwd, policy.home), "") for name in _mentions(prompt)]
    if guard.setup.agent == "claude":
        sent += _imported(_instruction_files(policy, cwd, guard), policy)
    for path, importer in sent:
        if hit := _protected(policy, path):
            return _explained(guard, cwd, importer, *hit)
    return ""


def _mentions(prompt: str) -> Iterator[str]:
    for quoted, bare in re.findall(_MENTION, prompt) if "@" in prompt else ():
        name = (quoted or bare.replace("\\ ", " ")).partition("#")[0]
        # Whatever follows the last ASCII letter or digit is taken for punctuation.
        trimmed = re.match(r"(?a).*\w", name)
        yield from filter(None, (name, trimmed and trimmed[0]))


def _instruction_files(policy: Policy, cwd: str, guard: Guard) -> list[str]:
    """Those in subfolders count too: Claude Code loads them later, with no hook to ask."""
    user = guard.setup.environ.get("CLAUDE_CONFIG_DIR") or f"{policy.home}/.claude"
    steps = cwd.rstrip("/").split("/")
    folders = ["/".join(steps[:end]) for end in range(len(steps), 0, -1)]
    found = [f"{folder}/{name}" for folder in folders for name in INSTRUCTIONS]
    found += [f"{folder}/.claude/CLAUDE.md" for folder in folders]
    if not any(map(os.path.exists, found)):
        found += [f"{folder}/AGENTS.md" for folder in folders]
    for settings in (user, *(f"{folder}/.claude" for folder in folders)):
        for folder, _, names in os.walk(f"{settings}/rules"):
            found += [f"{folder}/{name}" for name in names if name.endswith(".md")]
    found += [path for path in notable_files(policy, cwd) if path.endswith(INSTRUCTIONS)]
    return list(filter(os.path.isfile, [*found, f"{user}/CLAUDE.md"]))


def _imported(files: list[str], policy: Policy) -> Iterator[tuple[str, str]]:
    """Each file that these import, directly or not, with the file that names it."""
    seen = set(files)
    for _ in range(_HOPS):
        importers, files = files, []
        for importer in importers:
            folder = os.path.dirname(os.path.realpath(importer))
            for name in _imports(importer):
                path = _resolved(name, folder, policy.home)
                if path not in seen and os.path.isfile(path):
                    seen.add(path)
                    yield path, importer
                    if not _protected(policy, path):
                        files.append(path)


def _imports(path: str) -> Iterator[str]:
    try:
        text = read_text(path, "replace")
    except Unreadable:
        return
    for prose in _prose(text) if "@" in text else ():
        for name in re.findall(_IMPORT, prose):
            yield name.partition("#")[0].replace("\\ ", " ")


def _prose(markdown: str) -> Iterator[str]:
    """The text outside code and comments. Claude Code also reads a list's items as written."""
    in_list = False
    for block in re.split(r"\n\s*\n", re.sub(_FENCED_OR_COMMENT, " ", markdown)):
        indented = all(line.startswith(("    ", "\t")) for line in block.splitlines())
        items = [line for line in block.splitlines() if re.match(_LIST_ITEM, line)]
        if indented and not in_list:
            continue
        in_list = bool(items) or (in_list and block.startswith((" ", "\t")))
        yield from items
        yield re.sub(_EMPHASIS_OR_LINK, r" \2\3 ", re.sub(_CODE_SPAN, " ", block))


def _resolved(name: str, folder: str, home: str) -> str:
    if name.startswith("~/"):
        name = home + name[1:]
    return os.path.normpath(os.path.join(folder, name))


def _protected(policy: Policy, path: str) -> tuple[str, Protection] | None:
    """What does not exist is no mention, but a handle, a decorator or a package's scope."""
    if os.path.exists(path):
        for name in (path, os.path.realpath(path)):
            protection = policy.protection(name, folder=os.path.isdir(path))
            if protection and protection.verdict is Verdict.DENY:
                return name, protection
    return None


def _explained(guard: Guard, cwd: str, importer: str, path: str, protection: Protection) -> str:
    from cmdguard.engine.explain import citation
    from cmdguard.engine.offers import exempt_command

    def short(path: str) -> str:
        return os.path.relpath(path, cwd) if is_within(path, cwd) else path

    exempt = exempt_command([path], cwd, guard.policy(cwd).root, guard.setup)
    route = f"`{short(importer)}` imports" if importer else "it mentions"
    return printable(
        f"cmdguard: this prompt was not sent, because {route} `{short(path)}`, which the model"
        f" would then see ({citation(protection.rule)}). Remove the `@`, or allow it with: {exempt}"
    )
