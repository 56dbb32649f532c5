# More flags for `go test`, such as -v or -run.
TESTFLAGS ?=
# What `make conformance` compares with the real servers.
REQUESTS ?= 100000
GRAPHS ?= 1000
# Flags for `make bench`: -only REGEXP, -against /ANOTHER/CHECKOUT, -limit DURATION.
BENCHFLAGS ?=
# What `make dist` builds.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)

.PHONY: help test test-all compat lint kinds conformance operators bench dist

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

test: ## Test the library and the catalog on the fake; this needs only Go
	go test -vet=off -timeout 30m $(TESTFLAGS) ./...

test-all: test ## Add the tests that need a control plane, Chromium or a C compiler
	hack/with-controlplane.sh hack/test-all.sh $(TESTFLAGS)

compat: ## Test on each supported version of Kubernetes, and add racer to a project on each
	TESTFLAGS='$(TESTFLAGS)' hack/compat.sh test
	hack/compat.sh adopt

lint: ## Lint every module, and type-check for Windows and macOS
	hack/lint.sh

kinds: ## Check the table of defaults and immutable fields against a real server (TESTFLAGS=-learn rewrites it)
	hack/with-controlplane.sh go -C test test ./conformance -count=1 -run TestDefaultsAndImmutableFields $(TESTFLAGS)

conformance: ## Compare the fake, the collector and the catalog's verdicts with the real servers, at length
	hack/with-controlplane.sh go -C test test ./conformance -timeout 60m -v -requests $(REQUESTS)
	hack/with-controlplane.sh go -C test test ./collector -timeout 60m -v -run TestAgainstTheRealControllers -graphs $(GRAPHS)
	hack/with-controlplane.sh go -C test test ./envtest -timeout 60m -run TestTheCatalogOnEnvtest -whole

operators: ## Search KubeRay, Kueue and kube-controller-manager, at length, and confirm the findings on a real server
	hack/with-controlplane.sh go -C scenarios/upstream run ./cmd/racer-operators run --confirm kuberay kueue controllermanager

bench: ## Measure whole searches (narrow with BENCHFLAGS='-only apply')
	hack/with-controlplane.sh go -C test run ./bench $(BENCHFLAGS)

dist: ## Build release archives into dist/ (narrow with PLATFORMS=linux/amd64)
	hack/dist.sh '$(VERSION)' $(PLATFORMS)
