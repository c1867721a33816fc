"""What stands in a value's place and is none: placeholders, references, paths and code."""

import re

from cmdguard.secrets.naming import listed, words_of
from cmdguard.secrets.randomness import looks_chosen, looks_random, surprise
from cmdguard.secrets.reading import format_by_name
from cmdguard.secrets.tokens import from_base64, is_cut_token, is_example

_REFERENCE = r"""(?x)
    \$?\{\{[^{}]{1,400}\}\} | \{%[^%]{1,400}%\} | <%[^%]{1,400}%>          # in a template
  | [$\#%]?\{[\w.:\[\]'"\ -]{0,80}\} | ^\$\{.*\}$ | %\(?[\w():]{1,80}(?:%|\)s) | ^%[sv]$  # in code
  | \$\([A-Za-z_./]{2,60}(?:\ [^()]{1,400})?\)                             # in a shell
  | ^\$(?:[A-Z0-9_]+|[a-z_]+)$ | \$[A-Z][A-Z0-9]*_\w+
  | (?:<|&lt;)[\w\ .:/-]{1,80}(?:>|&gt;)                                    # in a manual
"""
_SHORTEST_ALONE = 6
_FOLDER = r"~|\.\.?|[A-Z]:|%[a-z_.]+%|%[A-Z_]+%|\$\{[A-Z_]+\}|\$HOME|\$PWD"  # at a path's start
DEFAULT = r"\$\{\w+:?[-=:]([^{}$]*)\}"
_FOR_TESTS = r"(?:[a-z]+[-_])?(?:ci|test)[-_](?:[a-z]+[-_])?(?:key|pass|password|pw|secret|token)"
_TIME = r"\d{4}-\d\d-\d\dT[\d:.+Z-]{5,30}"
_VERSION = r"(?:[~^>=v]{1,2}\d{1,4}|\d{1,4}\.[\dx*]{1,4})(?:\.[\dx*]{1,4}){0,2}(?:-[a-z]+[.\d]*)?"


def is_stand_in(value: str) -> bool:
    """Whether it only holds a secret's place: a placeholder, a reference, a path or ciphertext."""
    if value.startswith(tuple(listed("pointer_starts"))) or is_example(value):
        return True
    if re.fullmatch(f"{_VERSION}|{_TIME}", value):
        return True
    if re.fullmatch(r"[A-Za-z0-9]{7,40}={0,2}", value) and len(value) % 4 == 0:
        inner = from_base64(value.encode()).decode("latin-1")  # as Kubernetes wants it
        if re.fullmatch(r"[a-z_-]+\n?", inner) and is_stand_in(inner.strip()):
            return True
    rest = re.sub(_REFERENCE, "", re.sub(DEFAULT, "${}", value))
    if "://" in rest:
        return False
    if is_path(rest):
        return True
    if looks_random(rest):
        return ("..." in rest or "***" in rest) and len(rest) < 24
    if re.search(r"(?i)xxx|\*\*\*|\.\.\.|…|change[_ -]?(?:me|this)|^your", rest):
        return True
    words = words_of(rest)
    if re.fullmatch(_FOR_TESTS, rest) or ("test" in words and is_cut_token(rest)):
        return True
    return not looks_chosen(rest) and (
        (rest != value and not re.search(r"[^\w ./:@,=+-]", rest) and not has_odd_word(rest))
        or (len(set(rest.lower()) - set(" _-")) < 2 and not rest.isdigit())
        or (not listed("placeholder_words").isdisjoint(words) and not re.search(r"\d{3}", rest))
        or (
            listed("ordinary_words").issuperset(words) and not re.search(r"[^][A-Za-z _.!/-]", rest)
        )
    )


def is_throwaway(value: str) -> bool:
    """Somebody made it up for a test or a local container, as `dbt_ci_2024` says of itself."""
    return not listed("trial_words").isdisjoint(words_of(value)) and not looks_random(value)


def has_odd_word(text: str) -> bool:
    """One that mixes letters with digits or signs as a password does, or that nobody could say."""
    technical = listed("technical_words")
    text = re.sub(r"[^\W_]+", lambda word: "" if word[0].lower() in technical else word[0], text)
    words = re.findall(r"[^\W_]{7,}", text)
    return (
        looks_random(text)
        or bool(re.search(r"\w[!#$%*^~]+\w|[^\W\d]\d+[!#$%*@]", text))
        or any(
            looks_random(each) or (re.search("[0-9]", each) and re.search("[A-Za-z]{3}", each))
            for each in words
        )
    )


def is_no_word(text: str) -> bool:
    """Whether a short password, such as `hunter2`, would hardly turn up as anything else."""
    is_mixed = re.search("[A-Za-z]", text) and re.search(r"[0-9!#$%&*?@^~]", text)
    is_known = text.lower() in listed("technical_words") or re.search(r"[\s./]", text)
    stem = text.lower().rstrip("0123456789")
    is_numbered = stem in listed("ordinary_words") or len(stem) < 3
    return len(text) >= _SHORTEST_ALONE and bool(is_mixed) and not (is_known or is_numbered)


def is_path(value: str) -> bool:
    """Base64 may start with a slash too, but has no plain word between two of them."""
    if re.fullmatch(rf"(?:{_FOLDER})?(?:[/\\][\w. @-]++)++/?", value):
        return not looks_random(value) or bool(re.search(r"/[a-z]{3,}/", value))
    return bool(re.fullmatch(r"[\w./-]+", value) and "." in value and format_by_name("/" + value))


def is_variable(value: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]++\d?(?:_[A-Z]++\d?)++", value)) and not looks_random(value)


def is_code(value: str) -> bool:
    """A variable, an attribute or a type, as in `password = user.password`."""
    pieces = re.split(r"[.:/]#?|->", value.lstrip("$@*!#").rstrip("?!:."))
    is_name = all(re.fullmatch(r"(?:[A-Za-z_$-]++\d{0,3}+)*+\??", each) for each in pieces)
    return (
        is_name
        and not any(len(each) >= 10 and surprise(each) > 0 for each in pieces)
        and not any(map(looks_random, pieces))
        and not ("-" in value and looks_chosen(value))
        and not looks_chosen(value.lower().replace(".#", "."))
    )
