"""The package that `cpack` makes, unpacked and not installed."""

import re
import shutil
from pathlib import Path

import pytest
from conftest import BUILD, PYTHON, run

pytestmark = pytest.mark.skipif(not shutil.which("dpkg-deb"), reason="this is not Debian")

# That the library starts: for Ascend C, for the line of a crash, and for C++ packages.
PROGRAMS = ["g++", "objcopy", "addr2line", "cmake", "make", "pkg-config", "python3"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("debian")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder, umask=0o077)
    [file] = folder.glob("aicsim_*.deb")
    return file


@pytest.fixture(scope="module")
def root(package):
    run("dpkg-deb", "--extract", package, package.parent / "root")
    return package.parent / "root"


def names_in(depends):
    return set(re.findall(r"(?:^|[,|])\s*([a-z0-9][a-z0-9+.-]+)", depends))


def with_dependencies(packages):
    rows = run("dpkg-query", "--show", "--showformat=${Package}\t${Depends},${Pre-Depends}\n")
    needs = {name: names_in(rest) for name, rest in (row.split("\t") for row in rows.splitlines())}
    assert packages <= needs.keys()
    while more := set().union(*(needs.get(name, ()) for name in packages)) - packages:
        packages = packages | more
    return packages


def files_of(packages):
    lists = [file for file in Path("/var/lib/dpkg/info").glob("*.list")
             if file.stem.split(":")[0] in packages]
    return {line for file in lists for line in file.read_text().splitlines()}


def test_it_works(root, user):
    site = root / "usr/lib/python3/dist-packages"
    (user.home / "sitecustomize.py").write_text(f"import site; site.addsitedir({str(site)!r})")
    user.environment["PYTHONPATH"] = str(user.home)
    user.try_the_product(root, root / "usr/bin", [PYTHON])


def test_it_declares_what_its_files_need(package, root):
    declared = names_in(run("dpkg-deb", "--field", package, "Depends"))
    available = files_of(with_dependencies(declared))
    names = {file.rsplit("/", 1)[-1] for file in available}

    binaries = [*(root / "usr/bin").iterdir(), *root.rglob("*.so")]
    libraries = set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", *binaries)))
    assert any("systemc" in library for library in libraries)
    assert libraries - names == {"libaicsim.so"}

    assert {f"/usr/bin/{program}" for program in PROGRAMS} - available == set()
    assert "/usr/lib/python3/dist-packages/numpy/__init__.py" in available

    folders = r"/include/(?:[\w-]+-linux-gnu/)?(?:c\+\+/\d+/)?(.*)"
    headers = {found[1] for file in available if (found := re.search(folders, file))}
    own = list((root / "usr/include").rglob("*.h"))
    headers |= {"/".join(header.parts[-depth:]) for header in own for depth in range(1, 5)}
    included = {name for header in own
                for name in re.findall(r"^#include <(.*)>", header.read_text(), flags=re.M)}
    assert {"gtest/gtest.h", "systemc", "vector"} <= included
    assert included - headers == set()


def test_all_is_under_usr_and_readable(package):
    for line in run("dpkg-deb", "--contents", package).splitlines():
        mode, owner, _, _, _, name = line.split(maxsplit=5)
        assert re.fullmatch("[d-]rw.r-.r-.", mode) and owner == "root/root", line
        assert name.startswith("./usr/"), line
