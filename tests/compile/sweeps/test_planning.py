import subprocess

import pytest

from jsdl_lrms import Client, Refused, loads
from jsdl_lrms.compile.compiler import Compiler
from jsdl_lrms.compile.request import SubmitRequest

from ...requirements import require
from ...support import document, exact, posix
from .support import ZERO, arguments, assign, counting, fill, loop, shell, sweep, swept, values

STREAMS = "<posix:Input>in.txt</posix:Input><posix:Output>OUT</posix:Output>"


def explain(plain, *parts):
    return Client("slurm").explain(loads(swept(plain, sweep(*parts))))


def staged(name="f", source="http://example.org/f"):
    ends = f"<CreationFlag>overwrite</CreationFlag><Source><URI>{source}</URI></Source>"
    return document(posix(), rest=f"<DataStaging><FileName>{name}</FileName>{ends}</DataStaging>")


def test_text_and_paths_make_one_group_and_resources_one_each():
    plain = shell("true", STREAMS, resources=exact("TotalCPUCount", "N"))
    outputs = values(*(f"/data/run{number}/out.txt" for number in range(50)))
    texts = assign(loop(1, 50), ZERO), assign(outputs, "//p:Output")
    report = explain(plain, assign(values(*[1, 8] * 25), "//Exact"), *texts)
    assert (report.faults, report.summary.partition(";")[0]) == ((), "50 members in 2 groups")


@pytest.mark.parametrize(
    ("plain", "match", "good", "bad", "line", "cause"),
    [
        (shell("true", STREAMS), "//p:Output", "a{}", "in.txt", 3, "same file as the Input"),
        (shell("true"), ZERO, "{}" + "x" * 40_000, "x" * 140_000, 3, "in one word"),
        (shell("true", STREAMS), "//p:Output", "/a/b/c/{}", "/dev/tcp/c/1", 3, "network address"),
        (staged(), "//FileName", "a/{}", "../1", 5, "is outside"),
        (staged(), "//URI", "http://example.org/{}", "gopher://example.org/1", 5, "no command"),
        (staged(), "//URI", "http://example.org/%20{}", "http://example.org/%001", 5, "%00"),
        (shell("true", resources=exact("TotalCPUCount", 1)), "//Exact", "{}", "many", 4, "not a number"),
    ],
    ids=range(7),
)
def test_every_member_passes_a_plain_documents_checks(plain, match, good, bad, line, cause):
    (fault,) = explain(plain, assign(values(good.format(1), good.format(2), bad), match)).faults
    assert (fault.line, fault.cause.startswith("in member 2, "), cause in fault.cause) == (line, True, True)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (loop(8999, 0, -1), "in member 8999, 0 is not"),
        (loop(0, 8999), "0 is not"),
        (values(*range(1, 500), 10**9, *range(500, 999)), "in member 499, 1000000000 is not"),
    ],
    ids=["last", "first", "greatest"],
)
def test_a_bad_value_among_thousands_is_refused_after_a_few_plans(times, cause, monkeypatch):
    plans, plan = [], Compiler.plan
    monkeypatch.setattr(Compiler, "plan", lambda *given, **named: plans.append(1) or plan(*given, **named))
    timed = document(posix("<posix:WallTimeLimit>1</posix:WallTimeLimit>"))

    (fault,) = explain(timed, assign(times, "//p:WallTimeLimit")).faults

    assert fault.cause.startswith(cause)
    assert len(plans) <= 3


def test_a_later_members_text_draws_its_warning_and_stays_in_the_array():
    report = explain(shell("true"), assign(values("a", "$HOME"), ZERO))
    assert report.summary.startswith("2 members in 1 group;")
    assert [each.cause for each in report.warnings] == [
        "in member 1, $HOME is passed on as text, and is not expanded"
    ]


def test_an_output_that_only_some_members_share():
    def report(*outputs):
        return explain(shell("true", STREAMS), assign(values(*outputs), "//p:Output"))

    assert "subfolder" not in report("a", "b", "/dev/null", "/dev/null").summary
    assert "subfolder" in report("a", "b", "./a").summary
    assert "overwrite each other's Output /x/a" in report("/x/a", "/x/b", "/x/a").faults[0].cause


def test_a_swept_login_is_never_shown():
    report = explain(
        staged(), assign(values("ftp://me:hush1@example.org/a", "ftp://me:hush2@example.org/b"), "//URI")
    )
    assert not report.faults
    assert "hush" not in repr(report)


def test_several_arrays_are_not_one_script():
    with pytest.raises(Refused, match="more than one script"):
        Client("slurm").script(loads(counting("true", 1002)))


def test_a_key_tells_sweeps_apart_but_not_layouts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Client("local") as client:
        first = client.submit(loads(counting("true", 2)), key="k")
        assert client.submit(loads(counting("true", 2).replace("><", "> <!-- --> <")), key="k") == first
        with pytest.raises(Refused, match="another job"):
            client.submit(loads(counting("true", 3)), key="k")
        assert [each.id for each in first.wait(60)] == list(first.jobs) == [f"{first.id}.0", f"{first.id}.1"]


@pytest.mark.slow
def test_scripts_pass_shellcheck(tmp_path):
    require("shellcheck")
    plain = document(posix(arguments("X") + STREAMS))
    job = loads(
        swept(plain, sweep(assign(values("a b", "$c"), "//p:Argument"), fill(loop(1, 2), "deck", "@T")))
    )
    for backend in ("slurm", "pbs", "local"):
        (tmp_path / f"{backend}.sh").write_text(Client(backend).script(job))
    done = subprocess.run(
        ["shellcheck", "--format=gcc", *tmp_path.glob("*.sh")], capture_output=True, text=True, check=False
    )
    assert (done.stdout, done.returncode) == ("", 0)


def test_a_key_does_not_depend_on_a_swept_password():
    def digest(second):
        job = loads(swept(staged(), sweep(assign(values("ftp://example.org/a", second), "//URI"))))
        return SubmitRequest(job=job).digest

    assert digest("ftp://me:1@example.org/b") == digest("ftp://me:2@example.org/b")
    assert digest("ftp://me:1@example.org/b") != digest("ftp://me:1@example.org/c")


def test_a_key_does_not_depend_on_a_password_that_is_swept_as_a_part_of_a_uri():
    def digest(start, second):
        part = assign(values("a", second), f"substring(//URI, {start}, 1)")
        job = loads(swept(staged(source="ftp://me:P@example.org/F"), sweep(part)))
        return SubmitRequest(job=job).digest

    assert digest(10, "b") == digest(10, "c")
    assert digest(24, "b") != digest(24, "c")


def test_what_is_no_job_or_no_key_is_a_type_error():
    with pytest.raises(TypeError, match="use load"):
        Client("local").submit("job.jsdl")
    with pytest.raises(TypeError, match="a key is a str"):
        Client("local").submit(loads(counting("true", 2)), key=17)
