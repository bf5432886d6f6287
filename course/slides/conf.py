"""Sphinx's settings for the slide decks. See docs/publishing.md."""

from importlib.resources import files

project = "Fairness, Computed"
extensions = [
    "myst_parser",
    "sphinx.ext.mathjax",
    "sphinx_revealjs",
    "course.slides.chapter_outputs",
]
myst_enable_extensions = ["colon_fence", "dollarmath"]
templates_path = ["templates"]
html_copy_source = False
html_scaled_image_link = False  # a figure is no link to itself

# This build of MathJax is one file, with no fonts to fetch.
mathjax_path = "tex-svg.js"
revealjs_static_path = [
    "slides.css",
    str(files("sphinx-mathjax-offline") / "static" / "mathjax" / mathjax_path),
]
revealjs_html_theme = "revealjs-simple"
revealjs_style_theme = "white"  # most of the others fetch their fonts from a third party
revealjs_css_files = ["slides.css"]
revealjs_script_conf = {"width": 1280, "height": 720, "hash": True, "slideNumber": "c/t"}
revealjs_script_conf |= {"transition": "none", "center": False, "pdfMaxPagesPerSlide": 1}
revealjs_script_plugins = [{"name": "RevealNotes", "src": "revealjs/plugin/notes/notes.js"}]
