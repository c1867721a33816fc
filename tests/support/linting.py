"""Runs `cmdguard lint` in process, and writes the rows of agents' logs."""

import json
from pathlib import Path

import pytest

from cmdguard.cli.main import main

LOGS = Path(__file__).parents[1] / "fixtures/logs"
ELSEWHERE = "/home/someone/shop"
NOON = "2026-01-01T12:00:00Z"


class Report:
    def __init__(self, status, output):
        self.status = status
        self.rows = [json.loads(line) for line in output.splitlines()]

    def of(self, kind, *keys):
        rows = [row for row in self.rows if row["type"] == kind]
        return [tuple(row[key] for key in keys) if keys[1:] else row[keys[0]] for row in rows]

    def findings(self):
        """Each one's line, file name and outcome."""
        found = self.of("finding", "line", "path", "outcome")
        return [(line, path and Path(path).name, outcome) for line, path, outcome in found]

    def total(self, key):
        return self.rows[-1][key]


@pytest.fixture
def lint(machine, capsys):
    def run(*arguments):
        status = main(["lint", "--format=json", *map(str, arguments)])
        return Report(status, capsys.readouterr().out)

    return run


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def claude_row(kind, cwd=ELSEWHERE, time=NOON, **fields):
    return {"type": kind, "cwd": str(cwd), "timestamp": time, "sessionId": "s", **fields}


def use(id, tool, arguments, **where):
    block = {"type": "tool_use", "id": id, "name": tool, "input": arguments}
    return claude_row("assistant", message={"content": [block]}, **where)


def result(id, text="", is_error=False, **fields):
    block = {"type": "tool_result", "tool_use_id": id, "content": text, "is_error": is_error}
    return claude_row("user", message={"content": [block]}, **fields)


def transcript(*commands, **where):
    """Each command ran."""
    calls = [(f"id{at}", {"command": command}) for at, command in enumerate(commands)]
    pairs = [(use(id, "Bash", arguments, **where), result(id, **where)) for id, arguments in calls]
    return jsonl(*(row for pair in pairs for row in pair))
