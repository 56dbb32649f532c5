#!/usr/bin/env bash
# Runs a command with KUBEBUILDER_ASSETS set and the control-plane binaries on
# PATH. It uses those that it finds, and gets the rest with micromamba, or else
# with setup-envtest, which has only etcd, kube-apiserver and kubectl.
source "$(dirname "$0")/common.sh"
[ $# -gt 0 ] || die "usage: $0 COMMAND [ARGUMENT]..."

kubernetes=1.34.3
helm=4.2.0
setup_envtest=sigs.k8s.io/controller-runtime/tools/setup-envtest@v0.25.3

# lacking prints those of the programs that are not on PATH.
lacking() {
	for program; do have "$program" || printf ' %s' "$program"; done
}

PATH=$cache/controlplane/bin:$PATH
if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
	for program in etcd kube-apiserver; do
		[ -x "$KUBEBUILDER_ASSETS/$program" ] || die "KUBEBUILDER_ASSETS is set to $KUBEBUILDER_ASSETS, which has no executable $program. Unset it to have one installed."
	done
	KUBEBUILDER_ASSETS=$(cd "$KUBEBUILDER_ASSETS" && pwd) # Tests run in other folders.
	PATH=$KUBEBUILDER_ASSETS:$PATH
fi

if [ -n "$(lacking etcd kube-apiserver kube-controller-manager kubectl helm)" ]; then
	from_conda_forge "$cache/controlplane" "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd "kubernetes-helm=$helm" ||
		say "micromamba is absent, or could not install the control plane."
	hash -r
fi

if [ -n "$(lacking etcd kube-apiserver)" ]; then
	say "Getting etcd, kube-apiserver and kubectl with setup-envtest"
	if have setup-envtest; then installer=(setup-envtest); else installer=(go run "$setup_envtest"); fi
	KUBEBUILDER_ASSETS=$("${installer[@]}" use --print path "${kubernetes%.*}.x") ||
		die "found no etcd and kube-apiserver, and could not get them. Install micromamba, or set KUBEBUILDER_ASSETS to a folder that has them."
	PATH=$KUBEBUILDER_ASSETS:$PATH
fi

if [ -z "${KUBEBUILDER_ASSETS:-}" ]; then
	KUBEBUILDER_ASSETS=$(dirname "$(command -v kube-apiserver)")
	if [ ! -x "$KUBEBUILDER_ASSETS/etcd" ]; then # The variable names one folder for both.
		KUBEBUILDER_ASSETS=$cache/assets
		mkdir -p "$KUBEBUILDER_ASSETS"
		ln -sf "$(command -v etcd)" "$(command -v kube-apiserver)" "$KUBEBUILDER_ASSETS"
	fi
fi

missing=$(lacking kube-controller-manager kubectl helm)
[ -z "$missing" ] || say "warning: not on PATH:$missing. What needs them will fail. Install micromamba and run this again to get them from conda-forge."

export KUBEBUILDER_ASSETS PATH
exec "$@"
