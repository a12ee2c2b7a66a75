site_name: wumpus-pomdp
site_description: Exact beliefs and near-optimal planning in the wumpus world
site_dir: build/docs
use_directory_urls: false  # so that the pages open from a folder, with no server
strict: true

theme:
  name: material
  font: false  # the default fonts come from the network
  features: [navigation.tabs, navigation.footer, content.code.copy]

extra:
  polyfills: [theme/iframe-worker.js]  # under this name it replaces the one from the network
extra_css: [theme/wide.css]
exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - offline  # the search index as a script, which a page opened from disk may load
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/theme/fence_doctests.py]
            filters: ["!^_", "!^scene$"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_attribute_values: false
            show_bases: false
            show_if_no_docstring: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - tutorial.md
  - Students:
      - student/play.md
      - student/reasoning.md
      - student/logic.md
      - student/small-agents.md
      - student/write-an-agent.md
      - student/write-a-planner.md
      - student/other-languages.md
  - Teachers:
      - teacher/class.md
      - teacher/fair-marks.md
      - teacher/worlds.md
      - teacher/grading.md
  - Researchers:
      - researcher/experiments.md
      - researcher/studies.md
      - researcher/plots.md
      - researcher/policies.md
      - researcher/optimum.md
      - researcher/add-a-rule.md
      - researcher/other-libraries.md
      - researcher/learning.md
      - researcher/language-models.md
      - researcher/quiz.md
      - researcher/datasets.md
  - How it works:
      - how-it-works/architecture.md
      - how-it-works/belief.md
      - how-it-works/sra.md
      - how-it-works/mra.md
      - how-it-works/uba.md
      - how-it-works/uba-without-table.md
      - how-it-works/values.md
      - how-it-works/simulation.md
      - how-it-works/rla.md
      - how-it-works/optimum.md
  - Reference:
      - reference/rules.md
      - reference/courses.md
      - reference/course-agents.md
      - reference/agents.md
      - reference/belief.md
      - reference/commands.md
      - reference/result-files.md
      - reference/world-files.md
      - reference/lba.md
      - reference/cache.md
      - reference/theseus.md
      - reference/scores.md
  - API:
      - api.md
      - api/wumpus.md
      - api/belief.md
      - api/planners.md
      - api/experiments.md
      - api/reasoning.md
      - api/adapters.md
