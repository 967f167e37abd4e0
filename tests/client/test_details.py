"""What the store tells of where a job came from."""

import pytest

from jsdl_lrms import load


@pytest.mark.parametrize("directive", ["--time=5", "--array=1-2"])
def test_a_job_script_is_known_by_its_file(jsdl_fake, tmp_path, directive):
    script = tmp_path / "job.sh"
    script.write_text(f"#!/bin/bash\n#SBATCH {directive}\ntrue\n")
    client = jsdl_fake.client()
    details = client.details(client.submit(load(script)).id)

    assert {each.file for each in details} == {str(script)}
