"""Reads the DejaGnu directives in a GCC test, as far as they say how to build and run it.

The reading is approximate. That is safe, because a test counts only if it passes as read.
"""

import re
import shlex
from dataclasses import dataclass, field

DIRECTIVE = re.compile(r"\{\s*dg-([a-z-]+)\s+(.*)\}")
QUOTED = re.compile(r'\s*(?:"([^"]*)"|\{([^{}]*)\}|([^\s{}]+))(.*)')
STANDARD = re.compile(r"\btarget\b[\s{]*c\+\+(\d\d|2a)(_only|_down)?")
HOLDS_HERE = re.compile(r"linux|x86_64|lp64|tls|pthread|c\+\+\d\d\b|sse2|fpic|native")


@dataclass
class Directives:
    """What a test asks for."""

    action: str = ""
    options: list[str] | None = None
    additional_options: list[str] = field(default_factory=list)
    additional_sources: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def first_argument(text: str) -> tuple[str, str]:
    """A directive's first argument without its quotes, and the text after it."""
    match = QUOTED.match(text)
    if not match:
        return "", ""
    return match[1] or match[2] or match[3] or "", match[4]


def applies(selector: str, language: str) -> bool:
    """Whether a directive's target selector, which may be empty, holds for this machine."""
    if "target" not in selector:
        return True
    words = re.findall(r"[^\s{}]+", selector)
    return "!" not in words and (language in words or bool(HOLDS_HERE.search(selector)))


def words_of(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def read(text: str, language: str) -> Directives:
    """The directives of a test that is compiled as `language`: `c`, `c++` or `fortran`."""
    found = Directives()
    for name, arguments in DIRECTIVE.findall(text):
        argument, rest = first_argument(arguments)
        if name == "do":
            found.action = found.action or argument
            standard = STANDARD.search(rest)
            if (
                standard
                and language == "c++"
                and (standard[2] or standard[1] in ("20", "2a", "23"))
            ):
                found.additional_options.append(f"-std=gnu++{standard[1]}")
        elif name == "set-target-env-var":
            found.environment[argument] = first_argument(rest)[0]
        elif not applies(rest, language):
            continue
        elif name == "options":
            found.options = words_of(argument)
        elif name == "additional-options":
            found.additional_options += words_of(argument)
        elif name == "additional-sources":
            found.additional_sources += argument.split()
    return found
