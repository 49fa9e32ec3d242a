"""Reading the HTML report."""

import base64
import re

from binary import tool


def chart_of(folder, title):
    """The tag and the SVG of the chart whose caption begins so. Its texts stand in comments."""
    tool("report", folder, "-o", folder / "page.html")
    figure = rf'<figcaption>{title}.*?(<\w+ [^>]*)src="data:image/svg\+xml;base64,([^"]*)"'
    tag, svg = re.search(figure, (folder / "page.html").read_text(), re.DOTALL).groups()
    return tag, base64.b64decode(svg).decode()
