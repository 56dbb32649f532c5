#!/usr/bin/env bash
# Vets and lints every module with its tests, and compiles the root one for other systems.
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

failed=
for module in $(modules); do
	say "Linting $module"
	go -C "$module" vet ./... || failed="$failed vet:$module"
	(cd "$module" && "${linter[@]}" run --allow-serial-runners --config "$root/.golangci.yml" ./...) || failed="$failed golangci-lint:$module"
done

for platform in windows/amd64 darwin/arm64; do
	say "Compiling for $platform"
	# Nothing is run, so optimizing would only cost time.
	GOOS=${platform%/*} GOARCH=${platform#*/} CGO_ENABLED=0 go build -gcflags='all=-N -l -dwarf=false' ./... || failed="$failed $platform"
done

[ -z "$failed" ] || die "failed:$failed"
