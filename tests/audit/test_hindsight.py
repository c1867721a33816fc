"""Today's disk is not the one that the hook saw, and a transcript does not spell out every call."""

import pytest

from tests.support.linting import ELSEWHERE, claude_row, jsonl, result, transcript, use

ADD = "git worktree add -b fix ../tree main"


@pytest.mark.parametrize("is_here", [True, False])
@pytest.mark.parametrize(
    ("commands", "codes"),
    [
        ([ADD, "cp .env ../tree/.env"], set()),
        ([ADD, "cp .env ../tree"], set()),
        ([f"{ADD} && cp .env certs/server.key ../tree/"], set()),
        (["cp .env .claude/worktrees/a/.env"], set()),
        ([ADD, "cp .env ../tree/notes.txt"], {"copy"}),
        ([ADD, "cp .env ../tree/.env; cp .env notes.txt"], {"copy"}),
        ([ADD, "cp .env ../other/.env"], {"copy"}),
        ([ADD, "cp .env ../tree/.env; cat ../tree/.env"], {"read"}),
    ],
)
def test_a_copy_into_a_worktree_that_is_not_there(lint, machine, commands, codes, is_here):
    log = machine.write("log", transcript(*commands, cwd=machine.project if is_here else ELSEWHERE))
    found = set(lint(log).of("finding", "code"))
    assert found >= codes if codes else not found


def test_a_copy_in_a_worktree_that_was_edited_since(lint, machine):
    (machine.add_worktree() / ".env").write_text("API_TOKEN=Zq81xLr0Tb5wK2mP\nPORT=1\n")
    log = machine.write("log", transcript("cp .env ~/worktree/", cwd=machine.project))
    assert lint(log).status == 0


@pytest.mark.parametrize("is_here", [True, False])
@pytest.mark.parametrize("file", ["cmdguard.toml", ".env.deleted"])
def test_an_edit_is_never_taken_to_create(lint, machine, is_here, file):
    edit = {"file_path": file, "old_string": "a", "new_string": "b"}
    row = use("a", "Edit", edit, cwd=machine.project if is_here else ELSEWHERE)
    (summary,) = lint(machine.write("log", jsonl(row))).of("finding", "summary")
    assert "would change" in summary or "would write to" in summary


@pytest.mark.parametrize(("snippet", "reads"), [("", []), ("1\tA=b", ["read"])])
def test_a_change_notice_is_a_read_only_with_content(lint, machine, snippet, reads):
    notice = {"type": "edited_text_file", "filename": ".env", "snippet": snippet}
    rows = claude_row("attachment", attachment=notice), use("a", "Bash", {"command": "ls"})
    assert lint(machine.write("log", jsonl(*rows))).of("finding", "reach") == reads


@pytest.mark.parametrize(
    ("file", "start", "shown", "reads"),
    [
        ("skills/demo/SKILL.md", "Base directory for this skill: {}\n\n", "Look: A=b", 1),
        ("skills/demo/SKILL.md", "Base directory for this skill: {}\n\n", "Older words", 0),
        ("commands/demo.md", "", "Look: A=b", 1),
        ("commands/demo.md", "", "Look: !`cat .env`", 0),
    ],
)
def test_a_command_in_a_skill(lint, machine, file, start, shown, reads):
    path = machine.write(f".claude/{file}", "Look: !`cat .env`\r\n")
    loaded = {"content": [{"type": "text", "text": start.format(path.parent) + shown}]}
    rows = [
        use("a", "Bash", {"command": "ls"}, cwd=machine.project),
        use("b", "Skill", {"skill": "demo"}, cwd=machine.project),
        result("b", cwd=machine.project),
        claude_row("user", machine.project, message=loaded, isMeta=True),
    ]
    assert lint(machine.write("log", jsonl(*rows))).findings() == [(4, ".env", "ran")] * reads
