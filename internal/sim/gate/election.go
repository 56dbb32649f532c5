package gate

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/racer/racer/internal/backend"
	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/terms"
)

// election holds the leader locks of a run's controllers that are other processes. They renew
// those for ever, so the locks are on a server of their own, where no list or watch shows them.
type election struct {
	mu sync.Mutex
	// server is nil until it is needed.
	server  *backend.Cluster
	holders map[kube.Ref]*Session
	// begun holds the sessions that have taken a lock or written anything else.
	begun map[*Session]bool
}

var (
	leaseKind     = schema.GroupKind{Group: "coordination.k8s.io", Kind: "Lease"}
	configMapKind = schema.GroupKind{Kind: "ConfigMap"}
	endpointsKind = schema.GroupKind{Kind: "Endpoints"}
	podKind       = schema.GroupKind{Kind: "Pod"}

	lockName = regexp.MustCompile(`(^|[-.])(lock|leader|election)([-.]|$)`)
)

const (
	// leaderAnnotation holds the record of a lock that is no Lease.
	leaderAnnotation = "control-plane.alpha.kubernetes.io/leader"
	// electorAgent ends the user agent with which controller-runtime and client-go elect.
	electorAgent = "/leader-election"
)

// elect answers a request that is part of the session's leader election, and reports whether it was one.
func (s *Session) elect(q *Request) (reply kube.Reply, elects bool, err error) {
	if !q.External {
		return reply, false, nil
	}
	traits, e := s.Traits(), &s.run.election
	if !traits.Resident {
		return reply, false, nil
	}
	if reply, own := s.run.serveOwnPod(q, traits); own {
		return reply, true, nil
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.begun == nil {
		e.holders, e.begun = map[kube.Ref]*Session{}, map[*Session]bool{}
	}
	elects = s.electsBy(q, traits.Pod)
	e.begun[s] = e.begun[s] || q.Writes()
	if elects {
		reply, err = e.serve(s, q)
	}
	return reply, elects, err
}

// electsBy reports whether the request is about a leader lock. The caller holds the election's mu.
func (s *Session) electsBy(q *Request, pod kube.Ref) bool {
	e, kind := &s.run.election, kube.KindOf(q.target)
	switch {
	case q.target.Name == "" || kind != leaseKind && kind != configMapKind && kind != endpointsKind:
		return false
	case e.holders[q.target] != nil || strings.HasSuffix(q.request.UserAgent(), electorAgent):
		return true
	case s.run.history.Start.Objects[q.target] != nil || s.run.stores(q.target):
		return false
	case kind == leaseKind:
		return true
	case q.Verb == terms.Create:
		return isLock(q.Body, pod)
	}
	// Only its place or its name tells the read of a lock that does not exist yet. The answer is the same either way.
	return q.Verb == terms.Get && !e.begun[s] && (q.target.Namespace == pod.Namespace || lockName.MatchString(q.target.Name))
}

func (r *Run) stores(ref kube.Ref) bool {
	stored, _ := r.gate.cluster.Get(r.aside, ref)
	return stored != nil
}

// isLock reports whether the body has a leader's record, or is operator-sdk's lock for life: empty, and owned by the pod.
func isLock(body []byte, pod kube.Ref) bool {
	var lock corev1.ConfigMap
	if content, err := kube.AsJSON(body); err != nil || json.Unmarshal(content, &lock) != nil {
		return false
	}
	owners := lock.OwnerReferences
	return metav1.HasAnnotation(lock.ObjectMeta, leaderAnnotation) ||
		len(lock.Data)+len(lock.BinaryData) == 0 && len(owners) == 1 && owners[0].Kind == podKind.Kind && owners[0].Name == pod.Name
}

func (e *election) serve(s *Session, q *Request) (reply kube.Reply, err error) {
	r := s.run
	r.mu.Lock()
	closed := s.closed
	r.mu.Unlock()
	if closed {
		return reply, ErrAttemptOver
	}
	if e.server == nil {
		if e.server, err = backend.Open(r.ctx, backend.Fake); err != nil {
			return reply, err
		}
	}
	if q.Writes() && e.holders[q.target] == nil {
		namespace := &kube.Object{}
		namespace.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Namespace"))
		namespace.SetName(q.target.Namespace)
		_ = e.server.API.Create(r.ctx, namespace) // It may exist. If it cannot, the write says so.
	}
	reply, err = kube.Exchange(e.server, q.outgoing(r.ctx))
	if reply.OK() && q.Writes() && !q.DryRun {
		e.holders[q.target] = s
	}
	return reply, err
}

// resign removes the locks of a session that is over, or its successor would wait for them to expire.
func (s *Session) resign() {
	e := &s.run.election
	e.mu.Lock()
	defer e.mu.Unlock()
	for lock, holder := range e.holders {
		if holder == s {
			_ = e.server.API.Delete(s.run.ctx, lock) // It may have removed that itself.
			delete(e.holders, lock)
		}
	}
}
