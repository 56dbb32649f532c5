package reports

// DeletionTable says who can delete an object by which path.
type DeletionTable struct {
	Object    Ref        `json:"object"`
	Deletions []Deletion `json:"deletions"`
}

// Deletion is one user's try at one path.
type Deletion struct {
	User string `json:"user"`
	// Path is a way to be rid of the object, such as "delete" or "namespace".
	Path string `json:"path"`
	// Outcome is "deleted", "denied" or "hangs".
	Outcome string `json:"outcome"`
	// Reason is the server's message, if it refused someone.
	Reason string `json:"reason,omitempty"`
}
