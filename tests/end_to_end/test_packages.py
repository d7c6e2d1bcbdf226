"""Building, installing and finding packages. No operator runs here, so nothing needs Python."""

import io
import json
import os
import shlex
import subprocess
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ADD

INFO = """\
[{op}]
input0.name={input}
input0.dtype=float16,float
input0.format=ND,NC1HWC0
output0.name=y
output0.dtype=float16,float
output0.format=ND,NC1HWC0
opFile.value=kernel
"""
CONFIG = "op_impl/ai_core/tbe/config/all/aic-all-ops-info.json"


def package(shell, vendor, op="Mine", input="x", info=INFO):
    shell.write(f"{vendor}/op.ini", info.format(op=op, input=input))
    shell.write(f"{vendor}/kernel.py", "raise SystemExit('this is never run')")
    shell.aicsim("package", vendor, "--vendor", vendor, "-o", f"{vendor}.zip")
    return f"{vendor}.zip"


def describe(shell, op="Mine"):
    return json.loads(shell.aicsim("ops", op, "--json").stdout)


def winner(shell, op="Mine"):
    return os.path.basename(describe(shell, op)["package"] or "built-in")


def test_an_information_file_becomes_the_ops_info_json(shell):
    info = INFO + "# a=comment\nstray words\ncompute.cost = \"10\"  # low\r\nx.formula=a=b"
    archive = package(shell, "a", info=info)
    with zipfile.ZipFile(shell.folder / archive) as zipped:
        tensor = {"dtype": "float16,float", "format": "ND,NC1HWC0"}
        assert json.loads(zipped.read(f"vendors/a/{CONFIG}")) == {"Mine": {
            "input0": {"name": "x", **tensor}, "output0": {"name": "y", **tensor},
            "opFile": {"value": "kernel"}, "compute": {"cost": "10"}, "x": {"formula": "a=b"}}}
        assert "vendors/a/op_impl/ai_core/tbe/a_impl/kernel.py" in zipped.namelist()
    first = (shell.folder / archive).read_bytes()
    assert (shell.folder / package(shell, "a", info=info)).read_bytes() == first


@pytest.mark.parametrize("old, new, cause", [
    ("output0.name=y", "output0.name=y\noutput0.name=z", "op.ini:6: error: 'output0.name' is"),
    ("input0.dtype=float16,float", "input0.dtype=float16", "op.ini:4: error: Mine.input0.format"),
    ("input0.dtype=float16,", "input0.dtype=flaot16,", "did you mean 'float16'"),
    ("opFile.value", "opFile", "op.ini:8: error: 'opFile' is not of the form"),
    ("[{op}]", "", "[OpType] must come first"),
    ("input0", "input1", "there is no input0"),
    ("opFile", "attr.list=k\nopFile", "there is no attr_k.type"),
    ("=kernel", "=../kernel", "expected a Python name"),
    ("=kernel", "=gone", "op.ini:1: error: the implementation of Mine")])
def test_a_faulty_information_file_is_refused_at_its_line(shell, old, new, cause):
    shell.write("op.ini", INFO.replace(old, new).format(op="Mine", input="x"))
    shell.write("kernel.py", "")
    assert cause in shell.aicsim("package", status=2).stderr
    assert not (shell.folder / "out").exists()


def test_an_operator_without_its_implementation_is_left_out(shell):
    shell.write("a/lost.ini", "[Lost]\noutput0.name=y")
    assert "with Mine." in shell.aicsim("install", package(shell, "a")).stdout
    assert "Lost is left out: a/lost.ini:1" in shell.aicsim("package", "a").stderr


def test_lookup_goes_by_path_then_priority_then_built_in(shell, opp, monkeypatch):
    assert winner(shell, "Relu") == "built-in"
    for vendor in "ab":
        shell.aicsim("install", package(shell, vendor, "Relu"))
    assert (opp / "vendors/config.ini").read_text() == "load_priority=b,a\n"
    assert describe(shell, "relu")["hides"] == [str(opp / "vendors/a"), "built-in"]
    assert f"From the package {opp}/vendors/b; it hides" in shell.aicsim("ops").stdout
    (opp / "vendors/config.ini").write_bytes(b"\xef\xbb\xbfload_priority = a, b\r\n")
    assert winner(shell, "Relu") == "a"

    for vendor in "cd":
        done = shell.aicsim("install", package(shell, vendor, "Relu"), "--install-path", "other")
        assert "does not look there" in done.stdout
    monkeypatch.setenv("ASCEND_OPP_PATH", str(shell.folder / "other"))
    assert winner(shell, "Relu") == "a"
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", "other/vendors/c/::other/vendors/d")
    assert winner(shell, "Relu") == "c"
    sourced = subprocess.check_output(
        ["bash", "-c", '. other/vendors/d/bin/set_env.bash; echo -n "$ASCEND_CUSTOM_OPP_PATH"'],
        cwd=shell.folder, text=True)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", sourced)
    assert winner(shell, "Relu") == "d"

    monkeypatch.delenv("ASCEND_CUSTOM_OPP_PATH")
    for vendor, following in [("a", "b"), ("b", "d")]:
        shell.aicsim("uninstall", vendor)
        assert winner(shell, "Relu") == following
    assert os.listdir(opp / "vendors") == ["config.ini"]
    assert "no package 'a'" in shell.aicsim("uninstall", "a", status=2).stderr


@pytest.mark.parametrize("tensor, cause", [
    ("dtype: int32", "cannot be int32; it takes float16, float32"),
    ("dtype: float32, format: ND", "does not list (x float32 ND); it lists (float16 ND), (float")])
def test_the_information_file_decides_what_is_accepted(shell, tensor, cause):
    job = f"op: Relu\ninputs:\n  x: {{shape: [8], {tensor}}}"
    shell.run(job)
    shell.aicsim("install", package(shell, "a", "Relu"))
    assert cause in shell.run(job, status=2).stderr


@pytest.mark.parametrize("file, text, cause", [
    (CONFIG, "{\"Mine\": {", "not valid JSON"),
    (CONFIG, '{"Mine": {"input0": {"name": "x"}}}', "needs output0.name"),
    ("aicsim/package.json", '{"format_version": 2}', "reads packages up to version 1"),
    ("aicsim/package.json", '{"format_version": 1, "prototypes": '
     '{"Mine": {"source": "../a/x.so", "aliases": []}}}', "a path inside the package"),
    ("aicsim/package.json", '{"format_version": 1, "prototypes": '
     '{"Mine": {"source": "aicsim/lib/gone.so", "aliases": []}}}', "cannot load the library"),
    ("op_impl/ai_core/tbe/b_impl/kernel.py", None, "kernel.py, is missing")])
def test_a_broken_package_is_named_and_skipped(shell, opp, file, text, cause):
    for vendor in "ab":
        shell.aicsim("install", package(shell, vendor))
    path = opp / "vendors/b" / file
    path.write_text(text) if text else path.unlink()
    done = shell.aicsim("ops", "Mine")
    assert "vendors/a" in done.stdout
    assert done.stderr.count("warning: skipping") == 1
    assert cause in done.stderr and ("package b" in done.stderr or "vendors/b" in done.stderr)
    shell.run(ADD, "--no-trace")


def tar_with(shell, name, kind=tarfile.REGTYPE, target=""):
    """A sound package, and one more entry."""
    with tarfile.open(shell.folder / "bad.tar.gz", "w:gz") as archive:
        archive.add(shell.folder / "a/build/aicsim/vendors", "vendors")
        entry = tarfile.TarInfo(name)
        entry.type, entry.linkname = kind, target
        archive.addfile(entry, io.BytesIO())
    return "bad.tar.gz"


def test_a_refused_archive_changes_nothing(shell, opp, tmp_path):
    archive = package(shell, "a")
    shell.aicsim("install", archive)
    outside = shell.write("outside/kept", "kept").parent
    whole = (shell.folder / archive).read_bytes()
    shell.write("short.zip", whole[:300])
    at = whole.index(b"package.json") + 80
    shell.write("flipped.zip", whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:])
    shell.write("vendor.run", "#!/bin/sh")

    def everything():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    for make, cause in [
            (lambda: tar_with(shell, "vendors/a/../../../../escaped"), "leads out of"),
            (lambda: tar_with(shell, f"{outside}/escaped"), "leads out of"),
            (lambda: tar_with(shell, "vendors/a/link", tarfile.SYMTYPE, str(outside)), "a link"),
            (lambda: tar_with(shell, "vendors/a/link", tarfile.LNKTYPE, f"{outside}/kept"), "link"),
            (lambda: tar_with(shell, "vendors/b/aicsim/package.json"), "there are 2"),
            (lambda: tar_with(shell, "vendors/a/aicsim/lib/x.so"), "cannot load the library"),
            (lambda: "short.zip", "cannot read the archive"),
            (lambda: "flipped.zip", "cannot read the archive"),
            (lambda: "vendor.run", "does not run installers")]:
        name = make()
        before = everything()
        assert cause in shell.aicsim("install", name, status=2).stderr
        assert everything() == before
    shell.aicsim("install", tar_with(shell, "vendors/a/notes.txt"))
    assert (opp / "vendors/a/notes.txt").exists()


def test_an_archive_may_have_names_in_any_script(shell, opp, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    name = "vendors/a/说明.txt"
    zipped = package(shell, "a")
    shell.aicsim("install", tar_with(shell, name))
    assert (opp / name).read_text() == ""
    with zipfile.ZipFile(shell.folder / zipped, "a") as archive:
        archive.writestr(name, "zipped")
    shell.aicsim("install", zipped)
    assert (opp / name).read_text() == "zipped"


def test_the_next_command_can_be_pasted(shell):
    package(shell, "a")
    said = shell.aicsim("package", "a", "-o", "it's my $HOME.zip").stdout
    assert shlex.split(said.partition("Next:")[2]) == ["aicsim", "install", "it's my $HOME.zip"]


def test_an_installed_package_is_always_there_and_whole(shell, opp):
    for name in ("old", "new"):
        os.rename(shell.folder / package(shell, "a", input=name), shell.folder / f"{name}.zip")
    shell.aicsim("install", "old.zip")
    others = [package(shell, vendor) for vendor in "bcd"]
    with ThreadPoolExecutor(3) as pool:
        installs = [pool.submit(shell.aicsim, "install", name)
                    for name in ["new.zip", "old.zip"] * 3 + others]
        while not all(install.done() for install in installs):
            assert (opp / "vendors/a").is_dir()
        for install in installs:
            install.result()
    priority = (opp / "vendors/config.ini").read_text().strip().partition("=")[2]
    assert sorted(priority.split(",")) == list("abcd")
    assert sorted(os.listdir(opp / "vendors")) == ["a", "b", "c", "config.ini", "d"]


def test_a_cann_installation_is_written_only_when_told(shell, monkeypatch):
    shell.write("cann/opp/built-in/op_impl/readme", "")
    shell.write("cann/opp/vendors/a/theirs.so", "")
    shell.write("cann/opp/vendors/config.ini", "load_priority=theirs\nother=1\n")
    before = shell.files("cann")
    archive = package(shell, "a")
    monkeypatch.setenv("ASCEND_OPP_PATH", str(shell.folder / "cann/opp"))
    monkeypatch.delenv("AICSIM_OPP_PATH")
    monkeypatch.delenv("XDG_DATA_HOME", raising=False)
    monkeypatch.setenv("HOME", str(shell.folder / "home"))
    shell.aicsim("install", archive)
    assert (shell.folder / "home/.local/share/aicsim/opp/vendors/a").is_dir()

    words = ["install", archive, "--install-path", "cann/opp"]
    assert "--into-cann" in shell.aicsim(*words, status=2).stderr
    assert "--force" in shell.aicsim(*words, "--into-cann", status=2).stderr
    assert shell.files("cann") == before
    shell.aicsim(*words, "--into-cann", "--force")
    assert shell.files("cann")["opp/vendors/config.ini"] == b"load_priority=a,theirs\nother=1\n"


@pytest.mark.parametrize("words, cause", [
    (["new", "my op"], "neither a file nor"), (["new", "gone.json"], "gone.json"),
    (["new", "Mine", "-o", "."], "exists already"), (["new", "Mine", "-l", "rust"], "python"),
    (["new", "Mine", "--vendor", "../up"], "cannot name a package"),
    (["new", "ops.json"], "an earlier list has 2"), (["package"], "there is no operator here"),
    (["uninstall", ".."], "cannot name a package")])
def test_bad_usage_writes_nothing(shell, words, cause):
    shell.write("ops.json", json.dumps([{
        "op": "Mine", "input_desc": [{"name": "x", "type": ["fp16", "fp32"]}],
        "output_desc": [{"name": "y", "type": ["fp16", "fp32", "int8"]}]}]))
    assert cause in shell.aicsim(*words, status=2).stderr
    assert os.listdir(shell.folder) == ["ops.json"]
