package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionReady is true once every replica serves the current page.
const ConditionReady = "Ready"

// WebsiteSpec is the page to serve.
type WebsiteSpec struct {
	// HTML is the content of index.html.
	HTML string `json:"html"`
	// Replicas is the number of web servers.
	// +kubebuilder:validation:Minimum=1
	Replicas int32 `json:"replicas"`
	// Closed serves a notice in place of the page.
	Closed bool `json:"closed,omitempty"`
}

// WebsiteStatus is what the operator last saw.
type WebsiteStatus struct {
	// Conditions may be added by other controllers too.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Website is a single page behind a web server.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="the name must fit in a label"
type Website struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   WebsiteSpec   `json:"spec"`
	Status WebsiteStatus `json:"status,omitempty"`
}

// WebsiteList is a list of Websites.
// +kubebuilder:object:root=true
type WebsiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Website `json:"items"`
}
