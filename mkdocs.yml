site_name: Surefoot
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - Three jobs: [houses.md, hospital.md, sales.md]
  - Using it: [command.md, files.md, report.md, model-files.md, service.md, api.md, answers.md, targets.md, censored.md, text.md, dates.md, maps.md, large-tables.md, settings.md, suggest.md, plots.md, coming-from.md]
  - Methods: [intervals.md, sparsity.md, forests.md, smoothers.md, linear.md, compare.md]
  - Studies: [simulations.md, thesis.md]
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/trials.md
      - benchmarks/intervals.md
      - benchmarks/tables.md
      - benchmarks/series.md
      - benchmarks/maps.md
      - benchmarks/text-and-censoring.md
      - benchmarks/answers.md
      - benchmarks/sparsity.md
      - benchmarks/speed.md
      - benchmarks/methods.md
      - benchmarks/encodings.md
