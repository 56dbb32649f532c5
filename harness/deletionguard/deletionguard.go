// Package deletionguard finds out who can delete an object by which path, when
// admission policies protect it. It runs on a real API server, and races nothing.
//
// Each name here is the same type or constant as its longer twin in package
// harness, so the two can be mixed.
package deletionguard

import "github.com/racer/racer/harness"

type (
	// Guard is a protected object, its policies, and the users who try to delete
	// it. Its Table method tries every path, and its Scenario method makes a test of that.
	Guard = harness.DeletionGuard
	// User is an identity that tries to delete the object.
	User = harness.DeletionUser
	// Path is a way to be rid of the object.
	Path = harness.DeletionPath
	// Outcome is what comes of taking a path.
	Outcome = harness.DeletionOutcome
	// Cell is one user's try at one path, as it went or as it is wanted.
	Cell = harness.Deletion
	// Table holds a cell for each user on each path.
	Table = harness.DeletionTable
)

// The paths. On those that end in NoSA, kube-controller-manager runs without --use-service-account-credentials.
const (
	// ByDelete deletes the object by name.
	ByDelete = harness.PathDelete
	// ByCollection deletes all objects of its kind in its namespace, in one call.
	ByCollection = harness.PathCollection
	// ByBreakGlass sends the guard's BreakGlass patch, and then deletes by name.
	ByBreakGlass = harness.PathBreakGlass
	// ByOwner and ByOwnerNoSA delete its owners.
	ByOwner, ByOwnerNoSA = harness.PathOwner, harness.PathOwnerNoSA
	// ByNamespace and ByNamespaceNoSA delete its namespace.
	ByNamespace, ByNamespaceNoSA = harness.PathNamespace, harness.PathNamespaceNoSA
	// ByCRD deletes the definition of its kind.
	ByCRD = harness.PathCRD
)

// The outcomes.
const (
	// Deleted means that the object goes and, on a namespace path, the namespace too.
	Deleted = harness.DeletionDone
	// Denied means that the server refuses the user's own call.
	Denied = harness.DeletionDenied
	// Hangs means that it accepts the user's call, and refuses the controller that must finish the work.
	Hangs = harness.DeletionHangs
)
