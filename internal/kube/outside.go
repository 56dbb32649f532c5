package kube

// OutsideGroup is the group of what a subject keeps beyond the cluster. The service is its kind.
// Such an object is in a run's history like any other, and on no server.
const OutsideGroup = "outside.racer"

// IsOutside reports whether the ref is of that group.
func IsOutside(ref Ref) bool { return ref.Group == OutsideGroup }
