"""Reads the manual's pages. AICSIM names the program."""

import functools
import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("AICSIM", PROJECT / "build/bin/aicsim")).absolute()
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").glob("*.md"))]
FENCE = re.compile(r"^(?:<!-- (.*?) -->\n+)?```(\w*)\n((?:.*\n)*?)```", re.M)


@dataclass
class Block:
    mark: str  # the comment before it
    language: str
    text: str


def blocks(page: Path, *languages: str) -> list[Block]:
    return [Block(*found) for found in FENCE.findall(page.read_text()) if found[1] in languages]


def prose(page: Path) -> str:
    return FENCE.sub("", page.read_text())


@functools.cache
def printed(*words: str, program: Path = PROGRAM) -> str:
    return subprocess.run([program, *words], capture_output=True, text=True, check=True).stdout


def commands() -> list[str]:
    return re.findall(r"^  (\w+)", printed("--help").split("Commands:")[1].split("\n\n")[0], re.M)


def options(command: str) -> set[str]:
    listed = printed(command, "--help").split("Examples:")[0]
    return {name for names in re.findall(r"^  (?:(-\w), )?(--[\w-]+)", listed, re.M)
            for name in names if name}
