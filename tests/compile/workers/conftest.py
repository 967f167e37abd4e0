import pytest


@pytest.fixture(params=["local", "slurm", "pbs"])
def backend(request):
    return request.param


@pytest.fixture
def someone(request, backend):
    someone = request.getfixturevalue({"local": "local_user", "slurm": "user", "pbs": "pbs_user"}[backend])
    site = someone.write("site.toml", f'backend = "{backend}"\ngrace = 2\nfile_lag = 2\n')
    someone.environment["JSDL_LRMS_SITE"] = str(site)
    return someone
