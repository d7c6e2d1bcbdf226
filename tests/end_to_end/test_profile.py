"""The tables in profile/, against figures worked out by hand."""

import csv

import pytest
from conftest import ADD, EXAMPLES
from test_chips import MIXED

TABLES = ("OpBasicInfo", "PipeUtilization", "ArithmeticUtilization", "Memory", "MemoryL0",
          "MemoryUB", "L2Cache", "ResourceConflictRatio")


def table(shell, name):
    with open(shell.folder / "out/profile" / f"{name}.csv", newline="") as file:
        header, *rows = csv.reader(file)
    assert all(len(row) == len(header) for row in rows)
    return [dict(zip(header, row)) for row in rows]


def test_the_counters_of_a_vector_kernel(shell):
    # Each of 8 cores adds 32 tiles of 4,096 halves, with the sources in the same bank groups.
    shell.aicsim("run", EXAMPLES / "hand_written_add.yaml", "-o", "out", "--timing-only")
    summary = shell.summary()
    for name in TABLES:
        lines = (shell.folder / "out/profile" / f"{name}.csv").read_text().splitlines()
        assert all(line.endswith(",") for line in lines)
    assert [len(table(shell, name)[0]) - 1 for name in TABLES] == [9, 48, 20, 38, 12, 10, 24, 18]
    (info,) = table(shell, "OpBasicInfo")
    assert (info["Op Name"], info["Op Type"], info["Block Dim"]) == ("add", "vector", "8")
    assert float(info["Task Duration(us)"]) == pytest.approx(summary["time_us"])

    rows = table(shell, "PipeUtilization")
    assert [(row["block_id"], row["sub_block_id"]) for row in rows] == [
        (str(block), "vector0") for block in range(8)]
    assert {value for key, value in rows[0].items() if key.startswith("aic_")} == {"NA"}
    assert rows[0]["aiv_icache_miss_rate"] == ""
    assert sum(float(row["aiv_mte2_time(us)"]) for row in rows) * 1850 == pytest.approx(
        summary["pipes"]["MTE2"]["busy_cycles"], abs=1)
    cycles = int(rows[0]["aiv_total_cycles"])
    assert table(shell, "ArithmeticUtilization")[0]["aiv_vec_fops"] == str(32 * 4096)
    memory = table(shell, "Memory")[0]
    assert (memory["GM_to_UB_datas(KB)"], memory["aiv_mte2_instructions"]) == ("512.000000", "64")
    read_rate = 512 / 2**20 / (cycles / 1850e6)
    assert float(memory["aiv_gm_to_ub_bw(GB/s)"]) == pytest.approx(read_rate)
    assert float(table(shell, "MemoryUB")[0]["aiv_ub_read_bw_vector(GB/s)"]) == pytest.approx(
        read_rate)
    assert table(shell, "L2Cache")[0]["aiv_r0_read_cache_miss_allocate"] == str(512 * 1024 // 512)
    conflicts = float(table(shell, "ResourceConflictRatio")[0]["aiv_vec_total_cflt_ratio"])
    assert round(conflicts * cycles) == summary["pipes"]["V"]["conflict_cycles"] // 8 >= 32 * 32

    instructions = table(shell, "all_cores_instr_exe")
    assert ",".join(instructions[0]) == "instr,addr,pipe,call_count,cycles,running_time(us),detail"
    assert [int(row["cycles"]) for row in instructions] == sorted(
        (int(row["cycles"]) for row in instructions), reverse=True)
    (add,) = (row for row in instructions if row["instr"] == "VADD")
    assert (add["pipe"], add["call_count"]) == ("VECTOR", "256")
    assert int(add["cycles"]) == summary["pipes"]["V"]["busy_cycles"]
    assert "PIPE:VEC,TRIGGERPIPE:MTE3,FLAGID:0," in {row["detail"] for row in instructions}
    (line,) = (row for row in table(shell, "all_cores_code_exe") if row["code"].endswith(".s:26"))
    assert [line[key] for key in ("call_count", "cycles", "running_time(us)")] == [
        add[key] for key in ("call_count", "cycles", "running_time(us)")]

    (task,) = table(shell, "op_summary_0")
    assert (task["OP Type"], task["Task Type"]) == ("Add", "AI_VECTOR_CORE")
    assert task["Input Shapes"] == '"1048576;1048576"'
    assert task["Input Data Types"] == "FLOAT16;FLOAT16"
    assert int(task["aiv_total_cycles"]) == sum(int(row["aiv_total_cycles"]) for row in rows)


def test_a_mixed_kernel_has_a_row_for_each_part_of_a_block(shell):
    shell.write("k.s", MIXED)
    shell.run("kernel: {source: k.s, args: [a, a, y]}\n"
              "inputs: {a: {shape: [32, 32], dtype: float16}}\n"
              "outputs: {y: {shape: [32, 32], dtype: float32}}")
    rows = table(shell, "ArithmeticUtilization")
    assert [row["sub_block_id"] for row in rows] == ["cube0", "vector0", "vector1"]
    assert (rows[0]["aic_cube_fops"], rows[0]["aiv_vec_fops"]) == (str(2 * 32**3), "NA")
    assert table(shell, "Memory")[0]["L0C_to_GM_datas(KB)"] == "4.000000"
    (info,) = table(shell, "OpBasicInfo")
    assert (info["Op Type"], info["Mix Block Dim"]) == ("mix", "2")
    assert table(shell, "simulator/core0.cubecore0/core0.cubecore0_instr_exe")


def test_a_coupled_chip_has_its_own_columns(shell):
    shell.write("k.s", "vadd.f16 0, 256, 512, repeat=3")
    shell.run("kernel: {source: k.s, blocks: 2}", "--chip", "ascend310p")
    (row,) = table(shell, "ArithmeticUtilization")
    assert row["aic_vec_fops"] == str(2 * 3 * 128) and "block_id" not in row
    assert table(shell, "OpBasicInfo")[0]["Op Type"] == "AiCore"


def test_names_stay_text_and_each_launch_has_a_folder(shell):
    shell.write("=a,b.s", '.kernel "=1+1"\nvector_dup.f16 0, 0\n.kernel ".."\nend')
    shell.run("kernel: [{source: '=a,b.s', entry: '=1+1'}, {source: '=a,b.s', entry: '..'}]")
    assert [row["Op Name"] for row in table(shell, "OpBasicInfo")] == ["'=1+1", ".."]
    assert table(shell, "op_summary_0")[0]["Op Name"] == "'=1+1"
    assert table(shell, "all_cores_code_exe")[0]["code"] == "'=a,b.s:2"
    assert table(shell, "_1_1/0/Memory") and table(shell, "__/0/Memory")

    shell.run(ADD)
    assert {p.name for p in (shell.folder / "out/profile").iterdir() if p.is_dir()} == {"simulator"}
