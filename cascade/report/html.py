"""The report as one web page, and as a fragment for a notebook."""

from html import escape

from cascade.results import Result

__all__ = ["notebook_html", "render_html"]


def notebook_html(result: Result) -> str:
    return f"<pre>{escape(result.to_json())}</pre>"


def render_html(result: Result) -> str:
    return f'<!doctype html><meta charset="utf-8">{notebook_html(result)}'
