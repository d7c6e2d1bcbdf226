"""`cmake --install`, and a project of somebody else's that finds the result."""

import json
import re

import pytest
from conftest import BUILD, PYTHON, run


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def test_a_moved_prefix_works(prefix, user):
    user.environment["PYTHONPATH"] = str(prefix / "lib/aicsim/python")
    user.try_the_product(prefix, prefix / "bin", [PYTHON])


def test_editors_and_shells_find_their_files(prefix, user):
    aicsim, share = prefix / "bin/aicsim", prefix / "share"
    for kind in ("job", "chip"):
        installed = (share / f"aicsim/schemas/{kind}.schema.json").read_text()
        assert json.loads(installed) == json.loads(user.run(aicsim, "schema", kind))
    for shell, name in {"bash": "bash-completion/completions/aicsim",
                        "zsh": "zsh/vendor-completions/_aicsim",
                        "fish": "fish/vendor_completions.d/aicsim.fish"}.items():
        assert (share / name).read_text() == user.run(aicsim, "completion", shell)


def test_the_platform_example(prefix, user):
    user.run("cmake", "-S", prefix / "share/aicsim/platform-example", "-B", "platform",
             f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror")
    user.run("cmake", "--build", "platform")

    for gigabytes_per_second in (10, 100):
        text = user.run("platform/platform", str(gigabytes_per_second))
        assert text == user.run("platform/platform", str(gigabytes_per_second), "--no-dmi")
        assert "\n0 of 65536 sums are wrong" in text
        # The chip reads two tensors of 256 KiB, which bounds its time; the processor reads a third.
        assert f"served {3 << 18} bytes" in text
        nanoseconds = int(re.search(r"or (\d+) ns", text)[1])
        assert 0 < nanoseconds - (2 << 18) / gigabytes_per_second < 5000
