"""Commands that print names, which matter when they flow on to another command."""

from __future__ import annotations

import os

from cmdguard.model.access import Kind
from cmdguard.model.values import UNKNOWN, UNKNOWN_OUTPUT, Stream
from cmdguard.programs.git.objects import files_of, path_in
from cmdguard.programs.git.repository import Selection
from cmdguard.programs.git.settings import subcommand

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from cmdguard.programs.effects import Effect
    from cmdguard.programs.git.repository import Repository


@subcommand
def rev_parse(repository: Repository) -> Iterator[Effect]:
    if not repository.call.captured:
        return
    here = "" if repository.scope == "." else repository.scope + "/"
    places = {
        "--show-toplevel": repository.top,
        "--show-prefix": here,
        "--show-cdup": "../" * here.count("/"),
    }
    lines = [places[name] for name, _ in repository.parsed.options if name in places]
    for name in repository.parsed.operands:  # a file's hash can be handed to `git cat-file`
        found = repository.listed(("rev-parse",), [name]) if path_in(repository, name) else []
        lines.append(found[0].partition("\n")[0] if found else UNKNOWN)
    yield Stream.of_lines(lines or [UNKNOWN])


@subcommand
def ls_files(repository: Repository) -> Iterator[Effect]:
    parsed = repository.parsed
    if not repository.call.captured:
        return
    specs = repository.pathspecs(parsed.operands, here=True)
    chosen = ("--cached", "--others", "--ignored", "--exclude-standard", "--modified", "--deleted")
    query = ["ls-files", "-z", *[name for name in (*chosen, "--directory") if parsed.has(name)]]
    tree = repository.selection(repository.ask(*query), specs)
    yield _names(repository, tree, f"{UNKNOWN}\t" * parsed.has("decorates"))


@subcommand
def ls_tree(repository: Repository) -> Iterator[Effect]:
    parsed = repository.parsed
    if not repository.call.captured:
        return
    specs = repository.pathspecs(parsed.operands[1:], here=not parsed.has("--full-tree"))
    files = list(filter(specs.select, files_of(repository, parsed.operands[:1])))
    if not parsed.has("-r") and not specs.given:
        depth = 1 if repository.scope == "." else repository.scope.count("/") + 2
        files = ["/".join(file.split("/")[:depth]) for file in files]
    prefix = "" if parsed.has("--name-only") else f"{UNKNOWN} {UNKNOWN} {UNKNOWN}\t"
    yield _names(repository, Selection(files, lambda _: True), prefix)


def _names(repository: Repository, tree: Selection, prefix: str) -> Stream:
    from cmdguard.programs.find.survey import Survey

    parsed, survey = repository.parsed, Survey(repository.call)
    start = repository.top if parsed.has("--full-name", "--full-tree") else repository.cwd
    files = survey.sample(survey.reached(repository.top, tree))
    lines = [prefix + os.path.relpath(file, start) for file in files]
    exact = survey.exact and tree.members() is not None and not parsed.has("-x")
    return Stream.of_lines(lines, exact, "\0" if parsed.has("-z") else "\n")


@subcommand
def status(repository: Repository) -> Iterator[Effect]:
    call, parsed = repository.call, repository.parsed
    brief = parsed.has("-s", "--porcelain", "-z")
    verbosity = [name for name, _ in parsed.options].count("-v")
    if verbosity and not brief:  # its patches take no notice of pathspecs
        changed = repository.staged() + (repository.unstaged() if verbosity > 1 else [])
        yield repository.access(Kind.READ, Selection(changed, lambda _: True))
    if not brief or not call.captured:
        yield UNKNOWN_OUTPUT
        return
    specs = repository.pathspecs(parsed.operands)
    query = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        *["--ignored"] * parsed.has("--ignored"),
    ]
    states = {row[3:]: row[:3] for row in repository.ask(*query) or ()}
    files = call.files.sample(list(filter(specs.select, states)), repository.top)
    start = repository.scope if parsed.has("-s") else "."
    lines = [states[file] + os.path.relpath(file, start) for file in files]
    yield Stream.of_lines(lines, exact=False, end="\0" if parsed.has("-z") else "\n")
