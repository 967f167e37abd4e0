from jsdl_lrms.testing.contract import Contract


class TestOverSsh(Contract):
    launcher, nodes, postponement = "other", 3, "--begin=now+3600"
