SHELL := bash
ENTER := source setup.bash &&
RIG ?= uav
OUT ?= out/demo
export RIG INPUT OUT

.PHONY: demo setup test lint clean

demo:
	@scripts/setup.sh runtime
	@$(ENTER) scripts/demo.sh

setup:
	@scripts/setup.sh development

test: lint
	$(ENTER) pytest

lint: setup
	$(ENTER) ruff check . && ruff format --check . && mypy

clean:
	rm -rf .venv build install log
