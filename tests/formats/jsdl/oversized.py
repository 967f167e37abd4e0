"""Documents past each limit, and just within it. benchmarks/limits.py times them."""

from jsdl_lrms.formats.jsdl.parsing import MAX_BYTES, MAX_ELEMENTS

from ...support import document, posix


def _filled(part, around="{}"):
    """As many of a numbered part as the size limit lets in."""
    count = (MAX_BYTES - 4096) // len(part.format(0))
    return around.format("".join(part.format(number) for number in range(count)))


def _with_entities(declarations):
    return f"<!DOCTYPE JobDefinition [{declarations}]>{document(posix(executable='&e9;'))}"


_LAUGHS = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
_SWEEP = """<Sweep xmlns="http://schemas.ogf.org/jsdl/2009/03/sweep"><Assignment><DocumentNode>
<NamespaceBinding ns="http://schemas.ggf.org/jsdl/2005/11/jsdl-posix" prefix="p"/>
<Match>//p:Executable</Match></DocumentNode>
<LoopInteger xmlns="http://schemas.ogf.org/jsdl/2009/03/sweep/functions" start="1" end="1000000000000"/>
</Assignment></Sweep>"""

# By name: what makes the document, and what its refusal says.
PAST = {
    "size": (lambda: document(posix()) + " " * 8 * MAX_BYTES, "larger than the limit"),
    "elements": (lambda: document(posix(), _filled("<a/>")), "more elements than"),
    "nesting": (lambda: document(posix(), "<a>" * 500_000 + "</a>" * 500_000), "nested deeper than"),
    "attributes": (
        lambda: _filled(' p:a{:05x}=""', f'<a xmlns:p="{"n" * 200}"{{}}/>'),
        "more attributes than",
    ),
    "namespaces": (lambda: _filled(' xmlns:a{:05x}="n"', "<a{}/>"), "more namespaces"),
    "long namespace": (lambda: f'<a xmlns="{"n" * 2**21}">{"<a/>" * 90_000}</a>', "more characters than"),
    "long name": (lambda: document(posix(), f"<{'a' * 40_000}/>" * 100), "more characters than"),
    "entity bomb": (lambda: _with_entities(_LAUGHS), "DOCTYPE"),
    "one large entity": (
        lambda: _with_entities(f'<!ENTITY e9 "{"a" * 2**20}">').replace("&e9;", "&e9;" * 10**5),
        "DOCTYPE",
    ),
    "external entity": (lambda: _with_entities('<!ENTITY e9 SYSTEM "outside">'), "DOCTYPE"),
    "external parameter": (lambda: _with_entities('<!ENTITY % p SYSTEM "outside"> %p;'), "DOCTYPE"),
    "external DTD": (lambda: f'<!DOCTYPE a SYSTEM "outside">{document(posix())}', "DOCTYPE"),
    "sweep": (
        lambda: document(posix()).replace("</JobDefinition>", f"{_SWEEP}</JobDefinition>"),
        "the limit is",
    ),
    "faults": (lambda: document(posix(), "<a/>" * (MAX_ELEMENTS - 10)), "reading stopped here"),
}


def _numbered(part, count):
    return "".join(part.format(number) for number in range(count))


_STAGING = "<DataStaging><FileName>f{0}</FileName><Source><URI>file:///{0}</URI></Source></DataStaging>"
_FILE_SYSTEM = '<FileSystem name="f{0}"><MountPoint>/{0}</MountPoint></FileSystem>'
_VARIABLE = '<posix:Environment name="{}{{}}">1</posix:Environment>'

# By name: what makes a document of about so many elements. At `MAX_WITHIN`, each nears a limit.
MAX_WITHIN = 72_000
WITHIN = {
    "arguments": lambda n: document(posix(_numbered("<posix:Argument>{}</posix:Argument>", n))),
    "variables": lambda n: document(posix(_numbered(_VARIABLE.format("A"), n))),
    "refused variables": lambda n: document(posix(_numbered(_VARIABLE.format("A-"), n))),
    "hosts": lambda n: document(
        posix(), f"<CandidateHosts>{_numbered('<HostName>n{}</HostName>', n)}</CandidateHosts>"
    ),
    "modules": lambda n: document(posix(), _numbered("<lrms:Module>m{}</lrms:Module>", n)),
    "scheduler options": lambda n: document(
        posix(), _numbered("<lrms:SchedulerOption>--o{}</lrms:SchedulerOption>", n)
    ),
    "projects": lambda n: document(posix(), identification=_numbered("<JobProject>p{}</JobProject>", n)),
    "file systems": lambda n: document(posix(), _numbered(_FILE_SYSTEM, n // 2)),
    "staged files": lambda n: document(posix(), rest=_numbered(_STAGING, n // 4)),
    "unknown elements": lambda n: document(posix(), identification=_numbered("<a{}/>", n)),
}
