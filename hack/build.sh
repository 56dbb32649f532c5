#!/usr/bin/env bash
# Compiles what test-all.sh will need into Go's cache, in the order of its steps, and runs nothing.
source "$(dirname "$0")/common.sh"
cd "$root"

racer=$(go list -m)

# build MODULE ARGUMENT... compiles packages and their tests without linking them.
build() {
	local module=$1
	shift
	go -C "$module" list -export -test -deps "$@" >/dev/null
}

build test ./... "$racer/harness/..."
for module in $(modules); do
	case $module in . | ./test) ;; *) build "$module" ./... ;; esac
done
build test "${race[@]}" "$racer/fakes/..." "$racer/internal/..." "$racer/harness"
