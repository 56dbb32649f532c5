#!/usr/bin/env bash
# Builds an archive of the racer command for each platform, and their checksums, into dist/.
source "$(dirname "$0")/common.sh"
source "$root/hack/versions.sh"
cd "$root"

[ $# -ge 2 ] || die "usage: $0 VERSION OS/ARCH..."
version=$1
shift
[[ $version =~ ^[A-Za-z0-9._+-]+$ ]] || die "the version '$version' cannot be part of a file name"

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/dist"
cp LICENSE README.md "$stage"

# go.mod has the oldest Kubernetes, for the sake of those who import racer. The binary has the newest that its Go takes.
read -r k8s controller_runtime < <(versions | awk 'NF == 2' | tail -n 1)
write_modfile "$stage/go.mod" "$k8s" "$controller_runtime"

for platform; do
	[[ $platform =~ ^(linux|darwin)/[a-z0-9]+$ ]] || die "'$platform' is not linux/ARCH or darwin/ARCH"
	os=${platform%/*} arch=${platform#*/}
	say "Building racer $version for $platform, on k8s.io $k8s"
	GOOS=$os GOARCH=$arch CGO_ENABLED=0 go build -modfile "$stage/go.mod" -trimpath -o "$stage/racer" \
		-ldflags "-s -w -X github.com/racer/racer/harness/cli.version=$version" ./cmd/racer
	# COPYFILE_DISABLE keeps macOS's tar from adding ._ files.
	COPYFILE_DISABLE=1 tar -czf "$stage/dist/racer_${version}_${os}_$arch.tar.gz" -C "$stage" racer LICENSE README.md
done

if have sha256sum; then checksum=(sha256sum); else checksum=(shasum -a 256); fi
(cd "$stage/dist" && "${checksum[@]}" racer_*.tar.gz >checksums.txt)

mkdir -p dist
rm -f dist/racer_*.tar.gz
mv "$stage"/dist/* dist
ls dist/*
