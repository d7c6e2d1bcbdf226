"""A full disk, Ctrl-C or a kill at each point where a command changes a file (see faults.c),
folders that cannot be written, and the files of users among those of aicsim."""

import ctypes
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import ADD, PROGRAM
from test_packages import package
from test_tune_resume import is_running, wait_until

HERE = Path(__file__).parent
COMPILER = str(Path(PROGRAM).with_name("aicsim-c++"))
GRAPH = """\
inputs: {x: {shape: [64], dtype: float32}}
graph: {nodes: [{op: %s, inputs: [x], outputs: [y]}], outputs: [y]}
"""
CASES = """\
- {case_name: T, op: Neg, expect: %s, input_desc: [{shape: [%d], type: float, format: ND}],
   output_desc: [{shape: [%d], type: float, format: ND}]}
"""
OPP = ["--install-path", "out"]

# What made the folder, the command that then suffers, and the file that vouches for the rest.
COMMANDS = {
    "run": ("run a.yaml --no-trace", "run b.yaml --no-trace", "summary.json"),
    "network": ("run ga.yaml --no-trace", "run gb.yaml --no-trace", "summary.json"),
    "compile": ("compile a.yaml", "compile b.yaml", "kernel.yaml"),
    "tune": ("tune a.yaml --trials 1 --no-trace", "tune b.yaml --trials 1 --no-trace",
             "tuning.json"),
    "test": ("test ca.yaml --no-trace", "test cb.yaml --no-trace", "report.html"),
    "calibrate": ("calibrate a.csv", "calibrate b.csv", "errors.csv"),
    "diff": ("diff ra ra", "diff ra rb", "diff.html"),
}


@pytest.fixture(scope="module")
def shim(tmp_path_factory):
    library = tmp_path_factory.mktemp("shim") / "faults.so"
    subprocess.run(["c++", "-xc", "-shared", "-fPIC", HERE / "faults.c", "-o", library], check=True)
    return library


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AICSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def jobs(shell):
    for name, size, op in ("a", 64, "Neg"), ("b", 96, "Abs"):
        shell.write(f"{name}.yaml", ADD.replace("4, 1000", str(size)))
        shell.write(f"g{name}.yaml", GRAPH % op)
        shell.write(f"c{name}.yaml", CASES % ("success", size, size))
        shell.write(f"{name}.csv", f"job,task_us\n{name}.yaml,{size}\n")
        shell.aicsim("run", f"{name}.yaml", "-o", f"r{name}")
    return shell


def in_sight(shell):
    return {name: content for name, content in shell.files().items()
            if not any(part.startswith(".aicsim") for part in Path(name).parts)}


def names(shell):
    return {str(path.relative_to(shell.folder)) for path in shell.folder.rglob("*")}


def mishaps(shell, shim, words, stride=1):
    """Breaks the command at one point after another, each time in a fresh copy of out/. Whatever
    the caller finds, the same command must afterwards leave the files that it does undisturbed."""
    out, saved, count = shell.folder / "out", shell.folder.parent / "saved", shim.with_name("count")
    shutil.copytree(out, saved, symlinks=True)

    def attempt(fault, at):
        shutil.rmtree(out)
        shutil.copytree(saved, out, symlinks=True)
        environment = {**os.environ, "LD_PRELOAD": str(shim), "FAULT": fault, "FAULT_AT": str(at),
                       "FAULT_FOLDER": str(shell.folder), "FAULT_COUNT": str(count)}
        return subprocess.run([PROGRAM, *words], cwd=shell.folder, capture_output=True, text=True,
                              env=environment, timeout=60,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))

    assert attempt("none", 0).returncode == 0
    undisturbed, points = names(shell), int(count.read_text())
    failures = 0
    for fault, step in ("kill", stride), ("full", 2 * stride + 1), ("interrupt", 4 * stride + 1):
        for at in range(1, points + 1, step):
            done = attempt(fault, at)
            if fault == "full":
                assert done.returncode == 0 or (
                    done.returncode == 2 and "No space left on device" in done.stderr), done.stderr
                assert not list(out.rglob(".aicsim-staging*"))
                failures += done.returncode == 2
            else:
                assert done.returncode == -(signal.SIGKILL if fault == "kill" else signal.SIGINT)
            if done.returncode == 0:
                continue
            yield f"{fault} at {at}"
            if not (words[0] == "new" and (out / "project").exists()):
                shell.aicsim(*words)
                assert names(shell) == undisturbed, f"{fault} at {at}"
    assert failures > 0


@pytest.mark.parametrize("command", COMMANDS)
def test_results_that_look_whole_are_whole(jobs, shim, command):
    first, second, voucher = COMMANDS[command]
    jobs.aicsim(*first.split(), "-o", "out")
    mine = {"notes.txt": b"mine", "outputs/mine.npy": b"mine too"}
    for name, content in mine.items():
        jobs.write(f"out/{name}", content)
    (jobs.folder / "out/link").symlink_to("../a.yaml")
    old = in_sight(jobs)
    jobs.aicsim(*second.split(), "-o", "new")
    new = {name: content for name, content in jobs.files("new").items() if ".aicsim" not in name}
    timed = (".json", ".jsonl", ".html", ".xml", "trials.csv", "yaml")

    stride = 3 if command in ("test", "network", "tune") else 1
    for mishap in mishaps(jobs, shim, [*second.split(), "-o", "out"], stride):
        now = in_sight(jobs)
        assert mine.items() <= now.items() and (jobs.folder / "out/link").is_symlink(), mishap
        if voucher not in now or now == old:
            continue
        assert now.keys() == {*new, *mine, "link"}, mishap
        for name, content in new.items():
            is_new = now[name] == content or (name.endswith(timed) and now[name] != old.get(name))
            assert is_new, f"{name} after {mishap}"


def test_a_project_is_all_there_or_not_at_all(shell, shim):
    shell.aicsim("new", "MyOp", "-o", "out/project")
    whole = in_sight(shell)
    shutil.rmtree(shell.folder / "out/project")
    for mishap in mishaps(shell, shim, ["new", "MyOp", "-o", "out/project"], 3):
        assert in_sight(shell) in ({}, whole), mishap


def test_an_installed_package_is_the_old_or_the_new(shell, shim):
    shell.aicsim("install", package(shell, "a", input="new"), *OPP)
    new = in_sight(shell)
    shutil.move(shell.folder / "a.zip", shell.folder / "new.zip")
    shell.aicsim("install", package(shell, "a", input="old"), *OPP)
    old = in_sight(shell)
    for mishap in mishaps(shell, shim, ["install", "new.zip", *OPP]):
        assert in_sight(shell) in ((old,) if "full" in mishap else (old, new)), mishap


def test_an_archive_is_the_old_or_the_new(shell, shim):
    old = (shell.folder / package(shell, "a", input="old")).read_bytes()
    new = (shell.folder / package(shell, "a", input="new")).read_bytes()
    shell.write("out/a.zip", old)
    built = shell.files("a/build/aicsim/vendors/a")
    for mishap in mishaps(shell, shim, ["package", "a", "--vendor", "a", "-o", "out/a.zip"]):
        assert in_sight(shell)["a.zip"] in (old, new), mishap
        assert shell.files("a/build/aicsim/vendors/a") == built, mishap


def test_a_bank_is_the_old_or_the_new_and_stays_behind_its_link(jobs, shim):
    def tuning(job):
        return ["tune", job, "--trials", "1", "--no-trace", "-o", "out", "--bank", "link.yaml"]

    bank = jobs.write("out/banks/bank.yaml", "")
    bank.chmod(0o640)
    (jobs.folder / "link.yaml").symlink_to(bank)
    jobs.aicsim(*tuning("a.yaml"))
    old = bank.read_bytes()
    jobs.aicsim(*tuning("b.yaml"))
    new = bank.read_bytes()
    assert new != old and bank.stat().st_mode & 0o777 == 0o640
    bank.write_bytes(old)
    for mishap in mishaps(jobs, shim, tuning("b.yaml"), 2):
        assert bank.read_bytes() in (old, new) and (jobs.folder / "link.yaml").is_symlink(), mishap
        bank.write_bytes(old)  # so that the next command has something to write


def small_files():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


def test_a_full_disk_is_not_the_failure_that_a_case_expects(shell):
    shell.write("cases.yaml", CASES % ("failed", 64, 64))
    done = shell.aicsim("test", "cases.yaml", status=2, preexec_fn=small_files)
    assert "cannot write the results here: File too large" in done.stderr


@pytest.mark.parametrize("words", ["chips ascend910b1", "completion bash", "schema job"])
def test_a_full_disk_under_standard_output_is_an_error(words):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([PROGRAM, *words.split()], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"No space left on device" in done.stderr


def without_privileges():
    """Root may write anywhere, unless it gives that up for the programs that it runs."""
    drop_capability, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_capability, override_permissions, 0, 0, 0)


@pytest.mark.parametrize("words", [
    *(f"{second} -o out" for _, second, _ in COMMANDS.values()), "new MyOp -o out/new",
    "examples out", "package p -o out", "install p.zip --install-path out",
    "tune a.yaml --bank out/bank.yaml"])
def test_a_read_only_folder_is_named_and_left_as_it_is(jobs, words):
    package(jobs, "p")
    jobs.write("out/mine", "mine").parent.chmod(0o555)
    if subprocess.run(["test", "-w", jobs.folder / "out"],
                      preexec_fn=without_privileges).returncode == 0:
        pytest.skip("permissions do not bind this user")
    errors = jobs.aicsim(*words.split(), status=2, preexec_fn=without_privileges).stderr
    assert "out" in errors and "cannot write" in errors and "Permission denied" in errors
    assert os.listdir(jobs.folder / "out") == ["mine"]


def test_links_and_inputs_in_an_output_folder_survive(shell):
    np.save(shell.write("out/outputs/x.npy", ""), np.ones(8, np.float32))
    shell.write("out/job.yaml", "op: Neg\ninputs: {x: outputs/x.npy}")
    elsewhere = shell.write("elsewhere/summary.json", "mine")
    (shell.folder / "out/summary.json").symlink_to(elsewhere)
    (shell.folder / "out/profile").symlink_to(elsewhere.parent)
    for _ in range(2):
        shell.aicsim("run", "out/job.yaml", "-o", "out")
    assert elsewhere.read_text() == "mine" and len(os.listdir(elsewhere.parent)) > 1
    assert (shell.folder / "out/summary.json.bak").readlink() == elsewhere
    assert (shell.folder / "out/profile").is_symlink()
    assert (shell.output("y") == -shell.output("x")).all()


def test_a_pipe_is_written_to_and_not_replaced(shell):
    archive = (shell.folder / package(shell, "a")).read_bytes()
    os.mkfifo(pipe := shell.folder / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    shell.aicsim("package", "a", "--vendor", "a", "-o", "pipe")
    assert os.read(reader, 1 << 16) == archive and pipe.is_fifo()


def test_the_tuner_keeps_a_journal_or_a_table_that_is_not_its_own(jobs):
    words = ["tune", "a.yaml", "--trials", "4", "--no-trace", "-o", "out"]
    journal = jobs.write("out/journal.jsonl", '{"dear": "diary"}\n')
    assert "not a journal" in jobs.aicsim(*words, "--fresh", status=2).stderr
    assert jobs.files() == {"journal.jsonl": b'{"dear": "diary"}\n'}
    journal.unlink()
    jobs.aicsim(*words, status=2,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)))
    annotated = jobs.files()["trials.csv"] + b"my remark\n"
    jobs.write("out/trials.csv", annotated)
    jobs.aicsim(*words)
    assert jobs.files()["trials.csv.bak"] == annotated


@pytest.mark.parametrize("words", [["install", "a.zip"], ["uninstall", "a"]])
def test_what_was_added_to_an_installed_package_is_kept(shell, words):
    shell.aicsim("install", package(shell, "a"), *OPP)
    mine = {"aicsim/notes.txt": b"mine", "bin/set_env.bash": b"edited"}
    for name, content in mine.items():
        shell.write(f"out/vendors/a/{name}", content)
    assert "vendors/a.bak" in shell.aicsim(*words, *OPP).stderr
    assert shell.files("out/vendors/a.bak") == mine


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_compiler_and_its_files_do_not_outlast_aicsim(shell, cache, blow):
    compiler = shell.write("slow++", "#!/bin/sh\nsleep 100 &\necho $$ $! > ids.new\n"
                                     "mv ids.new ids\nwait\n")
    compiler.chmod(0o755)
    shell.write("a.cpp", "")
    for _ in range(2):
        driver = subprocess.Popen([COMPILER, "--compiler", compiler, "-c", "a.cpp"],
                                  cwd=shell.folder,
                                  preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        wait_until((shell.folder / "ids").exists)
        processes = (shell.folder / "ids").read_text().split()
        (shell.folder / "ids").unlink()
        assert all(map(is_running, processes))
        driver.send_signal(blow)
        assert driver.wait() == -blow
        wait_until(lambda: not any(map(is_running, processes)), seconds=20)
    assert len(list(cache.rglob(".aicsim-staging*"))) == 1 and not (shell.folder / "a.o").exists()


def test_a_full_disk_is_no_compile_error_and_leaves_the_old_object(shell):
    shell.write("a.cpp", "int a;")
    old = shell.write("a.o", "old")
    done = subprocess.run([COMPILER, "-c", "a.cpp"], cwd=shell.folder, capture_output=True,
                          text=True, preexec_fn=small_files)
    assert done.returncode == 2 and "cannot write" in done.stderr and old.read_text() == "old"


def test_a_full_disk_is_not_held_against_a_candidate(shell, monkeypatch):
    compiler = shell.write("full++", """#!/bin/sh
case "$*" in *-DTILE=2*) echo "fatal error: No space left on device"; exit 1;; esac
exec c++ "$@"
""")
    compiler.chmod(0o755)
    monkeypatch.setenv("AICSIM_CXX", str(compiler))
    monkeypatch.setenv("AICSIM_CXXFLAGS", "-O0")
    shell.write("k.cpp", 'extern "C" __global__ __aicore__ void k() { (void)TILE; }\n')
    shell.write("job.yaml", "kernel: {source: k.cpp, entry: k, args: [], defines: {TILE: 1}}\n"
                            "tune: {TILE: [1, 2]}")
    done = shell.aicsim("tune", "job.yaml", "-o", "out", "--no-trace", status=2)
    assert "No space left on device" in done.stderr
    assert b"rejected" not in shell.files()["journal.jsonl"]
