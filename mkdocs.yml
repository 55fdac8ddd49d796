site_name: fewer
strict: true
theme: readthedocs
nav:
  - index.md
  - which-method.md
  - input.md
  - chance.md
  - filters.md
  - neighbors.md
  - searches.md
  - wrappers.md
  - large-data.md
  - command.md
  - switching.md
  - limits.md
  - benchmarks.md
  - architecture.md
  - api.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            # Docstrings are completed at import, so they must be read from the running package.
            force_inspection: true
            filters: ["!^_"]
            show_root_heading: true
            show_source: false
