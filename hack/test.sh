#!/usr/bin/env bash
# Tests every module, passing its arguments on to `go test`. Run it through with-controlplane.sh.
source "$(dirname "$0")/common.sh"
cd "$root"

have chromium || have chromium-browser || have google-chrome ||
	say "warning: no chromium on PATH, so the tests of the HTML report will fail. Install it with your system's package manager."

# `make lint` vets; doing it here too would cost minutes on a cold cache.
failed=
for module in $(modules); do
	race=
	[ "$module" != . ] || race=-race
	say "Testing $module"
	go -C "$module" test $race -vet=off -timeout 60m ./... "$@" || failed="$failed $module"
done

if [ -d scenarios ]; then
	say "Running the catalog under Ginkgo, in parallel"
	go run github.com/onsi/ginkgo/v2/ginkgo -p ./scenarios || failed="$failed ginkgo"
fi

[ -z "$failed" ] || die "tests failed in:$failed"
