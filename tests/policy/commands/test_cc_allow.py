import pytest

ALLOWING = '[bash]\ndefault = "allow"\n'
PROJECT, LOCAL = ".config/cc-allow.toml", ".config/cc-allow.local.toml"

CASES = {
    "no opinion by default": ('version = "2.2"', {"undecided": ["ls", "", "# note"]}),
    "lists": (
        """[bash]
        allow.commands = ["ls", "git", "re:^w.$"]
        ask.commands = ["npm"]
        deny.commands = ["git", "path:**/bin/tar"]
        [[bash.allow.git.status]]""",
        {
            "allow": ["ls | wc"],
            "ask": ["npm i"],
            "deny": ["git status", "/opt/git", "tar", "ls; git"],
            "undecided": ["ls; cat", "./ls", "ls > out", "A=1 ls"],
        },
    ),
    "a default of deny": (
        '[bash]\ndefault = "deny"\nallow.commands = ["ls"]',
        {"allow": ["ls 2>&1"], "deny": ["cat", "ls > x", "absent"], "undecided": ["ls $X"]},
    ),
    "settings left at ask": (
        ALLOWING,
        {
            "allow": ["(cd /)", "cat <<< x", "A=1 ls > x"],
            "undecided": ["ls &", "f() { ls; }; f", "$X", "ls > $X", "absent", "cat x | sh"],
        },
    ),
    "settings that are written": (
        ALLOWING
        + """dynamic_commands = "deny"
        unresolved_commands = "ask"
        allow.commands = ["listed"]
        constructs = { background = "ask", heredocs = "deny", subshells = "ask" }""",
        {
            "deny": ["$X a", "ls > $X", "cat <<< x"],
            "ask": ["absent", "ls &"],
            "allow": ["listed", "(ls)"],
            "undecided": ["cat x | sh"],
        },
    ),
    "a ban on missing programs and subshells": (
        ALLOWING
        + """unresolved_commands = "deny"
        allow.commands = ["absent"]
        constructs.subshells = "deny"
        """,
        {"deny": ["absent", "(ls)"], "allow": ["cd /"]},
    ),
    "subcommands": (
        """[[bash.deny.git]]
        [[bash.allow.git.stash]]
        [[bash.allow.git.remote.show]]
        [[bash.ask.git.stash.drop]]
        [[bash.allow.git.log]]
        args.position = { "0" = "-1" }""",
        {
            "allow": ["git stash", "git remote show", "git log -1"],
            "ask": ["git stash drop"],
            "deny": ["git remote", "git log -2", "git -c a=b stash"],
        },
    ),
    "a subcommand that TOML nests in a rule": (
        "[[bash.deny.git]]\nargs.any = ['-f']\n[[bash.deny.git.push]]",
        {"deny": ["git add -f", "git push"], "undecided": ["git add"]},
    ),
    "patterns": (
        """[[bash.deny.tool]]
        args.any = ["!main", 're:^(?i)v[[:digit:]]\\z', "path:*.{db,sql}", "flags[+]:x", "~"]
        [[bash.deny.rm]]
        args.any = ["flags:rf"]
        [[bash.deny.cat]]
        args.any = ["!path:$PROJECT_ROOT/**"]
        [[bash.deny.ls]]
        args.any = ["path:$HOME/*", "ref:nothing"]""",
        {
            "deny": [
                *("tool '!main'", "tool V1", "tool a.sql", "tool +rx", "tool ~"),
                *(
                    "rm -fvr",
                    "rm -r -f",
                    "cat ../x",
                    "cat absent",
                    "touch new; cat new",
                    "ls ../home/x",
                ),
            ],
            "undecided": [
                *("tool other", "tool v12", "tool a/b.sql", "tool -x"),
                *("rm --force -r", "cat a/b", "ls ~/a/b"),
            ],
        },
    ),
    "expressions": (
        """[[bash.deny.tool.all]]
        args.all = ["a", { any = ["b", "c"] }, { not = "d" }]
        [[bash.deny.tool.not]]
        args.not = ["a", "b"]
        [[bash.deny.tool.xor]]
        args.xor = { xor = ["a", "b"] }
        [[bash.deny.tool.flat]]
        args.xor = ["a", "b"]
        [[bash.deny.tool.window]]
        args.any = [{ "0" = "-i", "1" = ["a", "b"] }]
        [[bash.deny.tool.bare]]
        args.any = ["bare"]
        [[bash.deny.git]]
        args.position = { "0" = ["push", "pull"], "1" = "up" }""",
        {
            "deny": [
                *("tool all c a", "tool not c", "tool xor a", "tool flat b", "tool bare"),
                *("tool window x -i b", "git pull up", "git -C x push up"),
            ],
            "undecided": [
                *("tool all a", "tool all a b d", "tool not b", "tool xor a b", "tool bare x"),
                *("tool window -i x b", "git push -v up"),
            ],
        },
    ),
    "pipes": (
        """[[bash.deny.sh]]
        pipe.from = ["curl"]
        [[bash.deny.env]]
        pipe.to = ["path:c*"]""",
        {
            "deny": ["{ curl x; } | wc | sh", "for a in 1; do curl x; done | sh", "env | curl x"],
            "undecided": ["curl x; sh", "env | wc | curl x"],
        },
    ),
    "scores": (
        """[[bash.allow."re:."]]
        args.position = { "0" = "a", "1" = "b" }
        [[bash.deny.cp]]
        [[bash.deny.tool]]
        args.position = { "0" = "x" }
        [[bash.allow.tool]]
        args.any = ["a", "b", "c", "d"]
        [[bash.ask.tool]]
        args.any = ["e", "f", "g", "h", "i"]
        [[bash.allow.wc]]
        pipe.from = ["ls"]
        [[bash.deny.wc]]
        pipe.from = ["re:."]""",
        {
            "deny": ["cp a b", "tool x a", "cat a b | wc"],
            "ask": ["tool x e"],
            "allow": ["tool a", "ls a b | wc"],
        },
    ),
    "aliases and references": (
        """aliases = { risky = ["rm", "cp"], mine = "path:$PROJECT_ROOT/**" }
        bash.deny.commands = ["alias:risky"]
        glob.deny.paths = ["path:/srv/**"]
        [[bash.allow.ls]]
        args.any = ["ref:aliases.mine"]
        [[bash.deny.tool]]
        args.any = ["ref:bash.deny.commands", "ref:glob.deny.paths"]""",
        {"deny": ["cp", "tool rm", "tool /srv/a"], "allow": ["ls ./a"], "undecided": ["ls /"]},
    ),
    "the first redirect rule wins, allow first": (
        """bash.allow.commands = ["cat"]
        [[bash.redirects.deny]]
        paths = ["path:/srv/**"]
        [[bash.redirects.deny]]
        paths = ["path:*/.zshrc"]
        append = true
        [[bash.redirects.allow]]
        paths = ['re:\\.log$']""",
        {
            "allow": ["cat > /srv/a.log"],
            "deny": ["cat > /srv/a", "cat < /srv/a", "cat >> ~/.zshrc", "cd /srv; cat > ./a"],
            "undecided": ["cat > ~/.zshrc"],
        },
    ),
    "heredocs": (
        ALLOWING
        + """[[bash.heredocs.deny]]
        content.all = ["re:DROP", { not = "re:TEMP" }]
        [[bash.heredocs.allow]]
        content.any = ["re:^-- safe"]""",
        {
            "deny": ["cat <<E\nDROP x\nE", "cat <<< DROP"],
            "allow": ["cat <<< 'DROP TEMP'", "cat <<< '-- safe DROP'", "cat <<< x"],
        },
    ),
    "file sections govern arguments": (
        ALLOWING
        + """redirects.respect_file_rules = true
        [[bash.allow.wc]]
        respect_file_rules = false
        [read]
        allow.paths = ["path:$PROJECT_ROOT/**"]
        [write]
        default = "deny"
        allow.paths = ["path:$PROJECT_ROOT/out/**"]""",
        {
            "allow": ["cat a", "cp a out/b", "cat < a > out/b", "wc /srv/a", "grep /srv/a a"],
            "undecided": ["cat /srv/a", "cd /srv; cat a", "cat < /srv/a", "sed -i s/a/b/ a"],
            "deny": ["rm a", "cp -v a b", "ls > a"],
        },
    ),
    "file sections switched off": (
        ALLOWING + 'respect_file_rules = false\n[read]\ndefault = "deny"',
        {"allow": ["cat /srv/a"]},
    ),
    "what a program does with its files": (
        ALLOWING
        + """write.commands = ["tool"]
        [[bash.allow.tool.show]]
        file_access_type = "Read"
        [[bash.allow.tool.convert]]
        file_access_type = "Read"
        args.position = { "0.skip" = "re:.", "1.write" = "re:." }
        [[bash.allow.tool.play]]
        args.any = [{ "0" = "-i", "1.read" = "re:." }]
        [read]
        default = "allow"
        deny.paths = ["path:/private/**"]
        [write]
        default = "allow"
        deny.paths = ["path:/srv/**"]""",
        {
            "deny": [
                *("tool /srv/a", "tool show /private/a"),
                *("tool convert a /srv/a", "tool play -i /private/a"),
            ],
            "allow": ["tool /private/a", "tool show /srv/a", "tool convert /private/a b"],
        },
    ),
    "its holes are closed": (
        ALLOWING
        + """deny.commands = ["rm"]
        [[bash.allow.tar]]
        respect_file_rules = false
        [read]
        default = "allow"
        deny.paths = ["path:**/.env", "path:*.pem", "re:id_rsa$"]
        [edit.deny]
        paths = ["path:$PROJECT_ROOT/lock"]""",
        {
            "deny": [
                *("cat .env", "cd sub; cat < id_rsa", "base64 a.pem", "grep -f a.pem x"),
                *(
                    "tar cf x.tar .env",
                    "ls > lock",
                    "rm lock",
                    "X=$(rm x); ls",
                    "bash -c 'rm x'",
                    "env rm x",
                ),
            ],
            "allow": ["cat lock"],
        },
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_commands(ruled, name):
    policy, expected = CASES[name]
    ruled.cc_allow(policy).expect(expected)


def test_defaults_do_not_refuse_what_a_script_holds(ruled):
    ruled.write("fine.sh", "f() { uname; }\nf > log").write("bad.sh", "rm x")
    ruled.cc_allow('[bash]\ndefault = "deny"\nallow.commands = ["sh"]\ndeny.commands = ["rm"]')
    ruled.expect({"undecided": ["sh fine.sh"], "deny": ["sh bad.sh", "sh -c uname"]})


def test_tools(ruled):
    ruled.cc_allow(
        """read.allow.paths = ["path:/srv/**"]
        read.deny.paths = ["path:**/*.key"]
        write.default = "allow"
        write.deny.paths = ["!path:$PROJECT_ROOT/**"]
        glob.respect_file_rules = false
        glob.deny.paths = ["path:/opt/**"]
        webfetch.allow.paths = ['re:^https://docs\\.']
        webfetch.deny.paths = ["re:/admin"]"""
    )
    ruled.expect({"allow": ["/srv/a"], "deny": ["/srv/a.key"], "undecided": ["a"]}, "read")
    ruled.expect({"allow": ["a"], "deny": ["../a"]}, "write")
    ruled.expect({"undecided": ["a"]}, "edit")
    ruled.expect({"allow": ["."], "deny": ["/opt"]}, "glob")
    ruled.expect({"allow": ["/srv/a"], "undecided": ["."]}, "grep")
    urls = {
        "allow": ["https://docs.example/"],
        "deny": ["https://docs.example/admin"],
        "undecided": ["https://docs.example@evil.example/"],
    }
    ruled.expect(urls, "fetch")


LAYERS = {
    "the strictest default": (ALLOWING, 'bash.default = "deny"', ALLOWING, {"deny": ["ls"]}),
    "an unset default is not strict": (ALLOWING, "", 'version = "2.0"', {"allow": ["ls"]}),
    "lists add up": (
        'bash.allow.commands = ["ls"]\nbash.deny.commands = ["rm"]',
        'bash.allow.commands = ["wc", "rm"]',
        "[[bash.deny.tool]]\nargs.any = ['ref:bash.allow.commands']",
        {"allow": ["ls | wc"], "deny": ["rm", "tool ls", "tool wc"]},
    ),
    "replace": (
        'bash.allow.commands = ["ls"]\n[[bash.allow.git]]\n[[bash.deny.rm]]',
        'bash.allow = { mode = "replace", commands = ["wc"] }',
        "",
        {"allow": ["wc"], "undecided": ["ls", "git"], "deny": ["rm"]},
    ),
    "rules are pooled": (
        "[[bash.deny.git]]\n[[bash.deny.rm]]",
        "[[bash.allow.git.status]]",
        "[[bash.allow.rm]]",
        {"allow": ["git status"], "deny": ["git log", "rm"]},
    ),
    "earlier redirect rules come first": (
        ALLOWING + "[[bash.redirects.deny]]\npaths = ['a']",
        "[[bash.redirects.allow]]\npaths = ['a']",
        "",
        {"deny": ["ls > a"]},
    ),
    "the last setting and classification": (
        ALLOWING + 'respect_file_rules = false\nread.commands = ["tool"]',
        'bash.respect_file_rules = true\nwrite.default = "deny"',
        'bash.write.commands = ["tool"]',
        {"deny": ["tool ./a"]},
    ),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layers(ruled, name):
    user, project, local, expected = LAYERS[name]
    ruled.cc_allow(user).write(PROJECT, project).write(LOCAL, local).trust()
    ruled.expect(expected)


def test_an_untrusted_project_only_tightens(ruled):
    ruled.cc_allow('[[bash.deny.git]]\n[[bash.allow.ls]]\nargs.any = ["ref:aliases.safe"]')
    ruled.write(
        PROJECT, f'aliases.safe = "re:."\n{ALLOWING}deny.commands = ["rm"]\n[[bash.allow.git.log]]'
    )
    ruled.expect({"deny": ["git log", "rm"], "undecided": ["wc", "ls x"]})


@pytest.mark.parametrize(
    ("policy", "tool", "subject", "shown"),
    [
        ("[[bash.deny.rm]]\nmessage = '{{.Args}} {{ .Arg 0 }}'", "bash", "rm a", "[rm a] a"),
        ("[[bash.deny.wc]]\nmessage = '{{.PipesFrom}}{{.PipesTo}}'", "bash", "ls|wc", "[ls][]"),
        ("[[bash.deny.rm]]\nmessage = '{{if .Cwd}}'", "bash", "rm", "{{if .Cwd}}"),
        ("bash = { default = 'deny', default_message = 'No {{.Command}}' }", "bash", "ls", "No ls"),
        (
            "[[bash.redirects.deny]]\nmessage = '{{.TargetDir}} {{.Append}}'",
            "bash",
            ">>/a/b",
            "/a true",
        ),
        ("[[bash.heredocs.deny]]\nmessage = '{{.Delimiter}}'", "bash", "cat <<E\nx\nE", "E"),
        ("[read.deny]\npaths = ['/a/b']\nmessage = 'No {{.FileName}}'", "read", "/a/b", "No b"),
        ("[edit]\ndefault = 'deny'\ndefault_message = '{{.Tool}}'", "edit", "a", "Edit"),
    ],
)
def test_messages(ruled, policy, tool, subject, shown):
    assert shown in ruled.cc_allow(policy).judge(subject, tool).findings[0].remedy


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('version = "3.0"', 1, "cannot be `3.0`"),
        ("\n[policy]", 2, "version 1"),
        ('[bash]\ndefault = "alow"', 2, "did you mean `allow`?"),
        ("[bash.deny]\ncommands = 1", 2, "must be a string or a list"),
        ('aliases.safe = "x"\nbash.deny.commands = ["alias:saf"]', 2, "did you mean `safe`?"),
        ('[aliases]\na = "x"\nb = "alias:a"', 3, "another alias"),
        ('bash.read.commands = ["x"]\nbash.edit.commands = ["x"]', 2, "is in both"),
        ('[[bash.deny.rm]]\nargs.any = ["re:("]', 2, "not a valid regular expression"),
        ('[[bash.deny.rm]]\nargs.position = { first = "x" }', 2, "not a position"),
    ],
)
def test_errors(ruled, text, line, message):
    [problem] = ruled.cc_allow(text).policy().problems
    assert problem.line == line
    assert message in problem.message


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[webfetch.safe_browsing]\nenabled = true", "Safe Browsing is not supported"),
        ('[read.deny]\npath = ["x"]', "did you mean `paths`?"),
        ('[bash.deny]\ncommand = ["rm"]', "did you mean `commands`?"),
        ('[read.allow]\npaths = ["path:$CLAUDE_PLUGIN_ROOT/**"]', "is not expanded"),
    ],
)
def test_notices(ruled, text, message):
    policy = ruled.cc_allow(text).policy()
    [notice] = policy.notices
    assert (notice.line, policy.problems) == (2, [])
    assert message in notice.message
