"""The ONNX project's published BatchNorm vectors, from Debian's libonnx-testdata."""

import struct
from pathlib import Path

import pytest

DATA = Path("/usr/share/libonnx-testdata/data")
PARAMETERS = ["scale", "offset", "mean", "variance"]


def epsilon_of(case):
    # The attribute's name, then the tag of its float field.
    _, found, rest = (case / "model.onnx").read_bytes().partition(b"epsilon\x15")
    return struct.unpack("<f", rest[:4])[0] if found else 1e-5


def job_of(case, parameters, is_training=False):
    vectors = case / "test_data_set_0"
    return f"""
op: BatchNorm
attrs: {{epsilon: {epsilon_of(case)}, data_format: NCHW, is_training: {is_training}}}
inputs: {{x: {{file: {vectors}/input_0.pb}}, {", ".join(parameters)}}}
outputs: {{y: {{expect: {vectors}/output_0.pb}}}}
tolerance: 1e-5
"""


def check_published_y(shell, job):
    shell.run(job)
    comparison = shell.summary()["reference"]["outputs"]["y"]
    assert comparison["passed"] and comparison["against"].endswith("output_0.pb")
    shell.run(job, "--set", "attrs.epsilon=0.5", status=1)


@pytest.mark.parametrize("name", ["example", "epsilon"])
@pytest.mark.parametrize("is_training", [False, True])
def test_node_vectors(shell, name, is_training):
    case = DATA / "node" / f"test_batchnorm_{name}{'_training_mode' if is_training else ''}"
    parameters = [f"{parameter}: {{file: {case}/test_data_set_0/input_{i}.pb}}"
                  for i, parameter in enumerate(PARAMETERS[:2 if is_training else 4], start=1)]
    check_published_y(shell, job_of(case, parameters, is_training))


@pytest.mark.parametrize("name", ["1d_3d_input", "2d", "2d_momentum", "3d", "3d_momentum"])
def test_vectors_converted_from_pytorch(shell, name):
    case = DATA / "pytorch-converted" / f"test_BatchNorm{name}_eval"
    parameters = [f"{parameter}: {{file: {case}/model.onnx, initializer: {i}}}"
                  for i, parameter in enumerate(PARAMETERS, start=1)]
    check_published_y(shell, job_of(case, parameters))


def test_a_truncated_tensor_or_a_model_in_its_place_is_refused(shell):
    case = DATA / "node" / "test_batchnorm_example"
    whole = (case / "test_data_set_0" / "input_0.pb").read_bytes()
    for content in (whole[:-1], whole[:10], b"", (case / "model.onnx").read_bytes()):
        shell.write("x.pb", content)
        done = shell.run("op: Relu\ninputs:\n  x: {file: x.pb}", status=2)
        assert done.stderr.startswith("job.yaml:3") and "x.pb" in done.stderr
