import pytest

from cmdguard.secrets.assignments import Dotenv

PEM = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\nabc=\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("plain", "plain"),
        (" two words  # why", "two words"),
        ("a#b", "a#b"),
        (" # nothing", ""),
        ('"a # b" # why', "a # b"),
        (r'"a\nb\"c\\d\$e\q"', 'a\nb"c\\d$e\\q'),
        (r"'a\nb $HOME'", r"a\nb $HOME"),
        (r"'it\'s'", "it's"),
        (r"'it'\''s'", "it's"),
        ('"one\nB=two"', "one\nB=two"),
        ("`one\n'two'`", "one\n'two'"),
        ('"""one\n"two"\n"""', 'one\n"two"\n'),
        ('"{"a": "b"}"', '{"a": "b"}'),
        (r"C:\new\dir", r"C:\new\dir"),
        (PEM, PEM),
        ("${FIRST}/$HOME/${UNSET:-d}${UNSET}", "1//home/dev/d"),
        ("pa$word", "pa$word"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_values(written, value, newline):
    file = Dotenv(f"FIRST=1\nexport A={written}\n\nLAST = 2".replace("\n", newline))
    assert file.variables({"HOME": "/home/dev"}) == {"FIRST": "1", "A": value, "LAST": "2"}
    assert (file.malformed, file.unclosed) == ([], 0)


@pytest.mark.parametrize("opening", ['"one', "'one\\'", "-----BEGIN KEY-----", '"one\nC="x"'])
def test_nothing_is_read_past_a_value_without_a_clear_end(opening):
    file = Dotenv(f"A=1\nB={opening}\nD=2\n")
    assert (file.variables({}), file.unclosed) == ({"A": "1"}, 2)
