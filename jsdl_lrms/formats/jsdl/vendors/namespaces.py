"""The vendors' namespaces."""

from ....model import vocabulary

ARC = "http://www.nordugrid.org/ws/schemas/jsdl-arc"
GENESIS = "http://vcgr.cs.virginia.edu/jsdl/genii"
GRIDSAM = "urn:gridsam:mpi"
GRISU = "http://arcs.org.au/jsdl/jsdl-grisu"
JSAGA = "http://www.in2p3.fr/jsdl-extension"
UNICORE = vocabulary.UNICORE

VENDORS = {
    ARC: "ARC",
    GENESIS: "Genesis II",
    GRIDSAM: "GridSAM",
    GRISU: "Grisu",
    JSAGA: "JSAGA",
    UNICORE: "UNICORE",
}
