"""All of ONNX's own conformance cases."""

import collections
import sys

import pytest

from conftest import PROJECT

sys.path.insert(0, str(PROJECT / "tests" / "conformance"))
onnx_cases = pytest.importorskip("onnx_cases")
Verdict = onnx_cases.Verdict


def test_each_case_passes_or_is_refused():
    results = onnx_cases.run_cases()
    if not results:
        pytest.skip("libonnx-testdata is not installed")
    assert [result for result in results if result.verdict == Verdict.WRONG] == []
    counts = collections.Counter(result.verdict for result in results)
    assert len(results) - counts[Verdict.REFUSED] >= 975
    assert counts[Verdict.AI_CORES] >= 845
