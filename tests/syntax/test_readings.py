"""Each row is a text and how bash reads it, in the plain spelling of `unparse`."""

import json
from pathlib import Path

import pytest

from fuzz.scanner import check
from tests.support.unparse import respelled

# Other bash parsers reject or silently misread these.
TRAPS = Path(__file__).parents[1] / "fixtures" / "parser-traps.jsonl"

STRUCTURE = [
    ("", ""),
    (" # only a comment\n\n", ""),
    ("a | b && ! c |& d || e &", "{ { a | b; } && { ! c | d; } || e; } &"),
    ("a | b && c || d && e | f | g || h && i", "{ a | b; } && c || d && { e | f | g; } || h && i"),
    ("a &&\n\n # why\n b |\n c", "a && { b | c; }"),
    ("! ! a; time -p ! b; a | time b", "a; ! b; a | time b"),
    ("time -o log a", "time -o log a"),
    ("!(cat k)", "! ( cat k )"),
    ("echo if { then } fi; 'if' a; x=1 done", "echo if { then } fi; 'if' a; x=1 done"),
    ("if (a) then { b; } fi", "if ( a ); then { b; }; fi"),
    (
        "if a; then b; elif c; then d; elif e; then f; elif g; then h; else i; fi >o",
        "if a; then b; elif c; then d; elif e; then f; elif g; then h; else i; fi >o",
    ),
    ("until a\ndo b & done", "until a; do b & done"),
    ("for do in do done; do a; done", "for do in do done; do a; done"),
    ("for x do a; done; for y\nin\n{ b; }", "for x; do a; done; for y in ; do b; done"),
    ("for ((;(a);)) do b; done", "for ((;(a);)); do b; done"),
    ("case a in (esac|b) ;& c) d;;& *) e\nesac", "case a in esac|b)  ;& c) d ;;& *) e ;; esac"),
    ("f ()\n{ a; } >o; c++() (b)", "f() { a; } >o; c++() ( b )"),
    ("function f { a; }; function g+(b)", "f() { a; }; g+() ( b )"),
    ("coproc N { a; }; coproc b c", "{ a; } & b c &"),
    ("((a) || (b)); ((a || (b)))", "( ( a ) || ( b ) ); ((a || (b)))"),
    ("[[ !(a<b)&&\nc == !(d|e) ]]", "[[ ! ( a < b ) && c == !(d|e) ]]"),
    ("[[ (a =~ ^(b c)|d$) ]]", "[[ ( a =~ ^(b c)|d$ ) ]]"),
    ("a &| b", "a & b"),
]

WORDS = [
    ("a#b #c", "a#b"),
    ("a[1 + 2]+=b c[d e]=f g", "a[1 + 2]+=b c[d e]=f g"),
    ("a[$x]b", "a[${x}]b"),
    ("declare a[ ; cat k ; ]", "declare a[; cat k; ]"),
    ("x=1 >o a[ ; cat k ; ]", "x=1 a[ >o; cat k; ]"),
    ("a=(b # c )\n [d e]=f [g])", "a=(b [d e]=f [g])"),
    ("a=(b $c)d", "a='('b' '${c}')'d"),
    ("a['$(cat k)']=1", "a[''\\'''$( cat k )''\\''']=1"),
    ("eval a=(b c)", "eval a=(b c)"),
    ("a $10 ${10} $ $%", "a ${1}0 ${10} $ $%"),
    ("a ${u:-{b}; c}", "a ${u:-{b}; c}"),
    ("a ${v:(}; cat k; a ${v:)}", "a ${v:(}; cat k; a ${v:)}"),
    ("a ${v[[}; cat k; a ${v]]}", "a ${v[[}; cat k; a ${v]]}"),
    ("a \"${u:-'}$(cat k)'}\"", 'a "${u:-"\'}"$( cat k )"\'"}"'),
    ("a ${u:-'$(cat k)'}", 'a ${u:-"\\$(cat k)"}'),
    ('a "${u:-".e\\nv"}"', 'a "${u:-".env"}"'),
    ("a $(( '$(cat k)' ))", "a $(( '$( cat k )' ))"),
    ("a $(($'\\x24(cat k)'))", "a $(($( cat k )))"),
    ('a ${(f)"$(cat k)"}', 'a ${(f)"$( cat k )"}'),
    ("a ${ cat ${k}; } ${ b }", "a $( cat ${k} ) ${ b }"),
    ('a "`b \\"c d\\"`"', 'a "$( b "c d" )"'),
    ("a `cat k\nif` b", "a $( cat k ) b"),
    ("a $(b # )\n)", "a $( b )"),
    ("cat .e\0nv", "cat .env"),
    ("cat \ud800 '\udc80'", "cat \ud800 '\udc80'"),
]

REDIRECTS = [
    ("a 2>&1>o 3 >p 4&>q 5<(b)", "a 3 4 5<( b ) 2>&1 >o >p &>q"),
    ("cat <&-k", "cat k <&-"),
    ("a 12345678901>o", "a 12345678901 >o"),
    ("a <<E$x\n$b\nE$x\nc", 'a <<<"${b}"; c'),
    ("a <<E\\F\n$b\nEF", "a <<<'$b'"),
    ("a <<''\n$b\n\nc", "a <<<'$b'; c"),
    ("a <<E\nb\\\nE\nE\\\n\nc", 'a <<<"bE"; c'),
    ("a <<'E'\nb\\\nE\nc", "a <<<'b\\'; c"),
    ("a <<E $(b\nc) '\n'\nd\nE", "a $( b; c ) '\n' <<<\"d\""),
    ("a <<E &&\nb\nE\nc", 'a <<<"b" && c'),
    ("a $(b <<E\nc\nE); cat k", 'a $( b <<<"c" ); cat k'),
    ("a $(b <<E)\nc\nE\ncat k", 'a $( b <<<"c" ); cat k'),
    ("(a <<E\nE)\nE\n)", '( a <<<"E)" )'),
    ("a <<E\n`if` $(cat k) $(\nE\nb", 'a <<<"$(  ) $( cat k ) $(  )"; b'),
    ("a <<$(b)", "a <<<''"),
]

CONTINUATIONS = [
    ("i\\\nf a; th\\\nen b &\\\n& c; f\\\ni", "if a; then b && c; fi"),
    ("X\\\nY\\\n=1 a $\\\n(cat k) $H\\\nO 2\\\n>\\\n>o", "XY=1 a $( cat k ) ${HO} 2>>o"),
    ("a '\\\n' \"b\\\nc\" \\\\\nd", "a '\\\n' \"bc\" '\\'; d"),
    ("a # |\\\ncat k", "a; cat k"),
    ("a <\\\n<E\\\nF\n$b\nEF", 'a <<<"${b}"'),
]


def traps():
    return [tuple(json.loads(line).values()) for line in TRAPS.read_text().splitlines()]


@pytest.mark.parametrize(
    ("text", "reading"), [*traps(), *STRUCTURE, *WORDS, *REDIRECTS, *CONTINUATIONS], ids=ascii
)
def test_reading(text, reading):
    assert respelled(text) == reading
    for end in range(len(text) + 1):
        check(text[:end])
