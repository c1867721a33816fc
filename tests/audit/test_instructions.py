"""Instructions that an agent sent and did not log are taken from the disk."""

import os
from datetime import datetime

import pytest

from tests.support.linting import ELSEWHERE, NOON, claude_row, jsonl
from tests.support.machine import CANARY

BEFORE = datetime.fromisoformat(NOON).timestamp() - 60


@pytest.fixture
def chat(machine):
    """Of Qwen Code, whose instructions import `.env` by way of another file."""
    machine.write("QWEN.md", "See @docs/more.md\n")
    machine.write("docs/more.md", "And @../.env but not `@../certs/server.key`\n")
    machine.write("certs/server.key", "")
    for name in ("QWEN.md", "docs/more.md", ".env"):
        os.utime(machine.path(name), (BEFORE, BEFORE))

    def write(kinds=("user", "assistant", "assistant"), cwd=machine.project):
        rows = [claude_row(kind, cwd, message={"parts": [{"text": "Hi"}]}) for kind in kinds]
        return machine.write("~/chat.jsonl", jsonl(*rows))

    return write


@pytest.mark.parametrize("folder", ["", "src"])
def test_an_import_was_sent_with_the_first_request(machine, lint, chat, folder):
    report = lint(chat(cwd=machine.path(folder)))
    assert report.of("secret", "name", "line") == [("API_TOKEN", 2)]
    assert report.findings() == [(2, ".env", "ran")]
    assert CANARY not in str(report.rows)


@pytest.mark.parametrize(
    ("changed", "findings"),
    [("QWEN.md", []), ("docs/more.md", []), (".env", [(2, ".env", "unknown")])],
)
def test_what_has_changed_since_was_not_sent(machine, lint, chat, changed, findings):
    machine.path(changed).touch()
    report = lint(chat())
    assert (report.of("secret", "name"), report.findings()) == ([], findings)


@pytest.mark.parametrize("session", [{"kinds": ["user"]}, {"cwd": ELSEWHERE}])
def test_a_stopped_prompt_or_another_machine_sent_nothing(machine, lint, chat, session):
    os.utime(machine.write("~/.qwen/QWEN.md", CANARY), (BEFORE, BEFORE))
    assert lint(chat(**session)).of("secret", "name") == []


@pytest.mark.parametrize(
    ("settings", "secrets"), [({"context": {"fileName": "OTHER.md"}}, []), ("{", ["API_TOKEN"])]
)
def test_the_settings_may_name_other_files(machine, lint, chat, settings, secrets):
    machine.write(".qwen/settings.json", settings)
    assert lint(chat()).of("secret", "name") == secrets


def test_the_hook_knows_qwens_local_instructions(machine):
    machine.write(".qwen/QWEN.local.md", "See @../.env\n")
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "Hi"}
    assert "imports `.env`" in str(machine.answer(prompt, CMDGUARD_AGENT="qwen"))
