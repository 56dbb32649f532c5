package controlplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"
)

// auditPolicy logs the deletes of the real controllers and nothing else. A
// request that only impersonates one of them does not match.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- level: Metadata
  verbs: [delete, deletecollection]
  users:
  - ` + controllerManagerUser + `
  - system:serviceaccount:kube-system:generic-garbage-collector
  - system:serviceaccount:kube-system:namespace-controller
`

func (p *Plane) configureAudit(apiServer *server) error {
	policy := filepath.Join(apiServer.dir(), "audit-policy.yaml")
	p.auditLog = filepath.Join(apiServer.dir(), "audit.log")
	p.envtest.APIServer.Configure().
		Set("audit-policy-file", policy).
		Set("audit-log-path", p.auditLog).
		Set("audit-log-maxsize", "10000") // In megabytes. A rotation would lose a reader's place.
	return os.WriteFile(policy, []byte(auditPolicy), 0o600)
}

// A Refusal is a controller's delete that authorization or admission turned down.
type Refusal struct {
	// Received is when the request reached the server.
	Received  time.Time
	User      string
	Resource  schema.GroupResource
	Namespace string
	// Name may be empty if Collection is set.
	Name       string
	Collection bool
	Status     int
	Message    string
}

// A RefusalLog reads refusals from the API server's audit log.
type RefusalLog struct {
	file *os.File
	// partial is the start of a line that the server is still writing.
	partial []byte
}

// OpenRefusalLog returns the log of the refusals from now on.
func (p *Plane) OpenRefusalLog() (*RefusalLog, error) {
	file, err := os.OpenFile(p.auditLog, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	if _, err := file.Seek(0, io.SeekEnd); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("open the audit log: %w", err)
	}
	return &RefusalLog{file: file}, nil
}

// Close releases the log's file.
func (l *RefusalLog) Close() { _ = l.file.Close() }

// Next returns the refusals that have been logged since the last call.
func (l *RefusalLog) Next() ([]Refusal, error) {
	more, err := io.ReadAll(l.file)
	if err != nil {
		return nil, fmt.Errorf("read the audit log: %w", err)
	}
	text := slices.Concat(l.partial, more)
	end := bytes.LastIndexByte(text, '\n') + 1
	l.partial = text[end:]

	var refusals []Refusal
	for line := range bytes.Lines(text[:end]) {
		var event auditv1.Event
		// The first line may have been begun before the log was opened.
		if json.Unmarshal(line, &event) != nil || event.ObjectRef == nil || event.ResponseStatus == nil {
			continue
		}
		if status := int(event.ResponseStatus.Code); IsRefusal(status) {
			refusals = append(refusals, Refusal{
				Received: event.RequestReceivedTimestamp.Time, User: event.User.Username,
				Resource:  schema.GroupResource{Group: event.ObjectRef.APIGroup, Resource: event.ObjectRef.Resource},
				Namespace: event.ObjectRef.Namespace, Name: event.ObjectRef.Name, Collection: event.Verb == "deletecollection",
				Status: status, Message: event.ResponseStatus.Message,
			})
		}
	}
	return refusals, nil
}

// IsRefusal reports whether an HTTP status is one that RBAC or an admission policy gives.
func IsRefusal(status int) bool {
	return slices.Contains([]int{
		http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
	}, status)
}
