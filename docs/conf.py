"""Builds the manual: sphinx-build -W docs site"""

project = "formulapi"
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
myst_heading_anchors = 3
autodoc_typehints = "none"
numpydoc_show_class_members = False
html_theme_options = {"description": "R-style formula modelling for Python", "page_width": "1150px"}
html_show_copyright = False
