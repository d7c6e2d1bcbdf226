#!/usr/bin/python3
"""Rewrites the parts of the manual that come from the program's own tables: generate.py AICSIM

Each stands between `<!-- generated: NAME -->` and `<!-- end -->`. `./dev docs` runs this.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator

Json = Any

DOCS = Path(__file__).resolve().parents[2] / "docs"
REGION = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.S)
TYPE_GROUPS = {"floats": ["float16", "bfloat16", "float32"],
               "integers": ["int8", "uint8", "int16", "int32", "int64"]}
NO_KNOB_LIMIT = 2**31 - 1


def code(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(heads: list[str], rows: Iterable[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return "|" + "|".join(" " + cell.replace("|", r"\|") + " " if cell else " "
                              for cell in cells) + "|\n"

    return line(heads) + "|---" * len(heads) + "|\n" + "".join(map(line, rows))


def plain(text: str) -> str:
    """A description from C++, which is not Markdown."""
    return re.sub(r"([*<])", r"\\\1", text)


def number(value: float) -> str:
    for exponent in range(63, 19, -1):
        if value == 2**exponent:
            return f"2^{exponent}"
    return f"{value:,}"


class Keys:
    """Tables of a JSON Schema's keys."""

    def __init__(self, schema: Json) -> None:
        self.schema = schema
        self.listed: set[str] = set()

    @staticmethod
    def reference(value: Json) -> str:
        return str(value.get("allOf", [value])[0].get("$ref", "")).rpartition("/")[2]

    def resolved(self, value: Json) -> Json:
        name = self.reference(value)
        return self.schema["definitions"][name] if name else value

    def values(self, value: Json) -> str:
        value = self.resolved(value)
        choices = value.get("anyOf", [{}, {}])
        if "enum" in choices[0] and "pattern" in choices[1]:
            first, *_, last = choices[0]["enum"]
            if isinstance(first, int):
                return f"a power of two, {first:,} to {number(last)}"
            return code(choices[0]["enum"])
        if "minimum" not in value:
            return ""
        least, most = value["minimum"], value.get("maximum")
        if "multipleOf" in value:
            return f"a multiple of {value['multipleOf']}, up to {number(most)}"
        if least == most:
            return number(least)
        span = f"from {number(least)}" if most is None else f"{number(least)} to {number(most)}"
        return span + (", real" if "number" in value["type"] else "")

    def rows(self, section: Json, lead: str = "", deep: bool = False) -> Iterator[list[str]]:
        alike: dict[str, list[str]] = {}
        for name, value in section["properties"].items():
            alike.setdefault(json.dumps(value), []).append(name)
        required = section.get("required", section.get("x-required", []))
        for text, names in alike.items():
            value = json.loads(text)
            shown = [lead + names[0], *names[1:]]
            if len(names) > 8:
                shown = [lead + ("FROM_to_TO" if lead == "paths." else "NAME")]
            default = value.get("default", "required" if names[0] in required else "")
            named = value.get("additionalProperties")
            part = self.reference(value) or (self.reference(named) if named else "")
            link = f"[{part.replace('_', ' ')}](#{part.replace('_', '-')})" if deep and part else ""
            # The long lists of types and formats are given once.
            is_repeat = part in self.listed
            self.listed |= {part} & {"type", "format"}
            yield [code(shown), link or (f"a {part}" if is_repeat else self.values(value)),
                   json.dumps(default).strip('"'), value["description"]]
            if deep and "properties" in value:
                name = names[0] if len(names) == 1 else "NAME"
                yield from self.rows(value, f"{lead}{name}.", deep)

    def table(self, name: str | None = None, deep: bool = False) -> str:
        section = self.schema["definitions"][name] if name else self.schema
        rows = list(self.rows(section, deep=deep))
        used = [i for i in range(4) if any(row[i] for row in rows)]
        return table([["Key", "Values", "Default", "Meaning"][i] for i in used],
                     [[row[i] for i in used] for row in rows])


def chip_keys(keys: Keys) -> str:
    parts = reversed(keys.schema["definitions"])
    return "## The chip\n\n" + keys.table(deep=True) + "".join(
        f"\n## {name.replace('_', ' ').capitalize()}\n\n{keys.table(name, deep=True)}"
        for name in parts)


def built_in_chips(chips: Json, describe: Callable[[str], str]) -> str:
    return table(
        ["Chip", "Cores", "MHz", "float16 TFLOPS", "L2, MiB", "Memory, GB/s",
         "The cube multiplies"],
        [[code([chip["name"]]),
          ", ".join(f"{kind['count']} {name}" for name, kind in chip["cores"].items()),
          str(chip["mhz"]), re.findall(r"([\d.]+) TFLOPS in float16", describe(chip["name"]))[0],
          str(chip["l2"]["bytes"] >> 20), str(chip["hbm"]["gb_per_s"]),
          ", ".join(dtype for kind in chip["cores"].values()
                    for dtype in kind.get("cube", {}).get("step_cycles", ()))]
         for chip in chips])


def types_of(dtypes: list[str]) -> str:
    words = []
    for group, members in TYPE_GROUPS.items():
        if set(members) <= set(dtypes):
            words.append(group)
            dtypes = [dtype for dtype in dtypes if dtype not in members]
    return ", ".join(words + dtypes)


def members_of(op: Json) -> Iterator[list[str]]:
    def name(tensor: Json) -> str:
        return f"`{tensor['name']}0`, ..." if tensor["variadic"] else f"`{tensor['name']}`"

    for one in op["inputs"]:
        yield [name(one), "optional input" if one["optional"] else "input",
               types_of(one["dtypes"]), plain(one["description"])]
    for one in op["attrs"]:
        default = ("; optional" if one["optional"] else "; required") if one["default"] is None \
            else f"; default `{json.dumps(one['default'])}`"
        yield [f"`{one['name']}`", "attribute", (code(one["choices"]) or one["type"]) + default,
               plain(one["description"])]
    for one in op["outputs"]:
        yield [name(one), "output", "", plain(one["description"])]


def operators(ops: Json) -> str:
    """Operators that differ only in what they compute share a section."""
    knob_sets: dict[str, str] = {}
    alike: dict[str, list[Json]] = {}
    for op in ops:
        algorithms = []
        for one in op["algorithms"]:
            title = knob_sets.setdefault(json.dumps(one["knobs"]), f"{op['name']} {one['name']}")
            algorithms.append(f"- [`{one['name']}`](#{title.lower().replace(' ', '-')}): "
                              f"{plain(one['description'])}\n")
        algorithms += ["- `ai_cpu`\n"] * op["ai_cpu"]
        formats = f"Formats: {code(op['formats'])}.\n\n" if op["formats"] else ""
        body = (table(["Name", "Is", "Takes", "Meaning"], members_of(op)) + "\n" + formats +
                "".join(algorithms))
        alike.setdefault(body, []).append(op)

    def summary(op: Json) -> str:
        also = f" Also called {code(op['aliases'])}." if op["aliases"] else ""
        return f"**{op['name']}**: {plain(op['description'])}.{also}"

    text = "## Operators\n"
    for body, group in alike.items():
        text += f"\n### {', '.join(op['name'] for op in group)}\n\n"
        text += "".join(f"{'- ' * (len(group) > 1)}{summary(op)}\n" for op in group) + "\n" + body
    text += "\n## Knobs\n\nEach set goes by the first algorithm that has it.\n"
    for knobs, title in knob_sets.items():
        text += f"\n### {title}\n\n" + table(["Knob", "Range", "Sets"], [
            [code([knob["name"]]), f"from {knob['min']}" if knob["max"] >= NO_KNOB_LIMIT
             else f"{knob['min']} to {knob['max']:,}", plain(knob["description"])]
            for knob in json.loads(knobs)])
    return text


def demo_summary(aicsim: Callable[..., str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        title, *lines = aicsim("demo", "-o", folder).splitlines()
    shown = ("time", "busy", "memory", "verdict", "values", "findings")
    lines = [line for line in lines if line[2:12].strip() in shown]
    return "\n".join(["```text", title, *lines[:-2], "  ...", *lines[-2:], "```\n"])


def regions(program: str | Path) -> dict[str, str]:
    def aicsim(*words: str) -> str:
        without_packages = {**os.environ, "AICSIM_OPP_PATH": os.devnull,
                            "ASCEND_CUSTOM_OPP_PATH": "", "ASCEND_OPP_PATH": ""}
        return subprocess.run([program, *words], env=without_packages, stdout=subprocess.PIPE,
                              text=True, check=True).stdout

    job = Keys(json.loads(aicsim("schema", "job")))
    return {
        "demo": demo_summary(aicsim),
        "operators": operators(json.loads(aicsim("ops", "--json"))),
        "chips": built_in_chips(json.loads(aicsim("chips", "--json")),
                                lambda name: aicsim("chips", name)),
        "chip keys": chip_keys(Keys(json.loads(aicsim("schema", "chip")))),
        "job keys": job.table(),
        **{f"{name} keys": job.table(name)
           for name in ("input", "output", "launch", "layer", "node")},
    }


def regenerated(program: str | Path) -> dict[Path, str]:
    """The new text of each page that has such parts."""
    made = regions(program)
    return {page: REGION.sub(lambda found: f"{found[1]}\n{made[found[2]]}\n{found[3]}", text)
            for page in [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
            if REGION.search(text := page.read_text())}


if __name__ == "__main__":
    for page, text in regenerated(sys.argv[1]).items():
        page.write_text(text)
