// Package kubeversion holds all that differs between the versions of Kubernetes
// and controller-runtime that racer builds with. The rest of racer uses only API
// that every one of them has. docs/contributing/versions.md says how to add a version.
package kubeversion

import (
	"strconv"

	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/version"
	baseversion "k8s.io/component-base/version"
)

// release is the Kubernetes release whose libraries are compiled in. They do not know their patch number.
var release = utilversion.MustParse(baseversion.DefaultKubeBinaryVersion)

// Info returns what a server of this release answers at /version.
func Info() version.Info {
	return version.Info{
		Major:      strconv.Itoa(int(release.Major())),
		Minor:      strconv.Itoa(int(release.Minor())),
		GitVersion: "v" + release.WithPatch(0).String(),
	}
}

// Rules of built-in kinds that changed between releases, with the default feature
// gates. Each is from the kind's strategy under pkg/registry in k8s.io/kubernetes.
var (
	// TaintRulesHaveStatus says that a DeviceTaintRule has a status subresource.
	TaintRulesHaveStatus = since(35)
	// ServiceNamesMayStartWithDigit is the feature gate RelaxedServiceNameValidation.
	ServiceNamesMayStartWithDigit = since(36)
	// AutoscalersCountGenerations is the feature gate HPAGeneration.
	AutoscalersCountGenerations = since(37)
	// CSINodesHaveStatus says that a CSINode has a status subresource.
	CSINodesHaveStatus = since(37)
	// TaintRulesNeedVersion says that an update of a DeviceTaintRule, in its newest version, must carry a resourceVersion.
	TaintRulesNeedVersion = since(37)
	// WorkloadsNeedVersion says the same of a Workload and a PodGroup.
	WorkloadsNeedVersion = since(37)
	// CertificatesCountGenerations says that a ClusterTrustBundle and a PodCertificateRequest have a generation.
	CertificatesCountGenerations = since(38)
)

// EventSeriesIsAtomic says that server-side apply replaces an Event's series whole. It is from k8s.io/api.
var EventSeriesIsAtomic = since(38)

func since(minor uint) bool { return release.AtLeast(utilversion.MajorMinor(1, minor)) }
