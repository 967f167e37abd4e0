"""A sweep with a column in each kind of place."""

from jsdl_lrms import Application, DataStaging, InFileSystem, Job, Resources, Spmd

STUDY = Job(
    name="run-{case}",
    application=Application(
        executable="solve",
        arguments=["{case}", "--grid={n}x{n}", InFileSystem("HOME", "in/{case}")],
        environment={"CASE": "{case}"},
        output="{case}.out",
        spmd=Spmd(variation="MPI", processes="{n}"),
    ),
    resources=Resources(
        individual_physical_memory="{memory}",
        total_resource_count="{nodes}",
        wall_time="{time}",
        wrapper=["tool", "{case}", "{time}"],
    ),
    data_staging=[DataStaging(file_name="f"), DataStaging(file_name="g", source="https://example.org/{n}")],
)
ROWS = [
    {"case": "007", "n": 2, "memory": "1G", "nodes": "1", "time": "90m", "note": " as typed "},
    {"case": "a <b> {n}", "n": 4, "memory": "2G", "nodes": "2-4", "time": "1h", "note": ""},
]
