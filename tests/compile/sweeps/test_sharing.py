"""Files and Targets that members have in common."""

import pytest

from jsdl_lrms import Application, Client, DataStaging, Job, Refused, Sweep, loads

from .support import ZERO, assign, fill, shell, sweep, swept, values

SCRATCH = '<FileSystem name="S"><MountPoint>/scratch</MountPoint></FileSystem>'
TWO = assign(values(1, 2), ZERO)


def staging(name="f", *, base=None, flag="overwrite", delete=False, **ends):
    inside = f"<FileName>{name}</FileName>" + (f"<FilesystemName>{base}</FilesystemName>" if base else "")
    inside += f"<CreationFlag>{flag}</CreationFlag>"
    inside += f"<DeleteOnTermination>{str(delete).lower()}</DeleteOnTermination>"
    inside += "".join(f"<{end.title()}><URI>{uri}</URI></{end.title()}>" for end, uri in ends.items())
    return f"<DataStaging>{inside}</DataStaging>"


def findings(part, rest="", more=""):
    """The causes of the faults, and of the warnings, each as one text."""
    plain = shell("true", more, resources=SCRATCH, rest=rest)
    report = Client("slurm").explain(loads(swept(plain, sweep(part))))
    return tuple("; ".join(each.cause for each in found) for found in (report.faults, report.warnings))


@pytest.mark.parametrize("flag", ["overwrite", "dontOverwrite"])
@pytest.mark.parametrize("uri", ["file:///in/{}", "data:,{}", "http://example.org/in?n={}"])
def test_members_share_a_fetched_file_only_if_it_has_one_source(uri, flag):
    def faults(*names):
        sources = assign(values(*map(uri.format, names)), "//URI")
        return findings(sources, staging(base="S", flag=flag, source="file:///x"))[0]

    assert faults("a", "a") == ""
    assert faults("a", "a", "b") == "members would overwrite each other's FileName /scratch/f"


@pytest.mark.parametrize("deletes", [("true", "false"), ("false", "true")])
def test_no_member_may_delete_a_file_that_another_fetches(deletes):
    part = assign(values(*deletes), "//DeleteOnTermination")
    assert "FileName /scratch/f" in findings(part, staging(base="S", source="file:///x"))[0]


def test_members_may_have_files_of_their_own_in_a_directory_that_all_fetch():
    output = '<posix:Output filesystemName="S">o</posix:Output>'
    part = assign(values("f/1", "f/2", "f/3"), "//p:Output")
    assert findings(part, staging(base="S", source="file:///x"), output) == ("", "")


@pytest.mark.parametrize("names", [("out", "out/sub"), ("out/sub/deep", "out")])
def test_a_file_inside_another_members_directory_is_shared(names):
    part = assign(values(*names), "//FileName")
    assert "subfolder" in findings(part, staging(delete=True))[1]
    assert "overwrite each other's" in findings(part, staging(base="S", delete=True))[0]


def test_two_spellings_of_a_directory_are_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    more = "<posix:Output>o</posix:Output><posix:WorkingDirectory>w</posix:WorkingDirectory>"

    def warnings(other):
        return findings(assign(values("w", tmp_path / other), "//p:WorkingDirectory"), more=more)[1]

    assert "subfolder" in warnings("w")
    assert warnings("w2") == ""


@pytest.mark.parametrize("source", [{}, {"source": "file:///in"}])
@pytest.mark.parametrize("delete", [True, False])
@pytest.mark.parametrize("flag", ["overwrite", "dontOverwrite", "append"])
def test_members_may_share_a_target_only_to_append(flag, delete, source):
    faults, _ = findings(TWO, staging(flag=flag, delete=delete, **source, target="file:///all/f"))
    assert ("same Target" in faults) == (flag != "append")


@pytest.mark.parametrize(
    ("argument", "staged", "refused"),
    [
        ("input.dat", False, True),
        ("--in=./input.dat", False, True),
        ("input.dat", True, False),
        ("../input.dat", False, False),
        ("absent.dat", False, False),
        ("found.txt", False, False),
        ("empty", False, True),
        ("folder", False, True),
        (".", False, False),
    ],
)
def test_an_input_that_a_subfolder_would_hide_is_refused(argument, staged, refused, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("input.dat", "found.txt"):
        (tmp_path / name).write_text("data")
    (tmp_path / "empty").touch()
    (tmp_path / "folder").mkdir()
    job = Job(
        application=Application(executable="grep", arguments=["{index}", argument], output="found.txt"),
        data_staging=[DataStaging(file_name="input.dat", source=b"data")] * staged,
    )
    faults = Client("local").explain(Sweep(job, range(3))).faults
    assert ["write ../" in each.mend for each in faults] == [True] * refused


@pytest.mark.parametrize("name", ["input.dat", "input.dat/inside"])
def test_an_uploaded_input_that_a_subfolder_would_hide_is_refused(name, tmp_path):
    job = Job(application=Application(executable="grep", arguments=["{index}", "input.dat"], output="found"))
    with pytest.raises(Refused, match=r"write \.\./input\.dat"):
        Client("local", home=tmp_path).submit(Sweep(job, range(3)), files={name: b"data"})


@pytest.mark.parametrize(
    ("match", "texts", "shared"),
    [
        ("//FileName", ("a", "b"), False),
        ("//FileName", ("a/f", "b/f"), True),
        ("//URI", ("file:///all/", "file:///all/./%66"), True),
        ("//URI", ("http://example.org/put?n=1", "http://example.org/put?n=2"), False),
        ("//URI", ("http://example.org/put?sig=1", "http://example.org/put?sig=2"), True),
    ],
)
def test_targets_are_compared_by_where_the_file_lands(match, texts, shared):
    faults, warnings = findings(assign(values(*texts), match), staging(delete=True, target="file:///all/"))
    assert (bool(faults), "same Target" in faults + warnings) == (shared, shared)


@pytest.mark.parametrize("uri", ["http://example.org/{index}", "http://example.org/all"])
def test_the_targets_that_count_are_those_of_the_transfer_jobs(uri, tmp_path):
    (site := tmp_path / "site.toml").write_text('network = false\ntransfer_queue = "out"\n')
    staged = DataStaging(file_name="f{index}" if uri.endswith("all") else "f", target=uri)
    sweep = Sweep(Job(application=Application(executable="true"), data_staging=[staged]), range(2))
    faults = Client("slurm", site=site).explain(sweep).faults
    assert ["same Target" in each.cause for each in faults] == [True] * uri.endswith("all")


@pytest.mark.parametrize(
    ("input", "warned"), [(' filesystemName="S">t', True), (">/data/t", True), (">t", False), (">/at", False)]
)
def test_an_input_that_misses_the_filled_template_draws_a_warning(input, warned):
    warnings = findings(fill(values(1, 2), "t", "T"), more=f"<posix:Input{input}</posix:Input>")[1]
    assert ("not filled in" in warnings) == warned


@pytest.mark.parametrize("argument", ["{}/t", "--input={}/t"])
def test_the_whole_path_of_the_template_itself_is_refused(argument, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    more = f"<posix:Argument>{argument.format(tmp_path)}</posix:Argument>"
    assert "names the template t itself" in findings(fill(values(1, 2), "t", "T"), more=more)[0]


@pytest.mark.slow
@pytest.mark.parametrize("element", ["Argument", "Input"])
def test_a_path_that_only_the_node_can_follow_to_the_template_fails(element, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t").write_text("T")
    (tmp_path / "link").symlink_to(tmp_path)
    more = f"<posix:{element}>{tmp_path}/link/t</posix:{element}>"
    xml = swept(shell("cat $1", more), sweep(fill(values(1, 2), "t", "T")))
    statuses = Client("local", home=tmp_path / "store").submit(loads(xml)).wait(timeout=120)
    assert [(each.reason, "template itself" in each.message) for each in statuses] == [("setup", True)] * 2
