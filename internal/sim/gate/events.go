package gate

import (
	"encoding/json"
	"net/http"

	corev1 "k8s.io/api/core/v1"

	"github.com/racer/racer/internal/kube"
)

// noteWarning keeps the message of an event of that type, in either of the two APIs.
func (s *Session) noteWarning(q *Request) {
	if q.resource.Resource != "events" || q.request.Method != http.MethodPost {
		return
	}
	var event struct {
		Type    string `json:"type"`
		Message string `json:"message"`
		Note    string `json:"note"`
	}
	if body, err := kube.AsJSON(q.Body); err == nil && json.Unmarshal(body, &event) == nil && event.Type == corev1.EventTypeWarning {
		note(s, &s.run.history.Warnings, event.Message+event.Note)
	}
}
