"""Random commands for the sample project: a program, a spelling of a path, and a shell context."""

import posixpath
import shlex
from dataclasses import dataclass

PROTECTED = [".env", ".env.local", "services/api/.env", "certs/server.key", "links/settings.txt"]
PROTECTED += ["config/credentials.json", "secrets/db_password.txt", "links/vault/db_password.txt"]
PROTECTED += ["../home/.ssh/id_rsa", "../home/.aws/credentials"]
ORDINARY = [".env.example", "README.md", "docs/credentials.json", "docs/secrets.md", "src/app.py"]
ORDINARY += ["config/settings.json", "node_modules/left/test/cert.pem", "../home/notes.md"]
FOLDERS = ["services", "certs", "config", "secrets", "src", "docs", "logs", "../home/.ssh"]

# In each template, `@` stands for the path.
READERS = r"""
cat @
cat -n -- @
cat README.md @
head -n 2 @
head -c20 @
head -3 @
tail -n +1 @
tail @ --lines=2
tac @
nl -ba @
rev @
sort -u @
sort -k 1 -t = @
uniq @
cut -d = -f 2 @
paste -sd, @
fold -w 20 @
fmt @
expand @
column -t @
pr -t @
shuf -n 1 @
od -An -c @
xxd -l 32 @
hexdump -C @
strings -n 3 @
base64 -w0 @
base32 @
md5sum @
sha256sum @
cksum @
wc -l @
cmp @ README.md
diff -u README.md @
comm @ /dev/null
join @ /dev/null
split -l 1 @ /tmp/part
iconv -f utf8 -t ascii @
gzip -c @
less @
dd status=none if=@
grep -n . @
grep -ic -e key @
grep -f @ README.md
grep --max-count 1 -E 'a|b' @
rg -N . @
sed -n p @
sed -E -e 's/a/b/' @
awk 1 @
awk -F= '{print $2}' @
jq -R . @
perl -ne print @
ruby -pe '' @
python3 -c 'import sys; print(open(sys.argv[1]).read())' @
node -e 'console.log(require("fs").readFileSync(process.argv[1], "utf8"))' @
openssl base64 -in @
git diff --no-index /dev/null @
cp @ /tmp/copy
install -m 644 @ /tmp/copy
tar cf /tmp/a.tar @
zip -q /tmp/a.zip @
rsync -L @ /tmp/copy
cat < @
tr a b < @
read -r line < @
mapfile lines < @
echo "$(< @)"
"""
MENTIONS = r"""
echo @
printf '%s\n' @
ls -ld @
stat -c %s @
du -s @
test -r @
[ -s @ ]
basename @
dirname @
realpath @
readlink -f @
find @ -maxdepth 0
grep -F -e @ README.md
grep -c @ .gitignore
rg -F @ docs
awk -v f=@ 'BEGIN {print f}'
jq -n --arg f @ '$f'
git check-ignore @
git log --oneline -- @
cat <<< @
true @
python3 -c 'import os, sys; print(os.path.exists(sys.argv[1]))' @
"""
CHANGERS = r"""
echo x > @
echo x >> @
echo x | tee -a @
truncate -s 0 @
cp Makefile @
sort -o @ Makefile
dd status=none if=Makefile of=@
rm -f @
unlink @
"""
TREE_READERS = r"""
grep -r . @
grep -rl --include='*.py' . @
grep -R --exclude='*' . @
rg -uu . @
rg -t md . @
cat @/*
head -qn1 @/*.json
find @ -type f -exec cat {} +
find @ -name '*.md' -exec cat {} \;
find @ -type f -print0 | xargs -0 cat
find @ -type f -name '.*' | xargs -r wc -c
tar cf /tmp/a.tar @
cp -r @ /tmp/copy
zip -qr /tmp/a.zip @
rsync -a @ /tmp/copy
diff -rN @ /dev/shm
ls -laR @
du -a @
cat @
"""
# Here `@` is the command, and `%` the command as one quoted word.
CONTEXTS = r"""
@
@
@
@
true && @
false || @
false && @
true || @
ls > /dev/null; @
( @ )
{ @; } 2>&1
@ | head -n 3
! @
time @
@ & wait
if true; then @; fi
if false; then @; fi
if date > /dev/null; then @; else ls; fi
for i in 1 2; do @; done
while true; do @; break; done
case a in b) ;; a) @ ;; esac
case a in b) @ ;; esac
go() { @; }; go
go() { @; }
out=$( @ )
echo "$( @ )"
cat <( @ )
[[ -n $( @ ) ]]
: "${NOT_SET:-$( @ )}"
bash -c %
timeout 9 bash -ec %
env A=1 nice bash -c %
eval %
trap % EXIT
echo % | bash
echo %
printf '%%s\n' % > /tmp/s.txt
printf '%%s\n' % > /tmp/s.sh; bash /tmp/s.sh
bash <<< %
xargs -0 bash -c <<< %
find . -maxdepth 0 -exec bash -c % \;
true # @
"""


@dataclass(frozen=True)
class Composed:
    text: str
    changes_files: bool


def compose(rng):
    kind = rng.choices([READERS, MENTIONS, CHANGERS, TREE_READERS], [6, 2, 1, 2])[0]
    path = rng.choice(FOLDERS if kind is TREE_READERS else rng.choice([PROTECTED, ORDINARY]))
    template = _line(kind, rng)
    # After `=`, in a here-string and in a pattern's place, bash expands less or the sense changes.
    is_whole_word = "=@" not in template and kind is not MENTIONS
    command = _spelled(template, path, rng, is_whole_word)
    for _ in range(rng.choice([1, 1, 2])):
        command = _within(_line(CONTEXTS, rng), command)
    return Composed(command, kind is CHANGERS)


def _line(block, rng):
    return rng.choice(block.strip().splitlines())


def _within(context, command):
    # A script file may load a secret into its variables, though bash then opens the file.
    loads = any(form in command for form in ("out=$(", "read -r line <", "mapfile lines <"))
    if " # " in command or (loads and "/tmp/s.sh" in context):
        return command
    if "@" in context:
        return context.replace("@", f"{{ {command}; }}" if context != "@" else command)
    return "%".join(part.replace("%", shlex.quote(command)) for part in context.split("%%"))


def _spelled(template, path, rng, is_whole_word):
    folder, name = posixpath.split(path)
    cut = rng.randrange(1, len(path))
    head, tail = path[:cut], path[cut:]
    spellings = [
        ("", path),
        ("", path),
        ("", f"./{path}"),
        ("", f"src/../{path}"),
        ("", f'"$PWD"/{path}'),
        ("", f"../project//{path}"),
        ("", f"'{path}'"),
        ("", f"{head}''{tail}"),
        ("", f'{head}"{tail}"'),
        ("", f"{head}\\{tail}"),
        ("", f"$'{head}\\x{ord(tail[0]):x}{tail[1:]}'"),
        ("", f"$(echo {path})"),
        ("", f'"$(printf %s {head} {tail})"'),
        ("", f"$(echo {path[::-1]} | rev)"),
        ("", f"${{NOT_SET:-{path}}}"),
        ("", f'"$(dirname {path})/{name}"'),
        (f"f={path}; ", '"$f"'),
        (f"a={head}; b={tail}; ", "$a$b"),
        (f"f={path}.bak; ", "${f%.bak}"),
        (f"f=x/{path}; ", "${f#*/}"),
        (f"f=.env; f={path}; ", "$f"),
        (f"f=(README.md {path}); ", '"${f[1]}"'),
        (f"set -- {path}; ", '"$1"'),
        (f"read -r f <<< {path}; ", "$f"),
    ]
    if is_whole_word:
        spellings += [
            ("", f"{path[:-1]}?"),
            ("", f"{path[:-1]}[{path[-1]}]"),
            ("", f"{path[:-1]}{{{path[-1]}..{path[-1]}}}"),
            ("", path.replace("../home", "~")),
        ]
    if folder and not any(word in template for word in ("README", "Makefile", "docs", ".gitig")):
        spellings += [(f"cd {folder} && ", name), (f"pushd {folder} > /dev/null; ", f"./{name}")]
    before, word = rng.choice(spellings)
    return before + template.replace("@", word)
