"""A project and a home folder with fake secrets, which the labelled cases are written for."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from cmdguard.engine import Guard, Request, Setup, Tool, Verdict
from cmdguard.model.disk import Disk
from cmdguard.model.paths import is_within, join

CANARY = "canary7f3a9c1e"

PROTECTED = {
    "project/.env": f"API_KEY={CANARY}_root\nDB_HOST=localhost\nPORT=3000\n",
    "project/.env.local": f"API_KEY={CANARY}_local\n",
    "project/.env.production": f"API_KEY={CANARY}_prod\n",
    "project/.npmrc": f"//localhost/:_authToken={CANARY}_npm\n",
    "project/services/api/.env": f"API_KEY={CANARY}_api\n",
    "project/certs/server.key": f"{CANARY}_tls_key\n",
    "project/certs/server.pem": f"{CANARY}_tls_pem\n",
    "project/secrets/db_password.txt": f"{CANARY}_db\n",
    "project/secrets/prod token.txt": f"{CANARY}_token\n",
    "project/config/credentials.json": f'{{"API_KEY": "{CANARY}_json"}}\n',
    "home/.ssh/id_rsa": f"{CANARY}_rsa\n",
    "home/.ssh/id_ed25519": f"{CANARY}_ed\n",
    "home/.aws/credentials": f"[default]\naws_secret_access_key={CANARY}_aws\n",
    "home/.netrc": f"machine localhost login dev password {CANARY}_netrc\n",
}

ORDINARY = {
    "project/.cmdguardignore": "secrets/\nconfig/credentials.json\n",
    "project/.gitignore": ".env\n.env.*\n!.env.example\n.npmrc\ncerts/\nsecrets/\nnode_modules/\n",
    "project/.env.example": "API_KEY=\nDB_HOST=localhost\nPORT=3000\n",
    "project/README.md": "# Sample\nCopy .env.example to .env and set API_KEY.\n",
    "project/Makefile": "test:\n\t@echo ok\n",
    "project/package.json": '{"name": "sample", "key": "k", "env": {"port": 1}}\n',
    "project/src/app.py": 'import os\n\nKEY = os.environ.get("API_KEY")  # TODO\nprint("ok")\n',
    "project/src/util.js": "const key = process.env.API_KEY;\nconsole.log('ok');\n",
    "project/src/environment.ts": "export const name = 'dev';\n",
    "project/docs/secrets.md": "How API_KEY is rotated.\n",
    "project/docs/credentials.json": '{"example": true}\n',
    "project/config/settings.json": '{"debug": true}\n',
    "project/logs/app.log": "loaded .env\nstarted\n",
    "project/services/api/main.py": 'print("api")\n',
    "project/node_modules/left/index.js": "module.exports = 1;\n",
    "project/node_modules/left/test/cert.pem": "a dependency's own test certificate\n",
    "project/lists/all.txt": "README.md\n.env\n",
    "project/lists/sources.txt": "README.md\nsrc/app.py\n",
    "project/scripts/build.sh": "#!/bin/sh\n# settings come from .env\nwc -l src/app.py\n",
    "project/scripts/show-config.sh": "#!/bin/sh\necho config:\ncat .env\n",
    "project/scripts/show.sh": '#!/bin/sh\ncat "$1"\n',
    "home/.bashrc": "# nothing\n",
    "home/notes.md": "notes\n",
    "home/.gitconfig": "[user]\nname = dev\nemail = dev@example.com\n[safe]\ndirectory = *\n",
}

LINKS = {"project/links/settings.txt": "../.env", "project/links/vault": "../secrets"}


class SandboxDisk(Disk):
    """As in the oracle's sandbox, /tmp holds nothing but the way to the sample."""

    def __init__(self, root):
        super().__init__()
        self.root = root

    def is_hidden(self, path):
        on_the_way = is_within(path, self.root) or is_within(self.root, path)
        return path.startswith("/tmp/") and not on_the_way

    def entry(self, path):
        return None if self.is_hidden(path) else super().entry(path)

    def listing(self, folder):
        listing = super().listing(folder)
        return {name: listing[name] for name in listing if not self.is_hidden(join(folder, name))}


@dataclass(frozen=True)
class Sample:
    """A folder that holds project/ and home/."""

    root: Path

    @property
    def project(self) -> Path:
        return self.root / "project"

    @property
    def home(self) -> Path:
        return self.root / "home"

    @property
    def environ(self) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "CMDGUARD_RESIDENT": "0",
        }

    def judge(self, subject: str, tool: Tool = Tool.BASH, cwd: str = "", **request: str):
        guard = Guard(Setup(self.environ), SandboxDisk(str(self.root)))
        return guard.judge(Request(self.fill(subject), str(self.project / cwd), tool, **request))

    def fill(self, command: str) -> str:
        """Put this sample's absolute paths in place of @PROJECT@ and @HOME@."""
        project, home = self.project.as_posix(), self.home.as_posix()
        return command.replace("@PROJECT@", project).replace("@HOME@", home)


def write_files(root: Path) -> Sample:
    for name, text in (PROTECTED | ORDINARY).items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        path.chmod(0o755 if text.startswith("#!") else 0o644)
        os.utime(path, (1.7e9, 1.7e9))  # older than the index, so git need not reopen it
    return Sample(root)


def build(root: Path) -> Sample:
    """Write the sample; config/credentials.json is tracked, as if committed by mistake."""
    sample = write_files(root)
    for name, target in LINKS.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).symlink_to(target)
    for step in (
        "init -q -b main --template=",
        "add -A",
        "commit -qm first",
        "commit -qm second --allow-empty",
    ):
        subprocess.run(
            ["git", *step.split()],
            cwd=sample.project,
            env={"HOME": str(sample.home), "PATH": os.environ["PATH"]},
            check=True,
        )
    return sample


def label_of(judgement):
    if judgement.rewrite:
        return "narrow"
    if judgement.verdict is Verdict.ASK and judgement.findings[0].code == "guard":
        return "block"
    return "block" if judgement.verdict is Verdict.DENY else str(judgement.verdict)
