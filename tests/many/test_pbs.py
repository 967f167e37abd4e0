from ..backends.pbs.conftest import user as user
from .batches import Batches


class TestPbs(Batches):
    backend = "pbs"
