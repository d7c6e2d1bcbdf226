"""What the manual names exists, and what exists is in the manual."""

import json
import re

import jsonschema
import pytest
import yaml
from generate import regenerated
from pages import PAGES, PROGRAM, PROJECT, blocks, commands, options, printed, prose

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def test_the_generated_parts_are_up_to_date():
    pages = regenerated(PROGRAM)
    assert {"operator-reference.md", "chip-keys.md"} <= {page.name for page in pages}
    del pages[PAGES[0]]  # the demo's cycles move with every change to the model
    stale = [page.name for page, text in pages.items() if page.read_text() != text]
    assert not stale, "run ./dev docs"


def anchors(page):
    """As GitHub makes them."""
    titles = (re.sub(r"\[(.*?)\]\(.*?\)", r"\1", title)
              for title in re.findall(r"^#+ (.*)", prose(page), re.M))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    for target in re.findall(r"\]\(([^)\s]+)\)", text):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


@each_page
def test_its_links_lead_somewhere(page):
    broken = [f"{file.name}#{anchor}" for file, anchor in links(page)
              if not file.exists() or (anchor and anchor not in anchors(file))]
    assert not broken


def test_the_readme_lists_every_page():
    assert not set(PAGES[1:]) - {file for file, _ in links(PAGES[0])}


@each_page
def test_the_projects_files_that_it_names_exist(page):
    folders = "isa|configs|traces|kernels|memory|cores|sim|host|tests|cmake|docs"
    named = set(re.findall(rf"[`\"](?:\w+ )?((?:{folders})/[\w./-]+)[`\" ]", page.read_text()))
    # NAME stands for any, and LogSigmoid is for the reader to add.
    assert not [name for name in named
                if not (PROJECT / name).exists() and not re.search("NAME|log_sigmoid", name)]


@each_page
def test_the_commands_in_its_sentences_have_those_options(page):
    for command, rest in re.findall(r"`aicsim\s+([a-z]+)([^`]*)`", prose(page)):
        if command != "help":
            assert command in commands()
            assert not set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", rest)) - options(command), rest


def test_every_command_and_option_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    for command in commands():
        assert re.search(rf"`(aicsim )?{command}\b", (PROJECT / "docs/commands.md").read_text())
        for option in options(command):
            assert option in manual or len(option) == 2 or option in ("--output", "--jobs")


def test_the_jobs_and_chips_fit_their_schemas():
    jobs, chips = (jsonschema.Draft7Validator(json.loads(printed("schema", kind)))
                   for kind in ("job", "chip"))
    checked = 0
    for page in PAGES:
        for block in blocks(page, "yaml"):
            tree = yaml.safe_load(block.text)
            is_job = any(key in tree for key in ("op", "kernel", "model", "graph", "project"))
            if is_job or "extends" in tree:
                assert not list((jobs if is_job else chips).iter_errors(tree)), page.name
                checked += 1
    assert checked > 12


@each_page
def test_its_python_is_python(page):
    for block in blocks(page, "py", "python"):
        compile(block.text, page.name, "exec")
