# Sourced by the scripts beside it. They keep to bash 3.2, which macOS ships.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/racer

# The compiler and the linker spend a quarter of their time on garbage collection unless told to put it off.
rare_gc=(GOGC=off GOMEMLIMIT=2GiB)

# The race detector needs a build of Kubernetes to itself, so its flags can be the cheapest: no debugging
# information, and no optimising of generated code. All is still instrumented.
race=(-race -gcflags=all=-dwarf=false '-gcflags=k8s.io/api/...=-dwarf=false -l')
for generated in applyconfigurations informers kubernetes listers; do
	race+=("-gcflags=k8s.io/client-go/$generated/...=-dwarf=false -l -N")
done

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# modules prints the folder of each Go module, relative to the root, which comes first.
modules() {
	(cd "$root" && find . \( -name '.?*' -o -name testdata \) -prune -o -name go.mod -print) | sed 's|/go.mod$||' | LC_ALL=C sort
}

# requirements MODULE prints the path and version of each published module that its go.mod requires, sorted.
requirements() {
	awk '$2 ~ /^v[0-9]/ && $2 != "v0.0.0" { print $1, $2 }' "$root/$1/go.mod" | LC_ALL=C sort
}

# from_conda_forge FOLDER PACKAGE... fails if micromamba is absent or cannot get the packages.
from_conda_forge() {
	local folder=$1
	shift
	have micromamba || return 1
	say "Installing $* into $folder"
	micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
}
