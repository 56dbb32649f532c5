// Package conformance holds only tests. They send the same requests to the
// fake and to a real kube-apiserver, and compare the replies.
package conformance
