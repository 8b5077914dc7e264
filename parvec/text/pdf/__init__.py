"""The text layer of a PDF. PDFium gives glyphs and their places, from which lines are made."""

from parvec.text.pdf.pages import read_pdf

__all__ = ["read_pdf"]
