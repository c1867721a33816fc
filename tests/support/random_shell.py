"""Seeded scripts that use all of bash's syntax, run only builtins and always end.

`m` logs its arguments and `r` its input, both to descriptor 9.
"""

import re

PRELUDE = r"""
exec 9>&1 >/dev/null 2>&1 </dev/null
shopt -s extglob
m() { local line; printf -v line '<%q>' "$@"; echo "$line" >&9; echo "$1"; }
r() { local text; IFS= read -rd '' text; m "$text"; }
v='a b/c' w=(p 'q r') n=1 TIMEFORMAT=
set -- one 'two 2'
"""

# Each «name» is replaced by a choice from that list. The first choices do not recurse.
GRAMMAR = {
    "list": ["«chain»", "«chain»; «list»", "«chain»\n«list»", "«chain» # it's (\n\n«list»"],
    "chain": ["«pipe»", "«pipe»", "«pipe» && «chain»", "«pipe»||«chain»", "«pipe» &&\n«chain»"],
    "pipe": [
        *["«command»"] * 5, "! «command»", "«command» | r", "«command»|\nr|r", "time «command»",
    ],
    "command": [
        "m «word»", "false", "m «word» «word»", "m «word» 2>/dev/null «word»", "r <<< «word»",
        "x=«word»; m \"$x\"", "x=(«word» [3]=«word»\n«word»); m \"${x[@]}\"",
        "declare y=«word» z[n]=«word»; m \"$y\" \"${z[@]}\"",
        "{ «list»; }", "( «list» )", "((«simple») | r)", "{ «list»\n} 2>&1",
        "if «list»; then «list»; fi", "if «list»\nthen «list»\nelse «list»; fi",
        "if «chain»; then «chain»; elif «chain»; then «chain»; elif «chain»; then «chain»; fi",
        "while «chain»; do «list»; break; done", "until «chain»\ndo «list»; break; done",
        "for i in «word» «word»; do «list»; done", "for i do «list»; done",
        "for ((j=0; j<0; j++)) { «list»; }",
        "case «word» in a|«word») «list»;; (*) «list»;& b) «list»\nesac",
        "{ f() { «chain»; }; f() ( m «text» ); f; }", "{ function g { m «text»; }; g; }",
        "[[ «word» == «word» || ! ( -n «word» && a < b ) ]]", "[[ «word» =~ ^(a| b)+«text» ]]",
        "(( n + «number» > (1) ))",
        "{ r <<E\n«line»\n 'a' \"«line»\"\nE\n}", "{ r <<'E' && «simple»\n«line»\\\nE\n}",
        "{ r <<-E; r <<\\F\n\t«line»\n\tE\n$(\nF\n}", "{ r < <(:; «list»); }",
    ],
    "word": ["«text»", "«piece»", "«piece»«piece»", "«piece»«word»"],
    "text": ["a", "fi", "1", "a#b", "x=y", "{a,b}", "\\;", "\\ ", "''", "'a \"$v\\'", "a\\\nb"],
    "piece": [
        "«text»", '"«quoted»"', '$"«quoted»"', r"$'\x41\'\n'", "$v", "$1", "${#v}", "${w[1]}",
        "${u:-«word»}", "${v#«word»}", "${v/«text»/«word»}", "${v:«number»:2}", "$(:; «list»)",
        "$(«simple»)", "`«simple»`", "$((«number»))", "@(a|«text»)",
    ],
    "quoted": [
        "a b", "'", r"\"", r"\a\$v\\", "$v", "${w[@]}", "$", "#)", "«quoted»«quoted»",
        "$(:; «list»)", "$[«number»]",
        "`«simple»`", "${u:-\\;\\}}", "${u:-'$v'}", '${u:-"«quoted»"}', "${v%«text»}",
        "${v//'a'/b}",
    ],
    "line": ["a'", r"\"\a\$v", "$v", "$(«simple»\n«simple»)", "`«simple»`", "${u:-'$v'}", "Ex"],
    "simple": ["m «text»", "m \\$v", 'm "a b"', "m $(m «text»)"],
    "number": ["1", "n*(2+1)", "$n", "$(m 2)", '"1"', "${u:-0}", "w[0]"],
}  # fmt: skip

FRAGMENTS = [
    *"'\"`\\$(){}[];&|<>#!= \n",
    "\\\n",
    "$(",
    "${",
    "((",
    "))",
    ";;",
    " fi ",
    " do ",
    "<<E",
]


def script(random, text="«list»", depth=9):
    def expand(match):
        choices = GRAMMAR[match[1]]
        return script(random, random.choice(choices if depth > 0 else choices[:1]), depth - 1)

    return re.sub("«(.*?)»", expand, text)


def mutated(random, text):
    at = random.randrange(len(text))
    return text[:at] + random.choice(["", *FRAGMENTS]) + text[at + random.choice([0, 0, 1, 2]) :]
