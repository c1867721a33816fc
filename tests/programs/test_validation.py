import pytest

from cmdguard.programs.validation import problems


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text", "a record must be a table"),
        ({"operand": "read"}, "unknown key `operand`; did you mean `operands`?"),
        ({"operands": ["read"]}, "`operands` must be a string"),
        ({"recursive": "yes"}, "`recursive` must be true or false"),
        ({"options": {"read": ["-f"]}}, "each value in `options` must be a string"),
        ({"operands": "raed..."}, "unknown role `raed`; did you mean `read`?"),
        ({"options": {"@wirte": "-o"}}, "unknown role `wirte`; did you mean `write`?"),
        ({"becomes": {"read": "zzz"}}, "unknown role `zzz`"),
        ({"syntax": "gun"}, "unknown syntax `gun`; did you mean `gnu`?"),
        ({"prints": "os:system"}, "unknown value of `prints` `os:system`"),
        ({"places": "insde"}, "unknown value of `places` `insde`; did you mean `inside`?"),
        ({"like": "rsnyc"}, "unknown program `rsnyc`; did you mean `rsync`?"),
        ({"like": "tool"}, "`like` leads in a circle"),
        ({"stops": "-x"}, "unknown option `-x`"),
        ({"flags": "--all", "when": {"--al": {}}}, "unknown option `--al`; did you mean `--all`?"),
        ({"when": {"operands": {"flags": "-x"}}}, "unknown key `flags`"),
        (
            {"handler": "web:curl"},
            "only built-in records have a `handler`; use `like` to borrow one",
        ),
    ],
)
def test_a_fault_is_named(table, message):
    assert problems({"tool": table}) == [("tool", message)]


def test_a_record_may_use_the_options_that_it_inherits():
    assert problems({"tool": {"like": "cp", "when": {"-n !-r": {"prints": "unknown"}}}}) == []
