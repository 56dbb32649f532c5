package process

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"

	"github.com/moby/spdystream"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

const (
	spdyUpgrade    = "SPDY/3.1"
	protocolHeader = "X-Stream-Protocol-Version"
)

func execOverSPDY(w http.ResponseWriter, r *http.Request, result execResult) {
	// Every client since Kubernetes 1.5 has this one.
	const protocol = remotecommand.StreamProtocolV4Name
	if !strings.Contains(strings.Join(r.Header.Values(protocolHeader), ","), protocol) {
		refuse(w, apierrors.NewBadRequest("exec needs the protocol "+protocol))
		return
	}
	w.Header().Set("Connection", "Upgrade")
	w.Header().Set("Upgrade", spdyUpgrade)
	w.Header().Set(protocolHeader, protocol)
	w.WriteHeader(http.StatusSwitchingProtocols)
	conn, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	defer context.AfterFunc(r.Context(), func() { _ = conn.Close() })()
	session, err := spdystream.NewConnection(hijacked{conn, buffered.Reader}, true)
	if err != nil {
		return
	}
	wanted := streamCount(r)
	opened := make(chan *spdystream.Stream, wanted)
	go session.Serve(func(stream *spdystream.Stream) {
		_ = stream.SendReply(http.Header{}, false) // A client that has gone needs no answer, here and below.
		go func() { _, _ = io.Copy(io.Discard, stream) }()
		select {
		case opened <- stream:
		default:
		}
	})
	// A client reads nothing until it has opened all its streams.
	var streams []*spdystream.Stream
	for range wanted {
		select {
		case stream := <-opened:
			streams = append(streams, stream)
		case <-session.CloseChan():
			return
		}
	}
	content := map[string][]byte{corev1.StreamTypeError: result.status, corev1.StreamTypeStdout: result.stdout}
	for _, stream := range streams {
		_ = stream.WriteData(content[stream.Headers().Get(corev1.StreamType)], true)
	}
	<-session.CloseChan()
}

// hijacked begins with what the server has read ahead, as it does if the client is quick.
type hijacked struct {
	net.Conn
	buffered io.Reader
}

func (h hijacked) Read(into []byte) (int, error) { return h.buffered.Read(into) }

// streamCount is one for errors, and those that the request asks for. A terminal has one for its size in place of stderr.
func streamCount(r *http.Request) int {
	count := 1
	for _, opens := range []bool{asksFor(r, "stdin"), asksFor(r, "stdout"), asksFor(r, "stderr") || asksFor(r, "tty")} {
		if opens {
			count++
		}
	}
	return count
}
