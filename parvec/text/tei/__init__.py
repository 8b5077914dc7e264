"""TEI XML, and the British National Corpus's dialect of it."""

from parvec.text.tei.documents import read_tei
from parvec.text.tei.markup import included_files

__all__ = ["included_files", "read_tei"]
