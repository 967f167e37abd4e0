"""What the HPC Profile Application's examples say must happen."""

from ...support import document

SHOW = '#!/bin/sh\nprintf "[%s]" "$@"\n'


def profile(executable, *arguments, more=""):
    children = f"<hpcpa:Executable>{executable}</hpcpa:Executable>"
    children += "".join(f"<hpcpa:Argument>{argument}</hpcpa:Argument>" for argument in arguments)
    return document(f"<hpcpa:HPCProfileApplication>{children}{more}</hpcpa:HPCProfileApplication>")


def test_arguments_keep_their_order_their_spaces_and_their_empty_places(user):
    show = user.write("show", SHOW, 0o755)
    cases = [
        ["-cp", "./tool.jar", "org.tool.Main"],
        ["/user:Operator@GROUP", "start the service"],
        ["one", "two", "three"],
        ["one", "two", "", "three"],
        ["one", "two", "three", ""],
    ]
    ids = [user.submit(profile(show, *arguments), "--strict") for arguments in cases]

    user.jsdl("wait", *ids)

    assert [user.jsdl("logs", id).stdout for id in ids] == ["".join(f"[{a}]" for a in case) for case in cases]


def test_relative_paths_start_in_the_working_directory_and_a_bare_name_is_found_on_path(user):
    work = user.home / "work"
    user.run("mkdir", "-p", work / "bin")
    user.write("work/in.txt", "from the input\n")
    user.write("work/bin/tool", '#!/bin/sh\ncat; pwd; echo "$SHELL"; id -un >&2\n', 0o755)
    more = (
        "<hpcpa:Input>in.txt</hpcpa:Input><hpcpa:Output>out.txt</hpcpa:Output><hpcpa:Error>err.txt</hpcpa:Error>"
        f"<hpcpa:WorkingDirectory>{work}</hpcpa:WorkingDirectory>"
        '<hpcpa:Environment name="SHELL">/bin/chosen</hpcpa:Environment>'
        f"<hpcpa:UserName>{user.account.pw_name}</hpcpa:UserName>"
    )

    for xml in (profile("bin/tool", more=more), profile("sh", "bin/tool", more=more)):
        assert user.outcome(xml, "--strict")["state"] == "finished"
        assert (work / "out.txt").read_text() == f"from the input\n{work}\n/bin/chosen\n"
        assert (work / "err.txt").read_text() == f"{user.account.pw_name}\n"


def test_a_missing_working_directory_is_a_fault_and_nothing_runs(user):
    more = f"<hpcpa:WorkingDirectory>{user.home}/absent</hpcpa:WorkingDirectory>"
    status = user.outcome(profile("touch", user.home / "ran", more=more))
    assert (status["state"], status["reason"], (user.home / "ran").exists()) == ("failed", "setup", False)


def test_another_users_name_is_rejected(user):
    xml = profile("true", more="<hpcpa:UserName>DOMAIN\\other</hpcpa:UserName>")
    assert "UserName" in user.jsdl("submit", user.save(xml), expect=2).stderr
