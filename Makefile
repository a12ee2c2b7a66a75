PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

RUN := $(BIN)/python -m experiments.run

.PHONY: demo test test-slow docs notebooks notebook-outputs lint bench fit pictures clean check run tenk la-tenk
.PHONY: main-job sra mra uba pomcp random lba rla-deterministic rla-biased rla-uniform

# Most of an install would go on byte-compiling modules that nothing imports. The rest are compiled at first use.
export PIP_COMPILE := 0
export PYTHONDONTWRITEBYTECODE :=

demo: $(VENV)/.ready-for-main-job  ## the main job, while the rest is installed
	@$(MAKE) --no-print-directory --jobs 2 $(VENV)/.installed main-job

main-job: $(VENV)/.ready-for-main-job
	$(RUN) --agent uba --fp 0.8 --trials 10000

test: $(VENV)/.installed-test
	$(BIN)/python -m pytest -n 2 --dist worksteal -m "not slow" $(ARGS)

test-slow: $(VENV)/.installed-test  ## the rest: large boards, published scores, notebooks, Dask
	$(BIN)/python -m pytest -n 2 --dist worksteal -m slow $(ARGS)

docs: $(VENV)/.installed-docs  ## the manual, into build/docs/
	$(BIN)/mkdocs build --strict

notebooks: $(VENV)/.installed-notebook
	$(BIN)/jupyter lab notebooks $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS)

notebook-outputs: $(VENV)/.installed-notebook  ## run them, and store what they show
	$(BIN)/python notebooks/store_outputs.py $(ARGS)

lint: $(VENV)/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-pomdp-py $(VENV)/.installed-gym  ## the times in docs/reference/scores.md
	$(BIN)/python benchmarks/peers.py
	$(BIN)/python benchmarks/main_job.py
	$(BIN)/python benchmarks/gym_speed.py
	$(BIN)/python benchmarks/belief_update.py
	$(BIN)/python benchmarks/pomcp_speed.py
	$(BIN)/python benchmarks/planner_kit.py
	$(BIN)/python benchmarks/large_boards.py
	$(BIN)/python benchmarks/logic_speed.py
	$(BIN)/python benchmarks/sentences.py

fit: $(VENV)/.installed  ## uba's value network, from nothing
	$(BIN)/python -m benchmarks.training $(ARGS)

pictures: $(VENV)/.installed  ## the README's
	mkdir -p results
	$(RUN) --agent uba --fp 0.8 --trials 40 --seed 1 --out results/picture.csv
	$(BIN)/wumpus replay results/picture.csv --trial 6 --gif docs/replay.gif

check: $(VENV)/.installed  ## is everything in place?
	$(BIN)/python --version
	$(BIN)/python -m pip check
	$(BIN)/python -c "import belief, experiments, planners, wumpus; print('Ready.')"

sra mra uba pomcp random: $(VENV)/.installed  ## one game, board by board
	$(RUN) --agent $@ --show 0 $(ARGS)

lba: $(VENV)/.installed-llm  ## needs a Gemini key, or ARGS="--set base_url=... --set model=..."
	$(RUN) --agent lba --show 0 $(ARGS)

rla-deterministic: FP := 1
rla-biased: FP := 0.8
rla-uniform: FP := 0.3334
rla-deterministic rla-biased rla-uniform: $(VENV)/.installed
	$(RUN) --agent rla --fp $(FP) --show 0 $(ARGS)

run: $(VENV)/.installed  ## one game of AGENT
	$(RUN) --agent "$(or $(AGENT),uba)" --show 0 $(ARGS)

tenk: $(VENV)/.installed  ## 10,000 trials of AGENT at fp 1
	$(RUN) --agent "$(or $(AGENT),uba)" -t 10000 -f wumpus_out.txt $(ARGS)

LEARNER = $(RUN) --agent "$(or $(AGENT),rla)" --hide-fp $(ARGS)

la-tenk: $(VENV)/.installed  ## 10,000 trials of AGENT on the even mix, not told fp
	mkdir -p results
	$(LEARNER) -n 1 -t 3334 -f results/deterministic.txt
	$(LEARNER) -n 0.8 -t 3333 -f results/biased.txt
	$(LEARNER) -n 0.3334 -t 3333 -f results/uniform.txt
	cat results/deterministic.txt results/biased.txt results/uniform.txt > results/joined.txt
	mv results/joined.txt wumpus_out.txt
	@$(BIN)/python -c "from experiments import load; scores = load('wumpus_out.txt')['score']; \
	print(f'All {len(scores):,} trials, in wumpus_out.txt: mean {scores.mean():.2f}, se {scores.sem():.2f}')"

clean:  ## leaves results/ and the table cache alone
	rm -rf $(VENV) build dist *.egg-info .*_cache

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.ready-for-main-job: pyproject.toml | $(BIN)/pip
	sed -n '/# What the main job imports/,/# The rest/s/^ *"\([^"]*\)".*/\1/p' pyproject.toml > $(VENV)/main-job.txt
	$(BIN)/python -m pip install --quiet --requirement $(VENV)/main-job.txt
	touch $@

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ $(VENV)/.installed
