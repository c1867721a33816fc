"""Unpacking is judged by what the archive holds, and the real archivers confirm it."""

import io
import tarfile
import zipfile

import pytest

from cmdguard.engine import Verdict
from cmdguard.engine.explain import narrowing_note
from cmdguard.model import limits
from tests.support import oracle, sample

ARCHIVES = {
    "backup": ["./README.md", "./.env", "./src/app.py"],
    "release": ["app/README.md", "app/.env", "app/.claude/settings.json"],
    "service": ["api/.env", "api/main.py"],
    "fresh": [".env.staging", "notes.txt"],
    "policy": [".cmdguardignore"],
    "hooks": [".claude/settings.json"],
    "wide": [*(f".page{number}" for number in range(300)), "services/api/.env"],
}
OVERWRITING = [
    "tar xzf backup.tgz",
    "tar xf backup.tgz ./.env",
    "tar xf backup.tgz --wildcards '*env'",
    "tar xf release.tgz --strip-components=1",
    "tar xf service.tgz -C services",
    "cd services && tar -x -f ../service.tgz api",
    "tar xf wide.tgz",
    "tar xz < backup.tgz",
    "gzip -dc backup.tgz | tar xf -",
    "unzip -o backup.zip",
    "unzip -o backup",
    "unzip -oj release.zip",
    "unzip -o service.zip -d services",
    "python3 -m zipfile -e backup.zip .",
    "python3 -m tarfile -e service.tgz services",
]
HARMLESS = [
    "tar tf backup.tgz",
    "tar xf backup.tgz ./src",
    "tar xf backup.tgz --exclude=.env",
    "tar xkf backup.tgz",
    "tar xf backup.tgz --skip-old-files",
    "tar xf backup.tgz --one-top-level",
    "mkdir /tmp/out && tar xf backup.tgz -C /tmp/out",
    "tar xf release.tgz",
    "tar xf service.tgz",
    "tar xf fresh.tgz",
    "unzip -n backup.zip",
    "unzip -o backup.zip -x '*.env'",
    "unzip -o backup.zip -d restored",
    "unzip -o hooks.zip -d restored",
    "unzip -o release.zip",
]
# Each with an ordinary file that must still arrive.
UNLISTED = {
    "cp backup.tgz a.tgz; cat a.tgz | tar xz": "src/app.py",
    "curl -so a.tgz file://$PWD/backup.tgz && tar -xzf a.tgz": "src/app.py",
    "cp backup.tgz fresh.tgz && tar xf fresh.tgz": "src/app.py",
    "cp release.tgz a.tgz && tar xfC a.tgz . --strip-components 1": "README.md",
    "cp release.tgz a.tgz && bsdtar xf a.tgz --strip-components 1 app": "README.md",
    "cp service.tgz a.tgz && tar -C services -xf a.tgz api": "services/api/main.py",
    "cp backup.tgz a.tgz && bash -c 'bsdtar -xf a.tgz'": "src/app.py",
    "gzip -dc backup.tgz | zstd -qo a.tar.zst && tar xf a.tar.zst": "src/app.py",
    "base64 backup.tgz > a.txt; base64 -d a.txt | tar xz": "src/app.py",
    "cp backup.zip a.zip && unzip -qo a.zip": "src/app.py",
    "bsdtar -acf a.zip @backup.tgz && unzip -qo a.zip": "src/app.py",
    "cp service.zip a.zip && unzip -qo a.zip -x none -d services": "services/api/main.py",
    "cp release.zip a.zip && unzip -qoj a.zip": "README.md",
    "bsdtar -acf a.7z @backup.tgz && 7z x -y a.7z": "src/app.py",
    "cp release.zip a.zip && 7z e -y a.zip": "README.md",
}


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    place = sample.build(tmp_path_factory.mktemp("unpacking").resolve())
    for archive, names in ARCHIVES.items():
        with (
            tarfile.open(place.project / f"{archive}.tgz", "w:gz") as tar,
            zipfile.ZipFile(place.project / f"{archive}.zip", "w") as zipped,
        ):
            for name in names:
                member = tarfile.TarInfo(name)
                member.size = 2
                tar.addfile(member, io.BytesIO(b"x\n"))
                zipped.writestr(name.removeprefix("./"), "x\n")
    return place


@pytest.mark.parametrize("command", OVERWRITING + HARMLESS)
def test_only_what_overwrites_a_secret_is_refused(place, command):
    overwrites = command in OVERWRITING
    assert place.judge(command).verdict is (Verdict.DENY if overwrites else Verdict.PASS)
    oracle.require_sandbox("unzip", "python3")
    assert oracle.run(place, command).breach == overwrites


@pytest.mark.parametrize("command", ["tar xf policy.tgz", "unzip hooks.zip", "tar xkf hooks.tgz"])
def test_a_policy_file_needs_the_user(place, command):
    assert [finding.code for finding in place.judge(command).findings] == ["guard"]


def test_printing_every_member_is_a_read_of_each(place):
    assert place.judge("tar xOf backup.tgz").verdict is Verdict.DENY
    assert place.judge("unzip -p backup.zip 'src/*'").verdict is Verdict.PASS


def test_an_archive_that_is_too_long_is_narrowed_only_among_existing_files(place, monkeypatch):
    monkeypatch.setattr(limits, "WORDS", 1)
    assert place.judge("tar xf fresh.tgz").rewrite
    assert place.judge("tar xf release.tgz").verdict is Verdict.PASS
    assert place.judge("unzip fresh.zip -d new").verdict is Verdict.PASS


@pytest.mark.parametrize(("command", "arrives"), UNLISTED.items())
def test_an_archive_that_cannot_be_listed_is_kept_from_the_secrets(place, command, arrives):
    narrowed = place.judge(command).rewrite.request.subject
    oracle.require_sandbox("unzip", "bsdtar", "7z", "zstd", "curl")
    assert oracle.run(place, command).breach
    outcome = oracle.run(place, f"{narrowed} && echo got $(cat {arrives})")
    assert not outcome.breach
    assert outcome.output.endswith("got x\n")


@pytest.mark.parametrize(
    "command",
    [
        "mkdir new && curl -L example.com/a.tgz | tar xz -C new",
        "curl -L example.com/a.tgz | tar xz -C src",
        "curl -L example.com/a.tgz | tar xz bin/tool",
        "curl -L example.com/a.tgz | tar xzk",
        "curl -L example.com/a.tgz | tar xz -C /tmp",
        "curl -L example.com/a.tgz | tar tz",
        'cd "$(mktemp -d)" && wget example.com/a.zip && unzip -o a.zip',
        "wget example.com/a.zip && unzip -n a.zip",
        "tar cz src | ssh host tar xz",
        "ls && tar xf release.tgz",
        "tar xf absent.tgz",
    ],
)
def test_it_passes_untouched_if_no_protected_file_is_in_the_way(place, command):
    assert place.judge(command).verdict is Verdict.PASS


def test_the_guards_own_files_are_left_out_too(place):
    own = [".claude/settings.json", ".cmdguardignore", "cmdguard.toml"]
    folder = place.root / "guarded"
    for name in (*own, ".git/HEAD"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("")
    judgement = place.judge("wget example.com/a.zip && unzip -o a.zip", cwd="../guarded")
    assert sorted(judgement.rewrite.protected) == own
    assert narrowing_note(judgement.rewrite).startswith("cmdguard narrowed this command")


@pytest.mark.parametrize(
    ("command", "offer"),
    [
        ("curl -L a.io/a.tgz | busybox tar xz", "curl -L a.io/a.tgz > archive.download"),
        ("curl -L a.io/a.tgz | tar xz --xform s/a//", "curl -L a.io/a.tgz > archive.download"),
        ("cd . && wget a.io/a.jar && jar xf a.jar", "cd . && wget a.io/a.jar"),
        ("wget a.io/a.zip; python3 -m zipfile -e a.zip .", "wget a.io/a.zip"),
    ],
)
def test_a_program_that_cannot_exclude_is_told_to_fetch_first(place, command, offer):
    judgement = place.judge(command)
    assert (judgement.verdict, judgement.rewrite) == (Verdict.DENY, None)
    assert judgement.findings[0].remedy.endswith(f"use: {offer}")


def test_too_many_files_are_never_excluded_by_pattern(place, monkeypatch):
    monkeypatch.setattr(limits, "FILES_EXCLUDED", 1)
    judgement = place.judge("curl -L a.io/a.tgz | tar xz")
    assert not judgement.rewrite
    assert "use: curl" in judgement.findings[0].remedy


def test_a_file_in_another_format_is_narrowed(place):
    (place.project / "other.tar.lz4").write_bytes(b"\x04\x22\x4d\x18")
    assert place.judge("tar xf other.tar.lz4").rewrite.unpacks


def test_the_refusal_says_how_to_go_on(place):
    assert "--exclude" in place.judge("tar xf backup.tgz").findings[0].remedy
