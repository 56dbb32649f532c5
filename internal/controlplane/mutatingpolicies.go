package controlplane

import (
	"context"
	"os/exec"
	"regexp"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
)

// betaPolicies matches the releases that have MutatingAdmissionPolicies but leave them off.
var betaPolicies = regexp.MustCompile(`\bv1\.3[45]\.`)

// configureMutatingPolicies turns them on where they are off, since the fake
// sends a scenario that has one here. Other releases would refuse the flags.
func (p *Plane) configureMutatingPolicies(ctx context.Context, apiServer *server) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ask := exec.CommandContext(ctx, apiServer.binary, "--version")
	ask.WaitDelay = time.Second
	version, _ := ask.Output() // A binary that cannot run says more when it is started.

	p.mutatingPolicies = admissionv1.SchemeGroupVersion
	if betaPolicies.Match(version) {
		p.mutatingPolicies.Version = "v1beta1"
		p.envtest.APIServer.Configure().
			Append("feature-gates", "MutatingAdmissionPolicy=true").
			Append("runtime-config", p.mutatingPolicies.String()+"=true")
	}
}
