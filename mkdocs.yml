site_name: jsdl-lrms
site_dir: build/site
use_directory_urls: false
hooks: [docgen/site.py]
theme:
  name: readthedocs
  highlightjs: false
extra_css: [tables.css]
markdown_extensions:
  - toc: {permalink: true}
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
