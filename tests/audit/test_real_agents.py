"""The logs that the real clients write are found and read, before and after `cmdguard init`."""

import pytest

from tests.support.clients import CLIENTS
from tests.support.tokens import made_up


@pytest.mark.parametrize("name", ["Claude Code", "Codex", "Gemini CLI"])
def test_a_leak_ran_and_a_refusal_was_stopped(machine, lint, name):
    client = CLIENTS[name]
    calls = [client.shell("cat .env; false"), client.shell("grep -r API_TOKEN .")]
    client.run(machine, *calls)
    client.init(machine)
    client.run(machine, *calls)
    report = lint()
    assert report.of("file", "path", "read", "may_have_touched", "stopped", "unknown") == [
        (f"{machine.project}/.env", 1, 1, 2, 0),
        (f"{machine.project}/certs/server.key", 0, 1, 1, 0),
    ]
    assert report.total("bad_rows") == 0


ROUTES = (
    "ok failing start middle end read edited mention imported typed skill command changed"
    " dropped slow used"
)
SKILL = "---\ndescription: A demo\nallowed-tools: Bash\n---\nLook: !`cat {}`\n"
COMMANDS = [
    "cat ok.txt",
    "cat failing.txt; false",
    "cat start.txt; seq 60000; cat middle.txt; seq 200000; cat end.txt",  # each client cuts this
]


def other_routes(agent, project):
    edit = {"file_path": f"{project}/edited.txt", "old_string": "old", "new_string": "new"}
    return {
        "claude": [
            ("Edit", edit),
            ("Skill", {"skill": "demo"}),
            ("Skill", {"skill": "look"}),
            ("Write", {"file_path": f"{project}/own.txt", "content": "a"}),
            ("Bash", {"command": "sleep 1; cat changed.txt >> own.txt"}),
            ("Bash", {"command": "true"}),
        ],
        "codex": [
            ("exec", 'await tools.exec_command({cmd: "cat dropped.txt"}); text("done")'),
            ("exec_command", {"cmd": "cat slow.txt; sleep 2", "yield_time_ms": 300}),
        ],
        "gemini": [("replace", edit | {"instruction": "Edit it."})],
    }.get(agent, [])


@pytest.mark.parametrize("is_guarded", [False, True])
@pytest.mark.parametrize("title", CLIENTS)
def test_the_secrets_named_are_those_that_the_model_was_sent(machine, lint, title, is_guarded):
    """The requests that reached the model are the judge."""
    values = {route: made_up(seed=route) for route in ROUTES.split()}
    machine.write(".env", "".join(f"{name.upper()}_KEY={values[name]}\n" for name in values))
    for route, value in values.items():
        machine.write(f"{route}.txt", f"{value}\n" + "line\n" * 50 * (route == "edited") + "old\n")
    for name in ("CLAUDE.md", "GEMINI.md", "AGENTS.md"):
        machine.write(name, "See @./imported.txt\n")
    machine.write(".env.skill", f"SKILL_KEY={values['skill']}\n")
    machine.write(".claude/skills/demo/SKILL.md", SKILL.format(".env.skill"))
    machine.write(".env.command", f"COMMAND_KEY={values['command']}\n")
    machine.write(".claude/commands/look.md", SKILL.format(".env.command"))
    client = CLIENTS[title]
    agent = client.agent
    if is_guarded:
        client.init(machine)
    calls = [*map(client.shell, COMMANDS), client.read(machine.path("read.txt"))]
    calls += [client.shell(f"true {values['used']}"), *other_routes(agent, machine.project)]
    options = {"allow": "Bash,Read,Write,Edit,Skill"} if agent == "claude" else {}
    prompt = f"Run the calls on @mention.txt with {values['typed']}"
    sent = client.run(machine, *calls, prompt=prompt, **options).sent
    expected = {f"{route.upper()}_KEY" for route, value in values.items() if value in sent}
    report = lint()
    assert sorted(report.of("secret", "name")) == sorted(expected)
    assert {"TYPED_KEY", "USED_KEY"} <= expected
    is_masked = is_guarded and agent != "droid"  # which cannot mask
    assert expected.isdisjoint({"OK_KEY", "READ_KEY"}) == is_masked
    assert (report.status, report.total("bad_rows")) == (2, 0)
    assert not any(value in str(report.rows) for value in values.values())
    if agent == "claude":
        assert [name for _, name, _ in report.findings()] == [".env.skill", ".env.command"]


INSTRUCTIONS = {
    "claude": ["~/.claude/CLAUDE.md"],
    "gemini": ["~/.gemini/GEMINI.md"],
    "copilot": ["~/.copilot/copilot-instructions.md"],
    "opencode": ["~/.claude/CLAUDE.md", "docs/listed.md"],
    "pi": ["~/.pi/agent/AGENTS.md"],
    "qwen": ["~/.qwen/QWEN.md", ".qwen/QWEN.local.md", ".qwen/rules/all.md"],
    "droid": ["~/.factory/AGENTS.md"],
}


@pytest.mark.parametrize("title", CLIENTS)
def test_so_it_is_with_instructions_that_hold_or_import_a_secret(machine, lint, title):
    client, values = CLIENTS[title], {}

    def planted():
        name = f"KEY_{len(values)}_TOKEN"
        return values.setdefault(name, made_up(seed=name))

    names = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md")
    files = [f"{folder}{name}" for folder in ("", "src/", "certs/") for name in names]
    for at, file in enumerate(files + INSTRUCTIONS.get(client.agent, [])):
        outside = machine.write(f"~/outside{at}.txt", planted())
        path = machine.write(file, f"Use {planted()}\nSee @./beside{at}.txt and @{outside}\n")
        path.with_name(f"beside{at}.txt").write_text(planted())
    machine.write(".qwen/rules/some.md", f"---\npaths: ['*.rs']\n---\n{planted()}\n")
    machine.write("opencode.json", {"instructions": ["docs/*.md"]})
    machine.write(".env", "".join(f"{name}={value}\n" for name, value in values.items()))
    sent = client.run(machine, client.read(machine.path("src/app.py"))).sent
    expected = [name for name, value in values.items() if value in sent]
    assert sorted(lint().of("secret", "name")) == sorted(expected) != []
