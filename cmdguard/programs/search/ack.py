"""ack, and ag, which copies its options."""

from __future__ import annotations

import re

from cmdguard.model import globs
from cmdguard.model.access import Tree
from cmdguard.model.files import join
from cmdguard.model.record import Record
from cmdguard.programs.search.exclusions import OptionNarrower, any_matches, name_glob, quoted
from cmdguard.programs.search.output import PERL, Search, compile_perl
from cmdguard.programs.search.ripgrep import type_patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from cmdguard.model.access import Exclusion
    from cmdguard.programs.effects import Call, Effect
    from cmdguard.programs.options import Parsed

_ACK_SKIPS = (".git", ".hg", ".svn", "node_modules", "__pycache__")


class AckTree(Tree, Record):
    """Both tools choose by name. ag's reading of ignore files is trusted only for plain names."""

    call: Call
    parsed: Parsed
    root: str
    skipped_files: Sequence[str]
    skipped_folders: Sequence[str]
    ignore_files: Sequence[str] = ()  # read from the root down, never above it
    follows_links: bool = False

    def enters(self, folder: str) -> bool:
        if self.parsed.has("--no-recurse") or any_matches(self.skipped_folders, folder):
            return False
        return not any_matches([line.rstrip("/") for line in self._ignored(folder)], folder)

    def takes(self, file: str) -> bool:
        if any_matches([*self.skipped_files, *self._ignored(file)], file):
            return False
        flags = [name[2:] for name, _ in self.parsed.options if name.startswith("--")]
        named = [name for name in flags if type_patterns([name])] + [*self.parsed.values("-t")]
        if (types := type_patterns(named)) and not any_matches(types, file):
            return False
        wanted = self.parsed.value("-G") or self.parsed.value("-g") or ""
        regex = compile_perl(wanted, ignore_case=True)
        return not regex or bool(regex.search(join(self.root, file)))

    def _ignored(self, path: str) -> list[str]:
        folders = [path[:at] for at, char in enumerate(path) if char == "/"]
        files, top = self.call.files, join(self.call.cwd, self.root)
        lines = [
            line.strip()
            for folder in ("", *folders)
            for name in self.ignore_files
            if files.exists(name, join(top, folder))
            for line in files.read(name, join(top, folder)).splitlines()
        ]
        spared = any_matches([line[1:] for line in lines if line.startswith("!")], path)
        return [] if spared else lines


def ag(call: Call, parsed: Parsed) -> Iterator[Effect]:
    skipped = [] if parsed.has("-u", "--hidden") else [".*"]
    ignore_files: Sequence[str] = ()
    if not parsed.has("-u", "-a"):  # these two also void `--ignore`
        skipped += parsed.values("--ignore")
        ignore_files = [".ignore"] if parsed.has("-U") else [".ignore", ".gitignore", ".hgignore"]
    if not parsed.has("-s"):
        parsed.add("--smart-case")
    tree = AckTree(call, parsed, "", skipped, skipped, ignore_files)
    return _search(tree, lambda exclusion: f"--ignore={quoted(name_glob(exclusion))}")


def ack(call: Call, parsed: Parsed) -> Iterator[Effect]:
    files = []
    for each in parsed.values("--ignore-file"):
        how, _, what = each.partition(":")
        if how == "is":
            files.append(globs.escape(what))
        elif how == "ext":
            files += [f"*.{extension}" for extension in what.split(",")]
    folders = [globs.escape(re.sub("^is:|/$", "", each)) for each in parsed.values("--ignore-dir")]
    return _search(AckTree(call, parsed, "", files, [*folders, *_ACK_SKIPS]), _ack_option)


def _ack_option(exclusion: Exclusion) -> str:
    name = exclusion.path.rpartition("/")[2]
    if exclusion.folder:
        return f"--ignore-dir={quoted(name)}"
    by_extension = exclusion.pattern and name.startswith("*.")
    return "--ignore-file=" + quoted(f"ext:{name[2:]}" if by_extension else f"is:{name}")


def _search(tree: AckTree, spell: Callable[[Exclusion], str]) -> Iterator[Effect]:
    call, parsed = tree.call, tree.parsed
    tree = tree.replace(follows_links=parsed.has("--follow"))
    search = Search(call, parsed, PERL, lists=parsed.has("-g", "--files"))
    roots = [(path, tree.replace(root=path)) for path in search.paths()]
    return search.effects(roots, OptionNarrower(call, parsed, spell))
