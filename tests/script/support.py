"""Checking the text of scripts."""

import subprocess
import tempfile
from pathlib import Path

from ..requirements import require

TRAPS = [
    *(
        "$(touch ran)",
        "`touch ran`",
        ";touch ran;",
        "a[$(touch ran)]",
        "\ntouch ran\n",
        "'",
        '"',
        "\\",
        "\\'",
        "$'",
    ),
    *(
        "${HOME}",
        "*",
        "~",
        "!!",
        "-",
        "--",
        "-n",
        "#",
        "\n#SBATCH --exclusive\n",
        "\r\n",
        " ",
        "\t",
        "%j",
        "%s",
    ),
    *(
        "{{ 1 }}",
        "{% raw %}",
        "END",
        ":",
        "=",
        ")",
        "\x7f",
        "\x85",
        "\u2028",
        "\u202e",
        "\u2019",
        "\u00e9",
        "+",
    ),
]


def shellcheck(scripts):
    """What it says of the generated part of each. The run-time is checked once, as it is."""
    require("shellcheck")
    with tempfile.TemporaryDirectory() as folder:
        for number, script in enumerate(scripts):
            Path(folder, f"{number}.sh").write_text(script.partition("\n# ---- runtime/ending.sh")[0])
        files = list(Path(folder).iterdir())
        assert files
        done = subprocess.run(["shellcheck", "-fgcc", *files], capture_output=True, text=True, check=False)
    return done.stdout + done.stderr
