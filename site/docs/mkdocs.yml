# The manual's site. The `docs` target builds it, and hooks.py adds the pages that are not in docs/.
site_name: riffle
docs_dir: ../../docs
use_directory_urls: false
hooks: [hooks.py]
extra_css: [manual.css]
extra_javascript: [verdicts/riffle-cards.js]
markdown_extensions:
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tabbed: {alternate_style: true}
theme:
  name: material
  font: false
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light}
