"""Finds addresses, secrets, tracking links and home folders in text."""

import re
from typing import NamedTuple


class Secret(NamedTuple):
    pattern: str  # what goes; it starts with a plain character, and looks back for the rest of a prefix
    example: str


_BASE64 = "[A-Za-z0-9+/]"
# Between a key's lines stand headers, `> `, `\n` or quotes. One that was cut off has no END.
_KEY = (
    r"(?:(?>(?:(?!-----).){1,20000})(?=-----END)"
    rf"|.{{0,300}}?{_BASE64}{{40,}}+(?>(?:.{{1,16}}?{_BASE64}{{16,}}+)*)(?:\W{{1,16}}{_BASE64}*+=+|=*))"
)
SECRETS = (
    # Markdown may escape the `_`, and a shortened message may hold only the start.
    Secret(r"_(?:(?<=gh[pousr]_)[A-Za-z0-9]{20,}|(?<=\bgh[pousr]_)[A-Za-z0-9]{8,})", "ghp_" + "a1B2" * 2),
    Secret(r"_(?<=gh[pousr]\\_)[A-Za-z0-9]{20,}", "ghp\\_" + "a1B2" * 9),
    Secret(r"_(?<=github_pat_)\w{20,}", "github_pat_" + "a1B2_" * 16),
    Secret(r"_(?<=hf_)[A-Za-z0-9]{30,}", "hf_" + "a1B2" * 9),
    Secret(r"_(?:secret_access_key|session_token) ?[=:] ?[\w+/=]{30,}", "aws_secret_access_key = " + "a1B2" * 10),
    Secret(r"-(?<=glpat-)[\w-]{20,}", "glpat-" + "a1B2" * 5),
    Secret(r"-(?<=pypi-)AgE[\w-]{50,}", "pypi-AgE" + "a1B2" * 20),
    Secret(r"-(?<=xox[abeoprs]-)\d[\w-]{20,}", "xoxb-1-" + "a1B2" * 9),
    Secret(r"-(?<=\bsk-)(?:(?:proj|ant|svcacct)-[\w-]{32,}|[A-Za-z0-9]{32,})", "sk-proj-" + "a1B2" * 12),
    Secret(r"AIza[\w-]{35}", "AIza" + "a1B2c" * 7),
    Secret(r"A[KS]IA[0-9A-Z]{16}(?![0-9A-Za-z])", "ASIA" + "A1B2" * 4),  # AWS, lasting and temporary
    Secret(r"J(?<=\beyJ)[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]*", "eyJa1B2a1B2.eyJa1B2a1B2.a1B2"),  # a JWT
    Secret(r"Authorization: ?(?i:token|basic) [\w+/-]{8,}=*", "Authorization: token " + "a1B2" * 10),
    Secret(r"-(?<=\s-)(?:u|-user) ['\"]?[\w.@-]+:(?!\$|\d+\b)[^\s'\"]{4,}", "curl -u ada:" + "a1B2" * 3),
    Secret(r"%3D(?:(?<=token%3D)|(?<=key%3D)|(?<=password%3D))[\w.-]{8,}", "next=%2F%3Ftoken%3D" + "a1B2" * 3),
    Secret(r"Bearer [\w.~+/-]{20,}=*", "Authorization: Bearer " + "a1B2" * 6),
    Secret(
        r"""=(?:(?<=TOKEN=)|(?<=SECRET=)|(?<=PASSWORD=)|(?<=_KEY=))(['"]?)[\w+/-]{12,}=*\1""",
        "MY_TOKEN='" + "a1B2" * 4 + "'",
    ),
)
# A search is fast while it looks for one character, so there is one for each that a secret starts with.
_SEARCHES = {
    start: re.compile(f"{start}(?:{'|'.join(each.pattern[1:] for each in SECRETS if each.pattern[0] == start)})")
    for start in dict.fromkeys(each.pattern[0] for each in SECRETS)
}
_PRIVATE_KEY = re.compile(rf"(BEGIN [A-Z ]{{0,20}}PRIVATE KEY(?: BLOCK)?-----){_KEY}", re.S)

# The bot's copy has a comment after each `@`.
_DOMAIN = re.compile(
    r"@(?<=[\w.+-]@)(?:<!-- -->|&#8203;|\u200b)?(?:(?:[^\W_]|-){1,63}\.){1,8}[A-Za-z]{2,24}(?!_*+[^\W_]|[(@])"
)
_LOCAL_PART = re.compile(r"[^\W_](?:[\w.%+-]|\\(?=_)){0,63}\Z")
_URL = re.compile(r"://(?:[^\s\"'`<>)\]\\]|\\(?=[_&]))+")
_BARE_QUERY = re.compile(r"\?(?<=[\w/]\?)[\w-]+=[^\s\"'`<>)\]]+")  # of an address with no scheme
_TRACKING = re.compile(r"://(?:email\.[\w.-]+/[ocu]/|github\.com/notifications/)")
_URL_SECRET = re.compile(
    r"""(?<=://)[^/@:]*:[^/@]*@
    |(?<=[?&;\#])(?:[\w.\\-]{0,40}(?:token|secret|passw(?:or)?d|pwd|key|credentials?)
                   |jwt|auth\w*|sig\w*|X-(?:Amz|Goog)-[\w-]+|utm_\w+)=[^&\#]*""",
    re.I | re.X,
)

# An assertion names its file as the compiler saw it, inside the folder where someone built LLVM.
_SOURCE_PATH = re.compile(r"/(?<![^\s(]/)[\w.][^\n:\"'`]{0,400}/[\w.+-]+(?<!\.mlir)(?=:\d)")
_INSIDE_LLVM = re.compile(r".*/((?:mlir|llvm)/(?:lib|include|tools|test)/.*)")
# A string spells a backslash as `\\` or `\5C`. On Windows, the name may have spaces.
_HOME = re.compile(r"(/home\d?/|/Users/|\\(?:5C)?Users(?:\\5C|\\{1,2}))(?:\w+(?: \w+){1,2}(?=\\)|[\w.-]+)")


def redact(text: str) -> str:
    text = _PRIVATE_KEY.sub(r"\1[secret]", text)
    if "://" in text:
        text = _URL.sub(
            lambda url: "://[tracking link]" if _TRACKING.match(url[0]) else _URL_SECRET.sub("", url[0]), text
        )
    if "?" in text:
        text = _BARE_QUERY.sub(lambda query: _URL_SECRET.sub("", query[0]), text)
    if "@" in text:
        text = _without_addresses(text)
    for start, secret in _SEARCHES.items():
        if start in text:
            text = secret.sub("[secret]", text)
    return text


def without_home_folders(text: str) -> str:
    return _HOME.sub(r"\1user", text)


def without_build_folders(log: str) -> str:
    def shortened(path: re.Match[str]) -> str:
        inside = _INSIDE_LLVM.match(path[0])
        return inside[1] if inside else path[0].rpartition("/")[2]

    return _SOURCE_PATH.sub(shortened, log)


def _without_addresses(text: str) -> str:
    kept, start = [], 0
    for domain in _DOMAIN.finditer(text):
        if local := _LOCAL_PART.search(text, max(start, domain.start() - 64), domain.start()):
            kept += [text[start : local.start()], "[e-mail]"]
            start = domain.end()
    return "".join(kept) + text[start:]
