"""The tutorial, from its first command to its last, on the shared sandbox."""

from ..requirements import require
from ..support import PROJECT, User, until
from .pages import example, replay, typed


def test_the_tutorial(user):
    require("mpicc")
    ready = {"make demo": "", "source .venv/bin/activate": "", 'eval "$(jsdl sandbox start)"': ""}
    typed(user, example("docs/tutorial.md", "make demo", ready | {"examples": PROJECT / "examples"}))
    folder = user.home / "jsdl-tutorial"
    reader = User(folder, user.environment)
    assert example("docs/tutorial.md", "#SBATCH") == (folder / "train.sbatch").read_text()

    replay(reader, example("docs/tutorial.md", "jsdl run -- echo"))
    replay(reader, example("docs/tutorial.md", "jsdl explain"))
    replay(reader, example("docs/tutorial.md", "jsdl wait"))
    replay(reader, example("docs/tutorial.md", "jsdl convert"))
    # The range takes all four nodes only when the earlier jobs have left them.
    until(lambda: not user.run("squeue", "--noheader").stdout)
    replay(reader, example("docs/tutorial.md", "mpicc"))
    replay(reader, example("docs/tutorial.md", "./helo", {"/home/you": user.home}))
    replay(reader, example("docs/tutorial.md", "--table"))
    replay(reader, example("docs/tutorial.md", "jsdl resubmit"))

    typed(reader, example("docs/tutorial.md", "jsdl clean", {"jsdl sandbox stop": ""}))
    assert reader.jsdl("list", "--json").stdout == ""
