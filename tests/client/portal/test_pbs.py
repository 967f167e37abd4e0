import sys

from jsdl_lrms import Application, Job
from jsdl_lrms.backends.pbs.replies import quantity

from ...backends.pbs.live import ON_SITE, attributes, keeps_history
from ...support import until

HUNGRY = "import os, time\nheld = b'x' * 10**8\nwhile not os.path.exists('go'): time.sleep(0.2)"


def test_a_real_pbs_tells_the_peak_if_it_keeps_history(pbs_user):
    job = Job(application=Application(executable=sys.executable, arguments=["-c", HUNGRY]))
    id = pbs_user.submit(job, *ON_SITE)
    until(lambda: (quantity(attributes(pbs_user, id).get("resources_used.mem", "")) or 0) > 10**8, 240)
    pbs_user.write("go", "")

    status = pbs_user.wait(id)
    assert status["state"] == "finished"
    assert not keeps_history(pbs_user) or 10**8 < status["peak_memory"] < 2 * 10**8
