title: torchlemma
author: the torchlemma authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, src, tests, tools, examples, benchmarks, README.md]

execute:
  # `make book` runs the chapters itself, in the order of their needs, and stores the outputs.
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  home_page_in_navbar: true
  use_issues_button: false
  use_repository_button: false

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  config:
    autodoc_typehints: none
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      home_page_in_toc: true
      navbar_persistent: []  # the theme would show a second search bar
      use_download_button: true
    myst_heading_anchors: 2
    nb_render_markdown_format: myst  # steps are Markdown outputs with mathematics in them
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nitpick_ignore: [["py:exc", RuntimeError], ["py:exc", ValueError]]
