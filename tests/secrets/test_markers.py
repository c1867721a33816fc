import pytest

from cmdguard.engine import Tool, Verdict
from cmdguard.secrets.marker import marker
from tests.support.sample import build

MARKER = marker("API_KEY", ".env")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    sample = build(tmp_path_factory.mktemp("sample").resolve())
    (sample.project / "notes.md").write_text(f"It printed {MARKER}.\n")
    return sample


@pytest.mark.parametrize("tool", [Tool.WRITE, Tool.EDIT])
@pytest.mark.parametrize(("name", "codes"), [("src/app.py", ["marker"]), ("notes.md", [])])
def test_a_file_tool_may_keep_a_marker_but_not_add_one(sample, tool, name, codes):
    judgement = sample.judge(f"@PROJECT@/{name}", tool, content=f'KEY = "{MARKER}"')
    assert [finding.code for finding in judgement.findings] == codes


@pytest.mark.parametrize(
    "command",
    [
        "echo 'KEY=%s' >> src/app.py",
        "key='%s'; printf %%s \"$key\" | tee new.txt",
        "cat > src/app.py <<'EOF'\nKEY = '%s'\nEOF",
        "sed -i 's/KEY/%s/' src/app.py",
        """jq '.key = "%s"' package.json > new.json""",
        """python3 -c 'open("new.txt", "w").write("%s")'""",
        "python3 - <<'EOF'\nopen('src/app.py', 'a').write('%s')\nEOF",
    ],
)
def test_a_command_may_not_write_one(sample, command):
    judgement = sample.judge(command % MARKER)
    assert (judgement.verdict, judgement.findings[0].code) == (Verdict.DENY, "marker")


@pytest.mark.parametrize(
    "command",
    [
        "echo '%s' 2>/dev/null",
        "echo '%s'; echo done > new.txt",
        "npm test > test.log; grep -cF '%s' test.log",
        "sed -i 's/%s/a key/' notes.md",
        "git commit -m 'Explain %s'",
    ],
)
def test_a_command_may_mention_one(sample, command):
    assert sample.judge(command % MARKER).verdict is Verdict.PASS


def test_a_marker_given_to_replace_goes_into_no_other_file(sample):
    command = f"cmdguard replace .env 'A={marker('A', '.env')}' ''; sed -i /A/d README.md"
    assert "marker" not in [each.code for each in sample.judge(command).findings]
