package builtin

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/racer/racer/internal/kinds"
)

var serviceView = readOnlyView[corev1.Service]("services")

const firstNodePort, nodePorts = 30000, 2768

func hasClusterIP(spec *corev1.ServiceSpec) bool { return spec.Type != corev1.ServiceTypeExternalName }

func hasNodePorts(spec *corev1.ServiceSpec) bool {
	return spec.Type == corev1.ServiceTypeNodePort || spec.Type == corev1.ServiceTypeLoadBalancer
}

func wantsNodePorts(spec *corev1.ServiceSpec) bool {
	return hasNodePorts(spec) && ptr.Deref(spec.AllocateLoadBalancerNodePorts, true)
}

func nodePortsOf(spec *corev1.ServiceSpec) sets.Set[int32] {
	ports := sets.New[int32]()
	for _, port := range spec.Ports {
		ports.Insert(port.NodePort)
	}
	return ports.Delete(0)
}

// allocations are the addresses and node ports that Services hold.
type allocations struct {
	addresses sets.Set[string]
	ports     sets.Set[int32]
}

func heldByOthers(ctx context.Context, service *corev1.Service) allocations {
	held := allocations{sets.New[string](), sets.New[int32]()}
	for _, other := range stored[*corev1.Service](ctx, serviceView, "") {
		if other.Name != service.Name || other.Namespace != service.Namespace {
			held.add(&other.Spec)
		}
	}
	return held
}

func (a allocations) add(spec *corev1.ServiceSpec) {
	a.addresses.Insert(spec.ClusterIP).Delete("", corev1.ClusterIPNone)
	for _, port := range spec.Ports {
		a.ports.Insert(port.NodePort)
	}
	a.ports.Insert(spec.HealthCheckNodePort).Delete(0)
}

// take claims the first free value from a place that depends on the name alone.
// A real server picks at random, but runs can be compared only if a Service gets
// the same values in each, whatever else was created first.
func take[T comparable](held sets.Set[T], name string, size uint32, nth func(uint32) T) T {
	start := crc32.ChecksumIEEE([]byte(name)) % size
	value := nth(start)
	for i := uint32(1); i < size && held.Has(value); i++ {
		value = nth((start + i) % size)
	}
	held.Insert(value)
	return value
}

func nthAddress(n uint32) string { return fmt.Sprintf("10.96.%d.%d", 1+n/254, 1+n%254) }
func nthNodePort(n uint32) int32 { return firstNodePort + int32(n) }

// allocate gives a Service the address and the ports that it lacks, in a cluster with IPv4 only.
func allocate(ctx context.Context, object runtime.Object) {
	service := object.(*corev1.Service)
	spec, name := &service.Spec, service.Namespace+"/"+service.Name
	if !hasClusterIP(spec) {
		spec.InternalTrafficPolicy = nil
		return
	}
	held := heldByOthers(ctx, service)
	held.add(spec)
	if spec.ClusterIP == "" {
		spec.ClusterIP = take(held.addresses, name, 255*254, nthAddress)
	}
	if slices.Index(spec.ClusterIPs, spec.ClusterIP) != 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	chooseFamilies(spec)
	for i, port := range spec.Ports {
		if port.NodePort != 0 || !wantsNodePorts(spec) {
			continue
		}
		// One port that is open to two protocols has one node port.
		if twin := slices.IndexFunc(spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port.Port && p.NodePort != 0 }); twin >= 0 {
			spec.Ports[i].NodePort = spec.Ports[twin].NodePort
		} else {
			spec.Ports[i].NodePort = take(held.ports, fmt.Sprint(name, ":", port.Port), nodePorts, nthNodePort)
		}
	}
	if kinds.HasHealthCheck(spec) && spec.HealthCheckNodePort == 0 {
		spec.HealthCheckNodePort = take(held.ports, name, nodePorts, nthNodePort)
	}
}

func chooseFamilies(spec *corev1.ServiceSpec) {
	// With no address and no pods of its own, a Service is bound to no family of the cluster's.
	unbound := spec.ClusterIP == corev1.ClusterIPNone && len(spec.Selector) == 0
	if unbound {
		keepIfUnset(&spec.IPFamilyPolicy, new(corev1.IPFamilyPolicyRequireDualStack))
	}
	keepIfUnset(&spec.IPFamilyPolicy, new(corev1.IPFamilyPolicySingleStack))
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	if unbound && *spec.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack && len(spec.IPFamilies) == 1 {
		other := corev1.IPv6Protocol
		if spec.IPFamilies[0] == other {
			other = corev1.IPv4Protocol
		}
		spec.IPFamilies = append(spec.IPFamilies, other)
	}
}

func updateService(ctx context.Context, object, old runtime.Object) {
	service, was := object.(*corev1.Service), &old.(*corev1.Service).Spec
	keepAllocations(&service.Spec, was)
	dropLeftovers(&service.Spec, was)
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		service.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
	allocate(ctx, service)
}

// keepAllocations puts back what the server gave and an update leaves out.
func keepAllocations(spec, was *corev1.ServiceSpec) {
	if hasClusterIP(spec) && hasClusterIP(was) {
		keepIfUnset(&spec.ClusterIP, was.ClusterIP)
		keepIfUnset(&spec.IPFamilyPolicy, was.IPFamilyPolicy)
	}
	if wantsNodePorts(spec) && wantsNodePorts(was) {
		asked := nodePortsOf(spec)
		for _, old := range was.Ports {
			if i := slices.IndexFunc(spec.Ports, func(p corev1.ServicePort) bool { return p.Name == old.Name }); i >= 0 && !asked.Has(old.NodePort) {
				keepIfUnset(&spec.Ports[i].NodePort, old.NodePort)
			}
		}
	}
	if kinds.HasHealthCheck(spec) && kinds.HasHealthCheck(was) {
		keepIfUnset(&spec.HealthCheckNodePort, was.HealthCheckNodePort)
	}
}

// dropLeftovers clears what only the Service's former type had, unless the update changes it too.
func dropLeftovers(spec, was *corev1.ServiceSpec) {
	if !hasClusterIP(spec) && (spec.ClusterIP == was.ClusterIP || spec.ClusterIP == "") {
		spec.ClusterIP, spec.ClusterIPs, spec.IPFamilies, spec.IPFamilyPolicy = "", nil, nil, nil
	}
	if !hasNodePorts(spec) && nodePortsOf(was).IsSuperset(nodePortsOf(spec)) {
		for i := range spec.Ports {
			spec.Ports[i].NodePort = 0
		}
	}
	if !kinds.HasHealthCheck(spec) && spec.HealthCheckNodePort == was.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if !kinds.ReachableFromOutside(spec) && spec.ExternalTrafficPolicy == was.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		return
	}
	if ptr.Equal(spec.AllocateLoadBalancerNodePorts, was.AllocateLoadBalancerNodePorts) {
		spec.AllocateLoadBalancerNodePorts = nil
	}
	if ptr.Equal(spec.LoadBalancerClass, was.LoadBalancerClass) {
		spec.LoadBalancerClass = nil
	}
}

func validateService(ctx context.Context, object runtime.Object) field.ErrorList {
	service := object.(*corev1.Service)
	return append(refuseLeftovers(&service.Spec), refuseTaken(ctx, service)...)
}

// refuseLeftovers refuses the defaults of another type, which a copy of a stored Service carries.
func refuseLeftovers(spec *corev1.ServiceSpec) (errs field.ErrorList) {
	if spec.AllocateLoadBalancerNodePorts != nil && spec.Type != corev1.ServiceTypeLoadBalancer {
		errs = append(errs, field.Forbidden(field.NewPath("spec", "allocateLoadBalancerNodePorts"), "only a LoadBalancer may have it"))
	}
	if spec.ExternalTrafficPolicy != "" && !kinds.ReachableFromOutside(spec) {
		errs = append(errs, field.Invalid(field.NewPath("spec", "externalTrafficPolicy"), spec.ExternalTrafficPolicy, "only a Service that is reachable from outside may have it"))
	}
	return errs
}

// refuseTaken refuses an address or a node port that another Service holds.
func refuseTaken(ctx context.Context, service *corev1.Service) field.ErrorList {
	held, spec := heldByOthers(ctx, service), field.NewPath("spec")
	if held.addresses.Has(service.Spec.ClusterIP) {
		return field.ErrorList{field.Invalid(spec.Child("clusterIPs"), service.Spec.ClusterIPs, "provided IP is already allocated")}
	}
	for i, port := range service.Spec.Ports {
		if held.ports.Has(port.NodePort) {
			return field.ErrorList{field.Invalid(spec.Child("ports").Index(i).Child("nodePort"), port.NodePort, "provided port is already allocated")}
		}
	}
	return nil
}
