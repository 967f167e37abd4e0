"""Seeded changes to documents: some that keep the meaning, and some that may break anything."""

from copy import deepcopy

from lxml import etree

from ...support import PROJECT, document, exact, posix
from .vendors import MPI, QUEUE, job, request, staging, wallclock

_RANGE = "<Range><LowerBound>1</LowerBound><UpperBound exclusiveBound='true'>9</UpperBound></Range>"
SAMPLES = [
    *(path.read_text().partition("?>")[2] for path in sorted(PROJECT.glob("examples/[hm]*.jsdl"))),
    document(
        posix(
            "<posix:Argument>a b</posix:Argument><posix:Input>in</posix:Input>"
            "<posix:Output filesystemName='W'>out</posix:Output>"
            "<posix:Environment name='A'>1</posix:Environment>"
            "<posix:WallTimeLimit>60</posix:WallTimeLimit><posix:StackSizeLimit>9999999</posix:StackSizeLimit>"
        ),
        "<CandidateHosts><HostName>n1</HostName></CandidateHosts>"
        f"<FileSystem name='W'><MountPoint>/w</MountPoint>{exact('DiskSpace', 5)}</FileSystem>"
        f"<IndividualCPUCount>{_RANGE}</IndividualCPUCount>{exact('TotalCPUTime', 90)}"
        f"{exact('TotalPhysicalMemory', 1e9)}<lrms:Module>gcc</lrms:Module><lrms:Wrapper>env</lrms:Wrapper>"
        "<lrms:SchedulerOption>--nice=1</lrms:SchedulerOption>",
        "<JobName>n</JobName><JobProject>p</JobProject>",
        staging("<Source><URI>http://example.org/a</URI></Source><Target><URI>file:///b</URI></Target>"),
    ),
    job(
        MPI.format("<mpi:ProcessorCount>4</mpi:ProcessorCount>"),
        QUEUE + request("Nodes", 2) + wallclock("Exact", 60) + exact("genii:GPUCountPerNode", 1),
        rest=staging("<Source><URI>inline://x</URI></Source><u:InlineData>text</u:InlineData>"),
    ),
]
_TEXTS = (
    *(
        "",
        " ",
        "0",
        "1",
        "-1",
        "3",
        "0.5",
        "4097",
        "1e8",
        "1e19",
        "1e308",
        "1e-320",
        "INF",
        "-INF",
        "NaN",
        "9" * 5000,
    ),
    *(
        "true",
        "a\nb",
        "$(x)",
        "'\"\\",
        "..",
        "/",
        "-",
        "\u0663",
        "\u202e",
        "{0}%s",
        "http://[",
        "ftp://a:b@c:x/",
    ),
)
_ATTRIBUTES = (
    "name",
    "level",
    "epsilon",
    "exclusiveBound",
    "filesystemName",
    "malleable",
    "actualtotalcpucount",
)
_DONORS = [xml for sample in SAMPLES for xml in etree.fromstring(sample).iter("{*}*")]


def broken(sample, random):
    root = etree.fromstring(sample, etree.XMLParser(remove_comments=True))
    for _ in range(random.randint(1, 3)):
        xml = random.choice(list(root.iterdescendants()) or [etree.SubElement(root, "a")])
        match random.randrange(8):
            case 0:
                xml.getparent().remove(xml)
            case 1:
                xml.addnext(deepcopy(xml))
            case 2:
                xml.tag = random.choice(_DONORS).tag
            case 3:
                xml.append(deepcopy(random.choice(_DONORS)))
            case 4:
                xml.set(random.choice(_ATTRIBUTES), random.choice(_TEXTS))
            case _:
                random.choice([each for each in xml.iter() if not len(each)]).text = random.choice(_TEXTS)
    return one_element_a_line(root)


def one_element_a_line(root):
    """The breaks are inside comments, where they change no text."""
    return etree.tostring(root, encoding="unicode").replace("\n", "&#10;").replace("<", "<!--\n--><").encode()


def respelled(sample, random):
    """The same job, with other prefixes, letter case, order, comments, CDATA and encoding."""

    def copy(xml, parent):
        name = etree.QName(xml)
        spelling = random.choice((str, str, str.lower, str.upper))(name.localname)
        prefixes = {random.choice((None, "a", "b")): name.namespace}
        tag = etree.QName(name.namespace, spelling)
        twin = (
            etree.Element(tag, xml.attrib, prefixes)
            if parent is None
            else etree.SubElement(parent, tag, xml.attrib, prefixes)
        )
        # Elements of one name keep their order.
        places = {child.tag: random.random() for child in xml}
        for child in sorted(xml, key=lambda child: places[child.tag]):
            copy(child, twin)
        if xml.text and not len(xml):
            cut = random.randrange(len(xml.text) + 1)
            twin.text = random.choice((str, etree.CDATA))(xml.text[:cut])
            twin.append(random.choice((etree.Comment, etree.PI))("note"))
            twin[0].tail = xml.text[cut:]
        return twin

    root = copy(etree.fromstring(sample, etree.XMLParser(remove_comments=True)), None)
    return etree.tostring(root, encoding=random.choice(("utf-8", "utf-16", "iso-8859-1", "ascii")))
