"""Sections as one offline HTML page, or as Markdown or LaTeX."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import jinja2

from saga.report import escaping
from saga.report.content import Finding, Section
from saga.report.rendering.typesetting import fit_to_page


def render_page(
    title: str,
    data: str,
    lead: Sequence[str],
    sections: Sequence[Section],
    *,
    verdict: str = "",
    findings: Sequence[Finding] = (),
) -> str:
    """`data` says what made the page, and `lead` holds its opening paragraphs, which follow the
    `verdict`. The page has no scripts, and needs no other file."""
    return _template("page.html.j2", autoescape=True, lstrip_blocks=True).render(
        title=title,
        data=data,
        verdict=verdict,
        lead=lead,
        findings=findings,
        sections=[section.lettered() for section in sections],
        encode=lambda png: base64.b64encode(png).decode(),
    )


def render_markdown(title: str, lead: Sequence[str], sections: Sequence[Section]) -> str:
    """The text of a page, without its charts."""
    return _template("page.md.j2", finalize=escaping.markdown).render(
        title=title, lead=lead, sections=[section.lettered() for section in sections], below="#"
    )


def render_table(section: Section, form: Literal["md", "tex"]) -> str:
    # Every value is escaped, so that a template cannot forget one.
    escape = {"md": escaping.markdown, "tex": escaping.latex}[form]
    template = _template(f"table.{form}.j2", finalize=escape)
    return template.render(table=section.lettered(), fit_to_page=fit_to_page, below="")


def _template(name: str, **options: Any) -> jinja2.Template:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        **options,
    ).get_template(name)
