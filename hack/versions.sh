# Sourced after common.sh by the scripts that build racer on another version than that of go.mod.

# versions prints the rows of versions.txt.
versions() { grep -v '^#' "$root/hack/versions.txt"; }

# write_modfile FILE K8S CONTROLLER_RUNTIME writes a go.mod on those versions, for go's -modfile flag.
write_modfile() {
	local file=$1 k8s=$2 controller_runtime=$3 pins=() module
	cp "$root/go.mod" "$file"
	sort -u "$root/go.sum" "$root/test/go.sum" >"${file%.mod}.sum"
	# On the test module's version, take all its requirements, so that the two share one build of Kubernetes.
	if [ "$(go -C "$root/test" list -m -f '{{.Version}}' k8s.io/api)" = "$k8s" ]; then
		pins=($(requirements test | awk '{ print "-require=" $1 "@" $2 }'))
	fi
	for module in api apiextensions-apiserver apimachinery apiserver client-go component-base; do
		pins+=("-require=k8s.io/$module@$k8s")
	done
	go mod edit "${pins[@]}" "-require=sigs.k8s.io/controller-runtime@$controller_runtime" "$file"
	go -C "$root" mod tidy -modfile "$file"
}
