package workloads

import (
	"cmp"
	"fmt"
)

// balanced reports whether a Service wants the cluster's own load balancer. One of a class is another controller's.
func balanced(service object) bool {
	return service.text("spec", "type") == "LoadBalancer" && service.text("spec", "loadBalancerClass") == ""
}

// assignAddress gives a load balancer the address that it asks for, or one from a range that is kept for examples.
func (p *plan) assignAddress(service object) {
	if balanced(service) && len(entries(service.Object, "status", "loadBalancer", "ingress")) == 0 {
		address := cmp.Or(service.text("spec", "loadBalancerIP"), fmt.Sprint("192.0.2.", 1+checksum(service)%254))
		p.setStatus(service, status{details: fields{"loadBalancer": fields{"ingress": []fields{{"ip": address, "ipMode": "VIP"}}}}})
	}
}

func (p *plan) releaseAddress(service object) {
	if service.text("spec", "loadBalancerClass") == "" {
		p.removeFinalizer(service, "service.kubernetes.io/load-balancer-cleanup")
	}
}
