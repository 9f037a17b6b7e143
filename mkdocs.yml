site_name: rnn2fsa
site_description: Shows what a recurrent network has learned, as a small automaton
site_dir: build/site
use_directory_urls: false  # so that the built pages open from a folder; only search needs a server
theme:
  name: readthedocs
  highlightjs: false  # which would be loaded from the web
extra_css: [site.css]
hooks: [tools/site_pages.py]
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Overview: README.md
  - tutorial.md
  - how-it-works.md
  - Guides:
      - models.md
      - own-code.md
      - own-cell.md
      - onnx.md
      - keras.md
      - extraction.md
      - probabilistic.md
      - pushdown.md
      - programs.md
      - report.md
      - verification.md
      - families.md
      - repair.md
      - sweeps.md
      - grammars.md
      - testing.md
      - learning-from-words.md
      - learning.md
      - training.md
      - experiments.md
      - notebooks.md
  - Reference:
      - reference.md
      - flags.md
      - formats.md
      - CHANGELOG.md
  - Results:
      - results.md
      - start-up.md
      - state-tracking.md
      - transduction.md
      - probing.md
      - agreement.md
      - entailment.md
      - reading.md
  - Development:
      - CONTRIBUTING.md
      - architecture.md
