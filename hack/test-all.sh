#!/usr/bin/env bash
# Runs the tests that need more than Go, passing its arguments on to `go test`.
# `make test-all` runs it through with-controlplane.sh, after `make test`.
source "$(dirname "$0")/common.sh"
cd "$root"

missing=
for program in kube-controller-manager kubectl helm; do
	have "$program" || missing="$missing\n  $program: install micromamba, which then gets it from conda-forge"
done
have chromium || have chromium-browser || have google-chrome || missing="$missing\n  chromium: install it with your system's package manager"
[ "$(go env CGO_ENABLED)" = 1 ] || missing="$missing\n  cgo, for the race detector: install a C compiler, and leave CGO_ENABLED unset"
[ -z "$missing" ] || die "$(printf 'these tests need what is missing here:%b' "$missing")"

racer=$(go list -m)
flags=("$@")
failed=

# step TITLE MODULE ARGUMENT... runs `go test` in a module. `make lint` vets, so this does not.
step() {
	local title=$1 module=$2 start=$SECONDS
	shift 2
	say "Testing $title"
	go -C "$module" test -vet=off -timeout 30m ${flags[@]+"${flags[@]}"} "$@" || failed="$failed\n  $title"
	say "That took $((SECONDS - start)) s"
}

# The root module's packages are run from the test module, so that they share its build of Kubernetes.
# Tests of commands are mostly idle. Ginkgo refuses -parallel, and has its own runner below.
packages=()
while read -r package; do packages+=("$package"); done < <(go -C test list ./... | grep -v '/ginkgo$')
step "the test module" test -parallel 4 "${packages[@]}"
step "the engine on envtest" test -run 'OnEitherBackend$' "$racer/harness" "$racer/harness/drivers" -backend=envtest
for module in $(modules); do
	case $module in . | ./test) ;; *) step "$module" "$module" ./... ;; esac
done

# The race detector makes a search several times dearer, so of harness it gets the tests that are about concurrency.
step "the machinery under the race detector" test "${race[@]}" "$racer/fakes/..." "$racer/internal/..."
step "searches under the race detector" test "${race[@]}" -run 'Workers|Parallel|Goroutine|Interrupt|CannotBeJudged|EveryClient|Watch' "$racer/harness"

say "Testing Ginkgo's parallel runner"
go -C test tool ginkgo --vet=off --ldflags=-w --procs 2 ./ginkgo || failed="$failed\n  ginkgo"

[ -z "$failed" ] || die "$(printf 'these failed:%b' "$failed")"
