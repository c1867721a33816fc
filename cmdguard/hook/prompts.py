"""`@path` in a prompt, a skill or instructions sends a file to the model with no tool call."""

import re
from collections.abc import Iterator

from cmdguard.agents.common.event import Answer, Event, Moment
from cmdguard.agents.common.imports import imported, resolved, text_of
from cmdguard.engine.advice.exemption import exempt_command
from cmdguard.engine.explain import citation
from cmdguard.model import native
from cmdguard.model.findings import Verdict
from cmdguard.model.late import load
from cmdguard.model.paths import is_within, relative_to
from cmdguard.model.values import printable
from cmdguard.policy.policy import Policy, Protection

_MENTION = r'(?:^|[\s\u3001\u3002\uff01\uff1f])@(?:"([^"]+)"|((?:\\ |\S)+))'


def answer(event: Event) -> Answer | None:
    reason = refusal(event, "prompt")
    return event.stop_prompt(reason) if reason else event.remind(event.policy())


def refusal(event: Event, subject: str) -> str:
    """Why this prompt or skill must not be sent, or "" if it may be."""
    policy = event.policy()
    for path, importer in _sent(event, policy):
        if hit := _protected(policy, path):
            load("hook.journal:stopped")(
                event, "prompt", f"a {subject} would send a protected file"
            )
            return _explained(policy, subject, importer, *hit)
    return ""


def _sent(event: Event, policy: Policy) -> Iterator[tuple[str, str]]:
    """Each file that would go along, with the file that names it unless the user does."""
    names = [(name, "") for name in (*_mentions(event.prompt()), *event.attachments()) if name]
    names += [(name, path) for path in event.templates() for name in _mentions(text_of(path))]
    yield from ((resolved(name, policy.context.cwd, policy.home), by) for name, by in names)
    if event.moment is Moment.PROMPT:
        yield from imported(
            event.instruction_files(policy),
            policy.home,
            lambda path: not _protected(policy, path),
            as_markdown=event.follows_markdown,
        )


def _mentions(prompt: str) -> Iterator[str]:
    for quoted, bare in re.findall(_MENTION, prompt) if "@" in prompt else ():
        name = (quoted or bare.replace("\\ ", " ")).partition("#")[0]
        # Whatever follows the last ASCII letter or digit is taken for punctuation.
        trimmed = re.match(r"(?a).*\w", name)
        yield from filter(None, (name, trimmed and trimmed[0]))


def _protected(policy: Policy, path: str) -> tuple[str, Protection] | None:
    """What does not exist is no mention, but a handle, a decorator or a package's scope."""
    if native.exists(path):
        for name in (path, native.realpath(path)):
            protection = policy.protection(name, folder=native.isdir(path))
            if protection and protection.verdict is Verdict.DENY:
                return name, protection
    return None


def _explained(
    policy: Policy, subject: str, importer: str, path: str, protection: Protection
) -> str:
    cwd = policy.context.cwd

    def short(path: str) -> str:
        return relative_to(path, cwd) if is_within(path, cwd) else path

    may_exempt = policy.exemption_cap and not protection.enforced
    otherwise = f", or allow it with: {exempt_command([path], cwd, policy)}" if may_exempt else "."
    route = f"`{short(importer)}` imports" if importer else "it mentions"
    return printable(
        f"cmdguard: this {subject} was not sent, because {route} `{short(path)}`, which the model"
        f" would then see ({citation(protection.rule)}). Remove the `@`{otherwise}"
    )
