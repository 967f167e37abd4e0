"""Published documents, planned and never run. docs/reference/dialects.md credits and counts them."""

import json
import re
from collections import Counter

import pytest
from click.testing import CliRunner

from jsdl_lrms.cli.main import jsdl

from ...support import PROJECT, reference

# Each cause that the manual lists, and the refusals that it stands for. None is a matter of form.
CAUSES = {
    "A URI's scheme needs a command": r"URI: the site has no command",
    "An ApplicationName needs an entry": r"ApplicationName: there is no Executable, and the site has no",
    "A file system needs a place": r"\w+: the place of the file system \w+ is not known",
    "A vendor's element may be a requirement": r"\w+: .* may be a requirement",
    "A place is a variable, or relative": (
        r"MountPoint: .* not an absolute path|FilesystemName: the name '\$|URI: is relative"
    ),
    "Nothing to run": r"Executable: is missing",
    "A DataStaging names no file": r"DataStaging: has no FileName|FileName: is empty",
    "A template's placeholder is unfilled": r"SPMDVariation: .* SPMD_VARIATION|Match: .*PLENGTH",
    "A HostName is a grid address": r"HostName: '\w+[@:].*' is not a host name",
    "Resources contradict each other": r"\w+: .* cannot hold together with",
    "A sweep picks text that is not there": r"Match: starts at character",
    "Not JSDL": r"JobDefinition: this is not a JSDL document",
}
_COMMANDS = 'fetch = ["get", "{{uri}}", "{{file}}"]\nsend = ["put", "{{file}}", "{{uri}}"]'
OF_THE_SITE = set(list(CAUSES)[:3])


def explained(path, *options):
    """The refusals of a document, each as `ELEMENT: cause`."""
    result = CliRunner().invoke(
        jsdl,
        ["explain", "--backend=slurm", "--json", *options, str(path)],
        catch_exceptions=False,
        env={"PATH": ""},
    )
    remarks = [line for line in result.stderr.splitlines() if "warning: " not in line]
    assert result.exit_code == (2 if remarks else 0)
    assert remarks or json.loads(result.stdout)["entries"]
    last_line = len(path.read_bytes().splitlines())
    refusals = []
    for remark in remarks:
        placed = re.fullmatch(rf"{re.escape(str(path))}:(\d+): (.+)", remark)
        assert placed, remark
        assert 1 <= int(placed[1]) <= last_line
        refusals += [] if placed[2].endswith("are not shown") else [placed[2]]
    return refusals


def cause_of(refusal):
    return next((cause for cause, pattern in CAUSES.items() if re.match(pattern, refusal)), refusal)


def profile_for(refusals):
    """What an administrator would write, on reading these refusals."""
    tables = {
        r"by the scheme ([\w+.-]+)": '[schemes."{}"]\n' + _COMMANDS,
        r"and the site has no ([^;]+)": '[applications."{}"]\nexecutable = "/bin/true"',
        r"file system (\w+) is not known": '[file_systems.{}]\nmount_point = "/data"',
    }
    text = "\n".join(refusals)
    return "\n".join(
        table.format(name) for pattern, table in tables.items() for name in set(re.findall(pattern, text))
    )


def published(heading):
    section = (
        (PROJECT / "docs/reference/dialects.md")
        .read_text()
        .partition(f"| {heading} |")[2]
        .partition("\n\n")[0]
    )
    return {name: int(count) for name, count in re.findall(r"^\| (.+?) \| (\d+) \|", section, re.MULTILINE)}


@pytest.fixture
def documents():
    return sorted(reference("corpus").glob("*/*"))


def test_every_refusal_has_a_published_cause_and_the_counts_hold(documents, tmp_path):
    outcomes, counts = Counter(), Counter()
    for path in documents:
        refusals = explained(path)
        causes = set(map(cause_of, refusals))
        assert causes <= CAUSES.keys(), path
        counts.update(causes)
        if not causes:
            outcomes["Planned as it stands"] += 1
        elif causes <= OF_THE_SITE:
            (tmp_path / "site.toml").write_text(profile_for(refusals))
            assert not explained(path, "--site", str(tmp_path / "site.toml")), path
            outcomes["Planned once a site profile says what it lacks"] += 1
        else:
            outcomes["Refused"] += 1
    assert (dict(outcomes), dict(counts)) == (published("Outcome"), published("Cause"))
