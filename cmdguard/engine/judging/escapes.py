"""Findings about secrets that leave unread: printed by a program, uploaded or served."""

import re
from collections.abc import Iterator

from cmdguard.engine.case import Case
from cmdguard.engine.judging.allowances import in_one_repository
from cmdguard.engine.judging.reach import actor_of, protected_under
from cmdguard.engine.narrowing.rewrite import edited
from cmdguard.model.access import WHOLE_TREE, Access, Kind
from cmdguard.model.checkouts import is_tracked
from cmdguard.model.findings import Finding, Tool, Verdict
from cmdguard.model.paths import join, name_of
from cmdguard.model.shipped import shipped_table
from cmdguard.model.trace import Escape, Invocation, Printer, Served
from cmdguard.model.values import UNKNOWN, is_known, printable
from cmdguard.policy.commands.book import Book
from cmdguard.policy.commands.invocations import CommandCall, Programs
from cmdguard.policy.commands.matching import Views
from cmdguard.policy.policy import Protection
from cmdguard.programs.fields import selects_no_secret

_SAFE_USES = (
    'You can give it to a program without seeing it: `{} program`, `program "$(...)"` or'
    " `... | program`. You can also save it in a new protected file, such as `.env.NAME` or"
    " `NAME.key`. If it is JSON, `| jq keys` lists only the names in it, and"
    " `| jq .FIELD` shows a harmless one."
)
_SEND_LESS = "The environment may hold secrets. Name the variables that you need to send."


def findings(case: Case) -> Iterator[Finding]:
    first: dict[str, Escape] = {}
    for escape in case.trace.escapes:
        case.files.budget.check()
        if not _is_kept_safely(escape, case):
            first.setdefault(" ".join(escape.printer.argv) if escape.printer else "", escape)
    for escape in first.values():
        if not escape.printer:
            summary = f"`{printable(name_of(escape.by))}` would upload the environment"
            yield Finding(Verdict.DENY, "upload", summary, escape.by.span, remedy=_SEND_LESS)
        elif not _is_let_through(escape.printer, case):
            yield _about_printed(escape, escape.printer, case)
    yield from _about_servers(case)


def _is_kept_safely(escape: Escape, case: Case) -> bool:
    """From an ordinary file, a later call could read it, and masking would not know it.

    Where the project's own scripts put it is their affair, as it is for any other program.
    """
    files, script = case.trace.files, escape.by.span.source.file
    if not escape.printer or escape.path in ("", UNKNOWN):
        return False
    if (found := case.policy.listing(files.resolve(escape.path))) and found.secret:
        return True
    places = [files.resolve(script, cwd) for cwd in (escape.printer.cwd, case.request.cwd)]
    return bool(script) and any(not files.made(each) and is_tracked(files, each) for each in places)


def _about_printed(escape: Escape, printer: Printer, case: Case) -> Finding:
    form, by = printable(printer.form), escape.by
    actor, secret = form, "a secret"
    if by.span is not printer.argv[0].span:
        actor, secret = printable(name_of(by)), f"a secret from `{form}`"
    if escape.path == UNKNOWN:
        deed = f"upload {secret}"
    elif escape.path:
        deed = f"write {secret} to {case.quoted(escape.path)}, which is not protected"
    else:
        deed = f"print {secret}"
    summary = f"`{actor}` would {deed}"
    is_powershell = case.request.tool is Tool.POWERSHELL
    remedy = _SAFE_USES.format("$env:NAME = ...;" if is_powershell else "NAME=$(...)")
    if getter := _getting_one(printer, case):
        remedy += f"\nTo see that setting alone, use: {getter}"
    elif file := shipped_table("fields")["kept_in"].get(printer.form):
        remedy += f"\nTo see the list with its secrets hidden, run `cmdguard show {file}`."
    elif is_known(printer.form):
        rule = f'`pass = "{form}"` under `[[command]]`'
        remedy += f"\nIf you must see it, ask the user to add {rule} in cmdguard.toml"
        remedy += " and to run `cmdguard trust`."
    return Finding(Verdict.DENY, "secret", summary, by.span, remedy=remedy)


def _getting_one(printer: Printer, case: Case) -> str:
    """For `heroku config | grep NODE_ENV`, whose pattern could also match a secret's line."""
    getter = shipped_table("fields")["getters"].get(printer.form)
    searches = [each.argv for each in case.trace.invocations if each.name in ("grep", "rg")]
    names = [word.strip("^:=") for argv in searches[:1] for word in argv[1:] if word[:1] != "-"]
    if not getter or len(names) != 1 or not re.fullmatch(r"[A-Z][A-Z\d_]*", names[0]):
        return ""
    options = [word.span.text for word in printer.argv[1:] if word not in printer.form.split()]
    command = " ".join([printer.argv[0].span.text, getter, names[0], *options])
    return command if selects_no_secret(names[0]) and command.isprintable() else ""


def _is_let_through(printer: Printer, case: Case) -> bool:
    """By a trusted `pass` rule that spells out the form, wherever the call has its options."""
    policy = case.policy
    files = [file for file in policy.commands if file.trusted and file.format == "cmdguard"]
    form = [printer.argv[0].derive(word) for word in printer.form.split()]
    argv = [*form, *[word for word in printer.argv[1:] if word not in form]]
    programs = Programs(Views(case.files, case.trace.files), [], policy.catalog)
    call = CommandCall(Invocation(argv, printer.cwd), programs)
    decision = Book(files, policy.root, policy.home).decide("command", call, Verdict.PASS)
    if decision is None or decision.verdict is not Verdict.PASS or not decision.certain:
        return False
    return bool(decision.entry.rule.program) and decision.entry.rule.words >= len(form) - 1


def _about_servers(case: Case) -> Iterator[Finding]:
    exposing = [(each, hit) for each in case.trace.served if (hit := _first_secret(each, case))]
    command = edited(case.request.subject, [each.to_loopback for each, _ in exposing])
    for (access, edit), (path, protection) in exposing:
        summary = f"{actor_of(access)} would let other machines download {case.quoted(path)}"
        if command and command.isprintable():
            remedy = f"To serve only this machine, use: {command}"
        else:
            remedy = f"To serve only this machine, give it `{printable(edit.text.strip())}`."
        yield Finding(
            protection.verdict, "serve", summary, access.span, protection.rule, remedy, path
        )


def _first_secret(served: Served, case: Case) -> tuple[str, Protection] | None:
    def secret(path: str) -> Protection | None:
        found = case.policy.protection(path)
        return found if found and found.secret else None

    access, files = served.access, case.trace.files
    root = files.resolve(access.path, access.cwd)
    return next(protected_under(root, access.tree or WHOLE_TREE, files, secret), None)


def without_handovers(case: Case) -> list[Access]:
    """The accesses, in which giving one of the project's files to a store is a mere use."""
    inside = join(case.policy.root, "_")
    own = {
        id(each)
        for each in case.trace.handed_over
        if in_one_repository(case.files.resolve(each.path, each.cwd, follow=False), inside, case)
    }
    return [
        each._replace(kind=Kind.USE) if id(each) in own else each for each in case.trace.accesses
    ]
