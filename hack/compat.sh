#!/usr/bin/env bash
# Checks racer on each version in versions.txt, or on those named, such as v0.35 or v0.34.3.
#
#   types  type-checks every package of the root module and its tests, without compiling
#   test   runs `make test`, with $TESTFLAGS
#   adopt  adds racer to a new project on that version, and runs the README's test there
source "$(dirname "$0")/common.sh"
source "$root/hack/versions.sh"
cd "$root"

[[ ${1-} =~ ^(types|test|adopt)$ ]] || die "usage: $0 types|test|adopt [VERSION...]"
check=$1
shift

rows=
for wanted in "${@:-v0}"; do
	found=$(versions | awk -v wanted="$wanted" 'index($1 ".", wanted ".") == 1')
	[ -n "$found" ] || die "hack/versions.txt has no version '$wanted'"
	rows+=$found$'\n'
done

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

check_types() {
	write_modfile "$work/go.mod" "$@"
	# It is built with each toolchain, whose language it must read.
	go -C hack/typecheck build -o "$work/typecheck"
	env "${rare_gc[@]}" "$work/typecheck" -modfile "$work/go.mod" ./...
}

check_test() {
	write_modfile "$work/go.mod" "$@"
	make test TESTFLAGS="-modfile=$work/go.mod ${TESTFLAGS-}"
}

check_adopt() {
	# The test picks the project's toolchain. Its own would only be built once more.
	unset GOTOOLCHAIN
	go -C test test -vet=off -count=1 -timeout 30m ./readme -run "TestAddingRacerRaisesNoVersion/$1\$" -build
}

failed=
while read -r -u 3 k8s controller_runtime toolchain; do
	say "Checking $check on k8s.io $k8s and controller-runtime $controller_runtime"
	# Under `||`, bash would ignore a failure in the middle of the subshell.
	set +e
	(
		set -e
		[ -z "$toolchain" ] || export GOTOOLCHAIN=$toolchain
		"check_$check" "$k8s" "$controller_runtime"
	)
	[ $? -eq 0 ] || failed="$failed $k8s"
	set -e
done 3< <(printf %s "$rows")

[ -z "$failed" ] || die "$check failed on:$failed"
