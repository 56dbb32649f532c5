package process

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"

	"github.com/racer/racer/internal/kube"
	"github.com/racer/racer/internal/model"
	"github.com/racer/racer/internal/sim/gate"
)

// podExec answers a command that is run in a pod.
type podExec func(command []string) (stdout string, exitCode int)

func succeed([]string) (string, int) { return "", 0 }

var execPath = regexp.MustCompile(`^/api/v1/namespaces/([^/]+)/pods/([^/]+)/exec$`)

// execResult is what goes into the streams for output and for errors.
type execResult struct{ stdout, status []byte }

// before answers exec, and leaves all else to next.
func (answer podExec) before(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pod := execPath.FindStringSubmatch(r.URL.Path)
		if pod == nil {
			next.ServeHTTP(w, r)
			return
		}
		// A GET is not checked, since a client that is refused one may go on with a POST.
		if session := gate.SessionOf(r.Context()); session != nil && r.Method == http.MethodPost {
			session.Needs(model.Permission{Verb: "create", Resource: "pods/exec", Namespace: pod[1], Name: pod[2]})
		}
		switch upgrade := r.Header.Get("Upgrade"); {
		case strings.EqualFold(upgrade, spdyUpgrade):
			execOverSPDY(w, r, answer.resultOf(r))
		case strings.EqualFold(upgrade, "websocket"):
			execOverWebSocket(w, r, answer.resultOf(r))
		default:
			refuse(w, apierrors.NewBadRequest("Upgrade request required"))
		}
	})
}

func (answer podExec) resultOf(r *http.Request) execResult {
	stdout, code := answer(r.URL.Query()["command"])
	if !asksFor(r, "stdout") {
		stdout = ""
	}
	status := metav1.Status{Status: metav1.StatusSuccess}
	if code != 0 {
		status = metav1.Status{
			Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason,
			Message: fmt.Sprintf("command terminated with non-zero exit code %d", code),
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: strconv.Itoa(code)}}},
		}
	}
	return execResult{stdout: []byte(stdout), status: kube.JSON(status)}
}

// asksFor reads a switch of the query as the API server does.
func asksFor(r *http.Request, name string) bool {
	values := r.URL.Query()[name]
	return len(values) > 0 && values[0] != "0" && !strings.EqualFold(values[0], "false")
}
