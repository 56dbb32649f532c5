#!/usr/bin/env bash
# Lints the modules that are named, such as . or test, with their tests. With no
# argument it takes every module, and type-checks the root one for other systems too.
source "$(dirname "$0")/common.sh"
cd "$root"

version=2.12.2
installed=$cache/lint/bin/golangci-lint

# Another version has other checks. conda-forge's build does not know its own version.
is_pinned() {
	local path
	path=$(command -v "$1") || return 1
	[[ $("$path" version) =~ version\ v?$version[^0-9] ]] || compgen -G "$(dirname "$path")/../conda-meta/golangci-lint-$version-*" >/dev/null
}

if is_pinned golangci-lint; then
	linter=(golangci-lint)
elif is_pinned "$installed" || from_conda_forge "$cache/lint" "golangci-lint=$version"; then
	linter=("$installed")
else
	linter=(go run "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version")
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The linter's cache names files by their full path. Shared with another checkout, it would look for nolint comments there.
export GOLANGCI_LINT_CACHE=$cache/lint-cache/$(cksum <<<"$root" | cut -d ' ' -f 1)
export GOWORK=off
failed=
patterns=()
for module in ${*:-$(modules)}; do
	[ -f "$module/go.mod" ] || die "$module is not the folder of a module. These are: $(modules | xargs)"
	patterns+=("$(cd "$module" && pwd)/...")
	go -C "$module" mod tidy -diff || failed="$failed tidy:$module"
done

# Analysing Kubernetes is most of the cost, and the linter does it again for each go.mod that it is started
# beside. So it runs once, in a workspace of all modules. Its govet is go vet, so that is not run again.
GOWORK=$work/go.work go work init
for module in $(modules); do GOWORK=$work/go.work go work use "$root/$module"; done
say "Linting ${*:-every module}"
GOWORK=$work/go.work GOGC=${GOGC:-300} "${linter[@]}" run --allow-serial-runners --config "$root/.golangci.yml" "${patterns[@]}" || failed="$failed golangci-lint"

if [ $# -eq 0 ]; then
	say "Comparing the modules' requirements with those of test"
	for module in examples/operator scenarios/upstream; do
		LC_ALL=C join <(requirements test) <(requirements "$module") |
			awk '$2 != $3 { print $1 " is " $2 " and " $3 ", so Kubernetes is compiled twice"; differs = 1 } END { exit differs }' ||
			failed="$failed versions:$module"
	done
	go -C hack/typecheck build -o "$work/typecheck"
	for platform in windows/amd64 darwin/arm64; do
		say "Type-checking for $platform"
		env "${rare_gc[@]}" GOOS=${platform%/*} GOARCH=${platform#*/} "$work/typecheck" ./... || failed="$failed $platform"
	done
fi

[ -z "$failed" ] || die "failed:$failed"
