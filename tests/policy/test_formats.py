"""Other tools' files mean here what they mean there."""

import json

import pytest

from tests.support.policies import Workspace

STATE = ".claude/claudeignore/state.json"
DDEV = ".ddev/ddev-claude/denylist.json"
CLAUDEIGNORE = {".gitignore": "a\nb\n", ".claude.unignore": "b\n", ".claude.ignore": "c\n"}


def denies(*rules):
    return json.dumps({"permissions": {"allow": ["Read(open)"], "deny": rules}})


def hull(**permission):
    return json.dumps({"permission": permission, "watcher": {"ignore": ["watched"]}})


# Files, what may not be read, and what may.
READING = {
    "claudeignore, by its unignore file": (CLAUDEIGNORE, "a c", "b"),
    "claudeignore, gitignore mode": (
        {".gitignore": "a", ".claude.ignore": "c", STATE: '{"mode": "gitignore"}'},
        "a c",
        "b",
    ),
    "claudeignore, manual mode": ({**CLAUDEIGNORE, STATE: '{"mode": "manual"}'}, "c", "a b"),
    "claudeignore, no mode": ({".gitignore": "a", ".claude.ignore": "c"}, "c", "a"),
    "claudeignore outranks its unignore file": ({**CLAUDEIGNORE, ".claude.unignore": "c"}, "c", ""),
    "sourcecraft": (
        {".codeassistantignore": "d/\n!d/open\n*.log"},
        "d/x a/b.log",
        "d/open ../outside.log",
    ),
    "sourcecraft lifts gitignore": (
        {".gitignore": "a\nb", ".codeassistantignore": "!b", "cmdguard.toml": "gitignore = true"},
        "a",
        "b",
    ),
    "ddev, a list": ({DDEV: '["*.sql", "dump"]'}, "x/a.sql /srv/a.sql dump", "dump/a"),
    "ddev, allow beats deny in any tier": (
        {
            f"~/{DDEV}": '{"deny": ["*.bak"], "allow": ["b.sql"]}',
            DDEV: '{"allow": ["c.sql"], "deny": ["*.sql"]}',
        },
        "a.sql a.bak",
        "b.sql c.sql",
    ),
    "hull, ignore files": (
        {".hullcodeignore": "dist/\n!dist/README.md", "~/.hullcode/.hullcodeignore": "*.db"},
        "dist/a.js x/a.db",
        "dist/README.md",
    ),
    "hull, the last match wins": (
        {"hull.json": hull(read={"*": "allow", "*.db": "deny", "t/*": "allow", "t/x.db": "deny"})},
        "a.db t/x.db .env",
        "t/a.db t/u/a.db watched",
    ),
    "hull.json outranks the ignore file": (
        {
            ".hullcodeignore": "a\nb\n!c",
            "hull.json": hull(read={"*": "allow", "b": "allow", "c": "deny"}),
        },
        "a c",
        "b",
    ),
    "claude, project": (
        {
            ".claude/settings.json": denies(
                "Read(a)", "Read(/b)", "Read(./c/**)", "Write(w)", "Read"
            )
        },
        "a x/a b c/x/y",
        "x/b w open /b",
    ),
    "claude, home and absolute": (
        {".claude/settings.local.json": denies("Read(~/n/**)", "Read(//srv/a)", "Read(//**/z)")},
        "~/n/a /srv/a /opt/z z",
        "n/a srv/a",
    ),
    "claude, user": (
        {"~/.claude/settings.json": denies("Read(/a)", "Read(b)", "Bash(cat:*)")},
        "~/.claude/a x/b",
        "a /a",
    ),
    "cc-allow": ({".config/cc-allow.toml": '[read.deny]\npaths = ["path:**/*.db"]'}, "x/a.db", "a"),
    ".claudeignore always": (
        {".claudeignore": "a", ".cursorignore": "b", ".aiignore": "c"},
        "a",
        "b c",
    ),
}


@pytest.mark.parametrize(("files", "covered", "spared"), READING.values(), ids=READING)
def test_reading(tmp_path, files, covered, spared):
    work = Workspace(tmp_path, files)
    assert not work.policy().problems
    assert work.protected(f"{covered} {spared}") == covered


@pytest.mark.parametrize(
    ("files", "unreadable", "unchangeable"),
    [
        ({"hull.json": hull(read={"a": "deny"}, edit={"b": "deny"})}, "a", "b"),
        ({".hullcodeignore": "a", "hull.json": hull(read={"a": "allow"})}, "", "a"),
        ({".claude/settings.json": denies("Read(a)", "Edit(b)")}, "a", "a b"),
        ({".codeassistantignore": "a"}, "a", "a .codeassistantignore"),
        ({".claudeignore": "a"}, "a", "a"),
    ],
)
def test_reading_and_changing_are_separate(tmp_path, files, unreadable, unchangeable):
    work = Workspace(tmp_path, files)
    assert work.protected("a b .codeassistantignore") == unreadable
    assert work.protected("a b .codeassistantignore", changing=True) == unchangeable


@pytest.mark.parametrize("agent", ["cursor", "gemini"])
def test_an_agents_ignore_file_holds_for_that_agent(tmp_path, agent):
    work = Workspace(tmp_path, {".cursorignore": "cursor", ".geminiignore": "gemini"})
    assert work.protected("cursor gemini", agent=agent) == agent


@pytest.mark.parametrize("settings", ["cmdguard.toml", "~/.config/cmdguard/cmdguard.toml"])
@pytest.mark.parametrize("name", [".rooignore", ".clineignore", ".aiignore", ".aiexclude"])
def test_any_ignore_file_holds_once_it_is_named(tmp_path, settings, name):
    work = Workspace(tmp_path, {name: "a", settings: f'ignore_files = ["{name}"]'})
    assert work.protected("a b") == "a"


@pytest.mark.parametrize(
    ("files", "name", "secret"),
    [
        ({".claudeignore": "dist/"}, "dist/a", False),
        ({".claudeignore": "dist/"}, "dist/.env", True),
        ({".gitignore": "dist/", "cmdguard.toml": "gitignore = true"}, "dist/a", False),
        ({".cmdguardignore": "dist/"}, "dist/a", True),
        ({DDEV: '["a"]'}, "a", True),
    ],
)
def test_other_tools_ignore_files_may_name_mere_bulk(tmp_path, files, name, secret):
    assert Workspace(tmp_path, files).protection(name).secret is secret


def test_hull_can_ask(tmp_path):
    work = Workspace(tmp_path, {"hull.json": hull(read={"*.db": "deny", "a.db": "ask"})})
    assert [str(work.protection(name).verdict) for name in ("a.db", "b.db")] == ["ask", "deny"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rules.txt", "# mine\na\n"),
        ("rules", "a"),
        ("rules.toml", 'protect = ["a"]'),
        ("rules.conf", 'protect = ["a"]'),
        ("allow.toml", 'version = "2.0"\n[read.deny]\npaths = ["path:**/a"]'),
        ("list.json", '["a"]'),
        ("lists.json", '{"deny": ["a"]}'),
        ("settings.json", denies("Read(a)")),
        ("other.json", hull(read={"a": "deny"})),
        (".rooignore", "a"),
        (".gitignore", "a"),
    ],
)
def test_config_takes_any_format(tmp_path, name, text):
    work = Workspace(tmp_path, {f"~/{name}": text})
    assert work.protected("a b", config=str(work.home / name)) == "a"
