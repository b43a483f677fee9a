TOOLS := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/zklocks-tools
export PATH := $(TOOLS)/bin:$(PATH)

# Debug information is slow to compile and to link, and no test needs it.
test test-real lint: export GOFLAGS := $(shell go env GOFLAGS) -gcflags=all=-dwarf=false -ldflags=-w

.PHONY: build test test-real lint setup dist docs picture bench fuzz

build:
	go build -o zklocks .

# The servers and clients are installed while the linter works. zkclient takes longest, so it starts first.
test:
	$(MAKE) --no-print-directory -j2 lint setup
	scripts/test ./zkclient/... ./...

# What depends on the server's version, on each release but Debian's; then the
# tests that name a release or a product.
BY_RELEASE := ./zkclient/... $(addprefix ./test/e2e/,cleanup locks files screen proof) ./internal/datadir
OLDEST_AND_NEWEST := -skip '^TestConnect$$' $(BY_RELEASE) ./test/e2e/connect ./test/e2e/profile
test-real:
	scripts/setup "$(TOOLS)" real tests goreleaser
	go vet -tags real ./...
	ZKTEST_RELEASE=3.4.14 scripts/test $(OLDEST_AND_NEWEST)
	ZKTEST_RELEASE=3.6.2 scripts/test $(BY_RELEASE)
	ZKTEST_RELEASE=3.9.4 ZKTEST_RACE=all scripts/test $(OLDEST_AND_NEWEST)
	scripts/test -tags real -run '^TestReal' ./zkclient/... ./internal/report ./test/e2e/cleanup ./test/e2e/locks ./test/e2e/monitor ./test/e2e/snapshot
	scripts/test -race=false -tags real -run '^TestReal' ./test/drill
	scripts/test -tags real ./test/e2e/janitor
	scripts/test -tags real ./test/e2e/incidents
	@# Older servers have faults of their own in syncing with a new leader, which can keep an ensemble down for a minute.
	ZKTEST_RELEASE=3.9.4 scripts/test -tags real ./test/e2e/truth
	scripts/test -tags real -parallel 5 ./test/e2e/products ./test/e2e/dist

# golangci-lint includes the checks of go vet. A high GOGC spends memory to save time.
lint:
	scripts/setup "$(TOOLS)" golangci-lint
	GOGC=400 "$(TOOLS)/bin/golangci-lint" run ./...

setup:
	scripts/setup "$(TOOLS)" tests

FUZZTIME ?= 30s
fuzz:
	scripts/fuzz $(FUZZTIME)

dist:
	scripts/setup "$(TOOLS)" goreleaser
	scripts/dist

docs:
	go run ./internal/manual docs

picture: build
	scripts/setup "$(TOOLS)" tmux freeze
	scripts/picture ./zklocks docs/demo.png

# About 45 minutes. BENCH=List runs one group. BENCH=Baseline compares with the commit BASELINE, by default the last release.
bench: export BASELINE ?= 4f09f29
bench: setup
	scripts/setup "$(TOOLS)" real
	go test -run '^$$' -bench '$(or $(BENCH),.)' -benchtime 1x -timeout 2h -p 1 ./test/bench ./internal/findings ./internal/datadir ./internal/serverlog
