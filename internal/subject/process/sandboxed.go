package process

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/sandbox"
)

// serviceAccount is where a pod finds its token, its namespace and the server's authority.
const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount"

// pod names the pod that a sandboxed command takes itself to run in.
func (c *Command) pod() kube.Ref {
	if c.Sandbox == nil {
		return kube.Ref{}
	}
	values := map[string]string{}
	for _, pair := range slices.Concat(c.Sandbox.Env, c.env) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	namespace := strings.TrimSpace(string(c.Sandbox.Files[serviceAccount+"/namespace"]))
	return kube.Ref{
		Kind: "Pod", Namespace: cmp.Or(namespace, metav1.NamespaceDefault),
		Name: cmp.Or(values["POD_NAME"], values["HOSTNAME"], sandbox.Hostname),
	}
}

// specFor returns the sandbox with each way of finding the cluster leading to the proxy.
func (c *Command) specFor(p *proxy) (sandbox.Spec, error) {
	spec, namespace := *c.Sandbox, c.pod().Namespace
	if spec.Program == "" {
		spec.Program, spec.Args = c.program, slices.Concat(c.words[1:], spec.Args)
	}
	config := p.kubeconfig()
	config.Contexts[config.CurrentContext].Namespace = namespace
	kubeconfig, err := clientcmd.Write(config)
	const kubeconfigPath = sandbox.Home + "/.kube/config"
	spec.Files = map[string][]byte{}
	maps.Copy(spec.Files, c.Sandbox.Files)
	maps.Copy(spec.Files, map[string][]byte{
		kubeconfigPath: kubeconfig, serviceAccount + "/namespace": []byte(namespace),
		serviceAccount + "/token": []byte(p.token), serviceAccount + "/ca.crt": p.authority,
	})
	host, port, _ := net.SplitHostPort(p.address)
	if spec.Unisolated {
		// It would read the service account of the machine, if that has one.
		host, port = "", ""
	}
	spec.Env = slices.Concat(spec.Env, c.env, []string{
		"KUBECONFIG=" + kubeconfigPath, "KUBERNETES_SERVICE_HOST=" + host, "KUBERNETES_SERVICE_PORT=" + port, "KUBERNETES_MASTER=",
	})
	return spec, err
}

// inSandbox prepares an attempt in a sandbox of its own, with scratch as the folder for what it leaves. standIn may be nil.
func (c *Command) inSandbox(ctx context.Context, p *proxy, scratch string, standIn *runningStandIn) (*attempt, error) {
	if c.Sandbox.Unisolated {
		if err := p.listen(); err != nil {
			return nil, err
		}
	} else {
		p.address = sandbox.ServerAddress
	}
	spec, err := c.specFor(p)
	if err != nil {
		return nil, err
	}
	a := &attempt{cmd: sandbox.Command(spec), home: scratch}
	if a.cmd.Err != nil {
		return nil, fmt.Errorf("preparing its sandbox: %w", a.cmd.Err)
	}
	a.cmd.Dir, a.cmd.Env = cmp.Or(c.dir, a.cmd.Dir), append(a.cmd.Env, "TMPDIR="+scratch)
	if spec.Unisolated {
		c.serveWebhooks(ctx, dialLoopback)
		return a, nil
	}
	var relayed []int
	if standIn != nil {
		relayed = c.StandIn.Ports
	}
	network, err := sandbox.Attach(a.cmd, c.WebhookPort != 0, relayed...)
	if err != nil {
		return nil, fmt.Errorf("preparing its sandbox: %w", err)
	}
	c.serveWebhooks(ctx, network.Dial)
	a.close = network.Close
	a.started = func() {
		// If that fails the sandbox has ended, and its output says why.
		if network.Open() == nil {
			p.serve(network.Listener)
			go answerLookups(network.Resolver, standIn != nil, dialledIn(ctx))
			for _, listener := range network.Relayed {
				go standIn.relay(listener)
			}
		}
	}
	return a, nil
}
