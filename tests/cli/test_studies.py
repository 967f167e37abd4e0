"""Sweeps from a table or an array, and how their members are shown."""

import csv
import json

import pytest
from click.testing import CliRunner

from jsdl_lrms import Range, loads
from jsdl_lrms.cli.new import new


def invoke(line, table=""):
    return CliRunner().invoke(new, line.split(), input=table, catch_exceptions=False)


def made(line, table=""):
    return loads(invoke(line, table).stdout_bytes, strict=True)


def test_columns_go_into_arguments_variables_files_and_resources():
    options = "-n {p} -c {t} -N {nodes} --gpus {t} --memory {m} --walltime {time} --env P={p} -o {p}.out"
    sweep = made(
        f"--table - {options} -- solve --n={{p}}", "p;t;nodes;m;time\n04;2;1;1G;90m\n8;1;2-4;512M;1h\n"
    )
    first, second = sweep
    assert (first.application.arguments, first.application.output) == (("--n=04",), "04.out")
    assert (first.application.environment, first.application.spmd.processes) == ({"P": "04"}, 4)
    assert (second.application.spmd.threads, second.resources.individual_gpu_count) == (1, 1)
    assert (second.resources.wall_time, second.resources.total_resource_count) == (3600, Range.between(2, 4))
    assert second.resources.individual_physical_memory == Range.at_least(2**29)
    assert sweep.parameters(1) == {"p": "8", "t": "1", "nodes": "2-4", "m": "512M", "time": "1h"}


@pytest.mark.parametrize(("indices", "values"), [("1-6:2", "135"), ("7,0-1", "017"), ("4", "4")])
def test_an_array_has_a_member_for_each_index(indices, values):
    sweep = made(f"--array {indices} -- echo {{index}}")
    assert [each.application.arguments for each in sweep] == [(each,) for each in values]


def test_with_no_table_braces_are_text():
    assert made("-- awk {print}").application.arguments == ("{print}",)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--table - -- echo {sise}", "{sise} is not a parameter; did you mean size?"),
        ("--table - --memory {size} -- true", "<stdin>:4: IndividualPhysicalMemory: '2' is not a size"),
        ("--table - -t {size} -- true", "use --walltime"),
        ("--table - --array 1-2 -- true", "use one of them"),
        ("--array 3-1 -- true", "is not a range of indices"),
    ],
)
def test_a_study_that_is_wrong_prints_no_document(line, message):
    result = invoke(line, "size\n1G\n\n2\n")
    assert (result.exit_code, result.stdout, message in result.stderr) == (2, "", True)


@pytest.mark.parametrize(
    ("line", "warning"),
    [("--walltime {t} -- true", "are read as seconds"), ("-- echo t", "no parameter is used")],
)
def test_a_likely_slip_draws_a_warning(line, warning):
    result = invoke(f"--table - {line}", "t\n30\n")
    assert (result.exit_code, warning in result.stderr) == (0, True)


@pytest.mark.slow
def test_a_table_of_100_000_rows_makes_a_document_that_can_be_read():
    rows = "".join(f"{n},samples/{n:06}.fastq\n" for n in range(100_000))
    sweep = made("--table - -- align {file} --seed={seed}", f"seed,file\n{rows}")
    assert (len(sweep), sweep[-1].application.arguments) == (
        100_000,
        ("samples/099999.fastq", "--seed=99999"),
    )


def test_members_get_their_values_as_typed_and_show_them(local_user):
    values = ["=1+1", "-0.5", "it's $(x); @y", "\x9b2J"]
    local_user.write("t.csv", "state,n\n" + "".join(f"{each},{n}\n" for n, each in enumerate(values)))
    document = local_user.jsdl("new", "--table", "t.csv", "--", "echo", "{state}").stdout
    id = local_user.submit(document, "--backend=local", "--wait")

    logs = local_user.jsdl("logs", id)
    assert logs.stdout.split("\n")[:-1] == values
    assert f"==> {id}.1 state=-0.5 n=1 <==" in logs.stderr.splitlines()
    assert json.loads(local_user.jsdl("logs", "--json", f"{id}.1").stdout)["parameters"]["n"] == "1"
    assert local_user.status(f"{id}.2")["parameters"] == {"state": values[2], "n": "2"}
    table = local_user.jsdl("status", id).stdout
    assert ("state=-0.5 n=1" in table, "\x9b" in table) == (True, False)

    rows = list(csv.DictReader(local_user.jsdl("status", "--csv", id).stdout.splitlines()))
    assert [(row["id"], row["n"], row["state"]) for row in rows] == [
        (f"{id}.{n}", str(n), "finished") for n in range(4)
    ]
    assert [row["parameter state"] for row in rows] == ["'=1+1", "-0.5", "it's $(x);' @y", "\\x9b2J"]
