package subject

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
)

// observedManager tells a session of each reconcile of the controllers that are added to it.
type observedManager struct {
	manager.Manager
	session *gate.Session
}

// controllerPackage has the type of all controllers. That is internal, but its fields are exported.
const controllerPackage = "sigs.k8s.io/controller-runtime/pkg/internal/controller"

func (m observedManager) Add(runnable manager.Runnable) error {
	if watcher, ok := runnable.(*certwatcher.CertWatcher); ok {
		// Its wait for the kernel would stop virtual time. Only the end of its Start closes that.
		over, cancel := context.WithCancel(context.Background())
		cancel()
		return watcher.Start(over)
	}
	if isController(runnable) {
		observe(reflect.ValueOf(runnable).Elem(), m.session)
	}
	return m.Manager.Add(runnable)
}

// Start keeps the end of the context from a manager whose caches have yet to sync, since that would spin until they do.
func (m observedManager) Start(ctx context.Context) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	go func() {
		select {
		case <-m.Elected():
			context.AfterFunc(ctx, stop)
		case <-running.Done():
		}
	}()
	return m.Manager.Start(running)
}

func isController(runnable manager.Runnable) bool {
	c := reflect.Indirect(reflect.ValueOf(runnable))
	return c.IsValid() && c.Type().PkgPath() == controllerPackage
}

func observe(c reflect.Value, session *gate.Session) {
	// A panic must not end the process.
	c.FieldByName("RecoverPanic").Set(reflect.ValueOf(new(true)))
	withoutMetrics(c.FieldByName("NewQueue"))
	name, do := c.FieldByName("Name").String(), c.FieldByName("Do")
	inner, plain := do.Interface().(reconcile.Reconciler)
	if !plain {
		observeTyped(c.FieldByName("LogConstructor"), name, session)
		return
	}
	do.Set(reflect.ValueOf(reconcile.Func(func(ctx context.Context, request reconcile.Request) (result reconcile.Result, err error) {
		end := session.BeginReconcile(ctx, model.ReconcileKey{Controller: name, Request: request.String()}, controller.ReconcileIDFromContext(ctx))
		defer func() { end(result, err) }()
		result, err = inner.Reconcile(ctx, request)
		// To be run early is no harm to a reconciler, and a year of virtual time is not free.
		result.RequeueAfter = min(result.RequeueAfter, model.LongestTimer)
		return result, err
	})))
}

// withoutMetrics has a queue made with no name. One with a name wakes twice a second to update its metrics.
func withoutMetrics(newQueue reflect.Value) {
	inner := reflect.ValueOf(newQueue.Interface())
	newQueue.Set(reflect.MakeFunc(newQueue.Type(), func(args []reflect.Value) []reflect.Value {
		return inner.Call([]reflect.Value{reflect.ValueOf(""), args[1]})
	}))
}

// observeTyped is for a controller with its own type of request, whose reconciler no reflection can
// wrap. Such a controller still asks for a logger for each request, and hands that the ID and the error.
func observeTyped(constructor reflect.Value, name string, session *gate.Session) {
	constructor.Set(reflect.MakeFunc(constructor.Type(), func(request []reflect.Value) []reflect.Value {
		logger := silent
		if !request[0].IsNil() {
			logger = logr.New(&outcomeSink{session: session, key: model.ReconcileKey{Controller: name, Request: fmt.Sprint(request[0].Elem())}})
		}
		return []reflect.Value{reflect.ValueOf(logger)}
	}))
}

// outcomeSink counts a reconcile as a success from its start, unless its controller then reports an error.
type outcomeSink struct {
	log.NullLogSink
	session *gate.Session
	key     model.ReconcileKey
	id      types.UID
}

func (s *outcomeSink) WithValues(pairs ...any) logr.LogSink {
	for _, value := range pairs {
		if id, ok := value.(types.UID); ok && s.id == "" {
			s.id = id
			s.session.NoteReconcile(s.key, id, nil)
		}
	}
	return s
}

func (s *outcomeSink) Error(err error, _ string, _ ...any) {
	// The reconciler may log errors of its own here too.
	if caller, _, _, ok := runtime.Caller(2); ok && strings.HasPrefix(runtime.FuncForPC(caller).Name(), controllerPackage) {
		s.session.NoteReconcile(s.key, s.id, err)
	}
}
