package upstream

import (
	"context"

	mcp "github.com/stacklok/toolhive/cmd/thv-operator/api/v1beta1"
	thv "github.com/stacklok/toolhive/cmd/thv-operator/pkg/controllerutil"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/racer/racer/harness"
	"github.com/racer/racer/reports"
)

func toolhive() []harness.Scenario {
	return []harness.Scenario{
		named("toolhive/patch-spec", "MutateAndPatchSpec adding a finalizer and setting a port", onMCPServer(patchSpec)),
		named("toolhive/patch-status", "MutateAndPatchStatus setting a condition", onMCPServer(patchStatus),
			reports.LostWrite, reports.WroteReplacement),
	}
}

func onMCPServer(change func(context.Context, client.Client, *mcp.MCPServer) error) harness.Scenario {
	// Only this kind, since each in the scheme gets a CRD.
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(mcp.GroupVersion, &mcp.MCPServer{}, &mcp.MCPServerList{})
	metav1.AddToGroupVersion(scheme, mcp.GroupVersion)
	return harness.Scenario{
		Scheme: scheme,
		Given:  []client.Object{&mcp.MCPServer{ObjectMeta: web().ObjectMeta, Spec: mcp.MCPServerSpec{Image: "fetch:1"}}},
		Subject: func(ctx context.Context, env *harness.Env) error {
			var server mcp.MCPServer
			if err := env.Client.Get(ctx, webKey, &server); err != nil || server.DeletionTimestamp != nil {
				return client.IgnoreNotFound(err)
			}
			return change(ctx, env.Client, &server)
		},
	}
}

func patchSpec(ctx context.Context, c client.Client, server *mcp.MCPServer) error {
	return thv.MutateAndPatchSpec(ctx, c, server, func(server *mcp.MCPServer) {
		controllerutil.AddFinalizer(server, finalizer)
		server.Spec.ProxyPort = 9090
	})
}

func patchStatus(ctx context.Context, c client.Client, server *mcp.MCPServer) error {
	return thv.MutateAndPatchStatus(ctx, c, server, func(server *mcp.MCPServer) {
		meta.SetStatusCondition(&server.Status.Conditions, metav1.Condition{Type: "Ready", Status: metav1.ConditionTrue, Reason: "Running"})
	})
}
